"""Eases apart the bodies that overlap after moving.

In each pass every body moves at once, away from where the others were after the last pass. So no
body goes first, and the passes can be spread over threads.
"""

import math

from ecs_movement._crowd.agents import (
    both_walls,
    defers_to,
    obeys_map,
    run_before,
    share_a_goal,
)
from ecs_movement._crowd.neighbours import key_at, place_of
from ecs_movement._crowd.right_of_way import goes_first, share_by_weight
from ecs_movement._crowd.tables import (
    ACTIVE,
    NEIGHBOURS,
    ROOTED,
    Agent,
    CrowdState,
    CrowdTables,
    Disc,
)
from ecs_movement._crowd.tuning import BOW_WAVE, DEEP, GLANCING, MARGIN, PRIORITY_WEIGHT, TOUCHING
from ecs_movement._geometry.plane import capped, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, prefetch_shared
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.abilities import can_stop
from ecs_movement._movers.motion import keep_in_bounds, meet_wall
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, NearWalls, Origin, Unit
from ecs_movement._walls.queries import cast, view_to_move
from ecs_movement._walls.sight import MOST_SLIDES, slide_along
from ecs_movement._walls.view import MapView

PUSHED = 1  # Some body has been, in this pass or before,
STILL_DEEP = 2  # and one of those overlapped another deeply, going into this pass.

# Overlaps under this share of the two radii are let be. A push aims as far beyond touching, so
# that easing apart comes to an end.
_TOLERANCE = 0.002
_GOLDEN_ANGLE = math.pi * (3.0 - math.sqrt(5.0))

Passes = tuple[Rows[Disc], Rows[Disc]]  # Before one, and after it.
_LEAST_PUSH = 2e-4  # Of a radius, or of a tick's travel. Smaller ones would never let a pack rest.


@kernel
def read_moves(start: int, stop: int, dt: float, tables: CrowdTables, discs: Rows[Disc]) -> float:
    """Take in the movers' steps. Returns how far any body can get in this tick.

    A body that has just reached its goal stays there, so that its first ARRIVED is true.
    """
    furthest = 0.0
    for place in range(max(start, 0), stop):
        prefetch_shared(tables.units, discs[min(place + 2 * AHEAD, stop - 1)].row)
        disc = discs[place]
        unit = tables.units[disc.row]
        moved = abs(unit.x - disc.x) + abs(unit.y - disc.y)
        # An anchor moved in an earlier tier, and a push may take it to the far side of its start.
        furthest = max(furthest, moved, unit.top_speed * dt * (2.0 if unit.tier else 1.0))
        disc.x, disc.y, disc.pushed = unit.x, unit.y, False
        near = tables.walls[disc.row]
        if (near.first_x != 0.0 or near.first_y != 0.0) and near.first_gap < moved:
            _keep_off_walls(tables.agents[place], near, disc)  # As the wall soon will.
        disc.crowded &= not tables.signals[disc.row].reached or tables.states[disc.row].packed
    return furthest


@kernel
def count_near(
    start: int, stop: int, furthest: float, tables: CrowdTables, discs: Rows[Disc]
) -> None:
    summary = tables.summary[0]
    largest, spread = summary.largest, BOW_WAVE if summary.packs else MARGIN
    for place in range(max(start, 0), stop):
        disc, near = discs[place], 0
        gap = (spread - 1.0) * (disc.radius + largest) + 2.0 * furthest
        last = key_at(disc.radius, disc.radius + gap)
        for slot in range(NEIGHBOURS):
            near += tables.neighbours[place, slot] <= last
        disc.near = near


@kernel
def slide_along_bodies(
    count: int, dt: float, map_view: MapView, tables: CrowdTables, discs: Rows[Disc]
) -> None:
    """To a body that does not avoid, those that it cannot shove are as walls, at any speed.

    It slides along real walls here too, or one could turn it into a body that it had missed.
    """
    agents = tables.agents
    for place in range(count):
        agent, disc = agents[place], discs[place]
        if agent.avoids or agent.airborne or agent.firmness == ROOTED or not agent.count:
            continue
        view = view_to_move(map_view, tables.colliders[agent.row])
        x, y, whole_x, whole_y = agent.x, agent.y, disc.x - agent.x, disc.y - agent.y
        dx, dy, left, last_x, last_y, met_x, met_y = whole_x, whole_y, 1.0, 0.0, 0.0, 0.0, 0.0
        contact, owner = tables.contacts[agent.row], 0
        for _ in range(MOST_SLIDES):
            step, share, normal_x, normal_y = length(dx, dy), 1.0, 0.0, 0.0
            if step <= ON_TARGET:
                break
            if obeys_map(view, agent):
                share, normal_x, normal_y, owner = cast(view, x, y, dx, dy, agent.radius)
            run, first = _first_firm(tables, place, x, y, dx, dy)
            meets_body, share = run < share * step, min(share, run / step)
            x, y, left = x + share * dx, y + share * dy, left * (1.0 - share)
            if meets_body:
                size = length(x - agents[first].x, y - agents[first].y)
                normal_x, normal_y = (x - agents[first].x) / size, (y - agents[first].y) / size
                met_x, met_y, disc.pushed = normal_x, normal_y, True
            elif share < 1.0:
                contact.normal_x, contact.normal_y, contact.owner = normal_x, normal_y, owner
            if share * step > 1e-6 * agent.radius:
                last_x = last_y = 0.0
            dx, dy = slide_along(left * whole_x, left * whole_y, normal_x, normal_y, last_x, last_y)
            last_x, last_y = normal_x, normal_y
        if disc.pushed:
            disc.x, disc.y = x, y
            meet_wall(tables.units[agent.row], met_x, met_y, (x - agent.x) / dt, (y - agent.y) / dt)


@inlined
def _first_firm(
    tables: CrowdTables, place: int, x: float, y: float, dx: float, dy: float
) -> tuple[float, int]:
    """The run along a move to the first body that will not be shoved, and its place."""
    agent, step, shortest, first = tables.agents[place], length(dx, dy), math.inf, NOBODY
    way_x, way_y = dx / step, dy / step
    for key in tables.neighbours[place, : agent.count]:
        other = tables.agents[place_of(key)]
        moved = tables.units[other.row]
        nearing = (other.x - moved.x) * way_x + (other.y - moved.y) * way_y
        is_firm = other.firmness > agent.firmness or other.team != agent.team
        is_firm |= nearing > 0.0 and not other.avoids and other.weight >= agent.weight
        if is_firm and (other.x - x) * way_x + (other.y - y) * way_y > 1e-9 * agent.radius:
            # They meet part way. One that is leaving is left to the passes.
            run = run_before(x, y, way_x, way_y, other, agent.radius)
            run *= step / (step + max(nearing, 0.0))
            if run < shortest and (nearing > 0.0 or other.vx * way_x + other.vy * way_y <= 0.0):
                shortest, first = run, place_of(key)
    return shortest, first


@kernel
def ease_apart(
    start: int, stop: int, early: bool, dt: float, tables: CrowdTables, discs: Passes
) -> int:
    """One pass. Returns 0, PUSHED or STILL_DEEP."""
    (before, after), agents, neighbours, outcome = discs, tables.agents, tables.neighbours, 0
    for place in range(max(start, 0), stop):
        disc, eased = before[place], after[place]
        eased.x, eased.y, eased.radius = disc.x, disc.y, disc.radius
        eased.crowded, eased.pushed, crowded, deep = False, disc.pushed, False, False
        outcome = max(outcome, PUSHED * disc.pushed)
        eased.row, eased.near = disc.row, disc.near
        if not (disc.crowded and disc.near):
            continue
        agent = agents[place]
        push_x = push_y = load = 0.0
        spreads = early and agent.spreading > 0.0
        for slot in range(min(disc.near, agent.count)):
            other_place = place_of(neighbours[place, slot])
            other, pusher = before[other_place], agents[other_place]
            dx, dy, reach = disc.x - other.x, disc.y - other.y, disc.radius + other.radius
            gap_squared, share = dx * dx + dy * dy, 0.0
            if spreads and agent.team == pusher.team and share_a_goal(agent, pusher):
                reach, share = reach * (TOUCHING if pusher.packed else BOW_WAVE), 0.5
            crowded |= gap_squared < MARGIN * reach * reach
            if gap_squared >= squared((1.0 - _TOLERANCE) * reach):
                continue
            distance = math.sqrt(gap_squared)
            deep |= distance < DEEP * (disc.radius + other.radius)
            share = share or _share_of_push(agent, pusher, disc, other, early)
            depth = share * ((1.0 + _TOLERANCE) * reach - distance)
            if distance <= 1e-9 * reach:
                dx, dy = _parting(place, other_place)
                distance = length(dx, dy)
            push_x, push_y = push_x + depth * dx / distance, push_y + depth * dy / distance
            # It slips off the way that it means to go, or it could be pinned in a corner.
            slips = early and agent.yielding and dx * pusher.lane_x + dy * pusher.lane_y > 0.0
            if slips and abs(dx * agent.lane_x + dy * agent.lane_y) < GLANCING * distance:
                push_x += depth * agent.lane_x
                push_y += depth * agent.lane_y
            load += share
        eased.crowded = crowded
        if load > 0.0 or min(agent.range, agent.spreading) > 0.0:  # Or it could yield out of range.
            scale = 1.0 / max(load, 1.0)  # Many pushes at full strength would overshoot.
            eased.x, eased.y = disc.x + scale * push_x, disc.y + scale * push_y
            state = tables.states[agent.row]
            left = agent.range > 0.0 and _keep_in_range(agent, state, eased)
            in_range = eased.x, eased.y
            _keep_off_walls(agent, tables.walls[agent.row], eased)
            # A full pack would creep round for ever, and a wall may have put it out of range again.
            was_moved = agent.range > 0.0 and (eased.x, eased.y) != in_range
            dx, dy = eased.x - state.range_x, eased.y - state.range_y
            is_out = was_moved and length(dx, dy) > agent.range
            if is_out or (left and not (deep or agent.spreading)):
                eased.x, eased.y = disc.x, disc.y
            _keep_within_speed(agent, tables.units[agent.row], tables.origins[agent.row], eased, dt)
            least = _LEAST_PUSH * min(disc.radius, agent.speed * dt)
            if length(eased.x - disc.x, eased.y - disc.y) < least:
                eased.x, eased.y = disc.x, disc.y
            else:
                eased.pushed = True
        if eased.pushed:
            outcome = max(outcome, STILL_DEEP if deep else PUSHED)
    return outcome


@helper
def _keep_in_range(agent: Agent, state: CrowdState, disc: Disc) -> bool:
    """Or else no further from its goal than it was. Returns whether it had been pushed out."""
    dx, dy = disc.x - state.range_x, disc.y - state.range_y
    before = length(agent.x - state.range_x, agent.y - state.range_y)
    limit = max(agent.range * (1.0 - _TOLERANCE), before)
    if length(dx, dy) <= limit:
        return False
    dx, dy = capped(dx, dy, limit)
    disc.x, disc.y = state.range_x + dx, state.range_y + dy
    return True


@inlined
def _share_of_push(agent: Agent, other: Agent, disc: Disc, others: Disc, early: bool) -> float:
    if agent.firmness != other.firmness:
        return 1.0 if agent.firmness < other.firmness else 0.0
    if agent.team != other.team:
        return _share_of_blame(agent, other, disc, others)
    follows = agent.prey_row == other.row or defers_to(agent, other)
    if follows != (other.prey_row == agent.row or defers_to(other, agent)):
        return 1.0 if follows else 0.0  # Or they would shove their leader about for ever.
    weight = agent.weight
    if early and (agent.jammed or other.jammed) and not (agent.crushed or other.crushed):
        weight *= PRIORITY_WEIGHT if goes_first(agent, other) else 1.0 / PRIORITY_WEIGHT
    return share_by_weight(weight, other.weight)


@helper
def _share_of_blame(agent: Agent, other: Agent, disc: Disc, others: Disc) -> float:
    """Between teams, each gives back the ground that it took in this tick."""
    dx, dy = others.x - disc.x, others.y - disc.y
    own = max((disc.x - agent.x) * dx + (disc.y - agent.y) * dy, 0.0)
    theirs = max((other.x - others.x) * dx + (other.y - others.y) * dy, 0.0)
    if theirs == 0.0 and agent.role == ACTIVE != other.role:
        return 1.0
    if own == 0.0 and other.role == ACTIVE != agent.role:
        return 0.0
    if own + theirs > 0.0:
        return own / (own + theirs)
    # Neither took any. A player, or prey, would otherwise be edged along by the crowd round it.
    if agent.avoids != other.avoids:
        return 1.0 if agent.avoids else 0.0
    chases, is_chased = agent.prey_row == other.row, other.prey_row == agent.row
    share = share_by_weight(agent.weight, other.weight)
    return share if chases == is_chased else 1.0 if chases else 0.0


@helper
def _parting(place: int, other_place: int) -> tuple[float, float]:
    """For bodies on one point. Each has a bearing of its own, so that a heap spreads all round."""
    own, other = place * _GOLDEN_ANGLE, other_place * _GOLDEN_ANGLE
    return trig.cos(own) - trig.cos(other), trig.sin(own) - trig.sin(other)


@helper
def _keep_off_walls(agent: Agent, near: NearWalls, disc: Disc) -> None:
    first, second = both_walls(near)
    # In a sharp nook the second wall puts it back in the first, so it then slides along the second.
    cosine = first[0] * second[0] + first[1] * second[1]
    for (x, y, gap), slant in (first, 0.0), (second, 0.0), (first, cosine):
        depth = max(-(disc.x - agent.x) * x - (disc.y - agent.y) * y - max(gap, 0.0), 0.0)
        depth /= max(1.0 - slant * slant, ON_TARGET)
        disc.x += depth * (x - slant * second[0])
        disc.y += depth * (y - slant * second[1])


@inlined
def _keep_within_speed(agent: Agent, unit: Unit, origin: Origin, disc: Disc, dt: float) -> None:
    """Limit the whole tick's displacement, the mover's part included. Aircraft are not slowed."""
    if not can_stop(unit):
        back = min((disc.x - unit.x) * unit.heading_x + (disc.y - unit.y) * unit.heading_y, 0.0)
        disc.x, disc.y = disc.x - back * unit.heading_x, disc.y - back * unit.heading_y
    x, y = (origin.x, origin.y) if unit.tier else (agent.x, agent.y)  # An anchor moved earlier.
    limit = max(unit.top_speed * dt, length(unit.x - x, unit.y - y))
    if length(disc.x - x, disc.y - y) > limit:
        dx, dy = capped(disc.x - x, disc.y - y, limit)
        disc.x, disc.y = x + dx, y + dy


@kernel
def write_moves(count: int, agents: Rows[Agent], units: Rows[Unit], discs: Rows[Disc]) -> None:
    for place in range(count):
        agent, disc = agents[place], discs[place]
        if disc.pushed:
            unit = units[disc.row]
            unit.x, unit.y, agent.hindered = disc.x, disc.y, True
            keep_in_bounds(unit)
