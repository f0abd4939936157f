"""Station keeping: what one member does about its slot in one tick.

              the slot moves                the slot stops
any state ------------------> MARCHING ------------------> WALKING or PARKING
                                                              ^       | there
                                 pushed past elastic_range    |       v
                                                              +--- SETTLED

One that is among its mates, but shut out of its slot, is DISPLACED: it stands where it is.
"""

import math

from ecs_movement._formations.group_limits import turn_radius_of
from ecs_movement._formations.tables import (
    DISPLACED,
    MARCHING,
    PARKING,
    SETTLED,
    WALKING,
    Anchor,
    FormationTables,
    Slot,
)
from ecs_movement._formations.tuning import (
    CLOSING_CREEP,
    CLOSING_GAIN,
    IN_LINE,
    NEAR_ENOUGH,
    SLOT_ROUNDING,
    SLOWING_TIME,
)
from ecs_movement._geometry.plane import capped, in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import can_pivot, can_stop, pivot_rate, pivots_slowly, turn_time
from ecs_movement._orders.progress import Progress
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import (
    BLOCKED,
    IDLE,
    MARCH,
    REACHED,
    STATION,
    STOPPED_SHORT,
    UNREACHABLE,
    Command,
    Unit,
)


@inlined
def _closing_speed(member: Unit, gap: float, gain: float, dt: float) -> float:
    """How fast to close a gap, on top of the slot's own speed, without overshooting."""
    speed = min(gap / dt, gain * gap + CLOSING_CREEP * member.top_speed)
    agility = min(member.acceleration, member.braking)
    return speed if agility == math.inf else min(speed, math.sqrt(0.6 * agility * gap))


@helper
def _keep_up(
    member: Unit,
    command: Command,
    radius: float,
    gap_x: float,
    gap_y: float,
    vx: float,
    vy: float,
    dt: float,
) -> None:
    """Steer with a slot that is (gap_x, gap_y) away, and moves at (vx, vy)."""
    speed = length(vx, vy)
    way_x, way_y = (vx / speed, vy / speed) if speed > 0.0 else (member.heading_x, member.heading_y)
    behind, aside = in_frame(gap_x, gap_y, way_x, way_y)
    gain = min(CLOSING_GAIN, pivot_rate(member))
    gap = length(behind, aside)
    scale = _closing_speed(member, gap, gain, dt) / gap if gap > 0.0 else 0.0
    forward, sideways = speed + scale * behind, scale * aside

    # One that is a little ahead walks on slowly, and lets its slot come up to it.
    lead = -behind - speed - 4.0 * radius
    forward = max(forward, 0.25 * speed - gain * max(lead, 0.0))
    if radius > 0.0 and lead < 0.0:
        # Pure pursuit: aim at a point on the slot's track, far enough on to straighten up by then.
        look = max(1.3 * math.sqrt(radius * abs(aside)), 0.1 * radius, 1.5 * abs(member.speed) * dt)
        forward = max(forward, member.minimum, min(gain * abs(aside), 0.5 * member.top_speed))
        sideways = forward * aside / (look + max(behind, 0.0))
    elif radius > 0.0:
        forward, sideways = behind * member.top_speed / gap, aside * member.top_speed / gap
    cannot_slow = speed >= 0.99 * member.minimum and member.minimum > 0.95 * speed
    if cannot_slow and lead < 0.0 and -behind > 0.02 * member.minimum:
        forward, sideways = _weave(member, radius, way_x, way_y, -behind, aside)
    forward, sideways = capped(forward, sideways, member.top_speed)
    command.vx, command.vy = forward * way_x - sideways * way_y, forward * way_y + sideways * way_x


@inlined
def _weave(
    member: Unit, radius: float, way_x: float, way_y: float, lead: float, aside: float
) -> tuple[float, float]:
    """An aircraft that is ahead and cannot slow down loses ground in S-turns."""
    sine = min(math.sqrt(2.0 * lead / member.minimum), 0.6)
    side = 1.0 if member.heading_y * way_x - member.heading_x * way_y >= 0.0 else -1.0
    if -side * aside > sine * (0.1 * member.minimum + 0.25 * radius * sine):
        side = -side
    return member.minimum * math.sqrt(1.0 - sine * sine), member.minimum * side * sine


@inlined
def march_to(member: Unit, slot: Slot, x: float, y: float) -> None:
    """The member follows its Command. The goal stays on the slot, for navigation's sake."""
    slot.state, member.order, member.has_goal_heading = MARCHING, MARCH, False
    member.goal_x, member.goal_y, member.goal_radius, member.braking_room = x, y, 0.0, math.inf


@helper
def follow_slot(
    tables: FormationTables,
    at: int,
    anchor: Anchor,
    x: float,
    y: float,
    vx: float,
    vy: float,
    dt: float,
) -> None:
    """Steer a member with a slot that has come to (x, y) at a velocity."""
    member, slot, command = tables.units[at], tables.slots[at], tables.commands[at]
    gap_x, gap_y = x - vx * dt - member.x, y - vy * dt - member.y
    _keep_up(member, command, turn_radius_of(member, tables.flights[at]), gap_x, gap_y, vx, vy, dt)
    march_to(member, slot, x, y)
    slot.lagging = length(gap_x, gap_y) > anchor.elastic_range + SLOT_ROUNDING
    tables.holdups[at].lagging, command.snaps = slot.lagging, False


@helper
def go_to_slot(
    tables: FormationTables, at: int, unit: Unit, anchor: Anchor, x: float, y: float
) -> None:
    """Go to a slot that stands still at (x, y), or stay put. `unit` is the anchor's."""
    member, slot, progress = tables.units[at], tables.slots[at], tables.progresses[at]
    is_stuck = stall(member, progress) >= NEAR_ENOUGH and tables.colliders[at].radius > 0.0
    gives_up = is_stuck or progress.verdict != 0
    state = _next_state(member, slot, gives_up, anchor, x, y) if can_stop(member) else WALKING
    if state < SETTLED and can_stop(member) and progress.verdict:
        shut_out = progress.verdict == STOPPED_SHORT and _is_among_mates(
            tables, member, unit, anchor
        )
        state = DISPLACED if shut_out or progress.verdict == REACHED else state
    if state >= SETTLED or slot.state == MARCHING:
        slot.failure, slot.reported = 0, False
    elif progress.verdict in (BLOCKED, UNREACHABLE):
        slot.failure = progress.verdict

    slot.state = state
    if state >= SETTLED:
        member.order, member.has_goal_heading = IDLE, False
        return
    if state == PARKING:
        run = _parking_run(member, anchor, x, y)
        x, y = member.x + run * member.heading_x, member.y + run * member.heading_y
    if can_pivot(member) and length(x - member.x, y - member.y) <= SLOT_ROUNDING:
        x, y = member.x, member.y
    member.order, member.goal_x, member.goal_y = STATION, x, y
    member.goal_radius = member.braking_room = 0.0
    member.has_goal_heading = can_stop(member) and (can_pivot(member) or state == WALKING)
    tables.courses[at].facing_x, tables.courses[at].facing_y = anchor.facing_x, anchor.facing_y


@inlined
def _next_state(
    member: Unit, slot: Slot, gives_up: bool, anchor: Anchor, x: float, y: float
) -> int:
    gap, state = length(x - member.x, y - member.y), int(slot.state)
    if gap <= anchor.elastic_range + SLOT_ROUNDING:
        if state >= SETTLED or gives_up:
            return SETTLED
    elif state == DISPLACED:
        return DISPLACED
    elif state == SETTLED or (state == PARKING and gives_up):
        state = _way_to_set_off(member, anchor, x, y)
    if state == MARCHING and pivots_slowly(member) and gap <= 0.5 * anchor.elastic_range:
        state = PARKING
    elif state == MARCHING or (slot.state == WALKING and not slot.lagging):  # The slot is new.
        state = _way_to_set_off(member, anchor, x, y)

    faces = _alignment(member, anchor) > 1.0 - 1e-12
    if state == PARKING:
        there = _parking_run(member, anchor, x, y) == 0.0 and (faces or not pivots_slowly(member))
    else:
        there = gap <= SLOT_ROUNDING and faces
    return SETTLED if there else state


@inlined
def _alignment(member: Unit, anchor: Anchor) -> float:
    return member.heading_x * anchor.facing_x + member.heading_y * anchor.facing_y


@helper
def _way_to_set_off(member: Unit, anchor: Anchor, x: float, y: float) -> int:
    """A vehicle that is near enough, or in line, only rolls up."""
    ahead, aside = in_frame(x - member.x, y - member.y, member.heading_x, member.heading_y)
    tolerance = anchor.elastic_range + SLOT_ROUNDING
    in_line = ahead > 0.0 and abs(aside) <= 0.5 * tolerance and _alignment(member, anchor) > IN_LINE
    parks = not can_pivot(member) and (in_line or length(ahead, aside) <= tolerance)
    return PARKING if parks else WALKING


@inlined
def _parking_run(member: Unit, anchor: Anchor, x: float, y: float) -> float:
    ahead = (x - member.x) * member.heading_x + (y - member.y) * member.heading_y
    rolls = not can_pivot(member) or _alignment(member, anchor) > IN_LINE
    return ahead if rolls and ahead > SLOT_ROUNDING else 0.0


@inlined
def _is_among_mates(tables: FormationTables, member: Unit, unit: Unit, anchor: Anchor) -> bool:
    """Whether it is little further from the anchor than the furthest slot is."""
    reach, at = 0.0, anchor.first
    while at != NOBODY:
        slot = tables.slots[at]
        reach, at = max(reach, length(slot.ahead, slot.left)), slot.next
    return length(member.x - unit.x, member.y - unit.y) <= 2.0 * reach


@inlined
def stall(member: Unit, progress: Progress) -> float:
    """Its time without progress, as a share of the time for which the march will slow for it."""
    return progress.stalled / (SLOWING_TIME + 2.0 * turn_time(member))
