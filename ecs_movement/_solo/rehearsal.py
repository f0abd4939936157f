"""The phases that a rehearsal plays round each step. In a long tick, the tick itself has them."""

from ecs_movement._checks import LARGEST
from ecs_movement._geometry.plane import intercept_time
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._links.crossings import comes_to_link
from ecs_movement._maps.terrain import share_at
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._navigation.prey_on_maps import look_at
from ecs_movement._navigation.skipping import skip
from ecs_movement._navigation.tables import DIRECT
from ecs_movement._orders.arrival import outcome_of
from ecs_movement._orders.chase import aim_all, report_all
from ecs_movement._orders.progress import judge_all
from ecs_movement._solo.tables import ARRIVED, AT_LINK, ENDED, Walk, Walker
from ecs_movement._units.columns import FOLLOW, REACHED, Unit
from ecs_movement._walls.queries import cast, solid_radius, view_to_move
from ecs_movement._walls.view import MapView

GLIMPSE = 2.0  # Seconds shown of an order that neither ends nor repeats.


@helper
def before_step(view: MapView, tables: Walk, one: Ints, walker: Walker, dt: float) -> None:
    row, crowd = walker.row, tables.crowd
    units, preys, chases, colliders = crowd.units, crowd.preys, crowd.chases, crowd.colliders
    unit = units[row]
    if walker.forwards > 0.0:
        share = share_at(view, walker.terrain_class, unit.x, unit.y)
        unit.top_speed = min(max(share * walker.forwards, unit.minimum), LARGEST)
        crowd.courses[row].reverse_speed = share * walker.backwards
    if unit.order == FOLLOW:
        look_at(
            view, tables.obstacles, one, preys, units, colliders, chases, tables.navigation.paths
        )
        flights, courses = crowd.flights, crowd.courses
        aim_all(one, dt, units, preys, chases, flights, courses, colliders, crowd.filters)


@helper
def after_step(view: MapView, tables: Walk, one: Ints, walker: Walker, dt: float) -> None:
    row, crowd = walker.row, tables.crowd
    units, courses, signals, paths = (
        crowd.units,
        crowd.courses,
        crowd.signals,
        tables.navigation.paths,
    )
    unit, course, signal, index = units[row], courses[row], signals[row], courses[row].index
    judge_all(row, row + 1, tables.holdup_words, True, tables.progress, dt)
    skip(
        one,
        view,
        tables.vertices,
        units,
        courses,
        tables.skippings,
        signals,
        crowd.colliders,
        paths,
    )
    walker.legs_left -= signal.passes or course.index != index
    is_endless = unit.order == FOLLOW and _chase_on(view, tables, one, walker, dt)
    _note_point(unit, walker, tables.points)
    walker.keeps_point = signal.passes > 0

    outcome = outcome_of(unit, signal)
    if outcome == REACHED:
        walker.state = ARRIVED
        walker.time -= min(course.spare_time, dt)
    elif outcome or is_endless or walker.legs_left <= 0:
        walker.state = ENDED
    elif comes_to_link(view, unit, crowd.colliders[row], paths[row]):
        walker.state = AT_LINK
    signal.passes = signal.prey = signal.verdict = 0
    signal.reached, course.spare_time = False, 0.0


@inlined
def _chase_on(view: MapView, tables: Walk, one: Ints, walker: Walker, dt: float) -> bool:
    """Move the prey, which keeps its velocity as far as a wall. Returns whether to show no more."""
    row, crowd = walker.row, tables.crowd
    units, preys, chases, colliders = crowd.units, crowd.preys, crowd.chases, crowd.colliders
    unit, prey, body = units[row], units[preys[row].row], colliders[preys[row].row]
    share, dx, dy = 1.0, prey.vx * dt, prey.vy * dt
    moves = dx != 0.0 or dy != 0.0
    if moves and solid_radius(body) > 0.0:
        share = cast(view_to_move(view, body), prey.x, prey.y, dx, dy, solid_radius(body))[0]
    prey.x, prey.y = prey.x + share * dx, prey.y + share * dy
    if share < 1.0:
        prey.vx = prey.vy = 0.0
    look_at(view, tables.obstacles, one, preys, units, colliders, chases, tables.navigation.paths)
    report_all(one, units, preys, chases, crowd.flights, crowd.courses, crowd.signals)
    if chases[row].closes_gap:
        unit.x, unit.y = prey.x, prey.y

    if chases[row].stay and (is_at_goal(unit) or crowd.progresses[row].stalled > GLIMPSE):
        return True
    if not moves or walker.time < GLIMPSE or tables.navigation.paths[row].mode != DIRECT:
        return False
    dx, dy = prey.x - unit.x, prey.y - unit.y
    return intercept_time(dx, dy, prey.vx, prey.vy, cruise_speed(unit)) > LARGEST


@inlined
def _note_point(unit: Unit, walker: Walker, points: Points) -> None:
    """Add where the unit is. A straight needs only its ends. With no room, the last is the end."""
    last = walker.count - 1
    dx, dy = unit.x - points[last, 0], unit.y - points[last, 1]
    if dx == 0.0 and dy == 0.0:
        return
    is_straight = False
    if last > 0 and not walker.keeps_point:
        x, y = points[last, 0] - points[last - 1, 0], points[last, 1] - points[last - 1, 1]
        is_straight = abs(x * dy - y * dx) <= 1e-7 * (x * dx + y * dy)
    walker.count += not is_straight and walker.count < len(points)
    points[walker.count - 1, 0], points[walker.count - 1, 1] = unit.x, unit.y
