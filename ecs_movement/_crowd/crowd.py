"""One world's crowd: the memory that its kernels need, and the order in which they run."""

import math

import numpy as np

from ecs_movement._crowd.avoidance import PLANES_PER_THREAD, avoid
from ecs_movement._crowd.contacts import Disc, count_pushed, ease_apart, lift_discs, lower_discs
from ecs_movement._crowd.neighbours import SCRATCH_WIDTH, find_neighbours
from ecs_movement._crowd.orca import Encounters
from ecs_movement._crowd.packs import Pack, approach_packs
from ecs_movement._crowd.progress import judge_progress
from ecs_movement._crowd.roster import ceiling_under, enrol, pick_class
from ecs_movement._crowd.tables import BODIES_PER_THREAD, NEIGHBOURS, Agent, HalfPlane, Progress
from ecs_movement._movers.route_pool import RoutePool
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.wishes import write_wishes
from ecs_movement._orders.chase import Chase
from ecs_movement._spatial.index import Grid, NeighbourIndex
from ecs_movement._store.body import Body
from ecs_movement._store.columns import Bulk, NearWalls
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Position
from ecs_movement._store.records import Ints, Rows, new_rows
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
    turn = 90

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._surveyed = False  # The agents and their neighbours are this tick's.
        self._layers: list[tuple[int, int]] = []  # The span of places of each.
        self._count = self._capacity = 0

    def after_sync(self) -> None:
        self._surveyed = False

    def begin_tick(self, dt: float) -> None:
        self._surveyed = False

    def steer(self, dt: float) -> None:
        store = self.store
        self._survey(dt)
        for start, stop in self._layers:
            approach_packs(
                start,
                stop,
                self._agents,
                self._packs,
                store.units.rows,
                store.intents.rows,
                store.table(Progress).rows,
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
            store.intents.rows,
            store.table(Progress).rows,
            store.table(Course).rows,
            self._walls(),
            self._encounters,
            self._planes,
        )

    def settle(self, dt: float) -> None:
        if not self._surveyed:
            self._survey(dt)
        self._ease_apart(dt)
        store = self.store
        spread(
            judge_progress,
            self._count,
            _LIGHT_WORK,
            dt,
            self._agents,
            self._neighbours,
            store.units.rows,
            store.signals.rows,
            store.table(Progress).rows,
            store.table(Chase).rows,
            store.table(Course).rows,
            store.table(Flight).rows,
            store.feature(RoutePool).waypoints.rows,
        )

    def _ease_apart(self, dt: float) -> None:
        count, agents, units = self._count, self._agents, self.store.units.rows
        before, after = self._discs
        lift_discs(count, agents, units, before)
        shared = dt, agents, self._neighbours, units, self._walls()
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
        rows = store.rows_with(Position, Body)
        self._make_room(len(rows))
        write_wishes(store, rows, dt)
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
        bulks, picked = store.table(Bulk).rows, store.scratch_rows
        used, ceiling, smaller = 0, math.inf, 1
        while smaller:
            last = used == _MOST_CLASSES - 1
            count, largest, smaller = pick_class(rows, bulks, flying, ceiling, last, picked)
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
                dt,
                each.grid,
                store.units.rows,
                bulks,
                store.intents.rows,
                store.table(Chase).rows,
                store.table(Progress).rows,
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
