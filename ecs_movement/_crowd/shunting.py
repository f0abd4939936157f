"""Fits a safe velocity to a unit that goes the way it faces: its speed, and a vehicle's gear.

A vehicle that cannot get round forwards, because of walls or bodies, shunts: it goes back and forth
as in a three-point turn. One that must retreat backs away.
"""

import math

from ecs_movement._crowd.agents import run_before
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.right_of_way import pressing_speed
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, CrowdTables
from ecs_movement._crowd.tuning import (
    CRAWL,
    CREEP,
    FOLLOWING,
    HEAD_ON,
    HOLDUP_TIME,
    IN_LINE,
    MEMORY_TIME,
    REACTION_TIME,
    ROUGHLY_IN_LINE,
    SHORTEST_SHUNT,
)
from ecs_movement._geometry.paths import one_piece, path_to_point, tangent_squared
from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints
from ecs_movement._movers.abilities import can_pivot, can_stop, reverses_by_choice, tightest_circle
from ecs_movement._movers.reversing import goes_backwards
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._navigation.tuning import ALIGNED
from ecs_movement._units.columns import (
    CONTACT_RANGE,
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    REVERSE,
    SAFE,
    Unit,
    Velocities,
)
from ecs_movement._walls.queries import drive_along, is_map, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

_TOUCHING = CONTACT_RANGE - 1.0  # In radii: with less run than this, a vehicle changes gear.
_JUST_TURNING = 1e-6  # A speed that goes nowhere, but gives the mover a way to face.
_FACING = 0.5  # The cosine within which a vehicle faces the way that it wants to go.
_BEHIND = -0.1  # The cosine past which a way out is taken backwards.
_LAST_STEP = 0.25  # Of a run that this tick would use up: it still brakes for this much, not none.


@inlined
def set_safe(unit: Unit, own: Velocities, vx: float, vy: float, gear: int) -> None:
    own.safe_x, own.safe_y, own.gear = vx, vy, gear
    unit.follows |= SAFE


@inlined
def closing_speed(gap: float, braking: float, dt: float) -> float:
    """How fast a body may close a gap, and still stop in time."""
    gap = max(gap, 0.0)
    return gap and min(gap / max(dt, REACTION_TIME), math.sqrt(2.0 * FOLLOWING * braking * gap))


@helper
def _bumper(tables: CrowdTables, place: int, sense: float, dt: float) -> tuple[float, float]:
    """How fast and how far a unit can drive before a body is in its way. `sense` is -1 for back."""
    agent, keys = tables.agents[place], tables.neighbours[place]
    unit, allowed, shortest = tables.units[agent.row], math.inf, math.inf
    x, y = sense * unit.heading_x, sense * unit.heading_y
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        run = run_before(agent.x, agent.y, x, y, other, agent.radius)
        stops_first = other.stops_in == 0.0 and run > agent.stops_in * agent.speed > 0.0
        if run == math.inf or stops_first or agent.prey_row == other.row:
            continue
        dx, dy = other.x - agent.x, other.y - agent.y
        # A glancing approach closes the gap more slowly than the unit moves.
        distance = length(dx, dy)
        receding = FOLLOWING * max(other.vx * dx + other.vy * dy, 0.0) / distance
        gained = (receding + pressing_speed(agent, other, dt)) * distance / (dx * x + dy * y)
        allowed = min(allowed, closing_speed(run, unit.braking, 2.0 * dt) + gained)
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
            shunt_among_walls(view, tables, agent.row, dt)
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
        shunt_among_walls(view, tables, agent.row, dt)


@helper
def _shunt_in_traffic(
    view: MapView, tables: CrowdTables, place: int, vx: float, vy: float, dt: float
) -> None:
    agent = tables.agents[place]
    row = agent.row
    unit, own, state = tables.units[row], tables.velocities[row], tables.states[row]
    speed, to_aim = length(vx, vy), tables.detours[row].to_aim or agent.way_left
    if state.yielding or agent.role != ACTIVE or agent.marching:
        to_aim = NO_GOAL
    elif unit.has_goal_heading and agent.way_left <= abs(unit.speed) * dt + ON_TARGET:
        course, state.jammed = tables.courses[row], MEMORY_TIME
        speed = agent.speed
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
        agent.hindered, state.reversing, scale = True, False, agent.speed / size
        set_safe(unit, own, to_x * scale, to_y * scale, ON_THE_SPOT)
        return
    if waits or speed <= ON_TARGET:
        state.reversing, state.veer = False, 0.0  # Its veer may be what leads it into the other.
        set_safe(unit, own, 0.0, 0.0, FORWARD)
        return

    ahead, left = in_frame(vx / speed, vy / speed, unit.heading_x, unit.heading_y)
    pushed_back = vx * agent.wanted_x + vy * agent.wanted_y < 0.0 or agent.role != ACTIVE
    if ahead < _BEHIND and (state.yielding or pushed_back):
        gear, limit = REVERSE, min(speed, allowed_back)
        vx, vy, state.reversing = -vx, -vy, False
    else:
        if ahead < 0.0:
            forwards = 0.0  # No driving round in a circle.
        # A safe velocity swings from side to side in a queue, and shunting after it would shake.
        onward = unit.heading_x * agent.wanted_x + unit.heading_y * agent.wanted_y
        faces_on = onward > _FACING * agent.wanted_speed and not state.yielding
        if (faces_on or backwards < agent.radius) and not state.reversing:
            backwards = 0.0
        aim = ahead * to_aim, left * to_aim
        gear, run = _choose_gear(view, tables, row, *aim, forwards, backwards)
        state.reversing &= gear == REVERSE
        limit = allowed_back if gear == REVERSE else allowed
        limit = min(limit, _speed_for_run(unit, gear, speed, run, dt))
    is_stopped = (allowed_back if gear == REVERSE else allowed) < CREEP * speed
    if gear == ON_THE_SPOT or (is_stopped and abs(ahead) < ALIGNED):  # It turns only as it drives.
        gear, limit, state.reversing = ON_THE_SPOT, agent.speed, False
    agent.hindered |= gear != FORWARD or limit < speed
    if agent.hindered or unit.follows or unit.has_goal_heading:
        set_safe(unit, own, vx * limit / speed, vy * limit / speed, gear)


@kernel
def shunt_anchors(map_view: MapView, tables: CrowdTables, rows: Ints, dt: float) -> None:
    """Choose a gear among walls for the vehicles that obey the map but have no Body."""
    for row in rows:
        if tables.colliders[row].radius == 0.0 and not can_pivot(tables.units[row]):
            shunt_among_walls(view_to_plan(map_view, tables.colliders[row]), tables, row, dt)


@helper
def shunt_among_walls(view: MapView, tables: CrowdTables, row: int, dt: float) -> None:
    unit, own, detour = tables.units[row], tables.velocities[row], tables.detours[row]
    vx, vy = (own.safe_x, own.safe_y) if unit.follows >= SAFE else unavoided_velocity(unit, own)
    speed = length(vx, vy)
    if detour.parks:
        set_safe(unit, own, detour.vx, detour.vy, ON_THE_SPOT)
    elif goes_backwards(unit, own, tables.courses[row], vx, vy):
        pass
    elif detour.to_aim > 0.0 and speed > 0.0 and can_stop(unit):
        scale = detour.to_aim / speed
        ahead, left = in_frame(vx * scale, vy * scale, unit.heading_x, unit.heading_y)
        gear, run = _choose_gear(view, tables, row, ahead, left, math.inf, math.inf)
        scale = _speed_for_run(unit, gear, speed, run, dt) / speed
        set_safe(unit, own, vx * scale, vy * scale, gear)
        return
    tables.states[row].reversing = False


@inlined
def _speed_for_run(unit: Unit, gear: int, speed: float, run: float, dt: float) -> float:
    if gear == ON_THE_SPOT:
        return speed
    braking = math.sqrt(2.0 * unit.braking * max(run - abs(unit.speed) * dt, _LAST_STEP * run))
    is_shunting = gear == REVERSE and not reverses_by_choice(unit)
    return min(0.5 * speed if is_shunting else speed, run / dt, braking)


@helper
def _choose_gear(
    view: MapView,
    tables: CrowdTables,
    row: int,
    ahead: float,
    left: float,
    forwards: float,
    backwards: float,
) -> tuple[int, float]:
    """The gear in which to make for a point at (ahead, left), and how far to go in it.

    `forwards` and `backwards` are how far other bodies let the vehicle go each way.
    """
    unit, state, collider = tables.units[row], tables.states[row], tables.colliders[row]
    turn, solid = radius_in_use(unit, tables.flights[row]), solid_radius(collider)
    orbits = tangent_squared(ahead, abs(left), turn) < 0.0
    # A shunt ends better lined up than it would begin, or the two gears would alternate.
    if ahead >= (ALIGNED if state.reversing or orbits else IN_LINE) * length(ahead, left):
        state.reversing = False
        return FORWARD, math.inf
    radius, walled = max(solid, collider.radius), is_map(view) and solid > 0.0
    bend, swing = math.copysign(1.0 / turn, left), turn * trig.atan2(abs(left), ahead)
    arc = TAU * turn if orbits else swing
    if not orbits and length(ahead, left) < 1e6 * turn:
        arc = path_to_point(ahead, left, turn, 0.0, ON_TARGET).first
    forwards = forwards if forwards < min(arc, 2.0 * turn) else math.inf
    to_wall, sine = math.inf, 0.0
    if walled:
        to_wall, sine = drive_along(view, unit, 1.0, radius, one_piece(bend, arc), arc)
    if orbits:
        # At a corner of its path, it need only get round far enough to see the next.
        last = tables.detours[row].length <= tables.detours[row].to_aim
        state.reversing |= to_wall > 0.5 * math.pi * turn if last else to_wall == math.inf
    elif min(forwards, to_wall) == math.inf:
        state.reversing = False
    blocked = forwards < SHORTEST_SHUNT * radius
    forwards = to_wall if sine >= HEAD_ON else math.inf
    blocked |= forwards <= _TOUCHING * radius
    if not (state.reversing or blocked):
        return FORWARD, forwards
    if walled:
        to_wall = drive_along(view, unit, -1.0, radius, one_piece(bend, swing), swing)[0]
        backwards = min(backwards, to_wall)
    state.reversing = backwards > (_TOUCHING if state.reversing else SHORTEST_SHUNT) * radius
    if state.reversing:
        return REVERSE, backwards
    return (ON_THE_SPOT, 0.0) if blocked or orbits else (FORWARD, forwards)
