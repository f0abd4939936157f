"""The velocities that walls and neighbours allow a body: a half-plane for each.

Where traffic flows, that is ORCA's, which looks well ahead and shares the dodge. In a jam, bodies
only mind the gaps between them, and right of way says who must leave one open.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._crowd.agents import both_walls, ignores, means_to_touch, stops_at
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.orca import ways_out
from ecs_movement._crowd.right_of_way import pressing_speed, share_by_weight
from ecs_movement._crowd.shunting import closing_speed
from ecs_movement._crowd.solver import PLANES, UNUSED, WALL_PLANES, HalfPlanes, PerPlane, put_planes
from ecs_movement._crowd.tables import RESTING, Agent
from ecs_movement._crowd.tuning import (
    DEEP,
    FLOWING_HORIZONS,
    FOLLOWING,
    MARGIN,
    MEMORY_TIME,
)
from ecs_movement._crowd.veering import go_together, lane_widths, two_way_time
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.lanes import (
    Lanes,
    RowLanes,
    bits_of,
    greater,
    lane_numbers,
    lesser,
    load,
    lowest_bit,
    put,
    where,
)
from ecs_movement._kernels.records import Ints, Record, Rows, scratch
from ecs_movement._units.columns import ON_TARGET, NearWalls


class _Meetings(Record):
    place: Annotated[NDArray[np.int64], (np.int64, PLANES)]
    depth: PerPlane  # How far inside ORCA's cone the relative velocity is.


@inlined
def heed_walls(near: NearWalls, reaction: float, planes: HalfPlanes) -> bool:
    """Add a half-plane for each near wall, and say if there is any. Call `heed_bodies` first."""
    index = 0
    for x, y, gap in both_walls(near):
        if x != 0.0 or y != 0.0:
            planes.normal_x[index], planes.normal_y[index] = x, y
            planes.offset[index] = -max(gap, 0.0) / reaction
            index += 1
    return index > 0


@inlined
def heed_bodies(
    agent: Agent, agents: Rows[Agent], keys: Ints, dt: float, planes: HalfPlanes, flows: bool
) -> tuple[float, float, float]:
    """Fill in all the half-planes: first as for two that share a dodge, then the exceptions.

    While it has the neighbours to hand, it also returns `two_way_time` and `lane_widths`.
    """
    if not agent.count:
        put_planes(planes, 0.0, 0.0, UNUSED)
        return 0.0, 0.0, 0.0
    met, parting, exceptions = scratch(_Meetings), 1.0 / agent.reaction, 0
    for index in range(PLANES):  # The walls' lanes get any body, and are not heeded.
        met.place[index] = place_of(keys[max(index - WALL_PLANES, 0)])
    others = RowLanes(agents, met.place)
    dx, dy, reach = others.x - agent.x, others.y - agent.y, MARGIN * (agent.radius + others.radius)
    heeded = (lane_numbers(dx) >= WALL_PLANES) & (lane_numbers(dx) < WALL_PLANES + agent.count)
    two_way = left = right = 0.0
    if agent.two_way < 0.5 * MEMORY_TIME:
        two_way = two_way_time(agent, others, heeded, dt)
    if agent.keeps_lane:
        left, right = lane_widths(agent, others, heeded)
    if agent.formation and not agent.jammed:  # Their slots keep mates apart.
        heeded = heeded & ((others.formation != agent.formation) | others.jammed)
    if agent.holds_course:  # A follower at its side would turn it off its curve, again and again.
        heeded = heeded & (others.leader != agent.entity)
    if not bits_of(heeded):
        put_planes(planes, 0.0, 0.0, UNUSED)
        return two_way, left, right

    for index in range(WALL_PLANES, PLANES):
        other = agents[met.place[index]]
        chase = (other.prey_row == agent.row) | (other.row == agent.prey_row)
        exceptions |= (chase | (not other.is_usual)) << index
    urgency = lesser(agent.urgency, others.urgency) * (1.0 / FLOWING_HORIZONS if flows else 1.0)
    if exceptions:
        urgency = where(others.packed, greater(urgency, parting), urgency)
    vx, vy = agent.vx - others.vx, agent.vy - others.vy
    x, y, depth = ways_out(dx, dy, vx, vy, reach, urgency, parting)
    offset = _share_dodge(agent, others, x, y, depth, flows)
    heeded = heeded & (x * x + y * y >= 0.5)  # Bodies on one point are left to the contacts.
    if (exceptions or agent.jammed) and not agent.airborne:
        far = reach + _widest_gap_to_mind(agent, dt)
        in_jam = others.can_wait & (others.jammed | agent.jammed)
        heeded = heeded & ((dx * dx + dy * dy < far * far) | ~in_jam)
    put_planes(planes, x, y, where(heeded & (offset > -agent.speed), offset, UNUSED))
    if exceptions or agent.jammed:
        put(met.depth, depth)
        exceptions = bits_of(heeded) & (-1 if agent.jammed else exceptions)
    while exceptions:
        index, exceptions = lowest_bit(exceptions), exceptions & (exceptions - 1)
        other = agents[place_of(keys[index - WALL_PLANES])]
        _heed_exception(agent, other, met.depth[index], dt, planes, index)
    return two_way, left, right


@inlined
def weigh_planes(
    agent: Agent, agents: Rows[Agent], keys: Ints, planes: HalfPlanes, flows: bool
) -> None:
    """A wall's half-plane never retreats. In a crush, a near neighbour's retreats least."""
    put(planes.give, where(lane_numbers(load(planes.give)) < WALL_PLANES, 0.0, 1.0))
    for slot in range(0 if flows else agent.count):
        other = agents[place_of(keys[slot])]
        reach = agent.radius + other.radius
        apart = max(length(other.x - agent.x, other.y - agent.y), reach)
        planes.give[WALL_PLANES + slot] = apart - DEEP * reach


@inlined
def _share_dodge(
    agent: Agent, others: RowLanes[Agent], x: Lanes, y: Lanes, depth: Lanes, flows: bool
) -> Lanes:
    """The least speed that `agent` must have along (x, y), for the pair to gain `depth` on it.

    Plain ORCA shares the change, so the body in front keeps going for the sake of the one behind.
    That is right where traffic flows, but a crowd would stampede past its goal. So elsewhere it may
    always stop, unless it is the lighter, and the one behind counts on no more than it does now.
    """
    own, theirs = agent.vx * x + agent.vy * y, -(others.vx * x + others.vy * y)
    share = share_by_weight(agent.weight, others.weight)
    # Any room to spare goes mostly to the heavier.
    change = where(depth > 0.0, share, 1.0 - share) * depth
    least: Lanes = own + change
    if flows:
        return least
    together = go_together(agent, others, 1.0)
    pressed = greater(theirs, where(together, others.leeway, 0.0))
    fair = least + where(share >= 0.5, greater(theirs + depth - change - pressed, 0.0), 0.0)
    fair = where(share <= 0.5, lesser(fair, where(together, agent.leeway, 0.0)), fair)
    offset: Lanes = where(others.airborne | agent.airborne, least, fair)
    return offset


@inlined
def _heed_exception(
    agent: Agent, other: Agent, depth: float, dt: float, planes: HalfPlanes, index: int
) -> None:
    x, y, offset = planes.normal_x[index], planes.normal_y[index], planes.offset[index]
    jammed = (agent.jammed | other.jammed) & (not (agent.airborne | other.airborne))
    if means_to_touch(agent, other):
        offset = UNUSED  # It is left to the contacts.
    elif jammed | (other.prey_row == agent.row) or stops_at(agent, other):
        dx, dy, reach = other.x - agent.x, other.y - agent.y, MARGIN * (agent.radius + other.radius)
        gap = length(dx, dy) - reach
        scale = -1.0 / max(gap + reach, ON_TARGET)
        planes.normal_x[index], planes.normal_y[index] = x, y = dx * scale, dy * scale
        offset = _keep_gap(agent, other, x, y, gap, dt)
    elif (agent.role == RESTING) & (other.role == RESTING) & (not agent.yielding):
        offset = UNUSED
    elif ignores(other, agent) | (other.row == agent.prey_row):
        offset = agent.vx * x + agent.vy * y + depth
    elif other.role == RESTING:
        offset = min(agent.vx * x + agent.vy * y + depth, 0.0) - pressing_speed(agent, other, dt)
    planes.offset[index] = offset if offset > -agent.speed else UNUSED


@inlined
def _keep_gap(agent: Agent, other: Agent, x: float, y: float, gap: float, dt: float) -> float:
    """The least speed that `agent` must have along (x, y), which points away from the other."""
    closing, braking = other.vx * x + other.vy * y, agent.braking
    if ignores(other, agent):
        return closing - closing_speed(agent, gap, dt)
    # Standing still is always allowed: a body yields by choice, or is pushed.
    spare = closing_speed(agent, gap, 2.0 * dt)
    if spare < agent.speed:
        spare += pressing_speed(agent, other, dt)
    return (FOLLOWING if braking < math.inf else 1.0) * min(closing, 0.0) - spare


@inlined
def _widest_gap_to_mind(agent: Agent, dt: float) -> float:
    """The gap beyond which `_keep_gap` allows any speed, so that the neighbour can be skipped."""
    stopping = agent.speed / (2.0 * FOLLOWING * agent.braking)
    return MARGIN * agent.speed * max(2.0 * dt, agent.reaction, stopping)
