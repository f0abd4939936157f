"""The shortest path to a pose under a turn radius (Dubins, 1957).

It has one of six forms, spelt with L and R for left and right arcs and S for a straight: LSL, RSR,
LSR, RSL, LRL or RLR. All six are worked out, and the shortest is kept.
Below `path_to_pose`, lengths are in turn radii and a side is 1 for left, -1 for right.
"""

import math

from ecs_movement._geometry.paths import Path, anticlockwise, one_piece, path_length
from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper


@helper
def path_to_pose(
    ahead: float, left: float, facing_ahead: float, facing_left: float, radius: float, slack: float
) -> Path:
    """The shortest path to a point, ending along a unit vector. All in the traveller's frame."""
    facing = trig.atan2(facing_left, facing_ahead)
    slack /= radius
    best = one_piece(0.0, math.inf)
    for first in (1.0, -1.0):
        for last in (first, -first):
            # From the centre of the first turning circle to the centre of the last.
            dx = ahead / radius - last * facing_left
            dy = left / radius + last * facing_ahead - first
            apart, bearing = length(dx, dy), trig.atan2(dy, dx)
            if first == last:
                best = _shorter(best, _outer_tangent(first, apart, bearing, facing, slack), slack)
                best = _shorter(best, _three_arcs(first, apart, bearing, facing, slack), slack)
            else:
                best = _shorter(best, _inner_tangent(first, apart, bearing, facing, slack), slack)
    return Path(
        best.first_bend / radius,
        best.first * radius,
        best.second_bend / radius,
        best.second * radius,
        best.third_bend / radius,
        best.third * radius,
    )


@helper
def _shorter(best: Path, rival: Path, slack: float) -> Path:
    """Ties go to the earlier form, so that rounding never chooses between mirror images."""
    return rival if path_length(rival) < path_length(best) - slack else best


@helper
def _outer_tangent(side: float, apart: float, bearing: float, facing: float, slack: float) -> Path:
    # The nearer the circles, the less the bearing between them can be trusted.
    if apart <= slack:
        apart = bearing = 0.0
    elif anticlockwise(side * bearing, slack / apart) == 0.0:
        bearing = 0.0
    elif anticlockwise(side * (facing - bearing), slack / apart) == 0.0:
        bearing = facing
    turn_in = anticlockwise(side * bearing, slack)
    turn_out = anticlockwise(side * (facing - bearing), slack)
    return Path(side, turn_in, 0.0, apart, side, turn_out)


@helper
def _inner_tangent(side: float, apart: float, bearing: float, facing: float, slack: float) -> Path:
    if apart < 2.0 - 0.25 * slack:
        return one_piece(0.0, math.inf)
    straight = math.sqrt(apart * apart - 4.0) if apart > 2.0 + 0.25 * slack else 0.0
    course = bearing + side * trig.atan2(2.0, straight)
    turn_in = anticlockwise(side * course, slack)
    turn_out = anticlockwise(side * (course - facing), slack)
    return Path(side, turn_in, 0.0, straight, -side, turn_out)


@helper
def _three_arcs(side: float, apart: float, bearing: float, facing: float, slack: float) -> Path:
    if apart > 4.0:
        return one_piece(0.0, math.inf)
    to_middle_circle = trig.acos(apart / 4.0)
    turn_in = anticlockwise(side * bearing + to_middle_circle + math.pi / 2, slack)
    middle = math.pi + 2.0 * to_middle_circle
    turn_out = anticlockwise(side * facing - turn_in + middle, slack)
    return Path(side, turn_in, -side, middle, side, turn_out)
