"""How far each unit has to go: along the path that it has, and then by a search for the rest."""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points, Record, Rows, new_rows
from ecs_movement._map_queries.path_search import (
    NO_ROOM,
    NO_WAY,
    Asker,
    PathQueries,
    Trail,
    find_way,
    measure,
    straight_way,
)
from ecs_movement._map_queries.taut_paths import Corner, TautPaths, way_ahead
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.tables import ONCE, Course, Flight
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.tables import NO_LINK, NO_REQUEST, ON_PATH, PathState
from ecs_movement._navigation.travellers import note_travellers
from ecs_movement._navigation.waiting import in_kinds
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.route import Route, Skipping
from ecs_movement._orders.target import MoveTarget
from ecs_movement._search.flow_field import Field
from ecs_movement._search.graph import Graph, component_of, world_point_of
from ecs_movement._search.graphs import search_radius
from ecs_movement._search.joining import join_graph, nearest_in_reach
from ecs_movement._search.jumps import mark_reach
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS
from ecs_movement._store.identity import NOBODY, Identity
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.references import Reference
from ecs_movement._store.selection import Entities, rows_named
from ecs_movement._units.columns import (
    CONTACT_RANGE,
    ON_TARGET,
    Collider,
    ContactFilter,
    Unit,
    meet,
)
from ecs_movement._units.pose import Position
from ecs_movement._units.relations import PREY, placed_row
from ecs_movement._units.world import synced_store
from ecs_movement._walls.queries import (
    edge_towards,
    fits,
    free_place,
    is_hidden,
    sees,
    solid_radius,
)
from ecs_movement._walls.shapes import PlacedShape, gap_to_outline
from ecs_movement._walls.view import MapView, view_for

_KEPT_LEGS = 1021  # Creeps share the legs of their way, so each is searched for once. A prime.
_LEAST_STRIDE = 0.01  # As a share of a goal's range: how closely the way's entry into it is found.

Goal = tuple[float, float, float, int, int]  # As the first five of an Errand.


class Errand(Record):
    """What is left of an order."""

    x: float  # Its next goal,
    y: float
    reach: float  # and how near to that it must come.
    building: int  # 1 + the row of an Obstacle whose outline that is measured from, or 0.
    seen: int  # The prey's entity, if it must be in sight too, or 0.
    next: int  # The vertices of the waypoints after that one.
    end: int
    final_reach: float
    passing_reach: float  # How near a waypoint that it cannot get to will do.


class Leg(Record):
    x: float
    y: float
    to_x: float
    to_y: float
    reach: float
    building: int
    seen: int
    radius: float
    length: float
    end_x: float
    end_y: float


class _Tables(NamedTuple):
    units: Rows[Unit]
    colliders: Rows[Collider]
    filters: Rows[ContactFilter]
    courses: Rows[Course]
    flights: Rows[Flight]
    skippings: Rows[Skipping]
    chases: Rows[Chase]
    outlines: Rows[PlacedShape]
    identities: Rows[Identity]
    preys: Rows[Reference]
    vertices: Rows[Vertex]


@uninterrupted
def remaining(entities: Entities) -> Floats:
    """How far each unit has to go on its order, round walls and through links.

    It is 0 with no order, and inf for one that never ends, or whose goal cannot be reached.
    """
    store = synced_store()
    rows, world_map = rows_named("remaining", store, entities, Position), world_map_of(store)
    own = store.rows_of(
        (Unit, Collider, ContactFilter, Course, Flight, Skipping, Chase, PlacedShape)
    )
    others = store.identities, store.references(PREY).table, store.feature(Polylines).vertices
    tables = _Tables._make([*own, *(each.rows for each in others)])
    any_order = sum(KIND_BITS[each] for each in ORDER_KINDS)  # integers
    errands, lengths = new_rows(Errand, len(rows)), np.empty(len(rows))
    walled = np.empty(len(rows), np.int64)
    bits = any_order, KIND_BITS[MoveTarget], KIND_BITS[Route]
    walled = walled[: _list_errands(rows, tables, bits, errands, lengths, walled)]
    if world_map is None or not len(walled):
        return lengths

    copies = store.table(PathState).array[rows]
    paths: Rows[PathState] = copies  # type: ignore[assignment]
    if links := world_map.links:
        note_travellers(links, rows[walled], paths, walled)
    edited = store.feature(Navigator).is_edited if Navigator in store.features else True
    _note_kinds(world_map.view, rows, walled, tables, edited, paths)
    kept = store.feature(TautPaths).corners()
    for kind, traveller, places in in_kinds(paths, walled, len(world_map.ways) > 0):
        widest = float(copies["radius"][places].max())
        inputs = rows, places, tables, errands, paths, kept, new_rows(Leg, _KEPT_LEGS), lengths
        store.feature(PathQueries).run(_walk, Asker(kind[0], kind[1], widest, traveller), *inputs)
    return lengths


@kernel
def _list_errands(
    rows: Ints,
    tables: _Tables,
    bits: tuple[int, int, int],
    errands: Rows[Errand],
    lengths: Floats,
    walled: Ints,
) -> int:
    """Give the lengths with no walls. Lists the places of those that walls could lengthen."""
    (any_order, target, route), count = bits, 0
    for place, row in enumerate(rows):
        unit, course, errand = tables.units[row], tables.courses[row], errands[place]
        kinds, ends = tables.identities[row].kinds, not flies_pattern(unit, tables.flights[row])
        errand.x, errand.y, errand.reach, beyond = unit.goal_x, unit.goal_y, unit.goal_radius, 0.0
        if kinds & route:
            at, errand.end = course.start + course.index, course.start + course.count
            point, errand.next, ends = tables.vertices[at], at + 1, course.ending == ONCE
            errand.x, errand.y, errand.final_reach = point.x, point.y, course.final_radius
            errand.reach = course.final_radius if errand.next == errand.end else 0.0
            errand.passing_reach = 1.5 * (
                course.passing_radius + solid_radius(tables.colliders[row])
            )
            beyond = max(point.to_end - course.final_radius, 0.0)
        elif kinds & target and tables.preys[row].entity:
            ends = ends and _aim_at_prey(tables, row, errand)
        lengths[place] = math.inf if kinds & any_order else 0.0
        if kinds & (route | target) and ends:
            goal = errand.x, errand.y, errand.reach, errand.building, errand.seen
            straight = _out_of_range(tables, unit.x, unit.y, goal)
            lengths[place], walled[count] = max(straight, 0.0) + beyond, place
            count += solid_radius(tables.colliders[row]) > 0.0
    return count


@inlined
def _aim_at_prey(tables: _Tables, row: int, errand: Errand) -> bool:
    """Where the prey is now. Returns whether the chase can end."""
    at, chase = placed_row(tables.preys[row], tables.units), tables.chases[row]
    if at == NOBODY or chase.stay:
        return False
    prey, own, other = tables.units[at], tables.colliders[row], tables.colliders[at]
    errand.x, errand.y, errand.reach = prey.x, prey.y, chase.radius
    errand.seen = tables.preys[row].entity * chase.needs_sight
    if tables.outlines[at].stands:
        errand.reach, errand.building = max(chase.radius, CONTACT_RANGE * own.radius), at + 1
    elif min(own.radius, other.radius) > 0.0 and own.flying == other.flying:
        touching = CONTACT_RANGE * (own.radius + other.radius)
        errand.reach = max(chase.radius, touching * meet(tables.filters[row], tables.filters[at]))
    return True


@kernel
def _note_kinds(
    view: MapView, rows: Ints, places: Ints, tables: _Tables, edited: bool, paths: Rows[PathState]
) -> None:
    """Say which graph each is on, and drop any path that is out of date."""
    for place in places:
        unit, own, path = tables.units[rows[place]], tables.colliders[rows[place]], paths[place]
        path.radius, path.terrain_class = solid_radius(own), own.terrain_class
        path.carries, path.search_radius = own.chain != 0, search_radius(view, path.radius)
        drift = length(path.planned_x - unit.goal_x, path.planned_y - unit.goal_y)
        is_current = drift == 0.0 and path.request == NO_REQUEST and not (path.stale or edited)
        if not (is_current and path.mode == ON_PATH and not path.cut_short):
            path.count = 0


@kernel
def _walk(
    view: MapView,
    graph: Graph,
    field: Field,
    trail: Trail,
    rows: Ints,
    places: Ints,
    tables: _Tables,
    errands: Rows[Errand],
    paths: Rows[PathState],
    kept: Rows[Corner],
    legs: Rows[Leg],
    lengths: Floats,
) -> int:
    points, vertices = trail.points, tables.vertices
    for place in places:
        unit, path, errand = tables.units[rows[place]], paths[place], errands[place]
        x, y, radius, way = unit.x, unit.y, path.radius, 0.0
        goal = errand.x, errand.y, errand.reach, errand.building, errand.seen
        count = NO_WAY
        if path.count > 0 and (path.planned_x, path.planned_y) == goal[:2]:
            count = way_ahead(view, path, vertices, kept, x, y, points)
        if count == NO_ROOM:
            return NO_ROOM
        if count != NO_WAY:
            points[0, 2] = 0.0
            way, x, y = measure(points, 0, count), path.far_x, path.far_y
            if path.link == NO_LINK:
                way, x, y = _until_in_reach(view, tables, points, count, goal, radius)
        for at in range(errand.next, errand.end + 1):
            leg = legs[int(abs(x + 3.0 * y + 7.0 * goal[0] + 17.0 * goal[1]) * 8.0) % _KEPT_LEGS]
            asked = x, y, radius, goal
            if (
                leg.x,
                leg.y,
                leg.radius,
                (leg.to_x, leg.to_y, leg.reach, leg.building, leg.seen),
            ) != asked:
                (
                    leg.x,
                    leg.y,
                    leg.radius,
                    (leg.to_x, leg.to_y, leg.reach, leg.building, leg.seen),
                ) = asked
                if not _search_leg(view, graph, field, trail, tables, leg):
                    leg.radius = 0.0
                    return NO_ROOM
            leeway = 1e-6 * view.cell + (errand.passing_reach if at < errand.end else 0.0)
            if _out_of_reach(view, tables, leg.end_x, leg.end_y, goal) <= leeway:
                way, x, y = way + leg.length, leg.end_x, leg.end_y
            elif at == errand.end or not tables.skippings[rows[place]].is_on:
                way = math.inf
                break
            if at < errand.end:
                reach = errand.final_reach if at + 1 == errand.end else 0.0
                goal = vertices[at].x, vertices[at].y, reach, 0, 0
        lengths[place] = way
    return 1


@helper
def _search_leg(
    view: MapView, graph: Graph, field: Field, trail: Trail, tables: _Tables, leg: Leg
) -> bool:
    """Find how near to its goal a body gets, and by how long a way. False if there is no room."""
    x, y, radius, goal = (
        leg.x,
        leg.y,
        leg.radius,
        (leg.to_x, leg.to_y, leg.reach, leg.building, leg.seen),
    )
    leg.length, leg.end_x, leg.end_y = 0.0, x, y
    if not fits(view, x, y, radius):  # It walks out of the wall first.
        x, y, _ = free_place(view, view, x, y, radius, math.inf, False)
    if math.isnan(x) or _out_of_reach(view, tables, leg.x, leg.y, goal) <= 0.0:
        return True
    count, to_x, to_y = NO_WAY, leg.to_x, leg.to_y
    for attempt in range(3):  # To the goal; to the near edge of its range; to as near as can be.
        if attempt == 1:
            _, to_x, to_y = _until_in_reach(
                view,
                tables,
                trail.points,
                straight_way(trail.points, (x, y, to_x, to_y)),
                goal,
                radius,
            )
        elif attempt == 2:
            component = component_of(graph, join_graph(view, graph, x, y, radius)[0])
            if not component:
                break
            mark_reach(field.jumps, trail.reached, component)
            node, _ = nearest_in_reach(view, graph, trail.reached, component, leg.to_x, leg.to_y)
            to_x, to_y = world_point_of(view, graph, node)
            to_x, to_y = edge_towards(view, to_x, to_y, leg.to_x, leg.to_y, radius)
        count = find_way(view, graph, field, trail, (x, y, to_x, to_y), radius)
        if count != NO_WAY:
            break
    if count > 0:
        way, leg.end_x, leg.end_y = _until_in_reach(view, tables, trail.points, count, goal, radius)
        leg.length = way + length(x - leg.x, y - leg.y)
    return count != NO_ROOM


@helper
def _out_of_reach(view: MapView, tables: _Tables, x: float, y: float, goal: Goal) -> float:
    """Prey that is in range but hidden counts as a stride further off."""
    gap, (to_x, to_y, reach, _, seen) = _out_of_range(tables, x, y, goal), goal
    if seen and gap <= ON_TARGET and is_hidden(view_for(view, 0, 0), x, y, to_x, to_y, seen):
        return _LEAST_STRIDE * max(reach, view.cell)
    return gap


@helper
def _out_of_range(tables: _Tables, x: float, y: float, goal: Goal) -> float:
    to_x, to_y, reach, building, _ = goal
    if building:
        return gap_to_outline(tables.outlines[building - 1], tables.vertices, x, y) - reach
    return length(to_x - x, to_y - y) - reach


@helper
def _until_in_reach(
    view: MapView, tables: _Tables, points: Points, count: int, goal: Goal, radius: float
) -> tuple[float, float, float]:
    """The length of a way up to where it first comes within reach of a goal, and that point.

    A unit leaves its way as soon as it sees the edge of the range, though walls hide the goal.
    """
    for at in range(count - 1 if goal[2] > 0.0 else 0):
        x, y, (to_x, to_y, reach, building, seen) = points[at, 0], points[at, 1], goal
        share = max(1.0 - reach / max(length(to_x - x, to_y - y), ON_TARGET), 0.0)
        edge_x, edge_y = x + share * (to_x - x), y + share * (to_y - y)
        if not (building or seen or view.weighted) and sees(view, x, y, edge_x, edge_y, radius):
            return points[at, 2] + length(edge_x - x, edge_y - y), edge_x, edge_y
        run, gone = points[at + 1, 2] - points[at, 2], 0.0
        while gone < run:
            x = points[at, 0] + (points[at + 1, 0] - points[at, 0]) * gone / run
            y = points[at, 1] + (points[at + 1, 1] - points[at, 1]) * gone / run
            gap = _out_of_reach(view, tables, x, y, goal)
            if gap <= ON_TARGET:
                return points[at, 2] + gone, x, y
            gone += max(gap, _LEAST_STRIDE * max(goal[2], _LEAST_STRIDE * run))
    return points[count - 1, 2], points[count - 1, 0], points[count - 1, 1]
