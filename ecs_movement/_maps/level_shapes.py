"""The exact walls of a level, as a GridMap keeps them beside its solid cells."""

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import LARGEST
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.records import Flags, Floats, Ints, Points
from ecs_movement._maps.edits import Box
from ecs_movement._walls.canvas import MOST_PIECES
from ecs_movement._walls.outlines import Outlines
from ecs_movement._walls.raster import GRAZE
from ecs_movement._walls.view import MOST_CELLS

MOST_EDGES = 2_000_000


def check_size(outlines: Outlines, cell_size: float, shape: tuple[int, ...]) -> None:
    edges = outlines.ends.reshape(-1, 2, 2)
    if len(edges) > MOST_EDGES:
        raise ValueError(f"the walls have {len(edges):,} corners: the limit is {MOST_EDGES:,}")
    spans = np.minimum(np.abs(edges[:, 1] - edges[:, 0]) / cell_size, shape[::-1])
    if total(spans.ravel()) + len(edges) > MOST_PIECES:
        raise ValueError(
            f"the walls' edges cross over {MOST_PIECES:,} cells of size {cell_size:g} in all: "
            "use larger cells"
        )


def fill_whole_cells(
    outlines: Outlines, solid: NDArray[np.bool_], origin: tuple[float, float], cell_size: float
) -> Outlines:
    """Make solid cells of the rectangles that are just that, and return the other shapes.

    Solid cells are much quicker to search and to collide with.
    """
    boxes = (outlines.bounds() - np.tile(origin, 2)) / cell_size
    lines = np.round(boxes)
    whole = (np.abs(boxes - lines) <= GRAZE).all(axis=1) & (lines[:, 2:] > lines[:, :2]).all(axis=1)
    whole &= outlines.filled & (outlines.counts == 8)
    corners = np.round((outlines.picked(whole).ends[::2].reshape(-1, 4, 2) - origin) / cell_size, 5)
    sides = np.abs(corners - np.roll(corners, 1, axis=1))
    sizes = (lines[whole, 2:] - lines[whole, :2])[:, None]
    across, up = (sides == sizes * (1, 0)).all(axis=2), (sides == sizes * (0, 1)).all(axis=2)
    whole[whole] = ((across | up) & (across != np.roll(across, 1, axis=1))).all(axis=1)
    for left, bottom, right, top in lines[whole].clip(0, MOST_CELLS).astype(np.int64).tolist():
        solid[bottom:top, left:right] = True
    return outlines.picked(~whole)


def rectangles_of(rows: Ints, columns: Ints) -> list[Box]:
    """Few boxes that make up exactly these cells: runs along a row, merged where they line up."""
    row_of, column_of = np.divmod(np.unique(rows * MOST_CELLS + columns), MOST_CELLS)
    firsts = np.flatnonzero(
        (np.diff(row_of, prepend=-1) != 0) | (np.diff(column_of, prepend=0) != 1)
    )
    ends = column_of[np.append(firsts[1:], len(row_of)) - 1] + 1
    bottoms: dict[tuple[int, int, int], int] = {}  # By top, left and right.
    for row, left, right in np.column_stack([row_of[firsts], column_of[firsts], ends]).tolist():
        bottoms[row + 1, left, right] = bottoms.pop((row, left, right), row)
    return [Box(bottom, *rest) for rest, bottom in bottoms.items()]


def checked_outlines(ends: Points, counts: Ints, radii: Floats, filled: Flags) -> Outlines:
    """From a save or a pickle. Raises ValueError if they make no sense."""
    good = ((counts > 0) & (counts <= len(ends)) & (counts % 2 == 0)).all()
    good = good and total(counts) == len(ends) and (np.abs(ends) <= 2.0 * LARGEST).all()
    if not (good and ((radii >= 0.0) & (radii <= LARGEST) & ~(filled & (radii > 0.0))).all()):
        raise ValueError("the map's walls are out of range")
    return Outlines(ends, counts, radii, filled)
