"""Slots that overlap, or lie in a wall, move to the nearest free places. The rest stay put."""

import math

import numpy as np

from ecs_movement._formations.tables import FormationTables, Point
from ecs_movement._formations.tuning import MOST_CRAMPED, SQUEEZED_SPACING
from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Record, Rows, new_rows
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.queries import fits, is_map, sees, view_to_plan
from ecs_movement._walls.view import NO_MAP, MapView

_MOST_RINGS = 32  # Round a slot, that are searched for a free place.


class Place(Record):
    """A slot in the world. They are listed by index."""

    x: float
    y: float
    radius: float  # 0 if it needs no room.
    usable: bool  # It is clear of walls, and on the anchor's side of them.
    kept: bool  # Others must keep clear of it.


def parted(offsets: Points, radii: Floats, clear: float) -> Points:
    """The offsets, with none overlapping an earlier one. `clear` is the leader's radius."""
    places = new_rows(Place, len(offsets))
    offsets = np.array(offsets, order="C")
    _part(NO_MAP, places, offsets, radii, clear)
    return offsets


@kernel
def _part(view: MapView, places: Rows[Place], offsets: Points, radii: Floats, clear: float) -> None:
    for index in range(len(radii)):
        place = places[index]
        place.x, place.y, place.radius = offsets[index, 0], offsets[index, 1], radii[index]
        place.usable = True
        place.kept = _is_vacant(places, index, index, place.x, place.y, 1.0 - 1e-9)
    _move_the_rest(view, places, len(radii), 0.0, 0.0, clear)
    for index in range(len(radii)):
        offsets[index, 0], offsets[index, 1] = places[index].x, places[index].y


@helper
def _list_places(
    view: MapView, tables: FormationTables, row: int, places: Rows[Place], in_files: bool
) -> int:
    """List a formation's slots, and mark those that can stay. Returns the length of the list."""
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    cos, sin, count, at = anchor.facing_x, anchor.facing_y, 0, anchor.first
    while at != NOBODY:
        slot, home = tables.slots[at], tables.places[at]
        while count <= slot.index:  # The game may have left some empty.
            places[count].radius, places[count].usable, places[count].kept = 0.0, False, False
            count += 1
        ahead, left = (slot.ahead, slot.left) if in_files else (home.home_ahead, home.home_left)
        x, y = unit.x + ahead * cos - left * sin, unit.y + ahead * sin + left * cos
        place = places[slot.index]
        place.x, place.y, place.radius = x, y, radius
        place.usable = fits(view, x, y, radius) and (
            in_files or sees(view, unit.x, unit.y, x, y, SIGHT_LINE * radius)
        )
        at = slot.next
    for index in range(count):
        place = places[index]
        point, place.kept = (place.x, place.y), place.usable
        if place.radius > 0.0 and not place.usable:
            place.kept = _adjoins(view, places, count, (unit.x, unit.y), point, radius)
        if in_files:  # They bunch up at bends and doors.
            place.kept &= _is_vacant(places, index, index, place.x, place.y, 1.0)
    return count


@helper
def _adjoins(
    view: MapView, places: Rows[Place], count: int, anchor: Point, to: Point, radius: float
) -> bool:
    """Whether the nearest usable slot, or else the anchor, has a short way to a point.

    That is a straight one, or one with a single bend, as round a tree.
    """
    (x, y), (to_x, to_y), least = anchor, to, math.inf
    if not fits(view, to_x, to_y, radius):
        return False
    for index in range(count):
        place = places[index]
        if place.usable and length(to_x - place.x, to_y - place.y) < least:
            least, x, y = length(to_x - place.x, to_y - place.y), place.x, place.y
    for bend in (0.0, 0.25, -0.25, 0.5, -0.5, 1.0, -1.0):
        via_x, via_y = 0.5 * (x + to_x) - bend * (to_y - y), 0.5 * (y + to_y) + bend * (to_x - x)
        if sees(view, x, y, via_x, via_y, radius) and sees(view, via_x, via_y, to_x, to_y, radius):
            return True
    return False


@inlined
def _is_vacant(places: Rows[Place], end: int, index: int, x: float, y: float, room: float) -> bool:
    """Whether (x, y) is `room` times their radii from each kept slot before `end`."""
    radius = places[index].radius
    for before in range(max(index - MOST_CRAMPED, 0), min(end, index + MOST_CRAMPED)):
        other = places[before]
        meets = other.kept and radius > 0.0 and other.radius > 0.0
        if meets and length(other.x - x, other.y - y) < room * (radius + other.radius):
            return False
    return True


@helper
def _move_the_rest(
    view: MapView, places: Rows[Place], count: int, x: float, y: float, clear: float
) -> None:
    """Find a place for each slot that is not kept. The anchor is at (x, y), with radius `clear`."""
    for index in range(count):
        place = places[index]
        if place.radius > 0.0 and not place.kept:
            place.x, place.y = _nearest_place(view, places, count, index, x, y, clear)
            place.kept = True


@inlined
def _nearest_place(
    view: MapView, places: Rows[Place], count: int, index: int, x: float, y: float, clear: float
) -> tuple[float, float]:
    place, room = places[index], 0.5 * SQUEEZED_SPACING
    radius, bearing = place.radius, trig.atan2(y - place.y, x - place.x)
    span = 0.0 if place.usable else 2.0 * length(x - place.x, y - place.y)
    pitch, reach = max(0.5 * radius, span / _MOST_RINGS), 0.0
    for ring in range(1, _MOST_RINGS):
        reach += pitch * (1.0 + 2.0 * ring / _MOST_RINGS)
        bearings = int(TAU * reach / max(pitch, radius)) + 8
        for step in range(bearings):  # From the anchor's side first.
            turn = (step + 1) // 2 * (1.0 - 2.0 * (step % 2)) * TAU / bearings
            sine, cosine = trig.sin_cos(bearing + turn)
            to_x, to_y = place.x + reach * cosine, place.y + reach * sine
            if is_map(view) and not fits(view, to_x, to_y, radius):
                continue
            if clear > 0.0 and length(to_x - x, to_y - y) < room * (radius + clear):
                continue
            if _is_vacant(places, count, index, to_x, to_y, room) and (
                not is_map(view)
                or sees(view, x, y, to_x, to_y, SIGHT_LINE * radius)
                or _adjoins(view, places, count, (x, y), (to_x, to_y), radius)
            ):
                return to_x, to_y
    return (place.x, place.y) if place.usable else (x, y)


@helper
def mostly_fits(view: MapView, tables: FormationTables, row: int, places: Rows[Place]) -> bool:
    balance = 0
    for index in range(_list_places(view, tables, row, places, False)):
        balance += 1 if places[index].kept else -int(places[index].radius > 0.0)
    return balance > 0


@kernel
def displace_slots(
    map_view: MapView, rows: Ints, tables: FormationTables, places: Rows[Place]
) -> None:
    """Make room for each shape that has halted among walls, and undo that when it sets off."""
    for row in rows:
        anchor = tables.anchors[row]
        if anchor.files or anchor.ticks_unassigned or anchor.cramped == anchor.displaced:
            continue
        anchor.displaced, at = anchor.cramped, anchor.first
        if anchor.cramped:
            make_room(view_to_plan(map_view, tables.colliders[row]), tables, row, places)
        while at != NOBODY and not anchor.cramped:
            slot, home = tables.slots[at], tables.places[at]
            slot.ahead, slot.left, at = home.home_ahead, home.home_left, slot.next


@helper
def make_room(view: MapView, tables: FormationTables, row: int, places: Rows[Place]) -> None:
    unit, anchor = tables.units[row], tables.anchors[row]
    count, at = _list_places(view, tables, row, places, anchor.files > 0), anchor.first
    _move_the_rest(view, places, count, unit.x, unit.y, tables.colliders[row].radius)
    while at != NOBODY:
        slot = tables.slots[at]
        dx, dy = places[slot.index].x - unit.x, places[slot.index].y - unit.y
        slot.ahead, slot.left = in_frame(dx, dy, anchor.facing_x, anchor.facing_y)
        at = slot.next
