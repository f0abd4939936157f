"""Turns a tile layer into cells and shapes, with no Python step for each tile.

Tiles that share a shape are done together. A rectangle of whole cells is spread over the cells an
axis at a time. Any other shape is copied to each of its places.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Floats, Points
from ecs_movement._tiled.cover import Cover
from ecs_movement._tiled.data import Gids, Tiles
from ecs_movement._tiled.shapes import Outliner
from ecs_movement._walls.outlines import Outline, Outlines
from ecs_movement._walls.raster import GRAZE

_BOX_ENDS = [0, 1, 2, 1, 2, 1, 2, 3, 2, 3, 0, 3, 0, 3, 0, 1]  # Its edges, from its bounds.
_ROUNDING = 1e-12  # Of a coordinate that has been slanted and straightened, as a share of it.


class _Shared(NamedTuple):
    """A shape, in world units from the lower left corner of a tile's box."""

    outline: Outline
    box: Floats | None  # Its bounds, if it is an upright rectangle.
    users: list[int]  # The tiles that have it, as indices of the layer's distinct gids.


def add_tiles(cover: Cover, tiles: Tiles, outliner: Outliner) -> None:
    for gids, corners in outliner.level.layout.lattices(tiles):
        (height, width), frame = gids.shape, corners.then(outliner.to_world)
        xs, ys = frame.e + frame.a * np.arange(width), frame.f + frame.d * np.arange(height)
        if cover.is_exact or outliner.level.layout.orientation != "hexagonal":
            _add_lattice(cover, gids, xs, ys, outliner)
        else:
            place = outliner.to_world.linear.of(outliner.level.layout.place)
            _fill_by_centres(cover, gids != 0, xs, ys, place)


def _add_lattice(cover: Cover, tiles: Gids, xs: Floats, ys: Floats, outliner: Outliner) -> None:
    """`xs` rise from column to column, and `ys` fall from row to row."""
    flat, width = tiles.ravel(), tiles.shape[1]
    gids = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    shapes = _shared_shapes(gids.tolist(), outliner)
    # Most layers have just one shape, and can do without this slow step.
    is_plain = len(shapes) == 1 and len(shapes[0].users) == np.count_nonzero(gids)
    layout = None if is_plain else np.searchsorted(gids, tiles)

    def places_of(users: Iterable[int]) -> Any:
        if layout is None:
            return tiles != 0
        return np.isin(np.arange(len(gids)), list(users))[layout]

    rest = [each for each in shapes if not _fill_cells(cover, each, xs, ys, places_of)]
    if not rest:
        return
    places = np.flatnonzero(places_of(user for each in rest for user in each.users))
    places = places[np.argsort(flat[places], kind="stable")]
    by_gid = np.split(places, np.searchsorted(flat[places], gids[1:]))
    for outline, box, users in rest:
        rows, columns = np.divmod(np.concatenate([by_gid[user] for user in users]), width)
        _add_copies(cover, outline, box, np.column_stack([xs[columns], ys[rows]]))


def _shared_shapes(gids: list[int], outliner: Outliner) -> list[_Shared]:
    shapes: dict[Any, _Shared] = {}
    for index, gid in enumerate(gids):
        for outline in outliner.of_layer_tile(gid) if gid else ():
            box = _box_of(outline)  # The same for every flip of a rectangle.
            key = (outline.ends.tobytes(), *outline[1:]) if box is None else tuple(box)
            shapes.setdefault(key, _Shared(outline, box, [])).users.append(index)
    return list(shapes.values())


def _box_of(outline: Outline) -> Floats | None:
    corners = outline.ends[::2]
    if not (outline.filled and len(corners) == 4):
        return None
    low, high = corners.min(axis=0), corners.max(axis=0)
    rounding = _ROUNDING * np.abs(corners).max()
    is_along = np.abs(outline.ends[1::2] - corners) > rounding  # Each edge, on each axis.
    is_upright = (is_along != is_along[:, ::-1]) & (is_along != np.roll(is_along, 1, axis=0))
    return np.append(low, high) if is_upright.all() else None


def _fill_by_centres(
    cover: Cover, tiles: NDArray[np.bool_], xs: Floats, ys: Floats, place: Points
) -> None:
    """Hexagons share cells, so a cell goes to the one that holds its centre."""
    (height, width), (left, bottom) = cover.cells.shape, place.min(axis=0)
    x = cover.origin[0] + (np.arange(width) + 0.5) * cover.cell_size
    y = cover.origin[1] + (np.arange(height) + 0.5) * cover.cell_size
    columns = np.searchsorted(xs + left, x, "right").clip(1) - 1
    rows = np.searchsorted(-(ys + bottom), -y).clip(max=len(ys) - 1)
    inside = tiles[np.ix_(rows, columns)]
    x, y, middle = x - xs[columns], (y - ys[rows])[:, None], 0.5 * (place[0] + place[3])
    for (x0, y0), (x1, y1) in zip(place, np.roll(place, 1, axis=0), strict=True):
        inward = np.sign((x1 - x0) * (middle[1] - y0) - (y1 - y0) * (middle[0] - x0))
        inside &= inward * (x1 - x0) * (y - y0) >= inward * (y1 - y0) * (x - x0)
    cover.cells |= inside


def _fill_cells(cover: Cover, shape: _Shared, xs: Floats, ys: Floats, places_of: Any) -> bool:
    """Returns False, and does nothing, if cells cannot stand for the shape."""
    if shape.box is None:
        return False
    across = (xs + shape.box[::2, None] - cover.origin[0]) / cover.cell_size
    up = (ys[::-1] + shape.box[1::2, None] - cover.origin[1]) / cover.cell_size
    sides = np.hstack([across, up])
    if cover.is_exact and np.abs(sides - np.round(sides)).max() > GRAZE:
        return False
    height, width = cover.cells.shape
    cover.cells |= _spread(_spread(places_of(shape.users)[::-1], up, height, 0), across, width, 1)
    return True


def _spread(tiles: NDArray[np.bool_], spans: Points, count: int, axis: int) -> NDArray[np.bool_]:
    """Turn one axis from tiles into `count` cells. `spans` is their lows and highs, ascending."""
    cell = np.arange(count)
    first = np.searchsorted(spans[1], cell + GRAZE, "right")
    stop = np.searchsorted(spans[0], cell + 1 - GRAZE, "left")
    spread = np.zeros((count, tiles.shape[1]) if axis == 0 else (len(tiles), count), np.bool_)
    for step in range(int((stop - first).max())):
        overlaps = np.expand_dims(first + step < stop, 1 - axis)
        spread |= tiles.take(first + step, axis, mode="clip") & overlaps
    return spread


def _add_copies(cover: Cover, outline: Outline, box: Floats | None, places: Points) -> None:
    if box is not None:  # A straight wall of many tiles needs only four corners.
        touch = GRAZE * cover.cell_size
        boxes = _merged(_merged(np.tile(places, 2) + box, 0, touch), 1, touch)
    count = len(places if box is None else boxes)
    cover.make_room(count * len(outline.ends) // 2)
    ends = places[:, None] + outline.ends if box is None else boxes[:, _BOX_ENDS]
    counts = np.full(count, len(outline.ends), np.int64)
    radii, filled = np.full(count, outline.radius), np.full(count, outline.filled)
    cover.shapes.append(Outlines(ends.reshape(-1, 2), counts, radii, filled))


def _merged(boxes: Points, axis: int, touch: float) -> Points:
    """Join the rows of bounds that meet end to end along an axis. All are equally long on it."""
    sides = [1 - axis, 3 - axis]
    boxes = boxes[np.lexsort(boxes[:, [axis, *sides]].T)]
    apart = (boxes[1:, sides] != boxes[:-1, sides]).any(axis=1)
    apart |= boxes[1:, axis] > boxes[:-1, axis + 2] + touch
    merged: Points = boxes[np.append(True, apart)]
    merged[:, axis + 2] = boxes[np.append(apart, True), axis + 2]
    return merged
