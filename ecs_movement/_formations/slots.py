"""After an anchor has moved: aim each member at where its slot went, to follow in the same tick."""

import math

from ecs_movement._formations.group_limits import can_march
from ecs_movement._formations.station_keeping import (
    follow_slot,
    go_to_slot,
    march_to,
    waits_for_way,
)
from ecs_movement._formations.tables import (
    DISPLACED,
    MARCHING,
    SETTLED,
    WALKING,
    Anchor,
    FormationTables,
    Slot,
    prefetch_anchor,
    slot_at,
    slot_point,
)
from ecs_movement._formations.tuning import LONG_TICK, MOST_SETBACKS, SLOT_ROUNDING
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, prefetch
from ecs_movement._kernels.records import Ints, Rows, linked
from ecs_movement._movers.abilities import (
    can_stop,
    has_inertia,
    is_moved_by,
    is_on_duty,
    is_placed,
    turns_at_once,
)
from ecs_movement._units.columns import IDLE, ON_TARGET, Unit, has_own_goal, keeps_station


@kernel
def place_slots(start: int, stop: int, rows: Ints, dt: float, tables: FormationTables) -> None:
    for place in range(start, stop):
        row = rows[place]
        prefetch(tables.origins, prefetch_anchor(tables, rows, place))
        unit, anchor, origin = tables.units[row], tables.anchors[row], tables.origins[row]
        anchor.in_step = anchor.unsettled = False
        if not can_march(unit, anchor):
            if not is_placed(unit):  # With no anchor to stand by, the members stop.
                _excuse_absentees(tables, anchor, True)
            continue
        from_x, from_y = origin.x, origin.y
        if not unit.tier:  # It was moved between ticks, as by the game.
            from_x, from_y = unit.x - unit.vx * dt, unit.y - unit.vy * dt
        step = length(unit.x - from_x, unit.y - from_y)
        anchor.step = step if step > ON_TARGET else 0.0
        if anchor.step > 0.0 and not unit.awaits_members:
            anchor.intruded = anchor.setbacks = 0
        if not anchor.files and (anchor.step > 0.0 or anchor.spin != 0.0) and dt <= LONG_TICK:
            anchor.in_step = _march(tables, unit, anchor, from_x, from_y, dt)
            continue
        _excuse_absentees(tables, anchor, False)
        if not anchor.files:  # In files, `trail_behind` aims them.
            stand(tables, row)


@inlined
def _march(
    tables: FormationTables, unit: Unit, anchor: Anchor, from_x: float, from_y: float, dt: float
) -> bool:
    """Returns whether every member was in step."""
    has_momentum = min(anchor.acceleration, anchor.braking) < math.inf
    # On an order, a linear anchor takes a corner at once, whatever its momentum.
    snaps = has_momentum and turns_at_once(unit) and has_own_goal(unit) and not has_inertia(unit)
    steady = unit.tier > 0 and anchor.step > 0.0 and not has_momentum
    all_in_step, rate = True, 1.0 / dt
    for at in linked(tables.slots, anchor.first):
        prefetch(tables.units, at + 4 * AHEAD)  # Members are mostly made one after another.
        member, slot, command = tables.units[at], tables.slots[at], tables.commands[at]
        was_x, was_y = slot_point(from_x, from_y, anchor.was_facing_x, anchor.was_facing_y, slot)
        x, y = slot_at(unit, anchor, slot)
        in_step = squared(was_x - member.x) + squared(was_y - member.y) <= squared(SLOT_ROUNDING)
        in_step &= (member.speed_cap == math.inf) & (slot.state == MARCHING) & (not slot.lagging)
        if not is_on_duty(member):
            in_step = False
            _excuse(member, slot)
        elif in_step and steady:  # Most of a march: there is no gap to close.
            command.vx, command.vy = (x - member.x) * rate, (y - member.y) * rate
            march_to(member, slot, x, y)
        else:
            follow_slot(tables, at, anchor, (x, y), ((x - was_x) * rate, (y - was_y) * rate), dt)
            command.snaps = snaps and not slot.lagging and tables.colliders[at].radius == 0.0
        all_in_step &= in_step
    return all_in_step


@helper
def stand(tables: FormationTables, row: int) -> None:
    """Send each member to its slot, which stands still, or leave it be."""
    anchor, intruded, in_place = tables.anchors[row], 0, True
    for at in linked(tables.slots, anchor.first):
        slot, holdup = tables.slots[at], tables.holdups[at]
        if is_on_duty(tables.units[at]):
            go_to_slot(tables, at, row)
            holdup.lagging = slot.state < SETTLED
            # One that stands just by its slot may yet swap it for a nearer one.
            slot.lagging = holdup.lagging or (slot.state == DISPLACED and tables.crowd[at].packed)
            if holdup.lagging and tables.colliders[at].radius > 0.0 and can_stop(tables.units[at]):
                anchor.unsettled |= not waits_for_way(tables, at)
            intruded += slot.state == DISPLACED and tables.crowd[at].intruded
            in_place &= slot.state == SETTLED
    if in_place:
        anchor.intruded = anchor.setbacks = 0
    anchor.intruded = max(anchor.intruded, intruded)
    if 2 * intruded < anchor.intruded and anchor.setbacks < MOST_SETBACKS:
        # The outsiders have gone, so the members that they displaced make for their slots.
        anchor.intruded, tables.progresses[row].waited = 0, 0.0
        anchor.setbacks += 1
        for at in linked(tables.slots, anchor.first):
            if tables.slots[at].state == DISPLACED:
                tables.slots[at].state = WALKING


@inlined
def _excuse_absentees(tables: FormationTables, anchor: Anchor, everyone: bool) -> None:
    for at in linked(tables.slots, anchor.first):
        if everyone or not is_on_duty(tables.units[at]):
            _excuse(tables.units[at], tables.slots[at])


@inlined
def _excuse(member: Unit, slot: Slot) -> None:
    """Stop steering a member towards its slot, as when it has an order of its own."""
    slot.state, slot.lagging, slot.failure = WALKING, False, 0
    if keeps_station(member):
        member.order, member.has_goal_heading = IDLE, False


@kernel
def number_tier(rows: Ints, tier: int, stages: int, units: Rows[Unit]) -> None:
    """Put these anchors in a tier. One whose mover's stage will not run is left in tier 0."""
    for row in rows:
        units[row].tier = tier if is_moved_by(units[row], stages) else 0
