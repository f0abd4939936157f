"""One world's walls and terrain as kernels read them, kept in step with edits and obstacles.

It follows from the map, the obstacles and the tables of terrain alone. So it may catch up at any
time, for a query as well as for a tick, without changing any result.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import SMALLEST
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Points, Rows, new_rows
from ecs_movement._maps.edits import RESCALED, Box, EditLog, whole
from ecs_movement._maps.frame import OPEN_MARGIN, Frame, frame_for
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.links import NO_WAYS, Links, LinkWay, ends_of
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._maps.terrain import TerrainClasses
from ecs_movement._store.feature import Feature
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.store import Store
from ecs_movement._walls.canvas import WallCanvas
from ecs_movement._walls.raster import Window, bar_kinds, measure_clearance
from ecs_movement._walls.view import (
    ANY_THAT_MOVES,
    KINDS,
    MOST_CLEARANCE,
    MOST_WEIGHT,
    NO_MAP,
    SOLID,
    CostGrid,
    MapView,
    TerrainClass,
    view_for,
)

_MOST_BOXES = 64  # With more edits than this at once, it is quicker to draw everything again.


class WorldMap(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.classes, self.obstacles = store.feature(TerrainClasses), store.feature(Obstacles)
        self.revision = 0  # Rises with any change.
        self.ways = NO_WAYS  # Of the links.
        self._views: dict[tuple[int, bool], MapView] = {}  # What `view_of` has given,
        self._views_source = NO_MAP  # from this.
        self.adopt(None)

    def adopt(self, grid: GridMap | None) -> None:
        self.grid = grid
        self.frame: Frame | None = None  # None with no map, no obstacle and no link.
        self.view = NO_MAP
        self.log = EditLog((0, 0))  # In the frame's cells. A new frame gets a new one.
        self.speeds = np.ones((1, KINDS))  # By class: over the quickest, for kinds on the map.
        self._log_read = 0 if grid is None else grid._log.end
        self._classes_read, self._is_new = -1, True
        self.catch_up()

    @uninterrupted
    def catch_up(self) -> None:
        grid, obstacles = self.grid, self.obstacles
        obstacles.catch_up()
        edited = grid is not None and grid._log.end != self._log_read
        ways = NO_WAYS
        if links := self.links:
            links.catch_up()
            ways = links.ways
        if edited or obstacles.undrawn or self._is_new or ways is not self.ways:
            self._take_in_edits(ways)
        self.catch_up_with_classes()

    @property
    def links(self) -> Links | None:
        """None in a world that has never had one."""
        return self.store.features.get(Links)

    def catch_up_with_classes(self) -> None:
        if self._classes_read != self.classes.revision and self.frame is not None:
            self._classes_read, self.revision = self.classes.revision, self.revision + 1
            classes = self._class_records()
            self.view = self.view._replace(classes=classes, weighted=len(self.view.costs) > 0)

    def _take_in_edits(self, ways: Rows[LinkWay]) -> None:
        grid, obstacles, frame = self.grid, self.obstacles, self.frame
        if self._may_reframe():
            frame = frame_for(grid, *obstacles.extent(), ends_of(ways))
        self.ways = ways
        edits = [] if grid is None else grid._log.since(self._log_read)
        moved, obstacles.undrawn = obstacles.undrawn, []
        self._log_read = 0 if grid is None else grid._log.end
        self._is_new, self.revision = False, self.revision + 1
        if frame is None:
            self.frame, self.view = None, NO_MAP
            return
        if frame != self.frame or self._has_terrain() != (len(self.view.kinds) > 0):
            self._begin(frame)
            return
        boxes = [each.shifted(frame.map_row, frame.map_column) for each in edits]
        if any(each.gain == RESCALED for each in edits):
            self._rescale(frame)
            self.log.add([whole((frame.height, frame.width), RESCALED)])
        boxes = [each for each in boxes if each.gain != RESCALED]
        boxes += map(frame.box_round, moved)
        self.log.add(boxes)
        self._draw(frame, [_inside_border(frame)] if len(boxes) > _MOST_BOXES else boxes)

    def _may_reframe(self) -> bool:
        return self._is_new or self.grid is None or self.grid._is_open

    def _has_terrain(self) -> bool:
        return self.grid is not None and self.grid._terrain is not None

    def _begin(self, frame: Frame) -> None:
        shape = frame.height, frame.width
        self.frame, self.log, self._canvas = frame, EditLog(shape), WallCanvas(*frame[:5])
        self._barred: list[tuple[int, ...]] = [()]  # The kinds that are solid in each plane.
        self._kind_counts = np.zeros(KINDS, np.int64)
        # Kind 0 is everywhere until the map's kinds are copied in, and outside an open map.
        self._kind_counts[0] = frame.is_open + (0 if self.grid is None else self.grid._solid.size)
        self.view = NO_MAP._replace(
            cells=np.full(shape, OPEN_MARGIN if frame.is_open else SOLID, np.uint8),
            kinds=np.zeros(shape, np.uint8) if self._has_terrain() else NO_MAP.kinds,
            height=frame.height,
            left=frame.left,
            bottom=frame.bottom,
            cell=frame.cell,
            slack=frame.slack,
            is_open=frame.is_open,
        )
        self._rescale(frame)
        self._draw(frame, [_inside_border(frame)])

    def _rescale(self, frame: Frame) -> None:
        costs, self._classes_read = NO_MAP.costs, -1
        if self.grid is not None and self.grid._scale():
            shape, costs = (frame.height, frame.width), self.view.costs
            costs = costs if costs.shape == shape else np.empty(shape, np.float32)
            _copy_costs(self.grid, frame, costs, whole(costs.shape))
        self.view = self.view._replace(costs=costs)

    def _draw(self, frame: Frame, boxes: list[Box]) -> None:
        grid, cells, height = self.grid, self.view.cells, frame.height
        level = [] if grid is None else [(grid._shapes, grid._shape_order)]
        layers = [each for each in (*level, self.obstacles.shapes()) if len(each[1])]
        for box in boxes:
            cells[box.cells] = MOST_CLEARANCE
            if grid is not None:
                own = box.shifted(-frame.map_row, -frame.map_column).within(grid._solid.shape)
                there = own.shifted(frame.map_row, frame.map_column)
                cells[there.cells] *= ~grid._solid[own.cells]
                if grid._terrain is not None:
                    self._copy_kinds(grid._terrain[own.cells], there)
                if len(self.view.costs):
                    _copy_costs(grid, frame, self.view.costs, box)
            try:
                self._canvas.draw(cells[:height], layers, box[:4])
            except ValueError:  # It is half drawn, so the next call starts afresh.
                self.frame, self.view, self._is_new = None, NO_MAP, True
                raise
        for plane in range(len(self._barred)):
            self._finish_plane(plane, boxes)
        heads = self._canvas.heads if self._canvas.count else NO_MAP.heads
        self.view = self.view._replace(heads=heads, pieces=self._canvas.pieces)

    def _finish_plane(self, plane: int, boxes: list[Box]) -> None:
        """Bring a plane up to date, once these boxes of the walls and the kinds are drawn."""
        view, height = self.view, self.view.height
        cells = view.cells[plane * height : (plane + 1) * height]
        if plane:
            barred = np.zeros(KINDS, np.bool_)
            barred[list(self._barred[plane])] = True
            kinds = view.kinds if len(view.kinds) else np.zeros(cells.shape, np.uint8)
            for box in boxes:
                bar_kinds(view.cells, kinds, barred, cells, box[:4])
        for box in boxes:
            measure_clearance(cells, box.grown(MOST_CLEARANCE + 1).within(cells.shape, 1)[:4])

    def _planes_for(self, wanted: list[tuple[int, ...]]) -> list[int]:
        """A plane for each set of barred kinds. A new set takes over one that is out of use."""
        planes, height = self._barred, self.view.height
        for kinds in wanted:
            if kinds not in planes:
                spare = (n for n, each in enumerate(planes) if each and each not in wanted)
                plane, cells = next(spare, len(planes)), self.view.cells
                if len(cells) == plane * height:
                    self.view = self.view._replace(cells=np.concatenate([cells, cells]))
                planes[plane : plane + 1] = [kinds]
                self._finish_plane(plane, [whole((height, cells.shape[1]))])
        return list(map(planes.index, wanted))

    def _copy_kinds(self, kinds: NDArray[np.uint8], box: Box) -> None:
        counts, were_present = self._kind_counts, self._present_kinds()
        counts -= np.bincount(self.view.kinds[box.cells].ravel(), minlength=KINDS)
        counts += np.bincount(kinds.ravel(), minlength=KINDS)
        self.view.kinds[box.cells] = kinds
        if (self._present_kinds() != were_present).any():
            self._classes_read = -1

    def _present_kinds(self) -> Flags:
        return self._kind_counts > 0

    def _class_records(self) -> Rows[TerrainClass]:
        """With no map there is no terrain, so every table is as good as none."""
        tables, present = self.classes.speeds, self._present_kinds()
        if self.grid is None:
            tables = np.ones_like(tables)
        quickest = np.maximum(tables[:, present].max(axis=1, keepdims=True), SMALLEST)
        speeds = self.speeds = np.where(present, tables / quickest, 1.0)
        records: Any = new_rows(TerrainClass, len(tables))
        records["speeds"] = tables
        records["slowness"] = 1.0 / np.maximum(np.where(speeds > 0.0, speeds, 1.0), 1 / MOST_WEIGHT)
        records["weighted"] = (records["slowness"] > 1.0).any(axis=1) | (len(self.view.costs) > 0)
        records["plane"] = self._planes_for([tuple(np.flatnonzero(each == 0.0)) for each in speeds])
        records["digest"] = total((tables.T - 1.0) * np.sqrt(np.arange(2.0, KINDS + 2.0))[:, None])
        return cast(Rows[TerrainClass], records)

    def view_of(self, terrain_class: int, carries: bool = False) -> MapView:
        """As `view_to_plan`."""
        if self._views_source is not self.view:
            self._views_source, self._views = self.view, {}
        if (key := (terrain_class, carries)) not in self._views:
            self._views[key] = view_for(self.view, terrain_class, ANY_THAT_MOVES if carries else 0)
        return self._views[key]

    @property
    def piece_count(self) -> int:
        """How many pieces of shapes the cells list."""
        return self._canvas.count


def _inside_border(frame: Frame) -> Box:
    return Box(1, frame.height - 1, 1, frame.width - 1)


def _copy_costs(grid: GridMap, frame: Frame, costs: CostGrid, box: Box) -> None:
    """Beyond the map, the ground costs what it does at the map's edge."""
    assert grid._cost is not None
    height, width = grid._cost.shape
    bottom = box.bottom if box.bottom > frame.map_row else 0
    top = box.top if box.top < frame.map_row + height else frame.height
    left = box.left if box.left > frame.map_column else 0
    right = box.right if box.right < frame.map_column + width else frame.width
    place = frame.map_row, frame.map_column
    _scale_costs(grid._cost, grid._cheapest, place, costs, (bottom, top, left, right))


@kernel
def _scale_costs(
    given: Points, cheapest: float, place: tuple[int, int], costs: CostGrid, window: Window
) -> None:
    (bottom, top, left, right), (height, width) = window, given.shape
    for row in range(bottom, top):
        line = given[min(max(row - place[0], 0), height - 1)]
        for column in range(left, right):
            cost = line[min(max(column - place[1], 0), width - 1)]
            costs[row, column] = min(cost, MOST_WEIGHT * cheapest) / cheapest


def view_of_tick(store: Store) -> MapView:
    """The walls for a kernel, as this tick found them."""
    world_map: WorldMap | None = store.features.get(WorldMap)
    if world_map is None:
        return NO_MAP
    world_map.catch_up_with_classes()
    return world_map.view


def has_map(store: Store) -> bool:
    """Whether this tick found any walls: a map, or an Obstacle."""
    return WorldMap in store.features and store.feature(WorldMap).frame is not None


def world_map_of(store: Store) -> WorldMap | None:
    """For use between ticks, with every edit so far. None in a world with no walls."""
    if Obstacles not in store.features:
        return None
    world_map = store.feature(WorldMap)
    world_map.catch_up()
    return None if world_map.frame is None else world_map
