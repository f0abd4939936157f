"""The tables through which features talk to each other. Each has a row for every unit.

`_tick.py` says which phase writes which field.
"""

import math
from typing import Any

from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.lanes import RowLanes
from ecs_movement._kernels.records import Int8, Int32, Ints, Record, cached, saved

ON_TARGET = 1e-9  # A unit this near to its target is on it.
# Avoidance leaves a small gap, so two bodies count as touching within this times their two radii.
CONTACT_RANGE = 1.02
_SKIPPED_AT_ONCE = 16  # `next_report` tests this many rows together, as most are empty.

# Unit.mover. Outside `_movers`, ask `abilities.py` what a unit can do.
UNPLACED = 0  # A free row, or an entity with no Position.
CARRIED = 1  # It is Attached to another.
GAME_MOVED = 2
LINEAR = 3
SEEK = 4
TURNING = 5

# Unit.order
IDLE = 0
WAITING = 1  # An order that cannot run: not yet started, pausing at a waypoint, or with lost prey.
DRIVE = 2
MARCH = 3  # Keeps pace with a formation slot that moves.
STATION = 4  # Goes to a formation slot that stands still.
POINT = 5
FOLLOW = 6
ROUTE = 7

# Bits of Unit.follows: which Velocities are set. The mover takes the highest. With none, it keeps
# to its own exact geometry.
WANTED = 1
STEERED = 2
SAFE = 4

# Velocities.gear
FORWARD = 0
REVERSE = 1
ON_THE_SPOT = 2  # It brakes, and turns where it stands.

# Holdup.path
SEARCHING = 1  # It stands until a search finds it a path.
DETOURING = 2
CUT_SHORT = 3  # Its path ends short of the goal,
END_IN_SIGHT = 4  # and it can see that end,
AT_THE_END = 5  # or has come to it.

# Signal.prey, Signal.verdict, and how an order ends.
REACHED = 1
TARGET_LOST = 2
UNREACHABLE = 3
BLOCKED = 4
STOPPED_SHORT = 5  # A wall kept it from a goal that its mover was about to reach.


class Unit(Record, saved_as="unit"):
    """All that a mover needs on a plain tick, side by side in memory."""

    x: float = saved(-1e13, 1e13)
    y: float = saved(-1e13, 1e13)
    heading_x: float = saved(-1.001, 1.001)  # A unit vector, even with no Heading component.
    heading_y: float = saved(-1.001, 1.001)
    vx: float = saved()  # Measured, if the game moves the unit.
    vy: float = saved()
    speed: float = saved(-1e13, 1e13)  # Negative while it backs up.

    # From Speed, TurnRate and TurnRadius.
    top_speed: float
    acceleration: float
    braking: float
    minimum: float
    turn: float  # Radians a second for SEEK, the radius for TURNING.

    speed_cap: float = saved(0.0, math.inf)  # Holds an anchor to its members' pace.

    goal_x: float = saved()
    goal_y: float = saved()
    goal_radius: float
    braking_room: float  # Distance after the goal to brake in: 0 stops there, inf never brakes.
    order: Int8
    has_goal_heading: bool  # The order has a final heading, which is in Course.
    hold: bool = saved()  # From `stop(hold=True)`: it stays put until its next order.

    mover: Int8
    inertia: bool  # This and the next are from Speed. Only some movers heed them.
    has_reverse: bool
    follows: Int8
    patterned: bool = saved()  # Its Flight row is in use, as for a Loiter or an AttackRun.
    sidestepping: bool = saved()  # It is dodging, and travels along (vx, vy), not its heading.
    awaits_members: bool = saved()  # An anchor whose ARRIVED must wait.
    hidden: bool = saved()  # An anchor that the library made.
    placed: bool  # The game wrote the Position, so the renderer must not blend.
    tier: Int32  # When it moves: 1 for an anchor, 2 for one in its formation, ...; 0 for the rest.


@inlined
def has_goal(unit: Unit) -> bool:
    return unit.order >= MARCH


@inlined
def has_own_goal(unit: Unit) -> bool:
    """Whether the goal is the game's order, which ends with an event."""
    return unit.order >= POINT


@inlined
def keeps_station(unit: Unit) -> bool:
    return MARCH <= unit.order <= STATION


@inlined
def has_command(unit: Unit) -> bool:
    return DRIVE <= unit.order <= MARCH


@inlined
def goal_moves(unit: Unit) -> bool:
    return unit.order == FOLLOW or keeps_station(unit)


class Origin(Record):
    """Where a body or an anchor stood before it moved in this tick."""

    x: float
    y: float


class Command(Record):
    """The velocity that a DRIVE or a MARCH asks for."""

    vx: float
    vy: float
    snaps: bool  # Take its direction at once, as the anchor does at a corner.
    throttled: bool  # The mover obeys the unit's Controls, and this is only what they will give.


class Detour(Record):
    """What the map makes of a unit's goal this tick."""

    vx: float
    vy: float
    to_aim: float  # The distance to the point that the velocity leads to.
    length: float  # Of the whole way round walls; 0 if the way is straight.
    active: bool  # The mover's own way is not clear, so the unit wants this velocity.
    parks: bool  # It is on its goal, with no room to curve onto its final heading.
    rests_at_waypoint: bool  # The next leg is not clear, so the mover must not run on into it.
    is_bypass: bool  # The way leads round other bodies.
    has_lanes: bool  # The next corner has room for bodies abreast.


class Velocities(Record):
    """The wanted, steered and safe velocities. Each is worked out from the one before."""

    wanted_x: float  # What the order asks for, round any walls.
    wanted_y: float
    wanted_gear: Int8  # REVERSE if the quickest way to its goal starts backwards.
    steered_x: float  # That, blended with the steering behaviours.
    steered_y: float
    safe_x: float  # That, kept clear of other bodies.
    safe_y: float
    gear: Int8  # For the safe velocity. In any gear, the nose turns towards it.


class Lane(Record, saved_as="lane"):
    """How far the bodies that walk abreast of a body reach, to each side of it."""

    left: float = cached(0.0, 1e15)
    right: float = cached(0.0, 1e15)


class Holdup(Record):
    """What held a unit up this tick. Phases report here, and the progress tracker judges.

    The tracker reads a row as one integer, so it must stay eight bytes long.
    """

    path: Int8
    wall: bool  # One stopped it.
    threat: bool  # It is fleeing.
    bodies: bool  # They slowed or turned it.
    cut_off: bool  # They leave it no way to its goal,
    no_way: bool  # and they are there to stay.
    packed: bool  # It is as near to its goal as the crowd lets it come.
    lagging: bool  # It is out of its formation slot, or its own members are out of theirs.


class Signal(Record):
    """What became of the order this tick. ArrivalSystem alone ends it."""

    passes: Int32  # How many waypoints it passed, or how often the target of its pattern.
    reached: bool  # The mover came to the last goal.
    prey: Int8  # REACHED or TARGET_LOST.
    verdict: Int8  # The progress tracker's judgement of the order; 0 if it has none.
    stranded: Int8  # Why none of a hidden anchor's members could come with it.


@inlined
def next_report(words: Ints, row: int, stop: int) -> int:
    """The first row from `row` on that has something to report, or `stop` if none has.

    `words` is the Holdup or Signal table viewed as one integer a row, so an empty row is 0.
    """
    row = max(row, 0)
    while row + _SKIPPED_AT_ONCE <= stop:
        heard = 0
        for each in range(row, row + _SKIPPED_AT_ONCE):
            heard |= words[each]
        if heard:
            break
        row += _SKIPPED_AT_ONCE
    while row < stop and words[row] == 0:
        row += 1
    return row


class Collider(Record, saved_as="collider"):
    """From Body. A radius of 0 means that the unit has none."""

    radius: float
    weight: float
    flying: bool
    avoids: bool
    terrain_class: Int32  # Bodies with one `terrain` share it. An anchor's suits all its members.
    team: int
    chain: int  # The root of its attachments, or itself, if an Obstacle is among them; else 0.
    path_radius: float = saved(0.0, 1e12)  # An anchor finds its way as its widest member would.


class ContactFilter(Record):
    """Which bodies a body meets, of those at its own altitude."""

    layer: int
    mask: int
    family: int  # The entity at the root of its attachments; 0 if it is in none.


@inlined
def meet(
    one: ContactFilter | RowLanes[ContactFilter], other: ContactFilter | RowLanes[ContactFilter]
) -> Any:
    """Whether two bodies collide: each mask has the other's layer, and no attachment links them."""
    unrelated = (one.family == 0) | (one.family != other.family)
    return (one.mask & other.layer != 0) & (one.layer & other.mask != 0) & unrelated


class NearWalls(Record):
    """The two walls that most confine a ground body.

    Each is a unit normal pointing away from the wall, or (0, 0) for no wall, and the gap between
    the wall and the body's edge.
    """

    first_x: float
    first_y: float
    first_gap: float
    second_x: float
    second_y: float
    second_gap: float


class WallContact(Record):
    """The first wall that stopped a body in the last tick."""

    normal_x: float  # Zeros if none did.
    normal_y: float
    owner: int
