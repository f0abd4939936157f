"""Exact assignment by shortest augmenting paths (Jonker and Volgenant, 1987), in the plane.

Members take slots one at a time. Each slot has a price, and every owner holds a slot whose squared
distance plus price is the least for it. A newcomer runs Dijkstra's search for the cheapest chain in
which it takes a slot, that slot's owner takes another, and so on to a vacant one. The prices of the
slots that it searched then rise just enough to keep every owner content.

Any opening prices give the least total, and good ones make the chains short. Among equally cheap
slots a vacant one comes first, and then the lowest, so every platform settles a tie alike.
"""

import math

import numpy as np

from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Record, Rows, new_rows
from ecs_movement._store.identity import NOBODY


class PricedSlot(Record):
    x: float
    y: float
    tier: float
    price: float
    owner: int
    # For the search under way.
    chain_cost: float
    previous: int  # The slot whose owner would move here. With none, the newcomer would.
    searched: bool


def least_assignment(
    points: Points, slots: Points, tiers: Floats, spans: Points, prices: Floats
) -> Ints:
    """Each point's slot, for the least total squared distance.

    A point takes only a slot whose tier is within its span, which must be possible for all.
    """
    chosen = np.empty(len(points), np.int64)
    _assign_all(points, slots, tiers, spans, prices, new_rows(PricedSlot, len(slots)), chosen)
    return chosen


@kernel
def _assign_all(
    points: Points,
    places: Points,
    tiers: Floats,
    spans: Points,
    prices: Floats,
    slots: Rows[PricedSlot],
    chosen: Ints,
) -> None:
    for at in range(len(slots)):
        slot = slots[at]
        slot.x, slot.y, slot.tier = places[at, 0], places[at, 1], tiers[at]
        slot.price, slot.owner = prices[at], NOBODY
    for newcomer in range(len(points)):
        for at in range(len(slots)):
            slot = slots[at]
            slot.chain_cost, slot.previous, slot.searched = math.inf, NOBODY, False
        end = _cheapest_chain(newcomer, points, spans, slots)
        for at in range(len(slots)):
            if slots[at].searched:
                slots[at].price += slots[end].chain_cost - slots[at].chain_cost
        while slots[end].previous != NOBODY:
            slots[end].owner, end = slots[slots[end].previous].owner, slots[end].previous
        slots[end].owner = newcomer
    for at in range(len(slots)):
        chosen[slots[at].owner] = at


@inlined
def _cheapest_chain(newcomer: int, points: Points, spans: Points, slots: Rows[PricedSlot]) -> int:
    """Returns the vacant slot at its end."""
    mover, left, cost_so_far = newcomer, NOBODY, 0.0
    while True:
        x, y, low, high = points[mover, 0], points[mover, 1], spans[mover, 0], spans[mover, 1]
        if left != NOBODY:
            cost_so_far = slots[left].chain_cost - _cost(x, y, slots[left])
        best, least, best_is_vacant = NOBODY, math.inf, False
        for at in range(len(slots)):
            slot = slots[at]
            if slot.searched:
                continue
            cost = cost_so_far + _cost(x, y, slot)
            if cost < slot.chain_cost and low <= slot.tier <= high:
                slot.chain_cost, slot.previous = cost, left
            if slot.chain_cost <= least:
                is_vacant = slot.owner == NOBODY
                if slot.chain_cost < least or (is_vacant and not best_is_vacant):
                    best, least, best_is_vacant = at, slot.chain_cost, is_vacant
        if best_is_vacant:
            return best
        slots[best].searched = True
        mover, left = slots[best].owner, best


@inlined
def _cost(x: float, y: float, slot: PricedSlot) -> float:
    return (x - slot.x) * (x - slot.x) + (y - slot.y) * (y - slot.y) + slot.price
