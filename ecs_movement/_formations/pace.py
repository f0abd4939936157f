"""How fast an anchor may go, for its members to keep up."""

from ecs_movement._formations.keeping import (
    NEAR_ENOUGH,
    slot_point,
    stall,
)
from ecs_movement._formations.survey import (
    is_on_duty,
    turn_radius_of,
)
from ecs_movement._formations.tables import (
    NOBODY,
    Anchor,
    Effort,
    Post,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.tables import Flight
from ecs_movement._store.columns import (
    ON_TARGET,
    TURNING,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows

_CATCH_UP = 0.7  # The anchor eases off enough for a straggler to make up its lag in these seconds,
_CRAWL = 0.25  # but keeps this share of its pace, so that the march never stops.
_DRESSING = 0.04  # The share of the pace given up for a member that is nearly in.


@inlined
def pace_for_stragglers(
    unit: Unit,
    anchor: Anchor,
    units: Rows[Unit],
    posts: Rows[Post],
    efforts: Rows[Effort],
    dt: float,
) -> float:
    """The speed at which the worst placed member that is worth waiting for can catch up."""
    pace = anchor.slowest
    at = anchor.first
    while at != NOBODY:
        member, post = units[at], posts[at]
        if is_on_duty(member) and member.top_speed > 0.0:
            slot_x, slot_y = slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, post)
            gap_x, gap_y = slot_x - member.x, slot_y - member.y
            able = min(member.top_speed, member.pace)  # A platoon has a pace of its own.
            if gap_x * gap_x + gap_y * gap_y > NEAR_ENOUGH * NEAR_ENOUGH:
                able -= _allowance(unit, anchor, member, gap_x, gap_y, dt)
            if able < pace and stall(member, post, efforts[at]) < 1.0:
                pace = able
        at = post.next
    if anchor.hidden and anchor.minimum > 0.95 * anchor.slowest:
        _slip_back(unit, anchor, pace, dt)
    return max(pace, anchor.minimum + _CRAWL * (anchor.slowest - anchor.minimum))


@inlined
def _slip_back(unit: Unit, anchor: Anchor, pace: float, dt: float) -> None:
    """Aircraft with only one speed cannot catch up, and their anchor cannot slow down for them."""
    slip = min(max(anchor.minimum - pace, 0.0), 0.12 * anchor.minimum) * min(dt, _CATCH_UP)
    unit.x -= slip * unit.heading_x
    unit.y -= slip * unit.heading_y


@helper
def _allowance(
    unit: Unit, anchor: Anchor, member: Unit, gap_x: float, gap_y: float, dt: float
) -> float:
    """The speed that a member needs in hand. Waiting does not help one that is ahead."""
    behind = max(gap_x * unit.heading_x + gap_y * unit.heading_y, 0.0)
    aside = gap_y * unit.heading_x - gap_x * unit.heading_y
    lag = behind if member.mover == TURNING else length(behind, aside)
    dressing = min(_DRESSING * member.top_speed, lag / max(0.1, dt))
    if member.minimum > 0.95 * member.top_speed:
        return max(behind - 0.5 * anchor.elastic_range, 0.0) / max(_CATCH_UP, dt)
    return dressing + max(lag - anchor.elastic_range, 0.0) / max(_CATCH_UP, dt)


@inlined
def pace_for_wheel(unit: Unit, anchor: Anchor, flight: Flight) -> float:
    """Leave the outer file the speed that it needs for the turn."""
    spin = abs(anchor.spin)
    if spin == 0.0:
        return anchor.slowest
    if unit.mover != TURNING:
        return max(anchor.slowest - spin * anchor.reach, _CRAWL * anchor.slowest)
    bend = min(spin / max(unit.speed, ON_TARGET), 1.0 / turn_radius_of(unit, flight))
    stretch = length(1.0 + bend * anchor.width, bend * anchor.depth)
    return anchor.slowest / (stretch + min(0.03, stretch - 1.0))
