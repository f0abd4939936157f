"""Turns layers of a Tiled map into a grid's walls and terrain."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in, positive
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.arcade_maps import level_of
from ecs_movement._tiled.files import read_level
from ecs_movement._tiled.filling import fill_polygon
from ecs_movement._tiled.level import Layer, Level, Placement
from ecs_movement._tiled.shapes import Outline, Outliner
from ecs_movement._tiled.tiles import fill_tiles
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS

_kind = integer_in(0, 255, "a whole number from 0 to 255")


def read_tiled(
    tile_map: Any, layer: Any, terrain: Any, cell_size: float | None
) -> tuple[NDArray[np.bool_], NDArray[np.uint8] | None, float, tuple[float, float]]:
    """The blocked cells, their kinds if `terrain` is given, the cell size and the origin."""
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
    is_finer = cell_size < max(width, height) * level.scaling * (1.0 - GRAZE)
    outliner = Outliner(level, level.scaling / cell_size, is_finer)
    origin, shape = _extent(outliner, cell_size)

    def covered(layers: list[Layer], outliner: Outliner) -> NDArray[np.bool_]:
        cells = np.zeros(shape, np.bool_)
        for each in layers:
            with _reading(level, each):
                _fill_layer(cells, each, outliner, origin, cell_size)
        return cells

    blocked = covered(walls, outliner)
    if terrain is None:
        return blocked, None, cell_size, origin
    kinds = np.zeros(shape, np.uint8)
    for layers, kind in grounds:
        kinds[covered(layers, outliner._replace(uses_collision_shapes=False))] = kind
    return blocked, kinds, cell_size, origin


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


def _extent(outliner: Outliner, cell_size: float) -> tuple[tuple[float, float], tuple[int, int]]:
    """The grid's origin and shape. Its lines pass through the map's own lower left corner."""
    level = outliner.level
    low, high = np.zeros(2), np.multiply(level.size, level.tile_size, dtype=float) * level.scaling
    if level.is_infinite and (content := list(_content(outliner))):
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


def _content(outliner: Outliner) -> Iterator[Points]:
    """Points round everything on the map, walls or not: units walk on its floor too."""
    level, whole_tiles = outliner.level, outliner._replace(uses_collision_shapes=False)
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
                outlines = [each.points for each in whole_tiles.of_object(thing)]
                yield placement.of(np.concatenate(outlines) if outlines else [thing.coordinates])


def _fill_layer(
    cells: NDArray[np.bool_],
    layer: Layer,
    outliner: Outliner,
    origin: tuple[float, float],
    cell_size: float,
) -> None:
    if layer.has_parallax and (layer.objects or layer.decoded().gids.size):
        raise ValueError("it has parallax, so it has no fixed place")
    scale, left, top = outliner.level.placement_of(layer)
    to_cells = Placement(
        scale / cell_size, (left - origin[0]) / cell_size, (top - origin[1]) / cell_size
    )
    fill_tiles(cells, layer.decoded(), outliner, to_cells)
    for thing in layer.objects:
        for points, is_solid in outliner.of_object(thing):
            Outline(to_cells.of(points), is_solid).fill(cells)
    for frame in layer.sprite_frames:
        fill_polygon(cells, (frame - origin) / cell_size)
