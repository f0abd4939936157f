"""Wander: a bearing that is smooth noise over the unit's own clock.

Reynolds's wander adds a random step each tick, so its path depends on the frame rate. This one is
a function of time, averaged over the tick.
"""

import math

from ecs_movement._store import trig
from ecs_movement._store.columns import Unit
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Record, saved

STREAMS = 2**31 - 1
_CLOCK_WRAP = 2.0**40


class Wandering(Record, saved_as="wander"):
    stream: int = saved(-STREAMS, 2**62)  # Negative: from a seed. Positive: chosen. 0: not yet.
    clock: float = saved(0.0, _CLOCK_WRAP)  # Seconds, times `turn`.
    offset: float = saved(-100.0, 100.0)  # From the noise to the bearing.
    started: bool = saved()
    present: bool
    turn: float
    weight: float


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
def roam(unit: Unit, wandering: Wandering, dt: float) -> tuple[float, float]:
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
def weave(wandering: Wandering, dt: float) -> float:
    """A lean to the left or right, for a unit whose way is set by something else."""
    span = wandering.turn * dt
    lean = _noise(wandering.stream, (wandering.clock + 0.5 * span) / 0.8)
    wandering.clock, wandering.started = (wandering.clock + span) % _CLOCK_WRAP, False
    return 0.7 * wandering.weight * lean
