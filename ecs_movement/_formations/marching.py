"""The formations' steps of the tick."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecs_movement._crowd.crowd import Body
from ecs_movement._formations.arrival import begin_about_turn, review
from ecs_movement._formations.displacement import displace_slots
from ecs_movement._formations.files import look_for_room, trail_behind
from ecs_movement._formations.fitting import fit_anchor
from ecs_movement._formations.group_limits import gather_classes
from ecs_movement._formations.membership import Membership
from ecs_movement._formations.pace import set_pace
from ecs_movement._formations.roster import Roster
from ecs_movement._formations.shapes import MOST_MEMBERS
from ecs_movement._formations.slots import number_tier, place_slots
from ecs_movement._formations.swaps import Candidate, swap_slots
from ecs_movement._formations.tables import Anchor, SlotChoice, formation_tables
from ecs_movement._formations.tuning import ASSIGNMENT_OVERHEAD, ASSIGNMENT_PER_TICK
from ecs_movement._kernels.records import Ints, new_rows
from ecs_movement._kernels.threads import spread, spread_rows
from ecs_movement._maps.terrain import WORD_BITS, OwnTerrain, TerrainClasses
from ecs_movement._maps.world_map import has_map, view_of_tick
from ecs_movement._movers.movers import note_origins
from ecs_movement._movers.tables import FullSpeed
from ecs_movement._movers.wanted_velocity import write_wanted
from ecs_movement._orders.arrival import REASONS
from ecs_movement._orders.events import FAILED
from ecs_movement._orders.order import order_at
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Signal, Unit
from ecs_movement._units.pose import Heading
from ecs_movement._units.tiers import Tiers
from ecs_movement._units.world import current_world
from ecs_movement._walls.vacancies import Place

_MEMBERS_PER_THREAD = 900
_ANCHORS_PER_THREAD = 1_000


class Marching(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.stages = 0  # A bit for each stage that will run in this tick.
        self._membership = store.feature(Membership)
        self._anchors = store.table(Anchor)
        self._revision = -1  # Of settings and speeds, at the last tick,
        self._revised = True  # and whether it had changed.
        self._classes_revision = -1
        self._among_walls = False  # Some formation may be in files.
        self._candidates = new_rows(Candidate, MOST_MEMBERS)  # Untouched pages cost nothing.
        self._places = new_rows(Place, MOST_MEMBERS)
        self._rows = np.empty(0, np.int64)  # The anchors of the tier that is moving.
        store.feature(ProgressTracker)

    def find_common_ground(self, dt: float) -> None:
        """Keep each anchor to the terrain that all its members can cross."""
        store = self.store
        if FullSpeed in store.tables and self._classes_revision != store.revision:
            self._classes_revision = store.revision
            self._membership.relink()
            rows = np.concatenate([np.empty(0, np.int64), *reversed(self._membership.by_level())])
            words = len(store.feature(TerrainClasses).tables) // WORD_BITS + 1
            classes = np.zeros((store.capacity, words), np.int64)
            gather_classes(formation_tables(store), store.table(OwnTerrain).rows, rows, classes)
            store.feature(TerrainClasses).lead(rows, classes[rows])

    def assign_slots(self, dt: float) -> None:
        if self._membership.unassigned:
            self._assign_due()
        if self._membership.leading and dt > 0.0:
            self._membership.relink()
            if self._among_walls or has_map(self.store):
                self._look_for_room(dt)

    def number_tiers(self, dt: float) -> None:
        terrain = self.store.features.get(TerrainClasses)
        revision = self.store.revision + (terrain.speed_changes if terrain else 0)
        self._revised, self._revision = self._revision != revision, revision
        for tier, rows in enumerate(self._membership.by_level(), 1):
            number_tier(rows, tier, self.stages, self.store.table(Unit).rows)

    def tiers(self) -> Iterator[tuple[int, Ints]]:
        """Each level of anchors in turn, with its number."""
        for tier, rows in enumerate(self._membership.by_level(), 1):
            self._rows = rows
            yield tier, rows

    def set_pace(self, dt: float) -> None:
        store, rows = self.store, self._rows
        inputs = dt, store.has_any(Body), has_map(store), self._revised, formation_tables(store)
        spread(set_pace, len(rows), self._grain(), rows, *inputs)

    def note_origins(self, dt: float) -> None:
        if self.store.feature(Tiers).moving:
            note_origins(self.store, self._rows)

    def want(self, dt: float) -> None:
        if has_map(self.store):  # Only a detour sets an anchor's wanted velocity.
            anchors = self.store.feature(Tiers).due(self._membership.leading.rows)
            write_wanted(self.store, anchors, dt)

    def place_slots(self, dt: float) -> None:
        store, rows, grain = self.store, self._rows, self._grain()
        tables = formation_tables(store)
        spread(place_slots, len(rows), grain, rows, dt, tables)
        if has_map(store):
            inputs = view_of_tick(store), dt, tables, self._places
            if spread_rows(trail_behind, rows, grain, False, *inputs):
                trail_behind(rows, True, *inputs)

    def review(self, dt: float) -> None:
        """Hold back ARRIVED, turn about, and match hidden anchors' limits to their members'."""
        membership, store, anchors = self._membership, self.store, self._anchors.fields
        if not membership.leading:
            return
        membership.relink()
        tables, busy = formation_tables(store), store.scratch_rows
        if store.has_any(Body):
            choices = store.table(SlotChoice).rows
            swap_slots(membership.leading.rows, dt, tables, choices, self._candidates)
        pending: list[Roster] = []
        for rows in reversed(membership.by_level()):
            inputs = KIND_BITS[Heading], store.identities.rows, tables, store.table(Signal).rows
            spread(review, len(rows), _ANCHORS_PER_THREAD, rows, *inputs, busy)
            pending += [membership.roster_at(rows[at]) for at in busy[: len(rows)].nonzero()[0]]
        if pending:
            pending.sort(key=lambda roster: roster.entity)
            turning = [roster for roster in pending if anchors.turns_about[roster.row]]
            for roster in turning[: self._affordable(turning)]:
                self._turn_about(roster)
            for roster in pending:
                if anchors.needs_fitting[roster.row]:
                    fit_anchor(store, roster.row)
                if anchors.has_failures[roster.row]:
                    self._report_failures(roster)
            store.sync()

    def restore(self, parsed: Any, rows: Ints) -> None:
        self._among_walls = True

    def _grain(self) -> int:
        """How many formations are worth a thread."""
        anchors, members = len(self._membership.leading), len(self._membership.slot_of)
        return _MEMBERS_PER_THREAD * anchors // max(members, 1) + 1

    def _look_for_room(self, dt: float) -> None:
        store, membership, changed = self.store, self._membership, self.store.scratch_rows
        view, rows, tables = view_of_tick(store), membership.leading.rows, formation_tables(store)
        self._among_walls = has_map(store)  # Once the map has gone, one more look undoes it all.
        count = look_for_room(view, rows, dt, tables, self._places, changed)
        for row in changed[:count].tolist():
            membership.reassign_soon(membership.roster_at(row))
        if count:
            self._assign_due()
        displace_slots(view, rows, tables, self._places)

    def _assign_due(self) -> None:
        waited = self._anchors.fields.ticks_unassigned
        rosters = [self._membership.rosters[anchor] for anchor in self._membership.unassigned]
        rosters.sort(key=lambda roster: (-waited[roster.row], roster.entity))
        affordable = self._affordable(rosters)
        for roster in rosters[:affordable]:
            self._membership.arrange(roster)
        for roster in rosters[affordable:]:
            waited[roster.row] += 1
            roster.preview = None

    def _affordable(self, rosters: list[Roster]) -> int:
        """How many of these can be given new slots in one tick: at least the first."""
        budget = ASSIGNMENT_PER_TICK + len(self._membership.slot_of) // 16
        for done, roster in enumerate(rosters):
            count = len(roster.members)
            budget -= ASSIGNMENT_OVERHEAD + count + count * count // 100
            if budget < 0:
                return max(done, 1)
        return len(rosters)

    def _turn_about(self, roster: Roster) -> None:
        """Face the other way at a stroke. In a symmetric shape, nobody has to move."""
        x, y = roster.facing()
        self._membership.arrange(roster, (-x, -y))
        begin_about_turn(self.store.table(Unit).rows, self._anchors.rows, roster.row)

    def _report_failures(self, roster: Roster) -> None:
        """Each member that cannot come gets a FAILED, with the order that its formation has."""
        store, slots, row = self.store, self._membership.slot_table.array, roster.row
        while (order := order_at(store, row)) is None:
            if not self._membership.joined.table.fields.entity[row]:
                return
            row = self._membership.roster_of(row).row
        rows = roster.rows()
        for member in rows[(slots["failure"][rows] > 0) & ~slots["reported"][rows]].tolist():
            slots["reported"][member] = True
            reason = REASONS.get(slots["failure"][member], "blocked")
            fields = {"order": order, "reason": reason}
            current_world().notices.append((store.entity_at(member), FAILED, fields))
