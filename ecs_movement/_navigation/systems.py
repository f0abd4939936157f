"""The two stages of a tick that the map adds."""

from ecs_movement._navigation.navigator import Navigator
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.world import World


class NavigationSystem(System):
    """Steers ground bodies round the map's walls. One with a clear way is left to its mover."""

    _stage = Stage.NavigationSystem

    def _run(self, world: World, dt: float) -> None:
        navigator = world.store.features.get(Navigator)
        if navigator is not None and dt > 0.0:
            navigator.guide(dt)


class WallSystem(System):
    """Stops ground bodies at the map's walls, and slides them along. It runs after they move."""

    _stage = Stage.WallSystem

    def _run(self, world: World, dt: float) -> None:
        navigator = world.store.features.get(Navigator)
        if navigator is not None and dt > 0.0:
            navigator.enforce_walls(dt)
