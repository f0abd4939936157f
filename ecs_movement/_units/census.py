"""A summary of one world's units, so that a phase with no work returns at once."""

import math

from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import GAME_MOVED, Unit
from ecs_movement._units.game_moved import GameMoved
from ecs_movement._units.profiles import Profile, profile_of


class Census(Feature):
    """The first feature of every world. It gives each unit its mover, by its components."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.profiles: list[Profile] = []
        self.profiles_changed = False  # Since the systems last checked that all of them can run.
        self.movers: set[int] = set()
        self.ordered_movers: set[int] = set()
        self.orders_game_moved = False  # A unit with no Speed has an order.
        self.suspects: set[int] = set()  # Entities that may lack a component, for a warning.
        self.moved = True  # Set by whatever changes a position; cleared by the queries.
        self.has_riders = False  # Some entity is Attached.
        self.has_inertia = False  # Some unit has had `Speed(inertia=True)`.
        self._units = store.table(Unit).fields
        self._summarised = store.population_revision
        store.on_new_rows.append(self._begin_rows)
        store.on_new_kinds.append(self._choose_mover)

    def note_displaced(self, row: int) -> None:
        """A unit was moved or turned outside the movers. Its riders follow at the next sync."""
        self.moved = True
        if self.has_riders:
            self.store.link.changed.add(self.store.entity_at(row))

    def after_sync(self) -> None:
        store, self.moved = self.store, True
        if self._summarised != store.population_revision:
            self._summarised, self.profiles_changed = store.population_revision, True
            self.profiles = [profile_of(bits) for bits in store.population]
            self.movers = {profile.mover for profile in self.profiles}
            self.ordered_movers = {each.mover for each in self.profiles if each.ordered}
            self.orders_game_moved = GAME_MOVED in self.ordered_movers

    def _begin_rows(self, rows: list[int]) -> None:
        units = self._units
        for row in rows:
            units.heading_x[row], units.speed_cap[row] = 1.0, math.inf

    def _choose_mover(self, rows: list[int], bits: int) -> None:
        mover, _, complaints, _ = profile_of(bits)
        if complaints:
            self.suspects.update(map(self.store.entity_at, rows))
        movers = self._units.mover
        for row in rows:
            if (before := movers[row]) != mover:
                if mover == GAME_MOVED:
                    self.store.feature(GameMoved).add(row)
                elif before == GAME_MOVED:
                    self.store.feature(GameMoved).discard(row)
                movers[row] = mover
