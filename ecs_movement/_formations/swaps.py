"""Bodies cannot walk through the ranks. One that is out of place trades slots with a neighbour,
whenever that lowers their total squared distance.
"""

from ecs_movement._formations.keeping import slot_point
from ecs_movement._formations.survey import is_on_duty
from ecs_movement._formations.tables import MARCHING, NOBODY, WALKING, Anchor, Post, Standing, Trail
from ecs_movement._store.columns import Bulk, Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows

_ROUND = 0.2  # Seconds in which each member gets a turn,
_MOST_PAIRS = 40_000  # unless that would mean comparing more pairs than this in one tick.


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
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    anchors: Rows[Anchor],
    posts: Rows[Post],
    trails: Rows[Trail],
    standings: Rows[Standing],
    bulks: Rows[Bulk],
    traders: Rows[Trader],
) -> None:
    """`traders` is scratch, with room for the largest formation."""
    for row in rows:
        unit, anchor = units[row], anchors[row]
        if anchor.always_wheels or anchor.overdue or not _has_stray_body(anchor, posts, bulks):
            continue
        count, at = 0, anchor.first
        while at != NOBODY:
            trader, member = traders[count], units[at]
            trader.row, trader.x, trader.y, trader.rank = at, member.x, member.y, standings[at].rank
            trader.slot_x, trader.slot_y = slot_point(
                unit.x, unit.y, anchor.facing_x, anchor.facing_y, posts[at]
            )
            trader.free = is_on_duty(member) and member.top_speed > 0.0 and not standings[at].pinned
            count, at = count + 1, posts[at].next

        for _ in range(min(int(count * min(dt / _ROUND, 1.0)) + 1, count, _MOST_PAIRS // count)):
            anchor.next_trader = (anchor.next_trader + 1) % count
            one = traders[anchor.next_trader]
            radius = bulks[one.row].radius
            if one.free and posts[one.row].watched and radius > 0.0:
                partner = _best_partner(one, traders, count, 0.5 * radius * radius)
                if partner >= 0:
                    _trade(one, traders[partner], posts, trails, anchor.files > 0)
        for place in range(count):
            posts[traders[place].row].next = traders[place + 1].row if place + 1 < count else NOBODY
        anchor.first = traders[0].row


@inlined
def _has_stray_body(anchor: Anchor, posts: Rows[Post], bulks: Rows[Bulk]) -> bool:
    at = anchor.first
    while at != NOBODY and not (posts[at].watched and bulks[at].radius > 0.0):
        at = posts[at].next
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
    one: Trader, other: Trader, posts: Rows[Post], trails: Rows[Trail], in_files: bool
) -> None:
    a, b = posts[one.row], posts[other.row]
    a.slot, b.slot = b.slot, a.slot
    a.ahead, a.left, b.ahead, b.left = b.ahead, b.left, a.ahead, a.left
    if a.state != MARCHING:
        a.state = b.state = WALKING
    c, d = trails[one.row], trails[other.row]
    c.home_ahead, d.home_ahead = d.home_ahead, c.home_ahead
    c.home_left, d.home_left = d.home_left, c.home_left
    c.x, c.y, c.laid, d.x, d.y, d.laid = d.x, d.y, d.laid, c.x, c.y, c.laid
    if in_files:  # Their list runs in slot order, so the members change places in it.
        one.row, other.row = other.row, one.row
        one.x, one.y, other.x, other.y = other.x, other.y, one.x, one.y
    else:
        one.slot_x, other.slot_x = other.slot_x, one.slot_x
        one.slot_y, other.slot_y = other.slot_y, one.slot_y
