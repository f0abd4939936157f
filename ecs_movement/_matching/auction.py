"""Bertsekas's auction, with epsilon scaling, for points and slots in the plane.

A member with no slot bids for the one with the least squared distance plus price, and raises that
price until the runner-up is as good, plus `margin`. Whoever it ousts bids next. When all have a
slot, the total is within `margin` a member of the least. The prices of one round make the next,
with a smaller margin, quick.

Slots are grouped in tiles, each with a bound on what it can offer, so a bid looks at only a few.
"""

import math

import numpy as np

from ecs_movement._kernels.arithmetic import mean, squared_lengths
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Record, Rows, new_rows
from ecs_movement._store.identity import NOBODY

_SHRINK = 5.0  # From one round's margin to the next.
_LAST_MARGIN = 0.7  # The largest last margin, as a share of the mean cost. It adds about 5%.
_PRICE_WAR = 12  # Bids a member, after which the first round's margin is clearly too small.


class Lot(Record):
    """A slot."""

    x: float
    y: float
    price: float
    tier: float
    owner: int


class Tile(Record):
    """A run of lots that lie close together, in a box round (x, y)."""

    start: int
    stop: int
    x: float
    y: float
    half_x: float
    half_y: float
    first_tier: float
    last_tier: float
    # Prices slope across a tile, so that it is level only as seen from its owners: from here.
    view_x: float
    view_y: float
    floor: float  # No lot is cheaper from there. Prices only rise, so this stays true.
    bound: float  # For the bid under way.


def auction(
    points: Points, slots: Points, tiers: Floats, spans: Points, *, thorough: bool
) -> tuple[Ints, Floats]:
    """Each point's slot, and each slot's price. Both sets must be centred, and about 1 across.

    A point takes only a slot whose tier is within its span, which must be possible for all.
    """
    count = len(points)
    order, size = _tile_order(slots)
    lots = np.zeros(count, Lot.dtype)
    lots["x"], lots["y"], lots["tier"] = *slots[order].T, tiers[order]
    lots["price"] = _opening_prices(points, slots)[order]
    tiles = new_rows(Tile, -(-count // size))
    far_point, far_slot = (math.sqrt(squared_lengths(each).max()) for each in (points, slots))
    span = far_slot * (far_slot + far_point) + 1e-9
    # The opening prices know nothing of a slant between the two sets, which takes big bids.
    slant = float(mean(points[:, 0] * points[:, 1] - slots[:, 0] * slots[:, 1]))
    margin = max((0.01 if thorough else 0.001) * span, 2.0 * slant * slant)
    last_margin = 0.0 if thorough else _LAST_MARGIN
    _run_rounds(points, spans, lots, tiles, size, span, margin, last_margin)  # type: ignore[arg-type]
    chosen, prices = np.empty(count, np.int64), np.empty(count)
    chosen[lots["owner"]], prices[order] = order, lots["price"]
    return chosen, prices


def _opening_prices(points: Points, slots: Points) -> Floats:
    """The prices that would be right if each axis could be matched by itself, by sorting."""
    prices = np.zeros(len(slots))
    for axis in (0, 1):
        order = np.argsort(slots[:, axis], kind="stable")
        along = slots[order, axis]
        pull = np.sort(points[:, axis]) - along
        prices[order[1:]] += np.cumsum((pull[1:] + pull[:-1]) * np.diff(along))
    return prices


def _tile_order(slots: Points) -> tuple[Ints, int]:
    """An order in which each run of `size` slots is compact: strips, each cut into tiles."""
    count = len(slots)
    size = max(math.isqrt(count) * 3 // 4, 8)
    extent = np.ptp(slots, axis=0)
    long = int(extent[1] > extent[0])
    per_strip = math.sqrt(count / size * extent[1 - long] / (extent[long] or 1.0))
    strips = np.empty(count, np.int64)
    strips[np.argsort(slots[:, long], kind="stable")] = np.arange(count)
    strips //= size * max(round(per_strip), 1)
    return np.lexsort((slots[:, 1 - long], strips)), size


@kernel
def _run_rounds(
    points: Points,
    spans: Points,
    lots: Rows[Lot],
    tiles: Rows[Tile],
    size: int,
    span: float,
    margin: float,
    last_margin: float,
) -> None:
    """Rounds, until the margin is `last_margin` as a share of the mean cost, or negligible."""
    count = len(lots)
    for number in range(len(tiles)):
        _enclose(tiles[number], lots, number * size, min(number * size + size, count))
    bids_left = _PRICE_WAR * count
    while True:
        for at in range(count):
            lots[at].owner = NOBODY
        for first in range(count):
            bidder = first
            while bidder != NOBODY:
                best, lead = _best_lot(points, spans, bidder, lots, tiles)
                lot = lots[best]
                lot.price += min(lead, 4.0 * span) + margin
                lot.owner, bidder = bidder, lot.owner
                bids_left -= 1
                if bids_left == 0:
                    margin, bids_left = _SHRINK * margin, _PRICE_WAR * count // 6
        cost = 0.0
        for number in range(len(tiles)):
            cost += _take_view(tiles[number], lots, points)
        enough = max(last_margin * min(cost, 100.0), 2.0 / count) / count
        if margin <= enough:
            return
        margin, bids_left = max(margin / _SHRINK, 0.55 * enough), -1


@inlined
def _enclose(tile: Tile, lots: Rows[Lot], start: int, stop: int) -> None:
    left = bottom = tile.first_tier = math.inf
    right = top = tile.last_tier = -math.inf
    for at in range(start, stop):
        lot = lots[at]
        left, right = min(left, lot.x), max(right, lot.x)
        bottom, top = min(bottom, lot.y), max(top, lot.y)
        tile.first_tier = min(tile.first_tier, lot.tier)
        tile.last_tier = max(tile.last_tier, lot.tier)
    tile.start, tile.stop, tile.floor = start, stop, -math.inf
    tile.x = tile.view_x = 0.5 * (left + right)
    tile.y = tile.view_y = 0.5 * (bottom + top)
    tile.half_x, tile.half_y = 0.5 * (right - left), 0.5 * (top - bottom)


@inlined
def _take_view(tile: Tile, lots: Rows[Lot], points: Points) -> float:
    """Move the tile's view to its owners' centre. Returns what they pay in squared distance."""
    cost = sum_x = sum_y = 0.0
    for at in range(tile.start, tile.stop):
        lot = lots[at]
        x, y = points[lot.owner, 0], points[lot.owner, 1]
        cost, sum_x, sum_y = cost + _squared(x - lot.x, y - lot.y), sum_x + x, sum_y + y
    tile.view_x, tile.view_y = sum_x / (tile.stop - tile.start), sum_y / (tile.stop - tile.start)
    tile.floor = -math.inf
    return cost


@inlined
def _squared(x: float, y: float) -> float:
    return x * x + y * y


@inlined
def _best_lot(
    points: Points, spans: Points, bidder: int, lots: Rows[Lot], tiles: Rows[Tile]
) -> tuple[int, float]:
    """The bidder's cheapest lot, and its lead over the runner-up."""
    x, y, low, high = points[bidder, 0], points[bidder, 1], spans[bidder, 0], spans[bidder, 1]
    likeliest, least = 0, math.inf
    for number in range(len(tiles)):
        tile = tiles[number]
        slope = abs(tile.view_x - x) * tile.half_x + abs(tile.view_y - y) * tile.half_y
        likely = tile.floor + _squared(x - tile.x, y - tile.y)
        if tile.last_tier < low or tile.first_tier > high:
            likely = math.inf
        tile.bound = likely - 2.0 * slope
        if likely < least:
            likeliest, least = number, likely

    best, cheapest, second = 0, math.inf, math.inf
    for step in range(len(tiles)):
        tile = tiles[likeliest if step == 0 else 0 if step == likeliest else step]
        if tile.bound >= second:
            continue
        floor = math.inf
        for at in range(tile.start, tile.stop):
            lot = lots[at]
            floor = min(floor, lot.price + _squared(tile.view_x - lot.x, tile.view_y - lot.y))
            cost = lot.price + _squared(x - lot.x, y - lot.y)
            if cost < second and low <= lot.tier <= high:
                second = max(cost, cheapest)
                if cost < cheapest:
                    best, cheapest = at, cost
        tile.floor = floor - _squared(tile.view_x - tile.x, tile.view_y - tile.y)
    return best, second - cheapest
