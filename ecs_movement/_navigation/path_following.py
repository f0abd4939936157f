"""Each tick's decision for a ground unit: go straight, follow a path, wait, or leave a wall."""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, NEXT, prefetch, prefetch_shared
from ecs_movement._kernels.records import Flags, Ints
from ecs_movement._movers.abilities import can_pivot, is_nimble, is_self_propelled
from ecs_movement._movers.motion import goal_distance
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._navigation.aiming import (
    aims_at_end,
    pass_pinned_corner,
    way_left,
)
from ecs_movement._navigation.approach import (
    may_run_on,
    safe_speed,
)
from ecs_movement._navigation.lanes import along_lane
from ecs_movement._navigation.looking import is_time_to_look, look
from ecs_movement._navigation.tables import (
    DIRECT,
    EXIT,
    EXITING,
    LOST,
    NO_LINK,
    NO_REQUEST,
    ON_PATH,
    TARGET,
    TRAPPED,
    UNORDERED,
    NavigationTables,
    PathState,
    forget,
    view_of_path,
)
from ecs_movement._navigation.tuning import (
    FARTHEST_WALL,
    GOAL_DRIFT,
    GOAL_LEAP,
    ON_END,
    WALL_WARNING,
)
from ecs_movement._search.graphs import search_radius
from ecs_movement._units.columns import (
    AT_THE_END,
    CUT_SHORT,
    DETOURING,
    END_IN_SIGHT,
    FOLLOW,
    IDLE,
    ON_TARGET,
    SEARCHING,
    STATION,
    NearWalls,
    Unit,
    goal_moves,
    has_goal,
)
from ecs_movement._walls.queries import (
    detail_size,
    fits,
    nearest_wall,
    solid_radius,
    view_to_plan,
)
from ecs_movement._walls.view import MapView

_FLYBY_TIME = 0.25  # Seconds. An aircraft this near to the end of its path has come to it.


@kernel
def update_paths(
    rows: Ints, map_view: MapView, tables: NavigationTables, dt: float, asks: Flags
) -> bool:
    """Bring each unit's PathState up to date. Marks who asks for a search, and says if any does."""
    any_asks = False
    for place, row in enumerate(rows):
        _prefetch_next(rows, place, tables)
        unit, path, collider = tables.units[row], tables.paths[row], tables.colliders[row]
        view, solid = view_to_plan(map_view, collider), solid_radius(collider) or collider.radius
        path.terrain_class, path.carries = collider.terrain_class, collider.chain != 0
        digest = view.classes[view.number].digest
        if path.terrain_digest != digest:
            path.terrain_digest, path.must_look, path.stale = digest, True, True
        clear = _sense_walls(view, unit, tables.near_walls[row], solid)
        if not clear and (collider.radius > 0.0 or unit.order != IDLE):
            _plan_exit(view, unit, path, solid)
        elif has_goal(unit):
            radius = max(solid, collider.path_radius)
            if radius > solid and not fits(view, unit.x, unit.y, radius):
                radius = solid
            _note_goal(view, unit, path, radius)
            if path.index < path.pinned:
                pass_pinned_corner(path, tables.vertices, unit, dt)
            if is_time_to_look(view, unit, path, dt):
                look(view, tables, row)
            _keep_path_fresh(view, unit, path)
        elif path.mode != UNORDERED:
            forget(path)
        asks[row] = path.request != NO_REQUEST
        if asks[row]:
            path.search_radius, any_asks = search_radius(view, path.radius), True
    return any_asks


@inlined
def _prefetch_next(rows: Ints, place: int, tables: NavigationTables) -> None:
    """Paths lie far apart in their pool, so the vertex of a unit's aim is seldom in the cache."""
    prefetch(tables.units, rows[place] + NEXT)
    prefetch(tables.paths, rows[place] + 2 * NEXT)
    soon = tables.paths[rows[min(place + 2 * AHEAD, len(rows) - 1)]]
    prefetch_shared(tables.vertices, soon.start + soon.index)


@inlined
def _sense_walls(view: MapView, unit: Unit, near: NearWalls, radius: float) -> bool:
    """Fill in NearWalls, which starts the tick empty. Returns whether the body is clear."""
    # A body's width at least, so that all those in an arch across a door are by its walls.
    warning = min(WALL_WARNING * unit.top_speed, FARTHEST_WALL * view.cell)
    reach = radius + max(warning, 2.0 * radius)
    distance, dx, dy = nearest_wall(view, unit.x, unit.y, reach, 0.0, 0.0)
    if distance < radius and not fits(view, unit.x, unit.y, radius):
        return False
    if dx != 0.0 or dy != 0.0:
        near.first_x, near.first_y = dx / distance, dy / distance
        near.first_gap = max(distance - radius, 0.0)
        distance, dx, dy = nearest_wall(view, unit.x, unit.y, reach, dx, dy)
        if dx != 0.0 or dy != 0.0:
            near.second_x, near.second_y = dx / distance, dy / distance
            near.second_gap = max(distance - radius, 0.0)
    return True


@helper
def _plan_exit(view: MapView, unit: Unit, path: PathState, radius: float) -> None:
    """Ask for the way out, unless the last answer still holds."""
    moved = length(unit.x - path.looked_x, unit.y - path.looked_y)
    disturbed = path.stale or path.radius != radius or moved > 0.0
    if path.mode == EXITING and path.radius == radius:
        disturbed = moved > ON_END * detail_size(view, radius) or not fits(
            view, path.aim_x, path.aim_y, radius
        )
    if path.mode < EXITING or (disturbed and path.request == NO_REQUEST):
        forget(path)
        path.mode, path.request, path.radius = TRAPPED, EXIT, radius
    path.looked_x, path.looked_y = unit.x, unit.y


@inlined
def _note_goal(view: MapView, unit: Unit, path: PathState, radius: float) -> None:
    moved = length(unit.goal_x - path.goal_x, unit.goal_y - path.goal_y)
    leap = GOAL_LEAP * detail_size(view, radius)
    if goal_moves(unit):
        leap = max(leap, GOAL_DRIFT * goal_distance(unit))
    resized = path.radius != radius and search_radius(view, path.radius) != search_radius(
        view, radius
    )
    drift = length(unit.goal_x - path.planned_x, unit.goal_y - path.planned_y)
    outdated = path.is_bypass and drift > radius + GOAL_DRIFT * goal_distance(unit)
    if path.mode == UNORDERED or path.mode >= EXITING or moved > leap or resized or outdated:
        forget(path)
        path.mode = LOST
    if path.radius != radius or (moved > 0.0 and not goal_moves(unit)):
        path.must_look, path.retries = True, 0
    path.goal_x, path.goal_y, path.radius = unit.goal_x, unit.goal_y, radius
    path.prey_shape *= unit.order == FOLLOW
    path.prey_range *= unit.order == FOLLOW
    path.sight_range *= unit.order == FOLLOW
    path.goal_drift = min(path.goal_drift + moved, 1e20)


@inlined
def _keep_path_fresh(view: MapView, unit: Unit, path: PathState) -> None:
    """Ask for a path if there is none, or for a better one while following the old."""
    if path.request != NO_REQUEST or (path.count == 0 and path.mode != LOST and not path.stale):
        return
    drift = length(path.goal_x - path.planned_x, path.goal_y - path.planned_y)
    detail = detail_size(view, path.radius)
    allowed = 0.5 * detail
    if goal_moves(unit):
        allowed = max(detail, GOAL_DRIFT * goal_distance(unit))
    if path.mode == ON_PATH and aims_at_end(path) and not (path.cut_short and goal_moves(unit)):
        allowed = min(allowed, length(path.aim_x - unit.x, path.aim_y - unit.y))
    if path.cut_short and unit.order == STATION:  # Its slot has come to rest, perhaps in the open.
        allowed = 0.0
    if path.mode == LOST or path.stale or (drift > allowed and not path.is_bypass):
        path.request, path.stale = TARGET, False


@kernel
def write_detours(rows: Ints, map_view: MapView, tables: NavigationTables, dt: float) -> None:
    """Fill in the Detour, which starts the tick empty, and report how the unit is getting on."""
    for place, row in enumerate(rows):
        _prefetch_next(rows, place, tables)
        unit, path, course = tables.units[row], tables.paths[row], tables.courses[row]
        detour, holdup = tables.detours[row], tables.holdups[row]
        if path.mode == UNORDERED:
            continue
        view = view_of_path(map_view, path)
        if path.mode == DIRECT and path.unaided:
            if has_next_waypoint(unit, course):
                clear = may_run_on(view, unit, path.radius, course, tables.vertices, dt)
                detour.rests_at_waypoint = not clear
            continue
        detour.active = True
        if path.mode >= LOST:
            trapped = path.mode == TRAPPED and path.request == NO_REQUEST
            holdup.path = AT_THE_END if trapped else SEARCHING
            detour.length = goal_distance(unit) if has_goal(unit) else 0.0
            continue

        dx, dy = path.aim_x - unit.x, path.aim_y - unit.y
        if path.mode == DIRECT and not path.aims_aside:
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
        detour.to_aim, holdup.path = length(dx, dy), DETOURING
        detour.is_bypass, detour.has_lanes = (
            path.is_bypass,
            path.corner_side * path.corner_room != 0.0,
        )
        if path.mode == ON_PATH:
            detour.length = max(way_left(path, tables.vertices, unit.x, unit.y), ON_TARGET)
            if path.link != NO_LINK:  # So the way left is never less than the straight line.
                detour.length += length(unit.goal_x - path.link_x, unit.goal_y - path.link_y)
            if path.cut_short:
                holdup.path = _nearness_to_end(view, unit, path, detour.to_aim, dt)
        elif unit.has_goal_heading and not can_pivot(unit):
            detour.parks = detour.to_aim <= abs(unit.speed) * dt + ON_TARGET

        if detour.parks:
            detour.vx = course.facing_x * cruise_speed(unit)
            detour.vy = course.facing_y * cruise_speed(unit)
        elif detour.to_aim > ON_TARGET and holdup.path != AT_THE_END:
            if path.corner_side != 0.0:
                dx, dy = along_lane(path, tables.lanes[row], unit.x, unit.y, dx, dy)
            scale = safe_speed(view, unit, path.radius, dx, dy, dt) / detour.to_aim
            detour.vx, detour.vy = dx * scale, dy * scale


@helper
def _nearness_to_end(view: MapView, unit: Unit, path: PathState, to_aim: float, dt: float) -> int:
    """For a path that ends short. If the map has changed, the unit asks again, but only once."""
    leeway = 1e-6 * view.cell
    if not is_nimble(unit):
        leeway = ON_END * detail_size(view, path.radius) + unit.minimum * max(dt, _FLYBY_TIME)
    if not aims_at_end(path) or to_aim > leeway:
        path.retries = 0
        return END_IN_SIGHT if aims_at_end(path) else CUT_SHORT
    if path.request != NO_REQUEST and path.waited == 0:
        path.retries = min(path.retries + 1, 2)
    return AT_THE_END if path.request == NO_REQUEST or path.retries == 2 else SEARCHING


@kernel
def begin_paths(
    start: int, stop: int, tables: NavigationTables, has_walls: bool, grounded: Flags
) -> bool:
    """Clear the last tick's answers, and mark the units that obey the map.

    Returns whether any other unit is on a bypass.
    """
    any_bypasses = False
    for row in range(max(start, 0), stop):
        prefetch(tables.paths, row + NEXT)
        prefetch(tables.units, row + NEXT)
        prefetch(tables.near_walls, row + NEXT)
        path, collider, moves = (
            tables.paths[row],
            tables.colliders[row],
            is_self_propelled(tables.units[row]),
        )
        obeys = has_walls and moves and solid_radius(collider) > 0.0
        near, detour = tables.near_walls[row], tables.detours[row]
        if obeys or path.obeys_map or path.mode != UNORDERED or detour.active:
            tables.contacts[row].normal_x = tables.contacts[row].normal_y = 0.0
            near.first_x = near.first_y = near.first_gap = 0.0
            near.second_x = near.second_y = near.second_gap = 0.0
            detour.vx = detour.vy = detour.to_aim = detour.length = 0.0
            detour.active = detour.parks = detour.rests_at_waypoint = False
            detour.is_bypass = detour.has_lanes = False
        path.obeys_map = grounded[row] = obeys
        if obeys:
            if path.request != NO_REQUEST:
                path.waited = min(path.waited + 1, 1 << 30)
        elif path.is_bypass and moves and collider.radius > 0.0:
            any_bypasses = True
        elif path.mode != UNORDERED:
            forget(path)
    return any_bypasses
