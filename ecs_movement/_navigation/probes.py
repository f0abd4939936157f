"""Questions that other features' kernels ask of the map, in world coordinates."""

import numpy as np

from ecs_movement._navigation.nodes import edge_towards, girth_of, nearest_node, node_point
from ecs_movement._navigation.sight import cast, fits
from ecs_movement._navigation.terrain import Terrain, grid_radius, to_grid, to_world
from ecs_movement._store.compiled import helper

_ANYWHERE = np.zeros((0, 0), np.int64)


@helper
def has_room(terrain: Terrain, x: float, y: float, radius: float) -> bool:
    """Whether a body can stand here."""
    x, y = to_grid(terrain, x, y)
    return fits(terrain, x, y, grid_radius(terrain, radius))


@helper
def free_share(terrain: Terrain, x: float, y: float, dx: float, dy: float, radius: float) -> float:
    """How much of a straight move a body makes before a wall stops it, from 0 to 1."""
    x, y = to_grid(terrain, x, y)
    radius = grid_radius(terrain, radius)
    return cast(terrain, x, y, dx / terrain.cell, dy / terrain.cell, radius)[0]


@helper
def nearest_free(
    terrain: Terrain, x: float, y: float, radius: float, reach: float
) -> tuple[float, float]:
    """The nearest place for a body. It is the point itself if there is none within `reach`."""
    at_x, at_y = to_grid(terrain, x, y)
    radius = grid_radius(terrain, radius)
    if fits(terrain, at_x, at_y, radius):
        return x, y
    girth, reach = girth_of(radius), min(reach / terrain.cell + 1.0, 1e4)
    column, row, _ = nearest_node(terrain, at_x, at_y, girth, reach, 0.0, _ANYWHERE)
    if column == 0:
        return x, y
    node_x, node_y = node_point(girth, column, row)
    at_x, at_y = edge_towards(terrain, node_x, node_y, at_x, at_y, radius)
    return to_world(terrain, at_x, at_y)
