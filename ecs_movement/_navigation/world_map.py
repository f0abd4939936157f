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
from ecs_movement._maps.edits import RESCALED, Box, whole
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.obstacle import Obstacles
from ecs_movement._maps.terrain import KINDS, MOST_CLASSES, Shares, TerrainClasses, as_array
from ecs_movement._navigation.tuning import MOST_CLASS_BYTES, MOST_GRAPH_BYTES
from ecs_movement._search.hierarchy import (
    Graph,
    bytes_for_graph,
    label_components,
    new_graph,
    repair,
)
from ecs_movement._walls.queries import NO_MAP
from ecs_movement._walls.view import (
    MOST_CLEARANCE,
    MapView,
    MapViews,
    TerrainClass,
    measure_clearance,
    view_for,
)

_MOST_WEIGHT = 1e6  # Ground dearer than this many times the cheapest counts as this.
_NO_KINDS = np.zeros((0, 0), np.uint8)


class WorldMap:
    def __init__(self, grid: GridMap, classes: TerrainClasses, obstacles: Obstacles) -> None:
        self.grid, self.classes, self.obstacles = grid, classes, obstacles
        self.shape = (grid.blocked.shape[0] + 2, grid.blocked.shape[1] + 2)
        self.revision = 0  # Rises with any change.
        self.views, self.shares = NO_MAP, np.ones((1, KINDS))
        self._log_read, self._classes_read = grid._log.end, -1
        self._tables: list[Shares | None] = []
        self._views: list[MapView] = []
        self._graphs: dict[tuple[Shares | None, int], Graph] = {}  # The last used comes last.
        obstacles.adopt(grid)
        self.catch_up()
        self.graph(0, 1)

    @property
    def kinds(self) -> ByteGrid:
        return _NO_KINDS if self.grid._terrain is None else self.grid._terrain

    def view(self, terrain_class: int) -> MapView:
        return self._views[terrain_class]

    def graph(self, terrain_class: int, girth: int) -> Graph:
        key = self._tables[terrain_class], girth
        graph = self._graphs.pop(key, None)
        if graph is None:
            while (
                self._graphs
                and (len(self._graphs) + 1) * bytes_for_graph(self.shape) > MOST_GRAPH_BYTES
            ):
                del self._graphs[next(iter(self._graphs))]
            graph = new_graph(self._views[terrain_class], girth)
        self._graphs[key] = graph
        label_components(graph)
        return graph

    def catch_up(self) -> None:
        obstacles, log = self.obstacles, self.grid._log
        obstacles.catch_up()
        if (
            obstacles.repainted
            or log.end != self._log_read
            or self.classes.revision != self._classes_read
        ):
            self._take_in(log.since(self._log_read) + obstacles.repainted)
            self._log_read, obstacles.repainted = log.end, []

    def catch_up_with_classes(self) -> None:
        if self.classes.revision != self._classes_read:
            self._take_in([])

    def _take_in(self, boxes: list[Box]) -> None:
        tables, cells = self.classes.tables, self.shape[0] * self.shape[1]
        if len(tables) > MOST_CLASSES or 5 * cells * len(tables) > MOST_CLASS_BYTES:
            most = min(MOST_CLASSES, MOST_CLASS_BYTES // (5 * cells))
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
            for terrain_class in range(len(tables)):
                self._measure(terrain_class, box)
            for (table, _), graph in self._graphs.items():
                repair(
                    self._views[tables.index(table)],
                    graph,
                    box.bottom,
                    box.top + 1,
                    box.left,
                    box.right + 1,
                )
        self._classes_read, self.revision = self.classes.revision, self.revision + 1

    def _restack(self) -> None:
        grid, tables, (height, width) = self.grid, list(self.classes.tables), self.shape
        old = dict(zip(self._tables, self._views, strict=False))
        classes = np.asarray(new_rows(TerrainClass, len(tables)))
        self.shares = np.array([as_array(each) for each in tables])
        for terrain_class, shares in enumerate(self.shares):
            varies = grid._terrain is not None and len(set(shares[shares > 0.0].tolist())) > 1
            digest = total((shares - 1.0) * np.sqrt(np.arange(2.0, KINDS + 2.0)))
            classes[terrain_class] = varies or grid._scale() > 0.0, digest
        weights = np.zeros(
            (len(tables) * height if classes["weighted"].any() else 0, width), np.float32
        )
        clearances = np.zeros((len(tables) * height, width), np.uint8)
        left, bottom = (each - grid.cell_size for each in grid.origin)
        self.views = MapViews(
            clearances,
            weights,
            cast(Rows[TerrainClass], classes),
            height,
            left,
            bottom,
            grid.cell_size,
            grid._slack,
        )
        self._tables = tables
        self._views = [view_for(self.views, each) for each in range(len(tables))]
        self._graphs = {key: graph for key, graph in self._graphs.items() if key[0] in tables}
        for terrain_class, (table, view) in enumerate(zip(tables, self._views, strict=True)):
            if table in old:
                view.clearance[:], view.weights[:] = old[table].clearance, old[table].weights
            else:
                view.weights[:] = 1.0
                self._measure(terrain_class, whole(grid.blocked.shape))

    def walls(self, box: Box) -> NDArray[np.bool_]:
        """What is blocked for every class of body."""
        blocked = self.grid._blocked[box.cells]
        return (
            blocked | (self.obstacles.owners[box.cells] != 0) if self.obstacles.members else blocked
        )

    def _measure(self, terrain_class: int, box: Box) -> None:
        grid, view, shares = self.grid, self._views[terrain_class], self.shares[terrain_class]
        speeds = (
            shares[0]
            if grid._terrain is None or terrain_class == 0
            else shares[grid._terrain[box.cells]]
        )
        view.clearance[box.inside_border] = ~self.walls(box) & (speeds > 0.0)
        rows = (
            max(box.bottom + 1 - MOST_CLEARANCE, 1),
            min(box.top + 1 + MOST_CLEARANCE, self.shape[0] - 1),
        )
        columns = (
            max(box.left + 1 - MOST_CLEARANCE, 1),
            min(box.right + 1 + MOST_CLEARANCE, self.shape[1] - 1),
        )
        measure_clearance(view.clearance, *rows, *columns)
        if len(view.weights):
            fastest = shares[0] if grid._terrain is None else shares.max()
            weights = np.where(speeds > 0.0, fastest / np.maximum(speeds, SMALLEST), 1.0)
            with np.errstate(over="ignore"):
                if grid._cost is not None:
                    weights = weights * (grid._cost[box.cells] / grid._cheapest)
                view.weights[box.inside_border] = np.minimum(weights, _MOST_WEIGHT)
