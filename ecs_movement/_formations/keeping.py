"""Station keeping: what one member does about its slot in one tick.

              the slot moves                the slot stops
any state ------------------> MARCHING ------------------> WALKING or PARKING
                                                              ^       | there
                                 pushed past elastic_range    |       v
                                                              +--- SETTLED
"""

import math

from ecs_movement._formations.tables import (
    MARCHING,
    PARKING,
    RESIGNED,
    SETTLED,
    WALKING,
    Anchor,
    Effort,
    Post,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.tables import Course
from ecs_movement._store.arithmetic import squared
from ecs_movement._store.columns import IDLE, SEEK, STATION, TURNING, Intent, Unit
from ecs_movement._store.compiled import helper, inlined

NEAR_ENOUGH = 1e-6  # Slots are computed afresh each tick, and carry rounding.
LONG_TICK = 0.5  # Seconds. Past this nobody can steer, and members simply make for their slots.
_GAIN = 4.0  # A gap closes at this many times its length a second,
_CREEP = 0.03  # plus this share of the top speed, so that it closes entirely.
_PATIENCE = 3.0  # Seconds.


@inlined
def slot_point(x: float, y: float, cos: float, sin: float, post: Post) -> tuple[float, float]:
    return x + post.ahead * cos - post.left * sin, y + post.ahead * sin + post.left * cos


@inlined
def _closing_speed(member: Unit, gap: float, gain: float, dt: float) -> float:
    """How fast to close a gap, on top of the slot's own speed, without overshooting."""
    speed = min(gap / dt, gain * gap + _CREEP * member.top_speed)
    agility = min(member.acceleration, member.braking)
    return speed if agility == math.inf else min(speed, math.sqrt(0.6 * agility * gap))


@helper
def keep_up(
    member: Unit,
    intent: Intent,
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
    behind, aside = gap_x * way_x + gap_y * way_y, gap_y * way_x - gap_x * way_y
    gain = min(_GAIN, member.turn) if member.mover == SEEK else _GAIN
    gap = length(behind, aside)
    scale = _closing_speed(member, gap, gain, dt) / gap if gap > 0.0 else 0.0
    forward, sideways = speed + scale * behind, scale * aside

    # One that is a little ahead walks on slowly, and lets its slot come up to it.
    lead = -behind - speed - 4.0 * radius
    forward = max(forward, 0.25 * speed - gain * max(lead, 0.0))
    if radius > 0.0 and lead < 0.0:
        # Pure pursuit: aim at a point on the slot's track, far enough on to straighten up by then.
        look = max(1.3 * math.sqrt(radius * abs(aside)), 0.1 * radius, 1.5 * member.speed * dt)
        forward = max(forward, member.minimum, min(gain * abs(aside), 0.5 * member.top_speed))
        sideways = forward * aside / (look + max(behind, 0.0))
    elif radius > 0.0:
        forward, sideways = behind * member.top_speed / gap, aside * member.top_speed / gap
    if (
        speed >= member.minimum - 1e-6 > 0.95 * speed
        and lead < 0.0
        and -behind > 0.02 * member.minimum
    ):
        forward, sideways = _weave(member, radius, way_x, way_y, -behind, aside)
    wanted = length(forward, sideways)
    if wanted > member.top_speed:
        forward, sideways = (
            forward * member.top_speed / wanted,
            sideways * member.top_speed / wanted,
        )
    intent.vx, intent.vy = forward * way_x - sideways * way_y, forward * way_y + sideways * way_x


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
def fall_in(member: Unit, post: Post, x: float, y: float) -> None:
    """The goal stays on the slot, for navigation's sake."""
    post.state, member.order, member.steered, member.posed = MARCHING, STATION, True, False
    member.goal_x, member.goal_y, member.goal_radius, member.beyond = x, y, 0.0, math.inf


@inlined
def note_lag(
    member: Unit, post: Post, effort: Effort, anchor: Anchor, gap_x: float, gap_y: float, dt: float
) -> None:
    """Keep an eye on a marching member while it is out of place."""
    if gap_x * gap_x + gap_y * gap_y > squared(anchor.elastic_range + NEAR_ENOUGH):
        watch(member, post, effort, length(gap_x, gap_y), dt)
    else:
        post.watched = False


@helper
def take_post(
    member: Unit, post: Post, course: Course, anchor: Anchor, x: float, y: float, stalled: float
) -> None:
    """Go to a slot that stands still at (x, y), or stay put.

    `stalled` is how long a body has been held up, in units of its patience.
    """
    dx, dy = x - member.x, y - member.y
    gap, tolerance = length(dx, dy), anchor.elastic_range + NEAR_ENOUGH
    ahead = dx * member.heading_x + dy * member.heading_y
    aligned = member.heading_x * anchor.facing_x + member.heading_y * anchor.facing_y
    state = post.state
    if state == MARCHING:
        state = PARKING if member.mover == SEEK and gap <= 0.5 * tolerance else WALKING
    elif state == SETTLED and gap > tolerance:
        state = WALKING
    if state == WALKING and member.mover == TURNING and member.minimum == 0.0:
        aside = abs(dy * member.heading_x - dx * member.heading_y)
        if gap <= tolerance or (ahead > 0.0 and aside <= 0.5 * tolerance and aligned > 0.98):
            # Unless it is already on its way by the exact path.
            state = WALKING if post.state == WALKING and post.watched else PARKING

    if state == PARKING:
        rolling = ahead > NEAR_ENOUGH and (member.mover == TURNING or aligned > 0.9)
        ahead = ahead if rolling else 0.0
        x, y = member.x + ahead * member.heading_x, member.y + ahead * member.heading_y
        if not rolling and (member.mover != SEEK or aligned > 1.0 - 1e-12):
            state = SETTLED
    elif state == WALKING and gap <= NEAR_ENOUGH and aligned > 1.0 - 1e-12:
        state = SETTLED
    if member.minimum > 0.0:
        state = WALKING
    elif state < SETTLED and stalled >= (0.2 if gap <= tolerance else 1.0):
        state = SETTLED if gap <= tolerance else RESIGNED
    elif state == RESIGNED and gap <= tolerance:
        state = SETTLED

    post.state, member.steered = state, False
    if state >= SETTLED:
        member.order, member.posed = IDLE, False
        return
    member.order, member.goal_x, member.goal_y = STATION, x, y
    member.goal_radius = member.beyond = 0.0
    member.posed = member.minimum == 0.0 and (member.mover != TURNING or state == WALKING)
    if member.mover != TURNING and length(x - member.x, y - member.y) <= NEAR_ENOUGH:
        member.goal_x, member.goal_y = member.x, member.y
    course.facing_x, course.facing_y = anchor.facing_x, anchor.facing_y


@helper
def watch(member: Unit, post: Post, effort: Effort, gap: float, dt: float) -> None:
    """Time how long a member that should be moving has got nowhere.

    Near a slot that stands still, only getting nearer counts: it may be circling an obstacle.
    """
    near = 0.75 * member.top_speed + (4.0 * member.turn if member.mover == TURNING else 0.0)
    headway = length(member.x - effort.x, member.y - effort.y)
    if post.state != MARCHING and max(gap, effort.gap) < near:
        headway = effort.gap - gap
    if not post.watched or headway > _headway(member):
        post.watched, effort.seconds = True, 0.0
        effort.x, effort.y, effort.gap = member.x, member.y, gap
    else:
        effort.seconds += dt


@inlined
def _headway(member: Unit) -> float:
    return 0.1 * min(member.top_speed, member.pace, member.acceleration)


@helper
def stall(member: Unit, post: Post, effort: Effort) -> float:
    """How long it has got nowhere. From 1 on, the others no longer wait for it."""
    if not post.watched:
        return 0.0
    pivot = math.pi / member.turn if member.mover == SEEK and member.turn > 0.0 else 0.0
    if member.mover == TURNING and post.state != MARCHING and member.top_speed > 0.0:
        pivot = 4.0 * math.pi * member.turn / member.top_speed
    return effort.seconds / (_PATIENCE + pivot)
