"""Turns the velocity that each body wants into one that keeps clear of its neighbours.

It takes the nearest velocity that `half_planes.py` allows. That alone stalls in any symmetric
meeting, so a body that is held up also veers to one side.
"""

from ecs_movement._crowd.agents import is_within, stops_at, view_of_agent
from ecs_movement._crowd.half_planes import heed_bodies, heed_walls, weigh_planes
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import keeps_place
from ecs_movement._crowd.shunting import drive_among_bodies
from ecs_movement._crowd.solver import (
    PLANES,
    WALL_PLANES,
    HalfPlanes,
    excluding,
    least_unsafe,
    nearest_allowed,
)
from ecs_movement._crowd.tables import (
    ACTIVE,
    NO_GOAL,
    RESTING,
    Agent,
    CrowdState,
    CrowdTables,
    gears_of,
)
from ecs_movement._crowd.tuning import (
    COMMITTED_VEER,
    CONFINED_VEER,
    CRAWL,
    CRUSHED,
    FLOWING_HORIZONS,
    HOLDUP_TIME,
    LONG_WAIT,
    MEMORY_TIME,
    REACTION_TIME,
    ROOM_TO_TURN,
    SLOWED,
)
from ecs_movement._crowd.veering import (
    bear_aside,
    should_keep_right,
    update_lane,
    update_veer,
    urge_to_veer,
)
from ecs_movement._crowd.yielding import choose_way
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.lanes import lowest_bit
from ecs_movement._kernels.prefetch import AHEAD, FAR_AHEAD, prefetch, prefetch_shared
from ecs_movement._kernels.records import scratch
from ecs_movement._movers.abilities import can_pivot, tightest_circle, turns_at_once
from ecs_movement._movers.wanted_velocity import set_safe
from ecs_movement._navigation.gears import shunt_among_walls
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import (
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    STATION,
    Unit,
    has_goal,
    keeps_station,
)
from ecs_movement._walls.queries import is_map
from ecs_movement._walls.view import MapView


@kernel
def avoid(start: int, stop: int, dt: float, map_view: MapView, tables: CrowdTables) -> None:
    agents = tables.agents
    for place in range(start, stop):
        soon = agents[min(place + AHEAD, stop - 1)].row
        prefetch(tables.units, soon)
        prefetch(tables.velocities, soon)
        prefetch(tables.states, soon)
        prefetch(agents, place + FAR_AHEAD)
        if is_map(map_view):
            prefetch_shared(tables.walls, soon)
        agent = agents[place]
        if not agent.due:
            continue
        unit, state = tables.units[agent.row], tables.states[agent.row]
        view = view_of_agent(map_view, agent)
        if agent.packed and has_goal(unit):
            state.packed = keeps_place(tables, place)
        vx, vy = choose_way(view, tables, place, dt)
        if not agent.avoids:
            if not can_pivot(unit):
                shunt_among_walls(view, gears_of(tables), agent.row, dt)
            if agent.stalled > 0.0:
                _note_jam(agent, unit, state, HOLDUP_TIME)
        elif vx != 0.0 or vy != 0.0:
            vx, vy = _find_safe(view, tables, place, vx, vy, dt)
        else:
            state.veer, state.two_way, tables.courses[agent.row].shunting = 0.0, 0.0, False
        if unit.tier:  # Its agent is filled in afresh for its followers' tier.
            tables.holdups[agent.row].bodies = agent.hindered
        if agent.stands and state.packed == agent.packed and length(vx, vy) <= ON_TARGET:
            own, course = tables.velocities[agent.row], tables.courses[agent.row]
            set_safe(unit, own, 0.0, 0.0, FORWARD)
            if unit.has_goal_heading and can_pivot(unit):  # It has its place, and only turns.
                set_safe(unit, own, course.facing_x, course.facing_y, ON_THE_SPOT)


@inlined
def _find_safe(
    view: MapView, tables: CrowdTables, place: int, vx: float, vy: float, dt: float
) -> tuple[float, float]:
    """The safe velocity for (vx, vy). It is set only if the mover should not go its own way."""
    agents, agent, keys = tables.agents, tables.agents[place], tables.neighbours[place]
    unit, state, on_map = tables.units[agent.row], tables.states[agent.row], is_map(view)
    planes, flows = scratch(HalfPlanes), _flows(agent, agents[place_of(keys[0])])
    two_way, left, right = heed_bodies(agent, agents, keys, dt, planes, flows)
    if on_map:
        update_lane(agent, tables.lanes[agent.row], left, right, dt)
    by_wall = on_map and heed_walls(tables.walls[agent.row], agent.reaction, planes)
    in_way = excluding(planes, vx, vy, 1e-9 * agent.speed) >> WALL_PLANES
    obstacle = place_of(keys[lowest_bit(in_way)]) if in_way else NOBODY  # The nearest.
    agent.hindered |= obstacle != NOBODY
    # In a jam, a veer would only undo a search that found a way out of a nook, or found none.
    is_led = agent.jammed and (agent.no_way or tables.paths[agent.row].pinned > 0)
    veers = agent.role == ACTIVE and not (state.yielding or is_led)
    state.two_way = max(agent.two_way - dt, two_way * (agent.role == ACTIVE), 0.0)
    if on_map and veers and state.two_way > 0.0 and should_keep_right(view, agent):
        state.veer = min(state.veer, -0.5 * CONFINED_VEER)

    safe_x, safe_y, urge = vx, vy, 0.0
    dodges = agent.hindered or abs(state.veer) > COMMITTED_VEER
    if dodges:
        to_x, to_y = bear_aside(vx, vy, state.veer) if veers else (vx, vy)
        # The wish is smoothed, and not the answer, which so stays safe. A queue must be brisk.
        ease = REACTION_TIME if state.two_way > 0.0 else agent.reaction
        is_smooth = flows or state.two_way > 0.0 or state.inherits_for > 0.0
        keep = max(1.0 - dt / ease, 0.0) * is_smooth
        if not turns_at_once(unit) and abs(unit.speed) < CRAWL * agent.speed:
            keep = min(keep, 1.0 - 2.0 * CRAWL)  # It would take a fainter wish as one to wait.
        wish_x, wish_y = to_x + keep * (agent.vx - to_x), to_y + keep * (agent.vy - to_y)
        safe_x, safe_y, unmet = nearest_allowed(planes, agent.speed, wish_x, wish_y)
        if unmet < PLANES:
            weigh_planes(agent, agents, keys, planes, flows)
            safe_x, safe_y = least_unsafe(planes, unmet, agent.speed, safe_x, safe_y)
        if obstacle != NOBODY and veers and not stops_at(agent, agents[obstacle]):
            kept = (safe_x * to_x + safe_y * to_y) / max(vx * vx + vy * vy, 1e-300)
            urge = urge_to_veer(agent, agents[obstacle], 1.0 - kept, by_wall, flows)

    # Two cases count as dodging though nobody is in the way: a veering loiter or attack, so that a
    # near miss is still a pass, and a member's step back to its slot, so that it does not turn.
    faces_away = vx * unit.heading_x + vy * unit.heading_y < 0.0
    dodges |= agent.patterned and state.veer != 0.0
    if dodges or (faces_away and keeps_station(unit) and turns_at_once(unit)):
        set_safe(unit, tables.velocities[agent.row], safe_x, safe_y, FORWARD)
    update_veer(agent, state, safe_x, safe_y, urge, dt)
    if not turns_at_once(unit):
        drive_among_bodies(view, tables, place, safe_x, safe_y, dt)
    # A vehicle that docks among its mates shunts to the end, or its loops would unsettle them.
    docks = unit.order == STATION and agent.way_left < ROOM_TO_TURN * tightest_circle(unit)
    if docks and not (can_pivot(unit) or agent.airborne) and (agent.hindered or agent.jammed):
        state.jammed = MEMORY_TIME
    elif agent.hindered:
        # In the open, veering does better, but for idle bodies, and vehicles that cannot veer.
        idle = obstacle != NOBODY and agents[obstacle].role == RESTING
        is_stiff = not can_pivot(unit) and (faces_away or abs(unit.speed) < CRAWL * agent.speed)
        delay = HOLDUP_TIME if idle or is_stiff else 2.0 * LONG_WAIT
        # By a wall veering is no help, so it is jammed once it is slowed or, in lanes, stopped.
        onward = agent.vx * agent.wanted_x + agent.vy * agent.wanted_y
        pace = CRAWL if agent.has_room and agent.detouring else SLOWED
        is_slowed = by_wall and onward < pace * agent.wanted_speed * agent.wanted_speed
        _note_jam(agent, unit, state, 0.0 if is_slowed else delay)
    return safe_x, safe_y


@inlined
def _flows(agent: Agent, nearest: Agent) -> bool:
    """Whether the body has no cause to stop soon: no goal, narrows, crush or oncoming traffic."""
    if agent.jammed or agent.two_way > 0.0 or not agent.has_room:
        return False
    is_far = FLOWING_HORIZONS * agent.sight < agent.way_left < NO_GOAL
    return is_far and agent.count > 0 and not is_within(agent, nearest, CRUSHED)


@inlined
def _note_jam(agent: Agent, unit: Unit, state: CrowdState, delay: float) -> None:
    """Mark a body as jammed once it has been held up for `delay` seconds."""
    if agent.role == ACTIVE and not agent.airborne:
        stalled = agent.stalled
        if agent.patterned or not has_goal(unit):  # It has no progress to time.
            is_stopped = not can_pivot(unit) and abs(unit.speed) < CRAWL * agent.wanted_speed
            stalled = LONG_WAIT if is_stopped else 2.0 * abs(state.veer) - HOLDUP_TIME
        if stalled > (min(delay, HOLDUP_TIME) if agent.jammed else delay):
            state.jammed = MEMORY_TIME
