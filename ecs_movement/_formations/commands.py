"""Making and ending formations. A call that raises has changed nothing."""

import math
from collections import Counter
from typing import Any

import esper
import numpy as np

from ecs_movement._checks import LARGEST, entity_id, flag, optional
from ecs_movement._formations.components import Formation, FormationSlot, cycle_through
from ecs_movement._formations.fitting import fit_anchor, new_anchor
from ecs_movement._formations.membership import Membership
from ecs_movement._formations.shapes import MOST_MEMBERS, ROOM, Ring, Shape, any_shape, lay_out
from ecs_movement._formations.tuning import FILE_SPACING
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import mean
from ecs_movement._kernels.records import Ints
from ecs_movement._orders.commands import stop
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.selection import Entities, entity_list, rows_having
from ecs_movement._store.store import Store
from ecs_movement._units.columns import ON_TARGET, Collider, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store


@uninterrupted
def create_formation(
    members: Entities,
    shape: Shape | None = None,
    *,
    leader: int | None = None,
    temporary: bool = False,
    **options: Any,
) -> int:
    """Form units up, and return the anchor, which takes orders like any unit.

    The anchor is `leader`, who takes no slot, or else a new hidden entity. A `temporary`
    formation ends with its last member. Members leave any earlier formation and drop their
    orders. The options are Formation's, and the default shape is a Ring that fits the members.

    Raises ValueError for no members, over 10,000, one that is listed twice, is dead or has no
    Position, a cycle of formations, or a shape that gives too few or non-finite offsets.
    """
    store = synced_store()
    listed = entity_list("create_formation members", members)
    leader = optional(entity_id)("create_formation leader", leader)
    temporary = flag("create_formation temporary", temporary)
    rows = _checked_rows(store, listed, leader)
    shape = _fitting_ring(store, rows, leader) if shape is None else shape
    formation = Formation(any_shape("create_formation shape", shape), **options)
    lay_out(shape, len(listed), leader is not None)

    stop(listed)
    membership = store.feature(Membership)
    if leader is None:
        x, y = (float(mean(store.table(Unit).array[axis][rows])) for axis in "xy")
        anchor = new_anchor(x, y, _first_facing(store, rows, shape, x, y))
    else:
        anchor = leader
        if leader in membership.rosters:
            membership.free_members(membership.rosters[leader])
    esper.add_component(anchor, formation)
    for member in listed:
        esper.add_component(member, FormationSlot(anchor))
    store.sync()

    roster = membership.rosters[anchor]
    # A temporary anchor among them has gone, if its own members have all left it.
    rows = rows[[member in roster.members for member in listed]]
    membership.slot_table.array["index"][rows] = np.arange(len(rows))  # For assign="order".
    roster.mark(hidden=leader is None, temporary=temporary)
    membership.arrange(roster)
    fit_anchor(store, roster.row)
    store.sync()
    return anchor


@uninterrupted
def disband(anchor: int) -> None:
    """Free the members, and delete the anchor if it is hidden. Does nothing if it is gone."""
    anchor = entity_id("disband anchor", anchor)
    store = synced_store()
    if not esper.entity_exists(anchor):
        return
    hidden = anchor in store.row_of and store.table(Unit).fields.hidden[store.row_of[anchor]]
    if esper.has_component(anchor, Formation):
        esper.remove_component(anchor, Formation)
    if hidden:
        esper.delete_entity(anchor)
    store.sync()


def _checked_rows(store: Store, members: list[int], leader: int | None) -> Ints:
    if not members:
        raise ValueError("create_formation needs at least one member")
    if len(members) > MOST_MEMBERS:
        raise ValueError(
            f"create_formation takes at most {MOST_MEMBERS:,} members, not {len(members):,}"
        )
    unique = set(members)
    if len(unique) < len(members):
        twice = Counter(members).most_common(1)[0][0]
        raise ValueError(f"create_formation: entity {twice} is listed twice")
    rows = rows_having("create_formation", store, members, Position)
    if leader is not None:
        rows_having("create_formation leader", store, [leader], Position)
        if leader in unique:
            raise ValueError(
                f"create_formation: entity {leader} is both the leader and a member, which is a "
                "cycle: leave it out of the members"
            )
        if cycle := cycle_through(store, unique, leader):
            raise ValueError(f"create_formation: {cycle}")
    return rows


def _fitting_ring(store: Store, rows: Ints, leader: int | None) -> Ring:
    """The smallest ring that leaves a gap between neighbours, and round the leader."""
    radii = store.table(Collider).array["radius"]
    extents = store.feature(Membership).anchors.array["extent"]  # Of nested formations.
    size = float((radii[rows] + extents[rows]).max())
    room = max(FILE_SPACING * size, ROOM if not radii[rows].all() else 0.0)
    radius = room / (2.0 * trig.sin(math.pi / max(len(rows), 2)))
    if leader is not None:
        radius = max(radius, room, 0.5 * FILE_SPACING * (size + radii[store.row_of[leader]]))
    return Ring(min(radius, LARGEST))


def _first_facing(store: Store, rows: Ints, shape: Shape, x: float, y: float) -> float:
    """The angle at which a formation with no leader starts, centred on (x, y)."""
    units = store.table(Unit).array
    dx, dy = float(units["x"][rows[0]]) - x, float(units["y"][rows[0]]) - y
    if isinstance(shape, Ring) and trig.hypot(dx, dy) > ON_TARGET + 1e-14 * (abs(x) + abs(y)):
        return trig.atan2(dy, dx)
    headings_x, headings_y = units["heading_x"][rows], units["heading_y"][rows]
    mean_x, mean_y = mean(headings_x), mean(headings_y)
    if trig.hypot(mean_x, mean_y) < ON_TARGET:  # They cancel out.
        mean_x, mean_y = headings_x[0], headings_y[0]
    return trig.atan2(mean_y, mean_x)
