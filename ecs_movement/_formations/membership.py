"""All of one world's formations: who is in which, and whose slots are out of date."""

from typing import Any, Protocol

import esper
import numpy as np

from ecs_movement._formations.fitting import fit_anchor
from ecs_movement._formations.roster import Facing, Plan, Roster
from ecs_movement._formations.succession import LastState, new_heir
from ecs_movement._formations.tables import NO_SLOT, WALKING, Anchor, FilePlace, Slot, SlotChoice
from ecs_movement._kernels.records import Ints
from ecs_movement._movers.tables import Flight
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import IDLE, MARCH, STATION, Collider, Unit
from ecs_movement._units.relations import ANCHOR


class Member(Protocol):
    """A FormationSlot, as far as membership needs it."""

    _formation: int


class Membership(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.rosters: dict[int, Roster] = {}  # By the anchor's entity.
        self.anchors, self.slot_table = store.table(Anchor), store.table(Slot)
        self.joined = store.references(ANCHOR)  # The anchor whose roster lists each member.
        self.leading = RowSet()  # The anchors' rows.
        self.slot_of: dict[int, Member] = {}  # By the member's entity.
        self.unassigned: set[int] = set()  # Anchors whose slots must be assigned afresh.
        self._changed: set[int] = set()  # Anchors that gained or lost something in this sync.
        self._unlinked: set[int] = set()
        self._last_states: dict[int, LastState] = {}
        self._heirs: list[int] = []  # New anchors for lost leaders, until they have rows.
        self._levels: list[Ints] | None = None

    # What the components report

    def open(self, row: int, formation: Component) -> None:
        roster = self._roster(self.store.entity_at(row))
        roster.formation, roster.row = formation, row
        self.leading.add(row)
        self._levels = None
        self._note_change(roster)

    def close(self, row: int, inherited: list[Component]) -> None:
        """`inherited` go to a new anchor, if this one turns out to have been deleted."""
        store = self.store
        roster = self.roster_at(row)
        self._last_states[roster.entity] = LastState.of(roster, inherited)
        roster.last_pose, roster.formation = roster.pose(), None
        units = store.table(Unit).fields
        units.speed_cap[row], units.awaits_members[row], units.tier[row] = np.inf, False, 0
        store.table(Flight).fields.least_radius[row] = 0.0
        store.table(Collider).fields.path_radius[row] = 0.0
        self.leading.discard(row)
        self._levels = None
        self._note_change(roster)

    def join(self, row: int, slot: Member, index: int | None) -> None:
        anchor = slot._formation
        if self.joined.table.fields.entity[row] not in (0, anchor):
            self.leave(row)
        roster, entity = self._roster(anchor), self.store.entity_at(row)
        if entity not in roster.members:
            slots = self.slot_table.fields
            slots.index[row], slots.state[row], slots.lagging[row] = NO_SLOT, WALKING, False
        roster.members[entity], self.slot_of[entity] = row, slot
        roster.pin(entity, index)
        self.store.table(SlotChoice).fields.pinned[row] = index is not None
        self.joined.point(row, anchor)
        self._note_change(roster, entity)

    def leave(self, row: int) -> None:
        roster, entity = self.roster_of(row), self.store.entity_at(row)
        roster.members.pop(entity, None)
        self.slot_of.pop(entity, None)
        roster.pin(entity, None)
        self.slot_table.array[row] = 0
        self.store.table(FilePlace).fields.laid[row] = False
        self._drop_slot_order(row)
        self._note_change(roster, entity)
        self.joined.point(row, 0)

    def _drop_slot_order(self, row: int) -> None:
        """No save holds an order to a slot, so one that no tick will renew must go now."""
        fields = self.store.table(Unit).fields
        if fields.order[row] in (MARCH, STATION):
            fields.order[row], fields.has_goal_heading[row] = IDLE, False

    def reassign_soon(self, roster: Roster) -> None:
        """Have the slots assigned afresh."""
        roster.preview = None
        if roster.formation is not None:
            self.unassigned.add(roster.entity)
            waited = self.anchors.fields.ticks_unassigned
            waited[roster.row] = max(waited[roster.row], 1)

    def _roster(self, anchor: int) -> Roster:
        if anchor not in self.rosters:
            self.rosters[anchor] = Roster(self.store, anchor)
        return self.rosters[anchor]

    def _note_change(self, roster: Roster, member: int = 0) -> None:
        self._changed.add(roster.entity)
        self._unlinked.add(roster.entity)
        self.reassign_soon(roster)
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
        lasts, self._last_states = self._last_states, {}
        for anchor in changed:
            roster = self.rosters[anchor]
            if roster.formation is None:
                self._dissolve(roster, lasts.get(anchor))
            elif not roster.members and self.anchors.fields.temporary[roster.row]:
                esper.remove_component(anchor, type(roster.formation))
                if self.store.table(Unit).fields.hidden[roster.row]:
                    esper.delete_entity(anchor)

    def _dissolve(self, roster: Roster, last: LastState | None) -> None:
        """The anchor has lost its Formation. Its roster goes once the members have left."""
        if roster.entity in self.store.row_of and last is not None:
            self.anchors.array[roster.row] = 0
            self.store.table(Unit).fields.hidden[roster.row] = False
        if not roster.members:
            del self.rosters[roster.entity]
            self.unassigned.discard(roster.entity)
            self._unlinked.discard(roster.entity)
        elif last is not None and last.was_led and not esper.entity_exists(roster.entity):
            self._transfer_members(roster, new_heir(roster, last))
        else:
            self.free_members(roster)

    def free_members(self, roster: Roster) -> None:
        for member in sorted(roster.members):
            esper.remove_component(member, type(self.slot_of[member]))

    def _transfer_members(self, roster: Roster, heir: int) -> None:
        """Move a lost leader's members to its heir. They keep their slots."""
        self._roster(heir).members, roster.members = roster.members, {}
        for member, row in sorted(self.rosters[heir].members.items()):
            slot = self.slot_of[member]
            slot._formation = heir  # Unchecked, as the heir has no row yet.
            self.joined.point(row, 0)
            self.join(row, slot, roster.pins.get(member))
            self._drop_slot_order(row)
        self._heirs.append(heir)
        self._changed.add(roster.entity)

    # What the components ask

    def pending_plan(self, roster: Roster) -> Plan | None:
        """The slots that the members are about to be given; None if they have them."""
        if roster.entity in self.unassigned and roster.preview is None:
            roster.preview = roster.plan(roster.facing())
        return roster.preview

    def elastic_range(self, roster: Roster) -> float:
        plan, gaps = self.pending_plan(roster), self.anchors.fields.least_gap
        return roster.range_for(plan.least_gap if plan else gaps[roster.row])

    # What the tick asks

    def roster_at(self, row: int) -> Roster:
        return self.rosters[self.store.entity_at(row)]

    def roster_of(self, member_row: int) -> Roster:
        return self.rosters[self.joined.table.fields.entity[member_row]]

    def arrange(self, roster: Roster, facing: Facing | None = None) -> None:
        roster.adopt(roster.plan(facing or roster.facing()))
        self.unassigned.discard(roster.entity)
        self._unlinked.discard(roster.entity)

    def relink(self) -> None:
        for anchor in self._unlinked:
            self.rosters[anchor].link(self.rosters[anchor].rows())
        self._unlinked.clear()

    def by_level(self) -> list[Ints]:
        """The anchors' rows: first those in no formation, then their members, and so on."""
        if self._levels is None:
            rows, joined = np.sort(self.leading.rows), self.joined.table.array
            nested = joined["entity"][rows] != 0
            self._levels, level, rows = [], rows[~nested], rows[nested]
            while len(level):
                self._levels.append(level)
                level = rows[np.isin(joined["row"][rows], level)]
        return self._levels

    def restore(self, parsed: Any, rows: Ints) -> None:
        leads = np.isin(rows, self.leading.rows)
        self.store.table(Unit).array["hidden"][rows[~leads]] = False
        for row in rows[leads & (self.anchors.array["ticks_unassigned"][rows] == 0)].tolist():
            self.unassigned.discard(self.store.entity_at(row))
        for row in rows[leads].tolist():
            self.roster_at(row).fit_range()
