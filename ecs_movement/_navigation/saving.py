"""The map in a save. Its cells are durable. The paths, and how to search again, are cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._movers.polylines import parse_lines
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.outlines import MOST_CELLS
from ecs_movement._navigation.planner import Planner, fields_allowed
from ecs_movement._navigation.search import MOST_REACH, MOST_STEPS
from ecs_movement._navigation.tables import LOST, ON_PATH, SHORT, TARGET
from ecs_movement._store.feature import Arrays, saved_array
from ecs_movement._store.records import Ints, Points


class SavedSearches(NamedTuple):
    snapshot: GridMap | None  # The map as long searches see it, if that is out of date.
    edited: bool
    busy: bool
    searches: list[list[int]]  # Each one's inputs, then its steps.
    paths: tuple[Ints, Points]


SavedMap = tuple[GridMap, SavedSearches | None]


def export_grid(grid: GridMap) -> Arrays:
    arrays: Arrays = {
        "shape": np.array(grid.blocked.shape, np.int64),
        "blocked": np.packbits(grid.blocked),
        "placement": np.array([grid.cell_size, *grid.origin]),
    }
    return arrays if grid.cost is None else arrays | {"cost": grid.cost}


def parse_grid(arrays: Arrays) -> GridMap:
    height, width = saved_array(arrays, "shape", np.int64, 2).tolist()
    if not (0 < height <= MOST_CELLS and 0 < width <= MOST_CELLS):
        raise ValueError(f"the map cannot be {height} by {width} cells")
    cell_size, *origin = saved_array(arrays, "placement", np.float64, 3).tolist()
    cost = saved_array(arrays, "cost", np.float64, height, width) if "cost" in arrays else None
    return GridMap(_cells(arrays, "blocked", height, width), cell_size, origin=origin, cost=cost)


def _cells(arrays: Arrays, name: str, height: int, width: int) -> NDArray[np.uint8]:
    bits = saved_array(arrays, name, np.uint8, (height * width + 7) // 8)
    return np.unpackbits(bits, count=height * width).reshape(height, width)


def export_searches(planner: Planner, rows: Ints, edited: bool) -> Arrays:
    searches = [(*each.inputs, each.steps) for each in planner.searches]
    arrays = planner.pool.export_lines(planner.paths, rows)
    arrays["flags"] = np.array([edited, planner.busy], np.int64)
    arrays["searches"] = np.array(searches, np.int64).reshape(-1, 7)
    if planner.behind or edited:
        arrays["snapshot"] = np.packbits(planner.snapshot.clearance[1:-1, 1:-1] == 0)
    return arrays


def parse_searches(arrays: Arrays, grid: GridMap, count: int) -> SavedSearches:
    (height, width), snapshot = grid.blocked.shape, None
    if "snapshot" in arrays:
        snapshot = GridMap(_cells(arrays, "snapshot", height, width), grid.cell_size)
    edited, busy = saved_array(arrays, "flags", np.int64, 2).astype(bool).tolist()
    searches = saved_array(arrays, "searches", np.int64, None, 7)
    most = (20_000, width, height, width, height, MOST_REACH, 2 * MOST_STEPS)
    if (
        len(searches) > fields_allowed((height + 2) * (width + 2))
        or ((searches < (1, 1, 1, 1, 1, 0, 0)) | (searches > most)).any()
        or searches[:, 6].sum() > 2 * MOST_STEPS  # integers
    ):
        raise ValueError("the map's searches are out of range")
    return SavedSearches(snapshot, edited, busy, searches.tolist(), parse_lines(arrays, count))


def restore_searches(saved: SavedSearches, planner: Planner, rows: Ints) -> None:
    if saved.snapshot is not None:
        np.copyto(planner.snapshot.clearance, saved.snapshot._measured().clearance)
    planner.behind, planner.busy = saved.snapshot is not None, saved.busy
    for *inputs, steps in saved.searches:
        planner.begin(*inputs).run_to(planner.snapshot, steps)
    planner.pool.add(planner.paths, rows, *saved.paths)

    # Only a forged file needs any of this.
    paths, (height, width) = planner.paths.array, planner.snapshot.clearance.shape
    loaded = paths[rows]
    paths["index"][rows[(loaded["index"] >= loaded["count"]) & (loaded["count"] > 0)]] = 0
    paths["mode"][rows[(loaded["mode"] == ON_PATH) & (loaded["count"] == 0)]] = LOST
    off_map = (loaded["target_column"] > width - 2) | (loaded["target_row"] > height - 2)
    off_map |= (loaded["target_row"] == 0) & (loaded["target_column"] > 0)
    paths["request"][rows[off_map & (loaded["request"] >= SHORT)]] = TARGET
