"""Maps for the tests, and slow, obvious references to hold the library against."""

import math

import esper
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from support import DT, listen, where

import ecs_movement as em


def drawn(picture, cell_size=20, **options):
    """Set a map from rows of `#` and `.`, top row first."""
    rows = [[mark == "#" for mark in line] for line in reversed(picture.split())]
    return use(rows, cell_size, **options)


def use(blocked, cell_size=20, **options):
    grid = em.GridMap(blocked, cell_size, **options)
    em.set_map(grid)
    return grid


def divided(side=20, doors=(), cell_size=20):
    """A square map with a wall up its middle column, open in these rows."""
    blocked = np.zeros((side, side), bool)
    blocked[:, side // 2] = True
    blocked[list(doors), side // 2] = False
    return use(blocked, cell_size)


def maze(rooms, width, seed=1):
    """A maze with one way between any two rooms, its corridors `width` cells wide."""
    random, pitch = np.random.default_rng(seed), width + 1
    blocked = np.ones((rooms * pitch + 1,) * 2, bool)
    seen, trail = {(0, 0)}, [(0, 0)]
    while trail:
        row, column = trail[-1]
        beside = (row, column + 1), (row + 1, column), (row, column - 1), (row - 1, column)
        new = [each for each in beside if min(each) >= 0 and max(each) < rooms and each not in seen]
        if not new:
            trail.pop()
            continue
        room = new[random.integers(len(new))]
        (bottom, left), (top, right) = np.sort([room, (row, column)], axis=0) * pitch
        blocked[bottom + 1 : top + pitch, left + 1 : right + pitch] = False
        seen.add(room)
        trail.append(room)
    return blocked


def centre(grid, row, column):
    return tuple(np.add(grid.origin, np.multiply((column + 0.5, row + 0.5), grid.cell_size)))


def clearance(grid, points):
    """Each point's distance to the nearest blocked cell, or to the map's edge."""
    points = (np.reshape(points, (-1, 2)) - grid.origin) / grid.cell_size
    walls = np.argwhere(grid.blocked)[:, ::-1] + 0.5
    nearest = np.minimum(points, grid.blocked.shape[::-1] - points).min(axis=1)
    for wall in walls:
        nearest = np.minimum(nearest, np.hypot(*np.maximum(abs(points - wall) - 0.5, 0).T))
    return nearest * grid.cell_size


def grid_distances(grid, row, column):
    """The cheapest eight-way path from a cell to every other, cutting no corner."""
    free = ~grid.blocked
    cost = np.ones(free.shape) if grid.cost is None else grid.cost
    height, width = free.shape
    edges = []
    for y, x in np.argwhere(free).tolist():
        for to_y, to_x in (y, x + 1), (y + 1, x), (y + 1, x + 1), (y + 1, x - 1):
            inside = to_y < height and 0 <= to_x < width
            if inside and free[to_y, to_x] and free[y, to_x] and free[to_y, x]:
                price = math.hypot(to_x - x, to_y - y) * (cost[y, x] + cost[to_y, to_x]) / 2
                edges.append((y * width + x, to_y * width + to_x, price))
    starts, ends, prices = zip(*edges, strict=True)
    graph = coo_array((prices, (starts, ends)), shape=(free.size,) * 2)
    return dijkstra(graph, False, row * width + column).reshape(free.shape) * grid.cell_size


def travel(entity, seconds=60, dt=DT):
    """Run until the unit's order ends. Returns its path, and "arrived" or why it failed."""
    arrived, failed = listen(em.ARRIVED), listen(em.FAILED)
    path = [where(entity)]
    for _ in range(math.ceil(seconds / dt)):
        esper.process(dt)
        path.append(where(entity))
        for event in arrived + failed:
            if event.entity == entity:
                return np.array(path), event.reason or "arrived"
    return np.array(path), "under way"


def length_of(path):
    return np.hypot(*np.diff(path, axis=0).T).sum()
