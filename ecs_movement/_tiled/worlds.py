"""The maps that a `tile_map` argument stands for, each in its place."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ecs_movement._checks import pair
from ecs_movement._errors import refusal
from ecs_movement._geometry.affine import Affine
from ecs_movement._tiled.arcade_maps import level_of
from ecs_movement._tiled.files import numbers, opened, read_level
from ecs_movement._tiled.level import Layer, Level, Pair


def checked_names(label: str, layer: Any) -> list[str] | None:
    if layer is None:
        return None
    names = list(layer) if isinstance(layer, Iterable) and not isinstance(layer, str) else [layer]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(refusal(f"{label} layer", "a name, a list of names or None", layer))
    return names


@contextmanager
def reading(level: Level, layer: Layer) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        message = f"cannot read layer {layer.name!r} of {level.file}: {error}"
        raise ValueError(message) from error


def open_levels(label: str, tile_map: Any, names: list[str] | None) -> tuple[list[Level], str]:
    """And what errors call them. `names` are the layers that will be read, or None for all."""
    if isinstance(tile_map, str | os.PathLike):
        path, source = Path(tile_map), os.fspath(tile_map)
        levels = _of_world(path) if path.suffix.lower() == ".world" else [read_level(path)]
    elif hasattr(tile_map, "sprite_lists") and hasattr(tile_map, "tiled_map"):
        levels, source = [level_of(tile_map, names)], "the tile map"
    elif isinstance(tile_map, Mapping) and all(isinstance(p, str | os.PathLike) for p in tile_map):
        places = {Path(key): pair(f"{label} tile_map[{key!r}]", at) for key, at in tile_map.items()}
        return _side_by_side(places), "the set of maps"
    else:
        wanted = "{path: (x, y)}, an arcade.TileMap or a path"
        raise TypeError(refusal(f"{label} tile_map", wanted, tile_map))
    return _sharing(levels, levels[0].own_projection()), source


def _of_world(path: Path) -> list[Level]:
    """A world gives the upper left corner of each map's picture, with y down."""
    with opened(path, "world") as raw:
        places = [(m["fileName"], numbers("a map", m, "x", "y")) for m in raw.get("maps", ())]
        for pattern in raw.get("patterns", ()):
            places += _matching(pattern, path.parent)
        files = [(path.parent / name, at) for name, at in places]
    if not files:
        raise ValueError(f"{path} has no maps")
    levels = [read_level(file) for file, _ in files]
    for level, (_, (x, y)) in zip(levels, files, strict=True):
        level.origin = x, -y - float(level.layout.picture_size[1])
    _move_to_zero(levels)
    return levels


def _matching(pattern: dict[str, Any], folder: Path) -> Iterator[tuple[str, Pair]]:
    steps = numbers("a pattern", pattern, "multiplierX", "multiplierY", 1.0)
    left, top = numbers("a pattern", pattern, "offsetX", "offsetY")
    try:
        expression = re.compile(pattern["regexp"])
    except re.error as error:
        raise ValueError(f"the pattern {pattern['regexp']!r} is not valid: {error}") from None
    for name in sorted(each.name for each in folder.iterdir() if each.is_file()):
        if match := expression.search(name):
            yield name, (left + int(match[1]) * steps[0], top + int(match[2]) * steps[1])


def _side_by_side(places: dict[Path, Pair]) -> list[Level]:
    """Each map is moved by so much from where it would be in the world alone."""
    if not places:
        raise ValueError("tile_map has no maps")
    levels = [read_level(path) for path in places]
    projection = levels[0].own_projection()
    for level, place in zip(levels, places.values(), strict=True):
        level.origin = tuple((projection.of(place) - level.own_projection()[4:]).tolist())
    if levels[0].layout.is_slanted:
        projection = projection.shifted(*_move_to_zero(levels))
    return _sharing(levels, projection)


def _move_to_zero(levels: list[Level]) -> Pair:
    """Put the lower left corner of the whole picture at (0, 0). Returns the shift."""
    x, y = (-np.min([level.origin for level in levels], axis=0)).tolist()
    for level in levels:
        level.origin = level.origin[0] + x, level.origin[1] + y
    return x, y


def _sharing(levels: list[Level], projection: Affine) -> list[Level]:
    for level in levels:
        if level.own_projection().linear != projection.linear:
            raise ValueError(
                f"{level.file} is drawn at another slant than {levels[0].file}, so the two cannot "
                "be parts of one map"
            )
        level.projection = projection
    return levels
