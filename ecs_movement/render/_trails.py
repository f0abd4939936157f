"""Where units have lately been."""

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints
from ecs_movement._movers.limits import Speed
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit

_SAMPLES = 64


class Trail:
    """Samples some units by the world's own clock, so that a trail waits while a game is paused."""

    def __init__(self) -> None:
        self._entities = np.empty(0, np.int64)
        self._points = np.empty((_SAMPLES, 0, 2), np.float32)
        self._due_in = 0.0

    def points(self, store: Store, rows: Ints) -> NDArray[np.float32]:
        """Of shape (samples, rows, 2), oldest first, and NaN where unknown.

        The rows must be by ascending entity. A teleport wipes a trail.
        """
        entities = store.identities.array["entity"][rows]
        if not np.array_equal(entities, self._entities):
            points = np.full((_SAMPLES, len(rows), 2), np.nan, np.float32)
            _, now, before = np.intersect1d(entities, self._entities, True, return_indices=True)
            points[:, now] = self._points[:, before]
            self._entities, self._points = entities, points
        has_speed = store.identities.array["kinds"][rows] & KIND_BITS[Speed] != 0
        self._points[:, store.table(Unit).array["placed"][rows] & has_speed] = np.nan
        return self._points

    def extend(self, store: Store, rows: Ints, seconds: float, dt: float) -> None:
        points, interval = self.points(store, rows), seconds / _SAMPLES
        if self._due_in <= 0.0 and dt > 0.0:
            # A tick longer than the interval fills several samples, to keep the length in time.
            count = min(int(-self._due_in / interval) + 1, _SAMPLES)
            points[:-count] = points[count:]
            units = store.table(Unit).array
            points[-count:, :, 0], points[-count:, :, 1] = units["x"][rows], units["y"][rows]
            self._due_in %= interval
            self._due_in = self._due_in or interval
        self._due_in -= dt
