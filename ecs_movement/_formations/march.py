"""The start of a formation's tick: wheel, set the pace, and aim each member.

Members move in the same tick as their anchor, so they are aimed at where their slots will be once
it has moved. Aimed at where the slots are, they would trail by a step for ever.
"""

import math
from typing import NamedTuple

from ecs_movement._formations.facing import wanted_facing, wheel
from ecs_movement._formations.foresight import foresee
from ecs_movement._formations.keeping import (
    LONG_TICK,
    fall_in,
    keep_up,
    note_lag,
    slot_point,
    stall,
    take_post,
    watch,
)
from ecs_movement._formations.pace import pace_for_stragglers, pace_for_wheel
from ecs_movement._formations.survey import (
    can_march,
    is_held_back,
    is_on_duty,
    survey,
    turn_radius_of,
)
from ecs_movement._formations.tables import (
    MARCHING,
    NOBODY,
    SETTLED,
    WALKING,
    Anchor,
    Effort,
    Post,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._orders.drive import Stick
from ecs_movement._store.columns import (
    GAME_MOVED,
    IDLE,
    LINEAR,
    ON_TARGET,
    STATION,
    UNPLACED,
    Bulk,
    Intent,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_QUEUEING = 10.0  # Over a second from its slot, a body is this much more patient: jams clear.


class Pose(NamedTuple):
    """Where the anchor is, and the formation's facing."""

    x: float
    y: float
    cos: float
    sin: float


@kernel
def march(
    start: int,
    stop: int,
    rows: Ints,
    dt: float,
    has_bodies: bool,
    units: Rows[Unit],
    intents: Rows[Intent],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    courses: Rows[Course],
    flights: Rows[Flight],
    bulks: Rows[Bulk],
    sticks: Rows[Stick],
    efforts: Rows[Effort],
) -> None:
    """`rows` are anchors. None is a member of another, and their own parents have marched."""
    for row in rows[start:stop]:
        unit, anchor = units[row], anchors[row]
        if not can_march(unit, anchor):
            at = anchor.first if unit.mover == UNPLACED else NOBODY
            while at != NOBODY:  # With no anchor to stand by, the members stop.
                _excuse(units[at], posts[at])
                at = posts[at].next
            continue
        in_step = survey(row, units, anchors, flights, bulks, posts, has_bodies)
        cos, sin = anchor.facing_x, anchor.facing_y
        held = is_held_back(unit, anchor) and anchor.slowest > 0.0 and unit.mover != GAME_MOVED
        pace, ease = anchor.slowest if held else math.inf, 1.0
        if held and not in_step:
            pace = pace_for_stragglers(unit, anchor, units, posts, efforts, dt)
            ease = pace / anchor.slowest
        to_x, to_y = wanted_facing(unit, anchor, courses[row], anchors)
        wheel(unit, anchor, flights[row], to_x, to_y, ease, dt)
        if held:
            pace = min(pace, pace_for_wheel(unit, anchor, flights[row]))
        unit.pace = 0.0 if anchor.pause > 0.0 else pace
        anchor.pause = max(anchor.pause - dt, 0.0)

        step_x, step_y = foresee(unit, anchor, intents[row], flights[row], sticks[row], dt)
        # The game has already made its own units' moves for this tick.
        back = 1.0 if unit.mover == GAME_MOVED else 0.0
        now = Pose(unit.x - back * step_x, unit.y - back * step_y, cos, sin)
        then = Pose(now.x + step_x, now.y + step_y, anchor.facing_x, anchor.facing_y)
        step = length(step_x, step_y)
        anchor.next_x, anchor.next_y, anchor.step = then.x, then.y, step * (step > ON_TARGET)
        if dt > LONG_TICK or (anchor.step == 0.0 and (anchor.spin == 0.0 or anchor.files > 0)):
            _stand(anchor, then, units, posts, courses, bulks, efforts, has_bodies, dt)
        elif anchor.files > 0:  # `trail_behind` aims them.
            _excuse_absentees(anchor, units, posts)
        elif in_step and not back and min(anchor.acceleration, anchor.braking) == math.inf:
            _keep_step(anchor, then, units, intents, posts, dt)
        else:
            _close_up(row, now, then, units, intents, anchors, posts, flights, bulks, efforts, dt)


@inlined
def _keep_step(
    anchor: Anchor,
    then: Pose,
    units: Rows[Unit],
    intents: Rows[Intent],
    posts: Rows[Post],
    dt: float,
) -> None:
    """Most of a march: there is no gap to close, so each member simply steps with its slot."""
    rate, at = 1.0 / dt, anchor.first
    while at != NOBODY:
        member, post, intent = units[at], posts[at], intents[at]
        x, y = slot_point(then.x, then.y, then.cos, then.sin, post)
        intent.vx, intent.vy = (x - member.x) * rate, (y - member.y) * rate
        fall_in(member, post, x, y)
        at = post.next


@helper
def _close_up(
    row: int,
    now: Pose,
    then: Pose,
    units: Rows[Unit],
    intents: Rows[Intent],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    flights: Rows[Flight],
    bulks: Rows[Bulk],
    efforts: Rows[Effort],
    dt: float,
) -> None:
    """Steer each member towards its moving slot."""
    unit, anchor = units[row], anchors[row]
    has_momentum = min(anchor.acceleration, anchor.braking) < math.inf
    snaps = has_momentum and unit.mover == LINEAR and unit.order > STATION
    rate, at = 1.0 / dt, anchor.first
    while at != NOBODY:
        member, post = units[at], posts[at]
        if is_on_duty(member):
            now_x, now_y = slot_point(now.x, now.y, now.cos, now.sin, post)
            x, y = slot_point(then.x, then.y, then.cos, then.sin, post)
            gap_x, gap_y = now_x - member.x, now_y - member.y
            vx, vy = (x - now_x) * rate, (y - now_y) * rate
            radius = turn_radius_of(member, flights[at])
            keep_up(member, intents[at], radius, gap_x, gap_y, vx, vy, dt)
            fall_in(member, post, x, y)
            note_lag(member, post, efforts[at], anchor, gap_x, gap_y, dt)
            if snaps and member.mover == LINEAR and not post.watched and bulks[at].radius == 0.0:
                _turn_with_slot(member, vx, vy)
        else:
            _excuse(member, post)
        at = post.next


@helper
def _stand(
    anchor: Anchor,
    now: Pose,
    units: Rows[Unit],
    posts: Rows[Post],
    courses: Rows[Course],
    bulks: Rows[Bulk],
    efforts: Rows[Effort],
    has_bodies: bool,
    dt: float,
) -> None:
    """Send each member to its slot, which stands still, or leave it be."""
    at = anchor.first
    while at != NOBODY:
        member, post = units[at], posts[at]
        if is_on_duty(member):
            x, y = slot_point(now.x, now.y, now.cos, now.sin, post)
            has_body = has_bodies and bulks[at].radius > 0.0
            post.watched &= post.state != MARCHING or has_body
            gap = length(x - member.x, y - member.y)
            stalled = stall(member, post, efforts[at]) if has_body else 0.0
            if gap > member.top_speed:
                stalled /= _QUEUEING
            take_post(member, post, courses[at], anchor, x, y, stalled)
            if post.state < SETTLED:
                watch(member, post, efforts[at], gap, dt)
            elif post.state == SETTLED:
                post.watched = False
        else:
            _excuse(member, post)
        at = post.next


@inlined
def _excuse_absentees(anchor: Anchor, units: Rows[Unit], posts: Rows[Post]) -> None:
    at = anchor.first
    while at != NOBODY:
        if not is_on_duty(units[at]):
            _excuse(units[at], posts[at])
        at = posts[at].next


@inlined
def _excuse(member: Unit, post: Post) -> None:
    post.state, post.watched = WALKING, False
    if member.order == STATION:
        member.order = IDLE
        member.posed = member.steered = False


@inlined
def _turn_with_slot(member: Unit, vx: float, vy: float) -> None:
    """On an order, a linear unit takes a corner at once, whatever its momentum. Steered, it would
    skid wide, so a member in its place is turned as its anchor is.
    """
    speed = length(vx, vy)
    if vx * member.heading_x + vy * member.heading_y < 0.995 * speed:
        member.heading_x, member.heading_y = vx / speed, vy / speed
