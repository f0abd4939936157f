"""Where an anchor will be after this tick, guessed before its mover has run."""

import math

from ecs_movement._formations.keeping import (
    LONG_TICK,
)
from ecs_movement._formations.tables import (
    Anchor,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import travel
from ecs_movement._orders.drive import Stick
from ecs_movement._store.columns import (
    DRIVE,
    GAME_MOVED,
    LINEAR,
    ON_TARGET,
    STATION,
    TURNING,
    WAITING,
    Intent,
    Unit,
)
from ecs_movement._store.compiled import helper


@helper
def foresee(
    unit: Unit, anchor: Anchor, intent: Intent, flight: Flight, stick: Stick, dt: float
) -> tuple[float, float]:
    """The anchor's displacement in this tick."""
    if unit.mover == GAME_MOVED:
        return unit.vx * dt, unit.vy * dt
    way_x, way_y = unit.heading_x, unit.heading_y
    to_x = to_y = wish = 0.0
    to_goal = to_stop = math.inf
    if unit.order == DRIVE or unit.steered:
        to_x, to_y = (stick.vx, stick.vy) if unit.order == DRIVE else (intent.vx, intent.vy)
        wish = length(to_x, to_y)
    elif unit.order == WAITING:  # A Route that OrderSystem is about to start.
        wish = unit.speed
    elif flies_pattern(unit, flight):
        wish = math.inf
    elif unit.order >= STATION:
        to_x, to_y, wish = unit.goal_x - unit.x, unit.goal_y - unit.y, math.inf
        distance = length(to_x, to_y)
        reach = 0.0 if unit.posed and unit.mover == TURNING else unit.goal_radius
        gap = max(distance - reach, 0.0)
        if gap <= ON_TARGET and unit.beyond == 0.0 and unit.minimum == 0.0:
            anchor.expected_x, anchor.expected_y, anchor.expected_step = unit.x, unit.y, 0.0
            return 0.0, 0.0
        if unit.mover == LINEAR or dt > LONG_TICK or to_x * way_x + to_y * way_y > 0.9 * distance:
            to_stop = gap + unit.beyond
            to_goal = gap if unit.beyond == 0.0 and unit.minimum == 0.0 else math.inf

    speed = unit.speed
    step = travel(unit, wish, to_goal, to_stop, dt)[0]
    unit.speed = speed
    size = length(to_x, to_y)
    if unit.mover == LINEAR and size > ON_TARGET:
        way_x, way_y = to_x / size, to_y / size
    elif not anchor.reversing:  # Half of the turn is made by the middle of the step.
        bend = min(max(0.5 * anchor.spin * dt, -0.5), 0.5)
        shrink = 1.0 - 0.5 * bend * bend
        way_x, way_y = way_x * shrink - bend * way_y, way_y * shrink + bend * way_x
    anchor.expected_x, anchor.expected_y = unit.x + step * way_x, unit.y + step * way_y
    anchor.expected_step = step
    if anchor.deflected:  # By walls, a crowd or steering: then the last tick is the best guide.
        step = min(speed * dt, to_goal)
        return step * unit.heading_x, step * unit.heading_y
    return step * way_x, step * way_y
