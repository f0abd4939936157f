"""The poses of linked sprites: working them out, and reading and writing many at once."""

import math
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Floats, Ints, Points, Record, Rows
from ecs_movement._store.identity import Identity

Sprites = NDArray[Any]  # Of objects.

POSE = ("x", "y", "angle")
_DEGREES = 180.0 / math.pi

# All that arcade calls on a sprite as it moves and turns it.
_HOOKS = attrgetter("position", "angle", "update_spatial_hash", "__setattr__")
_BASIC_HOOKS = attrgetter("position", "update_spatial_hash", "__setattr__")


class SpritePose(Record):
    """On the screen. An angle is in arcade's clockwise degrees, or NaN to leave the sprite's."""

    offset_x: float
    offset_y: float
    art: float  # The angle at which the picture faces along x.
    x: float  # This pose is the sprite's own.
    y: float
    angle: float
    blended_x: float  # While `blended` is set, its lists draw it here.
    blended_y: float
    blended_angle: float
    blended: bool
    plain: bool  # Its class moves just as arcade's own do.


@kernel
def aim_sprites(
    rows: Ints,
    units: Points,
    identities: Rows[Identity],
    turning_kinds: int,
    blending: bool,
    poses: Rows[SpritePose],
    changed: Flags,
) -> None:
    """Set true or blended poses, from each unit's point and direction on the screen."""
    for place, row in enumerate(rows):
        pose, angle = poses[row], math.nan
        x, y = units[place, 0] + pose.offset_x, units[place, 1] + pose.offset_y
        if identities[row].kinds & turning_kinds and pose.art == pose.art:
            angle = pose.art - _DEGREES * trig.atan2(units[place, 3], units[place, 2])
        changed[place] = x != pose.x or y != pose.y or (angle != pose.angle and angle == angle)
        if blending:
            pose.blended_x, pose.blended_y, pose.blended_angle = x, y, angle
            pose.blended = changed[place]
        else:
            pose.x, pose.y, pose.angle = x, y, angle


def traits_of(kind: type) -> tuple[bool, bool]:
    """Whether a class of sprite moves just as arcade's own do, and whether it has an angle."""
    import arcade

    if issubclass(kind, arcade.Sprite):
        return _HOOKS(kind) == _HOOKS(arcade.Sprite), True
    return _BASIC_HOOKS(kind) == _BASIC_HOOKS(arcade.BasicSprite), False


def have_strayed(sprites: Sprites, poses: NDArray[Any]) -> Flags:
    positions = chain.from_iterable(map(attrgetter("_position"), sprites))
    xs, ys = np.fromiter(positions, float, 2 * len(sprites)).reshape(-1, 2).T
    angles = np.fromiter(map(attrgetter("_angle"), sprites), float, len(sprites))
    turned = (angles != poses["angle"]) & ~np.isnan(poses["angle"])
    strayed: Flags = turned | (xs != poses["x"]) | (ys != poses["y"])
    return strayed


def write_by_setters(sprites: Sprites, xs: Floats, ys: Floats, angles: Floats) -> None:
    for sprite, x, y, angle in zip(sprites, xs.data, ys.data, angles.data, strict=True):
        sprite.position = x, y
        if angle == angle:  # Not NaN.
            sprite.angle = angle


def write_poses(sprites: Sprites, xs: Floats, ys: Floats, angles: Floats) -> None:
    """What arcade's setters do to a sprite and its hit box. The caller sees to its lists."""
    from arcade.hitbox import RotatableHitBox

    # A view makes each float as it is needed, which is quicker than filling three long lists.
    for sprite, x, y, angle in zip(sprites.flat, xs.data, ys.data, angles.data, strict=True):
        box = sprite._hit_box
        if type(box) is RotatableHitBox:
            sprite._position = box._position = x, y
            box._adjusted_cache_dirty = True
            if angle == angle:
                sprite._angle = box._angle = angle
        else:  # A BasicSprite's, or a game's own.
            sprite._position = box.position = x, y
            if angle == angle:
                sprite._angle = box.angle = angle


def redraw(sprite: Any) -> None:
    """Make its lists draw it at its own pose."""
    for each in sprite.sprite_lists:
        each._update_position(sprite)
        each._update_angle(sprite)
