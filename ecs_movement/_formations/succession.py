"""When a leader is deleted, a temporary anchor takes over."""

import copy
from typing import NamedTuple, Self

import esper

from ecs_movement._formations.fitting import new_anchor
from ecs_movement._formations.roster import Roster
from ecs_movement._formations.shapes import Box, Column, Line, Shape, Wedge, lay_out
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import mean
from ecs_movement._movers.tables import Course
from ecs_movement._orders.events import LEADER_LOST
from ecs_movement._orders.order import order_at
from ecs_movement._orders.route import Route
from ecs_movement._store.component import Component
from ecs_movement._units.columns import Unit
from ecs_movement._units.world import current_world


class LastState(NamedTuple):
    """What an anchor had at the moment it lost its Formation."""

    was_led: bool
    x: float
    y: float
    facing: tuple[float, float]
    speed: float
    order: Component | None
    waypoint: tuple[int, bool]
    shape: Shape
    inherited: list[Component]

    @classmethod
    def of(cls, roster: Roster, inherited: list[Component]) -> Self:
        store, row = roster.store, roster.row
        units, courses = store.table(Unit).fields, store.table(Course).fields
        motion = units.x[row], units.y[row], roster.facing(), max(units.speed[row], 0.0)
        order, waypoint = order_at(store, row), (courses.index[row], courses.backwards[row])
        return cls(not units.hidden[row], *motion, order, waypoint, roster.shape, inherited)


def new_heir(roster: Roster, last: LastState) -> int:
    """A new anchor, with the leader's order and its Formation. LEADER_LOST names it."""
    cos, sin = last.facing
    ahead, left = _recentring(last.shape, roster.slot_count())
    x, y = last.x + ahead * cos - left * sin, last.y + ahead * sin + left * cos
    order = last.order
    if isinstance(order, Route) and order._was_shared:
        order = copy.copy(order)
        order._index, order._backwards = last.waypoint
    elif isinstance(order, Route):
        order._left_by = None
    heir = new_anchor(x, y, trig.atan2(sin, cos), last.speed)
    for component in (*last.inherited, *([order] if order else [])):
        esper.add_component(heir, component)
    current_world().notices.append((heir, LEADER_LOST, {"order": order, "leader": roster.entity}))
    return heir


def _recentring(shape: Shape, count: int) -> tuple[float, float]:
    """Where a hidden anchor must stand, as seen from the leader, for no slot to move."""
    if type(shape) not in (Line, Column, Wedge, Box):
        return 0.0, 0.0
    ahead, left = mean(lay_out(shape, count, True)).tolist()
    return ahead, left
