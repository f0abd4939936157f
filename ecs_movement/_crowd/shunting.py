"""Fits a safe velocity to a unit that goes the way it faces: its speed, and a vehicle's gear.

A vehicle that bodies hem in shunts, or turns where it stands. One that must retreat backs away.
"""

import math

from ecs_movement._crowd.agents import means_to_touch, run_before
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.right_of_way import pressing_speed
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, Agent, CrowdTables, gears_of
from ecs_movement._crowd.tuning import (
    CRAWL,
    CREEP,
    DEEP,
    FOLLOWING,
    HOLDUP_TIME,
    MEMORY_TIME,
    ROUGHLY_IN_LINE,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import can_pivot, tightest_circle
from ecs_movement._movers.reversing import goes_backwards
from ecs_movement._movers.wanted_velocity import set_safe
from ecs_movement._navigation.gears import choose_gear, shunt_among_walls, speed_for_run
from ecs_movement._navigation.tuning import ALIGNED
from ecs_movement._units.columns import (
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    REVERSE,
)
from ecs_movement._walls.view import MapView

_JUST_TURNING = 1e-6  # A speed that goes nowhere, but gives the mover a way to face.
_FACING = 0.5  # The cosine within which a vehicle faces the way that it wants to go.
_BEHIND = -0.1  # The cosine past which a way out is taken backwards.


@inlined
def closing_speed(agent: Agent, gap: float, dt: float) -> float:
    """How fast a body may close a gap, and still stop in time."""
    gap, braking = max(gap, 0.0), FOLLOWING * agent.braking
    return gap and min(gap / max(dt, agent.reaction), math.sqrt(2.0 * braking * gap))


@helper
def _bumper(tables: CrowdTables, place: int, sense: float, dt: float) -> tuple[float, float]:
    """How fast and how far a unit can drive before a body is in its way. `sense` is -1 for back."""
    agent, keys = tables.agents[place], tables.neighbours[place]
    unit, allowed, shortest = tables.units[agent.row], math.inf, math.inf
    x, y = sense * unit.heading_x, sense * unit.heading_y
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        # Stopped by a graze, it would stand for ever, too well in line to turn on the spot.
        if run_before(agent.x, agent.y, x, y, other, DEEP * agent.radius) == math.inf:
            continue
        run = run_before(agent.x, agent.y, x, y, other, agent.radius)
        stops_first = other.stops_in == 0.0 and run > agent.stops_in * agent.speed > 0.0
        if stops_first or means_to_touch(agent, other):
            continue
        dx, dy = other.x - agent.x, other.y - agent.y
        # A glancing approach closes the gap more slowly than the unit moves.
        distance = length(dx, dy)
        receding = FOLLOWING * max(other.vx * dx + other.vy * dy, 0.0) / distance
        gained = (receding + pressing_speed(agent, other, dt)) * distance / (dx * x + dy * y)
        allowed = min(allowed, closing_speed(agent, run, 2.0 * dt) + gained)
        shortest = min(shortest, run + gained * HOLDUP_TIME)
    return allowed, shortest


@helper
def drive_among_bodies(
    view: MapView, tables: CrowdTables, place: int, vx: float, vy: float, dt: float
) -> None:
    """Adapt the safe velocity (vx, vy) to a body that cannot turn to it at once."""
    agent = tables.agents[place]
    unit, own = tables.units[agent.row], tables.velocities[agent.row]
    if agent.airborne:  # It cannot wait for anyone.
        if tables.detours[agent.row].parks:
            shunt_among_walls(view, gears_of(tables), agent.row, dt)
        return
    speed = length(vx, vy)
    backwards = goes_backwards(unit, own, tables.courses[agent.row], vx, vy)
    # Even one that can pivot backs out of a lane, or it would have to turn round twice.
    retreats = can_pivot(unit) and agent.role == ACTIVE and tables.states[agent.row].yielding
    retreats &= vx * unit.heading_x + vy * unit.heading_y < _BEHIND * speed
    allowed = _bumper(tables, place, -1.0 if backwards or retreats else 1.0, dt)[0]
    if retreats and speed > CRAWL * agent.wanted_speed:
        agent.hindered, scale = True, max(min(allowed, speed), _JUST_TURNING) / speed
        set_safe(unit, own, -vx * scale, -vy * scale, REVERSE)
        return
    if not can_pivot(unit) and (agent.jammed or tables.states[agent.row].yielding):
        _shunt_in_traffic(view, tables, place, vx, vy, dt)
        return
    if can_pivot(unit) and agent.jammed and speed < CRAWL * agent.wanted_speed:
        scale = max(speed, _JUST_TURNING) / agent.wanted_speed  # It waits facing the right way.
        vx, vy = agent.wanted_x * scale, agent.wanted_y * scale
        set_safe(unit, own, vx, vy, FORWARD)
    if speed > allowed:
        agent.hindered, scale = True, max(allowed, _JUST_TURNING) / speed
        set_safe(unit, own, vx * scale, vy * scale, FORWARD)
    if not can_pivot(unit):
        shunt_among_walls(view, gears_of(tables), agent.row, dt)


@helper
def _shunt_in_traffic(
    view: MapView, tables: CrowdTables, place: int, vx: float, vy: float, dt: float
) -> None:
    agent = tables.agents[place]
    row, course = agent.row, tables.courses[agent.row]
    unit, own, state = tables.units[row], tables.velocities[row], tables.states[row]
    speed, to_aim = length(vx, vy), tables.detours[row].to_aim or agent.way_left
    if state.yielding or agent.role != ACTIVE or agent.marching:
        to_aim = NO_GOAL
    elif unit.has_goal_heading and agent.way_left <= abs(unit.speed) * dt + ON_TARGET:
        state.jammed, speed = MEMORY_TIME, agent.speed
        set_safe(unit, own, speed * course.facing_x, speed * course.facing_y, ON_THE_SPOT)
        return
    allowed, forwards = _bumper(tables, place, 1.0, dt)
    allowed_back, backwards = _bumper(tables, place, -1.0, dt)
    waits = speed < CRAWL * agent.wanted_speed
    to_x, to_y = (agent.wanted_x, agent.wanted_y) if waits else (vx, vy)
    size, facing = length(to_x, to_y), to_x * unit.heading_x + to_y * unit.heading_y
    hemmed_in = max(forwards, backwards) < tightest_circle(unit)
    hemmed_in &= to_aim < NO_GOAL
    if hemmed_in and facing < ROUGHLY_IN_LINE * size:
        # With no room to shunt, it turns where it stands.
        agent.hindered, course.shunting, scale = True, False, agent.speed / size
        set_safe(unit, own, to_x * scale, to_y * scale, ON_THE_SPOT)
        return
    if waits or speed <= ON_TARGET:
        course.shunting, state.veer = False, 0.0  # Its veer may be what leads it into the other.
        set_safe(unit, own, 0.0, 0.0, FORWARD)
        return

    ahead, left = in_frame(vx / speed, vy / speed, unit.heading_x, unit.heading_y)
    pushed_back = vx * agent.wanted_x + vy * agent.wanted_y < 0.0 or agent.role != ACTIVE
    if ahead < _BEHIND and (state.yielding or pushed_back):
        gear, limit = REVERSE, min(speed, allowed_back)
        vx, vy, course.shunting = -vx, -vy, False
    else:
        if ahead < 0.0:
            forwards = 0.0  # No driving round in a circle.
        # A safe velocity swings from side to side in a queue, and shunting after it would shake.
        onward = unit.heading_x * agent.wanted_x + unit.heading_y * agent.wanted_y
        faces_on = onward > _FACING * agent.wanted_speed and not state.yielding
        if (faces_on or backwards < agent.radius) and not course.shunting:
            backwards = 0.0
        aim = ahead * to_aim, left * to_aim
        gear, run = choose_gear(view, gears_of(tables), row, *aim, forwards, backwards)
        course.shunting &= gear == REVERSE
        limit = allowed_back if gear == REVERSE else allowed
        limit = min(limit, speed_for_run(unit, gear, speed, run, dt))
    is_stopped = (allowed_back if gear == REVERSE else allowed) < CREEP * speed
    if gear == ON_THE_SPOT or (is_stopped and abs(ahead) < ALIGNED):  # It turns only as it drives.
        gear, limit, course.shunting = ON_THE_SPOT, agent.speed, False
    agent.hindered |= gear != FORWARD or limit < speed
    if agent.hindered or unit.follows or unit.has_goal_heading:
        set_safe(unit, own, vx * limit / speed, vy * limit / speed, gear)
