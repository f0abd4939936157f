"""Checks on what a game passes in. Each takes a label for the error, and returns a clean value."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Floats, Points

T = TypeVar("T")
Check = Callable[[str, Any], T]

LARGEST = 1e12
SMALLEST = 1e-9

_PLAIN = {float, int}
_ARRAY_PARTS = {float, int, tuple, list, np.ndarray}


def plain(value: Any) -> Any:
    """Python's own number for one of numpy's, in whose narrow types our limits would overflow."""
    is_scalar = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    return value.item() if is_scalar and value.dtype.kind in "bfiu" else value


def number_in(low: float, high: float, wanted: str, *, or_infinite: bool = False) -> Check[float]:
    """Make a check for a real number from `low` to `high`."""

    def check(label: str, value: Any) -> float:
        kind = type(value)
        if kind is not float and kind is not int:
            value = plain(value)
            if type(value) is bool or not isinstance(value, Real):
                raise TypeError(refusal(label, "a number", value))
        if low <= value <= high or (or_infinite and value == math.inf):
            return float(value)
        raise ValueError(refusal(label, wanted, value))

    return check


finite = number_in(-LARGEST, LARGEST, "a finite number within 1e12 of zero")
non_negative = number_in(0.0, LARGEST, "from 0 to 1e12")
fraction = number_in(0.0, 1.0, "from 0 to 1")
positive = number_in(SMALLEST, LARGEST, "positive, from 1e-9 to 1e12")
positive_or_infinite = number_in(
    SMALLEST, LARGEST, "positive, from 1e-9 to 1e12, or inf", or_infinite=True
)


def wrapped_angle(label: str, value: Any) -> float:
    """An angle, brought into (-pi, pi]."""
    angle = finite(label, value)
    if -math.pi < angle <= math.pi:
        return angle
    angle = math.remainder(angle, math.tau)
    return math.pi if angle == -math.pi else angle


def integer_in(low: int, high: int, wanted: str) -> Check[int]:
    """Make a check for a whole number from `low` to `high`."""

    def check(label: str, value: Any) -> int:
        if type(value) is not int:
            value = plain(value)
            if type(value) is bool or not isinstance(value, Integral):
                raise TypeError(refusal(label, wanted, value))
        if not low <= int(value) <= high:
            raise ValueError(refusal(label, wanted, value))
        return int(value)

    return check


integer = integer_in(-(2**63), 2**63 - 1, "a 64-bit integer")
entity_id = integer_in(1, 2**63 - 1, "an entity id")
bit_set = integer_in(-(2**63), 2**64 - 1, "a set of 64 bits")


def signed(bits: int) -> int:
    return bits - 2**64 if bits >= 2**63 else bits


def flag(label: str, value: Any) -> bool:
    if not isinstance(plain(value), bool):
        raise TypeError(refusal(label, "True or False", value))
    return bool(value)


def one_of(*choices: T) -> Check[T]:
    """Make a check for one of a few strings, or None."""

    def check(label: str, value: Any) -> T:
        if isinstance(value, str | None) and value in choices:
            return choices[choices.index(value)]
        raise ValueError(refusal(label, "one of " + ", ".join(map(repr, choices)), value))

    return check


def optional(check: Check[T]) -> Check[T | None]:
    return lambda label, value: None if value is None else check(label, value)


def pair(label: str, value: Any) -> tuple[float, float]:
    """A point: two numbers, or anything with `x` and `y`."""
    try:
        x, y = (value.x, value.y) if hasattr(value, "y") else value
    except (TypeError, ValueError) as error:
        raise type(error)(refusal(label, "a pair (x, y)", value)) from None
    if type(x) in _PLAIN and type(y) in _PLAIN and abs(x) <= LARGEST >= abs(y):
        return float(x), float(y)  # Without the time that the labels take.
    return finite(f"{label} x", x), finite(f"{label} y", y)


def point_or_entity(label: str, value: Any) -> int | tuple[float, float]:
    return entity_id(label, value) if isinstance(plain(value), Integral) else pair(label, value)


def number_array(label: str, value: Any) -> Any:
    """A new float array of any shape, every element within the limits. A row may be a Position."""
    if isinstance(value, list | tuple) and not {type(each) for each in value} <= _ARRAY_PARTS:
        value = [pair(label, each) if hasattr(each, "y") else each for each in value]
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(refusal(label, "rows of equal length", value)) from None
    if array.dtype.kind not in "fiu":
        raise TypeError(refusal(label, "numbers", value))
    array = np.array(array, np.float64, order="C")
    good = np.abs(array) <= LARGEST
    if not good.all():
        place = np.argwhere(~good)[0].tolist()
        finite(f"{label}{place or ''}", float(array[tuple(place)]))
    return array


def numbers_for(label: str, value: Any, count: int, check: Check[float]) -> Floats:
    """One number for all, or one each, as a new array. `check` must accept one whole range."""
    if type(value) in _PLAIN or isinstance(value, str) or not isinstance(plain(value), Iterable):
        same = np.empty(count)
        same.fill(check(label, value))
        return same
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(refusal(label, "numbers", value))
    if array.shape != (count,):
        raise ValueError(f"{label} must be one number or {count}, not of shape {array.shape}")
    for place in (array.argmin(), array.argmax()) if count else ():  # Either finds a NaN.
        check(f"{label}[{place}]", array[place])
    return np.array(array, np.float64)


def points_for(label: str, value: Any, count: int) -> Points:
    """One point for all, or one each, as a new (count, 2) array."""
    array = number_array(label, pair(label, value) if hasattr(value, "y") else value)
    if array.shape == (2,):
        return np.tile(array, (count, 1))
    if array.shape != (count, 2) and not (count == 0 and array.size == 0):
        raise ValueError(f"{label} must have shape (2,) or ({count}, 2), not {array.shape}")
    points: Points = array.reshape(count, 2)
    return points


def any_points(label: str, value: Any) -> Points:
    """One point or many, as a new (n, 2) array."""
    array = number_array(label, pair(label, value) if hasattr(value, "y") else value)
    if array.shape not in ((2,), (0,)) and array.shape[1:] != (2,):
        raise ValueError(f"{label} must have shape (2,) or (n, 2), not {array.shape}")
    points: Points = array.reshape(-1, 2)
    return points


def point_pairs(label: str, names: tuple[str, str], *values: Any) -> tuple[Points, Points]:
    """Two arrays of points of one length. Either may be given as one point for all."""
    first, second = (any_points(f"{label} {n}", v) for n, v in zip(names, values, strict=True))
    if len(first) == 1:
        return np.repeat(first, len(second), axis=0), second
    if len(second) not in (1, len(first)):
        raise ValueError(f"{label} has {len(first)} {names[0]} but {len(second)} {names[1]}")
    return first, second if len(second) == len(first) else np.repeat(second, len(first), axis=0)
