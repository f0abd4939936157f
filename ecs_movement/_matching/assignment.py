"""Who takes which slot: the least total squared distance.

With squares, unlike plain distances, nobody walks through a neighbour to save nothing. They also
make the answer the same however either set is shifted or scaled, so both are first brought to one
centre and size, where the solvers are quickest.
"""

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.arithmetic import lengths, mean, squared_lengths, total
from ecs_movement._kernels.records import Floats, Ints, Points
from ecs_movement._matching.auction import auction
from ecs_movement._matching.augmenting import least_assignment
from ecs_movement._store.identity import NOBODY

MOST_EXACT = 400
_MOST_UNPRICED = 48  # Above this, an auction's prices save the exact solver more than they cost.
_EXACTLY = 1e-5


def assign(points: Points, slots: Points, ranks: Floats, slack: float | None) -> Ints:
    """The slot for each point. A lower rank never gets a slot behind that of a higher one.

    In a crowd too large to solve exactly, those within `slack` of a slot keep it; with None,
    all may have to shift.
    """
    exact = len(points) <= MOST_EXACT
    tiers, spans = _tiers(slots, ranks, share_rows=exact)
    if exact:
        return _assign_exactly(points, slots, tiers, spans)
    chosen = np.full(len(points), NOBODY)
    if slack is not None:
        chosen = _occupied(points, slots, tiers, spans, min(slack, 0.25 * _spacing(slots)))
        if 2 * np.count_nonzero(chosen == NOBODY) > len(points):  # They are there by chance.
            chosen = _occupied(points, slots, tiers, spans, 0.0)
    for method in (_pair_outliers, _assign_roughly):
        rest = np.flatnonzero(chosen == NOBODY)
        vacant = np.delete(np.arange(len(slots)), chosen[chosen != NOBODY])
        if len(rest):
            picks = method(points[rest], slots[vacant], tiers[vacant], spans[rest])
            chosen[rest] = np.where(picks == NOBODY, NOBODY, vacant[picks])
    return chosen


def _assign_roughly(points: Points, slots: Points, tiers: Floats, spans: Points) -> Ints:
    if np.ptp(points, axis=0).any():
        return auction(_normalised(points), _normalised(slots), tiers, spans, thorough=False)[0]
    chosen = np.empty(len(points), np.int64)  # Spawned on one spot: a long tie.
    chosen[np.argsort(spans[:, 0], kind="stable")] = np.argsort(tiers, kind="stable")
    return chosen


def _assign_exactly(points: Points, slots: Points, tiers: Floats, spans: Points) -> Ints:
    points, slots = _normalised(points), _normalised(slots)
    prices = np.zeros(len(slots))
    if len(points) > _MOST_UNPRICED:
        prices = auction(points, slots, tiers, spans, thorough=True)[1]
    return least_assignment(points, slots, tiers, spans, prices)


def _normalised(points: Points) -> Points:
    centred: Points = points - mean(points)
    size = float(np.sqrt(total(np.square(centred).ravel()) / len(points)))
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
    gaps = [lengths(slots[step : step - 3] - slots[:-3]) for step in (1, 2)]
    return float(np.median(np.minimum(*gaps)))


def _occupied(points: Points, slots: Points, tiers: Floats, spans: Points, slack: float) -> Ints:
    """The slot that each point stands in, if it may have it, or else NOBODY."""
    slack = max(slack, _EXACTLY)
    chosen, vacant = np.full(len(points), NOBODY), np.ones(len(slots), bool)
    # Of four staggered grids, one has any close pair in the same cell.
    for shift in ((0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75)):
        who, where = np.flatnonzero(chosen == NOBODY), np.flatnonzero(vacant)
        at_point, at_slot = _cellmates(points[who], slots[where], 2.0 * slack, shift)
        who, where = who[at_point], where[at_slot]
        gaps = lengths(points[who] - slots[where])
        fits = np.flatnonzero((gaps <= slack) & _within(spans[who], tiers[where]))
        fits = fits[np.argsort(gaps[fits], kind="stable")]
        fits = fits[np.unique(where[fits], return_index=True)[1]]  # The nearest to each slot.
        chosen[who[fits]], vacant[where[fits]] = where[fits], False
    return chosen


def _cellmates(
    points: Points, slots: Points, side: float, shift: tuple[float, float]
) -> tuple[Ints, Ints]:
    """The points that share a grid cell with a slot, and that slot."""
    # Pi gives each cell a number of its own.
    of_points, of_slots = (
        np.floor(each[:, 0] / side + shift[0]) + np.pi * np.floor(each[:, 1] / side + shift[1])
        for each in (points, slots)
    )
    order = np.argsort(of_slots, kind="stable")
    mates = order[np.minimum(np.searchsorted(of_slots[order], of_points), len(order) - 1)]
    sharing = np.flatnonzero(of_slots[mates] == of_points)
    return sharing, mates[sharing]


def _within(spans: Points, tiers: Floats) -> NDArray[np.bool_]:
    return (spans[..., 0] <= tiers) & (tiers <= spans[..., 1])


def _pair_outliers(points: Points, slots: Points, tiers: Floats, spans: Points) -> Ints:
    """Pair each point or slot that lies far from its kind with the partner furthest its way.

    Beside one of those the rest, which get NOBODY, look like one spot: a slow auction of ties.
    """
    points, slots = (each - np.median(each, axis=0) for each in (points, slots))
    chosen, vacant = np.full(len(points), NOBODY), np.ones(len(slots), bool)
    for slot in _outliers(slots):
        point = _furthest(points, slots[slot], (chosen == NOBODY) & _within(spans, tiers[slot]))
        chosen[point], vacant[slot] = slot, False
    for point in _outliers(points):
        if chosen[point] == NOBODY:
            slot = _furthest(slots, points[point], vacant & _within(spans[point], tiers))
            chosen[point], vacant[slot] = slot, False
    who = np.flatnonzero(chosen != NOBODY)
    if len(who) > 1:  # Outliers may be each other's neighbours.
        where = chosen[who]
        chosen[who] = where[_assign_exactly(points[who], slots[where], tiers[where], spans[who])]
    return chosen


def _furthest(points: Points, way: Floats, allowed: NDArray[np.bool_]) -> int:
    return int(np.where(allowed, points[:, 0] * way[0] + points[:, 1] * way[1], -np.inf).argmax())


def _outliers(centred: Points) -> Ints:
    """Those over ten times as far out as 99% are, furthest first."""
    squares = squared_lengths(centred)
    usual = len(squares) * 99 // 100
    far = np.flatnonzero(squares > 100.0 * np.partition(squares, usual)[usual])
    return far[np.argsort(-squares[far], kind="stable")]
