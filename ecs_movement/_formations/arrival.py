"""The end of a formation's tick: are the members in place, and is it time to turn about?"""

import math

from ecs_movement._crowd.tuning import ROOM_TO_TURN
from ecs_movement._formations.facing import wanted_facing
from ecs_movement._formations.group_limits import can_march, wanted_turn
from ecs_movement._formations.station_keeping import stall
from ecs_movement._formations.tables import (
    DISPLACED,
    Anchor,
    FormationTables,
    prefetch_anchor,
    slot_at,
)
from ecs_movement._formations.tuning import (
    ABOUT_TURN,
    MOST_SETBACKS,
    SETBACK,
    SLOT_ROUNDING,
    SLOWING_TIME,
)
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.prefetch import prefetch, prefetch_shared
from ecs_movement._kernels.records import Ints, Rows, linked
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    is_game_moved,
    is_on_duty,
    is_placed,
    is_self_propelled,
    pivot_rate,
    pivots_slowly,
    tightest_circle,
    turn_width,
    turns_at_once,
)
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Flight
from ecs_movement._navigation.tuning import ALIGNED
from ecs_movement._orders.progress import PATIENCE
from ecs_movement._store.identity import NOBODY, Identity
from ecs_movement._units.columns import (
    BLOCKED,
    FOLLOW,
    IDLE,
    ON_TARGET,
    Detour,
    Signal,
    Unit,
    has_goal,
    has_own_goal,
)
from ecs_movement._units.relations import placed_row

_FACING = 0.99999  # The cosine from which a formation has come round to its anchor's heading.


@kernel
def review(
    start: int,
    stop: int,
    rows: Ints,
    heading_bit: int,
    identities: Rows[Identity],
    tables: FormationTables,
    signals: Rows[Signal],
    busy: Ints,
) -> None:
    """Review these anchors, after any nested in them. `busy` marks those with work for Python.

    It reads what `set_pace` found in this tick, which no save holds, so it never runs without it.
    """
    for place in range(start, stop):
        row, soon, busy[place] = rows[place], prefetch_anchor(tables, rows, place), False
        prefetch_shared(identities, soon)
        prefetch(signals, soon)
        prefetch(tables.holdups, soon)
        prefetch_shared(tables.parents, soon)
        unit, anchor = tables.units[row], tables.anchors[row]
        anchor.turns_about = anchor.needs_fitting = anchor.has_failures = False
        unit.awaits_members = False
        if not can_march(unit, anchor):
            unit.awaits_members = is_placed(unit) and can_stop(unit)  # Its slots are due.
            continue
        _note_parking(unit, anchor, tables.crowd[row].inherits_for > 0.0)
        _take_aim(unit, anchor, tables.detours[row], identities[row].kinds & heading_bit != 0)
        parent = placed_row(tables.parents[row], tables.units)
        to_x, to_y = wanted_facing(unit, anchor, tables.courses[row], parent, tables.anchors)
        aligned = to_x * anchor.facing_x + to_y * anchor.facing_y

        done = signals[row].reached or tables.holdups[row].packed or is_at_goal(unit)
        done = has_goal(unit) and (done or unit.order == FOLLOW)
        if can_stop(unit) and (done or (parent != NOBODY and unit.order == IDLE)):
            # Behind moving prey it is never quite in shape, so ARRIVED waits only for those that
            # are far behind, and only if the anchor slows down for them.
            pursuing = unit.order == FOLLOW and unit.braking_room > 0.0
            may_widen = anchor.files > 0 and not anchor.rested and unit.order != FOLLOW
            forming = anchor.ticks_unassigned > 0 or may_widen or aligned < 1.0 - 1e-12
            lag = anchor.lag = _lag(tables, row, pursuing) if anchor.waits or not pursuing else 0.0
            unit.awaits_members = lag > 0.0 or (forming and not pursuing)
            if unit.awaits_members and has_own_goal(unit) and not pursuing:
                _time_the_wait(tables, row, lag)
            if unit.hidden and anchor.slowest > 0.0:
                signals[row].stranded = _why_none_came(tables, signals, anchor)
        elif parent != NOBODY:  # Its own formation counts it as in place before it has stopped.
            anchor.lag = 0.0 if anchor.in_step else _lag(tables, row, False)
        if anchor.unsettled and not has_goal(unit):
            _time_the_wait(tables, row, _lag(tables, row, False))
            anchor.has_failures &= parent != NOBODY  # With no order, there is nobody to tell.
        # An anchor that is nudged off its goal has not started afresh.
        anchor.least_lag *= tables.holdups[row].lagging or tables.progresses[row].waited > 0.0

        if anchor.first != NOBODY:
            sent_back = aligned < ABOUT_TURN or _must_come_round(unit, anchor, tables.flights[row])
            anchor.turns_about = sent_back and not anchor.always_wheels
            anchor.needs_fitting = unit.hidden and anchor.slowest > 0.0 and _is_unfit(unit, anchor)
        busy[place] = anchor.turns_about or anchor.needs_fitting or anchor.has_failures


@inlined
def _note_parking(unit: Unit, anchor: Anchor, makes_way: bool) -> None:
    """Vehicles that have arrived keep their facing: to wheel, each would have to drive a loop.

    So does any formation whose idle leader only steps aside, or it would sweep others away.
    """
    stopped = unit.speed == 0.0 and not (can_pivot(unit) or unit.has_goal_heading)
    if has_own_goal(unit):
        anchor.parked = stopped and anchor.turn_radius > 0.0 and is_at_goal(unit)
    else:
        turned = length(unit.heading_x - anchor.aim_x, unit.heading_y - anchor.aim_y)
        anchor.parked &= (stopped or unit.order == IDLE) and turned < ON_TARGET
        anchor.parked |= makes_way and unit.order == IDLE


@inlined
def _take_aim(unit: Unit, anchor: Anchor, detour: Detour, has_heading: bool) -> None:
    """Note where the anchor is bound, which for a vehicle is not yet the way that it heads."""
    x, y = unit.heading_x, unit.heading_y
    if is_game_moved(unit) and not has_heading:
        x, y = unit.vx, unit.vy
    elif not turns_at_once(unit) and has_own_goal(unit) and not is_at_goal(unit):
        x, y = unit.goal_x - unit.x, unit.goal_y - unit.y
        if detour.length > 0.0:
            x, y = detour.vx, detour.vy
    size = length(x, y)
    if size > ON_TARGET:
        anchor.aim_x, anchor.aim_y = x / size, y / size
    headed = anchor.aim_x * unit.heading_x + anchor.aim_y * unit.heading_y > ALIGNED
    faced = anchor.facing_x * unit.heading_x + anchor.facing_y * unit.heading_y > _FACING
    is_round = headed and (faced or unit.has_goal_heading)
    if is_round or turns_at_once(unit) or not has_own_goal(unit):
        anchor.coming_about = False


@inlined
def _must_come_round(unit: Unit, anchor: Anchor, flight: Flight) -> bool:
    """Whether ground vehicles are sent back the way they came. Aircraft wheel instead."""
    if turns_at_once(unit) or not has_own_goal(unit) or not can_stop(unit):
        return False
    if anchor.aim_x * anchor.facing_x + anchor.aim_y * anchor.facing_y >= ABOUT_TURN:
        return False
    room = ROOM_TO_TURN if unit.has_goal_heading else 2.0
    room *= max(tightest_circle(unit), anchor.turn_radius)
    near = not can_pivot(unit) and length(unit.goal_x - unit.x, unit.goal_y - unit.y) < room
    return not (near or flies_pattern(unit, flight))


@inlined
def _lag(tables: FormationTables, row: int, pursuing: bool) -> float:
    """How far the members worth waiting for have to go, here and in nested formations."""
    unit, anchor = tables.units[row], tables.anchors[row]
    lag, too_late = 0.0, tables.progresses[row].waited >= PATIENCE
    for at in linked(tables.slots, anchor.first):
        member, slot = tables.units[at], tables.slots[at]
        able = member.top_speed > 0.0 and can_stop(member) and not tables.holdups[at].threat
        if is_on_duty(member) and able:
            x, y = slot_at(unit, anchor, slot)
            gap = length(x - member.x, y - member.y)
            out = gap > anchor.elastic_range + SLOT_ROUNDING and slot.state != DISPLACED
            if pursuing:
                size = anchor.extent + anchor.file_spacing + length(slot.ahead, slot.left)
                is_far = gap > size + turn_width(member)
                out &= is_far and stall(member, tables.progresses[at]) < 1.0
            if out and too_late:
                slot.failure = slot.failure or BLOCKED
            anchor.has_failures |= slot.failure != 0 and not slot.reported
            lag += max(gap, tables.detours[at].length) * (out and not slot.failure)
            if member.awaits_members or not pursuing:
                lag += tables.anchors[at].lag + ON_TARGET * member.awaits_members
    return lag


@inlined
def _why_none_came(tables: FormationTables, signals: Rows[Signal], anchor: Anchor) -> int:
    """The failure of every member that is on duty; 0 if one has none."""
    reason = 0
    for at in linked(tables.slots, anchor.first):
        if is_on_duty(tables.units[at]) and tables.units[at].top_speed > 0.0:
            reason = tables.slots[at].failure or signals[at].stranded
            if not reason:
                break
    return reason


@inlined
def _time_the_wait(tables: FormationTables, row: int, lag: float) -> None:
    """The anchor's clock runs while its members get no nearer."""
    anchor, progress = tables.anchors[row], tables.progresses[row]
    tables.holdups[row].lagging = True
    leaps = lag > max(SETBACK * anchor.least_lag, anchor.least_lag + SLOWING_TIME * anchor.slowest)
    if progress.waited >= PATIENCE:
        tables.units[row].awaits_members = False
    elif anchor.least_lag == 0.0 or 0.0 < lag < anchor.least_lag - anchor.elastic_range:
        anchor.least_lag, progress.waited = lag + ON_TARGET, 0.0
    elif leaps and anchor.setbacks < MOST_SETBACKS:  # It has re-formed, far ahead of its tail.
        anchor.least_lag, anchor.setbacks = lag, anchor.setbacks + 1


@inlined
def _is_unfit(unit: Unit, anchor: Anchor) -> bool:
    """Whether the limits that `fit_anchor` gave a hidden anchor no longer match its members'."""
    if not is_self_propelled(unit):
        return False
    if unit.top_speed == anchor.fitted_speed and (
        unit.top_speed != anchor.slowest
        or unit.minimum != anchor.minimum
        or unit.acceleration != anchor.acceleration
        or unit.braking != anchor.braking
        or unit.inertia != anchor.inertia
    ):
        return True
    turn = -pivot_rate(unit) if pivots_slowly(unit) else tightest_circle(unit)
    return turn == anchor.fitted_turn and turn != wanted_turn(anchor)


@kernel
def begin_about_turn(units: Rows[Unit], anchors: Rows[Anchor], row: int) -> None:
    """A hidden anchor that pivots does so at once, and then waits while its members do."""
    unit, anchor = units[row], anchors[row]
    anchor.spin, anchor.coming_about = 0.0, not turns_at_once(unit)
    if unit.hidden and pivots_slowly(unit):
        unit.heading_x, unit.heading_y, unit.speed = anchor.aim_x, anchor.aim_y, 0.0
        anchor.pause, anchor.coming_about = min(math.pi / anchor.turn_rate, 1e3), False
