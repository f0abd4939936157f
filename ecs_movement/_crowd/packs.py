"""A pack is the bodies that have their places round one goal.

A newcomer joins on touching a member, once it is inside the edge of the ground that the pack needs.
Until then it presses on, and the members spread out to let it in.
"""

from ecs_movement._crowd.agents import (
    covers_goal,
    fails_to_make_way,
    is_in_sight,
    is_under_way,
    is_within,
    share_a_goal,
    stays_put,
)
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.pack_ground import mates_near
from ecs_movement._crowd.tables import ACTIVE, LOOSE, Agent, CrowdTables
from ecs_movement._crowd.tuning import (
    BESIDE,
    BOW_WAVE,
    COMMITTED_VEER,
    CRUSH_WIDTH,
    HOLDUP_TIME,
    IDLE_DELAY,
    LONG_WAIT,
    MEMORY_TIME,
    NEWS_DEPTH,
    REACTION_TIME,
    SPREAD_TIME,
    TOUCHING,
)
from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import (
    can_pivot,
    circle_when_steered,
    tightest_circle,
    turn_time,
    turn_width,
)
from ecs_movement._movers.motion import goal_distance, goal_offset
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import FOLLOW, STATION, Unit
from ecs_movement._walls.queries import is_narrow
from ecs_movement._walls.view import MapView

_INSIDE_TURN = 0.01  # Of the squared distance. Less deep than this, a goal is only on the circle.


@inlined
def finds_place(view: MapView, tables: CrowdTables, place: int) -> bool:
    """Whether a body that is held up is as near to its goal as it should come.

    With a radius, it first tries for a place in range.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    unit = tables.units[agent.row]
    if unit.order == FOLLOW:
        hopes = agent.needs_range and not tables.states[agent.row].no_way
        waited = agent.stalled > (LONG_WAIT if hopes else MEMORY_TIME)
        # Shoving its way through those that have settled is progress, but not worth having.
        waited = waited or (agent.jammed and not hopes and mates_near(tables, place, TOUCHING) > 1)
        return agent.escorting and waited and _is_screened(tables, place)
    is_far = agent.way_left > (BESIDE + 1.0) * (agent.radius + tables.summary[0].largest)
    goes_on = (is_far and agent.stalled <= LONG_WAIT) or (agent.stalled == 0.0 and can_pivot(unit))
    if agent.pack_radius == 0.0 and goes_on:
        return False
    overtime = max(agent.still_for - LONG_WAIT - turn_time(unit), 0.0)
    # The edge is only an estimate, and a queue that mills about keeps resetting `still_for`.
    has_waited = agent.stalled > LONG_WAIT and unit.goal_radius == 0.0
    slack = (2.0 * BESIDE if has_waited else TOUCHING) * agent.radius
    limit = (agent.pack_radius + slack) * (1.0 + overtime / IDLE_DELAY)
    if agent.pack_radius == 0.0:  # Any pack is round a point that is only near to its own.
        limit = (2.0 + overtime) * agent.radius if agent.stalled > HOLDUP_TIME else 0.0
    if not can_pivot(unit) and _parks_short(view, tables, place, limit):
        return True

    no_way = tables.states[agent.row].no_way
    trying = IDLE_DELAY if tables.detours[agent.row].is_bypass else LONG_WAIT
    makes_do = unit.goal_radius == 0.0 or no_way or agent.stalled > trying
    inside = agent.way_left <= limit and makes_do
    inside = inside and (overtime >= LONG_WAIT or not _blocks_door(view, agent))
    inside |= no_way and limit > 0.0 and agent.way_left <= limit + max(limit, unit.goal_radius)
    over_goal = agent.way_left <= agent.radius and agent.stalled > REACTION_TIME
    for slot in range(agent.count if inside or agent.stalled > REACTION_TIME else 0):
        other = tables.agents[place_of(keys[slot])]
        rival = share_a_goal(agent, other) and (other.packed or agent.way_left <= other.way_left)
        if rival and over_goal and unit.order != STATION:
            return True
        immovable = stays_put(other, agent) or fails_to_make_way(other, agent)
        covers = immovable and agent.stalled > HOLDUP_TIME and covers_goal(agent, other)
        joins = covers or (inside and rival and other.packed) or _has_its_slot(tables, other, agent)
        # A pack that has opened up for it might never touch it.
        touches = is_within(agent, other, TOUCHING if covers and overtime == 0.0 else BESIDE)
        if touches and joins and is_in_sight(view, agent, other):
            return True
    return False


@inlined
def _has_its_slot(tables: CrowdTables, other: Agent, agent: Agent) -> bool:
    """Where two formations have halted on the same ground, the nearer member keeps its place."""
    if agent.leader == 0 or other.leader in (0, agent.leader) or other.marching:
        return False
    # One that has made do with where it stands has taken that for its slot.
    x, y = (other.x, other.y) if other.packed else (other.goal_x, other.goal_y)
    overlaps = length(x - agent.goal_x, y - agent.goal_y) < agent.radius + other.radius
    is_nearer = length(x - other.x, y - other.y) <= agent.way_left
    return is_nearer and overlaps and not is_under_way(tables.units[tables.anchors[other.row].row])


@inlined
def _blocks_door(view: MapView, agent: Agent) -> bool:
    return agent.door_width > 0.0 and is_narrow(view, agent.x, agent.y, agent.door_width)


@helper
def _parks_short(view: MapView, tables: CrowdTables, place: int, limit: float) -> bool:
    """Whether a vehicle that has overshot is near enough to stop, sparing it a three-point turn."""
    agent = tables.agents[place]
    unit = tables.units[agent.row]
    if agent.detouring or unit.order == STATION or unit.goal_radius or not _has_overshot(unit):
        return False
    if agent.pack_radius == 0.0:
        return goal_distance(unit) <= 0.5 * agent.radius and not unit.has_goal_heading
    meets = agent.way_left <= 2.0 * BESIDE * agent.radius or mates_near(tables, place, BESIDE) > 0
    near = goal_distance(unit) <= limit + 2.0 * agent.radius
    return near and meets and not _blocks_door(view, agent)


@inlined
def _has_overshot(unit: Unit) -> bool:
    """Whether the goal lies behind a unit, or inside its turning circle."""
    ahead, left = goal_offset(unit)
    tangent = tangent_squared(ahead, abs(left), tightest_circle(unit))
    return ahead < 0.0 or tangent < -_INSIDE_TURN * squared(ahead)


@helper
def passes_by(tables: CrowdTables, place: int, dt: float) -> bool:
    """Whether a body in a crowd is near enough to a waypoint or flyover to count as past it."""
    agent = tables.agents[place]
    unit, state = tables.units[agent.row], tables.states[agent.row]
    # Another body may be on the point. The harder it veers and the longer it waits, the more are.
    radii = 2.0 + CRUSH_WIDTH * (abs(state.veer) + min(agent.stalled / MEMORY_TIME, 1.0))
    circle = max(turn_width(unit), circle_when_steered(unit))
    if agent.airborne:  # It flies on until it is as near as it will come.
        nearing = (agent.goal_x - agent.x) * agent.vx + (agent.goal_y - agent.y) * agent.vy
        circle *= nearing > 0.0 and goal_offset(unit)[0] <= 0.0
    reach = unit.goal_radius + radii * agent.radius + 0.5 * circle + unit.minimum * dt
    depth = 0.0  # A large body on the point keeps it further off than one of its own size would.
    for slot in range(agent.count if agent.stalled > HOLDUP_TIME else 0):
        other = tables.agents[place_of(tables.neighbours[place, slot])]
        off_goal = length(other.x - agent.goal_x, other.y - agent.goal_y)
        depth = max(depth, other.radius - agent.radius - off_goal)
    near = agent.way_left <= reach + depth
    return near and (agent.hindered or abs(state.veer) > COMMITTED_VEER or _has_overshot(unit))


@helper
def keeps_place(tables: CrowdTables, place: int) -> bool:
    """Whether a packed body that is sent to its goal again stays put, as it could get no nearer."""
    agent = tables.agents[place]
    unit = tables.units[agent.row]
    parks = not (can_pivot(unit) or unit.has_goal_heading or unit.order == FOLLOW)
    # A leader that has parked may roll on a little, and must not lead its formation round again.
    is_there = agent.way_left <= agent.radius or unit.awaits_members
    in_range = unit.order == FOLLOW and agent.range > 0.0
    return (parks and is_there) or in_range or _is_screened(tables, place)


@helper
def _is_screened(tables: CrowdTables, place: int) -> bool:
    """Whether a close neighbour bars its way: its prey, one on its goal, or one ahead of it."""
    agent, keys = tables.agents[place], tables.neighbours[place]
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        if not is_within(agent, other, BESIDE):
            continue
        covers = stays_put(other, agent) and covers_goal(agent, other)
        if covers or other.row == agent.prey_row:
            return True
        central = other.packed and agent.way_left < BESIDE * (agent.radius + other.radius)
        central |= agent.packed and agent.way_left < agent.radius
        if share_a_goal(agent, other) and (central or other.way_left < agent.way_left):
            return True
    return False


@inlined
def spreading(tables: CrowdTables, place: int, dt: float) -> float:
    """Seconds for which a packed body should make room for a newcomer.

    One that a newcomer presses on starts the timer. Its neighbours copy it, a little shorter each
    time, so the whole pack loosens.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    seconds = max(agent.spreading - dt, 0.0)
    moves_up = (agent.prey_row == NOBODY or agent.range > 0.0) and agent.firmness == LOOSE
    for slot in range(agent.count if moves_up and not agent.leader else 0):
        other = tables.agents[place_of(keys[slot])]
        news = SPREAD_TIME if other.role == ACTIVE and other.stalled > REACTION_TIME else 0.0
        if other.packed:
            news = other.spreading - min(dt, SPREAD_TIME / NEWS_DEPTH)
        news *= other.prey_row != agent.row  # Its chasers would only come after it again.
        if news > seconds and is_within(agent, other, BOW_WAVE) and share_a_goal(agent, other):
            seconds = news
    return seconds
