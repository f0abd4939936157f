"""Wander: a bearing that is smooth noise over the unit's own clock.

Reynolds's wander adds a random step each tick, so its path depends on the frame rate. This one is
a function of time, averaged over the tick.
"""

import math

import numpy as np

from ecs_movement._checks import integer, non_negative, optional
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, saved
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._steering.blend import Behaviour, BehaviourComponent, Sum, can_be_steered
from ecs_movement._store.component import Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit

_STREAMS = 2**31 - 1
_CLOCK_WRAP = 2.0**40


class Wandering(Record, saved_as="wander"):
    stream: int = saved(-_STREAMS, 2**62)  # The noise's seed: the game's if negative; 0 if unset.
    clock: float = saved(0.0, _CLOCK_WRAP)  # Seconds, times `turn`.
    offset: float = saved(-100.0, 100.0)  # Added to the noise to give the bearing.
    started: bool = saved()
    turn: float
    weight: float


class Wanderers(Behaviour):
    record = Wandering
    has_unseeded = False

    def add(self, dt: float) -> None:
        if self.has_unseeded and self.members:
            self._choose_streams()
        self.run(_wander, dt)

    def _choose_streams(self) -> None:
        """Give each new wanderer with no seed a stream that no other has, in the order of ids."""
        self.has_unseeded = False
        streams, rows = self.store.table(Wandering).array["stream"], self.members.rows
        new = rows[streams[rows] == 0]
        new = new[np.argsort(self.store.identities.array["entity"][new], kind="stable")]
        streams[new] = max(streams[rows].max(), 0) + 1 + np.arange(len(new))


class Wander(BehaviourComponent):
    """Roam in smooth curves, or weave on the way to a goal, the same at any frame rate.

    Units with one `seed` make the same turns; with None, each makes its own. `turn` is roughly
    how sharply, in radians a second. With no order, a `weight` under 1 is a share of top speed.
    """

    __slots__ = ("_seed", "_turn", "_weight")
    _fields = ("seed", "turn", "weight")
    _behaviour = Wanderers

    seed = Setting(optional(integer))
    turn = Setting(non_negative)
    weight = Setting(non_negative)

    def __init__(self, seed: int | None = None, *, turn: float = 1.0, weight: float = 1.0) -> None:
        super().__init__()
        self.seed, self.turn, self.weight = seed, turn, weight

    def _write(self, store: Store, row: int) -> None:
        fields = store.table(Wandering).fields
        fields.turn[row], fields.weight[row] = self.turn, self.weight
        if self.seed is not None:
            fields.stream[row] = -1 - self.seed % _STREAMS
        elif fields.stream[row] <= 0:
            fields.stream[row] = 0
            store.feature(Wanderers).has_unseeded = True


@kernel
def _wander(
    rows: Ints, dt: float, units: Rows[Unit], sums: Rows[Sum], wanders: Rows[Wandering]
) -> None:
    for row in rows:
        unit, own, wandering = units[row], sums[row], wanders[row]
        if not (can_be_steered(unit) and wandering.weight > 0.0):
            continue
        if own.has_course:
            lean = _weave(wandering, dt) * (0.5 if own.eased else 1.0)
            own.bend_x, own.bend_y = own.bend_x - own.base_y * lean, own.bend_y + own.base_x * lean
        else:
            x, y = _roam(unit, wandering, dt)
            speed = cruise_speed(unit) * min(wandering.weight, 1.0)
            own.base_x, own.base_y, own.has_course = x * speed, y * speed, True


@inlined
def _random(stream: int, knot: int) -> float:
    """A number from -1 to 1. Products stay within 63 bits, so this also runs with the JIT off."""
    mixed = ((stream & 0xFFFFFFFF) * 0x2C1B3C6D + (knot & 0xFFFFFFFF) * 0x297A2D39) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x45D9F3B) & 0xFFFFFFFF
    return (mixed ^ (mixed >> 16)) / 2.0**31 - 1.0


@helper
def _noise(stream: int, at: float) -> float:
    at += _random(stream, -1) + 1.0  # Or every unit would straighten up at the same moments.
    knot = math.floor(at)
    share = at - knot
    before, after = _random(stream, knot), _random(stream, knot + 1)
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
