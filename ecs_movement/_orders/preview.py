"""Where a unit will go, and how long it will take."""

import math

import numpy as np

from ecs_movement._movers.route_pool import RoutePoints, write_waypoints
from ecs_movement._movers.tables import ONCE, Course, Flight, Waypoint
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.order import Order, order_at
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.trace import Rehearsal, trace
from ecs_movement._store import trig
from ecs_movement._store.checks import SMALLEST, entity_id
from ecs_movement._store.columns import (
    FOLLOW,
    GAME_MOVED,
    IDLE,
    LINEAR,
    ON_TARGET,
    ROUTE,
    STATION,
    TURNING,
    UNPLACED,
    Intent,
    Signal,
    Unit,
)
from ecs_movement._store.pose import Position
from ecs_movement._store.records import Ints, Points, Table, new_rows
from ecs_movement._store.selection import rows_having
from ecs_movement._store.store import Store
from ecs_movement._store.world import current_world, synced_store

_MOST_POINTS = 20_000  # Beyond a route's own.
_LONGEST_TICK, _SHORTEST_TICK = 1 / 5, 1 / 480


def planned_path(entity: int) -> Points:
    """The (n, 2) points that a unit will follow, from where it is. With no order, just that one.

    It assumes that prey keeps its velocity and that no steering or crowd gets in the way. Of an
    order that never ends it gives one lap, or two seconds. Raises ValueError for a dead entity.
    """
    return _forecast(*_find("planned_path", entity))[0]


def eta(entity: int) -> float:
    """Seconds until a unit's order is done, along `planned_path`: inf if never, 0 with no order."""
    return _forecast(*_find("eta", entity))[1]


def planned_paths(store: Store, rows: Ints) -> list[Points]:
    return [_forecast(store, row)[0] for row in rows.tolist()]


def _find(label: str, entity: int) -> tuple[Store, int]:
    store = synced_store()
    rows = rows_having(label, store, [entity_id(f"{label} entity", entity)], Position)
    return store, int(rows[0])


def _forecast(store: Store, row: int) -> tuple[Points, float]:
    here = np.array([[store.xs[row], store.ys[row]]])
    order = order_at(store, row)
    if order is None and store.cells.order[row] != STATION:
        return here, 0.0
    copy = _copy_unit(store, row, order)
    unit = copy.units[0]
    if unit.mover == GAME_MOVED or unit.order == IDLE:
        return here, math.inf

    ends = not (isinstance(order, Route) and order.repeat)
    if unit.pace < SMALLEST:
        unit.pace = math.inf  # A formation pauses only for a moment.
    if unit.top_speed < SMALLEST:
        unit.top_speed, ends = 100.0, False  # The order waits, but its way is still known.
    corners = _corners(store, row, order, unit)
    if corners:
        waypoints = Table(Waypoint, len(corners))
        write_waypoints(waypoints, 0, corners)
        copy = copy._replace(waypoints=waypoints.rows)
        course = copy.courses[0]
        if not isinstance(order, Route):
            ends = ends and not (isinstance(order, MoveTarget) and order.stay and order.entity)
            course.has_facing = unit.posed
            course.passing_radius, course.final_radius = 0.0, unit.goal_radius
        elif order.repeat:
            course.has_facing, course.final_radius = False, order.radius
        course.start, course.index, course.count, course.ending = 0, 0, len(corners), ONCE
        unit.order = ROUTE

    points = np.empty((len(corners) + _MOST_POINTS, 2))
    tick = min(max(current_world().dt or 1 / 60, _SHORTEST_TICK), _LONGEST_TICK)
    count, seconds = trace(copy, tick, points)
    return points[:count].copy(), float(seconds) if ends else math.inf


def _copy_unit(store: Store, row: int, order: Order | None) -> Rehearsal:
    copy = Rehearsal(
        new_rows(Unit, 2),
        new_rows(Intent, 1),
        new_rows(Signal, 1),
        new_rows(Course, 1),
        new_rows(Flight, 1),
        new_rows(Chase, 1),
        new_rows(Waypoint, 0),
    )
    copy.units[0] = store.units.rows[row]
    copy.courses[0] = store.table(Course).rows[row]
    copy.flights[0] = store.table(Flight).rows[row]
    if isinstance(order, Drive):
        copy.intents[0].vx, copy.intents[0].vy = order.vx, order.vy
    elif isinstance(order, MoveTarget) and order.entity is not None:
        prey = store.row_of.get(order.entity)
        if prey is None or store.cells.mover[prey] == UNPLACED:
            copy.units[0].order = IDLE
        else:
            copy.chases[0] = store.table(Chase).rows[row]
            copy.units[1] = store.units.rows[prey]
            copy.units[0].order, copy.units[1].mover = FOLLOW, UNPLACED
            copy.chases[0].reach = max(copy.chases[0].reach, order.radius)
    return copy


def _corners(store: Store, row: int, order: Order | None, unit: Unit) -> RoutePoints:
    """The points to visit, if there is more to the way than the goal. May adapt `unit` to them."""
    ahead: RoutePoints = ()
    if isinstance(order, Route):
        ahead = order._lap_ahead(store, row)
    elif isinstance(order, Drive) or (unit.patterned and _has_pattern(store, row)):
        return ()
    for feature in store.features_in_turn:
        way = feature.way_ahead(row)
        if way is not None and len(way):
            unit.mover = LINEAR  # A vehicle rounds these corners: it does not visit them.
            next_x, next_y = ahead[0] if ahead else (unit.goal_x, unit.goal_y)
            if trig.hypot(next_x - way[-1][0], next_y - way[-1][1]) > ON_TARGET:
                unit.goal_radius = 0.0  # The way ends short, and so will the unit.
                ahead = ()
            return tuple((x, y) for x, y in way.tolist()) + ahead[1:]
    return ahead


def _has_pattern(store: Store, row: int) -> bool:
    flight = store.table(Flight).rows[row]
    return store.cells.mover[row] == TURNING and bool(flight.attacking or flight.loiter)
