"""Turns arcade's sprites and tile maps into cells, without importing arcade."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._store import trig
from ecs_movement._store.arithmetic import total
from ecs_movement._store.checks import number_array, refusal
from ecs_movement._store.records import Points

MOST_CELLS = 4096  # A side.

Bounds = tuple[float, float, float, float]

_GRAZE = 1e-6  # An outline that reaches only this far into a cell leaves it open.


def outline_of(sprite: Any) -> Points:
    if not hasattr(sprite, "hit_box"):
        raise TypeError(refusal("each of GridMap.from_sprites walls", "a sprite", sprite))
    points: Points = number_array("a wall's hit box", sprite.hit_box.get_adjusted_points())
    return points.reshape(-1, 2)


def read_tiled(tile_map: Any, layer: str) -> tuple[list[Points], float, Bounds]:
    """A layer's outlines, and the map's cell size and bounds."""
    if not hasattr(tile_map, "sprite_lists"):
        raise TypeError(refusal("GridMap.from_tiled tile_map", "an arcade.TileMap", tile_map))
    names = list(dict.fromkeys([*tile_map.sprite_lists, *tile_map.object_lists]))
    if layer not in names:
        listed = ", ".join(map(repr, names)) or "none"
        raise ValueError(f"the tile map has no layer {layer!r}: it has {listed}")
    if tile_map.tile_width != tile_map.tile_height:
        raise ValueError(
            f"GridMap.from_tiled needs square tiles, not {tile_map.tile_width} by "
            f"{tile_map.tile_height}: use GridMap.from_sprites"
        )
    # A tile fills its square, however much of its picture is transparent.
    outlines = [_frame_of(sprite) for sprite in tile_map.sprite_lists.get(layer, ())]
    shapes = (np.array(each.shape, float) for each in tile_map.object_lists.get(layer, ()))
    outlines += [shape for shape in shapes if shape.ndim == 2]
    cell_size, (left, bottom) = tile_map.tile_width * tile_map.scaling, tile_map.offset
    right, top = left + tile_map.width * cell_size, bottom + tile_map.height * cell_size
    return outlines, cell_size, (left, bottom, right, top)


def _frame_of(sprite: Any) -> Points:
    angle = math.radians(sprite.angle)  # Clockwise.
    across = 0.5 * sprite.width * np.array([trig.cos(angle), -trig.sin(angle)])
    up = 0.5 * sprite.height * np.array([trig.sin(angle), trig.cos(angle)])
    frame: Points = np.array([-across - up, across - up, across + up, up - across])
    frame += (sprite.center_x, sprite.center_y)
    return frame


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
    width, height = np.maximum(np.ceil((high - low) / cell_size - _GRAZE), 1).tolist()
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
        return total(np.ceil(spans[:, 1] - _GRAZE) - np.floor(spans[:, 0] + _GRAZE))

    rounded = np.floor(low / cell_size + _GRAZE) * cell_size
    return np.where(cells_spanned(rounded) <= cells_spanned(low), rounded, low)


def fill_polygon(blocked: NDArray[np.bool_], polygon: Points) -> None:
    """Block the cells that an edge passes through, and those whose centres are inside."""
    points = polygon.tolist()
    xs, ys = zip(*points, strict=True)
    height, width = blocked.shape
    left, right = max(math.floor(min(xs) + _GRAZE), 0), min(math.ceil(max(xs) - _GRAZE), width)
    bottom, top = max(math.floor(min(ys) + _GRAZE), 0), min(math.ceil(max(ys) - _GRAZE), height)
    if left >= right or bottom >= top:
        return
    if right - left == 1 and top - bottom == 1 and min(xs) > left - 0.01 and max(xs) < right + 0.01:
        blocked[bottom, left] = True
        return
    x, y = np.arange(left, right) + 0.5, np.arange(bottom, top)[:, None] + 0.5
    inside = np.zeros((top - bottom, right - left), np.bool_)
    window, half = blocked[bottom:top, left:right], 0.5 - _GRAZE
    for (from_x, from_y), (to_x, to_y) in zip(points, points[1:] + points[:1], strict=True):
        dx, dy = to_x - from_x, to_y - from_y
        side = dx * (y - from_y) - dy * (x - from_x)
        inside ^= ((from_y > y) != (to_y > y)) & (side * dy > 0.0)
        window |= (
            (np.abs(side) < half * (abs(dx) + abs(dy)))
            & (np.abs(x - from_x - 0.5 * dx) < half + 0.5 * abs(dx))
            & (np.abs(y - from_y - 0.5 * dy) < half + 0.5 * abs(dy))
        )
    window |= inside
