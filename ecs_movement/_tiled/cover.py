"""The ground that some layers cover, as whole cells and as shapes."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.arithmetic import total
from ecs_movement._walls.canvas import cells_touched
from ecs_movement._walls.outlines import Outlines, joined, overlapping
from ecs_movement._walls.shapes import placed


@dataclass
class Cover:
    cells: NDArray[np.bool_]
    origin: tuple[float, float]
    cell_size: float
    most_corners: int
    is_exact: bool  # Otherwise a cell may stand for a shape that covers only part of it.
    shapes: list[Outlines] = field(default_factory=list)  # In world units.
    _corners: int = 0

    def make_room(self, corners: int) -> None:
        """Asked before tiles' shapes are copied, since a small file could fill the memory."""
        self._corners += corners
        if self._corners > self.most_corners:
            raise ValueError(
                f"the tiles' shapes have over {self.most_corners:,} corners in all. Rectangles "
                "have none if their sides lie on the lines between cells"
            )

    def outlines(self) -> Outlines:
        """Those that are at least partly on the grid."""
        (left, bottom), (height, width) = self.origin, self.cells.shape
        box = left, bottom, left + width * self.cell_size, bottom + height * self.cell_size
        shapes = joined(self.shapes)
        return shapes.picked(overlapping(shapes.bounds(), box))

    def area(self) -> float:
        """Of its cells and its polygons. Where they overlap, it counts twice."""
        shapes = joined(self.shapes)
        shapes = shapes.picked(shapes.filled)
        (x0, y0), (x1, y1) = shapes.ends[::2].T, shapes.ends[1::2].T
        so_far = np.cumsum((x0 - x1) * (y0 + y1))[np.cumsum(shapes.counts) // 2 - 1]
        polygons = 0.5 * total(np.abs(np.diff(so_far, prepend=0.0)))
        return float(polygons + np.count_nonzero(self.cells) * self.cell_size * self.cell_size)

    def touched(self) -> NDArray[np.bool_]:
        shapes = placed(self.outlines())
        return self.cells | cells_touched(shapes, self.origin, self.cell_size, self.cells.shape)
