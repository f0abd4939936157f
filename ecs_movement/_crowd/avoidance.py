"""Turns the velocity that each body wants into one that keeps clear of its neighbours.

Each neighbour allows a half-plane of velocities. Where traffic flows, that is ORCA's, which looks
well ahead and shares the dodge. ORCA alone stalls in any symmetric meeting, so a body that is held
up also veers to one side. In a jam, bodies only mind the gaps between them, and right of way says
who must leave one open.
"""

from ecs_movement._crowd.agents import ignores, share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.orca import Encounters, find_ways_out
from ecs_movement._crowd.packs import keeps_place
from ecs_movement._crowd.right_of_way import pressing_speed
from ecs_movement._crowd.shunting import (
    closing_speed,
    drive_among_bodies,
    set_safe,
    shunt_among_walls,
)
from ecs_movement._crowd.solver import least_unsafe, nearest_allowed, shortfall
from ecs_movement._crowd.tables import (
    ACTIVE,
    BODIES_PER_THREAD,
    NEIGHBOURS,
    RESTING,
    Agent,
    CrowdState,
    CrowdTables,
    HalfPlane,
)
from ecs_movement._crowd.tuning import (
    CLOSING_TIME,
    COMMITTED_VEER,
    FOLLOWING,
    JAM_MEMORY,
    JAM_TIME,
    KEEP_RIGHT,
    MARGIN,
    OPEN_JAM_TIME,
    QUEUE_SHUFFLE,
    VEER_TIME,
    WALL_JAM_TIME,
)
from ecs_movement._crowd.veering import (
    bear_aside,
    go_together,
    keep_right,
    update_veer,
    urge_to_veer,
)
from ecs_movement._crowd.yielding import choose_way
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot, turns_at_once
from ecs_movement._movers.tables import Course
from ecs_movement._navigation.queries import is_map
from ecs_movement._navigation.terrain import Maps, Terrain, terrain_for
from ecs_movement._store.columns import (
    FORWARD,
    NOBODY,
    ON_TARGET,
    ON_THE_SPOT,
    NearWalls,
    Unit,
    Velocities,
    has_goal,
    keeps_station,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.prefetch import AHEAD, FAR_AHEAD, prefetch
from ecs_movement._store.records import Ints, Rows

PLANES_PER_THREAD = 2 * (NEIGHBOURS + 2) + 8  # With room for the fallback, and a cache line.


@kernel
def avoid(
    start: int,
    stop: int,
    dt: float,
    maps: Maps,
    tables: CrowdTables,
    encounters: Rows[Encounters],
    planes: Rows[HalfPlane],
) -> None:
    first = start // BODIES_PER_THREAD * PLANES_PER_THREAD
    met, agents = encounters[start // BODIES_PER_THREAD], tables.agents
    for place in range(start, stop):
        soon = agents[min(place + AHEAD, stop - 1)].row
        prefetch(tables.units, soon)
        prefetch(tables.velocities, soon)
        prefetch(tables.states, soon)
        prefetch(agents, place + FAR_AHEAD)
        if len(maps.clearances):
            prefetch(tables.walls, soon)
        agent = agents[place]
        if not agent.due:
            continue
        unit, state = tables.units[agent.row], tables.states[agent.row]
        terrain = terrain_for(maps, agent.ground)
        if agent.packed and has_goal(unit):
            state.packed = keeps_place(tables, place)
        vx, vy = choose_way(terrain, tables, place, dt)
        if not agent.avoids:
            if not can_pivot(unit):
                shunt_among_walls(terrain, tables, agent.row, dt)
            _note_jam(agent, unit, state, JAM_TIME, agent.stalled > 0.0, is_map(terrain))
        elif vx != 0.0 or vy != 0.0:
            vx, vy, delay = _find_safe(terrain, tables, place, vx, vy, dt, met, planes, first)
            if not turns_at_once(unit):
                drive_among_bodies(terrain, tables, place, vx, vy, dt)
            _note_jam(agent, unit, state, delay, agent.hindered, is_map(terrain))
        else:
            state.veer, state.keeping_right, state.reversing = 0.0, 0.0, False
        if state.packed and has_goal(unit) and length(vx, vy) <= ON_TARGET:
            _stand(unit, tables.velocities[agent.row], tables.courses[agent.row])


@inlined
def _find_safe(
    terrain: Terrain,
    tables: CrowdTables,
    place: int,
    vx: float,
    vy: float,
    dt: float,
    met: Encounters,
    planes: Rows[HalfPlane],
    first: int,
) -> tuple[float, float, float]:
    """The safe velocity for (vx, vy), and how long a holdup here takes to count as a jam.

    The velocity is set only if the mover should not go its own way.
    """
    agents, agent, keys = tables.agents, tables.agents[place], tables.neighbours[place]
    unit, state, on_map = tables.units[agent.row], tables.states[agent.row], is_map(terrain)
    walls_end = _heed_walls(tables.walls[agent.row], dt, planes, first) if on_map else first
    _size_up(agent, agents, keys, dt, met)
    end = _heed_bodies(agent, unit, agents, keys, met, dt, planes, walls_end)
    obstacle = _nearest_obstacle(planes, walls_end, end, vx, vy, 1e-9 * agent.speed)
    agent.hindered |= obstacle != NOBODY
    shut_in, by_wall = agent.jammed and tables.bypasses[agent.row].no_way, walls_end > first
    veers = agent.role == ACTIVE and not (state.yielding or shut_in)
    if on_map and keep_right(terrain, tables, place, by_wall, dt) and veers:
        state.veer = min(state.veer, -KEEP_RIGHT)

    safe_x, safe_y, urge = vx, vy, 0.0
    dodges = agent.hindered or abs(state.veer) > COMMITTED_VEER
    if dodges:
        to_x, to_y = bear_aside(vx, vy, state.veer) if veers else (vx, vy)
        safe_x, safe_y, unmet = nearest_allowed(planes, first, end, agent.speed, to_x, to_y)
        if unmet < end:
            safe_x, safe_y = least_unsafe(planes, first, unmet, end, agent.speed, safe_x, safe_y)
        if obstacle != NOBODY and veers:
            kept = (safe_x * to_x + safe_y * to_y) / max(vx * vx + vy * vy, 1e-300)
            if agent.jammed and _waits_for(agent, agents[obstacle]):
                calm = min(QUEUE_SHUFFLE + 2.0 * max(kept, 0.0), 1.0)
                safe_x, safe_y = calm * safe_x, calm * safe_y
            else:
                urge = urge_to_veer(agent, agents[obstacle], 1.0 - kept, by_wall)
    # A near miss is a pass only while it is steered, and a step back into a slot is a dodge.
    dodges |= unit.patterned and state.veer != 0.0
    if keeps_station(unit) and turns_at_once(unit):
        dodges |= vx * unit.heading_x + vy * unit.heading_y < 0.0
    if dodges:
        set_safe(unit, tables.velocities[agent.row], safe_x, safe_y, FORWARD)
    update_veer(agent, state, safe_x, safe_y, urge, dt)
    idle = obstacle != NOBODY and agents[obstacle].role == RESTING
    return safe_x, safe_y, WALL_JAM_TIME if by_wall else JAM_TIME if idle else OPEN_JAM_TIME


@inlined
def _note_jam(
    agent: Agent, unit: Unit, state: CrowdState, delay: float, hindered: bool, on_map: bool
) -> None:
    if hindered and agent.role == ACTIVE and not agent.airborne:
        # With no goal there is no progress to time, but its veer grows as it is held up.
        stalled = agent.stalled if has_goal(unit) else 2.0 * abs(state.veer) - VEER_TIME
        # In the open a jam ends as soon as it flows, or it would spread through the whole crowd.
        if stalled > delay or (agent.jammed and (on_map or stalled > JAM_TIME)):
            state.jammed = JAM_MEMORY


@inlined
def _stand(unit: Unit, own: Velocities, course: Course) -> None:
    """A body that has its place only turns to its final heading."""
    if unit.has_goal_heading and can_pivot(unit):
        set_safe(unit, own, course.facing_x, course.facing_y, ON_THE_SPOT)
    else:
        set_safe(unit, own, 0.0, 0.0, FORWARD)


@helper
def _heed_walls(near: NearWalls, dt: float, planes: Rows[HalfPlane], end: int) -> int:
    for x, y, gap in (
        (near.first_x, near.first_y, near.first_gap),
        (near.second_x, near.second_y, near.second_gap),
    ):
        if x != 0.0 or y != 0.0:
            plane = planes[end]
            plane.normal_x, plane.normal_y, plane.give = x, y, 0.0
            plane.offset = -max(gap, 0.0) / max(dt, CLOSING_TIME)
            end += 1
    return end


@inlined
def _size_up(agent: Agent, agents: Rows[Agent], keys: Ints, dt: float, met: Encounters) -> None:
    shortest, own = max(dt, CLOSING_TIME), max(agent.stops_in, dt, 1e-3)
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        met.dx[slot], met.dy[slot] = other.x - agent.x, other.y - agent.y
        met.vx[slot], met.vy[slot] = agent.vx - other.vx, agent.vy - other.vy
        met.reach[slot] = MARGIN * (agent.radius + other.radius)
        met.weight[slot], horizon = other.weight, max(own, other.stops_in)
        met.horizon[slot] = min(horizon, 2.0 * shortest) if other.packed else horizon
    find_ways_out(met, agent.count, agent.weight, shortest)


@inlined
def _heed_bodies(
    agent: Agent,
    unit: Unit,
    agents: Rows[Agent],
    keys: Ints,
    met: Encounters,
    dt: float,
    planes: Rows[HalfPlane],
    end: int,
) -> int:
    """Add a half-plane for each neighbour that matters, and return the new end."""
    for slot in range(agent.count):
        place = place_of(keys[slot])
        other, plane = agents[place], planes[place_of(end)]
        x, y = met.normal_x[slot], met.normal_y[slot]
        if (agent.prey_row == other.row) | (x * x + y * y < 0.5):
            continue  # Prey, and bodies on one point, are left to the contacts.
        jammed = (agent.jammed | other.jammed) & (not (agent.airborne | other.airborne))
        if jammed | (other.prey_row == agent.row):
            scale = -1.0 / max(met.gap[slot] + met.reach[slot], ON_TARGET)
            x, y = met.dx[slot] * scale, met.dy[slot] * scale
            offset = _keep_gap(agent, other, x, y, met.gap[slot], unit.braking, dt)
        elif (agent.formation != 0) & (agent.formation == other.formation):
            continue  # Their slots keep them apart.
        elif (agent.role == RESTING) & (other.role == RESTING) & (not agent.yielding):
            continue
        else:
            offset = _share_dodge(agent, other, x, y, met.depth[slot], met.share[slot], dt)
        plane.normal_x, plane.normal_y, plane.offset, plane.place = x, y, offset, place
        plane.give = max(met.gap[slot], 0.0) + 0.05 * met.reach[slot]
        end += offset > -agent.speed
    return end


@helper
def _keep_gap(
    agent: Agent, other: Agent, x: float, y: float, gap: float, braking: float, dt: float
) -> float:
    """The least speed that `agent` must have along (x, y), which points away from the other."""
    closing = other.vx * x + other.vy * y
    if ignores(other, agent):
        return closing - closing_speed(gap, braking, dt)
    # Standing still is always allowed: a body yields by choice, or is pushed.
    spare = closing_speed(gap, braking, 2.0 * dt) + pressing_speed(agent, other, dt)
    return FOLLOWING * min(closing, 0.0) - spare


@inlined
def _share_dodge(
    agent: Agent, other: Agent, x: float, y: float, depth: float, share: float, dt: float
) -> float:
    """The least speed that `agent` must have along (x, y), for the pair to gain `depth` on it.

    Plain ORCA halves the change. That makes the body in front keep going for the sake of the one
    behind, and a crowd then stampedes past its goal. Here it may always stop, unless it is the
    lighter, and the one behind counts on no more than what it is doing already.
    """
    own, others = agent.vx * x + agent.vy * y, -(other.vx * x + other.vy * y)
    if ignores(other, agent):
        return own + depth
    if other.role == RESTING:
        return min(own + depth, 0.0) - pressing_speed(agent, other, dt)
    # Any room to spare goes mostly to the heavier.
    change = share * max(depth, 0.0) + (1.0 - share) * min(depth, 0.0)
    least = own + change
    if agent.airborne | other.airborne:
        return least
    together = go_together(agent, other)
    if share >= 0.5:
        least += max(others + depth - change - max(others, together * other.leeway), 0.0)
    return min(least, together * agent.leeway) if share <= 0.5 else least


@inlined
def _nearest_obstacle(
    planes: Rows[HalfPlane], start: int, end: int, vx: float, vy: float, slack: float
) -> int:
    """The place of the nearest neighbour that is in the way of a velocity."""
    for index in range(start, end):
        if shortfall(planes[index], vx, vy) > slack:
            return planes[index].place
    return NOBODY


@inlined
def _waits_for(agent: Agent, other: Agent) -> bool:
    ahead = other.role == ACTIVE and other.way_left < agent.way_left
    return ahead and not other.yielding and share_a_goal(agent, other)
