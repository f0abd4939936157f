"""A village as a level of the traffic suite. shapely says where its walls are."""

import numpy as np
import shapely
from scipy.spatial import KDTree
from villages import village

from traffic.levels import Level

CELL = 32.0  # A village's own units, in one of the suite's cells.
SIDE, PIECES = 40, 110
WIDEST = 0.45 * 1.05  # The radius of the largest body, with 5% to spare.
STANDING_ROOM = 0.51  # For that body, when it starts a little off its place.
FINE = 4  # Nodes to a cell's side, in the lattice that distances are measured on.


class VillageLevel:
    """As a `Level`, in cells. Its `centres` are those that the largest body can walk between."""

    size = SIDE, SIDE

    def __init__(self, random):
        centres = np.argwhere(np.ones(self.size)) + 0.5
        while True:
            self.village = village(random.integers(2**32), SIDE * CELL, PIECES)
            parts = shapely.get_parts(self.village.free(WIDEST * CELL))
            ground = max(parts, key=shapely.area)
            if ground.area > 0.8 * shapely.area(parts).sum():
                break
        cores, radii = zip(*self.village.cores(), (self._fence(), 0), strict=True)
        self._walls, self._radii = shapely.STRtree(cores), np.array(radii)
        usable = shapely.contains_xy(ground, *(centres * CELL).T)
        self.centres = centres[usable & ~self._near(shapely.points(centres * CELL), STANDING_ROOM)]
        self._map_cell = random.choice([16.0, 32.0, 64.0])

        # No step between two nodes that are this far from the walls can cross one.
        nodes = (np.moveaxis(np.indices((SIDE * FINE,) * 2)[::-1], 0, -1) + 0.5) / FINE
        self.blocked = self._near(shapely.points(nodes * CELL), 0.72 / FINE)
        self._lattice = Level(self.blocked)
        self._nodes = KDTree(self._lattice.centres / FINE)

    @staticmethod
    def _fence():
        return shapely.box(0, 0, SIDE * CELL, SIDE * CELL).boundary

    def _near(self, shapes, reach):
        """Which of an array of shapes, in the village's units, come within `reach` of a wall."""
        flat, reach = shapes.ravel(), np.broadcast_to(reach * CELL, shapes.shape).ravel()
        which, walls = self._walls.query(flat, "dwithin", reach + self._radii.max())
        gaps = shapely.distance(flat[which], self._walls.geometries[walls]) - self._radii[walls]
        return np.isin(np.arange(len(flat)), which[gaps <= reach[which]]).reshape(shapes.shape)

    def build(self, cell_size):
        assert cell_size == CELL
        self.village.build(self._map_cell)

    def count_in_walls(self, trail, radii):
        """How often a body overlaps a wall, or has passed through one since the last sample."""
        steps = shapely.linestrings(np.stack([trail[:-1], trail[1:]], axis=2) * CELL)
        overlaps = self._near(shapely.points(trail * CELL), radii - 1e-4)
        return int(overlaps.sum() + self._near(steps, 0.0).sum())

    def ruler(self, point):
        distances = self._lattice.distances(self._lattice.centres[self._nodes.query(point)[1]])
        return lambda others: distances[self._nodes.query(others)[1]] / FINE

    def distances(self, point):
        return self.ruler(point)(self.centres)

    def round(self, point, count):
        return self.centres[np.argsort(self.distances(point), kind="stable")[:count]]

    def two_ends(self, random):
        """In the west and the east of the usable ground."""
        by_x = self.centres[np.argsort(self.centres[:, 0], kind="stable")]
        return [random.choice(each) for each in np.array_split(by_x, 6)[::5]]
