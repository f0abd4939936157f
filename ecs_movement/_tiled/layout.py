"""Where Tiled's four orientations put tiles and objects in its picture, in which y runs down.

A staggered map is a hexagonal one whose hexagons have two sides of no length.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.records import Points
from ecs_movement._tiled.data import Gids, Tiles, check_span

ORIENTATIONS = "orthogonal", "isometric", "staggered", "hexagonal"


class Lattice(NamedTuple):
    """Tiles in rows and columns that run along the axes of the world."""

    gids: Gids
    corners: Affine  # From a column and a row to the lower left corner of that tile's box.


class Layout(NamedTuple):
    orientation: str
    size: tuple[int, int]  # Columns and rows.
    tile_size: tuple[int, int]
    axis: int = 1  # 0 if every other column is shifted, and 1 if every other row is.
    shifted: int = 1  # 1 if those are the odd ones.
    side: int = 0  # Of a hexagon, along that axis.

    @property
    def is_slanted(self) -> bool:
        """Whether a tile is a diamond in the picture, and a square in the world."""
        return self.orientation in ("isometric", "staggered")

    @property
    def is_staggered(self) -> bool:
        return self.orientation in ("staggered", "hexagonal")

    @property
    def _sides(self) -> Points:
        sides = np.zeros(2)
        sides[self.axis] = self.side if self.orientation == "hexagonal" else 0
        return sides

    @property
    def box(self) -> Points:
        """The size of a tile's place. Tiled staggers by whole pixels."""
        size = np.array(self.tile_size, np.float64)
        return size - (size - self._sides) % 2 if self.is_staggered else size

    @property
    def _pitch(self) -> Points:
        """From a tile to the next one on a slant."""
        return 0.5 * (self.box + self._sides)

    @property
    def picture_size(self) -> Points:
        size: Points = self.box * self.size
        if self.orientation == "isometric":
            return self._pitch * (self.size[0] + self.size[1])
        if self.is_staggered:
            axis, count = self.axis, self.size[self.axis]
            size[axis] = self.box[axis] + (count - 1) * self._pitch[axis]
            size[1 - axis] += self._pitch[1 - axis] * (count > 1)
        return size

    @property
    def place(self) -> Points:
        """The corners of a tile's place, from the lower left corner of its box."""
        corners = 0.5 * self.box * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        if self.is_slanted:
            corners = 0.5 * self.box * [(0, -1), (1, 0), (0, 1), (-1, 0)]
        elif self.is_staggered:
            (along, across), side = 0.5 * self.box[[self.axis, 1 - self.axis]], 0.5 * self.side
            half = np.array([(-along, 0.0), (-side, -across), (side, -across)])
            corners = np.vstack([half, -half])[:, [self.axis, 1 - self.axis]]
        place: Points = corners + self.box * (0.5, -0.5)
        return place

    @property
    def objects(self) -> Affine:
        """From the coordinates of objects. Those of an isometric map run along its tiles' sides."""
        if self.orientation != "isometric":
            return Affine()
        width, height = self.tile_size
        slant = 0.5 * width / height
        return Affine(slant, 0.5, -slant, 0.5, 0.5 * width * self.size[1])

    def slant(self) -> Affine:
        """From a slanted map's world to its picture. A tile is as large as it is drawn high."""
        (width, height), rows = self.box.tolist(), self.size[1]
        axes = Affine(0.5 * width / height, 0.5, 0.5 * width / height, -0.5)
        if self.orientation == "isometric":
            return axes.shifted(0.0, 0.5 * height * rows)
        # The left corner of the diamond of whole tiles that holds the picture.
        steps = float(np.ceil(self.picture_size[1] / height / 2.0))
        return axes.shifted(-steps * width, (steps + 0.5 * self.shifted) * height)

    def lattices(self, tiles: Tiles) -> Iterator[Lattice]:
        gids, (width, height), (half_x, half_y) = tiles.gids, self.box, self._pitch
        diagonals = Affine(half_x, half_y, -half_x, half_y)
        if not gids.any():
            return
        if self.orientation == "staggered":
            rows, columns = np.nonzero(gids)
            corners = self._corners(tiles.column + columns, tiles.row + rows)
            places = np.round(diagonals.inverse().of(corners - corners[0])).astype(np.int64)
            first = places.min(axis=0)
            columns_rows = (places.max(axis=0) - first + 1).tolist()
            check_span(*columns_rows)
            turned = np.zeros(columns_rows[::-1], np.uint32)
            turned[places[:, 1] - first[1], places[:, 0] - first[0]] = gids[rows, columns]
            yield Lattice(turned, diagonals.shifted(*(corners[0] + diagonals.of(first))))
        elif self.orientation == "hexagonal":
            steps = self.box + self._sides
            for start in range(min(2, gids.shape[1 - self.axis])):
                part = gids[start::2] if self.axis else gids[:, start::2]
                column, row = tiles.column + start * (1 - self.axis), tiles.row + start * self.axis
                yield Lattice(part, Affine(steps[0], 0, 0, steps[1], *self._corners(column, row)))
        else:
            corners_of = Affine(width, 0.0, 0.0, height, 0.0, height)
            if self.orientation == "isometric":
                corners_of = diagonals.shifted((self.size[1] - 1) * half_x, height)
            yield Lattice(gids, Affine(e=tiles.column, f=tiles.row).then(corners_of))

    def _corners(self, columns: Any, rows: Any) -> Points:
        """The lower left corners of the boxes of staggered tiles."""
        places, axis = np.stack([columns, rows], axis=-1), self.axis
        corners: Points = places * self.box
        corners[..., axis] = places[..., axis] * self._pitch[axis]
        corners[..., 1 - axis] += (places[..., axis] % 2 == self.shifted) * self._pitch[1 - axis]
        corners[..., 1] += self.box[1]
        return corners
