"""One world's crowd: the memory that its kernels need, and the order in which they run."""

import math

import numpy as np

from ecs_movement._crowd.avoidance import PLANES_PER_THREAD, avoid
from ecs_movement._crowd.contacts import Disc, count_pushed, ease_apart, lift_discs, lower_discs
from ecs_movement._crowd.neighbours import SCRATCH_WIDTH, find_neighbours
from ecs_movement._crowd.orca import Encounters
from ecs_movement._crowd.packs import Pack, approach_packs
from ecs_movement._crowd.reports import report
from ecs_movement._crowd.roster import ceiling_under, enrol, pick_class
from ecs_movement._crowd.shunting import shunt
from ecs_movement._crowd.tables import BODIES_PER_THREAD, NEIGHBOURS, Agent, CrowdState, HalfPlane
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.wanted_velocity import write_wanted
from ecs_movement._navigation.navigator import Navigator, terrain_of
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.progress import Progress, ProgressTracker
from ecs_movement._spatial.index import Grid, NeighbourIndex
from ecs_movement._store.columns import (
    Collider,
    Detour,
    Holdup,
    NearWalls,
    Origin,
    Unit,
    Velocities,
)
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Position
from ecs_movement._store.records import Ints, Rows, new_rows
from ecs_movement._store.references import ANCHOR, PREY
from ecs_movement._store.store import Store
from ecs_movement._store.threads import spread

_MOST_CLASSES = 12  # In a layer. The last takes all the bodies that are smaller still.
_CELL_SIZE = 5.0  # In radii of the class's largest body.
_CONTACT_PASSES = 4
_LIGHT_WORK = 4 * BODIES_PER_THREAD  # For kernels that do little for each body.
_NO_WALLS = new_rows(NearWalls, 0)


class _SizeClass:
    """Bodies of one layer and about one size, with a grid to suit them."""

    grid: Grid
    first: int  # The place of its first body.
    largest: float

    def __init__(self, capacity: int) -> None:
        self.index = NeighbourIndex()
        self.guesses = np.zeros(capacity)  # By row: how far to search this grid.


class Crowd(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.kind: type[Component] = Position  # Body, whose module imports this one.
        store.feature(ProgressTracker)
        self._surveyed = False  # The agents and their neighbours are this tick's.
        self._layers: list[tuple[int, int]] = []  # The span of places of each.
        self._count = self._capacity = 0

    def after_sync(self) -> None:
        self._surveyed = False

    def want(self, dt: float) -> None:
        self._surveyed = False
        write_wanted(self.store, self.store.due(self.store.rows_with(Position, self.kind)), dt)

    def avoid(self, dt: float) -> None:
        store = self.store
        if len(store.due(store.rows_with(Position, self.kind))):
            self._avoid(dt)
        if store.walls is not None:
            tables = store.rows_of((Unit, Velocities, Detour, Collider, Flight, CrowdState))
            shunt(terrain_of(store), store.due(store.feature(Navigator).rows), dt, *tables)

    def _avoid(self, dt: float) -> None:
        store = self.store
        self._survey(dt)
        for start, stop in self._layers:
            approach_packs(
                start,
                stop,
                self._agents,
                self._packs,
                store.units.rows,
                store.table(CrowdState).rows,
                self._walls(),
            )
        spread(
            avoid,
            self._count,
            BODIES_PER_THREAD,
            dt,
            self._agents,
            self._neighbours,
            store.units.rows,
            store.table(Velocities).rows,
            store.table(CrowdState).rows,
            store.table(Course).rows,
            self._walls(),
            self._encounters,
            self._planes,
        )

    def ease_apart(self, dt: float) -> None:
        if not self.store.has_any(self.kind):
            return
        if not self._surveyed:
            self._survey(dt)
        self._ease_apart(dt)
        store = self.store
        spread(
            report,
            self._count,
            _LIGHT_WORK,
            self._agents,
            self._neighbours,
            store.units.rows,
            store.signals.rows,
            store.table(Holdup).rows,
            store.table(CrowdState).rows,
            store.table(Chase).rows,
            store.table(Course).rows,
            store.table(Flight).rows,
        )

    def _ease_apart(self, dt: float) -> None:
        count, agents, units = self._count, self._agents, self.store.units.rows
        before, after = self._discs
        lift_discs(count, agents, units, before)
        shared = dt, agents, self._neighbours, units, self.store.table(Origin).rows, self._walls()
        for done in range(_CONTACT_PASSES):
            spread(ease_apart, count, _LIGHT_WORK, *shared, before, after)
            if not done and not count_pushed(count, after):
                return
            before, after = after, before
        lower_discs(count, agents, units, before)
        self.store.moved = True

    def _walls(self) -> Rows[NearWalls]:
        table = self.store.tables.get(NearWalls)
        return _NO_WALLS if table is None else table.rows

    def _survey(self, dt: float) -> None:
        """Fill in the agents, and find their neighbours."""
        store = self.store
        rows = store.rows_with(Position, self.kind)
        self._make_room(len(rows))
        self._count, self._layers = 0, []
        for flying in (False, True):
            first = self._count
            classes = self._enrol_layer(rows, flying, dt) if first < len(rows) else []
            for each in classes:
                spread(
                    find_neighbours,
                    self._count - first,
                    BODIES_PER_THREAD,
                    first,
                    each.first,
                    each.largest,
                    each.grid,
                    self._agents,
                    each.guesses,
                    self._neighbours,
                    self._candidates,
                )
            if classes:
                self._layers.append((first, self._count))
        self._surveyed = True

    def _enrol_layer(self, rows: Ints, flying: bool, dt: float) -> list[_SizeClass]:
        store, classes = self.store, self._classes[flying]
        colliders, picked = store.table(Collider).rows, store.scratch_rows
        used, ceiling, smaller = 0, math.inf, 1
        while smaller:
            last = used == _MOST_CLASSES - 1
            count, largest, smaller = pick_class(rows, colliders, flying, ceiling, last, picked)
            if not count:
                break
            if used == len(classes):
                classes.append(_SizeClass(store.capacity))
            each = classes[used]
            each.first, each.largest = self._count, largest
            each.grid = each.index.build(store.units.rows, picked[:count], _CELL_SIZE * largest)
            spread(
                enrol,
                count,
                _LIGHT_WORK,
                each.first,
                store.wave,
                dt,
                each.grid,
                store.units.rows,
                colliders,
                store.table(Velocities).rows,
                store.table(Detour).rows,
                store.references(PREY).table.rows,
                store.references(ANCHOR).table.rows,
                store.table(Progress).rows,
                store.table(CrowdState).rows,
                self._agents,
            )
            used, ceiling, self._count = used + 1, ceiling_under(largest), self._count + count
        return classes[:used]

    def _make_room(self, count: int) -> None:
        if self._capacity != self.store.capacity:
            self._capacity, self._room = self.store.capacity, -1
            self._classes: tuple[list[_SizeClass], list[_SizeClass]] = [], []  # Ground, air.
        if count > self._room:
            room = self._room = count + count // 4 + 16
            threads = room // BODIES_PER_THREAD + 1
            self._agents = new_rows(Agent, room)
            self._neighbours = np.zeros((room, NEIGHBOURS), np.int64)
            self._discs = new_rows(Disc, room), new_rows(Disc, room)
            self._packs = new_rows(Pack, 2 * room + 1)
            self._candidates = np.zeros((threads, SCRATCH_WIDTH), np.int64)
            self._encounters = new_rows(Encounters, threads)
            self._planes = new_rows(HalfPlane, threads * PLANES_PER_THREAD)
