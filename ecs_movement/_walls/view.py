"""A map as kernels see it.

It has a border of blocked cells all round. Grid coordinates count cells from that border's lower
left corner. They are for the searches and for `sight.py`: all else asks `queries.py`.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import ByteGrid, Record, Rows

WeightGrid = Annotated[NDArray[np.float32], np.float32, 2]

MOST_CLEARANCE = 24  # An edit changes the clearance no further away than this.


class MapView(NamedTuple):
    clearance: ByteGrid  # Chebyshev distance to the nearest blocked cell: 0 in a wall.
    weights: WeightGrid  # Time times cost, over the least. Empty if all the ground costs the same.
    left: float
    bottom: float
    cell: float
    slack: float  # More than the rounding in a grid coordinate.


class TerrainClass(Record):
    """One class of body: those with one table of terrain."""

    weighted: bool
    digest: float  # Of that table. Unlike its number, this is the same after a load.


class MapViews(NamedTuple):
    """A Terrain for each class of body, one above the other. Class 0 goes on every kind."""

    clearances: ByteGrid
    weights: WeightGrid
    classes: Rows[TerrainClass]
    height: int
    left: float
    bottom: float
    cell: float
    slack: float


@inlined
def view_for(views: MapViews, terrain_class: int) -> MapView:
    terrain_class = terrain_class if terrain_class < len(views.classes) else 0
    start, stop = terrain_class * views.height, (terrain_class + 1) * views.height
    weights = views.weights[start : stop if views.classes[terrain_class].weighted else start]
    return MapView(
        views.clearances[start:stop], weights, views.left, views.bottom, views.cell, views.slack
    )


@inlined
def to_grid(view: MapView, x: float, y: float) -> tuple[float, float]:
    return (x - view.left) / view.cell, (y - view.bottom) / view.cell


@inlined
def to_world(view: MapView, x: float, y: float) -> tuple[float, float]:
    return view.left + x * view.cell, view.bottom + y * view.cell


@inlined
def grid_radius(view: MapView, radius: float) -> float:
    """A body in cells. One no bigger than the rounding could slip between diagonal walls."""
    return min(max(radius / view.cell, min(1e4 * view.slack, 0.25)), 1e4)


@inlined
def grid_room(view: MapView, x: float, y: float) -> float:
    """No wall is nearer than this. It is -1 in a wall, and off the map."""
    height, width = view.clearance.shape
    if 0.0 <= x < width and 0.0 <= y < height:
        return float(view.clearance[int(y), int(x)]) - 1.0
    return -1.0


@helper
def grid_line_cost(view: MapView, x: float, y: float, to_x: float, to_y: float) -> float:
    """The weighted length of a line that stays on the map."""
    dx, dy = to_x - x, to_y - y
    height, width = view.weights.shape
    if height == 0:
        return length(dx, dy)
    column, row = int(x), int(y)
    # The share of the line that crosses one cell, and the share at which it next leaves one.
    each_x, each_y = 1.0 / max(abs(dx), 1e-30), 1.0 / max(abs(dy), 1e-30)
    next_x = (x - column if dx < 0.0 else column + 1.0 - x) * each_x
    next_y = (y - row if dy < 0.0 else row + 1.0 - y) * each_y
    done = total = 0.0
    while done < 1.0:
        if not (0 <= column < width and 0 <= row < height):
            return math.inf
        until = min(next_x, next_y, 1.0)
        total += (until - done) * float(view.weights[row, column])
        done = until
        if next_x < next_y:
            column, next_x = column + (-1 if dx < 0.0 else 1), next_x + each_x
        else:
            row, next_y = row + (-1 if dy < 0.0 else 1), next_y + each_y
    return total * length(dx, dy)


@kernel
def measure_clearance(clearance: ByteGrid, bottom: int, top: int, left: int, right: int) -> None:
    """Work out a window afresh from its zeros and the cells round it, in two chamfer passes.

    The window must leave out the border. `top` and `right` are exclusive.
    """
    for row in range(bottom, top):
        for column in range(left, right):
            if clearance[row, column]:
                clearance[row, column] = MOST_CLEARANCE
    for step in (1, -1):
        row = bottom if step > 0 else top - 1
        while bottom <= row < top:
            here, before = clearance[row], clearance[row - step]
            column = left if step > 0 else right - 1
            last = int(here[column - step])
            while left <= column < right:
                beside = min(before[column - 1], before[column], before[column + 1])
                last = min(int(here[column]), min(last, int(beside)) + 1)
                here[column] = last
                column += step
            row += step
