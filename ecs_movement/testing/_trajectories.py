"""Recording where units went."""

import os
from dataclasses import dataclass

import esper
import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in
from ecs_movement._kernels.records import Floats, Ints, Points
from ecs_movement._store.selection import Entities, entity_list, rows_having
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store
from ecs_movement.testing._running import tick_lengths

_MOST_SAMPLES = 50_000_000  # Ticks times entities.
_picture_side = integer_in(64, 4096, "from 64 to 4,096 pixels")


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Samples from before the first tick and after each one. A deleted entity's are NaN."""

    entities: Ints
    times: Floats
    positions: NDArray[np.float64]
    """Of shape (samples, entities, 2)."""
    headings: NDArray[np.float64]
    """Of shape (samples, entities). With no Heading, it is the way of travel."""

    def path(self, entity: int) -> Points:
        """One entity's positions, of shape (samples, 2)."""
        places = np.flatnonzero(self.entities == entity)
        if not len(places):
            raise ValueError(f"entity {entity!r} was not recorded")
        return self.positions[:, places[0]]

    @property
    def speeds(self) -> NDArray[np.float64]:
        """Each tick's displacement over its length, of shape (samples - 1, entities)."""
        steps = np.linalg.norm(np.diff(self.positions, axis=0), axis=2)
        speeds: NDArray[np.float64] = steps / np.diff(self.times)[:, None]
        return speeds

    def plot(self, file: str | os.PathLike[str], *, size: int = 800) -> None:
        """Draw the paths to a square PNG: a ring at the start, a dot a second, then an arrow.

        The current world's walls are drawn under them.
        """
        from ecs_movement.testing._plot import plot_paths  # Pillow is slow to import.

        size = _picture_side("plot size", size)
        plot_paths(self.times, self.positions, self.headings, size).save(file, "PNG")


def record(seconds: float, entities: Entities | None = None, *, dt: float = 1 / 60) -> Trajectories:
    """Run for `seconds`, sampling these entities, or all the units that there are now."""
    store = synced_store()
    if entities is None:
        rows = store.rows_with(Position)
        rows = rows[~store.table(Unit).array["hidden"][rows]]
    else:
        rows = rows_having("record", store, entity_list("record entities", entities), Position)
    ids = store.identities.array["entity"][rows]
    ticks = [0.0, *tick_lengths(seconds, dt)]
    if len(ticks) * len(rows) > _MOST_SAMPLES:
        raise ValueError(f"{len(ticks)} ticks of {len(rows)} entities is over {_MOST_SAMPLES:,}")

    poses = np.full((len(ticks), len(rows), 3), np.nan)
    for sample, tick in enumerate(ticks):
        if sample:
            esper.process(tick)
        if synced_store() is store:
            alive = store.identities.array["entity"][rows] == ids
            units = store.table(Unit).array[rows[alive]]
            angles = np.arctan2(units["heading_y"], units["heading_x"])
            poses[sample, alive] = np.column_stack([units["x"], units["y"], angles])
    return Trajectories(ids, np.cumsum(ticks), poses[..., :2], poses[..., 2])
