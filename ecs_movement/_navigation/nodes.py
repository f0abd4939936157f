"""The points between which searches step.

A body's girth is the width, in whole cells, of the narrowest corridor that it fits. Its nodes lie
down the middle of such corridors: at cell centres for an odd girth, and at corners for an even one.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._navigation.sight import fits, sees, slide
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._store.compiled import helper, inlined

Labels = Annotated[NDArray[np.int64], np.int64, 2]

ANY_DISTANCE = 16384.0  # In cells: further than any map is wide.


@inlined
def girth_of(radius: float) -> int:
    return max(math.ceil(2.0 * radius - 1e-10), 1)


@inlined
def node_point(girth: int, column: int, row: int) -> tuple[float, float]:
    offset = 0.5 * (girth & 1)
    return column + offset, row + offset


@helper
def nearest_node(
    terrain: Terrain, x: float, y: float, girth: int, reach: float, sight: float, region: Labels
) -> tuple[int, int, int]:
    """The nearest node with room for this girth, as column and row, and the steps that took.

    The column is 0 if there is none within `reach` cells. With a `sight` above 0, a disc of that
    radius must be able to go straight to it. Unless `region` is empty, that search must have
    reached it.
    """
    height, width = terrain.clearance.shape
    if girth > min(height, width) - 2:
        return 0, 0, 1
    on_x, on_y = min(max(x, 1.0), width - 1.0), min(max(y, 1.0), height - 1.0)
    off_x, off_y = on_x - x, on_y - y
    shift = 0.5 - 0.5 * (girth & 1)
    centre_column, centre_row = int(on_x + shift), int(on_y + shift)
    best, best_column, best_row, looked = math.inf, 0, 0, 0
    for ring in range(min(int(reach), max(height, width)) + 1):
        if ring > 0 and (ring - 0.5) * (ring - 0.5) >= best:
            break
        for row in range(max(centre_row - ring, 1), min(centre_row + ring + 1, height)):
            column = centre_column - ring
            stride = 1 if abs(row - centre_row) == ring else 2 * ring
            while column <= centre_column + ring:
                looked += 1
                if 0 < column < width and terrain.clearance[row, column]:
                    node_x, node_y = node_point(girth, column, row)
                    dx, dy = node_x - on_x, node_y - on_y
                    # The squared distance, less the part that all nodes share.
                    far = dx * (dx + 2.0 * off_x) + dy * (dy + 2.0 * off_y)
                    if far < best and (len(region) == 0 or region[row, column] > 0):
                        looked += 8 * girth
                        if fits(terrain, node_x, node_y, 0.5 * girth) and (
                            sight <= 0.0 or sees(terrain, x, y, node_x, node_y, sight)
                        ):
                            best, best_column, best_row = far, column, row
                column += stride
    return best_column, best_row, 1 + looked // 8


@helper
def edge_towards(
    terrain: Terrain, x: float, y: float, to_x: float, to_y: float, radius: float
) -> tuple[float, float]:
    """From a free point, the nearest to another that a disc gets by a straight, sliding move."""
    end_x, end_y, normal_x, normal_y = slide(terrain, x, y, to_x - x, to_y - y, radius)
    if normal_x == 0.0 and normal_y == 0.0:
        return to_x, to_y
    if sees(terrain, x, y, end_x, end_y, radius):
        return end_x, end_y
    return x, y
