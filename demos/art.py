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
NO_HIT_BOX = arcade.hitbox.algo_bounding_box  # None is used, and tracing one is slow.
_STEPS_A_SECOND = 12  # Of the eight pictures of a walk.
_LEAST_SPEED = 10.0  # A figure that is slower than this stands still.

Poses = list[list[arcade.Texture]]  # Facing right and then left: standing, and then each step.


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
    return arcade.Texture(image, hit_box_algorithm=NO_HIT_BOX)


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


# People and animals


class Figure(arcade.Sprite):
    """It stands on its unit, and `animate` turns it to the left or the right and moves its legs."""

    def __init__(self, poses: Poses) -> None:
        self._poses, self._faces_left = poses, False
        super().__init__(poses[0][0], 1 / SHARPNESS)

    def link(self) -> SpriteLink:
        return SpriteLink(self, rotate=False, offset=(0, 0.4 * self.height))

    def stride(self, vx: float, vy: float, step: int) -> None:
        if abs(vx) > _LEAST_SPEED:
            self._faces_left = vx < 0
        standing, *walking = self._poses[self._faces_left]
        is_walking = walking and abs(vx) + abs(vy) > _LEAST_SPEED
        self.texture = walking[step % len(walking)] if is_walking else standing


def animate(units: NDArray[np.int64], time: float) -> None:
    for unit, (vx, vy) in zip(units.tolist(), em.velocities(units).tolist(), strict=True):
        figure = esper.component_for_entity(unit, SpriteLink).sprite
        if isinstance(figure, Figure):
            figure.stride(vx, vy, int(_STEPS_A_SECOND * time) + unit)


@cache
def person(who: str, width: float, tint: Color = PLAIN) -> Poses:
    """One of arcade's animated characters, such as "zombie/zombie", in a frame `width` wide."""
    poses = "idle", *(f"walk{step}" for step in range(8))
    images = [_load(f"animated_characters/{who}_{pose}") for pose in poses]
    return _both_ways([_resized(image, SHARPNESS * width, tint) for image in images])


@cache
def animal(name: str, width: float) -> Poses:
    return _both_ways([ImageOps.mirror(picture(f"enemies/{name}", width))])


def _both_ways(images: list[Image.Image]) -> Poses:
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
