"""Where the slots lie, in the formation's own frame: x forward, y left."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import flag, integer_in, number_array, optional, positive
from ecs_movement._errors import refusal
from ecs_movement._formations.tuning import SQUEEZED_SPACING
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import lengths, mean
from ecs_movement._kernels.records import Points

MOST_MEMBERS = 10_000
ROOM = 20.0  # Between neighbours, when there is nothing to go by.
_CLEARANCE = 0.5 * SQUEEZED_SPACING  # Slots that move for the bodies' sake leave room to spare.

_slot_count = integer_in(0, MOST_MEMBERS, f"a whole number from 0 to {MOST_MEMBERS:,}")
_column_count = optional(integer_in(1, MOST_MEMBERS, f"None, or from 1 to {MOST_MEMBERS:,}"))


class Shape(Protocol):
    """Anything with this one method is a shape."""

    def offsets(self, count: int, /) -> ArrayLike:
        """A (count, 2) array: x forward, y left, front to back, left before right."""


class BuiltIn:
    def offsets(self, count: int) -> Points:
        """The slots, centred on the anchor: front to back, left before right."""
        count = _slot_count(f"{type(self).__name__}.offsets count", count)
        if count < 2:
            return np.zeros((count, 2))
        slots = self._led(count)
        return slots if isinstance(self, Ring) else slots - mean(slots)

    def _led(self, count: int) -> Points:
        """The slots as seen from a leader."""
        raise NotImplementedError


@dataclass(frozen=True)
class Ring(BuiltIn):
    """One slot at the front, and the rest spread evenly round a circle."""

    radius: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "radius", positive("Ring.radius", self.radius))

    def _led(self, count: int) -> Points:
        steps, sides = _fan(count)
        ahead, left = trig.directions_of(steps * (math.tau / count)).T
        return _scaled(self.radius, ahead, sides * left)


@dataclass(frozen=True)
class _Spaced(BuiltIn):
    spacing: float

    def __post_init__(self) -> None:
        spacing = positive(f"{type(self).__name__}.spacing", self.spacing)
        object.__setattr__(self, "spacing", spacing)

    def _rows(self, count: int, columns: int) -> Points:
        """Rows of `columns`, from one spacing behind the origin. A short last row is centred."""
        row, file = np.divmod(np.arange(count), columns)
        abreast = np.minimum(count - row * columns, columns)
        return _scaled(self.spacing, -1.0 - row, 0.5 * (abreast - 1) - file)


@dataclass(frozen=True)
class Line(_Spaced):
    """Side by side."""

    def _led(self, count: int) -> Points:
        return self._rows(count, count)


@dataclass(frozen=True)
class Column(_Spaced):
    """Single file."""

    def _led(self, count: int) -> Points:
        return self._rows(count, 1)


@dataclass(frozen=True)
class Wedge(_Spaced):
    """A V, point first. Each pair stands one spacing further back, and one further out."""

    def _led(self, count: int) -> Points:
        steps, sides = _fan(count)
        return _scaled(self.spacing, -1.0 - steps, sides * steps)


@dataclass(frozen=True)
class Box(_Spaced):
    """Rows of `columns`, or as near square as the count allows."""

    columns: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "columns", _column_count("Box.columns", self.columns))

    def _led(self, count: int) -> Points:
        return self._rows(count, self.columns or math.isqrt(count - 1) + 1)


class Custom:
    """Slots exactly where they are given. Fewer members than slots take the first ones."""

    __slots__ = ("_grows", "_points")

    def __init__(self, offsets: ArrayLike) -> None:
        self._grows = False  # It was loaded in place of a game's own shape, which had no limit.
        self._points = _pairs("Custom offsets", offsets)
        if not 0 < len(self._points) <= MOST_MEMBERS:
            raise ValueError(f"Custom takes 1 to {MOST_MEMBERS:,} offsets, not {len(self._points)}")

    def offsets(self, count: int) -> Points:
        """The first `count` offsets. Raises ValueError if there are too few."""
        points = self._points
        extra = _slot_count("Custom.offsets count", count) - len(points)
        if extra <= 0:
            return points[:count].copy()
        if not self._grows:
            raise ValueError(f"Custom has {len(points)} offsets, too few for {count} slots")
        spacing = least_gap(self, points, math.inf) or ROOM
        behind = _scaled(spacing, -1.0 - np.arange(extra), np.zeros(extra))
        behind[:, 0] += min(points[:, 0].min(), 0.0)
        return np.concatenate([points, behind])

    def __getstate__(self) -> dict[str, Any]:
        grows = {"grows": True} if self._grows else {}
        return {"offsets": self._points.tolist(), **grows, **getattr(self, "__dict__", {})}

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):  # Before 0.2.0: a subclass's attributes, and then the slots.
            state = {"offsets": state[1]["_points"], **(state[0] or {})}
        Custom.__init__(self, state["offsets"])
        self._grows = state.get("grows", False)
        for name in state.keys() - {"offsets", "grows"}:
            setattr(self, name, state[name])

    def __repr__(self) -> str:
        return f"Custom({[tuple(point) for point in self._points.tolist()]})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Custom) and np.array_equal(self._points, other._points)

    def __hash__(self) -> int:
        return hash((self._points + 0.0).tobytes())


_SAVED_NAMES: dict[str, Any] = {
    "ring": Ring,
    "line": Line,
    "column": Column,
    "wedge": Wedge,
    "box": Box,
    "custom": Custom,
}


def least_gap(shape: Shape, slots: Points, limit: float) -> float:
    """The least distance between two of a shape's slots that differ; 0 if it is `limit` or more."""
    if isinstance(shape, BuiltIn):
        slots = slots[:2]
    if len(slots) < 2:
        return 0.0
    axis, least = int(np.ptp(slots, axis=0).argmax()), limit
    slots = slots[np.argsort(slots[:, axis], kind="stable")]
    for step in range(1, len(slots)):  # Each against the next, the next but one, and so on.
        offsets = slots[step:] - slots[:-step]
        if offsets[:, axis].min() >= least:
            break
        gaps = lengths(offsets)
        least = float(gaps[gaps > 0.0].min(initial=least))
    return least if least < limit else 0.0


def _scaled(scale: float, ahead: Any, left: Any) -> Points:
    slots: Points = scale * np.column_stack([ahead, left]) + 0.0  # The sum clears any -0.0.
    return slots


def _fan(count: int) -> tuple[Any, Any]:
    """Steps out from the front (0, 1, 1, 2, 2, ...), and their sides, left first."""
    index = np.arange(count)
    return (index + 1) // 2, np.where((index % 2 == 1) | (index == 0), 1.0, -1.0)


def _pairs(label: str, value: Any) -> Points:
    points: Points = number_array(label, value)
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise ValueError(f"{label} must have shape (count, 2), not {points.shape}")
    return points.reshape(-1, 2)


def any_shape(label: str, value: Any) -> Shape:
    if isinstance(value, type) or not callable(getattr(value, "offsets", None)):
        raise TypeError(refusal(label, "a shape, such as Ring(30), with offsets(count)", value))
    shape: Shape = value
    return shape


def lay_out(shape: Shape, count: int, led: bool) -> Points:
    """The checked slots of any shape, round a leader or a hidden anchor."""
    if not count:
        return np.zeros((0, 2))
    if led and isinstance(shape, BuiltIn) and type(shape) in _SAVED_NAMES.values():
        return shape._led(count)
    label = f"{type(shape).__name__}.offsets({count})"
    slots = _pairs(label, shape.offsets(count))
    if len(slots) < count:
        raise ValueError(f"{label} gave {len(slots)} offsets, too few for {count} slots")
    return slots[:count]


def widened(shape: Shape, slots: Points, room: float) -> Points:
    """A built-in shape grows until its slots are `room` apart. Any other is as the game gave it."""
    if room == 0.0 or not isinstance(shape, BuiltIn):
        return slots
    gap = least_gap(shape, slots, room * (1.0 - 1e-9))  # Bodies may just touch.
    return slots * (_CLEARANCE * room / gap) if gap else slots


def moved_clear(slots: Points, reach: float) -> Points:
    """If any is within `reach` of the anchor, all move outwards alike, so that none draw closer."""
    if reach == 0.0 or (distances := lengths(slots)).min(initial=reach) >= reach:
        return slots
    outwards = np.tile([-1.0, 0.0], (len(slots), 1))  # One on the anchor itself goes behind.
    np.divide(slots, distances[:, None], out=outwards, where=distances[:, None] > 0.0)
    moved: Points = slots + (_CLEARANCE * reach - distances.min()) * outwards
    return moved


def describe(shape: Any, count: int) -> dict[str, Any]:
    """A shape in JSON's types. A game's own becomes the Custom that it is for `count` slots."""
    if type(shape) is Custom:
        return {"kind": "custom", "offsets": shape._points.tolist(), "grows": shape._grows}
    for name, kind in _SAVED_NAMES.items():
        if type(shape) is kind:
            return {"kind": name, **asdict(shape)}
    offsets = lay_out(shape, max(count, 1), False).tolist()
    return {"kind": "custom", "offsets": offsets, "grows": True}


def described(description: Any) -> Shape:
    """Undo `describe`. Raises ValueError or TypeError."""
    if not isinstance(description, dict) or description.get("kind") not in _SAVED_NAMES:
        raise ValueError(refusal("Formation.shape", "a known shape", description))
    arguments = dict(description)
    grows = flag("Formation.shape grows", arguments.pop("grows", True))  # Older saves do not say.
    shape: Shape = _SAVED_NAMES[arguments.pop("kind")](**arguments)
    if isinstance(shape, Custom):
        shape._grows = grows
    return shape
