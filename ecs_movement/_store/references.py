"""A row's reference to another entity, which stays true as entities come and go."""

from ecs_movement._kernels.records import Record
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.tables import Table


class Reference(Record):
    entity: int  # 0 for none.
    row: int  # NOBODY while the entity has none of our components.


class References:
    """References of one kind. The store keeps their rows true as entities come and go."""

    def __init__(self, table: Table[Reference], row_of: dict[int, int]) -> None:
        self.table = table
        self._row_of = row_of
        self._referrers: dict[int, set[int]] = {}  # Rows, by the entity that they refer to.

    def point(self, row: int, entity: int) -> None:
        """Make a row refer to an entity, or to none with 0."""
        fields = self.table.fields
        if (before := fields.entity[row]) in self._referrers:
            self._referrers[before].discard(row)
            if not self._referrers[before]:
                del self._referrers[before]
        if entity:
            self._referrers.setdefault(entity, set()).add(row)
        fields.entity[row], fields.row[row] = entity, self._row_of.get(entity, NOBODY)

    def is_referred_to(self, entity: int) -> bool:
        return entity in self._referrers

    def note_row(self, entity: int, row: int) -> None:
        """Tell the rows that refer to an entity that it has gained a row, or lost it."""
        for referrer in self._referrers.get(entity, ()):
            self.table.fields.row[referrer] = row
