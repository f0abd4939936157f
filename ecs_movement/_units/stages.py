"""The public systems, in the order in which they run."""

from enum import IntEnum


class Stage(IntEnum):
    """Each is the part of a tick that the system of its name runs."""

    OrderSystem = 0
    NavigationSystem = 1
    SteeringSystem = 2
    AvoidanceSystem = 3
    LinearMoveSystem = 4
    SeekSystem = 5
    TurningCircleSystem = 6
    ContactSystem = 7
    WallSystem = 8
    FormationSystem = 9
    ArrivalSystem = 10
