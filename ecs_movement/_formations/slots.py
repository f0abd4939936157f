"""After an anchor has moved: aim each member at where its slot went, to follow in the same tick."""

import math

from ecs_movement._formations.group_limits import can_march, is_on_duty
from ecs_movement._formations.station_keeping import follow_slot, go_to_slot, march_to
from ecs_movement._formations.tables import (
    MARCHING,
    SETTLED,
    WALKING,
    Anchor,
    FormationTables,
    slot_point,
)
from ecs_movement._formations.tuning import LONG_TICK
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import is_moved_by, is_placed, turns_at_once
from ecs_movement._store.columns import IDLE, NOBODY, ON_TARGET, Unit, has_own_goal, keeps_station
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Rows


@kernel
def place_slots(
    start: int, stop: int, rows: Ints, dt: float, has_bodies: bool, tables: FormationTables
) -> None:
    for row in rows[start:stop]:
        unit, anchor, origin = tables.units[row], tables.anchors[row], tables.origins[row]
        if not can_march(unit, anchor):
            if not is_placed(unit):  # With no anchor to stand by, the members stop.
                _excuse_absentees(tables, anchor, True)
            continue
        from_x, from_y = origin.x, origin.y
        if not unit.wave:  # It was moved between ticks, as by the game.
            from_x, from_y = unit.x - unit.vx * dt, unit.y - unit.vy * dt
        step = length(unit.x - from_x, unit.y - from_y)
        anchor.step = step if step > ON_TARGET else 0.0
        has_momentum = min(anchor.acceleration, anchor.braking) < math.inf
        if (
            anchor.in_step
            and unit.wave
            and anchor.step > 0.0
            and dt <= LONG_TICK
            and not (has_momentum or anchor.files)
        ):
            _keep_step(tables, unit, anchor, dt)
            continue
        _excuse_absentees(tables, anchor, False)
        if dt > LONG_TICK or (anchor.step == 0.0 and (anchor.spin == 0.0 or anchor.files > 0)):
            _stand(tables, unit, anchor, has_bodies)
        elif anchor.files == 0:  # Otherwise `trail_behind` aims them.
            _close_up(tables, unit, anchor, from_x, from_y, has_momentum, dt)


@inlined
def _keep_step(tables: FormationTables, unit: Unit, anchor: Anchor, dt: float) -> None:
    """Most of a march: there is no gap to close, so each member simply steps with its slot."""
    rate, at = 1.0 / dt, anchor.first
    while at != NOBODY:
        member, slot, command = tables.units[at], tables.slots[at], tables.commands[at]
        x, y = slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, slot)
        command.vx, command.vy = (x - member.x) * rate, (y - member.y) * rate
        march_to(member, slot, x, y)
        at = slot.next


@inlined
def _close_up(
    tables: FormationTables,
    unit: Unit,
    anchor: Anchor,
    from_x: float,
    from_y: float,
    has_momentum: bool,
    dt: float,
) -> None:
    # On an order, a linear anchor takes a corner at once, whatever its momentum.
    snaps, at = has_momentum and turns_at_once(unit) and has_own_goal(unit), anchor.first
    while at != NOBODY:
        slot = tables.slots[at]
        if is_on_duty(tables.units[at]):
            was_x, was_y = slot_point(
                from_x, from_y, anchor.was_facing_x, anchor.was_facing_y, slot
            )
            x, y = slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, slot)
            follow_slot(tables, at, anchor, x, y, (x - was_x) / dt, (y - was_y) / dt, dt)
            tables.commands[at].snaps = (
                snaps and not slot.lagging and tables.colliders[at].radius == 0.0
            )
        at = slot.next


@inlined
def _stand(tables: FormationTables, unit: Unit, anchor: Anchor, has_bodies: bool) -> None:
    """Send each member to its slot, which stands still, or leave it be."""
    at = anchor.first
    while at != NOBODY:
        member, slot = tables.units[at], tables.slots[at]
        if is_on_duty(member):
            x, y = slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, slot)
            has_body = has_bodies and tables.colliders[at].radius > 0.0
            slot.lagging &= slot.state != MARCHING or has_body
            go_to_slot(member, slot, tables.courses[at], tables.progresses[at], anchor, x, y)
            slot.lagging = slot.state != SETTLED
            tables.holdups[at].lagging = slot.state < SETTLED
        at = slot.next


@inlined
def _excuse_absentees(tables: FormationTables, anchor: Anchor, everyone: bool) -> None:
    at = anchor.first
    while at != NOBODY:
        member, slot = tables.units[at], tables.slots[at]
        if everyone or not is_on_duty(member):
            slot.state, slot.lagging, slot.failure = WALKING, False, 0
            if keeps_station(member):
                member.order, member.has_goal_heading = IDLE, False
        at = slot.next


@kernel
def number_wave(rows: Ints, wave: int, stages: int, units: Rows[Unit]) -> None:
    """An anchor whose mover is not among the `stages` that will run cannot go ahead."""
    for row in rows:
        units[row].wave = wave if is_moved_by(units[row], stages) else 0
