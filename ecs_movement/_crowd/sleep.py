"""Leaves out of the tick the bodies that are at rest, far from any that is not.

Each body that is awake marks the cells round it in a coarse hash table, and those round its goal.
A sleeper takes part if its own cell is marked, or the goal of the pack that it is in.
"""

from ecs_movement._crowd.agents import horizon_of, sight_of
from ecs_movement._crowd.tables import Agent, CrowdState, CrowdTables, Rest
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Flags, Ints
from ecs_movement._movers.abilities import is_self_propelled
from ecs_movement._spatial.index import cell_of
from ecs_movement._units.columns import IDLE, Unit, has_goal

_CELL_SIZE = 12.0  # In radii of the largest body.
_WORTHWHILE = 4  # With under one sleeper in this many bodies, all take part.


@inlined
def _is_loose(unit: Unit) -> bool:
    return is_self_propelled(unit) and unit.top_speed > 0.0 and not unit.hold


@inlined
def note_rest(agent: Agent, unit: Unit, state: CrowdState, rest: Rest) -> None:
    """As a tick ends, put an idle body to sleep. It wakes if it has moved since the tick began."""
    timers = state.jammed + state.inherits_for + state.spreading + abs(state.veer)
    rest.asleep = unit.order == IDLE and timers == 0.0 and not (agent.hindered or state.intruded)
    rest.x, rest.y = (agent.x, agent.y) if rest.asleep else (0.0, 0.0)
    rest.loose = rest.asleep and _is_loose(unit)


@inlined
def _sleeps_on(unit: Unit, rest: Rest) -> bool:
    still = unit.x == rest.x and unit.y == rest.y and unit.vx == 0.0 and unit.vy == 0.0
    return still and unit.order == IDLE and not unit.follows and rest.loose == _is_loose(unit)


@inlined
def _slot(cell_x: int, cell_y: int, marks: Flags) -> int:
    return (cell_x + 1021 * cell_y) & (len(marks) - 1)


@inlined
def _mark(x: float, y: float, reach: float, size: float, marks: Flags) -> None:
    for cell_y in range(cell_of(y - reach, size), cell_of(y + reach, size) + 1):
        for cell_x in range(cell_of(x - reach, size), cell_of(x + reach, size) + 1):
            marks[_slot(cell_x, cell_y, marks)] = True


@inlined
def _is_marked(x: float, y: float, size: float, marks: Flags) -> bool:
    marked: bool = marks[_slot(cell_of(x, size), cell_of(y, size), marks)]
    return marked


@kernel
def list_awake(rows: Ints, dt: float, tables: CrowdTables, marks: Flags, awake: Ints) -> int:
    """List those that take part, and return how many; or -1 for all.

    The number of `marks` must be a power of two that depends on the number of rows alone.
    """
    sleepers = 0
    for row in rows:
        rest = tables.rests[row]
        if rest.asleep:
            rest.asleep = _sleeps_on(tables.units[row], rest)
            sleepers += rest.asleep
    if sleepers == len(rows):
        return 0
    if _WORTHWHILE * sleepers < len(rows):
        return -1

    largest = 0.0
    for row in rows:
        largest = max(largest, tables.colliders[row].radius)
    size = _CELL_SIZE * largest
    for slot in range(len(marks)):
        marks[slot] = False
    for row in rows:
        if tables.rests[row].asleep:
            continue
        unit, radius = tables.units[row], tables.colliders[row].radius
        speed = max(unit.top_speed, length(unit.vx, unit.vy))
        sight = sight_of(speed, max(horizon_of(unit), dt), radius)
        _mark(unit.x, unit.y, sight + radius + 2.0 * largest, size, marks)
        if has_goal(unit):
            _mark(unit.goal_x, unit.goal_y, 2.0 * largest, size, marks)

    count = 0
    for row in rows:
        rest, state = tables.rests[row], tables.states[row]
        near = not rest.asleep or _is_marked(rest.x, rest.y, size, marks)
        awake[count] = row
        count += near or (state.packed and _is_marked(state.goal_x, state.goal_y, size, marks))
    return count
