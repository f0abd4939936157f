"""A disc among square walls, in grid coordinates: how near they are, and how far it can go."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._walls.view import MapView, grid_room

LENIENCE = 100.0  # Times `Terrain.slack`. A body stopped by a wall must still see along it.


@inlined
def _beyond_cell(offset: float) -> float:
    """How far an offset from a cell's centre lies outside the cell, along one axis."""
    return offset - min(max(offset, -0.5), 0.5)


@inlined
def _span(low: float, high: float, count: int) -> tuple[int, int]:
    return int(max(low, 0.0)), int(min(high + 1.0, float(count)))


@helper
def grid_nearest_wall(
    view: MapView, x: float, y: float, reach: float, past_x: float, past_y: float
) -> tuple[float, float, float]:
    """The distance to the nearest wall, up to `reach`, and the offset from it to the point.

    `past` is zero, or an offset that an earlier call gave: that wall's whole side is left out.
    """
    room = grid_room(view, x, y)
    if room < 0.0 or room >= reach:
        return (0.0 if room < 0.0 else reach), 0.0, 0.0
    height, width = view.clearance.shape
    first_row, end_row = _span(y - reach, y + reach, height)
    first_column, end_column = _span(x - reach, x + reach, width)
    hidden = (past_x * past_x + past_y * past_y) * (1.0 - 1e-9)
    best, best_x, best_y = reach * reach, 0.0, 0.0
    for row in range(first_row, end_row):
        dy, column = _beyond_cell(y - row - 0.5), first_column
        while column < end_column and dy * dy < best:
            skip = int(view.clearance[row, column])
            if skip == 0:
                dx, skip = _beyond_cell(x - column - 0.5), 1
                squared = dx * dx + dy * dy
                if squared < best and (hidden == 0.0 or dx * past_x + dy * past_y < hidden):
                    best, best_x, best_y = squared, dx, dy
            column += skip
    return math.sqrt(best), best_x, best_y


@helper
def grid_fits(view: MapView, x: float, y: float, radius: float) -> bool:
    room = grid_room(view, x, y)
    if room < 0.0 or room >= radius:
        return room >= 0.0
    least = radius - min(LENIENCE * view.slack, 0.5 * radius)
    return grid_nearest_wall(view, x, y, radius, 0.0, 0.0)[0] >= least


@inlined
def _crossing(offset: float, along: float, half: float) -> tuple[float, float]:
    """When a ray enters and leaves a slab."""
    if along == 0.0:
        return (-math.inf if abs(offset) < half else math.inf), math.inf
    middle, spread = -offset / along, half / abs(along)
    return middle - spread, middle + spread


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
    out_x, out_y = _beyond_cell(x), _beyond_cell(y)
    apart = length(out_x, out_y)
    if apart == 0.0:
        return 0.0, -along_x, -along_y
    if apart <= radius:  # Already touching: it may leave, but go no deeper.
        inward = out_x * along_x + out_y * along_y < -1e-12 * apart
        return (0.0 if inward else math.inf), out_x / apart, out_y / apart
    enter_x, leave_x = _crossing(x, along_x, 0.5 + radius)
    enter_y, leave_y = _crossing(y, along_y, 0.5 + radius)
    run = max(enter_x, enter_y, 0.0)
    if run >= min(leave_x, leave_y):
        return math.inf, 0.0, 0.0
    at_x, at_y = x + run * along_x, y + run * along_y
    if abs(at_y) <= 0.5:
        return run, math.copysign(1.0, at_x), 0.0
    if abs(at_x) <= 0.5:
        return run, 0.0, math.copysign(1.0, at_y)
    x, y = x - math.copysign(0.5, at_x), y - math.copysign(0.5, at_y)
    ahead, aside = -(x * along_x + y * along_y), x * along_y - y * along_x
    if ahead <= 0.0 or abs(aside) >= radius:
        return math.inf, 0.0, 0.0
    run = max(ahead - math.sqrt(radius * radius - aside * aside), 0.0)
    return run, (x + run * along_x) / radius, (y + run * along_y) / radius


@helper
def grid_cast(
    view: MapView, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float]:
    """The share of a move that a disc makes before it meets a wall, and that wall's normal.

    The share is 1 if nothing is in the way. Open ground is crossed in strides, each to the side of
    the free square that a cell's clearance gives.
    """
    distance = length(dx, dy)
    if distance == 0.0 or grid_room(view, x, y) - radius >= distance:
        return 1.0, 0.0, 0.0
    along_x, along_y = dx / distance, dy / distance
    height, width = view.clearance.shape
    slack = min(view.slack, 0.01 * radius)
    each_x, each_y = 1.0 / max(abs(along_x), 1e-30), 1.0 / max(abs(along_y), 1e-30)
    sense_x, sense_y = math.copysign(1.0, dx), math.copysign(1.0, dy)
    done, best, normal_x, normal_y = 0.0, distance, 0.0, 0.0
    while done < best:
        at_x, at_y = x + done * along_x, y + done * along_y
        room = grid_room(view, at_x, at_y)
        if room < 0.0:
            return done / distance, -along_x, -along_y
        if room - radius >= 0.5:
            side = room - radius + 0.5  # From the cell's centre.
            to_side_x = (side + (int(at_x) + 0.5 - x) * sense_x) * each_x
            to_side_y = (side + (int(at_y) + 0.5 - y) * sense_y) * each_y
            done = min(to_side_x, to_side_y) + slack
            continue
        stride = min(1.0 + radius, best - done + slack)
        to_x, to_y = at_x + stride * along_x, at_y + stride * along_y
        first_row, end_row = _span(min(at_y, to_y) - radius, max(at_y, to_y) + radius, height)
        first, end = _span(min(at_x, to_x) - radius, max(at_x, to_x) + radius, width)
        for row in range(first_row, end_row):
            column = first
            while column < end:
                skip = int(view.clearance[row, column])
                if skip == 0:
                    run, out_x, out_y = _meet_cell(
                        x - column - 0.5, y - row - 0.5, along_x, along_y, radius - slack
                    )
                    if run < best:
                        best, normal_x, normal_y = run, out_x, out_y
                column += max(skip, 1)
        done += stride
    if best == distance:
        return 1.0, 0.0, 0.0
    # The disc was shrunk, so as not to catch on the joins between cells. Give that back.
    best -= slack / max(-(normal_x * along_x + normal_y * along_y), 1e-6)
    return max(best, 0.0) / distance, normal_x, normal_y


@helper
def grid_sees(view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float) -> bool:
    """Whether a disc can go straight from one point to another."""
    return grid_share_seen(view, x, y, to_x, to_y, radius) == 1.0


@inlined
def grid_share_seen(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float
) -> float:
    least = radius - min(LENIENCE * view.slack, 0.5 * radius)
    return grid_cast(view, x, y, to_x - x, to_y - y, least)[0]


@helper
def grid_slide(
    view: MapView, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float, float]:
    """Make a move, sliding along walls. Returns its end, and the first wall's normal or zeros."""
    first_x = first_y = 0.0
    wanted_x, wanted_y = dx, dy
    for bounce in range(4):
        share, normal_x, normal_y = grid_cast(view, x, y, dx, dy, radius)
        x, y = x + share * dx, y + share * dy
        if share == 1.0:
            break
        if bounce == 0:
            first_x, first_y = normal_x, normal_y
        along = (1.0 - share) * (dy * normal_x - dx * normal_y)
        dx, dy = -along * normal_y, along * normal_x
        if dx * wanted_x + dy * wanted_y <= 0.0:
            break
    return x, y, first_x, first_y
