"""Several numbers at a time, which a kernel works on with vector instructions.

Lanes come in multiples of four. Operators act on each, and a plain number counts for all. Each is
rounded as a float would be, so results are the same on any processor. In plain Python they are a
numpy array, and `jit/vectors.py` has the instructions.

A long formula runs faster on more than four lanes, because the processor can work on one group of
four while it waits for another's result.
"""

import math
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import R, Rows

Lanes = NDArray[Any]  # Of floats, integers or flags.
Column = NDArray[Any]  # A field of a record that is an array, and so has a known length.
Number = TypeVar("Number", float, Lanes)  # For a formula that serves both.


def lanes(*values: float) -> Lanes:
    return np.array(values)


def lane_numbers(like: Lanes) -> Lanes:
    return np.arange(len(like))


def load(column: Column) -> Lanes:
    return column.copy()


def put(column: Column, values: Lanes | float) -> None:
    column[:] = values


def load_four(column: Column, group: int) -> Lanes:
    """The four values from index `4 * group` on."""
    return column[4 * group : 4 * group + 4].copy()


def put_four(column: Column, group: int, values: Lanes | float) -> None:
    column[4 * group : 4 * group + 4] = values


class RowLanes(Generic[R]):
    """Reads a field of several records as Lanes. No row may be negative."""

    def __init__(self, table: Rows[R], rows: tuple[int, ...] | Column) -> None:
        self._records = np.asarray(table).take(rows)

    def __getattr__(self, field: str) -> Lanes:
        return self._records[field]


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, with no branch. This and the next four also take plain numbers."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, a, b)
    return a if condition else b


def lesser(a: Any, b: Any) -> Any:
    return where(b < a, b, a)


def greater(a: Any, b: Any) -> Any:
    return where(b > a, b, a)


def root(square: Any) -> Any:
    return np.sqrt(square) if isinstance(square, np.ndarray) else math.sqrt(square)


def with_sign(size: Any, sign: Any) -> Any:
    return np.copysign(size, sign) if isinstance(sign, np.ndarray) else math.copysign(size, sign)


def whole_part(values: Lanes) -> Lanes:
    """For values from 0 to under 2 ** 31."""
    return np.trunc(values)


def least_of(values: Lanes) -> float:
    return float(values.min())


def most_of(values: Lanes) -> float:
    return float(values.max())


def bits_of(flags: Lanes) -> int:
    """The flags as an integer, with the first lane in the lowest bit."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set, from 0. `bits` must not be 0."""
    return (int(bits) & -int(bits)).bit_length() - 1
