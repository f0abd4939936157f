"""All of one world's formations: who is in which, and what is due each tick."""

from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecs_movement._formations.fitting import fit_anchor
from ecs_movement._formations.march import march
from ecs_movement._formations.narrows import look_for_room, trail_behind
from ecs_movement._formations.review import review
from ecs_movement._formations.roster import Plan, Roster
from ecs_movement._formations.shapes import MOST_MEMBERS
from ecs_movement._formations.succession import Legacy, take_over
from ecs_movement._formations.swaps import Trader, trade_slots
from ecs_movement._formations.tables import (
    ABOUT_TURN,
    NO_SLOT,
    NOBODY,
    REFIT,
    WALKING,
    Anchor,
    Effort,
    Post,
    Standing,
    Trail,
)
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._navigation.navigator import terrain_of
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._orders.drive import Stick
from ecs_movement._store.body import Body
from ecs_movement._store.columns import IDLE, SEEK, STATION, Bulk
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Heading
from ecs_movement._store.records import Ints, RowSet, new_rows
from ecs_movement._store.store import Store
from ecs_movement._store.threads import spread

if TYPE_CHECKING:
    from ecs_movement._formations.components import Formation

_MEMBERS_PER_THREAD = 10_000

# Assigning slots is rationed, so that ordering a whole army makes no long frame. The unit is the
# work for one member of a small formation.
_WORK_PER_TICK = 600
_WORK_PER_FORMATION = 50


class Formations(Feature, saved_as="formations"):
    turn = 35

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.rosters: dict[int, Roster] = {}  # By the anchor's entity.
        self.anchors, self.posts = store.table(Anchor), store.table(Post)
        self._open = RowSet()
        self._anchor_of: dict[int, int] = {}  # By the member's entity.
        self._overdue: set[int] = set()  # Anchors whose slots must be assigned afresh.
        self._changed: set[int] = set()  # Anchors that gained or lost something in this sync.
        self._unlinked: set[int] = set()
        self._legacies: dict[int, Legacy] = {}
        self.heirs: list[int] = []  # New anchors for lost leaders, until they have rows.
        self._among_walls = False  # Some formation may be in files.
        self._traders = new_rows(Trader, MOST_MEMBERS)  # Untouched pages cost nothing.
        self._levels: list[Ints] | None = None

    # What the components report

    def open(self, row: int, formation: "Formation") -> None:
        roster = self._roster(self.store.entity_at(row))
        roster.formation, roster.row = formation, row
        self._open.add(row)
        self._levels = None
        self._note_change(roster)

    def close(self, row: int) -> None:
        store = self.store
        roster = self.rosters[store.entity_at(row)]
        self._legacies[roster.entity] = Legacy.of(roster)
        roster.last_pose, roster.formation = roster.pose(), None
        store.cells.pace[row], store.cells.awaiting[row] = np.inf, False
        store.table(Flight).cells.least_radius[row] = store.table(Bulk).cells.path_radius[row] = 0.0
        self._open.discard(row)
        self._levels = None
        self._note_change(roster)

    def join(self, anchor: int, row: int, index: int | None) -> None:
        roster, entity, posts = self._roster(anchor), self.store.entity_at(row), self.posts.cells
        if entity not in roster.members:
            posts.slot[row], posts.state[row], posts.watched[row] = NO_SLOT, WALKING, False
            roster.members[entity], self._anchor_of[entity] = row, anchor
        _unpin(roster, entity)
        self.store.table(Standing).cells.pinned[row] = index is not None
        self.store.table(Bulk).cells.squad[row] = anchor
        if index is not None:
            roster.pins[entity], roster.pinned[index] = index, entity
        self._note_change(roster, entity)

    def leave(self, anchor: int, row: int) -> None:
        roster, entity = self.rosters[anchor], self.store.entity_at(row)
        del roster.members[entity], self._anchor_of[entity]
        _unpin(roster, entity)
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
            self._overdue.add(roster.entity)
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
        for heir in self.heirs:
            self.hide(self.rosters[heir], temporary=True)
        self.heirs.clear()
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
            self._overdue.discard(roster.entity)
            self._unlinked.discard(roster.entity)
        elif legacy is not None and legacy.was_led and not esper.entity_exists(roster.entity):
            take_over(self, roster, legacy)
        else:
            for member, row in sorted(roster.members.items()):
                esper.remove_component(member, type(self.slot_at(row)))

    def hide(self, roster: Roster, *, temporary: bool) -> None:
        """Mark an anchor as one that the library made, and fit it to its members."""
        anchors, row = self.anchors.cells, roster.row
        self.store.cells.hidden[row] = anchors.hidden[row] = True
        anchors.temporary[row] = temporary
        roster.link(roster.rows())
        fit_anchor(self.store, row)

    def transfer(self, member: int, roster: Roster, heir: int) -> None:
        """Move a member to a lost leader's heir, keeping its slot."""
        row, index = roster.members.pop(member), roster.pins.get(member)
        self._roster(heir).members[member], self._anchor_of[member] = row, heir
        self.slot_at(row)._formation = self.slot_at(row)._joined = heir
        self.join(heir, row, index)
        self._stand_down(row)
        self._changed.add(roster.entity)

    def slot_at(self, row: int) -> Any:
        return next(c for kind, c in self.store.held[row].items() if hasattr(kind, "_joined"))

    # What the components ask

    def pending_plan(self, roster: Roster) -> Plan | None:
        """The slots that the members are about to be given; None if they have them."""
        if roster.entity in self._overdue and roster.preview is None:
            roster.preview = roster.plan(roster.facing())
        return roster.preview

    def place(self, roster: Roster, row: int, plan: Plan | None) -> tuple[int | None, float, float]:
        """A member's slot, and where that is."""
        store, posts = self.store, self.posts.cells
        slot, ahead, left = posts.slot[row], posts.ahead[row], posts.left[row]
        if plan is not None:
            at = int(np.argmax(plan.rows == row))
            slot, (ahead, left) = int(plan.slots[at]), plan.offsets[at].tolist()
        if slot == NO_SLOT:
            return None, store.xs[row], store.ys[row]
        x, y, cos, sin = roster.pose()
        return slot, x + ahead * cos - left * sin, y + ahead * sin + left * cos

    # The tick

    def arrange(self, roster: Roster) -> None:
        roster.adopt(roster.plan(roster.facing()))
        self._overdue.discard(roster.entity)
        self._unlinked.discard(roster.entity)

    def begin_tick(self, dt: float) -> None:
        if not self._open:
            return
        if self._overdue:
            self._arrange_overdue()
        if dt == 0.0:
            return
        self._relink()
        terrain = terrain_of(self.store)
        if terrain is not None:
            self._look_for_room(terrain, dt)
        elif self._among_walls:
            self._leave_walls()
        for rows in self._by_level():
            self._march(rows, terrain, dt)

    def _march(self, rows: Ints, terrain: Terrain | None, dt: float) -> None:
        store, table = self.store, self.store.table
        shared = store.units.rows, store.intents.rows, self.anchors.rows, self.posts.rows
        flights, efforts = table(Flight).rows, table(Effort).rows
        others = table(Course).rows, flights, table(Bulk).rows, table(Stick).rows, efforts
        grain = _MEMBERS_PER_THREAD * len(self._open) // max(len(self._anchor_of), 1) + 1
        spread(march, len(rows), grain, rows, dt, store.has_any(Body), *shared, *others)
        if terrain is not None:
            trail_behind(terrain, rows, dt, *shared, table(Trail).rows, flights, efforts)

    def _look_for_room(self, terrain: Terrain, dt: float) -> None:
        store, changed = self.store, self.store.scratch_rows
        self._among_walls = True
        rows = np.concatenate(self._by_level()[::-1])  # Platoons before their company.
        trails, bulks = store.table(Trail).rows, store.table(Bulk).rows
        tables = store.units.rows, self.anchors.rows, self.posts.rows, trails, bulks
        count = look_for_room(terrain, rows, dt, *tables, changed)
        for row in changed[:count].tolist():
            self.unsettle(self.rosters[store.entity_at(row)])
        if count:
            self._arrange_overdue()

    def _leave_walls(self) -> None:
        """The map has gone."""
        rows, anchors = self._open.rows, self.anchors.array
        for row in rows[anchors["files"][rows] + anchors["next_files"][rows] > 0].tolist():
            anchors["next_files"][row] = 0
            self.arrange(self.rosters[self.store.entity_at(row)])
        self._among_walls = False

    def _relink(self) -> None:
        for anchor in self._unlinked:
            self.rosters[anchor].link(self.rosters[anchor].rows())
        self._unlinked.clear()

    def _arrange_overdue(self) -> None:
        overdue = self.anchors.cells.overdue
        rosters = [self.rosters[anchor] for anchor in self._overdue]
        rosters.sort(key=lambda roster: (-overdue[roster.row], roster.entity))
        affordable = self._affordable(rosters)
        for roster in rosters[:affordable]:
            self.arrange(roster)
        for roster in rosters[affordable:]:
            overdue[roster.row] += 1
            roster.preview = None

    def _affordable(self, rosters: list[Roster]) -> int:
        """How many of these can be given new slots in one tick: at least the first."""
        budget = _WORK_PER_TICK + len(self._anchor_of) // 16
        for done, roster in enumerate(rosters):
            count = len(roster.members)
            budget -= _WORK_PER_FORMATION + count + count * count // 100
            if budget < 0:
                return max(done, 1)
        return len(rosters)

    def _by_level(self) -> list[Ints]:
        """The anchors' rows: first those in no formation, then their members, and so on."""
        if self._levels is None:
            parents = self.anchors.array["parent"]
            rows = np.sort(self._open.rows)
            parents[rows] = NOBODY
            for entity in self.rosters.keys() & self._anchor_of.keys():
                parents[self.rosters[entity].row] = self.rosters[self._anchor_of[entity]].row
            self._levels, level = [], rows[parents[rows] == NOBODY]
            rows = rows[parents[rows] != NOBODY]
            while len(level):
                self._levels.append(level)
                level = rows[np.isin(parents[rows], level)]
        return self._levels

    def end_tick(self, dt: float) -> None:
        """After the movers: hold back ARRIVED, turn about, and keep hidden anchors fit."""
        if not self._open or dt == 0.0:
            return
        self._relink()
        store, anchors = self.store, self.anchors.cells
        if store.has_any(Body):
            self._trade_slots(dt)
        busy: list[Roster] = []
        for rows in reversed(self._by_level()):
            count = review(
                rows,
                dt,
                KIND_BITS[Heading],
                store.identities.rows,
                store.units.rows,
                store.intents.rows,
                store.signals.rows,
                self.anchors.rows,
                self.posts.rows,
                store.table(Course).rows,
                store.table(Flight).rows,
                store.table(Effort).rows,
                store.scratch_rows,
            )
            busy += [self.rosters[store.entity_at(row)] for row in store.scratch_rows[:count]]
        if busy:
            busy.sort(key=lambda roster: roster.entity)
            turning = [roster for roster in busy if anchors.chores[roster.row] & ABOUT_TURN]
            for roster in turning[: self._affordable(turning)]:
                self._turn_about(roster)
            for roster in busy:
                if anchors.chores[roster.row] & REFIT:
                    fit_anchor(store, roster.row)
            store.sync()

    def _trade_slots(self, dt: float) -> None:
        store = self.store
        tables = store.table(Trail).rows, store.table(Standing).rows, store.table(Bulk).rows
        shared = store.units.rows, self.anchors.rows, self.posts.rows
        trade_slots(self._open.rows, dt, *shared, *tables, self._traders)

    def _turn_about(self, roster: Roster) -> None:
        """Face the other way at a stroke. In a symmetric shape, nobody has to move."""
        x, y = roster.facing()
        roster.adopt(roster.plan((-x, -y)))
        self._overdue.discard(roster.entity)
        anchor, unit = self.anchors.rows[roster.row], self.store.units.rows[roster.row]
        anchor.spin, anchor.reversing = 0.0, unit.mover >= SEEK
        if anchor.hidden and unit.mover == SEEK:
            unit.heading_x, unit.heading_y, unit.speed = anchor.aim_x, anchor.aim_y, 0.0
            anchor.pause, anchor.reversing = min(np.pi / anchor.turn_rate, 1e3), False

    def restore(self, parsed: Any, rows: Ints) -> None:
        store, anchors = self.store, self.anchors.array
        self._among_walls = True
        store.table(Bulk).array["path_radius"][rows] = anchors["path_radius"][rows]
        store.units.array["hidden"][rows] = anchors["hidden"][rows]
        for row in rows.tolist():
            if row in self._open and not anchors["overdue"][row]:
                self._overdue.discard(store.entity_at(row))


def _unpin(roster: Roster, entity: int) -> None:
    index = roster.pins.pop(entity, None)
    if index is not None and roster.pinned.get(index) == entity:
        del roster.pinned[index]
