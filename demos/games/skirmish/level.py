"""The map, where each side starts, and where there is room to build."""

import numpy as np

import ecs_movement as em

from ..game import Point

CELL = 20.0
ROWS, COLUMNS = 33, 64
WIDTH, HEIGHT = COLUMNS * CELL, ROWS * CELL
HALL, MINE = (190.0, 170.0), (70.0, 370.0)  # Blue's. Red's are opposite.


def make_map() -> em.GridMap:
    rocks = np.zeros((ROWS, COLUMNS), bool)
    rocks[:5, 22:25] = rocks[10:20, 22:25] = rocks[18:21, 17:23] = rocks[26:29, 12:16] = True
    rocks[15:18, 30:34] = True
    return em.GridMap(rocks | rocks[::-1, ::-1], CELL)


def opposite(point: Point) -> Point:
    return WIDTH - point[0], HEIGHT - point[1]


def snap(point: Point) -> Point:
    """The centre of the cell, where a building covers whole cells and no more."""
    return (point[0] // CELL + 0.5) * CELL, (point[1] // CELL + 0.5) * CELL
