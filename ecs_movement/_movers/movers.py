"""Runs the three movers. A unit's components choose exactly one of them."""

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._kernels.threads import spread, spread_rows
from ecs_movement._movers.advance import advance_units
from ecs_movement._movers.cruise import BLOCK, cruise_units
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Controls, Course, Flight
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import (
    LINEAR,
    SEEK,
    TURNING,
    Command,
    Detour,
    Origin,
    Signal,
    Unit,
    Velocities,
)
from ecs_movement._units.tiers import Tiers

_BLOCKS_PER_THREAD = 1_000
_OTHERS_PER_THREAD = 500
_COPIES_PER_THREAD = 5_000


class Movers(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._census, self._tiers = store.feature(Census), store.feature(Tiers)
        self._pool = store.feature(Polylines)
        self._units, self._commands = store.table(Unit), store.table(Command)
        self._velocities, self._detours = store.table(Velocities), store.table(Detour)
        self._courses, self._flights = store.table(Course), store.table(Flight)

    def move_linear(self, dt: float) -> None:
        if LINEAR in self._census.movers:
            self._move(LINEAR, dt)

    def move_seeking(self, dt: float) -> None:
        if SEEK in self._census.movers:
            self._move(SEEK, dt)

    def move_turning(self, dt: float) -> None:
        if TURNING in self._census.movers:
            self._move(TURNING, dt)

    def _move(self, mover: int, dt: float) -> None:
        store, tiers = self.store, self._tiers
        if tiers.moving and tiers.anchors is not None:
            count = _list_mover(tiers.anchors, mover, self._units.rows, store.scratch_rows)
            if count:
                self._advance(store.scratch_rows[:count], dt)
        else:
            self._cruise(mover, dt)
        self._census.moved = True

    def _cruise(self, mover: int, dt: float) -> None:
        count, remaining = self.store.row_count, self.store.scratch_flags
        units, commands = self._units.rows, self._commands.rows
        blocks = -(-count // BLOCK)
        if spread(cruise_units, blocks, _BLOCKS_PER_THREAD, mover, dt, units, commands, remaining):
            self._advance(remaining[:count].nonzero()[0], dt)

    def _advance(self, rows: Ints, dt: float) -> None:
        spread_rows(
            advance_units,
            rows,
            _OTHERS_PER_THREAD,
            dt,
            self._units.rows,
            self._commands.rows,
            self._velocities.rows,
            self._detours.rows,
            self.store.table(Signal).rows,
            self._courses.rows,
            self.store.table(Controls).rows,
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
        spread_rows(_note_origins, rows, _COPIES_PER_THREAD, *store.rows_of((Unit, Origin)))


@kernel
def _note_origins(rows: Ints, units: Rows[Unit], origins: Rows[Origin]) -> None:
    for row in rows:
        origins[row].x, origins[row].y = units[row].x, units[row].y
