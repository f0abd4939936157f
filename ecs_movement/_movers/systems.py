"""The three movers as esper processors. A unit's components choose exactly one of them."""

from typing import ClassVar

from ecs_movement._movers.advance import advance_units
from ecs_movement._movers.cruise import cruise_units
from ecs_movement._movers.route_pool import RoutePool
from ecs_movement._movers.tables import Flight
from ecs_movement._store.columns import LINEAR, SEEK, TURNING
from ecs_movement._store.feature import Feature
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store
from ecs_movement._store.system import System
from ecs_movement._store.threads import spread
from ecs_movement._store.world import World

_UNITS_PER_THREAD = 25_000


class _Movers(Feature):
    turn = 25

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._pool = store.feature(RoutePool)
        self._flights = store.table(Flight)

    def move(self, start: int, stop: int, mover: int, dt: float) -> None:
        store, rest = self.store, self.store.scratch_rows
        end = cruise_units(start, stop, mover, dt, store.units.rows, store.intents.rows, rest)
        if end > start:
            advance_units(
                rest[start:end],
                dt,
                store.units.rows,
                store.intents.rows,
                store.signals.rows,
                self._pool.courses.rows,
                self._flights.rows,
                self._pool.waypoints.rows,
            )


class _MoverSystem(System):
    _mover: ClassVar[int]

    def _run(self, world: World, dt: float) -> None:
        store = world.store
        if self._mover in store.movers and dt > 0.0:
            spread(store.feature(_Movers).move, store.row_count, _UNITS_PER_THREAD, self._mover, dt)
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
