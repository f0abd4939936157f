"""A body that is held up bears to one side, which breaks symmetric meetings and forms lanes."""

from typing import Any

from ecs_movement._crowd.agents import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, RESTING, Agent, CrowdState, CrowdTables
from ecs_movement._crowd.tuning import (
    ABREAST,
    COMMITTED_VEER,
    CONFINED_VEER,
    LANE_CLOSING,
    LANE_WIDTHS,
    LEAST_BEARING,
    MOST_BEARING,
    NEWS_DEPTH,
    SAME_WAY,
    TOUCHING,
    TWO_WAY_TIME,
    VEER_TIME,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.lanes import RowLanes, bits_of, most_of, where
from ecs_movement._navigation.tuning import MOST_LANES, SIGHT_LINE
from ecs_movement._units.columns import ON_TARGET, keeps_station
from ecs_movement._walls.queries import room_at, share_seen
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
        alike = agent.wanted_x * other.wanted_x + agent.wanted_y * other.wanted_y > 0.0
        winding = alike and (agent.detouring or other.detouring)
        urge *= not (winding or (go_together(agent, other) and share_a_goal(agent, other)))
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


@inlined
def two_way_time(agent: Agent, others: RowLanes[Agent], heeded: Any, dt: float) -> float:
    """Seconds for which a body should count as being in two-way traffic.

    One that meets another head on starts a timer. Neighbours that go its way copy the timer, a
    little shorter each time, so those behind it know before they meet anyone.
    """
    x, y = agent.wanted_x, agent.wanted_y
    ahead = (others.x - agent.x) * x + (others.y - agent.y) * y > 0.0
    alike, least = (
        x * others.wanted_x + y * others.wanted_y,
        SAME_WAY * agent.wanted_speed * others.wanted_speed,
    )
    meets = ahead & (alike < -least) & others.can_wait & ~(others.yielding | agent.yielding)
    if bits_of(meets):  # Those that close in on one door or goal from both sides do not count.
        meets = meets & (
            length(others.goal_x - agent.goal_x, others.goal_y - agent.goal_y)
            > 0.5 * (agent.way_left if agent.way_left < NO_GOAL else -1.0)
        )
    copied = where(alike > least, others.two_way - max(dt, TWO_WAY_TIME / NEWS_DEPTH), 0.0)
    return most_of(where(heeded, where(meets, TWO_WAY_TIME, copied), 0.0))


@helper
def should_keep_right(view: MapView, agent: Agent) -> bool:
    """Whether it is in a passage with room for two lanes, and not yet in its own half."""
    least, most = LANE_WIDTHS[0] * agent.radius, LANE_WIDTHS[1] * agent.radius
    if agent.way_left < 2.0 * least or room_at(view, agent.x, agent.y) > 0.5 * most:
        return False
    scale, sight = most / max(agent.wanted_speed, ON_TARGET), SIGHT_LINE * agent.radius
    dx, dy = agent.wanted_y * scale, -agent.wanted_x * scale
    right = most * share_seen(view, agent.x, agent.y, agent.x + dx, agent.y + dy, sight)
    left = most * share_seen(view, agent.x, agent.y, agent.x - dx, agent.y - dy, sight)
    return least < left + right < most and left < right + 2.0 * agent.radius


@inlined
def measure_lane(tables: CrowdTables, place: int, dt: float) -> None:
    """Add up the width of the bodies abreast, each of which has done the same in the last tick."""
    agent, keys, left, right = tables.agents[place], tables.neighbours[place], 0.0, 0.0
    walks = agent.role == ACTIVE and not (agent.yielding or keeps_station(tables.units[agent.row]))
    for slot in range(agent.count if walks else 0):
        other = tables.agents[place_of(keys[slot])]
        if other.role != ACTIVE or not go_together(agent, other):
            continue
        way_x, way_y = agent.wanted_x + other.wanted_x, agent.wanted_y + other.wanted_y
        size, reach = length(way_x, way_y), agent.radius + other.radius
        ahead, aside = in_frame(other.x - agent.x, other.y - agent.y, way_x / size, way_y / size)
        if abs(ahead) < ABREAST[0] * reach and abs(aside) < ABREAST[1] * reach:
            gap = min(abs(aside), TOUCHING * reach)
            if aside > 0.0:
                left = max(left, other.left + gap)
            else:
                right = max(right, other.right + gap)
    lane, most = tables.lanes[agent.row], 2.0 * MOST_LANES * agent.radius
    loss = LANE_CLOSING * dt * agent.speed
    lane.left, lane.right = (
        max(min(left, most), lane.left - loss),
        max(min(right, most), lane.right - loss),
    )
