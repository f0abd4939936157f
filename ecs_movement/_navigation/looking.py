"""When a ground unit looks about it, and what it then aims at: its goal, or a point on the way."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._maps.links import least_by_links
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    circle_when_steered,
    is_nimble,
)
from ecs_movement._movers.motion import arrival_radius, goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern, lap_radius, leaves_on_ground, orbits
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._navigation.aiming import (
    aims_at_end,
    shadow_goal,
    take_aim,
    way_left,
)
from ecs_movement._navigation.approach import (
    needs_no_help,
    open_ground,
    pattern_is_clear,
)
from ecs_movement._navigation.lanes import check_lane
from ecs_movement._navigation.tables import (
    DIRECT,
    LOST,
    NO_LINK,
    NO_REQUEST,
    ON_PATH,
    NavigationTables,
    PathState,
    traveller_of,
)
from ecs_movement._navigation.tuning import (
    IN_RANGE,
    LOOK_INTERVAL,
    ON_END,
    RANGE_EDGE_POINTS,
)
from ecs_movement._units.columns import (
    MARCH,
    Unit,
    goal_moves,
    keeps_station,
)
from ecs_movement._walls.queries import (
    cast,
    fits,
    line_cost,
    room_at,
    sees,
    share_seen,
)
from ecs_movement._walls.view import MapView

_NEAR_RANGE = 3.0  # In goal radii. A wall this near to the goal may hide only a part of its range.
_ROUNDING = 4.0  # Times `MapView.slack`: the error in a line's cost.
_HALVINGS = 4  # To find where the edge of that range comes into sight.


@inlined
def _is_on_line(view: MapView, unit: Unit, path: PathState) -> bool:
    """Whether the unit has kept to the line that it saw to be clear."""
    dx, dy = path.aim_x - path.looked_x, path.aim_y - path.looked_y
    aside = (unit.x - path.looked_x) * dy - (unit.y - path.looked_y) * dx
    return abs(aside) <= 1e-7 * view.cell * length(dx, dy)


@inlined
def is_time_to_look(view: MapView, unit: Unit, path: PathState, dt: float) -> bool:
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
        reach = lap_radius(flight, turn) + turn  # It has only to come to the circle.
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
        # One that saves less than a turn could lose it again, and come round to the same link.
        circle = circle_when_steered(unit) if can_pivot(unit) else turn
        direct = by_links + 2.0 * circle >= distance or share == 0.0
    hidden_near_goal = not in_sight and distance * (1.0 - share * seen) <= _NEAR_RANGE * reach
    path.aims_aside = (
        hidden_near_goal and not path.prey_shape and _aim_at_range_edge(view, unit, path, reach)
    )
    is_at_aim = length(path.aim_x - x, path.aim_y - y) < ON_END * path.radius
    if path.is_bypass and not path.pinned and (aims_at_end(path) or is_at_aim):
        path.is_bypass, path.stale = False, True
    if path.is_bypass:
        direct = in_sight = path.aims_aside = False
    if direct or path.aims_aside:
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
        path.aim_x, path.aim_y, path.aims_aside = unit.x + dx, unit.y + dy, True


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
    if nearest < math.inf or not (path.aims_aside and path.mode == DIRECT):
        return nearest < math.inf
    # From here the trials may all miss a narrow place that it found before, and it would dither.
    in_range = length(path.aim_x - unit.goal_x, path.aim_y - unit.goal_y) <= reach
    return in_range and sees(view, unit.x, unit.y, path.aim_x, path.aim_y, path.radius)
