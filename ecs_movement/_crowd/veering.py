"""A body that is held up bears to one side, which breaks symmetric meetings and forms lanes."""

from typing import Any

from ecs_movement._crowd.agents import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import ACTIVE, RESTING, Agent, CrowdState, CrowdTables
from ecs_movement._crowd.tuning import (
    COMMITTED_VEER,
    CONFINED_VEER,
    LANE_TIME,
    LANE_WIDTHS,
    LEAST_BEARING,
    MOST_BEARING,
    NEWS_DEPTH,
    QUEUE_VEER,
    SAME_WAY,
    VEER_TIME,
)
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.lanes import RowLanes
from ecs_movement._walls.queries import is_narrow
from ecs_movement._walls.view import MapView


@inlined
def go_together(agent: Agent, other: Agent | RowLanes[Agent]) -> Any:
    alike = agent.wanted_x * other.wanted_x + agent.wanted_y * other.wanted_y
    return alike > SAME_WAY * agent.wanted_speed * other.wanted_speed


@inlined
def urge_to_veer(agent: Agent, other: Agent, lost: float, by_wall: bool) -> float:
    """How hard to veer, from 0 to 1, for a body that loses the share `lost` of its speed.

    It veers less behind a queue or near walls, where going round gains nothing.
    """
    urge = min(max(lost, 0.0), 1.0)
    if agent.marching and other.marching and go_together(agent, other):
        urge *= min(max(agent.way_left / agent.radius - 3.0, 0.0), 1.0)  # Only a straggler does.
    elif other.role == ACTIVE and other.speed >= agent.speed and not other.yielding:
        winding = agent.detouring or other.detouring
        if share_a_goal(agent, other):
            urge *= 0.0 if winding else QUEUE_VEER
        elif winding and agent.wanted_x * other.wanted_x + agent.wanted_y * other.wanted_y > 0.0:
            urge = 0.0
    confined = agent.detouring or by_wall or agent.way_left < 4.0 * agent.radius
    confined |= agent.jammed and other.role == RESTING
    return min(urge, CONFINED_VEER) if confined else urge


@inlined
def bear_aside(x: float, y: float, veer: float) -> tuple[float, float]:
    """Rotate a velocity by the angle of this veer, to the left if that is positive."""
    tangent = MOST_BEARING * veer + (LEAST_BEARING if veer > 0.0 else -LEAST_BEARING)
    sine = 2.0 * tangent / (1.0 + tangent * tangent)
    cosine = 1.0 - tangent * sine
    return x * cosine - y * sine, x * sine + y * cosine


@inlined
def update_veer(
    agent: Agent, state: CrowdState, vx: float, vy: float, urge: float, dt: float
) -> None:
    """Ease the veer towards `urge`. While it is small, the safe (vx, vy) picks its side."""
    veer, leftwards = abs(state.veer), state.veer > 0.0
    if veer < COMMITTED_VEER:
        leftwards = agent.wanted_x * vy - agent.wanted_y * vx > 0.1 * squared(agent.wanted_speed)
    veer += (urge - veer) * min(dt / VEER_TIME, 1.0)
    state.veer = 0.0 if veer < 1e-4 else veer if leftwards else -veer


@helper
def keep_right(view: MapView, tables: CrowdTables, place: int, by_wall: bool, dt: float) -> bool:
    """Whether the body should keep to the right of a passage, so that two streams form lanes.

    A body that meets another stream head on starts a timer. Neighbours in its own stream copy the
    timer, so those behind it move over before they meet anyone.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    seconds, watches = max(agent.keeping_right - dt, 0.0), by_wall or agent.jammed
    for slot in range(agent.count if agent.role == ACTIVE else 0):
        other = tables.agents[place_of(keys[slot])]
        if other.priority == agent.priority:
            seconds = max(seconds, other.keeping_right - max(dt, LANE_TIME / NEWS_DEPTH))
        elif watches and other.role == ACTIVE and not (agent.yielding or other.yielding):
            x, y = agent.wanted_x, agent.wanted_y
            ahead = (other.x - agent.x) * x + (other.y - agent.y) * y > 0.0
            facing = -(x * other.wanted_x + y * other.wanted_y)
            if ahead and facing > SAME_WAY * agent.wanted_speed * other.wanted_speed:
                seconds = LANE_TIME
    tables.states[agent.row].keeping_right = seconds
    if seconds == 0.0 or agent.way_left < 8.0 * agent.radius:
        return False
    least, most = LANE_WIDTHS[0] * agent.radius, LANE_WIDTHS[1] * agent.radius
    x, y = agent.x, agent.y
    return is_narrow(view, x, y, most) and not is_narrow(view, x, y, least)
