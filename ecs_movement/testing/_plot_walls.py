"""Paints a world's walls under a plot, as runs of pixels along each row."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecs_movement._kernels.records import Floats, Ints, Points
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._walls.outlines import Outline, Outlines, gathered, joined, overlapping

_HAIRLINE = 1.0  # The least radius of an edge, in pixels.

Mask = NDArray[np.bool_]
Runs = tuple[Ints, Floats, Floats]  # The row, the left end and the right end of each.


def paint_walls(image: Image.Image, world_map: WorldMap, corner: Points, span: float) -> None:
    """The image is square, and shows `span` units each way from its lower left `corner`."""
    grid, side = world_map.grid, image.width
    shapes = joined([gathered(_obstacles(world_map)), *([grid._outlines] if grid else [])])
    scale = side / span
    shapes = shapes._replace(ends=(shapes.ends - corner) * scale, radii=shapes.radii * scale)
    shapes = shapes.picked(overlapping(shapes.bounds(), (0, 0, side, side)))
    edges, radii = shapes.ends.reshape(-1, 2, 2), np.repeat(shapes.radii, shapes.counts // 2)
    thin = radii < _HAIRLINE
    areas = _mask(_insides(shapes.picked(shapes.filled), side), side)
    areas |= _mask(_capsules(edges[~thin], radii[~thin], side), side)
    if grid is not None:
        areas |= _solid_cells(grid, corner, span, side)
    lines = _mask(_capsules(edges[thin], np.maximum(radii[thin], _HAIRLINE), side), side)
    for colour, mask in ("lightgray", areas), ("darkgray", lines):
        image.paste(colour, mask=Image.fromarray(mask[::-1]))


def _obstacles(world_map: WorldMap) -> Iterator[Outline]:
    (shapes, vertices), order = world_map.obstacles.shapes()
    for shape in (shapes[row] for row in order if shapes[row].stands):
        own = np.asarray(vertices)[shape.start : shape.start + shape.count]
        x = shape.x + own["x"] * shape.cosine - own["y"] * shape.sine
        y = shape.y + own["x"] * shape.sine + own["y"] * shape.cosine
        yield Outline(np.column_stack([x, y]), shape.radius, shape.filled)


def _solid_cells(grid: GridMap, corner: Points, span: float, side: int) -> Mask:
    across = (np.arange(side) + 0.5) * span / side
    columns, rows = (
        np.floor((start + across) / grid.cell_size).clip(-1, count).astype(int) + 1
        for start, count in zip(corner - grid.origin, grid._solid.T.shape, strict=True)
    )
    solid: Mask = np.pad(grid._solid, 1, constant_values=not grid._is_open)[np.ix_(rows, columns)]
    return solid


def _insides(polygons: Outlines, side: int) -> Runs:
    """By the even-odd rule: from each crossing of a row to the same polygon's next."""
    edges = polygons.ends.reshape(-1, 2, 2)
    which, rows = _rows_crossed(edges[..., 1].min(axis=1), edges[..., 1].max(axis=1), side)
    xs = _crossings(edges[which], np.add(rows, 0.5))
    owners = np.repeat(np.arange(len(polygons.counts)), polygons.counts // 2)[which]
    order = np.lexsort((xs, rows, owners))
    return rows[order[::2]], xs[order[::2]], xs[order[1::2]]


def _capsules(edges: Points, radii: Floats, side: int) -> Runs:
    """Each is convex, so its run reaches to the furthest crossings of its caps and its sides."""
    heights = edges[..., 1]
    which, rows = _rows_crossed(heights.min(axis=1) - radii, heights.max(axis=1) + radii, side)
    edges, radii, ys = edges[which], radii[which, None], np.add(rows, 0.5)
    along = edges[:, 1] - edges[:, 0]
    with np.errstate(invalid="ignore", divide="ignore"):  # A NaN is a part that the row misses.
        halves = np.sqrt(radii**2 - (edges[..., 1] - ys[:, None]) ** 2)
        aside = (along[:, ::-1] * (-1, 1) * radii / np.hypot(*along.T)[:, None])[:, None]
        sides = _crossings(edges + aside, ys), _crossings(edges - aside, ys)
    xs = np.column_stack([edges[..., 0] - halves, edges[..., 0] + halves, *sides])
    lefts, rights = np.fmin.reduce(xs, axis=1), np.fmax.reduce(xs, axis=1)
    return rows, np.nan_to_num(lefts), np.nan_to_num(rights)


def _rows_crossed(lows: Floats, highs: Floats, side: int) -> tuple[Ints, Ints]:
    """The index of a range and a row, for every row whose centre is in that range."""
    firsts, stops = (np.ceil(each - 0.5).clip(0, side).astype(int) for each in (lows, highs))
    which = np.repeat(np.arange(len(firsts)), stops - firsts)
    return which, np.arange(len(which)) + (stops - np.cumsum(stops - firsts))[which]


def _crossings(edges: Points, ys: Floats) -> Floats:
    (ax, ay), (bx, by) = edges.transpose(1, 2, 0)
    share = (ys - ay) / (by - ay)
    return np.where((share >= 0.0) & (share <= 1.0), ax + share * (bx - ax), np.nan)


def _mask(runs: Runs, side: int) -> Mask:
    rows, lefts, rights = runs
    steps = np.zeros((side, side + 1), np.int32)
    for xs, step in (lefts, 1), (rights, -1):
        np.add.at(steps, (rows, np.ceil(xs - 0.5).clip(0, side).astype(int)), step)
    return steps.cumsum(axis=1, dtype=np.int32)[:, :-1] > 0
