"""SpriteLink: keeps a game's own arcade sprite on its unit."""

from __future__ import annotations

import math
import weakref
from collections.abc import Collection, Iterator
from itertools import chain, compress
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecs_movement._checks import flag, wrapped_angle
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Flags, Points
from ecs_movement._poses.blending import Poses
from ecs_movement._poses.facing import Facing
from ecs_movement._store.component import KIND_BITS, Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.pose import Heading, Position
from ecs_movement._units.world import sharing_refusal
from ecs_movement.render._gl import current_context

if TYPE_CHECKING:
    import arcade

# Sprites whose entities are gone. They leave their lists only after the next sync, by which time a
# game that reuses its sprites has linked them again, perhaps in a world that it has cleared.
_orphaned: weakref.WeakSet[arcade.BasicSprite] = weakref.WeakSet()

# If a game moves an idle unit's sprite, it is put back. Each frame checks this many idle sprites.
_MOST_CHECKED = 256


def _arcade_sprite(label: str, value: Any) -> arcade.BasicSprite:
    import arcade

    if not isinstance(value, arcade.BasicSprite):
        raise TypeError(refusal(label, "an arcade sprite", value))
    return value


class SpriteLink(Component):
    """Moves and turns a sprite with its unit. Nothing flows back from the sprite.

    `art_angle` is where the art faces, in radians: pi / 2 for art that faces up. With `rotate`
    False, or for a unit with no Heading or Facing, the sprite's angle is left alone. RenderSystem
    draws a sprite that is in no list of the game's. Deleting the entity removes the sprite from its
    lists, unless `keep`.
    """

    __slots__ = ("_art_angle", "_keep", "_rotate", "_sprite")
    _fields = ("sprite", "art_angle", "keep", "rotate")
    _rarely_set = (("rotate", True),)
    _saved = False
    _refusal = sharing_refusal

    sprite = Setting(_arcade_sprite)
    art_angle = Setting(wrapped_angle)
    keep = Setting(flag)
    rotate = Setting(flag)

    def __init__(
        self,
        sprite: arcade.BasicSprite,
        *,
        art_angle: float = 0.0,
        keep: bool = False,
        rotate: bool = True,
    ) -> None:
        super().__init__()
        self.sprite, self.art_angle, self.keep, self.rotate = sprite, art_angle, keep, rotate

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so its sprite does not move"

    def _write(self, store: Store, row: int) -> None:
        store.feature(Sprites).link(row, self)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Sprites).unlink(row)
        alive = store.link.is_current() and esper.entity_exists(store.entity_at(row))
        if not (alive or self.keep):
            _orphaned.add(self.sprite)


def remove_orphaned_sprites(store: Store) -> None:
    """Take the sprites of deleted entities out of their lists. The store must be in step."""
    if _orphaned:
        linked = store.feature(Sprites).linked
        for sprite in list(_orphaned):
            if sprite not in linked:
                sprite.remove_from_sprite_lists()
        _orphaned.clear()


class Sprites(Feature):
    def __init__(self, store: Store) -> None:
        import arcade

        super().__init__(store)
        self._turning_sprite = arcade.Sprite  # A BasicSprite has no angle.
        self.linked: dict[arcade.BasicSprite, int] = {}  # How many rows have each.
        self._sprite_at: dict[int, arcade.BasicSprite] = {}
        self._art_at: dict[int, float] = {}  # In degrees; NaN for a sprite that is not turned.
        self._poses = store.feature(Poses)
        self._unlisted: arcade.SpriteList[Any] = arcade.SpriteList(lazy=True)
        self._context: arcade.ArcadeContext | None = None
        self._blended: list[arcade.BasicSprite] = []  # Their lists draw them between two ticks.

        # Side by side, for each unit with a Position: its row, sprite and art, and its last pose.
        self._rows = np.empty(0, np.int64)
        self._sprites: list[Any] = []
        self._art = np.empty(0)
        self._placed = np.empty((0, 3))
        self._relinked = False
        self._checked = 0  # Where the last check of idle sprites began.

    def link(self, row: int, link: SpriteLink) -> None:
        sprite = link.sprite
        turns = link.rotate and isinstance(sprite, self._turning_sprite)
        self._art_at[row] = math.degrees(link.art_angle) if turns else math.nan
        self._relinked = True
        if self._sprite_at.get(row) is not sprite:
            if row in self._sprite_at:
                self.unlink(row)
            self._sprite_at[row] = sprite
            self.linked[sprite] = self.linked.get(sprite, 0) + 1

    def unlink(self, row: int) -> None:
        sprite = self._sprite_at.pop(row)
        self.linked[sprite] -= 1
        if not self.linked[sprite]:
            del self.linked[sprite]
            if self._unlisted in sprite.sprite_lists:
                self._unlisted.remove(sprite)
            _show_at(sprite, sprite.position, math.nan)

    def place(self) -> None:
        """Give each sprite its unit's true pose."""
        poses = self._poses_at(1.0)
        stale = _differ(poses, self._placed)
        idle = np.flatnonzero(~stale)
        if len(idle) > _MOST_CHECKED:
            self._checked = (self._checked + _MOST_CHECKED) % len(idle)
            idle = np.roll(idle, -self._checked)[:_MOST_CHECKED]
        sprites = list(map(self._sprites.__getitem__, idle.tolist()))
        stale[idle] = _differ(poses[idle], _poses_of(sprites))
        for sprite, position, angle in self._each(poses, stale):
            sprite.position = position
            if angle == angle:  # Not NaN.
                sprite.angle = angle
        for sprite in self._blended:  # Arcade skips the write to its lists if nothing changed.
            _show_at(sprite, sprite.position, math.nan)
        self._placed, self._blended = poses, []

    def blend(self, alpha: float) -> None:
        """Make every list draw the sprites part of the way through the last tick."""
        self.place()
        if alpha < 1.0:
            poses = self._poses_at(alpha)
            moving = _differ(poses, self._placed)
            self._blended = list(compress(self._sprites, moving.tolist()))
            for sprite, position, angle in self._each(poses, moving):
                _show_at(sprite, position, angle)

    def adopt_unlisted(self) -> arcade.SpriteList[Any]:
        """A list of just the sprites that are in no list of the game's."""
        context = current_context()
        if context is not self._context:  # A list cannot outlive its window.
            while self._unlisted:
                self._unlisted.pop()
            self._unlisted, self._context = type(self._unlisted)(), context
        unlisted = self._unlisted
        sprites = list(self.linked)
        counts = np.fromiter(map(len, map(attrgetter("sprite_lists"), sprites)), int, len(sprites))
        for place in np.flatnonzero(counts != 1).tolist():
            sprite = sprites[place]
            if not sprite.sprite_lists:
                unlisted.append(sprite)
            elif unlisted in sprite.sprite_lists:
                unlisted.remove(sprite)
        return unlisted

    def _poses_at(self, alpha: float) -> Points:
        """Each sprite's x, y and angle, in arcade's clockwise degrees; NaN if it does not turn."""
        store = self.store
        rows = store.rows_with(Position, SpriteLink)
        if rows is not self._rows or self._relinked:
            self._rows, self._relinked = rows, False
            self._sprites = list(map(self._sprite_at.get, rows.tolist()))
            self._art = np.fromiter(map(self._art_at.get, rows.tolist()), float, len(rows))
            self._placed = _poses_of(self._sprites)
        poses = self._poses.at(rows, alpha, facing=True)
        faces = store.identities.array["kinds"][rows] & (KIND_BITS[Heading] | KIND_BITS[Facing])
        art = np.where(faces, self._art, np.nan)
        poses[:, 2] = art - np.degrees(np.arctan2(poses[:, 3], poses[:, 2]))
        return poses[:, :3]

    def _each(self, poses: Points, chosen: Flags) -> Iterator[tuple[Any, Any, float]]:
        # A view makes each float as it is needed, which is quicker than filling three long lists.
        xs, ys, angles = (np.compress(chosen, column).data for column in poses.T)
        sprites = compress(self._sprites, chosen.data) if len(xs) else ()
        return zip(sprites, zip(xs, ys, strict=True), angles, strict=True)


def _differ(poses: Points, others: Points) -> Flags:
    turned = (poses[:, 2] != others[:, 2]) & ~np.isnan(poses[:, 2])
    differ: Flags = turned | (poses[:, 0] != others[:, 0]) | (poses[:, 1] != others[:, 1])
    return differ


def _poses_of(sprites: list[Any]) -> Points:
    """The sprites' present x, y and angle, read with no Python call for each."""
    poses, count = np.empty((len(sprites), 3)), len(sprites)
    positions = chain.from_iterable(map(attrgetter("_position"), sprites))
    poses[:, :2] = np.fromiter(positions, float, 2 * count).reshape(count, 2)
    poses[:, 2] = np.fromiter(map(attrgetter("_angle"), sprites), float, count)
    return poses


def _show_at(sprite: Any, position: Any, angle: float) -> None:
    """Change what the sprite's lists draw, but not the sprite, its hit box or any spatial hash.

    Arcade has no public way to do so. Only this and `_poses_of` use its private names.
    """
    true_pose = sprite._position, sprite._angle
    sprite._position = position
    if not math.isnan(angle):
        sprite._angle = angle
    for each in sprite.sprite_lists:
        each._update_position(sprite)
        each._update_angle(sprite)
    sprite._position, sprite._angle = true_pose
