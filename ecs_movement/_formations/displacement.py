"""A formation that stops among walls keeps its shape. Slots in a wall move to free places."""

import math

from ecs_movement._formations.tables import Anchor, FilePlace, FormationTables, slot_point
from ecs_movement._formations.tuning import FILE_SPACING
from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import Unit
from ecs_movement._walls.queries import fits, nearest_free, sees, view_to_plan
from ecs_movement._walls.view import MapView

_PARTING_RINGS = 24
_NEARBY_SLOTS = 48  # In files, a slot is checked against this many before it.
_MOST_RINGS = 24  # How many rings round a slot are searched for a free place.
_BEARINGS = 12


@inlined
def _home(unit: Unit, anchor: Anchor, place: FilePlace) -> tuple[float, float]:
    cos, sin, ahead, left = anchor.facing_x, anchor.facing_y, place.home_ahead, place.home_left
    return unit.x + ahead * cos - left * sin, unit.y + ahead * sin + left * cos


@helper
def mostly_fits(view: MapView, tables: FormationTables, row: int) -> bool:
    """Mark the slots that can stay where they are, and return whether most can.

    Such a slot is clear of walls, and in sight of the anchor or a short way from a slot that is.
    """
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    balance, at = 0, anchor.first
    while at != NOBODY:
        place = tables.places[at]
        x, y = _home(unit, anchor, place)
        place.usable = fits(view, x, y, radius) and sees(view, unit.x, unit.y, x, y, 0.1 * radius)
        at = tables.slots[at].next
    at = anchor.first
    while at != NOBODY:
        place = tables.places[at]
        x, y = _home(unit, anchor, place)
        place.kept = place.usable or (
            fits(view, x, y, radius) and _adjoins(view, tables, row, x, y)
        )
        balance, at = balance + (1 if place.kept else -1), tables.slots[at].next
    return balance > 0


@helper
def _adjoins(view: MapView, tables: FormationTables, row: int, x: float, y: float) -> bool:
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    least, best_x, best_y, at = math.inf, unit.x, unit.y, anchor.first
    while at != NOBODY:
        from_x, from_y = _home(unit, anchor, tables.places[at])
        if tables.places[at].usable and length(x - from_x, y - from_y) < least:
            least, best_x, best_y = length(x - from_x, y - from_y), from_x, from_y
        at = tables.slots[at].next
    return _has_short_way(view, best_x, best_y, x, y, radius)


@helper
def _has_short_way(
    view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float
) -> bool:
    """Whether a disc can go between two points straight, or with one bend as round a tree."""
    for bend in (0.0, 0.25, -0.25, 0.5, -0.5, 1.0, -1.0):
        via_x, via_y = 0.5 * (x + to_x) - bend * (to_y - y), 0.5 * (y + to_y) + bend * (to_x - x)
        if sees(view, x, y, via_x, via_y, radius) and sees(view, via_x, via_y, to_x, to_y, radius):
            return True
    return False


@kernel
def displace_slots(map_view: MapView, rows: Ints, tables: FormationTables) -> None:
    for row in rows:
        unit, anchor = tables.units[row], tables.anchors[row]
        if anchor.files or anchor.ticks_unassigned or anchor.cramped == anchor.displaced:
            continue
        view = view_to_plan(map_view, tables.colliders[row])
        anchor.displaced = anchor.cramped and mostly_fits(view, tables, row)
        anchor.cramped, at = anchor.displaced, anchor.first
        while at != NOBODY:
            slot, place = tables.slots[at], tables.places[at]
            slot.ahead, slot.left, at = place.home_ahead, place.home_left, slot.next
        while anchor.displaced:
            at = _first_not_kept(tables, anchor)
            if at == NOBODY:
                break
            x, y = _nearest_place(view, tables, row, at)
            slot, tables.places[at].kept = tables.slots[at], True
            slot.ahead, slot.left = in_frame(
                x - unit.x, y - unit.y, anchor.facing_x, anchor.facing_y
            )


@inlined
def _first_not_kept(tables: FormationTables, anchor: Anchor) -> int:
    """The lowest slot that must move. It goes by number, as saves lose the list's order."""
    first, at = NOBODY, anchor.first
    while at != NOBODY:
        earlier = first == NOBODY or tables.slots[at].index < tables.slots[first].index
        first, at = at if earlier and not tables.places[at].kept else first, tables.slots[at].next
    return first


@helper
def _nearest_place(
    view: MapView, tables: FormationTables, row: int, member: int
) -> tuple[float, float]:
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    home_x, home_y = _home(unit, anchor, tables.places[member])
    distance = length(home_x - unit.x, home_y - unit.y)
    bearing = trig.atan2(unit.y - home_y, unit.x - home_x)
    pitch = max(radius, 2.0 * distance / _MOST_RINGS)
    for ring in range(1, _MOST_RINGS):
        count = _BEARINGS + 4 * ring
        for step in range(count):  # From the anchor's side first.
            sine, cosine = trig.sin_cos(
                bearing + (step + 1) // 2 * (1.0 - 2.0 * (step % 2)) * TAU / count
            )
            x, y = home_x + ring * pitch * cosine, home_y + ring * pitch * sine
            if not (fits(view, x, y, radius) and _is_vacant(tables, row, x, y)):
                continue
            if sees(view, unit.x, unit.y, x, y, 0.1 * radius) or _adjoins(view, tables, row, x, y):
                return x, y
    return nearest_free(view, unit.x, unit.y, radius, radius)


@inlined
def _is_vacant(tables: FormationTables, row: int, x: float, y: float) -> bool:
    unit, anchor, collider = tables.units[row], tables.anchors[row], tables.colliders[row]
    room, at = anchor.file_spacing * 2.3 / FILE_SPACING, anchor.first
    while at != NOBODY:
        slot_x, slot_y = slot_point(
            unit.x, unit.y, anchor.facing_x, anchor.facing_y, tables.slots[at]
        )
        if tables.places[at].kept and length(slot_x - x, slot_y - y) < room:
            return False
        at = tables.slots[at].next
    return collider.radius == 0.0 or length(unit.x - x, unit.y - y) >= room


@helper
def part_slots(view: MapView, tables: FormationTables, row: int) -> None:
    """Files bunch up at bends and doors. At rest, no slot may overlap another, or a wall."""
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    cos, sin, first, at, listed = anchor.facing_x, anchor.facing_y, anchor.first, anchor.first, 0
    while at != NOBODY:
        slot = tables.slots[at]
        home_x, home_y = slot_point(unit.x, unit.y, cos, sin, slot)
        clear = fits(view, home_x, home_y, tables.colliders[at].radius)
        clear = clear and not _overlaps(tables, first, at, 0.0, 0.0, radius)
        for attempt in range(0 if clear else _PARTING_RINGS * _BEARINGS):
            ring, step = divmod(attempt, _BEARINGS)
            left, ahead = trig.sin_cos(TAU * (step + 0.5 * ring) / _BEARINGS)
            ahead, left = 0.7 * radius * (ring + 1) * ahead, 0.7 * radius * (ring + 1) * left
            x, y = home_x + ahead * cos - left * sin, home_y + ahead * sin + left * cos
            if _overlaps(tables, first, at, ahead, left, 1.1 * radius):
                continue
            if fits(view, x, y, radius) and sees(view, home_x, home_y, x, y, 0.1 * radius):
                slot.ahead, slot.left = slot.ahead + ahead, slot.left + left
                break
        at, listed = slot.next, listed + 1
        first = tables.slots[first].next if listed > _NEARBY_SLOTS else first


@inlined
def _overlaps(
    tables: FormationTables, first: int, member: int, ahead: float, left: float, radius: float
) -> bool:
    """Whether a member's slot, so shifted, is too near to one of those listed from `first` on."""
    own, at = tables.slots[member], first
    while at != member:
        other = tables.slots[at]
        if length(own.ahead + ahead - other.ahead, own.left + left - other.left) < 2.05 * radius:
            return True
        at = other.next
    return False
