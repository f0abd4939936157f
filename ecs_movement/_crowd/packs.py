"""A pack is the bodies that have settled round one goal.

A newcomer joins on touching it, once it is within the disc that the pack's area would fill. So
newcomers walk round a lopsided pack to fill its other side. The longer one gets no nearer, the
less choosy it is.

A pack that touches a wall cannot be a disc. Nobody tries to walk round it, and its rim is judged
by how far it has spread.
"""

import math

from ecs_movement._crowd.manners import share_a_goal
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import (
    ACTIVE,
    FIXED,
    RESTING,
    SETTLED,
    TRAVELLING,
    Agent,
    CrowdState,
)
from ecs_movement._geometry.plane import length
from ecs_movement._movers.abilities import can_pivot, tightest_circle
from ecs_movement._store.arithmetic import squared
from ecs_movement._store.columns import POINT, ROUTE, NearWalls, Unit
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows

_DENSITY = 0.7  # The share of a pack's disc that its bodies cover.
_FEW = 5.5  # A pack of fewer bodies than this stays where it is.
_MOVING_UP = 0.7  # Of a body's speed, at most.
_CLOSING = 0.25  # Of its distance from the goal: what a body in a cornered pack tries to gain.
_TOUCHING = 1.15  # Times the two radii.
_SPREAD = 1.5  # A walled pack's rim, in root mean square distances from its goal.
_RESIGNED = 2.5  # Seconds without state, after which any place by the pack will do.


class Pack(Record):
    """A slot in a hash table of goals. Bodies count by their squared radii."""

    x: float
    y: float
    squares: float  # 0 in a free slot.
    moment_x: float  # About the goal.
    moment_y: float
    inertia: float  # The second moment.
    hemmed: bool  # Newcomers are piling up against its bulge.
    walled: bool
    cornered: bool  # A wall keeps it from moving up as one.


@inlined
def _pack_at(packs: Rows[Pack], size: int, x: float, y: float) -> Pack:
    """The goal's slot, or the free one where it would go."""
    mixed = abs(x * 754877.6662466927 + y * 569840.2909980532) + 1e-300
    slot = int(mixed * 1e3 if mixed < 1e15 else min(mixed * 1e-1, 9e18)) % size
    while packs[slot].squares > 0.0 and (packs[slot].x != x or packs[slot].y != y):
        slot = (slot + 1) % size
    return packs[slot]


@kernel
def approach_packs(
    start: int,
    stop: int,
    agents: Rows[Agent],
    packs: Rows[Pack],
    units: Rows[Unit],
    states: Rows[CrowdState],
    walls: Rows[NearWalls],
) -> None:
    """Measure one layer's packs, and tell the bodies that are on their way to them."""
    size = 1
    for place in range(start, stop):
        size += 2 * (agents[place].phase != TRAVELLING)
    if size == 1:
        return
    for slot in range(size):
        pack = packs[slot]
        pack.squares = pack.moment_x = pack.moment_y = pack.inertia = 0.0
        pack.hemmed = pack.walled = pack.cornered = False
    for place in range(start, stop):
        agent = agents[place]
        if agent.phase != TRAVELLING:
            pack, square = _pack_at(packs, size, agent.goal_x, agent.goal_y), squared(agent.radius)
            pack.x, pack.y, pack.squares = agent.goal_x, agent.goal_y, pack.squares + square
            pack.moment_x += square * (agent.x - pack.x)
            pack.moment_y += square * (agent.y - pack.y)
            pack.inertia += square * (squared(agent.x - pack.x) + squared(agent.y - pack.y))
    for place in range(start, stop if len(walls) else start):
        agent = agents[place]
        if agent.phase != TRAVELLING:
            _feel_walls(agent, walls[agent.row], _pack_at(packs, size, agent.goal_x, agent.goal_y))
    for place in range(start, stop):
        agent = agents[place]
        if agent.role == ACTIVE and not agent.airborne:
            pack = _pack_at(packs, size, agent.goal_x, agent.goal_y)
            agent.pack_radius = math.sqrt(pack.squares / _DENSITY)
            if pack.walled:
                agent.walled_rim = _SPREAD * math.sqrt(pack.inertia / pack.squares)
                pack.hemmed |= agent.way_left < 2.0 * (agent.walled_rim + agent.radius)
            elif pack.squares > 0.0:
                _walk_round(agent, units[agent.row], pack)
    for place in range(start, stop):
        agent = agents[place]
        if agent.phase == SETTLED and agent.role == RESTING:
            pack = _pack_at(packs, size, agent.goal_x, agent.goal_y)
            if pack.hemmed and pack.squares > _FEW * squared(agent.radius):
                _move_up(agent, units[agent.row], pack)
                distance = length(agent.x - pack.x, agent.y - pack.y)
                states[agent.row].nearest = max(agent.way_left, distance)


@helper
def _feel_walls(agent: Agent, near: NearWalls, pack: Pack) -> None:
    for x, y, gap in (
        (near.first_x, near.first_y, near.first_gap),
        (near.second_x, near.second_y, near.second_gap),
    ):
        if (x != 0.0 or y != 0.0) and gap < agent.radius:
            pack.walled = True
            towards = x * pack.moment_x + y * pack.moment_y
            pack.cornered |= towards > 0.5 * length(pack.moment_x, pack.moment_y)


@helper
def _walk_round(agent: Agent, unit: Unit, pack: Pack) -> None:
    """If the pack bulges towards the body, turn its wish towards the pack's flank."""
    if unit.order not in (POINT, ROUTE) or unit.braking_room > 0.0 or agent.winding:
        return
    bulge_x, bulge_y = pack.moment_x / pack.squares, pack.moment_y / pack.squares
    dx, dy = agent.x - pack.x, agent.y - pack.y
    rim = agent.pack_radius + agent.radius
    bulge = (bulge_x * dx + bulge_y * dy) / agent.way_left
    spare = max(unit.goal_radius - agent.pack_radius, 0.0)
    urge = min((bulge - spare) / agent.radius - 0.5, 4.0 - agent.way_left / rim, 1.0)
    pack.hemmed |= urge > 0.0 and agent.way_left < 2.0 * rim
    if urge > 0.0 and not (not can_pivot(unit) and tightest_circle(unit) > rim):
        sine = urge * min(rim / max(length(dx - bulge_x, dy - bulge_y), rim), 0.95)
        cosine = math.sqrt(1.0 - sine * sine)
        sine = sine if bulge_x * dy - bulge_y * dx < 0.0 else -sine
        x, y = agent.wish_x, agent.wish_y
        agent.wish_x = x * cosine - y * sine
        agent.wish_y = x * sine + y * cosine
        agent.hindered = agent.redirected = True


@helper
def _move_up(agent: Agent, unit: Unit, pack: Pack) -> None:
    """Have a settled body shift with its whole pack, towards where that would be centred.

    In a cornered pack, each closes in on the goal instead.
    """
    bulge_x, bulge_y = pack.moment_x / pack.squares, pack.moment_y / pack.squares
    if pack.cornered:
        bulge_x, bulge_y = _CLOSING * (agent.x - pack.x), _CLOSING * (agent.y - pack.y)
    bulge = length(bulge_x, bulge_y)
    pace = agent.speed * min(0.5 * (bulge / agent.radius - 0.5), _MOVING_UP)
    facing = -(bulge_x * unit.heading_x + bulge_y * unit.heading_y) > 0.5 * bulge
    if pace > 0.0 and (facing or can_pivot(unit)):
        agent.wish_x = -pace * bulge_x / bulge
        agent.wish_y = -pace * bulge_y / bulge
        agent.role, agent.pace, agent.redirected = ACTIVE, pace, True


@helper
def joins_pack(
    agent: Agent, unit: Unit, state: CrowdState, agents: Rows[Agent], keys: Ints
) -> bool:
    resigned = agent.stalled > _RESIGNED
    if agent.pack_radius > 0.0:
        rim = max(agent.pack_radius, agent.walled_rim, unit.goal_radius) + 1.2 * agent.radius
        easing = 1.0 if agent.walled_rim > 0.0 else 0.1
        fits = agent.way_left <= rim * (1.0 + easing * squared(agent.stalled))
    else:
        fits = agent.stalled > 0.25
    if not (fits or resigned):
        return False
    touching = 2.0 if resigned else _TOUCHING
    for slot in range(agent.count):
        other = agents[place_of(keys[slot])]
        reach = agent.radius + other.radius
        distance = length(other.x - agent.x, other.y - agent.y)
        if distance > touching * reach:
            continue
        if other.phase != TRAVELLING and share_a_goal(agent, other):
            way_left = other.way_left
        else:  # A stranger counts if it stands on the goal, and will not make way.
            way_left = length(agent.goal_x - other.x, agent.goal_y - other.y)
            if way_left >= reach or other.role == ACTIVE or not (other.role == FIXED or resigned):
                continue
        if agent.way_left <= way_left + distance + reach:  # Or there is a wall between them.
            return True
    return False
