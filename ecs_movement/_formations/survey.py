"""What a formation's members are able to do, and so what its anchor may do."""

import math

from ecs_movement._formations.keeping import NEAR_ENOUGH, slot_point
from ecs_movement._formations.tables import MARCHING, NOBODY, Anchor, Post
from ecs_movement._geometry.plane import length
from ecs_movement._movers.tables import Flight
from ecs_movement._store.arithmetic import squared
from ecs_movement._store.checks import LARGEST, SMALLEST
from ecs_movement._store.columns import (
    DRIVE,
    GAME_MOVED,
    IDLE,
    SEEK,
    STATION,
    TURNING,
    UNPLACED,
    Bulk,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Rows

# An anchor uses only this share of its members' agility. They need the rest for corrections.
AGILITY = 0.7


@inlined
def is_on_duty(member: Unit) -> bool:
    """Whether the formation steers this member."""
    return (
        member.mover > GAME_MOVED
        and (member.order == STATION or member.order == IDLE)
        and not member.hold
    )


@inlined
def can_march(unit: Unit, anchor: Anchor) -> bool:
    """Whether the anchor has a Position, and its first slots have been assigned."""
    return unit.mover != UNPLACED and (anchor.facing_x != 0.0 or anchor.facing_y != 0.0)


@inlined
def is_held_back(unit: Unit, anchor: Anchor) -> bool:
    return anchor.waits and (anchor.hidden or unit.order != DRIVE)


@inlined
def turn_radius_of(member: Unit, flight: Flight) -> float:
    """The circle of a member that cannot turn on the spot; 0 for any other."""
    if member.mover == TURNING:
        return max(member.turn, flight.least_radius) if member.patterned else member.turn
    if member.mover == SEEK and member.minimum > 0.0 and member.turn > 0.0:
        return member.top_speed / member.turn
    return 0.0


@inlined
def survey(
    row: int,
    units: Rows[Unit],
    anchors: Rows[Anchor],
    flights: Rows[Flight],
    bulks: Rows[Bulk],
    posts: Rows[Post],
    has_bodies: bool,
) -> bool:
    """Find the members' limits, and widen the anchor's turns and its path to suit them.

    Returns whether all are in step: marching, exactly on their slots, and none held back.
    """
    unit, anchor = units[row], anchors[row]
    slowest = acceleration = braking = rate = math.inf
    minimum = radius = girth = 0.0
    all_aircraft = in_step = True
    x, y, cos, sin = unit.x, unit.y, anchor.facing_x, anchor.facing_y
    at = anchor.first
    while at != NOBODY:
        member, post = units[at], posts[at]
        slot_x, slot_y = slot_point(x, y, cos, sin, post)
        gap_x, gap_y = slot_x - member.x, slot_y - member.y
        in_step &= (gap_x * gap_x + gap_y * gap_y <= squared(NEAR_ENOUGH)) & (
            member.pace == math.inf
        )
        in_step &= (member.pace == math.inf) & (post.state == MARCHING) & (not post.watched)
        if is_on_duty(member) and member.top_speed > 0.0:
            slowest = min(slowest, member.top_speed)
            acceleration = min(acceleration, member.acceleration)
            braking = min(braking, member.braking)
            minimum = max(minimum, member.minimum)
            all_aircraft &= member.minimum > 0.0
            if member.mover >= SEEK:
                radius = max(radius, turn_radius_of(member, flights[at]))
                if member.mover == SEEK and member.turn > 0.0:
                    rate = min(rate, member.turn)
        else:
            in_step = False
        if has_bodies:
            bulk = bulks[at]
            girth = max(girth, bulk.path_radius, 0.0 if bulk.flying else bulk.radius)
        at = post.next
    anchor.slowest = slowest = 0.0 if slowest == math.inf else slowest
    anchor.acceleration = max(AGILITY * acceleration, SMALLEST)
    anchor.braking = max(AGILITY * braking, SMALLEST)
    anchor.minimum = min(minimum, slowest) if all_aircraft else 0.0
    anchor.turn_radius, anchor.turn_rate = radius, rate
    bulks[row].path_radius = anchor.path_radius = girth
    if unit.mover == TURNING:
        widens = anchor.slowest > 0.0 and (anchor.hidden or is_held_back(unit, anchor))
        least = min(_least_radius(anchor), LARGEST) if widens else 0.0
        was_wide = flights[row].least_radius > 0.0
        if least < flights[row].least_radius or not (was_wide and _is_docking(unit, least)):
            flights[row].least_radius = least
        unit.patterned |= widens
    return in_step


@inlined
def _is_docking(unit: Unit, radius: float) -> bool:
    """Whether the anchor is on its way to a pose so near that a wider circle would miss it."""
    under_way = unit.posed and unit.order > STATION and unit.speed > 0.0
    return under_way and length(unit.goal_x - unit.x, unit.goal_y - unit.y) < 4.0 * radius


@inlined
def _least_radius(anchor: Anchor) -> float:
    """
        o   o   o       The inner file must not turn tighter than it can. A slot ahead of
    +       A           the anchor or behind it swings out as a turn begins, which a
        o   o   o       vehicle can follow only if the turn is gentle.
    """
    if anchor.turn_radius == 0.0:
        return 0.0
    own = anchor.turn_radius / AGILITY
    if anchor.reversing:  # Each turns where it is, so all follow the same circle.
        return own
    inner = own + 1.5 * anchor.depth
    if anchor.minimum > 0.0:
        # The inner file must stay above its minimum while the outer stays under its top speed.
        spare = max(0.95 * anchor.slowest - anchor.minimum, 0.25 * anchor.minimum)
        inner = max(inner, 2.0 * anchor.width * anchor.minimum / spare)
    return inner + anchor.width


@helper
def wanted_turn(anchor: Anchor) -> float:
    """The limit for a hidden anchor: a radius, minus a rate, or 0 for none."""
    if anchor.turn_radius > 0.0:
        return min(max(anchor.turn_radius, SMALLEST), LARGEST)
    if anchor.turn_rate == math.inf:
        return 0.0
    return -min(AGILITY * anchor.turn_rate, 0.4 * anchor.slowest / max(anchor.reach, SMALLEST))


@kernel
def survey_one(
    row: int,
    units: Rows[Unit],
    anchors: Rows[Anchor],
    flights: Rows[Flight],
    bulks: Rows[Bulk],
    posts: Rows[Post],
) -> float:
    """Survey a formation between ticks. Returns its `wanted_turn`."""
    survey(row, units, anchors, flights, bulks, posts, True)
    return wanted_turn(anchors[row])
