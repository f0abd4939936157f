"""All of one world's formations: who is in which, and whose slots are out of date."""

from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecs_movement._formations.fitting import fit_anchor
from ecs_movement._formations.roster import Facing, Plan, Roster
from ecs_movement._formations.succession import Legacy, new_heir
from ecs_movement._formations.tables import (
    NO_SLOT,
    NOBODY,
    WALKING,
    Anchor,
    Effort,
    Post,
    Standing,
    Trail,
)
from ecs_movement._movers.tables import Flight
from ecs_movement._store.columns import IDLE, STATION, Bulk
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Ints, RowSet
from ecs_movement._store.store import Store

if TYPE_CHECKING:
    from ecs_movement._formations.components import Formation, FormationSlot


class Formations(Feature, saved_as="formations"):
    turn = 35

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.rosters: dict[int, Roster] = {}  # By the anchor's entity.
        self.anchors, self.posts = store.table(Anchor), store.table(Post)
        self.leading = RowSet()  # The anchors' rows.
        self.slot_of: dict[int, FormationSlot] = {}  # By the member's entity.
        self.overdue: set[int] = set()  # Anchors whose slots must be assigned afresh.
        self._changed: set[int] = set()  # Anchors that gained or lost something in this sync.
        self._unlinked: set[int] = set()
        self._legacies: dict[int, Legacy] = {}
        self._heirs: list[int] = []  # New anchors for lost leaders, until they have rows.
        self._levels: list[Ints] | None = None

    # What the components report

    def open(self, row: int, formation: "Formation") -> None:
        roster = self._roster(self.store.entity_at(row))
        roster.formation, roster.row = formation, row
        self.leading.add(row)
        self._levels = None
        self._note_change(roster)

    def close(self, row: int, heirlooms: list[Component]) -> None:
        """`heirlooms` go to a new anchor, if this one turns out to have been deleted."""
        store = self.store
        roster = self.roster_at(row)
        self._legacies[roster.entity] = Legacy.of(roster, heirlooms)
        roster.last_pose, roster.formation = roster.pose(), None
        store.cells.pace[row], store.cells.awaiting[row] = np.inf, False
        store.table(Flight).cells.least_radius[row] = store.table(Bulk).cells.path_radius[row] = 0.0
        self.leading.discard(row)
        self._levels = None
        self._note_change(roster)

    def join(self, row: int, slot: "FormationSlot") -> None:
        anchor, index = slot.formation, slot.index
        roster, entity, posts = self._roster(anchor), self.store.entity_at(row), self.posts.cells
        if entity not in roster.members:
            posts.slot[row], posts.state[row], posts.watched[row] = NO_SLOT, WALKING, False
        roster.members[entity], self.slot_of[entity], slot._joined = row, slot, anchor
        roster.pin(entity, index)
        self.store.table(Standing).cells.pinned[row] = index is not None
        self.store.table(Bulk).cells.squad[row] = anchor
        self._note_change(roster, entity)

    def leave(self, row: int, slot: "FormationSlot") -> None:
        roster, entity = self.rosters[slot._joined], self.store.entity_at(row)
        del roster.members[entity], self.slot_of[entity]
        slot._joined = 0
        roster.pin(entity, None)
        self.posts.array[row] = self.store.table(Effort).array[row] = 0
        self.store.table(Trail).cells.laid[row] = False
        self.store.table(Bulk).cells.squad[row] = 0
        self._stand_down(row)
        self._note_change(roster, entity)

    def _stand_down(self, row: int) -> None:
        """No save holds a STATION order, so it may last only where each tick renews it."""
        cells = self.store.cells
        if cells.order[row] == STATION:
            cells.order[row] = IDLE
            cells.posed[row] = cells.steered[row] = False

    def unsettle(self, roster: Roster) -> None:
        """Have the slots assigned afresh."""
        roster.preview = None
        if roster.formation is not None:
            self.overdue.add(roster.entity)
            overdue = self.anchors.cells.overdue
            overdue[roster.row] = max(overdue[roster.row], 1)

    def _roster(self, anchor: int) -> Roster:
        if anchor not in self.rosters:
            self.rosters[anchor] = Roster(self.store, anchor)
        return self.rosters[anchor]

    def _note_change(self, roster: Roster, member: int = 0) -> None:
        self._changed.add(roster.entity)
        self._unlinked.add(roster.entity)
        self.unsettle(roster)
        if member in self.rosters:
            self._levels = None
        if not self.store._syncing:
            self.store.link.changed.add(roster.entity)  # So that `after_sync` follows.

    def after_sync(self) -> None:
        if not self._changed:
            return
        for heir in self._heirs:
            roster = self.rosters[heir]
            roster.mark(hidden=True, temporary=True)
            roster.link(roster.rows())
            fit_anchor(self.store, roster.row)
        self._heirs.clear()
        changed, self._changed = sorted(self._changed), set()
        legacies, self._legacies = self._legacies, {}
        for anchor in changed:
            roster = self.rosters[anchor]
            if roster.formation is None:
                self._wind_up(roster, legacies.get(anchor))
            elif not roster.members and self.anchors.cells.temporary[roster.row]:
                esper.remove_component(anchor, type(roster.formation))
                if self.store.cells.hidden[roster.row]:
                    esper.delete_entity(anchor)

    def _wind_up(self, roster: Roster, legacy: Legacy | None) -> None:
        """The anchor has lost its Formation. Its roster goes once the members have left."""
        if roster.entity in self.store.row_of and legacy is not None:
            anchor = self.anchors.rows[roster.row]
            hidden, self.anchors.array[roster.row] = anchor.hidden, 0
            anchor.hidden = hidden
        if not roster.members:
            del self.rosters[roster.entity]
            self.overdue.discard(roster.entity)
            self._unlinked.discard(roster.entity)
        elif legacy is not None and legacy.was_led and not esper.entity_exists(roster.entity):
            self._hand_over(roster, new_heir(roster, legacy))
        else:
            self.free_members(roster)

    def free_members(self, roster: Roster) -> None:
        for member in sorted(roster.members):
            esper.remove_component(member, type(self.slot_of[member]))

    def _hand_over(self, roster: Roster, heir: int) -> None:
        """Move a lost leader's members to its heir. They keep their slots."""
        self._roster(heir).members, roster.members = roster.members, {}
        for member, row in sorted(self.rosters[heir].members.items()):
            slot = self.slot_of[member]
            slot._formation = heir  # Unchecked, as the heir has no row yet.
            self.join(row, slot)
            self._stand_down(row)
        self._heirs.append(heir)
        self._changed.add(roster.entity)

    # What the components ask

    def pending_plan(self, roster: Roster) -> Plan | None:
        """The slots that the members are about to be given; None if they have them."""
        if roster.entity in self.overdue and roster.preview is None:
            roster.preview = roster.plan(roster.facing())
        return roster.preview

    # What the tick asks

    def roster_at(self, row: int) -> Roster:
        return self.rosters[self.store.entity_at(row)]

    def arrange(self, roster: Roster, facing: Facing | None = None) -> None:
        roster.adopt(roster.plan(facing or roster.facing()))
        self.overdue.discard(roster.entity)
        self._unlinked.discard(roster.entity)

    def relink(self) -> None:
        for anchor in self._unlinked:
            self.rosters[anchor].link(self.rosters[anchor].rows())
        self._unlinked.clear()

    def by_level(self) -> list[Ints]:
        """The anchors' rows: first those in no formation, then their members, and so on."""
        if self._levels is None:
            parents = self.anchors.array["parent"]
            rows = np.sort(self.leading.rows)
            parents[rows] = NOBODY
            for entity in self.rosters.keys() & self.slot_of.keys():
                parent = self.rosters[self.slot_of[entity]._joined]
                parents[self.rosters[entity].row] = parent.row
            self._levels, level = [], rows[parents[rows] == NOBODY]
            rows = rows[parents[rows] != NOBODY]
            while len(level):
                self._levels.append(level)
                level = rows[np.isin(parents[rows], level)]
        return self._levels

    def restore(self, parsed: Any, rows: Ints) -> None:
        store, anchors = self.store, self.anchors.array
        store.table(Bulk).array["path_radius"][rows] = anchors["path_radius"][rows]
        store.units.array["hidden"][rows] = anchors["hidden"][rows]
        for row in rows.tolist():
            if row in self.leading and not anchors["overdue"][row]:
                self.overdue.discard(store.entity_at(row))
