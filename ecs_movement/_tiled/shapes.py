"""The outlines of Tiled's objects and tiles. Each is drawn through a transform, into the world."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.curves import rounded_box
from ecs_movement._tiled.layout import Layout
from ecs_movement._tiled.level import Level, Pair, Thing
from ecs_movement._walls.outlines import Outline, line, polygon

_FLIP_X, _FLIP_Y, _SWAP_AXES = 0x80000000, 0x40000000, 0x20000000
_TURN_60, _TURN_120 = 0x20000000, 0x10000000  # On a hexagonal map.
_CURVE_ERROR = 0.1  # How far, in pixels, the polygon that stands for a curve may be from it.

# The point of a tile object that its position gives, as a fraction of its size.
_ANCHORS = {
    "topleft": (0.0, 0.0),
    "top": (0.5, 0.0),
    "topright": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottomleft": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottomright": (1.0, 1.0),
}


class Outliner(NamedTuple):
    """Gives a tile's collision shapes, or else its whole place. Either may be turned off."""

    level: Level
    to_world: Affine  # From a layer's pixels.
    uses_shapes: bool = True
    uses_places: bool = True

    def of_object(self, thing: Thing) -> list[Outline]:
        if not thing.gid:
            return self._of_shape(thing, self._frame(thing)) if self.uses_places else []
        frame, _ = self._object_frame(thing)
        return self._of_tile(thing.gid, frame, self.points_of(thing))

    def of_layer_tile(self, gid: int) -> list[Outline]:
        """From the lower left corner of the tile's box, which is where Tiled stands it."""
        layout, tile, to_world = self.level.layout, self.level.tile_of(gid), self.to_world.linear
        size = layout.tile_size if self.level.tileset_of(gid)[0].fills_place else tile.size
        width, height = size[::-1] if self._swaps_axes(gid) else size
        frame = self._tile_frame(gid, size).shifted(0.5 * width, -0.5 * height).then(to_world)
        if layout.orientation == "orthogonal":
            return self._of_tile(gid, frame, frame.of(rectangle(*tile.size)))
        return self._of_tile(gid, frame, to_world.of(layout.place))

    def points_of(self, thing: Thing) -> Points:
        """An object's corners. A tile on a slanted map stands on a diamond as wide as it is."""
        if thing.gid:
            frame, place = self._object_frame(thing)
            return place
        frame = self._frame(thing)
        if thing.shape in ("polygon", "polyline") and len(thing.points):
            return frame.of(thing.points)
        if thing.shape == "point" or not any(thing.size):
            return frame.of([(0.0, 0.0)])
        if thing.shape in ("ellipse", "capsule") and all(thing.size):
            return frame.of(self._curve(thing, frame))
        return frame.of(rectangle(*thing.size))

    def centre_of(self, thing: Thing) -> Points:
        """The middle of the box that the editor draws round it."""
        if thing.shape in ("polygon", "polyline") and len(thing.points):
            middle = 0.5 * (np.min(thing.points, axis=0) + np.max(thing.points, axis=0))
            return self._frame(thing).of(middle)
        if thing.gid:
            first, _, opposite, _ = self.points_of(thing)
            return 0.5 * (first + opposite)  # type: ignore[no-any-return]
        return self._frame(thing).of(np.multiply(thing.size, 0.5 * (thing.shape != "point")))

    def _frame(self, thing: Thing) -> Affine:
        return _frame_of(thing, self.level.layout.objects).then(self.to_world)

    def _object_frame(self, thing: Thing) -> tuple[Affine, Points]:
        """From the image of a tile object, and the corners of its place."""
        layout, tile = self.level.layout, self.level.tile_of(thing.gid)
        width, height = thing.size[0] or tile.size[0], thing.size[1] or tile.size[1]
        alignment = self.level.tileset_of(thing.gid)[0].alignment
        if alignment in (None, "unspecified"):
            alignment = "bottom" if layout.orientation == "isometric" else "bottomleft"
        if alignment not in _ANCHORS:
            raise ValueError(f"the object alignment {alignment!r} is unknown")
        x, y = _ANCHORS[alignment]
        centred = Affine(e=(0.5 - x) * width, f=(0.5 - y) * height).then(self._frame(thing))
        frame = self._tile_frame(thing.gid, (width, height)).then(centred)
        if not layout.is_slanted:
            return frame, frame.of(rectangle(*tile.size))
        foot = layout.place * (width / layout.box[0]) + (-0.5 * width, 0.5 * height)
        return frame, centred.of(foot)

    def _swaps_axes(self, gid: int) -> bool:
        return bool(gid & _SWAP_AXES) and self.level.layout.orientation != "hexagonal"

    def _tile_frame(self, gid: int, size: Pair) -> Affine:
        """From a tile's image to the picture, about the middle of a box of this size."""
        (width, height), tileset = self.level.tile_of(gid).size, self.level.tileset_of(gid)[0]
        x, y = size[0] / width, size[1] / height
        if tileset.keeps_aspect:
            x = y = min(x, y)
        frame = Affine(e=-0.5 * width, f=-0.5 * height).scaled(x, y)
        if self._swaps_axes(gid):
            frame = frame.then(Affine(0.0, 1.0, 1.0, 0.0))
        frame = frame.scaled(-1.0 if gid & _FLIP_X else 1.0, -1.0 if gid & _FLIP_Y else 1.0)
        if self.level.layout.orientation == "hexagonal":
            frame = frame.turned(60.0 * bool(gid & _TURN_60) + 120.0 * bool(gid & _TURN_120))
        return frame.shifted(x * tileset.offset[0], y * tileset.offset[1])

    def _of_tile(self, gid: int, frame: Affine, place: Points) -> list[Outline]:
        shapes = list(self._collision_shapes(gid, frame)) if self.uses_shapes else []
        return shapes or ([polygon(place)] if self.uses_places else [])

    def _collision_shapes(self, gid: int, frame: Affine) -> Iterator[Outline]:
        tile, tileset, objects = self.level.tile_of(gid), self.level.tileset_of(gid)[0], Affine()
        if size := tileset.isometric_size:  # As on a map of one tile, at the foot of the image.
            objects = Layout("isometric", (1, 1), size).objects.shifted(0.0, tile.size[1] - size[1])
        for thing in tile.shapes:
            if thing.gid:
                raise ValueError(f"tileset {tileset.name!r} uses a tile as a collision shape")
            own = _frame_of(thing, objects).shifted(*tile.shapes_offset)
            yield from self._of_shape(thing, own.then(frame))

    def _of_shape(self, thing: Thing, frame: Affine) -> list[Outline]:
        if thing.shape in ("point", "text"):
            return []  # They are markers.
        if thing.shape in ("polygon", "polyline"):
            points = np.array(thing.points, float).reshape(-1, 2)
            return _through(points, frame, is_closed=thing.shape == "polygon")
        if thing.shape == "rectangle" or not all(thing.size):
            return _through(rectangle(*thing.size), frame, is_closed=True)
        centre = np.multiply(0.5, thing.size)
        half = np.abs(centre)
        if thing.shape == "ellipse":  # One that is drawn flat may be round in the world.
            least, most = Affine().scaled(*half.tolist()).then(frame).stretches()
            if math.isclose(least, most):
                return [line(frame.of([centre]), most)]
        radius, (least, most) = float(half.min()), frame.stretches()
        # A capsule strays from an ellipse of its size by a quarter of the difference of the radii.
        is_capsule = thing.shape == "capsule" or half.max() - radius <= 4.0 * self._error(frame)
        if is_capsule and math.isclose(least, most):
            return [
                line(frame.of(centre + np.array([radius - half, half - radius])), radius * most)
            ]
        return _through(self._curve(thing, frame), frame, is_closed=True)

    def _error(self, frame: Affine) -> float:
        """In the units of a shape that is drawn through this frame."""
        return _CURVE_ERROR * self.level.scaling / frame.stretches()[1]

    def _curve(self, thing: Thing, frame: Affine) -> Points:
        centre = np.multiply(0.5, thing.size)
        half = np.abs(centre)
        radii = np.full(2, half.min()) if thing.shape == "capsule" else half
        return _distinct(centre + rounded_box(half, radii, self._error(frame)), is_closed=True)


def _frame_of(thing: Thing, objects: Affine) -> Affine:
    """From an object's own coordinates to the picture. Tiles and text are drawn unslanted."""
    own = Affine() if thing.shape in ("tile", "text") else objects.linear
    return own.turned(thing.rotation).shifted(*objects.of(thing.at).tolist())


def _through(points: Points, frame: Affine, *, is_closed: bool) -> list[Outline]:
    """With no area it is one edge, and with no length it is nothing."""
    spokes = points - points[:1]
    if not spokes.any():
        return []
    x, y = spokes[np.abs(spokes).max(axis=1).argmax()]
    if (spokes[:, 0] * y == spokes[:, 1] * x).all():
        along = spokes[:, 0] * x + spokes[:, 1] * y
        return [line(frame.of(points[[along.argmin(), along.argmax()]]))]
    return [(polygon if is_closed else line)(frame.of(_distinct(points, is_closed=is_closed)))]


def _distinct(points: Points, *, is_closed: bool) -> Points:
    is_new = (points != np.roll(points, 1, axis=0)).any(axis=1)
    is_new[0] |= not is_closed
    return points[is_new]  # type: ignore[no-any-return]


def rectangle(width: float, height: float) -> Points:
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
