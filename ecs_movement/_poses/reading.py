"""Reading many units at once. Each function gives them in the order asked.

An `alpha` under 1 blends the last two ticks as the renderer does: pass `FixedStep.alpha`.
"""

import math

import numpy as np

from ecs_movement._checks import fraction
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Rows
from ecs_movement._poses.blending import Poses
from ecs_movement._poses.facing import Facing, Gaze
from ecs_movement._store.selection import Entities, rows_named
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Heading, Position
from ecs_movement._units.world import current_world, synced_store

_POSITION, _HEADING, _VELOCITY = range(3)


def positions(entities: Entities, *, alpha: float = 1.0) -> Points:
    """An (n, 2) array, `alpha` through the last tick. A ValueError if one has no Position."""
    store, alpha = synced_store(), fraction("positions alpha", alpha)
    rows = rows_named("positions", store, entities, Position)
    if alpha == 1.0:
        return _pairs(store, rows, _POSITION)
    return _poses(store).at(rows, alpha, facing=False)[:, :2].copy()


def velocities(entities: Entities) -> Points:
    """An (n, 2) array. For a unit that the game moves, or that is Attached, it is measured."""
    store = synced_store()
    return _pairs(store, rows_named("velocities", store, entities, Position), _VELOCITY)


def headings(entities: Entities, *, alpha: float = 1.0) -> Floats:
    """An array of angles, `alpha` through the last tick. A ValueError if one has no Heading."""
    store, alpha = synced_store(), fraction("headings alpha", alpha)
    rows = rows_named("headings", store, entities, Heading)
    if alpha == 1.0:
        return _angles(_pairs(store, rows, _HEADING))
    return _angles(_poses(store).at(rows, alpha, facing=False)[:, 2:])


def facings(entities: Entities, *, alpha: float = 1.0) -> Floats:
    """Like `headings`, but a unit with a Facing gives that. A ValueError if one has neither."""
    store, alpha = synced_store(), fraction("facings alpha", alpha)
    rows = rows_named("facings", store, entities, Facing, Heading)
    if alpha < 1.0:
        return _angles(_poses(store).at(rows, alpha, facing=True)[:, 2:])
    vectors, gazes = _pairs(store, rows, _HEADING), store.table(Gaze).array
    looking = gazes["mode"][rows] > 0
    for axis, name in enumerate("xy"):
        vectors[looking, axis] = gazes[name][rows[looking]]
    return _angles(vectors)


def _poses(store: Store) -> Poses:
    if Poses not in store.features:
        store.feature(Poses).guess_last(current_world().dt)
    return store.feature(Poses)


def _angles(vectors: Points) -> Floats:
    angles = trig.angles_of(vectors)
    angles[angles == -math.pi] = math.pi
    return angles


def _pairs(store: Store, rows: Ints, which: int) -> Points:
    pairs = np.empty((len(rows), 2))
    _gather(rows, store.table(Unit).rows, which, pairs)
    return pairs


@kernel
def _gather(rows: Ints, units: Rows[Unit], which: int, pairs: Points) -> None:
    for place, row in enumerate(rows):
        unit = units[row]
        choices = (unit.x, unit.y), (unit.heading_x, unit.heading_y), (unit.vx, unit.vy)
        pairs[place, 0], pairs[place, 1] = choices[which]
