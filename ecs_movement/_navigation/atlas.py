"""All that one world works out from its map, kept in step with edits and obstacles.

It follows from the map, the obstacles and the tables of terrain alone. So it may catch up at any
time, for a query as well as for a tick, and drop what it has built, without changing any result.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import SMALLEST
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.records import ByteGrid, Rows, new_rows
from ecs_movement._navigation.edits import RESCALED, Box, whole
from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.grounds import KINDS, MOST_GROUNDS, Grounds, Shares, as_array
from ecs_movement._navigation.hierarchy import (
    Graph,
    bytes_for_graph,
    label_components,
    new_graph,
    repair,
)
from ecs_movement._navigation.obstacle import Obstacles
from ecs_movement._navigation.queries import NO_MAPS
from ecs_movement._navigation.terrain import (
    MOST_CLEARANCE,
    Ground,
    Maps,
    Terrain,
    measure_clearance,
    terrain_for,
)
from ecs_movement._navigation.tuning import MOST_GRAPH_BYTES, MOST_GROUND_BYTES

_MOST_WEIGHT = 1e6  # Ground dearer than this many times the cheapest counts as this.
_NO_KINDS = np.zeros((0, 0), np.uint8)


class Atlas:
    def __init__(self, grid: GridMap, grounds: Grounds, obstacles: Obstacles) -> None:
        self.grid, self.grounds, self.obstacles = grid, grounds, obstacles
        self.shape = (grid.blocked.shape[0] + 2, grid.blocked.shape[1] + 2)
        self.revision = 0  # Rises with any change.
        self.maps, self.shares = NO_MAPS, np.ones((1, KINDS))
        self._log_read, self._grounds_read = grid._log.end, -1
        self._tables: list[Shares | None] = []
        self._terrains: list[Terrain] = []
        self._graphs: dict[tuple[Shares | None, int], Graph] = {}  # The last used comes last.
        obstacles.adopt(grid)
        self.catch_up()
        self.graph(0, 1)

    @property
    def kinds(self) -> ByteGrid:
        return _NO_KINDS if self.grid._terrain is None else self.grid._terrain

    def terrain(self, ground: int) -> Terrain:
        return self._terrains[ground]

    def graph(self, ground: int, girth: int) -> Graph:
        key = self._tables[ground], girth
        graph = self._graphs.pop(key, None)
        if graph is None:
            while (
                self._graphs
                and (len(self._graphs) + 1) * bytes_for_graph(self.shape) > MOST_GRAPH_BYTES
            ):
                del self._graphs[next(iter(self._graphs))]
            graph = new_graph(self._terrains[ground], girth)
        self._graphs[key] = graph
        label_components(graph)
        return graph

    def catch_up(self) -> None:
        obstacles, log = self.obstacles, self.grid._log
        obstacles.catch_up()
        if (
            obstacles.repainted
            or log.end != self._log_read
            or self.grounds.revision != self._grounds_read
        ):
            self._take_in(log.since(self._log_read) + obstacles.repainted)
            self._log_read, obstacles.repainted = log.end, []

    def catch_up_with_grounds(self) -> None:
        if self.grounds.revision != self._grounds_read:
            self._take_in([])

    def _take_in(self, boxes: list[Box]) -> None:
        tables, cells = self.grounds.tables, self.shape[0] * self.shape[1]
        if len(tables) > MOST_GROUNDS or 5 * cells * len(tables) > MOST_GROUND_BYTES:
            most = min(MOST_GROUNDS, MOST_GROUND_BYTES // (5 * cells))
            raise ValueError(
                f"this map allows {most - 1} different tables of Body.terrain, formations' included"
            )
        spread = 2 * MOST_CLEARANCE
        work = sum(
            (each.top - each.bottom + spread) * (each.right - each.left + spread) for each in boxes
        )  # integers
        if any(each.gain == RESCALED for each in boxes) or (len(boxes) > 4 and work > cells):
            self._tables, self._graphs, boxes = [], {}, []  # Quicker to start again.
        if self._tables != tables:
            self._restack()
        for box in boxes:
            for ground in range(len(tables)):
                self._measure(ground, box)
            for (table, _), graph in self._graphs.items():
                repair(
                    self._terrains[tables.index(table)],
                    graph,
                    box.bottom,
                    box.top + 1,
                    box.left,
                    box.right + 1,
                )
        self._grounds_read, self.revision = self.grounds.revision, self.revision + 1

    def _restack(self) -> None:
        grid, tables, (height, width) = self.grid, list(self.grounds.tables), self.shape
        old = dict(zip(self._tables, self._terrains, strict=False))
        grounds = np.asarray(new_rows(Ground, len(tables)))
        self.shares = np.array([as_array(each) for each in tables])
        for ground, shares in enumerate(self.shares):
            varies = grid._terrain is not None and len(set(shares[shares > 0.0].tolist())) > 1
            digest = total((shares - 1.0) * np.sqrt(np.arange(2.0, KINDS + 2.0)))
            grounds[ground] = varies or grid._scale() > 0.0, digest
        weights = np.zeros(
            (len(tables) * height if grounds["weighted"].any() else 0, width), np.float32
        )
        clearances = np.zeros((len(tables) * height, width), np.uint8)
        left, bottom = (each - grid.cell_size for each in grid.origin)
        self.maps = Maps(
            clearances,
            weights,
            cast(Rows[Ground], grounds),
            height,
            left,
            bottom,
            grid.cell_size,
            grid._slack,
        )
        self._tables = tables
        self._terrains = [terrain_for(self.maps, each) for each in range(len(tables))]
        self._graphs = {key: graph for key, graph in self._graphs.items() if key[0] in tables}
        for ground, (table, terrain) in enumerate(zip(tables, self._terrains, strict=True)):
            if table in old:
                terrain.clearance[:], terrain.weights[:] = old[table].clearance, old[table].weights
            else:
                terrain.weights[:] = 1.0
                self._measure(ground, whole(grid.blocked.shape))

    def walls(self, box: Box) -> NDArray[np.bool_]:
        """What is blocked for every class of body."""
        blocked = self.grid._blocked[box.cells]
        return (
            blocked | (self.obstacles.owners[box.cells] != 0) if self.obstacles.members else blocked
        )

    def _measure(self, ground: int, box: Box) -> None:
        grid, terrain, shares = self.grid, self._terrains[ground], self.shares[ground]
        speeds = (
            shares[0] if grid._terrain is None or ground == 0 else shares[grid._terrain[box.cells]]
        )
        terrain.clearance[box.inside_border] = ~self.walls(box) & (speeds > 0.0)
        rows = (
            max(box.bottom + 1 - MOST_CLEARANCE, 1),
            min(box.top + 1 + MOST_CLEARANCE, self.shape[0] - 1),
        )
        columns = (
            max(box.left + 1 - MOST_CLEARANCE, 1),
            min(box.right + 1 + MOST_CLEARANCE, self.shape[1] - 1),
        )
        measure_clearance(terrain.clearance, *rows, *columns)
        if len(terrain.weights):
            fastest = shares[0] if grid._terrain is None else shares.max()
            weights = np.where(speeds > 0.0, fastest / np.maximum(speeds, SMALLEST), 1.0)
            with np.errstate(over="ignore"):
                if grid._cost is not None:
                    weights = weights * (grid._cost[box.cells] / grid._cheapest)
                terrain.weights[box.inside_border] = np.minimum(weights, _MOST_WEIGHT)
