"""Before an anchor moves: how far its formation wheels, and how fast it may go."""

import math

from ecs_movement._crowd.tuning import BESIDE, REACTION_TIME
from ecs_movement._formations.facing import wanted_facing, wheel
from ecs_movement._formations.group_limits import (
    can_march,
    find_limits,
    is_held_back,
    turn_radius_of,
    widen_turns,
)
from ecs_movement._formations.station_keeping import stall
from ecs_movement._formations.tables import Anchor, FormationTables, prefetch_anchor, slot_at
from ecs_movement._formations.tuning import (
    CATCH_UP_TIME,
    LEAST_PACE,
    ONE_SPEED,
    SLOT_ROUNDING,
    SPARE_PACE,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import prefetch_shared
from ecs_movement._kernels.records import Ints, linked
from ecs_movement._movers.abilities import can_pivot, is_on_duty, is_self_propelled
from ecs_movement._movers.tables import Flight
from ecs_movement._units.columns import ON_TARGET, Unit
from ecs_movement._units.relations import placed_row


@kernel
def set_pace(
    start: int,
    stop: int,
    rows: Ints,
    dt: float,
    has_bodies: bool,
    has_walls: bool,
    revised: bool,
    tables: FormationTables,
) -> None:
    """`rows` are anchors that are about to move. None is a member of another."""
    for place in range(start, stop):
        row = rows[place]
        prefetch_shared(tables.parents, prefetch_anchor(tables, rows, place))
        unit, anchor, flight = tables.units[row], tables.anchors[row], tables.flights[row]
        if not can_march(unit, anchor):
            continue
        if revised or not anchor.in_step:  # Otherwise the members' limits cannot have changed.
            find_limits(tables, row, has_bodies)
        widen_turns(tables, row)
        held = is_held_back(unit, anchor) and anchor.slowest > 0.0 and is_self_propelled(unit)
        pace, ease = anchor.slowest if held else math.inf, 1.0
        if held and (has_bodies or not anchor.in_step):
            # No wall would stop an anchor that slips back.
            may_slip = unit.hidden and not (has_walls and tables.colliders[row].path_radius > 0.0)
            pace = _pace_for_members(tables, unit, anchor, may_slip, dt)
            ease = max(pace / anchor.slowest, LEAST_PACE)
        anchor.was_facing_x, anchor.was_facing_y = anchor.facing_x, anchor.facing_y
        parent = placed_row(tables.parents[row], tables.units)
        to_x, to_y = wanted_facing(unit, anchor, tables.courses[row], parent, tables.anchors)
        wheel(unit, anchor, flight, to_x, to_y, ease, dt)
        if held:
            pace = min(pace, _pace_for_wheel(unit, anchor, flight))
        unit.speed_cap = 0.0 if anchor.pause > 0.0 else pace
        anchor.pause = max(anchor.pause - dt, 0.0)


@inlined
def _pace_for_members(
    tables: FormationTables, unit: Unit, anchor: Anchor, may_slip: bool, dt: float
) -> float:
    """The speed at which its worst straggler can catch up, and it runs into no formation ahead."""
    pace, waiting = anchor.slowest, 0.0
    for at in linked(tables.slots, anchor.first):
        member, slot = tables.units[at], tables.slots[at]
        if is_on_duty(member) and member.top_speed > 0.0:
            slot_x, slot_y = slot_at(unit, anchor, slot)
            gap_x, gap_y = slot_x - member.x, slot_y - member.y
            able = min(member.top_speed, member.speed_cap)  # A nested anchor has its own cap.
            if gap_x * gap_x + gap_y * gap_y > SLOT_ROUNDING * SLOT_ROUNDING:
                # Slowing down much would not help a body that others only jostle.
                slack = anchor.elastic_range + 2.0 * BESIDE * tables.colliders[at].radius
                able -= _catch_up_speed(unit, member, gap_x, gap_y, slack, dt)
            if able < pace and stall(member, tables.progresses[at]) < 1.0:
                pace = able
            if tables.colliders[at].radius > 0.0:
                waiting = max(waiting, tables.crowd[at].waiting)
    if may_slip and anchor.minimum > ONE_SPEED * anchor.slowest:
        _slip_back(unit, anchor, pace, dt)
    spare = anchor.slowest - anchor.minimum
    pace = max(pace, anchor.minimum + LEAST_PACE * spare)
    return min(pace, anchor.slowest - waiting * spare)


@inlined
def _slip_back(unit: Unit, anchor: Anchor, pace: float, dt: float) -> None:
    """Move the anchor back, as it cannot slow down for aircraft that cannot speed up."""
    speed = min(max(anchor.minimum - pace, 0.0), 0.5 * LEAST_PACE * anchor.minimum)
    slip = speed * min(dt, CATCH_UP_TIME)
    unit.x -= slip * unit.heading_x
    unit.y -= slip * unit.heading_y


@helper
def _catch_up_speed(
    unit: Unit, member: Unit, gap_x: float, gap_y: float, slack: float, dt: float
) -> float:
    """The spare speed that a member needs. Waiting does not help one that is ahead."""
    behind, aside = in_frame(gap_x, gap_y, unit.heading_x, unit.heading_y)
    behind, time = max(behind, 0.0), max(CATCH_UP_TIME, dt)
    if member.minimum > ONE_SPEED * member.top_speed:
        return max(behind - 0.5 * slack, 0.0) / time
    lag = length(behind, aside) if can_pivot(member) else behind
    spare = min(SPARE_PACE * member.top_speed, lag / max(REACTION_TIME, dt))
    return spare + max(lag - slack, 0.0) / time


@inlined
def _pace_for_wheel(unit: Unit, anchor: Anchor, flight: Flight) -> float:
    """Leave the outer file the speed that it needs for the turn."""
    spin = abs(anchor.spin)
    if spin == 0.0:
        return anchor.slowest
    if can_pivot(unit):
        return max(anchor.slowest - spin * anchor.extent, LEAST_PACE * anchor.slowest)
    bend = min(spin / max(unit.speed, ON_TARGET), 1.0 / turn_radius_of(unit, flight))
    stretch = length(1.0 + bend * anchor.width, bend * anchor.depth)
    return anchor.slowest / (stretch + min(SPARE_PACE, stretch - 1.0))
