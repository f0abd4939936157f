"""Leads a world's units among its walls: the steps that `_tick.py` lists, in Python."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._kernels.threads import spread, spread_rows
from ecs_movement._maps.edits import RESCALED, Box, whole
from ecs_movement._maps.frame import Frame
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.links import NO_WAYS, Links
from ecs_movement._maps.saving import export_grid, parse_grid
from ecs_movement._maps.terrain import OwnTerrain, set_speeds
from ecs_movement._maps.world_map import WorldMap, view_of_tick
from ecs_movement._movers.movers import note_origins
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._navigation.build_budget import BuildBudget
from ecs_movement._navigation.disturbance import disturb_paths
from ecs_movement._navigation.exits import leave_new_walls
from ecs_movement._navigation.gears import GEAR_RECORDS, GearTables, shunt_anchors
from ecs_movement._navigation.path_following import begin_paths, update_paths, write_detours
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.saving import (
    SavedSearches,
    export_searches,
    parse_searches,
    restore_searches,
)
from ecs_movement._navigation.tables import (
    NAVIGATION_RECORDS,
    NO_REQUEST,
    NavigationTables,
    PathState,
)
from ecs_movement._navigation.travellers import Transit, disturb_travellers, note_travellers
from ecs_movement._navigation.tuning import STEPS_PER_TICK, STEPS_PER_UNIT
from ecs_movement._navigation.waiting import asking_for, in_turn, marked
from ecs_movement._navigation.walls import stop_at_walls
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._search.flow_field import Search
from ecs_movement._search.graphs import key_for
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import (
    Collider,
    Command,
    Detour,
    NearWalls,
    Origin,
    Signal,
    Unit,
    WallContact,
)
from ecs_movement._units.tiers import Tiers
from ecs_movement._units.world import current_world, synced_store
from ecs_movement._walls.view import NO_MAP, has_shapes

_UNITS_PER_THREAD = 250
_LOOKS_PER_THREAD = 30
_LIGHT_WORK = 750  # The same, for kernels that do little for each.
_NO_ROWS = np.empty(0, np.int64)
_NO_EDITS = np.empty((0, 5))

SavedMap = tuple[GridMap | None, SavedSearches | None]


@uninterrupted
def set_map(grid: GridMap | None) -> None:
    """Give the current world a map, which ground bodies then obey. None takes it away.

    One map can serve several worlds. `clear_database` drops it.
    """
    if not isinstance(grid, GridMap | None):
        raise TypeError(refusal("set_map grid", "a GridMap or None", grid))
    if grid is not get_map():
        synced_store().feature(Navigator).adopt(grid)


def get_map() -> GridMap | None:
    """The current world's map, or None. After `load`, it is the one from the save."""
    world_map: WorldMap | None = current_world().store.features.get(WorldMap)
    return None if world_map is None else world_map.grid


class Navigator(Feature, saved_as="map"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.world_map, self._tiers = store.feature(WorldMap), store.feature(Tiers)
        self.rows = _NO_ROWS  # Those that obey the map this tick.
        self._bypassing = _NO_ROWS  # Those that do not, but have a path round other bodies.
        self.may_bypass = False  # There may be some of those.
        self.scratch = Search()
        self._pool, self._paths = store.feature(Polylines), store.table(PathState)
        self._pool.holders.append(self._paths)
        self._use_frame(None)

        # The map as the last tick found it, and the edits since that a load brought.
        self._log_read, self._loaded_edits = 0, _NO_EDITS
        self._were_solid: NDArray[np.bool_] | None = None
        self._taken_in, self._links_read = self._version(), b""
        self.links_of_tick = NO_WAYS, _NO_ROWS  # And the entity of each.
        store.feature(ProgressTracker)

    def adopt(self, grid: GridMap | None) -> None:
        world_map = self.world_map
        world_map.adopt(grid)
        world_map.classes.restore_speeds()
        world_map.obstacles.changes(begin_tick=True)
        self._forget_paths()
        self._use_frame(world_map.frame)
        self._loaded_edits, self._log_read = _NO_EDITS, 0 if grid is None else grid._log.end
        self._were_solid = None if grid is None else grid._solid.copy()
        self._taken_in, self._links_read = self._version(), self._links_digest()
        if world_map.frame is not None and not has_shapes(world_map.view):
            # Among cells alone, this one graph serves every body up to a cell wide.
            self._budget.build_now(
                world_map.frame, key_for(world_map, 0, False, 0.5), world_map.view
            )

    def _links_digest(self) -> bytes:
        links = self.world_map.links
        return links.digest if links else b""

    def _version(self) -> object:
        """Differs after any edit."""
        return self.world_map.log, self.world_map.log.end, self._links_digest()

    def _forget_paths(self) -> None:
        self.rows = _NO_ROWS
        for record in (PathState, Detour, NearWalls, WallContact):
            self.store.table(record).erase(np.arange(self.store.row_count))

    def _use_frame(self, frame: Frame | None) -> None:
        """Paths are in world units, and outlast a change of frame. Searches do not."""
        self._frame, self._budget = frame, BuildBudget(self.world_map)
        units = self.store.table(Unit)
        self._planner = Planner(self.world_map, self.scratch, self._pool, units, self._paths)

    def _edits(self, *, begin_tick: bool) -> Points:
        """Since the last tick began, as Bounds and a gain. The WorldMap must have caught up."""
        grid, edits = self.world_map.grid, self.world_map.obstacles.changes(begin_tick=begin_tick)
        if grid is not None and self._log_read != grid._log.end:
            boxes, (x, y), size = grid._log.since(self._log_read), grid.origin, grid.cell_size
            cells = np.array(boxes, np.float64).take([2, 0, 3, 1, 4], axis=1)  # Keeps C order.
            edits = np.concatenate([edits, cells * (size, size, size, size, 1) + (x, y, x, y, 0)])
        return np.concatenate([self._loaded_edits, edits]) if len(self._loaded_edits) else edits

    @property
    def is_edited(self) -> bool:
        return len(self._edits(begin_tick=False)) > 0 or self._links_read != self._links_digest()

    def take_in_edits(self, dt: float) -> None:
        store, world_map = self.store, self.world_map
        world_map.catch_up()
        edits, frame = self._edits(begin_tick=True), world_map.frame
        self._loaded_edits, self._taken_in = _NO_EDITS, self._version()
        if frame != self._frame:
            self._use_frame(frame)
            if frame is None:
                self._forget_paths()
        if frame is not None and len(edits):
            self._disturb(frame, edits)
        digest = self._links_digest()
        relinked, self._links_read = digest != self._links_read, digest
        if links := world_map.links:
            if links.ways is not self.links_of_tick[0]:
                store.drop_bundles()
            self.links_of_tick = links.ways, links.entities[: len(links.ways)].copy()
        if relinked:
            self._planner.drop_all_fields()
        if relinked or (len(edits) and len(world_map.ways)):
            disturb_travellers(store.row_count, relinked, self._paths.rows)
        if world_map.classes.members and world_map.grid is not None:
            tables = store.rows_of((Unit, Collider, OwnTerrain, FullSpeed, Course))
            classes = world_map.classes
            classes.speed_changes += set_speeds(world_map.view, classes.members.rows, *tables)

    def _disturb(self, frame: Frame, edits: Points) -> None:
        store, world_map, grid = self.store, self.world_map, self.world_map.grid
        boxes = _boxes_of(frame, edits)
        self._planner.drop_fields(boxes)
        self._budget.note_edits(frame, boxes)
        tables, buried = self.tables(), store.scratch_rows
        if count := disturb_paths(world_map.view, tables, store.row_count, edits, buried):
            leave_new_walls(world_map, self._were_solid, tables, buried[:count])
        if grid is not None and self._were_solid is not None:
            for box in boxes:
                own = box.shifted(-frame.map_row, -frame.map_column).within(grid._solid.shape)
                self._were_solid[own.cells] = grid._solid[own.cells]
            self._log_read = grid._log.end

    def begin(self, dt: float) -> None:
        store, has_walls, self._bypassing = self.store, self._frame is not None, _NO_ROWS
        if has_walls or self.may_bypass:
            grounded = store.scratch_flags[: store.row_count]
            inputs = self.tables(), has_walls, grounded
            self.may_bypass = spread(begin_paths, len(grounded), _LIGHT_WORK, *inputs)
            self.rows = grounded.nonzero()[0]
            if self.may_bypass:
                bypassing = self._paths.array["is_bypass"][: store.row_count]
                self._bypassing = np.flatnonzero(bypassing & ~grounded)
        if has_walls:
            if (links := self.world_map.links) and len(links.ways):
                note_travellers(links, self.rows, self._paths.rows, self.rows)
            self._planner.begin_tick(max(STEPS_PER_TICK, STEPS_PER_UNIT * len(self.rows)))
            self._budget.begin_tick()

    def note_origins(self, dt: float) -> None:
        note_origins(self.store, self._tiers.due(self.rows))

    def navigate(self, dt: float) -> None:
        store, rows = self.store, self._tiers.due(self.rows)
        if len(self._bypassing) and len(others := self._tiers.due(self._bypassing)):
            update_paths(others, NO_MAP, self.tables(), dt, store.scratch_flags)
            write_detours(others, NO_MAP, self.tables(), dt)
        if self._frame is None or not len(rows):
            return
        view, tables, asks = view_of_tick(store), self.tables(), store.scratch_flags
        asking = spread_rows(update_paths, rows, _UNITS_PER_THREAD, view, tables, dt, asks)
        if asking:
            self.search(waiting := marked(rows, asks))
            tables = self.tables()
            answered = asking_for(NO_REQUEST, waiting, self._paths.rows)
            # They set off in this tick.
            spread_rows(update_paths, answered, _LOOKS_PER_THREAD, view, tables, dt, asks)
        spread_rows(write_detours, rows, _LIGHT_WORK, view, tables, dt)

    def search(self, rows: Ints) -> None:
        """Spend what is left of the tick's budget on these units' requests."""
        # A query between two systems may have brought in edits that the searches know nothing of.
        if self._frame is not None and self._taken_in == self._version():
            rows = in_turn(rows, self._paths.rows, self.store.identities.rows)
            self._planner.work(rows, partial(self._budget.pay, self._frame))

    def shunt_anchors(self, dt: float) -> None:
        if self._tiers.moving and len(rows := self._tiers.due(self.rows)):
            tables = GearTables._make(self.store.rows_of(GEAR_RECORDS))
            shunt_anchors(rows, view_of_tick(self.store), tables, dt)

    def stop_at_walls(self, dt: float) -> None:
        if len(rows := self._tiers.due(self.rows) if self._tiers.moving else self.rows):
            store = self.store
            others = store.rows_of((Origin, Signal, Command))
            inputs = view_of_tick(store), self.tables(), *others, self._tiers.moving, dt
            spread_rows(stop_at_walls, rows, _LIGHT_WORK, *inputs)
            store.feature(Census).moved = True

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        world_map, frame, grid = self.world_map, self._frame, self.world_map.grid
        world_map.catch_up()
        if frame is None and world_map.frame is None and not self._paths.array["mode"][rows].any():
            return {}, {}
        edits = self._edits(begin_tick=False)
        # The next tick drops the rest.
        is_kept = frame == world_map.frame and self._links_read == self._links_digest()
        kept = self._planner.untouched_by(_boxes_of(frame, edits)) if frame and is_kept else []
        searches = SavedSearches(
            frame,
            edits,
            self._were_solid if len(edits) else None,
            self._links_read,
            [(each.key, each.traveller, each.inputs, each.steps) for each in kept],
            self._budget.debts,
            (self._paths.array["count"][rows], self._pool.points_of(self._paths, rows)),
        )
        return {} if grid is None else export_grid(grid), export_searches(searches)

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> SavedMap:
        grid = parse_grid(durable) if durable else None
        return grid, parse_searches(cache, grid, count) if cache else None

    def restore(self, parsed: SavedMap | None, rows: Ints) -> None:
        loaded, (grid, searches) = self._paths.array[rows], parsed or (None, None)
        self._paths.erase(rows)
        if self.store.table(Transit).array["inside"][rows].any():
            self.store.feature(Links)  # The link may be gone, but its unit must still come out.
        if grid is None and (searches is None or self.world_map.grid is not None):
            return  # The world keeps its own map.
        self.adopt(grid)
        if searches is not None:
            self._use_frame(searches.frame)
            self._paths.array[rows], self._loaded_edits = loaded, searches.edits
            self._budget.debts, self.may_bypass = searches.debts, True
            self._links_read = searches.links
            if searches.were_solid is not None:
                self._were_solid = searches.were_solid
            restore_searches(searches, self._planner, rows)

    def tables(self) -> NavigationTables:
        return self.store.bundle(_gather_tables)


def _gather_tables(store: Store) -> NavigationTables:
    vertices = store.feature(Polylines).vertices.rows
    ways, _ = store.feature(Navigator).links_of_tick
    return NavigationTables._make([*store.rows_of(NAVIGATION_RECORDS), vertices, ways])


def _boxes_of(frame: Frame, edits: Points) -> list[Box]:
    everywhere = whole((frame.height, frame.width))
    return [
        everywhere if gain == RESCALED else frame.box_round(tuple(bounds))
        for *bounds, gain in edits.tolist()
    ]
