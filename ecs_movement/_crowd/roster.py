"""Sorts the bodies into layers and sizes, and notes what each is doing as the tick begins."""

from ecs_movement._crowd.tables import (
    ACTIVE,
    FIXED,
    HOLDING,
    LOOSE,
    NO_GOAL,
    PACKED,
    RESTING,
    ROOTED,
    SETTLED,
    TRAVELLING,
    Agent,
    Progress,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._orders.chase import Chase
from ecs_movement._spatial.index import Grid
from ecs_movement._store.columns import (
    DRIVE,
    FOLLOW,
    GAME_MOVED,
    IDLE,
    ON_TARGET,
    SEEK,
    STATION,
    TURNING,
    Bulk,
    Intent,
    Unit,
)
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.prefetch import AHEAD, prefetch
from ecs_movement._store.records import Ints, Rows

_SIZE_RATIO = 2.0  # Between the largest and the smallest body in one grid.
_IMMOVABLE = 1e100  # Stands in for an infinite weight, so that two of them can be compared.
_HORIZON = 0.75  # Seconds, for a body that can stop or turn at once.
_LONGEST_HORIZON = 4.0
_FARTHEST_SIGHT = 100.0  # In radii.
_BY_SLOT = 2.5  # In radii. A member this near its slot lets the others by before it steps in.
_STRAYING = 4.0  # In radii. A body that is moved this far from where it settled has left the pack.


@kernel
def pick_class(
    rows: Ints, bulks: Rows[Bulk], flying: bool, ceiling: float, take_all: bool, picked: Ints
) -> tuple[int, float, int]:
    """List a layer's largest bodies under `ceiling`: their count and radius, and how many remain.

    Those that remain are smaller, or are in the air while `flying` is false.
    """
    largest = 0.0
    for row in rows:
        bulk = bulks[row]
        if bulk.flying == flying and bulk.radius < ceiling:
            largest = max(largest, bulk.radius)
    floor = 0.0 if take_all else largest / _SIZE_RATIO
    count = smaller = 0
    for row in rows:
        bulk = bulks[row]
        if bulk.flying == flying and bulk.radius < ceiling:
            picked[count] = row
            count += bulk.radius >= floor
            smaller += bulk.radius < floor
    return count, largest, smaller


def ceiling_under(largest: float) -> float:
    return largest / _SIZE_RATIO


@kernel
def enrol(
    start: int,
    stop: int,
    first: int,
    dt: float,
    grid: Grid,
    units: Rows[Unit],
    bulks: Rows[Bulk],
    intents: Rows[Intent],
    chases: Rows[Chase],
    progresses: Rows[Progress],
    agents: Rows[Agent],
) -> None:
    """Fill in the agents of one grid, from place `first` on."""
    for member in range(start, stop):
        soon = grid.entries[min(member + AHEAD, stop - 1)].row
        prefetch(units, soon)
        prefetch(intents, soon)
        prefetch(progresses, soon)
        prefetch(bulks, soon)
        row = grid.entries[member].row
        agent, unit, intent = agents[first + member], units[row], intents[row]
        progress = progresses[row]
        agent.row, agent.count, agent.hindered = row, 0, False
        agent.pack_radius = agent.walled_rim = 0.0
        agent.x, agent.y, agent.vx, agent.vy = unit.x, unit.y, unit.vx, unit.vy
        agent.radius, agent.weight = bulks[row].radius, min(bulks[row].weight, _IMMOVABLE)
        agent.wish_x, agent.wish_y, agent.airborne = intent.vx, intent.vy, unit.minimum > 0.0
        agent.speed = cruise_speed(unit) if unit.mover > GAME_MOVED else 0.0
        if unit.order == STATION:
            agent.speed = unit.top_speed if unit.mover > GAME_MOVED else 0.0
        agent.squad = bulks[row].squad if unit.order in (IDLE, STATION) and not unit.hold else 0
        agent.prey_row = chases[row].prey_row if unit.order == FOLLOW else -1
        agent.winding = intent.detour > 0.0
        agent.marching = unit.order == STATION and unit.steered and not agent.winding
        _follow_goal(agent, unit, intent, progress)
        _choose_role(agent, unit)
        _look_ahead(agent, unit, dt)


@inlined
def turning_radius(unit: Unit) -> float:
    """At top speed. It is 0 for a unit that turns at once, or never."""
    if unit.mover == SEEK and unit.turn > 0.0:
        return unit.top_speed / unit.turn
    return unit.turn if unit.mover == TURNING else 0.0


@inlined
def _follow_goal(agent: Agent, unit: Unit, intent: Intent, progress: Progress) -> None:
    """Start afresh for a new goal, and forget an old one that the body has been moved from."""
    if unit.order >= STATION:
        agent.way_left = max(length(unit.goal_x - unit.x, unit.goal_y - unit.y), intent.detour)
        same = unit.goal_x == progress.goal_x and unit.goal_y == progress.goal_y
        strayed = progress.phase == PACKED and _has_strayed(agent, progress)
        if not same or strayed or progress.phase == SETTLED or progress.nearest == 0.0:
            progress.goal_x, progress.goal_y = unit.goal_x, unit.goal_y
            progress.nearest, progress.phase = agent.way_left, TRAVELLING
            if not agent.marching:
                progress.stalled = progress.jammed = 0.0
    else:
        if progress.phase != SETTLED or unit.order == DRIVE or _has_strayed(agent, progress):
            progress.phase, progress.nearest = TRAVELLING, NO_GOAL
            progress.stalled = progress.jammed = 0.0
        agent.way_left = progress.nearest
    agent.goal_x, agent.goal_y = progress.goal_x, progress.goal_y
    agent.phase, agent.jammed = progress.phase, progress.jammed


@inlined
def _has_strayed(agent: Agent, progress: Progress) -> bool:
    distance = length(progress.goal_x - agent.x, progress.goal_y - agent.y)
    return distance > progress.nearest + _STRAYING * agent.radius


@inlined
def _choose_role(agent: Agent, unit: Unit) -> None:
    rooted = unit.mover <= GAME_MOVED or unit.top_speed == 0.0 or agent.weight == _IMMOVABLE
    agent.footing = ROOTED if rooted else HOLDING if unit.hold else LOOSE
    if agent.phase == PACKED:
        agent.wish_x = agent.wish_y = 0.0
    agent.pace = length(agent.wish_x, agent.wish_y)
    if agent.speed > 0.0 and agent.pace > ON_TARGET:
        shuffles = unit.order == STATION and agent.way_left < _BY_SLOT * agent.radius
        shuffles &= not (agent.marching or agent.airborne or unit.mover == TURNING)
        agent.role = RESTING if shuffles and agent.footing == LOOSE else ACTIVE
    else:
        agent.role = RESTING if agent.footing == LOOSE else FIXED
        agent.speed = unit.top_speed if unit.mover > GAME_MOVED else 0.0


@inlined
def _look_ahead(agent: Agent, unit: Unit, dt: float) -> None:
    """A body that is slow to stop or turn looks further. None looks past where it will stop."""
    horizon = _HORIZON
    if agent.speed > 0.0:
        sluggishness = unit.speed / min(unit.braking, unit.acceleration)
        sluggishness += turning_radius(unit) / unit.top_speed
        horizon = min(horizon + sluggishness, _LONGEST_HORIZON)
    agent.horizon = agent.stops_in = max(horizon, dt)
    if agent.role != ACTIVE:
        if unit.order == STATION or (agent.vx == 0.0 and agent.vy == 0.0):
            agent.stops_in = 0.0
    elif unit.order >= STATION and unit.minimum == 0.0 and not unit.patterned:
        run = max(agent.way_left - unit.goal_radius, 0.0) + unit.beyond
        agent.stops_in = min(agent.horizon, run / agent.pace)
    if agent.marching and agent.role == ACTIVE:  # Its slot is near, but moves on.
        agent.stops_in = max(agent.stops_in, 0.5 * agent.horizon)
    agent.leeway = 0.0
    if agent.role == ACTIVE and agent.stops_in == agent.horizon:
        agent.leeway = max(agent.vx * agent.wish_x + agent.vy * agent.wish_y, 0.0) / agent.speed
    agent.sight = min(
        2.0 * agent.speed * agent.horizon + agent.radius, _FARTHEST_SIGHT * agent.radius
    )
