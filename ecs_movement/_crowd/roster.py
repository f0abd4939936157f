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
    CrowdState,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot, can_stop, is_self_propelled, turn_width
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._orders.progress import Progress
from ecs_movement._spatial.index import Grid
from ecs_movement._store.columns import (
    DRIVE,
    FOLLOW,
    IDLE,
    MARCH,
    ON_TARGET,
    Collider,
    Detour,
    Unit,
    Velocities,
    has_goal,
    keeps_station,
)
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.prefetch import AHEAD, prefetch
from ecs_movement._store.records import Ints, Rows
from ecs_movement._store.references import Reference

_SIZE_RATIO = 2.0  # Between the largest and the smallest body in one grid.
_IMMOVABLE = 1e100  # Stands in for an infinite weight, so that two of them can be compared.
_HORIZON = 0.75  # Seconds, for a body that can stop or turn at once.
_LONGEST_HORIZON = 4.0
_FARTHEST_SIGHT = 100.0  # In radii.
_BY_SLOT = 2.5  # In radii. A member this near its slot lets the others by before it steps in.
_STRAYING = 4.0  # In radii. A body that is moved this far from where it settled has left the pack.


@kernel
def pick_class(
    rows: Ints,
    colliders: Rows[Collider],
    flying: bool,
    ceiling: float,
    take_all: bool,
    picked: Ints,
) -> tuple[int, float, int]:
    """List a layer's largest bodies under `ceiling`: their count and radius, and how many remain.

    Those that remain are smaller, or are in the air while `flying` is false.
    """
    largest = 0.0
    for row in rows:
        collider = colliders[row]
        if collider.flying == flying and collider.radius < ceiling:
            largest = max(largest, collider.radius)
    floor = 0.0 if take_all else largest / _SIZE_RATIO
    count = smaller = 0
    for row in rows:
        collider = colliders[row]
        if collider.flying == flying and collider.radius < ceiling:
            picked[count] = row
            count += collider.radius >= floor
            smaller += collider.radius < floor
    return count, largest, smaller


def ceiling_under(largest: float) -> float:
    return largest / _SIZE_RATIO


@kernel
def enrol(
    start: int,
    stop: int,
    first: int,
    wave: int,
    dt: float,
    grid: Grid,
    units: Rows[Unit],
    colliders: Rows[Collider],
    velocities: Rows[Velocities],
    detours: Rows[Detour],
    preys: Rows[Reference],
    anchors: Rows[Reference],
    progresses: Rows[Progress],
    states: Rows[CrowdState],
    agents: Rows[Agent],
) -> None:
    """Fill in the agents of one grid, from place `first` on."""
    for member in range(start, stop):
        soon = grid.entries[min(member + AHEAD, stop - 1)].row
        prefetch(units, soon)
        prefetch(velocities, soon)
        prefetch(states, soon)
        prefetch(colliders, soon)
        row = grid.entries[member].row
        agent, unit, own = agents[first + member], units[row], velocities[row]
        state = states[row]
        agent.row, agent.count, agent.hindered, agent.redirected = row, 0, False, False
        agent.pack_radius = agent.walled_rim = 0.0
        agent.x, agent.y, agent.vx, agent.vy = unit.x, unit.y, unit.vx, unit.vy
        agent.radius, agent.weight = colliders[row].radius, min(colliders[row].weight, _IMMOVABLE)
        agent.due, agent.airborne = unit.wave == wave, not can_stop(unit)
        agent.wish_x, agent.wish_y = (
            unavoided_velocity(unit, own) if agent.due else (unit.vx, unit.vy)
        )
        agent.stalled = progresses[row].stalled
        agent.speed = cruise_speed(unit) if is_self_propelled(unit) else 0.0
        if keeps_station(unit):
            agent.speed = unit.top_speed if is_self_propelled(unit) else 0.0
        agent.squad = (
            anchors[row].entity
            if (unit.order == IDLE or keeps_station(unit)) and not unit.hold
            else 0
        )
        agent.prey_row = preys[row].row if unit.order == FOLLOW else -1
        agent.winding = detours[row].length > 0.0
        agent.marching = unit.order == MARCH and not agent.winding
        _follow_goal(agent, unit, detours[row], state)
        _choose_role(agent, unit)
        _look_ahead(agent, unit, dt)


@inlined
def _follow_goal(agent: Agent, unit: Unit, detour: Detour, state: CrowdState) -> None:
    """Start afresh for a new goal, and forget an old one that the body has been moved from."""
    if has_goal(unit):
        agent.way_left = max(length(unit.goal_x - unit.x, unit.goal_y - unit.y), detour.length)
        same = unit.goal_x == state.goal_x and unit.goal_y == state.goal_y
        strayed = state.phase == PACKED and _has_strayed(agent, state)
        if not same or strayed or state.phase == SETTLED or state.nearest == 0.0:
            state.goal_x, state.goal_y = unit.goal_x, unit.goal_y
            state.nearest, state.phase = agent.way_left, TRAVELLING
    else:
        if state.phase != SETTLED or unit.order == DRIVE or _has_strayed(agent, state):
            state.phase, state.nearest = TRAVELLING, NO_GOAL
        agent.way_left = state.nearest
    agent.goal_x, agent.goal_y = state.goal_x, state.goal_y
    agent.phase = state.phase


@inlined
def _has_strayed(agent: Agent, state: CrowdState) -> bool:
    distance = length(state.goal_x - agent.x, state.goal_y - agent.y)
    return distance > state.nearest + _STRAYING * agent.radius


@inlined
def _choose_role(agent: Agent, unit: Unit) -> None:
    rooted = not is_self_propelled(unit) or unit.top_speed == 0.0 or agent.weight == _IMMOVABLE
    agent.footing = ROOTED if rooted else HOLDING if unit.hold else LOOSE
    if agent.phase == PACKED:
        agent.wish_x = agent.wish_y = 0.0
    agent.pace = length(agent.wish_x, agent.wish_y)
    if agent.speed > 0.0 and agent.pace > ON_TARGET:
        shuffles = keeps_station(unit) and agent.way_left < _BY_SLOT * agent.radius
        shuffles &= not (agent.marching or agent.airborne or not can_pivot(unit))
        agent.role = RESTING if shuffles and agent.footing == LOOSE else ACTIVE
    else:
        agent.role = RESTING if agent.footing == LOOSE else FIXED
        agent.speed = unit.top_speed if is_self_propelled(unit) else 0.0


@inlined
def _look_ahead(agent: Agent, unit: Unit, dt: float) -> None:
    """A body that is slow to stop or turn looks further. None looks past where it will stop."""
    horizon = _HORIZON
    if agent.speed > 0.0:
        sluggishness = abs(unit.speed) / min(unit.braking, unit.acceleration)
        sluggishness += turn_width(unit) / unit.top_speed
        horizon = min(horizon + sluggishness, _LONGEST_HORIZON)
    agent.horizon = agent.stops_in = max(horizon, dt)
    if agent.role != ACTIVE:
        if keeps_station(unit) or (agent.vx == 0.0 and agent.vy == 0.0):
            agent.stops_in = 0.0
    elif has_goal(unit) and can_stop(unit) and not unit.patterned:
        run = max(agent.way_left - unit.goal_radius, 0.0) + unit.braking_room
        agent.stops_in = min(agent.horizon, run / agent.pace)
    if agent.marching and agent.role == ACTIVE:  # Its slot is near, but moves on.
        agent.stops_in = max(agent.stops_in, 0.5 * agent.horizon)
    agent.leeway = 0.0
    if agent.role == ACTIVE and agent.stops_in == agent.horizon:
        agent.leeway = max(agent.vx * agent.wish_x + agent.vy * agent.wish_y, 0.0) / agent.speed
    agent.sight = min(
        2.0 * agent.speed * agent.horizon + agent.radius, _FARTHEST_SIGHT * agent.radius
    )
