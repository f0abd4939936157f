"""What walls mean for a chase: whether the prey is in sight, and how far off an Obstacle is."""

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import IntGrid, Ints, Rows
from ecs_movement._maps.obstacle import Obstacles
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._navigation.tables import PathState, solid_radius
from ecs_movement._orders.chase import Chase, Chases
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._units.columns import CONTACT_RANGE, Collider, Unit
from ecs_movement._units.relations import placed_row
from ecs_movement._walls.obstacle_geometry import (
    PlacedShape,
    gap_to_cells,
    gap_to_outline,
    is_hidden,
)
from ecs_movement._walls.queries import is_map
from ecs_movement._walls.view import MapView, MapViews, view_for


def note_prey(chases: Chases, views: MapViews, rows: Ints) -> bool:
    """For these chasers. Returns whether any prey is an Obstacle."""
    store = chases.store
    obstacles = store.feature(Obstacles)
    obstacles.catch_up()
    tables = store.rows_of((Unit, Collider, Chase, PathState, PlacedShape))
    inputs = view_for(views, 0), obstacles.owners, store.feature(Polylines).vertices.rows
    return _look(*inputs, rows, chases.prey.table.rows, *tables)


@kernel
def _look(
    view: MapView,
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
    any_outlined = False
    for row in rows:
        unit, chase, prey_row = units[row], chases[row], placed_row(preys[row], units)
        hidden = chase.needs_sight and prey_row != NOBODY and is_map(view)
        if hidden:
            prey = units[prey_row]
            hidden = is_hidden(view, owners, unit.x, unit.y, prey.x, prey.y, preys[row].entity)
        paths[row].sight_range = chase.radius if hidden else 0.0
        if hidden != chase.hidden:
            chase.hidden, paths[row].must_look = hidden, is_map(view)
        chase.outlined = prey_row != NOBODY and outlines[prey_row].count > 0
        paths[row].goal_extent = 0.0
        if chase.outlined:
            outline, radius, any_outlined = outlines[prey_row], solid_radius(colliders[row]), True
            gap = gap_to_outline(outline, vertices, unit.x, unit.y)
            touch = gap_to_cells(view, owners, preys[row].entity, unit.x, unit.y, radius, gap)
            touch = min(touch, gap - CONTACT_RANGE * colliders[row].radius)
            chase.outline_gap = touch if hidden else min(touch, gap - chase.radius)
            chase.hidden &= touch > 0.0
            chase.overlap = 0.01 * (
                radius or colliders[row].radius or chase.radius or outline.extent
            )
            paths[row].goal_extent = outline.extent + max(chase.radius, radius + 2.0 * view.cell)
    return any_outlined
