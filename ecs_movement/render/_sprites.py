"""SpriteLink: keeps a game's own arcade sprite on its unit."""

from __future__ import annotations

import math
import weakref
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecs_movement._poses.blending import Poses
from ecs_movement._poses.facing import Facing
from ecs_movement._store.checks import flag, refusal, wrapped_angle
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Heading, Position
from ecs_movement._store.store import Store
from ecs_movement._store.world import sharing_refusal
from ecs_movement.render._gl import current_context

if TYPE_CHECKING:
    import arcade

# Sprites whose entities are gone. They leave their lists only after the next sync, by which time a
# game that reuses its sprites has linked them again, perhaps in a world that it has cleared.
_bereaved: weakref.WeakSet[arcade.BasicSprite] = weakref.WeakSet()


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
        store.feature(Sprites).link(row, self.sprite)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Sprites).unlink(row)
        alive = store.link.is_current() and esper.entity_exists(store.entity_at(row))
        if not (alive or self.keep):
            _bereaved.add(self.sprite)


def bury_sprites(store: Store) -> None:
    """Take the sprites of deleted entities out of their lists. The store must be in step."""
    if _bereaved:
        linked = store.feature(Sprites).linked
        for sprite in list(_bereaved):
            if sprite not in linked:
                sprite.remove_from_sprite_lists()
        _bereaved.clear()


class Sprites(Feature):
    def __init__(self, store: Store) -> None:
        import arcade

        super().__init__(store)
        self._turning_sprite = arcade.Sprite  # A BasicSprite has no angle.
        self.linked: dict[arcade.BasicSprite, int] = {}  # How many rows have each.
        self._sprite_at: dict[int, arcade.BasicSprite] = {}
        self._poses = store.feature(Poses)
        self._unlisted: arcade.SpriteList[Any] = arcade.SpriteList(lazy=True)
        self._context: arcade.ArcadeContext | None = None
        self._showing_blend = False

    def link(self, row: int, sprite: arcade.BasicSprite) -> None:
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
            _show_at(sprite, sprite.position, None)

    def place(self) -> None:
        """Give each sprite its unit's true pose."""
        for sprite, position, angle in self._posed(1.0):
            sprite.position = position
            if angle is not None:
                sprite.angle = angle
            if self._showing_blend:  # Arcade skips the write to its lists if nothing changed.
                _show_at(sprite, position, angle)
        self._showing_blend = False

    def blend(self, alpha: float) -> None:
        """Make every list draw the sprites part of the way through the last tick."""
        self.place()
        if alpha < 1.0:
            self._showing_blend = True
            for sprite, position, angle in self._posed(alpha):
                _show_at(sprite, position, angle)

    def adopt_unlisted(self) -> arcade.SpriteList[Any]:
        """A list of just the sprites that are in no list of the game's."""
        context = current_context()
        if context is not self._context:  # A list cannot outlive its window.
            while self._unlisted:
                self._unlisted.pop()
            self._unlisted, self._context = type(self._unlisted)(), context
        unlisted = self._unlisted
        for sprite in self.linked:
            lists = sprite.sprite_lists
            if not lists:
                unlisted.append(sprite)
            elif len(lists) > 1 and unlisted in lists:
                unlisted.remove(sprite)
        return unlisted

    def _posed(self, alpha: float) -> Iterator[tuple[Any, tuple[float, float], float | None]]:
        """Each sprite, its position, and its angle in arcade's clockwise degrees if it turns."""
        rows = self.store.rows_with(Position, SpriteLink)
        xs, ys, heading_xs, heading_ys = self._poses.at(rows, alpha, facing=True).T
        headings = np.degrees(np.arctan2(heading_ys, heading_xs))
        columns = rows.tolist(), xs.tolist(), ys.tolist(), headings.tolist()
        for row, x, y, heading in zip(*columns, strict=True):
            held = self.store.held[row]
            link = held[SpriteLink]
            sprite = link._sprite
            turns = (
                link._rotate
                and (Heading in held or Facing in held)
                and isinstance(sprite, self._turning_sprite)
            )
            yield sprite, (x, y), math.degrees(link._art_angle) - heading if turns else None


def _show_at(sprite: Any, position: Any, angle: float | None) -> None:
    """Change what the sprite's lists draw, but not the sprite, its hit box or any spatial hash.

    Arcade has no public way to do so, and this is the only use of its private names.
    """
    true_pose = sprite._position, sprite._angle
    sprite._position = position
    if angle is not None:
        sprite._angle = angle
    for each in sprite.sprite_lists:
        each._update_position(sprite)
        each._update_angle(sprite)
    sprite._position, sprite._angle = true_pose
