"""Runs the three movers. A unit's components choose exactly one of them."""

from ecs_movement._movers.advance import advance_units
from ecs_movement._movers.cruise import Seekers, cruise_units
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._store.columns import LINEAR, SEEK, TURNING, Detour, Origin, Unit, Velocities
from ecs_movement._store.compiled import kernel
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Ints, Rows, new_rows
from ecs_movement._store.store import Store
from ecs_movement._store.threads import spread

_UNITS_PER_THREAD = 25_000
_STEERED_PER_THREAD = 4_000  # Where many take the general loop.


class Movers(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._pool = store.feature(Polylines)
        self._velocities, self._detours = store.table(Velocities), store.table(Detour)
        self._courses, self._flights = store.table(Course), store.table(Flight)
        self._grains = dict.fromkeys((LINEAR, SEEK, TURNING), _UNITS_PER_THREAD)
        self._batch = new_rows(Seekers, 1)  # The first thread's.

    def move_linear(self, dt: float) -> None:
        if LINEAR in self.store.movers:
            self._move(LINEAR, dt)

    def move_seeking(self, dt: float) -> None:
        if SEEK in self.store.movers:
            self._move(SEEK, dt)

    def move_turning(self, dt: float) -> None:
        if TURNING in self.store.movers:
            self._move(TURNING, dt)

    def _move(self, mover: int, dt: float) -> None:
        store = self.store
        if store.wave and store.wave_rows is not None:
            count = _list_mover(store.wave_rows, mover, store.units.rows, store.scratch_rows)
            self._advance(store.scratch_rows[:count], dt)
        else:
            spread(self._cruise, store.row_count, self._grains[mover], mover, dt)
        store.moved = True

    def _cruise(self, start: int, stop: int, mover: int, dt: float) -> None:
        store, rest = self.store, self.store.scratch_rows
        batch = new_rows(Seekers, 1) if start else self._batch
        end = cruise_units(
            start, stop, mover, dt, store.units.rows, store.commands.rows, rest, batch
        )
        if stop > _STEERED_PER_THREAD and not start:
            self._grains[mover] = _STEERED_PER_THREAD if 4 * end > stop else _UNITS_PER_THREAD
        if end > start:
            self._advance(rest[start:end], dt)

    def _advance(self, rows: Ints, dt: float) -> None:
        store = self.store
        advance_units(
            rows,
            dt,
            store.units.rows,
            store.commands.rows,
            self._velocities.rows,
            self._detours.rows,
            store.signals.rows,
            self._courses.rows,
            self._flights.rows,
            self._pool.vertices.rows,
        )


@kernel
def _list_mover(rows: Ints, mover: int, units: Rows[Unit], listed: Ints) -> int:
    count = 0
    for row in rows:
        listed[count] = row
        count += units[row].mover == mover
    return count


def note_origins(store: Store, rows: Ints) -> None:
    if len(rows):
        _note_origins(rows, store.units.rows, store.table(Origin).rows)


@kernel
def _note_origins(rows: Ints, units: Rows[Unit], origins: Rows[Origin]) -> None:
    for row in rows:
        origins[row].x, origins[row].y = units[row].x, units[row].y
