"""What navigation keeps in a save's cache: the paths, and how to search again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints, Points
from ecs_movement._maps.frame import Frame
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.links import Traveller
from ecs_movement._maps.saving import saved_cells
from ecs_movement._maps.terrain import from_array
from ecs_movement._movers.polylines import parse_lines
from ecs_movement._navigation.build_budget import Debt
from ecs_movement._navigation.planner import Planner, fields_allowed
from ecs_movement._navigation.tables import LOST, ON_PATH
from ecs_movement._navigation.tuning import MOST_DEBTS
from ecs_movement._search.building import lattice_shape
from ecs_movement._search.flow_field import MOST_REACH, MOST_STEPS, SearchInputs
from ecs_movement._search.graph import has_node
from ecs_movement._search.graphs import GraphKey, Graphs
from ecs_movement._store.feature import Arrays, saved_array
from ecs_movement._walls.view import KINDS, MOST_CELLS

_KEY_SIZE = KINDS + 2


class SavedSearches(NamedTuple):
    frame: Frame | None  # As the last tick found it.
    edits: Points  # That no tick has taken in,
    were_solid: NDArray[np.bool_] | None  # and the cells that were solid without them.
    links: bytes  # The digest of those that the last tick found.
    searches: list[tuple[GraphKey, Traveller, SearchInputs, int]]  # With each one's steps.
    debts: dict[GraphKey, Debt]
    paths: tuple[Ints, Points]


def export_searches(saved: SavedSearches) -> Arrays:
    debts = saved.debts.values()
    searches = [(*inputs, steps) for _, _, inputs, steps in saved.searches]
    travellers = [traveller for _, traveller, _, _ in saved.searches]
    arrays: Arrays = {
        "frame": np.array(saved.frame or (), np.float64),
        "edits": np.array(sorted(saved.edits.tolist())).reshape(-1, 5),
        "searches": np.array(searches, np.int64).reshape(-1, 4),
        "search_keys": _key_array([key for key, _, _, _ in saved.searches]),
        "search_layers": np.array([each[:2] for each in travellers], np.int64).reshape(-1, 2),
        "search_speeds": np.array([each[2] for each in travellers], np.float64),
        "links": np.frombuffer(saved.links, np.uint8),
        "debt_keys": _key_array(list(saved.debts)),
        "debts": np.array([(each.paid, each.ticks) for each in debts], np.float64).reshape(-1, 2),
        "debt_blocks": np.packbits(np.concatenate([[False], *(e.blocks.ravel() for e in debts)])),
        "counts": saved.paths[0],
        "points": saved.paths[1],
    }
    return (
        arrays
        if saved.were_solid is None
        else arrays | {"were_solid": np.packbits(saved.were_solid)}
    )


def _key_array(keys: list[GraphKey]) -> Points:
    rows = [(*np.frombuffer(key.speeds), key.carries, key.radius) for key in keys]
    return np.array(rows, np.float64).reshape(-1, _KEY_SIZE)


def _parse_keys(arrays: Arrays, name: str, count: int) -> list[GraphKey]:
    rows = saved_array(arrays, name, np.float64, count, _KEY_SIZE)
    speeds, radii = rows[:, :KINDS], rows[:, -1]
    if not (((speeds >= 0.0) & (speeds <= 1.0)).all() and ((radii > 0.0) & (radii <= 2e4)).all()):
        raise ValueError("the map's graphs are out of range")
    return [GraphKey(row[:KINDS].tobytes(), bool(row[-2]), float(row[-1])) for row in rows]


def _parse_frame(arrays: Arrays) -> Frame | None:
    numbers = saved_array(arrays, "frame", np.float64, None).tolist()
    if not numbers:
        return None
    if len(numbers) != len(Frame._fields) or not all(0 < n <= 2 * MOST_CELLS for n in numbers[3:5]):
        raise ValueError("the map's extent is out of range")
    left, bottom, cell, width, height, is_open, column, row = numbers
    return Frame(left, bottom, cell, int(width), int(height), bool(is_open), int(column), int(row))


def parse_searches(arrays: Arrays, grid: GridMap | None, count: int) -> SavedSearches:
    frame, edits = _parse_frame(arrays), saved_array(arrays, "edits", np.float64, None, 5)
    searches = saved_array(arrays, "searches", np.int64, None, 4)
    paid = saved_array(arrays, "debts", np.float64, None, 2)
    layers = saved_array(arrays, "search_layers", np.int64, len(searches), 2).tolist()
    speeds = saved_array(arrays, "search_speeds", np.float64, len(searches))
    if (
        not ((speeds >= 0.0) & (speeds <= 1e30)).all()
        or len(searches) > (fields_allowed(frame.width * frame.height) if frame else 0)
        or len(paid) > (2 * MOST_DEBTS if frame else 0)
        or ((searches < 0) | (searches > (2**50, 2**50, MOST_REACH, 2 * MOST_STEPS))).any()
        or searches[:, 3].sum() > 2 * MOST_STEPS  # integers
        or not ((np.abs(edits) <= 1e14).all() and ((paid >= 0.0) & (paid <= 1e9)).all())
    ):
        raise ValueError("the map's searches are out of range")
    keys = _parse_keys(arrays, "search_keys", len(searches))
    bits, debts = np.unpackbits(saved_array(arrays, "debt_blocks", np.uint8, None))[1:], {}
    for key, (blocks, ticks) in zip(
        _parse_keys(arrays, "debt_keys", len(paid)), paid.tolist(), strict=True
    ):
        assert frame is not None
        rows, columns, _ = lattice_shape(frame, key.radius)
        own, bits = bits[: rows * columns], bits[rows * columns :]
        debts[key] = Debt(own.reshape(rows, columns).astype(np.bool_), blocks, int(ticks))
    has_cells = grid is not None and "were_solid" in arrays
    return SavedSearches(
        frame,
        edits,
        saved_cells(arrays, "were_solid", grid.blocked.shape) if grid and has_cells else None,
        saved_array(arrays, "links", np.uint8, None).tobytes(),
        [
            (key, (*own, speed), SearchInputs(*each[:3]), each[3])
            for key, own, speed, each in zip(
                keys, layers, speeds.tolist(), searches.tolist(), strict=True
            )
        ],
        debts,
        parse_lines(arrays, count),
    )


def restore_searches(saved: SavedSearches, planner: Planner, rows: Ints) -> None:
    world_map = planner.world_map
    for key, traveller, inputs, steps in saved.searches if saved.frame == world_map.frame else ():
        number = world_map.classes.number_of(from_array(np.frombuffer(key.speeds)))
        world_map.catch_up_with_classes()
        view = world_map.view_of(number, key.carries)
        graph = world_map.store.feature(Graphs).build(key, view)
        if has_node(graph, inputs.source):  # Only in a forged file is it not.
            ways = planner.ways_for(key, view, graph, traveller)
            planner.begin(ways, inputs).run_to(view, graph, steps)
    planner.pool.add(planner.paths, rows, *saved.paths)
    # Only a forged file needs any of this.
    paths = planner.paths.array
    loaded = paths[rows]
    paths["index"][rows[(loaded["index"] >= loaded["count"]) & (loaded["count"] > 0)]] = 0
    paths["mode"][rows[(loaded["mode"] == ON_PATH) & (loaded["count"] == 0)]] = LOST
