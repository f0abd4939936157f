"""The way that a unit will take, worked out on copies so that the simulation never knows."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._checks import SMALLEST
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Points, Rows, new_rows
from ecs_movement._maps.terrain import TerrainClasses, mean_slowness, share_at
from ecs_movement._maps.world_map import WorldMap, world_map_of
from ecs_movement._movers.abilities import has_inertia, turns_at_once
from ecs_movement._movers.forecast import cut_corners
from ecs_movement._movers.polylines import Polylines, Pool, Vertex
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._movers.throttle import cruise_speed, travel
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.path_following import update_paths
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.prey_on_maps import note_prey
from ecs_movement._navigation.tables import (
    DIRECT,
    EXITING,
    LOST,
    NAVIGATION_RECORDS,
    NO_LINK,
    NO_REQUEST,
    ON_PATH,
    NavigationTables,
    PathState,
    view_of_path,
)
from ecs_movement._navigation.travellers import Transit, note_travellers
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._search.flow_field import MOST_STEPS
from ecs_movement._search.graphs import Graphs
from ecs_movement._search.tightening import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table
from ecs_movement._units.columns import (
    CONTACT_RANGE,
    FOLLOW,
    MARCH,
    POINT,
    ROUTE,
    WAITING,
    Collider,
    Unit,
)
from ecs_movement._units.relations import PREY
from ecs_movement._walls.queries import cast, detail_size, is_hidden, sees, solid_radius
from ecs_movement._walls.shapes import PlacedShape, gap_to_outline
from ecs_movement._walls.view import MOST_CLEARANCE, MapView

_ONLY_ROW = np.zeros(1, np.int64)


class Crossing(NamedTuple):
    """Where a link sets a unit down, and how long that takes."""

    x: float
    y: float
    seconds: float


@contextmanager
def set_down(store: Store, row: int, crossing: Crossing) -> Iterator[None]:
    """Within this a unit has come through a link. Then it is as it was."""
    units, paths, transits = arrays = [store.table(e).array for e in (Unit, PathState, Transit)]
    before = [array[[row]] for array in arrays]
    try:
        units["x"][row], units["y"][row] = crossing.x, crossing.y
        paths["count"][row], transits["seconds"][row] = 0, 0.0
        yield
    finally:
        for array, kept in zip(arrays, before, strict=True):
            array[[row]] = kept


@contextmanager
def aimed_at_prey(store: Store, row: int) -> Iterator[None]:
    """Within this a new chaser has its goal, as if a tick had begun. Then it is as it was."""
    chases, rows = store.feature(Chases), np.array([row])
    world_map = world_map_of(store)
    if world_map is None:
        yield
        return
    arrays = [store.table(each).array for each in (Unit, Chase, Course, PathState)]
    before = [array[rows] for array in arrays]
    try:
        note_prey(chases, world_map.view, rows)
        chases.aim_rows(rows, 1e-9)
        yield
    finally:
        for array, kept in zip(arrays, before, strict=True):
            array[rows] = kept


class Previews(Feature):
    """Only for a world that has a map."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._navigator = store.feature(Navigator)
        self._pool = store.feature(Polylines)
        self._paths = store.table(PathState)
        self._classes = store.feature(TerrainClasses)
        self._points, self._copy = np.empty((1024, 2)), new_rows(Unit, 1)

    def _world_map(self) -> WorldMap:
        world_map = world_map_of(self.store)
        assert world_map is not None
        return world_map

    def way_ahead(self, row: int) -> tuple[Points | None, Crossing | None]:
        """The corners on the way to the goal, then the end; None if the way is straight.

        It ends at the first link, if it takes one.
        """
        store, world_map = self.store, self._world_map()
        edited, map_view = self._navigator.is_edited, world_map.view
        collider = store.table(Collider).rows[row]
        under_way = (
            store.table(Unit).fields.order[row] >= MARCH or store.table(Course).fields.pause[row]
        )
        if not (solid_radius(collider) and under_way):
            return None, None
        copies: dict[type, Table[Any]] = {record: Table(record, 1) for record in NAVIGATION_RECORDS}
        for record, table in copies.items():
            table.array[0] = store.table(record).array[row]
        pool, unit, path = Pool(), copies[Unit].rows[0], copies[PathState].rows[0]
        pool.holders.append(copies[PathState])
        if links := world_map.links:
            note_travellers(links, np.array([row]), copies[PathState].rows, _ONLY_ROW)
        cut_corners(unit)
        unit.order = ROUTE if unit.order == WAITING else unit.order
        unit.acceleration, unit.braking, unit.minimum = np.inf, np.inf, 0.0
        outdated = edited or path.stale or path.request != NO_REQUEST
        path.mode, path.request, path.must_look = LOST, NO_REQUEST, True
        count, path.count = 0 if outdated else path.count, 0
        if count:
            pool.add(
                copies[PathState],
                _ONLY_ROW,
                np.array([count]),
                self._pool.points_of(self._paths, np.array([row])),
            )

        def update() -> bool:
            tables = NavigationTables._make(
                [*(each.rows for each in copies.values()), pool.vertices.rows, world_map.ways]
            )
            return update_paths(_ONLY_ROW, map_view, tables, 1e-9, np.zeros(1, np.bool_))

        exits = np.empty((0, 2))
        for _ in range(2):  # Out of a wall, then on to the goal.
            if update():
                alone = Planner(
                    world_map, self._navigator.scratch, pool, copies[Unit], copies[PathState]
                )
                alone.begin_tick(MOST_STEPS)
                alone.work(_ONLY_ROW, store.feature(Graphs).build)
                update()
            if path.mode != EXITING:
                break
            unit.x, unit.y = path.aim_x, path.aim_y
            exits = np.array([[unit.x, unit.y]])
        if path.mode == DIRECT:
            goal = [[unit.goal_x, unit.goal_y]]
            return np.append(exits, goal, axis=0) if len(exits) else None, None
        if path.mode != ON_PATH:
            return np.array([[unit.x, unit.y]]), None
        inputs = map_view, copies[Unit].rows, copies[PathState].rows, pool.vertices.rows, 0
        while not (count := _rest_of_path(*inputs, self._points)):
            self._points = np.empty((4 * len(self._points), 2))
        crossing = None
        if path.link > NO_LINK:
            spent = store.table(Transit).fields.seconds[row]
            left = max(np.asarray(world_map.ways)["duration"][path.link - 1] - spent, 0.0)
            crossing = Crossing(path.far_x, path.far_y, float(left))
        elif unit.order == FOLLOW:
            count = self._until_in_range(world_map, row, count)
        return np.concatenate([exits, self._points[1:count]]), crossing

    def _until_in_range(self, world_map: WorldMap, row: int, count: int) -> int:
        store = self.store
        chase, prey = store.table(Chase).rows[row], store.references(PREY).table.rows[row]
        if prey.row == NOBODY or not (chase.outlined or chase.needs_sight):
            return count
        units, colliders, chases, shapes = store.rows_of((Unit, Collider, Chase, PlacedShape))
        walls = world_map.view, self._pool.vertices.rows
        which = row, int(prey.row), int(prey.entity)
        return _cut_in_range(*walls, units, colliders, chases, shapes, *which, self._points, count)

    def seconds_on_path(self, row: int) -> float | None:
        """A quick `eta`, for a unit that is following a path to a fixed point."""
        store, world_map = self.store, self._world_map()
        if self._navigator.is_edited:
            return None
        tables = store.table(Unit).rows, self._paths.rows, self._pool.vertices.rows
        seconds = _seconds_on_path(world_map.view, *tables, row, self._points, self._copy)
        if seconds > 0.0 and row in self._classes.members:
            seconds *= self.slowness(
                row, self._points[: _rest_of_path(world_map.view, *tables, row, self._points)]
            )
        return seconds or None

    def slowness(self, row: int, points: Points) -> float:
        """How many times longer terrain makes a way take than at the unit's present top speed."""
        store, world_map = self.store, self._world_map()
        if FullSpeed not in store.tables or not solid_radius(store.table(Collider).rows[row]):
            return 1.0
        own, fields = store.table(Collider).fields.terrain_class[row], store.table(Unit).fields
        if row in self._classes.members:
            now = fields.top_speed[row] / max(store.table(FullSpeed).fields.forwards[row], SMALLEST)
        else:  # An anchor goes at its members' pace.
            now = float(share_at(world_map.view, own, fields.x[row], fields.y[row]))
        return float(now * mean_slowness(world_map.view, own, points))


@kernel
def _rest_of_path(
    map_view: MapView,
    units: Rows[Unit],
    paths: Rows[PathState],
    vertices: Rows[Vertex],
    row: int,
    points: Points,
) -> int:
    """From the unit on. Returns how many points, or 0 if there is no room for them."""
    unit, path = units[row], paths[row]
    view = view_of_path(map_view, path)
    first = path.start + path.index
    end = path.start + path.count
    x, y, aim_x, aim_y = unit.x, unit.y, path.aim_x, path.aim_y
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = x, y, aim_x, aim_y
    if path.mode == DIRECT:
        return 2
    count = tighten(view, x, y, aim_x, aim_y, vertices, first, end, path.radius, points[1:])
    return count and count + 1


@inlined
def _knows_its_way(map_view: MapView, unit: Unit, path: PathState) -> bool:
    if path.stale or path.request != NO_REQUEST or path.link != NO_LINK:
        return False
    if path.mode == DIRECT:  # Only a unit that turns at once goes just as the line does.
        straight = turns_at_once(unit) and not (has_inertia(unit) or unit.sidestepping)
        straight &= path.aim_x == unit.goal_x and path.aim_y == unit.goal_y
        view = view_of_path(map_view, path)
        return straight and sees(view, unit.x, unit.y, path.aim_x, path.aim_y, path.radius)
    same_goal = path.planned_x == unit.goal_x and path.planned_y == unit.goal_y
    moved = length(unit.x - path.looked_x, unit.y - path.looked_y)
    return path.mode == ON_PATH and same_goal and moved <= MOST_CLEARANCE * map_view.cell


@kernel
def _seconds_on_path(
    map_view: MapView,
    units: Rows[Unit],
    paths: Rows[PathState],
    vertices: Rows[Vertex],
    row: int,
    points: Points,
    copy: Rows[Unit],
) -> float:
    """0 unless it has nothing to do but follow its path to the very goal."""
    unit, path = units[row], paths[row]
    if unit.order != POINT or unit.patterned or unit.goal_radius > 0.0:
        return 0.0
    if cruise_speed(unit) < SMALLEST or not _knows_its_way(map_view, unit, path):
        return 0.0
    way = 0.0
    for index in range(1, _rest_of_path(map_view, units, paths, vertices, row, points)):
        way += length(
            points[index, 0] - points[index - 1, 0], points[index, 1] - points[index - 1, 1]
        )
    copy[0] = unit
    copy[0].speed = abs(unit.speed)
    enough = 2.0 * (
        way / cruise_speed(unit)
        + unit.top_speed / unit.acceleration
        + unit.top_speed / unit.braking
    )
    return enough - travel(copy[0], math.inf, way, way, enough)[1] if way > 0.0 else 0.0


@kernel
def _cut_in_range(
    view: MapView,
    vertices: Rows[Vertex],
    units: Rows[Unit],
    colliders: Rows[Collider],
    chases: Rows[Chase],
    outlines: Rows[PlacedShape],
    row: int,
    prey_row: int,
    prey: int,
    points: Points,
    count: int,
) -> int:
    """End a chaser's way where it first has its prey in range. Returns how many points are left."""
    chase, to_x, to_y = chases[row], units[prey_row].x, units[prey_row].y
    index, may_turn_in, radius = 0, chase.outlined, colliders[row].radius
    while index < count - 1:
        index += 1
        from_x, from_y = points[index - 1, 0], points[index - 1, 1]
        dx, dy = points[index, 0] - from_x, points[index, 1] - from_y
        samples = int(min(8.0 * length(dx, dy) / detail_size(view, radius), 1e6)) + 1
        for sample in range(1, samples + 1):
            x, y = from_x + dx * sample / samples, from_y + dy * sample / samples
            gap, touches = length(to_x - x, to_y - y), False
            if chase.outlined:
                gap = gap_to_outline(outlines[prey_row], vertices, x, y)
                touches = gap <= CONTACT_RANGE * radius
            in_range = gap <= chase.radius
            if in_range and chase.needs_sight:
                in_range = not is_hidden(view, x, y, to_x, to_y, prey)
            if touches or in_range:
                points[index, 0], points[index, 1] = x, y
                return index + 1
            if may_turn_in and index + 1 < len(points):  # It heads for a building that it can see.
                share = cast(view, x, y, to_x - x, to_y - y, radius)[0]
                at_x, at_y = x + share * (to_x - x), y + share * (to_y - y)
                gap = gap_to_outline(outlines[prey_row], vertices, at_x, at_y)
                if gap <= CONTACT_RANGE * radius:
                    points[index, 0], points[index, 1] = x, y
                    points[index + 1, 0], points[index + 1, 1] = at_x, at_y
                    count, may_turn_in = index + 2, False
                    break
    return count
