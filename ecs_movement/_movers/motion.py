"""Steps that all three movers take."""

from ecs_movement._geometry.plane import length
from ecs_movement._movers.throttle import travel_freely
from ecs_movement._store.checks import LARGEST
from ecs_movement._store.columns import ON_TARGET, Unit
from ecs_movement._store.compiled import helper, inlined


@inlined
def goal_offset(unit: Unit) -> tuple[float, float]:
    """The goal in the unit's own frame: how far ahead, and how far to the left."""
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    return dx * unit.heading_x + dy * unit.heading_y, dy * unit.heading_x - dx * unit.heading_y


@inlined
def is_at_goal(unit: Unit) -> bool:
    return length(unit.goal_x - unit.x, unit.goal_y - unit.y) <= unit.goal_radius + ON_TARGET


@inlined
def go_straight(unit: Unit, distance: float) -> None:
    unit.x += distance * unit.heading_x
    unit.y += distance * unit.heading_y


@inlined
def land(unit: Unit) -> None:
    """Remove the rounding from a move that ended on the goal."""
    if unit.goal_radius == 0.0:
        unit.x, unit.y = unit.goal_x, unit.goal_y


@helper
def coast(unit: Unit, dt: float) -> None:
    """Brake to the minimum speed along the heading."""
    go_straight(unit, travel_freely(unit, 0.0, dt))
    keep_in_bounds(unit)


@inlined
def keep_in_bounds(unit: Unit) -> None:
    unit.x = min(max(unit.x, -LARGEST), LARGEST)
    unit.y = min(max(unit.y, -LARGEST), LARGEST)
