"""What a game asks about buildings: whether one can go up, and how far off one is."""

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, pair, wrapped_angle
from ecs_movement._errors import refusal
from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Rows
from ecs_movement._maps.obstacle import Obstacle, outline_at
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._store.selection import Entities, rows_named
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store
from ecs_movement._walls.outlines import gathered
from ecs_movement._walls.overlaps import overlaps_walls
from ecs_movement._walls.shapes import PlacedShape, gap_to_outline, placed


def can_place(obstacle: Obstacle, point: ArrayLike | Position, *, angle: float = 0.0) -> bool:
    """Whether it would overlap no wall or Obstacle, nor leave a closed map. Bodies do not count."""
    if not isinstance(obstacle, Obstacle):
        raise TypeError(refusal("can_place obstacle", "an Obstacle", obstacle))
    sine, cosine = trig.sin_cos(wrapped_angle("can_place angle", angle))
    outline = outline_at(obstacle, *pair("can_place point", point), cosine, sine)
    world_map = world_map_of(synced_store())
    return world_map is None or not overlaps_walls(world_map.view, placed(gathered([outline])))


def distances(points: ArrayLike | Position, entities: Entities) -> Floats:
    """From each point to an entity's centre or, as `following` measures, its Obstacle's outline.

    Either may be one for all. The distance is 0 inside an outline.
    """
    store, places = synced_store(), any_points("distances points", points)
    rows = rows_named("distances", store, entities, Position)
    if 1 not in (len(places), len(rows)) and len(places) != len(rows):
        raise ValueError(f"distances has {len(places)} points, but {len(rows)} entities")
    found = np.empty(len(rows) if len(places) == 1 else len(places))
    obstacles = store.feature(Obstacles)
    obstacles.catch_up()
    vertices = store.feature(Polylines).vertices.rows
    _measure(places, rows, store.table(Unit).rows, obstacles.table.rows, vertices, found)
    return found


@kernel
def _measure(
    points: Points,
    rows: Ints,
    units: Rows[Unit],
    outlines: Rows[PlacedShape],
    vertices: Rows[Vertex],
    found: Floats,
) -> None:
    for index in range(len(found)):
        place, row = min(index, len(points) - 1), rows[min(index, len(rows) - 1)]
        x, y = points[place, 0], points[place, 1]
        if outlines[row].stands:
            found[index] = gap_to_outline(outlines[row], vertices, x, y)
        else:
            found[index] = length(units[row].x - x, units[row].y - y)
