"""raycast: the first wall or body on each segment."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import flag, non_negative, numbers_for, point_pairs
from ecs_movement._crowd.crowd import Body
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Flags, Floats, Ints, Points
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._spatial.tree import Branch, Tree, Trees, first_child, push_children
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.selection import Kinds, having_of
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store
from ecs_movement._walls.queries import cast_ray
from ecs_movement._walls.shapes import Shapes, shape_over
from ecs_movement._walls.view import MapView


class Hits(NamedTuple):
    """What `raycast` found, with a row for each ray."""

    hit: Flags
    points: Points
    """Where the ray's centre stopped: its end, if it hit nothing."""
    normals: Points
    """Unit vectors out of what was hit, or zeros."""
    entities: Ints
    """The body or the Obstacle; 0 for a wall, or for nothing."""


def raycast(
    starts: ArrayLike,
    ends: ArrayLike,
    *,
    radius: ArrayLike = 0.0,
    having: Kinds = None,
    from_inside: bool = False,
) -> Hits:
    """The first thing that a disc of `radius` meets on each segment. Either end may be one point.

    Walls always count. With `having`, so do bodies with those components, except any that the ray
    starts in: with `from_inside`, it hits those where it starts. So does a ray that starts in a
    wall, or off the map.
    """
    origins, points = point_pairs("raycast", ("starts", "ends"), starts, ends)
    store, count = synced_store(), len(points)
    radii = numbers_for("raycast radius", radius, count, non_negative)
    from_inside = flag("raycast from_inside", from_inside)
    hits = Hits(np.zeros(count, np.bool_), points, np.zeros((count, 2)), np.zeros(count, np.int64))
    wanted = having_of("raycast", store, having, KIND_BITS[Position] | KIND_BITS[Body])
    if world_map := world_map_of(store):
        _cast_at_walls(world_map.view, *world_map.obstacles.shapes(), origins, radii, hits)
    if having is not None and store.has_any(Body):
        tree = store.feature(Trees).of(wanted, bodies=True)
        _cast_at_bodies(tree, origins, radii, from_inside, hits)
    return hits


@inlined
def _note_hit(hits: Hits, ray: int, x: float, y: float, normal_x: float, normal_y: float) -> None:
    hits.hit[ray], hits.points[ray, 0], hits.points[ray, 1] = True, x, y
    hits.normals[ray, 0], hits.normals[ray, 1] = normal_x, normal_y


@kernel
def _cast_at_walls(
    view: MapView, obstacles: Shapes, order: Ints, starts: Points, radii: Floats, hits: Hits
) -> None:
    for ray in range(len(starts)):
        x, y = starts[ray, 0], starts[ray, 1]
        dx, dy = hits.points[ray, 0] - x, hits.points[ray, 1] - y
        share, normal_x, normal_y, owner = cast_ray(view, x, y, dx, dy, radii[ray])
        if normal_x != 0.0 or normal_y != 0.0:
            _note_hit(hits, ray, x + share * dx, y + share * dy, normal_x, normal_y)
            cover = shape_over(obstacles, order, x, y) if share == 0.0 else NOBODY
            hits.entities[ray] = owner if cover == NOBODY else obstacles.shapes[cover].owner


@kernel
def _cast_at_bodies(
    tree: Tree, starts: Points, radii: Floats, from_inside: bool, hits: Hits
) -> None:
    """Each ray already ends at any wall."""
    for ray in range(len(starts)):
        x, y = starts[ray, 0], starts[ray, 1]
        dx, dy = hits.points[ray, 0] - x, hits.points[ray, 1] - y
        run, first, radius = length(dx, dy), 0, radii[ray]
        if run == 0.0 and (hits.hit[ray] or not from_inside):
            continue
        dx, dy = (dx / run, dy / run) if run > 0.0 else (1.0, 0.0)
        depth, tree.stack[0] = 1, 1
        while depth:
            depth -= 1
            node = tree.nodes[tree.stack[depth]]
            if not _may_cross(node, x, y, dx, dy, run, node.reach + radius):
                continue
            child = first_child(tree, node)
            if child:
                depth = push_children(tree, child, x, y, depth)
                continue
            for place in range(node.start, node.stop):
                item = tree.items[place]
                ahead, left = in_frame(item.x - x, item.y - y, dx, dy)
                reach = tree.colliders[item.row].radius + radius
                inside = from_inside and ahead * ahead + left * left < reach * reach
                if (ahead <= 0.0 or abs(left) > reach) and not inside:
                    continue
                entry = 0.0 if inside else ahead - math.sqrt(reach * reach - left * left)
                if 0.0 <= entry <= run and (entry < run or first == 0 or item.entity < first):
                    run, first, at_x, at_y = entry, item.entity, x + entry * dx, y + entry * dy
                    normal_x, normal_y = (at_x - item.x) / reach, (at_y - item.y) / reach
                    if inside:
                        normal_x, normal_y = -dx, -dy
                    _note_hit(hits, ray, at_x, at_y, normal_x, normal_y)
                    hits.entities[ray] = first


@inlined
def _may_cross(
    node: Branch, x: float, y: float, dx: float, dy: float, run: float, margin: float
) -> bool:
    """Whether a node's box, seen along the ray, comes within `margin` of it."""
    if node.stop == node.start:
        return False
    half_x, half_y = 0.5 * (node.right - node.left), 0.5 * (node.top - node.bottom)
    ahead, left = in_frame(node.left + half_x - x, node.bottom + half_y - y, dx, dy)
    along = 1.001 * (half_x * abs(dx) + half_y * abs(dy) + margin)
    across = 1.001 * (half_x * abs(dy) + half_y * abs(dx) + margin)
    return abs(left) <= across and -along <= ahead <= run + along
