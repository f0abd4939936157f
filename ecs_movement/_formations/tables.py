"""What the formation kernels keep for each anchor and each member."""

import math
from typing import NamedTuple

from ecs_movement._crowd.tables import CrowdState
from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.prefetch import AHEAD, prefetch
from ecs_movement._kernels.records import Int8, Int32, Ints, Record, Rows, cached, saved
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._navigation.tables import PathState
from ecs_movement._orders.progress import Progress
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Collider, Command, Detour, Holdup, Origin, Unit
from ecs_movement._units.relations import ANCHOR

NO_SLOT = -1
Point = tuple[float, float]

# Slot.state
WALKING = 0  # All the way to a slot that stands still.
MARCHING = 1  # With a slot that moves.
PARKING = 2  # A vehicle rolls up level with its slot, since a sidestep would take a loop.
SETTLED = 3
DISPLACED = 4  # It cannot get to its slot, but has a place nearby.


class Anchor(Record, saved_as="anchor"):
    facing_x: float = saved(-1.001, 1.001)  # (0, 0) until the formation is first arranged.
    facing_y: float = saved(-1.001, 1.001)
    aim_x: float = saved(-1.001, 1.001)  # The anchor's direction of travel, or to its goal.
    aim_y: float = saved(-1.001, 1.001)
    spin: float = saved(-1e3, 1e3)  # Radians a second.
    pause: float = saved(0.0, 1e3)  # Seconds left to stand while vehicles pivot.
    coming_about: bool = saved()  # The formation has turned about, and the anchor is turning too.
    parked: bool = saved()  # Its vehicles have stopped, and keep the facing that they have.
    temporary: bool = saved()
    ticks_unassigned: Int32 = saved(0, 2**30)  # 0 if the slots are up to date.
    in_step: bool = cached()  # Every member was marching, exactly on its slot.
    least_lag: float = cached(0.0)  # Of all its members, while its clock runs for them.
    setbacks: Int8 = cached(0, 100)  # Since all were last in their slots, or on the march.
    intruded: Int32 = cached(0, 10_000)  # The most members that outsiders have lately displaced.
    next_swapper: Int32 = cached(0, 10_000)  # The member that last had a turn to swap slots.

    # Among walls.
    files: Int32 = saved(0, 10_000)  # How many march abreast; 0 in the formation's own shape.
    next_files: Int32 = saved(0, 10_000)  # The same, once the slots are up to date.
    file_spacing: float = saved(0.0, 1e18)  # Between rows, and between files.
    cramped: bool = saved()  # It stands where only most of its shape fits,
    displaced: bool = saved()  # and the other slots have been moved. Or its files are at rest.
    roomy_looks: Int8 = cached(0, 100)  # Looks in a row that found room to widen.
    rested: bool = cached()  # The anchor stood still at the last look.
    next_look: float = cached(0.0, 1e3)  # Seconds.
    tightest: float = cached(0.0, 1e13)  # The least room that any row has; 0 if unknown.

    width: float = saved(0.0, 1e22)  # The furthest that a slot lies to the side,
    depth: float = saved(0.0, 1e22)  # ahead or behind,
    extent: float = saved(0.0, 1e22)  # and in any direction.
    least_gap: float = saved(0.0, 1e3)  # Between slots, if that is small. Otherwise 0.

    # What the library last gave a hidden anchor. Any other value is the game's, and is kept.
    fitted_speed: float = saved(0.0, 1e12)
    fitted_turn: float = saved(-1e12, 1e12)  # A radius, minus a rate, or 0 for no limit.

    # From Formation.
    elastic_range: float
    waits: bool
    always_wheels: bool

    first: Int32  # The row of a member, at the head of a list that runs through Slot.next.

    # The members' limits, found each tick.
    slowest: float  # 0 if nobody can march.
    acceleration: float
    braking: float
    minimum: float  # 0 unless all are aircraft.
    # The next tick's look for room reads these two before they are found again.
    turn_radius: float = cached(0.0, math.inf)  # 0 if nobody has one.
    turn_rate: float = cached(0.0, math.inf)  # inf if nobody has one.
    inertia: bool  # Somebody has it.

    # Within a tick.
    was_facing_x: float  # Before it wheeled.
    was_facing_y: float
    lag: float  # How far its members have to go, in all.
    step: float  # How far the anchor moved.
    unsettled: bool  # It stands, and bodies are still making for their slots.
    turns_about: bool  # These three are requests from a kernel to Python.
    has_failures: bool
    needs_fitting: bool


class Slot(Record, saved_as="slot"):
    """A member's place, in the formation's frame."""

    ahead: float = saved(-1e17, 1e17)
    left: float = saved(-1e17, 1e17)
    index: Int32 = saved(NO_SLOT, 9_999)
    next: Int32
    state: Int8 = cached(WALKING, DISPLACED)
    lagging: bool = cached()  # It should be getting nearer to its slot.
    failure: Int8 = cached(0, 5)  # Why it cannot reach its slot. It keeps trying; nobody waits.
    reported: bool = cached()  # The game has been told of that.


class FilePlace(Record, saved_as="file_place"):
    """What a member needs among walls."""

    home_ahead: float = saved(-1e17, 1e17)  # Its slot in the formation's own shape.
    home_left: float = saved(-1e17, 1e17)
    x: float = saved(-1e17, 1e17)  # The middle of its row, while the formation is in files.
    y: float = saved(-1e17, 1e17)
    laid: bool = saved()


class SlotChoice(Record):
    rank: float  # From Rank.
    pinned: bool  # The game chose the slot.


class FormationTables(NamedTuple):
    units: Rows[Unit]
    anchors: Rows[Anchor]
    slots: Rows[Slot]
    places: Rows[FilePlace]
    commands: Rows[Command]
    holdups: Rows[Holdup]
    progresses: Rows[Progress]
    colliders: Rows[Collider]
    courses: Rows[Course]
    flights: Rows[Flight]
    detours: Rows[Detour]
    origins: Rows[Origin]
    crowd: Rows[CrowdState]
    paths: Rows[PathState]
    parents: Rows[Reference]  # The anchor whose member each unit is.


def formation_tables(store: Store) -> FormationTables:
    return store.bundle(_gather)


def _gather(store: Store) -> FormationTables:
    records = Unit, Anchor, Slot, FilePlace, Command, Holdup, Progress, Collider, Course, Flight
    rows = store.rows_of((*records, Detour, Origin, CrowdState, PathState))
    return FormationTables._make([*rows, store.references(ANCHOR).table.rows])


@inlined
def slot_point(x: float, y: float, cos: float, sin: float, slot: Slot) -> tuple[float, float]:
    return x + slot.ahead * cos - slot.left * sin, y + slot.ahead * sin + slot.left * cos


@inlined
def slot_at(unit: Unit, anchor: Anchor, slot: Slot) -> Point:
    return slot_point(unit.x, unit.y, anchor.facing_x, anchor.facing_y, slot)


@inlined
def prefetch_anchor(tables: FormationTables, rows: Ints, place: int) -> int:
    """Anchors' rows lie far apart, among their members'. Returns the one that is asked for."""
    row: int = rows[min(place + AHEAD, len(rows) - 1)]
    prefetch(tables.units, row)
    prefetch(tables.anchors, row)
    return row
