"""A disc among walls, in grid coordinates: how near they are, and how far it can go.

These few functions read both solid cells and pieces. Every other test is made from them.
"""

import math

from ecs_movement._geometry.plane import length, nearest_offset
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._walls.raster import PROBE_X, PROBE_Y
from ecs_movement._walls.view import (
    MIXED,
    SOLID,
    MapView,
    Piece,
    cell_value,
    counts,
    first_piece,
    grid_room,
    has_shapes,
    is_on_grid,
)

LENIENCE = 100.0  # Times `MapView.slack`. A body stopped by a wall must still see along it.
MOST_SLIDES = 8  # Walls that one move may meet.

Hit = tuple[float, float, float, int]  # The share of a move that is made, a normal and an owner.


@inlined
def beyond_cell(offset: float) -> float:
    """How far an offset from a cell's centre lies outside the cell, along one axis."""
    return offset - min(max(offset, -0.5), 0.5)


@inlined
def span(low: float, high: float, count: int) -> tuple[int, int]:
    """The rows or columns that a range touches."""
    return int(min(max(low, 0.0), count)), int(max(min(high + 1.0, count), 0.0))


@inlined
def offset_from(piece: Piece, x: float, y: float) -> tuple[float, float]:
    """To a point, from the nearest point of a piece's segment."""
    return nearest_offset(x - piece.ax, y - piece.ay, x - piece.bx, y - piece.by)


@inlined
def is_buried(view: MapView, x: float, y: float, room: float) -> bool:
    """Whether a point, which has this `grid_room`, is inside a wall."""
    if room != 0.0 or not has_shapes(view) or not is_on_grid(view, x, y):
        return room < 0.0
    return first_piece(view, int(x), int(y)) != 0 and _is_in_shape(view, x, y)


@helper
def _is_in_shape(view: MapView, x: float, y: float) -> bool:
    index, inside = first_piece(view, int(x), int(y)), False
    probe_x, probe_y = int(x) + PROBE_X - x, int(y) + PROBE_Y - y
    while index:
        piece = view.pieces[index]
        index = piece.next
        if not counts(view, piece):
            continue
        if piece.filled:
            ax, ay, bx, by = piece.ax - x, piece.ay - y, piece.bx - x, piece.by - y
            straddles = (ax * probe_y > ay * probe_x) != (bx * probe_y > by * probe_x)
            beyond = (ax - probe_x) * (by - probe_y) > (ay - probe_y) * (bx - probe_x)
            inside ^= piece.holds_probe != (straddles and (ax * by > ay * bx) != beyond)
            if inside and (index == 0 or view.pieces[index].serial != piece.serial):
                return True
        elif piece.radius > 0.0:
            dx, dy = offset_from(piece, x, y)
            if dx * dx + dy * dy < piece.radius * piece.radius:
                return True
    return False


@helper
def grid_nearest_wall(
    view: MapView, x: float, y: float, reach: float, past_x: float, past_y: float
) -> tuple[float, float, float]:
    """The distance to the nearest wall, up to `reach`, and the offset from it to the point.

    `past` is zero, or an offset that an earlier call gave: that wall's whole side is left out.
    """
    room = grid_room(view, x, y)
    if room >= reach:
        return reach, 0.0, 0.0
    if is_buried(view, x, y, room):
        return 0.0, 0.0, 0.0
    first_row, end_row = span(y - reach, y + reach, view.height)
    first_column, end_column = span(x - reach, x + reach, view.cells.shape[1])
    hidden = (past_x * past_x + past_y * past_y) * (1.0 - 1e-9)
    best, best_x, best_y = reach * reach, 0.0, 0.0
    for row in range(first_row, end_row):
        cell_y, column = beyond_cell(y - row - 0.5), first_column
        while column < end_column and cell_y * cell_y < best:
            value = cell_value(view, column, row)
            if value <= MIXED:
                dx, dy = beyond_cell(x - column - 0.5), cell_y
                squared = dx * dx + dy * dy
                index = first_piece(view, column, row) if value == MIXED and squared < best else 0
                if value == MIXED:
                    squared = math.inf
                while True:
                    if squared < best and (hidden == 0.0 or dx * past_x + dy * past_y < hidden):
                        best, best_x, best_y = squared, dx, dy
                    if not index:
                        break
                    piece = view.pieces[index]
                    index, (dx, dy) = piece.next, _offset_from_surface(piece, x, y)
                    squared = dx * dx + dy * dy if counts(view, piece) else math.inf
            column += max(value - 1, 1)
    return math.sqrt(best), best_x, best_y


@inlined
def _offset_from_surface(piece: Piece, x: float, y: float) -> tuple[float, float]:
    dx, dy = offset_from(piece, x, y)
    if piece.radius == 0.0:
        return dx, dy
    scale = 1.0 - piece.radius / max(length(dx, dy), piece.radius)
    return scale * dx, scale * dy


@inlined
def lenient(view: MapView, radius: float) -> float:
    return radius - min(LENIENCE * view.slack, 0.5 * radius)


@inlined
def grid_fits(view: MapView, x: float, y: float, radius: float) -> bool:
    room = grid_room(view, x, y)
    if room < 0.0 or room >= radius:
        return room >= 0.0
    return grid_nearest_wall(view, x, y, radius, 0.0, 0.0)[0] >= lenient(view, radius)


@inlined
def crossing(offset: float, along: float, half: float) -> tuple[float, float]:
    """When a ray enters and leaves a slab."""
    if along == 0.0:
        return (-math.inf if abs(offset) < half else math.inf), math.inf
    middle, spread = -offset / along, half / abs(along)
    return middle - spread, middle + spread


@inlined
def _when_touching(
    out_x: float, out_y: float, apart: float, along_x: float, along_y: float
) -> tuple[float, float, float]:
    """A disc that touches a convex wall already may leave it, but go no deeper."""
    if apart == 0.0:
        return 0.0, -along_x, -along_y
    inward = out_x * along_x + out_y * along_y < -1e-12 * apart
    return (0.0 if inward else math.inf), out_x / apart, out_y / apart


@inlined
def _meet_circle(
    x: float, y: float, along_x: float, along_y: float, radius: float
) -> tuple[float, float, float]:
    """Where a ray from outside meets a circle round the origin: the distance and the normal."""
    ahead, aside = -(x * along_x + y * along_y), x * along_y - y * along_x
    if ahead <= 0.0 or abs(aside) >= radius:
        return math.inf, 0.0, 0.0
    back = math.sqrt(radius * radius - aside * aside)
    normal_x, normal_y = aside * along_y - back * along_x, -aside * along_x - back * along_y
    return max(ahead - back, 0.0), normal_x / radius, normal_y / radius


@helper
def _meet_cell(
    x: float, y: float, along_x: float, along_y: float, radius: float
) -> tuple[float, float, float]:
    """Where a ray meets the cell at the origin, grown by `radius`: the distance and the normal.

      .-------.
     /  +---+  \\     The ray meets the square that bounds this shape on a flat side, which is
    |   |   |   |    the answer, or near a corner, where it must also meet that corner's circle.
     \\  +---+  /
      '-------'
    """
    out_x, out_y = beyond_cell(x), beyond_cell(y)
    apart = length(out_x, out_y)
    if apart <= radius:
        return _when_touching(out_x, out_y, apart, along_x, along_y)
    enter_x, leave_x = crossing(x, along_x, 0.5 + radius)
    enter_y, leave_y = crossing(y, along_y, 0.5 + radius)
    run = max(enter_x, enter_y, 0.0)
    if run >= min(leave_x, leave_y):
        return math.inf, 0.0, 0.0
    at_x, at_y = x + run * along_x, y + run * along_y
    if abs(at_y) <= 0.5:
        return run, math.copysign(1.0, at_x), 0.0
    if abs(at_x) <= 0.5:
        return run, 0.0, math.copysign(1.0, at_y)
    x, y = x - math.copysign(0.5, at_x), y - math.copysign(0.5, at_y)
    return _meet_circle(x, y, along_x, along_y, radius)


@inlined
def _meet_piece(
    piece: Piece, x: float, y: float, along_x: float, along_y: float, radius: float
) -> tuple[float, float, float]:
    """The same for a piece: on one of its sides, or else on the circle round an end."""
    reach, x, y = radius + piece.radius, x - piece.ax, y - piece.ay
    dx, dy = piece.bx - piece.ax, piece.by - piece.ay
    one = x * along_y - y * along_x
    other = one - (dx * along_y - dy * along_x)
    if min(one, other) >= reach or max(one, other) <= -reach:  # All of it lies to one side.
        return math.inf, 0.0, 0.0
    size = length(dx, dy)
    if size > 0.0:
        way_x, way_y = dx / size, dy / size
        ahead, left = x * way_x + y * way_y, y * way_x - x * way_y
        side = math.copysign(1.0, left)
        normal_x, normal_y = -side * way_y, side * way_x
        if abs(left) > reach:
            closing = -(along_x * normal_x + along_y * normal_y)
            if closing <= 0.0:
                return math.inf, 0.0, 0.0
            run = (abs(left) - reach) / closing
            ahead += run * (along_x * way_x + along_y * way_y)
            if 0.0 <= ahead <= size:
                return run, normal_x, normal_y
        elif 0.0 <= ahead <= size:
            return _when_touching(normal_x, normal_y, 1.0 if left else 0.0, along_x, along_y)
        if ahead > size:
            x, y = x - dx, y - dy
    if length(x, y) <= reach:
        return _when_touching(x, y, length(x, y), along_x, along_y)
    return _meet_circle(x, y, along_x, along_y, reach)


@inlined
def grid_cast(view: MapView, x: float, y: float, dx: float, dy: float, radius: float) -> Hit:
    """How a disc's move ends. The share is 1, and the normal zero, if nothing is in the way."""
    distance = length(dx, dy)
    if distance == 0.0 or grid_room(view, x, y) - radius >= distance:
        return 1.0, 0.0, 0.0, 0
    return _cast(view, x, y, dx / distance, dy / distance, distance, radius)


@helper
def _cast(
    view: MapView,
    x: float,
    y: float,
    along_x: float,
    along_y: float,
    distance: float,
    radius: float,
) -> Hit:
    """Open ground is crossed in strides, each to the side of the free square round a cell."""
    if is_buried(view, x, y, grid_room(view, x, y)):
        return 0.0, -along_x, -along_y, 0
    height, width = view.height, view.cells.shape[1]
    slack = min(view.slack, 0.01 * radius)
    each_x, each_y = 1.0 / max(abs(along_x), 1e-30), 1.0 / max(abs(along_y), 1e-30)
    sense_x, sense_y = math.copysign(1.0, along_x), math.copysign(1.0, along_y)
    done, until, best, normal_x, normal_y, owner = 0.0, distance, distance, 0.0, 0.0, 0
    if view.is_open:  # Only the part by the arrays matters.
        enter_x, leave_x = crossing(x - 0.5 * width, along_x, 0.5 * width + radius)
        enter_y, leave_y = crossing(y - 0.5 * height, along_y, 0.5 * height + radius)
        done, until = max(enter_x, enter_y, 0.0), min(leave_x, leave_y)
    while done < min(best, until):
        at_x, at_y = x + done * along_x, y + done * along_y
        room, before = grid_room(view, at_x, at_y), done
        if room < 0.0:
            return done / distance, -along_x, -along_y, 0
        if room - radius >= 0.5 and is_on_grid(view, at_x, at_y):
            side = room - radius + 0.5  # From the cell's centre.
            to_side_x = (side + (int(at_x) + 0.5 - x) * sense_x) * each_x
            to_side_y = (side + (int(at_y) + 0.5 - y) * sense_y) * each_y
            done = min(to_side_x, to_side_y) + slack
        else:
            stride = min(1.0 + radius, best - done + slack)
            to_x, to_y = at_x + stride * along_x, at_y + stride * along_y
            first_row, end_row = span(min(at_y, to_y) - radius, max(at_y, to_y) + radius, height)
            first, end = span(min(at_x, to_x) - radius, max(at_x, to_x) + radius, width)
            for row in range(first_row, end_row):
                column = first
                while column < end:
                    value = cell_value(view, column, row)
                    index = first_piece(view, column, row) if value == MIXED else 0
                    if value == SOLID:
                        run, out_x, out_y = _meet_cell(
                            x - column - 0.5, y - row - 0.5, along_x, along_y, radius - slack
                        )
                        if run < best:
                            best, normal_x, normal_y, owner = run, out_x, out_y, 0
                    while index:
                        piece = view.pieces[index]
                        run, out_x, out_y = _meet_piece(
                            piece, x, y, along_x, along_y, radius - slack
                        )
                        if run < best and counts(view, piece):
                            best, normal_x, normal_y, owner = run, out_x, out_y, piece.owner
                        index = piece.next
                    column += max(value - 1, 1)
            done += stride
        if done <= before:  # It began so far off that a cell is lost in the rounding.
            break
    if best == distance:
        return 1.0, 0.0, 0.0, 0
    # The disc was shrunk, so as not to catch on the joins between walls. Give that back.
    best -= slack / max(-(normal_x * along_x + normal_y * along_y), 1e-6)
    return max(best, 0.0) / distance, normal_x, normal_y, owner


@inlined
def grid_sees(view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float) -> bool:
    """Whether a disc can go straight from one point to another."""
    return grid_cast(view, x, y, to_x - x, to_y - y, lenient(view, radius))[0] == 1.0


@inlined
def slide_along(
    dx: float, dy: float, normal_x: float, normal_y: float, last_x: float, last_y: float
) -> tuple[float, float]:
    """The part of a move that runs along a wall. None is left if that leads into the last wall.

    `last` is the normal of another wall that the disc still touches, or zeros.
    """
    into = min(dx * normal_x + dy * normal_y, 0.0)
    dx, dy = dx - into * normal_x, dy - into * normal_y
    wedged = dx * last_x + dy * last_y < -1e-9 * length(dx, dy)
    return (0.0, 0.0) if wedged else (dx, dy)


@helper
def grid_slide(
    view: MapView,
    x: float,
    y: float,
    dx: float,
    dy: float,
    radius: float,
    want: tuple[float, float],
) -> tuple[float, float, Hit]:
    """Make a move, sliding along walls. Returns its end, and how it met the first wall.

    It never slides against the direction `want`, or momentum would rock it to and fro in a nook.
    """
    first, last_x, last_y, left, step_x, step_y = (1.0, 0.0, 0.0, 0), 0.0, 0.0, 1.0, dx, dy
    for bounce in range(MOST_SLIDES):
        share, normal_x, normal_y, owner = grid_cast(view, x, y, step_x, step_y, radius)
        x, y = x + share * step_x, y + share * step_y
        if share == 1.0:
            break
        if bounce == 0:
            first = share, normal_x, normal_y, owner
        left *= 1.0 - share
        if share * length(step_x, step_y) > LENIENCE * view.slack:
            last_x = last_y = 0.0
        step_x, step_y = slide_along(left * dx, left * dy, normal_x, normal_y, last_x, last_y)
        last_x, last_y = normal_x, normal_y
        if step_x * want[0] + step_y * want[1] < 0.0:
            break
    return x, y, first
