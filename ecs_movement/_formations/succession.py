"""When a leader is deleted, a temporary anchor takes over."""

import copy
from typing import NamedTuple, Self

import esper

from ecs_movement._formations.fitting import new_anchor
from ecs_movement._formations.roster import Roster
from ecs_movement._formations.shapes import Box, Column, Line, Shape, Wedge, lay_out
from ecs_movement._movers.tables import Course
from ecs_movement._orders.events import LEADER_LOST
from ecs_movement._orders.order import order_at
from ecs_movement._orders.route import Route
from ecs_movement._store import trig
from ecs_movement._store.arithmetic import mean
from ecs_movement._store.component import Component
from ecs_movement._store.world import current_world


class Legacy(NamedTuple):
    """What an anchor had at the moment it lost its Formation."""

    was_led: bool
    x: float
    y: float
    facing: tuple[float, float]
    speed: float
    order: Component | None
    waypoint: tuple[int, bool]
    shape: Shape
    heirlooms: list[Component]

    @classmethod
    def of(cls, roster: Roster, heirlooms: list[Component]) -> Self:
        assert roster.formation is not None
        store, row = roster.store, roster.row
        courses = store.table(Course).cells
        return cls(
            not store.cells.hidden[row],
            store.xs[row],
            store.ys[row],
            roster.facing(),
            store.cells.speed[row],
            order_at(store, row),
            (courses.index[row], courses.backwards[row]),
            roster.formation.shape,
            heirlooms,
        )


def new_heir(roster: Roster, legacy: Legacy) -> int:
    """A new anchor, with the leader's order and its Formation. LEADER_LOST names it."""
    cos, sin = legacy.facing
    ahead, left = _recentring(legacy.shape, roster.slot_count())
    x, y = legacy.x + ahead * cos - left * sin, legacy.y + ahead * sin + left * cos
    order = legacy.order
    if isinstance(order, Route) and order._was_shared:
        order = copy.copy(order)
        order._index, order._backwards = legacy.waypoint
    elif isinstance(order, Route):
        order._restarts = False
    heir = new_anchor(x, y, trig.atan2(sin, cos), legacy.speed)
    for component in (*legacy.heirlooms, *([order] if order else [])):
        esper.add_component(heir, component)
    current_world().notices.append((heir, LEADER_LOST, {"order": order, "leader": roster.entity}))
    return heir


def _recentring(shape: Shape, count: int) -> tuple[float, float]:
    """Where a hidden anchor must stand, as seen from the leader, for no slot to move."""
    if type(shape) not in (Line, Column, Wedge, Box):
        return 0.0, 0.0
    ahead, left = mean(lay_out(shape, count, True)).tolist()
    return ahead, left
