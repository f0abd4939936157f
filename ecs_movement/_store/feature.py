"""The state that one feature keeps for one world, and the moments at which it is called."""

from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from ecs_movement._store.records import Ints, Points

if TYPE_CHECKING:
    from ecs_movement._store.store import Store

Arrays = dict[str, NDArray[Any]]


class Feature:
    """Made by `store.feature(cls)` on first use, so a game pays only for what it has."""

    by_saved_name: ClassVar[dict[str, type["Feature"]]] = {}

    # Hooks run by ascending turn, whichever feature was used first. No two share a turn.
    turn: ClassVar[int]

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        if saved_as is not None:
            Feature.by_saved_name[saved_as] = cls

    def __init__(self, store: "Store") -> None:
        self.store = store

    def after_sync(self) -> None:
        """Every changed entity now has its row and components. May change esper's world."""

    def begin_tick(self, dt: float) -> None:
        """Runs before the first system of each tick, whichever that is. May raise."""

    def limit_pushes(self, rows: Ints, offsets: Points) -> None:
        """Shorten, in place, displacements that are about to be applied to these rows."""

    def way_ahead(self, row: int) -> Points | None:
        """The corners by which the unit will reach its goal, then where it will end up."""
        return None

    def export(self, rows: Ints) -> Arrays:
        """Saved state that is not in a table. `rows` are all the units, in the save's order.

        It must be empty when the feature is as good as unused, and hold no row or entity id.
        """
        return {}

    @classmethod
    def parse(cls, arrays: Arrays, count: int) -> Any:
        """Check what `export` gave for `count` units, touching no world. Raises ValueError."""

    def restore(self, parsed: Any, rows: Ints) -> None:
        """Finish a load, once `rows` have their components and saved fields. Must not fail.

        `parsed` is None if the save has no arrays for this feature. A forged file can hold any
        value within a field's range, so make safe whatever is used as an index.
        """
