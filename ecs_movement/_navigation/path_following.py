"""Each tick's decision for a ground unit: go straight, follow a path, wait, or leave a wall."""

from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    has_momentum,
    is_self_propelled,
    turns_at_once,
)
from ecs_movement._movers.motion import goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._navigation.approach import may_run_on, needs_no_help, safe_speed
from ecs_movement._navigation.queries import (
    fits,
    lane_width,
    line_cost,
    nearest_wall,
    room_at,
    sees,
)
from ecs_movement._navigation.string_pulling import aims_at_end, shadow_goal, take_aim, way_left
from ecs_movement._navigation.tables import (
    DIRECT,
    EXIT,
    EXITING,
    LOST,
    NO_REQUEST,
    ON_PATH,
    RESTING,
    TARGET,
    TRAPPED,
    NavigationTables,
    PathState,
    forget,
    solid_radius,
)
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.tuning import (
    FARTHEST_WALL,
    GOAL_DRIFT,
    GOAL_LEAP,
    LOOK_INTERVAL,
    WALL_WARNING,
)
from ecs_movement._store import trig
from ecs_movement._store.columns import (
    AT_THE_END,
    CUT_SHORT,
    DETOURING,
    END_IN_SIGHT,
    IDLE,
    ON_TARGET,
    SEARCHING,
    NearWalls,
    Unit,
    goal_moves,
    has_goal,
    keeps_station,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints


@kernel
def update_paths(
    terrain: Terrain, tables: NavigationTables, rows: Ints, dt: float, waiting: Ints
) -> int:
    """Bring each unit's PathState up to date. Lists those with a request, and returns how many."""
    count = 0
    for row in rows:
        unit, way, collider = tables.units[row], tables.paths[row], tables.colliders[row]
        solid = solid_radius(collider)
        clear = _sense_walls(terrain, unit, tables.near_walls[row], solid)
        if not clear and (collider.radius > 0.0 or unit.order != IDLE):
            _plan_exit(terrain, unit, way, solid)
        elif has_goal(unit):
            radius = max(solid, collider.path_radius)
            if radius > solid and not fits(terrain, unit.x, unit.y, radius):
                radius = solid
            _note_goal(terrain, unit, way, radius)
            if _is_time_to_look(terrain, unit, way, dt):
                look(terrain, tables, row)
            _keep_path_fresh(terrain, unit, way)
        elif way.mode != RESTING:
            forget(way)
        if way.request != NO_REQUEST:
            waiting[count] = row
            count += 1
    return count


@inlined
def _sense_walls(terrain: Terrain, unit: Unit, near: NearWalls, radius: float) -> bool:
    """Fill in NearWalls, which starts the tick empty. Returns whether the body is clear."""
    reach = radius + min(max(WALL_WARNING * unit.top_speed, radius), FARTHEST_WALL * terrain.cell)
    distance, dx, dy = nearest_wall(terrain, unit.x, unit.y, reach, 0.0, 0.0)
    if distance < radius and not fits(terrain, unit.x, unit.y, radius):
        return False
    if dx != 0.0 or dy != 0.0:
        near.first_x, near.first_y = dx / distance, dy / distance
        near.first_gap = max(distance - radius, 0.0)
        distance, dx, dy = nearest_wall(terrain, unit.x, unit.y, reach, dx, dy)
        if dx != 0.0 or dy != 0.0:
            near.second_x, near.second_y = dx / distance, dy / distance
            near.second_gap = max(distance - radius, 0.0)
    return True


@helper
def _plan_exit(terrain: Terrain, unit: Unit, way: PathState, radius: float) -> None:
    """Ask for the way out, unless the last answer still holds."""
    moved = length(unit.x - way.looked_x, unit.y - way.looked_y)
    disturbed = way.stale or way.radius != radius or moved > 0.0
    if way.mode == EXITING and way.radius == radius:
        disturbed = moved > 0.01 * terrain.cell or not fits(terrain, way.aim_x, way.aim_y, radius)
    if way.mode < EXITING or (disturbed and way.request == NO_REQUEST):
        forget(way)
        way.mode, way.request, way.radius = TRAPPED, EXIT, radius
    way.looked_x, way.looked_y = unit.x, unit.y


@inlined
def _note_goal(terrain: Terrain, unit: Unit, way: PathState, radius: float) -> None:
    moved = length(unit.goal_x - way.goal_x, unit.goal_y - way.goal_y)
    leap = GOAL_LEAP * terrain.cell
    if goal_moves(unit):
        leap = max(leap, GOAL_DRIFT * goal_distance(unit))
    resized = way.radius != radius and lane_width(terrain, way.radius) != lane_width(
        terrain, radius
    )
    if way.mode == RESTING or way.mode >= EXITING or moved > leap or resized:
        forget(way)
        way.mode = LOST
    if way.radius != radius or (moved > 0.0 and not goal_moves(unit)):
        way.must_look, way.retries = True, 0
    way.goal_x, way.goal_y, way.radius = unit.goal_x, unit.goal_y, radius
    way.goal_drift = min(way.goal_drift + moved, 1e20)


@inlined
def _is_nimble(unit: Unit) -> bool:
    """Whether it takes up any velocity at once, and so can land on a point."""
    return turns_at_once(unit) and can_stop(unit) and not has_momentum(unit)


@inlined
def _is_on_line(terrain: Terrain, unit: Unit, way: PathState) -> bool:
    """Whether the unit has kept to the line that it saw to be clear."""
    dx, dy = way.aim_x - way.looked_x, way.aim_y - way.looked_y
    aside = (unit.x - way.looked_x) * dy - (unit.y - way.looked_y) * dx
    return abs(aside) <= 1e-7 * terrain.cell * length(dx, dy)


@inlined
def _is_time_to_look(terrain: Terrain, unit: Unit, way: PathState, dt: float) -> bool:
    """The nearer the walls, the more often. A unit that keeps to a clear line need never look."""
    if way.must_look or unit.speed < 0.0:
        return True
    dx, dy = unit.x - way.looked_x, unit.y - way.looked_y
    to_x, to_y = way.aim_x - unit.x, way.aim_y - unit.y
    if way.mode == DIRECT:
        if not way.unaided:
            return True
        if way.goal_drift == 0.0 and _is_on_line(terrain, unit, way):
            return dx * to_x + dy * to_y < 0.0
    elif way.mode == ON_PATH:
        if length(to_x, to_y) <= 2.0 * cruise_speed(unit) * dt or is_at_goal(unit):
            return True
        if way.cut_short and way.goal_drift > 0.0 and aims_at_end(way):
            return True
    interval = 0.5 * (room_at(terrain, unit.x, unit.y) - way.radius)
    interval = max(interval, min(way.radius, LOOK_INTERVAL * terrain.cell))
    return length(dx, dy) + way.goal_drift >= interval


@helper
def look(terrain: Terrain, tables: NavigationTables, row: int) -> None:
    """Choose the mode and the aim, by what the unit can see from here."""
    unit, way, flight = tables.units[row], tables.paths[row], tables.flights[row]
    x, y, distance = unit.x, unit.y, goal_distance(unit)
    off_line = not _is_nimble(unit) or (way.mode == ON_PATH and not _is_on_line(terrain, unit, way))
    way.must_look, way.looked_x, way.looked_y, way.goal_drift = False, x, y, 0.0
    reach = 0.0 if unit.has_goal_heading and not can_pivot(unit) else unit.goal_radius
    share = 1.0 - reach / distance if distance > reach else 0.0
    rim_x, rim_y = x + share * (way.goal_x - x), y + share * (way.goal_y - y)
    in_sight = sees(terrain, x, y, rim_x, rim_y, way.radius)
    least_cost = share * distance * (1.0 + 1e-6) + 4.0 * terrain.slack * terrain.cell
    direct = in_sight and (
        keeps_station(unit) or line_cost(terrain, x, y, rim_x, rim_y) <= least_cost
    )
    crowding = 0.0 if keeps_station(unit) else tables.progresses[row].crowding
    if direct:
        way.count, way.request, way.waited, way.cut_short = 0, NO_REQUEST, 0, False
    elif way.count and take_aim(terrain, way, tables.vertices, x, y, off_line, crowding):
        way.mode, direct = ON_PATH, in_sight and aims_at_end(way)
        if way.cut_short and aims_at_end(way) and goal_moves(unit):
            shadow_goal(terrain, way, x, y)
    else:
        way.mode, way.count, way.cut_short = LOST, 0, False
    way.unaided = False
    if direct:
        way.mode, way.aim_x, way.aim_y = DIRECT, way.goal_x, way.goal_y
        turn = radius_in_use(unit, flight)
        way.unaided = (
            keeps_station(unit)
            or flies_pattern(unit, flight)
            or needs_no_help(terrain, unit, way.radius, tables.courses[row], turn)
        )


@inlined
def _keep_path_fresh(terrain: Terrain, unit: Unit, way: PathState) -> None:
    """Ask for a path if there is none, or for a better one while following the old."""
    if way.request != NO_REQUEST or (way.count == 0 and way.mode != LOST):
        return
    drift = length(way.goal_x - way.planned_x, way.goal_y - way.planned_y)
    allowed = 0.5 * terrain.cell
    if goal_moves(unit):
        allowed = max(terrain.cell, GOAL_DRIFT * goal_distance(unit))
    if way.mode == ON_PATH and aims_at_end(way) and not (way.cut_short and goal_moves(unit)):
        allowed = min(allowed, length(way.aim_x - unit.x, way.aim_y - unit.y))
    if way.mode == LOST or way.stale or drift > allowed:
        way.request, way.stale = TARGET, False


@kernel
def write_detours(terrain: Terrain, tables: NavigationTables, rows: Ints, dt: float) -> None:
    """Fill in the Detour, which starts the tick empty, and report how the unit is getting on."""
    for row in rows:
        unit, way, course = tables.units[row], tables.paths[row], tables.courses[row]
        detour, holdup = tables.detours[row], tables.holdups[row]
        if way.mode == RESTING:
            continue
        if way.mode == DIRECT and way.unaided:
            if has_next_waypoint(unit, course):
                clear = may_run_on(terrain, unit, way.radius, course, tables.vertices, dt)
                detour.rests_at_waypoint = not clear
            continue
        detour.active = True
        if way.mode >= LOST:
            trapped = way.mode == TRAPPED and way.request == NO_REQUEST
            holdup.path = AT_THE_END if trapped else SEARCHING
            detour.length = goal_distance(unit) if has_goal(unit) else 0.0
            continue

        dx, dy = way.aim_x - unit.x, way.aim_y - unit.y
        if way.mode == DIRECT:
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
        detour.to_aim, holdup.path = length(dx, dy), DETOURING
        if way.mode == ON_PATH:
            detour.length = max(way_left(way, tables.vertices, unit.x, unit.y), ON_TARGET)
            if way.cut_short:
                holdup.path = _nearness_to_end(terrain, unit, way, detour.to_aim, dt)
        elif unit.has_goal_heading and not can_pivot(unit):
            detour.parks = detour.to_aim <= abs(unit.speed) * dt + ON_TARGET

        if detour.parks:
            detour.vx = course.facing_x * cruise_speed(unit)
            detour.vy = course.facing_y * cruise_speed(unit)
        elif detour.to_aim > ON_TARGET and holdup.path != AT_THE_END:
            if way.veer != 0.0 and way.mode == ON_PATH and unit.speed >= 0.0:
                sine, cosine = trig.sin_cos(way.veer)
                dx, dy = dx * cosine - dy * sine, dx * sine + dy * cosine
            scale = safe_speed(terrain, unit, way.radius, dx, dy, dt) / detour.to_aim
            detour.vx, detour.vy = dx * scale, dy * scale


@helper
def _nearness_to_end(terrain: Terrain, unit: Unit, way: PathState, to_aim: float, dt: float) -> int:
    """For a path that ends short. If the map has changed, the unit asks again, but only once."""
    leeway = 1e-6 * terrain.cell
    if not _is_nimble(unit):
        leeway = 0.01 * terrain.cell + unit.minimum * max(dt, 0.25)
    if not aims_at_end(way) or to_aim > leeway:
        way.retries = 0
        return END_IN_SIGHT if aims_at_end(way) else CUT_SHORT
    if way.request != NO_REQUEST and way.waited == 0:
        way.retries = min(way.retries + 1, 2)
    return AT_THE_END if way.request == NO_REQUEST or way.retries == 2 else SEARCHING


@kernel
def begin_paths(tables: NavigationTables, count: int, edited: bool, grounded: Ints) -> int:
    """Clear the last tick's answers. Lists the units that obey the map, and returns how many."""
    found = 0
    for row in range(count):
        way = tables.paths[row]
        obeys = solid_radius(tables.colliders[row]) > 0.0 and is_self_propelled(tables.units[row])
        if obeys or way.obeys_map:
            near, detour = tables.near_walls[row], tables.detours[row]
            near.first_x = near.first_y = near.first_gap = 0.0
            near.second_x = near.second_y = near.second_gap = 0.0
            detour.vx = detour.vy = detour.to_aim = detour.length = 0.0
            detour.active = detour.parks = detour.rests_at_waypoint = False
        way.obeys_map = obeys
        if obeys:
            if way.request != NO_REQUEST:
                way.waited = min(way.waited + 1, 1 << 30)
            if edited and way.mode != RESTING:
                way.must_look = way.stale = True
            grounded[found] = row
            found += 1
        elif way.mode != RESTING:
            forget(way)
    return found
