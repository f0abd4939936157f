"""How far a pack reaches: the ground nearest to its goal, by path, that can hold all its members.

In the open that is a disc. Among walls it is found by a flood fill from the goal, which keeps out
of doorways if there is room enough without them.
"""

import math
from typing import NamedTuple

from ecs_movement._crowd.agents import is_within, obeys_map, share_a_goal, view_of_agent
from ecs_movement._crowd.lattice import (
    SIDE,
    Lattice,
    begin_search,
    offer_disc,
    spread_from,
    take_nearest,
)
from ecs_movement._crowd.neighbours import place_of
from ecs_movement._crowd.tables import ACTIVE, NO_GOAL, Agent, CrowdTables
from ecs_movement._crowd.tuning import BESIDE, DOOR_WIDTH, PACK_DENSITY
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Record, Rows
from ecs_movement._navigation.tuning import SIGHT_LINE
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.queries import fits, is_narrow, nearest_free
from ecs_movement._walls.view import MapView

KEPT_EXTENTS = 64
_GROWTH = 1.08  # Areas and radii are rounded to steps of this, so that answers can be cached.
_PITCH = 1.5  # Of the lattice, in radii.
_MOST_STRETCH = 1.2  # Keeping out of doors may make a pack reach this many times as far.
_TWO_ABREAST = 4.0  # In radii. A narrower lane may still hold two nodes,
_IN_A_LANE = 0.6  # so there each counts for this much.
_IN_A_CORNER = 2.2  # Times its radius in the open: a little past a quarter disc of the same area.


class Pack(Record):
    """A slot in a hash table of goals."""

    x: float
    y: float
    area: float  # That its members need; 0 in a free slot.
    largest: float  # Of their radii.


class PackExtent(Record):
    """A measurement among walls. Clear these when the map changes."""

    x: float
    y: float
    area: float
    radius: float
    start: float  # The goal's own radius.
    largest: float
    terrain_class: int
    reach: float  # From the goal, along the way.
    keeps_doors: bool


class PackMemory(NamedTuple):
    lattice: Lattice
    packs: Rows[Pack]
    extents: Rows[PackExtent]


@inlined
def _hash(x: float, y: float, size: int) -> int:
    mixed = abs(x * 754877.6662466927 + y * 569840.2909980532) + 1e-300
    return int(mixed * 1e3 if mixed < 1e15 else min(mixed * 1e-1, 9e18)) % size


@inlined
def _pack_at(packs: Rows[Pack], size: int, x: float, y: float) -> Pack:
    """The goal's slot, or the free one where it would go."""
    slot = _hash(x, y, size)
    while packs[slot].area > 0.0 and (packs[slot].x != x or packs[slot].y != y):
        slot = (slot + 1) % size
    return packs[slot]


@kernel
def measure_packs(
    start: int, stop: int, map_view: MapView, tables: CrowdTables, memory: PackMemory
) -> None:
    """Tell each of one altitude's bodies that is near its goal where the edge of its pack is."""
    agents, packs, size = tables.agents, memory.packs, 1
    for place in range(start, stop):
        size += 2 * agents[place].packed
    for slot in range(size):
        packs[slot].area = packs[slot].largest = 0.0
    for place in range(start, stop):
        agent = agents[place]
        if agent.packed:
            pack = _pack_at(packs, size, agent.goal_x, agent.goal_y)
            pack.x, pack.y = agent.goal_x, agent.goal_y
            pack.area += math.pi * squared(agent.radius) / PACK_DENSITY
            pack.largest = max(pack.largest, agent.radius)
    for place in range(start, stop):
        agent = agents[place]
        if agent.role != ACTIVE or agent.airborne or agent.way_left == NO_GOAL:
            continue
        pack = _pack_at(packs, size, agent.goal_x, agent.goal_y)
        agent.pack_radius = math.sqrt(pack.area / math.pi)
        view = view_of_agent(map_view, agent)
        walled = obeys_map(view, agent) and pack.area > 0.0
        if walled and mates_near(tables, place, BESIDE):
            kept = _extent(view, memory, pack, agent, tables.units[agent.row].goal_radius)
            agent.pack_radius = max(kept.reach, agent.pack_radius)
            agent.door_width = DOOR_WIDTH * kept.largest * kept.keeps_doors


@helper
def mates_near(tables: CrowdTables, place: int, reaches: float) -> int:
    """How many members of the pack at its goal are this near to a body."""
    agent, count = tables.agents[place], 0
    for slot in range(agent.count):
        other = tables.agents[place_of(tables.neighbours[place, slot])]
        count += other.packed and is_within(agent, other, reaches) and share_a_goal(agent, other)
    return count


@helper
def _extent(
    view: MapView, memory: PackMemory, pack: Pack, agent: Agent, start: float
) -> PackExtent:
    radius, terrain_class = _rounded(agent.radius, view.cell, squared(_GROWTH)), agent.terrain_class
    x, y, area = pack.x, pack.y, _rounded(pack.area, squared(radius), _GROWTH)
    kept = memory.extents[_hash(x + radius, y, KEPT_EXTENTS)]
    same = (kept.x, kept.y, kept.area, kept.radius, kept.start) == (x, y, area, radius, start)
    if not (same and kept.terrain_class == terrain_class and kept.largest == pack.largest):
        kept.x, kept.y, kept.area, kept.radius, kept.start = x, y, area, radius, start
        kept.largest, kept.terrain_class = pack.largest, terrain_class
        inside = _flood(view, memory.lattice, kept, DOOR_WIDTH * pack.largest)
        nearest = _flood(view, memory.lattice, kept, 0.0)
        kept.keeps_doors = inside < math.inf
        kept.reach = min(inside, _MOST_STRETCH * nearest) if kept.keeps_doors else nearest
    return kept


@inlined
def _rounded(value: float, base: float, step: float) -> float:
    """Down to `base` times a whole power of `step`."""
    while base * step <= value:
        base *= step
    while base > value:
        base /= step
    return base


@helper
def _flood(view: MapView, lattice: Lattice, kept: PackExtent, door_width: float) -> float:
    """How far from the goal a flood fill goes to cover the pack's area; inf if it never does."""
    x, y, in_the_open = kept.x, kept.y, math.sqrt(kept.area / math.pi)
    pitch = max(_PITCH * kept.radius, 2.0 * _IN_A_CORNER * in_the_open / (SIDE // 2))
    begin_search(lattice, x, y, pitch, kept.radius, True)
    near_x, near_y = nearest_free(view, x, y, kept.radius, SIDE * kept.radius)
    buried, covered = length(near_x - x, near_y - y), 0.0
    if fits(view, x, y, kept.radius):
        offer_disc(view, lattice, x, y, pitch, SIGHT_LINE, 1.0)
    else:
        offer_disc(view, lattice, x, y, max(buried + pitch, kept.start), 0.0, 1.0)
    while True:
        index = take_nearest(lattice)
        if index == NOBODY:
            return math.inf
        node = lattice.nodes[index]
        if door_width and node.cost > buried + _IN_A_CORNER * in_the_open + pitch:
            return math.inf
        if door_width and not node.roomy and is_narrow(view, node.x, node.y, door_width):
            continue
        in_lane = not node.roomy and is_narrow(view, node.x, node.y, _TWO_ABREAST * kept.radius)
        covered += pitch * pitch * (_IN_A_LANE if in_lane else 1.0)
        if covered >= kept.area:
            return node.cost
        spread_from(view, lattice, index)
