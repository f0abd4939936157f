"""The one clock that ends orders: it times how long a unit gets no nearer.

Other phases only report what holds a unit up, in Holdup. A unit is tracked from its first report
until its goal changes, so one whose way is clear costs nothing.

Only two things set the clock back: the unit gets nearer than it has ever been, or so does the
queue that it is in. Neither can happen for ever. Winning back lost ground only pauses it, and each
setback puts it forward.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import NEXT, prefetch, prefetch_shared
from ecs_movement._kernels.records import Int8, Ints, Record, Rows, cached
from ecs_movement._kernels.threads import spread
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    has_inertia,
    pivot_rate,
    turn_time,
    turn_width,
)
from ecs_movement._movers.motion import faces_goal_heading, goal_distance, is_at_goal, passes_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.waypoints import (
    has_next_waypoint,
    next_waypoint,
    pass_waypoint,
    passing_reach,
)
from ecs_movement._orders.chase import Chase
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    AT_THE_END,
    BLOCKED,
    CUT_SHORT,
    END_IN_SIGHT,
    FOLLOW,
    ON_TARGET,
    REACHED,
    SEARCHING,
    STATION,
    STOPPED_SHORT,
    UNREACHABLE,
    Collider,
    Detour,
    Holdup,
    Origin,
    Signal,
    Unit,
    goal_moves,
    has_goal,
    has_own_goal,
    keeps_station,
    next_report,
)

# Seconds without progress before a unit gives up. One that is slow to turn or to get going has
# that time on top. The clock runs faster where waiting is unlikely to help.
PATIENCE = 30.0
_AMONG_WALLS = 10.0  # Enough for a vehicle to back out of any corner.
_WITH_NO_WAY = 5.0  # Bodies that stay put have shut it in, but a game may yet move them.
_BY_A_DEAD_END = 1.0  # Only one body can stand nearest to an unreachable goal.

_TURNS_ALLOWED = 4.0  # Full circles, to work its way out of a corner.
_MOST_BYPASSES = 8  # Long ones, that it may try without getting any nearer.
_LEAST_TICKS = 50  # Every unit gets this many, however long they are.
_UNITS_PER_THREAD = 3_000
_FAR = 1e30
_STRIDE = 0.1  # Seconds of travel that count as progress, but never over half a body's radius.
_LEAST_PACE = 0.05  # Of its speed. New ground sets the clock back by the time that it takes so.
_WALKING = 0.5  # Seconds. A unit that takes longer over a stride is held up.
_MIDWAY = 4.0  # A unit is at the end of a leg once the other end is this many times as far off.
_SETBACK = 6.0  # In radii. After losing more ground than this, winning it back is progress.


class Progress(Record, saved_as="progress"):
    tracked: bool = cached()
    goal_x: float = cached()  # As of the last tick.
    goal_y: float = cached()
    best: float = cached(0.0)  # The least way left so far,
    waited: float = cached(0.0)  # and the clock, which runs out at PATIENCE.
    nearest: float = cached(0.0)  # The least since its last setback,
    stalled: float = cached(0.0)  # and the seconds held up since then.
    verdict: Int8 = cached(0, 5)  # How a member's walk to its slot ended, for its formation.


class ProgressTables(NamedTuple):
    units: Rows[Unit]
    holdups: Rows[Holdup]
    progresses: Rows[Progress]
    signals: Rows[Signal]
    detours: Rows[Detour]
    colliders: Rows[Collider]
    origins: Rows[Origin]
    courses: Rows[Course]
    flights: Rows[Flight]
    chases: Rows[Chase]
    waypoints: Rows[Vertex]


def progress_tables(store: Store) -> ProgressTables:
    records = Unit, Holdup, Progress, Signal, Detour, Collider, Origin, Course, Flight, Chase
    return ProgressTables._make([*store.rows_of(records), store.feature(Polylines).vertices.rows])


class ProgressTracker(Feature):
    _tracking = True  # Some unit may be tracked.

    def restore(self, parsed: Any, rows: Ints) -> None:
        self._tracking = True

    def judge(self, dt: float) -> None:
        store = self.store
        tables = store.bundle(progress_tables)
        words = store.table(Holdup).array[: store.row_count].view(np.int64)
        self._tracking = spread(
            judge_all, len(words), _UNITS_PER_THREAD, words, self._tracking, tables, dt
        )


@kernel
def judge_all(
    start: int, stop: int, words: Ints, tracking: bool, tables: ProgressTables, dt: float
) -> bool:
    """Returns whether any unit was tracked. `words` views the holdups as integers."""
    busy = False
    for row in range(start if tracking else next_report(words, start, stop), stop):
        progress = tables.progresses[row]
        if words[row] or (tracking and (progress.tracked or progress.waited > 0.0)):
            prefetch(tables.units, row + NEXT)
            prefetch(tables.progresses, row + NEXT)
            prefetch_shared(tables.colliders, row + NEXT)
            prefetch_shared(tables.detours, row + NEXT)
            unit, holdup, busy = tables.units[row], tables.holdups[row], True
            in_slot = keeps_station(unit) and not holdup.lagging
            if in_slot or not has_goal(unit):
                waited = progress.waited
                _forget(progress)
                if holdup.lagging:  # An anchor with no order, whose members have yet to settle.
                    progress.waited = min(waited + dt, PATIENCE)
            else:
                _measure(tables, row, dt)
                if has_own_goal(unit) and not flies_pattern(unit, tables.flights[row]):
                    tables.signals[row].verdict = _verdict(tables, row)
                else:
                    progress.verdict = _verdict_on_slot(unit, holdup, progress)
            words[row] = 0
    return busy


@inlined
def _forget(progress: Progress) -> None:
    progress.tracked, progress.verdict = False, 0
    progress.goal_x = progress.goal_y = progress.best = progress.nearest = 0.0
    progress.stalled = progress.waited = 0.0


@inlined
def _measure(tables: ProgressTables, row: int, dt: float) -> None:
    unit, holdup, progress = tables.units[row], tables.holdups[row], tables.progresses[row]
    radius = max(tables.colliders[row].radius, tables.colliders[row].path_radius)
    speed, distance = cruise_speed(unit), goal_distance(unit)
    way_left = max(distance, tables.detours[row].length)
    stride = _STRIDE * min(speed, unit.acceleration)
    setback = speed * (1.0 + 2.0 * dt) + 2.0 * turn_width(unit)
    if radius > 0.0:
        stride, setback = min(stride, 0.5 * radius), setback + _SETBACK * radius

    shift = length(unit.goal_x - progress.goal_x, unit.goal_y - progress.goal_y)
    is_new = not progress.tracked or (shift > radius and not goal_moves(unit))
    is_new |= tables.signals[row].passes > 0
    if shift > 0.0:  # Only the unit's own travel counts, for it or against it.
        moved_off = distance - length(progress.goal_x - unit.x, progress.goal_y - unit.y)
        progress.nearest, progress.best = progress.nearest + moved_off, progress.best + moved_off
    lost = way_left - setback - progress.nearest
    if tables.detours[row].is_bypass and lost > _SETBACK * radius:
        progress.waited += PATIENCE / _MOST_BYPASSES
    elif lost > 0.0 and progress.stalled <= _WALKING:  # Or it could dither between two ways.
        progress.waited += min(lost / max(speed, ON_TARGET), _WALKING)
    progress.nearest = max(progress.nearest, way_left - setback, 0.0)
    progress.tracked, progress.goal_x, progress.goal_y = True, unit.goal_x, unit.goal_y

    # Edging up a dead end is no gain, and nor is pacing a wall beside the prey.
    is_shut = holdup.no_way or (holdup.path >= CUT_SHORT and _prey_moves(unit))
    if holdup.cut_off:
        progress.best = min(progress.best, way_left)
    if holdup.path == SEARCHING:  # It does not know the way left.
        progress.best = math.inf if is_new or progress.waited == 0.0 else progress.best
    elif way_left < progress.best - stride and not is_shut:
        won = (progress.best - way_left) / max(_LEAST_PACE * speed, ON_TARGET)
        progress.best, progress.waited = way_left, max(progress.waited - won, 0.0)
    if is_new:
        progress.best, progress.waited = way_left if holdup.path > SEARCHING else math.inf, 0.0
    progress.best = min(max(progress.best, 0.0), _FAR)
    gains = is_new or way_left < progress.nearest - stride
    if gains:
        progress.nearest, progress.stalled = way_left, 0.0

    held_up = holdup.path > SEARCHING or holdup.wall or holdup.bodies or holdup.threat
    has_place = holdup.packed and not has_next_waypoint(unit, tables.courses[row])
    excused = holdup.path == SEARCHING or has_place or speed == 0.0 or unit.awaits_members
    if (is_shut or ((held_up or holdup.lagging) and not gains)) and not excused:
        counted = progress.stalled if is_shut or progress.stalled > _WALKING else 0.0
        progress.stalled = min(progress.stalled + dt, 1e9)
        if is_shut or progress.stalled > _WALKING:
            rate = PATIENCE / _patience(unit, holdup, radius, dt)
            progress.waited += rate * (progress.stalled - counted)
    elif holdup.path == SEARCHING and progress.stalled > 0.0 and speed > 0.0:  # It may be lost.
        progress.waited += dt * PATIENCE / (PATIENCE + _LEAST_TICKS * dt)
    elif unit.awaits_members and holdup.lagging:  # Its formation sets it back.
        progress.waited += dt
    progress.waited = min(progress.waited, PATIENCE)


@inlined
def wait_in_queue(progress: Progress, waited: float, dt: float) -> None:
    """A unit's clock is never more than a tick ahead of that of one which it waits for."""
    progress.waited = min(progress.waited, waited + dt)


@inlined
def _prey_moves(unit: Unit) -> bool:
    return unit.order == FOLLOW and unit.braking_room > 0.0


@helper
def _patience(unit: Unit, holdup: Holdup, radius: float, dt: float) -> float:
    speed, turn = max(cruise_speed(unit), ON_TARGET), turn_time(unit)
    if holdup.no_way and not _prey_moves(unit):
        return _WITH_NO_WAY + turn
    may_clear = holdup.bodies or holdup.threat or _prey_moves(unit)
    run_up = radius / speed + speed / unit.braking
    if can_stop(unit) or has_inertia(unit):  # Any other aircraft is under way already.
        run_up += speed / unit.acceleration
    slowness = _TURNS_ALLOWED * turn + 2.0 * run_up + _LEAST_TICKS * dt
    return (PATIENCE if may_clear else _AMONG_WALLS) + slowness


@inlined
def _gives_up(unit: Unit, holdup: Holdup, progress: Progress) -> bool:
    is_nearest = holdup.bodies and holdup.path >= END_IN_SIGHT and not _prey_moves(unit)
    return progress.waited >= PATIENCE or (is_nearest and progress.stalled > _BY_A_DEAD_END)


@inlined
def _verdict(tables: ProgressTables, row: int) -> int:
    unit, holdup, progress = tables.units[row], tables.holdups[row], tables.progresses[row]
    signal, course, origin = tables.signals[row], tables.courses[row], tables.origins[row]
    if signal.reached:
        missed = holdup.wall and not (is_at_goal(unit) or passes_goal(unit, origin.x, origin.y))
        return STOPPED_SHORT if missed else 0
    if unit.order == FOLLOW and tables.chases[row].stay:
        return 0

    if has_next_waypoint(unit, course):
        reach = passing_reach(unit, tables.colliders[row])
        is_near = holdup.packed and (progress.stalled > _WALKING or not _is_midway(tables, row))
        if is_near or (holdup.path == AT_THE_END and goal_distance(unit) <= reach):
            if not signal.passes:
                pass_waypoint(unit, course, signal, tables.waypoints)
            return 0
    elif holdup.packed and unit.order != FOLLOW:
        may_turn = can_pivot(unit) and can_stop(unit) and pivot_rate(unit) > 0.0
        if may_turn and not faces_goal_heading(unit, course):
            return 0
        return UNREACHABLE if holdup.path >= CUT_SHORT and not is_at_goal(unit) else REACHED

    if holdup.path == AT_THE_END or (_gives_up(unit, holdup, progress) and not unit.awaits_members):
        _forget(progress)
        return UNREACHABLE if holdup.path >= CUT_SHORT else BLOCKED
    return 0


@inlined
def _is_midway(tables: ProgressTables, row: int) -> bool:
    """Whether a unit is in the middle of a leg that it will walk back along.

    If a crowd let both ends count as passed from there, it would turn about in every tick.
    """
    unit, course = tables.units[row], tables.courses[row]
    after = tables.waypoints[course.start + next_waypoint(course)[0]]
    dx, dy = after.x - unit.x, after.y - unit.y
    turns_back = dx * (unit.goal_x - unit.x) + dy * (unit.goal_y - unit.y) < 0.0
    return turns_back and length(dx, dy) < _MIDWAY * goal_distance(unit)


@inlined
def _verdict_on_slot(unit: Unit, holdup: Holdup, progress: Progress) -> int:
    if unit.order != STATION or holdup.threat:
        return 0
    if holdup.packed:
        return REACHED
    dead_end = holdup.path == AT_THE_END and progress.stalled > _BY_A_DEAD_END  # Slots move.
    if dead_end or _gives_up(unit, holdup, progress):
        return UNREACHABLE if holdup.path >= CUT_SHORT else BLOCKED
    return STOPPED_SHORT if holdup.no_way else 0
