"""Where a unit will go, and how long it will take."""

import math

import numpy as np

from ecs_movement._checks import SMALLEST, entity_id
from ecs_movement._kernels.records import Points, new_rows
from ecs_movement._maps.obstacle import Obstacle
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._movers.abilities import is_carried
from ecs_movement._movers.forecast import keep_velocity, passes_to_show
from ecs_movement._movers.limits import Speed
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Controls, Course, Flight
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.order import Order, order_at
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.throttle import Throttle
from ecs_movement._previews.among_walls import rehearse
from ecs_movement._previews.anchors import usual_pace
from ecs_movement._previews.quick_eta import QuickEta
from ecs_movement._previews.trace import Rehearsal, trace
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.selection import rows_having
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    MARCH,
    ROUTE,
    STATION,
    Collider,
    Command,
    Signal,
    Unit,
)
from ecs_movement._units.pose import Position
from ecs_movement._units.world import current_world, synced_store
from ecs_movement._walls.queries import solid_radius

_MOST_POINTS = 20_000  # Beyond a route's own.
_LONGEST_TICK, _USUAL_TICK, _SHORTEST_TICK = 1 / 5, 1 / 60, 1 / 480


def planned_path(entity: int) -> Points:
    """The (n, 2) points that a unit will follow, from where it is. With no order, just that one.

    It assumes that prey keeps its velocity and that no steering or crowd gets in the way. Of an
    order that never ends it gives one lap, or two seconds. Raises ValueError for a dead entity.
    """
    return _forecast(*_find("planned_path", entity))[0]


def eta(entity: int) -> float:
    """Seconds until a unit arrives, along `planned_path`: inf if never, and 0 with no order."""
    store, row = _find("eta", entity)
    if _is_endless(order_at(store, row)):
        return math.inf
    quick = store.feature(QuickEta).seconds(row) if world_map_of(store) else 0.0
    return quick or _forecast(store, row)[1]


def _find(label: str, entity: int) -> tuple[Store, int]:
    store = synced_store()
    row = store.row_of.get(entity) if type(entity) is int else None
    if row is None or Position not in store.held[row]:
        row = int(rows_having(label, store, [entity_id(f"{label} entity", entity)], Position)[0])
    return store, row


def _is_endless(order: Order | None) -> bool:
    if isinstance(order, MoveTarget):
        return order.stay and order.entity is not None
    return order is not None and not (isinstance(order, Route) and order.repeat is None)


def _forecast(store: Store, row: int) -> tuple[Points, float]:
    units, order = store.table(Unit).fields, order_at(store, row)
    here = np.array([[units.x[row], units.y[row]]])
    if order is None and units.order[row] not in (MARCH, STATION):
        return here, 0.0
    prey = NOBODY
    if isinstance(order, MoveTarget) and order.entity is not None:
        prey = store.row_of.get(order.entity, NOBODY)
        if prey == NOBODY or Position not in store.held[prey]:
            return here, math.inf
    if Speed not in store.held[row] or is_carried(store.table(Unit).rows[row]):
        return here, math.inf

    legs = order._legs_ahead(store, row) if isinstance(order, Route) else 1
    if isinstance(order, MoveTarget):
        legs = passes_to_show(store, row) or legs
    points = np.empty((legs + _MOST_POINTS, 2))
    tick = min(max(current_world().dt or _USUAL_TICK, _SHORTEST_TICK), _LONGEST_TICK)
    if _depends_on_walls(store, row, prey):
        count, seconds = rehearse(store, row, prey, legs, min(tick, _USUAL_TICK), points)
    else:
        count, seconds = trace(_copy_unit(store, row, order, prey), legs, tick, points)
    waits = units.top_speed[row] < SMALLEST
    return points[:count].copy(), math.inf if waits else float(seconds)


def _depends_on_walls(store: Store, row: int, prey: int) -> bool:
    if not world_map_of(store):
        return False
    if prey != NOBODY and (
        Obstacle in store.held[prey] or store.table(Chase).rows[row].needs_sight
    ):
        return True
    return solid_radius(store.table(Collider).rows[row]) > 0.0


def _copy_unit(store: Store, row: int, order: Order | None, prey: int) -> Rehearsal:
    tables = store.rows_of((Command, Course, Controls, Flight, Chase))
    command, course, controls, flight, chase = (each[row : row + 1].copy() for each in tables)
    units, vertices = new_rows(Unit, 2), store.feature(Polylines).vertices.rows
    units[0] = store.table(Unit).rows[row]
    unit = units[0]
    unit.speed_cap = usual_pace(store, row)
    if unit.top_speed < SMALLEST:
        unit.top_speed = 100.0  # The order waits, but its way is still known.
    if isinstance(order, Drive | Throttle):
        unit.order = DRIVE
    elif isinstance(order, Route):
        unit.order = ROUTE
    elif isinstance(order, MoveTarget) and prey != NOBODY:
        units[1], unit.order = store.table(Unit).rows[prey], FOLLOW
        keep_velocity(units[1])
        chase[0].reach = max(chase[0].reach, order.radius)
    return Rehearsal(units, command, new_rows(Signal, 1), course, controls, flight, chase, vertices)
