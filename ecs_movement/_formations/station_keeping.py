"""Station keeping: what one member does about its slot in one tick.

              the slot moves                the slot stops
any state ------------------> MARCHING ------------------> WALKING or PARKING
                                                              ^       | there
                                 pushed past elastic_range    |       v
                                                              +--- SETTLED

One that is among its mates, but shut out of its slot, is DISPLACED: it stands where it is.
Once most of the outsiders in their way have gone, they all try again.
"""

import math

from ecs_movement._crowd.tuning import BESIDE, HOLDUP_TIME, IDLE_DELAY, ROOM_TO_TURN
from ecs_movement._formations.group_limits import turn_radius_of
from ecs_movement._formations.tables import (
    DISPLACED,
    MARCHING,
    PARKING,
    SETTLED,
    WALKING,
    Anchor,
    FormationTables,
    Point,
    Slot,
    slot_at,
)
from ecs_movement._formations.tuning import (
    CLOSING_GAIN,
    LEAST_PACE,
    NEAR_ENOUGH,
    ONE_SPEED,
    PURSUIT,
    SLOT_ROUNDING,
    SLOWING_TIME,
    SPARE_PACE,
)
from ecs_movement._geometry.plane import capped, in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import linked
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    pivot_rate,
    pivots_slowly,
    turn_time,
    turn_width,
)
from ecs_movement._navigation.tuning import IN_LINE
from ecs_movement._orders.progress import PATIENCE, Progress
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

_CLOSING_BRAKES = 0.3  # The share of its agility that it counts on: the rest is the slot's.
_LEAST_LOOK = 0.1  # In turn radii: how far ahead a vehicle aims on its slot's track,
_LOOK_TICKS = 1.5  # and in ticks of travel.
_LEAST_LEAD = 0.02  # Seconds. An aircraft with one speed weaves once it is this far ahead,
_STEEPEST_WEAVE = 0.6  # at an angle with at most this sine,
_WEAVE_TIME = 0.1  # and turns back after this many seconds to the side,
_WEAVE_WIDTH = 0.25  # plus this share of the width that its turn takes.


@inlined
def _closing_speed(member: Unit, gap: float, gain: float, dt: float) -> float:
    """How fast to close a gap, on top of the slot's own speed, without overshooting."""
    speed = min(gap / dt, gain * gap + SPARE_PACE * member.top_speed)
    agility = min(member.acceleration, member.braking)
    if agility == math.inf:
        return speed
    return min(speed, math.sqrt(2.0 * _CLOSING_BRAKES * agility * gap))


@helper
def _keep_up(
    member: Unit, command: Command, radius: float, offset: Point, velocity: Point, dt: float
) -> None:
    """Steer with a slot that is at this offset, and moves at this velocity."""
    (gap_x, gap_y), (vx, vy) = offset, velocity
    speed = length(vx, vy)
    way_x, way_y = (vx / speed, vy / speed) if speed > 0.0 else (member.heading_x, member.heading_y)
    behind, aside = in_frame(gap_x, gap_y, way_x, way_y)
    gain = min(CLOSING_GAIN, pivot_rate(member))
    gap = length(behind, aside)
    scale = _closing_speed(member, gap, gain, dt) / gap if gap > 0.0 else 0.0
    forward, sideways = speed + scale * behind, scale * aside

    # One that is a little ahead walks on slowly, and lets its slot come up to it.
    lead = -behind - speed - ROOM_TO_TURN * radius
    forward = max(forward, LEAST_PACE * speed - gain * max(lead, 0.0))
    if radius > 0.0 and lead < 0.0:
        # Pure pursuit: aim at a point on the slot's track, far enough on to straighten up by then.
        least = max(_LEAST_LOOK * radius, _LOOK_TICKS * abs(member.speed) * dt)
        look = max(PURSUIT * math.sqrt(radius * abs(aside)), least)
        forward = max(forward, member.minimum)
        sideways = forward * aside / (look + max(behind, 0.0))
    elif radius > 0.0:
        forward, sideways = behind * member.top_speed / gap, aside * member.top_speed / gap
    cannot_slow = ONE_SPEED * speed < member.minimum <= speed / ONE_SPEED
    if cannot_slow and lead < 0.0 and -behind > _LEAST_LEAD * member.minimum:
        forward, sideways = _weave(member, radius, way_x, way_y, -behind, aside)
    forward, sideways = capped(forward, sideways, member.top_speed)
    command.vx, command.vy = forward * way_x - sideways * way_y, forward * way_y + sideways * way_x


@inlined
def _weave(
    member: Unit, radius: float, way_x: float, way_y: float, lead: float, aside: float
) -> tuple[float, float]:
    """An aircraft that is ahead and cannot slow down loses ground in S-turns."""
    sine = min(math.sqrt(2.0 * lead / member.minimum), _STEEPEST_WEAVE)
    side = 1.0 if member.heading_y * way_x - member.heading_x * way_y >= 0.0 else -1.0
    if -side * aside > sine * (_WEAVE_TIME * member.minimum + _WEAVE_WIDTH * radius * sine):
        side = -side
    return member.minimum * math.sqrt(1.0 - sine * sine), member.minimum * side * sine


@inlined
def march_to(member: Unit, slot: Slot, x: float, y: float) -> None:
    """The member follows its Command. The goal stays on the slot, for navigation's sake."""
    slot.state, member.order, member.has_goal_heading = MARCHING, MARCH, False
    member.goal_x, member.goal_y, member.goal_radius, member.braking_room = x, y, 0.0, math.inf


@helper
def follow_slot(
    tables: FormationTables, at: int, anchor: Anchor, point: Point, velocity: Point, dt: float
) -> None:
    """Steer a member with a slot that has come to a point at a velocity."""
    (x, y), (vx, vy) = point, velocity
    member, slot, command = tables.units[at], tables.slots[at], tables.commands[at]
    gap_x, gap_y = x - vx * dt - member.x, y - vy * dt - member.y
    radius = turn_radius_of(member, tables.flights[at])
    _keep_up(member, command, radius, (gap_x, gap_y), velocity, dt)
    march_to(member, slot, x, y)
    slot.lagging = length(gap_x, gap_y) > anchor.elastic_range + SLOT_ROUNDING
    tables.holdups[at].lagging, command.snaps, slot.failure = slot.lagging, False, 0


@helper
def go_to_slot(tables: FormationTables, at: int, row: int) -> None:
    """Go to a slot that stands still, or stay put. `row` is the anchor's."""
    member, slot, progress = tables.units[at], tables.slots[at], tables.progresses[at]
    anchor, has_body, state = tables.anchors[row], tables.colliders[at].radius > 0.0, WALKING
    x, y = slot_at(tables.units[row], anchor, slot)
    if can_stop(member):
        gives_up = progress.verdict != 0 or (has_body and stall(member, progress) >= NEAR_ENOUGH)
        state = _next_state(member, slot, gives_up, anchor, x, y)
        if state < SETTLED and has_body and _is_shut_out(tables, at, row, x, y):
            state = DISPLACED
    # While the rest move up, one that cannot come may yet get another slot.
    moves_up = anchor.least_lag > 0.0 and tables.progresses[row].waited <= HOLDUP_TIME
    if state >= SETTLED or slot.state in (MARCHING, PARKING):  # Neither aims at the slot itself.
        slot.failure, slot.reported = 0, False
    elif UNREACHABLE <= progress.verdict <= BLOCKED and not moves_up:
        slot.failure = progress.verdict
    if slot.reported and progress.verdict == UNREACHABLE:
        progress.waited = PATIENCE  # It stands until a way opens, and jostles for no nearer place.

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
def _is_shut_out(tables: FormationTables, at: int, row: int, x: float, y: float) -> bool:
    """Whether a body should make do with where it stands, in place of its slot at (x, y)."""
    member, progress, unit = tables.units[at], tables.progresses[at], tables.units[row]
    if progress.verdict == REACHED:
        return True
    # Bodies that keep unsettling each other never run out their own clocks, but do their anchor's.
    is_close = length(x - member.x, y - member.y) < BESIDE * tables.colliders[at].radius
    in_vain = tables.progresses[row].waited > IDLE_DELAY + turn_time(member)
    in_vain &= (progress.stalled > 0.0 or is_close) and not waits_for_way(tables, at)
    if not (progress.verdict == STOPPED_SHORT or (in_vain and not unit.awaits_members)):
        return False
    reach = 0.0  # It must be among its mates.
    for mate in linked(tables.slots, tables.anchors[row].first):
        reach = max(reach, length(tables.slots[mate].ahead, tables.slots[mate].left))
    return length(member.x - unit.x, member.y - unit.y) <= 2.0 * reach + turn_width(member)


@inlined
def waits_for_way(tables: FormationTables, at: int) -> bool:
    """Whether a threat, a wall or other bodies leave a member no way to its slot."""
    failure = tables.slots[at].failure
    is_shut = failure == UNREACHABLE or (failure == BLOCKED and tables.crowd[at].cut_off)
    return is_shut or tables.holdups[at].threat


@inlined
def stall(member: Unit, progress: Progress) -> float:
    """Its time without progress, as a share of the time for which the march will slow for it."""
    return progress.stalled / (SLOWING_TIME + 2.0 * turn_time(member))
