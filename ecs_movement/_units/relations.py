"""The other entities that a unit can refer to."""

from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._units.columns import UNPLACED, Unit

PREY, THREAT, ANCHOR, PARENT, WATCHED = "prey", "threat", "anchor", "parent", "watched"
HOME = "home"


@inlined
def placed_row(reference: Reference, units: Rows[Unit]) -> int:
    """The entity's row; NOBODY if there is no entity, or it has no Position."""
    known = reference.entity != 0 and reference.row != NOBODY
    return reference.row if known and units[reference.row].mover != UNPLACED else NOBODY
