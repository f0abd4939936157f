"""Decides when a body in a crowd has come near enough, and when it should give up."""

import math

from ecs_movement._crowd.manners import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import joins_pack
from ecs_movement._crowd.roster import turning_radius
from ecs_movement._crowd.tables import (
    ACTIVE,
    NO_GOAL,
    PACKED,
    SETTLED,
    TRAVELLING,
    Agent,
    IntGrid,
    Progress,
)
from ecs_movement._geometry.paths import path_length, tangent_squared
from ecs_movement._geometry.plane import TAU, length
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight, Waypoint
from ecs_movement._movers.turning import plan_to_goal
from ecs_movement._movers.waypoints import has_next_waypoint, pass_waypoint
from ecs_movement._orders.chase import Chase
from ecs_movement._store.columns import (
    BLOCKED,
    FOLLOW,
    ON_TARGET,
    REACHED,
    STATION,
    TURNING,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.prefetch import AHEAD, prefetch
from ecs_movement._store.records import Ints, Rows

_PATIENCE = 5.0  # Seconds with no progress, by the body or the queue ahead of it.
_PATIENCE_IN_QUEUE = 60.0  # Seconds with none of its own, however others are doing.
_QUEUEING = 2.0  # Times the two radii.
_CONTESTED = 0.15  # Seconds for which a body tries for the very point, against a rival.
_ROUNDING = 0.2  # How fast the clocks run for a body that is making good speed round a pack.
_SETBACK = 6.0  # In radii. After losing more ground than this, winning it back is progress.


@kernel
def judge_progress(
    start: int,
    stop: int,
    dt: float,
    agents: Rows[Agent],
    neighbours: IntGrid,
    units: Rows[Unit],
    signals: Rows[Signal],
    progresses: Rows[Progress],
    chases: Rows[Chase],
    courses: Rows[Course],
    flights: Rows[Flight],
    waypoints: Rows[Waypoint],
) -> None:
    for place in range(start, stop):
        soon = agents[min(place + AHEAD, stop - 1)].row
        prefetch(units, soon)
        prefetch(signals, soon)
        prefetch(progresses, soon)
        prefetch(courses, soon)
        agent, keys = agents[place], neighbours[place]
        row = agent.row
        unit, signal, progress = units[row], signals[row], progresses[row]
        if unit.order < STATION or agent.speed == 0.0 or flies_pattern(unit, flights[row]):
            continue
        if unit.order == FOLLOW and progress.phase == PACKED:
            progress.phase = PACKED if _is_screened(agent, agents, keys) else TRAVELLING
            continue
        if signal.outcome or signal.marks or progress.phase == PACKED:
            _finish(agent, unit, signal, progress, courses[row])
            continue
        _run_clocks(agent, unit, progress, agents, keys, dt)
        if unit.order == STATION:
            if unit.mover == TURNING and _must_park(
                agent, unit, progress, courses[row], agents, keys
            ):
                progress.phase, progress.nearest = PACKED, agent.way_left
            continue
        if not (agent.hindered or progress.detouring != 0.0):
            continue

        if has_next_waypoint(unit, courses[row]):
            if agent.way_left <= _near_enough(agent, unit, progress):
                pass_waypoint(unit, courses[row], signal, waypoints)
                continue
        elif unit.minimum > 0.0:
            if unit.order != FOLLOW and agent.way_left <= _near_enough(agent, unit, progress):
                signal.outcome = REACHED
        elif unit.order == FOLLOW:
            if chases[row].stay:
                if progress.jammed > 1.0:
                    progress.phase, progress.nearest = PACKED, agent.way_left
                continue
        elif _stands_over_goal(agent, unit, progress, agents, keys) or joins_pack(
            agent, unit, progress, agents, keys
        ):
            progress.phase, progress.nearest = PACKED, agent.way_left
            _finish(agent, unit, signal, progress, courses[row])
            continue
        if _is_blocked(agent, unit, progress):
            signal.outcome = BLOCKED
            progress.stalled = progress.jammed = 0.0


@helper
def _finish(agent: Agent, unit: Unit, signal: Signal, progress: Progress, course: Course) -> None:
    """Report a packed body once it faces the right way, and note any that has arrived."""
    if unit.order == FOLLOW or unit.order == STATION:
        return
    if progress.phase == PACKED and signal.outcome == 0:
        if unit.posed and unit.mover != TURNING:
            askew = length(unit.heading_x - course.facing_x, unit.heading_y - course.facing_y)
            if askew > ON_TARGET:
                return
        signal.outcome = REACHED
    if signal.outcome == REACHED and unit.minimum == 0.0 and not unit.awaiting:
        progress.phase, progress.nearest = SETTLED, agent.way_left


@inlined
def _run_clocks(
    agent: Agent, unit: Unit, progress: Progress, agents: Rows[Agent], keys: Ints, dt: float
) -> None:
    setback = _SETBACK * agent.radius + 2.0 * turning_radius(unit)
    progress.nearest = min(max(progress.nearest, agent.way_left - setback), NO_GOAL)
    stride = min(0.5 * agent.radius, 0.25 * agent.speed)
    keeps_up = agent.marching and length(unit.vx, unit.vy) >= 0.25 * agent.pace
    if keeps_up or agent.way_left < progress.nearest - stride:
        progress.nearest = agent.way_left
        progress.stalled = progress.jammed = 0.0
    elif agent.hindered and not unit.awaiting:
        if progress.jammed > 0.5:
            progress.jammed = min(progress.jammed, _least_jam_ahead(agent, agents, keys))
        if agent.pack_radius > 0.0 and length(unit.vx, unit.vy) > 0.5 * agent.speed:
            dt *= _ROUNDING
        progress.stalled = min(progress.stalled + dt, 1e9)
        progress.jammed = min(progress.jammed + dt, 1e9)


@helper
def _least_jam_ahead(agent: Agent, agents: Rows[Agent], keys: Ints) -> float:
    least = math.inf
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        dx, dy = other.x - agent.x, other.y - agent.y
        near = length(dx, dy) < _QUEUEING * (agent.radius + other.radius)
        ahead = dx * agent.wish_x + dy * agent.wish_y > 0.0
        if near and ahead and other.role == ACTIVE and other.way_left < NO_GOAL:
            least = min(least, other.jammed)
    return least


@inlined
def _near_enough(agent: Agent, unit: Unit, progress: Progress) -> float:
    """For a point that the body only passes. The worse the crush, the wider it may pass."""
    radii = 2.0 + 8.0 * abs(progress.detouring) + 4.0 * progress.stalled
    return unit.goal_radius + radii * agent.radius + 0.5 * turning_radius(unit)


@inlined
def _stands_over_goal(
    agent: Agent, unit: Unit, progress: Progress, agents: Rows[Agent], keys: Ints
) -> bool:
    """Whether it is all but there, and the rest would take a loop, or a fight with a rival."""
    gap, near = agent.way_left - unit.goal_radius, agent.radius * min(1.0 + progress.stalled, 4.0)
    turning = unit.mover == TURNING
    if gap > near + (unit.turn + 2.0 * agent.pack_radius if turning else 0.0):
        return False
    if agent.winding or not agent.count:
        return False
    rival = _nearest_rival(agent, agents, keys)
    if turning and (rival < math.inf or not unit.posed):
        if rival < math.inf or agent.pack_radius > 0.0:
            near += 2.0 * agent.radius + 1.3 * agent.pack_radius
        if agents[place_of(keys[0])].phase == SETTLED:
            near += min(agent.radius * progress.stalled, unit.turn)
        ahead, left = goal_offset(unit)
        inside = tangent_squared(ahead, abs(left), unit.turn) < -0.01 * gap * unit.turn
        if gap <= near and (inside or ahead < 0.0):
            return True
    return gap <= near and progress.stalled > _CONTESTED and agent.way_left <= rival < math.inf


@helper
def _nearest_rival(agent: Agent, agents: Rows[Agent], keys: Ints) -> float:
    """The least way left among the neighbours that are making for the same goal."""
    least = math.inf
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        if other.role == ACTIVE and other.way_left < NO_GOAL and share_a_goal(agent, other):
            least = min(least, other.way_left)
    return least


@helper
def _is_screened(agent: Agent, agents: Rows[Agent], keys: Ints) -> bool:
    """Whether some body stands close by, on the side of the goal."""
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        dx, dy = other.x - agent.x, other.y - agent.y
        before = dx * (agent.goal_x - agent.x) + dy * (agent.goal_y - agent.y) > 0.0
        if before and length(dx, dy) < _QUEUEING * (agent.radius + other.radius):
            return True
    return False


@helper
def _must_park(
    agent: Agent, unit: Unit, progress: Progress, course: Course, agents: Rows[Agent], keys: Ints
) -> bool:
    """Whether a vehicle by its slot had better stop there than loop through the ranks."""
    if not (unit.posed and agent.count) or agent.airborne or agent.winding:
        return False
    if agent.way_left > 3.0 * agent.radius + unit.turn * min(2.0 * progress.stalled, 2.0):
        return False
    other = agents[place_of(keys[0])]
    if length(other.x - agent.x, other.y - agent.y) > agent.radius + other.radius + 2.0 * unit.turn:
        return False
    return path_length(plan_to_goal(unit, course, unit.turn)) > agent.way_left + math.pi * unit.turn


@inlined
def _is_blocked(agent: Agent, unit: Unit, progress: Progress) -> bool:
    if unit.minimum > 0.0 or progress.jammed < min(
        _PATIENCE, progress.stalled - _PATIENCE_IN_QUEUE
    ):
        return False
    turning = TAU * turning_radius(unit) / agent.speed
    return progress.jammed > _PATIENCE + turning or progress.stalled > _PATIENCE_IN_QUEUE + turning
