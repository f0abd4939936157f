"""The velocities that walls and neighbours allow a body: a half-plane for each.

Where traffic flows, that is ORCA's, which looks well ahead and shares the dodge. In a jam, bodies
only mind the gaps between them, and right of way says who must leave one open.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._crowd.agents import ignores
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.orca import ways_out
from ecs_movement._crowd.right_of_way import pressing_speed, share_of
from ecs_movement._crowd.shunting import closing_speed
from ecs_movement._crowd.solver import PLANES, UNUSED, WALL_PLANES, HalfPlanes, PerPlane, put_planes
from ecs_movement._crowd.tables import RESTING, Agent
from ecs_movement._crowd.tuning import CLOSING_TIME, FOLLOWING, MARGIN
from ecs_movement._crowd.veering import go_together
from ecs_movement._geometry.plane import length
from ecs_movement._store.columns import ON_TARGET, NearWalls
from ecs_movement._store.compiled import inlined
from ecs_movement._store.lanes import (
    Lanes,
    RowLanes,
    bits_of,
    greater,
    lane_numbers,
    lesser,
    lowest_bit,
    put,
    where,
)
from ecs_movement._store.records import Ints, Record, Rows, scratch


class _Meetings(Record):
    place: Annotated[NDArray[np.int64], (np.int64, PLANES)]
    depth: PerPlane  # How far inside ORCA's cone the relative velocity is.
    distance: PerPlane
    shared: PerPlane  # The offset, if the two share the dodge.


@inlined
def heed_walls(near: NearWalls, dt: float, planes: HalfPlanes) -> bool:
    """After `heed_bodies`. Returns whether any wall is near."""
    index = 0
    for x, y, gap in (
        (near.first_x, near.first_y, near.first_gap),
        (near.second_x, near.second_y, near.second_gap),
    ):
        if x != 0.0 or y != 0.0:
            planes.normal_x[index], planes.normal_y[index], planes.give[index] = x, y, 0.0
            planes.offset[index] = -max(gap, 0.0) / max(dt, CLOSING_TIME)
            index += 1
    return index > 0


@inlined
def heed_bodies(
    agent: Agent, braking: float, agents: Rows[Agent], keys: Ints, dt: float, planes: HalfPlanes
) -> None:
    """Fill in all the half-planes: first as for two that share a dodge, then the exceptions."""
    if not agent.count:
        put_planes(planes, 0.0, 0.0, UNUSED, 0.0)
        return
    met, shortest = scratch(_Meetings), max(dt, CLOSING_TIME)
    for index in range(PLANES):
        met.place[index] = place_of(keys[max(index - WALL_PLANES, 0)])
    others = RowLanes(agents, met.place)
    dx, dy = others.x - agent.x, others.y - agent.y
    reach, distance = MARGIN * (agent.radius + others.radius), length(dx, dy)
    horizon = greater(max(agent.stops_in, dt, 1e-3), others.stops_in)
    horizon = where(others.packed, lesser(horizon, 2.0 * shortest), horizon)
    vx, vy = agent.vx - others.vx, agent.vy - others.vy
    x, y, depth = ways_out(dx, dy, vx, vy, reach, horizon, shortest)
    shared = _share_dodge(agent, others, x, y, depth)

    indices = lane_numbers(x)
    heeded = (indices >= WALL_PLANES) & (indices < WALL_PLANES + agent.count)
    # Prey, and bodies on one point, are left to the contacts.
    heeded = heeded & (others.row != agent.prey_row) & (x * x + y * y >= 0.5)
    usual = others.shares_dodges & (others.prey_row != agent.row) & (not agent.jammed)
    if agent.formation:
        usual = usual & (others.formation != agent.formation)
    offset = where(heeded & usual & (shared > -agent.speed), shared, UNUSED)
    put_planes(planes, x, y, offset, greater(distance - reach, 0.0) + 0.05 * reach)
    put(met.depth, depth)
    put(met.distance, distance)
    put(met.shared, shared)

    exceptions = bits_of(heeded & ~usual)
    while exceptions:
        index, exceptions = lowest_bit(exceptions), exceptions & (exceptions - 1)
        other = agents[place_of(keys[index - WALL_PLANES])]
        _heed_exception(agent, braking, other, met, dt, planes, index)


@inlined
def _share_dodge(agent: Agent, others: RowLanes[Agent], x: Lanes, y: Lanes, depth: Lanes) -> Lanes:
    """The least speed that `agent` must have along (x, y), for the pair to gain `depth` on it.

    Plain ORCA halves the change. That makes the body in front keep going for the sake of the one
    behind, and a crowd then stampedes past its goal. Here it may always stop, unless it is the
    lighter, and the one behind counts on no more than what it is doing already.
    """
    own, theirs = agent.vx * x + agent.vy * y, -(others.vx * x + others.vy * y)
    share = share_of(agent, others)
    # Any room to spare goes mostly to the heavier.
    change = share * greater(depth, 0.0) + (1.0 - share) * lesser(depth, 0.0)
    together, least = go_together(agent, others), own + change
    pressed = greater(theirs, where(together, others.leeway, 0.0))
    fair = where(share >= 0.5, least + greater(theirs + depth - change - pressed, 0.0), least)
    fair = where(share <= 0.5, lesser(fair, where(together, agent.leeway, 0.0)), fair)
    offset: Lanes = where(others.airborne | agent.airborne, least, fair)
    return offset


@inlined
def _heed_exception(
    agent: Agent,
    braking: float,
    other: Agent,
    met: _Meetings,
    dt: float,
    planes: HalfPlanes,
    index: int,
) -> None:
    x, y = planes.normal_x[index], planes.normal_y[index]
    jammed = (agent.jammed | other.jammed) & (not (agent.airborne | other.airborne))
    if jammed | (other.prey_row == agent.row):
        reach = MARGIN * (agent.radius + other.radius)
        gap = met.distance[index] - reach
        scale = -1.0 / max(gap + reach, ON_TARGET)
        x, y = (other.x - agent.x) * scale, (other.y - agent.y) * scale
        offset = _keep_gap(agent, other, x, y, gap, braking, dt)
    elif (agent.formation != 0) & (agent.formation == other.formation):
        return  # Their slots keep them apart.
    elif (agent.role == RESTING) & (other.role == RESTING) & (not agent.yielding):
        return
    elif ignores(other, agent):
        offset = agent.vx * x + agent.vy * y + met.depth[index]
    elif other.role == RESTING:
        offset = min(agent.vx * x + agent.vy * y + met.depth[index], 0.0)
        offset -= pressing_speed(agent, other, dt)
    else:
        offset = met.shared[index]
    if offset > -agent.speed:
        planes.normal_x[index], planes.normal_y[index], planes.offset[index] = x, y, offset


@inlined
def _keep_gap(
    agent: Agent, other: Agent, x: float, y: float, gap: float, braking: float, dt: float
) -> float:
    """The least speed that `agent` must have along (x, y), which points away from the other."""
    closing = other.vx * x + other.vy * y
    if ignores(other, agent):
        return closing - closing_speed(gap, braking, dt)
    # Standing still is always allowed: a body yields by choice, or is pushed.
    spare = closing_speed(gap, braking, 2.0 * dt)
    if spare < agent.speed:
        spare += pressing_speed(agent, other, dt)
    return FOLLOWING * min(closing, 0.0) - spare
