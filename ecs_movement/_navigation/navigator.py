"""A world's map, and all that is under way on it."""

import numpy as np

from ecs_movement._movers.movers import note_origins
from ecs_movement._movers.polylines import Polylines
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.path_following import begin_paths, update_paths, write_detours
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.preview import preview_path
from ecs_movement._navigation.queries import NO_MAP
from ecs_movement._navigation.saving import (
    SavedMap,
    export_grid,
    export_searches,
    parse_grid,
    parse_searches,
    restore_searches,
)
from ecs_movement._navigation.tables import NAVIGATION_RECORDS, NavigationTables, PathState
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.tuning import STEPS_PER_TICK
from ecs_movement._navigation.walls import shorten_pushes, stop_at_walls
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._store.checks import refusal
from ecs_movement._store.columns import Collider, Detour, NearWalls, Origin
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.records import Ints, Points
from ecs_movement._store.store import Store
from ecs_movement._store.world import current_world, synced_store

_NO_ROWS = np.empty(0, np.int64)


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
    navigator: Navigator | None = current_world().store.features.get(Navigator)
    return None if navigator is None else navigator.grid


def terrain_of(store: Store) -> Terrain:
    """The map for a kernel, or NO_MAP. Ask again each tick."""
    navigator: Navigator | None = store.features.get(Navigator)
    return NO_MAP if navigator is None or navigator.grid is None else navigator.grid._measured()


class Navigator(Feature, saved_as="map"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.grid: GridMap | None = None
        self.rows = _NO_ROWS  # Those that obey the map this tick.
        self._planner: Planner | None = None
        self._edits_seen = 0
        self._pool, self._paths = store.feature(Polylines), store.table(PathState)
        self._pool.holders.append(self._paths)
        store.feature(ProgressTracker)

    def adopt(self, grid: GridMap | None) -> None:
        store = self.store
        self.grid, self.rows, self._planner, store.walls = grid, _NO_ROWS, None, None
        if grid is not None:
            terrain = grid._measured()
            snapshot = terrain._replace(clearance=terrain.clearance.copy())
            self._planner = Planner(snapshot, self._pool, store.units, self._paths)
            self._edits_seen, store.walls = grid.edits, self
        for record in (PathState, Detour, NearWalls):
            store.table(record).erase(np.arange(store.row_count))

    def begin(self, dt: float) -> None:
        if self.grid is not None and self._planner is not None:
            store, edited, self._edits_seen = self.store, self._is_edited(), self.grid.edits
            self._planner.behind |= edited
            self._planner.begin_tick(STEPS_PER_TICK)
            count = begin_paths(self._tables(), store.row_count, edited, store.scratch_rows)
            self.rows = store.scratch_rows[:count].copy()

    def note_origins(self, dt: float) -> None:
        note_origins(self.store, self.store.due(self.rows))

    def navigate(self, dt: float) -> None:
        store, rows = self.store, self.store.due(self.rows)
        if self._planner is None or not len(rows):
            return
        terrain, tables = terrain_of(store), self._tables()
        count = update_paths(terrain, tables, rows, dt, store.scratch_rows)
        if count:
            waiting = self._in_turn(store.scratch_rows[:count])
            self._planner.work(terrain, waiting)
            tables = self._tables()
            update_paths(terrain, tables, waiting, dt, store.scratch_rows)  # Set off in this tick.
        write_detours(terrain, tables, rows, dt)

    def stop_at_walls(self, dt: float) -> None:
        if len(self.rows):
            store, origins = self.store, self.store.table(Origin).rows
            stop_at_walls(terrain_of(store), self._tables(), origins, self.rows, store.wave, dt)
            store.moved = True

    def shorten(self, rows: Ints, offsets: Points) -> None:
        store = self.store
        shorten_pushes(
            terrain_of(store), store.units.rows, store.table(Collider).rows, rows, offsets
        )

    def way_ahead(self, row: int) -> Points | None:
        return preview_path(terrain_of(self.store), self.store, row, self._is_edited())

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        if self.grid is None or self._planner is None:
            return {}, {}
        return export_grid(self.grid), export_searches(self._planner, rows, self._is_edited())

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> SavedMap:
        grid = parse_grid(durable)
        return grid, parse_searches(cache, grid, count) if cache else None

    def restore(self, parsed: SavedMap | None, rows: Ints) -> None:
        loaded = self._paths.array[rows]
        self._paths.erase(rows)
        if parsed is not None:
            grid, searches = parsed
            self.adopt(grid)
            if searches is not None and self._planner is not None:
                self._paths.array[rows] = loaded
                self._edits_seen -= searches.edited
                restore_searches(searches, self._planner, rows)

    def _is_edited(self) -> bool:
        return self.grid is not None and self.grid.edits != self._edits_seen

    def _tables(self) -> NavigationTables:
        return NavigationTables._make(
            [*self.store.rows_of(NAVIGATION_RECORDS), self._pool.vertices.rows]
        )

    def _in_turn(self, rows: Ints) -> Ints:
        """Those with no path at all come first, then those who have waited longest."""
        paths, entities = self._paths.array, self.store.identities.array["entity"]
        return rows[np.lexsort((entities[rows], -paths["waited"][rows], paths["count"][rows] > 0))]
