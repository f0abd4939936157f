"""Takes units through the links that their paths end at.

    walking --at the near end--> inside --its time is up, and there is room--> set down

A unit that is inside stays at the near end, and meets no other body, so a slow link carries many at
once. While one waits for room at the far end, no more go in: the queue forms where it can be seen.
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._formations.membership import Membership
from ecs_movement._formations.tables import Anchor, Slot
from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Flags, Ints, Rows, linked, new_rows
from ecs_movement._maps.links import Links, LinkWay
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.abilities import is_placed, turn_width
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.tables import (
    NO_LINK,
    NO_REQUEST,
    PathState,
    forget,
    is_circling,
    note_crossing,
)
from ecs_movement._navigation.travellers import Party, Transit, add_body
from ecs_movement._orders.events import CROSSED
from ecs_movement._orders.order import order_at
from ecs_movement._orders.progress import Progress
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    ON_TARGET,
    Collider,
    ContactFilter,
    Signal,
    Unit,
    has_goal,
    meet,
)
from ecs_movement._units.pose import note_teleport
from ecs_movement._units.world import current_world
from ecs_movement._walls.queries import fits, sees, view_to_move
from ecs_movement._walls.vacancies import USUAL_REACH, Place, nearest_vacancy
from ecs_movement._walls.view import MapView

_NEXT_IN_LINE = 2.5  # In radii from an end: a body that touches one on it is nearer than this.
_HELD_UP = 0.5  # The share of its speed under which a unit that is near an end gets no nearer.


class _Tables(NamedTuple):
    units: Rows[Unit]
    colliders: Rows[Collider]
    filters: Rows[ContactFilter]
    paths: Rows[PathState]
    transits: Rows[Transit]
    signals: Rows[Signal]
    progresses: Rows[Progress]


class Crossings(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._links, self._navigator = store.feature(Links), store.feature(Navigator)
        self._places = new_rows(Place, 0)  # Scratch, for the bodies by a far end.

    def begin(self, dt: float) -> None:
        store = self.store
        if _hide(store.row_count, store.table(Transit).rows, store.table(ContactFilter).rows):
            store.feature(Crowd).has_layers = True
        if self._links.has_masks and Membership in store.features:
            membership, parties = store.feature(Membership), store.table(Party)
            membership.relink()
            parties.bytes[: store.row_count] = 0
            tables = store.rows_of((Anchor, Slot, Collider, ContactFilter, Party))
            for rows in reversed(membership.by_level()):
                _gather_parties(rows, *tables)

    def cross(self, dt: float) -> None:
        store, (ways, entities) = self.store, self._navigator.links_of_tick
        records = Unit, Collider, ContactFilter, PathState, Transit, Signal, Progress
        tables, view = _Tables._make(store.rows_of(records)), view_of_tick(store)
        count = _list_at_ends(view, tables, store.row_count, len(ways), store.scratch_rows)
        if not count:
            return
        rows, transits = store.scratch_rows[:count].copy(), store.table(Transit).array
        ids = store.identities.array["entity"][rows]
        rows = rows[np.lexsort((ids, -transits["seconds"][rows], ~transits["inside"][rows]))]
        taken, flags = np.full(count, NOBODY, np.int64), np.zeros((2, len(ways)), np.bool_)
        if len(self._places) < store.row_count:
            self._places = new_rows(Place, store.capacity)
        places = cast(Any, self._places)[: store.row_count]
        _cross(view, tables, ways, rows, dt, flags[0], flags[1], places, taken)
        for row, way in zip(rows[taken >= 0].tolist(), taken[taken >= 0].tolist(), strict=True):
            note_teleport(store, row)
            fields = {"order": order_at(store, row), "link": int(entities[way])}
            current_world().notices.append((store.entity_at(row), CROSSED, fields))


@kernel
def _hide(count: int, transits: Rows[Transit], filters: Rows[ContactFilter]) -> bool:
    any_unseen = False
    for row in range(count):
        transit = transits[row]
        if transit.unseen:
            transit.mask, filters[row].mask, any_unseen = filters[row].mask or transit.mask, 0, True
    return any_unseen


@kernel
def _gather_parties(
    rows: Ints,
    anchors: Rows[Anchor],
    slots: Rows[Slot],
    colliders: Rows[Collider],
    filters: Rows[ContactFilter],
    parties: Rows[Party],
) -> None:
    for row in rows:
        party = parties[row]
        for at in linked(slots, anchors[row].first):
            lacking, having = party.lacking | parties[at].lacking, party.having | parties[at].having
            party.lacking, party.having = add_body(lacking, having, colliders[at], filters[at])


@kernel
def _list_at_ends(view: MapView, tables: _Tables, count: int, ways: int, rows: Ints) -> int:
    """List those that are inside a link or may go in, and let out those that have other plans."""
    found = 0
    for row in range(count):
        path, transit = tables.paths[row], tables.transits[row]
        if path.link == NO_LINK and not (transit.inside or transit.unseen):
            continue
        unit, signal = tables.units[row], tables.signals[row]
        if transit.unseen:
            tables.filters[row].mask, transit.mask = tables.filters[row].mask or transit.mask, 0
        is_done = signal.reached or signal.passes or signal.verdict or signal.prey
        goes_on = has_goal(unit) and path.obeys_map and not is_done
        if transit.inside:  # One that cannot stop at once may run on, and come round.
            gap = length(path.link_x - unit.x, path.link_y - unit.y)
            leash = 3.0 * _reach(unit, path) + unit.top_speed * unit.top_speed / unit.braking
            stays = (
                goes_on and gap <= leash and (path.link != NO_LINK or path.request != NO_REQUEST)
            )
            if not stays:
                transit.inside, transit.unseen, transit.seconds = False, False, 0.0
        transit.unseen &= transit.inside
        at_end = transit.inside or (
            goes_on and comes_to_link(view, unit, tables.colliders[row], path)
        )
        rows[found] = row
        found += at_end and 0 < path.link <= ways
    return found


@inlined
def _reach(unit: Unit, path: PathState) -> float:
    return _NEXT_IN_LINE * path.radius + turn_width(unit)


@helper
def comes_to_link(view: MapView, unit: Unit, collider: Collider, path: PathState) -> bool:
    """Whether it is as near to the link that its path ends at as it will get."""
    dx, dy = path.link_x - unit.x, path.link_y - unit.y
    gap = length(dx, dy)
    if path.link <= NO_LINK or gap > _reach(unit, path):
        return False
    closing = (unit.vx * dx + unit.vy * dy) / max(gap, ON_TARGET)
    is_held = gap <= 1e-6 * path.radius or closing < _HELD_UP * cruise_speed(unit)
    own = view_to_move(view, collider)
    return is_held and sees(own, unit.x, unit.y, path.link_x, path.link_y, path.radius)


@kernel
def _cross(
    view: MapView,
    tables: _Tables,
    ways: Rows[LinkWay],
    rows: Ints,
    dt: float,
    full: Flags,
    flowing: Flags,
    places: Rows[Place],
    taken: Ints,
) -> None:
    """`rows` are in the order that they went in. `taken` gets the way of each that is set down."""
    for place, row in enumerate(rows):
        unit, path, transit = tables.units[row], tables.paths[row], tables.transits[row]
        way = path.link - 1
        if transit.inside or not full[way]:
            transit.seconds += dt * transit.inside
            transit.inside, transit.unseen = True, ways[way].duration > 0.0
        overdue = transit.seconds * (1.0 + 1e-9) - ways[way].duration
        if transit.inside and overdue >= 0.0 and not full[way]:
            x, y = _room_at_far_end(view, tables, row, overdue, places)
            full[way] = math.isnan(x)
            if not full[way]:
                unit.x, unit.y, taken[place], flowing[way] = x, y, way, True
                transit.inside, transit.unseen, transit.seconds = False, False, 0.0
                note_crossing(path)
                forget(path)
        if flowing[way] or (transit.inside and overdue < 0.0):  # It is getting on.
            tables.progresses[row].stalled = 0.0
            tables.progresses[row].tracked &= is_circling(path)  # A second lap is no new ground.


@helper
def _room_at_far_end(
    map_view: MapView, tables: _Tables, row: int, overdue: float, places: Rows[Place]
) -> tuple[float, float]:
    """The nearest vacant place, or NaNs. The longer it has waited, the further it looks."""
    unit, path, own = tables.units[row], tables.paths[row], tables.colliders[row]
    view, x, y, radius = view_to_move(map_view, own), path.far_x, path.far_y, path.radius
    if not fits(view, x, y, radius):
        return math.nan, math.nan
    reach, near = min(_NEXT_IN_LINE * radius + overdue * unit.top_speed, USUAL_REACH * radius), 0
    for other in range(len(places) if own.radius > 0.0 else 0):
        body, there, place = tables.colliders[other], tables.units[other], places[near]
        within = reach + radius + body.radius
        if body.radius > 0.0 and abs(there.x - x) < within and abs(there.y - y) < within:
            is_there = is_placed(there) and not (body.flying or tables.transits[other].unseen)
            place.x, place.y, place.radius, place.taken = there.x, there.y, body.radius, True
            near += is_there and other != row and meet(tables.filters[row], tables.filters[other])
    ahead = trig.atan2(unit.heading_y, unit.heading_x)
    return nearest_vacancy(view, (places, 0, near), (x, y, 0.0), (x, y, radius), 1.0, ahead, reach)
