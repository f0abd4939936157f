"""Station keeping: what one member does about its slot in one tick.

              the slot moves                the slot stops
any state ------------------> MARCHING ------------------> WALKING or PARKING
                                                              ^       | there
                                 pushed past elastic_range    |       v
                                                              +--- SETTLED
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
from ecs_movement._formations.tuning import CLOSING_CREEP, CLOSING_GAIN, PATIENCE, SLOT_ROUNDING
from ecs_movement._geometry.plane import capped, in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import can_pivot, can_stop, pivot_rate, pivots_slowly, turn_time
from ecs_movement._movers.tables import Course
from ecs_movement._orders.progress import Progress
from ecs_movement._units.columns import IDLE, MARCH, REACHED, STATION, Command, Unit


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
    member: Unit, slot: Slot, course: Course, progress: Progress, anchor: Anchor, x: float, y: float
) -> None:
    """Go to a slot that stands still at (x, y), or stay put."""
    dx, dy = x - member.x, y - member.y
    gap, tolerance = length(dx, dy), anchor.elastic_range + SLOT_ROUNDING
    ahead = dx * member.heading_x + dy * member.heading_y
    aligned = member.heading_x * anchor.facing_x + member.heading_y * anchor.facing_y
    state = slot.state
    if state == MARCHING:
        state = PARKING if pivots_slowly(member) and gap <= 0.5 * tolerance else WALKING
    elif gap > tolerance and (state == SETTLED or (state == PARKING and progress.stalled > 0.5)):
        state = WALKING
    if state == WALKING and not can_pivot(member) and can_stop(member):
        aside = abs(dy * member.heading_x - dx * member.heading_y)
        if gap <= tolerance or (ahead > 0.0 and aside <= 0.5 * tolerance and aligned > 0.98):
            # Unless it is already on its way by the exact path.
            state = WALKING if slot.state == WALKING and slot.lagging else PARKING

    if state == PARKING:
        rolling = ahead > SLOT_ROUNDING and (not can_pivot(member) or aligned > 0.9)
        ahead = ahead if rolling else 0.0
        x, y = member.x + ahead * member.heading_x, member.y + ahead * member.heading_y
        if not rolling and (not pivots_slowly(member) or aligned > 1.0 - 1e-12):
            state = SETTLED
    elif state == WALKING and gap <= SLOT_ROUNDING and aligned > 1.0 - 1e-12:
        state = SETTLED
    if not can_stop(member):
        state = WALKING
    elif gap <= tolerance and (
        state == DISPLACED
        or progress.verdict
        or (progress.crowding > 0.1 and stall(member, progress) >= 0.2)
    ):
        state = SETTLED
    elif state < SETTLED and progress.verdict == REACHED:
        state = DISPLACED
    if state >= SETTLED or slot.state == MARCHING:
        slot.failure, slot.reported = 0, False
    elif progress.verdict:
        slot.failure = progress.verdict

    slot.state = state
    if state >= SETTLED:
        member.order, member.has_goal_heading = IDLE, False
        return
    member.order, member.goal_x, member.goal_y = STATION, x, y
    member.goal_radius = member.braking_room = 0.0
    member.has_goal_heading = can_stop(member) and (can_pivot(member) or state == WALKING)
    if can_pivot(member) and length(x - member.x, y - member.y) <= SLOT_ROUNDING:
        member.goal_x, member.goal_y = member.x, member.y
    course.facing_x, course.facing_y = anchor.facing_x, anchor.facing_y


@inlined
def stall(member: Unit, progress: Progress) -> float:
    """Its time without progress, as a share of the time for which the march will slow for it."""
    return progress.stalled / (PATIENCE + 2.0 * turn_time(member))
