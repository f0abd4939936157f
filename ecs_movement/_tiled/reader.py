"""Turns layers of a Tiled map into a grid's walls and terrain."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in, positive
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.arcade_maps import level_of
from ecs_movement._tiled.cover import Cover
from ecs_movement._tiled.files import read_level
from ecs_movement._tiled.level import Layer, Level
from ecs_movement._tiled.shapes import Outliner, in_world
from ecs_movement._tiled.tiles import add_tiles
from ecs_movement._walls.outlines import Outlines, gathered, polygon
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS

_kind = integer_in(0, 255, "a whole number from 0 to 255")


class Reading(NamedTuple):
    solid: NDArray[np.bool_]
    outlines: Outlines  # The rest of the walls, in world units.
    kinds: NDArray[np.uint8] | None  # None if no terrain was asked for.
    cell_size: float
    origin: tuple[float, float]


def read_tiled(
    tile_map: Any, layer: Any, terrain: Any, cell_size: float | None, most_corners: int
) -> Reading:
    names, kind_of = _checked_names(layer), _checked_terrain(terrain)
    if cell_size is not None:
        cell_size = positive("GridMap.from_tiled cell_size", cell_size)
    level = _level(tile_map, [*names, *kind_of])
    width, height = level.tile_size
    if cell_size is None:
        if width != height:
            raise ValueError(
                f"GridMap.from_tiled needs square tiles, not {width} by {height}, or a cell_size"
            )
        cell_size = width * level.scaling
    walls = [each for name in names for each in level.named(name)]
    grounds = [(level.named(name), kind) for name, kind in kind_of.items()]
    origin, shape = _extent(level, cell_size)

    def cover_of(layers: list[Layer], *, is_exact: bool) -> Cover:
        cover = Cover(np.zeros(shape, np.bool_), origin, cell_size, most_corners, is_exact)
        for each in layers:
            with _reading(level, each):
                _add_layer(cover, each, Outliner(level, uses_collision_shapes=is_exact))
        return cover

    cover, kinds = cover_of(walls, is_exact=True), None
    if terrain is not None:
        kinds = np.zeros(shape, np.uint8)
        for layers, kind in grounds:
            kinds[cover_of(layers, is_exact=False).touched()] = kind
    return Reading(cover.cells, cover.outlines(), kinds, cell_size, origin)


def _checked_names(layer: Any) -> list[str]:
    names = list(layer) if isinstance(layer, Iterable) and not isinstance(layer, str) else [layer]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(refusal("GridMap.from_tiled layer", "a name or a list of names", layer))
    return names


def _checked_terrain(terrain: Any) -> dict[str, int]:
    label = "GridMap.from_tiled terrain"
    if terrain is None:
        return {}
    if not isinstance(terrain, Mapping) or not all(isinstance(name, str) for name in terrain):
        raise TypeError(refusal(label, "a dict of {layer name: kind}", terrain))
    return {name: _kind(f"{label}[{name!r}]", kind) for name, kind in terrain.items()}


def _level(tile_map: Any, names: list[str]) -> Level:
    if isinstance(tile_map, str | os.PathLike):
        level = read_level(Path(tile_map))
    elif hasattr(tile_map, "sprite_lists") and hasattr(tile_map, "tiled_map"):
        level = level_of(tile_map, names)
    else:
        wanted = "an arcade.TileMap or a path"
        raise TypeError(refusal("GridMap.from_tiled tile_map", wanted, tile_map))
    if level.orientation != "orthogonal":
        raise ValueError(f"{level.source} is {level.orientation}: a grid needs an orthogonal map")
    return level


@contextmanager
def _reading(level: Level, layer: Layer) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot read layer {layer.name!r} of {level.source}: {error}") from None


def _extent(level: Level, cell_size: float) -> tuple[tuple[float, float], tuple[int, int]]:
    """The grid's origin and shape. Its lines pass through the map's own lower left corner."""
    low, high = np.zeros(2), np.multiply(level.size, level.tile_size, dtype=float) * level.scaling
    if level.is_infinite and (content := list(_content(level))):
        points = np.concatenate(content) - level.origin
        least, most = points.min(axis=0), points.max(axis=0)
        if (least <= high).all() and (most >= low).all():
            least, most = np.minimum(least, low), np.maximum(most, high)
        tile = np.multiply(level.tile_size, level.scaling)
        low, high = np.floor(least / tile + GRAZE) * tile, np.ceil(most / tile - GRAZE) * tile
    first = np.floor(low / cell_size + GRAZE)
    width, height = np.maximum(np.ceil(high / cell_size - GRAZE) - first, 1).tolist()
    if max(width, height) > MOST_CELLS:
        raise ValueError(
            f"{level.source} would be {width:.0f} by {height:.0f} cells of size {cell_size:g}, "
            "which is over 4,096 cells a side"
        )
    left, bottom = (first * cell_size + level.origin).tolist()
    return (left, bottom), (int(height), int(width))


def _content(level: Level) -> Iterator[Points]:
    """Points round everything on the map, walls or not: units walk on its floor too."""
    whole_tiles = Outliner(level, uses_collision_shapes=False)
    for layer in level.layers:
        if layer.has_parallax:
            continue
        placement = level.placement_of(layer)
        with _reading(level, layer):
            gids, column, row = layer.decoded()
            if gids.size:
                corners = [(column, row), (column + gids.shape[1], row + gids.shape[0])]
                yield placement.of(np.multiply(corners, level.tile_size, dtype=float))
            for thing in layer.objects:
                outlines = [in_world(each, placement) for each in whole_tiles.of_object(thing)]
                bounds = gathered(outlines).bounds().reshape(-1, 2)
                yield bounds if outlines else placement.of([thing.coordinates])


def _add_layer(cover: Cover, layer: Layer, outliner: Outliner) -> None:
    if layer.has_parallax and (layer.objects or layer.decoded().gids.size):
        raise ValueError("it has parallax, so it has no fixed place")
    placement = outliner.level.placement_of(layer)
    add_tiles(cover, layer.decoded(), outliner, placement)
    in_pixels = (each for thing in layer.objects for each in outliner.of_object(thing))
    cover.shapes.append(gathered(in_world(each, placement) for each in in_pixels))
    cover.shapes.append(gathered(map(polygon, layer.sprite_frames)))
