"""Turns polygons, lines and arcade's sprites into cells, without importing arcade.

Polygons are filled by scan lines. Each edge blocks a run of cells in each row that it passes
through, and the inside is what lies between pairs of crossings of a row's centre line.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import number_array
from ecs_movement._errors import refusal
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.records import Floats, Points

MOST_CELLS = 4096  # A side.

Bounds = tuple[float, float, float, float]

GRAZE = 1e-6  # An outline that reaches only this far into a cell leaves it open.


def outline_of(sprite: Any) -> Points:
    if not hasattr(sprite, "hit_box"):
        raise TypeError(refusal("each of GridMap.from_sprites walls", "a sprite", sprite))
    points: Points = number_array("a wall's hit box", sprite.hit_box.get_adjusted_points())
    return points.reshape(-1, 2)


def cover(
    outlines: list[Points], cell_size: float, bounds: Bounds | None
) -> tuple[NDArray[np.bool_], tuple[float, float]]:
    """The cells that these polygons overlap, and the grid's origin."""
    outlines = [outline for outline in outlines if len(outline)]
    if bounds is not None:
        box = number_array("GridMap.from_sprites bounds", bounds)
        if box.shape != (4,) or (box[2:] <= box[:2]).any():
            raise ValueError(refusal("bounds", "(left, bottom, right, top)", bounds))
        low, high = box[:2], box[2:]
    elif outlines:
        points = np.concatenate(outlines)
        low, high = _origin_for(outlines, points.min(axis=0), cell_size), points.max(axis=0)
    else:
        raise ValueError("GridMap.from_sprites has no walls to take a size from: give it bounds")
    width, height = np.maximum(np.ceil((high - low) / cell_size - GRAZE), 1).tolist()
    if max(width, height) > MOST_CELLS:
        raise ValueError(
            f"the map would be {width:.0f} by {height:.0f} cells of size {cell_size:g}, which is "
            "over 4,096 cells a side"
        )
    blocked = np.zeros((int(height), int(width)), np.bool_)
    for outline in outlines:
        fill_polygon(blocked, (outline - low) / cell_size)
    return blocked, (float(low[0]), float(low[1]))


def _origin_for(outlines: list[Points], low: Any, cell_size: float) -> Any:
    """The walls' own corner, or the multiple of the cell size below it if that suits them as well.

    Hit boxes are often a little smaller than their tiles, which would shift the grid off the tiles.
    """
    boxes = np.array([(outline.min(axis=0), outline.max(axis=0)) for outline in outlines])

    def cells_spanned(origin: Any) -> Any:
        spans = (boxes - origin) / cell_size
        return total(np.ceil(spans[:, 1] - GRAZE) - np.floor(spans[:, 0] + GRAZE))

    rounded = np.floor(low / cell_size + GRAZE) * cell_size
    return np.where(cells_spanned(rounded) <= cells_spanned(low), rounded, low)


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
