"""Formations among walls. One whose shape does not fit falls into files behind its anchor.

######  ######      The rows hang from the anchor like the links of a chain, so they follow
######  ######      it round corners. Each row slides sideways to clear the walls, and there
      A             are as many files as the tightest place allows. The shape returns as
     o o            soon as there is room for it.
     o o
      o o
"""

import math

from ecs_movement._formations.keeping import LONG_TICK, fall_in, keep_up, note_lag
from ecs_movement._formations.survey import is_on_duty, turn_radius_of
from ecs_movement._formations.tables import NOBODY, Anchor, Effort, Post, Trail
from ecs_movement._geometry.plane import length
from ecs_movement._movers.tables import Flight
from ecs_movement._navigation.probes import free_share, has_room, nearest_free
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._store import trig
from ecs_movement._store.columns import ON_TARGET, STATION, UNPLACED, Bulk, Intent, Unit
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_LOOK_EVERY = 0.2  # Seconds.
_LOOK_AHEAD = 1.0
_CALM = 3  # Looks in a row that must find room, before a marching formation widens.
_PITCH = 3.0  # Between neighbours in the files, in body radii.
_MOST_SAMPLES = 24


@kernel
def look_for_room(
    terrain: Terrain,
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    trails: Rows[Trail],
    bulks: Rows[Bulk],
    changed: Ints,
) -> int:
    """Choose each formation's `next_files`. Lists the anchors for which that is new."""
    count = 0
    for row in rows:
        unit, anchor = units[row], anchors[row]
        anchor.next_look = max(anchor.next_look - dt, 0.0)
        if anchor.next_look > 0.0 or unit.mover == UNPLACED:
            continue
        anchor.next_look = _LOOK_EVERY
        files = _choose_files(terrain, row, units, anchors, posts, trails, bulks)
        if files != anchor.next_files:
            anchor.next_files, changed[count] = files, row
            count += 1
    return count


@inlined
def _choose_files(
    terrain: Terrain,
    row: int,
    units: Rows[Unit],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    trails: Rows[Trail],
    bulks: Rows[Bulk],
) -> int:
    """How many abreast; 0 for the formation's own shape."""
    unit, anchor = units[row], anchors[row]
    radius = width = platoon = top_speed = 0.0
    members, at = 0, anchor.first
    while at != NOBODY:
        radius = max(radius, trails[at].girth, 0.0 if bulks[at].flying else bulks[at].radius)
        width, platoon = max(width, abs(trails[at].home_left)), max(platoon, anchors[at].reach)
        top_speed = max(top_speed, units[at].top_speed)
        members, at = members + 1, posts[at].next
    trails[row].girth, anchor.rested = radius, unit.vx == unit.vy == 0.0
    if radius == 0.0:
        return 0
    if not has_room(terrain, unit.x, unit.y, radius):  # Nothing can be told from inside a wall.
        return anchor.next_files
    anchor.pitch = max(_PITCH * radius, 1.5 * (radius + bulks[row].radius)) + 2.0 * platoon

    look, way_x, way_y = length(unit.vx, unit.vy), unit.heading_x, unit.heading_y
    if look > 0.0:
        way_x, way_y, look = unit.vx / look, unit.vy / look, _LOOK_AHEAD * top_speed + width
        if unit.order > STATION:
            look = min(look, length(unit.goal_x - unit.x, unit.goal_y - unit.y))
        look *= _share(terrain, unit.x, unit.y, look * way_x, look * way_y, radius)

    fits = _shape_fits(terrain, unit, anchor, posts, trails, look * way_x, look * way_y, radius)
    most = min(int(min(2.0 * width / anchor.pitch, 1e4)) + 1, int(1.5 * math.sqrt(members)))
    span = (most - 1) * anchor.pitch
    left, right = _room_ahead(terrain, unit.x, unit.y, way_x, way_y, look, span, radius)
    anchor.room_left, anchor.room_right = left, right
    room = min(left + right, anchor.tightest if anchor.files else math.inf)
    files = min(int(room / anchor.pitch + 1e-6) + 1, most)
    if anchor.next_files == 0:
        anchor.calm = 0
        return 0 if fits else files

    # On the march, the tail must be through the narrows too.
    roomy = fits and (look == 0.0 or files == most)
    anchor.calm = min(anchor.calm + 1, _CALM) if roomy or files >= 2 * anchor.next_files else 0
    if anchor.calm == _CALM or (roomy and look == 0.0):
        anchor.calm = 0
        return 0 if roomy else files
    return min(files, anchor.next_files)


@helper
def _share(terrain: Terrain, x: float, y: float, dx: float, dy: float, radius: float) -> float:
    return free_share(terrain, x, y, dx, dy, radius) if dx != 0.0 or dy != 0.0 else 1.0


@inlined
def _shape_fits(
    terrain: Terrain,
    unit: Unit,
    anchor: Anchor,
    posts: Rows[Post],
    trails: Rows[Trail],
    dx: float,
    dy: float,
    radius: float,
) -> bool:
    """Whether each slot of the shape is in the anchor's sight, and free to move by (dx, dy)."""
    cos, sin, at = anchor.facing_x, anchor.facing_y, anchor.first
    while at != NOBODY:
        ahead, left = trails[at].home_ahead, trails[at].home_left
        x, y = ahead * cos - left * sin, ahead * sin + left * cos
        if _share(terrain, unit.x, unit.y, x, y, radius) < 1.0:
            return False
        if _share(terrain, unit.x + x, unit.y + y, dx, dy, radius) < 1.0:
            return False
        at = posts[at].next
    return True


@helper
def _room_ahead(
    terrain: Terrain,
    x: float,
    y: float,
    way_x: float,
    way_y: float,
    look: float,
    span: float,
    radius: float,
) -> tuple[float, float]:
    """The room to left and right, up to `span` each, at the tightest place on a stretch."""
    samples = int(min(look / terrain.cell, _MOST_SAMPLES)) + 1
    least_left = least_right = span
    for sample in range(samples + (look > 0.0)):
        at_x, at_y = x + way_x * look * sample / samples, y + way_y * look * sample / samples
        left = span * _share(terrain, at_x, at_y, -way_y * span, way_x * span, radius)
        right = span * _share(terrain, at_x, at_y, way_y * span, -way_x * span, radius)
        if left + right < least_left + least_right:
            least_left, least_right = left, right
    return least_left, least_right


@kernel
def trail_behind(
    terrain: Terrain,
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    intents: Rows[Intent],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    trails: Rows[Trail],
    flights: Rows[Flight],
    efforts: Rows[Effort],
) -> None:
    """After `march`: drag the rows of each narrowed formation along, and aim their members."""
    for row in rows:
        anchor, radius = anchors[row], trails[row].girth
        if anchor.files == 0 or units[row].mover == UNPLACED:
            continue
        x, y, way_x, way_y = anchor.next_x, anchor.next_y, anchor.facing_x, anchor.facing_y
        left_before, right_before = anchor.room_left, anchor.room_right
        anchor.tightest, at = 1e13, anchor.first
        while at != NOBODY:
            head, rank, abreast = trails[at], posts[at].slot // anchor.files, 0
            end = at
            while end != NOBODY and posts[end].slot // anchor.files == rank:
                abreast, end = abreast + 1, posts[end].next

            front_x, front_y = x, y
            x, y, dragged = _drag(terrain, anchor, head, x, y, way_x, way_y, radius)
            vx, vy = ((x - head.x) / dt, (y - head.y) / dt) if dragged else (0.0, 0.0)
            link = length(front_x - x, front_y - y)
            if link > 0.1 * anchor.pitch:
                way_x, way_y = (front_x - x) / link, (front_y - y) / link

            span = (abreast - 1) * anchor.pitch
            wide = 4.0 * anchor.files * anchor.pitch + 2.0 * anchor.width
            left, right = _room_ahead(terrain, x, y, way_x, way_y, 0.0, wide, radius)
            anchor.tightest = min(anchor.tightest, left + right)
            edge = 0.5 * span  # The row edges over early, for what the one before it has met.
            edge = min(max(edge, span - right_before), left_before) if anchor.step > 0.0 else edge
            edge = min(max(edge, span - right), left)
            gap = min(anchor.pitch, (edge + right) / max(abreast - 1, 1))
            left_before, right_before = left, right

            while at != end:
                member, post, trail = units[at], posts[at], trails[at]
                trail.x, trail.y, trail.laid = x, y, True
                slot_x, slot_y = x - edge * way_y, y + edge * way_x
                near = length(slot_x - member.x, slot_y - member.y) < wide
                if dragged and link < 0.6 * anchor.pitch and near:
                    slot_x, slot_y = member.x, member.y  # Wait, until the row is drawn out.
                _move_post(anchor, post, slot_x, slot_y)
                if anchor.step > 0.0 and dt <= LONG_TICK and is_on_duty(member):
                    gap_x, gap_y = slot_x - vx * dt - member.x, slot_y - vy * dt - member.y
                    turn = turn_radius_of(member, flights[at])
                    keep_up(member, intents[at], turn, gap_x, gap_y, vx, vy, dt)
                    fall_in(member, post, slot_x, slot_y)
                    note_lag(member, post, efforts[at], anchor, gap_x, gap_y, dt)
                edge, at = edge - gap, post.next


@inlined
def _move_post(anchor: Anchor, post: Post, x: float, y: float) -> None:
    dx, dy = x - anchor.next_x, y - anchor.next_y
    post.ahead = dx * anchor.facing_x + dy * anchor.facing_y
    post.left = dy * anchor.facing_x - dx * anchor.facing_y


@inlined
def _drag(
    terrain: Terrain,
    anchor: Anchor,
    trail: Trail,
    x: float,
    y: float,
    way_x: float,
    way_y: float,
    radius: float,
) -> tuple[float, float, bool]:
    """The middle of a row, behind the one at (x, y). False if it had to be placed afresh."""
    pitch = anchor.pitch
    dx, dy = trail.x - x, trail.y - y
    link = length(dx, dy)
    if trail.laid and (anchor.step > 0.0 or link > 0.8 * pitch):
        scale = pitch / link if link > pitch + ON_TARGET else 1.0
        to_x, to_y = nearest_free(terrain, x + dx * scale, y + dy * scale, radius, pitch)
        if _share(terrain, x, y, to_x - x, to_y - y, 0.1 * radius) == 1.0:
            return to_x, to_y, link < 2.0 * pitch + anchor.step
    best, best_x, best_y = -1.0, x, y
    for attempt in range(9):  # Straight back, or else ever further to either side.
        angle = 0.4 * ((attempt + 1) // 2) * (1.0 if attempt % 2 else -1.0)
        cos, sin = pitch * trig.cos(angle), pitch * trig.sin(angle)
        dx, dy = way_y * sin - way_x * cos, -way_x * sin - way_y * cos
        share = _share(terrain, x, y, dx, dy, radius)
        if share > best:
            best, best_x, best_y = share, x + share * dx, y + share * dy
        if share == 1.0:
            break
    return best_x, best_y, False
