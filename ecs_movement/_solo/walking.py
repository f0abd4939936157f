"""One unit's ticks among walls, by the kernels of the real phases, with the crowd left out.

A walk stops when its unit needs a search, which only Python can run, and is then called again.
"""

import math

import numpy as np

from ecs_movement._crowd.agents import means_to_touch, share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import CrowdTables, gears_of
from ecs_movement._crowd.veering import go_together
from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Flags, Ints, Points, Rows
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.abilities import can_pivot, is_nimble, turns_at_once
from ecs_movement._movers.advance import advance_units
from ecs_movement._movers.curves import aim_along_curves
from ecs_movement._movers.motion import goal_distance
from ecs_movement._movers.tables import Controls
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.wanted_velocity import want
from ecs_movement._movers.waypoints import has_next_waypoint, keep_time
from ecs_movement._navigation.gears import shunt_among_walls
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.path_following import begin_paths, update_paths, write_detours
from ecs_movement._navigation.tables import DIRECT, LOST, ON_PATH
from ecs_movement._navigation.tuning import LOOK_INTERVAL
from ecs_movement._navigation.walls import stop_at_walls
from ecs_movement._orders.progress import progress_tables
from ecs_movement._orders.route import Skipping
from ecs_movement._solo.rehearsal import after_step, before_step
from ecs_movement._solo.tables import ASKING, ENDED, OBSTRUCTED, WALKING, Walk, Walker
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.bends import MOST_BENDS, Bends
from ecs_movement._units.columns import (
    AT_THE_END,
    FOLLOW,
    ON_TARGET,
    Collider,
    Command,
    Holdup,
    Unit,
)
from ecs_movement._walls.queries import detail_size, room_at, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

GRAZE = 0.9  # Of two radii. Bodies that come no nearer than this are left to the contacts.


def walk_in(
    store: Store, crowd: CrowdTables, walks: Flags, bends: Rows[Bends], points: Points
) -> Walk:
    """A search may replace the pool of polylines, so make this afresh after one."""
    navigation = store.feature(Navigator).tables()
    others = store.rows_of((Command, Controls, Skipping))
    obstacles = store.feature(WorldMap).obstacles.shapes()[0]
    words, asks = store.table(Holdup).array.view(np.int64), np.empty(store.capacity, np.bool_)
    rest = navigation.vertices, obstacles, words, asks, walks, bends, points
    return Walk._make([navigation, crowd, store.bundle(progress_tables), *others, *rest])


@inlined
def longest_step(view: MapView, collider: Collider) -> float:
    """In a tick that takes a body further than this, its aim runs out at each corner."""
    radius = solid_radius(collider)
    return LOOK_INTERVAL * detail_size(view, radius) if radius > 0.0 else math.inf


@kernel
def walk(
    start: int, stop: int, view: MapView, tables: Walk, rows: Ints, walkers: Rows[Walker]
) -> None:
    for index in range(start, stop):
        walker = walkers[index]
        while walker.state <= ASKING:
            _step(view, tables, rows[index : index + 1], walker)
            if walker.state == ASKING:
                break


@helper
def _step(view: MapView, tables: Walk, one: Ints, walker: Walker) -> None:
    row, navigation, crowd = walker.row, tables.navigation, tables.crowd
    units, courses, flights, signals = crowd.units, crowd.courses, crowd.flights, crowd.signals
    unit, path, holdup = units[row], navigation.paths[row], navigation.holdups[row]
    collider, origins, vertices = crowd.colliders[row], tables.progress.origins, tables.vertices
    fastest = max(cruise_speed(unit), abs(unit.speed), ON_TARGET)
    dt = min(walker.tick, longest_step(view, collider) / fastest)
    dt = max(dt, courses[row].pause if unit.speed == 0.0 else 0.0)
    dt = min(dt, walker.until - walker.time)

    if walker.state == WALKING:
        if walker.rehearses:
            before_step(view, tables, one, walker, dt)
        if courses[row].count:
            keep_time(one, dt, units, courses, vertices)
            aim_along_curves(one, units, courses, flights, signals, vertices)
        begin_paths(row, row + 1, navigation, True, tables.asks)
        holdup.path, holdup.wall = 0, False
    asks = path.obeys_map and update_paths(one, view, navigation, dt, tables.asks)
    if asks and walker.state == WALKING and (walker.rehearses or path.mode >= LOST):
        walker.state = ASKING
        return

    dt = min(_stride(view, tables, walker, dt), walker.until - walker.time)
    origin = origins[row]
    origin.x, origin.y = unit.x, unit.y
    if len(tables.bends):
        _note_bend(tables.bends[row], unit, walker, dt)
    write_detours(one, view, navigation, dt)
    commands, detours, velocities = tables.commands, navigation.detours, crowd.velocities
    unit.follows = 0
    if detours[row].active or not turns_at_once(unit):
        want(one, dt, units, commands, detours, courses, flights, velocities)
    if not can_pivot(unit):
        shunt_among_walls(view_to_plan(view, collider), gears_of(crowd), row, dt)
    controls = tables.controls
    advance_units(
        one, dt, units, commands, velocities, detours, signals, courses, controls, flights, vertices
    )
    stop_at_walls(one, view, navigation, origins, signals, commands, int(unit.tier), dt)

    walker.state, walker.time, walker.steps_left = WALKING, walker.time + dt, walker.steps_left - 1
    if walker.rehearses:
        after_step(view, tables, one, walker, dt)
    elif walker.place != NOBODY and _meets_a_body(tables, walker, dt):
        walker.state = OBSTRUCTED
    elif signals[row].reached:
        walker.state = ENDED
        courses[row].spare_time += walker.until - walker.time
    elif path.mode >= LOST or holdup.path == AT_THE_END:
        walker.state = ENDED
    is_over = walker.time >= walker.until * (1.0 - 1e-9) or walker.steps_left <= 0
    if is_over and walker.state == WALKING:
        walker.state = ENDED


@inlined
def _stride(view: MapView, tables: Walk, walker: Walker, dt: float) -> float:
    """How long a step to take: several of `dt` at once, where that changes nothing."""
    row, navigation = walker.row, tables.navigation
    unit, path, course = navigation.units[row], navigation.paths[row], navigation.courses[row]
    if not DIRECT <= path.mode <= ON_PATH or path.cut_short:
        return dt
    if not (
        path.unaided or is_nimble(unit)
    ):  # A look that came a tick late could send it another way.
        return dt
    goes_on = has_next_waypoint(unit, course)
    if path.unaided and not (walker.rehearses or goes_on):
        return math.inf
    gap, step = goal_distance(unit) - unit.goal_radius, cruise_speed(unit) * dt
    shows_corner = walker.rehearses and goes_on and path.unaided and is_nimble(unit)
    if shows_corner and 1e-6 * step < gap < step:
        return dt * gap / step

    dx, dy = path.aim_x - unit.x, path.aim_y - unit.y
    ahead = dx * unit.heading_x + dy * unit.heading_y
    is_steady = unit.speed == cruise_speed(unit) and ahead >= (1.0 - 1e-9) * length(dx, dy)
    if not is_steady or step == 0.0 or (unit.order == FOLLOW and unit.braking_room > 0.0):
        return dt
    run = 0.25 * (min(ahead, gap) - 0.5 * unit.speed * unit.speed / unit.braking)
    if view.weighted or walker.forwards > 0.0:
        run = min(run, 0.5 * LOOK_INTERVAL * view.cell)
    if not path.unaided or path.prey_shape or path.sight_range > 0.0:
        # Its next look is due by half the room that it then has, and the room may shrink.
        looked = length(unit.x - path.looked_x, unit.y - path.looked_y)
        run = min(run, (room_at(view, unit.x, unit.y) - path.radius) / 3.0 - looked)
    return dt * max(math.floor(min(run / step, 1e9)), 1)


@inlined
def _note_bend(bends: Bends, unit: Unit, walker: Walker, dt: float) -> None:
    """Note where a step begins, unless the bends so far have had their share of the tick."""
    if bends.count < min(MOST_BENDS * (walker.time + dt) / walker.until, MOST_BENDS):
        bends.time[bends.count] = walker.time / walker.until
        bends.x[bends.count], bends.y[bends.count] = unit.x, unit.y
        bends.count += 1


@helper
def _meets_a_body(tables: Walk, walker: Walker, dt: float) -> bool:
    """Whether the last step may have run into a neighbour, wherever that had got to by then."""
    crowd, origin = tables.crowd, tables.progress.origins[walker.row]
    agent, unit = crowd.agents[walker.place], crowd.units[walker.row]
    for slot in range(agent.count):
        other = crowd.agents[place_of(crowd.neighbours[walker.place, slot])]
        if means_to_touch(agent, other):
            continue
        vx, vy, reach = other.vx, other.vy, GRAZE * (agent.radius + other.radius)
        if not tables.walks[other.row]:
            vx, vy = _mean_velocity(crowd.units[other.row], other.x, other.y, walker.until)
        elif not (share_a_goal(agent, other) or go_together(agent, other, 1.0)):
            vx, vy, reach = 0.0, 0.0, reach + other.speed * walker.time  # It may turn any way.
        x, y = other.x + vx * walker.time, other.y + vy * walker.time
        from_x, from_y = origin.x - x + vx * dt, origin.y - y + vy * dt
        if nearest_approach(from_x, from_y, unit.x - x, unit.y - y) < reach:
            return True
    return False


@inlined
def _mean_velocity(unit: Unit, from_x: float, from_y: float, dt: float) -> tuple[float, float]:
    return (unit.x - from_x) / dt, (unit.y - from_y) / dt
