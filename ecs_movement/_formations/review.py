"""The end of a formation's tick: are the members in place, and is it time to turn about?"""

from ecs_movement._formations.facing import ABOUT, wanted_facing
from ecs_movement._formations.keeping import NEAR_ENOUGH, slot_point, stall
from ecs_movement._formations.survey import can_march, is_on_duty, wanted_turn
from ecs_movement._formations.tables import (
    ABOUT_TURN,
    NOBODY,
    REFIT,
    RESIGNED,
    Anchor,
    Effort,
    Post,
)
from ecs_movement._geometry.plane import TAU, length
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._store.columns import (
    FOLLOW,
    GAME_MOVED,
    IDLE,
    LINEAR,
    ON_TARGET,
    REACHED,
    SEEK,
    STATION,
    TURNING,
    UNPLACED,
    Identity,
    Intent,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_LONGEST_WAIT = 15.0  # Seconds at the goal, for members that move but get no nearer.


@kernel
def review(
    rows: Ints,
    dt: float,
    heading_bit: int,
    identities: Rows[Identity],
    units: Rows[Unit],
    intents: Rows[Intent],
    signals: Rows[Signal],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    courses: Rows[Course],
    flights: Rows[Flight],
    efforts: Rows[Effort],
    busy: Ints,
) -> int:
    """`rows` are anchors, reviewed after any among their members. Lists those with chores.

    It reads what `march` found in this tick, which no save holds, so it runs only where that did.
    """
    count = 0
    for row in rows:
        unit, anchor = units[row], anchors[row]
        anchor.chores, unit.awaiting = 0, False
        if not can_march(unit, anchor):
            unit.awaiting = unit.mover != UNPLACED and unit.minimum == 0.0  # Its slots are due.
            continue
        missed = length(unit.x - anchor.expected_x, unit.y - anchor.expected_y)
        anchor.deflected = unit.mover > GAME_MOVED and (
            missed > 0.1 * anchor.expected_step + NEAR_ENOUGH
        )
        _take_aim(unit, anchor, intents[row], identities[row].kinds & heading_bit != 0)
        turns_about = _must_come_round(unit, anchor, flights[row])
        to_x, to_y = wanted_facing(unit, anchor, courses[row], anchors)
        aligned = to_x * anchor.facing_x + to_y * anchor.facing_y

        nested = anchor.parent != NOBODY and unit.order == IDLE
        done = signals[row].outcome == REACHED or unit.order == FOLLOW or is_at_goal(unit)
        if unit.minimum == 0.0 and (nested or (unit.order >= STATION and done)):
            gap = _worst_gap(unit, anchor, units, intents, posts, efforts)
            may_widen = anchor.files > 0 and not anchor.rested and unit.order != FOLLOW
            wheeling = anchor.overdue > 0 or may_widen or aligned < 1.0 - 1e-12
            unit.awaiting = (wheeling or gap > 0.0) and _is_patient(anchor, gap, aligned, dt)
        if not unit.awaiting:
            anchor.waited = anchor.nearest = 0.0

        if anchor.first != NOBODY:
            if (turns_about or aligned < ABOUT) and not anchor.always_wheels:
                anchor.chores |= ABOUT_TURN
            if anchor.hidden and anchor.slowest > 0.0 and _is_unfit(unit, anchor):
                anchor.chores |= REFIT
        if anchor.chores:
            busy[count] = row
            count += 1
    return count


@inlined
def _take_aim(unit: Unit, anchor: Anchor, intent: Intent, has_heading: bool) -> None:
    """Note where the anchor is bound, which for a vehicle is not yet the way that it heads."""
    x, y = unit.heading_x, unit.heading_y
    if unit.mover == GAME_MOVED and not has_heading:
        x, y = unit.vx, unit.vy
    elif unit.mover >= SEEK and unit.order > STATION and not is_at_goal(unit):
        x, y = unit.goal_x - unit.x, unit.goal_y - unit.y
        if intent.detour > 0.0:
            x, y = intent.vx, intent.vy
    size = length(x, y)
    if size > ON_TARGET:
        anchor.aim_x, anchor.aim_y = x / size, y / size
    headed = anchor.aim_x * unit.heading_x + anchor.aim_y * unit.heading_y > 0.999
    faced = anchor.facing_x * unit.heading_x + anchor.facing_y * unit.heading_y > 0.99999
    if unit.mover < SEEK or unit.order <= STATION or (headed and (faced or unit.posed)):
        anchor.reversing = False


@inlined
def _must_come_round(unit: Unit, anchor: Anchor, flight: Flight) -> bool:
    """Whether ground vehicles are sent back the way they came. Aircraft wheel instead."""
    if unit.mover < SEEK or unit.order <= STATION or unit.minimum > 0.0:
        return False
    if anchor.aim_x * anchor.facing_x + anchor.aim_y * anchor.facing_y >= ABOUT:
        return False
    room = (4.0 if unit.posed else 2.0) * max(unit.turn, anchor.turn_radius)
    near = unit.mover == TURNING and length(unit.goal_x - unit.x, unit.goal_y - unit.y) < room
    return not (near or flies_pattern(unit, flight))


@helper
def _worst_gap(
    unit: Unit,
    anchor: Anchor,
    units: Rows[Unit],
    intents: Rows[Intent],
    posts: Rows[Post],
    efforts: Rows[Effort],
) -> float:
    """How far the last member that is worth waiting for has to go; 0 if all are in place."""
    worst, at = 0.0, anchor.first
    while at != NOBODY:
        member, post = units[at], posts[at]
        if is_on_duty(member) and member.top_speed > 0.0 and member.minimum == 0.0:
            x, y = slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, post)
            gap = length(x - member.x, y - member.y)
            hopeless = post.state == RESIGNED or stall(member, post, efforts[at]) >= 1.0
            if gap > anchor.elastic_range + NEAR_ENOUGH and not hopeless:
                worst = max(worst, gap, intents[at].detour)
            elif member.awaiting:  # A platoon that has yet to form up.
                worst = max(worst, NEAR_ENOUGH)
        at = post.next
    return worst


@inlined
def _is_patient(anchor: Anchor, gap: float, aligned: float, dt: float) -> bool:
    """Whether the wait is still getting anywhere."""
    if anchor.waited == 0.0 or gap < anchor.nearest - 0.1 * anchor.slowest:
        anchor.waited, anchor.nearest = 0.0, gap
    anchor.waited = 0.0 if anchor.spin != 0.0 and aligned < 0.9999 else anchor.waited + dt
    loops = 2.0 * TAU * anchor.turn_radius / anchor.slowest if anchor.slowest > 0.0 else 0.0
    return anchor.waited - dt < _LONGEST_WAIT + loops + TAU / anchor.turn_rate


@inlined
def _is_unfit(unit: Unit, anchor: Anchor) -> bool:
    if unit.mover == GAME_MOVED:
        return False
    if unit.top_speed == anchor.fitted_speed and (
        unit.top_speed != anchor.slowest
        or unit.minimum != anchor.minimum
        or unit.acceleration != anchor.acceleration
        or unit.braking != anchor.braking
    ):
        return True
    turn = 0.0 if unit.mover == LINEAR else unit.turn if unit.mover == TURNING else -unit.turn
    return turn == anchor.fitted_turn and turn != wanted_turn(anchor)
