"""Sprites and ground, made from the pictures that come with arcade."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import arcade
import esper
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageOps

import ecs_movement as em
from ecs_movement.render import SpriteLink

from .palette import Color

# Arcade makes no mipmaps, so each picture is shrunk beforehand, to this many pixels a unit.
SHARPNESS = 2
PLAIN = (255, 255, 255)
_STEPS_A_SECOND = 12  # Of the eight pictures of a walk.


def picture(name: str, width: float, tint: Color = PLAIN) -> Image.Image:
    """One of arcade's images, without its clear margin, `width` units wide."""
    image = _load(name)
    return _resized(image.crop(image.getbbox()), SHARPNESS * width, tint)


def stacked(size: float, *parts: tuple[Image.Image, float, float]) -> Image.Image:
    """Pictures laid over each other, each so far right of the middle and above it."""
    whole = Image.new("RGBA", (round(SHARPNESS * size),) * 2)
    for image, x, y in parts:
        left = (whole.width - image.width) / 2 + SHARPNESS * x
        top = (whole.height - image.height) / 2 - SHARPNESS * y
        whole.alpha_composite(image, (round(left), round(top)))
    return whole


def texture(image: Image.Image) -> arcade.Texture:
    return arcade.Texture(image, hit_box_algorithm=arcade.hitbox.algo_bounding_box)


def sprite(look: arcade.Texture) -> arcade.Sprite:
    return arcade.Sprite(look, 1 / SHARPNESS)


def _load(name: str) -> Image.Image:
    with Image.open(arcade.resources.resolve(f":resources:images/{name}.png")) as image:
        loaded: Image.Image = image.convert("RGBA")
    return loaded


def _resized(image: Image.Image, width: float, tint: Color) -> Image.Image:
    size = round(width), round(width * image.height / image.width)
    image = image.resize(size, Image.Resampling.LANCZOS)
    return ImageChops.multiply(image, Image.new("RGBA", size, tint))


# People


class Figure(arcade.Sprite):
    """One of arcade's animated characters, such as "zombie/zombie", in a frame `width` wide."""

    def __init__(self, who: str, width: float, tint: Color = PLAIN) -> None:
        self._poses, self._faces_left = _poses(who, width, tint), False
        super().__init__(self._poses[0][0], 1 / SHARPNESS)

    def link(self) -> SpriteLink:
        """With its feet on its unit."""
        return SpriteLink(self, rotate=False, offset=(0, 0.4 * self.height))

    def stride(self, vx: float, vy: float, step: int) -> None:
        if abs(vx) > 10:
            self._faces_left = vx < 0
        self.texture = self._poses[self._faces_left][1 + step % 8 if abs(vx) + abs(vy) > 10 else 0]


def animate(units: NDArray[np.int64], time: float) -> None:
    """Show each Figure walking the way that its unit goes."""
    for unit, (vx, vy) in zip(units.tolist(), em.velocities(units).tolist(), strict=True):
        figure = esper.component_for_entity(unit, SpriteLink).sprite
        if isinstance(figure, Figure):
            figure.stride(vx, vy, int(_STEPS_A_SECOND * time) + unit)


@cache
def _poses(who: str, width: float, tint: Color) -> list[list[arcade.Texture]]:
    """Standing and then walking, to the right and then to the left."""
    names = [
        f"animated_characters/{who}_{pose}" for pose in ("idle", *map("walk{}".format, range(8)))
    ]
    images = [_resized(_load(name), SHARPNESS * width, tint) for name in names]
    return [list(map(texture, side)) for side in (images, map(ImageOps.mirror, images))]


# The ground


class Coat(NamedTuple):
    """A tile, `size` units wide, that is repeated over some cells of a map."""

    name: str
    size: int
    tint: Color = PLAIN
    cells: NDArray[np.bool_] | None = None  # Or all of them.
    is_raised: bool = False  # Then it casts a shadow.
    is_square: bool = False  # Otherwise the steps between its cells are rounded off.


def ground(grid: em.GridMap, coats: Iterable[Coat]) -> arcade.Sprite:
    """One picture of a whole map."""
    rows, columns = grid.blocked.shape
    size = round(columns * grid.cell_size), round(rows * grid.cell_size)
    whole = Image.new("RGBA", size)
    for coat in coats:
        tile = np.asarray(_resized(_load(coat.name), coat.size, coat.tint))
        tiles = np.tile(tile, (size[1] // coat.size + 1, size[0] // coat.size + 1, 1))
        paint = Image.fromarray(tiles[-size[1] :, : size[0]])
        if coat.cells is not None:
            way = Image.Resampling.NEAREST if coat.is_square else Image.Resampling.BICUBIC
            mask = Image.fromarray(coat.cells[::-1]).convert("L").resize(size, way)
            mask = mask.point(lambda level: min(max(6 * level - 640, 0), 255))
            paint.putalpha(ImageChops.multiply(mask, paint.getchannel("A")))
            if coat.is_raised:
                whole.paste("black", (4, 5), mask.point(lambda level: level // 3))
        whole.alpha_composite(paint)
    x, y = np.add(grid.origin, np.divide(size, 2)).tolist()
    return arcade.Sprite(texture(whole), 1, x, y)
