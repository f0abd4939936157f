"""Turns Tiled maps into a grid's walls and terrain, and into a game's objects."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in, positive
from ecs_movement._errors import refusal
from ecs_movement._geometry.affine import Affine
from ecs_movement._tiled import extent
from ecs_movement._tiled.cover import Cover
from ecs_movement._tiled.items import NOT_PICKED, TiledItem, object_items, parts_of
from ecs_movement._tiled.level import Layer, Level, layers_named
from ecs_movement._tiled.shapes import Outliner
from ecs_movement._tiled.tiles import add_tiles
from ecs_movement._tiled.worlds import checked_names, open_levels, reading
from ecs_movement._walls.outlines import Outlines, gathered

Layers = Iterable[tuple[Level, Layer]]

_LABEL = "GridMap.from_tiled"
_kind = integer_in(0, 255, "a whole number from 0 to 255")
# Thin walls can touch every cell and leave room. Those that also fill this share of it leave none.
_FULL = 0.9


class Reading(NamedTuple):
    solid: NDArray[np.bool_]
    outlines: Outlines  # The rest of the walls, in world units.
    kinds: NDArray[np.uint8] | None  # None if no terrain was asked for.
    cell_size: float
    origin: tuple[float, float]
    projection: Affine


def tiled_objects(tile_map: Any, layer: str | Iterable[str] | None = None) -> list[TiledItem]:
    """The objects of a Tiled map, in world units and in the order of the file. It needs no window.

    `tile_map` and `layer` are as for `GridMap.from_tiled`, and so are the errors. With no `layer`,
    it gives those of every layer.
    """
    names = checked_names("tiled_objects", layer)
    levels, source = open_levels("tiled_objects", tile_map, names)
    items = []
    for level, each in layers_named(levels, names, source):
        with reading(level, each):
            items += [copy.copy(item) for item in object_items(level, each)]  # Copies are plain.
    return items


def read_tiled(
    tile_map: Any, layer: Any, where: Any, terrain: Any, cell_size: Any, most_corners: int
) -> Reading:
    names, kind_of = checked_names(_LABEL, layer), _checked_terrain(terrain)
    if not (where is None or callable(where)):
        raise TypeError(refusal(f"{_LABEL} where", "a function of an item, or None", where))
    cell_size = None if cell_size is None else positive(f"{_LABEL} cell_size", cell_size)
    wanted = None if names is None or callable(terrain) else [*names, *kind_of]
    levels, source = open_levels(_LABEL, tile_map, wanted)
    walls = _with_places(layers_named(levels, names, source), is_named=names is not None)
    grounds = [(kind, layers_named(levels, [name], source)) for name, kind in kind_of.items()]
    cell_size = cell_size or _cell_size(levels[0])
    bounds = [extent.bounds_of(level) for level in levels]
    origin, shape = extent.grid_round(bounds, extent.corner_of(levels[0]), cell_size, source)

    def empty(*, is_exact: bool = False) -> Cover:
        return Cover(np.zeros(shape, np.bool_), origin, cell_size, most_corners, is_exact)

    if where is not None:
        walls = [part for _, part in _parts(walls, lambda item: 1 if where(item) else NOT_PICKED)]
    cover = _add(empty(is_exact=True), walls, names is not None or where is not None)
    on_map, places = empty(), empty()
    for level, box in zip(levels, bounds, strict=True):
        is_ragged = level.layout.is_staggered and not level.is_infinite
        for each in on_map, places:
            if is_ragged and (each is places or level.layout.is_slanted):
                extent.add_places(each, level)
            else:
                extent.add_box(each, box)
    if cover.area() >= _FULL * places.area() and cover.touched()[places.cells].all():
        raise ValueError(f"all of {source} is blocked: {_why_blocked(walls, where)}")

    kinds = None if terrain is None else np.zeros(shape, np.uint8)
    if callable(terrain):
        every = _with_places(layers_named(levels, None, source), is_named=False)
        grounds = [(kind, [part]) for kind, part in _parts(every, _kinds_by(terrain))]
    for kind, layers in grounds:
        assert kinds is not None
        kinds[_add(empty(), _with_places(layers, is_named=True), True).touched()] = kind
    solid = cover.cells | ~on_map.cells
    return Reading(solid, cover.outlines(), kinds, cell_size, origin, levels[0].projection)


def _checked_terrain(terrain: Any) -> dict[str, int]:
    label = f"{_LABEL} terrain"
    if terrain is None or callable(terrain):
        return {}
    if not isinstance(terrain, Mapping) or not all(isinstance(name, str) for name in terrain):
        wanted = "a dict of {layer name: kind}, or a function of an item"
        raise TypeError(refusal(label, wanted, terrain))
    return {name: _kind(f"{label}[{name!r}]", kind) for name, kind in terrain.items()}


def _kinds_by(terrain: Callable[[TiledItem], Any]) -> Callable[[TiledItem], int]:
    def kind_of(item: TiledItem) -> int:
        kind = terrain(item)
        return NOT_PICKED if kind is None else _kind("what the terrain function returns", kind)

    return kind_of


def _cell_size(level: Level) -> float:
    width, height = extent.tile_side(level).tolist()
    if level.layout.orientation == "hexagonal":
        return 0.5 * float(min(width, height))  # So that each hexagon has a cell to itself.
    if width != height:
        width, height = level.layout.tile_size
        raise ValueError(f"{_LABEL} needs square tiles, not {width} by {height}, or a cell_size")
    return float(width)


def _with_places(layers: Layers, *, is_named: bool) -> list[tuple[Level, Layer]]:
    """A layer with parallax is scenery, with no fixed place. To ask for one is a mistake."""
    kept = []
    for level, layer in layers:
        if not layer.has_parallax:
            kept.append((level, layer))
        elif is_named:
            with reading(level, layer):
                if layer.objects or layer.decoded().gids.size:
                    raise ValueError("it has parallax, so it has no fixed place")
    return kept


def _parts(
    layers: Layers, value_of: Callable[[TiledItem], int]
) -> Iterator[tuple[int, tuple[Level, Layer]]]:
    for level, layer in layers:
        with reading(level, layer):
            layer.decoded()
        yield from ((value, (level, part)) for value, part in parts_of(level, layer, value_of))


def _add(cover: Cover, layers: Layers, uses_places: bool) -> Cover:
    for level, layer in layers:
        outliner = Outliner(level, level.to_world(layer), cover.is_exact, uses_places)
        with reading(level, layer):
            add_tiles(cover, layer.decoded(), outliner)
            shapes = (each for thing in layer.objects for each in outliner.of_object(thing))
            cover.shapes.append(gathered(shapes))
    return cover


def _why_blocked(walls: list[tuple[Level, Layer]], where: Any) -> str:
    level, layer = max(walls, key=lambda each: np.count_nonzero(each[1].decoded().gids))
    gids = np.unique(layer.decoded().gids).tolist()
    if not any(gids):
        return "a shape covers it. If that marks its bounds or a zone, leave it out with `where`"
    if where is not None:
        return f"`where` picks the floor's tiles too, in layer {layer.name!r}"
    has_shapes = {bool(level.tile_of(gid).shapes) for gid in gids if gid}
    cause = f"layer {layer.name!r} seems to hold the floor. "
    if has_shapes == {True, False}:
        return cause + "Name no layer, and only the tiles with collision shapes will be walls"
    return cause + "Name only the layers of walls, or pick their tiles with `where`"
