"""Slots that overlap, or lie in a wall, move to the nearest free places. The rest stay put."""

import math
from typing import Any

import numpy as np

from ecs_movement._formations.group_limits import least_spacing
from ecs_movement._formations.tables import FormationTables
from ecs_movement._formations.tuning import MOST_CRAMPED, SQUEEZED_SPACING
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Rows, linked, new_rows
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._walls.queries import fits, sees, view_to_plan
from ecs_movement._walls.vacancies import (
    USUAL_REACH,
    Circle,
    Place,
    adjoins,
    is_vacant,
    nearest_vacancy,
)
from ecs_movement._walls.view import NO_MAP, MapView


def parted(offsets: Points, radii: Floats, clear: float) -> Points:
    """The offsets, with none overlapping an earlier one. `clear` is the leader's radius."""
    places: Any = new_rows(Place, len(offsets))
    places["x"], places["y"], places["radius"], places["joined"] = *offsets.T, radii, True
    _part(NO_MAP, places, clear)
    return np.column_stack([places["x"], places["y"]])


@kernel
def _part(view: MapView, places: Rows[Place], clear: float) -> None:
    for index in range(len(places)):
        places[index].taken = _is_clear_of_earlier(places, index)
    _move_the_rest(view, places, len(places), (0.0, 0.0, clear), SQUEEZED_SPACING)


@inlined
def _is_clear_of_earlier(places: Rows[Place], index: int) -> bool:
    place, earlier = places[index], (places, max(index - MOST_CRAMPED, 0), index)
    return is_vacant(earlier, (place.x, place.y, place.radius), 1.0 - 1e-9)


@helper
def _list_places(
    view: MapView, tables: FormationTables, row: int, places: Rows[Place], in_files: bool
) -> int:
    """List a formation's slots by index, and mark those that can stay. Returns how many."""
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    cos, sin, count = anchor.facing_x, anchor.facing_y, 0
    needs_sight = not in_files and fits(view, unit.x, unit.y, radius)  # A wall may be built on it.
    for at in linked(tables.slots, anchor.first):
        slot, home = tables.slots[at], tables.places[at]
        while count <= slot.index:  # The game may have left some empty.
            places[count].radius, places[count].joined, places[count].taken = 0.0, False, False
            count += 1
        ahead, left = (slot.ahead, slot.left) if in_files else (home.home_ahead, home.home_left)
        x, y = unit.x + ahead * cos - left * sin, unit.y + ahead * sin + left * cos
        place = places[slot.index]
        place.x, place.y, place.radius, place.taken = x, y, radius, fits(view, x, y, radius)
        place.joined = place.taken and (
            not needs_sight or sees(view, unit.x, unit.y, x, y, SIGHT_LINE * radius)
        )
    for index in range(count):
        place, origin = places[index], (unit.x, unit.y, 0.0)
        if place.taken and not place.joined:
            place.taken = adjoins(view, (places, 0, count), origin, (place.x, place.y, radius))
        if in_files:  # They bunch up at bends and doors.
            place.taken &= _is_clear_of_earlier(places, index)
    return count


@helper
def _move_the_rest(
    view: MapView, places: Rows[Place], count: int, anchor: Circle, spacing: float
) -> bool:
    """Find a place for each slot that has none, `spacing` radii from the others.

    Returns whether all those that lay in or behind walls found one.
    """
    all_placed = True
    for index in range(count):
        place = places[index]
        if place.radius > 0.0 and not place.taken:
            dx, dy = anchor[0] - place.x, anchor[1] - place.y
            # From behind a wall, it may have to go as far as the other side of the anchor.
            reach = max(USUAL_REACH * place.radius, 0.0 if place.joined else 2.0 * length(dx, dy))
            near = places, max(index - MOST_CRAMPED, 0), min(index + MOST_CRAMPED, count)
            disc, angle = (place.x, place.y, place.radius), trig.atan2(dy, dx)
            x, y = nearest_vacancy(view, near, anchor, disc, 0.5 * spacing, angle, reach)
            if not math.isnan(x):
                place.x, place.y = x, y
            elif not place.joined:
                place.x, place.y, all_placed = anchor[0], anchor[1], False
            place.taken = True
    return all_placed


@helper
def mostly_fits(view: MapView, tables: FormationTables, row: int, places: Rows[Place]) -> bool:
    """Whether over half the slots can stay, and the rest have somewhere to go."""
    balance, count = 0, _list_places(view, tables, row, places, False)
    for index in range(count):
        balance += 1 if places[index].taken else -int(places[index].radius > 0.0)
    origin = tables.units[row].x, tables.units[row].y, tables.colliders[row].radius
    spacing = least_spacing(tables.anchors[row])
    return balance > 0 and _move_the_rest(view, places, count, origin, spacing)


@kernel
def displace_slots(
    map_view: MapView, rows: Ints, tables: FormationTables, places: Rows[Place]
) -> None:
    """Make room for each shape that has halted among walls, and undo that when it sets off."""
    for row in rows:
        anchor = tables.anchors[row]
        if anchor.files or anchor.ticks_unassigned or anchor.cramped == anchor.displaced:
            continue
        anchor.displaced = anchor.cramped
        if anchor.cramped:
            make_room(view_to_plan(map_view, tables.colliders[row]), tables, row, places)
            continue
        for at in linked(tables.slots, anchor.first):
            slot, home = tables.slots[at], tables.places[at]
            slot.ahead, slot.left = home.home_ahead, home.home_left


@helper
def make_room(view: MapView, tables: FormationTables, row: int, places: Rows[Place]) -> None:
    unit, anchor = tables.units[row], tables.anchors[row]
    count = _list_places(view, tables, row, places, anchor.files > 0)
    origin = unit.x, unit.y, tables.colliders[row].radius
    _move_the_rest(view, places, count, origin, least_spacing(anchor))
    for at in linked(tables.slots, anchor.first):
        slot = tables.slots[at]
        dx, dy = places[slot.index].x - unit.x, places[slot.index].y - unit.y
        slot.ahead, slot.left = in_frame(dx, dy, anchor.facing_x, anchor.facing_y)
