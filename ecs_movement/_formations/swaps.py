"""Pairwise slot swaps, because a body cannot walk through the others to its own slot.

A member that is out of place swaps with whichever other most lowers the sum of their squared
distances to their slots.
"""

import math

from ecs_movement._crowd.tuning import CRUSH_WIDTH
from ecs_movement._formations.tables import (
    DISPLACED,
    MARCHING,
    WALKING,
    Anchor,
    FilePlace,
    FormationTables,
    Slot,
    SlotChoice,
    slot_at,
)
from ecs_movement._formations.tuning import MOST_SWAP_PAIRS, SWAP_ROUND
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, linked
from ecs_movement._movers.abilities import is_on_duty
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, Collider


class Candidate(Record):
    row: int
    x: float
    y: float
    slot_x: float
    slot_y: float
    rank: float
    reach: float  # How far off a partner may be: past its aim, its way bends.
    free: bool


@kernel
def swap_slots(
    rows: Ints,
    dt: float,
    tables: FormationTables,
    choices: Rows[SlotChoice],
    candidates: Rows[Candidate],
) -> None:
    """`candidates` is scratch, with room for the largest formation."""
    units, slots, colliders = tables.units, tables.slots, tables.colliders
    for row in rows:
        unit, anchor = units[row], tables.anchors[row]
        fixed = anchor.always_wheels or anchor.ticks_unassigned > 0
        if fixed or not _has_lagging_body(anchor, slots, colliders):
            continue
        count = 0
        for at in linked(slots, anchor.first):
            one, member = candidates[count], units[at]
            one.row, one.x, one.y, one.rank = at, member.x, member.y, choices[at].rank
            one.slot_x, one.slot_y = slot_at(unit, anchor, slots[at])
            one.free = is_on_duty(member) and member.top_speed > 0.0 and not choices[at].pinned
            one.free &= slots[at].lagging or slots[at].state != DISPLACED
            detour = tables.detours[at]
            one.reach = math.inf
            if detour.length > 0.0:  # Round a wall, its slot is as far off along the way it goes.
                speed = length(detour.vx, detour.vy)
                scale, one.free = detour.length / max(speed, ON_TARGET), one.free and speed > 0.0
                one.reach = detour.to_aim + CRUSH_WIDTH * colliders[at].radius
                one.slot_x, one.slot_y = one.x + scale * detour.vx, one.y + scale * detour.vy
            count += 1

        turns = int(count * min(dt / SWAP_ROUND, 1.0)) + 1
        for _ in range(min(turns, count, MOST_SWAP_PAIRS // count)):
            anchor.next_swapper = (anchor.next_swapper + 1) % count
            one = candidates[anchor.next_swapper]
            radius = colliders[one.row].radius
            if one.free and slots[one.row].lagging and radius > 0.0:
                partner = _best_partner(one, candidates, count, 0.5 * radius * radius)
                if partner >= 0:
                    _swap(one, candidates[partner], slots, tables.places, anchor.files > 0)
        anchor.first = NOBODY
        for place in range(count - 1, -1, -1):
            at = candidates[place].row
            slots[at].next, anchor.first = anchor.first, at


@inlined
def _has_lagging_body(anchor: Anchor, slots: Rows[Slot], colliders: Rows[Collider]) -> bool:
    for at in linked(slots, anchor.first):
        if slots[at].lagging and colliders[at].radius > 0.0:
            return True
    return False


@inlined
def _best_partner(
    one: Candidate, candidates: Rows[Candidate], count: int, least_gain: float
) -> int:
    best = -1
    for place in range(count):
        other = candidates[place]
        # Half of what the swap saves.
        gain = (one.x - other.x) * (other.slot_x - one.slot_x)
        gain += (one.y - other.y) * (other.slot_y - one.slot_y)
        if gain > least_gain and other.free and other.rank == one.rank:
            is_near = length(one.x - other.x, one.y - other.y) <= min(one.reach, other.reach)
            best, least_gain = (place, gain) if is_near else (best, least_gain)
    return best


@inlined
def _swap(
    one: Candidate, other: Candidate, slots: Rows[Slot], places: Rows[FilePlace], in_files: bool
) -> None:
    a, b = slots[one.row], slots[other.row]
    a.index, b.index = b.index, a.index
    a.ahead, a.left, b.ahead, b.left = b.ahead, b.left, a.ahead, a.left
    if a.state != MARCHING:
        a.state = b.state = WALKING
    c, d = places[one.row], places[other.row]
    c.home_ahead, d.home_ahead = d.home_ahead, c.home_ahead
    c.home_left, d.home_left = d.home_left, c.home_left
    c.x, c.y, c.laid, d.x, d.y, d.laid = d.x, d.y, d.laid, c.x, c.y, c.laid
    if in_files:  # Their list runs in slot order, so the members change places in it.
        one.row, other.row = other.row, one.row
        one.x, one.y, other.x, other.y = other.x, other.y, one.x, one.y
    else:
        one.slot_x, other.slot_x = other.slot_x, one.slot_x
        one.slot_y, other.slot_y = other.slot_y, one.slot_y
