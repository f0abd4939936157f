"""After the move: what holds each body up, for the progress tracker to judge."""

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
from ecs_movement._crowd.tables import NO_GOAL, CrowdTables
from ecs_movement._crowd.tuning import CONTESTED, OPEN_JAM_TIME, QUEUE_PAUSE
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, FAR_AHEAD, prefetch
from ecs_movement._movers.motion import goal_distance
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._units.columns import MARCH, ROUTE, goal_moves, has_goal
from ecs_movement._walls.view import MapView


@kernel
def report(start: int, stop: int, dt: float, map_view: MapView, tables: CrowdTables) -> None:
    for place in range(start, stop):
        soon = tables.agents[min(place + AHEAD, stop - 1)].row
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
        if not has_goal(unit) or agent.speed == 0.0:
            continue
        if unit.patterned and flies_pattern(unit, tables.flights[row]):
            continue
        holdup.bodies = agent.hindered or state.veer != 0.0
        in_queue = agent.jammed or agent.pack_radius > 0.0 or agent.stalled > OPEN_JAM_TIME
        flows = agent.stalled == 0.0 or (holdup.bodies and not in_queue)
        state.still_for = 0.0 if flows else _still_for(tables, place) + dt
        holdup.queueing = agent.stalled > state.still_for + dt and state.still_for < QUEUE_PAUSE
        signal, was_packed = tables.signals[row], state.packed
        if signal.reached:
            state.packed = not (goal_moves(unit) or agent.airborne or unit.awaits_members)
        elif not (state.packed or signal.passes) and agent.way_left < NO_GOAL:
            holdup.no_way = tables.summary[0].searches and tables.bypasses[row].no_way
            if holdup.bodies or holdup.no_way:
                _look_for_place(view_of_agent(map_view, agent), tables, place, dt)
        if state.packed and not was_packed:
            state.packed_at = goal_distance(unit)
        holdup.packed |= state.packed and not signal.reached


@inlined
def _look_for_place(view: MapView, tables: CrowdTables, place: int, dt: float) -> None:
    """A body that is held up may be near enough to its goal, or may need a way round."""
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
    if agent.stalled > 0.0 and not (state.packed or agent.airborne) and needs_bypass(tables, place):
        tables.bypasses[agent.row].wanted = tables.summary[0].bypasses = True


@inlined
def _still_for(tables: CrowdTables, place: int) -> float:
    """Seconds since the body's queue last moved: the least of its own and its neighbours' times."""
    agent, keys = tables.agents[place], tables.neighbours[place]
    least, by_pack = agent.still_for, agent.way_left < 2.0 * agent.pack_radius
    for slot in range(agent.count if agent.stalled > CONTESTED else 0):
        other = tables.agents[place_of(keys[slot])]
        # Those at the back may still be milling about while the front is wedged.
        behind = not by_pack and other.way_left > agent.way_left and share_a_goal(agent, other)
        if not behind and (other.prey_row < 0 or other.prey_row == agent.prey_row):
            least = min(least, other.queue_still_for)
    return least
