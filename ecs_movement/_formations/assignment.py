"""Who takes which slot: the least total squared distance.

With squares, unlike plain distances, nobody walks through a neighbour to save nothing. They also
make the answer the same however either set is shifted or scaled, so both are first brought to one
centre and size, where the solvers are quickest.
"""

import numpy as np

from ecs_movement._formations.auction import auction
from ecs_movement._formations.tables import NO_SLOT
from ecs_movement._store.records import Floats, Ints, Points

MOST_EXACT = 400
_MOST_UNPRICED = 48  # Above this, an auction's prices save the exact solver more than they cost.
_EXACTLY = 1e-5


def assign(points: Points, slots: Points, ranks: Floats, slack: float | None) -> Ints:
    """The slot for each point. A lower rank never gets a slot behind that of a higher one.

    In a crowd too large to solve exactly, those within `slack` of a slot keep it; with None,
    all may have to shift.
    """
    exact = len(points) <= MOST_EXACT
    if len(points) <= _MOST_UNPRICED and ranks.min() == ranks.max():
        return _solve(_costs(_normalised(points), _normalised(slots)))
    tiers, spans = _tiers(slots, ranks, share_rows=exact)
    if exact:
        return _assign_exactly(_normalised(points), _normalised(slots), tiers, spans)
    chosen = np.full(len(points), NO_SLOT)
    if slack is not None:
        chosen = _occupied(points, slots, tiers, spans, min(slack, 0.25 * _spacing(slots)))
        if 2 * np.count_nonzero(chosen == NO_SLOT) > len(points):  # They are there by chance.
            chosen = _occupied(points, slots, tiers, spans, 0.0)
    rest = np.flatnonzero(chosen == NO_SLOT)
    vacant = np.setdiff1d(np.arange(len(slots)), chosen)
    if len(rest) and not np.ptp(points[rest], axis=0).any():  # Spawned on one spot: a long tie.
        by_tier = vacant[np.argsort(tiers[vacant], kind="stable")]
        chosen[rest[np.argsort(ranks[rest], kind="stable")]] = by_tier
    elif len(rest):
        points, slots = _normalised(points[rest]), _normalised(slots[vacant])
        chosen[rest] = vacant[auction(points, slots, tiers[vacant], spans[rest], thorough=False)[0]]
    return chosen


def _assign_exactly(points: Points, slots: Points, tiers: Floats, spans: Points) -> Ints:
    costs = _costs(points, slots)
    if len(points) > _MOST_UNPRICED:
        # A constant added to a whole row or column changes every assignment's total alike.
        costs += auction(points, slots, tiers, spans, thorough=True)[1]
        costs -= costs.min(axis=1, keepdims=True)
    if spans.any():
        costs[(tiers < spans[:, :1]) | (tiers > spans[:, 1:])] = (costs.max() + 1.0) * len(points)
    return _solve(costs)


def _costs(points: Points, slots: Points) -> Points:
    costs: Points = (points[:, :1] - slots[:, 0]) ** 2
    costs += (points[:, 1:] - slots[:, 1]) ** 2
    return costs


def _solve(costs: Points) -> Ints:
    import lap  # Only a game with formations pays for loading it.

    chosen: Ints = lap.lapjv(costs, return_cost=False)[0].astype(np.int64)
    return chosen


def _normalised(points: Points) -> Points:
    centred: Points = points - points.sum(axis=0) / len(points)
    size = float(np.sqrt((centred * centred).sum() / len(points)))
    return centred / (size or 1.0)


def _tiers(slots: Points, ranks: Floats, *, share_rows: bool) -> tuple[Floats, Points]:
    """Each slot's place from the front, and the first and last that each member may take.

    With `share_rows`, slots that are abreast are one tier, which distance alone divides.
    """
    count = len(slots)
    if ranks.min() == ranks.max():
        return np.zeros(count), np.zeros((count, 2))
    by_depth, places = np.argsort(-slots[:, 0], kind="stable"), np.arange(count, dtype=float)
    if share_rows:
        places[1:] = np.cumsum(np.diff(slots[by_depth, 0]) < -1e-9)
    tiers, ascending = np.empty(count), np.sort(ranks)
    tiers[by_depth] = places
    first, after = np.searchsorted(ascending, ranks), np.searchsorted(ascending, ranks, "right")
    return tiers, np.column_stack([places[first], places[after - 1]])


def _spacing(slots: Points) -> float:
    """Slots run left before right, so a neighbour is the next one or the one after."""
    gaps = [np.hypot(*(slots[step : step - 3] - slots[:-3]).T) for step in (1, 2)]
    return float(np.median(np.minimum(*gaps)))


def _occupied(points: Points, slots: Points, tiers: Floats, spans: Points, slack: float) -> Ints:
    """The slot that each point stands in, if it may have it, or else NO_SLOT."""
    slack = max(slack, _EXACTLY)
    chosen, vacant = np.full(len(points), NO_SLOT), np.ones(len(slots), bool)
    # Of four staggered grids, one has any close pair in the same cell.
    for shift in ((0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75)):
        who, where = np.flatnonzero(chosen == NO_SLOT), np.flatnonzero(vacant)
        cells = [
            np.floor(each / (2.0 * slack) + shift).view(complex).ravel()
            for each in (points[who], slots[where])
        ]
        _, at_point, at_slot = np.intersect1d(cells[0], cells[1], return_indices=True)
        who, where = who[at_point], where[at_slot]
        fits = np.hypot(*(points[who] - slots[where]).T) <= slack
        fits &= (spans[who, 0] <= tiers[where]) & (tiers[where] <= spans[who, 1])
        chosen[who[fits]], vacant[where[fits]] = where[fits], False
    return chosen
