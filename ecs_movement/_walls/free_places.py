"""The nearest place where a disc fits, in grid coordinates.

That place touches a wall, so it lies on some wall's outline, grown by the disc's radius: a segment
beside an edge, or a circle round a corner. Each of those is followed from its nearest point, both
ways, for as long as other walls are in the way.
"""

import math

from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record, scratch
from ecs_movement._walls.sight import grid_fits, grid_nearest_wall, grid_sees, lenient
from ecs_movement._walls.view import (
    MIXED,
    SOLID,
    MapView,
    cell_value,
    counts,
    first_piece,
    is_solid,
)

_MOST_STEPS = 1_000_000
_FAR_OFF = 512.0  # A point further off the map than this counts as this far, in its direction.
_PINPOINT = 1e-3  # The radius of a line of sight.
_LEAST_STRIDE = 0.05  # Along an outline where it is buried or hidden, or a radius if that is more.
_LONGEST_WALK = 1.5  # Each way. An outline is followed again from each cell that it touches.


_HALVINGS = 12  # To find where an outline comes free.

# A point and a direction, then 0 for a line, or the radius of a circle round that point.
Curve = tuple[float, float, float, float, float]


class _Query(Record):
    x: float
    y: float
    radius: float
    in_sight: bool
    best: float  # The distance to the best place so far,
    best_x: float  # and that place.
    best_y: float
    steps: int


@helper
def nearest_place(
    view: MapView, walls: MapView, x: float, y: float, radius: float, reach: float, in_sight: bool
) -> tuple[float, float, int]:
    """The place, or NaNs if there is none within `reach`, and the steps that the search took.

    With `in_sight`, only a place that no `walls` hide from the point will do.
    """
    if grid_fits(view, x, y, radius):
        return x, y, 1
    height, width = view.height, view.cells.shape[1]
    if not view.is_open and 2.0 * lenient(view, radius) > min(height, width) - 2:
        return math.nan, math.nan, 1
    on_x, on_y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    off_map = length(x - on_x, y - on_y)
    scale = _FAR_OFF / max(off_map, _FAR_OFF)
    query, off_map = scratch(_Query), off_map * scale
    query.x, query.y = on_x + scale * (x - on_x), on_y + scale * (y - on_y)
    query.radius, query.in_sight, query.steps = radius, in_sight, 1
    query.best, query.best_x, query.best_y = reach, math.nan, math.nan
    centre_column, centre_row, looked = int(on_x), int(on_y), 0
    for ring in range(max(height, width)):
        nearest = length(max(ring - 1.0, 0.0), off_map) - radius
        if nearest >= query.best or query.steps > _MOST_STEPS:
            break
        for row in range(max(centre_row - ring, 0), min(centre_row + ring + 1, height)):
            stride = 1 if abs(row - centre_row) == ring else 2 * ring
            for column in range(centre_column - ring, centre_column + ring + 1, stride):
                looked += 1
                if 0 <= column < width and cell_value(view, column, row) <= MIXED:
                    _try_cell(view, walls, query, column, row)
    return query.best_x, query.best_y, query.steps + looked // 8


@inlined
def _try_cell(view: MapView, walls: MapView, query: _Query, column: int, row: int) -> None:
    x, y, radius = column + 0.5, row + 0.5, query.radius
    if cell_value(view, column, row) == SOLID:
        for out_x, out_y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            if not is_solid(view, column + out_x, row + out_y):
                at_x, at_y = x + (0.5 + radius) * out_x, y + (0.5 + radius) * out_y
                _try_side(
                    view, walls, query, (at_x, at_y, float(-out_y), float(out_x), 0.0), -0.5, 0.5
                )
                if not is_solid(view, column - out_y, row + out_x):
                    at_x, at_y = x + 0.5 * (out_x - out_y), y + 0.5 * (out_y + out_x)
                    _try_circle(view, walls, query, at_x, at_y, radius, x, y)
        return
    index = first_piece(view, column, row)
    while index:
        piece = view.pieces[index]
        index, reach = piece.next, radius + piece.radius
        if not counts(view, piece):
            continue
        size = length(piece.bx - piece.ax, piece.by - piece.ay)
        for end_x, end_y in ((piece.ax, piece.ay), (piece.bx, piece.by)):
            if max(abs(end_x - x), abs(end_y - y)) <= 0.5 + piece.radius + _PINPOINT:
                _try_circle(view, walls, query, end_x, end_y, reach, x, y)
            if size == 0.0:
                break
        for side in range(2 if size > 0.0 else 0):
            way_x, way_y = (piece.bx - piece.ax) / size, (piece.by - piece.ay) / size
            out = reach if side else -reach
            middle = (x - piece.ax) * way_x + (y - piece.ay) * way_y
            first, last = max(middle - 0.71, 0.0), min(middle + 0.71, size)
            at_x, at_y = piece.ax - out * way_y, piece.ay + out * way_x
            _try_side(view, walls, query, (at_x, at_y, way_x, way_y, 0.0), first, last)


@helper
def _try_circle(
    view: MapView,
    walls: MapView,
    query: _Query,
    x: float,
    y: float,
    radius: float,
    cell_x: float,
    cell_y: float,
) -> None:
    """All of a small circle. Of a large one, the part by a cell."""
    dx, dy, walk = query.x - x, query.y - y, math.pi * radius
    if abs(length(dx, dy) - radius) >= query.best:
        return
    if radius - query.radius > _LONGEST_WALK:
        walk = _LONGEST_WALK * radius / (radius - query.radius)
        by_cell = length(cell_x - x, cell_y - y) / max(length(dx, dy), 1e-300)
        if length(x + by_cell * dx - cell_x, y + by_cell * dy - cell_y) > 1.0:
            dx, dy = cell_x - x, cell_y - y
    size = length(dx, dy)
    dx, dy = (dx / size, dy / size) if size > 0.0 else (1.0, 0.0)
    _follow(view, walls, query, (x, y, dx, dy, radius), 0.0, -walk, walk)


@inlined
def _try_side(
    view: MapView, walls: MapView, query: _Query, line: Curve, first: float, last: float
) -> None:
    x, y, way_x, way_y, _ = line
    nearest = min(max((query.x - x) * way_x + (query.y - y) * way_y, first), last)
    if first <= last:
        _follow(view, walls, query, line, nearest, first, last)


@helper
def _point_on(curve: Curve, at: float) -> tuple[float, float]:
    x, y, way_x, way_y, radius = curve
    if radius == 0.0:
        return x + at * way_x, y + at * way_y
    sine, versine = sine_and_versine(at / radius)
    out_x, out_y = rotated(way_x, way_y, sine, versine)
    return x + radius * out_x, y + radius * out_y


@helper
def _follow(
    view: MapView,
    walls: MapView,
    query: _Query,
    curve: Curve,
    start: float,
    first: float,
    last: float,
) -> None:
    """From `start` towards each end, until the curve comes free or is too far off."""
    stride = max(query.radius, _LEAST_STRIDE)
    for end in (first, last):
        at, blocked, floor = start, start, 1e-9 * stride
        x, y = _point_on(curve, at)
        while length(x - query.x, y - query.y) < query.best:
            x, y = _point_on(curve, at)
            overlap = _overlap(view, walls, query, x, y)
            if overlap == 0.0:
                for _ in range(_HALVINGS if abs(at - blocked) > 0.0 else 0):
                    x, y = _point_on(curve, 0.5 * (at + blocked))
                    if _overlap(view, walls, query, x, y) == 0.0:
                        at = 0.5 * (at + blocked)
                    else:
                        blocked = 0.5 * (at + blocked)
            if overlap == 0.0 or at == end:
                break
            # No point nearer than the overlap is free. The floor rises, to get past a slight one.
            step, floor, blocked = max(overlap, floor), min(4.0 * floor, 0.1 * stride), at
            at = min(at + step, end) if end > at else max(at - step, end)


@helper
def _overlap(view: MapView, walls: MapView, query: _Query, x: float, y: float) -> float:
    """0 for a point that will do, which is kept if it is the best. Otherwise how far to move on."""
    distance, radius = length(x - query.x, y - query.y), query.radius
    query.steps += 1 + int(radius * radius)
    room = grid_nearest_wall(view, x, y, radius, 0.0, 0.0)[0]
    if room < lenient(view, radius):
        return radius - room if room > 0.0 else max(radius, _LEAST_STRIDE)
    if query.in_sight and not grid_sees(walls, query.x, query.y, x, y, min(_PINPOINT, radius)):
        return max(0.5 * radius, _LEAST_STRIDE)
    if distance < query.best:
        query.best, query.best_x, query.best_y = distance, x, y
    return 0.0
