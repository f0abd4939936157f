"""The stages of a tick, in order."""

from enum import IntEnum


class Stage(IntEnum):
    """Each is run by the system whose name it bears."""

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
