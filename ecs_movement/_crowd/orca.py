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

from ecs_movement._geometry.plane import length
from ecs_movement._store.compiled import inlined


@inlined
def way_out_of_cone(
    dx: float, dy: float, distance: float, vx: float, vy: float, reach: float, horizon: float
) -> tuple[float, float, float]:
    """The cone's outward normal nearest to a relative velocity, and how deep inside that is.

    The other disc is at (dx, dy), which is `distance` away and further than `reach`.
    """
    rate = 1.0 / horizon
    from_x, from_y = vx - dx * rate, vy - dy * rate  # From the centre of the cap.
    off_centre = length(from_x, from_y)
    on_cap = from_x * dx + from_y * dy < -reach * off_centre

    tangent = math.sqrt(distance * distance - reach * reach)
    # Dead ahead is a tie, and both keep right, however the scene is rotated.
    leftwards = dx * vy - dy * vx > 1e-9 * abs(dx * vx + dy * vy)
    side = tangent if leftwards else -tangent
    x = from_x if on_cap else -dx * reach - dy * side
    y = from_y if on_cap else -dy * reach + dx * side
    scale = 1.0 / (off_centre if on_cap else distance * distance)
    x, y = x * scale, y * scale
    return x, y, reach * rate - off_centre if on_cap else -(vx * x + vy * y)
