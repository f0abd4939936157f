"""Route: an order to visit waypoints."""

import weakref
from collections.abc import Iterable
from itertools import islice
from numbers import Real
from typing import Any

from ecs_movement._checks import (
    flag,
    integer_in,
    non_negative,
    one_of,
    optional,
    pair,
    plain,
    wrapped_angle,
)
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Int32, Ints, Record, saved
from ecs_movement._movers.abilities import any_turn_slowly
from ecs_movement._movers.curves import FEWEST_POINTS, aim_along_curves
from ecs_movement._movers.polylines import Polyline, Polylines
from ecs_movement._movers.tables import BOUNCE, LOOP, ONCE, Course, Flight
from ecs_movement._movers.waypoints import keep_time
from ecs_movement._orders.order import NewOrders, Order, write_facing
from ecs_movement._store.component import Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Signal, Unit
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import sole_owner

MOST_POINTS = 100_000
_REPEATS = {None: ONCE, "loop": LOOP, "bounce": BOUNCE}


class Skipping(Record, saved_as="skipping"):
    is_on: bool
    in_a_row: Int32 = saved(0, 2 * MOST_POINTS)  # Points left out since one was passed.


def _route_points(label: str, value: Any) -> Polyline:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise TypeError(refusal(label, "a sequence of (x, y) pairs", value))
    given = list(islice(value, MOST_POINTS + 1))
    if not given:
        raise ValueError(f"{label} is empty: a route needs at least one point")
    if len(given) > MOST_POINTS:
        raise ValueError(f"{label} has over {MOST_POINTS:,} points")
    try:
        return tuple([pair(f"{label}[{place}]", point) for place, point in enumerate(given)])
    except TypeError as error:
        if all(isinstance(point, Real) for point in given):  # An array of the wrong shape.
            raise ValueError(*error.args) from None
        raise


def _seconds_each(label: str, value: Any) -> float | tuple[float, ...]:
    if isinstance(plain(value), str | bytes) or not isinstance(plain(value), Iterable):
        return non_negative(label, value)
    given = islice(value, MOST_POINTS + 1)
    return tuple([non_negative(f"{label}[{place}]", each) for place, each in enumerate(given)])


def _is_gone(world: "weakref.ref[Store]", entity: int) -> bool:
    store = world()
    return store is None or entity not in store.row_of or not store.link.components(entity)


class Route(Order):
    """Visit `points` in turn: once, or with `repeat` of "loop" or "bounce", for ever.

    A point is passed on coming within `radius`. A route that ends does so within `final_radius`
    of its last point, facing `heading`. `wait` is the seconds to stand at each point that it
    passes: one number, or one each. With `skip`, a point that is blocked or unreachable is left
    out, unless it is the last. One instance may be given to many entities, each of which keeps its
    own place in it.
    """

    __slots__ = (
        "_backwards",
        "_final_radius",
        "_heading",
        "_index",
        "_left_by",
        "_points",
        "_radius",
        "_repeat",
        "_restarts",
        "_skip",
        "_wait",
        "_waits",
        "_was_shared",
    )
    _fields = ("points", "repeat", "radius", "heading", "final_radius", "wait", "skip")
    _rarely_set = ("wait", 0.0), ("skip", False)
    _stages = (Stage.OrderSystem,)

    points = Setting(_route_points)
    repeat = Setting(one_of(*_REPEATS))
    radius = Setting(non_negative)
    heading = Setting(optional(wrapped_angle))
    final_radius = Setting(non_negative)
    wait = Setting(_seconds_each)
    skip = Setting(flag)

    def __init__(
        self,
        points: Iterable[Iterable[float]],
        *,
        repeat: str | None = None,
        radius: float = 0.0,
        heading: float | None = None,
        final_radius: float = 0.0,
        wait: float | Iterable[float] = 0.0,
        skip: bool = False,
    ) -> None:
        super().__init__()
        self._index, self._backwards = 0, False
        self._restarts = self._was_shared = False
        self._left_by: tuple[weakref.ref[Store], int] | None = None  # Whose place `_index` is.
        self._wait: float | tuple[float, ...] = 0.0
        self.points = points  # type: ignore[assignment]
        self.wait = wait  # type: ignore[assignment]
        self.repeat, self.radius, self.skip = repeat, radius, skip
        self.heading, self.final_radius = heading, final_radius

    @property
    def index(self) -> int:
        """The next point. A ValueError if the route is shared.

        A Route added again resumes there, unless it was finished or its unit was deleted.
        """
        owner = sole_owner(self, "Route.index", "read the index from WAYPOINT events")
        if owner is None:
            return min(self._index, len(self.points) - 1)
        index: int = owner[0].table(Course).fields.index[owner[1]]
        return index

    @index.setter
    def index(self, value: int) -> None:
        last = len(self.points) - 1
        self._index = integer_in(0, last, f"from 0 to {last}")("Route.index", value)
        self._restarts, self._left_by = False, None
        for store, row in self._owners():
            store.table(Course).fields.index[row] = self._index
        self._publish()

    def _check_change(self, name: str, value: Any) -> None:
        if name in ("points", "wait"):
            count = len(value if name == "points" else self.points)
            wait = value if name == "wait" else self._wait
            if isinstance(wait, tuple) and len(wait) != count:
                raise ValueError(
                    f"Route.{name}: there would be {len(wait)} waits for {count} points"
                )
            waits = wait if isinstance(wait, tuple) else (wait,) * count if wait else ()
            self._waits: tuple[float, ...] = waits if any(waits) else ()

    def _passed(self, store: Store, row: int, passes: int) -> list[int]:
        """The last `passes` waypoints that a unit passed, oldest first."""
        courses, last = store.table(Course).fields, len(self.points) - 1
        index = courses.index[row]
        if self.repeat != "bounce" or not last:
            return [step % (last + 1) for step in range(index - passes, index)]
        # Unfold the bounce into a loop of the way out and the way back.
        place = 2 * last - index if courses.backwards[row] else index
        return [last - abs(last - step % (2 * last)) for step in range(place - passes, place)]

    def _legs_ahead(self, store: Store, row: int) -> int:
        """How many points a unit will visit: to the end, or round to its next point again."""
        count: int = len(self.points)
        if self.repeat is None:
            return count - int(store.table(Course).fields.index[row])
        return count + 1 if self.repeat == "loop" else max(2 * count - 1, 2)

    def _attach(self, store: Store, row: int) -> None:
        courses = store.table(Course).fields
        if self._restarts or (self._left_by and (self._was_shared or _is_gone(*self._left_by))):
            self._index, self._backwards, self._restarts, self._left_by = 0, False, False, None
        courses.index[row], courses.backwards[row] = self._index, self._backwards
        super()._attach(store, row)

    def _write(self, store: Store, row: int) -> None:
        courses = store.table(Course).fields
        courses.start[row] = store.feature(Polylines).share(self.points, self._waits)
        courses.count[row] = len(self.points)
        courses.index[row] = min(courses.index[row], len(self.points) - 1)
        courses.waits[row], courses.pause[row], courses.delay[row] = bool(self._waits), 0.0, 0.0
        store.feature(RouteClock).has_waits |= bool(self._waits)
        if self.skip or Skipping in store.tables:
            store.table(Skipping).array[row] = self.skip, 0
            store.feature(RouteClock).has_skips |= self.skip
        store.feature(RouteClock).has_long_routes |= len(self.points) >= FEWEST_POINTS
        courses.ending[row] = _REPEATS[self.repeat]
        courses.passing_radius[row], courses.final_radius[row] = self.radius, self.final_radius
        write_facing(store, row, self.heading)
        store.table(Signal).fields.reached[row] = False
        store.feature(NewOrders).add(row)

    def _detach(self, store: Store, row: int) -> None:
        courses = store.table(Course).fields
        # A shared route starts each newcomer at its beginning, whoever has come and gone.
        if not self._was_shared:
            self._index, self._backwards = courses.index[row], courses.backwards[row]
            self._left_by = weakref.ref(store), store.entity_at(row)
        courses.count[row], courses.pause[row] = 0, 0.0
        if self.skip:
            store.table(Skipping).array[row] = 0
        store.feature(NewOrders).waiting.discard(row)
        super()._detach(store, row)

    def _share(self, store: Store, row: int) -> None:
        self._was_shared = True
        super()._share(store, row)


class RouteClock(Feature):
    has_waits = has_skips = False  # Some route has had them.
    has_long_routes = False  # Some route has had enough points for a curve,
    _has_curves = False  # and some unit may have aimed ahead along it.

    def restore(self, parsed: Any, rows: Ints) -> None:
        self._has_curves = self.has_long_routes

    def aim_along_curves(self, dt: float) -> None:
        store = self.store
        if self.has_long_routes and not self._has_curves:
            self._has_curves = any_turn_slowly(store.feature(Census))
        if self._has_curves and dt > 0.0:
            units, courses, flights, signals = store.rows_of((Unit, Course, Flight, Signal))
            vertices = store.feature(Polylines).vertices.rows
            aim_along_curves(store.rows_with(Route), units, courses, flights, signals, vertices)

    def keep_time(self, dt: float) -> None:
        store = self.store
        if self.has_waits or store.feature(Census).has_inertia:
            vertices = store.feature(Polylines).vertices.rows
            units, courses = store.table(Unit).rows, store.table(Course).rows
            keep_time(store.rows_with(Route), dt, units, courses, vertices)
