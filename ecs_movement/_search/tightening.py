"""Pulls a whole path taut at once, as a unit that follows it does step by step."""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Points, Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._walls.queries import cast, detail_size, line_cost, sees
from ecs_movement._walls.view import MapView

_RESOLUTION = 0.3  # In cells: how closely an aim is placed,
_BEARING = 0.03  # or in radians, if that is further.
_PAST_CORNER = 0.1  # In cells.


@inlined
def _is_shortcut(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float, cost: float
) -> bool:
    """Whether a straight line is clear, and costs no more than the way that it replaces."""
    if not sees(view, x, y, to_x, to_y, radius):
        return False
    return not view.weighted or line_cost(view, x, y, to_x, to_y) <= cost * (1.0 + 1e-9)


@helper
def tighten(
    view: MapView,
    x: float,
    y: float,
    aim_x: float,
    aim_y: float,
    vertices: Rows[Vertex],
    index: int,
    end: int,
    radius: float,
    points: Points,
) -> int:
    """Write the corners from (x, y), whose aim is on the leg that ends at `index`, to `end`.

    Returns how many, or 0 if `points` is too short.
    """
    detail = detail_size(view, radius)
    count, least, weighted = 0, _RESOLUTION * detail, view.weighted
    way_x = way_y = 0.0
    while count < len(points) - 1:
        cost = line_cost(view, x, y, aim_x, aim_y) if weighted else 0.0
        to_x, to_y, stride = aim_x, aim_y, 1
        while index < end:  # Past as many corners as can be seen, in strides that grow.
            last = min(index + stride, end) - 1
            to_x, to_y = vertices[last].x, vertices[last].y
            by_path = cost + line_cost(view, aim_x, aim_y, to_x, to_y) if weighted else 0.0
            if _is_shortcut(view, x, y, to_x, to_y, radius, by_path):
                aim_x, aim_y, index, stride = to_x, to_y, last + 1, 1 if weighted else 2 * stride
                cost = line_cost(view, x, y, to_x, to_y) if weighted else 0.0
            elif stride == 1:
                break
            else:
                stride = 1
        while index < end:  # Then along the next leg, by bisection.
            close_enough = max(least, _BEARING * length(aim_x - x, aim_y - y))
            if length(to_x - aim_x, to_y - aim_y) <= close_enough:
                break
            half_x, half_y = 0.5 * (aim_x + to_x), 0.5 * (aim_y + to_y)
            by_path = cost + line_cost(view, aim_x, aim_y, half_x, half_y) if weighted else 0.0
            if _is_shortcut(view, x, y, half_x, half_y, radius, by_path):
                aim_x, aim_y = half_x, half_y
                cost = line_cost(view, x, y, half_x, half_y) if weighted else 0.0
            else:
                to_x, to_y = half_x, half_y
        run = length(aim_x - x, aim_y - y)
        if run == 0.0 and index < end:  # The path's own leg will always do.
            aim_x, aim_y, index = vertices[index].x, vertices[index].y, index + 1
            run = length(aim_x - x, aim_y - y)
        if run > 0.0:
            dx, dy = (aim_x - x) / run, (aim_y - y) / run
            straight_on = abs(dx * way_y - dy * way_x) < 1e-9 and dx * way_x + dy * way_y > 0.0
            count -= count > 0 and straight_on  # The last point was no corner.
            # It goes as far as the corner that hides the rest.
            share = cast(view, x, y, to_x - x, to_y - y, radius)[0]
            step = share * length(to_x - x, to_y - y) + _PAST_CORNER * detail
            x, y = (aim_x, aim_y) if index == end or step >= run else (x + step * dx, y + step * dy)
            points[count, 0], points[count, 1], way_x, way_y, count = x, y, dx, dy, count + 1
        if index == end:
            points[max(count - 1, 0), 0], points[max(count - 1, 0), 1] = aim_x, aim_y
            return max(count, 1)
    return 0
