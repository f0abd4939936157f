"""Measures the velocity of units with no Speed, for those who follow or avoid them."""

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Record, Rows, saved
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import Unit


class Sighting(Record, saved_as="sighting"):
    """Where the unit was when the last tick began."""

    x: float = saved()
    y: float = saved()
    seen: bool = saved()


class GameMoved(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._members = RowSet()
        self._sightings = store.table(Sighting)

    def add(self, row: int) -> None:
        self._members.add(row)
        self._sightings.fields.seen[row] = False

    def discard(self, row: int) -> None:
        self._members.discard(row)
        units = self.store.table(Unit).fields
        if units.speed[row] == 0.0:  # What was measured is no momentum.
            units.vx[row] = units.vy[row] = 0.0

    def measure(self, dt: float) -> None:
        if self._members:
            _measure(self._members.rows, self.store.table(Unit).rows, self._sightings.rows, dt)


@kernel
def _measure(rows: Ints, units: Rows[Unit], sightings: Rows[Sighting], dt: float) -> None:
    for row in rows:
        unit, last = units[row], sightings[row]
        if last.seen and dt > 1e-12:
            unit.vx, unit.vy = (unit.x - last.x) / dt, (unit.y - last.y) / dt
        elif not last.seen:
            unit.vx = unit.vy = 0.0
        unit.speed = 0.0  # A Speed that comes back after a tick starts from rest.
        last.x, last.y, last.seen = unit.x, unit.y, True
