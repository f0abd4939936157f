"""A Tiled map in memory: pytiled_parser's objects and tilesets, with the layers in a flat list."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._kernels.records import Points
from ecs_movement._tiled.data import Chunk, Tiles, decode


class Placement(NamedTuple):
    """Takes Tiled's pixels, in which y runs down, to coordinates in which it runs up."""

    scale: float
    left: float  # Where pixel (0, 0) goes.
    top: float

    def of(self, pixels: Any) -> Points:
        points: Points = np.multiply(pixels, (self.scale, -self.scale)) + self[1:]
        return points


@dataclass
class Layer:
    path: tuple[str, ...]  # The names of its groups, then its own.
    offset: tuple[float, float] = (0.0, 0.0)  # In pixels, with that of its groups.
    has_parallax: bool = False
    is_group: bool = False
    is_image: bool = False
    chunks: list[Chunk] = field(default_factory=list)
    objects: list[Any] = field(default_factory=list)
    tiles: Tiles | None = None  # The chunks, once they are decoded.
    # Only an arcade.TileMap has these two, which are in world units.
    sprite_frames: list[Points] = field(default_factory=list)
    placement: Placement | None = None

    @property
    def name(self) -> str:
        return "/".join(self.path)

    def decoded(self) -> Tiles:
        if self.tiles is None:
            self.tiles = decode(self.chunks)
        return self.tiles


@dataclass
class Level:
    source: str  # What errors call it.
    orientation: str
    size: tuple[int, int]  # Columns and rows.
    tile_size: tuple[int, int]
    is_infinite: bool
    tilesets: dict[int, Any]  # By first gid.
    layers: list[Layer]
    scaling: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    # By id, the objects that pytiled_parser gets wrong when it reads the file unaided.
    corrected: dict[int, Any] = field(default_factory=dict)

    @property
    def placement(self) -> Placement:
        left, bottom = self.origin
        height = self.size[1] * self.tile_size[1] * self.scaling
        return Placement(self.scaling, left, bottom + height)

    def placement_of(self, layer: Layer) -> Placement:
        return layer.placement or Placement(self.scaling, *self.placement.of(layer.offset).tolist())

    def named(self, name: str) -> list[Layer]:
        """The layers with this name or path, and all those in such a group."""
        paths = {each.path for each in self.layers if name in (each.path[-1], each.name)}
        if not paths:
            listed = ", ".join(dict.fromkeys(repr(each.path[-1]) for each in self.layers))
            raise ValueError(f"{self.source} has no layer {name!r}: it has {listed or 'none'}")
        found = [e for e in self.layers if any(e.path[: len(path)] == path for path in paths)]
        if all(each.is_image for each in found) and not any(e.sprite_frames for e in found):
            raise ValueError(f"{name!r} is an image layer, which has no tiles or shapes to read")
        return [each for each in found if not each.is_image or each.path in paths]


def flatten(parsed: Iterable[Any], group: Layer | None = None) -> Iterator[Layer]:
    """pytiled_parser's layers and all those inside them, each with what its groups pass down."""
    group = group or Layer(())
    for each in parsed:
        layer = Layer(
            (*group.path, each.name),
            (group.offset[0] + each.offset.x, group.offset[1] + each.offset.y),
            has_parallax=group.has_parallax or tuple(each.parallax_factor) != (1, 1),
            is_group=hasattr(each, "layers"),
            is_image=hasattr(each, "image"),
            chunks=list(getattr(each, "chunks", None) or ()),
            objects=list(getattr(each, "tiled_objects", ())),
        )
        if rows := getattr(each, "data", None):
            layer.chunks = [Chunk(0, 0, len(rows[0]), len(rows), rows)]
        yield layer
        yield from flatten(getattr(each, "layers", None) or (), layer)
