"""Where to draw a unit between one tick and the next."""

import weakref
from collections.abc import Callable

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows
from ecs_movement._poses.facing import Gaze
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.observers import Observers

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
        self.last, self.gazes = store.table(LastPose), store.table(Gaze)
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
        _remember(self.store.row_count, self.store.table(Unit).rows, self.last.rows)

    def guess_last(self, dt: float) -> None:
        """Work out the last poses from velocities, for a first call that finds none recorded."""
        units, last = self.store.table(Unit).array, self.last.array
        last["x"], last["y"] = units["x"] - dt * units["vx"], units["y"] - dt * units["vy"]
        last["heading_x"], last["heading_y"] = units["heading_x"], units["heading_y"]
        units["placed"] = False

    def at(self, rows: Ints, alpha: float, *, facing: bool) -> Points:
        """For each row: x, y and a unit vector, `alpha` of the way through the tick.

        That is the heading or, with `facing`, the Facing of a unit that has one.
        """
        units, poses = self.store.table(Unit).rows, np.empty((len(rows), 4))
        _blend(rows, units, self.last.rows, self.gazes.rows, facing, alpha, poses)
        return poses


@kernel
def _remember(count: int, units: Rows[Unit], lasts: Rows[LastPose]) -> None:
    for row in range(count):
        unit, last = units[row], lasts[row]
        last.x, last.y = unit.x, unit.y
        last.heading_x, last.heading_y = unit.heading_x, unit.heading_y
        unit.placed = False


@inlined
def pose_between(
    last: LastPose, unit: Unit, gaze: Gaze, facing: bool, alpha: float
) -> tuple[float, float, float, float]:
    """The position and direction `alpha` through the tick. A teleport is not blended."""
    from_x, from_y, to_x, to_y = last.heading_x, last.heading_y, unit.heading_x, unit.heading_y
    if facing and gaze.mode:
        from_x, from_y, to_x, to_y = gaze.last_x, gaze.last_y, gaze.x, gaze.y
    if unit.placed or alpha == 1.0:
        return unit.x, unit.y, to_x, to_y
    x, y = last.x + alpha * (unit.x - last.x), last.y + alpha * (unit.y - last.y)
    cosine = from_x * to_x + from_y * to_y
    if cosine > _SMALL_TURN_COSINE:  # The chord is as good as the arc, and needs no trigonometry.
        to_x, to_y = from_x + alpha * (to_x - from_x), from_y + alpha * (to_y - from_y)
        scale = 1.0 / length(to_x, to_y)
        return x, y, scale * to_x, scale * to_y
    turn = trig.atan2(from_x * to_y - from_y * to_x, cosine)  # The short way.
    to_y, to_x = trig.sin_cos(trig.atan2(from_y, from_x) + alpha * turn)
    return x, y, to_x, to_y


@kernel
def _blend(
    rows: Ints,
    units: Rows[Unit],
    lasts: Rows[LastPose],
    gazes: Rows[Gaze],
    facing: bool,
    alpha: float,
    poses: Points,
) -> None:
    for place, row in enumerate(rows):
        x, y, heading_x, heading_y = pose_between(lasts[row], units[row], gazes[row], facing, alpha)
        poses[place, 0], poses[place, 1] = x, y
        poses[place, 2], poses[place, 3] = heading_x, heading_y
