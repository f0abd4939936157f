"""Fills the cells that a tile layer covers, with no Python step for each tile.

Tiles with the same outlines are done together. Common rectangular ones are spread over the cells
an axis at a time. Any other is drawn once, for each way that it sits on the cells, and stamped.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Floats, Points
from ecs_movement._tiled.data import Tiles
from ecs_movement._tiled.level import Placement
from ecs_movement._tiled.shapes import Outline, Outliner, rectangle
from ecs_movement._walls.raster import GRAZE

_COMMON_SHARE = 1 / 16  # With this share of a layer, tiles are worth a pass over all of it.
_PHASES = 2.0**26  # Tiles share a stamp if they sit alike to this fraction of a cell.

Cells = NDArray[np.bool_]


def fill_tiles(cells: Cells, tiles: Tiles, outliner: Outliner, to_cells: Placement) -> None:
    if not tiles.gids.size:
        return
    (height, width), (across, down) = tiles.gids.shape, outliner.level.tile_size
    xs = to_cells.left + (tiles.column + np.arange(width, dtype=float)) * across * to_cells.scale
    ys = to_cells.top - (tiles.row + np.arange(1.0, height + 1)) * down * to_cells.scale
    for in_pixels, places in _alike(tiles, outliner):
        outlines = [
            Outline(points * (to_cells.scale, -to_cells.scale), is_solid)
            for points, is_solid in in_pixels
        ]
        corners = np.concatenate([each.points for each in outlines])
        low, high = corners.min(axis=0), corners.max(axis=0)
        if places.dtype == np.bool_ and _is_box(outlines, low, high):
            rows = _spread(places[::-1], ys[::-1] + low[1], ys[::-1] + high[1], cells.shape[0], 0)
            cells |= _spread(rows, xs + low[0], xs + high[0], cells.shape[1], 1)
        else:
            row, column = np.divmod(
                np.flatnonzero(places) if places.dtype == np.bool_ else places, width
            )
            for same in _groups(_phase(ys)[row] * width + _phase(xs)[column]):
                _stamp(cells, outlines, low, high, xs[column[same]], ys[row[same]])


def _alike(tiles: Tiles, outliner: Outliner) -> Iterator[tuple[list[Outline], NDArray[Any]]]:
    """Each set of outlines, with a mask of its places if it is common, or else flat indices."""
    flat = tiles.gids.ravel()
    gids = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    numbers: dict[Any, int] = {}
    distinct: list[list[Outline]] = [[]]  # Number 0 is for the empty places.
    number_of_gid = np.zeros(len(gids), np.int32)
    for index, gid in enumerate(gids.tolist()):
        if gid:
            outlines = outliner.of_layer_tile(gid)
            key = tuple((tuple(_canonical(each)), each.is_solid) for each in outlines)
            if key not in numbers:
                numbers[key] = len(distinct)
                distinct.append(outlines)
            number_of_gid[index] = numbers[key]
    if len(distinct) == 2:
        yield distinct[1], tiles.gids != 0
        return
    layout = number_of_gid[np.searchsorted(gids, tiles.gids)]
    is_rare = np.bincount(layout.ravel()) < _COMMON_SHARE * layout.size
    for number in np.flatnonzero(~is_rare).tolist():
        if number:
            yield distinct[number], layout == number
    is_rare[0] = False
    places = np.flatnonzero(is_rare[layout])
    for same in _groups(layout.ravel()[places]):
        yield distinct[layout.flat[places[same[0]]]], places[same]


def _canonical(outline: Outline) -> list[Any]:
    """Its points, in an order that is the same for every flip of a rectangle."""
    points = outline.points
    is_box = _is_box([outline], points.min(axis=0), points.max(axis=0))
    listed = [tuple(point) for point in points.tolist()]
    return [None, *sorted(listed)] if is_box else listed


def _is_box(outlines: list[Outline], low: Points, high: Points) -> bool:
    points, is_solid = outlines[0]
    if len(outlines) > 1 or not is_solid or len(points) != 4:
        return False
    corners = np.where(rectangle(1, 1), high, low).tolist()
    is_upright = (points == np.roll(points, 1, axis=0)).any(axis=1).all()
    return bool(is_upright) and sorted(points.tolist()) == sorted(corners)


def _groups(keys: NDArray[Any]) -> list[NDArray[np.intp]]:
    """The indices of each distinct key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _phase(places: Floats) -> NDArray[np.intp]:
    """A number that is the same for places that lie equally far into their cells."""
    return np.unique(np.round(places * _PHASES) % _PHASES, return_inverse=True)[1]


def _spread(tiles: Cells, lows: Floats, highs: Floats, count: int, axis: int) -> Cells:
    """Turn one axis from tiles, which span these ascending ranges, into `count` cells."""
    cell = np.arange(count)
    first = np.searchsorted(highs, cell + GRAZE, "right")
    stop = np.searchsorted(lows, cell + 1 - GRAZE, "left")
    spread = np.zeros((count, tiles.shape[1]) if axis == 0 else (len(tiles), count), np.bool_)
    for step in range(int((stop - first).max())):
        overlaps = np.expand_dims(first + step < stop, 1 - axis)
        spread |= tiles.take(first + step, axis, mode="clip") & overlaps
    return spread


def _stamp(
    cells: Cells, outlines: list[Outline], low: Points, high: Points, xs: Floats, ys: Floats
) -> None:
    """Fill outlines at each (x, y). Those are whole numbers of cells apart."""
    first = np.array([xs[0], ys[0]])
    corner = np.floor(first + low) - 1  # A line on a grid line also blocks the cell beyond.
    width, height = (int(each) for each in np.ceil(first + high) + 1 - corner)
    if width * height > max(cells.size, 4096):  # Most of so large a stamp would miss the grid.
        for place in zip(xs, ys, strict=True):
            for outline in outlines:
                outline.fill(cells, place)
        return
    stamp = np.zeros((height, width), np.bool_)
    for outline in outlines:
        outline.fill(stamp, first - corner)
    lefts = (np.round(xs - xs[0]) + corner[0]).astype(np.int64)
    bottoms = (np.round(ys - ys[0]) + corner[1]).astype(np.int64)
    ups, alongs = np.nonzero(stamp)
    if len(ups) <= len(xs):
        pairs = list(zip(ups, alongs, strict=True))
    else:  # Loop over whichever there are fewer of.
        pairs = list(zip(bottoms, lefts, strict=True))
        bottoms, lefts = ups, alongs
    for up, along in pairs:
        rows, columns = bottoms + up, lefts + along
        inside = (rows >= 0) & (rows < cells.shape[0]) & (columns >= 0) & (columns < cells.shape[1])
        cells[rows[inside], columns[inside]] = True
