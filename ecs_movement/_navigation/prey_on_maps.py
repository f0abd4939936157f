"""What walls mean for a chase: whether the prey is in sight, and how far off an Obstacle is."""

from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._maps.obstacle import Obstacle
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._maps.world_map import has_map, view_of_tick
from ecs_movement._navigation.tables import LOST, ON_PATH, PathState
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._units.columns import CONTACT_RANGE, Collider, Unit
from ecs_movement._units.relations import placed_row
from ecs_movement._walls.queries import is_hidden, is_map
from ecs_movement._walls.shapes import Shapes, nearest_on_outline
from ecs_movement._walls.view import MapView, view_for

_OVERSHOOT = 0.01  # Of its radius: how far into range a chaser aims, so as to be sure of it.


def look_at_prey(chases: Chases, dt: float) -> None:
    store = chases.store
    wanted = chases.any_need_sight or chases.any_outlined or store.has_any(Obstacle)
    if chases.chasers and (wanted or (chases.any_lead and has_map(store))):
        view, obstacles = view_of_tick(store), store.feature(Obstacles)
        obstacles.catch_up()
        rows, preys = chases.chasers.rows, chases.prey.table.rows
        tables = store.rows_of((Unit, Collider, Chase, PathState))
        chases.any_outlined = look_at(view, obstacles.shapes()[0], rows, preys, *tables)


@kernel
def look_at(
    view: MapView,
    obstacles: Shapes,
    rows: Ints,
    preys: Rows[Reference],
    units: Rows[Unit],
    colliders: Rows[Collider],
    chases: Rows[Chase],
    paths: Rows[PathState],
) -> bool:
    any_outlined = False
    for row in rows:
        unit, chase, path, prey_row = (
            units[row],
            chases[row],
            paths[row],
            placed_row(preys[row], units),
        )
        hidden = chase.needs_sight and prey_row != NOBODY and is_map(view)
        if hidden:
            prey, walls = units[prey_row], view_for(view, 0, colliders[row].chain)
            hidden = is_hidden(walls, unit.x, unit.y, prey.x, prey.y, preys[row].entity)
            carrier = colliders[prey_row].chain
            if hidden and carrier != 0:  # As for a turret on a building.
                hidden = is_hidden(walls, unit.x, unit.y, prey.x, prey.y, carrier)
        path.sight_range = chase.radius if hidden else 0.0
        if hidden != chase.hidden:
            chase.hidden, path.must_look = hidden, is_map(view)
        if chase.lead and prey_row != NOBODY and is_map(view):
            _note_turning_back(chase, path, units[prey_row])
        chase.outlined = prey_row != NOBODY and obstacles.shapes[prey_row].stands
        path.prey_shape, path.prey_range = 0, 0.0
        if chase.outlined:
            shape, any_outlined = obstacles.shapes[prey_row], True
            radius = colliders[row].radius or colliders[row].path_radius
            gap, dx, dy = nearest_on_outline(shape, obstacles.vertices, unit.x, unit.y)
            gap = max(gap, 0.0)
            path.prey_shape, path.prey_range = (
                prey_row + 1,
                max(chase.radius, CONTACT_RANGE * radius),
            )
            chase.outline_gap = gap - (CONTACT_RANGE * radius if hidden else path.prey_range)
            chase.near_x, chase.near_y = unit.x + dx, unit.y + dy
            chase.outline_range, path.prey = path.prey_range + shape.radius, shape.owner
            chase.extent = shape.extent
            chase.hidden &= gap > CONTACT_RANGE * radius
            chase.overlap = _OVERSHOOT * (radius or chase.radius or shape.extent)
    return any_outlined


@inlined
def _note_turning_back(chase: Chase, path: PathState, prey: Unit) -> None:
    """Leading prey that paces behind a wall would send a chaser to each end of it in turn."""
    if path.mode in (ON_PATH, LOST):
        chase.doubts |= prey.vx * chase.trusted_vx + prey.vy * chase.trusted_vy < 0.0
    else:
        chase.doubts = False
    if path.mode not in (ON_PATH, LOST) or chase.trusted_vx == chase.trusted_vy == 0.0:
        chase.trusted_vx, chase.trusted_vy = prey.vx, prey.vy
