"""Following an entity: where to aim each tick, and when the prey is caught."""

import math

from ecs_movement._geometry.plane import intercept_time, length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, cached, saved
from ecs_movement._kernels.threads import spread_rows
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    has_inertia,
    is_carried,
    is_game_moved,
    pivot_rate,
    pivots_slowly,
    tightest_circle,
    turn_width,
)
from ecs_movement._movers.inertia import pursuit_velocity
from ecs_movement._movers.patterns import flies_pattern, orbits
from ecs_movement._movers.tables import APPROACHING, Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.census import Census
from ecs_movement._units.columns import (
    CONTACT_RANGE,
    FOLLOW,
    ON_TARGET,
    REACHED,
    STOPPED_SHORT,
    TARGET_LOST,
    WAITING,
    Collider,
    ContactFilter,
    Signal,
    Unit,
    meet,
)
from ecs_movement._units.relations import PREY, placed_row

_CHASERS_PER_THREAD = 3_000
_AHEAD = 0.5  # The cosine from which a chaser counts as facing its prey.
_MOST_MISS = 3.0  # In an intercept's radii: how far from it prey may be, beyond its own step.


class Chase(Record, saved_as="chase"):
    radius: float
    lead: bool
    stay: bool
    needs_sight: bool
    hidden: bool = cached()  # It needs sight of its prey, and a wall is in the way.
    doubts: bool = cached()  # Its prey has turned back while walls were between them.
    trusted_vx: float = cached()  # The prey's velocity when they last were not.
    trusted_vy: float = cached()
    seen_x: float = saved(-1e13, 1e13)
    seen_y: float = saved(-1e13, 1e13)

    # Within a tick.
    touch: float  # The distance at which the bodies touch; 0 if they cannot.
    reach: float  # The greater of that and the radius.
    outlined: bool  # The prey is an Obstacle, so range is measured to its outline.
    outline_gap: float  # How far that outline is out of range.
    near_x: float  # Its nearest point. All within `outline_range` of that is in range.
    near_y: float
    outline_range: float
    extent: float  # How far the outline reaches from the prey's Position.
    overlap: float  # How far into range it aims, since it seldom meets the outline squarely.
    slack: float  # How much further off it may be caught, by a chaser that is a tick behind.
    start_dx: float  # From the prey to the unit, as the tick began.
    start_dy: float
    intercepting: bool  # The goal is where the prey will be just as the unit gets there.
    touches_chain: bool  # It touches a body that carries its prey, or rides with it.
    prey_chases: bool  # The prey has prey of its own.
    closes_gap: bool  # The unit ends the tick by stepping onto its prey.


class Chases(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.chasers = RowSet()
        self.any_need_sight = self.any_outlined = self.any_lead = False
        self.table, self.prey = store.table(Chase), store.references(PREY)

    def start(
        self, row: int, prey: int, radius: float, lead: bool, stay: bool, sight: bool
    ) -> None:
        fields, units = self.table.fields, self.store.table(Unit).fields
        if self.prey.table.fields.entity[row] != prey:
            fields.seen_x[row], fields.seen_y[row] = units.goal_x[row], units.goal_y[row]
        fields.radius[row], fields.lead[row], fields.stay[row] = radius, lead, stay
        fields.needs_sight[row], fields.hidden[row] = sight, sight and fields.hidden[row]
        self.any_need_sight |= sight
        self.any_lead |= lead
        units.order[row] = WAITING  # Until it has been aimed.
        self.prey.point(row, prey)
        self.chasers.add(row)

    def end(self, row: int) -> None:
        if row in self.chasers:
            self.prey.point(row, 0)
            self.chasers.discard(row)
            fields = self.table.fields
            fields.hidden[row] = fields.doubts[row] = False
            fields.trusted_vx[row] = fields.trusted_vy[row] = 0.0
            self.store.table(Flight).fields.least_lap[row] = 0.0

    def last_sighting(self, row: int) -> tuple[float, float]:
        return self.table.fields.seen_x[row], self.table.fields.seen_y[row]

    def aim(self, dt: float) -> None:
        if self.chasers:
            tables = *self._tables(), *self.store.rows_of((Course, Collider, ContactFilter))
            spread_rows(aim_all, self.chasers.rows, _CHASERS_PER_THREAD, dt, *tables)

    def report(self, dt: float) -> None:
        """Say, after all movement, who has caught their prey and who has lost it."""
        if self.chasers:
            store, rows, signals = self.store, self.chasers.rows, self.store.table(Signal).rows
            tables = *self._tables(), store.table(Course).rows, signals
            # Units step onto their prey after all have reported, so that row order cannot matter.
            if spread_rows(report_all, rows, _CHASERS_PER_THREAD, *tables):
                stepped = _close_gaps(rows, store.table(Unit).rows, self.table.rows, signals)
                store.feature(Census).note_displaced(stepped)

    def _tables(self) -> tuple[Rows[Unit], Rows[Reference], Rows[Chase], Rows[Flight]]:
        units, flights = self.store.rows_of((Unit, Flight))
        return units, self.prey.table.rows, self.table.rows, flights


@kernel
def aim_all(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    preys: Rows[Reference],
    chases: Rows[Chase],
    flights: Rows[Flight],
    courses: Rows[Course],
    colliders: Rows[Collider],
    filters: Rows[ContactFilter],
) -> None:
    for row in rows:
        unit, chase, prey_row = units[row], chases[row], placed_row(preys[row], units)
        if prey_row == NOBODY:
            unit.order = WAITING
            continue
        unit.order, chase.reach = FOLLOW, 0.0 if chase.hidden else chase.radius
        chase.touches_chain, chase.prey_chases = False, preys[prey_row].entity != 0
        own, other = colliders[row], colliders[prey_row]
        radius = own.radius
        if radius == 0.0 and own.path_radius > 0.0 and not chase.stay:
            # A formation that made for the very centre could nudge its prey about for ever.
            radius = own.path_radius + 0.5 * flights[row].least_radius
        meets = not chase.hidden and (own.radius == 0.0 or meet(filters[row], filters[prey_row]))
        meets &= radius > 0.0 and other.radius > 0.0 and own.flying == other.flying
        chase.touch = CONTACT_RANGE * (radius + other.radius) * meets
        chase.reach = max(chase.reach, chase.touch)
        is_kept_out = chase.outlined and radius > 0.0 and not own.flying
        flights[row].least_lap = chase.extent + 2.0 * radius if is_kept_out else 0.0
        if chase.outlined:  # The goal stays on its centre, which all its attackers share.
            distance = length(units[prey_row].x - unit.x, units[prey_row].y - unit.y)
            beyond = chase.outline_gap + chase.overlap if chase.outline_gap > 0.0 else 0.0
            chase.reach = max(distance - beyond, chase.touch)
        aim(unit, chase, courses[row], flights[row], units[prey_row], dt)
        # Vehicles that chase each other could circle for ever, so one lets itself be caught.
        if preys[prey_row].row == row and _seeks_catch(chases[prey_row], flights[prey_row]):
            is_younger = preys[prey_row].entity > preys[row].entity
            if (is_younger or chase.stay) and not flies_pattern(unit, flights[row]):
                _wait_if_circling(unit, chase, units[prey_row])
        if chase.outlined:  # As a wall, it stops its chasers where it stood when the tick began.
            step = length(units[prey_row].vx, units[prey_row].vy) * dt
            chase.slack += max(step - max(chase.radius - CONTACT_RANGE * own.radius, 0.0), 0.0)


@helper
def aim(unit: Unit, chase: Chase, course: Course, flight: Flight, prey: Unit, dt: float) -> None:
    """Set the unit's goal for a tick."""
    # The game has already made its own units' moves for this tick.
    elapsed = dt if is_game_moved(prey) else 0.0
    prey_x, prey_y = prey.x - prey.vx * elapsed, prey.y - prey.vy * elapsed
    dx, dy = prey_x - unit.x, prey_y - unit.y
    chase.seen_x, chase.seen_y = prey.x, prey.y
    # Such a move is a jump. It tells the chaser where to aim, but it crosses nothing on the way.
    chase.start_dx, chase.start_dy = unit.x - prey.x, unit.y - prey.y

    speed, prey_speed = cruise_speed(unit), length(prey.vx, prey.vy)
    gap = length(dx, dy) - chase.reach
    chase.slack = 0.0
    if has_inertia(unit) and can_stop(unit):
        _aim_with_inertia(unit, chase, course, prey, prey_x, prey_y, dt)
        return
    close = gap <= (speed + prey_speed) * dt
    patterned = flies_pattern(unit, flight)
    if patterned:
        ahead = dx * unit.heading_x + dy * unit.heading_y > 0.0
        leads = ahead and flight.phase == APPROACHING and not orbits(flight)
        leads = leads and (chase.lead or _is_committed(unit, gap, speed))
    elif close:
        leads = _cannot_wait(unit) and not chase.stay
    else:
        leads = (chase.lead and not chase.doubts) or (
            not chase.stay and _is_committed(unit, gap, speed)
        )

    time = intercept_time(dx, dy, prey.vx, prey.vy, speed) if leads else math.inf
    chase.intercepting = prey_speed > 0.0 and time * prey_speed < 1e12
    if not chase.intercepting:
        time = dt if close or patterned else elapsed
    unit.goal_x, unit.goal_y = prey_x + prey.vx * time, prey_y + prey.vy * time
    unit.goal_radius = chase.reach
    if chase.intercepting and not patterned:
        # Prey that turns moves the intercept faster than a vehicle can follow, so allow a miss.
        unit.goal_radius = 0.5 * min(prey_speed, speed) * dt if _cannot_wait(unit) else 0.0

    # Brake to the prey's speed, not to rest, or it would never be caught.
    to_goal = max(length(unit.goal_x - unit.x, unit.goal_y - unit.y) - unit.goal_radius, 0.0)
    unit.braking_room = 0.0 if prey_speed == 0.0 else math.inf
    in_passing = _cannot_wait(unit) and not chase.stay
    if prey_speed > 0.0 and unit.braking < math.inf and not in_passing:
        receding, gap = prey_speed, gap + prey_speed * dt * (not chase.stay)  # Aim to overlap it.
        if chase.stay:
            receding = max(dx * prey.vx + dy * prey.vy, 0.0) / max(length(dx, dy), ON_TARGET)
        allowed = receding + math.sqrt(2.0 * unit.braking * max(gap, 0.0))
        unit.braking_room = max(allowed * allowed / (2.0 * unit.braking) - to_goal, ON_TARGET)


@inlined
def _seeks_catch(chase: Chase, flight: Flight) -> bool:
    return not (chase.stay or flight.attacking or flight.loiter != 0)


@helper
def _wait_if_circling(unit: Unit, chase: Chase, prey: Unit) -> None:
    """Stop until the two face each other. An aircraft flies straight on, until either does."""
    dx, dy = prey.x - unit.x, prey.y - unit.y
    distance = length(dx, dy)
    own, theirs = (
        dx * unit.heading_x + dy * unit.heading_y,
        dx * prey.heading_x + dy * prey.heading_y,
    )
    is_near = chase.reach < distance < 4.0 * min(turn_width(unit), turn_width(prey))
    facing = min(own, -theirs) if can_stop(unit) else max(own, -theirs)
    if is_near and prey.top_speed > 0.0 and facing < _AHEAD * distance:
        unit.goal_x, unit.goal_y, chase.intercepting = prey.x, prey.y, False
        unit.goal_radius, unit.braking_room = 2.0 * distance, 0.0


@helper
def _aim_with_inertia(
    unit: Unit, chase: Chase, course: Course, prey: Unit, x: float, y: float, dt: float
) -> None:
    """It must match its prey's velocity to arrive at all, so it always leads."""
    moving = prey.vx != 0.0 or prey.vy != 0.0
    unit.goal_x, unit.goal_y, unit.goal_radius, chase.intercepting = x, y, chase.reach, False
    unit.braking_room = math.inf if moving else 0.0
    if moving:
        # It learns of each turn a tick late, so it never quite closes on a point.
        thrust = min(unit.acceleration, unit.braking)
        lag = min(4.0 * thrust * dt * dt, 0.5 * unit.top_speed * dt)
        chase.slack = max(lag - 0.01 * chase.reach, 0.0)
        dx, dy = x - unit.x, y - unit.y
        gap = length(dx, dy) - 0.99 * chase.reach
        vx, vy = prey.vx, prey.vy
        if chase.stay and chase.prey_chases:  # Escorts of each other would keep any speed for ever.
            away = max(vx * dx + vy * dy, 0.0) / max(dx * dx + dy * dy, ON_TARGET)
            vx, vy = away * dx, away * dy
        course.pursuit_x, course.pursuit_y = pursuit_velocity(
            unit, dx, dy, vx, vy, gap, chase.stay, dt
        )


@helper
def _cannot_wait(unit: Unit) -> bool:
    """Whether the unit must meet its prey in passing, as it cannot stop or step aside."""
    return not (can_stop(unit) and can_pivot(unit))


@helper
def _is_committed(unit: Unit, gap: float, speed: float) -> bool:
    """Whether the prey is so near that a unit which cannot wait must lead it, or overshoot."""
    if not can_pivot(unit):
        return gap < 2.0 * tightest_circle(unit)
    if has_inertia(unit):
        return True
    return not can_stop(unit) and pivots_slowly(unit) and gap * pivot_rate(unit) < 2.0 * speed


@kernel
def report_all(
    rows: Ints,
    units: Rows[Unit],
    preys: Rows[Reference],
    chases: Rows[Chase],
    flights: Rows[Flight],
    courses: Rows[Course],
    signals: Rows[Signal],
) -> bool:
    """Set each chaser's Signal. Returns whether any must still step onto its prey."""
    steps = False
    for row in rows:
        unit, chase, signal = units[row], chases[row], signals[row]
        prey_row = placed_row(preys[row], units)
        if prey_row == NOBODY:
            signal.prey = TARGET_LOST
            continue
        prey = units[prey_row]
        reached = signal.reached and signal.verdict != STOPPED_SHORT
        spare = courses[row].spare_time if reached else -1.0
        ends = unit.order == FOLLOW and not (chase.stay or flies_pattern(unit, flights[row]))
        # One that flies may come right up to prey inside a wall, which must do for seeing it.
        ends &= not ((chase.hidden and chase.reach > 0.0) or is_carried(unit))
        if not ends or (chase.outlined and can_stop(unit)):
            chase.closes_gap, caught = False, chase.outline_gap <= chase.slack
            caught |= length(prey.x - unit.x, prey.y - unit.y) < chase.touch + ON_TARGET
        else:
            caught = has_caught(unit, chase, prey, spare)
        chase.seen_x, chase.seen_y = prey.x, prey.y
        signal.prey = REACHED if ends and (caught or chase.touches_chain) else 0
        steps |= signal.prey == REACHED and chase.closes_gap
    return steps


@kernel
def _close_gaps(rows: Ints, units: Rows[Unit], chases: Rows[Chase], signals: Rows[Signal]) -> int:
    """Returns the row of one that stepped onto its prey."""
    stepped = NOBODY
    for row in rows:
        unit, chase = units[row], chases[row]
        if signals[row].prey == REACHED and chase.closes_gap:
            unit.x, unit.y, stepped = chase.seen_x, chase.seen_y, row
    return stepped


@helper
def has_caught(unit: Unit, chase: Chase, prey: Unit, spare: float) -> bool:
    """`spare` is the time left over on reaching the goal; negative if it was not reached."""
    dx, dy = unit.x - prey.x, unit.y - prey.y
    chase.closes_gap = False
    if (
        nearest_approach(chase.start_dx, chase.start_dy, dx, dy)
        <= chase.reach + chase.slack + ON_TARGET
    ):
        return True
    if spare < 0.0:
        return False
    if _cannot_wait(unit):
        # A jump reads as a velocity, whose intercept may be far from any ground the prey has trod.
        step = length(prey.x - chase.seen_x, prey.y - chase.seen_y)
        miss = length(unit.goal_x - prey.x, unit.goal_y - prey.y)
        return chase.intercepting and miss <= _MOST_MISS * unit.goal_radius + step
    # Prey that turns is never quite where it was expected. Use the spare time to make that up.
    chase.closes_gap = chase.reach == 0.0 and length(dx, dy) <= spare * cruise_speed(unit)
    return chase.closes_gap
