"""Where to draw a unit between one tick and the next."""

import math
import weakref
from collections.abc import Callable

import numpy as np

from ecs_movement._store import trig
from ecs_movement._store.columns import Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.feature import Feature, Observers
from ecs_movement._store.records import Ints, Points, Record, Rows
from ecs_movement._store.store import Store

_SMALL_TURN_COSINE = 0.99


class LastPose(Record):
    """The pose when the last tick began. Meaningless while `Unit.placed` is set."""

    x: float
    y: float
    heading_x: float
    heading_y: float


class Poses(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.last = store.table(LastPose)
        self._samplers: list[weakref.WeakMethod[Callable[[Store, float], None]]] = []
        store.feature(Observers).callbacks.append(self._before_tick)

    def watch(self, sampler: Callable[[Store, float], None]) -> None:
        """Call a method as each tick begins, for as long as the game keeps its object."""
        self._samplers.append(weakref.WeakMethod(sampler))

    def _before_tick(self, dt: float) -> None:
        for reference in list(self._samplers):
            if (sampler := reference()) is None:
                self._samplers.remove(reference)
            else:
                sampler(self.store, dt)  # It must still see who was teleported.
        _remember(self.store.row_count, self.store.units.rows, self.last.rows)

    def at(self, rows: Ints, alpha: float) -> Points:
        """For each row: x, y and the heading's unit vector, `alpha` of the way through the tick."""
        poses = np.empty((len(rows), 4))
        _blend(rows, self.store.units.rows, self.last.rows, alpha, poses)
        return poses


@kernel
def _remember(count: int, units: Rows[Unit], lasts: Rows[LastPose]) -> None:
    for row in range(count):
        unit, last = units[row], lasts[row]
        last.x, last.y = unit.x, unit.y
        last.heading_x, last.heading_y = unit.heading_x, unit.heading_y
        unit.placed = False


@inlined
def pose_between(last: LastPose, unit: Unit, alpha: float) -> tuple[float, float, float, float]:
    """The heading turns the short way. A unit that was just placed has no past to come from."""
    if unit.placed or alpha == 1.0:
        return unit.x, unit.y, unit.heading_x, unit.heading_y
    x, y = last.x + alpha * (unit.x - last.x), last.y + alpha * (unit.y - last.y)
    cosine = last.heading_x * unit.heading_x + last.heading_y * unit.heading_y
    if cosine > _SMALL_TURN_COSINE:  # The chord is as good as the arc, and needs no trigonometry.
        heading_x = last.heading_x + alpha * (unit.heading_x - last.heading_x)
        heading_y = last.heading_y + alpha * (unit.heading_y - last.heading_y)
        scale = 1.0 / math.sqrt(heading_x * heading_x + heading_y * heading_y)
        return x, y, scale * heading_x, scale * heading_y
    sine = last.heading_x * unit.heading_y - last.heading_y * unit.heading_x
    angle = trig.atan2(last.heading_y, last.heading_x) + alpha * trig.atan2(sine, cosine)
    heading_y, heading_x = trig.sin_cos(angle)
    return x, y, heading_x, heading_y


@kernel
def _blend(
    rows: Ints, units: Rows[Unit], lasts: Rows[LastPose], alpha: float, poses: Points
) -> None:
    for place, row in enumerate(rows):
        x, y, heading_x, heading_y = pose_between(lasts[row], units[row], alpha)
        poses[place, 0], poses[place, 1] = x, y
        poses[place, 2], poses[place, 3] = heading_x, heading_y
