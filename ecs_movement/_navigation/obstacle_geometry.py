"""What kernels ask of obstacles."""

import math

from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import IntGrid, Record, Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._navigation.queries import cast_ray, is_map
from ecs_movement._navigation.terrain import Terrain, to_grid
from ecs_movement._store.columns import CONTACT_RANGE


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
def owner_at(terrain: Terrain, owners: IntGrid, x: float, y: float) -> int:
    x, y = to_grid(terrain, x, y)
    inside = 1.0 <= x < owners.shape[1] + 1.0 and 1.0 <= y < owners.shape[0] + 1.0
    return int(owners[int(y) - 1, int(x) - 1]) if inside else 0


@inlined
def owner_hit(
    terrain: Terrain,
    owners: IntGrid,
    x: float,
    y: float,
    normal_x: float,
    normal_y: float,
    radius: float,
) -> int:
    """The obstacle that a disc at (x, y) touches, against this normal; 0 for a plain wall."""
    depth = radius + 1e-4 * terrain.cell
    return owner_at(terrain, owners, x, y) or owner_at(
        terrain, owners, x - depth * normal_x, y - depth * normal_y
    )


@inlined
def gap_to_cells(
    terrain: Terrain, owners: IntGrid, entity: int, x: float, y: float, radius: float, gap: float
) -> float:
    """How far a body is from touching an obstacle's cells, which reach out past its outline."""
    if radius == 0.0 or not is_map(terrain):
        return math.inf
    at_least = gap - radius - 1.5 * terrain.cell
    if at_least > terrain.cell:
        return at_least
    least, (x, y) = math.inf, to_grid(terrain, x, y)
    reach = min(gap / terrain.cell + 1.0, 64.0)
    for row in range(int(max(y - reach - 1.0, 0.0)), int(min(y + reach, owners.shape[0]))):
        for column in range(int(max(x - reach - 1.0, 0.0)), int(min(x + reach, owners.shape[1]))):
            if owners[row, column] == entity:
                dx, dy = max(abs(x - column - 1.5) - 0.5, 0.0), max(abs(y - row - 1.5) - 0.5, 0.0)
                least = min(least, length(dx, dy))
    return least * terrain.cell - CONTACT_RANGE * radius


@helper
def is_hidden(
    terrain: Terrain, owners: IntGrid, x: float, y: float, to_x: float, to_y: float, entity: int
) -> bool:
    """Whether a wall lies between two points. The entity's own cells do not count."""
    dx, dy = to_x - x, to_y - y
    share, normal_x, normal_y = cast_ray(terrain, x, y, dx, dy, 0.0)
    owner = owner_hit(terrain, owners, x + share * dx, y + share * dy, normal_x, normal_y, 0.0)
    return (normal_x != 0.0 or normal_y != 0.0) and owner != entity
