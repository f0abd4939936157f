"""Keeps ground bodies out of walls, whatever moved them."""

import math

from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._movers.tables import Waypoint
from ecs_movement._movers.waypoints import aim_at_waypoint, pass_waypoint
from ecs_movement._navigation.driving import ALIGNED
from ecs_movement._navigation.guide import Columns
from ecs_movement._navigation.patience import watch_progress
from ecs_movement._navigation.sight import LENIENCE, cast, slide
from ecs_movement._navigation.tables import (
    DIRECT,
    LEAVING,
    NOTHING,
    ON_PATH,
    RESTING,
    TRAPPED,
    Stride,
    Way,
    forget,
    obeys_map,
    solid_radius,
)
from ecs_movement._navigation.terrain import Terrain, grid_radius, to_grid, to_world
from ecs_movement._store.columns import (
    LINEAR,
    ON_TARGET,
    REACHED,
    ROUTE,
    TURNING,
    Bulk,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Points, Rows

_HEAD_ON = 0.25  # The sine of the angle past which a vehicle cannot scrape along a wall.


@kernel
def mark_starts(columns: Columns, count: int, edited: bool, grounded: Ints) -> int:
    """Note how the tick finds each unit. Lists those that obey the map, and returns how many."""
    found = 0
    for row in range(count):
        unit, stride, way = columns.units[row], columns.strides[row], columns.ways[row]
        obeys = obeys_map(unit, columns.bulks[row])
        if obeys or stride.grounded:
            near = columns.near_walls[row]
            near.first_x = near.first_y = near.first_gap = 0.0
            near.second_x = near.second_y = near.second_gap = 0.0
            columns.intents[row].detour = 0.0
        stride.grounded = obeys
        if obeys:
            stride.x, stride.y, stride.speed, stride.parking = unit.x, unit.y, unit.speed, False
            stride.heading_x, stride.heading_y = unit.heading_x, unit.heading_y
            if way.request != NOTHING:
                way.waited = min(way.waited + 1, 1 << 30)
            if edited and way.mode != RESTING:
                way.must_look = way.stale = True
                way.wasted = 0.0
            grounded[found] = row
            found += 1
        elif way.mode != RESTING:
            forget(way)
    return found


@kernel
def sweep(
    terrain: Terrain, columns: Columns, waypoints: Rows[Waypoint], rows: Ints, dt: float
) -> None:
    """Take each unit from where it began the tick to where it was put, as far as walls allow."""
    for row in rows:
        unit, way, stride = columns.units[row], columns.ways[row], columns.strides[row]
        signal = columns.signals[row]
        if not stride.grounded:
            continue
        radius = grid_radius(terrain, solid_radius(columns.bulks[row]))
        put_x, put_y = unit.x, unit.y
        if way.mode == LEAVING:
            _walk_out(terrain, unit, way, stride, dt)
        elif way.mode == TRAPPED:
            unit.x, unit.y = stride.x, stride.y
        elif stride.parking:
            unit.x, unit.y = unit.goal_x, unit.goal_y
        else:
            if way.reversing:
                _back_up(unit, stride, dt)
            _stop_at_walls(terrain, unit, way, stride, radius, signal.outcome == REACHED)
        moved = unit.x != put_x or unit.y != put_y
        if moved:
            if signal.marks and unit.order == ROUTE:
                _retrace_route(terrain, columns, waypoints, row, radius, dt)
            elif signal.outcome == REACHED and _passes_goal(unit, stride, put_x, put_y):
                signal.outcome = REACHED if _passes_goal(unit, stride, unit.x, unit.y) else 0
            dx, dy = unit.x - stride.x, unit.y - stride.y
            scale = min(1.0 / dt, unit.speed / max(length(dx, dy), ON_TARGET))  # Less any shove.
            unit.vx, unit.vy = dx * scale, dy * scale
        watch_progress(terrain.cell, unit, way, stride, columns.intents[row], signal, moved, dt)


@inlined
def _passes_goal(unit: Unit, stride: Stride, x: float, y: float) -> bool:
    goal_x, goal_y = unit.goal_x, unit.goal_y
    nearest = nearest_approach(stride.x - goal_x, stride.y - goal_y, x - goal_x, y - goal_y)
    return nearest <= unit.goal_radius + ON_TARGET


@inlined
def _walk_out(terrain: Terrain, unit: Unit, way: Way, stride: Stride, dt: float) -> None:
    """Straight to the exit, whichever way the unit faces: a curve could lead through the wall."""
    exit_x, exit_y = to_world(terrain, way.aim_x, way.aim_y)
    dx, dy = exit_x - stride.x, exit_y - stride.y
    distance = length(dx, dy)
    unit.speed = min(unit.top_speed, stride.speed + unit.acceleration * dt)
    if unit.speed * dt >= distance:
        unit.x, unit.y, unit.speed = exit_x, exit_y, max(distance / dt, unit.minimum)
    else:
        share = unit.speed * dt / distance
        unit.x, unit.y = stride.x + share * dx, stride.y + share * dy
    way.looked_x, way.looked_y = to_grid(terrain, unit.x, unit.y)


@inlined
def _back_up(unit: Unit, stride: Stride, dt: float) -> None:
    """Mirror the mover's arc: reversing on the opposite lock turns the unit the same way."""
    along_x, along_y = stride.heading_x + unit.heading_x, stride.heading_y + unit.heading_y
    scale = 1.0 / max(length(along_x, along_y), ON_TARGET)
    driven = scale * ((unit.x - stride.x) * along_x + (unit.y - stride.y) * along_y)
    driven = min(max(driven, 0.0), max(unit.speed, stride.speed) * dt)
    unit.x -= 2.0 * driven * scale * along_x
    unit.y -= 2.0 * driven * scale * along_y


@inlined
def _stop_at_walls(
    terrain: Terrain, unit: Unit, way: Way, stride: Stride, radius: float, landed: bool
) -> None:
    from_x, from_y = to_grid(terrain, stride.x, stride.y)
    dx, dy = (unit.x - stride.x) / terrain.cell, (unit.y - stride.y) / terrain.cell
    x, y, normal_x, normal_y = slide(terrain, from_x, from_y, dx, dy, radius)
    if normal_x == 0.0 and normal_y == 0.0:
        return
    if landed and length(from_x + dx - x, from_y + dy - y) <= 2.0 * LENIENCE * terrain.slack:
        return
    unit.x, unit.y = to_world(terrain, x, y)
    way.must_look = way.mode != RESTING
    into = -(unit.heading_x * normal_x + unit.heading_y * normal_y)
    if unit.mover == TURNING and (way.mode == DIRECT or way.mode == ON_PATH):
        to_x, to_y = way.aim_x - x, way.aim_y - y
        askew = to_x * unit.heading_x + to_y * unit.heading_y < ALIGNED * length(to_x, to_y)
        if abs(into) > _HEAD_ON and askew and not way.unaided:
            way.reversing = into > 0.0
    elif unit.mover == LINEAR and into > 0.0 and min(unit.acceleration, unit.braking) < math.inf:
        # The wall takes the momentum that was carrying the unit into it.
        along = unit.heading_y * normal_x - unit.heading_x * normal_y
        unit.speed = max(unit.speed * abs(along), unit.minimum)
        if abs(along) > 1e-6:
            sense = math.copysign(1.0 / length(normal_x, normal_y), along)
            unit.heading_x, unit.heading_y = -sense * normal_y, sense * normal_x


@helper
def _retrace_route(
    terrain: Terrain,
    columns: Columns,
    waypoints: Rows[Waypoint],
    row: int,
    radius: float,
    dt: float,
) -> None:
    """The mover ran on past a waypoint, into a wall. Go as far as that waypoint, and no further."""
    unit, stride = columns.units[row], columns.strides[row]
    course, signal = columns.courses[row], columns.signals[row]
    if not 0 <= stride.index < course.count:
        return
    first = waypoints[course.start + stride.index]
    gap = length(first.x - stride.x, first.y - stride.y) - course.passing_radius
    if gap > max(unit.top_speed, stride.speed) * dt + ON_TARGET:
        return  # Not the mover's doing: a body in a crowd may pass wide of a waypoint.
    course.index, course.backwards = stride.index, stride.backwards
    signal.marks = signal.outcome = 0
    aim_at_waypoint(unit, course, waypoints)
    if not _passes_goal(unit, stride, unit.x, unit.y):
        dx, dy = unit.goal_x - stride.x, unit.goal_y - stride.y
        scale = (1.0 - unit.goal_radius / length(dx, dy)) / terrain.cell
        x, y = to_grid(terrain, stride.x, stride.y)
        if cast(terrain, x, y, dx * scale, dy * scale, radius)[0] < 1.0:
            return
        unit.x, unit.y = to_world(terrain, x + dx * scale, y + dy * scale)
    pass_waypoint(unit, course, signal, waypoints)


@kernel
def shorten_pushes(
    terrain: Terrain, units: Rows[Unit], bulks: Rows[Bulk], rows: Ints, offsets: Points
) -> None:
    for place in range(len(rows)):
        unit, radius = units[rows[place]], solid_radius(bulks[rows[place]])
        if radius > 0.0:
            x, y = to_grid(terrain, unit.x, unit.y)
            dx, dy = offsets[place, 0] / terrain.cell, offsets[place, 1] / terrain.cell
            share = cast(terrain, x, y, dx, dy, grid_radius(terrain, radius))[0]
            offsets[place, 0] *= share
            offsets[place, 1] *= share
