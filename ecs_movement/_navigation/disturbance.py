"""What an edit of the map means for the units on it. Most carry on as if there had been none."""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Rows
from ecs_movement._maps.edits import RESCALED
from ecs_movement._movers.abilities import is_self_propelled
from ecs_movement._movers.motion import goal_distance
from ecs_movement._movers.polylines import Vertex
from ecs_movement._navigation.aiming import way_left
from ecs_movement._navigation.tables import LOST, ON_PATH, UNORDERED, NavigationTables, PathState
from ecs_movement._units.columns import Unit
from ecs_movement._walls.queries import is_in_wall, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

_SHORTCUT = 0.92  # Of the way left: ground that has opened must promise less, to be looked into.
_WEIGHTED_SHORTCUT = 1.2  # With costs, a longer way may be the cheaper.

Rectangle = tuple[float, float, float, float]  # Left, bottom, right, top.


@kernel
def disturb_paths(
    map_view: MapView, tables: NavigationTables, count: int, edits: Points, buried: Ints
) -> int:
    """Each edit is a Rectangle and a gain. Lists the units that a wall has gone up on."""
    found = 0
    for row in range(count):
        unit, path, collider = tables.units[row], tables.paths[row], tables.colliders[row]
        radius, covered = solid_radius(collider), False
        if radius == 0.0 or not is_self_propelled(unit):
            continue
        view = view_to_plan(map_view, collider)
        for index in range(len(edits)):
            area = edits[index, 0], edits[index, 1], edits[index, 2], edits[index, 3]
            if edits[index, 4] == RESCALED:
                continue
            covered |= _gap_to(area, unit.x, unit.y) == 0.0
            if path.mode == UNORDERED:
                continue
            margin = max(radius, path.radius) + view.cell
            wider = area[0] - margin, area[1] - margin, area[2] + margin, area[3] + margin
            gains = edits[index, 4] > 0 and _may_gain(view, unit, path, tables.vertices, area)
            if gains or _crosses(unit, path, tables.vertices, wider):
                path.must_look = path.stale = True
        buried[found] = row
        found += covered and is_in_wall(view, unit.x, unit.y)
    return found


@inlined
def _may_gain(
    view: MapView, unit: Unit, path: PathState, vertices: Rows[Vertex], area: Rectangle
) -> bool:
    if path.cut_short or path.mode > LOST:
        return True
    way = way_left(path, vertices, unit.x, unit.y) if path.mode == ON_PATH else goal_distance(unit)
    by_area = _gap_to(area, unit.x, unit.y) + _gap_to(area, path.goal_x, path.goal_y)
    return by_area < (_WEIGHTED_SHORTCUT if view.weighted else _SHORTCUT) * way


@inlined
def _gap_to(area: Rectangle, x: float, y: float) -> float:
    left, bottom, right, top = area
    return length(max(left - x, x - right, 0.0), max(bottom - y, y - top, 0.0))


@inlined
def _crosses(unit: Unit, path: PathState, vertices: Rows[Vertex], area: Rectangle) -> bool:
    """Whether the rest of its way passes through a rectangle."""
    left, bottom, right, top = area
    half_x, half_y = 0.5 * (right - left), 0.5 * (top - bottom)
    x, y, to_x, to_y = unit.x, unit.y, path.aim_x, path.aim_y
    first = path.start + path.index
    end = path.start + (path.count if path.mode == ON_PATH else path.index)
    for index in range(first, end + 1):
        dx, dy = 0.5 * (to_x - x), 0.5 * (to_y - y)
        off_x, off_y = x + dx - left - half_x, y + dy - bottom - half_y
        overlaps = abs(off_x) <= half_x + abs(dx) and abs(off_y) <= half_y + abs(dy)
        if overlaps and abs(off_x * dy - off_y * dx) <= half_x * abs(dy) + half_y * abs(dx):
            return True
        if index < end:
            x, y, to_x, to_y = to_x, to_y, vertices[index].x, vertices[index].y
    return False
