"""How a body gets out of the lane of one with right of way: aside if it can, or else along it."""

import math

from ecs_movement._crowd.agents import (
    both_walls,
    gives_way,
    is_in_sight,
    is_within,
    obeys_map,
    run_before,
    share_a_goal,
)
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.right_of_way import (
    find_donor,
    queues_with,
    share_by_weight,
    time_to_meet,
    warning,
)
from ecs_movement._crowd.tables import (
    ACTIVE,
    FIXED,
    GAME_PRIORITY,
    NO_PRIORITY,
    RESTING,
    Agent,
    CrowdTables,
)
from ecs_movement._crowd.tuning import (
    CRUSHED,
    DEEP,
    DOOR_WIDTH,
    HOLDUP_TIME,
    LONG_WAIT,
    LONGEST_HORIZON,
    MARGIN,
    MEMORY_TIME,
    SAME_WAY,
    TOUCHING,
)
from ecs_movement._geometry.plane import capped, in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, NearWalls
from ecs_movement._walls.queries import is_narrow, slide
from ecs_movement._walls.sight import slide_along
from ecs_movement._walls.view import MapView

_WAYS_OUT = 12  # Directions that a body tries.
_STILL = 0.01  # Of its speed: that of a body which stands, but still shows which way it would go.
_SINE, _COSINE = 0.5, 0.5 * math.sqrt(3.0)  # Of the angle between them.

# What a direction costs, in reaches of travel.
_NO_WAY_OUT = 5.0  # If it stays in the lane, or leads back into a jam,
_SIDEWAYS = 0.3  # by more than this cosine.
_HABIT = 0.5  # Saved by keeping right in two-way traffic, and by going on as before.
_TIE = 0.05  # Saved by keeping right at all.


@inlined
def choose_way(view: MapView, tables: CrowdTables, place: int, dt: float) -> tuple[float, float]:
    """The velocity that the body wants, unless it must yield."""
    agent, agents, keys = tables.agents[place], tables.agents, tables.neighbours[place]
    unit, state = tables.units[agent.row], tables.states[agent.row]
    vx, vy = agent.wanted_x, agent.wanted_y
    if agent.yielding:
        vx, vy = unavoided_velocity(unit, tables.velocities[agent.row])
    if agent.role == FIXED or agent.stands:
        vx = vy = 0.0
    state.jammed = max(state.jammed - dt, 0.0)
    state.inherits_for = max(state.inherits_for - dt, 0.0)
    state.pushes_back &= state.inherits_for > 0.0 and agent.role == RESTING
    state.yielding = state.renewed = state.pushes_back
    # An inherited priority counts as one hop further off for each tick that it is not renewed.
    state.hops = min(state.hops + 1, 2**30) if state.inherits_for > 0.0 and not state.renewed else 0
    state.crushed = False
    contested = agent.jammed or agent.role == RESTING
    for slot in range(agent.count if tables.summary[0].jams else 0):
        contested |= agents[place_of(keys[slot])].jammed
    return _contest(view, tables, place, vx, vy, dt) if contested else (vx, vy)


@helper
def _contest(
    view: MapView, tables: CrowdTables, place: int, vx: float, vy: float, dt: float
) -> tuple[float, float]:
    """The velocity of a body in or by a jam: (vx, vy), unless a neighbour has right of way."""
    agent, agents, keys = tables.agents[place], tables.agents, tables.neighbours[place]
    state = tables.states[agent.row]
    for slot in range(agent.count):
        state.crushed |= is_within(agent, agents[place_of(keys[slot])], CRUSHED)
    if not gives_way(agent) or agent.airborne:
        return vx, vy
    donor = NOBODY if state.pushes_back else find_donor(agent, agents, keys)
    if donor != NOBODY and is_in_sight(view, agent, agents[donor]):
        _give_way(view, tables, place, agents[donor], vx, vy, dt)
    elif agent.retreating and state.inherits_for > 0.0 and not state.pushes_back:
        state.yielding = True  # It waits a moment before it comes back.
        state.yield_x, state.yield_y = capped(state.yield_x, state.yield_y, _STILL * agent.speed)
    agent.hindered = state.yielding
    return (state.yield_x, state.yield_y) if state.yielding else (vx, vy)


@helper
def _give_way(
    view: MapView, tables: CrowdTables, place: int, donor: Agent, vx: float, vy: float, dt: float
) -> None:
    """Inherit a priority, and choose whether and how to yield. The body itself wants (vx, vy)."""
    agent = tables.agents[place]
    state = tables.states[agent.row]
    state.inherited_priority = donor.effective_priority
    state.inherited_way_left, state.hops = donor.effective_way_left, min(donor.hops + 1, 2**30)
    state.inherits_for, state.renewed = HOLDUP_TIME, True
    if donor.jammed:
        state.jammed = MEMORY_TIME
    if agent.role == ACTIVE and (_leaves(agent, donor, vx, vy) or queues_with(agent, donor)):
        return

    way_x, way_y, run, gets_out = _way_out(view, tables, place, donor)
    time = time_to_meet(agent, donor)
    if gets_out:
        share = min(2.0 * share_by_weight(agent.weight, donor.weight), 1.0)
        speed = claim = share * run / max(time, agent.reaction)
    else:  # It keeps half its warning ahead of the donor.
        speed, claim = donor.claim * (1.0 + (0.5 - time / warning(agent, donor))), donor.claim
    speed, state.claim = min(speed, agent.speed), min(claim, agent.speed)
    state.yielding, state.retreating = True, not gets_out
    state.yield_x, state.yield_y = speed * way_x, speed * way_y
    state.yield_time = min(run / max(state.claim, ON_TARGET), LONGEST_HORIZON)

    # If it is cornered, it takes the turn instead. So it does each time that the queue has stood
    # for another long wait, as yielding has not helped. An idle body goes by its donor's wait.
    is_idle = agent.role == RESTING
    waited = donor.stalled if is_idle else tables.progresses[agent.row].waited
    is_due = (donor if is_idle else agent).still_for > LONG_WAIT and waited % LONG_WAIT < dt
    is_due &= is_idle or agent.yielding  # A queue shares a clock, so both may be due together.
    # Not at once for its own stream, or two in nooks would hand the turn to and fro.
    is_cornered = run == 0.0 and donor.stalled > HOLDUP_TIME and not share_a_goal(agent, donor)
    ahead = donor.effective_priority - 1.0
    if donor.effective_priority <= GAME_PRIORITY:
        return
    if state.priority != NO_PRIORITY and (is_due or is_cornered):
        state.priority = ahead if ahead != NO_PRIORITY else ahead - 1.0
        state.inherits_for, state.yielding = 0.0, False
    elif is_idle and is_due:  # It has no way of its own to go, so it backs the donor off.
        state.inherited_priority, state.pushes_back, state.claim = ahead, True, agent.speed
        state.inherits_for = state.yield_time = MEMORY_TIME
        dx, dy = donor.x - agent.x, donor.y - agent.y
        state.yield_x, state.yield_y = capped(dx / dt, dy / dt, agent.speed)


@inlined
def _leaves(agent: Agent, donor: Agent, vx: float, vy: float) -> bool:
    """Whether its own way clears the lane, so that it need not yield."""
    away = vx * (agent.x - donor.x) + vy * (agent.y - donor.y) > 0.0
    pace = min(donor.claim, agent.speed) if agent.marching else length(vx, vy)
    along = vx * donor.lane_x + vy * donor.lane_y > SAME_WAY * pace
    # A donor that is itself yielding may point its lane back at the body that it yields to.
    trusted = not donor.yielding or (donor.retreating and not share_a_goal(agent, donor))
    return away and along and trusted


@helper
def _way_out(
    view: MapView, tables: CrowdTables, place: int, donor: Agent
) -> tuple[float, float, float, bool]:
    """The best direction, how far to go, and whether that leaves the lane. No run if cornered."""
    agent, lane_x, lane_y = tables.agents[place], donor.lane_x, donor.lane_y
    reach = agent.radius + donor.radius
    left = in_frame(agent.x - donor.x, agent.y - donor.y, lane_x, lane_y)[1]
    lane, walled = TOUCHING * reach, obeys_map(view, agent)
    # In a passage, those that it would push aside have nowhere to go either.
    confined = walled and is_narrow(view, agent.x, agent.y, DOOR_WIDTH * agent.radius)

    best, best_x, best_y, best_run, gets_out, cornered = math.inf, lane_x, lane_y, 0.0, False, True
    cosine, sine = 1.0, 0.0
    for _ in range(_WAYS_OUT):
        cosine, sine = cosine * _COSINE - sine * _SINE, cosine * _SINE + sine * _COSINE
        x, y, run = cosine * lane_x - sine * lane_y, cosine * lane_y + sine * lane_x, 2.0 * reach
        if walled:
            x, y, run = _along_walls(view, tables.walls[agent.row], agent, x, y, run)
        along, aside = in_frame(x, y, lane_x, lane_y)
        if aside != 0.0:  # No further than the lane's edge.
            run = min((math.copysign(lane, aside) - left) / aside, run)
        free, run, clear = _runs(tables, place, donor, x, y, run)
        cornered &= not (abs(left + aside * free) >= reach or along * free > 0.5 * reach)
        out = abs(left + aside * (clear if confined else run)) >= lane / MARGIN
        gained = min(abs(left + aside * run), lane) + along * run
        cost = run / reach if out else _NO_WAY_OUT - gained / reach
        cost += _NO_WAY_OUT * max(-along - _SIDEWAYS, 0.0) * donor.jammed
        cost -= (_HABIT * (agent.two_way > 0.0) + _TIE) * aside
        cost -= _HABIT * (x * agent.lane_x + y * agent.lane_y) * agent.yielding
        if cost < best:
            best, best_x, best_y, best_run, gets_out = cost, x, y, run, out
    least_run = (TOUCHING - 1.0) * agent.radius
    return best_x, best_y, 0.0 if cornered else max(best_run, least_run), gets_out


@inlined
def _along_walls(
    view: MapView, near: NearWalls, agent: Agent, x: float, y: float, run: float
) -> tuple[float, float, float]:
    """The direction and the length of a move, once walls have turned it."""
    end_x, end_y, _ = slide(view, agent.x, agent.y, run * x, run * y, agent.radius, (x, y))
    dx, dy = end_x - agent.x, end_y - agent.y
    for wall_x, wall_y, gap in both_walls(near):  # It cannot cut the corner that it would round.
        if gap < (MARGIN - 1.0) * agent.radius:
            dx, dy = slide_along(dx, dy, wall_x, wall_y, 0.0, 0.0)
    run = length(dx, dy)
    return (dx / run, dy / run, run) if run > 1e-3 * agent.radius else (x, y, 0.0)


@inlined
def _runs(
    tables: CrowdTables, place: int, donor: Agent, x: float, y: float, run: float
) -> tuple[float, float, float]:
    """How far it can go along (x, y) before each of three kinds of body is in the way.

    They are those that will never yield to it, those and any that outrank it, and all.
    """
    agent, keys, free, clear = tables.agents[place], tables.neighbours[place], run, run
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        before = run_before(agent.x, agent.y, x, y, other, DEEP * agent.radius)
        if other.row == donor.row or not gives_way(other) or other.team != agent.team:
            free = min(free, before)
        donated_it = other.priority <= donor.effective_priority < agent.priority
        if donated_it or other.effective_priority < donor.effective_priority:
            run = min(run, before)
        clear = min(clear, before)
    return free, min(run, free), clear
