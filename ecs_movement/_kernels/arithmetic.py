"""Squares, lengths and sums that give the same bits on every platform.

`**` and `hypot` call the C library. numpy's `sum` and Python's each add in an order, and with a
precision, that has changed between releases.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.records import Floats, Points


@inlined
def squared(x: float) -> float:
    """For kernels. Arrays have `np.square`."""
    return x * x


def squared_lengths(vectors: Points) -> Floats:
    squares: Floats = np.square(vectors[:, 0]) + np.square(vectors[:, 1])
    return squares


def lengths(vectors: Points) -> Floats:
    return np.sqrt(squared_lengths(vectors))


def total(values: NDArray[Any]) -> Any:
    """The sum along the first axis, added from first to last."""
    if not len(values):
        return np.zeros(values.shape[1:], values.dtype)[()]
    return values.cumsum(axis=0)[-1]


def mean(values: NDArray[Any]) -> Any:
    """The mean along the first axis."""
    return total(values) / len(values)
