"""One formation's members, and the work of giving them slots."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._formations.displacement import parted
from ecs_movement._formations.shapes import (
    Box,
    BuiltIn,
    Shape,
    lay_out,
    least_gap,
    moved_clear,
    widened,
)
from ecs_movement._formations.tables import (
    MARCHING,
    NO_SLOT,
    WALKING,
    Anchor,
    FilePlace,
    Slot,
    SlotChoice,
)
from ecs_movement._formations.tuning import ELASTIC_RANGE
from ecs_movement._kernels.lanes import RowLanes
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._matching.assignment import assign
from ecs_movement._store.component import Component
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Collider, ContactFilter, Unit, meet

Facing = tuple[float, float]


class Plan(NamedTuple):
    """A slot for each member. Making one changes nothing, so reading cannot disturb a replay."""

    rows: Ints
    slots: Ints
    offsets: Points
    homes: Points  # The offsets in the formation's own shape, which differ while it is in files.
    facing: Facing
    least_gap: float  # Between the slots of that shape; 0 if that is of no account.


class Roster:
    def __init__(self, store: Store, entity: int) -> None:
        self.store = store
        self.entity = entity
        self._units, self._anchors = store.table(Unit).fields, store.table(Anchor).fields
        self.formation: Component | None = None
        self.shape: Shape = Box(1.0)  # The Formation's, once it has one.
        self.given_range: float | None = None  # Its elastic_range, if the game set that.
        self.row = NOBODY
        self.members: dict[int, int] = {}  # Rows, by entity.
        self.pins: dict[int, int] = {}  # The slots that the game chose, by entity.
        self.pinned: dict[int, int] = {}  # The same, the other way round.
        self.preview: Plan | None = None
        self.last_pose = (0.0, 0.0, 1.0, 0.0)  # When the anchor lost its Formation.

    def rows(self) -> Ints:
        """The members' rows, by ascending entity."""
        return np.array([self.members[entity] for entity in sorted(self.members)], np.int64)

    def pin(self, entity: int, index: int | None) -> None:
        """Reserve a slot for a member, in place of any that it had reserved."""
        before = self.pins.pop(entity, None)
        if before is not None and self.pinned.get(before) == entity:
            del self.pinned[before]
        if index is not None:
            self.pins[entity], self.pinned[index] = index, entity

    def mark(self, *, hidden: bool, temporary: bool) -> None:
        """Note that the library made the anchor, and whether it goes with its last member."""
        self._anchors.temporary[self.row] = temporary
        self._units.hidden[self.row] |= hidden

    def slot_count(self) -> int:
        return max(len(self.members), max(self.pinned, default=-1) + 1)

    def layout(self, shape: Shape) -> Points:
        return lay_out(shape, self.slot_count(), not self._units.hidden[self.row])

    def check_room(self, entity: int, index: int | None) -> None:
        """Raise if the shape has too few slots for this member to join, or to move to `index`."""
        if self.formation is not None:
            count = len(self.members) + (entity not in self.members)
            lay_out(self.shape, max(count, (index or 0) + 1), False)

    def facing(self) -> Facing:
        units, row = self._units, self.row
        x, y = self._anchors.facing_x[row], self._anchors.facing_y[row]
        return (x, y) if x or y else (units.heading_x[row], units.heading_y[row])

    def pose(self) -> tuple[float, float, float, float]:
        """The anchor's x and y, then the facing."""
        if self.formation is None:
            return self.last_pose
        return self._units.x[self.row], self._units.y[self.row], *self.facing()

    def place(self, row: int, plan: Plan | None) -> tuple[int | None, float, float]:
        """A member's slot, and where that is."""
        slot_table = self.store.table(Slot).fields
        slot, ahead, left = slot_table.index[row], slot_table.ahead[row], slot_table.left[row]
        if plan is not None:
            at = int(np.argmax(plan.rows == row))
            slot, (ahead, left) = int(plan.slots[at]), plan.offsets[at].tolist()
        if slot == NO_SLOT:
            return None, self._units.x[row], self._units.y[row]
        x, y, cos, sin = self.pose()
        return slot, x + ahead * cos - left * sin, y + ahead * sin + left * cos

    def plan(self, facing: Facing) -> Plan:
        """Raises whatever a bad shape raises."""
        store, rows = self.store, self.rows()
        anchor, wheeled = store.table(Anchor).rows[self.row], facing == self.facing()
        layout = widened(self.shape, self.layout(self.shape), self._widest_pair(rows))
        gap = least_gap(self.shape, layout, 2.0 * ELASTIC_RANGE)
        layout = homes = moved_clear(layout, self._reach(self.row, rows))
        if anchor.next_files:
            layout = anchor.file_spacing * lay_out(Box(1.0, anchor.next_files), len(homes), True)
        slots = np.full(len(rows), NO_SLOT, np.int64)
        vacant = np.arange(len(layout))
        if self.pins:
            slots[:] = [self.pins.get(entity, NO_SLOT) for entity in sorted(self.members)]
            vacant = np.setdiff1d(vacant, slots)
        free = np.flatnonzero(slots == NO_SLOT)
        vacant, ranks = vacant[: len(free)], store.table(SlotChoice).array["rank"][rows[free]]
        # Files may be bent round a corner, where only their sequence says who is in front.
        if anchor.always_wheels or (anchor.files and anchor.next_files and wheeled):
            before = store.table(Slot).array["index"][rows[free]]
            slots[free[np.lexsort((before, before == NO_SLOT, ranks))]] = vacant
        elif len(free):
            points = self._local_positions(rows[free], facing)
            slack = self.range_for(gap) if wheeled else None
            slots[free] = vacant[assign(points, layout[vacant], ranks, slack)]
        homes = self._parted(homes[slots], rows, slots)
        return Plan(rows, slots, layout[slots] if anchor.next_files else homes, homes, facing, gap)

    def _parted(self, offsets: Points, rows: Ints, slots: Ints) -> Points:
        """A game's own shape may put bodies on top of each other."""
        if isinstance(self.shape, BuiltIn) or not self._widest_pair(rows):
            return offsets
        radii, order = self.store.table(Collider).array["radius"], np.argsort(slots, kind="stable")
        meeting = radii[rows] * self._meets(int(rows[radii[rows].argmax()]), rows)
        clear = radii[self.row] if self._reach(self.row, rows) else 0.0
        offsets[order] = parted(offsets[order], meeting[order], float(clear))
        return offsets

    def _widest_pair(self, rows: Ints) -> float:
        """The gap that the widest member needs from a mate; 0 if it meets none."""
        radii = self.store.table(Collider).array["radius"][rows]
        if not radii.any():
            return 0.0
        widest = int(rows[radii.argmax()])
        return self._reach(widest, rows[rows != widest])

    def _reach(self, row: int, rows: Ints) -> float:
        """How near to a body the widest of `rows` can stand; 0 if none collides with it."""
        bodies = self.store.table(Collider).array
        radius = float(bodies["radius"][row])
        if radius == 0.0:
            return 0.0
        widest = float(bodies["radius"][rows[self._meets(row, rows)]].max(initial=0.0))
        return widest and widest + radius

    def _meets(self, row: int, rows: Ints) -> Any:
        flying = self.store.table(Collider).array["flying"]
        filters = self.store.table(ContactFilter).rows
        collides = meet(RowLanes(filters, rows), RowLanes(filters, (row,)))
        return collides & (flying[rows] == flying[row])

    def _local_positions(self, rows: Ints, facing: Facing) -> Points:
        """Where members stand, in the formation's frame."""
        store, (cos, sin) = self.store, facing
        dx = store.table(Unit).array["x"][rows] - self._units.x[self.row]
        dy = store.table(Unit).array["y"][rows] - self._units.y[self.row]
        return np.column_stack([dx * cos + dy * sin, dy * cos - dx * sin])

    def adopt(self, plan: Plan) -> None:
        slot_table, anchors = self.store.table(Slot).array, self._anchors
        rows, (ahead, left) = plan.rows, plan.offsets.T
        moved = (slot_table["ahead"][rows] != ahead) | (slot_table["left"][rows] != left)
        moved |= plan.facing != self.facing()
        walkers = rows[moved & (slot_table["state"][rows] != MARCHING)]
        slot_table["state"][walkers], slot_table["lagging"][walkers] = WALKING, False
        slot_table["index"][rows] = plan.slots
        slot_table["ahead"][rows], slot_table["left"][rows] = ahead, left
        places = self.store.table(FilePlace).array
        places["home_ahead"][rows], places["home_left"][rows] = plan.homes.T
        if not anchors.files[self.row] or plan.facing != self.facing():
            places["laid"][rows] = False
        anchors.files[self.row] = anchors.next_files[self.row]
        anchors.facing_x[self.row], anchors.facing_y[self.row] = plan.facing
        if anchors.aim_x[self.row] == anchors.aim_y[self.row] == 0.0:
            anchors.aim_x[self.row], anchors.aim_y[self.row] = plan.facing
        if files := anchors.files[self.row]:  # Only the first row swings with the anchor.
            ahead = np.zeros(1)
            left = np.full(1, 0.5 * (files - 1) * anchors.file_spacing[self.row])
        anchors.depth[self.row] = np.abs(ahead).max(initial=0.0)
        anchors.width[self.row] = np.abs(left).max(initial=0.0)
        anchors.extent[self.row] = math.sqrt((ahead * ahead + left * left).max(initial=0.0))
        anchors.ticks_unassigned[self.row], self.preview = 0, None
        anchors.least_gap[self.row], anchors.displaced[self.row] = plan.least_gap, False
        anchors.least_lag[self.row] *= self._units.awaits_members[self.row]
        self.fit_range()
        self.link(rows)

    def range_for(self, least_gap: float) -> float:
        usual = 0.5 * least_gap or ELASTIC_RANGE
        return usual if self.given_range is None else self.given_range

    def fit_range(self) -> None:
        self._anchors.elastic_range[self.row] = self.range_for(self._anchors.least_gap[self.row])

    def link(self, rows: Ints) -> None:
        """Thread the members that have a slot into the list that the kernels walk."""
        slot_table, anchors = self.store.table(Slot).array, self._anchors
        rows = rows[slot_table["index"][rows] != NO_SLOT]
        if anchors.files[self.row]:
            rows = rows[np.argsort(slot_table["index"][rows], kind="stable")]
        chain = np.append(rows, NOBODY)
        anchors.first[self.row], slot_table["next"][rows] = int(chain[0]), chain[1:]
