"""The velocity nearest to a wish that lies in a disc and in some half-planes.

Both programs are incremental, after Seidel: the best point so far stands until a half-plane
excludes it, and then the new best lies on that half-plane's edge.
"""

import math

from ecs_movement._crowd.tables import HalfPlane
from ecs_movement._geometry.plane import length
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows

_PARALLEL = 1e-9
_FAR = 1e6  # A wish this many times the disc's radius is in effect a direction.


@inlined
def shortfall(plane: HalfPlane, vx: float, vy: float) -> float:
    """How far a velocity is outside a half-plane. Negative inside."""
    return plane.offset - plane.normal_x * vx - plane.normal_y * vy


@helper
def nearest_allowed(
    planes: Rows[HalfPlane], start: int, stop: int, speed: float, wish_x: float, wish_y: float
) -> tuple[float, float, int]:
    """The best velocity, and the first half-plane that could not be met: `stop` if all were."""
    scale = speed / max(length(wish_x, wish_y), speed)
    vx, vy = wish_x * scale, wish_y * scale
    for index in range(max(start, 0), stop):
        plane = planes[index]
        if shortfall(plane, vx, vy) <= 0.0:
            continue
        # The edge is foot + t * along. Narrow down t, first to the chord of the disc.
        chord_squared = speed * speed - plane.offset * plane.offset
        if chord_squared < 0.0:
            return vx, vy, index
        foot_x, foot_y = plane.offset * plane.normal_x, plane.offset * plane.normal_y
        along_x, along_y = -plane.normal_y, plane.normal_x
        high = math.sqrt(chord_squared)
        low = -high
        for earlier in range(max(start, 0), index):
            other = planes[earlier]
            slope = other.normal_x * along_x + other.normal_y * along_y
            slope = slope if abs(slope) > _PARALLEL else _PARALLEL
            crossing = (shortfall(other, foot_x, foot_y) - 1e-12 * speed) / slope
            low = max(low, crossing if slope > 0.0 else -math.inf)
            high = min(high, math.inf if slope > 0.0 else crossing)
        if low > high:
            return vx, vy, index
        t = min(max(wish_x * along_x + wish_y * along_y, low), high)
        vx, vy = foot_x + t * along_x, foot_y + t * along_y
    return vx, vy, stop


@helper
def least_unsafe(
    planes: Rows[HalfPlane], start: int, unmet: int, stop: int, speed: float, vx: float, vy: float
) -> tuple[float, float]:
    """ORCA's fallback: move all the edges back together, until some velocity suits them all.

    (vx, vy) meets the half-planes before `unmet`. Those with no give never move, and must come
    first. As many records again, from `stop` on, are used as scratch.
    """
    retreat = 0.0
    for index in range(unmet, stop):
        worst = planes[index]
        if worst.give == 0.0 or shortfall(worst, vx, vy) <= retreat * worst.give:
            continue
        # Go as far into this one as can be, among velocities where no earlier one is worse.
        end = stop
        for earlier in range(start, index):
            other, bound = planes[earlier], planes[end]
            ratio = other.give / worst.give
            x, y = other.normal_x - ratio * worst.normal_x, other.normal_y - ratio * worst.normal_y
            size = length(x, y)
            if size > _PARALLEL:
                bound.normal_x, bound.normal_y = x / size, y / size
                bound.offset = (other.offset - ratio * worst.offset) / size
                end += 1
        far = _FAR * speed
        x, y, met = nearest_allowed(
            planes, stop, end, speed, far * worst.normal_x, far * worst.normal_y
        )
        if met == end:  # Only rounding can make it otherwise.
            vx, vy = x, y
        retreat = shortfall(worst, vx, vy) / worst.give
    return vx, vy
