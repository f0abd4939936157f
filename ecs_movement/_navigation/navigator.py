"""A world's map, and all that is under way on it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._kernels.threads import spread, spread_rows
from ecs_movement._movers.movers import note_origins
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._navigation.atlas import Atlas
from ecs_movement._navigation.disturbance import disturb_paths
from ecs_movement._navigation.edits import Box
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.grounds import Footing, Grounds, set_speeds
from ecs_movement._navigation.obstacle import Obstacle, Obstacles
from ecs_movement._navigation.path_following import (
    begin_paths,
    update_paths,
    write_detours,
)
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.preview import Previews
from ecs_movement._navigation.prey_on_maps import note_prey
from ecs_movement._navigation.queries import NO_MAPS
from ecs_movement._navigation.saving import (
    SavedMap,
    export_grid,
    export_searches,
    parse_grid,
    parse_searches,
    restore_searches,
)
from ecs_movement._navigation.search import Search
from ecs_movement._navigation.tables import (
    NAVIGATION_RECORDS,
    NO_REQUEST,
    NavigationTables,
    PathState,
)
from ecs_movement._navigation.terrain import Maps
from ecs_movement._navigation.tuning import STEPS_PER_TICK, STEPS_PER_UNIT
from ecs_movement._navigation.walls import shorten_pushes, stop_at_walls
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._store.columns import Collider, Detour, NearWalls, Origin, Unit
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.store import Store
from ecs_movement._store.world import current_world, synced_store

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
    return None if navigator is None or navigator.atlas is None else navigator.atlas.grid


def maps_of(store: Store) -> Maps:
    """The maps for a kernel, as this tick found them."""
    navigator: Navigator | None = store.features.get(Navigator)
    if navigator is None or navigator.atlas is None:
        return NO_MAPS
    navigator.atlas.catch_up_with_grounds()
    return navigator.atlas.maps


def atlas_of(store: Store) -> Atlas | None:
    """For use between ticks, with every edit so far."""
    navigator: Navigator | None = store.features.get(Navigator)
    atlas = None if navigator is None else navigator.atlas
    if atlas is not None:
        atlas.catch_up()
    return atlas


def look_at_prey(chases: Chases, dt: float) -> None:
    obstacles: Obstacles | None = chases.store.features.get(Obstacles)
    if chases.chasers and (
        chases.any_need_sight or chases.any_outlined or (obstacles and obstacles.members)
    ):
        chases.any_outlined = note_prey(chases, maps_of(chases.store), chases.chasers.rows)


@contextmanager
def _aimed_at_prey(chases: Chases, row: int) -> Iterator[None]:
    store, rows = chases.store, np.array([row])
    atlas = atlas_of(store)
    if atlas is None and not store.has_any(Obstacle):
        yield
        return
    arrays = [store.table(each).array for each in (Unit, Chase, Course, PathState)]
    before = [array[rows] for array in arrays]
    try:
        note_prey(chases, NO_MAPS if atlas is None else atlas.maps, rows)
        chases.aim_rows(rows, 1e-9)
        yield
    finally:
        for array, kept in zip(arrays, before, strict=True):
            array[rows] = kept


Chases.aimed_at_prey = _aimed_at_prey


class Navigator(Feature, saved_as="map"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.atlas: Atlas | None = None
        self.rows = _NO_ROWS  # Those that obey the map this tick.
        self._planner: Planner | None = None
        self._pool, self._paths = store.feature(Polylines), store.table(PathState)
        self._grounds, self._obstacles = store.feature(Grounds), store.feature(Obstacles)
        self._pool.holders.append(self._paths)
        self._previews = Previews(store)
        store.feature(ProgressTracker)

    def adopt(self, grid: GridMap | None) -> None:
        store = self.store
        self.atlas, self.rows, self._planner, store.walls = None, _NO_ROWS, None, None
        self._obstacles.adopt(None)
        self._grounds.restore_speeds()
        if grid is not None:
            atlas = self.atlas = Atlas(grid, self._grounds, self._obstacles)
            self._planner = Planner(
                atlas, Search(atlas.shape), self._pool, store.units, self._paths
            )
            # The walls as the last tick found them, and the edits since that a load brought.
            self._before = atlas.terrain(0)._replace(
                clearance=np.minimum(atlas.terrain(0).clearance, 1)
            )
            self._loaded_edits: list[Box] = []
            self._log_read, store.walls = grid._log.end, self
            self._obstacles.begin_tick()
        for record in (PathState, Detour, NearWalls):
            store.table(record).erase(np.arange(store.row_count))

    def _edits(self, atlas: Atlas) -> list[Box]:
        """Since the last tick began. The atlas must have caught up."""
        return (
            self._loaded_edits + atlas.grid._log.since(self._log_read) + self._obstacles.changes()
        )

    def take_in_edits(self, dt: float) -> None:
        store, atlas = self.store, self.atlas
        if atlas is None or self._planner is None:
            return
        atlas.catch_up()
        if (
            self._log_read != atlas.grid._log.end
            or self._loaded_edits
            or self._obstacles.have_changed
        ):
            boxes = self._edits(atlas)
            self._planner.drop_fields(boxes)
            listed = np.array(boxes, np.int64).reshape(-1, len(Box._fields))
            disturb_paths(atlas.maps, self._before, self._tables(), store.row_count, listed)
            for box in boxes:
                self._before.clearance[box.inside_border] = ~atlas.walls(box)
            self._loaded_edits, self._log_read = [], atlas.grid._log.end
            self._obstacles.begin_tick()
        if self._grounds.members:
            tables = store.rows_of((Unit, Collider, Footing, FullSpeed, Course))
            rows = self._grounds.members.rows
            store.revision += set_speeds(atlas.terrain(0), atlas.kinds, atlas.shares, rows, *tables)

    def begin(self, dt: float) -> None:
        if self._planner is not None:
            store = self.store
            grounded = store.scratch_flags[: store.row_count]
            spread(begin_paths, len(grounded), _LIGHT_WORK, self._tables(), grounded)
            self.rows = grounded.nonzero()[0]
            self._planner.begin_tick(max(STEPS_PER_TICK, STEPS_PER_UNIT * len(self.rows)))

    def note_origins(self, dt: float) -> None:
        note_origins(self.store, self.store.due(self.rows))

    def navigate(self, dt: float) -> None:
        store, rows = self.store, self.store.due(self.rows)
        if self._planner is None or not len(rows):
            return
        maps, tables, asks = maps_of(store), self._tables(), store.scratch_flags
        if spread_rows(update_paths, rows, _UNITS_PER_THREAD, maps, tables, dt, asks):
            waiting = self._in_turn(rows[asks[rows]])
            self._planner.work(waiting)
            tables = self._tables()
            answered = waiting[self._paths.array["request"][waiting] == NO_REQUEST]
            # They set off in this tick.
            spread_rows(update_paths, answered, _LOOKS_PER_THREAD, maps, tables, dt, asks)
        spread_rows(write_detours, rows, _LIGHT_WORK, maps, tables, dt)

    def stop_at_walls(self, dt: float) -> None:
        if len(self.rows):
            store, origins = self.store, self.store.table(Origin).rows
            inputs = maps_of(store), self._tables(), origins, store.signals.rows, store.wave, dt
            spread_rows(stop_at_walls, self.rows, _LIGHT_WORK, *inputs)
            store.moved = True

    def shorten(self, rows: Ints, offsets: Points) -> None:
        if atlas := atlas_of(self.store):
            units, colliders = self.store.rows_of((Unit, Collider))
            shorten_pushes(atlas.maps, units, colliders, rows, offsets)

    def way_ahead(self, row: int) -> Points | None:
        atlas = atlas_of(self.store)
        assert atlas is not None and self._planner is not None
        return self._previews.way_ahead(self._planner, row, self._is_edited(atlas))

    def seconds_on_path(self, row: int) -> float | None:
        atlas = atlas_of(self.store)
        return (
            None
            if atlas is None or self._is_edited(atlas)
            else self._previews.seconds_on_path(atlas, row)
        )

    def slowness(self, row: int, points: Points) -> float:
        return 1.0 if self.atlas is None else self._previews.slowness(self.atlas, row, points)

    def _is_edited(self, atlas: Atlas) -> bool:
        return self._log_read != atlas.grid._log.end or bool(
            self._loaded_edits or self._obstacles.changes()
        )

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        atlas = atlas_of(self.store)
        if atlas is None or self._planner is None:
            return {}, {}
        return export_grid(atlas.grid), export_searches(
            self._planner, rows, self._edits(atlas), self._before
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
            if searches is not None and self._planner is not None:
                self._paths.array[rows], self._loaded_edits = loaded, searches.edits
                restore_searches(searches, self._planner, self._before, rows)

    def _tables(self) -> NavigationTables:
        return NavigationTables._make(
            [*self.store.rows_of(NAVIGATION_RECORDS), self._pool.vertices.rows]
        )

    def _in_turn(self, rows: Ints) -> Ints:
        """Those with no path at all come first, then those who have waited longest."""
        paths, entities = self._paths.array, self.store.identities.array["entity"]
        return rows[np.lexsort((entities[rows], -paths["waited"][rows], paths["count"][rows] > 0))]
