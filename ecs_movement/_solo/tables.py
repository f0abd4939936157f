"""What a walk reads and writes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ecs_movement._crowd.tables import CrowdTables
from ecs_movement._kernels.records import Flags, Int8, Ints, Points, Record, Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.tables import Controls
from ecs_movement._navigation.tables import NAVIGATION_RECORDS, NavigationTables
from ecs_movement._orders.progress import ProgressTables
from ecs_movement._orders.route import Skipping
from ecs_movement._store.store import Store
from ecs_movement._units.bends import Bends
from ecs_movement._units.columns import Command, Origin, Signal, Velocities
from ecs_movement._walls.shapes import Shapes

# Walker.state
WALKING = 0
ASKING = 1  # For a search. It carries on from there at the next call.
ENDED = 2  # Its time is up, or it can get no further.
ARRIVED = 3
AT_LINK = 4
OBSTRUCTED = 5  # It would have met another body.

# The tables in which a walk changes its unit's row.
WALKED_RECORDS = tuple({*NAVIGATION_RECORDS, Signal, Origin, Velocities})


class Walker(Record):
    row: int
    state: Int8
    time: float  # Walked so far,
    until: float  # and in all.
    tick: float  # The usual length of a step.
    steps_left: int

    # In a long tick.
    place: int  # Among the crowd's agents, or NOBODY.

    # In a rehearsal.
    rehearses: bool
    legs_left: int  # Of a route.
    count: int  # Of the points noted.
    keeps_point: bool  # The last of those is a waypoint.
    terrain_class: int
    forwards: float  # Its top speeds on plain ground; 0 if terrain does not change them.
    backwards: float


class Walk(NamedTuple):
    navigation: NavigationTables
    crowd: CrowdTables
    progress: ProgressTables
    commands: Rows[Command]
    controls: Rows[Controls]
    skippings: Rows[Skipping]
    vertices: Rows[Vertex]
    obstacles: Shapes
    holdup_words: Ints  # Each Holdup as one integer.
    asks: Flags  # By row, for scratch.
    walks: Flags  # By row: whether it is among the walkers.
    bends: Rows[Bends]  # A long tick's way, or empty.
    points: Points  # A rehearsal's.


class Snapshot:
    """Some rows of some tables, as they were."""

    def __init__(self, store: Store, records: Sequence[type[Record]], rows: Ints) -> None:
        self._rows = rows
        # As bytes, which numpy copies many times faster than records.
        self._kept = [(table, table.bytes[rows]) for table in map(store.table, records)]

    def put_back(self, which: Any = slice(None)) -> None:
        rows = self._rows[which]
        for table, kept in self._kept:
            table.bytes[rows] = kept[which]
