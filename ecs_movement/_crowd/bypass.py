"""Plans round bodies that will not make way, and follows that plan in place of the map's.

The search is A* on `lattice.py`, from every free point of the goal back to the body. So it also
finds the nearest place in range that is not taken, and it ends at once if there is none.
"""

import math

import numpy as np

from ecs_movement._crowd.agents import (
    covers_goal,
    is_within,
    share_a_goal,
    stays_put,
    view_of_agent,
)
from ecs_movement._crowd.lattice import (
    SIDE,
    Lattice,
    add_obstacle,
    begin_search,
    is_clear,
    new_lattice,
    offer_disc,
    offer_outline,
    spread_from,
    take_nearest,
)
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.right_of_way import blocks_prey
from ecs_movement._crowd.tables import ACTIVE, RESTING, Agent, Bypass, CrowdTables
from ecs_movement._crowd.tuning import (
    BESIDE,
    BYPASS_DELAY,
    BYPASS_INTERVAL,
    IDLE_DELAY,
    NODES_PER_TICK,
    PACK_SLACK,
)
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Rows
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.motion import goal_distance, is_at_goal
from ecs_movement._movers.polylines import Polylines, Vertex, parse_lines
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._navigation.approach import safe_speed
from ecs_movement._navigation.tuning import GOAL_DRIFT
from ecs_movement._store.feature import Arrays, Feature, saved_array
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.columns import DETOURING, FOLLOW, ON_TARGET, Detour, Unit, has_goal, meet
from ecs_movement._units.tiers import Tiers
from ecs_movement._walls.queries import fits, is_map, nearest_free, sees, view_to_plan
from ecs_movement._walls.shapes import PlacedShape
from ecs_movement._walls.view import MapView

MOST_CORNERS = 256
_CALL_NODES = 300  # What the call for a search costs, in nodes.
_COARSE = 3.0  # In radii: the lattice's pitch, when a pitch of one radius does not reach.


class Bypasses(Feature, saved_as="bypasses"):
    """Shares out the searches, so that a jam makes no long frame."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.in_use = False  # Some body may have searched recently.
        self._table, self._pool = store.table(Bypass), store.feature(Polylines)
        self._pool.holders.append(self._table)
        self._debt = 0  # Nodes visited beyond the budget, which later ticks make up for.
        self._lattice: Lattice | None = None

    def lattice(self, tables: CrowdTables) -> Lattice:
        if self._lattice is None or self._lattice.agents is not tables.agents:
            self._lattice = (self._lattice or new_lattice())._replace(agents=tables.agents)
        return self._lattice

    def forget(self, row: int) -> None:
        if self._table.fields.age[row]:
            self._table.array[row] = self.store.table(Detour).array[row] = 0

    def follow(self, tables: CrowdTables, rows: Ints, dt: float) -> None:
        store, vertices = self.store, self._pool.vertices.rows
        follow_bypasses(view_of_tick(store), tables, vertices, store.feature(Tiers).due(rows), dt)
        self.in_use = bool(self._table.array["age"][: store.row_count].any())

    def plan(self, tables: CrowdTables, altitudes: list[tuple[int, int]]) -> None:
        self._debt = max(self._debt - NODES_PER_TICK, 0)
        if not altitudes:
            return
        store, agents, corners = self.store, np.asarray(tables.agents), np.empty((MOST_CORNERS, 2))
        places = store.scratch_rows[: list_requests(altitudes[-1][1], tables, store.scratch_rows)]
        ages = self._table.array["age"][agents["row"][places]]
        waited = np.where(ages > 0.0, ages, np.inf)
        for place in places[np.lexsort((agents["entity"][places], -waited))].tolist():
            if self._debt >= NODES_PER_TICK:
                break
            altitude = next(span for span in altitudes if place < span[1])
            count, visited = plan_bypass(
                view_of_tick(store),
                tables,
                self.lattice(tables),
                store.table(PlacedShape).rows,
                self._pool.vertices.rows,
                place,
                *altitude,
                corners,
            )
            self._pool.add(self._table, agents["row"][[place]], np.array([count]), corners[:count])
            self._debt, self.in_use = self._debt + visited + _CALL_NODES, True

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        if not (self._debt or self._table.array["count"][rows].any()):
            return {}, {}
        return {}, self._pool.export_lines(self._table, rows) | {
            "debt": np.array([self._debt], np.int64)
        }

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> tuple[int, Ints, Points]:
        debt = int(saved_array(cache, "debt", np.int64, 1)[0])
        return min(max(debt, 0), 10**6), *parse_lines(cache, count)

    def restore(self, parsed: tuple[int, Ints, Points] | None, rows: Ints) -> None:
        self.in_use, bypasses = True, self._table.array
        if parsed is not None:
            self._debt = parsed[0]
            self._pool.add(self._table, rows, *parsed[1:])
        bypasses["index"][rows[bypasses["index"][rows] >= bypasses["count"][rows]]] = 0


@kernel
def follow_bypasses(
    map_view: MapView, tables: CrowdTables, vertices: Rows[Vertex], rows: Ints, dt: float
) -> None:
    """Write the Detour of each body that has a bypass."""
    for row in rows:
        unit, bypass, detour = tables.units[row], tables.bypasses[row], tables.detours[row]
        if bypass.age == 0.0:
            continue
        bypass.age = min(bypass.age + dt, 1e9)
        view = view_to_plan(map_view, tables.colliders[row])
        radius, walled = tables.colliders[row].radius, _is_walled(view, tables, row)
        if not walled:
            detour.active, detour.length, detour.to_aim = False, 0.0, 0.0
        drift = length(unit.goal_x - bypass.goal_x, unit.goal_y - bypass.goal_y)
        if (
            not has_goal(unit)
            or drift > radius + GOAL_DRIFT * goal_distance(unit)
            or is_at_goal(unit)
        ):
            bypass.count, bypass.no_way = 0, False
        if bypass.count and not _keep_aim(view, unit, bypass, vertices, radius, walled, dt):
            bypass.count = 0
        if not bypass.count:
            bypass.index = 0
            if bypass.age > 3.0 * BYPASS_INTERVAL:
                bypass.age, bypass.no_way = 0.0, False
            continue
        aim = vertices[bypass.start + bypass.index]
        dx, dy = aim.x - unit.x, aim.y - unit.y
        detour.to_aim = max(length(dx, dy), ON_TARGET)
        detour.active, detour.parks, detour.length = True, False, detour.to_aim + aim.to_end
        speed = min(
            cruise_speed(unit), detour.to_aim / dt, math.sqrt(2.0 * unit.braking * detour.to_aim)
        )
        if walled and detour.to_aim > ON_TARGET:
            speed = safe_speed(view, unit, radius, dx, dy, dt)
        detour.vx, detour.vy = dx * speed / detour.to_aim, dy * speed / detour.to_aim
        tables.holdups[row].path = DETOURING


@inlined
def _is_walled(view: MapView, tables: CrowdTables, row: int) -> bool:
    return is_map(view) and not tables.colliders[row].flying


@inlined
def _keep_aim(
    view: MapView,
    unit: Unit,
    bypass: Bypass,
    vertices: Rows[Vertex],
    radius: float,
    walled: bool,
    dt: float,
) -> bool:
    """Move on from a corner once the body is by it. False if the bypass is over, or lost."""
    aim = vertices[bypass.start + bypass.index]
    to_aim = length(aim.x - unit.x, aim.y - unit.y)
    if bypass.index == bypass.count - 1:
        on_goal = aim.x == bypass.goal_x and aim.y == bypass.goal_y
        if to_aim <= (radius if on_goal else 0.01 * radius):
            return False
    else:
        after = vertices[bypass.start + bypass.index + 1]
        past = (unit.x - aim.x) * (after.x - aim.x) + (unit.y - aim.y) * (after.y - aim.y) > 0.0
        near = to_aim <= (3.0 if past else 0.75) * radius + abs(unit.speed) * dt
        if near and (not walled or sees(view, unit.x, unit.y, after.x, after.y, 0.5 * radius)):
            bypass.index += 1
            return True
    return not walled or sees(view, unit.x, unit.y, aim.x, aim.y, 0.1 * radius)


@inlined
def needs_bypass(tables: CrowdTables, place: int) -> bool:
    """Whether a body that is held up should search for a way round.

    It should if a neighbour will not move for it, or if one with the same goal has had to search.
    """
    agent, keys = tables.agents[place], tables.neighbours[place]
    unit, bypass = tables.units[agent.row], tables.bypasses[agent.row]
    searches = tables.summary[0].searches
    if searches and (bypass.no_way or 0.0 < bypass.age < BYPASS_INTERVAL):
        return bypass.age >= BYPASS_INTERVAL
    if agent.stalled < BYPASS_DELAY or agent.yielding or not agent.avoids:
        return False
    if searches and bypass.count and length(agent.vx, agent.vy) > 0.3 * agent.speed:
        return False
    for slot in range(agent.count if searches or tables.summary[0].obstacles else 0):
        other = tables.agents[place_of(keys[slot])]
        knows = searches and not bypass.count and share_a_goal(agent, other)
        knows = knows and (
            tables.bypasses[other.row].count > 0 or tables.bypasses[other.row].no_way
        )
        if (
            (knows or _is_obstacle(agent, unit, other))
            and other.row != agent.prey_row
            and is_within(agent, other, BESIDE)
        ):
            return True
    return False


@inlined
def _is_obstacle(agent: Agent, unit: Unit, other: Agent) -> bool:
    if other.row == agent.row or other.row == agent.prey_row:
        return False
    if stays_put(other, agent) or blocks_prey(other, agent):
        return True
    if other.team != agent.team and other.stalled > BYPASS_DELAY:
        return not share_a_goal(agent, other)
    if agent.escorting:
        in_range = other.role == RESTING and not other.packed
        return agent.needs_range and in_range and other.prey_row == agent.prey_row
    if other.packed and share_a_goal(agent, other):  # They may be pushed, but not out of range.
        return 0.0 < unit.goal_radius < agent.pack_radius
    if unit.goal_radius > 0.0 and other.stalled > BYPASS_DELAY and share_a_goal(agent, other):
        return other.way_left < min(agent.way_left, unit.goal_radius + 4.0 * agent.radius)
    return other.role == RESTING and agent.still_for > IDLE_DELAY and other.vx == other.vy == 0.0


@kernel
def list_requests(count: int, tables: CrowdTables, places: Ints) -> int:
    found = 0
    for place in range(count):
        bypass = tables.bypasses[tables.agents[place].row]
        places[found] = place
        found += bypass.wanted
        bypass.wanted = False
    return found


@kernel
def plan_bypass(
    map_view: MapView,
    tables: CrowdTables,
    lattice: Lattice,
    outlines: Rows[PlacedShape],
    vertices: Rows[Vertex],
    place: int,
    first: int,
    end: int,
    corners: Points,
) -> tuple[int, int]:
    """Search among the agents from `first` to `end`. Returns the counts of corners and of nodes."""
    agent, window = tables.agents[place], lattice.window[0]
    unit, bypass = tables.units[agent.row], tables.bypasses[agent.row]
    view, chase = view_of_agent(map_view, agent), tables.chases[agent.row]
    outlined = unit.order == FOLLOW and chase.outlined
    bypass.goal_x, bypass.goal_y, bypass.age, bypass.index = unit.goal_x, unit.goal_y, ON_TARGET, 0
    bypass.no_way, lasting, visited = False, False, (end - first) // 16
    for pitch in (agent.radius, _COARSE * agent.radius):
        if agent.way_left - unit.goal_radius > 0.7 * SIDE * pitch and pitch == agent.radius:
            continue
        middle = min(0.5, 0.35 * SIDE * pitch / max(goal_distance(unit), ON_TARGET))
        x = agent.x + middle * (unit.goal_x - agent.x)
        y = agent.y + middle * (unit.goal_y - agent.y)
        begin_search(lattice, x, y, pitch, agent.radius, _is_walled(view, tables, agent.row))
        window.aim_x, window.aim_y, window.greed = agent.x, agent.y, 1.0
        exact, lasting = _set_out(view, tables, lattice, place, first, end, outlined)
        if outlined:
            offer_outline(
                view,
                lattice,
                outlines[agent.prey_row],
                vertices,
                0.0 if chase.hidden else chase.radius - chase.overlap,
            )
        index = _search(view, lattice, agent)
        visited += window.visited
        if index != NOBODY:
            return _pull_string(view, lattice, agent, unit, index, exact, corners), visited
        if not window.overflows:
            break
    bypass.no_way = lasting
    return 0, visited


@inlined
def _set_out(
    view: MapView,
    tables: CrowdTables,
    lattice: Lattice,
    place: int,
    first: int,
    end: int,
    outlined: bool,
) -> tuple[bool, bool]:
    """Add the obstacles and the goal's nodes.

    Returns whether the way ends on the very goal, and whether all the obstacles are there to stay.
    """
    agent, window = tables.agents[place], lattice.window[0]
    unit = tables.units[agent.row]
    x, y, radius = unit.goal_x, unit.goal_y, unit.goal_radius
    lasting, own_filter = True, tables.filters[agent.row]
    for other_place in range(first, end):
        other = tables.agents[other_place]
        if _is_obstacle(agent, unit, other) and meet(own_filter, tables.filters[other.row]):
            add_obstacle(lattice, other_place)
            lasting &= other.role != ACTIVE or other.prey_row == agent.row
            if stays_put(other, agent) and not other.packed and covers_goal(agent, unit, other):
                # Touching it will do.
                x, y, radius = other.x, other.y, 1.05 * (agent.radius + other.radius)
    if outlined:
        return False, lasting
    if radius == 0.0 and agent.pack_radius > 0.0:
        offer_disc(view, lattice, x, y, agent.pack_radius + PACK_SLACK * agent.radius, True, 0.0)
        return False, lasting
    beyond = length(x - agent.x, y - agent.y) - 0.7 * SIDE * window.pitch
    if beyond > radius:  # The goal is off the lattice: any way to its near side will do.
        radius = beyond
    offer_disc(view, lattice, x, y, radius, False, 0.0)
    if window.queued or radius > agent.radius:
        return False, lasting
    buried = window.walled and not fits(view, x, y, agent.radius)
    if buried:
        x, y = nearest_free(view, x, y, agent.radius, SIDE * agent.radius)
    offer_disc(view, lattice, x, y, 1.5 * window.pitch, True, 1.0)
    return not buried, lasting


@inlined
def _search(view: MapView, lattice: Lattice, agent: Agent) -> int:
    """The node from which the body can set off, or NOBODY."""
    while True:
        index = take_nearest(lattice)
        if index == NOBODY:
            return NOBODY
        node = lattice.nodes[index]
        near = length(node.x - agent.x, node.y - agent.y) < 1.5 * lattice.window[0].pitch
        if near and is_clear(view, lattice, agent.x, agent.y, node.x, node.y, 0.7):
            return index
        spread_from(view, lattice, index)


@inlined
def _pull_string(
    view: MapView,
    lattice: Lattice,
    agent: Agent,
    unit: Unit,
    index: int,
    exact: bool,
    corners: Points,
) -> int:
    """Write the path's corners, skipping each node that a straight line can. Returns how many."""
    count, x, y = 0, agent.x, agent.y
    while count < len(corners) - 1:
        node = lattice.nodes[index]
        if node.parent != NOBODY:
            after, index = lattice.nodes[node.parent], node.parent
            if is_clear(view, lattice, x, y, after.x, after.y, 1.0):
                continue
        x, y = node.x, node.y
        corners[count, 0], corners[count, 1], count = x, y, count + 1
        if node.parent == NOBODY:
            corners[count, 0], corners[count, 1] = unit.goal_x, unit.goal_y
            return count + exact
    return count
