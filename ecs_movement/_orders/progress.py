"""The one progress tracker: it times how long a unit gets no nearer, and says when to give up.

Other phases only report what holds a unit up, in Holdup. A unit is tracked from its first report
until its goal changes, so one whose way is clear costs nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import NEXT, prefetch
from ecs_movement._kernels.records import Int8, Ints, Record, Rows, cached
from ecs_movement._kernels.threads import spread
from ecs_movement._movers.abilities import can_pivot, can_stop, pivot_rate, turn_time, turn_width
from ecs_movement._movers.motion import faces_goal_heading, goal_distance, is_at_goal, passes_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.waypoints import has_next_waypoint, pass_waypoint, passing_reach
from ecs_movement._orders.chase import Chase
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    AT_THE_END,
    BLOCKED,
    CUT_SHORT,
    END_IN_SIGHT,
    FOLLOW,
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

# Seconds without progress before a unit gives up, by what holds it up. Those that take time to turn
# or to get going have that time on top.
_AMONG_WALLS = 10.0  # Enough for a vehicle to back out of any corner.
_IN_A_JAM = 30.0  # Nobody near it gets anywhere either.
_IN_A_QUEUE = 900.0  # An army takes minutes to pass a door.
_WITH_NO_WAY = 5.0  # Bodies that stay put have shut it in, but a game may yet move them.
_BY_A_DEAD_END = 1.0  # Only one body can stand nearest to an unreachable goal.

_UNITS_PER_THREAD = 3_000
_STRIDE = 0.1  # Seconds of travel that count as progress, but never over half a body's radius.
_SETBACK = 6.0  # In radii. After losing more ground than this, winning it back is progress.
_CROWD_MEMORY = 1.0  # Seconds over which `crowding` is averaged.


class Progress(Record, saved_as="progress"):
    tracked: bool = cached()
    goal_x: float = cached()  # As of the last tick.
    goal_y: float = cached()
    nearest: float = cached(0.0)  # The least way left so far.
    stalled: float = cached(0.0)  # Seconds held up since then,
    patience_spent: float = cached(0.0)  # and the share of its patience that they took.
    crowding: float = cached(0.0, 1.0)  # The share of recent time with bodies in its way.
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
        tables = progress_tables(store)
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
        if words[row] or (tracking and progress.tracked):
            prefetch(tables.units, row + NEXT)
            prefetch(tables.progresses, row + NEXT)
            prefetch(tables.colliders, row + NEXT)
            prefetch(tables.detours, row + NEXT)
            unit, holdup, busy = tables.units[row], tables.holdups[row], True
            in_slot = keeps_station(unit) and not holdup.lagging
            if in_slot or not has_goal(unit):
                _forget(progress)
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
    progress.goal_x = progress.goal_y = progress.nearest = 0.0
    progress.stalled = progress.patience_spent = progress.crowding = 0.0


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
    if shift > 0.0:  # Only the unit's own travel counts, for it or against it.
        progress.nearest += distance - length(progress.goal_x - unit.x, progress.goal_y - unit.y)
    progress.nearest = max(progress.nearest, way_left - setback, 0.0)
    progress.tracked, progress.goal_x, progress.goal_y = True, unit.goal_x, unit.goal_y
    progress.crowding += (holdup.bodies - progress.crowding) * min(dt / _CROWD_MEMORY, 1.0)

    held_up = holdup.path > SEARCHING or holdup.wall or holdup.bodies or holdup.lagging
    excused = holdup.path == SEARCHING or holdup.packed or speed == 0.0
    excused |= holdup.threat and has_own_goal(unit)  # No march waits for ever on a fleer.
    gains = is_new or way_left < progress.nearest - stride or tables.signals[row].passes > 0
    if gains:
        progress.nearest, progress.stalled = way_left, 0.0
        progress.patience_spent *= holdup.no_way and not is_new  # Edging up a dead end is no gain.
    if (holdup.no_way or (held_up and not gains)) and not (excused or unit.awaits_members):
        progress.stalled = min(progress.stalled + dt, 1e9)
        spent = progress.patience_spent + dt / _patience(unit, holdup, radius, dt)
        progress.patience_spent = min(spent, 1.0) if _may_give_up(unit, holdup) else 0.0


@inlined
def _may_give_up(unit: Unit, holdup: Holdup) -> bool:
    """Moving prey may yet come round, and a crowd never stops an aircraft."""
    if unit.order == FOLLOW and unit.braking_room > 0.0:
        return False
    return can_stop(unit) or holdup.path > 0 or holdup.wall


@helper
def _patience(unit: Unit, holdup: Holdup, radius: float, dt: float) -> float:
    speed, turn = cruise_speed(unit), turn_time(unit)
    if holdup.bodies and holdup.path >= END_IN_SIGHT:
        return _BY_A_DEAD_END
    if holdup.no_way:
        return _WITH_NO_WAY + turn
    slowness = 4.0 * turn + 2.0 * (
        radius / speed + speed / unit.acceleration + speed / unit.braking
    )
    return (
        (_IN_A_QUEUE if holdup.queueing else _IN_A_JAM if holdup.bodies else _AMONG_WALLS)
        + slowness
        + 50.0 * dt
    )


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
        if holdup.packed or (holdup.path == AT_THE_END and goal_distance(unit) <= reach):
            if not signal.passes:
                pass_waypoint(unit, course, signal, tables.waypoints)
            return 0
    elif holdup.packed and unit.order != FOLLOW:
        may_turn = can_pivot(unit) and can_stop(unit) and pivot_rate(unit) > 0.0
        if may_turn and not faces_goal_heading(unit, course):
            return 0
        return UNREACHABLE if holdup.path >= CUT_SHORT and not is_at_goal(unit) else REACHED

    if holdup.path == AT_THE_END or progress.patience_spent >= 1.0:
        _forget(progress)
        return UNREACHABLE if holdup.path >= CUT_SHORT else BLOCKED
    return 0


@inlined
def _verdict_on_slot(unit: Unit, holdup: Holdup, progress: Progress) -> int:
    if unit.order != STATION or holdup.threat:
        return 0
    if holdup.packed:
        return REACHED
    dead_end = holdup.path == AT_THE_END and progress.stalled > _BY_A_DEAD_END  # Slots move.
    if dead_end or progress.patience_spent >= 1.0:
        return UNREACHABLE if holdup.path >= CUT_SHORT else BLOCKED
    return 0
