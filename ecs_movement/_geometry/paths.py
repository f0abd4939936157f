"""Paths of arcs and straights, and the shortest ones to a point and onto an orbit.

All are in the traveller's own frame: it stands at the origin, and a target lies `ahead` and to
the `left`. A `slack` is a distance too small to tell from rounding. A target within it of a
turning circle is on the circle, where exact arithmetic would call for a whole extra loop.
"""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import TAU, length, sine_and_versine
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined


class Path(NamedTuple):
    """Three pieces. A bend is a curvature: 1 / radius, positive to the left, 0 for a straight."""

    first_bend: float
    first: float
    second_bend: float
    second: float
    third_bend: float
    third: float


@inlined
def one_piece(bend: float, distance: float) -> Path:
    return Path(bend, distance, 0.0, 0.0, 0.0, 0.0)


@inlined
def path_length(path: Path) -> float:
    return path.first + path.second + path.third


@inlined
def piece_of(path: Path, index: int) -> tuple[float, float]:
    return path[2 * index], path[2 * index + 1]


@helper
def anticlockwise(angle: float, slack: float) -> float:
    """An angle in [0, 2 pi), where one within `slack` of a whole turn is none."""
    angle -= TAU * math.floor(angle / TAU)
    return 0.0 if angle > TAU - slack else angle


@inlined
def tangent_squared(ahead: float, aside: float, radius: float) -> float:
    """The squared tangent from a turning circle to a point. Negative inside the circle."""
    return ahead * ahead + aside * (aside - 2.0 * radius)


@helper
def path_to_point(ahead: float, left: float, radius: float, graze: float, slack: float) -> Path:
    """The shortest path to a point, with any final heading.

                . - .  tangent
              '       '------------ x    Outside the near circle: round it, then the tangent.
             (    +    )                 The near one is always the shorter way.
              .   o   .
                ' > '   traveller        Inside it (o): swing out along the far circle, until
              '       '                  the near one has shifted to run through the point.
             (    +    )

    A point inside the circle by less than `graze` is passed as closely as the circle allows.
    """
    if ahead > 0.0 and abs(left) <= 0.1 * slack:
        return one_piece(0.0, ahead)
    side = -1.0 if left < -0.1 * slack else 1.0  # Dead astern is a tie, which goes left.
    aside, bend = side * left, side / radius

    squared = tangent_squared(ahead, aside, radius)
    if squared >= -2.0 * radius * slack:
        on_circle = squared <= 0.5 * radius * slack
        tangent = 0.0 if on_circle else math.sqrt(squared)
        past_centre = aside - radius
        turn = trig.atan2(
            tangent * past_centre + radius * ahead, tangent * ahead - radius * past_centre
        )
        if turn < 0.0:
            turn = 0.0 if ahead > 0.0 and turn > -1.0 else turn + TAU
        return Path(bend, radius * turn, 0.0, tangent, 0.0, 0.0)

    if radius - length(ahead, radius - aside) < graze:
        return one_piece(bend, radius * anticlockwise(trig.atan2(ahead, radius - aside), 0.0))

    # The far centre, the second arc's centre and the point make a triangle of known sides.
    far = length(ahead, aside + radius) / radius
    at_far_centre = trig.acos(min((3.0 + far * far) / (4.0 * far), 1.0))
    at_second_centre = trig.acos(min(max((5.0 - far * far) / 4.0, -1.0), 1.0))
    swing = max(trig.atan2(ahead, aside + radius) + at_far_centre, 0.0)
    return Path(-bend, radius * swing, bend, radius * (TAU - at_second_centre), 0.0, 0.0)


@helper
def distance_to_disc(path: Path, ahead: float, left: float, reach: float) -> float:
    """How far along a path it first comes within `reach` of a point; its length if never."""
    travelled = 0.0
    for index in range(3):
        bend, piece = piece_of(path, index)
        if piece == 0.0:
            continue
        entry = _entry(bend, ahead, left, reach)
        if entry <= piece:
            return travelled + entry
        travelled += piece
        if bend == 0.0:
            ahead -= piece
        else:
            sine, versine = sine_and_versine(bend * piece)
            dx, dy = ahead - sine / bend, left - versine / bend
            ahead, left = dx * (1.0 - versine) + dy * sine, dy * (1.0 - versine) - dx * sine
    return travelled


@helper
def _entry(bend: float, ahead: float, left: float, reach: float) -> float:
    if length(ahead, left) <= reach:
        return 0.0
    if bend == 0.0:
        if ahead < 0.0 or abs(left) > reach:
            return math.inf
        return ahead - math.sqrt(reach * reach - left * left)
    radius = 1.0 / abs(bend)
    short_of_centre = radius - (left if bend > 0.0 else -left)
    from_centre = length(ahead, short_of_centre)
    miss = from_centre - radius
    if abs(miss) > reach or from_centre == 0.0:
        return math.inf
    half_chord = math.sqrt((reach * reach - miss * miss) / (4.0 * radius * from_centre))
    nearest = anticlockwise(trig.atan2(ahead, short_of_centre), 0.0)
    return radius * max(nearest - 2.0 * trig.asin(min(half_chord, 1.0)), 0.0)


@helper
def path_to_orbit(
    ahead: float, left: float, radius: float, orbit: float, sense: float, slack: float
) -> Path:
    """A path that joins a circle round a point on a tangent. `sense` is 1 for anticlockwise."""
    best = one_piece(0.0, math.inf)
    for side in (sense, -sense):
        # Seen along the tangent, the orbit's centre is `offset` left of the turning circle's.
        across, offset = left - side * radius, sense * orbit - side * radius
        apart = length(ahead, across)
        run_up = tangent = 0.0
        if apart > abs(offset) + slack:
            tangent = math.sqrt(apart * apart - offset * offset)
        elif apart < abs(offset) - slack:
            if side != sense:
                continue
            # From inside, fly straight until the turning circle touches the orbit.
            run_up = ahead + math.sqrt(offset * offset - across * across)
        turn = 0.0
        if apart > slack or run_up > 0.0:
            course = trig.atan2(across, ahead - run_up) - trig.atan2(offset, tangent)
            turn = anticlockwise(side * course, 1e-6)
        path = Path(0.0, run_up, side / radius, radius * turn, 0.0, tangent)
        if path_length(path) < path_length(best) - slack:
            best = path
    return best
