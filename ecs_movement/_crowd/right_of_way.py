"""Right of way: a strict order among bodies, which is inherited.

It follows priority inheritance with backtracking (PIBT: Okumura and others, 2019). Bodies that are
sent to one goal in one tick are a stream, and share a priority. The oldest priority goes first, so
nobody starves; then the nearer to its goal. Idle bodies come last.

    A -->  b -->  c        A body in the way of a higher one, its donor, inherits that priority. It
                  |        steps out of the donor's lane or, with no room to, retreats along it. So
                  v        it outranks whoever blocks it, and the priority moves one body a tick.

A body that has nowhere to retreat to takes the turn for itself, which is the backtracking.
"""

import math

from ecs_movement._crowd.agents import defers_to, is_within, run_before, share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import (
    ACTIVE,
    FIXED,
    LOOSE,
    NO_PRIORITY,
    RESTING,
    Agent,
    CrowdState,
    CrowdTables,
)
from ecs_movement._crowd.tuning import (
    BESIDE,
    CRUSHED,
    DEEPEST_PRESS,
    HOLDUP_TIME,
    MEMORY_TIME,
    PRESSING,
)
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.lanes import Number
from ecs_movement._kernels.records import Ints, Record, Rows
from ecs_movement._movers.abilities import is_on_duty
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import DRIVE, FOLLOW, Unit, has_goal, has_own_goal
from ecs_movement._units.relations import placed_row

STREAMS_AT_ONCE = 16  # How many goals are remembered while one tick's priorities are issued.


class Stream(Record):
    x: float
    y: float
    priority: float


@kernel
def issue_priorities(rows: Ints, tier: int, tables: CrowdTables, recent: Rows[Stream]) -> None:
    """Give a priority to each body that has an order and lacks one. `rows` must go by entity.

    Along the longest of these trips, all that go the way of the first rank before the rest. If the
    two ways took turns, each body would clear a whole lane for itself.
    """
    last, issued, way_x, way_y, sense = 0.0, 0, 0.0, 0.0, 0.0
    for row in rows:
        unit, state = tables.units[row], tables.states[row]
        last, dx, dy = max(last, state.priority), unit.goal_x - unit.x, unit.goal_y - unit.y
        is_new = has_own_goal(unit) and _lacks_priority(unit, state, tier)
        if is_new and length(dx, dy) > length(way_x, way_y):
            way_x, way_y = dx, dy
    for row in rows:
        unit, state = tables.units[row], tables.states[row]
        if not _lacks_priority(unit, state, tier):
            continue
        x, y = unit.goal_x, unit.goal_y
        along = ((x - unit.x) * way_x + (y - unit.y) * way_y) * has_own_goal(unit)
        sense = sense or along
        if not has_own_goal(unit):  # A formation is one stream.
            x, y = float(tables.anchors[row].entity if has_goal(unit) else -1), math.inf
        for place in range(min(issued, len(recent))):
            if recent[place].x == x and recent[place].y == y:
                state.priority = recent[place].priority
        if state.priority == NO_PRIORITY:
            stream, issued = recent[issued % len(recent)], issued + 1
            state.priority = last + issued + len(rows) * (along * sense < 0.0)
            stream.x, stream.y, stream.priority = x, y, state.priority
    for row in rows:  # Followers and escorts rank just below their leader, so they never trap it.
        unit = tables.units[row]
        escorts = unit.order == FOLLOW and tables.chases[row].stay
        leader = placed_row(tables.preys[row] if escorts else tables.anchors[row], tables.units)
        follows = leader != NOBODY and (escorts or is_on_duty(unit))
        if follows and tables.states[leader].priority != NO_PRIORITY:
            tables.states[row].priority = tables.states[leader].priority + 0.5


@inlined
def _lacks_priority(unit: Unit, state: CrowdState, tier: int) -> bool:
    is_due = unit.order >= DRIVE and unit.tier == tier
    return is_due and state.priority == NO_PRIORITY and not state.packed


@inlined
def outranks(agent: Agent, other: Agent) -> bool:
    """By the priorities that they have now, inherited or not."""
    if agent.effective_priority != other.effective_priority:
        return agent.effective_priority < other.effective_priority
    # An inherited distance is a few ticks old, so two that are alike may well be the same one.
    lead = other.effective_way_left - agent.effective_way_left
    if agent.hops != other.hops and abs(lead) < 2.0 * (agent.radius + other.radius):
        return agent.hops < other.hops
    if lead != 0.0:
        return lead > 0.0
    return _outranks_unaided(agent, other)


@inlined
def _outranks_unaided(agent: Agent, other: Agent) -> bool:
    own = agent.priority, agent.way_left, agent.entity
    return own < (other.priority, other.way_left, other.entity)


@helper
def goes_first(agent: Agent, other: Agent) -> bool:
    """As `outranks`, except that nobody jumps a queue for its own goal."""
    queue = agent.role == other.role == ACTIVE and not (agent.yielding or other.yielding)
    if queue and agent.way_left != other.way_left and queues_with(agent, other):
        return agent.way_left < other.way_left
    return outranks(agent, other)


@inlined
def blocks_prey(chaser: Agent, prey: Agent) -> bool:
    """Only an escort makes way for its prey, and only if it is no heavier."""
    return chaser.prey_row == prey.row and not (chaser.escorting and chaser.weight <= prey.weight)


@inlined
def share_by_weight(own: float, others: Number) -> Number:
    """The part of a dodge or a push that falls to a body: the heavier yields less."""
    return others / (own + others)


@helper
def pressing_speed(agent: Agent, other: Agent, dt: float) -> float:
    """How fast a body may go on into another, which must then give way or be pushed."""
    if other.firmness != LOOSE or other.team != agent.team or blocks_prey(other, agent):
        return 0.0
    if other.no_way and agent.lane_x * other.lane_x + agent.lane_y * other.lane_y > 0.0:
        return 0.0  # Its way is shut, so it would only spring back.
    deepest = DEEPEST_PRESS * (agent.radius + other.radius) / dt
    if other.crushed or is_within(agent, other, CRUSHED) or defers_to(agent, other):
        return 0.0
    share = share_by_weight(agent.weight, other.weight)
    eagerness = max(1.0 - 2.0 * share, 0.0) if other.role == RESTING else 0.0
    if agent.jammed and goes_first(agent, other):
        eagerness = max(eagerness, PRESSING * min(2.0 * (1.0 - share), 1.0))
    return min(eagerness * min(other.speed, agent.speed), deepest)


@helper
def find_donor(agent: Agent, agents: Rows[Agent], keys: Ints) -> int:
    """The place of the highest body whose lane this one is in, or NOBODY."""
    donor = NOBODY
    for slot in range(agent.count):
        place = place_of(keys[slot])
        other = agents[place]
        is_higher = donor == NOBODY or outranks(other, agents[donor])
        if is_higher and donor != NOBODY and agent.role == RESTING:
            # Of one stream it heeds the nearest, whose lane leads round any bend.
            is_higher = other.effective_priority < agents[donor].effective_priority
        if is_higher and _may_inherit(agent, other) and time_to_meet(agent, other) < math.inf:
            donor = place
    return donor


@inlined
def _may_inherit(agent: Agent, other: Agent) -> bool:
    """Whether the other's priority beats this body's own, and was not inherited from this body."""
    if agent.role == ACTIVE and (other.role == FIXED or not (agent.jammed or other.jammed)):
        return False
    if other.team != agent.team or defers_to(other, agent):
        return False
    if not other.donates or other.prey_row == agent.row or blocks_prey(agent, other):
        return False
    if agent.packed and queues_with(agent, other):  # A pack opens no lane for a newcomer.
        return False
    if other.hops == 0 and agent.marching and other.marching and agent.leader == other.leader:
        return False  # Mates on the march only jostle.
    if other.hops == 0:
        return _outranks_unaided(other, agent) and (outranks(other, agent) or not agent.donates)
    # A body inherits its own stream's priority back only if it is wedged, and must back off.
    higher = other.effective_priority < agent.priority
    if other.effective_priority == agent.priority and _is_wedged(agent):
        higher = other.effective_way_left < agent.way_left - agent.radius
    return higher and outranks(other, agent)


@helper
def time_to_meet(agent: Agent, other: Agent) -> float:
    """Seconds until `other` comes up to a body in its lane; inf if that is not soon."""
    run = run_before(other.x, other.y, other.lane_x, other.lane_y, agent, other.radius)
    time = run / other.claim
    return time if time < min(other.stops_in, warning(agent, other)) else math.inf


@inlined
def warning(agent: Agent, other: Agent) -> float:
    """Seconds before they would meet at which a body begins to give way."""
    return max(other.stops_in, HOLDUP_TIME) if agent.role == RESTING else HOLDUP_TIME


@inlined
def queues_with(agent: Agent, other: Agent) -> bool:
    """Whether the two keep their order in a queue for one goal. Close to it they take turns."""
    far = max(agent.way_left, other.way_left) > BESIDE * (agent.radius + other.radius)
    together = agent.priority == other.priority or agent.packed or agent.prey_row != NOBODY
    wedged = _is_wedged(other) and not agent.packed
    return (far or together) and not (wedged or other.yielding) and share_a_goal(agent, other)


@inlined
def _is_wedged(agent: Agent) -> bool:
    """Whether its queue has stood for a while. Chasers round their prey have nowhere to go."""
    return agent.still_for > MEMORY_TIME and (agent.prey_row == NOBODY or agent.detouring)
