"""FormationSystem."""

from ecs_movement._formations.drill import Drill
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.world import World


class FormationSystem(System):
    """Places each formation's slots and sets its pace. Each member's own mover moves it."""

    _stage = Stage.FormationSystem

    def _run(self, world: World, dt: float) -> None:
        drill = world.store.features.get(Drill)
        if drill is not None:
            drill.end_tick(dt)
