"""One unit's tick: its mover follows the last velocity that a phase set, or else its order."""

import math

from ecs_movement._geometry.plane import length, turned_towards
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import NEXT, prefetch
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.abilities import has_inertia, reverses_by_choice
from ecs_movement._movers.controls import obey_controls, skid, skids
from ecs_movement._movers.curves import FEWEST_POINTS, aim_along_curve, bend_to_goal, curve_step
from ecs_movement._movers.inertia import approach_with_inertia, steer_with_inertia
from ecs_movement._movers.linear import approach_linear, face_way_of_travel, sidestep, steer_linear
from ecs_movement._movers.motion import (
    brake_to_rest,
    coast,
    go_straight,
    is_at_goal,
    keep_in_bounds,
    passes_goal,
)
from ecs_movement._movers.patterns import (
    count_lap,
    flies_pattern,
    fly_pattern,
    lap_radius,
    tend_flight,
    watch_target,
)
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.reversing import (
    approach_reversing,
    approach_seek_either_way,
    goes_backwards,
    swap_ends,
)
from ecs_movement._movers.seek import approach_seek, face, steer_seek, turn_limit
from ecs_movement._movers.tables import Controls, Course, Flight
from ecs_movement._movers.throttle import UNDER_WAY, cruise_speed, travel_freely
from ecs_movement._movers.turning import approach_turning, radius_in_use, steer_turning
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._movers.waypoints import has_next_waypoint, pass_waypoint
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    FORWARD,
    IDLE,
    LINEAR,
    MARCH,
    ON_TARGET,
    ON_THE_SPOT,
    REVERSE,
    ROUTE,
    SAFE,
    SEEK,
    TURNING,
    Command,
    Detour,
    Signal,
    Unit,
    Velocities,
    goal_moves,
    has_command,
    has_goal,
    has_own_goal,
)

_MOST_EXTRA_WAYPOINTS = 10_000  # In one tick, beyond one lap. The rest of that tick is dropped.
_SLIGHT_TURN = 0.995  # A cosine. A turn of under about 6 degrees counts as going straight on.


@kernel
def advance_units(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    commands: Rows[Command],
    velocities: Rows[Velocities],
    detours: Rows[Detour],
    signals: Rows[Signal],
    courses: Rows[Course],
    controls: Rows[Controls],
    flights: Rows[Flight],
    waypoints: Rows[Vertex],
) -> None:
    """Move these rows, each by its own mover. `dt` must be positive."""
    for place, row in enumerate(rows):
        soon = rows[min(place + NEXT, len(rows) - 1)]
        prefetch(units, soon)
        prefetch(velocities, soon)
        unit, flight, signal, course = units[row], flights[row], signals[row], courses[row]
        if unit.order == DRIVE and commands[row].throttled:
            obey_controls(unit, controls[row], course, dt)
            unit.follows = 0
            continue
        if skids(unit):
            skid(unit, dt)
            unit.follows = 0
            continue
        from_x, from_y, facing_x, facing_y = unit.x, unit.y, unit.heading_x, unit.heading_y
        dodges = unit.follows >= SAFE or unit.sidestepping
        gear = velocities[row].gear if unit.follows >= SAFE else FORWARD
        if unit.sidestepping and unit.mover == LINEAR:  # It may just have gained a turn limit.
            face_way_of_travel(unit)
        unit.sidestepping = False
        if unit.patterned:
            tend_flight(unit, flight, dt)
        vx = vy = 0.0
        obeys = unit.follows != 0 or has_command(unit)
        if obeys:
            vx, vy = _velocity_to_follow(unit, commands[row], velocities[row])
            if gear == FORWARD and goes_backwards(unit, velocities[row], course, vx, vy):
                gear, vx, vy = REVERSE, -vx, -vy
        time = dt
        if unit.order == ROUTE and unit.speed == 0.0:
            time -= course.delay
        if (
            obeys
            or not (reverses_by_choice(unit) and has_goal(unit))
            or flies_pattern(unit, flight)
        ):
            time = change_gear(unit, gear, time)
        if time <= 0.0:
            pass
        elif obeys:
            _follow_velocity(unit, course, flight, signal, vx, vy, gear, time)
            near = abs(unit.goal_x - unit.x) <= unit.goal_radius + abs(unit.x - from_x) + ON_TARGET
            if near and has_own_goal(unit) and detours[row].length == 0.0:
                _note_crossing(unit, signal, course, flight, waypoints, from_x, from_y)
        elif flies_pattern(unit, flight):
            _fly_round_target(unit, signal, flight, time)
        elif has_goal(unit):
            _pursue_goal(unit, signal, course, flight, detours[row], waypoints, time)
        elif unit.speed > 0.0 or unit.minimum > 0.0:
            coast(unit, time)

        unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
        if dodges and gear == FORWARD and unit.mover == LINEAR and unit.minimum == 0.0:
            _smooth_heading(unit, velocities[row], facing_x, facing_y, dt)
        unit.follows = 0


@inlined
def change_gear(unit: Unit, gear: int, dt: float) -> float:
    """Brake if the unit is moving the other way. Returns the time left over."""
    wrong_way = unit.speed > 0.0 if gear == REVERSE else unit.speed < 0.0 and gear == FORWARD
    return brake_to_rest(unit, dt) if wrong_way else dt


@inlined
def _smooth_heading(unit: Unit, own: Velocities, x: float, y: float, dt: float) -> None:
    """Keep a linear unit's heading from jerking as it dodges. It faced (x, y) before it moved.

    Once it no longer dodges and faces the way that it travels, the sidestep is over.
    """
    vx, vy = unavoided_velocity(unit, own) if unit.follows else (unit.vx, unit.vy)
    if unit.order == IDLE and not unit.follows:
        vx = vy = 0.0
    in_line = x * unit.heading_x + y * unit.heading_y > _SLIGHT_TURN
    if unit.follows < SAFE and (in_line or (unit.has_goal_heading and is_at_goal(unit))):
        return
    sidestep(unit, x, y, vx, vy, dt)
    unit.sidestepping = unit.speed > 0.0 or unit.order != IDLE


@inlined
def _velocity_to_follow(unit: Unit, command: Command, own: Velocities) -> tuple[float, float]:
    if unit.follows >= SAFE:
        return own.safe_x, own.safe_y
    if unit.follows:
        return unavoided_velocity(unit, own)
    if command.snaps and unit.order == MARCH and unit.mover == LINEAR and not unit.inertia:
        speed = length(command.vx, command.vy)
        if command.vx * unit.heading_x + command.vy * unit.heading_y < _SLIGHT_TURN * speed:
            unit.heading_x, unit.heading_y = command.vx / speed, command.vy / speed
    return command.vx, command.vy


@inlined
def _follow_velocity(
    unit: Unit,
    course: Course,
    flight: Flight,
    signal: Signal,
    vx: float,
    vy: float,
    gear: int,
    dt: float,
) -> None:
    radius, patterned = radius_in_use(unit, flight), flies_pattern(unit, flight)
    if patterned:
        watch_target(unit, flight, signal, radius)
    if gear == REVERSE:
        back_up(unit, course, flight, vx, vy, dt)
    elif gear == ON_THE_SPOT:
        _turn_on_the_spot(unit, radius, vx, vy, dt)
    else:
        take_velocity(unit, flight, vx, vy, dt)
    if patterned:
        flight.deflected = True
        count_lap(flight, signal, lap_radius(flight, radius), abs(unit.speed) * dt)
    keep_in_bounds(unit)


@inlined
def take_velocity(unit: Unit, flight: Flight, vx: float, vy: float, dt: float) -> None:
    """Drive forwards, as near to a velocity as the unit's limits allow."""
    if unit.mover == LINEAR and unit.inertia:
        steer_with_inertia(unit, vx, vy, dt)
    elif unit.mover == LINEAR:
        steer_linear(unit, vx, vy, dt)
    elif unit.mover == SEEK:
        steer_seek(unit, vx, vy, dt)
    else:
        steer_turning(unit, radius_in_use(unit, flight), vx, vy, dt)


@helper
def back_up(unit: Unit, course: Course, flight: Flight, vx: float, vy: float, dt: float) -> None:
    """Reverse at a velocity's speed, steering so that the nose swings towards that velocity."""
    swap_ends(unit, course)
    take_velocity(unit, flight, -vx, -vy, dt)
    swap_ends(unit, course)


@helper
def _turn_on_the_spot(unit: Unit, radius: float, vx: float, vy: float, dt: float) -> None:
    """Brake, then turn towards a velocity without moving.

    For a turning-circle unit this stands in for many tiny three-point turns, so it turns no faster
    than it would by driving round its circle.
    """
    to_goal = length(unit.goal_x - unit.x, unit.goal_y - unit.y)
    parks = has_goal(unit) and unit.has_goal_heading and not has_inertia(unit)
    if parks and to_goal <= abs(unit.speed) * dt + ON_TARGET:
        unit.x, unit.y, unit.speed = unit.goal_x, unit.goal_y, 0.0
    at_rest, wanted = brake_to_rest(unit, dt), length(vx, vy)
    if wanted > 0.0 and (at_rest > 0.0 or unit.mover == SEEK):
        turn = unit.turn * dt if unit.mover == SEEK else math.pi
        if unit.mover == TURNING:
            turn = at_rest * min(wanted, cruise_speed(unit)) / radius
        sine, versine = turn_limit(turn, 1.0)
        unit.heading_x, unit.heading_y, _ = turned_towards(
            unit.heading_x, unit.heading_y, vx, vy, wanted, sine, versine
        )


@helper
def _note_crossing(
    unit: Unit,
    signal: Signal,
    course: Course,
    flight: Flight,
    waypoints: Rows[Vertex],
    from_x: float,
    from_y: float,
) -> None:
    """A unit that follows a velocity does not aim at its goal, but may still pass through it."""
    if unit.has_goal_heading or unit.order == FOLLOW or flies_pattern(unit, flight):
        return
    if passes_goal(unit, from_x, from_y):
        if has_next_waypoint(unit, course):
            pass_waypoint(unit, course, signal, waypoints)
        elif unit.minimum > 0.0:
            signal.reached = True
        elif unit.speed == 0.0 or not has_inertia(unit):
            # One that only grazed a wide radius is not in range, and can stop where it is.
            step = length(unit.x - from_x, unit.y - from_y)
            signal.reached |= is_at_goal(unit) or unit.goal_radius < step


@helper
def _fly_round_target(unit: Unit, signal: Signal, flight: Flight, dt: float) -> None:
    radius = radius_in_use(unit, flight)
    moving = watch_target(unit, flight, signal, radius)
    distance = travel_freely(unit, math.inf, dt)
    if distance > 0.0:
        fly_pattern(unit, flight, signal, radius, moving, distance)
    keep_in_bounds(unit)


@inlined
def approach(unit: Unit, course: Course, flight: Flight, dt: float, turn_time: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    if unit.mover == LINEAR:
        if unit.inertia:
            return approach_with_inertia(unit, course, dt, turn_time)
        return approach_linear(unit, dt)
    if reverses_by_choice(unit):
        if unit.mover == SEEK:
            return approach_seek_either_way(unit, course, dt, turn_time)
        return approach_reversing(unit, course, radius_in_use(unit, flight), dt)
    if unit.mover == SEEK:
        return approach_seek(unit, dt, turn_time)
    return approach_turning(unit, course, radius_in_use(unit, flight), dt)


@inlined
def _pursue_goal(
    unit: Unit,
    signal: Signal,
    course: Course,
    flight: Flight,
    detour: Detour,
    waypoints: Rows[Vertex],
    dt: float,
) -> None:
    """Spend the tick on the goal, carrying what is left at a waypoint into the next leg."""
    time = turn_time = dt
    idle_legs = 0
    while True:
        began_x, began_y = unit.x, unit.y
        # On a loop that is smaller than its turn, a curve can lead back to where the unit is.
        if unit.order == ROUTE and course.count >= FEWEST_POINTS and idle_legs <= 0:
            left = follow_curve(unit, course, flight, signal, waypoints, time, turn_time)
            if left <= 0.0 < time:
                return
            time, turn_time = left, min(turn_time, left)
        from_x, from_y, facing_x, facing_y = unit.x, unit.y, unit.heading_x, unit.heading_y
        spare = approach(unit, course, flight, time, turn_time)
        if spare < 0.0:
            return
        if unit.mover == SEEK and unit.turn > 0.0:
            turn_time -= angle_from(unit, facing_x, facing_y) / unit.turn
        turn_time = max(min(turn_time, spare), 0.0)
        if not has_next_waypoint(unit, course):
            covered = length(unit.x - from_x, unit.y - from_y)
            _finish(unit, signal, course, covered / dt, spare, turn_time)
            return
        pass_waypoint(unit, course, signal, waypoints)
        if course.pause > 0.0:
            unit.speed, unit.vx, unit.vy = 0.0, 0.0, 0.0
            spare, course.pause = spare - course.pause, max(course.pause - spare, 0.0)
            if course.pause > 0.0:
                return
            turn_time, idle_legs = min(turn_time, spare), -1
        if has_inertia(unit):
            turn_time = 0.0  # An aircraft has had this tick's turn.
        idle_legs = idle_legs + 1 if unit.x == began_x and unit.y == began_y else 0
        if idle_legs >= course.count:  # A whole lap that goes nowhere.
            unit.speed = unit.speed if unit.minimum > 0.0 or has_inertia(unit) else 0.0
            coast(unit, spare)
            return
        if detour.rests_at_waypoint or signal.passes >= course.count + _MOST_EXTRA_WAYPOINTS:
            return
        time = spare


@helper
def follow_curve(
    unit: Unit,
    course: Course,
    flight: Flight,
    signal: Signal,
    waypoints: Rows[Vertex],
    dt: float,
    turn_time: float,
) -> float:
    """Follow a route for as long as it is dense. Returns the time left over."""
    # A seeker makes its whole turn first, so it may have used more of the tick's than is gone.
    owed = (
        dt - turn_time if unit.mover == SEEK or (has_inertia(unit) and unit.minimum > 0.0) else 0.0
    )
    for _ in range(_MOST_EXTRA_WAYPOINTS):
        ahead = aim_along_curve(unit, course, flight, signal, waypoints)
        if not ahead or dt <= 0.0:
            return dt
        if signal.passes >= course.count + _MOST_EXTRA_WAYPOINTS:
            break
        step = min(curve_step(unit, flight), dt)
        dt, turn_time, owed = dt - step, max(step - owed, 0.0), max(owed - step, 0.0)
        if turn_time < step or not bend_to_goal(unit, flight, step):
            facing_x, facing_y = unit.heading_x, unit.heading_y
            spare = approach(unit, course, flight, step, turn_time)
            if spare < 0.0:
                continue
            for _ in range(ahead):
                pass_waypoint(unit, course, signal, waypoints)
            if unit.mover == SEEK:  # Time that it has spent on turning is not spare.
                spare = min(spare, turn_time - angle_from(unit, facing_x, facing_y) / unit.turn)
            return max(dt + spare, 1e-300)  # The caller finds it on its goal, even with no time.
    return 0.0


@helper
def angle_from(unit: Unit, x: float, y: float) -> float:
    cross, dot = x * unit.heading_y - y * unit.heading_x, x * unit.heading_x + y * unit.heading_y
    return trig.atan2(abs(cross), dot)


@helper
def _finish(
    unit: Unit, signal: Signal, course: Course, mean_speed: float, spare: float, turn_time: float
) -> None:
    """The unit is at its last goal, with `spare` seconds of the tick to go."""
    if unit.has_goal_heading and unit.mover == LINEAR and not (unit.inertia and unit.minimum > 0.0):
        unit.heading_x, unit.heading_y = course.facing_x, course.facing_y
    if unit.minimum > 0.0:
        # Only an order that has ended lets an aircraft slow down.
        limit = math.inf if goal_moves(unit) else 0.0
        go_straight(unit, travel_freely(unit, limit, spare))
        keep_in_bounds(unit)
    else:
        # Behind moving prey, stopping dead each tick would make the chase stutter.
        unit.speed = min(mean_speed, unit.speed) if unit.braking_room > 0.0 else 0.0
        if unit.has_goal_heading and unit.mover == SEEK:
            turn_left = angle_from(unit, course.facing_x, course.facing_y)
            turned = face(unit, course.facing_x, course.facing_y, turn_time)
            spare = max(spare - turn_left / max(unit.turn, ON_TARGET), 0.0) if turned else UNDER_WAY
    if has_own_goal(unit) and spare >= 0.0:
        signal.reached, course.spare_time = True, spare
