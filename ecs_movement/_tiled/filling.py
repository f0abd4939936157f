"""Turns polygons and lines into cells.

Polygons are filled by scan lines. Each edge blocks a run of cells in each row that it passes
through, and the inside is what lies between pairs of crossings of a row's centre line.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Floats, Points
from ecs_movement._walls.raster import GRAZE


def fill_polygon(blocked: NDArray[np.bool_], polygon_in_cells: Points) -> None:
    """Block the cells that a polygon overlaps. It may be concave, or reach outside the array.

    Its points are (x, y), and `blocked[row, column]` is the unit square from (column, row).
    """
    xs, ys = polygon_in_cells.T.tolist()
    left, right = math.floor(min(xs) + GRAZE), math.ceil(max(xs) - GRAZE)
    bottom, top = math.floor(min(ys) + GRAZE), math.ceil(max(ys) - GRAZE)
    height, width = blocked.shape
    if max(left, 0) >= min(right, width) or max(bottom, 0) >= min(top, height):
        return
    if right - left == 1 or top - bottom == 1 or _is_upright_rectangle(xs, ys):
        blocked[max(bottom, 0) : top, max(left, 0) : right] = True
        return
    starts, ends = polygon_in_cells, np.roll(polygon_in_cells, -1, axis=0)
    _fill_edges(blocked, starts, ends)
    low, high = np.minimum(starts[:, 1], ends[:, 1]), np.maximum(starts[:, 1], ends[:, 1])
    edges, rows = _rows_between(np.ceil(low - 0.5), np.ceil(high - 0.5), height)
    crossings = _x_at(starts[edges], ends[edges], rows + 0.5)
    order = np.lexsort((crossings, rows))
    columns = np.ceil(crossings[order] - 0.5)
    _fill_runs(blocked, rows[order][::2], columns[::2], columns[1::2])


def fill_polyline(blocked: NDArray[np.bool_], line_in_cells: Points) -> None:
    """Block the cells that a line passes through, and both sides where it follows a grid line."""
    starts, ends = line_in_cells[:-1], line_in_cells[1:]
    _fill_edges(blocked, starts, ends)
    nearest = np.round(starts)
    follows = (np.abs(starts - nearest) <= GRAZE) & (np.abs(ends - nearest) <= GRAZE)
    follows &= np.abs(ends - starts)[:, ::-1] > GRAZE  # A repeated point follows nothing.
    for axis, aside in enumerate(0.5 * np.eye(2)):
        if (along := follows[:, axis]).any():
            for shift in aside, -aside:
                _fill_edges(blocked, starts[along] + shift, ends[along] + shift)


def _is_upright_rectangle(xs: list[float], ys: list[float]) -> bool:
    return len(xs) == 4 and any(
        a[0] == a[1] and b[1] == b[2] and a[2] == a[3] and b[3] == b[0]
        for a, b in ((xs, ys), (ys, xs))
    )


def _fill_edges(blocked: NDArray[np.bool_], starts: Points, ends: Points) -> None:
    low, high = np.minimum(starts[:, 1], ends[:, 1]), np.maximum(starts[:, 1], ends[:, 1])
    edges, rows = _rows_between(np.floor(low + GRAZE), np.ceil(high - GRAZE), len(blocked))
    starts, ends, low, high = starts[edges], ends[edges], low[edges], high[edges]
    enters = _x_at(starts, ends, np.maximum(low, rows + GRAZE))
    leaves = _x_at(starts, ends, np.minimum(high, rows + 1 - GRAZE))
    leaves = np.where(low == high, ends[:, 0], leaves)
    left, right = np.minimum(enters, leaves), np.maximum(enters, leaves)
    _fill_runs(blocked, rows, np.floor(left + GRAZE), np.ceil(right - GRAZE))


def _rows_between(firsts: Floats, stops: Floats, height: int) -> tuple[Any, Any]:
    """An (edge, row) pair, as two arrays, for each row of the grid in each edge's range."""
    first, stop = (np.clip(each, 0, height).astype(np.int64) for each in (firsts, stops))
    counts = np.maximum(stop - first, 0)
    edges = np.repeat(np.arange(len(counts)), counts)
    return edges, np.arange(len(edges)) + (first + counts - np.cumsum(counts))[edges]


def _x_at(starts: Points, ends: Points, y: Floats) -> Any:
    """Where each edge is at a height. A level edge gives its start."""
    run, rise = (ends - starts).T
    return starts[:, 0] + run * ((y - starts[:, 1]) / np.where(rise == 0.0, 1.0, rise))


def _fill_runs(blocked: NDArray[np.bool_], rows: Any, lefts: Floats, rights: Floats) -> None:
    columns = np.clip([lefts, rights], 0, blocked.shape[1]).astype(np.int64).tolist()
    for row, left, right in set(zip(rows.tolist(), *columns, strict=True)):
        blocked[row, left:right] = True
