"""A map as kernels see it: solid cells, and in the other cells the pieces of exact walls.

Grid coordinates count cells from the lower left corner of its arrays. They are for `_walls` and
`_search`: all else asks `queries.py`, in world units.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import ByteGrid, Int32, Record, Rows, new_rows

KINDS = 256  # Of terrain.
MOST_CELLS = 4096  # A side.
MOST_WEIGHT = 1e6  # Ground dearer than this many times the cheapest counts as this.

# What `MapView.cells` holds. A greater value is one more than the distance, in rows or columns, to
# the nearest cell that holds one of these two.
SOLID = 0
MIXED = 1  # A wall may touch it, so look closer.
MOST_CLEARANCE = 25  # An edit changes the values no further away than this.

ANY_THAT_MOVES = -1  # As `MapView.ignores`.

CostGrid = Annotated[NDArray[np.float32], np.float32, 2]
IndexGrid = Annotated[NDArray[np.int32], np.int32, 2]
PerKind = Annotated[NDArray[np.float64], (np.float64, KINDS)]


class Piece(Record):
    """One edge of a shape, as listed in a cell that it touches: a segment with a radius."""

    ax: float
    ay: float
    bx: float
    by: float
    radius: float
    owner: int  # The Obstacle's entity; 0 for the level.
    chain: int  # The root of the attachments that the owner is part of, if they may have a Body.
    serial: int  # The same for one shape's pieces, which come together in a list.
    next: Int32  # 0 ends the list.
    moves: bool  # It travels with that chain.
    filled: bool  # The shape has an inside,
    holds_probe: bool  # which holds the cell's probe point. Only one of its pieces says so.


class TerrainClass(Record):
    """All the bodies that have one table of terrain."""

    speeds: PerKind  # Shares of Speed. At 0 the kind is a wall.
    slowness: PerKind  # The time that each kind takes, over the quickest's.
    weighted: bool  # Some ground costs it more than other ground.
    plane: int  # Of `MapView.cells`. In it, the kinds that are walls to the class are solid.
    digest: float  # Of the table. Unlike the class's number, this is the same after a load.


class MapView(NamedTuple):
    cells: ByteGrid  # Planes, one above the other. The first has only the true walls.
    kinds: ByteGrid  # Of terrain. Empty if all are 0.
    heads: IndexGrid  # The first piece in each cell, or 0.
    pieces: Rows[Piece]
    costs: CostGrid  # Over the least. Empty if all the ground costs the same.
    classes: Rows[TerrainClass]
    height: int  # Of one plane; 0 in a world with no walls.
    left: float
    bottom: float
    cell: float
    slack: float  # More than the rounding in a grid coordinate.
    is_open: bool  # So is everything outside the arrays. Otherwise their border is solid.

    # `view_for` sets these. As they stand, they suit a ray, or a body that goes on any kind.
    number: int  # Of the class.
    plane: int  # The first row of the plane of cells that it reads.
    weighted: bool
    ignores: int  # The chain or the entity whose walls do not count; ANY_THAT_MOVES; or 0.


NO_MAP = MapView(
    np.zeros((0, 0), np.uint8),
    np.zeros((0, 0), np.uint8),
    np.zeros((0, 0), np.int32),
    new_rows(Piece, 1),
    np.zeros((0, 0), np.float32),
    new_rows(TerrainClass, 1),
    *(0, 0.0, 0.0, 1.0, 0.0, True, 0, 0, False, 0),
)


@inlined
def view_for(view: MapView, terrain_class: int, ignores: int) -> MapView:
    """From the world's own view, the map as one class of body finds it."""
    number = terrain_class if terrain_class < len(view.classes) else 0
    own = view.classes[number]
    return MapView(
        view.cells,
        view.kinds,
        view.heads,
        view.pieces,
        view.costs,
        view.classes,
        view.height,
        view.left,
        view.bottom,
        view.cell,
        view.slack,
        view.is_open and not (own.plane and own.speeds[0] == 0.0),  # Kind 0 lies outside.
        int(number),
        int(own.plane) * view.height,
        bool(own.weighted),
        ignores,
    )


@inlined
def to_grid(view: MapView, x: float, y: float) -> tuple[float, float]:
    return (x - view.left) / view.cell, (y - view.bottom) / view.cell


@inlined
def to_world(view: MapView, x: float, y: float) -> tuple[float, float]:
    return view.left + x * view.cell, view.bottom + y * view.cell


@inlined
def grid_radius(view: MapView, radius: float) -> float:
    """A body in cells. One no bigger than the rounding could slip between walls that touch."""
    return min(max(radius / view.cell, min(1e4 * view.slack, 0.25)), 1e4)


@inlined
def has_shapes(view: MapView) -> bool:
    return len(view.heads) > 0


@inlined
def is_on_grid(view: MapView, x: float, y: float) -> bool:
    return 0.0 <= x < view.cells.shape[1] and 0.0 <= y < view.height


@inlined
def cell_value(view: MapView, column: int, row: int) -> int:
    """For a cell of the arrays."""
    return int(view.cells[np.uint64(view.plane + row), np.uint64(column)])  # Unsigned is quicker.


@inlined
def is_solid(view: MapView, column: int, row: int) -> bool:
    """For any cell."""
    if 0 <= column < view.cells.shape[1] and 0 <= row < view.height:
        return cell_value(view, column, row) == SOLID
    return not view.is_open


@inlined
def kind_at(view: MapView, column: int, row: int) -> int:
    return int(view.kinds[row, column]) if len(view.kinds) else 0


@inlined
def first_piece(view: MapView, column: int, row: int) -> int:
    return int(view.heads[row, column]) if has_shapes(view) else 0


@inlined
def counts(view: MapView, piece: Piece) -> bool:
    if view.ignores == ANY_THAT_MOVES:
        return not piece.moves
    return view.ignores == 0 or (piece.chain != view.ignores and piece.owner != view.ignores)


@inlined
def grid_room(view: MapView, x: float, y: float) -> float:
    """No wall is nearer than this. It is -1 in a solid cell, and off a map that is closed."""
    if is_on_grid(view, x, y):
        value = cell_value(view, int(x), int(y))
        return value - 1.0 - (value > MIXED)
    return max(-x, x - view.cells.shape[1], -y, y - view.height) if view.is_open else -1.0


@inlined
def weight_at(view: MapView, column: int, row: int) -> float:
    """Time times cost, over the least. Off the arrays it is as on their border."""
    column, row = min(max(column, 0), view.cells.shape[1] - 1), min(max(row, 0), view.height - 1)
    weight = float(view.classes[view.number].slowness[kind_at(view, column, row)])
    return min(weight * float(view.costs[row, column]), MOST_WEIGHT) if len(view.costs) else weight


@helper
def grid_line_cost(view: MapView, x: float, y: float, to_x: float, to_y: float) -> float:
    """The weighted length of a line."""
    dx, dy = to_x - x, to_y - y
    if not view.weighted:
        return length(dx, dy)
    width, height = view.cells.shape[1], view.height
    column, row = int(min(max(x, 0.0), width - 1.0)), int(min(max(y, 0.0), height - 1.0))
    done = total = 0.0
    while done < 1.0:
        next_x, next_y = _leaving(x, dx, column, width), _leaving(y, dy, row, height)
        until = min(next_x, next_y, 1.0)
        total += (until - done) * weight_at(view, column, row)
        done = until
        if next_x < next_y:
            column += -1 if dx < 0.0 else 1
        else:
            row += -1 if dy < 0.0 else 1
    return total * length(dx, dy)


@inlined
def _leaving(start: float, change: float, index: int, count: int) -> float:
    """The share of a line at which it leaves a row or a column. The outermost have no end."""
    side = index + (change > 0.0)
    return (side - start) / change if change != 0.0 and 0 < side < count else math.inf
