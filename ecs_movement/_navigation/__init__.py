"""Maps: ground bodies find their way round walls, and never cross one."""

from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.navigator import get_map, set_map
from ecs_movement._navigation.systems import NavigationSystem, WallSystem

__all__ = ["GridMap", "NavigationSystem", "WallSystem", "get_map", "set_map"]
