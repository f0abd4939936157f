"""Flee: keeping a distance from a threat."""

import math
from collections.abc import Iterable
from typing import Any, Self

from ecs_movement._checks import flag, non_negative, point_or_entity, positive
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, kernel
from ecs_movement._kernels.records import Ints, Record, Rows
from ecs_movement._movers.abilities import can_stop
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._steering.blend import Behaviour, BehaviourComponent, Sum, can_be_steered
from ecs_movement._store.component import Setting, joined_entities, split_entities
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._units.columns import ON_TARGET, Detour, Holdup, Unit, has_goal
from ecs_movement._units.relations import THREAT, placed_row

_TAPER = 0.5  # The share of the distance over which the urge grows to its full weight.
_CLEAR_SIDE = 0.3  # The sine of the angle off a threat from which it is skirted at full strength.


class Fleeing(Record):
    x: float  # For an entity, set each tick.
    y: float
    distance: float
    weight: float
    lead: bool
    threat_speed: float  # Within a tick.
    range: float  # Within a tick: how near an order can press it to the threat; 0 with no threat.


class Fleers(Behaviour):
    record = Fleeing

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        store.feature(ProgressTracker)  # It reads the reports, and clears them.

    def leave(self, row: int) -> None:
        self.store.references(THREAT).point(row, 0)
        super().leave(row)

    def add(self, dt: float) -> None:
        store = self.store
        self.run(_flee, dt, store.references(THREAT).table.rows, *store.rows_of((Holdup, Detour)))


class Flee(BehaviourComponent):
    """Keep `distance` away from `source`: a point (x, y) or an entity.

    A unit with an order skirts the threat and carries on. With `lead` it flees from where the
    entity is heading. A deleted entity is no threat.
    """

    __slots__ = ("_distance", "_lead", "_source", "_weight")
    _fields = ("source", "distance", "lead", "weight")
    _references = ("entity",)
    _behaviour = Fleers

    source = Setting(point_or_entity)
    distance = Setting(positive)
    lead = Setting(flag)
    weight = Setting(non_negative)

    def __init__(
        self,
        source: int | Iterable[float],
        *,
        distance: float = 150.0,
        lead: bool = False,
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.source = source  # type: ignore[assignment]
        self.distance, self.lead, self.weight = distance, lead, weight

    def _check_change(self, name: str, value: Any) -> None:
        if name == "source" and any(s.entity_at(row) == value for s, row in self._owners()):
            raise ValueError(f"Flee.source: entity {value} cannot flee from itself")

    def _refusal(self, store: Store, entity: int) -> str | None:
        if self.source == entity:
            return f"entity {entity} cannot flee from itself: change or remove its Flee"
        return None

    def _write(self, store: Store, row: int) -> None:
        fields, source = store.table(Fleeing).fields, self.source
        store.references(THREAT).point(row, source if isinstance(source, int) else 0)
        if not isinstance(source, int):
            fields.x[row], fields.y[row] = source
        fields.distance[row], fields.lead[row] = self.distance, self.lead
        fields.weight[row] = self.weight

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        return split_entities(super()._export(instances), "source")

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        return super()._import(count, joined_entities(values, "source"))


@kernel
def _flee(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    sums: Rows[Sum],
    flees: Rows[Fleeing],
    threats: Rows[Reference],
    holdups: Rows[Holdup],
    detours: Rows[Detour],
) -> None:
    for row in rows:
        unit, own, fleeing = units[row], sums[row], flees[row]
        fleeing.range = 0.0
        if not (can_be_steered(unit) and fleeing.weight > 0.0):
            continue
        fleeing.threat_speed = 0.0
        if threats[row].entity:
            threat_row = placed_row(threats[row], units)
            if threat_row == NOBODY:
                continue
            _locate(unit, fleeing, units[threat_row], dt)
        if fleeing.weight > 0.5:  # Any less, and its order takes it right past.
            fleeing.range = fleeing.distance * (1.0 - 0.5 * _TAPER / fleeing.weight)
        spot_apart = length(own.spot_x - fleeing.x, own.spot_y - fleeing.y)
        if own.strolls and fleeing.range > 0.0 and spot_apart < fleeing.distance and can_stop(unit):
            own.base_x, own.base_y, own.has_course = 0.0, 0.0, False  # It waits for another spot.
        if length(unit.x - fleeing.x, unit.y - fleeing.y) >= fleeing.distance - ON_TARGET:
            continue
        if own.has_course or not can_stop(unit):
            vx, vy = own.base_x + own.bend_x + own.force_x, own.base_y + own.bend_y + own.force_y
            x, y = _skirt(unit, fleeing, vx, vy, detours[row].length > 0.0)
        else:
            x, y = _escape(unit, fleeing, cruise_speed(unit), dt)
        own.force_x, own.force_y = own.force_x + x, own.force_y + y
        holdups[row].threat = True


@helper
def _locate(unit: Unit, fleeing: Fleeing, threat: Unit, dt: float) -> None:
    # Never so far ahead that the threat seems to have passed the unit already.
    closing = max(unit.top_speed + length(threat.vx, threat.vy), ON_TARGET)
    meeting = length(threat.x - unit.x, threat.y - unit.y) / closing
    ahead = meeting if fleeing.lead else min(dt, meeting)
    fleeing.threat_speed = length(threat.vx, threat.vy)
    fleeing.x, fleeing.y = threat.x + threat.vx * ahead, threat.y + threat.vy * ahead


@helper
def _away(unit: Unit, fleeing: Fleeing) -> tuple[float, float, float]:
    """The direction from the threat, and how far inside the distance the unit is."""
    dx, dy = unit.x - fleeing.x, unit.y - fleeing.y
    apart = length(dx, dy)
    if apart <= ON_TARGET:
        return unit.heading_x, unit.heading_y, fleeing.distance
    return dx / apart, dy / apart, fleeing.distance - apart


@helper
def _escape(unit: Unit, fleeing: Fleeing, speed: float, dt: float) -> tuple[float, float]:
    """The velocity of a unit with nothing else to do: out to the distance, and no further."""
    x, y, depth = _away(unit, fleeing)
    speed = min(speed * min(fleeing.weight, 1.0), depth / dt, math.sqrt(2.0 * unit.braking * depth))
    return x * speed, y * speed


@helper
def _skirt(
    unit: Unit, fleeing: Fleeing, vx: float, vy: float, on_path: bool
) -> tuple[float, float]:
    """What to add to a velocity, to take it round the threat."""
    speed = cruise_speed(unit)
    x, y, depth = _away(unit, fleeing)
    urge = 2.0 * fleeing.weight * min(depth / (_TAPER * fleeing.distance), 1.0)
    # Sideways too, or it would stall against a threat dead ahead. There is no way round to a goal
    # that is itself too near.
    sideways = max(-(vx * x + vy * y), 0.0)
    goal_apart = length(unit.goal_x - fleeing.x, unit.goal_y - fleeing.y)
    if has_goal(unit) and goal_apart < fleeing.distance:
        sideways = 0.0
    if on_path:  # Its path may lead back to the middle, where it would flip sides in every tick.
        sideways *= min(abs(x * vy - y * vx) / max(_CLEAR_SIDE * length(vx, vy), ON_TARGET), 1.0)
    if x * vy - y * vx <= 1e-9 * speed:
        sideways = -sideways
    return urge * (x * speed - y * sideways), urge * (y * speed + x * sideways)
