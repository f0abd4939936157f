"""The three movers as esper processors. A unit's components choose exactly one of them."""

from typing import ClassVar

from ecs_movement._movers.advance import advance_units
from ecs_movement._movers.route_pool import RoutePool
from ecs_movement._movers.tables import Flight
from ecs_movement._store.columns import LINEAR, SEEK, TURNING
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.threads import spread
from ecs_movement._store.world import World

_UNITS_PER_THREAD = 25_000


class _MoverSystem(System):
    _mover: ClassVar[int]

    def _run(self, world: World, dt: float) -> None:
        store = world.store
        if self._mover in store.movers and dt > 0.0:
            pool = store.feature(RoutePool)
            spread(
                advance_units,
                store.row_count,
                _UNITS_PER_THREAD,
                self._mover,
                dt,
                store.units.rows,
                store.intents.rows,
                store.signals.rows,
                pool.courses.rows,
                store.table(Flight).rows,
                pool.waypoints.rows,
            )
            store.moved = True


class LinearMoveSystem(_MoverSystem):
    """Moves units with no turn limit in straight lines, ending exactly on the target."""

    _stage = Stage.LinearMoveSystem
    _mover = LINEAR


class SeekSystem(_MoverSystem):
    """Moves units with a Heading and a TurnRate: turn, then move forward, slowing if need be."""

    _stage = Stage.SeekSystem
    _mover = SEEK


class TurningCircleSystem(_MoverSystem):
    """Moves units with a Heading and a TurnRadius along the shortest arcs and tangents."""

    _stage = Stage.TurningCircleSystem
    _mover = TURNING
