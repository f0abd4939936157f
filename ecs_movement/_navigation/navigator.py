"""A world's map, and all that is under way on it."""

import numpy as np

from ecs_movement._movers.route_pool import RoutePool
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.guide import COLUMN_RECORDS, Columns, review, steer
from ecs_movement._navigation.paths import PathPool
from ecs_movement._navigation.planner import STEPS_PER_TICK, Planner
from ecs_movement._navigation.preview import preview
from ecs_movement._navigation.saving import SavedMap, export_map, parse_map, restore_map
from ecs_movement._navigation.tables import Stride, Way
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.walls import mark_starts, shorten_pushes, sweep
from ecs_movement._store.checks import refusal
from ecs_movement._store.columns import Bulk, NearWalls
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


def terrain_of(store: Store) -> Terrain | None:
    """The map for a kernel, if there is one. Ask again each tick."""
    navigator: Navigator | None = store.features.get(Navigator)
    return None if navigator is None or navigator.grid is None else navigator.grid._measured()


class Navigator(Feature, saved_as="map"):
    turn = 82

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.grid: GridMap | None = None
        self._planner: Planner | None = None
        self._edits_seen = 0
        self._rows = _NO_ROWS  # Those that obey the map this tick.

    def adopt(self, grid: GridMap | None) -> None:
        store, self._planner = self.store, None
        if grid is not None:
            terrain = grid._measured()
            chart = terrain._replace(clearance=terrain.clearance.copy())
            self._planner = Planner(chart, PathPool(store.units, store.table(Way)))
            self._edits_seen = grid.edits
        self.grid, self._rows = grid, _NO_ROWS
        for record in (Way, Stride, NearWalls):
            store.table(record).erase(np.arange(store.row_count))
        store.intents.array["detour"] = 0.0

    def begin_tick(self, dt: float) -> None:
        if self.grid is None or self._planner is None or dt == 0.0:
            return
        edited, self._edits_seen = self.grid.edits != self._edits_seen, self.grid.edits
        self._planner.behind |= edited
        store = self.store
        count = mark_starts(
            self._columns(self._planner), store.row_count, edited, store.scratch_rows
        )
        self._rows = store.scratch_rows[:count].copy()

    def guide(self, dt: float) -> None:
        if self.grid is None or self._planner is None or not len(self._rows):
            return
        store, terrain, columns = self.store, self.grid._measured(), self._columns(self._planner)
        count = review(terrain, columns, self._rows, dt, store.scratch_rows)
        if count:
            waiting = self._in_turn(store.scratch_rows[:count])
            self._planner.work(terrain, waiting, STEPS_PER_TICK)
            columns = self._columns(self._planner)
            review(terrain, columns, waiting, dt, store.scratch_rows)  # Set off in this same tick.
        else:
            self._planner.busy = False
        steer(terrain, columns, self._rows, dt)

    def enforce_walls(self, dt: float) -> None:
        if self.grid is not None and self._planner is not None and len(self._rows):
            waypoints = self.store.feature(RoutePool).waypoints.rows
            sweep(self.grid._measured(), self._columns(self._planner), waypoints, self._rows, dt)
            self.store.moved = True

    def limit_pushes(self, rows: Ints, offsets: Points) -> None:
        if self.grid is not None:
            units, bulks = self.store.units.rows, self.store.table(Bulk).rows
            shorten_pushes(self.grid._measured(), units, bulks, rows, offsets)

    def way_ahead(self, row: int) -> Points | None:
        if self.grid is None or self._planner is None:
            return None
        edited = self.grid.edits != self._edits_seen
        return preview(self.grid._measured(), self.store, self._planner.pool, row, edited)

    def export(self, rows: Ints) -> Arrays:
        if self.grid is None or self._planner is None:
            return {}
        return export_map(self.grid, self._planner, rows, self.grid.edits != self._edits_seen)

    @classmethod
    def parse(cls, arrays: Arrays, count: int) -> SavedMap:
        return parse_map(arrays, count)

    def restore(self, parsed: SavedMap | None, rows: Ints) -> None:
        ways = self.store.table(Way)
        if parsed is None:
            ways.erase(rows)
            return
        loaded = ways.array[rows]
        self.adopt(parsed.grid)
        ways.array[rows] = loaded
        self._edits_seen -= parsed.edited
        if self._planner is not None:
            restore_map(parsed, self._planner, rows)

    def _columns(self, planner: Planner) -> Columns:
        table = self.store.table
        return Columns._make(
            [*(table(each).rows for each in COLUMN_RECORDS), planner.pool.corners.rows]
        )

    def _in_turn(self, rows: Ints) -> Ints:
        """Those with no path at all come first, then those who have waited longest."""
        ways, entities = self.store.table(Way).array, self.store.identities.array["entity"]
        return rows[np.lexsort((entities[rows], -ways["waited"][rows], ways["count"][rows] > 0))]
