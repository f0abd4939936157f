"""What the crowd keeps for each body: between ticks, and within one."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._store.records import Int8, Int32, Record, cached

NEIGHBOURS = 10  # The most that one body heeds.
BODIES_PER_THREAD = 1000
NO_GOAL = 1e30  # In place of the way left.

IntGrid = Annotated[NDArray[np.int64], np.int64, 2]

# CrowdState.phase
TRAVELLING = 0
PACKED = 1  # As near as it will get, but its order is not over: it may have to turn, or wait.
SETTLED = 2  # It has arrived, and still stands there.

# Agent.role
FIXED = 0  # Keeps its velocity, whoever comes.
RESTING = 1  # Has nowhere to go, or only a step back into its slot, and makes way.
ACTIVE = 2

# Agent.footing. In a contact, a body with the firmer footing does not move.
LOOSE = 0
HOLDING = 1
ROOTED = 2


class CrowdState(Record, saved_as="crowd"):
    """How a body is getting on with its goal."""

    goal_x: float = cached()
    goal_y: float = cached()
    nearest: float = cached(0.0)  # The least way left so far.
    reversing: bool = cached()
    detouring: float = cached(-1.0, 1.0)  # How hard it bears left (positive) or right to get by.
    phase: Int8 = cached(0, 2)


class Agent(Record):
    """A body as the tick began. They are sorted by cell, and an index into them is a place."""

    # What neighbours read, first and side by side.
    x: float
    y: float
    vx: float
    vy: float
    radius: float
    weight: float
    horizon: float  # Seconds that it looks ahead,
    stops_in: float  # and until it stands still, if that is sooner.
    row: Int32
    squad: int  # Not 0 while a formation steers it.
    prey_row: Int32  # Whom it means to touch, or -1.
    role: Int8
    footing: Int8
    phase: Int8
    airborne: bool  # It has a minimum speed.
    winding: bool  # Its way leads round walls.
    due: bool
    redirected: bool
    marching: bool  # It keeps up with a slot that moves.
    hindered: bool  # Written by avoidance and contacts.
    count: Int8  # Of its neighbours.

    wish_x: float
    wish_y: float
    pace: float  # The speed of the wish.
    leeway: float  # The most speed that a fellow traveller can press on it.
    goal_x: float
    goal_y: float
    way_left: float
    pack_radius: float  # Of the bodies that have settled at its goal.
    walled_rim: float  # How far they have spread, if they touch a wall. Otherwise 0.
    stalled: float
    speed: float  # The most that it may do.
    sight: float  # The widest gap across which it notices another.


class HalfPlane(Record):
    """The velocities v with v . normal >= offset."""

    normal_x: float
    normal_y: float
    offset: float
    give: float  # When no velocity suits them all, each retreats in proportion to this.
    place: int  # Of the neighbour that it keeps clear of.
