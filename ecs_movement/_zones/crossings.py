"""Finds who is in each zone as a tick begins, and when each unit crosses an edge during it.

A unit's move is a straight line in the zone's own frame, or several if it went round corners. So a
fast unit cannot skip a thin zone, nor a fast zone a unit. Zones are the leaves of a tree of boxes,
laid out like a binary heap.
"""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows
from ecs_movement._movers.abilities import is_placed, is_self_propelled
from ecs_movement._movers.polylines import Vertex
from ecs_movement._store.identity import Identity
from ecs_movement._units.bends import Bends
from ecs_movement._units.columns import Collider, ContactFilter, Unit

AT_THE_START = -1.0  # In place of a crossing's time: the unit began the tick inside.
_MARGIN = 1e-9  # Of a box, as a share of its distance from zero, against rounding.


class Area(Record):
    """A zone, in its own frame."""

    start: int  # Of its corners in the pool of polylines.
    count: int
    radius: float
    left: float
    bottom: float
    right: float
    top: float
    mask: int


class StartPose(Record):
    """Where a unit was when the tick began, or when it last jumped."""

    x: float
    y: float
    heading_x: float
    heading_y: float
    is_known: bool  # Otherwise it has appeared since.


class Crossing(Record):
    unit: int  # Rows.
    zone: int
    time: float  # As a share of the tick.


class ZoneTables(NamedTuple):
    units: Rows[Unit]
    identities: Rows[Identity]
    colliders: Rows[Collider]
    filters: Rows[ContactFilter]
    starts: Rows[StartPose]
    areas: Rows[Area]
    corners: Rows[Vertex]
    bends: Rows[Bends]  # Empty in a world that has had none.


@kernel
def note_starts(count: int, units: Rows[Unit], starts: Rows[StartPose]) -> None:
    for row in range(count):
        _note_start(units[row], starts[row])


@inlined
def _note_start(unit: Unit, start: StartPose) -> None:
    start.x, start.y, start.is_known = unit.x, unit.y, is_placed(unit)
    start.heading_x, start.heading_y = unit.heading_x, unit.heading_y


@kernel
def fit_boxes(
    zones: Ints, units: Rows[Unit], starts: Rows[StartPose], areas: Rows[Area], boxes: Points
) -> None:
    """`boxes` is the tree: left, bottom, right and top of node 1, the root, and its descendants."""
    leaves = len(boxes) // 2
    for place in range(leaves):
        left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
        if place < len(zones) and is_placed(units[zones[place]]):
            unit, start, area = units[zones[place]], starts[zones[place]], areas[zones[place]]
            if not start.is_known:
                _note_start(unit, start)
            left, bottom, right, top = _turned_box(area, unit.heading_x, unit.heading_y)
            if start.heading_x != unit.heading_x or start.heading_y != unit.heading_y:
                right = top = length(max(-left, right), max(-bottom, top))
                left = bottom = -right
            margin = _MARGIN * (abs(unit.x) + abs(unit.y) + right - left + top - bottom)
            left, right = left + min(start.x, unit.x), right + max(start.x, unit.x)
            bottom, top = bottom + min(start.y, unit.y), top + max(start.y, unit.y)
            left, bottom, right, top = left - margin, bottom - margin, right + margin, top + margin
        node = leaves + place
        boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3] = left, bottom, right, top
    for node in range(leaves - 1, 0, -1):
        for low in range(2):
            boxes[node, low] = min(boxes[2 * node, low], boxes[2 * node + 1, low])
            boxes[node, low + 2] = max(boxes[2 * node, low + 2], boxes[2 * node + 1, low + 2])


@helper
def _turned_box(area: Area, cosine: float, sine: float) -> tuple[float, float, float, float]:
    x, y = 0.5 * (area.left + area.right), 0.5 * (area.bottom + area.top)
    across = (area.right - x) * abs(cosine) + (area.top - y) * abs(sine)
    up = (area.right - x) * abs(sine) + (area.top - y) * abs(cosine)
    x, y = x * cosine - y * sine, x * sine + y * cosine
    return x - across, y - up, x + across, y + up


@kernel
def find_crossings(
    count: int,
    scenery: int,
    zones: Ints,
    boxes: Points,
    tables: ZoneTables,
    found: Rows[Crossing],
) -> int:
    """Returns how many there are, even if `found` is too short. `scenery` is bits of kinds."""
    units, identities, colliders, filters, starts, areas, _, bends = tables
    total, leaves = 0, len(boxes) // 2
    for row in range(count):
        unit, start = units[row], starts[row]
        if not is_placed(unit) or unit.hidden:
            continue
        if not start.is_known:
            _note_start(unit, start)
        left, right = min(start.x, unit.x), max(start.x, unit.x)
        bottom, top = min(start.y, unit.y), max(start.y, unit.y)
        for bend in range(bends[row].count if len(bends) else 0):
            left, right = min(left, bends[row].x[bend]), max(right, bends[row].x[bend])
            bottom, top = min(bottom, bends[row].y[bend]), max(top, bends[row].y[bend])
        node = 1
        while node:
            meets = (left <= boxes[node, 2]) & (right >= boxes[node, 0])
            meets &= (bottom <= boxes[node, 3]) & (top >= boxes[node, 1])
            if meets and node < leaves:
                node *= 2
                continue
            if meets:
                zone, has_body = zones[node - leaves], colliders[row].radius > 0.0
                counts = has_body or is_self_propelled(unit) or not identities[row].kinds & scenery
                layer = filters[row].layer if has_body else 1
                if counts and zone != row and layer & areas[zone].mask:
                    total = _sweep(row, zone, tables, found, total)
            while node & 1:  # Climb out of the subtrees that are done, and go on to the next.
                node >>= 1
            node += node > 0
    return total


@helper
def _sweep(row: int, zone: int, tables: ZoneTables, found: Rows[Crossing], total: int) -> int:
    """Tests a point between each edge and the next, so that grazing one is no visit."""
    units, starts, area, corners = tables.units, tables.starts, tables.areas[zone], tables.corners
    start, was, now = starts[row], starts[zone], units[zone]
    x, y = in_frame(start.x - was.x, start.y - was.y, was.heading_x, was.heading_y)
    is_inside, began = _holds(area, corners, x, y), 0.0
    if is_inside:
        total = _note(found, total, row, zone, AT_THE_START)
    count = tables.bends[row].count if len(tables.bends) else 0
    for bend in range(count + 1):
        to_x, to_y, ended = units[row].x, units[row].y, 1.0
        if bend < count:
            way = tables.bends[row]
            to_x, to_y, ended = way.x[bend], way.y[bend], way.time[bend]
        end_x, end_y = in_frame(to_x - now.x, to_y - now.y, now.heading_x, now.heading_y)
        if bend < count:  # The zone is only part of its own way.
            old_x, old_y = in_frame(to_x - was.x, to_y - was.y, was.heading_x, was.heading_y)
            end_x, end_y = old_x + ended * (end_x - old_x), old_y + ended * (end_y - old_y)
        dx, dy = end_x - x, end_y - y
        time = 0.0 if dx or dy else math.inf
        while time <= 1.0:
            until = _next_edge(area, corners, x, y, dx, dy, time)
            at_x, at_y = end_x, end_y  # Exactly what the next line will start from.
            if until <= 1.0:
                at_x, at_y = x + 0.5 * (time + until) * dx, y + 0.5 * (time + until) * dy
            if _holds(area, corners, at_x, at_y) != is_inside:
                total = _note(found, total, row, zone, began + time * (ended - began))
                is_inside = not is_inside
            time = until
        x, y, began = end_x, end_y, ended
    return total


@inlined
def _note(found: Rows[Crossing], total: int, unit: int, zone: int, time: float) -> int:
    if total < len(found):
        found[total].unit, found[total].zone, found[total].time = unit, zone, time
    return total + 1


@helper
def _holds(area: Area, corners: Rows[Vertex], x: float, y: float) -> bool:
    """By the even-odd rule. A point on the edge between two polygons is in just one."""
    if area.radius:
        return x * x + y * y <= area.radius * area.radius
    is_inside, before = False, area.start + area.count - 1
    for place in range(area.start, area.start + area.count):
        one, other = corners[before], corners[place]
        if (one.y > y) != (other.y > y):
            is_inside ^= x < one.x + (y - one.y) / (other.y - one.y) * (other.x - one.x)
        before = place
    return is_inside


@helper
def _next_edge(
    area: Area, corners: Rows[Vertex], x: float, y: float, dx: float, dy: float, after: float
) -> float:
    """The first time past `after` at which a moving point is on the outline, or inf."""
    first = math.inf
    if area.radius:
        square, miss = dx * dx + dy * dy, x * dy - y * dx
        chord = square * area.radius * area.radius - miss * miss
        for side in (1.0, -1.0):
            if chord > 0.0 and square > 0.0:
                time = (side * math.sqrt(chord) - x * dx - y * dy) / square
                first = time if time > after else first
    before = area.start + area.count - 1
    for place in range(area.start, area.start + area.count):
        one, other = corners[before], corners[place]
        one_side = (one.x - x) * dy - (one.y - y) * dx
        other_side = (other.x - x) * dy - (other.y - y) * dx
        if min(one_side, other_side) <= 0.0 <= max(one_side, other_side) and one_side != other_side:
            offset = (one.x - x) * (other.y - y) - (one.y - y) * (other.x - x)
            time = offset / (one_side - other_side)
            first = min(first, time) if time > after else first
        before = place
    return first
