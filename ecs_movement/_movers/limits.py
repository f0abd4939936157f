"""Speed, TurnRate and TurnRadius. One instance may serve many entities."""

import math
from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np

from ecs_movement._checks import SMALLEST, flag, non_negative, positive, positive_or_infinite
from ecs_movement._movers.abilities import radii_in_use
from ecs_movement._movers.tables import Controls, Course, FullSpeed
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import ON_TARGET, Command, Unit
from ecs_movement._units.pose import Heading, Position
from ecs_movement._units.world import sole_owner

_NO_LIMIT = math.inf


class Speed(Component):
    """Top speed, in world units a second.

    `acceleration` and `braking` limit how fast the speed changes. A `minimum` above 0 makes an
    aircraft, which never goes slower, and so flies on through its target. With `inertia`, a unit
    with no turn limit changes its whole velocity no faster than that. A vehicle with a top speed in
    `reverse` backs up whenever that is quicker. `drag` is the rate, per second, at which the
    velocity decays while a Throttle is at 0.
    """

    __slots__ = (
        "_acceleration",
        "_braking",
        "_current",
        "_drag",
        "_inertia",
        "_launch",
        "_minimum",
        "_reverse",
        "_value",
    )
    _fields = ("value", "acceleration", "braking", "minimum", "inertia", "reverse", "drag")
    _rarely_set = ("inertia", False), ("reverse", 0.0), ("drag", 0.0)

    value = Setting(non_negative)
    acceleration = Setting(positive_or_infinite)
    braking = Setting(positive_or_infinite)
    minimum = Setting(non_negative)
    inertia = Setting(flag)
    reverse = Setting(non_negative)
    drag = Setting(non_negative)

    def __init__(
        self,
        value: float,
        *,
        acceleration: float = _NO_LIMIT,
        braking: float = _NO_LIMIT,
        minimum: float = 0.0,
        inertia: bool = False,
        reverse: float = 0.0,
        drag: float = 0.0,
    ) -> None:
        self._store = self._others = None
        self._value = non_negative("Speed.value", value)
        self._acceleration = self._braking = _NO_LIMIT
        self._minimum = self._current = self._reverse = self._drag = 0.0
        self._launch = self._inertia = False
        if acceleration is not _NO_LIMIT:
            self.acceleration = acceleration
        if braking is not _NO_LIMIT:
            self.braking = braking
        if minimum != 0.0 or type(minimum) is not float:
            self.minimum = minimum
        if inertia is not False:
            self.inertia = inertia
        if reverse != 0.0 or type(reverse) is not float:
            self.reverse = reverse
        if drag != 0.0 or type(drag) is not float:
            self.drag = drag

    @property
    def current(self) -> float:
        """The speed now. Set it to launch a missile. A ValueError if the instance is shared."""
        owner = self._sole_owner()
        if owner is None:
            return max(self._current, self._minimum)
        speed: float = owner[0].table(Unit).fields.speed[owner[1]]
        return abs(speed)

    @current.setter
    def current(self, value: float) -> None:
        value = non_negative("Speed.current", value)
        owner = self._sole_owner()
        self._current, self._launch = value, owner is None
        if owner is not None and not _keep_direction(*owner, value):
            _set_speed(*owner, max(value, self._minimum))

    @property
    def reversing(self) -> bool:
        """Whether the unit is backing up. A ValueError if the instance is shared."""
        owner = sole_owner(self, "Speed.reversing", "compare velocities(entities) with headings")
        return owner is not None and bool(owner[0].table(Unit).fields.speed[owner[1]] < 0.0)

    def _sole_owner(self) -> tuple[Store, int] | None:
        return sole_owner(self, "Speed.current", "use velocities(entities)")

    def _check_change(self, name: str, value: Any) -> None:
        top = value if name == "value" else self._value
        minimum = value if name == "minimum" else self._minimum
        if minimum > top:
            raise ValueError(
                f"Speed.{name} cannot be {value!r}: the minimum ({minimum!r}) would be above "
                f"the top speed ({top!r})"
            )

    def _attach(self, store: Store, row: int) -> None:
        if self._launch:
            _set_speed(store, row, self._current)
        if self._minimum:
            self._write(store, row)
        else:
            self._write_limits(store, row)

    @classmethod
    def _attach_plain(cls, store: Store, batch: dict[int, Self]) -> Iterator[int]:
        units, held, has_terrain = store.table(Unit).fields, store.held, FullSpeed in store.tables
        for row, each in batch.items():
            is_special = each._minimum or each._inertia or each._reverse or each._drag
            if is_special or each._launch or has_terrain:
                yield row
                continue
            if each._store is None:
                each._row, each._store = row, store
            else:
                each._share(store, row)
            units.top_speed[row] = each._value if each._value >= SMALLEST else 0.0
            units.acceleration[row], units.braking[row] = each._acceleration, each._braking
            held[row][cls] = each

    def _write(self, store: Store, row: int) -> None:
        if self._minimum and store.table(Unit).fields.speed[row] < self._minimum:
            _set_speed(store, row, self._minimum)
        store.table(Controls).fields.drag[row] = 0.0
        self._write_limits(store, row)

    def _write_limits(self, store: Store, row: int) -> None:
        units = store.table(Unit).fields
        units.top_speed[row] = self._value if self._value >= SMALLEST else 0.0
        units.acceleration[row] = self._acceleration
        units.braking[row] = self._braking
        units.minimum[row] = minimum = min(self._minimum, units.top_speed[row])
        if self._drag:
            store.table(Controls).fields.drag[row] = self._drag
        if FullSpeed in store.tables:
            full = store.table(FullSpeed).fields
            full.forwards[row], full.backwards[row] = self._value, self._reverse
        if self._inertia or self._reverse or units.inertia[row] or units.has_reverse[row]:
            units.inertia[row] = self._inertia and min(self._acceleration, self._braking) < math.inf
            units.has_reverse[row] = min(self._reverse, self._value) >= SMALLEST and not minimum
            store.table(Course).fields.reverse_speed[row] = self._reverse
            store.feature(Census).has_inertia |= self._inertia

    def _retire(self, store: Store, row: int) -> None:
        self._current, self._launch = abs(store.table(Unit).fields.speed[row]), False

    def _detach(self, store: Store, row: int) -> None:
        # The row keeps its speed, so that a replacement inherits the momentum.
        self._retire(store, row)
        units = store.table(Unit).fields
        units.top_speed[row] = units.minimum[row] = 0.0
        units.acceleration[row] = units.braking[row] = 0.0
        units.inertia[row] = units.has_reverse[row] = False
        if FullSpeed in store.tables:
            store.table(FullSpeed).array[row] = 0
        store.table(Controls).fields.drag[row] = 0.0


def _keep_direction(store: Store, row: int, speed: float) -> bool:
    """Rescale the velocity of a vehicle that backs up, or slides under its Throttle."""
    units, throttled = store.table(Unit).fields, store.table(Command).fields.throttled[row]
    before, slides = units.speed[row], throttled and units.inertia[row]
    if units.minimum[row] or abs(before) <= ON_TARGET or not (before < 0.0 or slides):
        return False
    units.speed[row] = math.copysign(speed, before) + 0.0
    for along in (units.vx, units.vy):
        along[row] = along[row] / abs(before) * speed
    return True


def _set_speed(store: Store, row: int, speed: float) -> None:
    units = store.table(Unit).fields
    units.speed[row] = speed
    units.vx[row] = speed * units.heading_x[row]
    units.vy[row] = speed * units.heading_y[row]


class TurnRate(Component):
    """How fast a unit can turn, in radians a second. With a Heading, SeekSystem moves it."""

    __slots__ = ("_value",)
    _fields = ("value",)

    value = Setting(non_negative)

    def __init__(self, value: float) -> None:
        self._store = self._others = None
        self._value = non_negative("TurnRate.value", value)

    def _write(self, store: Store, row: int) -> None:
        if TurnRadius not in store.held[row]:
            store.table(Unit).fields.turn[row] = self._value

    _attach = _write

    @classmethod
    def _attach_plain(cls, store: Store, batch: dict[int, Self]) -> Iterator[int]:
        turns, held = store.table(Unit).fields.turn, store.held
        for row, each in batch.items():
            if each._store is None and TurnRadius not in held[row]:
                each._row, each._store, turns[row] = row, store, each._value
                held[row][cls] = each
            else:
                yield row

    def _detach(self, store: Store, row: int) -> None:
        if TurnRadius not in store.held[row]:
            store.table(Unit).fields.turn[row] = 0.0

    _retire = Component._retire


class TurnRadius(Component):
    """A unit's tightest circle. With a Heading, TurningCircleSystem moves it."""

    __slots__ = ("_value",)
    _fields = ("value",)

    value = Setting(positive)

    def __init__(self, value: float) -> None:
        self._store = self._others = None
        self._value = positive("TurnRadius.value", value)

    @property
    def current(self) -> float:
        """The radius in use, which an AttackRun tightens. A ValueError if it is shared."""
        advice = "give each its own TurnRadius, or measure their turns with velocities(entities)"
        owner = sole_owner(self, "TurnRadius.current", advice)
        if owner is None:
            return self._value
        return float(radii_in_use(owner[0], np.array([owner[1]], np.int64))[0]) or self._value

    def _write(self, store: Store, row: int) -> None:
        store.table(Unit).fields.turn[row] = self._value

    _attach = _write

    def _detach(self, store: Store, row: int) -> None:
        rate = store.held[row].get(TurnRate)
        leaving = store.link.components(store.entity_at(row)).get(TurnRate) is not rate
        store.table(Unit).fields.turn[row] = 0.0 if rate is None or leaving else rate.value

    _retire = Component._retire


def lack_for_moving(kinds: Collection[type[Component]]) -> str | None:
    """A `_lacks` for a component that asks a unit to move."""
    missing = [kind.__name__ for kind in (Position, Speed) if kind not in kinds]
    if missing:
        return " or ".join(missing) + ", so it cannot move"
    for limit in (TurnRadius, TurnRate):
        if limit in kinds and Heading not in kinds:
            return f"Heading, so its {limit.__name__} is ignored"
    return None
