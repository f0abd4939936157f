"""GridMap: the level's walls and terrain."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_movement._checks import LARGEST, pair, positive
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Ints
from ecs_movement._maps.edits import RESCALED, Box, EditLog, boxes_round, whole
from ecs_movement._maps.level_shapes import MOST_EDGES, check_size, fill_whole_cells, rectangles_of
from ecs_movement._maps.projection import Projection
from ecs_movement._maps.sprites import grid_round, hit_boxes
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._tiled.items import TiledItem
from ecs_movement._tiled.reader import read_tiled
from ecs_movement._walls.canvas import cells_touched
from ecs_movement._walls.outlines import Outlines, gathered, joined, overlapping, without
from ecs_movement._walls.shapes import placed
from ecs_movement._walls.view import MOST_CELLS

Index = int | slice | ArrayLike


class GridMap:
    """Square cells, each open or blocked. Everything outside the grid is blocked.

    It is indexed `blocked[row, column]`, with row 0 at the bottom, and `origin` is its lower left
    corner. `cost`, of the same shape, is what a unit of distance costs in each cell: paths avoid
    dear ground, but it slows nobody. `terrain` holds each cell's kind, from 0 to 255, for
    `Body.terrain`. All three arrays are copied. `projection` says how the map is drawn.

    Raises ValueError for a grid that is not 2D, is empty or is over 4,096 cells a side, and for a
    cost that is not positive and finite.
    """

    def __init__(
        self,
        blocked: ArrayLike,
        cell_size: float,
        *,
        origin: Iterable[float] = (0, 0),
        cost: ArrayLike | None = None,
        terrain: ArrayLike | None = None,
        projection: Projection | None = None,
    ) -> None:
        if not isinstance(projection, Projection | None):
            raise TypeError(refusal("GridMap.projection", "a Projection or None", projection))
        self._projection = projection or Projection()
        self._blocked = self._solid = _checked_cells(blocked)
        self._is_open = False  # So is everything outside the grid.
        self._keep_outlines(gathered([]))
        self._cell_size = positive("GridMap.cell_size", cell_size)
        self._origin = pair("GridMap.origin", origin)
        shape = self._blocked.shape
        self._cost = (
            None if cost is None else _costs("GridMap.cost", _of_shape("GridMap.cost", cost, shape))
        )
        self._terrain = (
            None
            if terrain is None
            else _kinds("GridMap.terrain", _of_shape("GridMap.terrain", terrain, shape))
        )
        corner = np.add(self._origin, np.multiply(self._blocked.shape[::-1], self._cell_size))
        furthest = float(np.abs([*self._origin, *corner]).max())
        if furthest > min(LARGEST, 1e9 * self._cell_size):
            raise ValueError(
                f"GridMap reaches {furthest:g} from zero: the limit is 1e12, or 1e9 cells of "
                f"size {self._cell_size:g}"
            )
        self._edits = 0
        self._log = EditLog(shape)
        self._find_cheapest()

    @classmethod
    def from_sprites(
        cls,
        walls: Iterable[Any],
        cell_size: float,
        *,
        bounds: tuple[float, float, float, float] | None = None,
        cost: ArrayLike | None = None,
    ) -> Self:
        """A map whose walls are the sprites' hit boxes.

        `bounds` is (left, bottom, right, top), and everything outside them is blocked. With none,
        the grid just holds the sprites, and the outside is open.
        """
        cell_size, outlines = positive("GridMap.cell_size", cell_size), hit_boxes(walls)
        shape, origin = grid_round(outlines, cell_size, bounds)
        grid = cls(np.zeros(shape, np.bool_), cell_size, origin=origin, cost=cost)
        grid._is_open = bounds is None
        return grid._with_walls(outlines)

    @classmethod
    def from_tiled(
        cls,
        tile_map: Any,
        layer: str | Iterable[str] | None = None,
        *,
        where: Callable[[TiledItem], object] | None = None,
        cost: ArrayLike | None = None,
        terrain: Mapping[str, int] | Callable[[TiledItem], int | None] | None = None,
        cell_size: float | None = None,
    ) -> Self:
        """A map whose walls are the tiles and shapes of a Tiled map.

        `tile_map` is the path of a map or a world, `{path: (x, y)}`, or an `arcade.TileMap`.
        `layer` names a layer or a group, or several, and `where(item)` picks among their tiles and
        objects. A shape blocks its own outline. A tile blocks its collision shapes, or its whole
        place if it has none. With neither argument, the walls are the tiles' collision shapes.
        `terrain` is `{layer name: kind}`, or a function of an item that gives a kind or None.

        Raises FileNotFoundError for a missing file, and ValueError for a damaged one, a layer that
        it lacks, or a map that is all walls or that a grid cannot represent.
        """
        read = read_tiled(tile_map, layer, where, terrain, cell_size, MOST_EDGES)
        grid = cls(read.solid, read.cell_size, origin=read.origin, cost=cost, terrain=read.kinds)
        grid._projection = Projection(*np.reshape(read.projection, (3, 2)) + 0.0)
        return grid._with_walls(read.outlines)

    def _with_walls(self, outlines: Outlines) -> Self:
        """For a new map. They are in world units."""
        check_size(outlines, self._cell_size, self._solid.shape)
        self._keep_outlines(fill_whole_cells(outlines, self._solid, self._origin, self._cell_size))
        if len(self._outlines.counts):
            touched = cells_touched(self._shapes, self._origin, self._cell_size, self._solid.shape)
            self._blocked = self._solid | touched
        return self

    def _keep_outlines(self, outlines: Outlines) -> None:
        self._outlines, self._shapes = outlines, placed(outlines)
        self._shape_order = np.arange(len(outlines.counts), dtype=np.int64)

    @property
    def blocked(self) -> NDArray[np.bool_]:
        """The cells that the level's walls touch, read-only. `set_blocked` changes them."""
        return _read_only(self._blocked)

    @property
    def cost(self) -> NDArray[np.float64] | None:
        """A read-only view of the costs, or None."""
        return None if self._cost is None else _read_only(self._cost)

    @property
    def terrain(self) -> NDArray[np.uint8] | None:
        """A read-only view of the kinds, or None if all are 0."""
        return None if self._terrain is None else _read_only(self._terrain)

    @property
    def cell_size(self) -> float:
        return self._cell_size

    @property
    def origin(self) -> tuple[float, float]:
        """The lower left corner of the cell in row 0, column 0."""
        return self._origin

    @property
    def projection(self) -> Projection:
        """Where the world is on the screen. The two differ on an isometric map."""
        return self._projection

    @property
    def edits(self) -> int:
        """How many times a cell has changed. Draw the map again when this does."""
        return self._edits

    def cell_at(self, point: Iterable[float]) -> tuple[int, int] | None:
        """The (row, column) that holds a point, or None if it is off the map."""
        x, y = pair("GridMap.cell_at point", point)
        row = int((y - self._origin[1]) // self._cell_size)
        column = int((x - self._origin[0]) // self._cell_size)
        height, width = self._blocked.shape
        return (row, column) if 0 <= row < height and 0 <= column < width else None

    @uninterrupted
    def set_blocked(self, row: Index, column: Index, value: ArrayLike = True) -> None:
        """Make cells solid, or clear whatever of the level's walls is in them.

        Only the units whose paths they touch take note. `row` and `column` are numbers, slices or
        arrays of indices, which select as in numpy, and `value` is one for all or one each. Raises
        ValueError, and changes nothing, for an index that is negative or out of range, or for a
        bad value.
        """
        values = _numbers("set_blocked value", value)
        if values.dtype.kind == "f" or (values != values.astype(np.bool_)).any():
            raise TypeError(refusal("set_blocked value", "True or False", value))
        rows, columns, new = self._select("set_blocked", row, column, values.astype(np.bool_))
        were_blocked = self._blocked[rows, columns]
        self._edit(self._solid, rows, columns, new, np.less)
        now = self._blocked[rows, columns] = self._solid[rows, columns]
        if len(self._outlines.counts) and (opened := were_blocked & ~now).any():
            self._cut_walls(rectangles_of(rows[opened], columns[opened]))

    def _cut_walls(self, boxes: list[Box]) -> None:
        origin, size, outlines = np.tile(self._origin, 2), self._cell_size, self._outlines
        cuts = np.array([(left, bottom, right, top) for bottom, top, left, right, _ in boxes])
        cuts, bounds = origin + size * cuts, outlines.bounds()
        near = overlapping(bounds, (*cuts[:, :2].min(axis=0), *cuts[:, 2:].max(axis=0)))
        if not near.any():
            return
        rest = reduce(without, map(tuple, cuts), outlines.picked(near))
        self._keep_outlines(joined([outlines.picked(~near), rest]))
        left, bottom, right, top = ((bounds[near] - origin) / size).T
        low, high = np.floor([bottom.min(), left.min()]), np.ceil([top.max(), right.max()])
        changed = Box(int(low[0]), int(high[0]), int(low[1]), int(high[1]), 1).grown(1)
        self._log.add([changed if self._is_open else changed.within(self._solid.shape)])
        self._edits += 1

    @uninterrupted
    def set_cost(self, row: Index, column: Index, value: ArrayLike) -> None:
        """Change the cost of cells, as `set_blocked` does. On a map with none, the rest cost 1."""
        values = _costs("set_cost value", _numbers("set_cost value", value))
        rows, columns, new = self._select("set_cost", row, column, values)
        if self._cost is None:
            self._cost = np.ones(self._blocked.shape)
        scale = self._scale()
        old, new = self._edit(self._cost, rows, columns, new, np.less)
        self._cheapest_cells += int(np.count_nonzero(new == self._cheapest))
        self._cheapest_cells -= int(np.count_nonzero(old == self._cheapest))
        if not self._cheapest_cells or (new < self._cheapest).any():
            self._find_cheapest()
        if scale != self._scale():
            self._log.add([whole(self._blocked.shape, RESCALED)])

    @uninterrupted
    def set_terrain(self, row: Index, column: Index, value: ArrayLike) -> None:
        """Change the kind of cells, as `set_blocked` does. On a map with none, the rest are 0."""
        values = _kinds("set_terrain value", _numbers("set_terrain value", value))
        rows, columns, new = self._select("set_terrain", row, column, values)
        if self._terrain is None:
            self._terrain = np.zeros(self._blocked.shape, np.uint8)
            self._log.add([whole(self._blocked.shape, RESCALED)])
        self._edit(self._terrain, rows, columns, new, np.not_equal)

    def _select(
        self, label: str, row: Any, column: Any, values: NDArray[Any]
    ) -> list[NDArray[Any]]:
        """The row, the column and the value of each cell."""
        height, width = self._blocked.shape
        rows = _indices(f"{label} row", row, height)
        columns = _indices(f"{label} column", column, width)
        if (isinstance(row, slice) and columns.ndim) or (isinstance(column, slice) and rows.ndim):
            rows, columns = rows.reshape(-1, 1), columns.reshape(1, -1)
        try:
            rows, columns = np.broadcast_arrays(rows, columns)
            return [each.ravel() for each in (rows, columns, np.broadcast_to(values, rows.shape))]
        except ValueError:
            shapes = f"{rows.shape}, {columns.shape} and {values.shape}"
            raise ValueError(
                f"{label}: rows, columns and values of shapes {shapes} do not match"
            ) from None

    def _edit(
        self, cells: NDArray[Any], rows: Ints, columns: Ints, new: Any, is_gain: Any
    ) -> tuple[Any, Any]:
        """Returns the old and the new value of each cell that changed."""
        old = cells[rows, columns]
        cells[rows, columns] = new
        changed = np.flatnonzero(cells[rows, columns] != old)
        if len(changed) > 1:  # A cell may have been named twice.
            changed = changed[
                np.unique((rows * MOST_CELLS + columns)[changed], return_index=True)[1]
            ]
        rows, columns, old = rows[changed], columns[changed], old[changed]
        new = cells[rows, columns]
        if len(changed):
            self._edits += len(changed)
            self._log.add(boxes_round(rows, columns, int(is_gain(new, old).any())))
        return old, new

    def _find_cheapest(self) -> None:
        self._cheapest, self._cheapest_cells = 1.0, self._blocked.size
        if self._cost is not None:
            self._cheapest = float(self._cost.min())
            self._cheapest_cells = int(np.count_nonzero(self._cost == self._cheapest))

    def _scale(self) -> float:
        """What costs are divided by, to make weights; 0 if they are all the same."""
        return self._cheapest if self._cheapest_cells < self._blocked.size else 0.0

    def __repr__(self) -> str:
        height, width = self._blocked.shape
        return f"<GridMap of {height} rows, {width} columns, cell size {self._cell_size:g}>"

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles hold the constructor's arguments, and the exact walls."""
        names = "blocked", "cell_size", "origin", "cost", "terrain", "projection"
        walls = (self._solid, self._is_open, *self._outlines)
        return {name: getattr(self, name) for name in names} | {"walls": walls}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        solid, is_open, *outlines = arguments.pop("walls")
        GridMap.__init__(self, **arguments)
        self._restore_walls(solid, is_open, Outlines(*outlines))

    def _restore_walls(self, solid: NDArray[np.bool_], is_open: bool, outlines: Outlines) -> None:
        self._solid, self._is_open = solid.copy(), is_open
        self._keep_outlines(outlines)


def _indices(label: str, value: Any, count: int) -> Ints:
    if isinstance(value, slice):
        return np.arange(count)[value]
    indices, wanted = _numbers(label, value), f"from 0 to {count - 1}"
    if indices.dtype.kind not in "iu" and indices.size:
        raise TypeError(refusal(label, f"a slice, or whole numbers {wanted}", value))
    if ((indices < 0) | (indices >= count)).any():
        raise ValueError(refusal(label, wanted, value))
    return indices.astype(np.int64)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _numbers(label: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(refusal(label, "rows of equal length", value)) from None
    if array.dtype.kind not in "bfiu":
        raise TypeError(refusal(label, "an array of booleans or numbers", value))
    return array


def _checked_cells(value: Any) -> NDArray[np.bool_]:
    cells = _numbers("GridMap.blocked", value)
    if cells.ndim != 2:
        raise ValueError(f"GridMap.blocked must be 2D, not of shape {cells.shape}")
    if cells.size == 0:
        raise ValueError(f"GridMap.blocked is empty: its shape is {cells.shape}")
    if max(cells.shape) > MOST_CELLS:
        raise ValueError(f"GridMap.blocked is over 4,096 cells a side: its shape is {cells.shape}")
    if cells.dtype.kind == "f" and np.isnan(cells).any():
        raise ValueError("GridMap.blocked must not hold NaN")
    return np.ascontiguousarray(cells != 0)


def _of_shape(label: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    given = _numbers(label, value)
    if given.shape != shape:
        raise ValueError(f"{label} must have the grid's shape, {shape}, not {given.shape}")
    return given


def _require(label: str, values: NDArray[Any], good: Any, wanted: str) -> None:
    if not good.all():
        place = [int(each) for each in np.unravel_index(good.argmin(), values.shape)]
        raise ValueError(refusal(f"{label}{place or ''}", wanted, values[tuple(place)].item()))


def _costs(label: str, given: NDArray[Any]) -> NDArray[np.float64]:
    cost = np.array(given, np.float64, order="C")
    _require(label, cost, (cost > 0.0) & np.isfinite(cost), "positive and finite")
    return cost


def _kinds(label: str, given: NDArray[Any]) -> NDArray[np.uint8]:
    good = (
        (given >= 0)
        & (given <= np.uint8(255))
        & (given == np.round(given) if given.dtype.kind == "f" else True)
    )
    _require(label, given, good, "a whole number from 0 to 255")
    return np.array(given, np.uint8, order="C")
