"""Each tick's decision for a ground unit: go straight, follow a path, wait, or leave a wall."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, NEXT, prefetch
from ecs_movement._kernels.records import Flags, Ints
from ecs_movement._maps.links import least_by_links
from ecs_movement._movers.abilities import can_pivot, can_stop, is_nimble, is_self_propelled
from ecs_movement._movers.motion import arrival_radius, goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern, leaves_on_ground, orbits
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._navigation.aiming import (
    aims_at_end,
    pass_pinned_corner,
    shadow_goal,
    take_aim,
    way_left,
)
from ecs_movement._navigation.approach import (
    may_run_on,
    needs_no_help,
    open_ground,
    pattern_is_clear,
    safe_speed,
)
from ecs_movement._navigation.lanes import along_lane, check_lane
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
    traveller_of,
    view_of_path,
)
from ecs_movement._navigation.tuning import (
    FARTHEST_WALL,
    GOAL_DRIFT,
    GOAL_LEAP,
    IN_RANGE,
    LOOK_INTERVAL,
    ON_END,
    RANGE_EDGE_POINTS,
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
    MARCH,
    ON_TARGET,
    SEARCHING,
    STATION,
    NearWalls,
    Unit,
    goal_moves,
    has_goal,
    keeps_station,
)
from ecs_movement._walls.queries import (
    cast,
    detail_size,
    fits,
    line_cost,
    nearest_wall,
    room_at,
    sees,
    share_seen,
    solid_radius,
    view_to_plan,
)
from ecs_movement._walls.view import MapView

_NEAR_RANGE = 3.0  # In goal radii. A wall this near to the goal may hide only a part of its range.
_ROUNDING = 4.0  # Times `MapView.slack`: the error in a line's cost.
_HALVINGS = 4  # To find where the edge of that range comes into sight.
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
            if _is_time_to_look(view, unit, path, dt):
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
    prefetch(tables.vertices, soon.start + soon.index)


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
def _is_on_line(view: MapView, unit: Unit, path: PathState) -> bool:
    """Whether the unit has kept to the line that it saw to be clear."""
    dx, dy = path.aim_x - path.looked_x, path.aim_y - path.looked_y
    aside = (unit.x - path.looked_x) * dy - (unit.y - path.looked_y) * dx
    return abs(aside) <= 1e-7 * view.cell * length(dx, dy)


@inlined
def _is_time_to_look(view: MapView, unit: Unit, path: PathState, dt: float) -> bool:
    """The nearer the walls, the more often. A unit that keeps to a clear line need never look."""
    if path.must_look or unit.speed < 0.0:
        return True
    dx, dy = unit.x - path.looked_x, unit.y - path.looked_y
    to_x, to_y = path.aim_x - unit.x, path.aim_y - unit.y
    if path.mode == DIRECT:
        if not path.unaided:
            return True
        if path.goal_drift == 0.0 and _is_on_line(view, unit, path):
            return dx * to_x + dy * to_y < 0.0
    elif path.mode == ON_PATH:
        near = max(2.0 * cruise_speed(unit) * dt, length(dx, dy))  # Or it could circle its aim.
        if length(to_x, to_y) <= near or is_at_goal(unit):
            return True
        if path.cut_short and path.goal_drift > 0.0 and aims_at_end(path):
            return True
    # Until the end of its path is in sight, where the goal goes has no bearing on its aim.
    drift = path.goal_drift * (path.mode != ON_PATH or aims_at_end(path))
    interval = 0.5 * (room_at(view, unit.x, unit.y) - path.radius)
    interval = max(interval, min(path.radius, LOOK_INTERVAL * view.cell))
    # Round speeds cover it in a whole number of ticks, and rounding must not decide which.
    return length(dx, dy) + drift >= interval * (1.0 - 1e-6)


@helper
def look(view: MapView, tables: NavigationTables, row: int) -> None:
    """Choose the mode and the aim, by what the unit can see from here."""
    unit, path, flight = tables.units[row], tables.paths[row], tables.flights[row]
    x, y, distance = unit.x, unit.y, goal_distance(unit)
    off_line = not is_nimble(unit) or (path.mode == ON_PATH and not _is_on_line(view, unit, path))
    off_line |= path.is_bypass  # Its legs may brush a corner.
    path.must_look, path.looked_x, path.looked_y, path.goal_drift = False, x, y, 0.0
    reach, turn = arrival_radius(unit), radius_in_use(unit, flight)
    patterned = flies_pattern(unit, flight)
    if patterned and orbits(flight) and not fits(view, path.goal_x, path.goal_y, path.radius):
        reach = max(flight.loiter_radius, turn) + turn  # It has only to come to the circle.
    share = 1.0 - reach / distance if distance > reach else 0.0
    edge_x, edge_y = x + share * (path.goal_x - x), y + share * (path.goal_y - y)
    seen = share_seen(view, x, y, edge_x, edge_y, path.radius)
    in_sight = seen == 1.0
    if path.prey_shape and share > 0.0:
        in_sight = _sees_building(view, unit, path, in_sight)
    least_cost = share * distance * (1.0 + 1e-6) + _ROUNDING * view.slack * view.cell
    direct = in_sight and (
        keeps_station(unit) or line_cost(view, x, y, edge_x, edge_y) <= least_cost
    )
    if direct and len(tables.ways):  # Only a search can tell whether a link is quicker.
        by_links = least_by_links(tables.ways, traveller_of(path), x, y, path.goal_x, path.goal_y)
        direct = by_links >= distance or share == 0.0
    hidden_near_goal = not in_sight and distance * (1.0 - share * seen) <= _NEAR_RANGE * reach
    path.to_range_edge = (
        hidden_near_goal and not path.prey_shape and _aim_at_range_edge(view, unit, path, reach)
    )
    is_at_aim = length(path.aim_x - x, path.aim_y - y) < ON_END * path.radius
    if path.is_bypass and not path.pinned and (aims_at_end(path) or is_at_aim):
        path.is_bypass, path.stale = False, True
    if path.is_bypass:
        direct = in_sight = path.to_range_edge = False
    if direct or path.to_range_edge:
        path.mode = DIRECT
        path.count, path.request, path.waited = 0, NO_REQUEST, 0
        path.cut_short = path.stale = False
        path.link = NO_LINK
    elif path.count and take_aim(view, path, tables.vertices, x, y, off_line, tables.lanes[row]):
        path.mode, direct = ON_PATH, in_sight and aims_at_end(path) and path.link == NO_LINK
        if path.cut_short and aims_at_end(path) and goal_moves(unit) and not path.sight_range:
            shadow_goal(view, path, x, y)
    else:
        path.mode, path.count, path.cut_short = LOST, 0, False
        path.is_bypass, path.pinned = False, 0
        direct, path.stale = in_sight, path.request == NO_REQUEST  # Over dear ground, for now.
    path.unaided = False
    if direct:
        path.mode, path.aim_x, path.aim_y = DIRECT, path.goal_x, path.goal_y
    if path.corner_side != 0.0:
        way = way_left(path, tables.vertices, x, y) if path.mode == ON_PATH else distance
        check_lane(view, path, tables.lanes[row], x, y, way - reach)
    if direct and path.corner_side == 0.0:
        if patterned:
            _look_along_pattern(view, unit, path, flight, turn)
        else:
            in_step = keeps_station(unit) and (can_pivot(unit) or unit.order == MARCH)
            course = tables.courses[row]
            path.unaided = in_step or needs_no_help(view, unit, path.radius, course, turn)


@helper
def _look_along_pattern(
    view: MapView, unit: Unit, path: PathState, flight: Flight, turn: float
) -> None:
    """An aircraft scrapes along a wall and flies on. A ground vehicle must keep looking out."""
    path.must_look |= can_stop(unit)
    path.unaided = not can_stop(unit) or pattern_is_clear(view, unit, flight, path.radius, turn)
    if not path.unaided and leaves_on_ground(unit, flight):
        dx, dy = open_ground(view, unit, path.radius, turn)
        path.aim_x, path.aim_y, path.to_range_edge = unit.x + dx, unit.y + dy, True


@inlined
def _sees_building(view: MapView, unit: Unit, path: PathState, sees_edge: bool) -> bool:
    """Its range is not a circle, so only a line that leads right to it is sure to come in range."""
    dx, dy = path.goal_x - unit.x, path.goal_y - unit.y
    share, _, _, owner = cast(view, unit.x, unit.y, dx, dy, path.radius)
    return owner == path.prey or (sees_edge and (1.0 - share) * length(dx, dy) <= path.prey_range)


@helper
def _aim_at_range_edge(view: MapView, unit: Unit, path: PathState, reach: float) -> bool:
    """With the goal's nearest side behind a wall, aim at the nearest point in range that is not."""
    if reach <= path.radius or goal_distance(unit) <= reach or view.weighted:
        return False
    bearing, nearest = trig.atan2(unit.y - unit.goal_y, unit.x - unit.goal_x), math.inf
    for side in (1.0, -1.0):
        low, angle, found = 0.0, 0.0, False
        step = 0.5 * math.pi / RANGE_EDGE_POINTS
        for _ in range(RANGE_EDGE_POINTS + _HALVINGS):  # Until it can be seen, and then bisect.
            trial = 0.5 * (low + angle) if found else low + step
            if trial > (RANGE_EDGE_POINTS + 0.5) * step:
                break
            sine, cosine = trig.sin_cos(bearing + side * trial)
            x, y = unit.goal_x + IN_RANGE * reach * cosine, unit.goal_y + IN_RANGE * reach * sine
            has_room = fits(view, x, y, path.radius)
            if has_room and sees(view, unit.x, unit.y, x, y, path.radius):
                angle, found = trial, True
                if angle < nearest:
                    nearest, path.aim_x, path.aim_y = angle, x, y
            else:
                low = trial
    if nearest < math.inf or not (path.to_range_edge and path.mode == DIRECT):
        return nearest < math.inf
    # From here the trials may all miss a narrow place that it found before, and it would dither.
    in_range = length(path.aim_x - unit.goal_x, path.aim_y - unit.goal_y) <= reach
    return in_range and sees(view, unit.x, unit.y, path.aim_x, path.aim_y, path.radius)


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
        if path.mode == DIRECT and not path.to_range_edge:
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
