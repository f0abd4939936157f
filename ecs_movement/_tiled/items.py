"""Tiles and objects as a game sees them, and the parts of a layer that its functions pick."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._tiled.data import ID_BITS, Tiles
from ecs_movement._tiled.level import Layer, Level, Marks, Thing
from ecs_movement._tiled.shapes import Outliner

NOT_PICKED = -1


@dataclass(frozen=True)
class TiledItem:
    """An object of a Tiled map, or a tile of a layer, in world units.

    `type` is its class. That and `properties` come from its template, its tile, its layer and its
    groups, in that order, where it has none of its own. `points` are its corners, and `position` is
    its centre. A tile of a layer has no name, and its `id` is the one in its tileset.
    """

    id: int
    name: str
    type: str
    layer: str
    map: Path
    tileset: str  # Empty for a shape.
    properties: dict[str, Any] = field(hash=False)
    position: tuple[float, float]
    points: NDArray[np.float64] = field(compare=False, repr=False)


class _LazyItem(TiledItem):
    """Works out only what is read: a test of the name needs no tileset and no geometry."""

    def __init__(self, **makers: Callable[[], Any]) -> None:
        vars(self)["_makers"] = makers

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_makers", ()):
            raise AttributeError(f"a TiledItem has no {name!r}")
        return vars(self).setdefault(name, vars(self)["_makers"][name]())

    def __reduce__(self) -> tuple[Any, ...]:
        return TiledItem, tuple(getattr(self, each.name) for each in fields(self))


def _item(level: Level, layer: Layer, gid: int, marks: Marks, **own: Any) -> TiledItem:
    def inherited() -> Marks:
        return marks.over(level.tile_of(gid).marks if gid else Marks()).over(layer.marks)

    return _LazyItem(
        type=lambda: marks.type or inherited().type,
        layer=lambda: layer.path[-1],
        map=lambda: level.file,
        tileset=lambda: level.tileset_of(gid)[0].name if gid else "",
        properties=lambda: copy.deepcopy(inherited().properties),
        **own,
    )


def object_items(level: Level, layer: Layer) -> list[TiledItem]:
    outliner = Outliner(level, level.to_world(layer))

    def item_of(thing: Thing) -> TiledItem:
        return _item(
            *(level, layer, thing.gid, thing.marks),
            id=lambda: thing.id,
            name=lambda: thing.name,
            position=lambda: tuple(outliner.centre_of(thing).tolist()),
            points=lambda: outliner.points_of(thing),
        )

    return [item_of(thing) for thing in layer.objects]


def _tile_item(level: Level, layer: Layer, gid: int, column: int, row: int) -> TiledItem:
    def points() -> Any:
        (lattice,) = level.layout.lattices(Tiles(np.ones((1, 1), np.uint32), column, row))
        return level.to_world(layer).of(level.layout.place + lattice.corners[4:])

    def position() -> Any:
        corners = points()
        return tuple((0.5 * (corners[0] + corners[len(corners) // 2])).tolist())

    def number() -> int:
        return level.tileset_of(gid)[1]

    return _item(level, layer, gid, Marks(), id=number, name=str, position=position, points=points)


def parts_of(
    level: Level, layer: Layer, value_of: Callable[[TiledItem], int]
) -> Iterator[tuple[int, Layer]]:
    """The layer, split by the value of each tile and object, less those that are NOT_PICKED."""
    tiles = layer.decoded()
    values = _tile_values(level, layer, value_of)
    for value in np.unique(values[values != NOT_PICKED]).tolist():
        picked = tiles._replace(gids=tiles.gids * (values == value))
        yield value, replace(layer, tiles=picked, objects=[])
    things = zip(map(value_of, object_items(level, layer)), layer.objects, strict=True)
    kept = [each for each in things if each[0] != NOT_PICKED]
    for value, run in groupby(kept, lambda each: each[0]):
        yield value, replace(layer, chunks=[], tiles=None, objects=[thing for _, thing in run])


def _tile_values(level: Level, layer: Layer, value_of: Callable[[TiledItem], int]) -> Any:
    """One call stands for all the copies of a tile, unless it looks at where the tile is."""
    gids, left, top = layer.decoded()
    numbers = (gids & ID_BITS).ravel()
    distinct, firsts, which = np.unique(numbers, return_index=True, return_inverse=True)

    def item_at(place: int) -> TiledItem:
        row, column = divmod(place, gids.shape[1])
        return _tile_item(level, layer, int(numbers[place]), left + column, top + row)

    shared, by_place = np.full(len(distinct), NOT_PICKED, np.int16), np.zeros(len(distinct), bool)
    for index in np.flatnonzero(distinct).tolist():
        shared[index] = value_of(item := item_at(int(firsts[index])))
        by_place[index] = "position" in vars(item) or "points" in vars(item)
    values, asked = shared[which], by_place[which]
    asked[firsts] = False
    values[asked] = [value_of(item_at(place)) for place in np.flatnonzero(asked).tolist()]
    return values.reshape(gids.shape)
