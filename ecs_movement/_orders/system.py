"""OrderSystem."""

from ecs_movement._orders.drive import Drivers
from ecs_movement._orders.route import NewRoutes
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.world import World


class OrderSystem(System):
    """Starts each Route, and turns each Drive into a wanted velocity. It runs first."""

    _stage = Stage.OrderSystem

    def _run(self, world: World, dt: float) -> None:
        features = world.store.features
        if NewRoutes in features and features[NewRoutes].waiting:
            features[NewRoutes].start(features[NewRoutes].waiting.rows)
        if Drivers in features and features[Drivers].members and dt > 0.0:
            features[Drivers].steer()
