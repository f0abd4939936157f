"""Shapes of walls, in world units, and how to cut a rectangle out of them.

A shape is a set of edges, in any order, with one radius. A circle is one edge of no length, and a
line is its segments. A polygon is `filled`: a point is inside if a ray from it crosses an odd
number of edges, which gives a meaning to any polygon, even one that crosses itself.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import lengths
from ecs_movement._kernels.records import Flags, Floats, Ints, Points

Bounds = tuple[float, float, float, float]  # Left, bottom, right, top.

_CUT_CORNERS = 128  # Of the polygon that a circle becomes when it is cut. It is 0.03% smaller.


class Outline(NamedTuple):
    ends: Points  # Two rows for each edge.
    radius: float = 0.0
    filled: bool = False


def polygon(corners: Points) -> Outline:
    """With no area it is a line, and still a wall."""
    return Outline(np.roll(np.repeat(corners, 2, axis=0), -1, axis=0), filled=True)


def line(points: Points, radius: float = 0.0) -> Outline:
    """One point makes a circle."""
    doubled = np.repeat(points, 2, axis=0)
    return Outline(doubled[1:-1] if len(points) > 1 else doubled, radius)


class Outlines(NamedTuple):
    """Many shapes, one after another."""

    ends: Points
    counts: Ints  # Of rows of `ends`.
    radii: Floats
    filled: Flags

    @property
    def starts(self) -> Ints:
        starts: Ints = np.cumsum(self.counts) - self.counts
        return starts

    def bounds(self) -> Points:
        """A row of Bounds for each."""
        if not len(self.counts):
            return np.empty((0, 4))
        starts, radii = self.starts.astype(np.intp), self.radii[:, None]
        low, high = (each.reduceat(self.ends, starts) for each in (np.minimum, np.maximum))
        return np.hstack([low - radii, high + radii])

    def picked(self, wanted: Flags) -> "Outlines":
        ends = self.ends[np.repeat(wanted, self.counts.astype(np.intp))]
        return Outlines(ends, self.counts[wanted], self.radii[wanted], self.filled[wanted])

    def each(self) -> Iterator[Outline]:
        for start, count, radius, filled in zip(self.starts, *self[1:], strict=True):
            yield Outline(self.ends[start : start + count], float(radius), bool(filled))


def gathered(shapes: Iterable[Outline]) -> Outlines:
    listed = [each for each in shapes if len(each.ends)]
    return Outlines(
        np.concatenate([np.empty((0, 2)), *(each.ends for each in listed)]),
        np.array([len(each.ends) for each in listed], np.int64),
        np.array([each.radius for each in listed], np.float64),
        np.array([each.filled for each in listed], np.bool_),
    )


def joined(parts: Iterable[Outlines]) -> Outlines:
    return Outlines(*map(np.concatenate, zip(gathered([]), *parts, strict=True)))


def overlapping(bounds: Points, box: Bounds) -> Flags:
    """Which rows of Bounds overlap or touch a rectangle."""
    return np.asarray(((bounds[:, :2] <= box[2:]) & (bounds[:, 2:] >= box[:2])).all(axis=1))


def without(shapes: Outlines, box: Bounds) -> Outlines:
    """What is left once a rectangle is cut away, with anything that lies along its sides."""
    left, bottom, right, top = box
    touched, parts = overlapping(shapes.bounds(), box), []
    for shape in shapes.picked(touched).each():
        for part in _as_polygons(shape) if shape.radius else [shape]:
            middle = _beyond(_beyond(part, 0, left, 1.0, True), 0, right, -1.0, True)
            parts += [_beyond(part, 0, left, -1.0), _beyond(part, 0, right, 1.0)]
            parts += [_beyond(middle, 1, bottom, -1.0), _beyond(middle, 1, top, 1.0)]
    return joined([shapes.picked(~touched), gathered(parts)])


def _as_polygons(shape: Outline) -> Iterator[Outline]:
    """A round or thick shape has no corners to cut at."""
    turns = np.arange(_CUT_CORNERS // 2 + 1, dtype=np.float64) * (2.0 * np.pi / _CUT_CORNERS)
    arc = shape.radius * trig.directions_of(turns)
    for start, end in shape.ends.reshape(-1, 2, 2):
        size = lengths((end - start)[None])[0]
        along = (end - start) / size if size else np.array([1.0, 0.0])
        cap = arc[:, :1] * (along[1], -along[0]) + arc[:, 1:] * along
        yield polygon(np.concatenate([end + cap, start - cap]))


def _beyond(shape: Outline, axis: int, at: float, sense: float, or_on: bool = False) -> Outline:
    """The part on one side of a line across an axis. A polygon is closed along that line."""
    edges = shape.ends.reshape(-1, 2, 2)
    depths = sense * (edges[:, :, axis] - at)
    kept = depths >= 0.0 if or_on and not shape.filled else depths > 0.0
    crosses = kept[:, 0] != kept[:, 1]
    crossing, depths, stays = edges[crosses], depths[crosses], kept[crosses]
    share = depths[:, :1] / (depths[:, :1] - depths[:, 1:])
    cuts = crossing[:, 0] + share * (crossing[:, 1] - crossing[:, 0])
    cuts[:, axis] = at
    ends = [edges[kept.all(axis=1)], np.where(stays[:, :, None], crossing, cuts[:, None])]
    if shape.filled:  # Along the line, the inside lies between each cut and the next.
        ends.append(cuts[np.argsort(cuts[:, 1 - axis], kind="stable")].reshape(-1, 2, 2))
    whole = np.concatenate(ends)
    return shape._replace(ends=whole[(whole[:, 0] != whole[:, 1]).any(axis=1)].reshape(-1, 2))
