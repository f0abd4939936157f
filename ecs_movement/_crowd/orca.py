r"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

The relative velocities that bring two discs together within a horizon form a blunt cone:

            leg  __..--
          __..--'
    0 +  (  cap            The cap is an arc of radius reach / horizon round offset / horizon.
          `--..__
            leg  `--..

The tangent at the cone's nearest point bounds a half-plane of safe relative velocities. The two
bodies share the change that is needed to get there.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._crowd.tables import NEIGHBOURS
from ecs_movement._geometry.plane import length
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Record

_AT_ONCE = 4  # Numbers to a vector instruction.
_TINY = 1e-150
Lanes = Annotated[NDArray[np.float64], (np.float64, NEIGHBOURS + _AT_ONCE + 2)]


class Encounters(Record):
    """One body's meetings with its neighbours, in columns, so that several are solved at once."""

    dx: Lanes  # To the neighbour.
    dy: Lanes
    vx: Lanes  # Relative to the neighbour.
    vy: Lanes
    reach: Lanes  # The distance to keep.
    horizon: Lanes
    weight: Lanes  # The neighbour's.

    normal_x: Lanes  # Out of the cone, at its nearest point to the relative velocity.
    normal_y: Lanes
    depth: Lanes  # How far inside the cone that velocity is. Negative outside.
    gap: Lanes
    share: Lanes  # Of the dodge, that falls to this body.


@helper
def find_ways_out(met: Encounters, count: int, weight: float, parting_time: float) -> None:
    """Discs that are already too near have no cone. They are to part within `parting_time`."""
    for lane in range((count + _AT_ONCE - 1) & -_AT_ONCE):
        dx, dy, vx, vy = met.dx[lane], met.dy[lane], met.vx[lane], met.vy[lane]
        distance_squared, reach = dx * dx + dy * dy, met.reach[lane]
        apart = distance_squared > reach * reach
        rate = 1.0 / max(met.horizon[lane] if apart else parting_time, _TINY)
        # Two points at rest have the normal that overlapping discs need: straight apart.
        x, y, size, on_leg = _nearest_side(
            dx, dy, apart * vx, apart * vy, distance_squared, apart * reach, rate
        )
        scale = 1.0 / max(size, _TINY)
        x, y = x * scale, y * scale
        edge = 0.0 if on_leg else (dx * x + dy * y + reach) * rate
        met.normal_x[lane], met.normal_y[lane] = x, y
        met.depth[lane] = edge - (vx * x + vy * y)
        met.gap[lane] = math.sqrt(distance_squared) - reach
        met.share[lane] = met.weight[lane] / (weight + met.weight[lane])


@inlined
def _nearest_side(
    dx: float, dy: float, vx: float, vy: float, distance_squared: float, reach: float, rate: float
) -> tuple[float, float, float, bool]:
    """The outward normal there, its length, and whether it is a leg's."""
    from_x, from_y = vx - dx * rate, vy - dy * rate  # From the centre of the cap.
    off_centre = length(from_x, from_y)
    tangent = math.sqrt(max(distance_squared - reach * reach, 0.0))
    # Dead ahead is a tie, and both keep right, however the scene is rotated.
    side = tangent if dx * vy - dy * vx > 1e-9 * abs(dx * vx + dy * vy) else -tangent
    on_leg = from_x * dx + from_y * dy >= -reach * off_centre
    leg_x, leg_y = -(dx * reach + dy * side), dx * side - dy * reach
    x, y = leg_x if on_leg else from_x, leg_y if on_leg else from_y
    return x, y, distance_squared if on_leg else off_centre, on_leg
