"""Formations among walls. One that does not fit narrows to files: a few abreast, behind its anchor.

######  ######      The rows hang from the anchor like the links of a chain, so they follow
######  ######      it round corners. Each row slides sideways to clear the walls, and there
      A             are as many files as the tightest place allows. The shape returns as
     o o            soon as there is room for it.
     o o
      o o           Nobody walks back: one that is ahead of its row waits for it.
"""

import math

from ecs_movement._formations.displacement import make_room, mostly_fits
from ecs_movement._formations.group_limits import can_march, least_spacing
from ecs_movement._formations.slots import stand
from ecs_movement._formations.station_keeping import follow_slot
from ecs_movement._formations.tables import Anchor, FilePlace, FormationTables, Point, slot_at
from ecs_movement._formations.tuning import (
    FILE_SPACING,
    LONG_TICK,
    LOOK_AHEAD,
    LOOK_EVERY,
    LOOKS_TO_WIDEN,
    MERGING,
    MOST_CRAMPED,
    SLACK,
    SQUEEZED_SPACING,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows, linked
from ecs_movement._movers.abilities import is_on_duty, is_placed
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, has_own_goal
from ecs_movement._walls.queries import cast, edge_towards, fits, is_map, nearest_free, view_to_plan
from ecs_movement._walls.vacancies import Place
from ecs_movement._walls.view import MapView

_MOST_SAMPLES = 24  # Of the room, along one look.
_WIDEST = 1.5  # Files, over those of a square with as many members.
_ROOMY = 4.0  # Times the width of its files. Room past this is of no account.
_SHORTEST_LINK = 0.1  # Of the spacing. Rows that are closer show no direction.


@kernel
def look_for_room(
    map_view: MapView,
    rows: Ints,
    dt: float,
    tables: FormationTables,
    places: Rows[Place],
    changed: Ints,
) -> int:
    """Choose each formation's `next_files`. Lists the anchors for which that is new."""
    count = 0
    for row in rows:
        unit, anchor = tables.units[row], tables.anchors[row]
        anchor.next_look = max(anchor.next_look - dt, 0.0)
        if is_map(map_view) and (anchor.next_look > 0.0 or not is_placed(unit)):
            continue
        anchor.next_look = LOOK_EVERY * is_map(map_view)
        view = view_to_plan(map_view, tables.colliders[row])
        files = _choose_files(view, tables, row, places)
        # Files are laid afresh, as the map may have changed. So is a shape with a slot in a wall.
        is_stale = anchor.files > 0 or (anchor.cramped and _is_buried(view, tables, row))
        anchor.displaced &= not is_stale
        if files != anchor.next_files:
            anchor.next_files, changed[count] = files, row
            count += 1
    return count


@inlined
def _is_buried(view: MapView, tables: FormationTables, row: int) -> bool:
    for at in linked(tables.slots, tables.anchors[row].first):
        x, y = slot_at(tables.units[row], tables.anchors[row], tables.slots[at])
        if not fits(view, x, y, tables.colliders[row].path_radius):
            return True
    return False


@inlined
def _choose_files(view: MapView, tables: FormationTables, row: int, places: Rows[Place]) -> int:
    """How many abreast; 0 for the formation's own shape."""
    unit, anchor, collider = tables.units[row], tables.anchors[row], tables.colliders[row]
    radius, width, nested_extent, top_speed, members = collider.path_radius, 0.0, 0.0, 0.0, 0
    for at in linked(tables.slots, anchor.first):
        width = max(width, abs(tables.places[at].home_left))
        nested_extent = max(nested_extent, tables.anchors[at].extent)
        top_speed = max(top_speed, tables.units[at].top_speed)
        members += 1
    if radius == 0.0 or members == 0 or not is_map(view):
        anchor.cramped = False
        return 0
    anchor.rested = unit.vx == unit.vy == 0.0 and anchor.spin == 0.0
    if not fits(view, unit.x, unit.y, radius):  # No room can be measured from inside a wall.
        anchor.cramped = anchor.rested and not has_own_goal(unit) and members <= MOST_CRAMPED
        return anchor.next_files
    spacing = max(FILE_SPACING * radius, 0.5 * FILE_SPACING * (radius + collider.radius))
    anchor.file_spacing = spacing + 2.0 * nested_extent

    look, dir_x, dir_y = length(unit.vx, unit.vy), unit.heading_x, unit.heading_y
    if look > 0.0:
        dir_x, dir_y, look = unit.vx / look, unit.vy / look, LOOK_AHEAD * top_speed + width
        if has_own_goal(unit):
            look = min(look, length(unit.goal_x - unit.x, unit.goal_y - unit.y))
        look *= cast(view, unit.x, unit.y, look * dir_x, look * dir_y, radius)[0]

    shape_fits = _shape_fits(view, tables, row, look * dir_x, look * dir_y)
    halted = anchor.rested and not (has_own_goal(unit) and unit.speed_cap == 0.0)
    stays_cramped = anchor.displaced and not anchor.files
    anchor.cramped = halted and not shape_fits and members <= MOST_CRAMPED
    anchor.cramped = anchor.cramped and (stays_cramped or mostly_fits(view, tables, row, places))
    shape_fits |= anchor.cramped
    most = int(min(2.0 * width / anchor.file_spacing + 1.0, _WIDEST * math.sqrt(members)))
    span = (most - 1) * anchor.file_spacing
    left, right = _room_ahead(view, (unit.x, unit.y), (dir_x, dir_y), look, span, radius)
    room = min(left + right, anchor.tightest if anchor.files and anchor.tightest else math.inf)
    files = min(int(room / _between_files(anchor, radius) + 1e-6) + 1, most)
    if anchor.next_files == 0:
        anchor.roomy_looks = 0
        return 0 if shape_fits else files

    # On the march, the tail must be through the narrows too.
    roomy = shape_fits and (look == 0.0 or files == most)
    could_widen = roomy or files >= 2 * anchor.next_files
    anchor.roomy_looks = min(anchor.roomy_looks + 1, LOOKS_TO_WIDEN) if could_widen else 0
    if anchor.roomy_looks == LOOKS_TO_WIDEN or (roomy and look == 0.0):
        anchor.roomy_looks = 0
        return 0 if roomy else files
    return min(files, anchor.next_files)


@inlined
def _between_files(anchor: Anchor, radius: float) -> float:
    return anchor.file_spacing - (FILE_SPACING - least_spacing(anchor)) * radius


@inlined
def _shape_fits(view: MapView, tables: FormationTables, row: int, dx: float, dy: float) -> bool:
    """Whether each slot of the shape is in the anchor's sight, and free to move by (dx, dy)."""
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    cos, sin = anchor.facing_x, anchor.facing_y
    for at in linked(tables.slots, anchor.first):
        ahead, left = tables.places[at].home_ahead, tables.places[at].home_left
        x, y = ahead * cos - left * sin, ahead * sin + left * cos
        if cast(view, unit.x, unit.y, x, y, radius)[0] < 1.0:
            return False
        if cast(view, unit.x + x, unit.y + y, dx, dy, radius)[0] < 1.0:
            return False
    return True


@helper
def _room_ahead(
    view: MapView, start: Point, way: Point, look: float, span: float, radius: float
) -> Point:
    """The room to left and right, up to `span` each, at the tightest place on a stretch."""
    samples = int(min(look / view.cell, _MOST_SAMPLES)) + 1
    (x, y), (dir_x, dir_y), least_left, least_right = start, way, span, span
    for sample in range(samples + (look > 0.0)):
        at_x, at_y = x + dir_x * look * sample / samples, y + dir_y * look * sample / samples
        left = span * cast(view, at_x, at_y, -dir_y * span, dir_x * span, radius)[0]
        right = span * cast(view, at_x, at_y, dir_y * span, -dir_x * span, radius)[0]
        if left + right < least_left + least_right:
            least_left, least_right = left, right
    return least_left, least_right


@kernel
def trail_behind(
    rows: Ints,
    halted: bool,
    map_view: MapView,
    dt: float,
    tables: FormationTables,
    places: Rows[Place],
) -> bool:
    """Drag the rows of each formation in files after its anchor, and aim their members.

    It takes either those that have halted or the rest, and returns whether it left any out. Only
    the halted use `places`, so the rest can share threads.
    """
    any_left = False
    for row in rows:
        unit, anchor, collider = tables.units[row], tables.anchors[row], tables.colliders[row]
        if anchor.files == 0 or not can_march(unit, anchor):
            continue
        view = view_to_plan(map_view, collider)
        bound = has_own_goal(unit) and not (unit.awaits_members or is_at_goal(unit))
        under_way = anchor.step > 0.0 or bound
        if under_way == halted:
            any_left = True
            continue
        if under_way or anchor.spin != 0.0 or not anchor.displaced:
            _lay_rows(view, tables, row, under_way, dt)
            anchor.displaced = not under_way and collider.path_radius > 0.0
            if anchor.displaced:
                make_room(view, tables, row, places)
        if anchor.step == 0.0 or dt > LONG_TICK:
            stand(tables, row)
    return any_left


@inlined
def _lay_rows(view: MapView, tables: FormationTables, row: int, under_way: bool, dt: float) -> None:
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    slots, spacing = tables.slots, anchor.file_spacing
    x, y, dir_x, dir_y = unit.x, unit.y, anchor.facing_x, anchor.facing_y
    wide = _ROOMY * anchor.files * spacing + 2.0 * anchor.width
    anchor.tightest, at = 1e13, anchor.first
    while at != NOBODY:
        head, number, abreast, end = tables.places[at], slots[at].index // anchor.files, 0, at
        while end != NOBODY and slots[end].index // anchor.files == number:
            abreast, end = abreast + 1, slots[end].next

        front_x, front_y, vx, vy = x, y, 0.0, 0.0
        x, y, dragged = _drag(view, anchor, head, (front_x, front_y), under_way, radius)
        if dragged:
            vx, vy = (x - head.x) / dt, (y - head.y) / dt
        elif math.isnan(x):  # On the march, it starts no further back than its members are.
            behind = (front_x - tables.units[at].x) * dir_x + (front_y - tables.units[at].y) * dir_y
            link = min(max(behind, 0.0), spacing) if under_way else spacing
            x, y = edge_towards(
                view, front_x, front_y, front_x - link * dir_x, front_y - link * dir_y, radius
            )
        link = length(front_x - x, front_y - y)
        if link > _SHORTEST_LINK * spacing:
            dir_x, dir_y = (front_x - x) / link, (front_y - y) / link

        span = (abreast - 1) * _between_files(anchor, radius)
        left, right = _room_ahead(view, (x, y), (dir_x, dir_y), 0.0, wide, radius)
        anchor.tightest = min(anchor.tightest, left + right + ON_TARGET)
        edge = min(max(0.5 * span, span - right), left)  # The leftmost slot.
        gap = min(span, edge + right) / max(abreast - 1, 1)

        while at != end:
            member, slot, place = tables.units[at], slots[at], tables.places[at]
            place.x, place.y, place.laid = x, y, True
            slot_x, slot_y, pace = x - edge * dir_y, y + edge * dir_x, 1.0
            behind, aside = in_frame(slot_x - member.x, slot_y - member.y, dir_x, dir_y)
            waits = behind < 0.0 or (link < SLACK * spacing and behind < wide)
            if under_way and waits and abs(aside) < wide:
                pace = max(1.0 + behind / (MERGING * spacing), 0.0) * (link >= SLACK * spacing)
                slot_x = member.x + pace * (vx * dt - aside * dir_y)
                slot_y = member.y + pace * (vy * dt + aside * dir_x)
            dx, dy = slot_x - unit.x, slot_y - unit.y
            slot.ahead, slot.left = in_frame(dx, dy, anchor.facing_x, anchor.facing_y)
            if anchor.step > 0.0 and dt <= LONG_TICK and is_on_duty(member):
                follow_slot(tables, at, anchor, (slot_x, slot_y), (pace * vx, pace * vy), dt)
            edge, at = edge - gap, slot.next


@inlined
def _drag(
    view: MapView, anchor: Anchor, place: FilePlace, front: Point, under_way: bool, radius: float
) -> tuple[float, float, bool]:
    """The middle of a row that hangs from `front`, and whether it got there without a jump.

    NaNs if it has to be laid afresh.
    """
    x, y = front
    spacing, dx, dy = anchor.file_spacing, place.x - x, place.y - y
    link = length(dx, dy)
    if place.laid and (under_way or link > SQUEEZED_SPACING / FILE_SPACING * spacing):
        scale = spacing / link if link > spacing + ON_TARGET else 1.0
        to_x, to_y = nearest_free(view, x + dx * scale, y + dy * scale, radius, spacing)
        if cast(view, x, y, to_x - x, to_y - y, SIGHT_LINE * radius)[0] == 1.0:
            return to_x, to_y, link < 2.0 * spacing + anchor.step
    return math.nan, math.nan, False
