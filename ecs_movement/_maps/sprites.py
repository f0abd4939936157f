"""Takes walls from arcade's sprites, without importing arcade."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecs_movement._checks import number_array
from ecs_movement._errors import refusal
from ecs_movement._kernels.arithmetic import total
from ecs_movement._walls.outlines import Bounds, Outline, Outlines, gathered, polygon
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS


def hit_boxes(sprites: Any) -> Outlines:
    if not isinstance(sprites, Iterable):
        raise TypeError(refusal("GridMap.from_sprites walls", "a list of sprites", sprites))
    return gathered(map(_hit_box, sprites))


def _hit_box(sprite: Any) -> Outline:
    if not hasattr(sprite, "hit_box"):
        raise TypeError(refusal("each of GridMap.from_sprites walls", "a sprite", sprite))
    points = number_array("a wall's hit box", sprite.hit_box.get_adjusted_points())
    return polygon(points.reshape(-1, 2))


def grid_round(
    walls: Outlines, cell_size: float, bounds: Bounds | None
) -> tuple[tuple[int, int], tuple[float, float]]:
    """The shape and the origin of a grid that covers the bounds, or else the walls."""
    if bounds is not None:
        box = number_array("GridMap.from_sprites bounds", bounds)
        if box.shape != (4,) or (box[2:] <= box[:2]).any():
            raise ValueError(refusal("bounds", "(left, bottom, right, top)", bounds))
        low, high = box[:2], box[2:]
    elif len(walls.counts):
        low, high = _origin_for(walls.bounds().reshape(-1, 2, 2), cell_size), walls.ends.max(axis=0)
    else:
        raise ValueError("GridMap.from_sprites has no walls to take a size from: give it bounds")
    width, height = np.maximum(np.ceil((high - low) / cell_size - GRAZE), 1).tolist()
    if max(width, height) > MOST_CELLS:
        raise ValueError(
            f"the map would be {width:.0f} by {height:.0f} cells of size {cell_size:g}, which is "
            "over 4,096 cells a side"
        )
    return (int(height), int(width)), (float(low[0]), float(low[1]))


def _origin_for(boxes: Any, cell_size: float) -> Any:
    """The walls' own corner, or the multiple of the cell size below it if that suits them as well.

    Hit boxes are often a little smaller than their tiles, which would shift the grid off the tiles.
    """

    def cells_spanned(origin: Any) -> Any:
        spans = (boxes - origin) / cell_size
        return total(np.ceil(spans[:, 1] - GRAZE) - np.floor(spans[:, 0] + GRAZE))

    low = boxes[:, 0].min(axis=0)
    rounded = np.floor(low / cell_size + GRAZE) * cell_size
    return np.where(cells_spanned(rounded) <= cells_spanned(low), rounded, low)
