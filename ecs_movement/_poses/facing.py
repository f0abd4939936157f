"""Facing: where a unit looks, apart from where it goes."""

import math
from collections.abc import Collection, Iterable
from typing import Any, Self

import numpy as np

from ecs_movement._checks import LARGEST, flag, number_in, point_or_entity, wrapped_angle
from ecs_movement._geometry.plane import length, turned_towards
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import lengths
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Int8, Ints, Record, Rows, saved
from ecs_movement._movers.seek import turn_limit
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import ON_TARGET, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.relations import WATCHED, placed_row
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import sole_owner

# Gaze.mode
_AT_AN_ANGLE = 1
_AHEAD = 2
_AT_A_POINT = 3
_AT_AN_ENTITY = 4

_SAVED = ("angle", "rate", "entity", "point", "follows_heading")
_rate = number_in(0.0, LARGEST, "from 0 to 1e12, or inf", or_infinite=True)


class Gaze(Record, saved_as="gaze"):
    x: float = saved(-1.001, 1.001)  # A unit vector,
    y: float = saved(-1.001, 1.001)
    last_x: float  # and what it was before the last tick.
    last_y: float
    to_x: float  # A unit vector, or a point.
    to_y: float
    rate: float
    mode: Int8  # 0 for a unit with no Facing.


class Facing(Component):
    """Where a unit looks. It never affects movement, and is drawn in place of the Heading.

    `current` turns to `angle` at `rate` radians a second. It starts from the unit's Heading, or
    from where the Facing that it replaces was looking. One instance may be given to many entities.
    """

    __slots__ = ("_angle", "_follows_heading", "_last", "_rate", "_target")
    _fields = ("angle", "rate")
    _references = ("entity",)
    _stages = (Stage.ArrivalSystem,)

    rate = Setting(_rate)

    def __init__(self, angle: float = 0.0, *, rate: float = math.inf) -> None:
        super().__init__()
        self._last: float | None = None
        self.rate, self.angle = rate, angle

    @classmethod
    def towards(cls, target: int | Iterable[float], *, rate: float = math.inf) -> Self:
        """Look at a point, or at an entity. With that entity gone, it stays as it is."""
        facing = cls(rate=rate)
        facing.target = target  # type: ignore[assignment]
        return facing

    @classmethod
    def ahead(cls, *, rate: float = math.inf) -> Self:
        """Follow the Heading."""
        facing = cls(rate=rate)
        facing._follows_heading = True
        return facing

    @property
    def angle(self) -> float:
        """The angle that it is turning to. Writing it makes this a fixed angle."""
        is_fixed = self._target is None and not self._follows_heading
        owner = None if is_fixed else sole_owner(self, "Facing.angle", "give each its own")
        if owner is None:
            return self._angle
        return angle_of(*_aim_of(owner[1], *owner[0].feature(Facings).tables()))

    @angle.setter
    def angle(self, value: float) -> None:
        self._angle = wrapped_angle("Facing.angle", value)
        self._target: int | tuple[float, float] | None = None
        self._follows_heading = False
        self._publish()

    @property
    def target(self) -> int | tuple[float, float] | None:
        """The entity or the point that it looks at, if any."""
        return self._target

    @target.setter
    def target(self, value: int | tuple[float, float]) -> None:
        self._target, self._follows_heading = point_or_entity("Facing.target", value), False
        self._publish()

    @property
    def current(self) -> float:
        """Where it looks now. A ValueError if the instance is shared."""
        owner = sole_owner(self, "Facing.current", "use facings(entities)")
        if owner is None:
            return self._angle if self._last is None else self._last
        gazes, row = owner[0].table(Gaze).fields, owner[1]
        return angle_of(gazes.x[row], gazes.y[row])

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it looks from nowhere"

    def _arguments(self) -> dict[str, Any]:
        if self._target is not None:
            return {"target": self._target, "rate": self.rate}
        return {"rate": self.rate} if self._follows_heading else super()._arguments()

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        if "angle" in arguments:
            return cls(arguments["angle"], rate=arguments["rate"])
        return cls.towards(**arguments) if "target" in arguments else cls.ahead(**arguments)

    def __repr__(self) -> str:
        maker = ".ahead" if self._follows_heading else "" if self._target is None else ".towards"
        return super().__repr__().replace("(", f"{maker}(", 1)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        targets = [each._target for each in instances]
        return {
            "angle": [each._angle for each in instances],
            "rate": [each.rate for each in instances],
            "entity": [each if isinstance(each, int) else None for each in targets],
            "point": [None if isinstance(each, int) else each for each in targets],
            "follows_heading": [each._follows_heading for each in instances],
        }

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        facings = []
        for angle, rate, entity, point, ahead in zip(*map(values.__getitem__, _SAVED), strict=True):
            facings.append(facing := cls(angle, rate=rate))
            facing._follows_heading = flag("Facing.ahead", ahead)
            if entity or point:
                facing.target = entity or point
        return facings

    def _attach(self, store: Store, row: int) -> None:
        store.feature(Facings).join(row)
        self._write(store, row)

    def _write(self, store: Store, row: int) -> None:
        gazes, target = store.table(Gaze).fields, self._target
        store.references(WATCHED).point(row, target if isinstance(target, int) else 0)
        gazes.rate[row] = self.rate
        if isinstance(target, int):
            gazes.mode[row] = _AT_AN_ENTITY
        elif target is not None:
            gazes.mode[row], gazes.to_x[row], gazes.to_y[row] = _AT_A_POINT, *target
        else:
            gazes.mode[row] = _AHEAD if self._follows_heading else _AT_AN_ANGLE
            gazes.to_y[row], gazes.to_x[row] = trig.sin_cos(self._angle)

    def _detach(self, store: Store, row: int) -> None:
        gazes = store.table(Gaze)
        self._last = angle_of(gazes.fields.x[row], gazes.fields.y[row])
        store.references(WATCHED).point(row, 0)
        store.feature(Facings).members.discard(row)
        if Facing not in store.link.components(store.entity_at(row)):
            gazes.array[row] = 0


def angle_of(x: float, y: float) -> float:
    angle = trig.atan2(y, x)
    return math.pi if angle == -math.pi else angle


class Facings(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()
        self._gazes, self._watched = store.table(Gaze), store.references(WATCHED).table
        self._new: list[int] = []

    def join(self, row: int) -> None:
        self.members.add(row)
        if not self._gazes.fields.mode[row]:
            self._new.append(row)

    def after_sync(self) -> None:
        """Start each new Facing from the unit's Heading, which may have been attached after it."""
        if self._new:
            _start(np.array(self._new, np.int64), self.store.table(Unit).rows, self._gazes.rows)
            self._new.clear()

    def restore(self, parsed: Any, rows: Ints) -> None:
        gazes = self._gazes.array
        size = lengths(np.column_stack([gazes["x"][rows], gazes["y"][rows]]))
        gazes["last_x"][rows], gazes["last_y"][rows] = gazes["x"][rows], gazes["y"][rows]
        forged = rows[abs(size - 1.0) > 1e-6]  # A true save holds only unit vectors.
        _start(forged, self.store.table(Unit).rows, self._gazes.rows)

    def tables(self) -> tuple[Rows[Unit], Rows[Gaze], Rows[Reference]]:
        return self.store.table(Unit).rows, self._gazes.rows, self._watched.rows

    def turn(self, dt: float) -> None:
        if self.members:
            _turn(self.members.rows, dt, *self.tables())


@kernel
def _start(rows: Ints, units: Rows[Unit], gazes: Rows[Gaze]) -> None:
    for row in rows:
        gaze = gazes[row]
        if gaze.mode:
            gaze.x = gaze.last_x = units[row].heading_x
            gaze.y = gaze.last_y = units[row].heading_y


@inlined
def _offset_of(
    row: int, units: Rows[Unit], gaze: Gaze, watched: Rows[Reference]
) -> tuple[float, float]:
    """A vector of any length along which it should look. With no target, its present direction."""
    if gaze.mode == _AT_AN_ANGLE:
        return gaze.to_x, gaze.to_y
    unit = units[row]
    if gaze.mode == _AHEAD:
        return unit.heading_x, unit.heading_y
    dx, dy = gaze.to_x - unit.x, gaze.to_y - unit.y
    if gaze.mode == _AT_AN_ENTITY:
        other = placed_row(watched[row], units)
        other = row if other == NOBODY else other
        dx, dy = units[other].x - unit.x, units[other].y - unit.y
    return (dx, dy) if abs(dx) + abs(dy) > ON_TARGET else (gaze.x, gaze.y)


@kernel
def _aim_of(
    row: int, units: Rows[Unit], gazes: Rows[Gaze], watched: Rows[Reference]
) -> tuple[float, float]:
    return _offset_of(row, units, gazes[row], watched)


@kernel
def _turn(
    rows: Ints, dt: float, units: Rows[Unit], gazes: Rows[Gaze], watched: Rows[Reference]
) -> None:
    rate = sine = versine = 0.0  # Kept from row to row, as most units share a rate.
    for row in rows:
        gaze = gazes[row]
        x, y = gaze.last_x, gaze.last_y = gaze.x, gaze.y
        dx, dy = _offset_of(row, units, gaze, watched)
        if dx == x and dy == y:
            continue
        if gaze.rate != rate:
            rate = gaze.rate
            sine, versine = turn_limit(rate, dt if rate < math.inf else 1.0)
        size = length(dx, dy) if gaze.mode >= _AT_A_POINT else 1.0
        cross, dot = abs(x * dy - y * dx), x * dx + y * dy
        if versine == 2.0 or (versine < 1.0 and cross * (1.0 - versine) < dot * sine):
            scale = 1.0 / size if gaze.mode >= _AT_A_POINT else 1.0
            gaze.x, gaze.y = dx * scale, dy * scale
        elif sine > 0.0:
            gaze.x, gaze.y, _ = turned_towards(x, y, dx, dy, size, sine, versine)
