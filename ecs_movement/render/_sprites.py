"""SpriteLink: keeps a game's own arcade sprite on its unit."""

from __future__ import annotations

import math
import weakref
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import esper
import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import flag, pair, wrapped_angle
from ecs_movement._errors import refusal
from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.records import Flags, Ints
from ecs_movement._poses.blending import Poses
from ecs_movement._poses.facing import Facing
from ecs_movement._store.component import KIND_BITS, Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.pose import Heading, Position
from ecs_movement._units.world import current_world, sharing_refusal
from ecs_movement.render._projecting import affine_of, project, renderer_of
from ecs_movement.render._sprite_lists import SpriteLists, is_linked, offer, put_away
from ecs_movement.render._sprite_poses import (
    POSE,
    SpritePose,
    aim_sprites,
    have_strayed,
    redraw,
    traits_of,
    write_by_setters,
    write_poses,
)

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
    offer(value)
    return value


class SpriteLink(Component):
    """Moves and turns a sprite with its unit. Nothing flows back from the sprite.

    `art_angle` is where the art faces, in radians: pi / 2 for art that faces up. With `rotate`
    False, or for a unit with no Heading or Facing, the sprite's angle is left alone. `offset` is
    the sprite's centre from the unit's, on the screen: half its height stands it on its feet.

    RenderSystem draws a sprite that is in no list when it is linked, until the game lists it or
    kills it. Deleting the entity removes the sprite from its lists, unless `keep`.
    """

    __slots__ = ("_art_angle", "_keep", "_offset", "_rotate", "_sprite", "_was_seen")
    _fields = ("sprite", "art_angle", "keep", "rotate", "offset")
    _rarely_set = (("rotate", True), ("offset", (0.0, 0.0)))
    _saved = False
    _refusal = sharing_refusal

    sprite = Setting(_arcade_sprite)
    art_angle = Setting(wrapped_angle)
    keep = Setting(flag)
    rotate = Setting(flag)
    offset = Setting(pair)

    def __init__(
        self,
        sprite: arcade.BasicSprite,
        *,
        art_angle: float = 0.0,
        keep: bool = False,
        rotate: bool = True,
        offset: tuple[float, float] = (0, 0),
    ) -> None:
        super().__init__()
        self._was_seen = False
        self.art_angle, self.keep, self.rotate, self.offset = art_angle, keep, rotate, offset
        self.sprite = sprite  # Last, so that a refusal leaves it as it was.

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so its sprite does not move"

    def _write(self, store: Store, row: int) -> None:
        self._was_seen = True
        store.feature(Sprites).link(row, self)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Sprites).unlink(row)
        alive = store.link.is_current() and esper.entity_exists(store.entity_at(row))
        if not (alive or self.keep):
            _orphaned.add(self.sprite)

    def _deleted_unseen(self) -> None:
        """The store calls this for an entity that was deleted before it had a row."""
        if not (self._was_seen or self.keep):
            _orphaned.add(self.sprite)


def remove_orphaned_sprites() -> None:
    """Take the sprites of deleted entities out of their lists. The store must be in step."""
    if _orphaned:
        for sprite in list(_orphaned):
            if not is_linked(sprite):
                put_away(sprite)
        _orphaned.clear()


class Sprites(Feature):
    """Keeps the linked sprites on their units."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._table, self._poses = store.table(SpritePose), store.feature(Poses)
        self.lists = SpriteLists(self._table)
        self._sprites: NDArray[np.object_] = np.empty(0, object)  # By row.
        self._rows_of: dict[arcade.BasicSprite, list[int]] = {}
        self._blended = np.empty(0, np.int64)  # Their lists draw them between two ticks.
        self._checked = 0  # Where the last check of idle sprites began.
        current_world().before_handlers = self._place_for_handlers

    def _place_for_handlers(self) -> None:
        """A handler may ask arcade what a sprite touches, and RenderSystem runs only later."""
        if self.store.has_any(SpriteLink) and (renderer := renderer_of(self.store)):
            self.place(affine_of(renderer.projection), y_sort=False)

    def link(self, row: int, link: SpriteLink) -> None:
        if row >= len(self._sprites):
            room = np.empty(self.store.capacity - len(self._sprites), object)
            self._sprites = np.concatenate([self._sprites, room])
        sprite, fields = link.sprite, self._table.fields
        if self._sprites[row] is sprite:
            self._unblend(row)
        else:
            self.unlink(row)
            self._sprites[row] = sprite
            self._rows_of.setdefault(sprite, []).append(row)
        self.lists.add(sprite, row)
        fields.plain[row], can_turn = traits_of(type(sprite))
        fields.art[row] = math.degrees(link.art_angle) if link.rotate and can_turn else math.nan
        (fields.offset_x[row], fields.offset_y[row]), fields.x[row] = link.offset, math.nan

    def unlink(self, row: int) -> None:
        if self._sprites[row] is None:
            return
        self._unblend(row)
        sprite, self._sprites[row] = self._sprites[row], None
        rows = self._rows_of[sprite]
        rows.remove(row)
        if rows:  # The game has already linked it to another unit.
            self.lists.add(sprite, rows[-1])
        else:
            del self._rows_of[sprite]
            self.lists.remove(sprite)

    def _unblend(self, row: int) -> None:
        if self._table.fields.blended[row]:
            self._table.fields.blended[row] = False
            redraw(self._sprites[row])

    def place(self, view: Affine | None, *, y_sort: bool) -> None:
        """Give each sprite its unit's true pose."""
        rows = self.store.rows_with(Position, SpriteLink)
        table, lists = self._table.array, self.lists
        moved = self._aim(rows, 1.0, view)
        self._check_idle(rows, moved)
        stale, blended = rows[moved], self._blended
        is_plain = table["plain"][stale]
        plain, others = stale[is_plain], stale[~is_plain]
        write_poses(self._sprites[plain], *(table[name][plain] for name in POSE))
        if len(plain) or len(blended) or y_sort:
            lists.catch_up()
            for row in blended[~table["plain"][blended]].tolist():
                self._unblend(row)
            blended, self._blended = blended[table["blended"][blended]], blended[:0]
            table["blended"][blended] = False
            lists.show(np.concatenate([plain, blended]))
            lists.rehash(plain, self._sprites)
        if y_sort:
            lists.sort()
        # Last, since a game's own setter may do anything.
        write_by_setters(self._sprites[others], *(table[name][others] for name in POSE))

    def blend(self, alpha: float, view: Affine | None, *, y_sort: bool) -> None:
        """Make every list draw the sprites part of the way through the last tick."""
        self.place(view, y_sort=y_sort)
        self.lists.catch_up()
        if alpha < 1.0:
            rows = self.store.rows_with(Position, SpriteLink)
            self._blended = rows[self._aim(rows, alpha, view)]
            self.lists.show(self._blended)

    def _aim(self, rows: Ints, alpha: float, view: Affine | None) -> Flags:
        poses, changed = self._poses.at(rows, alpha, facing=True), np.empty(len(rows), np.bool_)
        if view is not None:
            project(view, *poses.T)
        identities, turning = self.store.identities.rows, KIND_BITS[Heading] | KIND_BITS[Facing]
        aim_sprites(rows, poses, identities, turning, alpha < 1.0, self._table.rows, changed)
        return changed

    def _check_idle(self, rows: Ints, moved: Flags) -> None:
        idle = np.flatnonzero(~moved)
        if len(idle) > _MOST_CHECKED:
            self._checked = (self._checked + _MOST_CHECKED) % len(idle)
            idle = idle.take(self._checked + np.arange(_MOST_CHECKED), mode="wrap")
        moved[idle] = have_strayed(self._sprites[rows[idle]], self._table.array[rows[idle]])
