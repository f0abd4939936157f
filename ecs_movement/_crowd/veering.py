"""A body that is held up bears to one side, which breaks symmetric meetings and forms lanes."""

from typing import Any

from ecs_movement._crowd.agents import share_a_goal
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, Agent, CrowdState
from ecs_movement._crowd.tuning import (
    BESIDE,
    COMMITTED_VEER,
    CONFINED_VEER,
    HOLDUP_TIME,
    LEAST_BEARING,
    MARGIN,
    MEMORY_TIME,
    MOST_BEARING,
    NEWS_DEPTH,
    SAME_WAY,
    TOUCHING,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.lanes import RowLanes, bits_of, greater, lesser, most_of, where
from ecs_movement._navigation.tuning import MOST_LANES, SIGHT_LINE
from ecs_movement._units.columns import ON_TARGET, Lane
from ecs_movement._walls.queries import room_at, share_seen
from ecs_movement._walls.view import MapView


@inlined
def go_together(agent: Agent, other: Agent | RowLanes[Agent], sense: float) -> Any:
    """Whether the two want to go the same way or, if `sense` is -1, opposite ways."""
    alike = agent.wanted_x * other.wanted_x + agent.wanted_y * other.wanted_y
    return sense * alike > SAME_WAY * agent.wanted_speed * other.wanted_speed


@inlined
def urge_to_veer(agent: Agent, other: Agent, lost: float, by_wall: bool, flows: bool) -> float:
    """How hard to veer, from 0 to 1, for a body that loses the share `lost` of its speed.

    There is no going round one that it queues with, or that walks on ahead and is no slower.
    Streams that cross sort themselves into stripes, which veering would only break up.
    """
    if other.role == ACTIVE and other.speed >= agent.speed and not other.yielding:
        ahead, left = in_frame(other.x - agent.x, other.y - agent.y, agent.wanted_x, agent.wanted_y)
        follows = (ahead > abs(left) and other.stalled < HOLDUP_TIME) or share_a_goal(agent, other)
        alike = agent.wanted_x * other.wanted_x + agent.wanted_y * other.wanted_y > 0.0
        winds = alike and (agent.detouring or other.detouring)
        if winds or (follows if go_together(agent, other, 1.0) else flows):
            return 0.0
    return min(max(lost, 0.0), CONFINED_VEER if agent.detouring or by_wall else 1.0)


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
        aside = agent.wanted_x * vy - agent.wanted_y * vx
        leftwards = aside > COMMITTED_VEER * squared(agent.wanted_speed)
    veer += (urge - veer) * min(dt / HOLDUP_TIME, 1.0)
    state.veer = 0.0 if veer < 1e-4 else veer if leftwards else -veer


@inlined
def two_way_time(agent: Agent, others: RowLanes[Agent], heeded: Any, dt: float) -> float:
    """Seconds for which a body should count as being in two-way traffic.

    One that meets another head on starts a timer. Neighbours that go its way copy the timer, a
    little shorter each time, so those behind it know before they meet anyone.
    """
    x, y = agent.wanted_x, agent.wanted_y
    dx, dy = others.x - agent.x, others.y - agent.y
    in_line = abs(dy * x - dx * y) < (agent.radius + others.radius) * agent.wanted_speed
    meets = heeded & in_line & (dx * x + dy * y > 0.0) & go_together(agent, others, -1.0)
    if bits_of(meets):  # Those that close in on one door or goal from both sides do not count.
        apart = length(others.goal_x - agent.goal_x, others.goal_y - agent.goal_y)
        meets = meets & ((apart > 0.5 * agent.way_left) | (agent.way_left == NO_GOAL))
        meets = meets & others.can_wait & ~(others.yielding | agent.yielding)
    news = others.two_way - max(dt, MEMORY_TIME / NEWS_DEPTH)
    copied = where(go_together(agent, others, 1.0), news, 0.0)
    return most_of(where(heeded, where(meets, MEMORY_TIME, copied), 0.0))


@helper
def should_keep_right(view: MapView, agent: Agent) -> bool:
    """Whether it is in a passage with room for two lanes, and not yet in its own half."""
    lane = 2.0 * agent.radius
    least, most = 2.0 * MARGIN * lane, MOST_LANES * lane
    if agent.way_left < 2.0 * least or room_at(view, agent.x, agent.y) > 0.5 * most:
        return False
    scale, sight = most / max(agent.wanted_speed, ON_TARGET), SIGHT_LINE * agent.radius
    dx, dy = agent.wanted_y * scale, -agent.wanted_x * scale
    right = most * share_seen(view, agent.x, agent.y, agent.x + dx, agent.y + dy, sight)
    left = most * share_seen(view, agent.x, agent.y, agent.x - dx, agent.y - dy, sight)
    return least < left + right < most and left < right + lane


@inlined
def lane_widths(agent: Agent, others: RowLanes[Agent], heeded: Any) -> tuple[float, float]:
    """The width of the bodies abreast to the left and right, from what each found a tick ago."""
    x, y = agent.wanted_x + others.wanted_x, agent.wanted_y + others.wanted_y
    dx, dy, reach = others.x - agent.x, others.y - agent.y, agent.radius + others.radius
    scale = 1.0 / greater(length(x, y), ON_TARGET)
    ahead, aside = (dx * x + dy * y) * scale, (dy * x - dx * y) * scale
    abreast = (abs(ahead) < TOUCHING * reach) & (abs(aside) < BESIDE * reach)
    abreast = abreast & heeded & go_together(agent, others, 1.0)
    gap = lesser(abs(aside), TOUCHING * reach)
    left = most_of(where(abreast & (aside > 0.0), others.left + gap, 0.0))
    return left, most_of(where(abreast & (aside <= 0.0), others.right + gap, 0.0))


@inlined
def update_lane(agent: Agent, lane: Lane, left: float, right: float, dt: float) -> None:
    """Once its neighbours have gone, a body closes up at half its speed."""
    most, loss = 2.0 * MOST_LANES * agent.radius, 0.5 * dt * agent.speed
    lane.left = max(min(left, most), agent.left - loss)
    lane.right = max(min(right, most), agent.right - loss)
