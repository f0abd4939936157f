"""Distances within one block of the hierarchy, by chamfer sweeps (Borgefors, 1986).

A block is small enough for sweeping all its nodes until nothing changes to beat a priority queue.
It shares its outer rows and columns of nodes with its neighbours.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import ByteGrid, Record, Rows, new_rows
from ecs_movement._walls.nodes import node_weight
from ecs_movement._walls.view import MapView

BLOCK = 16
STRIDE = BLOCK + 2  # A column of padding lies between the rows, and a row above and below.
FIRST, END = STRIDE + 1, STRIDE * (BLOCK + 2)
_DIAGONAL = math.sqrt(2.0)

Sheet = Annotated[NDArray[np.float64], (np.float64, END + STRIDE + 2)]


class Sweep(Record):
    """Scratch for one block. A step that cannot be made costs inf."""

    weights: Sheet
    east: Sheet  # The cost of the step from each node in that direction.
    north: Sheet
    north_east: Sheet
    north_west: Sheet
    distances: Sheet


def new_sweep() -> Rows[Sweep]:
    sweep = new_rows(Sweep, 1)
    np.asarray(sweep).view(np.float64)[:] = math.inf
    return sweep


@inlined
def spot_of(across: int, up: int) -> int:
    return FIRST + up * STRIDE + across


@inlined
def octile(across: int, up: int) -> float:
    return max(abs(across), abs(up)) + (_DIAGONAL - 1.0) * min(abs(across), abs(up))


@helper
def load_block(
    view: MapView, labels: ByteGrid, girth: int, left: int, bottom: int, sweep: Sweep
) -> None:
    weights, weighted = sweep.weights, len(view.weights) > 0
    for up in range(BLOCK + 1):
        line = labels[bottom + up, left : left + BLOCK + 1]
        for across in range(BLOCK + 1):
            weights[spot_of(across, up)] = 1.0 if line[across] else math.inf
        for across in range(BLOCK + 1 if weighted else 0):
            if line[across]:
                weights[spot_of(across, up)] = node_weight(view, girth, left + across, bottom + up)
    for spot in range(FIRST, END):
        here, above = weights[spot], weights[spot + STRIDE]
        east, west = weights[spot + 1], weights[spot - 1]
        sweep.east[spot], sweep.north[spot] = 0.5 * (here + east), 0.5 * (here + above)
        # A diagonal step needs both its sides open.
        rightwards = 0.5 * _DIAGONAL * (here + weights[spot + STRIDE + 1])
        leftwards = 0.5 * _DIAGONAL * (here + weights[spot + STRIDE - 1])
        sweep.north_east[spot] = rightwards if east + above < math.inf else math.inf
        sweep.north_west[spot] = leftwards if west + above < math.inf else math.inf


@inlined
def clear_distances(sweep: Sweep) -> None:
    for spot in range(FIRST, END):
        sweep.distances[spot] = math.inf


@inlined
def _less(one: float, other: float) -> float:
    return one if one < other else other


@helper
def spread_distances(sweep: Sweep) -> int:
    """From the nodes whose distance is set. Returns the number of sweeps."""
    known, east, north = sweep.distances, sweep.east, sweep.north
    north_east, north_west, sweeps = sweep.north_east, sweep.north_west, 0
    while True:
        changed, last = False, math.inf
        for spot in range(FIRST, END):
            below = spot - STRIDE
            best = _less(
                known[below - 1] + north_east[below - 1], known[below + 1] + north_west[below + 1]
            )
            best = _less(_less(best, known[below] + north[below]), known[spot])
            last = _less(best, last + east[spot - 1])
            changed |= last < known[spot] - 1e-9
            known[spot] = last
        if sweeps and not changed:
            return sweeps + 1
        changed, last = False, math.inf
        for step in range(END - FIRST):
            spot = END - 1 - step
            above = spot + STRIDE
            best = _less(known[above + 1] + north_east[spot], known[above - 1] + north_west[spot])
            best = _less(_less(best, known[above] + north[spot]), known[spot])
            last = _less(best, last + east[spot])
            changed |= last < known[spot] - 1e-9
            known[spot] = last
        sweeps += 2
        if not changed:
            return sweeps


@inlined
def flood_from(sweep: Sweep, spot: int) -> int:
    clear_distances(sweep)
    sweep.distances[spot] = 0.0
    return spread_distances(sweep)


@inlined
def step_down(sweep: Sweep, spot: int, last: int) -> int:
    """The offset to the next node towards a source, the same as `last` if that does. 0 at one."""
    known, best, step = sweep.distances, math.inf, 0
    if known[spot] == 0.0:
        return 0
    for offset, costs in (
        (1, sweep.east),
        (STRIDE, sweep.north),
        (STRIDE + 1, sweep.north_east),
        (STRIDE - 1, sweep.north_west),
    ):
        for move, cost in ((offset, costs[spot]), (-offset, costs[spot - offset])):
            through = known[spot + move] + cost - (1e-6 if move == last else 0.0)
            if through < best:
                best, step = through, move
    return step
