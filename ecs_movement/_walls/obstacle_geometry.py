"""What kernels ask of obstacles."""

import math

from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import IntGrid, Record, Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._units.columns import CONTACT_RANGE
from ecs_movement._walls.queries import cast_ray, is_map
from ecs_movement._walls.view import MapView, to_grid


class PlacedShape(Record):
    """An Obstacle where it stands: a polygon, or one point with a radius."""

    start: int  # In the pool of polylines.
    count: int
    radius: float
    extent: float  # How far it reaches from the entity's Position.
    x: float  # The pose that this is for.
    y: float
    cosine: float
    sine: float
    fresh: bool


@helper
def gap_to_outline(outline: PlacedShape, vertices: Rows[Vertex], x: float, y: float) -> float:
    """0 inside it."""
    least, inside, last = math.inf, False, vertices[outline.start + outline.count - 1]
    from_x, from_y = last.x - x, last.y - y
    for index in range(outline.start, outline.start + outline.count):
        to_x, to_y = vertices[index].x - x, vertices[index].y - y
        least = min(least, nearest_approach(from_x, from_y, to_x, to_y))
        inside ^= (from_y > 0.0) != (to_y > 0.0) and (from_x * to_y > from_y * to_x) == (to_y > 0.0)
        from_x, from_y = to_x, to_y
    return 0.0 if inside else max(least - outline.radius, 0.0)


@helper
def owner_at(view: MapView, owners: IntGrid, x: float, y: float) -> int:
    x, y = to_grid(view, x, y)
    inside = 1.0 <= x < owners.shape[1] + 1.0 and 1.0 <= y < owners.shape[0] + 1.0
    return int(owners[int(y) - 1, int(x) - 1]) if inside else 0


@inlined
def owner_hit(
    view: MapView,
    owners: IntGrid,
    x: float,
    y: float,
    normal_x: float,
    normal_y: float,
    radius: float,
) -> int:
    """The obstacle that a disc at (x, y) touches, against this normal; 0 for a plain wall."""
    depth = radius + 1e-4 * view.cell
    return owner_at(view, owners, x, y) or owner_at(
        view, owners, x - depth * normal_x, y - depth * normal_y
    )


@inlined
def gap_to_cells(
    view: MapView, owners: IntGrid, entity: int, x: float, y: float, radius: float, gap: float
) -> float:
    """How far a body is from touching an obstacle's cells, which reach out past its outline."""
    if radius == 0.0 or not is_map(view):
        return math.inf
    at_least = gap - radius - 1.5 * view.cell
    if at_least > view.cell:
        return at_least
    least, (x, y) = math.inf, to_grid(view, x, y)
    reach = min(gap / view.cell + 1.0, 64.0)
    for row in range(int(max(y - reach - 1.0, 0.0)), int(min(y + reach, owners.shape[0]))):
        for column in range(int(max(x - reach - 1.0, 0.0)), int(min(x + reach, owners.shape[1]))):
            if owners[row, column] == entity:
                dx, dy = max(abs(x - column - 1.5) - 0.5, 0.0), max(abs(y - row - 1.5) - 0.5, 0.0)
                least = min(least, length(dx, dy))
    return least * view.cell - CONTACT_RANGE * radius


@helper
def is_hidden(
    view: MapView, owners: IntGrid, x: float, y: float, to_x: float, to_y: float, entity: int
) -> bool:
    """Whether a wall lies between two points. The entity's own cells do not count."""
    dx, dy = to_x - x, to_y - y
    share, normal_x, normal_y = cast_ray(view, x, y, dx, dy, 0.0)
    owner = owner_hit(view, owners, x + share * dx, y + share * dy, normal_x, normal_y, 0.0)
    return (normal_x != 0.0 or normal_y != 0.0) and owner != entity
