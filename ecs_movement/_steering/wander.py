"""Wander: a bearing that is smooth noise over the unit's own clock.

Reynolds's wander adds a random step each tick, so its path depends on the frame rate. This one is
a function of time, averaged over the tick.
"""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from ecs_movement._checks import integer, non_negative, optional, point_or_entity, positive
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, saved
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._steering.blend import Behaviour, BehaviourComponent, Sum, can_be_steered
from ecs_movement._store.component import Setting, joined_entities, split_entities
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.relations import HOME

_STREAMS = 2**31 - 1
_CLOCK_WRAP = 2.0**40


class Wandering(Record, saved_as="wander"):
    stream: int = saved(-_STREAMS, 2**62)  # The noise's seed: the game's if negative; 0 if unset.
    clock: float = saved(0.0, _CLOCK_WRAP)  # Seconds, times `turn`.
    offset: float = saved(-100.0, 100.0)  # Added to the noise to give the bearing.
    started: bool = saved()
    turn: float
    weight: float
    sees_its_way: bool  # In this tick it strolls, and no wall is in the way.


class Stroll(Record, saved_as="stroll"):
    is_on: bool
    has_home: bool
    distance: float
    pause: float
    home_x: float = saved(-1e13, 1e13)  # An entity's is where it was last seen.
    home_y: float = saved(-1e13, 1e13)
    knows_home: bool = saved()
    to_x: float = saved(-1e14, 1e14)  # The end of this stroll, from home.
    to_y: float = saved(-1e14, 1e14)
    is_resting: bool = saved()
    time_left: float = saved(0.0, 2e12)  # Of the rest, or before it gives the stroll up.
    draws: int = saved(0, 2**32)  # How many random numbers it has used.


class Wanderers(Behaviour):
    record = Wandering
    has_unseeded = has_strolls = False

    def add(self, dt: float) -> None:
        self.choose_streams()
        self.run(_wander, dt)

    def leave(self, row: int) -> None:
        if self.has_strolls:
            self.store.references(HOME).point(row, 0)
            self.store.table(Stroll).array[row] = 0
        super().leave(row)

    def choose_streams(self) -> None:
        """Give each new wanderer with no seed a stream that no other has, in the order of ids."""
        if not (self.has_unseeded and self.members):
            return
        self.has_unseeded = False
        streams, rows = self.store.table(Wandering).array["stream"], self.members.rows
        new = rows[streams[rows] == 0]
        new = new[np.argsort(self.store.identities.array["entity"][new], kind="stable")]
        streams[new] = max(streams[rows].max(), 0) + 1 + np.arange(len(new))


class Wander(BehaviourComponent):
    """Roam in smooth curves, or weave on the way to a goal, the same at any frame rate.

    Units with one `seed` make the same turns; with None, each makes its own. `turn` is roughly
    how sharply, in radians a second. With no order, a `weight` under 1 is a share of top speed.

    With a point or an entity as `home`, it strolls within `distance` of that. It rests for about
    `pause` seconds between strolls.
    """

    __slots__ = ("_distance", "_home", "_pause", "_seed", "_turn", "_weight")
    _fields = ("seed", "turn", "weight", "home", "distance", "pause")
    _rarely_set = ("home", None), ("distance", 150.0), ("pause", 0.0)
    _references = ("entity",)
    _behaviour = Wanderers

    seed = Setting(optional(integer))
    turn = Setting(non_negative)
    weight = Setting(non_negative)
    home = Setting(optional(point_or_entity))
    distance = Setting(positive)
    pause = Setting(non_negative)

    def __init__(
        self,
        seed: int | None = None,
        *,
        turn: float = 1.0,
        weight: float = 1.0,
        home: int | Iterable[float] | None = None,
        distance: float = 150.0,
        pause: float = 0.0,
    ) -> None:
        super().__init__()
        self.seed, self.turn, self.weight = seed, turn, weight
        self.home = home  # type: ignore[assignment]
        self.distance, self.pause = distance, pause

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        return split_entities(super()._export(instances), "home")

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        return super()._import(count, joined_entities(values, "home"))

    def _write(self, store: Store, row: int) -> None:
        fields = store.table(Wandering).fields
        fields.turn[row], fields.weight[row] = self.turn, self.weight
        if self.seed is not None:
            fields.stream[row] = -1 - self.seed % _STREAMS
        elif fields.stream[row] <= 0:
            fields.stream[row] = 0
            store.feature(Wanderers).has_unseeded = True
        if self.home is not None or self.pause or store.feature(Wanderers).has_strolls:
            self._write_stroll(store, row)

    def _write_stroll(self, store: Store, row: int) -> None:
        fields, home = store.table(Stroll).fields, self.home
        store.feature(Wanderers).has_strolls = True
        store.references(HOME).point(row, home if isinstance(home, int) else 0)
        if isinstance(home, tuple):
            fields.home_x[row], fields.home_y[row], fields.knows_home[row] = *home, True
        fields.is_on[row], fields.has_home[row] = home is not None or self.pause > 0.0, bool(home)
        fields.distance[row], fields.pause[row] = self.distance, self.pause
        if trig.hypot(fields.to_x[row], fields.to_y[row]) > self.distance:
            fields.time_left[row] = 0.0


@kernel
def _wander(
    rows: Ints, dt: float, units: Rows[Unit], sums: Rows[Sum], wanders: Rows[Wandering]
) -> None:
    for row in rows:
        unit, own, wandering = units[row], sums[row], wanders[row]
        if not (can_be_steered(unit) and wandering.weight > 0.0) or own.strolls:
            continue
        if own.has_course:
            lean = _weave(wandering, dt) * (0.5 if own.eased else 1.0)
            own.bend_x, own.bend_y = own.bend_x - own.base_y * lean, own.bend_y + own.base_x * lean
        else:
            x, y = _roam(unit, wandering, dt)
            speed = cruise_speed(unit) * min(wandering.weight, 1.0)
            own.base_x, own.base_y, own.has_course = x * speed, y * speed, True


@inlined
def random_share(stream: int, knot: int) -> float:
    """A number from -1 to 1. Products stay within 63 bits, so this also runs with the JIT off."""
    mixed = ((stream & 0xFFFFFFFF) * 0x2C1B3C6D + (knot & 0xFFFFFFFF) * 0x297A2D39) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x45D9F3B) & 0xFFFFFFFF
    return (mixed ^ (mixed >> 16)) / 2.0**31 - 1.0


@helper
def _noise(stream: int, at: float) -> float:
    at += random_share(stream, -1) + 1.0  # Or every unit would straighten up at the same moments.
    knot = math.floor(at)
    share = at - knot
    before, after = random_share(stream, knot), random_share(stream, knot + 1)
    return before + (after - before) * share * share * (3.0 - 2.0 * share)


@helper
def _bearing(stream: int, clock: float) -> float:
    return 1.1 * _noise(stream, clock / 1.3) + 3.5 * _noise(stream ^ 0x5BD1E995, clock / 4.7)


@helper
def _roam(unit: Unit, wandering: Wandering, dt: float) -> tuple[float, float]:
    """The mean direction over the tick, starting from the way that the unit faces."""
    if not wandering.started:
        facing = trig.atan2(unit.heading_y, unit.heading_x)
        wandering.offset = facing - _bearing(wandering.stream, wandering.clock)
    span = wandering.turn * dt
    pieces = int(min(span / 0.05, 255.0)) + 1
    x = y = 0.0
    for piece in range(pieces):
        for node in (0.21132486540518713, 0.7886751345948129):  # Gauss's two-point rule.
            at = wandering.clock + (piece + node) * span / pieces
            bearing = wandering.offset + _bearing(wandering.stream, at)
            x, y = x + trig.cos(bearing), y + trig.sin(bearing)
    wandering.clock, wandering.started = (wandering.clock + span) % _CLOCK_WRAP, True
    return x / (2 * pieces), y / (2 * pieces)


@helper
def _weave(wandering: Wandering, dt: float) -> float:
    """A lean to the left or right, for a unit whose way is set by something else."""
    span = wandering.turn * dt
    lean = _noise(wandering.stream, (wandering.clock + 0.5 * span) / 0.8)
    wandering.clock, wandering.started = (wandering.clock + span) % _CLOCK_WRAP, False
    return 0.7 * wandering.weight * lean
