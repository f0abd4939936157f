"""What a formation's members are able to do, and so what its anchor may do."""

import math

from ecs_movement._checks import LARGEST, SMALLEST
from ecs_movement._crowd.tuning import ROOM_TO_TURN
from ecs_movement._formations.tables import Anchor, FormationTables
from ecs_movement._formations.tuning import (
    AGILITY,
    FILE_SPACING,
    LEAST_PACE,
    ONE_SPEED,
    SQUEEZED_SPACING,
    WHEEL_PACE,
)
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Rows, linked
from ecs_movement._maps.terrain import WORD_BITS, OwnTerrain
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    has_inertia,
    is_on_duty,
    is_placed,
    pivot_rate,
    tightest_circle,
    turn_width,
    turns_at_once,
)
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.tables import Flight
from ecs_movement._navigation.tables import UNORDERED, PathState
from ecs_movement._units.columns import DRIVE, Collider, Unit, has_own_goal

_SWING = 1.5  # Of its depth: how much wider a formation turns, for the slots that swing out.


@inlined
def least_spacing(anchor: Anchor) -> float:
    """In radii. Members close up, unless they need the room: to hold a line, or turn at a halt."""
    is_nimble = anchor.turn_radius == 0.0 and (anchor.turn_rate == math.inf or not anchor.rested)
    return SQUEEZED_SPACING if is_nimble else FILE_SPACING


@inlined
def can_march(unit: Unit, anchor: Anchor) -> bool:
    """Whether the anchor has a Position, and its first slots have been assigned."""
    return is_placed(unit) and (anchor.facing_x != 0.0 or anchor.facing_y != 0.0)


@inlined
def is_held_back(unit: Unit, anchor: Anchor) -> bool:
    """Whether the anchor slows down for its members. A leader with a Drive never does."""
    return anchor.waits and (unit.hidden or unit.order != DRIVE)


@inlined
def turn_radius_of(member: Unit, flight: Flight) -> float:
    """The circle of a member that cannot turn on the spot; 0 for any other."""
    if not can_pivot(member):
        return max(tightest_circle(member), flight.least_radius if member.patterned else 0.0)
    return 0.0 if can_stop(member) else turn_width(member)


@inlined
def find_limits(tables: FormationTables, row: int, has_bodies: bool) -> None:
    """Find the members' limits, and widen the anchor's path to suit them."""
    anchor, flights, colliders = tables.anchors[row], tables.flights, tables.colliders
    slowest = acceleration = braking = rate = math.inf
    minimum = radius = widest = 0.0
    all_aircraft, anchor.inertia = True, False
    for at in linked(tables.slots, anchor.first):
        member = tables.units[at]
        if is_on_duty(member) and member.top_speed > 0.0:
            slowest = min(slowest, member.top_speed)
            acceleration = min(acceleration, member.acceleration)
            braking = min(braking, member.braking)
            minimum = max(minimum, member.minimum)
            all_aircraft &= not can_stop(member)
            anchor.inertia |= has_inertia(member)
            if not turns_at_once(member):
                radius = max(radius, turn_radius_of(member, flights[at]))
                if pivot_rate(member) > 0.0:
                    rate = min(rate, pivot_rate(member))
        if has_bodies:
            collider = colliders[at]
            widest = max(widest, collider.path_radius, 0.0 if collider.flying else collider.radius)
    anchor.slowest = slowest = 0.0 if slowest == math.inf else slowest
    anchor.acceleration = max(AGILITY * acceleration, SMALLEST)
    anchor.braking = max(AGILITY * braking, SMALLEST)
    anchor.minimum = min(minimum, slowest) if all_aircraft else 0.0
    anchor.turn_radius, anchor.turn_rate = radius, rate
    colliders[row].path_radius = widest


@inlined
def widen_turns(tables: FormationTables, row: int) -> None:
    """Give a vehicle anchor a circle that its shape can follow, as far as there is room for one."""
    unit, anchor, flight = tables.units[row], tables.anchors[row], tables.flights[row]
    if can_pivot(unit):
        return
    widens, least = anchor.slowest > 0.0 and (unit.hidden or is_held_back(unit, anchor)), 0.0
    if widens:
        room = 0.0 if anchor.coming_about else _room_to_wheel(unit, tables.paths[row])
        least = min(max(min(_shape_radius(anchor), room), anchor.turn_radius / AGILITY), LARGEST)
    if least < flight.least_radius or not (flight.least_radius > 0.0 and _is_docking(unit, least)):
        flight.least_radius = least
    unit.patterned |= widens


@inlined
def _room_to_wheel(unit: Unit, path: PathState) -> float:
    """The widest circle that takes a ground anchor into no wall, and round no needless loop."""
    if not (can_stop(unit) and has_own_goal(unit)):
        return math.inf
    if path.mode != UNORDERED and not path.unaided:
        return 0.0
    ahead, left = goal_offset(unit)
    if unit.has_goal_heading:  # It keeps the circle that it sets off on.
        return math.inf if unit.speed > 0.0 else length(ahead, left) / ROOM_TO_TURN
    return AGILITY * (ahead * ahead + left * left) / max(2.0 * abs(left), SMALLEST)


@inlined
def _is_docking(unit: Unit, radius: float) -> bool:
    """Whether the anchor is on its way to a pose so near that a wider circle would miss it."""
    under_way = unit.has_goal_heading and has_own_goal(unit) and unit.speed > 0.0
    return under_way and length(unit.goal_x - unit.x, unit.goal_y - unit.y) < ROOM_TO_TURN * radius


@inlined
def _shape_radius(anchor: Anchor) -> float:
    """
        o   o   o       The inner file must not turn tighter than it can. A slot ahead of
    +       A           the anchor or behind it swings out as a turn begins, which a
        o   o   o       vehicle can follow only if the turn is gentle.
    """
    if anchor.turn_radius == 0.0:
        return 0.0
    inner = anchor.turn_radius / AGILITY + _SWING * anchor.depth
    if anchor.minimum > 0.0:
        # The inner file must stay above its minimum while the outer stays under its top speed.
        spare = max(ONE_SPEED * anchor.slowest - anchor.minimum, LEAST_PACE * anchor.minimum)
        inner = max(inner, 2.0 * anchor.width * anchor.minimum / spare)
    return inner + anchor.width


@helper
def wanted_turn(anchor: Anchor) -> float:
    """The limit for a hidden anchor: a radius, minus a rate, or 0 for none."""
    if anchor.turn_radius > 0.0:
        return min(max(anchor.turn_radius, SMALLEST), LARGEST)
    if anchor.turn_rate == math.inf:
        return 0.0
    wheeling = WHEEL_PACE * anchor.slowest / max(anchor.extent, SMALLEST)
    return -AGILITY * min(anchor.turn_rate, wheeling)


@kernel
def find_limits_now(tables: FormationTables, row: int) -> float:
    """For use between ticks. Returns the formation's `wanted_turn`."""
    find_limits(tables, row, True)
    widen_turns(tables, row)
    return wanted_turn(tables.anchors[row])


@kernel
def gather_classes(
    tables: FormationTables, own_terrains: Rows[OwnTerrain], rows: Ints, classes: IntGrid
) -> None:
    """For each anchor, set a bit for each terrain class among its bodies. Nested ones go first."""
    for row in rows:
        _add_own_class(tables.colliders[row], own_terrains[row], classes[row])
        for at in linked(tables.slots, tables.anchors[row].first):
            _add_own_class(tables.colliders[at], own_terrains[at], classes[row])
            for word in range(classes.shape[1]):
                classes[row, word] |= classes[at, word]


@inlined
def _add_own_class(body: Collider, own: OwnTerrain, bits: Ints) -> None:
    word, bit = divmod(int(own.terrain_class), WORD_BITS)
    bits[word] |= int(body.radius > 0.0 and not body.flying) << bit
