"""Ends the order of a unit that is getting no nearer, so that none tries for ever."""

from ecs_movement._geometry.plane import TAU, length
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._navigation.following import aims_at_end
from ecs_movement._navigation.requests import goal_moves
from ecs_movement._navigation.tables import DIRECT, LOST, ON_PATH, Stride, Way
from ecs_movement._store.columns import (
    BLOCKED,
    SEEK,
    STATION,
    TURNING,
    UNREACHABLE,
    Intent,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import inlined

_CROWD_MEMORY = 1.0  # Seconds.
_AMONG_BODIES = 1.0  # Seconds. Only one body can stand nearest to an unreachable goal.
_AMONG_WALLS = 10.0  # Seconds, beyond the time for a few whole turns.


@inlined
def watch_progress(
    cell: float,
    unit: Unit,
    way: Way,
    stride: Stride,
    intent: Intent,
    signal: Signal,
    bumped: bool,
    dt: float,
) -> None:
    """`bumped` says whether a wall stopped the unit this tick."""
    if way.mode >= LOST and signal.outcome == BLOCKED:
        signal.outcome = 0  # The crowd is not to blame: it is waiting for its path.
    speed = cruise_speed(unit)
    if not DIRECT <= way.mode <= ON_PATH or speed == 0.0:
        return
    jostled = not way.unaided and (intent.vx != stride.wish_x or intent.vy != stride.wish_y)
    if unit.order != STATION:
        way.crowding += ((1.0 if jostled else 0.0) - way.crowding) * min(dt / _CROWD_MEMORY, 1.0)
    if goal_moves(unit) or unit.patterned or unit.awaiting or signal.marks:
        way.nearest = 1e30
        return

    turn_time = 0.0
    if unit.mover == TURNING:
        turn_time = TAU * unit.turn / speed
    elif unit.mover == SEEK and unit.turn > 0.0:
        turn_time = TAU / unit.turn
    left = (intent.detour or length(unit.goal_x - stride.x, unit.goal_y - stride.y)) / cell
    # Thrown further back than any turn would take it, it starts afresh.
    setback = 8.0 * (1.0 + way.radius) + speed * (turn_time + 2.0 * dt) / cell
    if not way.nearest - 0.5 * way.radius <= left <= way.nearest + setback:
        way.nearest, way.jostled, way.wasted = left, 0.0, 0.0
    elif way.unaided:
        way.wasted += dt * bumped
    elif jostled:
        way.jostled += dt * aims_at_end(way)
    else:
        way.wasted += dt

    slowness = 4.0 * turn_time + 2.0 * (way.radius * cell / speed + speed / unit.acceleration)
    stuck = way.wasted > _AMONG_WALLS + slowness + 50.0 * dt
    if signal.outcome == BLOCKED or (signal.outcome == 0 and stuck):
        signal.outcome = UNREACHABLE if way.cut_short else BLOCKED
    elif signal.outcome == 0 and way.cut_short and way.jostled >= _AMONG_BODIES:
        signal.outcome = UNREACHABLE
    if signal.outcome:
        way.nearest, way.doubts = 1e30, 0
