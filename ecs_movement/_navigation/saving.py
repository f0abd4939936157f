"""The map in a save: its cells, the units' paths, and how to take each search's steps again."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.outlines import MOST_CELLS
from ecs_movement._navigation.planner import Planner, fields_allowed
from ecs_movement._navigation.search import MOST_STEPS
from ecs_movement._navigation.tables import LOST, ON_PATH, SHORT, TARGET
from ecs_movement._store.arithmetic import total
from ecs_movement._store.feature import Arrays
from ecs_movement._store.records import Ints, Points


class SavedMap(NamedTuple):
    grid: GridMap
    chart: GridMap | None  # The map as long searches see it, if that is out of date.
    edited: bool
    busy: bool
    searches: list[list[int]]  # Each one's inputs, then its steps.
    counts: Ints
    corners: Points


def export_map(grid: GridMap, planner: Planner, rows: Ints, edited: bool) -> Arrays:
    searches = [(*each.inputs, each.steps) for each in planner.searches]
    arrays: Arrays = {
        "shape": np.array(grid.blocked.shape, np.int64),
        "blocked": np.packbits(grid.blocked),
        "placement": np.array([grid.cell_size, *grid.origin]),
        "flags": np.array([edited, planner.busy], np.int64),
        "searches": np.array(searches, np.int64).reshape(-1, 6),
        "corner_counts": planner.pool.ways.array["count"][rows],
        "corners": planner.pool.points_of(rows),
    }
    if grid.cost is not None:
        arrays["cost"] = grid.cost
    if planner.behind or edited:
        arrays["charted"] = np.packbits(planner.chart.clearance[1:-1, 1:-1] == 0)
    return arrays


def parse_map(arrays: Arrays, count: int) -> SavedMap:
    height, width = _array(arrays, "shape", np.int64, 2).tolist()
    if not (0 < height <= MOST_CELLS and 0 < width <= MOST_CELLS):
        raise ValueError(f"the map cannot be {height} by {width} cells")
    cell_size, *origin = _array(arrays, "placement", np.float64, 3).tolist()

    def grid_from(name: str, cost: Any) -> GridMap:
        bits = _array(arrays, name, np.uint8, (height * width + 7) // 8)
        cells = np.unpackbits(bits, count=height * width).reshape(height, width)
        return GridMap(cells, cell_size, origin=origin, cost=cost)

    cost = _array(arrays, "cost", np.float64, height, width) if "cost" in arrays else None
    grid = grid_from("blocked", cost)
    chart = grid_from("charted", None) if "charted" in arrays else None
    edited, busy = _array(arrays, "flags", np.int64, 2).astype(bool).tolist()

    searches = _array(arrays, "searches", np.int64, None, 6)
    most = (20_000, width, height, width, height, 2 * MOST_STEPS)
    if (
        len(searches) > fields_allowed((height + 2) * (width + 2))
        or ((searches < (1, 1, 1, 1, 1, 0)) | (searches > most)).any()
        or total(searches[:, 5]) > 2 * MOST_STEPS
    ):
        raise ValueError("the map's searches are out of range")

    corners = _array(arrays, "corners", np.float64, None, 2)
    counts = _array(arrays, "corner_counts", np.int64, count)
    if ((counts < 0) | (counts > len(corners))).any() or total(counts) != len(corners):
        raise ValueError("the paths' lengths do not match their corners")
    if not (np.abs(corners) <= 1e30).all():
        raise ValueError("a path has a corner that is out of range")
    return SavedMap(grid, chart, edited, busy, searches.tolist(), counts, corners)


def restore_map(saved: SavedMap, planner: Planner, rows: Ints) -> None:
    if saved.chart is not None:
        np.copyto(planner.chart.clearance, saved.chart._measured().clearance)
    planner.behind, planner.busy = saved.chart is not None, saved.busy
    for *inputs, steps in saved.searches:
        planner.begin(*inputs).run_to(planner.chart, steps)
    planner.pool.add(rows, saved.counts, saved.corners)

    # Only a forged file needs any of this.
    ways, (height, width) = planner.pool.ways.array, saved.grid.blocked.shape
    loaded = ways[rows]
    ways["index"][rows[(loaded["index"] >= saved.counts) & (saved.counts > 0)]] = 0
    ways["mode"][rows[(loaded["mode"] == ON_PATH) & (saved.counts == 0)]] = LOST
    astray = (loaded["target_column"] > width) | (loaded["target_row"] > height)
    astray |= (loaded["target_row"] == 0) & (loaded["target_column"] > 0)
    ways["request"][rows[astray & (loaded["request"] >= SHORT)]] = TARGET


def _array(arrays: Arrays, name: str, kind: type, *shape: int | None) -> NDArray[Any]:
    """One of the saved arrays. None in `shape` stands for any length."""
    array = arrays.get(name)
    if (
        array is None
        or array.dtype != kind
        or array.ndim != len(shape)
        or any(wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"the map's {name!r} is missing, or has the wrong type or shape")
    return array
