"""The numbers that shape how bodies behave among each other.

A pair's *reach* is the sum of their radii: the distance at which they touch.
"""

# Avoidance.
HORIZON = 0.75  # Seconds that a body looks ahead, if it can stop or turn at once,
LONGEST_HORIZON = 4.0  # and at most, if it cannot.
FLOWING_HORIZONS = 2.5  # It looks this many times as far in traffic that flows,
FAR_FROM_GOAL = 3.0  # which it does until its goal is within this many times its sight.
SMOOTHING_TIME = 0.1  # Seconds over which a dodge builds and fades.
FARTHEST_SIGHT = 100.0  # In radii, which bounds the search for neighbours.
MARGIN = 1.01  # In reaches: how far apart bodies aim to stay.
SAME_WAY = 0.8  # The cosine between two wanted velocities from which they travel together.
CLOSING_TIME = 0.1  # Seconds in which a body may close the gap to a wall, or to a body in a jam.
FOLLOWING = 0.8  # The share of a leader's speed that a follower counts on: it may stop dead.

# Veering: a body that is held up bears to one side. Its veer runs from 0 to 1.
LEAST_BEARING = 0.02  # The tangent of half the angle, as soon as it must avoid anything,
MOST_BEARING = 1.3  # and at a veer of 1.
VEER_TIME = 0.3  # Seconds for it to build up or die down.
COMMITTED_VEER = 0.1  # From here on it keeps to its side.
CONFINED_VEER = 0.35  # The most near walls or the goal, where a wide berth leads nowhere.
QUEUE_SHUFFLE = 0.15  # The share of its speed at which a body in a standing queue edges sideways.
KEEP_RIGHT = 0.17  # The veer of a stream that has met another in a passage,
TWO_WAY_TIME = 1.0  # and for how many seconds it bears that in mind.
LANE_WIDTHS = 4.2, 24.0  # In radii. Narrower passages have no room for lanes, and wider no need.
NEWS_DEPTH = 30  # A timer that neighbours copy runs out after about this many bodies.

# Lanes round corners.
ABREAST = 1.2, 2.5  # In reaches: how far ahead or behind, and to the side, a neighbour is abreast.
LANE_CLOSING = 0.5  # Of its speed: how fast a body closes up once its neighbours have gone.

# When right of way applies: seconds without progress,
WALL_JAM_TIME = 0.05  # by a wall,
JAM_TIME = 0.25  # among idle bodies,
OPEN_JAM_TIME = 6.0  # and in the open, where veering does better.
JAM_MEMORY = 1.0  # Seconds for which it still applies after the last hindrance.

# Giving way.
NOTICE = 0.4  # Seconds of warning on which a body under way yields.
INHERITANCE_TIME = 0.35  # Seconds for which an inherited priority outlasts the need for it.
QUICKEST_STEP = 0.15  # Seconds that a step aside takes at least.
RETREAT_GAP = 0.5  # Seconds ahead of a donor at which a retreat comes to rest.
LANE = 1.25  # In reaches: how far a body stands from the line of one that it lets by.
TURN_TAKING = 3.0  # In reaches from a shared goal. Within this the older order goes first.
STANDOFF_TIME = 4.0  # Seconds that a queue stands, and then a body yields, before it takes a turn.

# Pushing.
PRESSING = 0.6  # Of the slower one's speed: how fast a body may push one that it outranks,
DEEPEST_PRESS = 0.05  # but no more than this many reaches in a tick,
SQUEEZED = 0.985  # and not at all once they are within this many,
CRUSHED = 0.97  # or the other is within this many of any body.
ARCH_TIME = 0.3  # Seconds for which a queue stands still before its front pushes harder,
WEDGE_TIME = 1.5  # and before those beside the front back off.

# Contacts.
PASSES = 4  # A push travels one body in each.
MOST_PASSES = 12  # While some pair is still within
DEEP = 0.93  # this many reaches.
EARLY_PASSES = 2  # These heed priority, and spread packs. The rest only remove overlap.
EARLY_RATE = 60.0  # At least this many a second, or a pack would spread slowly in long ticks.
PRIORITY_WEIGHT = 8.0  # The body with right of way counts as this many times as heavy.

# Packs.
PACK_DENSITY = 0.7  # The share of a pack's ground that its bodies cover.
PACK_SLACK = 1.2  # In radii: how far past the edge a newcomer's centre may be.
TOUCHING = 1.15  # In reaches.
BESIDE = 2.0  # In reaches: a body this near counts as next in the queue.
CONTESTED = 0.15  # Seconds for which a body tries for the very point, against a rival.
PRESSING_IN = 3.0  # Seconds for which newcomers may get nowhere, before the edge widens for them.
SPREAD = 1.16  # In reaches: how far apart members move while a newcomer waits,
BOW_WAVE = 1.5  # and how far from that newcomer.
SPREAD_DELAY = 0.1  # Seconds that it waits before they do,
SPREAD_TIME = 0.5  # and for which they go on after it.
DOOR_WIDTH = 9.0  # In radii. A pack keeps out of passages narrower than this, if it has the room.

# Bypasses.
BYPASS_DELAY = 0.3  # Seconds without progress before a body looks for a way round,
IDLE_DELAY = 10.0  # and before it gives up on idle bodies making way.
QUEUEING = 0.5  # The share of its speed that a body loses, from which it is in a queue,
DELAY_MEMORY = 1.0  # averaged over this many seconds.
SLOWEST_QUEUE = 0.05  # Of full speed: the pace that is counted on in a queue that stands still.
WORTH_A_BYPASS = 4.0  # In radii: the least that another way must save, so that none dithers.
BYPASS_INTERVAL = 1.0  # Seconds between its searches.
NODES_PER_TICK = 5_000  # The searches' average budget: about a millisecond's work.

# Vehicles.
CREEP = 0.2  # Of its speed, in the open. A vehicle that stood still could never turn away.
HEAD_ON = 0.25  # The sine of the angle past which it cannot scrape along a wall.
SHORTEST_SHUNT = 0.25  # In radii. With less room to back into, it turns where it stands.
IN_LINE = 0.97  # The cosine within which a vehicle in a queue never shunts to line up,
ROUGHLY_IN_LINE = 0.9  # and within which it does not turn on the spot.
