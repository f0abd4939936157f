"""A world's map, and all that is under way on it."""

import numpy as np

from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Ints
from ecs_movement._kernels.threads import spread, spread_rows
from ecs_movement._maps.edits import Box
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.obstacle import Obstacles
from ecs_movement._maps.terrain import OwnTerrain, TerrainClasses, set_speeds
from ecs_movement._movers.movers import note_origins
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._navigation.disturbance import disturb_paths
from ecs_movement._navigation.path_following import (
    begin_paths,
    update_paths,
    write_detours,
)
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.prey_on_maps import note_prey
from ecs_movement._navigation.saving import (
    SavedMap,
    export_grid,
    export_searches,
    parse_grid,
    parse_searches,
    restore_searches,
)
from ecs_movement._navigation.tables import (
    NAVIGATION_RECORDS,
    NO_REQUEST,
    NavigationTables,
    PathState,
)
from ecs_movement._navigation.tuning import STEPS_PER_TICK, STEPS_PER_UNIT
from ecs_movement._navigation.walls import stop_at_walls
from ecs_movement._navigation.world_map import WorldMap
from ecs_movement._orders.chase import Chases
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._search.flow_field import Search
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Collider, Detour, NearWalls, Origin, Signal, Unit
from ecs_movement._units.tiers import Tiers
from ecs_movement._units.world import current_world, synced_store
from ecs_movement._walls.queries import NO_MAP
from ecs_movement._walls.view import MapViews

_UNITS_PER_THREAD = 500
_LOOKS_PER_THREAD = 30
_LIGHT_WORK = 2_000  # The same, for kernels that do little for each.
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
    return None if navigator is None or navigator.world_map is None else navigator.world_map.grid


def has_map(store: Store) -> bool:
    navigator: Navigator | None = store.features.get(Navigator)
    return navigator is not None and navigator.world_map is not None


def views_of(store: Store) -> MapViews:
    """The maps for a kernel, as this tick found them."""
    navigator: Navigator | None = store.features.get(Navigator)
    if navigator is None or navigator.world_map is None:
        return NO_MAP
    navigator.world_map.catch_up_with_classes()
    return navigator.world_map.views


def world_map_of(store: Store) -> WorldMap | None:
    """For use between ticks, with every edit so far."""
    navigator: Navigator | None = store.features.get(Navigator)
    world_map = None if navigator is None else navigator.world_map
    if world_map is not None:
        world_map.catch_up()
    return world_map


def look_at_prey(chases: Chases, dt: float) -> None:
    obstacles: Obstacles | None = chases.store.features.get(Obstacles)
    if chases.chasers and (
        chases.any_need_sight or chases.any_outlined or (obstacles and obstacles.members)
    ):
        chases.any_outlined = note_prey(chases, views_of(chases.store), chases.chasers.rows)


class Navigator(Feature, saved_as="map"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.world_map: WorldMap | None = None
        self.rows = _NO_ROWS  # Those that obey the map this tick.
        self.planner: Planner | None = None
        self._pool, self._paths = store.feature(Polylines), store.table(PathState)
        self._classes, self._obstacles = store.feature(TerrainClasses), store.feature(Obstacles)
        self._pool.holders.append(self._paths)
        store.feature(ProgressTracker)

    def adopt(self, grid: GridMap | None) -> None:
        store = self.store
        self.world_map, self.rows, self.planner = None, _NO_ROWS, None
        self._obstacles.adopt(None)
        self._classes.restore_speeds()
        if grid is not None:
            world_map = self.world_map = WorldMap(grid, self._classes, self._obstacles)
            self.planner = Planner(
                world_map, Search(world_map.shape), self._pool, store.table(Unit), self._paths
            )
            # The walls as the last tick found them, and the edits since that a load brought.
            self._before = world_map.view(0)._replace(
                clearance=np.minimum(world_map.view(0).clearance, 1)
            )
            self._loaded_edits: list[Box] = []
            self._log_read = grid._log.end
            self._obstacles.begin_tick()
        for record in (PathState, Detour, NearWalls):
            store.table(record).erase(np.arange(store.row_count))

    def _edits(self, world_map: WorldMap) -> list[Box]:
        """Since the last tick began. The WorldMap must have caught up."""
        return (
            self._loaded_edits
            + world_map.grid._log.since(self._log_read)
            + self._obstacles.changes()
        )

    def take_in_edits(self, dt: float) -> None:
        store, world_map = self.store, self.world_map
        if world_map is None or self.planner is None:
            return
        world_map.catch_up()
        if (
            self._log_read != world_map.grid._log.end
            or self._loaded_edits
            or self._obstacles.have_changed
        ):
            boxes = self._edits(world_map)
            self.planner.drop_fields(boxes)
            listed = np.array(boxes, np.int64).reshape(-1, len(Box._fields))
            disturb_paths(world_map.views, self._before, self._tables(), store.row_count, listed)
            for box in boxes:
                self._before.clearance[box.inside_border] = ~world_map.walls(box)
            self._loaded_edits, self._log_read = [], world_map.grid._log.end
            self._obstacles.begin_tick()
        if self._classes.members:
            tables = store.rows_of((Unit, Collider, OwnTerrain, FullSpeed, Course))
            rows = self._classes.members.rows
            store.revision += set_speeds(
                world_map.view(0), world_map.kinds, world_map.shares, rows, *tables
            )

    def begin(self, dt: float) -> None:
        if self.planner is not None:
            store = self.store
            grounded = store.scratch_flags[: store.row_count]
            spread(begin_paths, len(grounded), _LIGHT_WORK, self._tables(), grounded)
            self.rows = grounded.nonzero()[0]
            self.planner.begin_tick(max(STEPS_PER_TICK, STEPS_PER_UNIT * len(self.rows)))

    def note_origins(self, dt: float) -> None:
        note_origins(self.store, self.store.feature(Tiers).due(self.rows))

    def navigate(self, dt: float) -> None:
        store, rows = self.store, self.store.feature(Tiers).due(self.rows)
        if self.planner is None or not len(rows):
            return
        views, tables, asks = views_of(store), self._tables(), store.scratch_flags
        if spread_rows(update_paths, rows, _UNITS_PER_THREAD, views, tables, dt, asks):
            waiting = self._in_turn(rows[asks[rows]])
            self.planner.work(waiting)
            tables = self._tables()
            answered = waiting[self._paths.array["request"][waiting] == NO_REQUEST]
            # They set off in this tick.
            spread_rows(update_paths, answered, _LOOKS_PER_THREAD, views, tables, dt, asks)
        spread_rows(write_detours, rows, _LIGHT_WORK, views, tables, dt)

    def stop_at_walls(self, dt: float) -> None:
        if len(self.rows):
            store, origins = self.store, self.store.table(Origin).rows
            inputs = (
                views_of(store),
                self._tables(),
                origins,
                store.table(Signal).rows,
                store.feature(Tiers).moving,
                dt,
            )
            spread_rows(stop_at_walls, self.rows, _LIGHT_WORK, *inputs)
            store.feature(Census).moved = True

    def is_edited(self, world_map: WorldMap) -> bool:
        return self._log_read != world_map.grid._log.end or bool(
            self._loaded_edits or self._obstacles.changes()
        )

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        world_map = world_map_of(self.store)
        if world_map is None or self.planner is None:
            return {}, {}
        return export_grid(world_map.grid), export_searches(
            self.planner, rows, self._edits(world_map), self._before
        )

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
            if searches is not None and self.planner is not None:
                self._paths.array[rows], self._loaded_edits = loaded, searches.edits
                restore_searches(searches, self.planner, self._before, rows)

    def _tables(self) -> NavigationTables:
        return NavigationTables._make(
            [*self.store.rows_of(NAVIGATION_RECORDS), self._pool.vertices.rows]
        )

    def _in_turn(self, rows: Ints) -> Ints:
        """Those with no path at all come first, then those who have waited longest."""
        paths, entities = self._paths.array, self.store.identities.array["entity"]
        return rows[np.lexsort((entities[rows], -paths["waited"][rows], paths["count"][rows] > 0))]
