"""What every system does before its own work: notice a new tick, and catch up with esper."""

import warnings
from typing import Any, ClassVar

import esper

from ecs_movement._store import world as worlds
from ecs_movement._store.checks import MovementWarning, non_negative
from ecs_movement._store.columns import Signal
from ecs_movement._store.profiles import profile_of
from ecs_movement._store.stages import Stage
from ecs_movement._store.world import World, current_world

_ARRIVAL_BIT = 1 << Stage.ArrivalSystem

# A test may call any one of these on a world that also holds work for the others.
_WORK_ALONE = {
    Stage.LinearMoveSystem,
    Stage.SeekSystem,
    Stage.TurningCircleSystem,
    Stage.FormationSystem,
}

_system_types: dict[Stage, list[type["System"]]] = {stage: [] for stage in Stage}


class System(esper.Processor):
    """One stage of the tick. It keeps no state, so one instance can serve any world."""

    _stage: ClassVar[Stage]
    _bit: ClassVar[int]
    # Set by `add_systems` alone: the bits of the stages right before this one, or -1 for the first.
    _comes_after: int | None = None

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "_stage"):
            cls._bit = 1 << cls._stage
            _system_types[cls._stage].append(cls)

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        """Run this stage for `dt` seconds. Other arguments are for the game's own processors.

        Raises ValueError, before anything moves, for a negative or non-finite `dt` and for
        components that contradict each other.
        """
        world = worlds.latest
        # Nothing of the game's can have run since the stage before, so there is nothing to check.
        if world is not None and world.stages_run == self._comes_after and dt is world.dt:
            world.stages_run |= self._bit
        else:
            world = current_world()
            self._enter(world, non_negative("dt", dt))
        self._run(world, world.dt)

    def _run(self, world: World, dt: float) -> None:
        raise NotImplementedError

    def _enter(self, world: World, dt: float) -> None:
        store = world.store
        store.sync()
        store.raise_first_fault()
        # Stages run in order, so one that is no later than the last must belong to a new tick.
        if 0 < world.stages_run < self._bit and dt == world.dt:
            world.stages_run |= self._bit
            return
        world.stages_ever_run |= world.stages_run
        if store.suspects:
            _warn_of_lacks(world)
        if store.profiles_changed or world.unchecked_stages:
            self._warn_of_missing_stages(world)
        if 0 < world.stages_run < _ARRIVAL_BIT:
            store.tables[Signal].array[: store.row_count] = 0  # Nobody collected them.
        if world.event_log and not world.keep_event_log:
            world.event_log = []
        for feature in store.features_in_turn:
            feature.begin_tick(dt)
        store.fresh_orders.clear()
        store.moved = True
        world.dt = dt
        world.stages_run = self._bit

    def _warn_of_missing_stages(self, world: World) -> None:
        # When systems are called by hand, only a whole tick shows which of them run.
        by_hand = esper.get_processor(type(self)) is None
        world.unchecked_stages = by_hand and world.store.profiles_changed
        world.store.profiles_changed = False
        if world.unchecked_stages:
            return
        for profile in world.store.profiles:
            for stage, component in profile.stages.items():
                if by_hand:
                    present = stage in _WORK_ALONE or bool(world.stages_ever_run >> stage & 1)
                else:
                    present = any(map(esper.get_processor, _system_types[stage]))
                if not present:
                    message = f"{component} needs {stage.name}, which is not running"
                    warn_once(world, component, f"{message}: add_systems() adds them all")


def warn_once(world: World, key: object, message: str) -> None:
    if key not in world.warned:
        world.warned.add(key)
        warnings.warn(message, MovementWarning, stacklevel=2)


def _warn_of_lacks(world: World) -> None:
    store = world.store
    for entity in sorted(store.suspects):
        store.suspects.discard(entity)
        if entity in store.row_of:
            kinds = store.identities.cells.kinds[store.row_of[entity]]
            for complaint in profile_of(kinds).complaints:
                warn_once(world, (entity, complaint), f"entity {entity} {complaint}")
