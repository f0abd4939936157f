"""Formations among walls. One that does not fit narrows to files: a few abreast, behind its anchor.

######  ######      The rows hang from the anchor like the links of a chain, so they follow
######  ######      it round corners. Each row slides sideways to clear the walls, and there
      A             are as many files as the tightest place allows. The shape returns as
     o o            soon as there is room for it.
     o o
      o o
"""

import math

from ecs_movement._formations.displacement import mostly_fits, part_slots
from ecs_movement._formations.group_limits import can_march, is_on_duty
from ecs_movement._formations.station_keeping import follow_slot
from ecs_movement._formations.tables import Anchor, FilePlace, FormationTables
from ecs_movement._formations.tuning import (
    FILE_SPACING,
    LONG_TICK,
    LOOK_AHEAD,
    LOOK_EVERY,
    LOOKS_TO_WIDEN,
    MOST_CRAMPED,
)
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints
from ecs_movement._movers.abilities import is_placed
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, has_own_goal
from ecs_movement._walls.queries import cast, fits, nearest_free, view_to_plan
from ecs_movement._walls.view import MapView

_MOST_SAMPLES = 24


@kernel
def look_for_room(
    map_view: MapView, rows: Ints, dt: float, tables: FormationTables, changed: Ints
) -> int:
    """Choose each formation's `next_files`. Lists the anchors for which that is new."""
    count = 0
    for row in rows:
        unit, anchor = tables.units[row], tables.anchors[row]
        anchor.next_look = max(anchor.next_look - dt, 0.0)
        if anchor.next_look > 0.0 or not is_placed(unit):
            continue
        anchor.next_look = LOOK_EVERY
        files = _choose_files(view_to_plan(map_view, tables.colliders[row]), tables, row)
        if files != anchor.next_files:
            anchor.next_files, changed[count] = files, row
            count += 1
    return count


@inlined
def _choose_files(view: MapView, tables: FormationTables, row: int) -> int:
    """How many abreast; 0 for the formation's own shape."""
    unit, anchor, collider = tables.units[row], tables.anchors[row], tables.colliders[row]
    radius, width, nested_extent, top_speed = collider.path_radius, 0.0, 0.0, 0.0
    members, at = 0, anchor.first
    while at != NOBODY:
        width = max(width, abs(tables.places[at].home_left))
        nested_extent = max(nested_extent, tables.anchors[at].extent)
        top_speed = max(top_speed, tables.units[at].top_speed)
        members, at = members + 1, tables.slots[at].next
    anchor.rested = unit.vx == unit.vy == 0.0 and anchor.spin == 0.0
    if radius == 0.0 or members == 0:
        return 0
    if not fits(view, unit.x, unit.y, radius):  # Nothing can be told from inside a wall.
        return anchor.next_files
    spacing = max(FILE_SPACING * radius, 1.5 * (radius + collider.radius))
    anchor.file_spacing = spacing + 2.0 * nested_extent

    look, dir_x, dir_y = length(unit.vx, unit.vy), unit.heading_x, unit.heading_y
    if look > 0.0:
        dir_x, dir_y, look = unit.vx / look, unit.vy / look, LOOK_AHEAD * top_speed + width
        if has_own_goal(unit):
            look = min(look, length(unit.goal_x - unit.x, unit.goal_y - unit.y))
        look *= _clear_share(view, unit.x, unit.y, look * dir_x, look * dir_y, radius)

    shape_fits = _shape_fits(view, tables, row, look * dir_x, look * dir_y)
    halted = anchor.rested and not (has_own_goal(unit) and unit.speed_cap == 0.0)
    anchor.cramped = (
        halted
        and not shape_fits
        and members <= MOST_CRAMPED
        and (anchor.displaced or mostly_fits(view, tables, row))
    )
    shape_fits |= anchor.cramped
    most = min(int(min(2.0 * width / anchor.file_spacing, 1e4)) + 1, int(1.5 * math.sqrt(members)))
    span = (most - 1) * anchor.file_spacing
    left, right = _room_ahead(view, unit.x, unit.y, dir_x, dir_y, look, span, radius)
    anchor.room_left, anchor.room_right = left, right
    room = min(left + right, anchor.tightest if anchor.files and anchor.tightest else math.inf)
    files = min(int(room / anchor.file_spacing + 1e-6) + 1, most)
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


@helper
def _clear_share(view: MapView, x: float, y: float, dx: float, dy: float, radius: float) -> float:
    return cast(view, x, y, dx, dy, radius)[0]


@inlined
def _shape_fits(view: MapView, tables: FormationTables, row: int, dx: float, dy: float) -> bool:
    """Whether each slot of the shape is in the anchor's sight, and free to move by (dx, dy)."""
    unit, anchor, radius = tables.units[row], tables.anchors[row], tables.colliders[row].path_radius
    cos, sin, at = anchor.facing_x, anchor.facing_y, anchor.first
    while at != NOBODY:
        ahead, left = tables.places[at].home_ahead, tables.places[at].home_left
        x, y = ahead * cos - left * sin, ahead * sin + left * cos
        if _clear_share(view, unit.x, unit.y, x, y, radius) < 1.0:
            return False
        if _clear_share(view, unit.x + x, unit.y + y, dx, dy, radius) < 1.0:
            return False
        at = tables.slots[at].next
    return True


@helper
def _room_ahead(
    view: MapView,
    x: float,
    y: float,
    dir_x: float,
    dir_y: float,
    look: float,
    span: float,
    radius: float,
) -> tuple[float, float]:
    """The room to left and right, up to `span` each, at the tightest place on a stretch."""
    samples = int(min(look / view.cell, _MOST_SAMPLES)) + 1
    least_left = least_right = span
    for sample in range(samples + (look > 0.0)):
        at_x, at_y = x + dir_x * look * sample / samples, y + dir_y * look * sample / samples
        left = span * _clear_share(view, at_x, at_y, -dir_y * span, dir_x * span, radius)
        right = span * _clear_share(view, at_x, at_y, dir_y * span, -dir_x * span, radius)
        if left + right < least_left + least_right:
            least_left, least_right = left, right
    return least_left, least_right


@kernel
def trail_behind(map_view: MapView, rows: Ints, dt: float, tables: FormationTables) -> None:
    """Drag the rows of each formation in files after its anchor, and aim their members."""
    units, slots, places = tables.units, tables.slots, tables.places
    for row in rows:
        unit, anchor, radius = units[row], tables.anchors[row], tables.colliders[row].path_radius
        if anchor.files == 0 or not can_march(unit, anchor):
            continue
        view = view_to_plan(map_view, tables.colliders[row])
        x, y, dir_x, dir_y = unit.x, unit.y, anchor.facing_x, anchor.facing_y
        left_before, right_before = anchor.room_left, anchor.room_right
        anchor.tightest, at = 1e13, anchor.first
        while at != NOBODY:
            head, tier, abreast = places[at], slots[at].index // anchor.files, 0
            end = at
            while end != NOBODY and slots[end].index // anchor.files == tier:
                abreast, end = abreast + 1, slots[end].next

            front_x, front_y = x, y
            x, y, dragged = _drag(view, anchor, head, x, y, dir_x, dir_y, radius)
            vx, vy = ((x - head.x) / dt, (y - head.y) / dt) if dragged else (0.0, 0.0)
            link = length(front_x - x, front_y - y)
            if link > 0.1 * anchor.file_spacing:
                dir_x, dir_y = (front_x - x) / link, (front_y - y) / link

            span = (abreast - 1) * anchor.file_spacing
            wide = 4.0 * anchor.files * anchor.file_spacing + 2.0 * anchor.width
            left, right = _room_ahead(view, x, y, dir_x, dir_y, 0.0, wide, radius)
            anchor.tightest = min(anchor.tightest, left + right + ON_TARGET)
            edge = 0.5 * span  # The leftmost slot. It shifts early for what the row ahead met.
            edge = min(max(edge, span - right_before), left_before) if anchor.step > 0.0 else edge
            edge = min(max(edge, span - right), left)
            gap = min(anchor.file_spacing, (edge + right) / max(abreast - 1, 1))
            left_before, right_before = left, right

            while at != end:
                member, slot, place = units[at], slots[at], places[at]
                place.x, place.y, place.laid = x, y, True
                slot_x, slot_y = x - edge * dir_y, y + edge * dir_x
                near = length(slot_x - member.x, slot_y - member.y) < wide
                if dragged and link < 0.6 * anchor.file_spacing and near:
                    slot_x, slot_y = member.x, member.y  # Wait for the row ahead to move off.
                dx, dy = slot_x - unit.x, slot_y - unit.y
                slot.ahead, slot.left = in_frame(dx, dy, anchor.facing_x, anchor.facing_y)
                if anchor.step > 0.0 and dt <= LONG_TICK and is_on_duty(member):
                    follow_slot(tables, at, anchor, slot_x, slot_y, vx, vy, dt)
                edge, at = edge - gap, slot.next
        if anchor.step == 0.0 and radius > 0.0:
            part_slots(view, tables, row)


@inlined
def _drag(
    view: MapView,
    anchor: Anchor,
    place: FilePlace,
    x: float,
    y: float,
    dir_x: float,
    dir_y: float,
    radius: float,
) -> tuple[float, float, bool]:
    """The middle of a row, behind the one at (x, y). False if it had to be placed afresh."""
    spacing = anchor.file_spacing
    dx, dy = place.x - x, place.y - y
    link = length(dx, dy)
    if place.laid and (anchor.step > 0.0 or link > 0.8 * spacing):
        scale = spacing / link if link > spacing + ON_TARGET else 1.0
        to_x, to_y = nearest_free(view, x + dx * scale, y + dy * scale, radius, spacing)
        if _clear_share(view, x, y, to_x - x, to_y - y, 0.1 * radius) == 1.0:
            return to_x, to_y, link < 2.0 * spacing + anchor.step
    best, best_x, best_y = -1.0, x, y
    for attempt in range(9):  # Straight back, or else ever further to either side.
        angle = 0.4 * ((attempt + 1) // 2) * (1.0 if attempt % 2 else -1.0)
        cos, sin = spacing * trig.cos(angle), spacing * trig.sin(angle)
        dx, dy = dir_y * sin - dir_x * cos, -dir_x * sin - dir_y * cos
        share = _clear_share(view, x, y, dx, dy, radius)
        if share > best:
            best, best_x, best_y = share, x + share * dx, y + share * dy
        if share == 1.0:
            break
    return best_x, best_y, False
