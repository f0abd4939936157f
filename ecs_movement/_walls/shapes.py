"""Shapes where they stand, as kernels read them. Everything here is in world units."""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length, nearest_offset
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Ints, Record, Rows, new_rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.outlines import Outlines


class PlacedShape(Record):
    """An Outline, turned and moved."""

    start: int  # The ends of its edges, among some vertices.
    count: int
    radius: float
    x: float
    y: float
    cosine: float
    sine: float
    extent: float  # How far it reaches from (x, y).
    left: float
    bottom: float
    right: float
    top: float
    owner: int  # These three are as in Piece.
    chain: int
    moves: bool
    filled: bool
    stands: bool  # False for an Obstacle with no Position.


class Shapes(NamedTuple):
    shapes: Rows[PlacedShape]
    vertices: Rows[Vertex]


def placed(outlines: Outlines) -> Shapes:
    """Shapes that stand just as they are given, and that no entity owns."""
    shapes, vertices = (
        new_rows(PlacedShape, len(outlines.counts)),
        new_rows(Vertex, len(outlines.ends)),
    )
    columns = np.asarray(shapes)
    columns["start"], columns["count"] = outlines.starts, outlines.counts
    columns["radius"], columns["filled"] = outlines.radii, outlines.filled
    columns["cosine"], columns["stands"] = 1.0, True
    columns["left"], columns["bottom"], columns["right"], columns["top"] = outlines.bounds().T
    np.asarray(vertices)["x"], np.asarray(vertices)["y"] = outlines.ends.T
    return Shapes(shapes, vertices)


@inlined
def end_of(shape: PlacedShape, vertices: Rows[Vertex], index: int) -> tuple[float, float]:
    """Edges run from each even index to the next."""
    end, cosine, sine = vertices[shape.start + index], shape.cosine, shape.sine
    return shape.x + (end.x * cosine - end.y * sine), shape.y + (end.x * sine + end.y * cosine)


@helper
def measure_shape(shape: PlacedShape, vertices: Rows[Vertex]) -> None:
    """Work out its bounds and its extent."""
    left = bottom = math.inf
    right = top = extent = -math.inf
    for index in range(shape.count):
        x, y = end_of(shape, vertices, index)
        left, bottom, right, top = min(left, x), min(bottom, y), max(right, x), max(top, y)
        extent = max(extent, length(x - shape.x, y - shape.y))
    shape.left, shape.bottom = left - shape.radius, bottom - shape.radius
    shape.right, shape.top = right + shape.radius, top + shape.radius
    shape.extent = extent + shape.radius


@helper
def nearest_on_outline(
    shape: PlacedShape, vertices: Rows[Vertex], x: float, y: float
) -> tuple[float, float, float]:
    """The distance to the outline, negative inside, and the offset to the nearest edge."""
    least, best_x, best_y, inside = math.inf, 0.0, 0.0, False
    for index in range(0, shape.count, 2):
        (ax, ay), (bx, by) = end_of(shape, vertices, index), end_of(shape, vertices, index + 1)
        ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
        dx, dy = nearest_offset(ax, ay, bx, by)
        if dx * dx + dy * dy < least:
            least, best_x, best_y = dx * dx + dy * dy, dx, dy
        inside ^= (ay > 0.0) != (by > 0.0) and (ax * by > ay * bx) == (by > 0.0)
    distance = math.sqrt(least)
    return (-distance if inside and shape.filled else distance) - shape.radius, best_x, best_y


@inlined
def gap_to_outline(shape: PlacedShape, vertices: Rows[Vertex], x: float, y: float) -> float:
    """0 inside it."""
    return max(nearest_on_outline(shape, vertices, x, y)[0], 0.0)


@helper
def shape_over(shapes: Shapes, order: Ints, x: float, y: float) -> int:
    """The first of some shapes that holds a point, or NOBODY."""
    for place in order:
        shape = shapes.shapes[place]
        near = shape.stands and shape.left <= x <= shape.right and shape.bottom <= y <= shape.top
        if near and gap_to_outline(shape, shapes.vertices, x, y) == 0.0:
            return int(place)
    return NOBODY
