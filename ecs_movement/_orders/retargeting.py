"""The fast path of `move`, for many units that have no order, or a MoveTarget to a point.

The types of the latter do not change, so this skips the store's sync and writes their rows itself.
Each still gets a new MoveTarget, as the game may have kept the old one.
"""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Floats, Ints, Points, Rows
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._orders.target import MoveTarget
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS
from ecs_movement._store.identity import NOBODY, Identity
from ecs_movement._store.store import Store
from ecs_movement._units.columns import POINT, Signal, Unit


def retarget(store: Store, entities: list[int], points: Points, radii: Floats) -> Flags:
    """Returns which entities got their order. The store must be synced before and after."""
    done = np.zeros(len(entities), np.bool_)
    components_of = store.link.tables_for_swapping()
    if store.faults:
        return done
    rows = np.fromiter(map(store.row_of.get, entities, repeat(NOBODY)), np.int64, len(entities))
    tables = store.table(Unit).rows, store.table(Signal).rows, store.identities.rows
    patterns, identities = KIND_BITS[Loiter] | KIND_BITS[AttackRun], store.identities.array
    _write_goals(rows, points, radii, patterns, *tables, done)

    held_at, targets = store.held, _targets(points[done], radii[done])
    owners = identities["entity"][rows[done]].tolist()
    for entity, row, target in zip(owners, rows[done].tolist(), targets, strict=True):
        held = held_at[row]
        old = held[MoveTarget]
        if old._others is None:
            old._store = None
        else:
            old._unshare(store, row)
        target._store, target._row = store, row
        held[MoveTarget] = components_of[entity][MoveTarget] = target
    store.revision += 1
    if done.all():
        return done

    orders = sum(map(KIND_BITS.__getitem__, ORDER_KINDS))  # integers
    idle = (rows != NOBODY) & (identities["kinds"][rows] & (orders | patterns) == 0)
    owners = identities["entity"][rows[idle]].tolist()
    store.link.add_orders(MoveTarget, owners, _targets(points[idle], radii[idle]))
    done |= idle
    return done


def _targets(points: Points, radii: Floats) -> Iterator[MoveTarget]:
    """What the constructor makes, without checking again what `move` has checked."""
    new = MoveTarget.__new__
    for x, y, radius in zip(*points.T.tolist(), radii.tolist(), strict=True):
        target = new(MoveTarget)
        target._x, target._y, target._radius = x, y, radius
        target._store = target._others = target._heading = target._entity = None
        target._lead = target._stay = target._sight = False
        yield target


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
