"""FormationSystem."""

from ecs_movement._formations.formations import Formations
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.world import World


class FormationSystem(System):
    """Places each formation's slots and sets its pace. Each member's own mover moves it."""

    _stage = Stage.FormationSystem

    def _run(self, world: World, dt: float) -> None:
        formations = world.store.features.get(Formations)
        if formations is not None:
            formations.end_tick(dt)
