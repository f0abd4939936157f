"""Body, and one world's crowd: the memory for its kernels, and the order in which they run."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ecs_movement._checks import bit_set, flag, integer, positive, positive_or_infinite, signed
from ecs_movement._crowd.agents import ANY_LAYER, SIZE_RATIO, fill_agents, pick_class
from ecs_movement._crowd.avoidance import avoid
from ecs_movement._crowd.bypass import Bypasses
from ecs_movement._crowd.contacts import (
    STILL_DEEP,
    count_near,
    ease_apart,
    read_moves,
    slide_along_bodies,
    write_moves,
)
from ecs_movement._crowd.neighbours import MOST_BODIES, Among, aim_at_chains, find_neighbours
from ecs_movement._crowd.pack_ground import (
    KEPT_EXTENTS,
    Pack,
    PackExtent,
    PackMemory,
    measure_packs,
)
from ecs_movement._crowd.reports import report
from ecs_movement._crowd.right_of_way import STREAMS_AT_ONCE, Stream, issue_priorities
from ecs_movement._crowd.sleep import list_awake
from ecs_movement._crowd.tables import (
    NEIGHBOURS,
    Agent,
    CrowdState,
    CrowdTables,
    Disc,
    Rest,
    Summary,
    crowd_tables,
)
from ecs_movement._crowd.tuning import EARLY_PASSES, EARLY_RATE, MOST_PASSES, PASSES
from ecs_movement._kernels.records import Ints, Rows, new_rows
from ecs_movement._kernels.threads import spread
from ecs_movement._maps.terrain import TerrainClasses, shares_of, terrain_table
from ecs_movement._maps.world_map import WorldMap, view_of_tick
from ecs_movement._movers.tables import FullSpeed
from ecs_movement._movers.wanted_velocity import write_wanted
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._spatial.index import NeighbourIndex
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Collider, Command, ContactFilter, Lane
from ecs_movement._units.pose import Position
from ecs_movement._units.stages import Stage
from ecs_movement._units.tiers import Tiers
from ecs_movement._walls.queries import is_map

_MOST_CLASSES = 12  # Of size. The last takes all the bodies that are smaller still.
_MOST_LAYERS = 8  # Up to this many get grids of their own. With more, all share the same grids.
_NO_FILTERS = new_rows(ContactFilter, 0)
_CELL_SIZE = 5.0  # In radii of the class's largest body.
_BODIES_PER_THREAD = 200
_LIGHT_WORK = 750  # Bodies to a thread, for kernels that do little for each.


class Body(Component):
    """Takes up room, avoids other bodies and obeys the map.

    Heavier bodies yield less, and `weight=inf` is never pushed. Flying bodies meet only each
    other, and ignore the map. Two bodies meet only if each one's `mask` has a bit of the other's
    `layer`. A body makes way, and is shoved, only for its own `team`. With `avoid` False it is
    never steered round others, but still collides and slides. `terrain` is {kind: share of its
    Speed}: a kind that is left out is a wall to it, and None is every kind at 1.
    """

    __slots__ = ("_avoid", "_flying", "_layer", "_mask", "_radius", "_team", "_terrain", "_weight")
    _fields = ("radius", "weight", "flying", "layer", "mask", "avoid", "team", "terrain")
    _rarely_set = ("layer", 1), ("mask", -1), ("avoid", True), ("team", 0), ("terrain", None)
    _stages = (Stage.AvoidanceSystem, Stage.ContactSystem)

    radius = Setting(positive)
    weight = Setting(positive_or_infinite)
    flying = Setting(flag)
    layer = Setting(bit_set)
    mask = Setting(bit_set)
    avoid = Setting(flag)
    team = Setting(integer)
    terrain = Setting(terrain_table)

    def __init__(
        self,
        radius: float,
        *,
        weight: float = 1.0,
        flying: bool = False,
        layer: int = 1,
        mask: int = -1,
        avoid: bool = True,
        team: int = 0,
        terrain: Mapping[int, float] | None = None,
    ) -> None:
        super().__init__()
        self.radius, self.weight, self.flying = radius, weight, flying
        self.layer, self.mask, self.avoid, self.team = layer, mask, avoid, team
        self.terrain = terrain

    def _arguments(self) -> dict[str, Any]:
        terrain = None if self.terrain is None else dict(self.terrain)
        return super()._arguments() | {"terrain": terrain}

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        tables = (each.terrain for each in instances)
        pairs = [None if table is None else list(table.items()) for table in tables]
        return super()._export(instances) | {"terrain": pairs}

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        pairs = values.get("terrain", [None] * count)
        tables = [None if each is None else dict(each) for each in pairs]
        return super()._import(count, values | {"terrain": tables})

    def _write(self, store: Store, row: int) -> None:
        colliders, filters = store.table(Collider).fields, store.table(ContactFilter).fields
        colliders.radius[row], colliders.weight[row] = self.radius, self.weight
        colliders.flying[row], colliders.team[row] = self.flying, self.team
        self._note_throttle(store, row)
        filters.layer[row], filters.mask[row] = signed(self.layer), signed(self.mask)
        crowd = store.feature(Crowd)
        crowd.has_layers |= self.layer != 1 or self.mask != -1
        crowd.layers_are_for = None
        if FullSpeed in store.tables or self.terrain is not None:
            store.feature(TerrainClasses).give(row, shares_of(self.terrain))
        store.table(Rest).fields.asleep[row] = False
        store.feature(Census).moved = True  # The queries' trees know the radii.

    def _note_throttle(self, store: Store, row: int) -> None:
        is_throttled = store.table(Command).fields.throttled[row]
        store.table(Collider).fields.avoids[row] = self.avoid and not is_throttled

    def _detach(self, store: Store, row: int) -> None:
        store.table(Collider).fields.radius[row] = 0.0
        if self.terrain is not None:
            store.feature(TerrainClasses).give(row, None)
        store.table(CrowdState).array[row] = store.table(Rest).array[row] = 0
        store.table(Lane).array[row] = 0


def _marks_for(bodies: int) -> int:
    return 4096 << (bodies // 256).bit_length()


class _SizeClass:
    """Bodies of one layer and about one size, with a grid to suit them."""

    among: Among

    def __init__(self, capacity: int) -> None:
        self.index = NeighbourIndex()
        self.guesses = np.zeros(capacity)  # By row: how far to search this grid.


class Crowd(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        store.feature(ProgressTracker)
        self._bypasses = store.feature(Bypasses)
        self._surveyed = False  # The agents and their neighbours are this tick's.
        self._altitudes: list[tuple[int, int]] = []  # The spans of places: ground, then air.
        self.has_layers = False  # Some body has had a layer or a mask of its own.
        self._layers: list[int] = []
        self.layers_are_for: Ints | None = None  # The rows, until any Body changes.
        self._count = self._capacity = 0
        self._summary, self._extents = Table(Summary, 1), Table(PackExtent, KEPT_EXTENTS)
        self._measured_on = -1  # The WorldMap's revision.
        self._streams = new_rows(Stream, STREAMS_AT_ONCE)

    def after_sync(self) -> None:
        self._surveyed, store = False, self.store
        if store.row_count > MOST_BODIES and len(self._rows()) > MOST_BODIES:
            newest = store.entity_at(self._rows()[-1])
            store.faults[newest] = f"a world can have at most {MOST_BODIES:,} bodies"

    def _rows(self) -> Ints:
        return self.store.rows_with(Position, Body)

    def want(self, dt: float) -> None:
        self._surveyed = False
        write_wanted(self.store, self.store.feature(Tiers).due(self._rows()), dt)

    def avoid(self, dt: float) -> None:
        store, map_view, rows = self.store, view_of_tick(self.store), self._rows()
        tiers = store.feature(Tiers)
        if len(tiers.due(rows)):
            self._survey(dt)
            if self._summary.fields.priorities[0]:
                issue_priorities(rows, tiers.moving, self._tables, self._streams)
            spread(avoid, self._count, _BODIES_PER_THREAD, dt, map_view, self._tables)

    def survey(self) -> tuple[CrowdTables, int]:
        """The tables, and how many agents `avoid` has filled in for this tier."""
        self._make_room(len(self._rows()))
        return self._tables, self._count * self._surveyed

    def ease_apart(self, dt: float) -> None:
        if not self.store.has_any(Body):
            return
        if not self._surveyed:
            self._survey(dt)
        self._surveyed = False  # The passes below overwrite the discs.
        count, tables, (before, after) = self._count, self._tables, self._discs
        furthest = spread(read_moves, count, _LIGHT_WORK, dt, tables, before)
        spread(count_near, count, _LIGHT_WORK, furthest, tables, before)
        if self._summary.fields.sliders[0]:
            slide_along_bodies(count, dt, view_of_tick(self.store), tables, before)
        extra = min(max(round(dt * EARLY_RATE) - EARLY_PASSES, 0), MOST_PASSES)
        for done in range(1 - extra, MOST_PASSES + 1):
            early = done <= EARLY_PASSES
            outcome = spread(ease_apart, count, _LIGHT_WORK, early, dt, tables, (before, after))
            before, after = after, before
            if done == 1 - extra and not outcome:
                return
            if done > 0 and done % PASSES == 0 and outcome < STILL_DEEP:
                break
        write_moves(count, tables.agents, tables.units, before)
        self.store.feature(Census).moved = True

    def report(self, dt: float) -> None:
        if not self.store.has_any(Body):
            return
        map_view, tables = view_of_tick(self.store), self._tables
        if self._summary.fields.packs[0]:
            revision = self.store.feature(WorldMap).revision if is_map(map_view) else -1
            if self._measured_on != revision:
                self._measured_on, self._extents.array[:] = revision, 0
            memory = PackMemory(self._bypasses.lattice, self._packs, self._extents.rows)
            for start, stop in self._altitudes:
                measure_packs(start, stop, map_view, tables, memory)
        spread(report, self._count, _LIGHT_WORK, dt, map_view, tables)
        self._bypasses.plan(tables, self._rows(), self._count * self._summary.fields.bypasses[0])

    def _survey(self, dt: float) -> None:
        """Fill in the agents, and find their neighbours."""
        store, rows = self.store, self._rows()
        self._make_room(len(rows))
        tables, has_riders = self._tables, store.feature(Census).has_riders
        layers, marks = self._layers_in_use(rows), self._marks[: _marks_for(len(rows))]
        if (awake := list_awake(rows, dt, tables, marks, self._awake)) >= 0:
            rows = self._awake[:awake]
        self._count, self._altitudes, self._summary.bytes[0] = 0, [], 0
        filters = tables.filters if self.has_layers or has_riders else _NO_FILTERS
        for flying in (False, True):
            first, used = self._count, 0
            for layer in layers:
                if self._count < len(rows):
                    used = self._add_grids(rows, flying, layer, filters, used, dt)
            # The fullest grid comes first, since what it yields narrows the search of the others.
            for each in sorted(self._classes[flying][:used], key=lambda of: -of.among.grid.count):
                inputs = first, each.among, tables.agents, each.guesses, tables.neighbours
                spread(find_neighbours, self._count - first, _BODIES_PER_THREAD, *inputs)
            if used:
                self._altitudes.append((first, self._count))
        if has_riders:
            aim_at_chains(self._count, tables)
        self._surveyed = True

    def _layers_in_use(self, rows: Ints) -> list[int]:
        """The layers that get grids of their own, so that a body can skip those that it ignores."""
        if not self.has_layers:
            return [ANY_LAYER]
        if self.layers_are_for is not rows:
            layers = np.unique(self.store.table(ContactFilter).array["layer"][rows]).tolist()
            apart = 1 < len(layers) <= _MOST_LAYERS and ANY_LAYER not in layers
            self._layers, self.layers_are_for = layers if apart else [ANY_LAYER], rows
        return self._layers

    def _add_grids(
        self,
        rows: Ints,
        flying: bool,
        layer: int,
        filters: Rows[ContactFilter],
        used: int,
        dt: float,
    ) -> int:
        """Add a grid for each size of these bodies. Returns how many the altitude then has."""
        store, tables, classes = self.store, self._tables, self._classes[flying]
        picked, ceiling, summary = store.scratch_rows, math.inf, self._summary.fields
        for left in range(_MOST_CLASSES, 0, -1):
            wanted = flying, layer, ceiling, left == 1
            count, largest, smaller, shared = pick_class(rows, tables, *wanted, picked)
            if not count:
                break
            if used == len(classes):
                classes.append(_SizeClass(store.capacity))
            grid = classes[used].index.build(tables.units, picked[:count], _CELL_SIZE * largest)
            first, discs = self._count, self._discs[0]
            classes[used].among = Among(grid, first, largest, layer, shared, discs, filters)
            summary.largest[0] = max(summary.largest[0], largest)
            inputs = first, store.feature(Tiers).moving, dt, picked, grid.places
            spread(fill_agents, count, _LIGHT_WORK, *inputs, discs, tables)
            used, ceiling, self._count = used + 1, largest / SIZE_RATIO, self._count + count
            if not smaller:
                break
        return used

    def _make_room(self, count: int) -> None:
        if self._capacity != self.store.capacity:
            self._capacity, self._room = self.store.capacity, -1
            self._classes: tuple[list[_SizeClass], list[_SizeClass]] = [], []  # Ground, air.
        if count > self._room:
            room = self._room = count + count // 4 + 16
            agents, neighbours = new_rows(Agent, room), np.zeros((room, NEIGHBOURS), np.int64)
            self._tables = crowd_tables(self.store, agents, neighbours, self._summary.rows)
            self._discs = new_rows(Disc, room), new_rows(Disc, room)
            self._awake, self._marks = np.zeros(room, np.int64), np.zeros(_marks_for(room), bool)
            self._packs = new_rows(Pack, 2 * room + 1)
