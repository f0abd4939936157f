"""Formation, FormationSlot and Rank."""

from collections.abc import Collection
from typing import Any, Self

import esper
import numpy as np

from ecs_movement._checks import entity_id, finite, flag, integer_in, non_negative, one_of, optional
from ecs_movement._formations.marching import Marching
from ecs_movement._formations.membership import Membership
from ecs_movement._formations.roster import Roster
from ecs_movement._formations.shapes import MOST_MEMBERS, Shape, any_shape, describe, described
from ecs_movement._formations.tables import Anchor, Slot, SlotChoice
from ecs_movement._formations.tuning import ELASTIC_RANGE
from ecs_movement._movers.limits import lack_for_moving
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.relations import ANCHOR
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import sharing_refusal, synced_store


class _Unset(float):
    """The usual `elastic_range`, told apart from the same number when a game gives it."""


_USUAL_RANGE = _Unset(ELASTIC_RANGE)


def _range_or_unset(label: str, value: Any) -> float:
    return _USUAL_RANGE if isinstance(value, _Unset) else non_negative(label, value)


class Formation(Component):
    """Makes an entity the anchor of the members whose FormationSlot names it.

    A settled member stays put until it is `elastic_range` from its slot: left unset, 4 or half the
    least gap between slots, whichever is less. `assign` is "nearest", or "order" for members that
    keep their sequence. `wait` holds the anchor to their pace.
    """

    __slots__ = ("_assign", "_elastic_range", "_shape", "_wait", "_was_hidden")
    _fields = ("shape", "elastic_range", "assign", "wait")
    _stages = (Stage.FormationSystem,)
    _refusal = sharing_refusal

    shape = Setting(any_shape)
    assign = Setting(one_of("nearest", "order"))
    wait = Setting(flag)

    def __init__(
        self,
        shape: Shape,
        *,
        elastic_range: float = _USUAL_RANGE,
        assign: str = "nearest",
        wait: bool = True,
    ) -> None:
        super().__init__()
        self._was_hidden = False
        self.shape, self.elastic_range, self.assign, self.wait = shape, elastic_range, assign, wait

    @property
    def elastic_range(self) -> float:
        """The range in use."""
        if self._elastic_range is _USUAL_RANGE:
            synced_store()
            if roster := self._roster():
                return roster.store.feature(Membership).elastic_range(roster)
        return float(self._elastic_range)

    @elastic_range.setter
    def elastic_range(self, value: float) -> None:
        self._elastic_range = _range_or_unset("Formation.elastic_range", value)
        self._publish()

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, f"_{name}") for name in self._fields}

    def __getstate__(self) -> dict[str, Any]:
        arguments = self._arguments()
        if self._elastic_range is _USUAL_RANGE:
            del arguments["elastic_range"]
        return arguments

    @property
    def members(self) -> list[int]:
        """The members' entities, in slot order."""
        synced_store()
        roster = self._roster()
        if roster is None:
            return []
        store = roster.store
        plan, rows = store.feature(Membership).pending_plan(roster), roster.rows()
        slots = store.table(Slot).array["index"][rows] if plan is None else plan.slots
        rows = rows[np.argsort(slots, kind="stable")]
        members: list[int] = store.identities.array["entity"][rows].tolist()
        return members

    @property
    def hidden(self) -> bool:
        """Whether the library made the anchor."""
        synced_store()
        if self._store is None:
            return self._was_hidden
        return bool(self._store.table(Unit).fields.hidden[self._row])

    def _roster(self) -> Roster | None:
        store = self._store
        return store.feature(Membership).roster_at(self._row) if store else None

    def _check_change(self, name: str, value: Any) -> None:
        if name in ("shape", "assign") and self._store is not None:
            synced_store()
            if roster := self._roster():
                roster.layout(value if name == "shape" else self.shape)
                roster.store.feature(Membership).reassign_soon(roster)

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so its members have nowhere to stand"

    def _attach(self, store: Store, row: int) -> None:
        store.feature(Membership).open(row, self)
        store.feature(Marching)  # Ticks have work to do from now on.
        self._write(store, row)

    def _write(self, store: Store, row: int) -> None:
        anchors = store.table(Anchor).fields
        roster = store.feature(Membership).roster_at(row)
        unset = self._elastic_range is _USUAL_RANGE
        roster.shape, roster.given_range = self.shape, None if unset else self._elastic_range
        roster.fit_range()
        anchors.waits[row] = self.wait
        anchors.always_wheels[row] = self.assign == "order"

    def _detach(self, store: Store, row: int) -> None:
        self._was_hidden = store.table(Unit).fields.hidden[row]
        kinds = Formation, FormationSlot, Rank, Loiter, AttackRun
        inherited = [each for kind, each in store.held[row].items() if kind in kinds]
        store.feature(Membership).close(row, inherited)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        values = super()._export(instances)
        for place, each in enumerate(instances):
            roster = each._roster()
            if each._elastic_range is _USUAL_RANGE:
                values["elastic_range"][place] = None
            values["shape"][place] = describe(each.shape, roster.slot_count() if roster else 0)
        return values

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        ranges = [_USUAL_RANGE if each is None else each for each in values["elastic_range"]]
        shapes = list(map(described, values["shape"]))
        return super()._import(count, values | {"shape": shapes, "elastic_range": ranges})


class FormationSlot(Component):
    """Makes an entity a member of the formation whose anchor is the entity `formation`.

    A slot `index` is kept whatever happens. With None the library chooses, and `current` says
    which. Each member needs its own instance.
    """

    __slots__ = ("_formation", "_index", "_last")
    _fields = ("formation", "index")
    _references = ("formation",)
    _stages = (Stage.FormationSystem,)

    _formation: int

    formation = Setting(entity_id)
    index = Setting(optional(integer_in(0, MOST_MEMBERS - 1, "None, or from 0 to 9,999")))

    def __init__(self, formation: int, index: int | None = None) -> None:
        super().__init__()
        self._last: tuple[int | None, float, float] = (None, 0.0, 0.0)
        self.formation, self.index = formation, index

    @property
    def current(self) -> int | None:
        """The slot that the member has now, chosen or given. None if it never had one."""
        return self._place()[0]

    @property
    def x(self) -> float:
        """Where the slot is. Once the member has left, where it last was."""
        return self._place()[1]

    @property
    def y(self) -> float:
        return self._place()[2]

    def _place(self) -> tuple[int | None, float, float]:
        synced_store()
        if self._store is None:
            return self._last
        membership = self._store.feature(Membership)
        roster = membership.roster_of(self._row)
        return roster.place(self._row, membership.pending_plan(roster))

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return lack_for_moving(kinds)

    def _check_change(self, name: str, value: Any) -> None:
        if self._store is not None:
            synced_store()
        if (store := self._store) is None:
            return
        anchor = value if name == "formation" else self.formation
        index = value if name == "index" else self.index
        entity = store.entity_at(self._row)
        if not store.link.components(anchor):
            raise ValueError(f"FormationSlot.{name}: entity {anchor} has no Formation")
        if objection := _objection(store, entity, anchor, index):
            raise ValueError(f"FormationSlot.{name}: {objection}")
        store.feature(Membership).rosters[anchor].check_room(entity, index)

    def _refusal(self, store: Store, entity: int) -> str | None:
        shared = sharing_refusal(self, store, entity)
        return shared or _objection(store, entity, self.formation, self.index)

    def _write(self, store: Store, row: int) -> None:
        store.feature(Membership).join(row, self, self.index)

    def _detach(self, store: Store, row: int) -> None:
        membership = store.feature(Membership)
        if membership.joined.table.fields.entity[row]:
            self._last = membership.roster_of(row).place(row, None)
            membership.leave(row)


def _objection(store: Store, entity: int, anchor: int, index: int | None) -> str | None:
    """Why an entity cannot join. It asks esper, as the store may be half way through a sync."""
    components = store.link.components
    if Formation not in components(anchor):
        # An anchor may be deleted in the very frame in which someone joins: that is no fault.
        if not esper.entity_exists(anchor) or anchor in store.feature(Membership).rosters:
            return None
        return f"entity {entity} cannot join entity {anchor}, which has no Formation"
    if cycle := cycle_through(store, {entity}, anchor):
        return cycle
    roster = store.feature(Membership).rosters.get(anchor)
    if roster is None:
        return None

    def stays(other: int) -> bool:
        slot = components(other).get(FormationSlot)
        return other != entity and slot is store.held[roster.members[other]].get(FormationSlot)

    if index in roster.pinned and stays(roster.pinned[index]):
        return f"entities {roster.pinned[index]} and {entity} both ask for slot {index}"
    members = roster.members
    if len(members) >= MOST_MEMBERS and sum(map(stays, members)) >= MOST_MEMBERS:  # integers
        return f"entity {entity} cannot join entity {anchor}: the limit is {MOST_MEMBERS:,} members"
    return None


def cycle_through(store: Store, members: Collection[int], anchor: int) -> str | None:
    """Says so if the anchor is one of these members, or marches under one."""
    seen = set()
    while anchor not in seen:
        if anchor in members:
            return f"entity {anchor} would be in a formation that it leads: that is a cycle"
        seen.add(anchor)
        slot = store.link.components(anchor).get(FormationSlot)
        anchor = anchor if slot is None else slot.formation
    return None


class Rank(Component):
    """Lower ranks stand nearer a formation's front. A member with no Rank has rank 0."""

    __slots__ = ("_value",)
    _fields = ("value",)

    value = Setting(finite)

    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value

    def _write(self, store: Store, row: int) -> None:
        _set_rank(store, row, self.value)

    def _detach(self, store: Store, row: int) -> None:
        _set_rank(store, row, 0.0)


def _set_rank(store: Store, row: int, rank: float) -> None:
    ranks = store.table(SlotChoice).fields.rank
    if ranks[row] != rank and store.references(ANCHOR).table.fields.entity[row]:
        membership = store.feature(Membership)
        membership.reassign_soon(membership.roster_of(row))
    ranks[row] = rank
