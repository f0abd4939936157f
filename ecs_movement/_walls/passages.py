"""Passages: the places where two walls come near each other. All is in grid coordinates.

    #####|
    #####+ - - o - - |####      A passage runs from a point of one wall to the nearest point of
                     |####      another, with no other wall much nearer to its middle. The points
                     |####      are the corners, and one in each cell along an edge.

So a door has one at each end, and a corridor one in each cell. Their middles lie on the medial axis
of the free ground, and whatever fits through a gap fits along that axis.
"""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record, Rows
from ecs_movement._walls.sight import beyond_cell, grid_nearest_wall, offset_from, span
from ecs_movement._walls.view import (
    MIXED,
    SOLID,
    MapView,
    Piece,
    cell_value,
    counts,
    first_piece,
    is_solid,
)

# How much of half its width a passage's middle must keep from every wall. Under 1, it lets in walls
# that are not quite parallel, and so have no narrowest place nearby.
_SQUARENESS = 0.9


# The least, the most, and how many rows or columns one between solid cells may span.
Widths = tuple[float, float, int]


class Passage(Record):
    x: float  # Its middle.
    y: float
    across_x: float  # A unit vector from one wall to the other.
    across_y: float
    width: float


@helper
def list_passages(
    view: MapView, column: int, row: int, widths: Widths, found: Rows[Passage]
) -> int:
    """Those that begin in one cell. Returns how many, even if `found` is too short for them."""
    count, x, y = 0, column + 0.5, row + 0.5
    if cell_value(view, column, row) == SOLID:
        for out_x, out_y in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
            if not (is_solid(view, column + out_x, row) or is_solid(view, column, row + out_y)):
                corner = x + 0.5 * out_x, y + 0.5 * out_y, 0.0
                count = _list_from(view, column, row, corner, 0, widths, found, count)
        return count
    index = first_piece(view, column, row)
    while index:
        piece = view.pieces[index]
        dx, dy = offset_from(piece, x, y)
        a, b, foot = (piece.ax, piece.ay), (piece.bx, piece.by), (x - dx, y - dy)
        for sample, point in enumerate((a, b, foot)):
            repeats = sample > 0 and (a == b or (sample == 2 and _is_end(piece, foot)))
            near = max(abs(point[0] - x), abs(point[1] - y)) <= 0.5 + piece.radius
            if near and counts(view, piece) and not repeats:
                core = point[0], point[1], piece.radius
                count = _list_from(view, column, row, core, index, widths, found, count)
        if piece.radius > 1.0 and _is_end(piece, foot) and (dx or dy) and counts(view, piece):
            scale = piece.radius / length(dx, dy)  # A large circle is an edge too.
            rim = foot[0] + scale * dx, foot[1] + scale * dy, 0.0
            count = _list_from(view, column, row, rim, index, widths, found, count)
        index = piece.next
    return count


@inlined
def _is_end(piece: Piece, point: tuple[float, float]) -> bool:
    x, y = point
    return min(length(x - piece.ax, y - piece.ay), length(x - piece.bx, y - piece.by)) < 1e-9


@helper
def _list_from(
    view: MapView,
    home_column: int,
    home_row: int,
    point: tuple[float, float, float],
    own: int,
    widths: Widths,
    found: Rows[Passage],
    count: int,
) -> int:
    """From a point and its depth in the piece `own`, or with 0 from a solid cell's corner."""
    x, y, thickness = point
    is_on_rim = own != 0 and thickness < view.pieces[own].radius
    squareness = _SQUARENESS * (_SQUARENESS if is_on_rim else 1.0)  # Both walls may curve away.
    least, most, between_cells = widths
    home_x, home_y, margin = home_column + 0.5, home_row + 0.5, most + 0.5
    first_row, end_row = span(home_y - margin, home_y + margin, view.height)
    first_column, end_column = span(home_x - margin, home_x + margin, view.cells.shape[1])
    for row in range(first_row, end_row):
        column = first_column
        while column < end_column:
            value = cell_value(view, column, row)
            index = first_piece(view, column, row) if value == MIXED else 0
            solid = value == SOLID and (own != 0 or between_cells > 0)
            while solid or index:
                if solid:
                    dx, dy = beyond_cell(x - column - 0.5), beyond_cell(y - row - 0.5)
                    other, solid = 0.0, False
                    if not own and max(abs(dx), abs(dy)) > between_cells:
                        continue
                else:
                    piece = view.pieces[index]
                    (dx, dy), other, index = offset_from(piece, x, y), piece.radius, piece.next
                    if not counts(view, piece):
                        continue
                apart = length(dx, dy)
                width = apart - thickness - other
                if not least * (1.0 - 1e-9) <= width < most:
                    continue
                way_x, way_y = -dx / apart, -dy / apart
                from_x, from_y = x + thickness * way_x, y + thickness * way_y
                to_x, to_y = from_x + width * way_x, from_y + width * way_y
                # Each wall is listed in many cells, and counts only in the one where it is met.
                away = max(abs(from_x - home_x), abs(from_y - home_y))
                if max(away, abs(to_x - column - 0.5), abs(to_y - row - 0.5)) > 0.5 + 1e-9:
                    continue
                middle_x, middle_y = 0.5 * (from_x + to_x), 0.5 * (from_y + to_y)
                if _is_clear(view, own, middle_x, middle_y, 0.5 * squareness * width):
                    if count < len(found):
                        passage = found[count]
                        passage.x, passage.y, passage.width = middle_x, middle_y, width
                        passage.across_x, passage.across_y = way_x, way_y
                    count += 1
            column += max(value - 1, 1)
    return count


@inlined
def _is_clear(view: MapView, own: int, x: float, y: float, radius: float) -> bool:
    if own:  # Its own wall is the likeliest to be in the way, and the quickest to try.
        dx, dy = offset_from(view.pieces[own], x, y)
        if length(dx, dy) - view.pieces[own].radius < radius:
            return False
    return grid_nearest_wall(view, x, y, radius, 0.0, 0.0)[0] >= radius * (1.0 - 1e-9)


@helper
def to_medial_axis(view: MapView, x: float, y: float, most: float) -> tuple[float, float, float]:
    """Move a point straight off its nearest wall until another is as near, or it has `most` room.

    Returns the point and its room. It shrinks a ball that touches the wall until nothing else is
    inside it (Ma, Bae and Choi, 2012).
    """
    room, dx, dy = grid_nearest_wall(view, x, y, most, 0.0, 0.0)
    if dx == 0.0 and dy == 0.0:
        return x, y, room
    out_x, out_y, size = dx / room, dy / room, most
    for _ in range(8):
        to_x, to_y = x + (size - room) * out_x, y + (size - room) * out_y
        nearest, dx, dy = grid_nearest_wall(view, to_x, to_y, size, 0.0, 0.0)
        if nearest >= size * (1.0 - 1e-4):
            return to_x, to_y, nearest
        # The chord from where the ball touches to what is inside it.
        dx, dy = size * out_x - dx, size * out_y - dy
        size = 0.5 * (dx * dx + dy * dy) / max(dx * out_x + dy * out_y, 1e-300)
        if size <= room:
            if nearest > 0.0:
                break
            size = 0.5 * room + size  # It was buried, which says only that it is too large.
    return x, y, room
