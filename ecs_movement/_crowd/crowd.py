"""Body, and one world's crowd: the memory for its kernels, and the order in which they run."""

import math

import numpy as np

from ecs_movement._crowd.agents import ceiling_under, enrol, pick_class
from ecs_movement._crowd.avoidance import PLANES_PER_THREAD, avoid
from ecs_movement._crowd.bypass import Bypasses
from ecs_movement._crowd.contacts import Disc, count_pushed, ease_apart, lift_discs, lower_discs
from ecs_movement._crowd.neighbours import SCRATCH_WIDTH, find_neighbours
from ecs_movement._crowd.orca import Encounters
from ecs_movement._crowd.pack_ground import KEPT_RIMS, Pack, Rim, measure_packs
from ecs_movement._crowd.reports import report
from ecs_movement._crowd.right_of_way import issue_tickets, new_streams
from ecs_movement._crowd.shunting import shunt_anchors
from ecs_movement._crowd.tables import (
    BODIES_PER_THREAD,
    NEIGHBOURS,
    Agent,
    CrowdState,
    HalfPlane,
    Summary,
    crowd_tables,
)
from ecs_movement._crowd.tuning import EARLY_PASSES, MOST_PASSES, PASSES
from ecs_movement._movers.wanted_velocity import write_wanted
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.navigator import Navigator, get_map, terrain_of
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._spatial.index import Grid, NeighbourIndex
from ecs_movement._store.checks import flag, positive, positive_or_infinite
from ecs_movement._store.columns import Collider, Origin
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Position
from ecs_movement._store.records import Ints, Table, new_rows
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store
from ecs_movement._store.threads import spread

_MOST_CLASSES = 12  # In a layer. The last takes all the bodies that are smaller still.
_CELL_SIZE = 5.0  # In radii of the class's largest body.
_LIGHT_WORK = 4 * BODIES_PER_THREAD  # For kernels that do little for each body.


class Body(Component):
    """Takes up room, avoids other bodies and obeys the map.

    Heavier bodies yield less, and `weight=inf` is never pushed. Flying bodies meet only each
    other, and ignore the map.
    """

    __slots__ = ("_flying", "_radius", "_weight")
    _fields = ("radius", "weight", "flying")
    _stages = (Stage.AvoidanceSystem, Stage.ContactSystem)

    radius = Setting(positive)
    weight = Setting(positive_or_infinite)
    flying = Setting(flag)

    def __init__(self, radius: float, *, weight: float = 1.0, flying: bool = False) -> None:
        super().__init__()
        self.radius, self.weight, self.flying = radius, weight, flying

    def _attach(self, store: Store, row: int) -> None:
        store.feature(Crowd)
        self._write(store, row)

    def _write(self, store: Store, row: int) -> None:
        colliders = store.table(Collider).cells
        colliders.radius[row], colliders.weight[row] = self.radius, self.weight
        colliders.flying[row] = self.flying

    def _detach(self, store: Store, row: int) -> None:
        store.table(Collider).cells.radius[row] = 0.0
        store.feature(Bypasses).forget(row)
        store.table(CrowdState).array[row] = 0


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
        store.feature(ProgressTracker)
        self._bypasses = store.feature(Bypasses)
        self._surveyed = False  # The agents and their neighbours are this tick's.
        self._layers: list[tuple[int, int]] = []  # The span of places of each.
        self._count = self._capacity = 0
        self._summary, self._rims = Table(Summary, 1), Table(Rim, KEPT_RIMS)
        self._measured_on: tuple[GridMap | None, int] = None, 0  # The map, and its edits.
        self._streams = new_streams()

    def after_sync(self) -> None:
        self._surveyed = False

    def _rows(self) -> Ints:
        return self.store.rows_with(Position, Body)

    def follow_bypasses(self, dt: float) -> None:
        if self._bypasses.in_use:
            self._make_room(len(self._rows()))
            self._bypasses.follow(self._tables, self._rows(), dt)

    def want(self, dt: float) -> None:
        self._surveyed = False
        write_wanted(self.store, self.store.due(self._rows()), dt)

    def avoid(self, dt: float) -> None:
        store, terrain = self.store, terrain_of(self.store)
        if len(store.due(self._rows())):
            self._survey(dt)
            if self._summary.cells.tickets[0]:
                issue_tickets(self._rows(), store.wave, self._tables, self._streams)
            scratch = self._encounters, self._planes
            spread(avoid, self._count, BODIES_PER_THREAD, dt, terrain, self._tables, *scratch)
        if store.wave and store.walls is not None:
            self._make_room(len(self._rows()))
            shunt_anchors(terrain, self._tables, store.due(store.feature(Navigator).rows), dt)

    def ease_apart(self, dt: float) -> None:
        if not self.store.has_any(Body):
            return
        if not self._surveyed:
            self._survey(dt)
        count, tables, (before, after) = self._count, self._tables, self._discs
        agents, units, origins = tables.agents, tables.units, self.store.table(Origin).rows
        lift_discs(count, agents, units, tables.signals, before)
        shared = dt, agents, tables.neighbours, units, origins, tables.walls
        for done in range(1, MOST_PASSES + 1):
            spread(ease_apart, count, _LIGHT_WORK, done <= EARLY_PASSES, *shared, before, after)
            before, after = after, before
            if done == 1 and not count_pushed(count, before)[0]:
                return
            if done % PASSES == 0 and not count_pushed(count, before)[1]:
                break
        lower_discs(count, agents, units, before)
        self.store.moved = True

    def report(self, dt: float) -> None:
        if not self.store.has_any(Body):
            return
        terrain, tables = terrain_of(self.store), self._tables
        if self._summary.cells.packs[0]:
            grid = get_map()
            if self._measured_on != (grid, grid.edits if grid else 0):
                self._measured_on, self._rims.array[:] = (grid, grid.edits if grid else 0), 0
            lattice = self._bypasses.lattice(tables)
            for start, stop in self._layers:
                measure_packs(start, stop, terrain, tables, lattice, self._packs, self._rims.rows)
        spread(report, self._count, _LIGHT_WORK, dt, terrain, tables)
        self._bypasses.plan(tables, self._layers if self._summary.cells.bypasses[0] else [])

    def _survey(self, dt: float) -> None:
        """Fill in the agents, and find their neighbours."""
        rows = self._rows()
        self._make_room(len(rows))
        self._count, self._layers, self._summary.array[0] = 0, [], 0
        for flying in (False, True):
            first = self._count
            classes = self._enrol_layer(rows, flying, dt) if first < len(rows) else []
            # The fullest grid comes first, since what it yields narrows the search of the others.
            for each in sorted(classes, key=lambda each: -each.grid.count):
                spread(
                    find_neighbours,
                    self._count - first,
                    BODIES_PER_THREAD,
                    first,
                    each.first,
                    each.largest,
                    each.grid,
                    self._tables.agents,
                    self._discs[0],
                    each.guesses,
                    self._tables.neighbours,
                    self._candidates,
                )
            if classes:
                self._layers.append((first, self._count))
        self._surveyed = True

    def _enrol_layer(self, rows: Ints, flying: bool, dt: float) -> list[_SizeClass]:
        store, classes = self.store, self._classes[flying]
        colliders, picked = self._tables.colliders, store.scratch_rows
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
            self._summary.cells.largest[0] = max(self._summary.cells.largest[0], largest)
            each.grid = each.index.build(store.units.rows, picked[:count], _CELL_SIZE * largest)
            spread(
                enrol,
                count,
                _LIGHT_WORK,
                each.first,
                store.wave,
                dt,
                each.grid,
                self._discs[0],
                self._tables,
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
            agents, neighbours = new_rows(Agent, room), np.zeros((room, NEIGHBOURS), np.int64)
            self._tables = crowd_tables(self.store, agents, neighbours, self._summary.rows)
            self._discs = new_rows(Disc, room), new_rows(Disc, room)
            self._packs = new_rows(Pack, 2 * room + 1)
            self._candidates = np.zeros((threads, SCRATCH_WIDTH), np.int64)
            self._encounters = new_rows(Encounters, threads)
            self._planes = new_rows(HalfPlane, threads * PLANES_PER_THREAD)
