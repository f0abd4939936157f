"""A tick that would take a body past a corner is played again for that body, in short steps.

The phases give a unit one aim for the tick, and it would stand there for the rest. So its rows are
noted before the movers run, and put back afterwards for the walk. If the walk meets another body,
the movers' result stands.
"""

from typing import Any

import numpy as np

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import CrowdTables
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Floats, Ints, Rows, new_rows
from ecs_movement._kernels.threads import spread
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.abilities import is_nimble
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.waypoints import has_next_waypoint
from ecs_movement._navigation.aiming import aims_at_end
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.tables import DIRECT, ON_PATH, NavigationTables, PathState
from ecs_movement._navigation.walls import shorten_pushes
from ecs_movement._orders.chase import Chase
from ecs_movement._solo.tables import ASKING, OBSTRUCTED, WALKED_RECORDS, Snapshot, Walker
from ecs_movement._solo.walking import GRAZE, longest_step, walk, walk_in
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.bends import NO_BENDS
from ecs_movement._units.columns import MARCH, STATION, STEERED, Collider, Origin, Unit, Velocities
from ecs_movement._units.tiers import Tiers
from ecs_movement._walls.view import MapView
from ecs_movement._zones.visits import Visits

_STEP = 1 / 60  # Seconds, at most.
_MOST_STEPS = 10_000  # For one unit. The rest of its tick is dropped.
_MOST_SEARCHES = 32  # Likewise.
_WALKERS_PER_THREAD = 20
_NO_POINTS = np.empty((0, 2))


class LongTicks(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._navigator = store.feature(Navigator)
        self._noted: tuple[Ints, Ints, Snapshot] | None = None
        self._walked: list[tuple[Ints, Floats, Floats]] = []  # Rows, and where they ended.

    def note(self, dt: float) -> None:
        store, navigator, self._noted = self.store, self._navigator, None
        if not len(rows := store.feature(Tiers).due(navigator.rows)):
            return
        count = _list_short_aims(
            rows, dt, view_of_tick(store), navigator.tables(), store.scratch_rows
        )
        if count:
            rows = store.scratch_rows[:count].copy()
            crowd, surveyed = store.feature(Crowd).survey()
            places = np.full(store.row_count, NOBODY, np.int64)
            count = _keep_free(rows, crowd, surveyed, places)
            if count:
                rows = rows[:count]
                self._noted = rows, places[rows], Snapshot(store, WALKED_RECORDS, rows)

    def replay(self, dt: float) -> None:
        if self._noted is None:
            return
        store, (rows, places, before), self._noted = self.store, self._noted, None
        units, origins, paths = (store.table(each).array for each in (Unit, Origin, PathState))
        moved, velocities = (
            Snapshot(store, WALKED_RECORDS, rows),
            Snapshot(store, [Velocities], rows),
        )
        before.put_back()
        orders, starts = units["order"][rows], origins[rows]
        # A member's Command is for the whole tick, and for a straight way.
        units["order"][rows[orders == MARCH]] = STATION

        walkers = np.asarray(new_rows(Walker, len(rows)))
        walkers["row"], walkers["place"], walkers["steps_left"] = rows, places, _MOST_STEPS
        walkers["tick"], walkers["until"] = dt / np.ceil(dt / _STEP - 1e-6).clip(1), dt
        walkers["time"] = store.table(Course).array["delay"][rows]
        self._walk(rows, walkers, moved)

        units["order"][rows], units["follows"][rows] = orders, 0
        velocities.put_back()
        walked = walkers["state"] != OBSTRUCTED
        self._walked.append((rows[walked], units["x"][rows[walked]], units["y"][rows[walked]]))
        # A chase is judged by a straight line, which for the whole tick could cross a wall.
        chases, own = store.table(Chase).array, rows[walked]
        chases["start_dx"][own] += origins["x"][own] - starts["x"][walked]
        chases["start_dy"][own] += origins["y"][own] - starts["y"][walked]
        # Its formation reads an anchor's Origin, so until then the walls must leave it alone.
        origins[rows[walked]], paths["obeys_map"][rows[walked]] = starts[walked], False

    def settle(self, dt: float) -> None:
        """Walls have stopped each walk already. They only cut short what contacts added to it.

        A slide from the walk's end could take the body further than its Speed allows.
        """
        store = self.store
        if self._walked and not store.feature(Tiers).moving:
            units, origins, paths = (store.table(each).array for each in (Unit, Origin, PathState))
            tables = view_of_tick(store), store.table(Unit).rows, store.table(Collider).rows
            for rows, x, y in self._walked:
                pushes = np.column_stack([units["x"][rows] - x, units["y"][rows] - y])
                units["x"][rows], units["y"][rows] = x, y
                shorten_pushes(*tables, rows, pushes)
                units["x"][rows], units["y"][rows] = x + pushes[:, 0], y + pushes[:, 1]
                origins["x"][rows], origins["y"][rows], paths["obeys_map"][rows] = x, y, True
            self._walked = []

    def begin(self, dt: float) -> None:
        self._walked = []

    def _walk(self, rows: Ints, walkers: Any, moved: Snapshot) -> None:
        store, crowd = self.store, self.store.feature(Crowd).survey()[0]
        walks = np.zeros(store.row_count, np.bool_)
        walks[rows] = True
        bends = store.feature(Visits).bends_to_note() if Visits in store.features else NO_BENDS
        for searches in range(_MOST_SEARCHES):
            tables = view_of_tick(store), walk_in(store, crowd, walks, bends, _NO_POINTS)
            spread(walk, len(rows), _WALKERS_PER_THREAD, *tables, rows, walkers)
            if not searches:  # After a search the old paths may have moved, so it just stops.
                moved.put_back(walkers["state"] == OBSTRUCTED)
                while _mark_overlaps(walkers, crowd):
                    moved.put_back(walkers["state"] == OBSTRUCTED)
                if len(bends):
                    np.asarray(bends)["count"][rows[walkers["state"] == OBSTRUCTED]] = 0
            if not len(asking := rows[walkers["state"] == ASKING]):
                return
            self._navigator.search(asking)


@kernel
def _list_short_aims(
    rows: Ints, dt: float, view: MapView, tables: NavigationTables, listed: Ints
) -> int:
    count = 0
    for row in rows:
        unit, detour = tables.units[row], tables.detours[row]
        if not (detour.active or detour.rests_at_waypoint):
            continue
        speed = abs(unit.speed)
        step = max(min(cruise_speed(unit), speed + unit.acceleration * dt), speed) * dt
        if step <= longest_step(view, tables.colliders[row]):
            continue
        path = tables.paths[row]
        goes_on = has_next_waypoint(unit, tables.courses[row])
        goes_on |= path.mode == ON_PATH and not aims_at_end(path)
        # One that must turn or brake for its aim is slowed by it from much further off.
        gains = not is_nimble(unit) or (goes_on and detour.to_aim < 2.0 * step)
        is_own = not (unit.follows & STEERED or flies_pattern(unit, tables.flights[row]))
        listed[count] = row
        count += gains and is_own and DIRECT <= path.mode <= ON_PATH
    return count


@kernel
def _keep_free(rows: Ints, crowd: CrowdTables, surveyed: int, places: Ints) -> int:
    """Keep the rows of those that no other body holds up, and give each row its place."""
    for place in range(surveyed):
        places[crowd.agents[place].row] = place
    count = 0
    for row in rows:
        is_held = False
        if places[row] != NOBODY:
            agent = crowd.agents[places[row]]
            is_held = agent.hindered or agent.yielding or agent.packed
        rows[count] = row
        count += not is_held
    return count


@kernel
def _mark_overlaps(walkers: Rows[Walker], crowd: CrowdTables) -> bool:
    """A walker may have counted on a neighbour that then stopped short. Says if any did."""
    any_overlap = False
    for index in range(len(walkers)):
        walker = walkers[index]
        if walker.place == NOBODY or walker.state == OBSTRUCTED:
            continue
        agent, unit = crowd.agents[walker.place], crowd.units[walker.row]
        for slot in range(agent.count):
            other = crowd.agents[place_of(crowd.neighbours[walker.place, slot])]
            there = crowd.units[other.row]
            if length(there.x - unit.x, there.y - unit.y) < GRAZE * (agent.radius + other.radius):
                walker.state, any_overlap = OBSTRUCTED, True
    return any_overlap
