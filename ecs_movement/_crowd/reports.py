"""After the move: what holds each body up, for the progress tracker to judge."""

import math

from ecs_movement._crowd.agents import share_a_goal, view_of_agent
from ecs_movement._crowd.bypass import needs_bypass
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import (
    finds_place,
    may_find_place,
    passes_by,
    spreading,
    stands_in_door,
)
from ecs_movement._crowd.sleep import note_rest
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, Agent, CrowdState, CrowdTables
from ecs_movement._crowd.tuning import BYPASS_DELAY, DELAY_MEMORY, JAM_TIME, QUEUEING
from ecs_movement._crowd.veering import go_together
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, FAR_AHEAD, prefetch
from ecs_movement._movers.motion import goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import ONCE
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import (
    FOLLOW,
    MARCH,
    ON_TARGET,
    ROUTE,
    STATION,
    Unit,
    goal_moves,
    has_goal,
)
from ecs_movement._walls.view import MapView


@kernel
def report(start: int, stop: int, dt: float, map_view: MapView, tables: CrowdTables) -> None:
    for place in range(start, stop):
        soon = tables.agents[min(place + 4 * AHEAD, stop - 1)].row
        prefetch(tables.units, soon)
        prefetch(tables.states, soon)
        prefetch(tables.holdups, soon)
        prefetch(tables.signals, soon)
        prefetch(tables.agents, place + FAR_AHEAD)
        agent = tables.agents[place]
        row = agent.row
        unit, state, holdup = tables.units[row], tables.states[row], tables.holdups[row]
        state.spreading = spreading(tables, place, dt) if agent.packed else 0.0
        state.in_door = False
        if state.spreading > 0.0:  # Moving up for a newcomer is not leaving the pack.
            state.packed_at = max(state.packed_at, agent.way_left)
            state.in_door = stands_in_door(view_of_agent(map_view, agent), tables, place)
        # Attached bodies never sleep: they can be detached, and then collide, without moving.
        if not (has_goal(unit) or tables.filters[row].family):
            note_rest(agent, unit, state, tables.rests[row])
        state.search_due = max(state.search_due - dt, 0.0) * has_goal(unit)
        if not has_goal(unit) or agent.speed == 0.0:
            state.delay, state.no_way, state.cut_off = 0.0, False, False
            continue
        if unit.patterned and flies_pattern(unit, tables.flights[row]):
            continue
        holdup.bodies = agent.hindered or state.veer != 0.0
        _note_delay(agent, unit, state, dt)
        progress = tables.progresses[row]
        if state.cut_off:  # Neither edging up nor a queue gets it anywhere.
            progress.best = min(progress.best, agent.way_left)
        elif agent.stalled > JAM_TIME:
            progress.waited = min(progress.waited, _queue_waited(tables, place) + dt)
        signal, was_packed = tables.signals[row], state.packed
        besieges = unit.order == FOLLOW and unit.braking_room == 0.0  # Its prey stands still.
        reached = signal.reached or (besieges and not agent.escorting and is_at_goal(unit))
        if reached:
            moves_on = goal_moves(unit) and not besieges
            state.packed = not (moves_on or agent.airborne or unit.awaits_members)
        elif not (state.packed or signal.passes) and agent.way_left < NO_GOAL:
            holdup.no_way, view = state.no_way, view_of_agent(map_view, agent)
            if holdup.bodies or holdup.no_way or (agent.stalled > JAM_TIME and not agent.detouring):
                _look_for_place(view, tables, place, dt)
            is_held = agent.stalled >= BYPASS_DELAY or state.delay > QUEUEING or state.has_bypass
            if (is_held or state.cut_off) and state.search_due == 0.0 and not state.packed:
                agent.wants_bypass = needs_bypass(view, tables, place)
                if agent.wants_bypass:
                    tables.summary[0].bypasses = True
        if state.packed and not was_packed:
            state.packed_at, state.range = goal_distance(unit), unit.goal_radius * reached
        holdup.packed |= state.packed and not reached


@inlined
def _note_delay(agent: Agent, unit: Unit, state: CrowdState, dt: float) -> None:
    lost = 0.0
    if agent.hindered and agent.role == ACTIVE and not agent.yielding:
        onward = (unit.x - agent.x) * agent.wanted_x + (unit.y - agent.y) * agent.wanted_y
        lost = 1.0 - onward / max(squared(agent.wanted_speed) * dt, 1e-300)
    delay = state.delay + (lost - state.delay) * min(dt / DELAY_MEMORY, 1.0)
    state.delay = min(delay, 1.0) if delay > ON_TARGET else 0.0


@inlined
def _look_for_place(view: MapView, tables: CrowdTables, place: int, dt: float) -> None:
    """A body that is held up may be near enough to its goal."""
    agent = tables.agents[place]
    unit, state = tables.units[agent.row], tables.states[agent.row]
    if agent.airborne or (
        unit.order == ROUTE and has_next_waypoint(unit, tables.courses[agent.row])
    ):
        tables.holdups[agent.row].packed = passes_by(tables, place, dt)
    elif unit.order != MARCH:
        state.packed = may_find_place(agent, unit, tables.summary[0].largest) and finds_place(
            view, tables, place
        )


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
        if other.waited >= least or other.team != agent.team:
            continue
        if _may_never_end(tables, other) and not _may_never_end(tables, agent):
            continue
        if share_a_goal(agent, other):
            waits = by_pack or other.way_left < agent.way_left
        else:
            ahead = (other.x - agent.x) * agent.wanted_x + (other.y - agent.y) * agent.wanted_y
            waits = other.priority <= agent.priority and other.prey_row == NOBODY
            waits = waits or (ahead > 0.0 and go_together(agent, other))
        least = other.waited if waits else least
    return least


@inlined
def _may_never_end(tables: CrowdTables, agent: Agent) -> bool:
    """Such a body's clock can be set back for ever, so others must not copy it."""
    unit = tables.units[agent.row]
    repeats = unit.patterned and flies_pattern(unit, tables.flights[agent.row])
    repeats |= unit.order == ROUTE and tables.courses[agent.row].ending != ONCE
    return repeats or agent.escorting or unit.order == STATION
