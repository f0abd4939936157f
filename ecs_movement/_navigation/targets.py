"""Where a unit's search starts from: the node by its goal, or else the best that it can reach."""

import math

from ecs_movement._geometry.plane import TAU, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Ints
from ecs_movement._movers.motion import arrival_radius
from ecs_movement._navigation.tables import PathState
from ecs_movement._navigation.tuning import IN_RANGE
from ecs_movement._search.graph import NO_NODE, Graph, component_of, world_point_of
from ecs_movement._search.joining import can_reach, join_graph, nearest_in_reach
from ecs_movement._units.columns import Unit
from ecs_movement._walls.queries import cast_ray, detail_size, edge_towards, fits, free_place
from ecs_movement._walls.shapes import Shapes, end_of, gap_to_outline
from ecs_movement._walls.view import MapView

_VIEW_BEARINGS, _VIEW_RANGE = 128, 64.0  # The range is in cells.
_BURIED_RANGE = 3.0  # In cells, past a radius. A goal deeper in a wall goes by the nearest node.
_OUTLINE_POINTS, _OUTLINE_BEARINGS = 128, 16  # Tried round a building that is hard to get at.

Reach = tuple[Ints, int]  # `Jumps.reached`, and the unit's component.


@helper
def choose_target(
    view: MapView,
    walls: MapView,
    graph: Graph,
    within: Reach,
    unit: Unit,
    path: PathState,
    prey: Shapes,
) -> int:
    """Set the path's target, which is `within` reach, and its end. Returns the steps taken.

    `walls` are what stops a line of sight.
    """
    path.target, path.end_x, path.end_y = NO_NODE, unit.x, unit.y
    if not within[1]:
        return 1
    x, y, radius, steps = path.goal_x, path.goal_y, path.radius, 0
    if fits(view, x, y, radius):
        steps = _end_at(view, graph, within, path, x, y)
    if path.target == NO_NODE and path.sight_range > 0.0:
        steps += _find_viewpoint(view, walls, graph, within, unit, path)
    # Of two places equally near, take the one on the unit's side.
    lean = 1e-6 * view.cell / max(length(unit.x - x, unit.y - y), view.cell)
    x, y = x + lean * (unit.x - x), y + lean * (unit.y - y)
    if path.target == NO_NODE:
        reach = radius + _BURIED_RANGE * view.cell
        free_x, free_y, more = free_place(view, view, x, y, radius, reach, False)
        steps += (
            more
            if math.isnan(free_x)
            else more + _end_at(view, graph, within, path, free_x, free_y)
        )
    if path.target == NO_NODE:
        path.target, more = nearest_in_reach(view, graph, within[0], within[1], x, y)
        x, y = world_point_of(view, graph, path.target)
        path.via_x, path.via_y, steps = x, y, steps + more
        path.end_x, path.end_y = edge_towards(view, x, y, path.goal_x, path.goal_y, radius)
    if path.prey_shape and not ends_in_range(unit, path, prey):
        steps += _find_open_side(view, graph, within, unit, path, prey)
    return steps


@inlined
def ends_in_range(unit: Unit, path: PathState, prey: Shapes) -> bool:
    if path.prey_shape:
        shape = prey.shapes[path.prey_shape - 1]
        return gap_to_outline(shape, prey.vertices, path.end_x, path.end_y) <= path.prey_range
    return length(path.end_x - path.asked_x, path.end_y - path.asked_y) <= arrival_radius(unit)


@helper
def _end_at(view: MapView, graph: Graph, within: Reach, path: PathState, x: float, y: float) -> int:
    """End the path on a free point, if that is within reach. Returns the steps taken."""
    node, via_x, via_y, steps = join_graph(view, graph, x, y, path.radius)
    if can_reach(within[0], within[1], component_of(graph, node)):
        path.target, path.via_x, path.via_y, path.end_x, path.end_y = node, via_x, via_y, x, y
    return steps


@helper
def _find_viewpoint(
    view: MapView, walls: MapView, graph: Graph, within: Reach, unit: Unit, path: PathState
) -> int:
    """For prey out of reach: the nearest place in range that sees it."""
    least, steps, goal_x, goal_y = math.inf, 0, path.goal_x, path.goal_y
    reach = min(path.sight_range, _VIEW_RANGE * view.cell)
    for bearing in range(_VIEW_BEARINGS):
        sine, cosine = trig.sin_cos(TAU * bearing / _VIEW_BEARINGS)
        run = reach * cast_ray(walls, goal_x, goal_y, reach * cosine, reach * sine, 0.0)[0]
        stride = max(0.5 * detail_size(view, path.radius), run / _VIEW_BEARINGS)
        while run > stride:
            run, steps = run - stride, steps + 1
            x, y = goal_x + run * cosine, goal_y + run * sine
            if length(x - unit.x, y - unit.y) < least and fits(view, x, y, path.radius):
                _end_at(view, graph, within, path, x, y)
                if path.target != NO_NODE:
                    least = length(path.end_x - unit.x, path.end_y - unit.y)
    return steps


@helper
def _find_open_side(
    view: MapView, graph: Graph, within: Reach, unit: Unit, path: PathState, prey: Shapes
) -> int:
    """For a building whose middle cannot be come near: the nearest place in range of any part."""
    shape, least, steps = prey.shapes[path.prey_shape - 1], math.inf, 0
    offset, edges = shape.radius + IN_RANGE * path.prey_range, shape.count // 2
    for edge in range(0, edges, 1 + edges // _OUTLINE_POINTS):
        ax, ay = end_of(shape, prey.vertices, 2 * edge)
        bx, by = end_of(shape, prey.vertices, 2 * edge + 1)
        points = int(min(length(bx - ax, by - ay) / path.radius, _OUTLINE_POINTS / edges)) + 1
        bearings = _OUTLINE_BEARINGS * (8 if edges == points == 1 else 1)
        for sample in range((points + 1) * bearings):
            share = sample // bearings / points
            sine, cosine = trig.sin_cos(TAU * sample / bearings)
            x, y = ax + share * (bx - ax) + offset * cosine, ay + share * (by - ay) + offset * sine
            steps += 1
            if length(x - unit.x, y - unit.y) < least and fits(view, x, y, path.radius):
                steps += _end_at(view, graph, within, path, x, y)
                if path.end_x == x and path.end_y == y:
                    least = length(x - unit.x, y - unit.y)
    return steps
