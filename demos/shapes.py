"""A formation shape of the demo's own. All it takes is an `offsets` method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Arrowhead:
    """A solid wedge, with ranks of 1, 3, 5 and so on."""

    spacing: float

    def offsets(self, count: int) -> NDArray[np.float64]:
        rank = np.sqrt(np.arange(count)).astype(int)
        place = np.arange(count) - rank**2  # From the middle of its rank outwards, left first.
        left = (place + 1) // 2 * np.where(place % 2, 1, -1)
        offsets: NDArray[np.float64] = self.spacing * np.column_stack([-rank, left])
        return offsets - offsets.mean(axis=0) if count else offsets
