"""The points between which searches step.

A body's girth is the width, in whole cells, of the narrowest corridor that it fits. Its nodes lie
down the middle of such corridors: at cell centres for an odd girth, and at corners for an even one.
"""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._walls.sight import grid_fits, grid_sees, grid_slide
from ecs_movement._walls.view import MOST_CLEARANCE, MapView, grid_radius, to_grid, to_world

ANY_DISTANCE = 16384.0  # In cells: further than any map is wide.

_FAR_OFF = 512.0  # A point further off the map than this counts as this far, in its direction.
_MOST_STEPS = 1_000_000


@inlined
def girth_of(radius: float) -> int:
    return max(math.ceil(2.0 * radius - 1e-10), 1)


@inlined
def steps_to_fit(girth: int) -> int:
    """What it costs to see whether a node has room."""
    return (girth >> 1) * (1 + girth // MOST_CLEARANCE)


@inlined
def node_point(girth: int, column: int, row: int) -> tuple[float, float]:
    offset = 0.5 * (girth & 1)
    return column + offset, row + offset


@inlined
def node_in_world(view: MapView, girth: int, column: int, row: int) -> tuple[float, float]:
    x, y = node_point(girth, column, row)
    return to_world(view, x, y)


@inlined
def node_weight(view: MapView, girth: int, column: int, row: int) -> float:
    """Only for a terrain that has weights."""
    weights = view.weights
    if girth & 1:
        return float(weights[row, column])
    below = float(weights[row - 1, column - 1]) + float(weights[row - 1, column])
    return 0.25 * (below + float(weights[row, column - 1]) + float(weights[row, column]))


@inlined
def is_plainly_open(clearance: int, girth: int) -> bool:
    return 2 * clearance > girth + 1 - (girth & 1)


@helper
def joining_node(view: MapView, x: float, y: float, radius: float) -> tuple[int, int, int]:
    """The node by which a body at a free point, in world units, joins the grid."""
    (x, y), radius = to_grid(view, x, y), grid_radius(view, radius)
    girth = girth_of(radius)
    return nearest_node(view, x, y, girth, girth + 2.0, view, radius)


@helper
def nearest_node(
    view: MapView, x: float, y: float, girth: int, reach: float, walls: MapView, sight: float
) -> tuple[int, int, int]:
    """The nearest node with room for this girth, as column and row, and the steps that took.

    The column is 0 if there is none within `reach` cells. With a `sight` above 0, a disc of that
    radius must be able to go straight to it among `walls`.
    """
    height, width = view.clearance.shape
    if girth > min(height, width) - 2:
        return 0, 0, 1
    inset = 1.0 + 0.5 * girth
    on_x, on_y = min(max(x, inset), width - inset), min(max(y, inset), height - inset)
    scale = _FAR_OFF / max(length(on_x - x, on_y - y), _FAR_OFF)
    off_x, off_y = scale * (on_x - x), scale * (on_y - y)
    shift = 0.5 - 0.5 * (girth & 1)
    centre_column, centre_row = int(on_x + shift), int(on_y + shift)
    pitch = 1 + girth // 16  # A giant need not be placed to the cell.
    least_clearance = min(max(girth // 3, 1), MOST_CLEARANCE)
    best, best_column, best_row, looked, steps = math.inf, 0, 0, 0, 1
    for ring in range(0, min(int(reach), max(height, width)) + 1, pitch):
        if (ring > 0 and (ring - 0.5) * (ring - 0.5) >= best) or steps > _MOST_STEPS:
            break
        for row in range(centre_row - ring, min(centre_row + ring + 1, height), pitch):
            column = centre_column - ring
            stride = pitch if abs(row - centre_row) == ring else 2 * ring
            while row > 0 and column <= min(centre_column + ring, width - 1):
                looked += 1
                if column > 0 and view.clearance[row, column] >= least_clearance:
                    node_x, node_y = node_point(girth, column, row)
                    dx, dy = node_x - on_x, node_y - on_y
                    # The squared distance, less the part that all nodes share.
                    far = dx * (dx + 2.0 * off_x) + dy * (dy + 2.0 * off_y)
                    if far < best:
                        steps += 1 + steps_to_fit(girth)
                        if grid_fits(view, node_x, node_y, 0.5 * girth) and (
                            sight <= 0.0 or grid_sees(walls, x, y, node_x, node_y, sight)
                        ):
                            best, best_column, best_row = far, column, row
                column += stride
    return best_column, best_row, steps + looked // 8


@helper
def grid_edge_towards(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float
) -> tuple[float, float]:
    """From a free point, the nearest to another that a disc gets by a straight, sliding move."""
    end_x, end_y, normal_x, normal_y = grid_slide(view, x, y, to_x - x, to_y - y, radius)
    # A goal that touches a wall stops the move by a rounding error, which sight forgives.
    if (normal_x == 0.0 and normal_y == 0.0) or grid_sees(view, x, y, to_x, to_y, radius):
        return to_x, to_y
    if grid_sees(view, x, y, end_x, end_y, radius):
        return end_x, end_y
    return x, y
