"""Owns the lists of pieces that `raster.py` fills in."""

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import ByteGrid, Ints, Rows, grown, new_rows
from ecs_movement._walls.raster import Canvas, Raster, Window, draw_shapes, erase_pieces
from ecs_movement._walls.shapes import Shapes
from ecs_movement._walls.view import MIXED, MOST_CLEARANCE, NO_MAP, Piece

MOST_PIECES = 16_000_000  # Each edge counts once in every cell that it touches.

Layer = tuple[Shapes, Ints]  # Some shapes, and which of them to draw, in order.


class WallCanvas:
    def __init__(self, left: float, bottom: float, cell: float, width: int, height: int) -> None:
        self._canvas = new_canvas(left, bottom, cell, lists=True)
        self.pieces = new_rows(Piece, 64)
        # Their pages cost nothing until a shape is drawn on them.
        self.heads = np.zeros((height, width), np.int32)
        self._flips = np.zeros((height, width), np.uint8)

    @property
    def count(self) -> int:
        return int(self._canvas[0].listed)

    def draw(self, cells: ByteGrid, layers: list[Layer], window: Window) -> None:
        """Replace the window's pieces. Its cells must say only what is solid."""
        canvas, (bottom, top, left, right) = self._canvas[0], window
        solid = cells[bottom:top, left:right].copy()
        while True:
            raster = Raster(self._canvas, cells, self.heads, self.pieces, self._flips)
            if canvas.listed:
                erase_pieces(raster, window)
            for shapes, order in layers:
                draw_shapes(raster, shapes, order, window)
            if not canvas.missing:
                return
            wanted, canvas.missing = int(canvas.used + canvas.missing), 0
            if wanted > MOST_PIECES:
                raise ValueError(
                    f"the edges of the walls and obstacles cross over {MOST_PIECES:,} cells of "
                    f"size {canvas.cell:g} in all: remove an Obstacle, or use larger cells"
                )
            self.pieces = grown(self.pieces, min(wanted + wanted // 4, MOST_PIECES))
            cells[bottom:top, left:right] = solid


def new_canvas(left: float, bottom: float, cell: float, *, lists: bool) -> Rows[Canvas]:
    rows = new_rows(Canvas, 1)
    canvas = rows[0]
    canvas.left, canvas.bottom, canvas.cell, canvas.lists, canvas.used = (
        left,
        bottom,
        cell,
        lists,
        1,
    )
    return rows


def cells_touched(
    shapes: Shapes, origin: tuple[float, float], cell: float, size: tuple[int, ...]
) -> NDArray[np.bool_]:
    """Those that a shape overlaps, and those on both sides of a line that runs between two."""
    cells, canvas = np.full(size, MOST_CLEARANCE, np.uint8), new_canvas(*origin, cell, lists=False)
    raster = Raster(canvas, cells, NO_MAP.heads, NO_MAP.pieces, np.zeros(size, np.uint8))
    order = np.arange(len(shapes.shapes), dtype=np.int64)
    draw_shapes(raster, shapes, order, (0, size[0], 0, size[1]))
    return cells <= MIXED
