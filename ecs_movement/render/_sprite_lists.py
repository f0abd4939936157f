"""The lists that hold linked sprites: what each draws, in what order, and the renderer's own list.

Arcade has no public way to write many sprites at once, or to draw one away from its true pose. So
this and `_sprite_poses.py` use private names, which are the same in arcade 3.3 and 4.
"""

import weakref
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Ints, Record, Rows
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.tables import Table
from ecs_movement.render._appearance import Float32
from ecs_movement.render._sprite_poses import SpritePose

if TYPE_CHECKING:
    import arcade


class _StandIn:
    """Takes the place of the renderer's list from the making of a link until its first frame.

    Killing a sprite only takes it out of its lists, so with none it would leave no trace.
    """

    spatial_hash = None

    def remove(self, sprite: Any) -> None:
        sprite.sprite_lists.remove(self)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_update_"):
            raise AttributeError(name)
        return lambda sprite: None

    def __reduce__(self) -> str:
        return "_STAND_IN"


_STAND_IN: Any = _StandIn()

# Sprites that the library, and not the game, took out of sight. Their old links show them again.
_put_away: "weakref.WeakSet[arcade.BasicSprite]" = weakref.WeakSet()
_of_each_world: "weakref.WeakSet[SpriteLists]" = weakref.WeakSet()


def is_linked(sprite: "arcade.BasicSprite") -> bool:
    return any(sprite in lists.row_of for lists in _of_each_world)


def _is_unlisted(sprite: "arcade.BasicSprite") -> bool:
    """Whether none of the game's own lists has it. Another world's renderer may."""
    return all(getattr(each, "_is_renderers", False) for each in sprite.sprite_lists)


def _renderers_list() -> "arcade.SpriteList[Any]":
    import arcade

    sprites: Any = arcade.SpriteList(lazy=True)
    sprites._is_renderers = True
    return cast("arcade.SpriteList[Any]", sprites)


def offer(sprite: "arcade.BasicSprite") -> None:
    """If no list has the sprite, the renderer is to draw it."""
    if _is_unlisted(sprite):
        sprite.register_sprite_list(_STAND_IN)


def put_away(sprite: "arcade.BasicSprite") -> None:
    if sprite.sprite_lists:
        _put_away.add(sprite)
    sprite.remove_from_sprite_lists()


class _Slot(Record):
    """One sprite in a list's buffer."""

    x: Float32
    y: Float32
    depth: Float32
    angle: Float32


@kernel
def _show(
    rows: Ints, places: Ints, chosen: Flags, poses: Rows[SpritePose], slots: Rows[_Slot]
) -> bool:
    wrote = False
    for index, row in enumerate(rows):
        if chosen[row]:
            pose, slot, wrote = poses[row], slots[places[index]], True
            slot.x, slot.y, angle = pose.x, pose.y, pose.angle
            if pose.blended:
                slot.x, slot.y, angle = pose.blended_x, pose.blended_y, pose.blended_angle
            if angle == angle:  # Not NaN.
                slot.angle = angle
    return wrote


class _Listing:
    """Which slot of one list's buffers each of its linked sprites has."""

    def __init__(self, sprite_list: Any, row_of: dict[Any, int]) -> None:
        self.list, slot_of = sprite_list, sprite_list.sprite_slot
        rows = np.fromiter(map(row_of.get, slot_of, repeat(NOBODY)), np.int64, len(slot_of))
        linked = rows != NOBODY
        self.rows = rows[linked]
        self.slots = np.fromiter(slot_of.values(), np.int64, len(slot_of))[linked]
        self._note_order()

    def _note_order(self) -> None:
        self._order = self.list.sprite_list[:], self.list._sprite_index_data[:]

    def is_current(self) -> bool:
        """The same sprites, in the same slots. This compares addresses, and visits no sprite."""
        return self._order == (self.list.sprite_list, self.list._sprite_index_data)

    def _buffer(self, name: str, width: int) -> NDArray[Any]:
        """While this view lives, arcade cannot grow the list."""
        return np.asarray(getattr(self.list, name)).reshape(-1, width)

    def show(self, chosen: Flags, poses: Rows[SpritePose]) -> None:
        slots = cast(Rows[_Slot], np.frombuffer(self.list._sprite_pos_angle_data, _Slot.dtype))
        if _show(self.rows, self.slots, chosen, poses, slots):
            self.list._sprite_pos_angle_changed = True

    def sort(self, poses: NDArray[Any]) -> None:
        heights = np.abs(self._buffer("_sprite_size_data", 2)[:, 1])
        lowest = self._buffer("_sprite_pos_angle_data", 4)[:, 1] - 0.5 * heights
        lowest[self.slots] = poses["y"][self.rows] - poses["offset_y"][self.rows]
        in_order = self._buffer("_sprite_index_data", 1)[: len(self.list), 0]
        depths = -lowest[in_order]
        if (depths[1:] < depths[:-1]).any():
            order, sprites = np.argsort(depths, kind="stable"), self.list.sprite_list
            sprites[:], in_order[:] = map(sprites.__getitem__, order.tolist()), in_order[order]
            self.list._sprite_index_changed = True
            self._note_order()


class SpriteLists:
    """One world's linked sprites, by the lists that they are in."""

    def __init__(self, table: Table[SpritePose]) -> None:
        _of_each_world.add(self)
        self._table = table
        self.row_of: dict[Any, int] = {}
        self.own = _renderers_list()
        self._lists_of: dict[Any, list[Any]] = {}  # Each sprite's `sprite_lists`.
        self._listings: dict[Any, _Listing] = {}
        self._offered: list[Any] = []

    def add(self, sprite: Any, row: int) -> None:
        self.row_of[sprite], self._lists_of[sprite] = row, sprite.sprite_lists
        self._forget_lists_of(sprite)
        if sprite in _put_away:
            _put_away.remove(sprite)
            offer(sprite)
        if _STAND_IN in sprite.sprite_lists:
            self._offered.append(sprite)

    def remove(self, sprite: Any) -> None:
        del self.row_of[sprite], self._lists_of[sprite]
        self._forget_lists_of(sprite)
        for ours in (self.own, _STAND_IN):
            if ours in sprite.sprite_lists:
                ours.remove(sprite)
                if _is_unlisted(sprite):
                    _put_away.add(sprite)

    def _forget_lists_of(self, sprite: Any) -> None:
        for each in sprite.sprite_lists:
            self._listings.pop(each, None)

    def catch_up(self) -> None:
        """Arcade gives no notice of a change, so this compares, with no Python for each sprite."""
        self._take_offers()
        self._listings = {k: v for k, v in self._listings.items() if v.is_current()}
        listed = sum(len(each.rows) for each in self._listings.values())
        if listed != sum(map(len, self._lists_of.values())):
            self._find_lists()

    def _take_offers(self) -> None:
        import arcade

        try:
            context = arcade.get_window().ctx
        except RuntimeError:
            context = None
        if getattr(self.own, "ctx", context) is not context:  # A list cannot outlive its window.
            kept = [self.own.pop() for _ in range(len(self.own))]
            self.own = _renderers_list()
            self.own.extend(reversed(kept))
        for sprite in self._offered:
            if sprite in self.row_of and _STAND_IN in sprite.sprite_lists:
                _STAND_IN.remove(sprite)
                if _is_unlisted(sprite) and self.own not in sprite.sprite_lists:
                    self.own.append(sprite)
        self._offered.clear()

    def _find_lists(self) -> None:
        in_use = set(chain.from_iterable(self._lists_of.values())) - {_STAND_IN}
        for each in in_use - {self.own} - self._listings.keys():
            self._listings[each] = _Listing(each, self.row_of)
            for sprite in self.own.sprite_slot.keys() & each.sprite_slot.keys():
                if not _is_unlisted(sprite):
                    self.own.remove(sprite)  # The game draws it from now on.
                    self._listings.pop(self.own, None)
        if self.own and self.own not in self._listings:
            self._listings[self.own] = _Listing(self.own, self.row_of)

    def show(self, rows: Ints) -> None:
        """Make the lists draw these at the poses in the table."""
        chosen = self._flags(rows)
        for listing in self._listings.values():
            listing.show(chosen, self._table.rows)

    def rehash(self, rows: Ints, sprites: NDArray[np.object_]) -> None:
        moved = self._flags(rows)
        for listing in self._listings.values():
            if (spatial_hash := listing.list.spatial_hash) is not None:
                for sprite in sprites[listing.rows[moved[listing.rows]]].tolist():
                    spatial_hash.move(sprite)

    def sort(self) -> None:
        """Put the lower in front. A sprite with no link stands on the lower edge of its picture."""
        for listing in self._listings.values():
            listing.sort(self._table.array)

    def _flags(self, rows: Ints) -> Flags:
        flags = np.zeros(len(self._table.array), np.bool_)
        flags[rows] = True
        return flags
