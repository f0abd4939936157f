"""The part of the world that Tiled maps take up, and the grid that holds it."""

from collections.abc import Iterator

import numpy as np

from ecs_movement._kernels.records import Points
from ecs_movement._tiled.cover import Cover
from ecs_movement._tiled.data import Tiles, check_span
from ecs_movement._tiled.level import Layer, Level, Pair
from ecs_movement._tiled.shapes import Outliner, rectangle
from ecs_movement._tiled.tiles import add_tiles
from ecs_movement._tiled.worlds import reading
from ecs_movement._walls.outlines import Outline, polygon
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS


def tile_side(level: Level) -> Points:
    """The size of a tile in the world."""
    box = level.layout.box * level.scaling
    return box[[1, 1]] if level.layout.is_slanted else box


def bounds_of(level: Level) -> Points:
    """Its lower left and upper right corners. An infinite map grows to hold what is on it."""
    layout, to_world = level.layout, level.to_world(Layer(()))
    corners = to_world.of(rectangle(*layout.picture_size))
    if layout.orientation == "isometric":
        corners = layout.objects.then(to_world).of(rectangle(*layout.size) * layout.tile_size[1])
    low, high = corners.min(axis=0), corners.max(axis=0)
    if level.is_infinite and (content := list(_content(level))):
        points = np.concatenate(content)
        least, most = points.min(axis=0), points.max(axis=0)
        if (least <= high).all() and (most >= low).all():
            least, most = np.minimum(least, low), np.maximum(most, high)
        low, high = least, most
    elif layout.orientation != "staggered":
        return np.array([low, high])
    corner, tile = corner_of(level), tile_side(level)
    tiles = np.floor((low - corner) / tile + GRAZE), np.ceil((high - corner) / tile - GRAZE)
    bounds: Points = corner + tile * tiles
    return bounds


def corner_of(level: Level) -> Points:
    """A point of the world where the lines between its tiles cross."""
    on_screen = level.own_projection()[4:] if level.layout.is_slanted else level.origin
    return level.projection.inverse().of(on_screen)


def grid_round(
    bounds: list[Points], corner: Points, cell_size: float, source: str
) -> tuple[Pair, tuple[int, int]]:
    """The origin and the shape of a grid whose lines pass through `corner`."""
    low, high = np.min(bounds, axis=(0, 1)) - corner, np.max(bounds, axis=(0, 1)) - corner
    first = np.floor(low / cell_size + GRAZE)
    width, height = np.maximum(np.ceil(high / cell_size - GRAZE) - first, 1).tolist()
    if max(width, height) > MOST_CELLS:
        raise ValueError(
            f"{source} would be {width:.0f} by {height:.0f} cells of size {cell_size:g}, "
            "which is over 4,096 cells a side"
        )
    left, bottom = (first * cell_size + corner).tolist()
    return (left, bottom), (int(height), int(width))


def add_box(cover: Cover, bounds: Points) -> None:
    low, high = (bounds - cover.origin) / cover.cell_size
    (left, bottom), (right, top) = np.floor(low + GRAZE).tolist(), np.ceil(high - GRAZE).tolist()
    cover.cells[int(bottom) : max(int(top), 1), int(left) : max(int(right), 1)] = True


def add_places(cover: Cover, level: Level) -> None:
    """Cover every place where the map could have a tile."""
    check_span(*level.layout.size)
    everywhere = Tiles(np.ones(level.layout.size[::-1], np.uint32), 0, 0)
    add_tiles(cover, everywhere, _Places(level, level.to_world(Layer(()))))


class _Places(Outliner):
    def of_layer_tile(self, gid: int) -> list[Outline]:
        return [polygon(self.to_world.linear.of(self.level.layout.place))]


def _content(level: Level) -> Iterator[Points]:
    """Points round everything on the map, walls or not: units walk on its floor too."""
    for layer in level.layers:
        if layer.has_parallax:
            continue
        outliner = Outliner(level, level.to_world(layer))
        with reading(level, layer):
            for gids, corners in level.layout.lattices(layer.decoded()):
                ends = corners.of([(0, 0), (gids.shape[1] - 1, gids.shape[0] - 1)])
                yield outliner.to_world.of(ends[:, None] + level.layout.place).reshape(-1, 2)
            for thing in layer.objects:
                try:
                    yield outliner.points_of(thing)
                except FileNotFoundError:  # Its tileset is needed only if it is a wall.
                    yield outliner.points_of(thing._replace(shape="point", gid=0))
