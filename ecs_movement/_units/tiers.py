"""Units move in tiers: formations' anchors first, outermost to innermost, and then all the rest.

That lets a member follow where its slot really went in the same tick.
"""

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit


class Tiers(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.moving = 0  # The `Unit.tier` whose turn it is.
        self.anchors: Ints | None = None  # That tier's rows, while anchors move. None if none has.
        self._listed: dict[tuple[int, int], tuple[Ints, Ints]] = {}

    def begin(self, tier: int) -> None:
        self.moving = tier
        self._listed.clear()

    def due(self, rows: Ints) -> Ints:
        """Those of these rows that are in the tier that is moving. Change neither array."""
        if self.anchors is None or not len(rows):
            return rows
        if (key := (id(rows), self.store.revision)) not in self._listed:
            due = np.empty(len(rows), np.int64)
            count = _list_tier(rows, self.moving, self.store.table(Unit).rows, due)
            self._listed[key] = rows, due[:count]  # Keeping `rows` keeps its id from being reused.
        return self._listed[key][1]


@kernel
def _list_tier(rows: Ints, tier: int, units: Rows[Unit], listed: Ints) -> int:
    count = 0
    for row in rows:
        listed[count] = row
        count += units[row].tier == tier
    return count
