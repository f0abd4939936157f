"""A Tiled map in memory, with its layers in a flat list."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ecs_movement._geometry.affine import Affine
from ecs_movement._tiled.data import ID_BITS, Chunk, Tiles, decode
from ecs_movement._tiled.layout import Layout

Pair = tuple[float, float]


class Marks(NamedTuple):
    """What an author has said of an object, a tile or a layer."""

    type: str = ""
    properties: Mapping[str, Any] = {}

    def over(self, inherited: "Marks") -> "Marks":
        return Marks(self.type or inherited.type, {**inherited.properties, **self.properties})


class Thing(NamedTuple):
    """An object, or one of a tile's collision shapes."""

    id: int
    shape: str  # One of: tile, rectangle, ellipse, capsule, polygon, polyline, point, text.
    at: Pair
    size: Pair = (0.0, 0.0)
    rotation: float = 0.0  # Degrees clockwise about `at`, in the picture.
    points: Any = ()  # From `at`.
    gid: int = 0
    name: str = ""
    marks: Marks = Marks()


class Tile(NamedTuple):
    size: Pair
    shapes: tuple[Thing, ...] = ()
    shapes_offset: Pair = (0.0, 0.0)
    marks: Marks = Marks()


class Tileset(NamedTuple):
    name: str
    tile_size: Pair
    in_sheet: int  # How many tiles. A collection of images has none.
    tiles: dict[int, Tile]  # Those that have an image, shapes or marks of their own.
    offset: Pair
    alignment: str | None
    fills_place: bool  # Whether a layer draws its tiles at the size of the map's.
    keeps_aspect: bool
    isometric_size: tuple[int, int] | None  # Set if its collision shapes are drawn on a slant.


@dataclass
class Layer:
    path: tuple[str, ...]  # The names of its groups, then its own.
    offset: Pair = (0.0, 0.0)  # In pixels. This and the next two take in those of its groups.
    has_parallax: bool = False
    marks: Marks = field(default_factory=Marks)
    is_group: bool = False
    is_image: bool = False
    chunks: list[Chunk] = field(default_factory=list)
    objects: list[Thing] = field(default_factory=list)
    tiles: Tiles | None = None  # The chunks, once they are decoded.
    placement: Affine | None = None  # From its pixels to the screen, if a game has moved it.

    @property
    def name(self) -> str:
        return "/".join(self.path)

    def inner(self, name: str, offset: Pair, has_parallax: bool, marks: Marks) -> "Layer":
        """An empty layer inside this group."""
        offset = self.offset[0] + offset[0], self.offset[1] + offset[1]
        has_parallax |= self.has_parallax
        return Layer((*self.path, name), offset, has_parallax, marks.over(self.marks))

    def decoded(self) -> Tiles:
        if self.tiles is None:
            self.tiles = decode(self.chunks)
        return self.tiles

    def is_named(self, name: str) -> bool:
        """By its own name or path, or by those of a group that it is in."""
        path = self.path
        return any(name in (path[n], "/".join(path[: n + 1])) for n in range(len(path)))


@dataclass
class Level:
    file: Path
    layout: Layout
    is_infinite: bool
    # By first gid. One that is missing is an error only if a tile of it is needed.
    tilesets: dict[int, Tileset | FileNotFoundError]
    layers: list[Layer]
    scaling: float = 1.0
    origin: Pair = (0.0, 0.0)  # On the screen, of the lower left corner of its picture.
    projection: Affine = field(default_factory=Affine)  # From the world to the screen.

    @property
    def placement(self) -> Affine:
        """From its picture to the screen."""
        (left, bottom), scale = self.origin, self.scaling
        top = bottom + float(self.layout.picture_size[1]) * scale
        return Affine(scale, 0.0, 0.0, -scale, left, top)

    def own_projection(self) -> Affine:
        if not self.layout.is_slanted:
            return Affine()
        slant = self.layout.slant()
        return Affine(*slant[:4]).scaled(1.0, -1.0).shifted(*self.placement.of(slant[4:]).tolist())

    def placement_of(self, layer: Layer) -> Affine:
        return layer.placement or Affine().shifted(*layer.offset).then(self.placement)

    def to_world(self, layer: Layer) -> Affine:
        """From a layer's pixels in the picture."""
        return self.placement_of(layer).then(self.projection.inverse())

    def tileset_of(self, gid: int) -> tuple[Tileset, int]:
        """And the tile's id in it."""
        number = gid & ID_BITS
        if first := max((each for each in self.tilesets if each <= number), default=0):
            tileset = self.tilesets[first]
            if isinstance(tileset, FileNotFoundError):
                raise tileset
            if number - first < tileset.in_sheet or number - first in tileset.tiles:
                return tileset, number - first
        raise ValueError(f"it uses tile {number}, which is in none of the map's tilesets")

    def tile_of(self, gid: int) -> Tile:
        tileset, number = self.tileset_of(gid)
        tile = tileset.tiles.get(number) or Tile(tileset.tile_size)
        if min(tile.size) <= 0:
            raise ValueError(f"tile {number} of tileset {tileset.name!r} has no size")
        return tile


def layers_named(
    levels: list[Level], names: Iterable[str] | None, source: object
) -> list[tuple[Level, Layer]]:
    """Those with these names or paths, and all in such groups. With None, every layer."""
    every = [(level, layer) for level in levels for layer in level.layers]
    if names is None:
        return every
    names = list(names)
    for name in names:
        found = [layer for _, layer in every if layer.is_named(name)]
        if not found:
            listed = ", ".join(dict.fromkeys(repr(layer.path[-1]) for _, layer in every))
            raise ValueError(f"{source} has no layer {name!r}: it has {listed or 'none'}")
        if all(each.is_image and not each.objects for each in found):
            raise ValueError(f"{name!r} is an image layer, which has no tiles or shapes to read")
    return [(level, layer) for level, layer in every if any(map(layer.is_named, names))]
