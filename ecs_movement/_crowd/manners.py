"""Who gives way to whom, and how an idle body gets out of the way."""

import math

from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import ACTIVE, FIXED, LOOSE, NO_GOAL, RESTING, TRAVELLING, Agent
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot
from ecs_movement._store.arithmetic import squared
from ecs_movement._store.columns import Unit
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Ints, Rows

_PRESSING = 0.6  # Of the slower one's speed, at most.
_SAME_WAY = 0.8  # The cosine between two wishes.
_JAMMED = 0.25  # Seconds.
_QUEUEING = 0.3  # A body's impatience with one that is bound for the same point.
_SQUEEZED = 0.97  # Times the two radii. Nobody presses further than this.
_ROOM = 1.1  # An idle body leaves this many times the two radii.
_QUICKEST_STEP = 0.15  # Seconds.


@inlined
def share_of(agent: Agent, other: Agent) -> float:
    """The part of a dodge or a push that falls to `agent`: the heavier yields less."""
    return other.weight / (agent.weight + other.weight)


@inlined
def _go_together(agent: Agent, other: Agent) -> bool:
    alike = agent.wish_x * other.wish_x + agent.wish_y * other.wish_y
    return alike > _SAME_WAY * agent.pace * other.pace


@inlined
def is_squeezed(agent: Agent, other: Agent) -> bool:
    dx, dy, reach = other.x - agent.x, other.y - agent.y, agent.radius + other.radius
    return dx * dx + dy * dy < squared(_SQUEEZED * reach)


@inlined
def pressing(agent: Agent, other: Agent, held_up: float) -> float:
    """How fast a body may go on into another, which must then step aside or be pushed.

    In a jam the one that is nearer its goal presses, which breaks the arch across a gap.
    """
    if is_squeezed(agent, other):
        return 0.0
    share, eagerness = share_of(agent, other), 0.0
    if other.role == RESTING:
        eagerness = max(_PRESSING * held_up * (1.0 - share), 1.0 - 2.0 * share)
    elif other.role == ACTIVE and other.footing == LOOSE and agent.way_left < other.way_left:
        eagerness = _PRESSING * (1.0 - share) * min(max(agent.stalled - _JAMMED, 0.0), 1.0)
    return eagerness * min(other.speed, agent.speed)


@inlined
def own_part(agent: Agent, other: Agent, x: float, y: float, depth: float, held_up: float) -> float:
    """The least speed that `agent` must have along (x, y), for the pair to gain `depth` on it.

    Plain ORCA halves the change. That makes the body in front keep going for the sake of the one
    behind, and a crowd then stampedes past its goal. Here it may always stop, unless it is the
    lighter, and the one behind counts on no more than what it is doing already.
    """
    own, others = agent.vx * x + agent.vy * y, -(other.vx * x + other.vy * y)
    if other.role == FIXED:
        return own + depth
    share = share_of(agent, other)
    if other.role == RESTING:
        return min(own + depth, 0.0) - pressing(agent, other, held_up)
    # Any room to spare goes mostly to the heavier.
    change = share * max(depth, 0.0) + (1.0 - share) * min(depth, 0.0)
    least = own + change
    if agent.airborne | other.airborne:
        return least
    together = _go_together(agent, other)
    if share >= 0.5:
        least += max(others + depth - change - max(others, together * other.leeway), 0.0)
    if share <= 0.5:
        least = min(least, together * agent.leeway)
    return least - pressing(agent, other, held_up) if agent.stalled > _JAMMED else least


@inlined
def share_a_goal(agent: Agent, other: Agent) -> bool:
    """Whether the two goals are too close for both bodies to stand on their own."""
    dx, dy = other.goal_x - agent.goal_x, other.goal_y - agent.goal_y
    reach = agent.radius + other.radius
    return dx * dx + dy * dy < 0.99 * reach * reach


@inlined
def impatience(agent: Agent, other: Agent) -> float:
    """How keen a body is to go round one that holds it up. There is no way round a queue."""
    if agent.marching and other.marching and _go_together(agent, other):
        return min(max(agent.way_left / agent.radius - 3.0, 0.0), 1.0)  # Only a straggler is.
    if other.role != ACTIVE or other.speed < agent.speed:
        return 1.0
    if agent.winding or other.winding:
        own_x, own_y = agent.goal_x - agent.x, agent.goal_y - agent.y
        same_way = own_x * (other.goal_x - agent.x) + own_y * (other.goal_y - agent.y) > 0.0
        return 0.0 if same_way and other.way_left < NO_GOAL else 1.0
    return _QUEUEING if share_a_goal(agent, other) else 1.0


@helper
def step_aside(
    agent: Agent, unit: Unit, agents: Rows[Agent], keys: Ints, elbow_room: float
) -> tuple[float, float]:
    """The velocity that takes an idle body out of the path of those who want to come through.

    With too little `elbow_room` between two walls to let one by, it goes on ahead of it.
    """
    vx = vy = 0.0
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        if other.role != ACTIVE and other.stops_in == 0.0:
            continue
        if other.prey_row == agent.row or (
            agent.phase != TRAVELLING and share_a_goal(agent, other)
        ):
            continue
        speed = other.pace
        if speed == 0.0:
            continue
        # The way that it goes, or the way that it wants to if it has been brought to a halt.
        along_x, along_y = other.vx + 0.25 * other.wish_x, other.vy + 0.25 * other.wish_y
        size = max(length(along_x, along_y), 1e-9 * speed)
        along_x, along_y = along_x / size, along_y / size
        dx, dy = agent.x - other.x, agent.y - other.y
        ahead, left = dx * along_x + dy * along_y, dy * along_x - dx * along_y
        reach = agent.radius + other.radius
        if ahead <= 0.0 or abs(left) >= reach:
            continue
        time = max(ahead - math.sqrt(reach * reach - left * left), 0.0) / speed
        if time >= other.stops_in:
            continue
        if elbow_room < 2.0 * other.radius:
            pace = speed * max(1.0 - 0.5 * time / _QUICKEST_STEP, 0.0)
            vx, vy = vx + pace * along_x, vy + pace * along_y
            continue
        share = share_of(agent, other) if other.role == ACTIVE else 1.0
        pace = min(2.0 * share, 1.0) * (_ROOM * reach - abs(left)) / max(time, _QUICKEST_STEP)
        pace = pace if left > -1e-9 * reach else -pace  # The comer keeps right.
        vx, vy = vx - pace * along_y, vy + pace * along_x
    if not can_pivot(unit):  # It can only drive off, and only if it faces roughly that way.
        forward = vx * unit.heading_x + vy * unit.heading_y
        if forward < 0.3 * length(vx, vy):
            return 0.0, 0.0
    scale = agent.speed / max(length(vx, vy), agent.speed)
    return vx * scale, vy * scale
