"""What movers read beyond the Unit record, on the ticks when they need it."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.reeds_shepp import PIECES
from ecs_movement._kernels.records import Int8, Int32, Record, cached, saved

# Course.ending
ONCE = 0
LOOP = 1
BOUNCE = 2

# Flight.loiter
CIRCLE = 1
EIGHT = 2
ORBIT = 3

# Flight.phase
APPROACHING = 0
LEAVING = 1  # Just after a pass.
ORBITING = 2


Sides = Annotated[NDArray[np.int8], (np.int8, PIECES)]
Runs = Annotated[NDArray[np.float64], (np.float64, PIECES)]


class Course(Record, saved_as="course"):
    """The order's final heading, and its route. Written by the order, stepped by the mover."""

    facing_x: float
    facing_y: float
    has_facing: bool

    ending: Int8
    started: bool = saved()  # OrderSystem has seen the route.
    backwards: bool = saved()
    count: Int32  # The route is this many waypoints, from `start`.
    start: int
    index: Int32 = saved(0, 2**31 - 1)
    passing_radius: float
    final_radius: float

    waits: bool  # The route has a point to wait at.
    pause: float = saved(0.0, 1e12)  # Seconds left to stand at the point that it passed.
    delay: float  # What was left of that as this tick began, if it ends within the tick.
    pursuit_x: float  # The velocity that a chaser with inertia wants.
    pursuit_y: float
    reverse_speed: float  # From Speed.
    # A reversing vehicle's plan, as in `reeds_shepp.py`, and a hash of what it was made for.
    sides: Sides = cached(-1, 1)
    runs: Runs = cached(-1e30, 1e30)
    planned_for: float = cached(-1e30, 1e30)
    shunting: bool = cached()  # It backs up, as walls or bodies leave no room to turn forwards.
    spare_time: float  # What was left of the tick when the mover reached the goal.


class Controls(Record):
    """From Throttle and Speed."""

    forward: float
    turn: float
    drag: float


class FullSpeed(Record):
    """From Speed, in a world where terrain changes the top speeds."""

    forwards: float
    backwards: float


class Flight(Record, saved_as="flight"):
    """A turning-circle unit's loiter or attack, and its turn radius while that differs."""

    # Written by Loiter and AttackRun.
    loiter: Int8
    attacking: bool
    tightens: bool  # The attack has a turn radius of its own.
    sense: float  # 1 for anticlockwise.
    loiter_radius: float
    min_tangent: float

    # These two outlive the AttackRun, for easing back.
    attack_radius: float = saved(0.0, 1e12)
    blend_time: float = saved(0.0, 1e12)

    least_radius: float = saved(0.0, 1e13)  # Keeps an anchor's turn wide for its members.

    # Written by the mover.
    blend: float = saved(0.0, 1.0)  # From the TurnRadius at 0 to attack_radius at 1.
    phase: Int8 = saved(0, 2)
    lap_sense: float = saved(-1.0, 1.0)  # 0 until the first pass.
    lap_left: float = saved()
    last_goal_x: float = saved()
    last_goal_y: float = saved()
    closing: bool = saved()  # The target was ahead when the last tick began.
    deflected: bool = saved()  # The last tick was steered.

    least_lap: float  # Of an orbit that clears its prey, if that is an Obstacle. Set in each tick.
