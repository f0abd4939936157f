"""Angles, segments and interception."""

import math
from typing import Any

from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.lanes import Number, lesser, root, where, with_sign

TAU = 2 * math.pi


@inlined
def length(x: Number, y: Number) -> Number:
    """Several times faster than `hypot`, whose care for overflow our limits make needless."""
    size: Number = root(x * x + y * y)
    return size


@inlined
def capped(x: float, y: float, most: float) -> tuple[float, float]:
    """A vector, shortened to `most` if it is longer."""
    size = length(x, y)
    return (x * most / size, y * most / size) if size > most else (x, y)


@inlined
def in_frame(dx: float, dy: float, x: float, y: float) -> tuple[float, float]:
    """An offset as seen along the unit vector (x, y): how far ahead, and how far to the left."""
    return dx * x + dy * y, dy * x - dx * y


@inlined
def sine_and_versine(angle: float) -> tuple[float, float]:
    """sin and 1 - cos. A tick's turn is small, and there a short series is exact and quick."""
    if abs(angle) > 0.125:
        half = trig.sin(0.5 * angle)
        return trig.sin(angle), 2.0 * half * half
    square = angle * angle
    sine = -1 / 6 + square * (1 / 120 + square * (-1 / 5040 + square * (1 / 362880)))
    versine = -1 / 24 + square * (1 / 720 + square * (-1 / 40320 + square * (1 / 3628800)))
    return angle + angle * square * sine, square * (0.5 + square * versine)


@inlined
def rotated(x: Number, y: Number, sine: Number, versine: Number) -> tuple[Number, Number]:
    """A unit vector turned anticlockwise, and kept at length 1 against rounding."""
    new_x, new_y = x - (x * versine + y * sine), y + (x * sine - y * versine)
    correction = 1.5 - 0.5 * (new_x * new_x + new_y * new_y)
    return new_x * correction, new_y * correction


@inlined
def turned_towards(
    x: Number, y: Number, dx: Number, dy: Number, distance: Number, sine: Number, versine: Number
) -> tuple[Number, Number, Any]:
    """Turn a unit vector the short way towards an offset of length `distance`, by a limited angle.

    Also says whether it got there. It has no branches, which a mixed crowd would mispredict.
    """
    cross, dot = x * dy - y * dx, x * dx + y * dy
    cosine = 1.0 - versine
    facing = (abs(cross) * cosine <= dot * (sine + 1e-15)) & (dot >= (cosine - 1e-9) * distance)
    # Dead astern is a tie, which goes left however the scene is rotated.
    new_x, new_y = rotated(x, y, with_sign(sine, cross - 1e-12 * lesser(dot, 0.0)), versine)
    facing = facing | (versine == 2.0)
    return where(facing, dx / distance, new_x), where(facing, dy / distance, new_y), facing


@inlined
def nearest_offset(from_x: float, from_y: float, to_x: float, to_y: float) -> tuple[float, float]:
    """The point of a segment that is nearest to the origin."""
    dx, dy = to_x - from_x, to_y - from_y
    span = dx * dx + dy * dy
    share = min(max(-(from_x * dx + from_y * dy) / span, 0.0), 1.0) if span > 0.0 else 0.0
    return from_x + share * dx, from_y + share * dy


@helper
def nearest_approach(from_x: float, from_y: float, to_x: float, to_y: float) -> float:
    """The least distance from the origin to a segment."""
    x, y = nearest_offset(from_x, from_y, to_x, to_y)
    return length(x, y)


@helper
def intercept_time(dx: float, dy: float, vx: float, vy: float, speed: float) -> float:
    """When a chaser first meets prey at offset (dx, dy) with a steady velocity; inf if never."""
    gap_squared, receding = dx * dx + dy * dy, dx * vx + dy * vy
    if gap_squared == 0.0:
        return 0.0
    discriminant = receding * receding + (speed * speed - vx * vx - vy * vy) * gap_squared
    if discriminant < 0.0:
        return math.inf
    # This form of the root holds when the two speeds are equal, too.
    closing = math.sqrt(discriminant) - receding
    return gap_squared / closing if closing > 1e-12 * abs(receding) else math.inf
