"""Levels for the traffic suite, and distances on them that owe nothing to the library."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

import ecs_movement as em

ROWS, COLUMNS = 40, 64


def rooms(random):
    """Twelve rooms, with a door 1 to 3 cells wide in most of the walls between them."""
    blocked = np.zeros((ROWS, COLUMNS), bool)
    ys, xs = [0, 13, 26, ROWS], [0, 16, 32, 48, COLUMNS]
    blocked[ys[1:-1], :] = blocked[:, xs[1:-1]] = True
    for cells, across, along in (blocked, ys, xs), (blocked.T, xs, ys):
        for wall in across[1:-1]:
            for low, high in pairwise(along):
                if random.random() < 0.8:
                    start = random.integers(low + 2, high - 4)
                    cells[wall, start : start + random.integers(1, 4)] = False
    return blocked


def forest(random):
    blocked = np.zeros((ROWS, COLUMNS), bool)
    blocked[:, 14:50] = random.random((ROWS, 36)) < random.uniform(0.1, 0.25)
    return blocked


def corridor(random):
    """One way through a thick wall, 1 to 3 cells wide, which half the time has two bends."""
    blocked = np.zeros((ROWS, COLUMNS), bool)
    half, width = random.integers(3, 13), random.integers(1, 4)
    blocked[:, 32 - half : 32 + half] = True
    west = random.integers(8, 30)
    east = west if random.random() < 0.5 else random.integers(8, 30)
    blocked[west : west + width, :32] = blocked[east : east + width, 32:] = False
    blocked[min(west, east) : max(west, east) + width, 31 : 31 + width] = False
    return blocked


def bridges(random):
    blocked = np.zeros((ROWS, COLUMNS), bool)
    bank = 30 + np.round(3 * np.sin(np.arange(ROWS) / 6 + random.uniform(0, 6))).astype(int)
    for row, column in enumerate(bank):
        blocked[row, column : column + 5] = True
    for row in random.choice(np.arange(2, ROWS - 4, 5), random.integers(1, 4), replace=False):
        blocked[row : row + random.integers(1, 4)] = False
    return blocked


GENERATED = {each.__name__: each for each in (rooms, forest, corridor, bridges)}


def generate(kind, random):
    """A level with a way from its west to its east."""
    while True:
        blocked = GENERATED[kind](random)
        parts, _ = ndimage.label(~blocked)
        if np.bincount(parts[parts > 0]).max() > 0.9 * (~blocked).sum():
            return blocked


def read_moving_ai(path):
    """A map of the Moving AI benchmarks (Sturtevant, 2012)."""
    lines = Path(path).read_text().splitlines()[4:]
    return np.array([[mark not in ".G" for mark in line] for line in lines])[::-1]


class Level:
    """Points are (x, y), and all lengths are in cells. Only the largest open part is used."""

    def __init__(self, blocked):
        parts, _ = ndimage.label(~blocked)
        self.blocked, self.size = blocked, blocked.shape[::-1]
        self.free = parts == np.bincount(parts[parts > 0]).argmax()
        self.centres = np.argwhere(self.free)[:, ::-1] + 0.5
        number = np.pad(np.cumsum(self.free).reshape(blocked.shape) * self.free, 1) - 1
        self._number = number[1:-1, 1:-1]
        rows, columns = np.nonzero(number >= 0)
        edges = []
        for up, across in (0, 1), (1, 0), (1, 1), (1, -1):
            ends = number[rows + up, columns + across]
            kept = np.minimum(number[rows + up, columns], number[rows, columns + across]) >= 0
            kept &= ends >= 0
            lengths = np.full(kept.sum(), np.hypot(up, across))
            edges.append((lengths, number[rows, columns][kept], ends[kept]))
        lengths, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        self._graph = coo_array((lengths, (starts, ends)), shape=(len(rows),) * 2).tocsr()

    def build(self, cell_size):
        em.set_map(em.GridMap(self.blocked, cell_size))

    def count_in_walls(self, trail, radii):
        """How often a body overlaps a wall. `trail` is by sample, then by body."""
        blocked, count = np.pad(self.blocked, 1, constant_values=True), 0
        for step in np.ndindex(3, 3):
            cells = np.floor(trail).astype(int) + step
            beyond = np.maximum(abs(trail - cells + 0.5) - 0.5, 0)
            inside = np.linalg.norm(beyond, axis=-1) < radii - 1e-4
            count += (inside & blocked[cells[..., 1], cells[..., 0]]).sum()
        return int(count)

    def cell_at(self, point):
        return self._number[int(point[1]), int(point[0])]

    def distances(self, point):
        """From a point's cell to each of `centres`, by eight-way steps that cut no corner."""
        return dijkstra(self._graph, directed=False, indices=self.cell_at(point))

    def ruler(self, point):
        """A function that gives the distance from this point to any other."""
        distances = self.distances(point)
        return lambda other: distances[self.cell_at(other)]

    def round(self, point, count):
        """The centres of the cells nearest to a point, along the way."""
        return self.centres[np.argsort(self.distances(point), kind="stable")[:count]]

    def two_ends(self, random):
        """Two points well apart: on a generated level, at its west and its east."""
        if self.blocked.shape == (ROWS, COLUMNS):
            x = self.centres[:, 0]
            return [random.choice(self.centres[abs(x - middle) < 5]) for middle in (8, 56)]
        one = random.choice(self.centres)
        distances = self.distances(one)
        return one, random.choice(self.centres[(distances > 45) & (distances < 80)])
