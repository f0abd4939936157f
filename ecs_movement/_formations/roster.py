"""One formation's members, and the work of giving them slots."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecs_movement._formations.assignment import assign
from ecs_movement._formations.shapes import Box, Ring, Shape, lay_out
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
from ecs_movement._store.columns import ON_TARGET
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


def first_facing(store: Store, rows: Ints, shape: Shape, x: float, y: float) -> float:
    """The angle at which a formation with no leader starts, centred on (x, y)."""
    dx, dy = store.xs[rows[0]] - x, store.ys[rows[0]] - y
    if isinstance(shape, Ring) and math.hypot(dx, dy) > ON_TARGET + 1e-14 * (abs(x) + abs(y)):
        return math.atan2(dy, dx)
    headings_x, headings_y = (store.units.array[name][rows] for name in ("heading_x", "heading_y"))
    mean_x, mean_y = headings_x.mean(), headings_y.mean()
    if math.hypot(mean_x, mean_y) < ON_TARGET:  # They cancel out.
        mean_x, mean_y = headings_x[0], headings_y[0]
    return math.atan2(mean_y, mean_x)
