"""The level that an `arcade.TileMap` holds, without importing arcade.

Geometry comes from its parsed map, because arcade's sprites and shapes leave out layer offsets,
alignment and rotation. But a game may have removed, moved or added sprites, or placed a layer with
`layer_options`. So a tile counts only while its sprite is where arcade first put it, and any other
sprite counts where it stands.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ecs_movement._checks import pair, positive
from ecs_movement._geometry.affine import Affine
from ecs_movement._tiled.data import Chunk
from ecs_movement._tiled.files import TEMPLATE_GIDS, layout_of, read_level
from ecs_movement._tiled.level import Layer, Level, Marks, Thing, Tile, Tileset

_SAME_PLACE = 1e-4  # In pixels.
_ARCADE_ROUNDING = 0.005  # It places a tile object to two decimal places, in world units.


def level_of(tile_map: Any, names: list[str] | None) -> Level:
    """Only the named layers are checked against their sprites, or all if `names` is None."""
    parsed = tile_map.tiled_map
    keys = "orientation width height tilewidth tileheight staggeraxis staggerindex hexsidelength"
    stagger = parsed.stagger_axis, parsed.stagger_index, parsed.hex_side_length
    values = parsed.orientation, *parsed.map_size, *parsed.tile_size, *stagger
    level = Level(
        Path(parsed.map_file or ""),
        layout_of(dict(zip(keys.split(), values, strict=True))),
        False,
        {first_gid: _tileset(each) for first_gid, each in parsed.tilesets.items()},
        list(_layers(parsed.layers, Layer(()))),
        positive("the tile map's scaling", tile_map.scaling),
        pair("the tile map's offset", tile_map.offset),
    )
    if level.layout.orientation == "orthogonal":  # arcade misplaces the sprites of the others.
        _follow_sprites(level, tile_map, names)
    with contextlib.suppress(OSError, ValueError):  # A loaded map outlives its file.
        _correct(level, read_level(level.file))
    return level


def _marks(kind: Any, properties: Any) -> Marks:
    """With paths and colours as the file writes them."""
    written = dict(properties or {})
    for name, value in written.items():
        if isinstance(value, Path):
            written[name] = value.as_posix()
        elif hasattr(value, "alpha"):
            written[name] = "#" + bytes([value.alpha, *value[:3]]).hex()
    return Marks(kind or "", written)


def _thing(parsed: Any) -> Thing:
    return Thing(
        *(parsed.id, type(parsed).__name__.lower(), tuple(parsed.coordinates), tuple(parsed.size)),
        *(parsed.rotation, getattr(parsed, "points", ()), getattr(parsed, "gid", 0)),
        parsed.name or "",
        _marks(parsed.class_, parsed.properties),
    )


def _tileset(parsed: Any) -> Tileset:
    listed, size, grid = parsed.tiles or {}, (parsed.tile_width, parsed.tile_height), parsed.grid
    is_sheet = parsed.image or not any(each.image for each in listed.values())
    tiles = {
        number: Tile(
            size if is_sheet else (each.width, each.height),
            tuple(map(_thing, each.objects.tiled_objects if each.objects else ())),
            tuple(each.objects.offset) if each.objects else (0.0, 0.0),
            _marks(each.class_, each.properties),
        )
        for number, each in listed.items()
    }
    return Tileset(
        *(parsed.name, size, parsed.tile_count if is_sheet else 0, tiles),
        *(parsed.tile_offset or (0.0, 0.0), parsed.alignment, parsed.tile_render_size == "grid"),
        parsed.fill_mode == "preserve-aspect-fit",
        (grid.width, grid.height) if grid and grid.orientation == "isometric" else None,
    )


def _layers(parsed: Any, group: Layer) -> Iterator[Layer]:
    for each in parsed:
        # arcade draws a layer with parallax in a fixed place.
        layer = group.inner(each.name, each.offset, False, _marks(each.class_, each.properties))
        layer.is_group, layer.is_image = hasattr(each, "layers"), hasattr(each, "image")
        layer.objects = [_thing(thing) for thing in getattr(each, "tiled_objects", ())]
        if rows := getattr(each, "data", None):
            layer.chunks = [Chunk(0, 0, len(rows[0]), len(rows), rows)]
        yield layer
        yield from _layers(getattr(each, "layers", None) or (), layer)


def _follow_sprites(level: Level, tile_map: Any, names: list[str] | None) -> None:
    own_names = [each.path[-1] for each in level.layers if not each.is_group]
    level.layers += [Layer((name,)) for name in tile_map.sprite_lists if name not in own_names]
    for layer in level.layers:
        name = layer.path[-1]
        is_wanted = names is None or any(map(layer.is_named, names))
        if layer.is_image:  # It counts only by its own name.
            is_wanted = bool({name, layer.name}.intersection(names or ()))
        # arcade keeps only one of the layers that share a name.
        if is_wanted and not layer.is_group and own_names.count(name) <= 1:
            layer.placement = _own_placement(level, layer, tile_map.object_lists.get(name, ()))
            if name in tile_map.sprite_lists:
                match = _match_tiles if layer.chunks else _match_objects
                others = match(level, layer, tile_map.sprite_lists[name])
                to_pixels = level.placement_of(layer).inverse()
                layer.objects += [_rectangle_of(sprite, to_pixels) for sprite in others]


def _correct(level: Level, saved: Level) -> None:
    """Take from the file what arcade misread when it loaded it."""
    things = [(layer.name, each) for layer in saved.layers for each in layer.objects if each.id]
    right = {(name, each.id, each.at): each for name, each in things}
    for layer in level.layers:
        layer.objects = [right.get((layer.name, each.id, each.at), each) for each in layer.objects]
    for first_gid, tileset in saved.tilesets.items():
        names = [getattr(each, "name", None) for each in (tileset, level.tilesets.get(first_gid))]
        if first_gid >= TEMPLATE_GIDS or (names[0] is not None and names[0] == names[1]):
            level.tilesets[first_gid] = tileset


def _match_tiles(level: Level, layer: Layer, sprites: Any) -> list[Any]:
    """Drop the tiles whose sprites have left their places, and return the sprites with no tile."""
    sprites, tiles = list(sprites), layer.decoded()
    if not tiles.gids.size:
        return list(sprites)
    poses = np.array([_pose(sprite) for sprite in sprites]).reshape(-1, 5)
    scale, (left, top), tile_size = level.scaling, level.placement[4:], level.layout.tile_size
    sizes = poses[:, 2:4] / scale
    corners = ((poses[:, :2] - (left, top)) / scale - 0.5 * sizes) * (1, -1)
    saved = (np.argwhere(tiles.gids)[:, ::-1] + (tiles.column, tiles.row + 1)) * tile_size
    if len(saved) == len(corners):
        # A layer that was moved as one, perhaps to make up for the offset that arcade ignores.
        shift = corners[0] - saved[0]
        if np.abs(corners - saved - shift).max() < _SAME_PLACE < np.abs(shift).max():
            layer.placement = Affine().shifted(*shift.tolist()).then(level.placement)
            corners = saved
    places = np.round(corners / tile_size)
    matches = (np.abs(places * tile_size - corners) < _SAME_PLACE).all(axis=1)
    places -= (tiles.column, tiles.row + 1)
    matches &= ((places >= 0) & (places < tiles.gids.shape[::-1])).all(axis=1) & (poses[:, 4] == 0)
    columns, rows = np.where(matches[:, None], places, 0).astype(np.int64).T
    gids, which = np.unique(tiles.gids[rows, columns], return_inverse=True)
    known = [sorted(level.tile_of(gid).size) if gid else [np.inf] * 2 for gid in gids.tolist()]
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
        if thing.gid:
            frame = Affine().turned(thing.rotation).shifted(*thing.at).then(level.placement)
            centre = frame.of(np.multiply(thing.size, (0.5, -0.5)))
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


def _own_placement(level: Level, layer: Layer, shapes: Any) -> Affine | None:
    """Where `layer_options` put an object layer. arcade keeps no record but the shapes it made."""
    things = [each for each in layer.objects if not each.gid]
    while things and things[0].shape == "text":  # For later text it repeats a shape.
        del things[0]
    if len(things) == len(shapes):
        for thing, made in zip(things, shapes, strict=True):
            if thing.shape == "rectangle" and thing.size[0] and len(made.shape) == 4:
                (left, top), (right, _), *_ = made.shape
                scale, (x, y) = (right - left) / thing.size[0], thing.at
                found = Affine(scale, 0.0, 0.0, -scale, left - x * scale, top + y * scale)
                is_usual = np.allclose(found, level.placement, 1e-9, _SAME_PLACE)
                return None if is_usual else found
    return None


def _pose(sprite: Any) -> tuple[float, ...]:
    return sprite.center_x, sprite.center_y, sprite.width, sprite.height, sprite.angle


def _rectangle_of(sprite: Any, to_pixels: Affine) -> Thing:
    """A sprite fills its rectangle, however much of its picture is transparent."""
    x, y, width, height, clockwise = _pose(sprite)
    frame = Affine().turned(-clockwise).shifted(x, y).then(to_pixels)
    left, top = frame.of((-0.5 * width, 0.5 * height)).tolist()
    marks = dict(sprite.properties)  # arcade puts its name and its class among them.
    name, kind = str(marks.pop("name", "")), marks.pop("class", "")
    size = width * to_pixels.a, height * to_pixels.a
    return Thing(0, "rectangle", (left, top), size, clockwise, name=name, marks=_marks(kind, marks))
