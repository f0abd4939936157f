"""Seeded levels of turned houses, round trees and thin fences, and shapely's view of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import esper
import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

import ecs_movement as em

_QUARTER = 32  # Segments in a quarter of a circle, which then falls short by 0.03%.


class Piece(NamedTuple):
    obstacle: em.Obstacle
    x: float
    y: float
    angle: float
    core: shapely.Geometry  # The wall is all within `radius` of this.
    radius: float


def piece(kind, x, y, angle, size):
    """`size` is a circle's radius, a polygon's corners, or a line's points and width."""
    if kind == "circle":
        return Piece(em.Obstacle.circle(size), x, y, angle, shapely.Point(x, y), size)
    points, width = size if kind == "line" else (size, 0.0)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    placed = np.array(points, float) @ turn + (x, y)
    if kind == "line":
        obstacle, core = em.Obstacle.line(points, width=width), shapely.LineString(placed)
    else:
        obstacle, core = em.Obstacle(points), shapely.Polygon(placed)
    return Piece(obstacle, x, y, angle, core, width / 2)


def box(width, height):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)


class Village(NamedTuple):
    pieces: list
    side: float  # It is a square from the origin.
    blocked: np.ndarray | None = None  # Solid cells, if it has any.

    def build(self, cell_size):
        """In the current world, on a map. With no cell size, on the open plane."""
        if cell_size:
            cells = round(self.side / cell_size)
            blocked = np.zeros((cells, cells), bool) if self.blocked is None else self.blocked
            em.set_map(em.GridMap(blocked, cell_size))
        return [
            esper.create_entity(em.Position(each.x, each.y), em.Heading(each.angle), each.obstacle)
            for each in self.pieces
        ]

    def cores(self):
        cells = []
        if self.blocked is not None:
            size = self.side / len(self.blocked)
            rows, columns = np.nonzero(self.blocked) * np.array(size)
            cells = [
                (shapely.union_all(shapely.box(columns, rows, columns + size, rows + size)), 0)
            ]
        return [(each.core, each.radius) for each in self.pieces] + cells

    def room(self, shapes, closed=True):
        """The distance from each of some shapes to the nearest wall."""
        walls = self.cores() + [(shapely.box(0, 0, self.side, self.side).boundary, 0)] * closed
        return np.min([shapely.distance(shapes, core) - radius for core, radius in walls], axis=0)

    def free(self, radius, closed=True, quarter=_QUARTER):
        """Where the centre of a disc can be."""
        low = radius if closed else -self.side
        ground = shapely.box(low, low, self.side - low, self.side - low)
        grown = [core.buffer(own + radius, quad_segs=quarter) for core, own in self.cores()]
        return ground.difference(shapely.union_all(grown))

    def points(self, rng, count, radius):
        """Places where a disc fits."""
        found = np.empty((0, 2))
        while len(found) < count:
            tries = rng.uniform(0, self.side, (4 * count, 2))
            found = np.vstack([found, tries[self.room(shapely.points(tries)) >= radius]])
        return found[:count]

    def joined(self, starts, goals, radius, closed=True):
        """Whether a disc can make each trip."""
        parts = shapely.get_parts(self.free(radius, closed))[:, None]
        return (shapely.contains_xy(parts, *starts.T) & shapely.contains_xy(parts, *goals.T)).any(0)

    def shortest(self, starts, goals, radius, closed=True):
        """By a visibility graph. Its corners are cut a little, so it errs on the short side."""
        free = self.free(radius, closed, quarter=3)
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(free)))
        corners = []
        for ring in (shapely.get_coordinates(each)[:-1] for each in rings):
            into, out = ring - np.roll(ring, 1, 0), np.roll(ring, -1, 0) - ring
            corners.append(ring[into[:, 0] * out[:, 1] < into[:, 1] * out[:, 0]])
        nodes, roomy = np.vstack([starts, goals, *corners]), free.buffer(1e-6)
        shapely.prepare(roomy)
        one, other = np.triu_indices(len(nodes), 1)
        clear = shapely.contains(
            roomy, shapely.linestrings(np.stack([nodes[one], nodes[other]], 1))
        )
        lengths = np.zeros((len(nodes), len(nodes)))
        lengths[one, other] = np.hypot(*(nodes[one] - nodes[other]).T) * clear
        trips = np.arange(len(starts))
        return dijkstra(lengths, directed=False, indices=trips)[trips, trips + len(starts)]


def plots(side: int) -> Iterator[tuple[int, int, int, int]]:
    """Blocks of up to 24 cells a side, over about a fifth of the map."""
    random = np.random.default_rng(1)
    for row, column in random.integers(8, side - 32, (1400 * side * side // 1024**2, 2)):
        yield row, column, random.integers(2, 25), random.integers(2, 25)


def buildings(side: int) -> np.ndarray:
    blocked = np.zeros((side, side), bool)
    for row, column, height, width in plots(side):
        blocked[row : row + height, column : column + width] = True
    return blocked


def village(seed, side=640.0, count=45):
    rng, pieces = np.random.default_rng(seed), []
    for kind in rng.choice(["house", "barn", "tree", "fence"], count, p=[0.25, 0.1, 0.35, 0.3]):
        pose = *rng.uniform(0, side, 2), rng.uniform(-math.pi, math.pi)
        if kind == "house":
            pieces.append(piece("polygon", *pose, box(*rng.uniform(25, 110, 2))))
        elif kind == "barn":
            a, b = rng.uniform(60, 120, 2)
            corners = [(0, 0), (a, 0), (a, 25), (25, 25), (25, b), (0, b)]
            pieces.append(piece("polygon", *pose, corners))
        elif kind == "tree":
            pieces.append(piece("circle", *pose, rng.uniform(3, 35)))
        else:
            points = [(0, 0), (rng.uniform(40, 140), 0), rng.uniform((60, -90), (200, 90))]
            pieces.append(piece("line", *pose, (points, rng.choice([0.0, 0.0, 4.0]))))
    return Village(pieces, side)


def crooked_lane(seed, radius, side=640.0):
    """The only way across is a winding lane with barely 5% to spare. Also gives its two ends."""
    rng = np.random.default_rng(seed)
    xs = np.cumsum(rng.uniform(2.5 * radius, 7 * radius, 40))
    xs = np.concatenate([[0], 150 + xs[xs < side - 300], [side]])
    ys = side / 2 + np.cumsum(rng.uniform(-4 * radius, 4 * radius, len(xs)))
    ys[0], ys[-1] = ys[1], ys[-2]
    style = ("round", "mitre")[seed % 2]
    lane = shapely.LineString(np.column_stack([xs, ys])).buffer(1.075 * radius, 4, join_style=style)
    rock = shapely.box(130, -50, side - 130, side + 50).difference(lane)
    corners = [shapely.get_coordinates(each)[:-1] for each in shapely.get_parts(rock)]
    return Village([piece("polygon", 0, 0, 0, each) for each in corners], side)
