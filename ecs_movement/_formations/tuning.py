"""The numbers that shape how formations march."""

SLOT_ROUNDING = 1e-6  # World units. Slots are computed afresh each tick, and carry rounding.
LONG_TICK = 0.5  # Seconds. Past this nobody can steer, and members simply make for their slots.
AGILITY = 0.7  # The share of its members' limits that an anchor uses. The rest is for corrections.

# Keeping station.
ELASTIC_RANGE = 4.0  # World units, unless the game says, or the slots are under twice as far apart.
CLOSING_GAIN = 4.0  # A gap to a moving slot closes at this many times its length a second.
PURSUIT = 1.3  # How gently a vehicle rejoins its slot's track. It looks further ahead by this.
ONE_SPEED = 0.95  # An aircraft whose minimum is this share of its top speed cannot slow down.
SLOWING_TIME = 3.0  # Seconds for which the march slows for a member that gets nowhere.
NEAR_ENOUGH = 0.2  # The share of that after which one within its elastic range stops trying.
SETBACK = 1.25  # When the members' way left grows by this factor, winning it back is progress.
MOST_SETBACKS = 12  # Or slots that keep shifting, or outsiders, could put off the end for ever.

# Pace.
CATCH_UP_TIME = 0.7  # Seconds in which the anchor lets a straggler make up its lag.
LEAST_PACE = 0.25  # Of the slowest member's speed, so that no straggler stops the march.
SPARE_PACE = 0.03  # The share of the speed that goes to close the last of a gap.

# Turning.
ABOUT_TURN = -0.5 - 1e-9  # The cosine under which a turn is an about-turn: over 120 degrees.
WHEEL_PACE = 0.6  # Of the slowest member's speed, at the outermost slot.
FASTEST_SPIN = 4.0  # Radians a second.
SPIN_UP_TIME = 0.2  # Seconds to reach full spin.

# Among walls.
LOOK_EVERY = 0.2  # Seconds between looks for room,
LOOK_AHEAD = 1.0  # and how many seconds of the march each covers.
LOOKS_TO_WIDEN = 3  # Looks in a row that must find room, or files would widen at every gap.
MOST_CRAMPED = 400  # Members. Moving slots out of walls takes time by the square of this.
FILE_SPACING = 3.0  # In body radii: between the rows of a formation in files,
SQUEEZED_SPACING = 2.2  # and between its files, or any slots that have had to move.
SLACK = 0.6  # Of the spacing. A row that is nearer to the one ahead waits for it to move off.
MERGING = 2.0  # In spacings: how early a member that is ahead of its row sets off to join it.

# Each tick has a budget for assigning and swapping slots, so that no frame is long.
ASSIGNMENT_PER_TICK = 600  # In units of the work for one member of a small formation.
ASSIGNMENT_OVERHEAD = 50  # For each formation, in the same units.
SWAP_ROUND = 0.2  # Seconds in which each member gets a turn to swap its slot,
MOST_SWAP_PAIRS = 40_000  # unless that would mean comparing more pairs than this in a tick.
