"""The map in a save. Its cells are durable. The paths, and how to search again, are cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints, Points
from ecs_movement._maps.edits import RESCALED, Box
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.terrain import KINDS, Shares, as_array, from_array
from ecs_movement._movers.polylines import parse_lines
from ecs_movement._navigation.planner import Planner, fields_allowed
from ecs_movement._navigation.tables import LOST, ON_PATH, SHORT, TARGET
from ecs_movement._search.flow_field import MOST_REACH, MOST_STEPS
from ecs_movement._store.feature import Arrays, saved_array
from ecs_movement._walls.outlines import MOST_CELLS
from ecs_movement._walls.view import MapView


class SavedSearches(NamedTuple):
    edits: list[Box]  # That no tick has taken in,
    open_before: NDArray[np.uint8] | None  # and the cells that were open without them.
    searches: list[list[int]]  # Each one's inputs, then its steps,
    tables: list[Shares | None]  # and the terrain that it is for.
    paths: tuple[Ints, Points]


SavedMap = tuple[GridMap, SavedSearches | None]


def export_grid(grid: GridMap) -> Arrays:
    arrays: Arrays = {
        "shape": np.array(grid.blocked.shape, np.int64),
        "blocked": np.packbits(grid.blocked),
        "placement": np.array([grid.cell_size, *grid.origin]),
    }
    extras = {"cost": grid.cost, "terrain": grid.terrain}
    return arrays | {name: array for name, array in extras.items() if array is not None}


def parse_grid(arrays: Arrays) -> GridMap:
    height, width = saved_array(arrays, "shape", np.int64, 2).tolist()
    if not (0 < height <= MOST_CELLS and 0 < width <= MOST_CELLS):
        raise ValueError(f"the map cannot be {height} by {width} cells")
    cell_size, *origin = saved_array(arrays, "placement", np.float64, 3).tolist()
    cost = saved_array(arrays, "cost", np.float64, height, width) if "cost" in arrays else None
    kinds = saved_array(arrays, "terrain", np.uint8, height, width) if "terrain" in arrays else None
    return GridMap(
        _cells(arrays, "blocked", height, width), cell_size, origin=origin, cost=cost, terrain=kinds
    )


def _cells(arrays: Arrays, name: str, height: int, width: int) -> NDArray[np.uint8]:
    bits = saved_array(arrays, name, np.uint8, (height * width + 7) // 8)
    return np.unpackbits(bits, count=height * width).reshape(height, width)


def export_searches(planner: Planner, rows: Ints, edits: list[Box], before: MapView) -> Arrays:
    kept = planner.untouched_by(edits)  # The next tick drops the rest.
    arrays = planner.pool.export_lines(planner.paths, rows)
    arrays["searches"] = np.array([(*each.inputs, each.steps) for each in kept], np.int64).reshape(
        -1, 7
    )
    arrays["tables"] = np.array([as_array(each.table) for each in kept]).reshape(-1, KINDS)
    arrays["edits"] = np.array(sorted(edits), np.int64).reshape(-1, len(Box._fields))
    if edits:
        arrays["open_before"] = np.packbits(before.clearance[1:-1, 1:-1])
    return arrays


def parse_searches(arrays: Arrays, grid: GridMap, count: int) -> SavedSearches:
    height, width = grid.blocked.shape
    edits = saved_array(arrays, "edits", np.int64, None, len(Box._fields))
    searches = saved_array(arrays, "searches", np.int64, None, 7)
    tables = saved_array(arrays, "tables", np.float64, len(searches), KINDS)
    most = (20_000, width, height, width, height, MOST_REACH, 2 * MOST_STEPS)
    if (
        len(searches) > fields_allowed((height + 2) * (width + 2))
        or ((searches < (1, 1, 1, 1, 1, 0, 0)) | (searches > most)).any()
        or searches[:, 6].sum() > 2 * MOST_STEPS  # integers
        or not ((tables >= 0.0) & (tables <= 1e3)).all()
        or ((edits < 0) | (edits > (height, height, width, width, RESCALED))).any()
    ):
        raise ValueError("the map's searches are out of range")
    return SavedSearches(
        [Box(*each) for each in edits.tolist()],
        _cells(arrays, "open_before", height, width) if len(edits) else None,
        searches.tolist(),
        list(map(from_array, tables)),
        parse_lines(arrays, count),
    )


def restore_searches(saved: SavedSearches, planner: Planner, before: MapView, rows: Ints) -> None:
    world_map = planner.world_map
    if saved.open_before is not None:
        before.clearance[1:-1, 1:-1] = saved.open_before
    for (*inputs, steps), table in zip(saved.searches, saved.tables, strict=True):
        terrain_class = world_map.classes.number_of(table)
        world_map.catch_up_with_classes()
        planner.begin(terrain_class, *inputs).run_to(world_map.view(terrain_class), steps)
    planner.pool.add(planner.paths, rows, *saved.paths)

    # Only a forged file needs any of this.
    paths, (height, width) = planner.paths.array, world_map.shape
    loaded = paths[rows]
    paths["index"][rows[(loaded["index"] >= loaded["count"]) & (loaded["count"] > 0)]] = 0
    paths["mode"][rows[(loaded["mode"] == ON_PATH) & (loaded["count"] == 0)]] = LOST
    off_map = (loaded["target_column"] > width - 2) | (loaded["target_row"] > height - 2)
    off_map |= (loaded["target_row"] == 0) & (loaded["target_column"] > 0)
    paths["request"][rows[off_map & (loaded["request"] >= SHORT)]] = TARGET
