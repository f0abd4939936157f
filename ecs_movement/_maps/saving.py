"""A GridMap in a save."""

from dataclasses import astuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.level_shapes import check_size, checked_outlines
from ecs_movement._maps.projection import Projection
from ecs_movement._store.feature import Arrays, saved_array
from ecs_movement._walls.view import MOST_CELLS

_WALL_ARRAYS = "wall_ends", "wall_counts", "wall_radii", "wall_filled"


def export_grid(grid: GridMap) -> Arrays:
    """A map of plain cells has only the first three arrays."""
    arrays: Arrays = {
        "shape": np.array(grid.blocked.shape, np.int64),
        "blocked": np.packbits(grid.blocked),
        "placement": np.array([grid.cell_size, *grid.origin]),
    }
    extras = {"cost": grid.cost, "terrain": grid.terrain}
    arrays |= {name: array for name, array in extras.items() if array is not None}
    if grid.projection != Projection():
        arrays["projection"] = np.array(astuple(grid.projection))
    if grid._is_open:
        arrays["open"] = np.ones(1, np.bool_)
    if len(grid._outlines.counts) or (grid._solid != grid._blocked).any():
        arrays["solid"] = np.packbits(grid._solid)
        arrays |= dict(zip(_WALL_ARRAYS, grid._outlines, strict=True))
    return arrays


def parse_grid(arrays: Arrays) -> GridMap:
    height, width = saved_array(arrays, "shape", np.int64, 2).tolist()
    if not (0 < height <= MOST_CELLS and 0 < width <= MOST_CELLS):
        raise ValueError(f"the map cannot be {height} by {width} cells")
    cell_size, *origin = saved_array(arrays, "placement", np.float64, 3).tolist()
    cost = saved_array(arrays, "cost", np.float64, height, width) if "cost" in arrays else None
    kinds = saved_array(arrays, "terrain", np.uint8, height, width) if "terrain" in arrays else None
    blocked = saved_cells(arrays, "blocked", (height, width))
    view = None
    if "projection" in arrays:
        view = Projection(*saved_array(arrays, "projection", np.float64, 3, 2).tolist())
    grid = GridMap(blocked, cell_size, origin=origin, cost=cost, terrain=kinds, projection=view)
    grid._is_open = "open" in arrays
    if "solid" in arrays:
        counts = saved_array(arrays, "wall_counts", np.int64, None)
        outlines = checked_outlines(
            saved_array(arrays, "wall_ends", np.float64, None, 2),
            counts,
            saved_array(arrays, "wall_radii", np.float64, len(counts)),
            saved_array(arrays, "wall_filled", np.bool_, len(counts)),
        )
        check_size(outlines, cell_size, blocked.shape)
        grid._restore_walls(saved_cells(arrays, "solid", blocked.shape), grid._is_open, outlines)
    return grid


def saved_cells(arrays: Arrays, name: str, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    count = shape[0] * shape[1]
    bits = saved_array(arrays, name, np.uint8, (count + 7) // 8)
    return np.unpackbits(bits, count=count).reshape(shape).astype(np.bool_)
