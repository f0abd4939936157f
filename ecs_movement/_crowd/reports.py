"""After the move: what holds each body up, for the progress tracker to judge."""

import math

from ecs_movement._crowd.agents import is_under_way, run_before, settle, share_a_goal, view_of_agent
from ecs_movement._crowd.bypass import needs_bypass, rejoin_queue
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import finds_place, passes_by, spreading
from ecs_movement._crowd.sleep import note_rest
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, Agent, CrowdState, CrowdTables
from ecs_movement._crowd.tuning import CRAWL, HOLDUP_TIME, MARGIN, MEMORY_TIME, TOUCHING
from ecs_movement._crowd.veering import go_together
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, FAR_AHEAD, prefetch, prefetch_shared
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._orders.progress import wait_in_queue
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import FOLLOW, IDLE, MARCH, ON_TARGET, Unit, goal_moves, has_goal
from ecs_movement._walls.view import MapView


@kernel
def report(start: int, stop: int, dt: float, map_view: MapView, tables: CrowdTables) -> None:
    for place in range(start, stop):
        soon = tables.agents[min(place + 4 * AHEAD, stop - 1)].row
        prefetch_shared(tables.units, soon)
        prefetch(tables.states, soon)
        prefetch(tables.holdups, soon)
        prefetch_shared(tables.signals, soon)
        prefetch_shared(tables.progresses, soon)
        prefetch(tables.agents, place + FAR_AHEAD)
        agent = tables.agents[place]
        row = agent.row
        unit, state, holdup = tables.units[row], tables.states[row], tables.holdups[row]
        state.spreading = spreading(tables, place, dt) if agent.packed else 0.0
        if state.spreading > 0.0:  # Moving up for a newcomer is not leaving the pack.
            state.packed_at = max(state.packed_at, agent.way_left)
        state.intruded = agent.leader != 0 and unit.order == IDLE and _is_intruded(tables, place)
        # Attached bodies never sleep: they can be detached, and then collide, without moving.
        if not (has_goal(unit) or tables.filters[row].family):
            note_rest(agent, unit, state, tables.rests[row])
        state.waiting = 0.0
        if agent.leader and tables.anchors[row].row != NOBODY:
            state.waiting = _share_to_wait(tables, place)
        state.search_due = max(state.search_due - dt, 0.0) * has_goal(unit)
        if not has_goal(unit) or agent.speed == 0.0:
            state.delay, state.no_way, state.cut_off = 0.0, False, False
            continue
        if agent.patterned:
            continue
        holdup.bodies |= agent.hindered or state.veer != 0.0
        _note_delay(agent, unit, state, dt)
        holdup.cut_off = state.cut_off
        if agent.stalled > HOLDUP_TIME and not (state.cut_off or holdup.threat):
            wait_in_queue(tables.progresses[row], _queue_waited(tables, place), dt)
        signal, was_packed = tables.signals[row], state.packed
        besieges = unit.order == FOLLOW and unit.braking_room == 0.0  # Its prey stands still.
        reached = signal.reached or (besieges and not agent.escorting and is_at_goal(unit))
        if reached:
            moves_on = goal_moves(unit) and not besieges
            state.packed = not (moves_on or agent.airborne)
        elif not (state.packed or signal.passes) and agent.way_left < NO_GOAL:
            holdup.no_way, view = state.no_way, view_of_agent(map_view, agent)
            is_stalled = agent.stalled > HOLDUP_TIME and not agent.detouring
            if holdup.bodies or holdup.no_way or is_stalled:
                _look_for_place(view, tables, place, dt)
            if agent.still_for > HOLDUP_TIME:
                rejoin_queue(tables, place)
            if state.search_due == 0.0 and not state.packed:
                agent.wants_bypass = needs_bypass(view, tables, place)
                if agent.wants_bypass:
                    tables.summary[0].bypasses = True
        if state.packed and not was_packed:
            settle(unit, state, tables.chases[row], reached)
        holdup.packed |= state.packed and not reached
        # Any step may bring it in range of a building. If the chase goes on, so does the body.
        if besieges and not agent.escorting and tables.chases[row].outlined:
            settle(unit, state, tables.chases[row], True)


@inlined
def _is_intruded(tables: CrowdTables, place: int) -> bool:
    agent, keys = tables.agents[place], tables.neighbours[place]
    dx, dy = agent.goal_x - agent.x, agent.goal_y - agent.y
    gap, intruded = length(dx, dy), False
    for slot in range(agent.count if gap > agent.radius * (MARGIN - 1.0) else 0):
        other = tables.agents[place_of(keys[slot])]
        run = run_before(agent.x, agent.y, dx / gap, dy / gap, other, agent.radius)
        intruded |= run < gap and other.leader != agent.leader
    return intruded


@inlined
def _note_delay(agent: Agent, unit: Unit, state: CrowdState, dt: float) -> None:
    lost = 0.0
    if agent.hindered and agent.role == ACTIVE and not agent.yielding:
        onward = (unit.x - agent.x) * agent.wanted_x + (unit.y - agent.y) * agent.wanted_y
        lost = 1.0 - onward / max(squared(agent.wanted_speed) * dt, 1e-300)
    delay = state.delay + (lost - state.delay) * min(dt / MEMORY_TIME, 1.0)
    state.delay = min(delay, 1.0) if delay > ON_TARGET else 0.0


@inlined
def _look_for_place(view: MapView, tables: CrowdTables, place: int, dt: float) -> None:
    """A body that is held up may be near enough to its goal."""
    agent = tables.agents[place]
    unit, state = tables.units[agent.row], tables.states[agent.row]
    if agent.airborne or has_next_waypoint(unit, tables.courses[agent.row]):
        tables.holdups[agent.row].packed = passes_by(tables, place, dt)
    elif unit.order != MARCH:
        state.packed = finds_place(view, tables, place)


@inlined
def _queue_waited(tables: CrowdTables, place: int) -> float:
    """The least time on the clock of any neighbour that it waits for.

    Those are its own team's older orders, which must come to an end, and those in front of it that
    go its way. A chase may never end, so it is no older order.
    """
    agent, keys, least = tables.agents[place], tables.neighbours[place], math.inf
    by_pack = agent.way_left < 2.0 * agent.pack_radius
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        if other.waited >= least or other.team != agent.team or other.endless > agent.endless:
            continue
        if share_a_goal(agent, other):
            waits = by_pack or other.way_left < agent.way_left
        else:
            ahead = (other.x - agent.x) * agent.wanted_x + (other.y - agent.y) * agent.wanted_y
            waits = other.priority <= agent.priority and other.prey_row == NOBODY
            waits = waits or (ahead > 0.0 and go_together(agent, other, 1.0))
        least = other.waited if waits else least
    return least


@inlined
def _share_to_wait(tables: CrowdTables, place: int) -> float:
    """Formations that walked on into each other would tangle, so the one behind keeps a gap."""
    agent, keys, gap = tables.agents[place], tables.neighbours[place], math.inf
    own = tables.units[tables.anchors[agent.row].row]
    for slot in range(agent.count if is_under_way(own) and not agent.airborne else 0):
        other = tables.agents[place_of(keys[slot])]
        if other.leader in (0, agent.leader) or other.team != agent.team:
            continue
        theirs, x, y = tables.units[tables.anchors[other.row].row], own.heading_x, own.heading_y
        ahead, left = in_frame(other.x - agent.x, other.y - agent.y, x, y)
        x, y, reach = x + theirs.heading_x, y + theirs.heading_y, agent.radius + other.radius
        leads = length(x, y) > 1.0 and (theirs.x - own.x) * x + (theirs.y - own.y) * y > 0.0
        # Of those that stand, the oldest never waits, or a ring of them could wait for ever.
        leads &= theirs.speed > CRAWL * theirs.top_speed or other.leader < agent.leader
        if leads and is_under_way(theirs) and abs(left) < TOUCHING * reach:
            gap = min(gap, ahead - reach)
    return min(max(1.0 - gap / max(HOLDUP_TIME * own.top_speed, ON_TARGET), 0.0), 1.0)
