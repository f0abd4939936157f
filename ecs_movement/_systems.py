"""The public systems. Each runs its part of the tick that `_tick.py` lists."""

import warnings
from typing import Any, ClassVar

import esper
import numpy.ma  # noqa: F401 (or `np.unique` would import it in mid-game, which takes a whole frame)

from ecs_movement._checks import SMALLEST, integer, non_negative
from ecs_movement._errors import MovementWarning
from ecs_movement._formations.marching import Marching
from ecs_movement._orders.events import deliver
from ecs_movement._schedule import Schedule
from ecs_movement._store import interrupts
from ecs_movement._store.esper_link import processors, remove_processors
from ecs_movement._units import world as worlds
from ecs_movement._units.columns import Holdup, Signal
from ecs_movement._units.profiles import profile_of
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import World, current_world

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
    # The `stages_run` at which `process` may skip its checks: a bit for each earlier stage, or -1
    # for never. Only `add_systems` sets it, since only there can nothing run between stages.
    _comes_after: int | None = None

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "_stage"):
            cls._bit = 1 << cls._stage
            _system_types[cls._stage].append(cls)

    def __getstate__(self) -> dict[str, Any]:
        """A copy is not one of the row of systems that `add_systems` made."""
        return {name: value for name, value in vars(self).items() if name != "_comes_after"}

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        """Run this stage for `dt` seconds. Other arguments are for the game's own processors.

        Raises ValueError, before anything moves, for a negative or non-finite `dt` and for
        components that contradict each other.
        """
        world = worlds.latest
        is_last = self._bit == _ARRIVAL_BIT
        try:
            # Straight after the stage before, no game code has run, so the store is still in step.
            if world is not None and world.stages_run == self._comes_after and dt is world.dt:
                world.stages_run |= self._bit
            else:
                dt, world = non_negative("dt", dt), current_world()
                if world.news:  # A load, an interrupt or a switch of worlds left them waiting.
                    deliver(world)
                    world = current_world()
                # Signals wait for the end of the tick, if that follows with nothing in between.
                is_last |= self._comes_after is None or not esper.get_processor(ArrivalSystem)
                interrupts.hold()
                # Over less time than this, a distance is only rounding, and gives no velocity.
                self._enter(world, dt if dt >= SMALLEST else 0.0)
            for step in world.steps[self._stage]:
                step(world.dt)
        except BaseException:
            interrupts.release()
            raise
        if is_last:
            try:
                interrupts.release()
            finally:
                if world.news:
                    deliver(world)

    def _enter(self, world: World, dt: float) -> None:
        store = world.store
        store.sync()
        store.raise_first_fault()
        # Stages run in order, so one that is no later than the last must belong to a new tick.
        if not (0 < world.stages_run < self._bit and dt == world.dt):
            self._begin_tick(world)
        schedule = world.schedules.get(dt > 0.0)
        if schedule is None or schedule.feature_count != len(store.features):
            schedule = world.schedules[dt > 0.0] = Schedule(store, timed=dt > 0.0)
        if Marching in store.features:
            store.feature(Marching).stages = self._stages_to_come(world)
        world.dt, world.steps = dt, schedule.by_stage
        if self._stage:
            for steps in schedule.unowned[world.stages_run.bit_length() : self._stage]:
                for step in steps:
                    step(dt)
        world.stages_run |= self._bit

    def _begin_tick(self, world: World) -> None:
        store = world.store
        world.stages_ever_run |= world.stages_run
        if world.census.suspects:
            _warn_of_lacks(world)
        if world.census.profiles_changed or world.unchecked_stages:
            self._warn_of_missing_stages(world)
        if 0 < world.stages_run < _ARRIVAL_BIT:  # Nobody collected the last tick's reports.
            store.table(Holdup).array[: store.row_count] = 0
            if not _is_registered(Stage.ArrivalSystem):  # Or an error cut it short: they are late.
                store.table(Signal).array[: store.row_count] = 0
        if world.event_log and not world.keep_event_log:
            world.event_log = []
        world.census.moved = True
        world.stages_run = 0

    def _stages_to_come(self, world: World) -> int:
        """A bit for this stage and each later one that will run.

        When a game calls the systems by hand, the best guess is those that it has called before.
        """
        stages = world.stages_ever_run
        if esper.get_processor(type(self)) is self:
            bits = {each._bit for each in processors() if isinstance(each, System)}
            stages = sum(bits)  # integers
        return (stages | self._bit) & -self._bit

    def _warn_of_missing_stages(self, world: World) -> None:
        # When systems are called by hand, only a whole tick shows which of them run.
        by_hand = esper.get_processor(type(self)) is None
        world.unchecked_stages = by_hand and world.census.profiles_changed
        world.census.profiles_changed = False
        if world.unchecked_stages:
            return
        for profile in world.census.profiles:
            for stage, component in profile.stages.items():
                if by_hand:
                    present = stage in _WORK_ALONE or bool(world.stages_ever_run >> stage & 1)
                else:
                    present = _is_registered(stage)
                if not present:
                    message = f"{component} needs {stage.name}, which is not running"
                    _warn_once(world, component, f"{message}: add_systems() adds them all")


class OrderSystem(System):
    """Starts each Route, Drive and Throttle. It runs first."""

    _stage = Stage.OrderSystem


class NavigationSystem(System):
    """Leads ground bodies round the map's walls. One with a clear way is left to its mover."""

    _stage = Stage.NavigationSystem


class SteeringSystem(System):
    """Blends Flee, Wander, Flock and `steer` into the velocity that each unit wants."""

    _stage = Stage.SteeringSystem


class AvoidanceSystem(System):
    """Steers each Body round the others ahead of time, and decides who gives way.

    A body whose way is clear is left alone, and moves exactly as a unit with no Body.
    """

    _stage = Stage.AvoidanceSystem


class LinearMoveSystem(System):
    """Moves units with no turn limit in straight lines, ending exactly on the target."""

    _stage = Stage.LinearMoveSystem


class SeekSystem(System):
    """Moves units with a Heading and a TurnRate: turn, then move forward, slowing if need be."""

    _stage = Stage.SeekSystem


class TurningCircleSystem(System):
    """Moves units with a Heading and a TurnRadius along the shortest arcs and tangents."""

    _stage = Stage.TurningCircleSystem


class ContactSystem(System):
    """Eases overlapping bodies apart."""

    _stage = Stage.ContactSystem


class WallSystem(System):
    """Stops ground bodies at the map's walls, and slides them along. It runs after they move."""

    _stage = Stage.WallSystem


class FormationSystem(System):
    """Places each formation's slots and sets its pace. Each member's own mover moves it."""

    _stage = Stage.FormationSystem


class ArrivalSystem(System):
    """Removes each finished order, then sends the tick's events by ascending entity id.

    So a handler may give orders, spawn or delete. Alone, it completes an order whose unit is
    already there.
    """

    _stage = Stage.ArrivalSystem


_SYSTEMS = tuple(kinds[0] for kinds in _system_types.values())


def add_systems(priority: int = 0) -> None:
    """Add every system to the current world, in order.

    It acts once per world, and replaces any of ours that were added by hand. All stages get the
    same priority: a game's processor runs before or after them all, never in between.
    """
    priority = integer("add_systems priority", priority)
    present = [esper.get_processor(kind) for kind in _SYSTEMS]
    if all(isinstance(each, System) and each._comes_after is not None for each in present):
        return
    remove_systems()
    for kind in _SYSTEMS:
        system = kind()
        system._comes_after = kind._bit - 1 or -1
        esper.add_processor(system, priority)
    current_world().census.profiles_changed = True


def remove_systems() -> None:
    """Remove all our systems from the current world. The units keep their state."""
    remove_processors(_SYSTEMS)


def _is_registered(stage: Stage) -> bool:
    return any(map(esper.get_processor, _system_types[stage]))


def _warn_once(world: World, key: object, message: str) -> None:
    if key not in world.warned:
        world.warned.add(key)
        warnings.warn(message, MovementWarning, stacklevel=2)


def _warn_of_lacks(world: World) -> None:
    store = world.store
    for entity in sorted(world.census.suspects):
        world.census.suspects.discard(entity)
        if entity in store.row_of:
            kinds = store.identities.fields.kinds[store.row_of[entity]]
            for complaint in profile_of(kinds).complaints:
                _warn_once(world, (entity, complaint), f"entity {entity} {complaint}")
