"""Bodies cannot walk through the ranks. One that is out of place trades slots with a neighbour,
whenever that lowers their total squared distance.
"""

from ecs_movement._formations.group_limits import is_on_duty
from ecs_movement._formations.tables import (
    MARCHING,
    WALKING,
    Anchor,
    FilePlace,
    FormationTables,
    Slot,
    SlotChoice,
    slot_point,
)
from ecs_movement._formations.tuning import MOST_TRADING_PAIRS, TRADING_ROUND
from ecs_movement._store.columns import NOBODY, Collider
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows


class Trader(Record):
    row: int
    x: float
    y: float
    slot_x: float
    slot_y: float
    rank: float
    free: bool


@kernel
def trade_slots(
    rows: Ints, dt: float, tables: FormationTables, choices: Rows[SlotChoice], traders: Rows[Trader]
) -> None:
    """`traders` is scratch, with room for the largest formation."""
    units, anchors, slots, places, colliders = (
        tables.units,
        tables.anchors,
        tables.slots,
        tables.places,
        tables.colliders,
    )
    for row in rows:
        unit, anchor = units[row], anchors[row]
        if (
            anchor.always_wheels
            or anchor.ticks_unassigned
            or not _has_stray_body(anchor, slots, colliders)
        ):
            continue
        count, at = 0, anchor.first
        while at != NOBODY:
            trader, member = traders[count], units[at]
            trader.row, trader.x, trader.y, trader.rank = at, member.x, member.y, choices[at].rank
            trader.slot_x, trader.slot_y = slot_point(
                unit.x, unit.y, anchor.facing_x, anchor.facing_y, slots[at]
            )
            trader.free = is_on_duty(member) and member.top_speed > 0.0 and not choices[at].pinned
            count, at = count + 1, slots[at].next

        for _ in range(
            min(int(count * min(dt / TRADING_ROUND, 1.0)) + 1, count, MOST_TRADING_PAIRS // count)
        ):
            anchor.next_trader = (anchor.next_trader + 1) % count
            one = traders[anchor.next_trader]
            radius = colliders[one.row].radius
            if one.free and slots[one.row].lagging and radius > 0.0:
                partner = _best_partner(one, traders, count, 0.5 * radius * radius)
                if partner >= 0:
                    _trade(one, traders[partner], slots, places, anchor.files > 0)
        for place in range(count):
            slots[traders[place].row].next = traders[place + 1].row if place + 1 < count else NOBODY
        anchor.first = traders[0].row


@inlined
def _has_stray_body(anchor: Anchor, slots: Rows[Slot], colliders: Rows[Collider]) -> bool:
    at = anchor.first
    while at != NOBODY and not (slots[at].lagging and colliders[at].radius > 0.0):
        at = slots[at].next
    return at != NOBODY


@inlined
def _best_partner(one: Trader, traders: Rows[Trader], count: int, least_gain: float) -> int:
    best = -1
    for place in range(count):
        other = traders[place]
        # Half of what the trade saves.
        gain = (one.x - other.x) * (other.slot_x - one.slot_x)
        gain += (one.y - other.y) * (other.slot_y - one.slot_y)
        if gain > least_gain and other.free and other.rank == one.rank:
            best, least_gain = place, gain
    return best


@inlined
def _trade(
    one: Trader, other: Trader, slots: Rows[Slot], places: Rows[FilePlace], in_files: bool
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
