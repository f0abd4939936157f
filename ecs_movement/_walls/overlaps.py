"""Whether a shape would overlap a wall. One that only touches does not."""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._walls.queries import fits, sees
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.shapes import PlacedShape, Shapes, end_of, nearest_on_outline
from ecs_movement._walls.sight import span
from ecs_movement._walls.view import SOLID, MapView, cell_value, first_piece, to_grid, to_world

_DEPTH = 10.0 * GRAZE  # In cells: how far inside a polygon's edges walls are looked for.
_SHORTER = 100.0  # Times that, at each end. Or a sharp corner's edges would stick out.


@kernel
def overlaps_walls(view: MapView, shapes: Shapes) -> bool:
    """For the one shape in `shapes`. Either a wall crosses its outline, or lies wholly inside."""
    shape, vertices, depth = shapes.shapes[0], shapes.vertices, _DEPTH * view.cell
    radius = max(shape.radius - depth, 0.0)
    for index in range(0, shape.count, 2):
        (x, y), (to_x, to_y) = end_of(shape, vertices, index), end_of(shape, vertices, index + 1)
        size = length(to_x - x, to_y - y)
        if size > 0.0 and radius == 0.0:
            way_x, way_y = (to_x - x) / size, (to_y - y) / size
            cut, aside = min(_SHORTER * depth, 0.5 * size), 0.0
            for side in (depth, -depth):
                at_x, at_y = 0.5 * (x + to_x) - side * way_y, 0.5 * (y + to_y) + side * way_x
                if nearest_on_outline(shape, vertices, at_x, at_y)[0] < 0.0:
                    aside = side
            x, y = x + cut * way_x - aside * way_y, y + cut * way_y + aside * way_x
            to_x, to_y = to_x - cut * way_x - aside * way_y, to_y - cut * way_y + aside * way_x
        elif size == 0.0 and radius == 0.0 and shape.count > 2:  # A repeated point.
            continue
        if not (fits(view, x, y, radius) and sees(view, x, y, to_x, to_y, radius)):
            return True
    return shape.filled and _holds_a_wall(view, shape, vertices)


@helper
def _holds_a_wall(view: MapView, shape: PlacedShape, vertices: Rows[Vertex]) -> bool:
    left, bottom = to_grid(view, shape.left, shape.bottom)
    right, top = to_grid(view, shape.right, shape.top)
    first_row, end_row = span(bottom, top, view.height)
    first_column, end_column = span(left, right, view.cells.shape[1])
    for row in range(first_row, end_row):
        for column in range(first_column, end_column):
            solid = cell_value(view, column, row) == SOLID
            if solid and _holds(view, shape, vertices, column + 0.5, row + 0.5):
                return True
            index = first_piece(view, column, row)
            while index:
                piece = view.pieces[index]
                x, y = 0.5 * (piece.ax + piece.bx), 0.5 * (piece.ay + piece.by)
                if _holds(view, shape, vertices, x, y):
                    return True
                index = piece.next
    return False


@inlined
def _holds(view: MapView, shape: PlacedShape, vertices: Rows[Vertex], x: float, y: float) -> bool:
    x, y = to_world(view, x, y)
    return nearest_on_outline(shape, vertices, x, y)[0] < -_DEPTH * view.cell
