"""The numbers that shape how bodies behave among each other.

A pair's *reach* is the sum of their radii: the distance at which they touch.
"""

# Nearly every rule goes by one of four times, in seconds.
REACTION_TIME = 0.1  # To close a gap, step aside, or change a dodge.
HOLDUP_TIME = 0.3  # Without progress for this long, a body is held up. It gets as much warning.
MEMORY_TIME = 1.0  # A jam, a queue or oncoming traffic is borne in mind for this long.
LONG_WAIT = 3.0  # What has not worked by now is given up for something else.
IDLE_DELAY = 10.0  # Idle bodies get this long to make way, before they count as obstacles.

# Distances between centres, in reaches.
DEEP = 0.96  # Contacts get more passes. A body that would miss if this much thinner only grazes.
CRUSHED = 0.985  # Nobody presses on either of the two.
MARGIN = 1.01  # Bodies aim to stay this far apart.
TOUCHING = 1.2  # Two stand side by side, or just out of each other's way.
BOW_WAVE = 1.8  # A pack opens this far round a newcomer, which leaves them still neighbours.
BESIDE = 2.0  # One is next in the queue, or in the next lane.

# Avoidance.
REACTION_RUN = 1.2  # In radii. A body that goes further in REACTION_TIME reacts sooner.
HORIZON = 0.75  # Seconds that a body looks ahead, if it can stop or turn at once,
LONGEST_HORIZON = 4.0  # and at most, if it cannot.
FLOWING_HORIZONS = 2.5  # It looks this many times as far in traffic that flows.
FARTHEST_SIGHT = 100.0  # In radii, which bounds the search for neighbours.
SAME_WAY = 0.8  # The cosine between two directions from which they count as one.
FOLLOWING = 0.8  # The share of a leader's speed, and of its own brakes, that a body counts on.
SLOWED = 0.8  # Of the speed that it wants. By a wall, a body that is slower is in a jam.
CRAWL = 0.1  # Of its speed. A body that is slower is as good as standing.
CRUSH_WIDTH = 8.0  # In radii: how far a crowd may keep a body from a point, or shift it.

# Veering: a body that is held up bears to one side. Its veer runs from 0 to 1.
LEAST_BEARING = 0.02  # The tangent of half the angle, as soon as it must avoid anything,
MOST_BEARING = 1.3  # and at a veer of 1.
COMMITTED_VEER = 0.1  # From here on it keeps to its side.
CONFINED_VEER = 0.35  # The most near walls, where a wide berth leads nowhere. To keep right, half.
NEWS_DEPTH = 30  # A timer that neighbours copy runs out after about this many bodies.

# Pushing.
PRESSING = 0.6  # Of the slower one's speed: how fast a body may push one that it outranks,
DEEPEST_PRESS = 0.05  # but no more than this many reaches in a tick.
GLANCING = 0.5  # The cosine under which another body is beside its way, and can be slipped past.
PRIORITY_WEIGHT = 8.0  # In a contact, the body with right of way counts as this much heavier.
PASSES = 4  # A push travels one body in each.
MOST_PASSES = 12  # While some pair is still DEEP.
EARLY_PASSES = 2  # These heed priority, and spread packs. The rest only remove overlap.
EARLY_RATE = 60.0  # At least this many a second, or a pack would spread slowly in long ticks.

# Packs.
PACK_DENSITY = 0.7  # The share of a pack's ground that its bodies cover.
SPREAD_TIME = 0.5  # Seconds for which its members go on making room, after a newcomer last pressed.
STRAYING = 1.5  # One that is shoved this many times as far from the goal has lost its place.
DOOR_WIDTH = 9.0  # In radii. A pack keeps out of passages narrower than this, if it has the room.

# Bypasses.
QUEUEING = 0.5  # The share of its speed that a body has lately lost, from which it is in a queue.
SLOWEST_QUEUE = 0.05  # Of full speed: the pace that is counted on in a queue that stands still.
NODES_PER_TICK = 5_000  # The searches' average budget: about a millisecond's work.

# Vehicles.
# Of the speed that it wants. A vehicle that bodies hold to less turns where it stands. Any body's
# lane leans this much towards the way that it wants, so that one at rest still has a lane.
CREEP = 0.2
ROOM_TO_TURN = 4.0  # In turn radii. With this much room, a vehicle can come round to any pose.
ROUGHLY_IN_LINE = 0.9  # The cosine within which it does not turn on the spot.
