"""Position and Heading: the components whose values live in the columns."""

import math
from collections.abc import Iterator
from typing import Any, Self

from ecs_movement._checks import finite, wrapped_angle
from ecs_movement._kernels import trig
from ecs_movement._store.component import Component
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Signal, Unit
from ecs_movement._units.world import sharing_refusal

_UNKNOWN = float("nan")


class Position(Component):
    """Where a unit is. Writing it teleports the unit, whose order carries on from there.

    It unpacks as `x, y`. Each entity needs its own instance. Raises ValueError for a coordinate
    past 1e12.
    """

    __slots__ = ("_units", "_x", "_y")
    _fields = ("x", "y")
    _refusal = sharing_refusal
    _units: Any

    def __init__(self, x: float, y: float) -> None:
        self._store = self._others = None
        self._x = finite("Position.x", x)
        self._y = finite("Position.y", y)

    @property
    def x(self) -> float:
        return self._x if self._store is None else self._units.x[self._row]

    @x.setter
    def x(self, value: float) -> None:
        self._x = finite("Position.x", value)
        store = self._store
        if store is not None:
            self._units.x[self._row] = self._x
            note_teleport(store, self._row)

    @property
    def y(self) -> float:
        return self._y if self._store is None else self._units.y[self._row]

    @y.setter
    def y(self, value: float) -> None:
        self._y = finite("Position.y", value)
        store = self._store
        if store is not None:
            self._units.y[self._row] = self._y
            note_teleport(store, self._row)

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> float:
        return (self.x, self.y)[index]

    def _attach(self, store: Store, row: int) -> None:
        # Games read a Position more than anything else, so it saves itself the table's lookup.
        units = self._units = store.table(Unit).fields
        units.x[row], units.y[row], units.placed[row] = self._x, self._y, True

    @classmethod
    def _attach_plain(cls, store: Store, batch: dict[int, Self]) -> Iterator[int]:
        units, held = store.table(Unit).fields, store.held
        for row, each in batch.items():
            if each._store is None:
                each._row, each._units, each._store = row, units, store
                units.x[row], units.y[row], units.placed[row] = each._x, each._y, True
                held[row][cls] = each
            else:
                yield row

    def _detach(self, store: Store, row: int) -> None:
        self._x, self._y = self._units.x[row], self._units.y[row]

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        return {}  # The columns hold it all.

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        return [cls(0.0, 0.0) for _ in range(count)]


def note_teleport(store: Store, row: int) -> None:
    store.table(Unit).fields.placed[row] = True
    store.feature(Census).note_displaced(row)
    store.table(Signal).fields.reached[row] = False  # It may have been on its target.


class Heading(Component):
    """Which way a unit faces: radians anticlockwise from +x, read back in (-pi, pi].

    Each entity needs its own instance.
    """

    # The columns hold a unit vector. While it is unchanged, the angle reads back as written.
    __slots__ = ("_angle", "_x", "_y")
    _fields = ("angle",)
    _refusal = sharing_refusal

    def __init__(self, angle: float = 0.0) -> None:
        self._store = self._others = None
        self._angle = angle = wrapped_angle("Heading.angle", angle)
        self._y, self._x = trig.sin_cos(angle)

    @property
    def angle(self) -> float:
        if self._store is not None:
            self._read(self._store, self._row)
        if self._angle is _UNKNOWN:
            angle = trig.atan2(self._y, self._x)
            self._angle = math.pi if angle == -math.pi else angle
        return self._angle

    @angle.setter
    def angle(self, value: float) -> None:
        self._angle = angle = wrapped_angle("Heading.angle", value)
        self._y, self._x = trig.sin_cos(angle)
        if self._store is not None:
            self._attach(self._store, self._row)
            self._store.feature(Census).note_displaced(self._row)

    @property
    def degrees(self) -> float:
        """The same angle, in degrees."""
        return math.degrees(self.angle)

    @degrees.setter
    def degrees(self, value: float) -> None:
        self.angle = math.radians(math.remainder(finite("Heading.degrees", value), 360.0))

    def _attach(self, store: Store, row: int) -> None:
        units = store.table(Unit).fields
        units.heading_x[row] = self._x
        units.heading_y[row] = self._y
        units.sidestepping[row] = False

    @classmethod
    def _attach_plain(cls, store: Store, batch: dict[int, Self]) -> Iterator[int]:
        units, held = store.table(Unit).fields, store.held
        for row, each in batch.items():
            if each._store is None:
                each._row, each._store = row, store
                units.heading_x[row], units.heading_y[row] = each._x, each._y
                held[row][cls] = each
            else:
                yield row

    def _read(self, store: Store, row: int) -> None:
        units = store.table(Unit).fields
        x, y = units.heading_x[row], units.heading_y[row]
        if x != self._x or y != self._y:
            self._x, self._y, self._angle = x, y, _UNKNOWN

    _detach = _read

    def _keep_saved_angle(self, store: Store, row: int) -> None:
        """The angle of a loaded vector may differ in its last bit from the one that was saved."""
        units = store.table(Unit).fields
        x, y = units.heading_x[row], units.heading_y[row]
        if abs(x - self._x) + abs(y - self._y) < 1e-14:
            self._x, self._y = x, y
