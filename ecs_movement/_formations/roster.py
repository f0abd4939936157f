"""One formation's members, and the work of giving them slots."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecs_movement._formations.assignment import assign
from ecs_movement._formations.shapes import Box, Shape, lay_out
from ecs_movement._formations.tables import (
    MARCHING,
    NO_SLOT,
    NOBODY,
    WALKING,
    Anchor,
    Post,
    Standing,
    Trail,
)
from ecs_movement._store.records import Ints, Points
from ecs_movement._store.store import Store

if TYPE_CHECKING:
    from ecs_movement._formations.components import Formation

Facing = tuple[float, float]


class Plan(NamedTuple):
    """A slot for each member. Making one changes nothing, so reading cannot disturb a replay."""

    rows: Ints
    slots: Ints
    offsets: Points
    homes: Points  # The offsets in the formation's own shape, which differ while it is in files.
    facing: Facing


class Roster:
    def __init__(self, store: Store, entity: int) -> None:
        self.store = store
        self.entity = entity
        self.formation: Formation | None = None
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
        anchors = self.store.table(Anchor).cells
        anchors.temporary[self.row] = temporary
        if hidden:
            self.store.cells.hidden[self.row] = anchors.hidden[self.row] = True

    def slot_count(self) -> int:
        return max(len(self.members), max(self.pinned, default=-1) + 1)

    def layout(self, shape: Shape) -> Points:
        return lay_out(shape, self.slot_count(), not self.store.cells.hidden[self.row])

    def check_room(self, entity: int, index: int | None) -> None:
        """Raise if the shape has too few slots for this member to join, or to move to `index`."""
        if self.formation is not None:
            count = len(self.members) + (entity not in self.members)
            lay_out(self.formation.shape, max(count, (index or 0) + 1), False)

    def facing(self) -> Facing:
        anchors, cells = self.store.table(Anchor).cells, self.store.cells
        x, y = anchors.facing_x[self.row], anchors.facing_y[self.row]
        return (x, y) if x or y else (cells.heading_x[self.row], cells.heading_y[self.row])

    def pose(self) -> tuple[float, float, float, float]:
        """The anchor's x and y, then the facing."""
        if self.formation is None:
            return self.last_pose
        return self.store.xs[self.row], self.store.ys[self.row], *self.facing()

    def place(self, row: int, plan: Plan | None) -> tuple[int | None, float, float]:
        """A member's slot, and where that is."""
        store, posts = self.store, self.store.table(Post).cells
        slot, ahead, left = posts.slot[row], posts.ahead[row], posts.left[row]
        if plan is not None:
            at = int(np.argmax(plan.rows == row))
            slot, (ahead, left) = int(plan.slots[at]), plan.offsets[at].tolist()
        if slot == NO_SLOT:
            return None, store.xs[row], store.ys[row]
        x, y, cos, sin = self.pose()
        return slot, x + ahead * cos - left * sin, y + ahead * sin + left * cos

    def plan(self, facing: Facing) -> Plan:
        """Raises whatever a bad shape raises."""
        assert self.formation is not None
        store, rows = self.store, self.rows()
        anchor, wheeled = store.table(Anchor).rows[self.row], facing == self.facing()
        layout = homes = self.layout(self.formation.shape)
        if anchor.next_files:
            layout = anchor.pitch * lay_out(Box(1.0, anchor.next_files), len(homes), True)
        slots = np.full(len(rows), NO_SLOT, np.int64)
        vacant = np.arange(len(layout))
        if self.pins:
            slots[:] = [self.pins.get(entity, NO_SLOT) for entity in sorted(self.members)]
            vacant = np.setdiff1d(vacant, slots)
        free = np.flatnonzero(slots == NO_SLOT)
        vacant, ranks = vacant[: len(free)], store.table(Standing).array["rank"][rows[free]]
        # Files may be bent round a corner, where only their sequence says who is in front.
        if self.formation.assign == "order" or (anchor.files and anchor.next_files and wheeled):
            before = store.table(Post).array["slot"][rows[free]]
            slots[free[np.lexsort((before, before == NO_SLOT, ranks))]] = vacant
        elif len(free):
            points = self._seen(rows[free], facing)
            slack = self.formation.elastic_range if wheeled else None
            slots[free] = vacant[assign(points, layout[vacant], ranks, slack)]
        return Plan(rows, slots, layout[slots], homes[slots], facing)

    def _seen(self, rows: Ints, facing: Facing) -> Points:
        """Where members stand, in the formation's frame."""
        store, (cos, sin) = self.store, facing
        dx = store.units.array["x"][rows] - store.xs[self.row]
        dy = store.units.array["y"][rows] - store.ys[self.row]
        return np.column_stack([dx * cos + dy * sin, dy * cos - dx * sin])

    def adopt(self, plan: Plan) -> None:
        posts, anchors = self.store.table(Post).array, self.store.table(Anchor).cells
        rows, (ahead, left) = plan.rows, plan.offsets.T
        moved = (posts["ahead"][rows] != ahead) | (posts["left"][rows] != left)
        roused = rows[(moved | (plan.facing != self.facing())) & (posts["state"][rows] != MARCHING)]
        posts["state"][roused], posts["watched"][roused] = WALKING, False
        posts["slot"][rows], posts["ahead"][rows], posts["left"][rows] = plan.slots, ahead, left
        trails = self.store.table(Trail).array
        trails["home_ahead"][rows], trails["home_left"][rows] = plan.homes.T
        if not anchors.files[self.row] or plan.facing != self.facing():
            trails["laid"][rows] = False
        anchors.files[self.row] = anchors.next_files[self.row]
        anchors.facing_x[self.row], anchors.facing_y[self.row] = plan.facing
        if anchors.aim_x[self.row] == anchors.aim_y[self.row] == 0.0:
            anchors.aim_x[self.row], anchors.aim_y[self.row] = plan.facing
        if files := anchors.files[self.row]:  # Only the first row swings with the anchor.
            ahead, left = np.zeros(1), np.full(1, 0.5 * (files - 1) * anchors.pitch[self.row])
        anchors.depth[self.row] = np.abs(ahead).max(initial=0.0)
        anchors.width[self.row] = np.abs(left).max(initial=0.0)
        anchors.reach[self.row] = math.sqrt((ahead * ahead + left * left).max(initial=0.0))
        anchors.overdue[self.row], self.preview = 0, None
        self.link(rows)

    def link(self, rows: Ints) -> None:
        """Thread the members that have a slot into the list that the kernels walk."""
        posts, anchors = self.store.table(Post).array, self.store.table(Anchor).cells
        rows = rows[posts["slot"][rows] != NO_SLOT]
        if anchors.files[self.row]:
            rows = rows[np.argsort(posts["slot"][rows], kind="stable")]
        chain = np.append(rows, NOBODY)
        anchors.first[self.row], posts["next"][rows] = int(chain[0]), chain[1:]
