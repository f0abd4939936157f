"""Who takes which slot: the least total squared distance.

Squares, unlike plain distances, never let one member walk through another to save nothing.
"""

import numpy as np

from ecs_movement._store.records import Floats, Ints, Points

MOST_EXACT = 400


def assign(points: Points, slots: Points, ranks: Floats) -> Ints:
    """The slot for each point. Lower ranks get slots that are no further back."""
    if ranks.min() == ranks.max():
        return solve(points, slots)
    by_rank = np.argsort(ranks, kind="stable")
    by_depth = np.argsort(-slots[:, 0], kind="stable")
    bands = np.split(np.arange(len(ranks)), np.flatnonzero(np.diff(ranks[by_rank])) + 1)
    barred = np.zeros((len(ranks), len(ranks)), bool)
    for band in bands:
        front, back = slots[by_depth[band[[0, -1]]], 0]
        barred[by_rank[band]] = (slots[:, 0] > front) | (slots[:, 0] < back)
    return solve(points, slots, barred)


def solve(points: Points, slots: Points, barred: np.ndarray | None = None) -> Ints:
    import lap

    a, b = _normalised(points), _normalised(slots)
    cost = (a[:, :1] - b[:, 0]) ** 2 + (a[:, 1:] - b[:, 1]) ** 2
    if barred is not None:
        cost[barred] = 8.0 * len(points)
    chosen: Ints = lap.lapjv(cost, return_cost=False)[0].astype(np.int64)
    return chosen


def _normalised(points: Points) -> Points:
    centred: Points = points - points.mean(axis=0)
    size = float(np.sqrt((centred * centred).sum() / len(points)))
    return centred / (size or 1.0)
