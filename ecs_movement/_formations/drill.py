"""A tick of all one world's formations: what is due before the movers, and after them."""

from typing import Any

import numpy as np

from ecs_movement._formations.fitting import fit_anchor
from ecs_movement._formations.formations import Formations
from ecs_movement._formations.march import march
from ecs_movement._formations.narrows import look_for_room, trail_behind
from ecs_movement._formations.review import review
from ecs_movement._formations.roster import Roster
from ecs_movement._formations.shapes import MOST_MEMBERS
from ecs_movement._formations.swaps import Trader, trade_slots
from ecs_movement._formations.tables import (
    ABOUT_TURN,
    REFIT,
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
from ecs_movement._store.columns import SEEK, Bulk
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Heading
from ecs_movement._store.records import Ints, new_rows
from ecs_movement._store.store import Store
from ecs_movement._store.threads import spread

_MEMBERS_PER_THREAD = 10_000

# Assigning slots is rationed, so that ordering a whole army makes no long frame. The unit is the
# work for one member of a small formation.
_WORK_PER_TICK = 600
_WORK_PER_FORMATION = 50


class Drill(Feature):
    turn = 36

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._formations = store.feature(Formations)
        self._anchors, self._posts = store.table(Anchor), store.table(Post)
        self._among_walls = False  # Some formation may be in files.
        self._traders = new_rows(Trader, MOST_MEMBERS)  # Untouched pages cost nothing.

    def begin_tick(self, dt: float) -> None:
        """Assign the slots that are due. If any time passes, set the pace and aim the members."""
        if not self._formations.leading:
            return
        if self._formations.overdue:
            self._arrange_overdue()
        if dt == 0.0:
            return
        self._formations.relink()
        terrain = terrain_of(self.store)
        if terrain is not None:
            self._look_for_room(terrain, dt)
        elif self._among_walls:
            self._leave_walls()
        for rows in self._formations.by_level():
            self._march(rows, terrain, dt)

    def _march(self, rows: Ints, terrain: Terrain | None, dt: float) -> None:
        store, table = self.store, self.store.table
        shared = store.units.rows, store.intents.rows, self._anchors.rows, self._posts.rows
        flights, efforts = table(Flight).rows, table(Effort).rows
        others = table(Course).rows, flights, table(Bulk).rows, table(Stick).rows, efforts
        anchors, members = len(self._formations.leading), len(self._formations.slot_of)
        grain = _MEMBERS_PER_THREAD * anchors // max(members, 1) + 1
        spread(march, len(rows), grain, rows, dt, store.has_any(Body), *shared, *others)
        if terrain is not None:
            trail_behind(terrain, rows, dt, *shared, table(Trail).rows, flights, efforts)

    def _look_for_room(self, terrain: Terrain, dt: float) -> None:
        store, changed = self.store, self.store.scratch_rows
        self._among_walls = True
        rows = np.concatenate(self._formations.by_level()[::-1])  # Platoons before their company.
        trails, bulks = store.table(Trail).rows, store.table(Bulk).rows
        tables = store.units.rows, self._anchors.rows, self._posts.rows, trails, bulks
        count = look_for_room(terrain, rows, dt, *tables, changed)
        for row in changed[:count].tolist():
            self._formations.unsettle(self._formations.roster_at(row))
        if count:
            self._arrange_overdue()

    def _leave_walls(self) -> None:
        """The map has gone."""
        rows, anchors = self._formations.leading.rows, self._anchors.array
        for row in rows[anchors["files"][rows] + anchors["next_files"][rows] > 0].tolist():
            anchors["next_files"][row] = 0
            self._formations.arrange(self._formations.roster_at(row))
        self._among_walls = False

    def _arrange_overdue(self) -> None:
        overdue = self._anchors.cells.overdue
        rosters = [self._formations.rosters[anchor] for anchor in self._formations.overdue]
        rosters.sort(key=lambda roster: (-overdue[roster.row], roster.entity))
        affordable = self._affordable(rosters)
        for roster in rosters[:affordable]:
            self._formations.arrange(roster)
        for roster in rosters[affordable:]:
            overdue[roster.row] += 1
            roster.preview = None

    def _affordable(self, rosters: list[Roster]) -> int:
        """How many of these can be given new slots in one tick: at least the first."""
        budget = _WORK_PER_TICK + len(self._formations.slot_of) // 16
        for done, roster in enumerate(rosters):
            count = len(roster.members)
            budget -= _WORK_PER_FORMATION + count + count * count // 100
            if budget < 0:
                return max(done, 1)
        return len(rosters)

    def end_tick(self, dt: float) -> None:
        """After the movers: hold back ARRIVED, turn about, and keep hidden anchors fit."""
        if not self._formations.leading or dt == 0.0:
            return
        self._formations.relink()
        store, anchors = self.store, self._anchors.cells
        if store.has_any(Body):
            self._trade_slots(dt)
        busy: list[Roster] = []
        for rows in reversed(self._formations.by_level()):
            count = review(
                rows,
                dt,
                KIND_BITS[Heading],
                store.identities.rows,
                store.units.rows,
                store.intents.rows,
                store.signals.rows,
                self._anchors.rows,
                self._posts.rows,
                store.table(Course).rows,
                store.table(Flight).rows,
                store.table(Effort).rows,
                store.scratch_rows,
            )
            busy += [self._formations.roster_at(row) for row in store.scratch_rows[:count]]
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
        shared = store.units.rows, self._anchors.rows, self._posts.rows
        trade_slots(self._formations.leading.rows, dt, *shared, *tables, self._traders)

    def _turn_about(self, roster: Roster) -> None:
        """Face the other way at a stroke. In a symmetric shape, nobody has to move."""
        x, y = roster.facing()
        self._formations.arrange(roster, (-x, -y))
        anchor, unit = self._anchors.rows[roster.row], self.store.units.rows[roster.row]
        anchor.spin, anchor.reversing = 0.0, unit.mover >= SEEK
        if anchor.hidden and unit.mover == SEEK:
            unit.heading_x, unit.heading_y, unit.speed = anchor.aim_x, anchor.aim_y, 0.0
            anchor.pause, anchor.reversing = min(np.pi / anchor.turn_rate, 1e3), False

    def restore(self, parsed: Any, rows: Ints) -> None:
        self._among_walls = True
