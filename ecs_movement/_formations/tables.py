"""What the formation kernels keep for each anchor and each member."""

from ecs_movement._store.records import Int8, Int32, Record, saved

NOBODY = -1  # In place of a row.
NO_SLOT = -1

# Post.state
WALKING = 0  # All the way to a slot that stands still.
MARCHING = 1  # With a slot that moves.
PARKING = 2  # A vehicle rolls up level with its slot, since a sidestep would take a loop.
SETTLED = 3
RESIGNED = 4  # A body that could not get there. It tries again when the slot moves.

# Anchor.chores: work that a kernel leaves for Python.
ABOUT_TURN = 1
REFIT = 2


class Anchor(Record, saved_as="anchor"):
    facing_x: float = saved(-1.001, 1.001)  # (0, 0) until the formation is first arranged.
    facing_y: float = saved(-1.001, 1.001)
    aim_x: float = saved(-1.001, 1.001)  # Where the anchor was last seen to be bound.
    aim_y: float = saved(-1.001, 1.001)
    spin: float = saved(-1e3, 1e3)  # Radians a second.
    pause: float = saved(0.0, 1e3)  # Seconds left to stand while vehicles pivot.
    waited: float = saved(0.0, 1e30)  # Seconds at the goal since the last member got nearer.
    nearest: float = saved(0.0, 1e30)  # How near it got.
    deflected: bool = saved()  # The anchor did not go where its order alone would have taken it.
    reversing: bool = saved()  # The formation has turned about, and the anchor is coming round.
    hidden: bool = saved()
    temporary: bool = saved()
    next_trader: Int32 = saved(0, 10_000)  # The member that last had a turn to trade slots.
    overdue: Int32 = saved(0, 2**30)  # 0 if the slots are up to date; else 1 + ticks put off.

    # Among walls.
    path_radius: float = saved(0.0, 1e12)  # Bulk's, which a company reads a tick late.
    files: Int32 = saved(0, 10_000)  # How many march abreast; 0 in the formation's own shape.
    next_files: Int32 = saved(0, 10_000)  # The same, once the slots are up to date.
    calm: Int8 = saved(0, 100)  # Looks in a row that found room to widen.
    rested: bool = saved()  # The anchor stood still at the last look.
    next_look: float = saved(0.0, 1e3)  # Seconds.
    pitch: float = saved(0.0, 1e18)  # Between rows, and between files.
    room_left: float = saved(0.0, 1e30)  # At the tightest place ahead.
    room_right: float = saved(0.0, 1e30)
    tightest: float = saved(0.0, 1e13)  # The least room that any row has.

    width: float = saved(0.0, 1e22)  # The furthest that a slot lies to the side,
    depth: float = saved(0.0, 1e22)  # ahead or behind,
    reach: float = saved(0.0, 1e22)  # and in any direction.

    # What the library last gave a hidden anchor. Any other value is the game's, and is kept.
    fitted_speed: float = saved(0.0, 1e12)
    fitted_turn: float = saved(-1e12, 1e12)  # A radius, minus a rate, or 0 for no limit.

    # Written by Formation.
    elastic_range: float
    waits: bool
    always_wheels: bool

    # Written when the members change.
    first: Int32  # The head of a list that runs through Post.next.
    parent: Int32  # The anchor whose member this is.

    # The members' limits, found each tick.
    slowest: float  # 0 if nobody can march.
    acceleration: float
    braking: float
    minimum: float  # 0 unless all are aircraft.
    turn_radius: float  # 0 if nobody has one.
    turn_rate: float  # inf if nobody has one.

    # Within a tick.
    expected_x: float  # Where its order alone would take the anchor.
    expected_y: float
    expected_step: float
    next_x: float  # The best guess at where the anchor will end the tick,
    next_y: float
    step: float  # and how far off that is.
    chores: Int8


class Post(Record, saved_as="post"):
    """A member's place."""

    ahead: float = saved(-1e17, 1e17)
    left: float = saved(-1e17, 1e17)
    slot: Int32 = saved(NO_SLOT, 9_999)
    next: Int32
    state: Int8 = saved(WALKING, RESIGNED)
    watched: bool = saved()  # Its Effort row is in use.


class Effort(Record, saved_as="effort"):
    """How long a member that should be moving has stayed near one spot."""

    x: float = saved()
    y: float = saved()
    gap: float = saved(0.0, 1e30)  # To its slot, from there.
    seconds: float = saved(0.0, 1e30)


class Trail(Record, saved_as="trail"):
    """What a member needs among walls."""

    home_ahead: float = saved(-1e17, 1e17)  # Its slot in the formation's own shape.
    home_left: float = saved(-1e17, 1e17)
    x: float = saved(-1e17, 1e17)  # The middle of its row, while the formation is in files.
    y: float = saved(-1e17, 1e17)
    laid: bool = saved()
    girth: float = saved(0.0, 1e12)  # Of an anchor: the widest ground body under it.


class Standing(Record):
    rank: float  # Written by Rank.
    pinned: bool  # The game chose the slot. Written by FormationSlot.
