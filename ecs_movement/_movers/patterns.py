"""Loiters and attack runs: a turning-circle unit that keeps coming back to its target.

APPROACHING --pass--> LEAVING --+      An attacker leaves in a straight line, until it has
     ^   |                      |      room to line up again. A loiterer leaves on half a
     +---|----------------------+      lap, and the shortest way back is the other half.
         +--> ORBITING
"""

import math

from ecs_movement._geometry.paths import (
    Path,
    distance_to_disc,
    one_piece,
    path_length,
    path_to_orbit,
    path_to_point,
    tangent_squared,
)
from ecs_movement._geometry.plane import TAU, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import can_stop
from ecs_movement._movers.motion import goal_offset, is_at_goal
from ecs_movement._movers.tables import APPROACHING, EIGHT, LEAVING, ORBIT, ORBITING, Flight
from ecs_movement._movers.turning import fly, rounding_slack
from ecs_movement._units.columns import FOLLOW, ON_TARGET, POINT, TURNING, Signal, Unit, has_goal

# A moving target can slip inside the turning circle at the last moment. Missing it by up to this
# many turn radii is a pass: breaking off for a loop would look absurd.
_NEAR_MISS = 0.35
_MOST_LEGS = 10_000  # In one tick.


@inlined
def flies_pattern(unit: Unit, flight: Flight) -> bool:
    return (
        unit.patterned
        and unit.mover == TURNING
        and POINT <= unit.order <= FOLLOW
        and (flight.attacking or flight.loiter != 0)
    )


@inlined
def leaves_on_ground(unit: Unit, flight: Flight) -> bool:
    """Whether it is not making for its target, and whatever is in its way would stop it."""
    return flies_pattern(unit, flight) and flight.phase != APPROACHING and can_stop(unit)


@inlined
def orbits(flight: Flight) -> bool:
    """Any loiter does, round an Obstacle that it cannot pass through."""
    return (flight.loiter == ORBIT or flight.least_lap > 0.0) and not flight.attacking


@inlined
def lap_radius(flight: Flight, turn_radius: float) -> float:
    return max(flight.loiter_radius, flight.least_lap, turn_radius)


@helper
def tend_flight(unit: Unit, flight: Flight, dt: float) -> None:
    """Ease the turn radius, and forget a pattern that has ended."""
    active = flies_pattern(unit, flight)
    change = dt / flight.blend_time if flight.blend_time > 0.0 else 1.0
    attacking = active and flight.attacking
    near = length(unit.goal_x - unit.x, unit.goal_y - unit.y) < 4.0 * unit.turn
    if near and has_goal(unit) and not attacking and flight.attack_radius < unit.turn:
        # While the radius widened, a path that only just fits would stop fitting.
        flight.blend = 0.0
    elif attacking and flight.tightens:
        flight.blend = 1.0 if flight.blend + change > 1.0 - 1e-12 else flight.blend + change
    else:
        flight.blend = 0.0 if flight.blend - change < 1e-12 else flight.blend - change
    if not active:
        _start_afresh(flight)
        unit.patterned = (
            flight.attacking or flight.loiter != 0 or flight.blend + flight.least_radius > 0.0
        )


@inlined
def _start_afresh(flight: Flight) -> None:
    flight.phase, flight.lap_sense, flight.closing = APPROACHING, 0.0, False


@helper
def watch_target(unit: Unit, flight: Flight, signal: Signal, radius: float) -> bool:
    """Before a tick's flight, react to what the plan could not foresee. True if the goal moved."""
    ahead, left = goal_offset(unit)
    distance, lap = length(ahead, left), lap_radius(flight, radius)
    shift = length(unit.goal_x - flight.last_goal_x, unit.goal_y - flight.last_goal_y)
    flight.last_goal_x, flight.last_goal_y = unit.goal_x, unit.goal_y
    moving = 0.0 < shift <= 2.0 * lap

    if shift > 2.0 * lap:
        _start_afresh(flight)
    elif orbits(flight):
        if distance > lap + 2.0 * radius or flight.phase == LEAVING:
            flight.phase = APPROACHING
        elif (moving or flight.deflected) and flight.phase != ORBITING and distance < lap + radius:
            flight.phase, flight.lap_left = ORBITING, TAU * lap
    elif flight.phase == ORBITING:
        _start_afresh(flight)
    elif flight.phase == LEAVING:
        overtaken = flight.attacking and ahead > unit.goal_radius + radius
        if overtaken or _plan_departure(unit, flight, radius).first <= 0.0:
            flight.phase = APPROACHING
    elif flight.attacking and flight.deflected and is_at_goal(unit):
        _pass(flight, signal, lap)
    elif flight.closing and ahead <= 0.0 and (moving or flight.deflected):
        miss = radius if flight.deflected else _NEAR_MISS * radius
        if distance <= miss + shift + unit.goal_radius:
            _pass(flight, signal, lap)
    flight.closing, flight.deflected = flight.phase == APPROACHING and ahead > 0.0, False
    return moving


@helper
def fly_pattern(
    unit: Unit, flight: Flight, signal: Signal, radius: float, moving: bool, distance: float
) -> None:
    """Fly this far, from one leg of the pattern into the next."""
    lap = lap_radius(flight, radius)
    for _ in range(_MOST_LEGS):
        path, leg = plan_leg(unit, flight, radius, moving)
        finished = leg <= distance + ON_TARGET
        step = leg if finished else distance
        fly(unit, path, step)
        distance -= step
        count_lap(flight, signal, lap, step)
        if not finished:
            return
        if flight.phase == LEAVING:
            flight.phase = APPROACHING
        elif not orbits(flight):
            _pass(flight, signal, lap)
        elif flight.phase == APPROACHING:
            flight.phase, flight.lap_left = ORBITING, TAU * lap
        if distance <= 0.0:
            return


@helper
def count_lap(flight: Flight, signal: Signal, lap: float, distance: float) -> None:
    if flight.phase != APPROACHING:
        flight.lap_left -= distance
    if flight.phase == ORBITING and flight.lap_left <= ON_TARGET:
        flight.lap_left = max(flight.lap_left, 0.0) + TAU * lap
        signal.passes += 1


@helper
def _pass(flight: Flight, signal: Signal, lap: float) -> None:
    signal.passes += 1
    reverses = flight.loiter == EIGHT and flight.lap_sense != 0.0
    flight.lap_sense = -flight.lap_sense if reverses else flight.sense
    flight.phase, flight.lap_left, flight.closing = LEAVING, math.pi * lap, False


@helper
def plan_leg(unit: Unit, flight: Flight, radius: float, moving: bool) -> tuple[Path, float]:
    """The path of the present phase, and how far along it the phase ends."""
    ahead, left = goal_offset(unit)
    lap, slack = lap_radius(flight, radius), rounding_slack(unit, radius)
    if flight.phase == LEAVING:
        path = _plan_departure(unit, flight, radius)
    elif flight.phase == ORBITING:
        path = _plan_orbit(flight, ahead, left, radius, lap, slack)
    elif orbits(flight):
        path = path_to_orbit(ahead, left, radius, lap, flight.sense, slack)
    else:
        reach = unit.goal_radius if flight.attacking else 0.0
        if length(ahead, left) <= reach + ON_TARGET:
            return one_piece(0.0, 0.0), 0.0
        lapping = flight.lap_sense != 0.0 and not flight.attacking
        if lapping and tangent_squared(ahead, abs(left), lap) >= -2.0 * lap * slack:
            radius = lap
        graze = max(0.999 * reach, _NEAR_MISS * radius if moving and ahead > 0.0 else 0.0)
        path = path_to_point(ahead, left, radius, graze, slack)
        if reach > 0.0:
            return path, distance_to_disc(path, ahead, left, reach)
    return path, path_length(path)


@helper
def _plan_departure(unit: Unit, flight: Flight, radius: float) -> Path:
    if not flight.attacking:
        bend = flight.lap_sense / lap_radius(flight, radius)
        return one_piece(bend, max(flight.lap_left, 0.0))
    # Straight on, until the tangent back is long enough and the target's radius is behind.
    ahead, left = goal_offset(unit)
    for_tangent = squared(flight.min_tangent) - tangent_squared(0.0, abs(left), radius)
    for_radius = squared(unit.goal_radius + 1e-3 * radius) - left * left
    return one_piece(0.0, max(ahead + math.sqrt(max(for_tangent, for_radius, 0.0)), 0.0))


@helper
def _plan_orbit(
    flight: Flight, ahead: float, left: float, radius: float, lap: float, slack: float
) -> Path:
    bend, lap_left = flight.sense / lap, max(flight.lap_left, 0.0)
    if length(ahead, left - flight.sense * lap) <= 1e4 * slack:
        return one_piece(bend, lap_left)
    # Off the circle, after a push or as the target moves: lean back towards it.
    lean = trig.atan((length(ahead, left) - lap) / (0.75 * radius))
    turn = trig.atan2(left, ahead) - flight.sense * (0.5 * math.pi - lean)
    turn -= TAU * math.floor(turn / TAU + 0.5)
    correction = min(abs(turn), 0.25) * radius
    onward = 0.25 * radius - correction
    return Path(math.copysign(1.0 / radius, turn), correction, bend, onward, 0.0, 0.0)
