"""Where a world's arrays of cells lie. That follows from the map and the obstacles alone."""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.records import Points
from ecs_movement._maps.edits import Box
from ecs_movement._maps.grid import GridMap
from ecs_movement._walls.outlines import Bounds
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS

OPEN_MARGIN = 16  # Cells with no wall in them, round all the walls of a world that is open.

# With no map, the size of a cell is chosen to suit the obstacles.
_CELLS_PER_EDGE = 16
_MOST_CHOSEN_CELLS = 960  # A side.
_CELLS_FOR_LINKS = 128  # A side, with no obstacle to go by.
_SMALLEST_CELL = 1 / 1024


class Frame(NamedTuple):
    left: float
    bottom: float
    cell: float
    width: int
    height: int
    is_open: bool
    map_column: int  # Of the GridMap's first cell.
    map_row: int

    @property
    def slack(self) -> float:
        far = max(abs(self.left), abs(self.bottom)) / self.cell + max(self.width, self.height)
        return 1e-11 + 1e-15 * far

    def box_round(self, bounds: Bounds) -> Box:
        """The cells that a rectangle touches, less the border."""
        left, bottom, right, top = bounds
        rows = _span(bottom - self.bottom, top - self.bottom, self.cell, self.height)
        return Box(*rows, *_span(left - self.left, right - self.left, self.cell, self.width))

    def bounds_of(self, box: Box) -> Bounds:
        left, bottom, cell = self.left, self.bottom, self.cell
        low = left + box.left * cell, bottom + box.bottom * cell
        return *low, left + box.right * cell, bottom + box.top * cell


def _span(low: float, high: float, cell: float, count: int) -> tuple[int, int]:
    first = min(max(math.floor(low / cell - 3.0 * GRAZE), 1), count - 1)
    return first, min(max(math.floor(high / cell + 3.0 * GRAZE) + 1, first), count - 1)


def frame_for(grid: GridMap | None, bounds: Points, edges: int, ends: Points) -> Frame | None:
    """`bounds` has a row for each obstacle, and `ends` for each end of a link.

    Raises ValueError if one is too far off an open map.
    """
    obstacles, bounds = bounds, np.vstack([bounds, np.tile(ends, 2)])
    if grid is None and not len(bounds):
        return None
    if grid is None:
        return _open_frame((0.0, 0.0), _cell_for(obstacles, edges, bounds), bounds)
    (height, width), (left, bottom), cell = grid.blocked.shape, grid.origin, grid.cell_size
    if not grid._is_open:
        return Frame(left - cell, bottom - cell, cell, width + 2, height + 2, False, 1, 1)
    own = left, bottom, left + width * cell, bottom + height * cell
    frame = _open_frame(grid.origin, cell, np.vstack([bounds, own]))
    if max(frame.width, frame.height) > MOST_CELLS + 4 * OPEN_MARGIN:
        raise ValueError(
            f"the map and its obstacles span over 4,096 cells of size {cell:g}: move the furthest "
            "Obstacle or Link nearer, or give the map larger cells"
        )
    return frame


def _open_frame(origin: tuple[float, float], cell: float, bounds: Points) -> Frame:
    """It grows by whole margins, so that an obstacle which moves seldom changes it."""
    stride = OPEN_MARGIN * cell
    low = np.floor((bounds[:, :2].min(axis=0) - origin) / stride) - 1.0
    high = np.ceil((bounds[:, 2:].max(axis=0) - origin) / stride) + 1.0
    left, bottom = (origin + low * stride).tolist()
    width, height, column, row = (int(each) * OPEN_MARGIN for each in (*(high - low), *-low))
    return Frame(left, bottom, cell, width, height, True, column, row)


def _cell_for(obstacles: Points, edges: int, everything: Points) -> float:
    """A power of two, no larger than a usual obstacle, that leaves few edges in each cell."""
    span = max(_size_of(everything))
    cell = span / _CELLS_FOR_LINKS
    if len(obstacles):
        (width, height), sizes = (
            _size_of(obstacles),
            (obstacles[:, 2:] - obstacles[:, :2]).max(axis=1),
        )
        area = max(width * height, max(width, height) * max(width, height) / _CELLS_PER_EDGE)
        usual = float(np.sort(sizes)[len(sizes) // 2])
        cell = min(math.sqrt(area / (_CELLS_PER_EDGE * edges)), usual)
        cell = max(cell, _CELLS_PER_EDGE / edges)  # A few small posts say nothing of bodies' size.
    cell = max(cell, span / _MOST_CHOSEN_CELLS, 1e-9 * float(np.abs(everything).max()))
    rounded = _SMALLEST_CELL
    while rounded <= cell:
        rounded *= 2.0
    return rounded


def _size_of(bounds: Points) -> list[float]:
    size: list[float] = (bounds[:, 2:].max(axis=0) - bounds[:, :2].min(axis=0)).tolist()
    return size
