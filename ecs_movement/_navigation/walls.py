"""Keeps ground bodies out of walls, whatever moved them."""

from ecs_movement._geometry.plane import capped, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.prefetch import NEXT, prefetch
from ecs_movement._kernels.records import Ints, Points, Rows
from ecs_movement._movers.abilities import can_stop, has_inertia, turns_at_once
from ecs_movement._movers.motion import is_at_goal, meet_wall
from ecs_movement._navigation.tables import EXITING, TRAPPED, UNORDERED, NavigationTables, PathState
from ecs_movement._units.columns import (
    DRIVE,
    Collider,
    Command,
    Origin,
    Signal,
    Unit,
    WallContact,
    has_goal,
)
from ecs_movement._walls.queries import cast, fits, room_at, slide, solid_radius, view_to_move
from ecs_movement._walls.sight import LENIENCE
from ecs_movement._walls.view import MapView, view_for


@kernel
def stop_at_walls(
    rows: Ints,
    map_view: MapView,
    tables: NavigationTables,
    origins: Rows[Origin],
    signals: Rows[Signal],
    commands: Rows[Command],
    tier: int,
    dt: float,
) -> None:
    """Take each unit from its origin towards where it was put, as far as walls allow."""
    for row in rows:
        prefetch(tables.units, row + NEXT)
        prefetch(tables.paths, row + NEXT)
        unit, path, origin = tables.units[row], tables.paths[row], origins[row]
        collider = tables.colliders[row]
        # Contacts come after the last tier, and may have shifted an anchor's body again.
        if not path.obeys_map or not (unit.tier == tier or (tier == 0 and collider.radius > 0.0)):
            continue
        if path.mode >= EXITING:
            _walk_out(unit, path, origin, dt)
            if collider.path_radius > 0.0 and collider.radius > 0.0:
                _keep_out_of_walls(view_for(map_view, 0, collider.chain), unit, path, origin)
            continue
        view, radius = view_to_move(map_view, collider), solid_radius(collider)
        step = abs(unit.x - origin.x) + abs(unit.y - origin.y)
        if room_at(view, origin.x, origin.y) > radius + step:
            continue
        want = 0.0, 0.0
        if unit.order == DRIVE and turns_at_once(unit) and can_stop(unit) and not has_inertia(unit):
            want = commands[row].vx, commands[row].vy
        if _slide(view, unit, origin, tables.contacts[row], radius, want, dt):
            flew_on = signals[row].reached and not can_stop(unit)
            held_up = not (flew_on and _saw_goal(view, unit, origin, radius))
            path.must_look, tables.holdups[row].wall = path.mode != UNORDERED, held_up


@inlined
def _walk_out(unit: Unit, path: PathState, origin: Origin, dt: float) -> None:
    """Straight to the exit, whichever way the unit faces: a curve could lead through the wall."""
    unit.x, unit.y, unit.speed, unit.vx, unit.vy = origin.x, origin.y, 0.0, 0.0, 0.0
    if path.mode == EXITING:
        dx, dy = path.aim_x - origin.x, path.aim_y - origin.y
        unit.x, unit.y = path.aim_x, path.aim_y
        if length(dx, dy) > unit.top_speed * dt:
            dx, dy = capped(dx, dy, unit.top_speed * dt)
            unit.x, unit.y = origin.x + dx, origin.y + dy
        path.looked_x, path.looked_y = unit.x, unit.y


@helper
def _keep_out_of_walls(view: MapView, unit: Unit, path: PathState, origin: Origin) -> None:
    """A leader that leaves ground which only its members cannot cross is in no real wall."""
    dx, dy = unit.x - origin.x, unit.y - origin.y
    if length(dx, dy) > 0.0 and fits(view, origin.x, origin.y, path.radius):
        unit.x, unit.y, _ = slide(view, origin.x, origin.y, dx, dy, path.radius, (0.0, 0.0))
        if (unit.x - origin.x) * dx + (unit.y - origin.y) * dy < 0.5 * (dx * dx + dy * dy):
            unit.x, unit.y, path.mode = origin.x, origin.y, TRAPPED
        path.looked_x, path.looked_y = unit.x, unit.y


@inlined
def _slide(
    view: MapView,
    unit: Unit,
    origin: Origin,
    contact: WallContact,
    radius: float,
    want: tuple[float, float],
    dt: float,
) -> bool:
    """Returns whether a wall was in the way."""
    dx, dy = unit.x - origin.x, unit.y - origin.y
    x, y, (_, normal_x, normal_y, owner) = slide(view, origin.x, origin.y, dx, dy, radius, want)
    if normal_x == 0.0 and normal_y == 0.0:
        return False
    lost = length(unit.x - x, unit.y - y)
    rounding = 2.0 * LENIENCE * view.slack * view.cell
    if lost <= rounding and has_goal(unit) and is_at_goal(unit):
        return False  # A goal may touch a wall.
    unit.x, unit.y = x, y
    contact.normal_x, contact.normal_y, contact.owner = normal_x, normal_y, owner
    meet_wall(unit, normal_x, normal_y, (x - origin.x) / dt, (y - origin.y) / dt)
    return True


@helper
def _saw_goal(view: MapView, unit: Unit, origin: Origin, radius: float) -> bool:
    """Whether the way to the goal was clear, so that the wall came only after it."""
    dx, dy = unit.goal_x - origin.x, unit.goal_y - origin.y
    share = cast(view, origin.x, origin.y, dx, dy, radius)[0]
    return (1.0 - share) * length(dx, dy) <= unit.goal_radius


@kernel
def shorten_pushes(
    map_view: MapView, units: Rows[Unit], colliders: Rows[Collider], rows: Ints, offsets: Points
) -> None:
    for place, row in enumerate(rows):
        unit, radius = units[row], solid_radius(colliders[row])
        if radius > 0.0:
            view = view_to_move(map_view, colliders[row])
            share = cast(view, unit.x, unit.y, offsets[place, 0], offsets[place, 1], radius)[0]
            offsets[place, 0] *= share
            offsets[place, 1] *= share
