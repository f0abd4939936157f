"""Decides when a body in a crowd has come near enough, and when it should give up."""

import math

from ecs_movement._crowd.manners import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import joins_pack
from ecs_movement._crowd.tables import (
    ACTIVE,
    NO_GOAL,
    PACKED,
    SETTLED,
    TRAVELLING,
    Agent,
    CrowdState,
    IntGrid,
)
from ecs_movement._geometry.paths import path_length, tangent_squared
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot, can_stop, tightest_circle, turn_width
from ecs_movement._movers.motion import faces_goal_heading, goal_offset
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.turning import plan_to_goal
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._orders.chase import Chase
from ecs_movement._store.columns import (
    FOLLOW,
    Holdup,
    Signal,
    Unit,
    has_goal,
    has_own_goal,
    keeps_station,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_QUEUEING = 2.0  # Times the two radii.
_CONTESTED = 0.15  # Seconds for which a body tries for the very point, against a rival.


@kernel
def report(
    start: int,
    stop: int,
    agents: Rows[Agent],
    neighbours: IntGrid,
    units: Rows[Unit],
    signals: Rows[Signal],
    holdups: Rows[Holdup],
    states: Rows[CrowdState],
    chases: Rows[Chase],
    courses: Rows[Course],
    flights: Rows[Flight],
) -> None:
    for place in range(start, stop):
        agent, keys = agents[place], neighbours[place]
        row = agent.row
        unit, signal, state, holdup = units[row], signals[row], states[row], holdups[row]
        if not has_goal(unit) or agent.speed == 0.0 or flies_pattern(unit, flights[row]):
            continue
        holdup.bodies = agent.hindered or state.detouring != 0.0
        if unit.order == FOLLOW and state.phase == PACKED:
            state.phase = PACKED if _is_screened(agent, agents, keys) else TRAVELLING
        elif state.phase == PACKED or signal.reached or signal.passes:
            pass
        elif keeps_station(unit):
            if not can_pivot(unit) and _must_park(agent, unit, state, courses[row], agents, keys):
                state.phase, state.nearest = PACKED, agent.way_left
        elif holdup.bodies:
            holdup.no_way = True
            for slot in range(agent.count):
                holdup.no_way &= agents[place_of(keys[slot])].role != ACTIVE
            if has_next_waypoint(unit, courses[row]) or not can_stop(unit):
                holdup.packed = agent.way_left <= _near_enough(agent, unit, state)
            elif unit.order == FOLLOW:
                if chases[row].stay and agent.stalled > 1.0:
                    state.phase, state.nearest = PACKED, agent.way_left
            elif _stands_over_goal(agent, unit, state, agents, keys) or joins_pack(
                agent, unit, state, agents, keys
            ):
                state.phase, state.nearest = PACKED, agent.way_left
        holdup.packed |= state.phase == PACKED
        if (
            (signal.reached or state.phase == PACKED)
            and can_stop(unit)
            and unit.order != FOLLOW
            and has_own_goal(unit)
            and not unit.awaits_members
            and (not can_pivot(unit) or faces_goal_heading(unit, courses[row]))
        ):
            state.phase, state.nearest = SETTLED, agent.way_left


@inlined
def _near_enough(agent: Agent, unit: Unit, state: CrowdState) -> float:
    """For a point that the body only passes. The worse the crush, the wider it may pass."""
    radii = 2.0 + 8.0 * abs(state.detouring) + 4.0 * agent.stalled
    return unit.goal_radius + radii * agent.radius + 0.5 * turn_width(unit)


@inlined
def _stands_over_goal(
    agent: Agent, unit: Unit, state: CrowdState, agents: Rows[Agent], keys: Ints
) -> bool:
    """Whether it is all but there, and the rest would take a loop, or a fight with a rival."""
    gap, near = agent.way_left - unit.goal_radius, agent.radius * min(1.0 + agent.stalled, 4.0)
    turning = not can_pivot(unit)
    if gap > near + (tightest_circle(unit) + 2.0 * agent.pack_radius if turning else 0.0):
        return False
    if agent.winding or not agent.count:
        return False
    rival = _nearest_rival(agent, agents, keys)
    if turning and (rival < math.inf or not unit.has_goal_heading):
        if rival < math.inf or agent.pack_radius > 0.0:
            near += 2.0 * agent.radius + 1.3 * agent.pack_radius
        if agents[place_of(keys[0])].phase == SETTLED:
            near += min(agent.radius * agent.stalled, tightest_circle(unit))
        ahead, left = goal_offset(unit)
        inside = tangent_squared(
            ahead, abs(left), tightest_circle(unit)
        ) < -0.01 * gap * tightest_circle(unit)
        if gap <= near and (inside or ahead < 0.0):
            return True
    return gap <= near and agent.stalled > _CONTESTED and agent.way_left <= rival < math.inf


@helper
def _nearest_rival(agent: Agent, agents: Rows[Agent], keys: Ints) -> float:
    """The least way left among the neighbours that are making for the same goal."""
    least = math.inf
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        if other.role == ACTIVE and other.way_left < NO_GOAL and share_a_goal(agent, other):
            least = min(least, other.way_left)
    return least


@helper
def _is_screened(agent: Agent, agents: Rows[Agent], keys: Ints) -> bool:
    """Whether some body stands close by, on the side of the goal."""
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        dx, dy = other.x - agent.x, other.y - agent.y
        before = dx * (agent.goal_x - agent.x) + dy * (agent.goal_y - agent.y) > 0.0
        if before and length(dx, dy) < _QUEUEING * (agent.radius + other.radius):
            return True
    return False


@helper
def _must_park(
    agent: Agent, unit: Unit, state: CrowdState, course: Course, agents: Rows[Agent], keys: Ints
) -> bool:
    """Whether a vehicle by its slot had better stop there than loop through the ranks."""
    if not (unit.has_goal_heading and agent.count) or agent.airborne or agent.winding:
        return False
    if agent.way_left > 3.0 * agent.radius + tightest_circle(unit) * min(2.0 * agent.stalled, 2.0):
        return False
    other = agents[place_of(keys[0])]
    if length(
        other.x - agent.x, other.y - agent.y
    ) > agent.radius + other.radius + 2.0 * tightest_circle(unit):
        return False
    return path_length(
        plan_to_goal(unit, course, tightest_circle(unit))
    ) > agent.way_left + math.pi * tightest_circle(unit)
