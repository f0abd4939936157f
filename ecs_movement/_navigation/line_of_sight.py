"""Whether a chaser that must see its prey does."""

from ecs_movement._navigation.navigator import terrain_of
from ecs_movement._navigation.queries import is_map, sees
from ecs_movement._navigation.tables import PathState
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._store.columns import NOBODY, Unit
from ecs_movement._store.compiled import kernel
from ecs_movement._store.records import Ints, Rows
from ecs_movement._store.references import Reference, placed_row


def check_sight(chases: Chases, dt: float) -> None:
    if chases.any_need_sight and chases.chasers:
        store = chases.store
        tables = store.rows_of((Unit, Chase, PathState))
        _check_sight(terrain_of(store), chases.chasers.rows, chases.prey.table.rows, *tables)


@kernel
def _check_sight(
    terrain: Terrain,
    rows: Ints,
    preys: Rows[Reference],
    units: Rows[Unit],
    chases: Rows[Chase],
    paths: Rows[PathState],
) -> None:
    for row in rows:
        unit, chase, prey_row = units[row], chases[row], placed_row(preys[row], units)
        hidden = chase.needs_sight and prey_row != NOBODY and is_map(terrain)
        if hidden:
            prey = units[prey_row]
            hidden = not sees(terrain, unit.x, unit.y, prey.x, prey.y, 0.0)
        if hidden != chase.hidden:
            chase.hidden, paths[row].must_look = hidden, is_map(terrain)
