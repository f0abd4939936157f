"""Where a unit went within a tick that took it round corners, for whatever must follow its way."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Record, new_rows

MOST_BENDS = 32
_PerBend = Annotated[NDArray[np.float64], (np.float64, MOST_BENDS)]


class Bends(Record):
    count: int
    time: _PerBend  # As a share of the tick.
    x: _PerBend
    y: _PerBend


NO_BENDS = new_rows(Bends, 0)
