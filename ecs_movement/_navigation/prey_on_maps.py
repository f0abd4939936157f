"""What walls mean for a chase: whether the prey is in sight, and how far off an Obstacle is."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._navigation.navigator import maps_of
from ecs_movement._navigation.obstacle import Obstacles
from ecs_movement._navigation.obstacle_geometry import PlacedShape, gap_to_outline, owner_hit
from ecs_movement._navigation.queries import cast_ray, is_map
from ecs_movement._navigation.tables import PathState, solid_radius
from ecs_movement._navigation.terrain import Terrain, terrain_for, to_grid
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._store.columns import CONTACT_RANGE, NOBODY, Collider, Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import IntGrid, Ints, Rows
from ecs_movement._store.references import Reference, placed_row


def look_at_prey(chases: Chases, dt: float) -> None:
    store = chases.store
    obstacles: Obstacles | None = store.features.get(Obstacles)
    if chases.chasers and (
        chases.any_need_sight or chases.any_outlined or (obstacles and obstacles.members)
    ):
        obstacles = store.feature(Obstacles)
        obstacles.catch_up()
        tables = store.rows_of((Unit, Collider, Chase, PathState, PlacedShape))
        inputs = (
            terrain_for(maps_of(store), 0),
            obstacles.owners,
            store.feature(Polylines).vertices.rows,
        )
        chases.any_outlined = _look(*inputs, chases.chasers.rows, chases.prey.table.rows, *tables)


@kernel
def _look(
    terrain: Terrain,
    owners: IntGrid,
    vertices: Rows[Vertex],
    rows: Ints,
    preys: Rows[Reference],
    units: Rows[Unit],
    colliders: Rows[Collider],
    chases: Rows[Chase],
    paths: Rows[PathState],
    outlines: Rows[PlacedShape],
) -> bool:
    """Returns whether any prey is an Obstacle."""
    any_outlined = False
    for row in rows:
        unit, chase, prey_row = units[row], chases[row], placed_row(preys[row], units)
        hidden = chase.needs_sight and prey_row != NOBODY and is_map(terrain)
        if hidden:
            dx, dy = units[prey_row].x - unit.x, units[prey_row].y - unit.y
            share, x, y = cast_ray(terrain, unit.x, unit.y, dx, dy, 0.0)
            owner = owner_hit(terrain, owners, unit.x + share * dx, unit.y + share * dy, x, y, 0.0)
            hidden = (x != 0.0 or y != 0.0) and owner != preys[row].entity
        if hidden != chase.hidden:
            chase.hidden, paths[row].must_look = hidden, is_map(terrain)
        chase.outlined = prey_row != NOBODY and outlines[prey_row].count > 0
        paths[row].goal_extent = 0.0
        if chase.outlined:
            outline, radius, any_outlined = outlines[prey_row], solid_radius(colliders[row]), True
            gap = gap_to_outline(outline, vertices, unit.x, unit.y)
            touch = _gap_to_cells(terrain, owners, preys[row].entity, unit, radius, gap)
            touch = min(touch, gap - CONTACT_RANGE * colliders[row].radius)
            chase.outline_gap = touch if hidden else min(touch, gap - chase.radius)
            chase.hidden &= touch > 0.0
            chase.overlap = 0.01 * (
                radius or colliders[row].radius or chase.radius or outline.extent
            )
            paths[row].goal_extent = outline.extent + max(chase.radius, radius + 2.0 * terrain.cell)
    return any_outlined


@inlined
def _gap_to_cells(
    terrain: Terrain, owners: IntGrid, entity: int, unit: Unit, radius: float, gap: float
) -> float:
    """How far a body is from touching an obstacle's cells, which reach out past its outline."""
    if radius == 0.0 or not is_map(terrain):
        return math.inf
    at_least = gap - radius - 1.5 * terrain.cell
    if at_least > terrain.cell:
        return at_least
    least, (x, y) = math.inf, to_grid(terrain, unit.x, unit.y)
    reach = min(gap / terrain.cell + 1.0, 64.0)
    for row in range(int(max(y - reach - 1.0, 0.0)), int(min(y + reach, owners.shape[0]))):
        for column in range(int(max(x - reach - 1.0, 0.0)), int(min(x + reach, owners.shape[1]))):
            if owners[row, column] == entity:
                dx, dy = max(abs(x - column - 1.5) - 0.5, 0.0), max(abs(y - row - 1.5) - 0.5, 0.0)
                least = min(least, length(dx, dy))
    return least * terrain.cell - CONTACT_RANGE * radius
