"""The outlines of Tiled's objects and tiles, in its pixels, where y runs down."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._kernels import trig
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.curves import rounded_box
from ecs_movement._tiled.data import ID_BITS
from ecs_movement._tiled.level import Level, Placement
from ecs_movement._walls.outlines import Outline, line, polygon

_FLIP_X, _FLIP_Y, _SWAP_AXES = 0x80000000, 0x40000000, 0x20000000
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
    "unspecified": (0.0, 1.0),
}


class Capsule(NamedTuple):
    """A rectangle whose short sides are half circles. pytiled_parser has no such object."""

    id: int
    coordinates: tuple[float, float]
    size: tuple[float, float]
    rotation: float


class Tile(NamedTuple):
    tileset: Any
    size: tuple[float, float]
    collision_layer: Any


def tile_of(level: Level, gid: int) -> Tile:
    number = gid & ID_BITS
    if first := max((each for each in level.tilesets if each <= number), default=0):
        tileset = level.tilesets[first]
        tiles = tileset.tiles or {}
        tile = tiles.get(number - first)
        if tileset.image or not any(each.image for each in tiles.values()):
            if number - first < tileset.tile_count:
                return Tile(
                    tileset, (tileset.tile_width, tileset.tile_height), tile and tile.objects
                )
        elif tile:  # One of a collection of images.
            if tile.width <= 0 or tile.height <= 0:
                raise ValueError(f"tile {tile.id} of tileset {tileset.name!r} has no size")
            return Tile(tileset, (tile.width, tile.height), tile.objects)
    raise ValueError(f"it uses tile {number}, which is in none of the map's tilesets")


class Outliner(NamedTuple):
    level: Level
    uses_collision_shapes: bool = True

    def of_object(self, thing: Any) -> list[Outline]:
        if not hasattr(thing, "gid"):
            return _at_object(thing, _of_shape(thing, 1.0, 1.0))
        tile = tile_of(self.level, thing.gid)
        size = thing.size[0] or tile.size[0], thing.size[1] or tile.size[1]
        alignment = tile.tileset.alignment or "unspecified"
        if alignment not in _ANCHORS:
            raise ValueError(f"the object alignment {alignment!r} is unknown")
        centre = np.subtract(0.5, _ANCHORS[alignment]) * size
        return _at_object(thing, self._of_tile(tile, thing.gid, size, centre))

    def of_layer_tile(self, gid: int) -> list[Outline]:
        """From the lower left corner of the tile's place, which is where Tiled stands it."""
        tile = tile_of(self.level, gid)
        size = self.level.tile_size if tile.tileset.tile_render_size == "grid" else tile.size
        width, height = size[::-1] if gid & _SWAP_AXES else size
        return self._of_tile(tile, gid, size, (0.5 * width, -0.5 * height))

    def _of_tile(self, tile: Tile, gid: int, size: Any, centre: Any) -> list[Outline]:
        scale = np.divide(size, tile.size)
        if tile.tileset.fill_mode == "preserve-aspect-fit":
            scale[:] = scale.min()
        flip = (-1.0 if gid & _FLIP_X else 1.0, -1.0 if gid & _FLIP_Y else 1.0)
        centre = centre + scale * (tile.tileset.tile_offset or (0, 0))
        least, most = sorted(np.abs(scale).tolist())
        outlines = _collision_shapes(tile, least, most) if self.uses_collision_shapes else []
        placed = []
        for ends, radius, filled in outlines or [polygon(rectangle(*tile.size))]:
            centred = (ends - np.multiply(0.5, tile.size)) * scale
            swapped = centred[:, ::-1] if gid & _SWAP_AXES else centred
            placed.append(Outline(swapped * flip + centre, radius * most, filled))
        return placed


def in_world(outline: Outline, placement: Placement) -> Outline:
    return Outline(placement.of(outline.ends), outline.radius * placement.scale, outline.filled)


def _at_object(thing: Any, outlines: list[Outline]) -> list[Outline]:
    return [
        each._replace(ends=turned(each.ends, thing.rotation) + thing.coordinates)
        for each in outlines
    ]


def _collision_shapes(tile: Tile, least: float, most: float) -> list[Outline]:
    things = tile.collision_layer.tiled_objects if tile.collision_layer else []
    if any(hasattr(thing, "gid") for thing in things):
        raise ValueError(f"tileset {tile.tileset.name!r} uses a tile as a collision shape")
    return [
        each._replace(ends=each.ends + tile.collision_layer.offset)
        for thing in things
        for each in _at_object(thing, _of_shape(thing, least, most))
    ]


def _of_shape(thing: Any, least: float, most: float) -> list[Outline]:
    """It will be stretched by `least` along one axis, and by `most` along the other."""
    from pytiled_parser import tiled_object as kinds

    if isinstance(thing, kinds.Polygon | kinds.Polyline):
        points = np.array(thing.points, float).reshape(-1, 2)
        return _through(points, is_closed=isinstance(thing, kinds.Polygon))
    if not isinstance(thing, kinds.Rectangle | kinds.Ellipse | Capsule):
        return []  # Points and text are markers.
    if isinstance(thing, kinds.Rectangle) or not all(thing.size):
        return _through(rectangle(*thing.size), is_closed=True)
    centre, error = np.multiply(0.5, thing.size), _CURVE_ERROR / most
    half = np.abs(centre)
    radius = float(half.min())
    # A capsule strays from an ellipse of its size by a quarter of the difference of the radii.
    is_capsule = isinstance(thing, Capsule) or half.max() - radius <= 4.0 * error
    if is_capsule and math.isclose(least, most):
        return [Outline(centre + np.array([radius - half, half - radius]), radius)]
    radii = np.full(2, radius) if isinstance(thing, Capsule) else half
    return _through(centre + rounded_box(half, radii, error), is_closed=True)


def _through(points: Points, *, is_closed: bool) -> list[Outline]:
    """With no area it is one edge, and with no length it is nothing."""
    spokes = points - points[:1]
    if not spokes.any():
        return []
    x, y = spokes[np.abs(spokes).max(axis=1).argmax()]
    if (spokes[:, 0] * y == spokes[:, 1] * x).all():
        along = spokes[:, 0] * x + spokes[:, 1] * y
        return [line(points[[along.argmin(), along.argmax()]])]
    is_new = (points != np.roll(points, 1, axis=0)).any(axis=1)
    is_new[0] |= not is_closed
    return [(polygon if is_closed else line)(points[is_new])]


def rectangle(width: float, height: float) -> Points:
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)


def turned(points: Points, degrees: float) -> Points:
    """Turned about (0, 0), from the x axis towards the y axis."""
    if not degrees:
        return points
    angle = math.radians(degrees)
    sine, cosine = trig.sin(angle), trig.cos(angle)
    x, y = points.T
    return np.column_stack([x * cosine - y * sine, x * sine + y * cosine])
