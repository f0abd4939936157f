"""The state that one feature keeps for one world. `_tick.py` says when its methods run."""

from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints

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
        as good as unused, and hold no row or entity id. An int32 array is saved as int64.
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
