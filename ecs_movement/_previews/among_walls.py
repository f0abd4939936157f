"""Rehearses a body's order among walls, tick by tick. Its rows are then put back as they were."""

import math
from typing import Any

import numpy as np

from ecs_movement._checks import SMALLEST
from ecs_movement._crowd.tables import NEIGHBOURS, Agent, Summary, crowd_tables
from ecs_movement._formations.marching import Marching
from ecs_movement._formations.tables import Anchor
from ecs_movement._kernels.records import Ints, Points, new_rows
from ecs_movement._maps.terrain import OwnTerrain, TerrainClasses, share_at
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.abilities import is_nimble
from ecs_movement._movers.forecast import keep_velocity
from ecs_movement._movers.polylines import Polylines
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.tables import NO_REQUEST, PathState, forget
from ecs_movement._navigation.travellers import Transit, note_travellers
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.order import start_orders
from ecs_movement._orders.progress import Progress
from ecs_movement._orders.route import Skipping
from ecs_movement._previews.anchors import usual_pace
from ecs_movement._search.flow_field import MOST_STEPS
from ecs_movement._search.graphs import Graphs
from ecs_movement._solo.rehearsal import GLIMPSE
from ecs_movement._solo.tables import (
    ARRIVED,
    ASKING,
    AT_LINK,
    WALKED_RECORDS,
    WALKING,
    Snapshot,
    Walker,
)
from ecs_movement._solo.walking import walk, walk_in
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table
from ecs_movement._units.bends import NO_BENDS
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    POINT,
    WAITING,
    Collider,
    Holdup,
    Lane,
    Signal,
    Unit,
    keeps_station,
)

_MOST_STEPS = 200_000
_MOST_SEARCHES = 64  # For each leg.
_RECORDS = tuple({*WALKED_RECORDS, Chase, Progress, Skipping})
_NO_CROWD = new_rows(Agent, 0), np.zeros((0, NEIGHBOURS), np.int64), new_rows(Summary, 1)
_NOBODY_WALKS = np.zeros(0, np.bool_)


@uninterrupted
def rehearse(
    store: Store, row: int, prey: int, legs: int, tick: float, points: Points
) -> tuple[int, float]:
    """Fill in the way, for so many legs at most. Returns the number of points, and seconds or inf.

    `prey` is a row, or NOBODY.
    """
    rows, pool = np.array([row], np.int64), store.feature(Polylines)
    if Marching in store.features:
        store.feature(Marching).find_common_ground(0.0)
    snapshots = [Snapshot(store, _RECORDS, rows)]
    # A search may move the polylines in the pool, which keeps these copies' places true.
    holders: list[Table[Any]] = [Table(Course, 1), Table(PathState, 1)]
    for holder in holders:
        holder.bytes[0] = store.table(holder.record).bytes[row]
    pool.holders += holders
    try:
        if prey != NOBODY:
            snapshots.append(Snapshot(store, [Unit], np.array([prey])))
            keep_velocity(store.table(Unit).rows[prey])
        walkers = np.asarray(new_rows(Walker, 1))
        _set_off(store, rows, prey != NOBODY, walkers[0])
        walkers["legs_left"], walkers["tick"] = legs, tick
        points[0] = store.table(Unit).fields.x[row], store.table(Unit).fields.y[row]
        _play(store, rows, walkers, points, legs)
    finally:
        del pool.holders[-len(holders) :]
        for snapshot in snapshots:
            snapshot.put_back()
        for holder in holders:
            store.table(holder.record).bytes[row] = holder.bytes[0]
    walker = walkers[0]
    return int(walker["count"]), float(walker["time"]) if walker["state"] == ARRIVED else math.inf


def _set_off(store: Store, rows: Ints, chases: bool, walker: Any) -> None:
    """Make the unit's rows what they would be in its next tick, if it were alone."""
    row, world_map = int(rows[0]), store.feature(WorldMap)
    unit, path = store.table(Unit).rows[row], store.table(PathState).rows[row]
    for record in (Progress, Holdup, Signal, Lane):
        store.table(record).erase(rows)
    if chases:
        unit.order = FOLLOW
    elif keeps_station(unit):
        unit.order, unit.braking_room = POINT, 0.0
    elif unit.order == WAITING:
        start_orders(store, rows)
    if store.feature(Navigator).is_edited or path.stale or path.request != NO_REQUEST:
        forget(path)
    if links := world_map.links:
        note_travellers(links, rows, store.table(PathState).rows, rows)
    unit.awaits_members, unit.speed_cap = False, usual_pace(store, row)

    walker["row"], walker["place"], walker["rehearses"], walker["count"] = row, NOBODY, True, 1
    walker["until"] = GLIMPSE if unit.order == DRIVE else math.inf
    walker["steps_left"] = _MOST_STEPS
    if unit.top_speed < SMALLEST:
        unit.top_speed = 100.0  # The order waits, but its way is still known.
    elif unit.speed_cap < math.inf and (common := store.table(Collider).fields.terrain_class[row]):
        # An anchor keeps its members' pace on any ground, within any Speed that the game set.
        share = share_at(world_map.view, common, unit.x, unit.y)
        walker["terrain_class"], walker["forwards"] = common, unit.speed_cap / share
        own = store.table(FullSpeed).fields.forwards[row]
        unit.speed_cap = math.inf if own == store.table(Anchor).fields.fitted_speed[row] else own
    elif row in store.feature(TerrainClasses).members:
        walker["terrain_class"] = store.table(OwnTerrain).fields.terrain_class[row]
        walker["forwards"], walker["backwards"] = store.table(FullSpeed).array[row].item()


def _play(store: Store, rows: Ints, walkers: Any, points: Points, legs: int) -> None:
    world_map, walker, planner = store.feature(WorldMap), walkers[0], None
    crowd, spent = crowd_tables(store, *_NO_CROWD), store.table(Transit).fields.seconds[rows[0]]
    for _ in range(_MOST_SEARCHES * legs):
        played = walk_in(store, crowd, _NOBODY_WALKS, NO_BENDS, points)
        played = played._replace(navigation=played.navigation._replace(ways=world_map.ways))
        walk(0, 1, world_map.view, played, rows, walkers)
        if walker["state"] == ASKING:
            tables = store.feature(Polylines), store.table(Unit), store.table(PathState)
            planner = planner or Planner(world_map, store.feature(Navigator).scratch, *tables)
            planner.begin_tick(MOST_STEPS)
            planner.work(rows, store.feature(Graphs).build)
        elif walker["state"] == AT_LINK:
            unit, path = store.table(Unit).rows[rows[0]], store.table(PathState).rows[rows[0]]
            duration = np.asarray(world_map.ways)["duration"][path.link - 1]
            walker["time"], spent = walker["time"] + max(duration - spent, 0.0), 0.0
            if is_nimble(unit):  # It landed there, but for rounding.
                points[walker["count"] - 1] = path.link_x, path.link_y
            unit.x, unit.y = path.far_x, path.far_y
            count = min(walker["count"] + 1, len(points))
            points[count - 1], walker["count"], walker["keeps_point"] = (
                (unit.x, unit.y),
                count,
                True,
            )
            walker["state"] = WALKING
            forget(path)
            store.table(Progress).erase(rows)
        else:
            return
