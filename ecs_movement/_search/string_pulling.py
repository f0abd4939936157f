"""String pulling: from a point, find the furthest point of a path that can be gone straight to.

       aim
+-------x----------+      The aim moves along the path in steps that grow, until one ends out of
|      /  ######   |      sight, and then it closes in by bisection. The line to it grazes the next
|     /   ######          corner. The caller judges each trial, so it can add conditions:
+----o    ######
                          while next_trial(...): judge_trial(pull, is_shortcut(...))

A unit does that at each look, and `tighten` from corner to corner along a whole path.
"""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Points, Record, Rows, scratch
from ecs_movement._movers.polylines import Vertex
from ecs_movement._walls.queries import cast, detail_size, line_cost, sees
from ecs_movement._walls.view import MapView

_GROWTH = 4.0  # From one step to the next.
_RESOLUTION = 0.3  # In cells: how closely `tighten` places an aim,
_BEARING = 0.03  # or in radians, if that is further.
_PAST_CORNER = 0.1  # In cells.

# A point of a path: x, y, the vertex at which its leg ends, and how far short of that it is.
PathPoint = tuple[float, float, int, float]


class Pull(Record):
    x: float
    y: float
    aim_x: float  # These four are a PathPoint: the furthest that will do.
    aim_y: float
    index: int
    short_of: float
    cost: float  # Of the line to it, where ground has costs.
    step: float
    longest_step: float
    skips: bool  # One step may pass several vertices.
    hidden_x: float  # The nearest trial that failed,
    hidden_y: float
    to_hidden: float  # and how far along the path that is from the aim; inf if none has.

    # The trial under way.
    to_x: float
    to_y: float
    to_index: int
    to_short_of: float
    taken: float  # How far along the path it is from the aim.
    is_clear: bool  # Of walls. Only then, and where ground has costs, are the next two set.
    to_cost: float  # Of the line to it,
    step_cost: float  # and of the path to it from the aim.


@inlined
def begin_pull(view: MapView, pull: Pull, x: float, y: float, aim: PathPoint, step: float) -> None:
    pull.x, pull.y, pull.hidden_x, pull.hidden_y = x, y, x, y
    pull.aim_x, pull.aim_y, pull.index, pull.short_of = aim
    pull.step, pull.longest_step, pull.to_hidden = step, math.inf, math.inf
    pull.skips = not view.weighted  # Costs are compared leg by leg.
    pull.cost = pull.to_cost = line_cost(view, x, y, aim[0], aim[1]) if view.weighted else 0.0


@inlined
def _leg_after(vertices: Rows[Vertex], index: int) -> float:
    here, after = vertices[index], vertices[index + 1]
    return length(after.x - here.x, after.y - here.y)


@inlined
def next_trial(pull: Pull, vertices: Rows[Vertex], last: int, resolution: float) -> bool:
    """Choose the next point to try. False at vertex `last`, or within `resolution` of a failure."""
    index, leg = pull.index, pull.short_of
    if pull.to_hidden < resolution or (index == last and leg == 0.0):
        return False
    if leg == 0.0:
        index, leg = index + 1, _leg_after(vertices, index)
    pull.taken, pull.to_short_of = min(pull.step, leg), max(leg - pull.step, 0.0)
    while pull.skips and index < last and pull.taken + _leg_after(vertices, index) < pull.step:
        index, pull.taken = index + 1, pull.taken + _leg_after(vertices, index)
    corner, share = vertices[index], pull.to_short_of and pull.to_short_of / leg
    pull.to_x = corner.x + share * (pull.aim_x - corner.x)
    pull.to_y, pull.to_index = corner.y + share * (pull.aim_y - corner.y), index
    return True


@inlined
def is_shortcut(view: MapView, pull: Pull, radius: float) -> bool:
    """Whether the line to the trial is clear, and costs no more than the way that it replaces."""
    pull.is_clear = sees(view, pull.x, pull.y, pull.to_x, pull.to_y, radius)
    if not (pull.is_clear and view.weighted):
        return pull.is_clear
    pull.to_cost = line_cost(view, pull.x, pull.y, pull.to_x, pull.to_y)
    pull.step_cost = line_cost(view, pull.aim_x, pull.aim_y, pull.to_x, pull.to_y)
    return pull.to_cost <= (pull.cost + pull.step_cost) * (1.0 + 1e-9)


@inlined
def judge_trial(pull: Pull, will_do: bool) -> None:
    if will_do:
        pull.aim_x, pull.aim_y, pull.cost = pull.to_x, pull.to_y, pull.to_cost
        pull.index, pull.short_of = pull.to_index, pull.to_short_of
        pull.to_hidden -= pull.taken
    else:
        pull.hidden_x, pull.hidden_y, pull.to_hidden = pull.to_x, pull.to_y, pull.taken
    grown = _GROWTH * pull.step if pull.to_hidden == math.inf else 0.5 * pull.to_hidden
    pull.step = min(grown, pull.longest_step)


@helper
def tighten(
    view: MapView,
    x: float,
    y: float,
    aim_x: float,
    aim_y: float,
    vertices: Rows[Vertex],
    index: int,
    end: int,
    radius: float,
    points: Points,
) -> int:
    """Write the corners from (x, y), whose aim is on the leg that ends at `index`, to `end`.

    Returns how many, or 0 if `points` is too short.
    """
    detail, pull, count, way_x, way_y = detail_size(view, radius), scratch(Pull), 0, 0.0, 0.0
    short_of = length(vertices[index].x - aim_x, vertices[index].y - aim_y)
    while count < len(points) - 1:
        step = _leg_after(vertices, index) if short_of == 0.0 and index < end - 1 else short_of
        begin_pull(view, pull, x, y, (aim_x, aim_y, index, short_of), max(step, detail))
        run = length(aim_x - x, aim_y - y)
        while next_trial(pull, vertices, end - 1, max(_RESOLUTION * detail, _BEARING * run)):
            judge_trial(pull, is_shortcut(view, pull, radius))
            run = length(pull.aim_x - x, pull.aim_y - y)
        aim_x, aim_y, index, short_of = pull.aim_x, pull.aim_y, pull.index, pull.short_of
        if run == 0.0 and (index < end - 1 or short_of > 0.0):  # Its own leg will always do.
            index, short_of = index + (short_of == 0.0), 0.0
            aim_x, aim_y = vertices[index].x, vertices[index].y
            run = length(aim_x - x, aim_y - y)
        is_done = index == end - 1 and short_of == 0.0
        if run > 0.0:
            dx, dy = (aim_x - x) / run, (aim_y - y) / run
            straight_on = abs(dx * way_y - dy * way_x) < 1e-9 and dx * way_x + dy * way_y > 0.0
            count -= count > 0 and straight_on  # The last point was no corner.
            # It goes as far as the corner that hides the rest.
            to_x, to_y = pull.hidden_x - x, pull.hidden_y - y
            step = cast(view, x, y, to_x, to_y, radius)[0] * length(to_x, to_y)
            step += _PAST_CORNER * detail
            x, y = (aim_x, aim_y) if is_done or step >= run else (x + step * dx, y + step * dy)
            points[count, 0], points[count, 1], way_x, way_y, count = x, y, dx, dy, count + 1
        if is_done:
            points[max(count - 1, 0), 0], points[max(count - 1, 0), 1] = aim_x, aim_y
            return max(count, 1)
    return 0
