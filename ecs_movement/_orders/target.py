"""MoveTarget: go to a point, or after an entity."""

from collections.abc import Iterator
from typing import Any, Self

import esper

from ecs_movement._checks import entity_id, finite, flag, non_negative, optional, wrapped_angle
from ecs_movement._orders.chase import Chases
from ecs_movement._orders.order import Order, write_facing
from ecs_movement._store.component import Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import POINT, Signal, Unit
from ecs_movement._units.pose import Position

_SAVED = ("x", "y", "radius", "heading", "entity", "lead", "stay", "sight")


class MoveTarget(Order):
    """Go there. Done on first coming within `radius`; `heading` is the facing to end with.

    With a `heading`, a turning-circle unit ends exactly on the pose and ignores `radius`. One
    instance may be given to many entities.
    """

    __slots__ = ("_entity", "_heading", "_lead", "_radius", "_sight", "_stay", "_x", "_y")
    _fields = ("x", "y", "radius", "heading")
    _rarely_set = (("sight", False),)
    _references = ("entity",)

    radius = Setting(non_negative)
    heading = Setting(optional(wrapped_angle))
    lead = Setting(flag)
    stay = Setting(flag)
    sight = Setting(flag)

    def __init__(
        self, x: float, y: float, *, radius: float = 0.0, heading: float | None = None
    ) -> None:
        self._store = self._others = None
        self._x = finite("MoveTarget.x", x)
        self._y = finite("MoveTarget.y", y)
        self._radius = non_negative("MoveTarget.radius", radius)
        self._heading = None if heading is None else wrapped_angle("MoveTarget.heading", heading)
        self._entity: int | None = None
        self._lead = self._stay = self._sight = False

    @classmethod
    def following(
        cls,
        entity: int,
        *,
        radius: float = 0.0,
        lead: bool = False,
        stay: bool = False,
        sight: bool = False,
    ) -> Self:
        """Go after an entity. `lead` aims at the intercept; `stay` escorts, and never completes.

        With `sight`, being in range also needs a line clear of walls. The order fails with
        "target_lost" if the entity is deleted or has no Position.
        """
        target = cls(0.0, 0.0, radius=radius)
        target.entity = entity_id("MoveTarget.entity", entity)
        target.lead, target.stay, target.sight = lead, stay, sight
        return target

    @property
    def entity(self) -> int | None:
        """The prey, or None for a fixed point."""
        return self._entity

    @entity.setter
    def entity(self, value: int | None) -> None:
        prey = None if value is None else entity_id("MoveTarget.entity", value)
        self._check_change("entity", prey)
        self._x, self._y = self._point()
        self._entity = prey
        position = None if prey is None else esper.try_component(prey, Position)
        if position is not None:
            self._x, self._y = position.x, position.y
        self._publish()

    @property
    def x(self) -> float:
        """The point, or the prey's last position. Writing it makes this a fixed point."""
        return self._point()[0]

    @x.setter
    def x(self, value: float) -> None:
        self._fix_at(finite("MoveTarget.x", value), self.y)

    @property
    def y(self) -> float:
        return self._point()[1]

    @y.setter
    def y(self, value: float) -> None:
        self._fix_at(self.x, finite("MoveTarget.y", value))

    def _point(self) -> tuple[float, float]:
        if self._entity is None or self._store is None:
            return self._x, self._y
        return self._store.feature(Chases).last_sighting(self._row)

    def _fix_at(self, x: float, y: float) -> None:
        self._x, self._y, self._entity = x, y, None
        self._publish()

    def _check_change(self, name: str, value: Any) -> None:
        prey = value if name == "entity" else self._entity
        if prey is not None and (value if name == "heading" else self._heading) is not None:
            raise ValueError(
                f"MoveTarget.{name} cannot be {value!r}: an order that follows an entity has "
                "no final heading"
            )
        if name == "entity":
            for store, row in self._owners():
                if store.entity_at(row) == prey:
                    raise ValueError(f"MoveTarget.entity: entity {prey} cannot follow itself")

    def _arguments(self) -> dict[str, Any]:
        if self._entity is None:
            return super()._arguments()
        return {name: getattr(self, name) for name in ("entity", "radius", "lead", "stay", "sight")}

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        return cls.following(**arguments) if "entity" in arguments else cls(**arguments)

    def __repr__(self) -> str:
        text = super().__repr__()
        return text if self._entity is None else text.replace("(", ".following(", 1)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        values = {name: [getattr(each, f"_{name}") for each in instances] for name in _SAVED}
        for place, each in enumerate(instances):
            if each._entity is not None:  # The Chase row keeps the last sighting.
                values["x"][place] = values["y"][place] = 0.0
        return values

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        targets, values = [], {"sight": [False] * count} | values  # Version 1 had none.
        for x, y, radius, heading, prey, lead, stay, sight in zip(
            *map(values.__getitem__, _SAVED), strict=True
        ):
            target = cls(x, y, radius=radius, heading=heading)
            if prey is not None or lead is not False or stay is not False or sight is not False:
                target.entity, target.lead, target.stay, target.sight = prey, lead, stay, sight
            targets.append(target)
        return targets

    def _refusal(self, store: Store, entity: int) -> str | None:
        if self._entity == entity:
            return f"entity {entity} cannot follow itself: replace or remove its MoveTarget"
        return None

    def _write(self, store: Store, row: int) -> None:
        units = store.table(Unit).fields
        units.goal_x[row] = self._x
        units.goal_y[row] = self._y
        units.goal_radius[row] = self._radius
        units.braking_room[row] = 0.0
        units.has_goal_heading[row] = self._heading is not None
        store.table(Signal).fields.reached[row] = False
        if self._heading is not None:
            write_facing(store, row, self._heading)
        if self._entity is not None:
            store.feature(Chases).start(
                row, self._entity, self._radius, self._lead, self._stay, self._sight
            )
        else:
            units.order[row] = POINT
            if Chases in store.features:
                store.features[Chases].end(row)

    @classmethod
    def _attach_plain(cls, store: Store, batch: dict[int, Self]) -> Iterator[int]:
        units, signals = store.table(Unit).fields, store.table(Signal).fields
        for row, each in batch.items():
            held = store.held[row]
            old = held.get(cls)
            is_plain = each._store is None and each._entity is None and each._heading is None
            if not is_plain or (old is not None and (old._entity is not None or old._others)):
                yield row
                continue
            if old is not None:
                old._store, signals.passes[row] = None, 0
            each._row, each._store = row, store
            units.goal_x[row], units.goal_y[row], units.order[row] = each._x, each._y, POINT
            units.goal_radius[row], units.braking_room[row] = each._radius, 0.0
            units.has_goal_heading[row] = units.hold[row] = signals.reached[row] = False
            units.follows[row] = 0
            held[cls] = each

    def _retire(self, store: Store, row: int) -> None:
        if self._entity is not None:
            self._x, self._y = store.feature(Chases).last_sighting(row)
            store.feature(Chases).end(row)

    def _detach(self, store: Store, row: int) -> None:
        if self._entity is not None:
            self._retire(store, row)
        Order._detach(self, store, row)
