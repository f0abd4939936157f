"""The map's interface for kernels. Everything here is in world units."""

import math

import numpy as np

from ecs_movement._geometry.paths import Path, piece_of
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import new_rows
from ecs_movement._units.columns import Unit
from ecs_movement._walls.nodes import girth_of, grid_edge_towards, nearest_node, node_in_world
from ecs_movement._walls.sight import (
    LENIENCE,
    grid_cast,
    grid_fits,
    grid_nearest_wall,
    grid_share_seen,
    grid_slide,
)
from ecs_movement._walls.view import (
    MapView,
    MapViews,
    TerrainClass,
    grid_line_cost,
    grid_radius,
    grid_room,
    to_grid,
    to_world,
)

_CHORD_ANGLE = 0.2  # Arcs are checked as chords of this many radians.

NO_MAP = MapViews(
    np.zeros((0, 0), np.uint8),
    np.zeros((0, 0), np.float32),
    new_rows(TerrainClass, 1),
    0,
    0.0,
    0.0,
    1.0,
    0.0,
)


@inlined
def is_map(view: MapView) -> bool:
    """False in a world with no map, of which nothing else may be asked."""
    return len(view.clearance) > 0


@inlined
def room_at(view: MapView, x: float, y: float) -> float:
    """No wall is nearer than this. It is negative in a wall."""
    x, y = to_grid(view, x, y)
    return grid_room(view, x, y) * view.cell


@helper
def fits(view: MapView, x: float, y: float, radius: float) -> bool:
    """Whether a disc can stand here."""
    x, y = to_grid(view, x, y)
    return grid_fits(view, x, y, grid_radius(view, radius))


@inlined
def sees(view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float) -> bool:
    """Whether a disc can go straight from one point to another."""
    return share_seen(view, x, y, to_x, to_y, radius) == 1.0


@helper
def share_seen(view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float) -> float:
    """How much of that way it can go."""
    (x, y), (to_x, to_y) = to_grid(view, x, y), to_grid(view, to_x, to_y)
    return grid_share_seen(view, x, y, to_x, to_y, grid_radius(view, radius))


@helper
def cast(
    view: MapView, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float]:
    """The share of a move that a disc makes before it meets a wall, and that wall's normal."""
    (x, y), cell = to_grid(view, x, y), view.cell
    return grid_cast(view, x, y, dx / cell, dy / cell, grid_radius(view, radius))


@helper
def cast_ray(
    view: MapView, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float]:
    """As `cast`, for a disc of any size, down to none. The normal is zero if it meets no wall."""
    distance = length(dx, dy)
    if room_at(view, x, y) < 0.0:
        return (0.0, -dx / distance, -dy / distance) if distance > 0.0 else (0.0, 1.0, 0.0)
    share, normal_x, normal_y = cast(view, x, y, dx, dy, radius)
    approach = -(dx * normal_x + dy * normal_y)
    if share > 0.0 and approach > 1e-3 * distance:
        # A thin disc was cast wider. It stays a hair short, so that a bounce starts in the open.
        extra = (grid_radius(view, radius) - view.slack) * view.cell - radius
        share = min(share + max(extra, 0.0) / approach, 1.0)
    return share, normal_x, normal_y


@helper
def slide(
    view: MapView, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float, float]:
    """Make a move, sliding along walls. Returns its end, and the first wall's normal or zeros."""
    (x, y), cell = to_grid(view, x, y), view.cell
    x, y, normal_x, normal_y = grid_slide(
        view, x, y, dx / cell, dy / cell, grid_radius(view, radius)
    )
    x, y = to_world(view, x, y)
    return x, y, normal_x, normal_y


@helper
def nearest_wall(
    view: MapView, x: float, y: float, reach: float, past_x: float, past_y: float
) -> tuple[float, float, float]:
    """The distance to the nearest wall, up to `reach`, and the offset from it to the point.

    `past` is zero, or an offset that an earlier call gave: that wall's whole side is left out.
    """
    (x, y), cell = to_grid(view, x, y), view.cell
    distance, dx, dy = grid_nearest_wall(
        view, x, y, min(reach / cell, 1e4), past_x / cell, past_y / cell
    )
    return distance * cell, dx * cell, dy * cell


@helper
def is_narrow(view: MapView, x: float, y: float, width: float) -> bool:
    """Whether there are walls on both sides of a point, less than `width` apart."""
    one, dx, dy = nearest_wall(view, x, y, 0.5 * width, 0.0, 0.0)
    if dx == 0.0 and dy == 0.0:
        return False
    other, other_x, other_y = nearest_wall(view, x, y, width - one, dx, dy)
    return dx * other_x + dy * other_y < -0.5 * one * other


@helper
def line_cost(view: MapView, x: float, y: float, to_x: float, to_y: float) -> float:
    """The length of a line that stays on the map, weighted so that the cheapest ground counts 1."""
    (x, y), (to_x, to_y) = to_grid(view, x, y), to_grid(view, to_x, to_y)
    return grid_line_cost(view, x, y, to_x, to_y) * view.cell


@inlined
def lane_width(view: MapView, radius: float) -> float:
    """The width of the narrowest corridor that paths lead such a disc through."""
    return girth_of(grid_radius(view, radius)) * view.cell


@helper
def edge_towards(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float
) -> tuple[float, float]:
    """From a free point, the nearest to another that a disc gets by a straight, sliding move."""
    (x, y), aim = to_grid(view, x, y), to_grid(view, to_x, to_y)
    x, y = grid_edge_towards(view, x, y, aim[0], aim[1], grid_radius(view, radius))
    return (to_x, to_y) if x == aim[0] and y == aim[1] else to_world(view, x, y)


@helper
def nearest_free(
    view: MapView, x: float, y: float, radius: float, reach: float
) -> tuple[float, float]:
    """The nearest place for a disc. It is the point itself if there is none within `reach`."""
    if fits(view, x, y, radius):
        return x, y
    (at_x, at_y), girth = to_grid(view, x, y), girth_of(grid_radius(view, radius))
    reach = min(reach / view.cell + 1.0, 1e4)
    column, row, _ = nearest_node(view, at_x, at_y, girth, reach, view, 0.0)
    if column == 0:
        return x, y
    node_x, node_y = node_in_world(view, girth, column, row)
    return edge_towards(view, node_x, node_y, x, y, radius)


@inlined
def drive_along(
    view: MapView, unit: Unit, sense: float, radius: float, path: Path, distance: float
) -> tuple[float, float]:
    """How far a unit gets along arcs, backwards if `sense` is -1; inf if all the way.

    Also gives the sine of the angle at which it meets the wall.
    """
    dir_x, dir_y = sense * unit.heading_x, sense * unit.heading_y
    return drive_from(view, unit.x, unit.y, dir_x, dir_y, radius, path, distance)


@helper
def drive_from(
    view: MapView,
    x: float,
    y: float,
    dir_x: float,
    dir_y: float,
    radius: float,
    path: Path,
    distance: float,
) -> tuple[float, float]:
    driven, radius = 0.0, radius - min(LENIENCE * view.slack * view.cell, 0.5 * radius)
    for index in range(3):
        bend, piece = piece_of(path, index)
        piece = min(piece, distance - driven)
        if piece <= 0.0:
            continue
        chords = int(min(abs(bend) * piece / _CHORD_ANGLE, 64.0)) + 1
        sine, versine = sine_and_versine(0.5 * bend * piece / chords)
        chord = piece if bend == 0.0 else 2.0 * sine / bend
        for _ in range(chords):
            dir_x, dir_y = rotated(dir_x, dir_y, sine, versine)
            share, normal_x, normal_y = cast(view, x, y, chord * dir_x, chord * dir_y, radius)
            if share < 1.0:
                return driven + share * chord, -(dir_x * normal_x + dir_y * normal_y)
            x, y, driven = x + chord * dir_x, y + chord * dir_y, driven + piece / chords
            dir_x, dir_y = rotated(dir_x, dir_y, sine, versine)
    return math.inf, 0.0
