"""Enters shapes in the cells that they touch, and measures how far each cell is from any wall.

Each edge is listed in every cell that it touches. A cell that lies wholly inside a shape is simply
made solid. In a cell on the outline, one piece notes whether a fixed probe point is inside, and
`sight.py` finds out for any other point by counting the edges between the two.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import ByteGrid, Flags, Ints, Record, Rows
from ecs_movement._walls.shapes import PlacedShape, Shapes, end_of
from ecs_movement._walls.view import MIXED, MOST_CLEARANCE, SOLID, IndexGrid, Piece

GRAZE = 1e-6  # In cells. An overlap no deeper than this is only a touch.
PROBE_X, PROBE_Y = 0.41421356237309515, 0.5773502691896258  # Irrational, so that no edge is on it.
_NOWHERE = 1e30

Window = tuple[int, int, int, int]  # Bottom, top, left and right. The top and right are exclusive.


class Canvas(Record):
    left: float
    bottom: float
    cell: float
    lists: bool  # Otherwise cells are only marked, and only where a shape is more than a touch.
    used: int  # No piece from here on has ever been.
    free: int  # The first of a list of pieces that are free again.
    listed: int
    missing: int  # Pieces that there was no room for. The window must then be drawn again.
    shapes_drawn: int


class Raster(NamedTuple):
    canvas: Rows[Canvas]  # Just one.
    cells: ByteGrid
    heads: IndexGrid
    pieces: Rows[Piece]
    flips: ByteGrid  # Scratch, all zeros: where an edge comes between a probe point and the last.


@kernel
def erase_pieces(raster: Raster, window: Window) -> None:
    canvas, (bottom, top, left, right) = raster.canvas[0], window
    for row in range(bottom, top):
        for column in range(left, right):
            while raster.heads[row, column]:
                index = raster.heads[row, column]
                raster.heads[row, column] = raster.pieces[index].next
                raster.pieces[index].next = canvas.free
                canvas.free, canvas.listed = index, canvas.listed - 1


@kernel
def draw_shapes(raster: Raster, shapes: Shapes, order: Ints, window: Window) -> None:
    """A cell's list depends on the order of the shapes alone, and not on the window."""
    canvas = raster.canvas[0]
    for place in order:
        shape = shapes.shapes[place]
        bottom, top = _span(shape.bottom, shape.top, canvas.bottom, canvas.cell, *window[:2])
        left, right = _span(shape.left, shape.right, canvas.left, canvas.cell, *window[2:])
        if shape.stands and bottom < top and left < right:
            canvas.shapes_drawn += 1
            for index in range(0, shape.count, 2):
                ax, ay = end_of(shape, shapes.vertices, index)
                bx, by = end_of(shape, shapes.vertices, index + 1)
                ax, bx = (ax - canvas.left) / canvas.cell, (bx - canvas.left) / canvas.cell
                ay, by = (ay - canvas.bottom) / canvas.cell, (by - canvas.bottom) / canvas.cell
                _draw_edge(raster, shape, (ax, ay, bx, by), (bottom, top, left, right))
            if shape.filled:
                _fill(raster, shape, (bottom, top, left, right))


@inlined
def _span(
    low: float, high: float, origin: float, cell: float, first: int, end: int
) -> tuple[int, int]:
    """Those of the rows or columns from `first` to `end` that a range touches."""
    low, high = (low - origin) / cell - 2.0 * GRAZE, (high - origin) / cell + 2.0 * GRAZE + 1.0
    return int(min(max(low, first), end)), int(min(max(high, first), end))


@helper
def _draw_edge(
    raster: Raster, shape: PlacedShape, edge: tuple[float, float, float, float], window: Window
) -> None:
    canvas, (ax, ay, bx, by) = raster.canvas[0], edge
    radius = shape.radius / canvas.cell
    grazes = canvas.lists or not (shape.filled or radius > 0.0)
    half = 0.5 + GRAZE if grazes else 0.5 - GRAZE
    if grazes and not canvas.lists:  # A line that only ends on a cell's side is not in that cell.
        cut = 4.0 * GRAZE / max(length(bx - ax, by - ay), 8.0 * GRAZE)
        dx, dy = cut * (bx - ax), cut * (by - ay)
        ax, ay, bx, by = ax + dx, ay + dy, bx - dx, by - dy
    bottom, top = _span(min(ay, by) - radius, max(ay, by) + radius, 0.0, 1.0, *window[:2])
    for row in range(bottom, top):
        one, other = ax, bx
        if ay != by:
            low, high = row - radius - 2.0 * GRAZE, row + 1.0 + radius + 2.0 * GRAZE
            one = ax + (bx - ax) * min(max((low - ay) / (by - ay), 0.0), 1.0)
            other = ax + (bx - ax) * min(max((high - ay) / (by - ay), 0.0), 1.0)
        first, end = _span(
            min(one, other) - radius, max(one, other) + radius, 0.0, 1.0, *window[2:]
        )
        for column in range(first, end):
            x, y = column + 0.5, row + 0.5
            if nearest_approach(ax - x, ay - y, bx - x, by - y) + 0.71 < radius and not shape.chain:
                raster.cells[row, column] = SOLID
            elif _gap_to_square(ax - x, ay - y, bx - x, by - y, half) <= radius:
                _add(raster, shape, column, row, edge)
        if shape.filled and (ay > row + PROBE_Y) != (by > row + PROBE_Y):
            x = ax + (bx - ax) * ((row + PROBE_Y - ay) / (by - ay)) - PROBE_X + 1.0
            if x < window[3]:
                raster.flips[row, int(max(x, window[2]))] ^= 1


@helper
def _gap_to_square(ax: float, ay: float, bx: float, by: float, half: float) -> float:
    """From a segment to the square round the origin."""
    dx, dy = bx - ax, by - ay
    boxed = max(min(ax, bx), min(ay, by), -max(ax, bx), -max(ay, by)) <= half
    if boxed and abs(ax * dy - ay * dx) <= half * (abs(dx) + abs(dy)):
        return 0.0
    least = math.inf
    for x, y in ((ax, ay), (bx, by)):
        least = min(least, length(max(abs(x) - half, 0.0), max(abs(y) - half, 0.0)))
    for x, y in ((half, half), (-half, half), (half, -half), (-half, -half)):
        least = min(least, nearest_approach(ax - x, ay - y, bx - x, by - y))
    return least


@helper
def _add(
    raster: Raster,
    shape: PlacedShape,
    column: int,
    row: int,
    edge: tuple[float, float, float, float],
) -> None:
    canvas = raster.canvas[0]
    raster.cells[row, column] = min(int(raster.cells[row, column]), MIXED)
    canvas.missing += canvas.lists and not canvas.free and canvas.used == len(raster.pieces)
    if canvas.missing or not canvas.lists:
        return
    index, canvas.listed = canvas.free or canvas.used, canvas.listed + 1
    piece = raster.pieces[index]
    if canvas.free:
        canvas.free = piece.next
    else:
        canvas.used += 1
    piece.ax, piece.ay, piece.bx, piece.by = edge
    piece.radius, piece.serial = shape.radius / canvas.cell, canvas.shapes_drawn
    piece.owner, piece.chain, piece.moves = shape.owner, shape.chain, shape.moves
    piece.filled, piece.holds_probe = shape.filled, False
    piece.next, raster.heads[row, column] = raster.heads[row, column], index


@helper
def _fill(raster: Raster, shape: PlacedShape, window: Window) -> None:
    canvas, (bottom, top, left, right) = raster.canvas[0], window
    for row in range(bottom, top):
        inside = 0
        for column in range(left, right):
            inside ^= int(raster.flips[row, column])
            raster.flips[row, column] = 0
            if not inside or canvas.missing:
                continue
            head = int(raster.heads[row, column]) if canvas.lists else 0
            if not (head and raster.pieces[head].serial == canvas.shapes_drawn):
                if not shape.chain:
                    raster.cells[row, column] = SOLID
                    continue
                # Its own chain must be able to pass, which a solid cell would not allow.
                _add(raster, shape, column, row, (_NOWHERE, _NOWHERE, _NOWHERE, _NOWHERE))
            raster.pieces[raster.heads[row, column]].holds_probe = True


@kernel
def bar_kinds(
    walls: ByteGrid, kinds: ByteGrid, barred: Flags, cells: ByteGrid, window: Window
) -> None:
    """Copy a window of the walls to `cells`, and make the barred kinds solid too."""
    bottom, top, left, right = window
    for row in range(bottom, top):
        given, kind, made = walls[row, left:right], kinds[row, left:right], cells[row, left:right]
        for column in range(len(made)):
            made[column] = given[column] * (not barred[kind[column]])


@kernel
def measure_clearance(cells: ByteGrid, window: Window) -> None:
    """Work out a window afresh from its walls and the cells round it, in two chamfer passes.

    The window must leave out the border. Loops from 0 over slices compile to vector code.
    """
    bottom, top, left, right = window
    for row in range(bottom, top):
        here = cells[row, left:right]
        for column in range(len(here)):
            here[column] = MOST_CLEARANCE if here[column] > MIXED else here[column]
    for row in range(bottom, top):
        _spread_clearance(cells, row, 1, left, right)
    for row in range(top - 1, bottom - 1, -1):
        _spread_clearance(cells, row, -1, left, right)


@inlined
def _spread_clearance(cells: ByteGrid, row: int, step: int, left: int, right: int) -> None:
    """Into a row from the one before it, and then along it."""
    here, before = cells[row, left:right], cells[row - step, left - 1 : right + 1]
    for column in range(len(here)):
        beside = min(before[column], before[column + 1], before[column + 2])
        here[column] = min(here[column], np.uint8(max(beside, np.uint8(MIXED)) + 1))
    last = max(int(cells[row, left - 1 if step > 0 else right]), MIXED)
    for done in range(len(here)):
        at = np.uint64(done if step > 0 else len(here) - 1 - done)
        last = min(last + 1, max(int(here[at]), MIXED))
        here[at] = min(int(here[at]), last)
