"""The fast path of `move`, for many units whose order is already a MoveTarget to a point.

Their component types do not change, so this skips the store's sync and writes the rows itself. Each
unit still gets a new MoveTarget, as the game may have kept the old one.
"""

from itertools import repeat

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Floats, Ints, Points, Rows
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._orders.target import MoveTarget
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.identity import NOBODY, Identity
from ecs_movement._store.store import Store
from ecs_movement._units.columns import POINT, Signal, Unit


def retarget(store: Store, entities: list[int], points: Points, radii: Floats) -> Flags:
    """Returns which entities got their order. The store must have been synced."""
    done = np.zeros(len(entities), np.bool_)
    components_of = store.link.tables_for_swapping()
    if store.faults:
        return done
    rows = np.fromiter(map(store.row_of.get, entities, repeat(NOBODY)), np.int64, len(entities))
    tables = store.table(Unit).rows, store.table(Signal).rows, store.identities.rows
    _write_goals(rows, points, radii, KIND_BITS[Loiter] | KIND_BITS[AttackRun], *tables, done)

    rows, held_at, new = rows[done], store.held, MoveTarget.__new__
    columns = store.identities.array["entity"][rows].tolist(), rows.tolist(), radii[done].tolist()
    for entity, row, radius, x, y in zip(*columns, *points[done].T.tolist(), strict=True):
        held, target = held_at[row], new(MoveTarget)
        old = held[MoveTarget]
        if old._others is None:
            old._store = None
        else:
            old._unshare(store, row)
        target._store = store
        target._row = row
        target._x = x
        target._y = y
        target._radius = radius
        target._others = target._heading = target._entity = None
        target._lead = target._stay = target._sight = False
        held[MoveTarget] = components_of[entity][MoveTarget] = target
    store.revision += 1
    return done


@kernel
def _write_goals(
    rows: Ints,
    points: Points,
    radii: Floats,
    patterns: int,
    units: Rows[Unit],
    signals: Rows[Signal],
    identities: Rows[Identity],
    done: Flags,
) -> None:
    """All that removing one MoveTarget and adding another would write."""
    for place, row in enumerate(rows):
        if row != NOBODY and units[row].order == POINT and not identities[row].kinds & patterns:
            unit, done[place] = units[row], True
            unit.goal_x, unit.goal_y = points[place, 0], points[place, 1]
            unit.goal_radius, unit.braking_room, unit.follows = radii[place], 0.0, 0
            unit.has_goal_heading = unit.hold = signals[row].reached = False
            signals[row].passes = 0
