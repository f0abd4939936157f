"""What each mover needs in order to follow an aim among walls."""

import math

from ecs_movement._geometry.paths import (
    Path,
    distance_to_disc,
    one_piece,
    path_length,
    path_to_point,
    piece_of,
    tangent_squared,
)
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.tables import Course
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import plan_to_goal
from ecs_movement._navigation.sight import cast, fits, sees
from ecs_movement._navigation.tables import Way
from ecs_movement._navigation.terrain import Terrain, to_grid
from ecs_movement._store import trig
from ecs_movement._store.columns import LINEAR, ON_TARGET, SEEK, TURNING, Unit
from ecs_movement._store.compiled import helper, inlined

ALIGNED = 0.9995  # The cosine of an angle too small to matter.
_CHORD_ANGLE = 0.2  # Arcs are checked as chords of this many radians.


@helper
def _is_clear(terrain: Terrain, unit: Unit, radius: float, path: Path, distance: float) -> bool:
    """Whether the unit can drive this far along a path, which is in world units."""
    x, y = to_grid(terrain, unit.x, unit.y)
    heading_x, heading_y = unit.heading_x, unit.heading_y
    for index in range(3):
        bend, piece = piece_of(path, index)
        piece = min(piece, distance)
        distance -= piece
        if piece <= 0.0:
            continue
        chords = int(min(abs(bend) * piece / _CHORD_ANGLE, 64.0)) + 1
        sine, versine = sine_and_versine(0.5 * bend * piece / chords)
        chord = (piece if bend == 0.0 else 2.0 * sine / bend) / terrain.cell
        for _ in range(chords):
            heading_x, heading_y = rotated(heading_x, heading_y, sine, versine)
            to_x, to_y = x + chord * heading_x, y + chord * heading_y
            if not sees(terrain, x, y, to_x, to_y, radius):
                return False
            x, y = to_x, to_y
            heading_x, heading_y = rotated(heading_x, heading_y, sine, versine)
    return True


@helper
def needs_no_help(terrain: Terrain, unit: Unit, way: Way, course: Course, turn: float) -> bool:
    """Whether the mover's own way to a goal in plain sight is clear. `turn` is its radius."""
    ahead, left = goal_offset(unit)
    if unit.mover == TURNING:
        path = plan_to_goal(unit, course, turn)
        distance = path_length(path)
        if not unit.posed and unit.goal_radius > 0.0:
            distance = distance_to_disc(path, ahead, left, unit.goal_radius)
        return _is_clear(terrain, unit, way.radius, path, distance)
    distance = length(ahead, left)
    if unit.mover == LINEAR or ahead >= ALIGNED * distance or distance <= unit.goal_radius:
        return True
    x, y = to_grid(terrain, unit.x, unit.y)
    if unit.minimum > 0.0:  # Only its mover knows how to come round again, but not off a wall.
        return fits(terrain, x, y, 1.05 * way.radius)
    # A seeker strays from the straight line by no more than this.
    swing = min(cruise_speed(unit) / max(unit.turn, ON_TARGET), distance)
    swing *= (1.0 - ahead / distance) / terrain.cell
    return fits(terrain, x, y, way.radius + 2.0 * swing)


@helper
def choose_gear(terrain: Terrain, unit: Unit, way: Way, turn: float, last_aim: bool) -> None:
    """A turning-circle unit that cannot get round forwards backs up, as in a three-point turn.

    A wall in front starts that, in `walls.py`. So does an aim that it would only circle.
    """
    x, y = to_grid(terrain, unit.x, unit.y)
    dx, dy = (way.aim_x - x) * terrain.cell, (way.aim_y - y) * terrain.cell
    ahead, left = (
        dx * unit.heading_x + dy * unit.heading_y,
        dy * unit.heading_x - dx * unit.heading_y,
    )
    if ahead >= ALIGNED * length(dx, dy):
        way.reversing = False
    elif tangent_squared(ahead, abs(left), turn) < 0.0:
        circle = one_piece(math.copysign(1.0 / turn, left), 2.0 * math.pi * turn)
        reach = 0.5 * math.pi * turn if last_aim else circle.first
        way.reversing = way.reversing or _is_clear(terrain, unit, way.radius, circle, reach)
    elif way.reversing:
        path = path_to_point(ahead, left, turn, 0.0, ON_TARGET)
        way.reversing = not _is_clear(terrain, unit, way.radius, path, path.first)


@inlined
def safe_speed(terrain: Terrain, unit: Unit, way: Way, dx: float, dy: float, dt: float) -> float:
    """How fast to make for an aim at this offset, in world units: never past it, or into a wall."""
    distance = length(dx, dy)
    speed = min(cruise_speed(unit), distance / dt, math.sqrt(2.0 * unit.braking * distance))
    cosine = (dx * unit.heading_x + dy * unit.heading_y) / distance
    if way.reversing:
        return 0.5 * speed
    if unit.mover == SEEK and cosine < ALIGNED and unit.turn > 0.0:
        # Slow enough to finish the turn in the room ahead, and before passing the aim.
        seconds = trig.acos(max(cosine, -1.0)) / unit.turn
        run = min(speed * seconds, distance) / terrain.cell
        x, y = to_grid(terrain, unit.x, unit.y)
        run *= cast(terrain, x, y, run * unit.heading_x, run * unit.heading_y, way.radius)[0]
        # It turns only towards a velocity, so that must not be zero.
        speed = max(run * terrain.cell / seconds, 0.05 * speed)
    return speed
