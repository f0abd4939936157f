"""What all components share: dataclass behaviour, and the tie to their units' rows."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast, overload

from ecs_movement._checks import Check

if TYPE_CHECKING:
    from ecs_movement._store.store import Store

T = TypeVar("T")

# Every component type, with its bit in `Identity.kinds`. Bits depend on import order, so they
# belong in neither kernels nor saves.
KIND_BITS: dict[type["Component"], int] = {}
ORDER_KINDS: set[type["Component"]] = set()


class Component:
    """A handle onto the rows of the entities that have it.

    Settings live in the handle and are copied to each row when they change, so one instance can
    serve many entities. State that kernels change is read from the row.
    """

    __slots__ = ("__weakref__", "_others", "_row", "_store")

    _fields: ClassVar[tuple[str, ...]] = ()  # The constructor's arguments.
    _rarely_set: ClassVar[tuple[tuple[str, object], ...]] = ()  # Defaults that repr leaves out.
    _references: ClassVar[tuple[str, ...]] = ()  # Those of the saved values that are entity ids.
    _saved: ClassVar[bool] = True
    _is_scenery: ClassVar[bool] = False  # With no Speed and no Body, its entity enters no zone.
    _stages: ClassVar[tuple[int, ...]] = ()  # Of the tick. Without them it does nothing.
    _is_order: ClassVar[bool] = False  # Of these, an entity keeps only the latest.

    _store: "Store | None"
    _row: int
    _others: "dict[tuple[Store, int], None] | None"  # Further owners, if it is shared.

    def __init_subclass__(cls) -> None:
        for base in cls.__mro__[1:]:
            if base in KIND_BITS:
                raise TypeError(
                    f"{base.__name__} cannot be subclassed: esper finds components by exact type, "
                    f"so no system would see a {cls.__name__}. Add a second component instead."
                )
        if "_detach" in vars(cls) and "_retire" not in vars(cls):
            cls._retire = cls._detach  # type: ignore[method-assign]
        if "_fields" in vars(cls):
            KIND_BITS[cls] = 1 << len(KIND_BITS)
            if cls._is_order:
                ORDER_KINDS.add(cls)
            cls.__match_args__ = cls._fields  # type: ignore[attr-defined,misc]

    def __init__(self) -> None:
        self._store = self._others = None

    # Behaving like a dataclass

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        return cls(**arguments)

    def __repr__(self) -> str:
        shown = (each for each in self._arguments().items() if each not in self._rarely_set)
        listed = ", ".join(f"{name}={value!r}" for name, value in shown)
        return f"{type(self).__name__}({listed})"

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self._arguments() == other._arguments()

    __hash__ = None  # type: ignore[assignment]

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles hold the public arguments, and so belong to no entity."""
        return self._arguments()

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        _, slots = cast(Any, object.__getstate__(self._build(**arguments)))
        for name, value in slots.items():
            setattr(self, name, value)

    def __replace__(self, **changes: Any) -> Self:
        return self._build(**(self._arguments() | changes))

    # Saves

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        """For each saved value, a list with an entry per instance, in types that JSON has."""
        return {name: [getattr(each, name) for each in instances] for name in cls._fields}

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        """Undo `_export`, touching no world. Bad values raise ValueError or TypeError."""
        rows = zip(*values.values(), strict=True)
        return [cls._build(**dict(zip(values, row, strict=True))) for row in rows]

    # What the store calls

    @classmethod
    def _lacks(cls, kinds: Collection[type["Component"]]) -> str | None:
        """What an entity with these components still needs for this one to work."""
        return None

    def _refusal(self, store: "Store", entity: int) -> str | None:
        """Why the entity cannot have this. Every tick raises it, until the game fixes it.

        Asked only of an instance that is already in use, or that has `_references`.
        """
        return None

    def _attach(self, store: "Store", row: int) -> None:
        self._write(store, row)

    @classmethod
    def _attach_plain(cls, store: "Store", batch: dict[int, Self]) -> Iterable[int]:
        """A short cut for the commonest types: `Store.attach` for many rows, in one loop.

        The rows are new, unless this is an order. Returns those that it leaves to the store.
        """
        return batch

    def _write(self, store: "Store", row: int) -> None:
        """Copy the settings to a row."""

    def _detach(self, store: "Store", row: int) -> None:
        """Keep the last values, and undo what `_attach` did. `store.held[row]` is still whole.

        After an interrupt, this or `_attach` may be called a second time.
        """

    def _retire(self, store: "Store", row: int) -> None:
        """`_detach`, for a row that is about to be erased. By default it is just that."""

    def _note_throttle(self, store: "Store", row: int) -> None:
        """The entity has gained a Throttle, or lost it."""

    def _check_change(self, name: str, value: Any) -> None:
        """Raise if a setting, good in itself, conflicts with another."""

    # Owners

    def _owners(self) -> Iterator[tuple["Store", int]]:
        if self._store is not None:
            yield self._store, self._row
            yield from self._others or ()

    def _publish(self) -> None:
        for store, row in self._owners():
            self._write(store, row)
            store.revision += 1

    def _set_owner(self, store: "Store", row: int, owns: bool) -> None:
        owners = dict.fromkeys(self._owners()) | {(store, row): None}
        if not owns:
            del owners[store, row]
        self._store, self._row = first = next(iter(owners), (None, row))
        self._others = {each: None for each in owners if each != first} or None

    def _share(self, store: "Store", row: int) -> None:
        if self._others is None:
            self._others = {}
        self._others[store, row] = None

    def _unshare(self, store: "Store", row: int) -> None:
        others = self._others or {}
        if self._store is store and self._row == row:
            (self._store, self._row), _ = others.popitem()
        else:
            del others[store, row]
        self._others = others or None


class Setting(Generic[T]):
    """A checked attribute, kept in the slot `_<name>` and published to the owners' rows."""

    def __init__(self, check: Check[T]) -> None:
        self._check = check

    def __set_name__(self, owner: type[Component], name: str) -> None:
        self._name, self._slot, self._label = name, f"_{name}", f"{owner.__name__}.{name}"

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...
    @overload
    def __get__(self, component: Component, owner: type) -> T: ...
    def __get__(self, component: Component | None, owner: type) -> Any:
        return self if component is None else getattr(component, self._slot)

    def __set__(self, component: Component, value: T) -> None:
        value = self._check(self._label, value)
        component._check_change(self._name, value)
        setattr(component, self._slot, value)
        if component._store is not None:
            component._publish()


def split_entities(values: dict[str, list[Any]], name: str) -> dict[str, list[Any]]:
    """For `_export`: a setting that is a point or an entity is saved as "point" and "entity"."""
    either = values.pop(name)
    values["entity"] = [each if isinstance(each, int) else None for each in either]
    values["point"] = [None if isinstance(each, int) else each for each in either]
    return values


def joined_entities(values: dict[str, list[Any]], name: str) -> dict[str, list[Any]]:
    """The reverse. A save from before the setting existed has neither."""
    values = dict(values)
    if "point" in values:
        either = zip(values.pop("entity"), values.pop("point"), strict=True)
        values[name] = [entity or point for entity, point in either]
    return values
