"""The map's interface for kernels. Everything here is in world units."""

import math

from ecs_movement._geometry.paths import Path, piece_of
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._units.columns import Collider, Unit
from ecs_movement._walls.free_places import nearest_place
from ecs_movement._walls.sight import (
    LENIENCE,
    Hit,
    grid_cast,
    grid_fits,
    grid_nearest_wall,
    grid_slide,
    lenient,
)
from ecs_movement._walls.view import (
    ANY_THAT_MOVES,
    MapView,
    grid_line_cost,
    grid_radius,
    grid_room,
    has_shapes,
    to_grid,
    to_world,
    view_for,
)

_CHORD_ANGLE = 0.2  # Arcs are checked as chords of this many radians.
_MOST_RADII_IN_A_CELL = 4.0


@inlined
def is_map(view: MapView) -> bool:
    """False in a world with no walls, of which nothing else may be asked."""
    return view.height > 0


@inlined
def solid_radius(collider: Collider) -> float:
    """The radius that walls stop, or 0. An anchor with no body is stopped as its members are."""
    if collider.radius > 0.0:
        return 0.0 if collider.flying else collider.radius
    return collider.path_radius


@inlined
def view_to_plan(view: MapView, collider: Collider) -> MapView:
    """A body that carries an Obstacle plans round none that moves, so all such share a graph."""
    return view_for(view, collider.terrain_class, ANY_THAT_MOVES if collider.chain else 0)


@inlined
def view_to_move(view: MapView, collider: Collider) -> MapView:
    """What stops a body: every wall but those of its own chain."""
    return view_for(view, collider.terrain_class, collider.chain)


@inlined
def detail_size(view: MapView, radius: float) -> float:
    """The scale of a body's manoeuvres: a cell, unless cells are much larger than it is."""
    return (
        min(view.cell, max(_MOST_RADII_IN_A_CELL * radius, 0.01 * view.cell))
        if has_shapes(view)
        else view.cell
    )


@inlined
def room_at(view: MapView, x: float, y: float) -> float:
    """No wall is nearer than this."""
    x, y = to_grid(view, x, y)
    return grid_room(view, x, y) * view.cell


@helper
def is_in_wall(view: MapView, x: float, y: float) -> bool:
    """Or right on its outline, which may be where two shapes join."""
    x, y = to_grid(view, x, y)
    return grid_nearest_wall(view, x, y, view.slack, 0.0, 0.0)[0] < 0.01 * view.slack


@inlined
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
    return grid_cast(view, x, y, to_x - x, to_y - y, lenient(view, grid_radius(view, radius)))[0]


@helper
def cast(view: MapView, x: float, y: float, dx: float, dy: float, radius: float) -> Hit:
    """The share of a move that a disc makes before it meets a wall, and its normal and owner."""
    (x, y), cell = to_grid(view, x, y), view.cell
    return grid_cast(view, x, y, dx / cell, dy / cell, grid_radius(view, radius))


@helper
def cast_ray(view: MapView, x: float, y: float, dx: float, dy: float, radius: float) -> Hit:
    """As `cast`, for a disc of any size, down to none. The normal is zero if it meets no wall."""
    distance = length(dx, dy)
    if distance == 0.0:
        return (0.0, 1.0, 0.0, 0) if is_in_wall(view, x, y) else (1.0, 0.0, 0.0, 0)
    share, normal_x, normal_y, owner = cast(view, x, y, dx, dy, radius)
    approach = -(dx * normal_x + dy * normal_y)
    if share > 0.0 and approach > 1e-3 * distance:
        # A thin disc was cast wider. It stays a hair short, so that a bounce starts in the open.
        extra = (grid_radius(view, radius) - view.slack) * view.cell - radius
        share = min(share + max(extra, 0.0) / approach, 1.0)
    return share, normal_x, normal_y, owner


@helper
def is_hidden(view: MapView, x: float, y: float, to_x: float, to_y: float, entity: int) -> bool:
    """Whether a wall lies between two points. The line ends where it meets the entity's own."""
    _, normal_x, normal_y, owner = cast_ray(view, x, y, to_x - x, to_y - y, 0.0)
    return (normal_x != 0.0 or normal_y != 0.0) and owner != entity


@helper
def slide(
    view: MapView,
    x: float,
    y: float,
    dx: float,
    dy: float,
    radius: float,
    want: tuple[float, float],
) -> tuple[float, float, Hit]:
    """Make a move, sliding along walls but never against `want`. Returns its end and first Hit."""
    (at_x, at_y), cell = to_grid(view, x, y), view.cell
    to_x, to_y, hit = grid_slide(
        view, at_x, at_y, dx / cell, dy / cell, grid_radius(view, radius), want
    )
    if to_x != at_x or to_y != at_y:  # Or the rounding alone would move it.
        x, y = to_world(view, to_x, to_y)
    return x, y, hit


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
    """The length of a line, weighted so that the cheapest ground counts 1."""
    (x, y), (to_x, to_y) = to_grid(view, x, y), to_grid(view, to_x, to_y)
    return grid_line_cost(view, x, y, to_x, to_y) * view.cell


@helper
def edge_towards(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float
) -> tuple[float, float]:
    """From a free point, the nearest to another that a disc gets by a straight, sliding move."""
    if sees(view, x, y, to_x, to_y, radius):
        return to_x, to_y
    end_x, end_y, hit = slide(view, x, y, to_x - x, to_y - y, radius, (0.0, 0.0))
    if sees(view, x, y, end_x, end_y, radius):
        return end_x, end_y
    return x + hit[0] * (to_x - x), y + hit[0] * (to_y - y)


@helper
def free_place(
    view: MapView, walls: MapView, x: float, y: float, radius: float, reach: float, in_sight: bool
) -> tuple[float, float, int]:
    """The nearest place for a disc, or NaNs if there is none within `reach`, and the steps taken.

    With `in_sight`, only a place that no `walls` hide from the point will do.
    """
    at_x, at_y = to_grid(view, x, y)
    to_x, to_y, steps = nearest_place(
        view, walls, at_x, at_y, grid_radius(view, radius), reach / view.cell, in_sight
    )
    if to_x != at_x or to_y != at_y:
        x, y = to_world(view, to_x, to_y)
    return x, y, steps


@inlined
def nearest_free(
    view: MapView, x: float, y: float, radius: float, reach: float
) -> tuple[float, float]:
    """The nearest place for a disc. It is the point itself if there is none within `reach`."""
    to_x, to_y, _ = free_place(view, view, x, y, radius, reach + view.cell, False)
    return (x, y) if math.isnan(to_x) else (to_x, to_y)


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
            share, normal_x, normal_y, _ = cast(view, x, y, chord * dir_x, chord * dir_y, radius)
            if share < 1.0:
                return driven + share * chord, -(dir_x * normal_x + dir_y * normal_y)
            x, y, driven = x + chord * dir_x, y + chord * dir_y, driven + piece / chords
            dir_x, dir_y = rotated(dir_x, dir_y, sine, versine)
    return math.inf, 0.0
