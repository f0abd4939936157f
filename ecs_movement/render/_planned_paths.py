"""The overlay's paths. Planning one takes a while among walls, so many units take turns."""

import numpy as np

from ecs_movement._kernels.records import Ints, Points
from ecs_movement._orders.order import order_at
from ecs_movement._previews.forecast import planned_path
from ecs_movement._store.store import Store

_PLANS_A_FRAME = 24  # Beside those of new orders.


class PlannedPaths:
    def __init__(self) -> None:
        # By entity, the oldest first: the order that a path is for, and what is left of the path.
        self._kept: dict[int, tuple[object, Points]] = {}

    def of(self, store: Store, rows: Ints, at: Points) -> list[Points]:
        """A path for each row, whose unit is at that point."""
        entities = store.identities.array["entity"][rows].tolist()
        shown = set(entities)
        kept = [item for item in self._kept.items() if item[0] in shown]
        self._kept = dict(kept[_PLANS_A_FRAME:])
        for entity, row, point in zip(entities, rows.tolist(), at, strict=True):
            order, path = self._kept.get(entity, (None, None))
            if path is None or order is not order_at(store, row):
                self._kept[entity] = order_at(store, row), planned_path(entity)
            else:
                self._kept[entity] = order, _from(point, path)
        return [self._kept[entity][1] for entity in entities]


def _from(point: Points, path: Points) -> Points:
    """Drop the corners that a unit has walked past."""
    first = 1
    while first < len(path) - 1 and np.dot(point - path[first], path[first] - path[first - 1]) >= 0:
        first += 1
    return np.concatenate([point[None], path[first:]])
