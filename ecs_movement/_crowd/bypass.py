"""When a body looks for a way round other bodies, and how many such searches a tick allows."""

from functools import cached_property

import numpy as np

from ecs_movement._crowd.agents import is_within, obeys_map, share_a_goal
from ecs_movement._crowd.bypass_search import MOST_VERTICES, Work, is_obstacle, plan_bypasses
from ecs_movement._crowd.lattice import Lattice, new_lattice
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import Agent, CrowdTables
from ecs_movement._crowd.tuning import BESIDE, HOLDUP_TIME, NODES_PER_TICK, QUEUEING
from ecs_movement._crowd.veering import go_together
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.polylines import Polylines
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.tables import forget
from ecs_movement._store.feature import Arrays, Feature, saved_array
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.columns import STATION, keeps_station
from ecs_movement._walls.shapes import PlacedShape
from ecs_movement._walls.view import NO_MAP, MapView

_CALL_NODES = 300  # What the call for a search costs, in nodes.


class Bypasses(Feature, saved_as="bypasses"):
    """Shares out the searches, so that a jam makes no long frame."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._debt = 0  # Nodes visited beyond the budget, which later ticks make up for.

    @cached_property
    def lattice(self) -> Lattice:
        return new_lattice()

    def plan(self, tables: CrowdTables, rows: Ints, count: int) -> None:
        """Serve those of the first `count` agents that ask. `rows` are all the bodies."""
        store, self._debt = self.store, max(self._debt - NODES_PER_TICK, 0)
        while count and self._debt < NODES_PER_TICK:
            place = first_in_turn(tables.agents, count)
            if place == NOBODY:
                break
            store.feature(Navigator).may_bypass, pool = True, store.feature(Polylines)
            if pool.spare() < MOST_VERTICES:
                pool.make_room(MOST_VERTICES)
            lines = pool.state.rows, pool.vertices.rows, store.table(PlacedShape).rows
            view = NO_MAP if tables.agents[place].flying else view_of_tick(store)
            work = Work(self.lattice, *lines, rows, count)
            self._debt += _CALL_NODES + plan_bypasses(view, tables, work, place)

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        return {}, {"debt": np.array([self._debt], np.int64)} if self._debt else {}

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> int:
        return min(max(int(saved_array(cache, "debt", np.int64, 1)[0]), 0), 10**6)

    def restore(self, parsed: int | None, rows: Ints) -> None:
        self._debt = parsed or 0


@inlined
def needs_bypass(view: MapView, tables: CrowdTables, place: int) -> bool:
    """It does if it is stopped by something that will not move, or is in a queue among walls.

    It then searches again and again until it is past, so a detour ends when its cause goes.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    unit, state = tables.units[agent.row], tables.states[agent.row]
    if agent.airborne or not agent.avoids:
        return False
    if state.cut_off or (agent.detouring and tables.detours[agent.row].is_bypass):
        return True
    if state.delay > QUEUEING and obeys_map(view, agent) and not keeps_station(unit):
        by_goal = agent.way_left < 2.0 * agent.pack_radius + unit.goal_radius + agent.sight
        if not by_goal and (agent.detouring or agent.jammed):
            return True
    if agent.stalled < HOLDUP_TIME or agent.yielding:
        return False
    for slot in range(agent.count):
        other = tables.agents[place_of(keys[slot])]
        if is_within(agent, other, BESIDE) and (
            is_obstacle(view, tables, agent, other) or (other.no_way and other.team == agent.team)
        ):
            return True
    return tables.holdups[agent.row].threat or unit.order == STATION


@inlined
def rejoin_queue(tables: CrowdTables, place: int) -> None:
    """End a bypass round a queue, if it has led into one that stands still.

    Its length is not measured like the shared path's. A body at the back could therefore outrank
    one in the door, and the two would wedge.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    path = tables.paths[agent.row]
    for slot in range(agent.count if path.is_bypass and not path.pinned else 0):
        other = tables.agents[place_of(keys[slot])]
        on_shared_path = other.detouring and not tables.detours[other.row].is_bypass
        queues = share_a_goal(agent, other) and go_together(agent, other, 1.0)
        if on_shared_path and queues and is_within(agent, other, BESIDE):
            forget(path)


@kernel
def first_in_turn(agents: Rows[Agent], count: int) -> int:
    """Of those that ask, the place of the one held up longest, or NOBODY."""
    first, longest = NOBODY, (-1.0, 0)
    for place in range(count):
        agent = agents[place]
        if agent.wants_bypass and (agent.stalled, agent.entity) > longest:
            first, longest = place, (agent.stalled, agent.entity)
    return first
