"""The tables through which features talk to each other. Each has a row for every unit."""

import math

from ecs_movement._store.records import Int8, Int32, Record, saved

ON_TARGET = 1e-9  # A unit this near to its target is on it.

# Unit.mover
UNPLACED = 0  # A free row, or an entity with no Position.
GAME_MOVED = 1
LINEAR = 2
SEEK = 3
TURNING = 4

# Unit.order. From STATION on, the unit has a goal.
IDLE = 0
DRIVE = 1
WAITING = 2  # An order that cannot run: a Route not yet started, or a lost prey.
STATION = 3  # A goal that the library set, such as a formation slot. It sends no event.
POINT = 4
FOLLOW = 5
ROUTE = 6

# Signal.outcome
REACHED = 1
TARGET_LOST = 2
UNREACHABLE = 3
BLOCKED = 4


class Identity(Record):
    """Whose row this is. Written by the store."""

    entity: int  # 0 in a free row.
    kinds: int  # One bit for each of our component types that the entity has.


class Unit(Record, saved_as="unit"):
    """All that a mover needs on a plain tick, side by side in memory."""

    # Written by the mover. Contacts, walls and pushes also shift x and y.
    x: float = saved(-1e13, 1e13)
    y: float = saved(-1e13, 1e13)
    heading_x: float = saved(-1.001, 1.001)  # A unit vector, even with no Heading component.
    heading_y: float = saved(-1.001, 1.001)
    vx: float = saved()  # Speed along the heading; measured, if the game moves the unit.
    vy: float = saved()
    speed: float = saved(0.0, 1e13)

    # Written by Speed, TurnRate and TurnRadius.
    top_speed: float
    acceleration: float
    braking: float
    minimum: float
    turn: float  # Radians a second for SEEK, the radius for TURNING.

    pace: float = saved(0.0, math.inf)  # A cap under top_speed. Written by formations.

    # Written by the order.
    goal_x: float = saved()
    goal_y: float = saved()
    goal_radius: float
    beyond: float  # Distance left to brake in after the goal: 0 stops there, inf never brakes.
    order: Int8
    posed: bool  # The goal has a final heading, in Course.
    hold: bool = saved()

    mover: Int8  # Written by the store.
    patterned: bool = saved()  # The Flight row is in use.
    steered: bool  # Go by Intent this tick. Set by any deciding stage, cleared by the mover.
    awaiting: bool = saved()  # ARRIVED must wait. Written by formations.
    hidden: bool  # An anchor that the library made. Written by formations.
    placed: bool  # The game wrote the Position. Cleared by the renderer.


class Intent(Record):
    """The velocity that the unit wants this tick. Each deciding stage refines the last one's."""

    vx: float
    vy: float
    detour: float  # Length of the way round walls; 0 if the way is straight. By navigation.


class Signal(Record):
    """What became of the order this tick. Written by any stage, consumed by ArrivalSystem."""

    marks: Int32  # Waypoints or passes.
    outcome: Int8


class Bulk(Record):
    """Written by Body. A radius of 0 means that the unit has none."""

    radius: float
    weight: float
    flying: bool
    # Written by formations: an anchor finds its way as a body this wide, but takes up no room.
    path_radius: float
    squad: int  # Written by formations: the same, and not 0, for the members of one anchor.


class NearWalls(Record):
    """The two walls that most confine a ground body. Written by navigation before avoidance.

    Each is a unit normal pointing away from the wall, or (0, 0) for no wall, and the gap between
    the wall and the body's edge.
    """

    first_x: float
    first_y: float
    first_gap: float
    second_x: float
    second_y: float
    second_gap: float
