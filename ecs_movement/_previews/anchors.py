"""The speed to count on for an anchor. Its pace in this tick may be only a wait for stragglers."""

import math

from ecs_movement._formations.group_limits import is_held_back
from ecs_movement._formations.membership import Membership
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Rows, new_rows
from ecs_movement._maps.terrain import OwnTerrain, share_at
from ecs_movement._maps.world_map import has_map, view_of_tick
from ecs_movement._movers.abilities import is_on_duty
from ecs_movement._movers.tables import FullSpeed
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._walls.view import MapView

_NO_TERRAIN = new_rows(OwnTerrain, 0), new_rows(FullSpeed, 0)


def usual_pace(store: Store, row: int) -> float:
    """Its slowest member's speed, on the ground where it stands. inf if it waits for nobody."""
    membership, units = store.features.get(Membership), store.table(Unit).rows
    if membership is None or row not in membership.leading:
        return math.inf
    if not is_held_back(units[row], membership.anchors.rows[row]):
        return math.inf
    on_terrain = FullSpeed in store.tables and has_map(store)
    terrain = store.rows_of((OwnTerrain, FullSpeed)) if on_terrain else _NO_TERRAIN
    return _slowest(view_of_tick(store), row, membership.roster_at(row).rows(), units, *terrain)


@kernel
def _slowest(
    view: MapView,
    row: int,
    members: Ints,
    units: Rows[Unit],
    terrains: Rows[OwnTerrain],
    speeds: Rows[FullSpeed],
) -> float:
    slowest = math.inf
    for at in members:
        speed = units[at].top_speed
        if len(terrains) and terrains[at].terrain_class:
            share = share_at(view, terrains[at].terrain_class, units[row].x, units[row].y)
            speed = share * speeds[at].forwards
        if is_on_duty(units[at]) and speed > 0.0:
            slowest = min(slowest, speed)
    return slowest
