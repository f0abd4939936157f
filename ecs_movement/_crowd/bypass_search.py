"""Finds the quickest way among other bodies, and makes it a unit's path if that is worth it.

Bodies that will not make way are walls. Those in a queue are slow ground, as slow as they have
lately been (after van Toll, Cook and Geraerts, 2012), so a queue spills over to a free door.

The search is A* on `lattice.py`, from every free point of the goal back to the body. So it also
finds the nearest place in range that is not taken, and it can go on to serve others of that goal.
"""

import math
from typing import NamedTuple

from ecs_movement._crowd.agents import (
    covers_goal,
    fails_to_make_way,
    obeys_map,
    share_a_goal,
    stays_put,
    view_of_agent,
)
from ecs_movement._crowd.lattice import (
    FIRST_STEP,
    SIDE,
    Lattice,
    add_obstacle,
    add_slow_ground,
    begin_search,
    cost_among_bodies,
    offer_disc,
    offer_outline,
    settled_node_by,
    spread_from,
    take_nearest,
)
from ecs_movement._crowd.right_of_way import blocks_prey
from ecs_movement._crowd.tables import ACTIVE, Agent, CrowdTables
from ecs_movement._crowd.tuning import (
    BESIDE,
    HOLDUP_TIME,
    LONG_WAIT,
    MEMORY_TIME,
    QUEUEING,
    SLOWEST_QUEUE,
    TOUCHING,
)
from ecs_movement._geometry.plane import capped, in_frame, length, nearest_offset
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, scratch
from ecs_movement._movers.polylines import PoolState, Vertex
from ecs_movement._navigation.tables import NO_LINK, ON_PATH, PathState, forget, take_path
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._search.string_pulling import (
    Pull,
    begin_pull,
    is_shortcut,
    judge_trial,
    next_trial,
)
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import FOLLOW, ON_TARGET, Unit, meet
from ecs_movement._walls.queries import is_narrow, line_cost, sees
from ecs_movement._walls.shapes import PlacedShape
from ecs_movement._walls.view import MapView

MOST_VERTICES = 4096  # That one search may add to the pool.
_MOST_STEPS = 4 * SIDE  # From node to node, in one bypass.
# How far each try reaches, in spans, and its pitch in radii. A coarse one does for queues. Gaps
# between obstacles need a fine one, unless that does not reach round them.
_STAGES = (1.0, 1.5), (1.0, 1.0), (3.0, 3.0)
_SPAN = 0.6 * SIDE  # In pitches: the most of a way that one search covers.
_REJOINING = 12.0  # In pitches: how near to a point of the old path a bypass may rejoin it.
_MOST_NODES = 12_000  # For a search that the body could do without.
_THRIFT = 10  # If it finds nothing better, it counts this many times against the budget.


class Work(NamedTuple):
    """What a search reads and writes, besides the map and the crowd."""

    lattice: Lattice
    pool: Rows[PoolState]  # Just one.
    vertices: Rows[Vertex]
    outlines: Rows[PlacedShape]
    rows: Ints  # Of all the bodies,
    awake: int  # and how many of them have agents.


class Target(Record):
    """Where a search starts from."""

    x: float
    y: float
    radius: float
    beyond: float  # The way from there to the goal.
    rejoins: bool  # It is a point of the old path, short of the goal.
    exact: bool  # The way ends on the very point.
    lasting: bool  # All the obstacles are there to stay.
    was_shut: bool  # One of them is on the old way of the body being served.


@helper
def is_obstacle(view: MapView, tables: CrowdTables, agent: Agent, other: Agent) -> bool:
    if other.row == agent.row or other.row == agent.prey_row:
        return False
    if stays_put(other, agent) or blocks_prey(other, agent):
        return True
    if other.team != agent.team and not share_a_goal(agent, other):
        # One that walks about where there is no room to pass shuts the way too.
        width = 2.0 * (agent.radius + other.radius)
        return other.stalled > HOLDUP_TIME or (
            obeys_map(view, agent) and is_narrow(view, other.x, other.y, width)
        )
    if other.range > 0.0 and share_a_goal(agent, other):  # It may move up, but not out of range.
        return True
    return fails_to_make_way(other, agent) and other.vx == other.vy == 0.0


@kernel
def plan_bypasses(map_view: MapView, tables: CrowdTables, work: Work, place: int) -> int:
    """Serve one body, and those that can share its search. Returns the nodes visited."""
    agent, lattice, target = tables.agents[place], work.lattice, scratch(Target)
    view, window = view_of_agent(map_view, agent), lattice.window[0]
    visited, own = len(work.rows) // 8, math.inf
    for stage, (reach, radii) in enumerate(_STAGES):
        pitch = radii * agent.radius
        _choose_target(tables, work.vertices, agent, reach * agent.radius, target)
        x, y = 0.5 * (agent.x + target.x), 0.5 * (agent.y + target.y)
        begin_search(lattice, x, y, pitch, agent.radius, obeys_map(view, agent))
        window.aim_x, window.aim_y, window.greed = agent.x, agent.y, 1.0
        _add_bodies(view, tables, work, agent, target)
        _offer_target(view, tables, work, agent, target)
        own = _cost_of_own_way(view, tables, work, agent, target)
        if own < math.inf:
            break
        if stage and (_search(view, lattice, agent, own) != NOBODY or not window.overflows):
            break
        visited += window.visited

    first_free, sent = work.pool[0].end, 0
    for turn in range(work.awake):
        other = tables.agents[(place + turn) % work.awake]
        if not (other.wants_bypass and (turn == 0 or _can_share(tables, agent, other))):
            continue
        if work.pool[0].end - first_free > MOST_VERTICES - _MOST_STEPS:
            break
        cost = _cost_of_own_way(view, tables, work, other, target)
        index = _search(view, lattice, other, cost)
        if index != NOBODY and lattice.nodes[index].cost > _longest_bypass(tables, other):
            index = NOBODY
        is_shut = index == NOBODY and cost == math.inf
        if is_shut and other.radius < agent.radius:
            continue  # It may fit where the first does not.
        state = tables.states[other.row]
        state.no_way, state.search_due = is_shut and target.lasting, MEMORY_TIME
        state.cut_off, other.wants_bypass = is_shut, False
        if state.no_way and tables.paths[other.row].is_bypass:
            forget(tables.paths[other.row])
        # It must save something, or bodies would dither, and each that goes lengthens that queue.
        penalty = (2.0 * BESIDE + sent) * other.radius
        if index == NOBODY or lattice.nodes[index].cost + penalty >= cost:
            continue
        path, target.was_shut = tables.paths[other.row], cost == math.inf
        unit = tables.units[other.row]
        if target.was_shut or path.pinned or not _is_same_way(view, work, index, path, unit):
            _take_bypass(view, tables, work, other, index, target)
            sent += 1
    return (visited + window.visited) * (1 if own == math.inf or sent else _THRIFT)


@inlined
def _longest_bypass(tables: CrowdTables, agent: Agent) -> float:
    """One that is close by the body that it follows does not go far away, to get closer still."""
    row = agent.prey_row if agent.escorting else tables.anchors[agent.row].row
    if row == NOBODY or not (agent.escorting or agent.leader) or agent.way_left > agent.sight:
        return math.inf
    is_friend = tables.colliders[row].radius > 0.0 and tables.colliders[row].team == agent.team
    return agent.way_left + LONG_WAIT * agent.speed if is_friend else math.inf


@inlined
def _can_share(tables: CrowdTables, agent: Agent, other: Agent) -> bool:
    unit, others = tables.units[agent.row], tables.units[other.row]
    own, theirs = tables.filters[agent.row], tables.filters[other.row]
    if agent.prey_row == NOBODY:
        same_range = unit.goal_radius == others.goal_radius
    else:
        same_range = tables.chases[agent.row].radius == tables.chases[other.row].radius
    return (
        (agent.goal_x, agent.goal_y, agent.prey_row) == (other.goal_x, other.goal_y, other.prey_row)
        and (agent.team, agent.flying, agent.carries) == (other.team, other.flying, other.carries)
        and (own.layer, own.mask, own.family) == (theirs.layer, theirs.mask, theirs.family)
        and agent.terrain_class == other.terrain_class
        and other.radius <= agent.radius
        and same_range
        and tables.flees[agent.row].range == tables.flees[other.row].range == 0.0
        and length(other.x - agent.x, other.y - agent.y) < (0.5 * (SIDE - _SPAN)) * agent.radius
    )


@helper
def _corner_of(
    path: PathState, vertices: Rows[Vertex], unit: Unit, number: int
) -> tuple[float, float, bool]:
    """A point of the way that a unit is on, from its aim onwards, and whether it is the last."""
    if path.mode != ON_PATH:
        return unit.goal_x, unit.goal_y, True
    if number == 0:
        return path.aim_x, path.aim_y, False
    index = min(path.index + number, path.count) - 1
    return vertices[path.start + index].x, vertices[path.start + index].y, index == path.count - 1


@inlined
def _choose_target(
    tables: CrowdTables, vertices: Rows[Vertex], agent: Agent, pitch: float, target: Target
) -> None:
    """The goal, or as far along the unit's way as the lattice reaches."""
    unit, path = tables.units[agent.row], tables.paths[agent.row]
    target.x, target.y, target.radius = unit.goal_x, unit.goal_y, unit.goal_radius
    is_far = path.rejoins if path.is_bypass else agent.way_left - unit.goal_radius > _SPAN * pitch
    target.rejoins = is_far or path.cut_short or path.link != NO_LINK
    x, y, gone, number, last = agent.x, agent.y, 0.0, 0, not target.rejoins
    while not last and gone < _SPAN * pitch:
        to_x, to_y, last = _corner_of(path, vertices, unit, number)
        dx, dy = capped(to_x - x, to_y - y, _SPAN * pitch - gone + ON_TARGET)
        x, y, gone, number = x + dx, y + dy, gone + length(dx, dy), number + 1
        target.x, target.y, target.radius = x, y, _REJOINING * pitch
    target.beyond = max(agent.way_left - gone, 0.0) * target.rejoins
    if _is_at_link(path, target):  # No later search would get it round what stands there.
        target.radius = (1.0 + BESIDE) * agent.radius


@inlined
def _is_at_link(path: PathState, target: Target) -> bool:
    gap = length(target.x - path.link_x, target.y - path.link_y)
    return path.link != NO_LINK and gap < 1e-3 * path.radius


@helper
def _cost_of_own_way(
    view: MapView, tables: CrowdTables, work: Work, agent: Agent, target: Target
) -> float:
    """Up to where that way comes within the target's radius."""
    unit, path = tables.units[agent.row], tables.paths[agent.row]
    x, y, cost, number, last = agent.x, agent.y, 0.0, 0, False
    sight = SIGHT_LINE * agent.radius
    while not last and cost < math.inf:
        to_x, to_y, last = _corner_of(path, work.vertices, unit, number)
        run, number = length(to_x - x, to_y - y), number + 1
        if run == 0.0:
            continue
        ahead, aside = in_frame(target.x - x, target.y - y, (to_x - x) / run, (to_y - y) / run)
        entry = ahead - math.sqrt(max(squared(target.radius) - aside * aside, 0.0))
        if abs(aside) <= target.radius and ahead > 0.0 and entry < run:
            share = max(entry, 0.0) / run
            at_x, at_y = x + share * (to_x - x), y + share * (to_y - y)
            if not target.rejoins or sees(view, at_x, at_y, target.x, target.y, sight):
                to_x, to_y, run, last = at_x, at_y, share * run, True
        cost += cost_among_bodies(work.lattice, x, y, to_x, to_y)
        cost += line_cost(view, x, y, to_x, to_y) - run
        x, y = to_x, to_y
    return cost + target.rejoins * length(target.x - x, target.y - y)


@inlined
def _may_stop_short(agent: Agent) -> bool:
    """Whether coming as near as other bodies allow will do. For a catch, it will not."""
    return agent.prey_row == NOBODY or agent.escorting


@inlined
def _add_bodies(
    view: MapView, tables: CrowdTables, work: Work, agent: Agent, target: Target
) -> None:
    lattice, own_filter, target.lasting = work.lattice, tables.filters[agent.row], True
    for place in range(work.awake):
        other = tables.agents[place]
        if other.flying != agent.flying or not meet(own_filter, tables.filters[other.row]):
            continue
        if is_obstacle(view, tables, agent, other):
            add_obstacle(lattice, other.x, other.y, other.radius)
            target.lasting &= other.role != ACTIVE or other.prey_row == agent.row
            may_cover = stays_put(other, agent) and not (other.packed or target.rejoins)
            if may_cover and _may_stop_short(agent) and covers_goal(agent, other):
                reach = agent.radius + other.radius
                target.x, target.y, target.radius = other.x, other.y, TOUCHING * reach
        elif other.role == ACTIVE and tables.states[other.row].delay > 0.5 * QUEUEING:
            pace = max(1.0 - tables.states[other.row].delay, SLOWEST_QUEUE)
            add_slow_ground(lattice, other.x, other.y, other.radius, 1.0 / pace)
    for row in work.rows:  # Sleepers may have been left out of the tick.
        rest, body = tables.rests[row], tables.colliders[row]
        firm = rest.asleep and not (rest.loose and body.avoids and body.team == agent.team)
        firm &= body.flying == agent.flying and row != agent.prey_row
        if firm and meet(own_filter, tables.filters[row]):
            add_obstacle(lattice, rest.x, rest.y, body.radius)
    threat, dearest = tables.flees[agent.row], 1.0 / SLOWEST_QUEUE
    if threat.range > 0.0:
        add_slow_ground(lattice, threat.x, threat.y, threat.range - agent.radius, dearest)


@inlined
def _offer_target(
    view: MapView, tables: CrowdTables, work: Work, agent: Agent, target: Target
) -> None:
    lattice, chase, x, y = work.lattice, tables.chases[agent.row], target.x, target.y
    window, target.exact = lattice.window[0], target.rejoins
    if target.rejoins:
        offer_disc(view, lattice, x, y, target.radius, 1.0, 1.0)
        target.lasting &= window.queued > 0
    elif tables.units[agent.row].order == FOLLOW and chase.outlined:
        reach = 0.0 if chase.hidden else chase.radius - chase.overlap
        offer_outline(view, lattice, work.outlines[agent.prey_row], work.vertices, reach)
        target.radius = min(target.radius, work.outlines[agent.prey_row].extent + reach)
    elif target.radius == 0.0 and agent.pack_radius > 0.0 and _may_stop_short(agent):
        target.radius = agent.pack_radius + TOUCHING * agent.radius
        offer_disc(view, lattice, x, y, target.radius, SIGHT_LINE, 0.0)
    else:
        offer_disc(view, lattice, x, y, target.radius, 0.0, 0.0)
        if not window.queued and target.radius <= agent.radius:
            offer_disc(view, lattice, x, y, math.sqrt(2.0) * window.pitch, SIGHT_LINE, 1.0)
            target.exact = True


@helper
def _search(view: MapView, lattice: Lattice, agent: Agent, own_cost: float) -> int:
    """Go on until the body has a node to set off from. NOBODY if there is none."""
    window, index = lattice.window[0], settled_node_by(view, lattice, agent.x, agent.y)
    while index == NOBODY and (own_cost == math.inf or window.visited < _MOST_NODES):
        closed = take_nearest(lattice)
        if closed == NOBODY:
            break
        spread_from(view, lattice, closed)
        node = lattice.nodes[closed]
        if length(node.x - agent.x, node.y - agent.y) < FIRST_STEP * window.pitch:
            index = settled_node_by(view, lattice, agent.x, agent.y)
    return index


@helper
def _take_bypass(
    view: MapView, tables: CrowdTables, work: Work, agent: Agent, index: int, target: Target
) -> None:
    """Make the way from a node the body's path."""
    unit, path, vertices = tables.units[agent.row], tables.paths[agent.row], work.vertices
    lattice, start, count, pinned, x, y = work.lattice, work.pool[0].end, 0, 0, agent.x, agent.y
    end, at, pull = start, start, scratch(Pull)
    while index != NOBODY and end < start + _MOST_STEPS - 1:
        node = lattice.nodes[index]
        vertices[end].x, vertices[end].y, index, end = node.x, node.y, node.parent, end + 1
    while at < end:  # It is pulled taut in place, a node at a time, so it cuts through no door.
        begin_pull(view, pull, x, y, (vertices[at].x, vertices[at].y, at, 0.0), math.inf)
        pull.skips = False
        while next_trial(pull, vertices, end - 1, math.inf):
            meets_body = cost_among_bodies(lattice, x, y, pull.to_x, pull.to_y) == math.inf
            pinned = count + 1 if meets_body else pinned
            judge_trial(pull, not meets_body and is_shortcut(view, pull, agent.radius))
        x, y = vertices[start + count].x, vertices[start + count].y = pull.aim_x, pull.aim_y
        at, count = pull.index + 1, count + 1
    if target.exact and index == NOBODY:
        x, y = vertices[start + count].x, vertices[start + count].y = target.x, target.y
        count += 1
    elif target.was_shut:
        pinned = count  # It ends on a free place in range.
    first = vertices[start]
    link = path.link if index == NOBODY and _is_at_link(path, target) else NO_LINK
    forget(path)
    take_path(path, vertices, work.pool[0], count)
    path.mode, path.is_bypass, path.pinned, path.radius = ON_PATH, True, pinned, agent.radius
    path.goal_x, path.goal_y = path.planned_x, path.planned_y = unit.goal_x, unit.goal_y
    path.aim_x, path.aim_y, path.rejoins = first.x, first.y, target.rejoins
    path.beyond = target.beyond if target.rejoins else length(unit.goal_x - x, unit.goal_y - y)
    if link != NO_LINK:
        path.link, path.beyond = link, 0.0


@inlined
def _is_same_way(view: MapView, work: Work, index: int, path: PathState, unit: Unit) -> bool:
    """Whether no wall parts any node of a way from the nearest point of the unit's own."""
    lattice, vertices = work.lattice, work.vertices
    while index != NOBODY:
        node, x, y, number, last = lattice.nodes[index], unit.x, unit.y, 0, False
        least, near_x, near_y = math.inf, x, y
        while not last and number < SIDE:
            to_x, to_y, last = _corner_of(path, vertices, unit, number)
            dx, dy = nearest_offset(x - node.x, y - node.y, to_x - node.x, to_y - node.y)
            if length(dx, dy) < least:
                least, near_x, near_y = length(dx, dy), node.x + dx, node.y + dy
            x, y, number = to_x, to_y, number + 1
        if not sees(view, node.x, node.y, near_x, near_y, SIGHT_LINE * lattice.window[0].radius):
            return False
        index = node.parent
    return True
