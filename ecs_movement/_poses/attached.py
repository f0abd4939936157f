"""Attached: an entity that rides on another."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import esper
import numpy as np

from ecs_movement._checks import entity_id, pair, wrapped_angle
from ecs_movement._geometry.plane import length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Record, Rows, cached, saved
from ecs_movement._movers.abilities import is_self_propelled, let_go, turns_at_once
from ecs_movement._movers.motion import keep_in_bounds
from ecs_movement._store.component import KIND_BITS, Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY, Identity
from ecs_movement._store.references import Reference
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.census import Census
from ecs_movement._units.columns import ON_TARGET, ContactFilter, Unit
from ecs_movement._units.pose import Heading, Position
from ecs_movement._units.relations import PARENT, placed_row
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import synced_store


class Mount(Record, saved_as="mount"):
    ahead: float
    left: float
    cosine: float  # Of its angle to the parent.
    sine: float
    last_dx: float = saved()  # From the parent, as the last tick ended.
    last_dy: float = saved()
    settled: bool = saved()  # `last_dx` and `last_dy` are known.
    fastest_launch: float = cached(0.0)  # 0 for no limit.


class Attached(Component):
    """Rides on `parent` with no lag, at `offset` (x forward, y left) and `angle` from its Heading.

    The unit ignores its orders, is never pushed, and meets no body that it is linked to. When the
    parent is deleted or has no Position, this component is removed. A cycle is a ValueError.
    """

    __slots__ = ("_angle", "_offset", "_parent")
    _fields = ("parent", "offset", "angle")
    _references = ("parent",)
    _stages = (Stage.ArrivalSystem,)

    parent = Setting(entity_id)
    offset = Setting(pair)
    angle = Setting(wrapped_angle)

    def __init__(
        self, parent: int, offset: Iterable[float] = (0, 0), *, angle: float = 0.0
    ) -> None:
        super().__init__()
        self.parent, self.angle = parent, angle
        self.offset = offset  # type: ignore[assignment]

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it cannot be carried"

    def _check_change(self, name: str, value: Any) -> None:
        if name == "parent" and hasattr(self, "_parent"):
            synced_store()
            for store, row in self._owners():
                if cycle := _cycle(store, store.entity_at(row), value):
                    raise ValueError(f"Attached.parent: {cycle}")

    def _refusal(self, store: Store, entity: int) -> str | None:
        cycle = _cycle(store, entity, self.parent)
        return cycle and f"{cycle}: change or remove its Attached"

    def _write(self, store: Store, row: int) -> None:
        mounts = store.table(Mount).fields
        mounts.ahead[row], mounts.left[row] = self.offset
        mounts.sine[row], mounts.cosine[row] = trig.sin_cos(self.angle)
        store.feature(Riders).mount(row, self.parent)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Riders).dismount(row)


def _cycle(store: Store, entity: int, parent: int) -> str | None:
    """The error message if this attachment would make a cycle.

    Only an entity that already carries another can close one, so most calls need not walk the
    chain.
    """
    if parent != entity and not store.references(PARENT).is_referred_to(entity):
        return None
    seen, above = set(), parent
    while above != entity:
        attached = store.link.components(above).get(Attached)
        if not isinstance(attached, Attached) or above in seen:
            return None
        seen.add(above)
        above = attached.parent
    return f"attaching entity {entity} to entity {parent} would make a cycle"


class Riders(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._census, self._members = store.feature(Census), RowSet()
        self._parents, self._mounts = store.references(PARENT), store.table(Mount)
        self._in_order: Ints | None = None  # Parents before their riders.
        self._related = np.empty(0, np.int64)  # The rows that have a family.

    def mount(self, row: int, parent: int) -> None:
        if self._parents.table.fields.entity[row] != parent:
            self._members.add(row)
            self._in_order, self._mounts.fields.settled[row] = None, False
            self._parents.point(row, parent)
        self._census.has_riders = True
        self._census.note_displaced(row)

    def dismount(self, row: int) -> None:
        self._parents.point(row, 0)
        self._members.discard(row)
        let_go(self.store, row, self._mounts.fields.fastest_launch[row] or math.inf)
        self._mounts.array[row], self._in_order = 0, None

    def after_sync(self) -> None:
        store, rows = self.store, self._members.rows
        if not self._census.has_riders:
            return
        units, parents = store.table(Unit).rows, self._parents.table.rows
        orphans = _list_orphans(rows, units, parents, store.scratch_rows)
        for row in store.scratch_rows[:orphans].tolist():
            esper.remove_component(store.entity_at(row), Attached)
            store.link.changed.add(store.entity_at(row))
        if not orphans:  # Otherwise the sync goes round again.
            if self._in_order is None:
                self._sort()
            self.carry(0.0)  # A parent may have been moved or turned, or have lost its Heading.
            self._census.has_riders = bool(self._members)

    def carry(self, dt: float) -> None:
        store = self.store
        if self._in_order is not None and len(self._in_order):
            tables = store.table(Unit).rows, store.identities.rows, self._parents.table.rows
            _carry(self._in_order, dt, KIND_BITS[Heading], *tables, self._mounts.rows)
            self._census.moved = True

    def _sort(self) -> None:
        """Put parents before their riders, and find each one's root, by pointer jumping."""
        store, rows = self.store, np.sort(self._members.rows)
        above, depths = np.arange(store.row_count), np.zeros(store.row_count, np.int64)
        above[rows], depths[rows] = self._parents.table.array["row"][rows], 1
        while depths[above[rows]].any():
            depths[rows], above[rows] = depths[rows] + depths[above[rows]], above[above[rows]]
        self._in_order = rows[np.argsort(depths[rows], kind="stable")]
        families = store.table(ContactFilter).array["family"]
        families[self._related] = 0
        self._related = np.append(rows, above[rows])
        families[self._related] = store.identities.array["entity"][above[self._related]]


@kernel
def _list_orphans(rows: Ints, units: Rows[Unit], parents: Rows[Reference], orphans: Ints) -> int:
    count = 0
    for row in rows:
        orphans[count] = row
        count += placed_row(parents[row], units) == NOBODY
    return count


@kernel
def _carry(
    rows: Ints,
    dt: float,
    heading_bit: int,
    units: Rows[Unit],
    identities: Rows[Identity],
    parents: Rows[Reference],
    mounts: Rows[Mount],
) -> None:
    rate = 1.0 / max(dt, 1e-12)
    for row in rows:
        unit, mount, above = units[row], mounts[row], parents[row].row
        parent, x, y = units[above], 1.0, 0.0
        if identities[above].kinds & heading_bit:
            x, y = parent.heading_x, parent.heading_y
        dx, dy = mount.ahead * x - mount.left * y, mount.ahead * y + mount.left * x
        unit.x, unit.y = parent.x + dx, parent.y + dy
        unit.heading_x = mount.cosine * x - mount.sine * y
        unit.heading_y = mount.cosine * y + mount.sine * x
        keep_in_bounds(unit)
        if not mount.settled:
            unit.vx, unit.vy, unit.speed, unit.placed = parent.vx, parent.vy, 0.0, True
            mount.last_dx, mount.last_dy, mount.settled = dx, dy, True
        if dt > 0.0:
            unit.vx = parent.vx + (dx - mount.last_dx) * rate
            unit.vy = parent.vy + (dy - mount.last_dy) * rate
            mount.last_dx, mount.last_dy = dx, dy
            # A Heading that snaps round is no swing, and must not fling a rider that is let go.
            mount.fastest_launch = mounts[above].fastest_launch
            if is_self_propelled(parent) and turns_at_once(parent):
                mount.fastest_launch = length(parent.vx, parent.vy) + ON_TARGET
        else:
            unit.placed |= parent.placed
