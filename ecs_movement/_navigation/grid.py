"""GridMap: the level's walls and terrain."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_movement._navigation.outlines import MOST_CELLS, cover, outline_of, read_tiled
from ecs_movement._navigation.terrain import MOST_CLEARANCE, Terrain, measure_clearance
from ecs_movement._store.checks import LARGEST, flag, integer_in, pair, positive, refusal

_MOST_WEIGHT = 1e6  # Ground dearer than this many times the cheapest counts as this.


class GridMap:
    """Square cells, each open or blocked. Everything outside the grid is blocked.

    It is indexed `blocked[row, column]`, with row 0 at the bottom, and `origin` is its lower left
    corner. `cost`, of the same shape, is what a unit of distance costs in each cell: paths avoid
    dear ground, but it slows nobody. Both arrays are copied.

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
    ) -> None:
        self._blocked = _checked_cells(blocked)
        self._cell_size = positive("GridMap.cell_size", cell_size)
        self._origin = pair("GridMap.origin", origin)
        self._cost = None if cost is None else _checked_cost(cost, self._blocked.shape)
        corner = np.add(self._origin, np.multiply(self._blocked.shape[::-1], self._cell_size))
        furthest = float(np.abs([*self._origin, *corner]).max())
        if furthest > min(LARGEST, 1e9 * self._cell_size):
            raise ValueError(
                f"GridMap reaches {furthest:g} from zero: the limit is 1e12, or 1e9 cells of "
                f"size {self._cell_size:g}"
            )
        self._slack = 1e-11 + 1e-15 * furthest / self._cell_size
        self._edits = 0
        self._terrain: Terrain | None = None
        self._unmeasured: list[tuple[int, int]] = []  # Edits that the terrain lacks.

    @classmethod
    def from_sprites(
        cls,
        walls: Iterable[Any],
        cell_size: float,
        *,
        bounds: tuple[float, float, float, float] | None = None,
        cost: ArrayLike | None = None,
    ) -> Self:
        """Block every cell that a sprite's hit box overlaps.

        `bounds` is (left, bottom, right, top). By default the map just holds the sprites, so give
        it unless walls surround the level.
        """
        cell_size = positive("GridMap.cell_size", cell_size)
        if not isinstance(walls, Iterable):
            raise TypeError(refusal("GridMap.from_sprites walls", "a list of sprites", walls))
        blocked, origin = cover([outline_of(wall) for wall in walls], cell_size, bounds)
        return cls(blocked, cell_size, origin=origin, cost=cost)

    @classmethod
    def from_tiled(cls, tile_map: Any, layer: str, *, cost: ArrayLike | None = None) -> Self:
        """A cell for each tile of an `arcade.TileMap`, blocked where the layer has something.

        The map's scaling and offset are kept. Raises ValueError for a layer that it lacks.
        """
        outlines, cell_size, bounds = read_tiled(tile_map, layer)
        blocked, origin = cover(outlines, cell_size, bounds)
        return cls(blocked, cell_size, origin=origin, cost=cost)

    @property
    def blocked(self) -> NDArray[np.bool_]:
        """A read-only view of the cells. `set_blocked` changes them."""
        return _read_only(self._blocked)

    @property
    def cost(self) -> NDArray[np.float64] | None:
        """A read-only view of the costs, or None."""
        return None if self._cost is None else _read_only(self._cost)

    @property
    def cell_size(self) -> float:
        return self._cell_size

    @property
    def origin(self) -> tuple[float, float]:
        """The lower left corner of the cell in row 0, column 0."""
        return self._origin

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

    def set_blocked(self, row: int, column: int, value: bool = True) -> None:
        """Block or open a cell. Units under way take note. ValueError if it is out of range."""
        height, width = self._blocked.shape
        row = integer_in(0, height - 1, f"from 0 to {height - 1}")("set_blocked row", row)
        column = integer_in(0, width - 1, f"from 0 to {width - 1}")("set_blocked column", column)
        if not (isinstance(value, int | np.integer) and value in (0, 1)):
            flag("set_blocked value", value)
        if self._blocked[row, column] != value:
            self._blocked[row, column] = value
            self._edits += 1
            if self._terrain is not None:
                self._unmeasured.append((row + 1, column + 1))
                if len(self._unmeasured) * MOST_CLEARANCE * MOST_CLEARANCE > self._blocked.size:
                    self._terrain, self._unmeasured = None, []  # Quicker to start again.

    def __repr__(self) -> str:
        height, width = self._blocked.shape
        return f"<GridMap of {height} rows, {width} columns, cell size {self._cell_size:g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._blocked, self._cell_size, self._origin, self._cost)

    def _measured(self) -> Terrain:
        """The map as kernels see it, with every edit so far."""
        height, width = self._blocked.shape
        if self._terrain is None:
            clearance = np.pad(~self._blocked, 1).view(np.uint8)
            measure_clearance(clearance, 1, height + 1, 1, width + 1)
            left, bottom = (each - self._cell_size for each in self._origin)
            weights = _weights(self._cost)
            self._terrain = Terrain(clearance, weights, left, bottom, self._cell_size, self._slack)
        while self._unmeasured:
            row, column = self._unmeasured.pop()
            self._terrain.clearance[row, column] = not self._blocked[row - 1, column - 1]
            measure_clearance(self._terrain.clearance, *_near(row, height), *_near(column, width))
        return self._terrain


def _rebuild(
    kind: type[GridMap], blocked: Any, cell_size: float, origin: Any, cost: Any
) -> GridMap:
    return kind(blocked, cell_size, origin=origin, cost=cost)


def _near(index: int, count: int) -> tuple[int, int]:
    return max(index - MOST_CLEARANCE, 1), min(index + MOST_CLEARANCE, count) + 1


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


def _checked_cost(value: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    given = _numbers("GridMap.cost", value)
    if given.shape != shape:
        raise ValueError(f"GridMap.cost must have the grid's shape, {shape}, not {given.shape}")
    cost = np.array(given, np.float64, order="C")
    good = (cost > 0.0) & np.isfinite(cost)
    if not good.all():
        row, column = divmod(int(good.argmin()), shape[1])
        label = f"GridMap.cost[{row}, {column}]"
        raise ValueError(refusal(label, "positive and finite", float(cost[row, column])))
    return cost


def _weights(cost: NDArray[np.float64] | None) -> NDArray[np.float32]:
    if cost is None or cost.min() == cost.max():
        return np.zeros((0, 0), np.float32)
    with np.errstate(over="ignore"):
        return np.pad(np.minimum(cost / cost.min(), _MOST_WEIGHT).astype(np.float32), 1, "edge")
