"""The state that one feature keeps for one world. `_tick.py` says when its methods run."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints, Points

if TYPE_CHECKING:
    from ecs_movement._store.store import Store

Arrays = dict[str, NDArray[Any]]


class Feature:
    """Made by `store.feature(cls)` on first use, so a game pays only for what it has."""

    by_saved_name: ClassVar[dict[str, type["Feature"]]] = {}

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        if saved_as is not None:
            Feature.by_saved_name[saved_as] = cls

    def __init__(self, store: "Store") -> None:
        self.store = store

    def after_sync(self) -> None:
        """Every changed entity now has its row and components. May change esper's world."""

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        """State that is not in a table: the durable part, and the cache.

        `rows` are all the units, in the save's order. Both parts must be empty when the feature is
        as good as unused, and hold no row or entity id.
        """
        return {}, {}

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> Any:
        """Check what `export` gave for `count` units, touching no world. Raises ValueError.

        The cache is empty if another release wrote the save.
        """

    def restore(self, parsed: Any, rows: Ints) -> None:
        """Finish a load, once `rows` have their components and saved fields. Must not fail.

        `parsed` is None if the save has no arrays for this feature. A forged file can hold any
        value within a field's range, so make safe whatever is used as an index.
        """


class Observers(Feature):
    """Those outside the simulation, such as the renderer, who look before anything moves."""

    def __init__(self, store: "Store") -> None:
        super().__init__(store)
        self.callbacks: list[Callable[[float], None]] = []

    def notify(self, dt: float) -> None:
        for callback in self.callbacks:
            callback(dt)


class Walls(Protocol):
    """What pushes and previews ask of the map, which lies in a later layer."""

    def shorten(self, rows: Ints, offsets: Points) -> None:
        """Shorten, in place, displacements that are about to be applied to these rows."""

    def way_ahead(self, row: int) -> Points | None:
        """The corners by which the unit will reach its goal, then where it will end up."""

    def seconds_on_path(self, row: int) -> float | None:
        """A quick `eta`, for a unit that is following a path to a fixed point."""

    def slowness(self, row: int, points: Points) -> float:
        """How many times longer terrain makes a way take than at the unit's present top speed."""


def saved_array(arrays: Arrays, name: str, kind: type, *shape: int | None) -> NDArray[Any]:
    """One of a feature's saved arrays. None in `shape` stands for any length."""
    array = arrays.get(name)
    if (
        array is None
        or array.dtype != kind
        or array.ndim != len(shape)
        or any(wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"{name!r} is missing, or has the wrong type or shape")
    return array
