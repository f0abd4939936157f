"""What the crowd keeps for each body: between ticks, and within one."""

from typing import NamedTuple

from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.records import Int8, Int32, IntGrid, Record, Rows, cached
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._navigation.gears import GearTables
from ecs_movement._navigation.tables import PathState
from ecs_movement._orders.chase import Chase
from ecs_movement._orders.progress import Progress
from ecs_movement._steering.flee import Fleeing
from ecs_movement._store.identity import Identity
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    Collider,
    ContactFilter,
    Detour,
    Holdup,
    Lane,
    NearWalls,
    Origin,
    Signal,
    Unit,
    Velocities,
    WallContact,
)
from ecs_movement._units.relations import ANCHOR, PREY

NEIGHBOURS = 10  # The most that one body heeds.
NO_GOAL = 1e30  # In place of the way left.

# Priorities for bodies that have none of their own. The lowest goes first.
NO_PRIORITY = 0.0  # None has been issued yet.
GAME_PRIORITY = -1e29
LAST_PRIORITY = 1e29
IDLE_PRIORITY = 1e30


# Agent.role
FIXED = 0  # Keeps its velocity, whoever comes.
RESTING = 1  # Has nowhere to go, and makes way.
ACTIVE = 2

# Agent.firmness. In a contact, a body with the greater firmness does not move.
LOOSE = 0
HOLDING = 1
ROOTED = 2


class CrowdState(Record, saved_as="crowd"):
    goal_x: float = cached()
    goal_y: float = cached()
    priority: float = cached()  # Its stream's. The lowest goes first; 0 is none.
    veer: float = cached(-1.0, 1.0)  # How hard it bears left (positive) or right to get by.
    jammed: float = cached(0.0, 1e3)  # Seconds for which right of way still applies.
    inherits_for: float = cached(0.0, 1e3)  # Seconds left of an inheritance.
    pushes_back: bool = cached()  # It is idle, and has taken the turn for that long.
    packed: bool = cached()  # It has its place at the goal, whether or not it still has the order.
    yielding: bool = cached()  # It goes where the donor needs it to, not where it wants to.
    crushed: bool = cached()  # It overlaps a neighbour by more than a press would cause.
    renewed: bool = cached()  # A donor renewed its inherited priority in the last tick.
    retreating: bool = cached()  # It yields along the donor's lane, as it cannot step out of it.
    hops: Int32 = cached(0, 2**30)
    spreading: float = cached(0.0, 1e3)  # Seconds for which its pack still makes room.
    two_way: float = cached(0.0, 1e3)  # Seconds left of minding oncoming traffic.
    packed_at: float = cached(0.0)  # How far from the goal it settled in its pack.
    range: float = cached(0.0)  # If it settled within the goal's radius, it stays this near
    range_x: float = cached()  # to this point. Otherwise the range is 0.
    range_y: float = cached()
    delay: float = cached(0.0, 1.0)  # The share of its speed that it has lately lost.

    waiting: float = cached(0.0, 1.0)  # The share of its pace that its formation should give up.
    intruded: bool = cached()  # It is at rest, and an outsider stands between it and its slot.
    search_due: float = cached(0.0, 1e3)  # Seconds until it may look for a bypass again.
    cut_off: bool = cached()  # Its last search found none,
    no_way: bool = cached()  # and what bars the way is there to stay.

    inherited_priority: float = cached()
    inherited_way_left: float = cached(0.0)
    yield_x: float = cached()  # While it yields: its velocity,
    yield_y: float = cached()
    claim: float = cached(0.0)  # the speed that it needs room for,
    yield_time: float = cached(0.0)  # and for how many seconds it means to keep it.


class Rest(Record, saved_as="rest"):
    """A body sleeps for as long as it stays as it was."""

    asleep: bool = cached()
    loose: bool = cached()  # It can be pushed.
    x: float = cached()
    y: float = cached()


class Agent(Record):
    """A body as the tick began. They are sorted by cell, and an index into them is a place."""

    # What neighbours read most, first and side by side.
    x: float
    y: float
    vx: float
    vy: float
    radius: float
    weight: float
    urgency: float  # One over `stops_in`, but never infinite.
    wanted_x: float  # For a body that yields, the way that it does so.
    wanted_y: float
    wanted_speed: float
    leeway: float  # The most speed that one behind it, going the same way, may count on.
    two_way: float
    left: float  # From its Lane, if it keeps one.
    right: float
    row: Int32
    prey_row: Int32  # Whom it follows, or NOBODY.
    can_wait: bool  # It is under way, avoids, and is not airborne.
    is_usual: bool  # It can wait, and is neither jammed nor packed.

    role: Int8
    avoids: bool
    firmness: Int8
    packed: bool
    stands: bool  # It has a goal, but will get no nearer.
    jammed: bool
    yielding: bool
    donates: bool  # It wants to move, and its priority is its own or freshly inherited.
    retreating: bool
    crushed: bool
    flying: bool
    airborne: bool  # It has a minimum speed.
    holds_course: bool  # It leads, and is an aircraft, or a vehicle in no jam.
    on_last_leg: bool  # It means to stop at its own goal.
    detouring: bool  # Its way is not straight.
    keeps_lane: bool
    has_room: bool  # Its way is straight, or it has a lane of its own round the next corner.
    marching: bool  # It keeps up with a slot that moves.
    halted: bool  # Its formation has, and its slot is near.
    leads: bool  # It is at rest, with a formation round it.
    patterned: bool  # It flies a loiter or an attack run.
    escorting: bool
    needs_range: bool  # It is an escort with a radius, or of a building.
    no_way: bool
    endless: bool  # Its clock can be set back for ever, so others must not copy it.
    due: bool  # It moves in this tier.
    wants_bypass: bool
    hindered: bool  # Written by avoidance and contacts.
    count: Int8  # Of its neighbours.
    carries: bool  # An Obstacle.
    terrain_class: Int32
    leaders_prey: Int32  # The row that its anchor follows, or NOBODY.
    hops: Int32  # How often its priority has been passed on; 0 for its own.

    formation: int  # The anchor, while it keeps close to its slot. Otherwise 0.
    leader: int  # Its anchor, or 0.
    team: int
    stops_in: float  # Seconds that it looks ahead, or until it stands still if that is sooner.
    waited: float  # From its Progress, if it is under way to a goal; otherwise inf.
    lane_x: float  # The direction in which others must clear its way.
    lane_y: float
    claim: float  # The speed at which it would go that way, given the room.
    goal_x: float
    goal_y: float
    goal_radius: float
    way_left: float
    stalled: float
    still_for: float  # Seconds since it, or its queue, made progress.
    range: float
    spreading: float
    speed: float  # The most that it may do.
    braking: float
    reaction: float  # Seconds in which it closes a gap, steps aside or changes a dodge.
    sight: float  # The widest gap across which it notices another.

    # Its priority, which may be inherited: see `outranks`.
    effective_priority: float
    effective_way_left: float
    priority: float
    entity: int

    pack_radius: float  # Of the pack at its goal, along the way; 0 if there is none.
    door_width: float  # Its pack keeps out of passages narrower than this; 0 if it has no room to.


class Disc(Record):
    """Where a body is, in few bytes: as the tick begins, and after each pass of the contacts."""

    x: float
    y: float
    radius: float
    row: Int32
    near: Int8  # How many of its neighbours it may touch in this tick. They come first.
    crowded: bool  # Near enough to another to be worth the next pass.
    pushed: bool


class Summary(Record):
    """What any body needs in this tick, so that passes with no work are skipped."""

    priorities: bool
    packs: bool
    bypasses: bool
    jams: bool
    sliders: bool  # Bodies that do not avoid.
    largest: float  # Of their radii.


class CrowdTables(NamedTuple):
    agents: Rows[Agent]
    neighbours: IntGrid
    summary: Rows[Summary]  # Just one.
    preys: Rows[Reference]
    anchors: Rows[Reference]
    units: Rows[Unit]
    identities: Rows[Identity]
    colliders: Rows[Collider]
    velocities: Rows[Velocities]
    detours: Rows[Detour]
    walls: Rows[NearWalls]
    signals: Rows[Signal]
    holdups: Rows[Holdup]
    progresses: Rows[Progress]
    courses: Rows[Course]
    flights: Rows[Flight]
    chases: Rows[Chase]
    states: Rows[CrowdState]
    paths: Rows[PathState]
    flees: Rows[Fleeing]
    filters: Rows[ContactFilter]
    rests: Rows[Rest]
    contacts: Rows[WallContact]
    lanes: Rows[Lane]
    origins: Rows[Origin]


@inlined
def gears_of(tables: CrowdTables) -> GearTables:
    units, colliders, velocities = tables.units, tables.colliders, tables.velocities
    return GearTables(units, colliders, velocities, tables.detours, tables.courses, tables.flights)


def crowd_tables(
    store: Store, agents: Rows[Agent], neighbours: IntGrid, summary: Rows[Summary]
) -> CrowdTables:
    references = [store.references(kind).table.rows for kind in (PREY, ANCHOR)]
    shared = Unit, Identity, Collider, Velocities, Detour, NearWalls, Signal, Holdup, Progress
    orders = Course, Flight, Chase, CrowdState, PathState, Fleeing
    rows = store.rows_of((*shared, *orders, ContactFilter, Rest, WallContact, Lane, Origin))
    return CrowdTables._make([agents, neighbours, summary, *references, *rows])
