"""The level that an `arcade.TileMap` holds, without importing arcade.

Geometry comes from its parsed map, because arcade's sprites and shapes leave out layer offsets,
alignment and rotation. But a game may have removed, moved or added sprites, or placed a layer with
`layer_options`. So a tile counts only while its sprite is where arcade first put it, and any other
sprite counts where it stands.
"""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from ecs_movement._checks import pair, positive
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.files import TEMPLATE_GIDS, read_level
from ecs_movement._tiled.level import Layer, Level, Placement, flatten
from ecs_movement._tiled.shapes import rectangle, tile_of, turned

_SAME_PLACE = 1e-4  # In pixels.
_ARCADE_ROUNDING = 0.005  # It places a tile object to two decimal places, in world units.


def level_of(tile_map: Any, names: list[str]) -> Level:
    """Only the named layers are checked against their sprites."""
    parsed = tile_map.tiled_map
    level = Level(
        "the tile map",
        parsed.orientation,
        tuple(parsed.map_size),
        tuple(parsed.tile_size),
        False,
        dict(parsed.tilesets),
        list(flatten(parsed.layers)),
        positive("the tile map's scaling", tile_map.scaling),
        pair("the tile map's offset", tile_map.offset),
    )
    own_names = [each.path[-1] for each in level.layers if not each.is_group]
    level.layers += [Layer((name,)) for name in tile_map.sprite_lists if name not in own_names]
    for layer in level.layers:
        layer.has_parallax = False  # arcade draws it in a fixed place.
        name = layer.path[-1]
        ways = {*layer.path, *("/".join(layer.path[: n + 1]) for n in range(len(layer.path)))}
        # arcade keeps only one of the layers that share a name.
        if ways.intersection(names) and not layer.is_group and own_names.count(name) <= 1:
            layer.placement = _own_placement(level, layer, tile_map.object_lists.get(name, ()))
            if name in tile_map.sprite_lists:
                match = _match_tiles if layer.chunks else _match_objects
                others = match(level, layer, tile_map.sprite_lists[name])
                layer.sprite_frames = [_frame_of(sprite) for sprite in others]
    with contextlib.suppress(OSError, ValueError):  # A loaded map outlives its file.
        _correct(level, read_level(Path(parsed.map_file or "")))
    return level


def _correct(level: Level, saved: Level) -> None:
    """Take from the file what pytiled_parser misread when arcade loaded it."""
    for layer in level.layers:
        for index, thing in enumerate(layer.objects):
            right = saved.corrected.get(thing.id)
            if right is not None and right.coordinates == thing.coordinates:
                layer.objects[index] = right
    for first_gid, tileset in saved.tilesets.items():
        loaded = level.tilesets.get(first_gid)
        if first_gid >= TEMPLATE_GIDS or (loaded and loaded.name == tileset.name):
            level.tilesets[first_gid] = tileset


def _match_tiles(level: Level, layer: Layer, sprites: Any) -> list[Any]:
    """Drop the tiles whose sprites have left their places, and return the sprites with no tile."""
    sprites, tiles = list(sprites), layer.decoded()
    if not tiles.gids.size:
        return list(sprites)
    poses = np.array([_pose(sprite) for sprite in sprites]).reshape(-1, 5)
    scale, left, top = level.placement
    sizes = poses[:, 2:4] / scale
    corners = ((poses[:, :2] - (left, top)) / scale - 0.5 * sizes) * (1, -1)
    saved = (np.argwhere(tiles.gids)[:, ::-1] + (tiles.column, tiles.row + 1)) * level.tile_size
    if len(saved) == len(corners):
        # A layer that was moved as one, perhaps to make up for the offset that arcade ignores.
        shift = corners[0] - saved[0]
        if np.abs(corners - saved - shift).max() < _SAME_PLACE < np.abs(shift).max():
            layer.placement = Placement(scale, *level.placement.of(shift).tolist())
            corners = saved
    places = np.round(corners / level.tile_size)
    matches = (np.abs(places * level.tile_size - corners) < _SAME_PLACE).all(axis=1)
    places -= (tiles.column, tiles.row + 1)
    matches &= ((places >= 0) & (places < tiles.gids.shape[::-1])).all(axis=1) & (poses[:, 4] == 0)
    columns, rows = np.where(matches[:, None], places, 0).astype(np.int64).T
    gids, which = np.unique(tiles.gids[rows, columns], return_inverse=True)
    known = [sorted(tile_of(level, gid).size) if gid else [np.inf] * 2 for gid in gids.tolist()]
    errors = np.reshape(known, (-1, 2))[which] - np.sort(sizes, axis=1)  # A flip may swap them.
    matches &= (np.abs(errors) < _SAME_PLACE).all(axis=1)
    kept = np.zeros(tiles.gids.shape, np.bool_)
    kept[rows[matches], columns[matches]] = True
    layer.tiles = tiles._replace(gids=tiles.gids * kept)
    return [sprites[index] for index in np.flatnonzero(~matches)]


def _match_objects(level: Level, layer: Layer, sprites: Any) -> list[Any]:
    """The same, for the tiles of an object layer."""
    sprites = list(sprites)
    poses = np.array([_pose(sprite) for sprite in sprites]).reshape(-1, 5)
    is_spare = np.ones(len(sprites), np.bool_)
    tolerance = _SAME_PLACE * level.scaling + _ARCADE_ROUNDING
    kept, following = [], 0
    for thing in layer.objects:
        if hasattr(thing, "gid"):
            half = np.multiply([thing.size], (0.5, -0.5))
            (centre,) = level.placement.of(turned(half, thing.rotation) + thing.coordinates)
            pose = (*centre, *np.multiply(thing.size, level.scaling), thing.rotation)
            for first, stop in (following, following + 1), (0, None):  # Most are still in order.
                fits = (np.abs(poses[first:stop] - pose) < tolerance).all(axis=1)
                if len(found := np.flatnonzero(fits & is_spare[first:stop])):
                    following = first + int(found[0]) + 1
                    is_spare[following - 1] = False
                    break
            else:
                continue
        kept.append(thing)
    layer.objects = kept
    return [sprites[index] for index in np.flatnonzero(is_spare)]


def _own_placement(level: Level, layer: Layer, shapes: Any) -> Placement | None:
    """Where `layer_options` put an object layer. arcade keeps no record but the shapes it made."""
    from pytiled_parser import tiled_object as kinds

    things = [each for each in layer.objects if not isinstance(each, kinds.Tile)]
    while things and isinstance(things[0], kinds.Text):  # For later text it repeats a shape.
        del things[0]
    if len(things) == len(shapes):
        for thing, made in zip(things, shapes, strict=True):
            if isinstance(thing, kinds.Rectangle) and thing.size[0] and len(made.shape) == 4:
                (left, top), (right, _), *_ = made.shape
                scale, (x, y) = (right - left) / thing.size[0], thing.coordinates
                found = Placement(scale, left - x * scale, top + y * scale)
                is_usual = np.allclose(found, level.placement, 1e-9, _SAME_PLACE)
                return None if is_usual else found
    return None


def _pose(sprite: Any) -> tuple[float, ...]:
    return sprite.center_x, sprite.center_y, sprite.width, sprite.height, sprite.angle


def _frame_of(sprite: Any) -> Points:
    """A sprite fills its rectangle, however much of its picture is transparent."""
    x, y, width, height, clockwise = _pose(sprite)
    frame = turned(rectangle(width, height) - (0.5 * width, 0.5 * height), -clockwise)
    frame += (x, y)
    return frame
