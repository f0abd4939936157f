"""Where a unit will go, and how long it will take."""

import math
from contextlib import ExitStack

import numpy as np

from ecs_movement._checks import SMALLEST, entity_id
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.records import Ints, Points, new_rows
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._movers.abilities import can_stop, is_carried
from ecs_movement._movers.forecast import cut_corners, flies_pattern_at
from ecs_movement._movers.limits import Speed
from ecs_movement._movers.polylines import Polyline, Vertex, measure_polyline
from ecs_movement._movers.tables import ONCE, Controls, Course, Flight
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.order import Order, order_at
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.throttle import Throttle
from ecs_movement._previews.among_walls import Crossing, Previews, aimed_at_prey, set_down
from ecs_movement._previews.trace import Rehearsal, trace
from ecs_movement._store.selection import rows_having
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    IDLE,
    MARCH,
    ON_TARGET,
    ROUTE,
    STATION,
    WAITING,
    Command,
    Signal,
    Unit,
)
from ecs_movement._units.pose import Position
from ecs_movement._units.world import current_world, synced_store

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
    store, row = _find("eta", entity)
    quick = store.feature(Previews).seconds_on_path(row) if world_map_of(store) else None
    return quick or _forecast(store, row)[1]


def planned_paths(store: Store, rows: Ints) -> list[Points]:
    return [_forecast(store, row)[0] for row in rows.tolist()]


def _find(label: str, entity: int) -> tuple[Store, int]:
    store = synced_store()
    row = store.row_of.get(entity) if type(entity) is int else None
    if row is None or Position not in store.held[row]:
        row = int(rows_having(label, store, [entity_id(f"{label} entity", entity)], Position)[0])
    return store, row


def _forecast(store: Store, row: int) -> tuple[Points, float]:
    unaimed = store.table(Unit).fields.order[row] == WAITING and isinstance(
        order_at(store, row), MoveTarget
    )
    with ExitStack() as changes:
        if unaimed:
            changes.enter_context(aimed_at_prey(store, row))
        points, seconds, crossing = _rehearse(store, row)
        taken = set()
        while crossing and crossing not in taken:
            taken.add(crossing)
            changes.enter_context(set_down(store, row, crossing))
            seconds += crossing.seconds
            more, longer, crossing = _rehearse(store, row)
            points, seconds = np.concatenate([points, more]), seconds + longer
    return points, seconds


def _rehearse(store: Store, row: int) -> tuple[Points, float, Crossing | None]:
    """As far as the first link."""
    here = np.array([[store.table(Unit).fields.x[row], store.table(Unit).fields.y[row]]])
    order = order_at(store, row)
    if order is None and store.table(Unit).fields.order[row] not in (MARCH, STATION):
        return here, 0.0, None
    copy = _copy_unit(store, row, order)
    unit = copy.units[0]
    if Speed not in store.held[row] or unit.order == IDLE or is_carried(unit):
        return here, math.inf, None

    ends = not (isinstance(order, Route) and order.repeat)
    if unit.speed_cap < SMALLEST:
        unit.speed_cap = math.inf  # A formation pauses only for a moment.
    if unit.top_speed < SMALLEST:
        unit.top_speed, ends = 100.0, False  # The order waits, but its way is still known.
    corners, waits, crossing = _corners(store, row, order, unit)
    if corners:
        waypoints = Table(Vertex, len(corners))
        waypoints.array["x"], waypoints.array["y"] = np.transpose(corners)
        waypoints.array["wait"] = waits
        measure_polyline(waypoints.rows, 0, len(corners))
        copy = copy._replace(waypoints=waypoints.rows)
        course = copy.courses[0]
        if not isinstance(order, Route):
            ends = ends and not (isinstance(order, MoveTarget) and order.stay and order.entity)
            course.has_facing = unit.has_goal_heading
            course.passing_radius, course.final_radius = 0.0, unit.goal_radius
        elif order.repeat:
            course.has_facing, course.final_radius = False, order.radius
        course.start, course.index, course.count, course.ending = 0, 0, len(corners), ONCE
        unit.order = ROUTE

    points = np.empty((len(corners) + _MOST_POINTS, 2))
    tick = min(max(current_world().dt or 1 / 60, _SHORTEST_TICK), _LONGEST_TICK)
    standing = copy.courses[0].pause + total(np.array(waits[:-1])) if can_stop(unit) else 0.0
    count, seconds = trace(copy, tick, points)
    slowness = (
        store.feature(Previews).slowness(row, points[:count])
        if world_map_of(store) and ends
        else 1.0
    )
    if slowness != 1.0:
        seconds = standing + (seconds - standing) * slowness
    return points[:count].copy(), float(seconds) if ends else math.inf, crossing


def _copy_unit(store: Store, row: int, order: Order | None) -> Rehearsal:
    copy = Rehearsal(
        new_rows(Unit, 2),
        new_rows(Command, 1),
        new_rows(Signal, 1),
        new_rows(Course, 1),
        new_rows(Controls, 1),
        new_rows(Flight, 1),
        new_rows(Chase, 1),
        new_rows(Vertex, 0),
    )
    copy.units[0] = store.table(Unit).rows[row]
    copy.courses[0] = store.table(Course).rows[row]
    copy.flights[0] = store.table(Flight).rows[row]
    if isinstance(order, Drive):
        copy.commands[0].vx, copy.commands[0].vy, copy.units[0].order = order.vx, order.vy, DRIVE
    elif isinstance(order, Throttle):
        copy.controls[0] = store.table(Controls).rows[row]
        copy.commands[0].throttled, copy.units[0].order = True, DRIVE
    elif isinstance(order, MoveTarget) and order.entity is not None:
        prey = store.row_of.get(order.entity)
        if prey is None or Position not in store.held[prey]:
            copy.units[0].order = IDLE
        else:
            copy.chases[0] = store.table(Chase).rows[row]
            copy.units[1] = store.table(Unit).rows[prey]
            copy.units[0].order = FOLLOW
            cut_corners(copy.units[1])  # It keeps its velocity, even if the game moves it.
            copy.chases[0].reach = max(copy.chases[0].reach, order.radius)
    return copy


def _corners(
    store: Store, row: int, order: Order | None, unit: Unit
) -> tuple[Polyline, list[float], Crossing | None]:
    """The points to visit, if there is more than the goal, and their waits. May adapt `unit`."""
    ahead: Polyline = ()
    waits: list[float] = []
    if isinstance(order, Route):
        lap = order._lap_ahead(store, row)
        ahead = tuple([order.points[each] for each in lap])
        waits = [order._waits[each] for each in lap] if order._waits else [0.0] * len(lap)
    elif isinstance(order, Drive | Throttle) or (unit.patterned and flies_pattern_at(store, row)):
        return (), [], None
    way, crossing = store.feature(Previews).way_ahead(row) if world_map_of(store) else (None, None)
    if way is None or not len(way):
        return ahead, waits, None
    cut_corners(unit)  # A vehicle rounds these corners: it does not visit them.
    goal_x, goal_y = ahead[0] if ahead else (unit.goal_x, unit.goal_y)
    if crossing or trig.hypot(way[-1, 0] - goal_x, way[-1, 1] - goal_y) > ON_TARGET:
        unit.goal_radius, ahead, waits = 0.0, (), []  # The way ends short, and so will the unit.
    corners = tuple((x, y) for x, y in way.tolist()) + ahead[1:]
    return corners, [0.0] * (len(way) - 1) + (waits or [0.0]), crossing
