"""Fills in an Agent for each body: a copy of what its neighbours need to know in this tick.

Bodies are first sorted into classes by altitude, layer and size, and each class gets a grid.
"""

import math

from ecs_movement._crowd.tables import (
    ACTIVE,
    FIXED,
    GAME_PRIORITY,
    HOLDING,
    IDLE_PRIORITY,
    LAST_PRIORITY,
    LOOSE,
    NO_GOAL,
    NO_PRIORITY,
    RESTING,
    ROOTED,
    Agent,
    CrowdState,
    CrowdTables,
    Disc,
    Summary,
)
from ecs_movement._crowd.tuning import (
    CREEP,
    CRUSH_WIDTH,
    FARTHEST_SIGHT,
    HORIZON,
    IDLE_DELAY,
    LONGEST_HORIZON,
    MARGIN,
    REACTION_RUN,
    REACTION_TIME,
    STRAYING,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import NEXT, prefetch
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    is_on_duty,
    is_self_propelled,
    turn_width,
)
from ecs_movement._movers.motion import goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import ONCE
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.progress import PATIENCE
from ecs_movement._spatial.index import Places
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    IDLE,
    MARCH,
    ON_TARGET,
    POINT,
    ROUTE,
    STATION,
    NearWalls,
    Unit,
    goal_moves,
    has_goal,
    has_own_goal,
    keeps_station,
)
from ecs_movement._walls.queries import is_map, sees
from ecs_movement._walls.view import ANY_THAT_MOVES, MapView, view_for

ANY_LAYER = -1
SIZE_RATIO = 2.0  # Between the largest and the smallest body in one grid.
_IMMOVABLE = 1e100  # Stands in for an infinite weight, so that two of them can be compared.


@kernel
def pick_class(
    rows: Ints,
    tables: CrowdTables,
    flying: bool,
    layer: int,
    ceiling: float,
    take_all: bool,
    picked: Ints,
) -> tuple[int, float, int, tuple[int, int]]:
    """List a layer's largest bodies under `ceiling`: their count and radius, and how many remain.

    Those that remain are smaller. Last come the bits that are in all their layers, and masks.
    """
    largest, found, count, layers, masks = 0.0, 0, 0, -1, -1
    for row in rows:
        collider = tables.colliders[row]
        in_layer = layer == ANY_LAYER or tables.filters[row].layer == layer
        if in_layer and collider.flying == flying and collider.radius < ceiling:
            largest, picked[found], found = max(largest, collider.radius), row, found + 1
            layers, masks = layers & tables.filters[row].layer, masks & tables.filters[row].mask
    for row in picked[:found]:
        picked[count] = row
        count += take_all or tables.colliders[row].radius >= largest / SIZE_RATIO
    return count, largest, found - count, (layers, masks)


@kernel
def fill_agents(
    start: int,
    stop: int,
    first: int,
    tier: int,
    dt: float,
    rows: Ints,
    places: Places,
    discs: Rows[Disc],
    tables: CrowdTables,
) -> None:
    """Fill in the agents of one grid, from place `first` on."""
    for member in range(start, stop):  # By row, which reads every table in order.
        soon = min(member + NEXT, stop - 1)
        prefetch(tables.agents, first + places[soon])
        prefetch(discs, first + places[soon])
        prefetch(tables.states, rows[soon])
        row, place = rows[member], first + places[member]
        agent, unit, state = tables.agents[place], tables.units[row], tables.states[row]
        collider, detour, chase = tables.colliders[row], tables.detours[row], tables.chases[row]
        agent.row, agent.count, agent.hindered, agent.pack_radius = row, 0, False, 0.0
        agent.x, agent.y, agent.vx, agent.vy = unit.x, unit.y, unit.vx, unit.vy
        disc = discs[place]
        disc.x, disc.y, disc.radius = unit.x, unit.y, collider.radius
        disc.row, disc.near = row, 0
        agent.radius, agent.weight = collider.radius, min(collider.weight, _IMMOVABLE)
        agent.due, agent.airborne = unit.tier == tier, not can_stop(unit)
        agent.flying, agent.avoids, agent.team = collider.flying, collider.avoids, collider.team
        agent.terrain_class, agent.carries = collider.terrain_class, collider.chain != 0
        if not collider.avoids:
            tables.summary[0].sliders = True
        agent.entity, agent.stalled = tables.identities[row].entity, tables.progresses[row].stalled
        agent.spreading, agent.two_way = state.spreading, state.two_way
        agent.keeps_lane, agent.left, agent.right = detour.active and has_own_goal(unit), 0.0, 0.0
        if agent.keeps_lane:
            agent.left, agent.right = tables.lanes[row].left, tables.lanes[row].right
        agent.still_for = min(tables.progresses[row].waited, agent.stalled)
        agent.wants_bypass, agent.door_width, agent.braking = False, 0.0, unit.braking
        agent.wanted_x, agent.wanted_y = unit.vx, unit.vy
        if agent.due:
            agent.wanted_x, agent.wanted_y = unavoided_velocity(unit, tables.velocities[row])

        # A member's slot is known only in its own tier.
        in_slot = keeps_station(unit) and agent.due
        aims = in_slot or has_own_goal(unit)
        agent.speed = unit.top_speed if in_slot else cruise_speed(unit)
        agent.prey_row = tables.preys[row].row if unit.order == FOLLOW else NOBODY
        agent.patterned = flies_pattern(unit, tables.flights[row])
        agent.escorting = unit.order == FOLLOW and chase.stay
        agent.needs_range = agent.escorting and (chase.radius > 0.0 or chase.outlined)
        agent.detouring = aims and detour.length > 0.0
        in_lane = detour.has_lanes and agent.left + agent.right > 0.0
        agent.has_room = in_lane or not agent.detouring
        agent.marching = in_slot and unit.order == MARCH and not agent.detouring
        agent.leader = tables.anchors[row].entity if is_on_duty(unit) else 0
        agent.formation = 0 if agent.detouring else agent.leader
        _follow_goal(agent, unit, state, chase, aims, detour.length)
        # A member that has failed waits for its way to open.
        has_failed = in_slot and unit.order != MARCH and tables.progresses[row].waited >= PATIENCE
        has_failed = has_failed and (state.cut_off or tables.paths[row].cut_short)
        agent.stands = has_failed or (agent.packed and has_goal(unit))
        stops = aims and not (agent.airborne or agent.patterned)
        agent.on_last_leg = stops and not (in_slot or has_next_waypoint(unit, tables.courses[row]))
        if state.jammed > 0.0 and stops and agent.due and not (can_pivot(unit) or unit.follows):
            _aim_straight(agent, unit, dt)
        _choose_role(agent, unit)
        _take_priority(agent, unit, state, tables.summary[0])
        _look_ahead(agent, unit, state, stops, dt)
        disc.crowded = agent.firmness != ROOTED
        agent.leads, anchor = unit.tier > 0 and agent.role == RESTING, tables.anchors[row].row
        agent.halted, agent.leaders_prey = False, NOBODY
        if agent.leader != 0 and anchor != NOBODY:
            agent.halted = agent.way_left < agent.sight and _has_halted(tables.units[anchor])
            if tables.units[anchor].order == FOLLOW:
                agent.leaders_prey = tables.preys[anchor].row
        agent.can_wait = agent.role == ACTIVE and agent.avoids and not agent.airborne
        agent.is_usual = agent.can_wait and not (agent.jammed or agent.packed)
        agent.no_way = state.no_way
        agent.holds_course = agent.airborne or not (can_pivot(unit) or agent.jammed)
        agent.holds_course &= unit.tier > 0
        _read_clock(tables, agent, row)


@inlined
def _read_clock(tables: CrowdTables, agent: Agent, row: int) -> None:
    queues = agent.role == ACTIVE and agent.way_left < NO_GOAL
    agent.waited = tables.progresses[row].waited if queues else math.inf
    # A member's own clock starts afresh whenever it is in its slot.
    if tables.units[row].order == MARCH and tables.anchors[row].row != NOBODY:
        row = tables.anchors[row].row
        agent.waited = max(agent.waited, tables.progresses[row].waited)
    unit = tables.units[row]
    repeats = flies_pattern(unit, tables.flights[row])
    repeats |= unit.order == ROUTE and tables.courses[row].ending != ONCE
    escorts = unit.order == FOLLOW and tables.chases[row].stay
    agent.endless = repeats or escorts or unit.order == STATION or not has_goal(unit)


@inlined
def _follow_goal(
    agent: Agent, unit: Unit, state: CrowdState, chase: Chase, aims: bool, detour: float
) -> None:
    """Note the goal and the way left. A new goal, or straying far, ends a place in a pack."""
    if aims:
        shift_squared = squared(unit.goal_x - state.goal_x) + squared(unit.goal_y - state.goal_y)
        state.goal_x, state.goal_y = unit.goal_x, unit.goal_y
        if shift_squared > 0.0:
            state.packed = False
            if not goal_moves(unit) and math.sqrt(shift_squared) > agent.radius:
                state.priority, state.no_way, state.cut_off = NO_PRIORITY, False, False
    agent.goal_x, agent.goal_y, agent.goal_radius = state.goal_x, state.goal_y, unit.goal_radius
    distance = length(state.goal_x - agent.x, state.goal_y - agent.y)
    agent.way_left = max(distance, detour) if aims else NO_GOAL
    if state.packed:
        has_strayed = distance > STRAYING * state.packed_at + CRUSH_WIDTH * agent.radius
        if has_strayed or unit.order == DRIVE:
            state.packed = False
        else:
            agent.way_left = distance
    if unit.order == FOLLOW and (state.range > 0.0 or not agent.escorting):
        state.packed &= is_at_goal(unit)  # Out of range, it has no place.
    if agent.needs_range and unit.braking_room == 0.0 and is_at_goal(unit):
        settle(unit, state, chase, True)
    agent.packed, agent.range = state.packed, state.range * state.packed


@inlined
def settle(unit: Unit, state: CrowdState, chase: Chase, in_range: bool) -> None:
    """Give a body its place in a pack."""
    radius, state.range_x, state.range_y = unit.goal_radius, unit.goal_x, unit.goal_y
    if unit.order == FOLLOW and chase.outlined:
        radius, state.range_x, state.range_y = chase.outline_range, chase.near_x, chase.near_y
    state.packed, state.packed_at, state.range = True, goal_distance(unit), radius * in_range


@helper
def _aim_straight(agent: Agent, unit: Unit, dt: float) -> None:
    """In a jam, a vehicle wants to go straight at its goal, and not along its mover's curve."""
    gap = agent.way_left - unit.goal_radius
    if unit.order != MARCH and gap > ON_TARGET:
        speed = math.sqrt(2.0 * unit.braking * (gap + unit.braking_room))
        speed = min(agent.speed, gap / dt, speed)
        agent.wanted_x = (unit.goal_x - unit.x) * speed / agent.way_left
        agent.wanted_y = (unit.goal_y - unit.y) * speed / agent.way_left


@inlined
def _choose_role(agent: Agent, unit: Unit) -> None:
    rooted = not is_self_propelled(unit) or unit.top_speed == 0.0 or agent.weight == _IMMOVABLE
    holds = unit.hold or (unit.awaits_members and agent.stands)  # Its slots would move with it.
    agent.firmness = ROOTED if rooted else HOLDING if holds else LOOSE
    if agent.stands:
        agent.wanted_x = agent.wanted_y = 0.0
    agent.wanted_speed = length(agent.wanted_x, agent.wanted_y)
    if is_self_propelled(unit) and agent.speed > 0.0 and agent.wanted_speed > ON_TARGET:
        agent.role = ACTIVE
    else:
        agent.role = RESTING if gives_way(agent) else FIXED
        agent.speed = unit.top_speed if is_self_propelled(unit) else 0.0


@inlined
def _take_priority(agent: Agent, unit: Unit, state: CrowdState, summary: Summary) -> None:
    """Set the agent's priority, own or inherited, and the lane that others must clear for it."""
    ordered = unit.order >= DRIVE and not agent.packed
    if agent.due and not ordered:
        state.priority = NO_PRIORITY
    # Each flag is tested before it is set: threads that write to one record slow each other down.
    elif agent.due and state.priority == NO_PRIORITY and not summary.priorities:
        summary.priorities = True
    if agent.packed and not summary.packs:
        summary.packs = True
    if not summary.jams and state.jammed > 0.0:
        summary.jams = True
    agent.priority = IDLE_PRIORITY if agent.role == RESTING else state.priority or LAST_PRIORITY
    if not gives_way(agent):
        agent.priority = GAME_PRIORITY
    agent.effective_priority, agent.effective_way_left = agent.priority, agent.way_left
    agent.jammed, agent.crushed = state.jammed > 0.0, state.crushed
    agent.hops, agent.yielding = 0, False
    if state.inherits_for > 0.0 and gives_way(agent) and state.inherited_priority <= agent.priority:
        agent.effective_priority = state.inherited_priority
        agent.effective_way_left = state.inherited_way_left
        agent.hops, agent.yielding = max(state.hops, 1), state.yielding
    agent.claim = max(agent.wanted_speed, agent.speed if agent.detouring else 0.0)
    if agent.yielding:
        agent.wanted_x, agent.wanted_y = state.yield_x, state.yield_y
        agent.wanted_speed = length(state.yield_x, state.yield_y)
        agent.claim = max(state.claim, agent.wanted_speed)
    agent.donates = agent.wanted_speed > ON_TARGET and (agent.hops == 0 or state.renewed)
    agent.retreating, x, y = agent.yielding and state.retreating, agent.wanted_x, agent.wanted_y
    if not (agent.jammed or agent.yielding):  # In flowing traffic, the lane follows its velocity.
        x, y = agent.vx + CREEP * x, agent.vy + CREEP * y
    size = max(length(x, y), 1e-300)
    agent.lane_x, agent.lane_y = x / size, y / size


@inlined
def _look_ahead(agent: Agent, unit: Unit, state: CrowdState, stops: bool, dt: float) -> None:
    """Set how far ahead the body looks for collisions, which is never past where it will stop."""
    reaction = REACTION_RUN * agent.radius / max(agent.speed, ON_TARGET)
    agent.reaction = max(min(reaction, REACTION_TIME), dt)
    agent.stops_in = horizon = max(horizon_of(unit) if agent.speed > 0.0 else HORIZON, dt)
    if agent.yielding:  # It has made a tick of its way out since it chose that.
        made = max(agent.vx * agent.lane_x + agent.vy * agent.lane_y, 0.0) * dt
        left = max(state.yield_time - made / max(agent.claim, ON_TARGET), 0.0)
        agent.stops_in = min(horizon, left)
    elif agent.role != ACTIVE:
        if agent.formation or (agent.vx == 0.0 and agent.vy == 0.0):
            agent.stops_in = 0.0
    elif stops:
        run = max(agent.way_left - unit.goal_radius, 0.0) + unit.braking_room
        agent.stops_in = min(horizon, run / agent.wanted_speed)
    agent.leeway = 0.0
    if agent.role == ACTIVE and agent.stops_in == horizon:
        onward = agent.vx * agent.wanted_x + agent.vy * agent.wanted_y
        agent.leeway = max(onward, 0.0) / agent.speed
    agent.urgency = 1.0 / max(agent.stops_in, dt, 1e-3)
    agent.sight = sight_of(agent.speed, horizon, agent.radius)


@inlined
def horizon_of(unit: Unit) -> float:
    """A body that is slow to stop or turn looks further ahead."""
    if unit.top_speed == 0.0:
        return HORIZON
    sluggishness = abs(unit.speed) / min(unit.braking, unit.acceleration)
    sluggishness += turn_width(unit) / unit.top_speed
    return min(HORIZON + sluggishness, LONGEST_HORIZON)


@inlined
def sight_of(speed: float, horizon: float, radius: float) -> float:
    return min(2.0 * speed * horizon + radius, FARTHEST_SIGHT * radius)


@inlined
def share_a_goal(agent: Agent, other: Agent) -> bool:
    """Whether the two goals are too close for both bodies to stand on their own."""
    dx, dy = other.goal_x - agent.goal_x, other.goal_y - agent.goal_y
    near = dx * dx + dy * dy < squared(agent.radius + other.radius) / MARGIN
    return near and max(agent.way_left, other.way_left) < NO_GOAL


@inlined
def gives_way(agent: Agent) -> bool:
    """Whether the body ever makes way. Even then it does so only for its own team."""
    return agent.firmness == LOOSE and agent.avoids


@inlined
def _has_halted(anchor: Unit) -> bool:
    return anchor.order == IDLE or anchor.awaits_members


@inlined
def defers_to(agent: Agent, other: Agent) -> bool:
    """Whether a member leaves a leader be, or its leader's prey. It could shift either for ever."""
    is_ahead = (other.entity == agent.leader) | (other.row == agent.leaders_prey)
    return is_ahead | (other.leads & agent.halted)


@inlined
def ignores(other: Agent, agent: Agent) -> bool:
    """Whether the other keeps its velocity, and leaves the whole dodge to `agent`."""
    firm = (other.team != agent.team) | defers_to(agent, other)
    return (other.role == FIXED) | ((other.role == RESTING) & firm) | (not other.avoids)


@inlined
def means_to_touch(agent: Agent, other: Agent) -> bool:
    """A chaser makes for its prey's body. A loiter or an attack goes round it."""
    return other.row == agent.prey_row and not agent.patterned


@inlined
def stays_put(other: Agent, agent: Agent) -> bool:
    return ignores(other, agent) and other.vx == 0.0 and other.vy == 0.0


@inlined
def fails_to_make_way(other: Agent, agent: Agent) -> bool:
    return other.role == RESTING and agent.still_for > IDLE_DELAY


@inlined
def is_within(agent: Agent, other: Agent, reaches: float) -> bool:
    """Whether the centres are nearer than `reaches` times the sum of the two radii."""
    dx, dy = other.x - agent.x, other.y - agent.y
    return dx * dx + dy * dy < squared(reaches * (agent.radius + other.radius))


@inlined
def run_before(
    x: float, y: float, way_x: float, way_y: float, other: Agent, radius: float
) -> float:
    """How far a disc gets from a point along a unit vector before it meets a body; inf if never."""
    ahead, left = in_frame(other.x - x, other.y - y, way_x, way_y)
    reach = radius + other.radius
    if ahead <= 0.0 or abs(left) >= reach:
        return math.inf
    return max(ahead - math.sqrt(reach * reach - left * left), 0.0)


@inlined
def view_of_agent(view: MapView, agent: Agent) -> MapView:
    """As `view_to_plan`."""
    return view_for(view, agent.terrain_class, ANY_THAT_MOVES if agent.carries else 0)


@inlined
def obeys_map(view: MapView, agent: Agent) -> bool:
    return is_map(view) and not agent.flying


@helper
def is_in_sight(view: MapView, agent: Agent, other: Agent) -> bool:
    if not obeys_map(view, agent):
        return True
    return sees(view, agent.x, agent.y, other.x, other.y, SIGHT_LINE * agent.radius)


@inlined
def covers_goal(agent: Agent, other: Agent) -> bool:
    """Whether another body leaves this one no place within its goal's radius."""
    off_goal = length(other.x - agent.goal_x, other.y - agent.goal_y)
    return off_goal + agent.goal_radius < agent.radius + other.radius


@inlined
def stops_at(agent: Agent, other: Agent) -> bool:
    """Whether the other stays put on its goal, so that there is no point in going round."""
    return agent.on_last_leg and stays_put(other, agent) and covers_goal(agent, other)


@inlined
def is_under_way(anchor: Unit) -> bool:
    """Whether a formation is on its way to a point, and so will not be here for long."""
    has_point = anchor.order == POINT or anchor.order == ROUTE
    moves = is_self_propelled(anchor) and anchor.top_speed > 0.0
    return has_point and moves and not anchor.awaits_members


@inlined
def both_walls(near: NearWalls) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    first = near.first_x, near.first_y, near.first_gap
    return first, (near.second_x, near.second_y, near.second_gap)
