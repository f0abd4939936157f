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

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.lanes import Lanes, greater, root, where

_TINY = 1e-150


@inlined
def ways_out(
    dx: Lanes, dy: Lanes, vx: Lanes, vy: Lanes, reach: Lanes, urgency: Lanes, parting: float
) -> tuple[Lanes, Lanes, Lanes]:
    """The cone's outward normal nearest to the relative velocity, and how far inside that lies.

    Discs that are already within `reach` have no cone. `urgency` is one over the horizon, and
    `parting` one over the time in which those are to part.
    """
    apart = dx * dx + dy * dy > reach * reach
    rate = where(apart, urgency, parting)
    # Two points at rest have the normal that overlapping discs need: straight apart.
    x, y, size, on_leg = _nearest_side(
        dx, dy, where(apart, vx, 0.0), where(apart, vy, 0.0), where(apart, reach, 0.0), rate
    )
    scale = 1.0 / greater(size, _TINY)
    x, y = x * scale, y * scale
    edge = where(on_leg, 0.0, (dx * x + dy * y + reach) * rate)
    return x, y, edge - (vx * x + vy * y)


@inlined
def _nearest_side(
    dx: Lanes, dy: Lanes, vx: Lanes, vy: Lanes, reach: Lanes, rate: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The outward normal there, its length, and whether it is a leg's."""
    from_x, from_y = vx - dx * rate, vy - dy * rate  # From the centre of the cap.
    off_centre, distance_squared = length(from_x, from_y), dx * dx + dy * dy
    tangent = root(greater(distance_squared - reach * reach, 0.0))
    # Dead ahead is a tie, and both keep right, however the scene is rotated.
    side = where(dx * vy - dy * vx > 1e-9 * abs(dx * vx + dy * vy), tangent, -tangent)
    on_leg = from_x * dx + from_y * dy >= -reach * off_centre
    leg_x, leg_y = -(dx * reach + dy * side), dx * side - dy * reach
    x, y = where(on_leg, leg_x, from_x), where(on_leg, leg_y, from_y)
    return x, y, where(on_leg, distance_squared, off_centre), on_leg
