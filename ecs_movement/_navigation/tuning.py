"""The numbers that shape how units follow paths, and how much searching a tick does."""

# Following a path. Lengths are in cells, unless they say otherwise.
AIM_STEP = 0.125  # The least by which an aim moves along its path.
MOST_SIGHT_LINES = 48  # In one look, which bounds its cost.
CLOSE_AIM = 0.5  # Nearer than this, an aim must move on even if that means brushing a wall.
CORNER_CLEARANCE = 1.25  # In radii: corners are passed this far off, where there is room.
LOOK_INTERVAL = 0.25  # The least travel between looks, or a radius if that is less.
WALL_WARNING = 0.25  # Seconds: how soon avoidance hears of a wall,
FARTHEST_WALL = 2.0  # though no further off than this, or than its own width.
RANGE_EDGE_POINTS = 8  # Looked at in each quarter of a goal's range, for one that no wall hides.
IN_RANGE = 0.995  # Of a range: where a unit aims, so as not to stop just outside it.
SIGHT_LINE = 0.1  # In radii: how thick a line of sight is, so that it slips through no crack.
ALIGNED = 0.9995  # The cosine of an angle too small to matter,
IN_LINE = 0.97  # and of one for which a vehicle begins no shunt to line up.

# A unit that cannot hold a line would never line up with a gap that it only just fits. So within
# this range it looks as if it had this share of its radius, and the gap's corners slide it in.
SQUEEZE_RANGE = 1.0
SQUEEZE = 0.8

# In radii: how near a unit comes to a corner of a bypass, or to one that it is past, or to its end.
AT_CORNER, PASSED_CORNER, ON_END = 0.75, 3.0, 0.01

MOST_LANES = 12  # The most bodies that take a corner abreast.
LEAST_LANE_ROOM = 3.5  # In radii, beside one body. With less, a queue does better than lanes.
LANE_LOOK = 6.0  # In radii: how far ahead a lane must be clear of walls.

MOST_SHARERS = 50  # A group merges onto a road over a body's length for each member, up to this.
WORTH_QUEUEING = 2.2  # In a crowd, a unit takes ground this many times dearer rather than queue.

# A goal that moves gets a new path once it has strayed by this share of the distance left.
GOAL_DRIFT = 0.2
GOAL_LEAP = 2.0  # One that moves this far in a tick is a new goal.

# Searching. A step is one cell of a search cell by cell: about 70 ns.
STEPS_PER_TICK = 12_000  # Or, if that is more, this many for each unit that obeys the map.
STEPS_PER_UNIT = 20  # So searches take about as long as the rest of the tick.
COARSE_STEPS = 1_000  # What a search of the hierarchy is taken to cost.
EXACT_STEPS = 30_000  # Shared among those who ask at once, to search cell by cell beyond that.
FIELD_PATIENCE = 10  # Ticks for which a unit with no path waits for a flow field to reach it.
MOST_FIELDS = 32  # Flow fields that are kept for later units,
MOST_FIELD_BYTES = 64 << 20  # and the memory that they may take.

# Building graphs. The work is counted in blocks of plain cells, of about 20 microseconds each.
BUILD_WORK_PER_TICK = 160.0
MOST_BUILD_TICKS = 30  # A larger map gets more in each tick, so that no unit waits longer.
PIECE_WORK = 0.4  # What each piece of a shape adds.
MOST_DEBTS = 256  # Graphs whose accounts are kept. One that is forgotten is paid for again.
