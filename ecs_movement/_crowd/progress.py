"""Decides when a body in a crowd has come near enough, and when it should give up."""

import math

from ecs_movement._crowd.manners import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.packs import joins_pack
from ecs_movement._crowd.roster import turning_radius
from ecs_movement._crowd.tables import (
    ACTIVE,
    PACKED,
    SETTLED,
    Agent,
    IntGrid,
    Progress,
)
from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import TAU, length
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight, Waypoint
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
from ecs_movement._store.records import Ints, Rows

_PATIENCE = 5.0  # Seconds with no progress, by the body or the queue ahead of it.
_PATIENCE_IN_QUEUE = 60.0  # Seconds with none of its own, however others are doing.
_QUEUEING = 2.0  # Times the two radii.
_CONTESTED = 0.15  # Seconds for which a body tries for the very point, against a rival.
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
        agent, keys = agents[place], neighbours[place]
        row = agent.row
        unit, signal, progress = units[row], signals[row], progresses[row]
        if unit.order < STATION or agent.speed == 0.0 or flies_pattern(unit, flights[row]):
            continue
        if signal.outcome or signal.marks or progress.phase == PACKED:
            _finish(agent, unit, signal, progress, courses[row])
            continue
        _run_clocks(agent, unit, progress, agents, keys, dt)
        if unit.order == STATION or not (agent.hindered or progress.detouring != 0.0):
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
    if unit.order == FOLLOW:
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
    progress.nearest = min(max(progress.nearest, agent.way_left - setback), 1e30)
    stride = min(0.5 * agent.radius, 0.25 * agent.speed)
    if agent.way_left < progress.nearest - stride:
        progress.nearest = agent.way_left
        progress.stalled = progress.jammed = 0.0
    elif agent.hindered and not unit.awaiting:
        if progress.jammed > 0.5:
            progress.jammed = min(progress.jammed, _least_jam_ahead(agent, agents, keys))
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
        if near and ahead and other.role == ACTIVE and other.way_left < 1e30:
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
    gap = agent.way_left - unit.goal_radius
    if gap > agent.radius * min(1.0 + progress.stalled, 4.0):
        return False
    if unit.mover == TURNING and (progress.stalled > _PATIENCE or not unit.posed):
        ahead, left = goal_offset(unit)
        if ahead < 0.0 or tangent_squared(ahead, abs(left), unit.turn) < -0.01 * gap * unit.turn:
            return True
    if progress.stalled > _CONTESTED:
        for slot in range(agent.count):
            other = agents[place_of(keys[slot])]
            if other.role == ACTIVE and share_a_goal(agent, other):
                return agent.way_left <= other.way_left
    return False


@inlined
def _is_blocked(agent: Agent, unit: Unit, progress: Progress) -> bool:
    if unit.minimum > 0.0 or progress.jammed < min(
        _PATIENCE, progress.stalled - _PATIENCE_IN_QUEUE
    ):
        return False
    turning = TAU * turning_radius(unit) / agent.speed
    return progress.jammed > _PATIENCE + turning or progress.stalled > _PATIENCE_IN_QUEUE + turning
