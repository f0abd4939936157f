"""Following an entity: where to aim each tick, and when the prey is caught."""

import math

from ecs_movement._geometry.plane import intercept_time, length, nearest_approach
from ecs_movement._movers.patterns import flies_pattern, orbits
from ecs_movement._movers.tables import APPROACHING, Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._store.columns import (
    FOLLOW,
    GAME_MOVED,
    ON_TARGET,
    REACHED,
    SEEK,
    TARGET_LOST,
    TURNING,
    UNPLACED,
    WAITING,
    Bulk,
    Identity,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import helper, kernel
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Ints, Record, Rows, RowSet, saved
from ecs_movement._store.store import Store

# Avoidance keeps bodies a hair apart, so they touch within this share of their radii.
_TOUCHING = 1.02


class Chase(Record, saved_as="chase"):
    prey: int
    prey_row: int  # Good only while that row's entity is still the prey.
    radius: float
    lead: bool
    stay: bool
    seen_x: float = saved(-1e13, 1e13)
    seen_y: float = saved(-1e13, 1e13)

    # Within a tick.
    reach: float  # The radius, or the distance at which the bodies touch.
    start_dx: float  # From the prey to the unit, as the tick began.
    start_dy: float
    intercepting: bool  # The goal is where the prey will be just as the unit gets there.
    closes_gap: bool  # The unit ends the tick by stepping onto its prey.


class Chases(Feature):
    turn = 30

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.chasers = RowSet()
        self.table = store.table(Chase)
        self._unresolved: set[int] = set()

    def start(self, row: int, prey: int, radius: float, lead: bool, stay: bool) -> None:
        cells, units = self.table.cells, self.store.cells
        if row not in self.chasers or cells.prey[row] != prey:
            cells.seen_x[row], cells.seen_y[row] = units.goal_x[row], units.goal_y[row]
        cells.prey[row], cells.radius[row] = prey, radius
        cells.lead[row], cells.stay[row] = lead, stay
        units.order[row] = WAITING  # Until it has been aimed.
        self.chasers.add(row)
        self._unresolved.add(row)

    def end(self, row: int) -> None:
        self.chasers.discard(row)

    def last_sighting(self, row: int) -> tuple[float, float]:
        return self.table.cells.seen_x[row], self.table.cells.seen_y[row]

    def after_sync(self) -> None:
        cells, row_of = self.table.cells, self.store.row_of
        for row in self._unresolved:
            cells.prey_row[row] = row_of.get(cells.prey[row], 0)
        self._unresolved.clear()

    def begin_tick(self, dt: float) -> None:
        if self.chasers:
            self.after_sync()
            store = self.store
            _aim_all(
                self.chasers.rows,
                dt,
                store.units.rows,
                store.identities.rows,
                self.table.rows,
                store.table(Flight).rows,
                store.table(Bulk).rows,
            )

    def judge(self) -> None:
        """Decide, after all movement, who has caught their prey and who has lost it."""
        self.after_sync()
        store = self.store
        _judge_all(
            self.chasers.rows,
            store.units.rows,
            store.identities.rows,
            store.signals.rows,
            self.table.rows,
            store.table(Course).rows,
            store.table(Flight).rows,
        )


@helper
def _is_lost(chase: Chase, units: Rows[Unit], identities: Rows[Identity]) -> bool:
    row = chase.prey_row
    return identities[row].entity != chase.prey or units[row].mover == UNPLACED


@kernel
def _aim_all(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    identities: Rows[Identity],
    chases: Rows[Chase],
    flights: Rows[Flight],
    bulks: Rows[Bulk],
) -> None:
    for row in rows:
        unit, chase = units[row], chases[row]
        if _is_lost(chase, units, identities):
            unit.order = WAITING
            continue
        unit.order, chase.reach = FOLLOW, chase.radius
        own, other = bulks[row], bulks[chase.prey_row]
        if own.radius > 0.0 and other.radius > 0.0 and own.flying == other.flying:
            chase.reach = max(chase.radius, _TOUCHING * (own.radius + other.radius))
        aim(unit, chase, flights[row], units[chase.prey_row], dt)


@helper
def aim(unit: Unit, chase: Chase, flight: Flight, prey: Unit, dt: float) -> None:
    """Set the unit's goal for a tick."""
    # The game has already made its own units' moves for this tick.
    elapsed = dt if prey.mover == GAME_MOVED else 0.0
    prey_x, prey_y = prey.x - prey.vx * elapsed, prey.y - prey.vy * elapsed
    dx, dy = prey_x - unit.x, prey_y - unit.y
    chase.seen_x, chase.seen_y, chase.start_dx, chase.start_dy = prey.x, prey.y, -dx, -dy

    speed, prey_speed = cruise_speed(unit), length(prey.vx, prey.vy)
    gap = length(dx, dy) - chase.reach
    close = gap <= (speed + prey_speed) * dt
    patterned = flies_pattern(unit, flight)
    if patterned:
        ahead = dx * unit.heading_x + dy * unit.heading_y > 0.0
        leads = ahead and flight.phase == APPROACHING and not orbits(flight)
        leads = leads and (chase.lead or _is_committed(unit, gap, speed))
    elif close:
        leads = _cannot_wait(unit) and not chase.stay
    else:
        leads = chase.lead or (not chase.stay and _is_committed(unit, gap, speed))

    time = intercept_time(dx, dy, prey.vx, prey.vy, speed) if leads else math.inf
    chase.intercepting = prey_speed > 0.0 and time * prey_speed < 1e12
    if not chase.intercepting:
        time = dt if close or patterned else elapsed
    unit.goal_x, unit.goal_y = prey_x + prey.vx * time, prey_y + prey.vy * time
    unit.goal_radius = chase.reach
    if chase.intercepting and not patterned:
        # Prey that turns shifts the intercept to the last, by more than a turn limit can follow.
        unit.goal_radius = 0.5 * min(prey_speed, speed) * dt if _cannot_wait(unit) else 0.0

    # Brake to the prey's speed, not to rest, or it would never be caught.
    to_goal = max(length(unit.goal_x - unit.x, unit.goal_y - unit.y) - unit.goal_radius, 0.0)
    unit.beyond = 0.0 if prey_speed == 0.0 else math.inf
    in_passing = _cannot_wait(unit) and not chase.stay
    if prey_speed > 0.0 and unit.braking < math.inf and not in_passing:
        receding = prey_speed
        if chase.stay:
            receding = max(dx * prey.vx + dy * prey.vy, 0.0) / max(length(dx, dy), ON_TARGET)
        allowed = receding + math.sqrt(2.0 * unit.braking * max(gap, 0.0))
        unit.beyond = max(allowed * allowed / (2.0 * unit.braking) - to_goal, ON_TARGET)


@helper
def _cannot_wait(unit: Unit) -> bool:
    """Whether the unit must meet its prey in passing, as it cannot stop or step aside."""
    return unit.minimum > 0.0 or unit.mover == TURNING


@helper
def _is_committed(unit: Unit, gap: float, speed: float) -> bool:
    """Whether the prey is so near that a unit which cannot pivot must lead it, or overshoot."""
    if unit.mover == TURNING:
        return gap < 2.0 * unit.turn
    return unit.mover == SEEK and unit.minimum > 0.0 and gap * unit.turn < 2.0 * speed


@kernel
def _judge_all(
    rows: Ints,
    units: Rows[Unit],
    identities: Rows[Identity],
    signals: Rows[Signal],
    chases: Rows[Chase],
    courses: Rows[Course],
    flights: Rows[Flight],
) -> None:
    for row in rows:
        unit, chase, signal = units[row], chases[row], signals[row]
        if _is_lost(chase, units, identities):
            signal.outcome = TARGET_LOST
            continue
        prey = units[chase.prey_row]
        chase.seen_x, chase.seen_y = prey.x, prey.y
        if signal.outcome <= REACHED:
            spare = courses[row].spare_time if signal.outcome == REACHED else -1.0
            ends = unit.order == FOLLOW and not (chase.stay or flies_pattern(unit, flights[row]))
            signal.outcome = REACHED if ends and has_caught(unit, chase, prey, spare) else 0
    # Apart from the loop above, so that no verdict depends on which row came first.
    for row in rows:
        unit, chase = units[row], chases[row]
        if signals[row].outcome == REACHED and chase.closes_gap:
            unit.x, unit.y = chase.seen_x, chase.seen_y


@helper
def has_caught(unit: Unit, chase: Chase, prey: Unit, spare: float) -> bool:
    """`spare` is the time left over on reaching the goal; negative if it was not reached."""
    dx, dy = unit.x - prey.x, unit.y - prey.y
    chase.closes_gap = False
    if nearest_approach(chase.start_dx, chase.start_dy, dx, dy) <= chase.reach + ON_TARGET:
        return True
    if spare < 0.0:
        return False
    if _cannot_wait(unit):
        return chase.intercepting
    # Prey that turns is never quite where it was expected. Use the spare time to make that up.
    chase.closes_gap = chase.reach == 0.0 and length(dx, dy) <= spare * cruise_speed(unit)
    return chase.closes_gap
