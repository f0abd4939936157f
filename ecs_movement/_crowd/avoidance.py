"""Turns each body's wish into a velocity that keeps clear of its neighbours.

ORCA alone only ever gives way, so it stalls in any symmetric meeting. A body that is held up
therefore bears to one side, harder the longer that lasts, and begins to press on idle bodies.
"""

import math

from ecs_movement._crowd.manners import impatience, is_squeezed, own_part, pressing, step_aside
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.orca import Encounters, find_ways_out
from ecs_movement._crowd.solver import least_unsafe, nearest_allowed, shortfall
from ecs_movement._crowd.tables import (
    ACTIVE,
    BODIES_PER_THREAD,
    FIXED,
    NEIGHBOURS,
    PACKED,
    RESTING,
    TRAVELLING,
    Agent,
    CrowdState,
    HalfPlane,
    IntGrid,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot, can_stop, turns_at_once
from ecs_movement._movers.tables import Course
from ecs_movement._store.arithmetic import squared
from ecs_movement._store.columns import (
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    SAFE,
    NearWalls,
    Unit,
    Velocities,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.prefetch import AHEAD, prefetch
from ecs_movement._store.records import Ints, Rows

PLANES_PER_THREAD = 2 * (NEIGHBOURS + 2) + 8  # With room for the fallback, and a cache line.

_MARGIN = 1.01  # Bodies aim to stay this many times their radii apart.
_SHORTEST_HORIZON = 0.1  # Seconds.
_LEAST_BEARING = 0.015  # The tangent of half the angle to the side, as soon as the wish is unsafe,
_MOST_BEARING = 1.3  # and when wholly held up.
_COMMITTED = 0.1  # A body that is detouring this hard keeps to its side.
_WALLED_DETOURING = 0.35  # At most, near walls or the goal, where a wide berth leads nowhere.
_TEMPER = 0.3  # Seconds for the bearing to build up or die down.
_CREEP = 0.2  # Of its speed. A turning-circle unit that stood still could never turn away.
_TURN_ON_SPOT = 1e-6  # A speed that goes nowhere, but gives the mover a way to face.


@kernel
def avoid(
    start: int,
    stop: int,
    dt: float,
    agents: Rows[Agent],
    neighbours: IntGrid,
    units: Rows[Unit],
    velocities: Rows[Velocities],
    states: Rows[CrowdState],
    courses: Rows[Course],
    walls: Rows[NearWalls],
    encounters: Rows[Encounters],
    scratch: Rows[HalfPlane],
) -> None:
    """`walls` is empty in a world with no map."""
    first = start // BODIES_PER_THREAD * PLANES_PER_THREAD
    met = encounters[start // BODIES_PER_THREAD]
    for place in range(start, stop):
        soon = agents[min(place + AHEAD, stop - 1)].row
        prefetch(units, soon)
        prefetch(velocities, soon)
        prefetch(states, soon)
        agent = agents[place]
        unit, own, state = units[agent.row], velocities[agent.row], states[agent.row]
        keys = neighbours[place]
        if not agent.due:
            continue
        if agent.redirected:
            _steer(unit, own, agent.wish_x, agent.wish_y)
        wish_x, wish_y = agent.wish_x, agent.wish_y
        if agent.phase == PACKED:
            nudge = 1.0 if unit.has_goal_heading and can_pivot(unit) else 0.0
            course = courses[agent.row]
            _steer(unit, own, nudge * course.facing_x, nudge * course.facing_y)
            own.gear = ON_THE_SPOT
            continue
        if agent.role != ACTIVE:
            state.detouring = 0.0
            if agent.role == FIXED:
                continue
            elbow_room = _elbow_room(walls[agent.row]) if len(walls) else math.inf
            wish_x, wish_y = step_aside(agent, unit, agents, keys, elbow_room)
            if wish_x != 0.0 or wish_y != 0.0:
                _steer(unit, own, wish_x, wish_y)
            elif agent.pace > ON_TARGET:
                wish_x, wish_y = agent.wish_x, agent.wish_y
            else:
                continue

        held_up = abs(state.detouring) if agent.role == ACTIVE else 1.0
        walled = _heed_walls(agent, walls[agent.row], dt, scratch, first) if len(walls) else first
        _size_up(agent, agents, keys, dt, met)
        end = _heed_bodies(agent, agents, keys, met, held_up, scratch, walled)
        obstacle = _nearest_obstacle(scratch, walled, end, wish_x, wish_y, 1e-9 * agent.speed)
        agent.hindered |= obstacle >= 0
        vx, vy, lost = wish_x, wish_y, 0.0
        if obstacle >= 0 or abs(state.detouring) > _COMMITTED:
            if agent.role == ACTIVE:
                wish_x, wish_y = _bear_aside(wish_x, wish_y, state.detouring)
            vx, vy, unmet = nearest_allowed(scratch, first, end, agent.speed, wish_x, wish_y)
            if unmet < end:
                vx, vy = least_unsafe(scratch, first, unmet, end, agent.speed, vx, vy)
            _steer(unit, own, vx, vy)
            if obstacle >= 0:
                lost = 1.0 - (vx * wish_x + vy * wish_y) / (wish_x * wish_x + wish_y * wish_y)
                lost *= impatience(agent, agents[obstacle])
                if agent.winding or walled > first or agent.way_left < 4.0 * agent.radius:
                    lost = min(lost, _WALLED_DETOURING)
        elif unit.patterned and state.detouring != 0.0:
            _steer(unit, own, vx, vy)  # A near miss counts as a pass only while it is steered.
        if agent.role == ACTIVE:
            _update_detouring(agent, state, vx, vy, min(max(lost, 0.0), 1.0), dt)
        if not turns_at_once(unit) and can_stop(unit):
            _watch_bumper(agent, unit, own, agents, keys, vx, vy, held_up, dt)


@inlined
def _steer(unit: Unit, own: Velocities, vx: float, vy: float) -> None:
    own.safe_x, own.safe_y, own.gear = vx, vy, FORWARD
    unit.follows |= SAFE


@inlined
def _elbow_room(near: NearWalls) -> float:
    facing = near.first_x * near.second_x + near.first_y * near.second_y < -0.5
    return near.first_gap + near.second_gap if facing else math.inf


@helper
def _heed_walls(agent: Agent, near: NearWalls, dt: float, planes: Rows[HalfPlane], end: int) -> int:
    for x, y, gap in (
        (near.first_x, near.first_y, near.first_gap),
        (near.second_x, near.second_y, near.second_gap),
    ):
        if x != 0.0 or y != 0.0:
            plane = planes[end]
            plane.normal_x, plane.normal_y, plane.give = x, y, 0.0
            plane.offset = -max(gap, 0.0) / max(dt, _SHORTEST_HORIZON)
            end += 1
    return end


@inlined
def _size_up(agent: Agent, agents: Rows[Agent], keys: Ints, dt: float, met: Encounters) -> None:
    shortest, own = max(dt, _SHORTEST_HORIZON), max(agent.stops_in, dt, 1e-3)
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        met.dx[slot], met.dy[slot] = other.x - agent.x, other.y - agent.y
        met.vx[slot], met.vy[slot] = agent.vx - other.vx, agent.vy - other.vy
        met.reach[slot] = _MARGIN * (agent.radius + other.radius)
        horizon = max(own, other.stops_in)
        met.horizon[slot] = horizon if other.phase == TRAVELLING else min(horizon, 2.0 * shortest)
    find_ways_out(met, agent.count, shortest)


@inlined
def _heed_bodies(
    agent: Agent,
    agents: Rows[Agent],
    keys: Ints,
    met: Encounters,
    held_up: float,
    planes: Rows[HalfPlane],
    end: int,
) -> int:
    """Add a half-plane for each neighbour that matters, and return the new end."""
    for slot in range(agent.count):
        place = place_of(keys[slot])
        other, plane = agents[place], planes[place_of(end)]
        x, y = met.normal_x[slot], met.normal_y[slot]
        hunting = (agent.prey_row == other.row) | (other.prey_row == agent.row)
        mates = (agent.squad != 0) & (agent.squad == other.squad) & (other.role != FIXED)
        idlers = (agent.pace == 0.0) & (other.role == RESTING)
        if hunting | mates | idlers | (x * x + y * y < 0.5):
            continue  # These, and bodies on one point, are left to the contacts.
        offset = own_part(agent, other, x, y, met.depth[slot], held_up)
        plane.normal_x, plane.normal_y, plane.offset, plane.place = x, y, offset, place
        plane.give = max(met.gap[slot], 0.0) + 0.05 * met.reach[slot]
        end += offset > -agent.speed
    return end


@inlined
def _nearest_obstacle(
    planes: Rows[HalfPlane], start: int, end: int, vx: float, vy: float, slack: float
) -> int:
    """The place of the nearest neighbour that is in the way of a velocity, or -1 for none."""
    for index in range(start, end):
        if shortfall(planes[index], vx, vy) > slack:
            return planes[index].place
    return -1


@inlined
def _bear_aside(x: float, y: float, detouring: float) -> tuple[float, float]:
    tangent = _MOST_BEARING * detouring + (_LEAST_BEARING if detouring > 0.0 else -_LEAST_BEARING)
    sine = 2.0 * tangent / (1.0 + tangent * tangent)
    cosine = 1.0 - tangent * sine
    return x * cosine - y * sine, x * sine + y * cosine


@inlined
def _update_detouring(
    agent: Agent, state: CrowdState, vx: float, vy: float, lost: float, dt: float
) -> None:
    """It follows the share of the wish that is lost. The side is chosen early, and then kept."""
    effort, leftwards = abs(state.detouring), state.detouring > 0.0
    if effort < _COMMITTED:
        leftwards = agent.wish_x * vy - agent.wish_y * vx > 0.1 * squared(agent.pace)
    effort += (lost - effort) * min(dt / _TEMPER, 1.0)
    state.detouring = 0.0 if effort < 1e-4 else effort if leftwards else -effort


@helper
def _watch_bumper(
    agent: Agent,
    unit: Unit,
    own: Velocities,
    agents: Rows[Agent],
    keys: Ints,
    vx: float,
    vy: float,
    held_up: float,
    dt: float,
) -> None:
    """A vehicle goes the way it faces, whatever it wants. Slow it if a body is in that way."""
    allowed = math.inf
    creeps = not can_pivot(unit) and agent.role == ACTIVE and agent.phase == TRAVELLING
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        dx, dy = other.x - agent.x, other.y - agent.y
        ahead = dx * unit.heading_x + dy * unit.heading_y
        aside = dy * unit.heading_x - dx * unit.heading_y
        reach = agent.radius + other.radius
        if ahead <= 0.0 or abs(aside) >= reach or agent.prey_row == other.row:
            continue
        run = max(ahead - math.sqrt(reach * reach - aside * aside), 0.0)
        if other.stops_in == 0.0 and run > agent.stops_in * agent.speed and agent.role == ACTIVE:
            continue
        creeps &= not is_squeezed(agent, other)
        stopping = min(run / max(dt, _SHORTEST_HORIZON), math.sqrt(unit.braking * (run + 1e-12)))
        stopping += pressing(agent, other, held_up)
        allowed = min(allowed, stopping + max((other.vx * dx + other.vy * dy) / ahead, 0.0))
    speed = length(vx, vy)
    least = _TURN_ON_SPOT
    if creeps:
        least = min(_CREEP * agent.speed, agent.pace)
    limited = max(min(speed, allowed), least)
    if speed <= ON_TARGET:
        vx, vy, speed = unit.heading_x, unit.heading_y, 1.0
    if limited != speed and (limited < speed or unit.follows != 0):
        agent.hindered = True
        _steer(unit, own, vx * limited / speed, vy * limited / speed)
