"""The outlines of Tiled's objects and tiles, in its pixels, where y runs down."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels import trig
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.data import ID_BITS
from ecs_movement._tiled.filling import fill_polygon, fill_polyline
from ecs_movement._tiled.level import Level

_FLIP_X, _FLIP_Y, _SWAP_AXES = 0x80000000, 0x40000000, 0x20000000
_CURVE_ERROR = 1e-4  # How far, in cells, the polygon that stands for a curve falls inside it.
_MOST_ARC_STEPS = 4096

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


class Outline(NamedTuple):
    points: Points
    is_solid: bool = True  # Otherwise it is a line.

    def fill(self, cells: NDArray[np.bool_], shift: Any = 0.0) -> None:
        (fill_polygon if self.is_solid else fill_polyline)(cells, self.points + shift)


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
    cells_per_pixel: float
    uses_collision_shapes: bool

    def of_object(self, thing: Any) -> list[Outline]:
        if hasattr(thing, "gid"):
            tile = tile_of(self.level, thing.gid)
            size = thing.size[0] or tile.size[0], thing.size[1] or tile.size[1]
            alignment = tile.tileset.alignment or "unspecified"
            if alignment not in _ANCHORS:
                raise ValueError(f"the object alignment {alignment!r} is unknown")
            centre = np.subtract(0.5, _ANCHORS[alignment]) * size
            outlines = self._of_tile(tile, thing.gid, size, centre)
        else:
            outlines = self._of_shape(thing)
        return [
            Outline(turned(points, thing.rotation) + thing.coordinates, is_solid)
            for points, is_solid in outlines
        ]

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
        outlines = self._collision_shapes(tile, float(np.abs(scale).max()))
        placed = []
        for points, is_solid in outlines or [Outline(rectangle(*tile.size))]:
            centred = (points - np.multiply(0.5, tile.size)) * scale
            swapped = centred[:, ::-1] if gid & _SWAP_AXES else centred
            placed.append(Outline(swapped * flip + centre, is_solid))
        return placed

    def _collision_shapes(self, tile: Tile, scale: float) -> list[Outline]:
        if not (self.uses_collision_shapes and tile.collision_layer):
            return []
        things = tile.collision_layer.tiled_objects
        if any(hasattr(thing, "gid") for thing in things):
            raise ValueError(f"tileset {tile.tileset.name!r} uses a tile as a collision shape")
        scaled = self._replace(cells_per_pixel=self.cells_per_pixel * scale)
        return [
            Outline(points + tile.collision_layer.offset, is_solid)
            for thing in things
            for points, is_solid in scaled.of_object(thing)
        ]

    def _of_shape(self, thing: Any) -> list[Outline]:
        from pytiled_parser import tiled_object as kinds

        width, height = thing.size
        if isinstance(thing, kinds.Polygon | kinds.Polyline):
            points = np.array(thing.points, float).reshape(-1, 2)
        elif isinstance(thing, kinds.Ellipse):
            radius = 0.5 * max(abs(width), abs(height)) * self.cells_per_pixel
            points = (np.concatenate(_quarter_circles(radius)) + 1.0) * (0.5 * width, 0.5 * height)
        elif isinstance(thing, kinds.Rectangle):
            points = rectangle(width, height)
        else:
            return []  # Points and text are markers.
        spokes = points - points[:1]
        if not spokes.any():
            return []
        x, y = spokes[np.abs(spokes).max(axis=1).argmax()]
        has_area = (spokes[:, 0] * y != spokes[:, 1] * x).any()
        return [Outline(points, bool(has_area) and not isinstance(thing, kinds.Polyline))]


def rectangle(width: float, height: float) -> Points:
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)


def capsule(width: float, height: float) -> Points:
    """A rectangle whose short sides are half circles."""
    radius = 0.5 * min(abs(width), abs(height))
    centres = rectangle(width - 2.0 * radius, height - 2.0 * radius)[[2, 3, 0, 1]] + radius
    arcs = zip(centres, _quarter_circles(radius), strict=True)
    return np.concatenate([centre + radius * arc for centre, arc in arcs])


def turned(points: Points, degrees: float) -> Points:
    """Turned about (0, 0), from the x axis towards the y axis."""
    if not degrees:
        return points
    angle = math.radians(degrees)
    sine, cosine = trig.sin(angle), trig.cos(angle)
    x, y = points.T
    return np.column_stack([x * cosine - y * sine, x * sine + y * cosine])


def _quarter_circles(radius_in_cells: float) -> list[Points]:
    """The unit circle, by the tangent half-angle formula, in steps that suit that radius."""
    steps = min(math.ceil(math.sqrt(0.5 * radius_in_cells / _CURVE_ERROR)) + 1, _MOST_ARC_STEPS)
    t = np.arange(steps + 1) / steps
    x, y = (1.0 - t * t) / (1.0 + t * t), 2.0 * t / (1.0 + t * t)
    return [np.column_stack(each) for each in ((x, y), (-y, x), (-x, -y), (y, -x))]
