"""ORCA's two linear programs: the velocity nearest to a wish, within a disc and some half-planes.

Both programs are incremental, after Seidel: the best point so far stands until a half-plane
excludes it, and then the new best lies on that half-plane's edge.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._crowd.tables import NEIGHBOURS
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.lanes import (
    Lanes,
    Number,
    bits_of,
    greater,
    lane_numbers,
    least_of,
    load,
    lowest_bit,
    most_of,
    put,
    where,
)
from ecs_movement._kernels.records import Record, scratch

WALL_PLANES = 2  # They come first.
PLANES = WALL_PLANES + NEIGHBOURS  # A multiple of four.
UNUSED = -math.inf  # As an offset: it allows every velocity.
PerPlane = Annotated[NDArray[np.float64], (np.float64, PLANES)]

_PARALLEL = 1e-9
_FAR = 1e6  # A wish this many times the disc's radius is in effect a direction.


class HalfPlanes(Record):
    """Each is the velocities v with v . normal >= offset."""

    normal_x: PerPlane
    normal_y: PerPlane
    offset: PerPlane
    give: PerPlane  # When no velocity suits them all, each retreats in proportion to this.


@inlined
def put_planes(planes: HalfPlanes, x: Number, y: Number, offset: Number) -> None:
    put(planes.normal_x, x)
    put(planes.normal_y, y)
    put(planes.offset, offset)


@inlined
def _shortfalls(planes: HalfPlanes, vx: float, vy: float) -> Lanes:
    """How far a velocity is outside each half-plane. Negative inside."""
    return load(planes.offset) - load(planes.normal_x) * vx - load(planes.normal_y) * vy


@inlined
def excluding(planes: HalfPlanes, vx: float, vy: float, slack: float) -> int:
    """A bit for each half-plane that a velocity is outside of, by more than `slack`."""
    return bits_of(_shortfalls(planes, vx, vy) > slack)


@inlined
def nearest_allowed(
    planes: HalfPlanes, speed: float, wish_x: float, wish_y: float
) -> tuple[float, float, int]:
    """The best velocity, and the first half-plane that could not be met: PLANES if all were."""
    scale = speed / max(length(wish_x, wish_y), speed)
    vx, vy = wish_x * scale, wish_y * scale
    unmet = excluding(planes, vx, vy, 0.0)
    while unmet:
        index = lowest_bit(unmet)
        x, y, offset = planes.normal_x[index], planes.normal_y[index], planes.offset[index]
        # The edge is foot + t * along. Narrow down t, first to the chord of the disc.
        chord_squared = speed * speed - offset * offset
        if chord_squared < 0.0:
            return vx, vy, index
        foot_x, foot_y, along_x, along_y = offset * x, offset * y, -y, x
        slope = load(planes.normal_x) * along_x + load(planes.normal_y) * along_y
        slope = where(abs(slope) > _PARALLEL, slope, _PARALLEL)
        crossing = (_shortfalls(planes, foot_x, foot_y) - 1e-12 * speed) / slope
        earlier = lane_numbers(slope) < index
        lows = where(earlier & (slope > 0.0), crossing, -math.inf)
        highs = where(earlier & (slope < 0.0), crossing, math.inf)
        half_chord = math.sqrt(chord_squared)
        low, high = max(-half_chord, most_of(lows)), min(half_chord, least_of(highs))
        if low > high:
            return vx, vy, index
        t = min(max(wish_x * along_x + wish_y * along_y, low), high)
        vx, vy = foot_x + t * along_x, foot_y + t * along_y
        unmet = excluding(planes, vx, vy, 0.0) & (-2 << index)  # Only those after this one.
    return vx, vy, PLANES


@helper
def least_unsafe(
    planes: HalfPlanes, unmet: int, speed: float, vx: float, vy: float
) -> tuple[float, float]:
    """ORCA's fallback: move all the edges back together, until some velocity suits them all.

    (vx, vy) meets the half-planes before `unmet`. Those with no give never move, and must come
    first.
    """
    bounds, retreat = scratch(HalfPlanes), 0.0
    for index in range(unmet, PLANES):
        worst_x, worst_y = planes.normal_x[index], planes.normal_y[index]
        offset, give = planes.offset[index], planes.give[index]
        if give == 0.0 or offset - worst_x * vx - worst_y * vy <= retreat * give:
            continue
        # Go as far into this one as can be, among velocities where no earlier one is worse.
        ratio = load(planes.give) / give
        x, y = load(planes.normal_x) - ratio * worst_x, load(planes.normal_y) - ratio * worst_y
        size = greater(length(x, y), _PARALLEL)
        counts = (size > _PARALLEL) & (lane_numbers(size) < index)
        bound = where(counts, (load(planes.offset) - ratio * offset) / size, UNUSED)
        put_planes(bounds, x / size, y / size, bound)
        far = _FAR * speed
        best_x, best_y, met = nearest_allowed(bounds, speed, far * worst_x, far * worst_y)
        if met == PLANES:  # Only rounding can make it otherwise.
            vx, vy = best_x, best_y
        retreat = (offset - worst_x * vx - worst_y * vy) / give
    return vx, vy
