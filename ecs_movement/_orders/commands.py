"""Ordering one unit or many. A call that raises has changed nothing."""

from collections.abc import Iterable
from itertools import filterfalse

import esper
import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import finite, flag, non_negative, numbers_for, points_for
from ecs_movement._movers.tables import Course
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._orders.order import order_at
from ecs_movement._orders.retargeting import retarget
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.throttle import Throttle
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.selection import Entities, entity_list, require_alive
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.world import synced_store

_MANY = 4  # For fewer units, setting up `retarget` costs more than it saves.


@uninterrupted
def move(
    entities: Entities,
    targets: ArrayLike,
    *,
    radius: ArrayLike = 0.0,
    heading: ArrayLike | None = None,
    queue: bool = False,
) -> None:
    """Send units to one point, or one each, in place of their order, Loiter and AttackRun.

    `radius`, and the `heading` to end with, are one for all or one each. With `queue` the point
    comes after those that the unit already has, as a Route. Raises ValueError for a dead entity or
    a bad target.
    """
    store = synced_store()
    listed = entity_list("move entities", entities)
    require_alive("move", filterfalse(store.row_of.__contains__, listed))
    points = points_for("move targets", targets, len(listed))
    radii = numbers_for("move radius", radius, len(listed), non_negative)
    facings = None if heading is None else numbers_for("move heading", heading, len(listed), finite)
    queue = flag("move queue", queue)

    places: Iterable[int] = range(len(listed))
    if heading is None and not queue and len(listed) >= _MANY:
        places = np.flatnonzero(~retarget(store, listed, points, radii)).tolist()
    orders: dict[int, MoveTarget | Route] = {}
    for place in places:
        entity, (x, y) = listed[place], points[place].tolist()
        facing = None if facings is None else facings.item(place)
        target = MoveTarget(x, y, radius=radii.item(place), heading=facing)
        orders[entity] = _queued(store, entity, orders.get(entity), target) if queue else target
    waiting = [each for each in orders if esper.has_component(each, Route)] if queue else []
    pauses = {each: store.table(Course).fields.pause[store.row_of[each]] for each in waiting}
    for entity, order in orders.items():
        _drop_orders(entity)
        esper.add_component(entity, order)
    store.sync()
    for entity, pause in pauses.items():
        store.table(Course).fields.pause[store.row_of[entity]] = pause


@uninterrupted
def stop(entities: Entities, *, hold: bool = False) -> None:
    """Remove the units' order, Loiter and AttackRun, with no event. They brake along their heading.

    A unit on `hold` neither makes way nor returns to its slot until its next order. Raises
    ValueError for a dead entity.
    """
    listed, hold = entity_list("stop entities", entities), flag("stop hold", hold)
    require_alive("stop", listed)
    for entity in listed:
        _drop_orders(entity)
    store = synced_store()
    store.revision += 1
    units = store.table(Unit).fields
    for entity in listed:
        if entity in store.row_of:
            units.hold[store.row_of[entity]] = hold


def _drop_orders(entity: int) -> None:
    for kind in (MoveTarget, Route, Drive, Throttle, Loiter, AttackRun):
        if esper.has_component(entity, kind):
            esper.remove_component(entity, kind)


def _queued(
    store: Store, entity: int, pending: MoveTarget | Route | None, target: MoveTarget
) -> MoveTarget | Route:
    """A new order that ends with `target`. The old one may be shared, so it is left alone."""
    row = store.row_of.get(entity)
    order = pending or (None if row is None else order_at(store, row))
    point = (target.x, target.y)
    if isinstance(order, Route):
        wait = (*order.wait, 0.0) if isinstance(order.wait, tuple) else order.wait
        route = Route([*order.points, point], repeat=order.repeat, radius=order.radius, wait=wait)
        route.skip = order.skip
        if order is pending:
            route._index, route._backwards = order._index, order._backwards
        else:
            courses = store.table(Course).fields
            route._index, route._backwards = courses.index[row], courses.backwards[row]
    elif isinstance(order, MoveTarget) and not (order.stay and order.entity):
        route = Route([(order.x, order.y), point], radius=order.radius)
    else:
        return target  # Nothing to wait for, or an order that would never end.
    route.heading, route.final_radius = target.heading, target.radius
    return route
