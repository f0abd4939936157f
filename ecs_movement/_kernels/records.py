"""Records: one declaration serves numpy, numba, the type checker and saves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, TypeVar, cast, get_args

import numpy as np
from numpy.typing import NDArray

# Array annotations. `@kernel` reads the element type and the dimensions from them.
Floats = Annotated[NDArray[np.float64], np.float64, 1]
Points = Annotated[NDArray[np.float64], np.float64, 2]
Ints = Annotated[NDArray[np.int64], np.int64, 1]
IntGrid = Annotated[NDArray[np.int64], np.int64, 2]
ByteGrid = Annotated[NDArray[np.uint8], np.uint8, 2]
Flags = Annotated[NDArray[np.bool_], np.bool_, 1]

# Narrow record fields. Plain `float`, `int` and `bool` are float64, int64 and one byte.
Int8 = Annotated[int, np.int8]
Int32 = Annotated[int, np.int32]

_PLAIN_TYPES = {float: np.float64, int: np.int64, bool: np.bool_}


@dataclass(frozen=True)
class Saved:
    """Marks a field as state that a save keeps, with the range that `load` accepts.

    Other fields are rebuilt from components, or within each tick. Never save a row number or an
    entity id: both change on loading.
    """

    low: float
    high: float
    durable: bool


def saved(low: float = -1e30, high: float = 1e30) -> Any:
    """Declare state that a game can see. Every later release must be able to read it."""
    return Saved(low, high, durable=True)


def cached(low: float = -1e30, high: float = 1e30) -> Any:
    """Declare a solver's state. Another release drops it, so zeros must mean "start afresh"."""
    return Saved(low, high, durable=False)


class RecordType(type):
    """Lets the compiler tell a Record class from any other, for `scratch`."""


class Record(metaclass=RecordType):
    """Declares a table's layout by annotations. A new or freed row is all zeros.

    Kernels pass records by reference, which costs a pointer where a tuple of columns would cost
    a reference count each. A `saved_as` name, and the names of its `saved` fields, are part of
    the save format.
    """

    dtype: ClassVar[np.dtype[Any]]
    fields_type: ClassVar[type]
    saved_fields: ClassVar[dict[str, Saved]]
    by_saved_name: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        layout = []
        for name, hint in cls.__annotations__.items():
            if hasattr(np.record, name):
                raise TypeError(f"{cls.__name__}.{name} would hide behind numpy's own attribute")
            layout.append((name, _PLAIN_TYPES.get(hint) or get_args(hint)[1]))
        # np.record gives attribute access, so kernels also run with the JIT off.
        cls.dtype = np.dtype((np.record, np.dtype(layout, align=True)))
        cls.fields_type = type("Fields", (), {"__slots__": tuple(cls.__annotations__)})
        cls.saved_fields = {k: v for k, v in vars(cls).items() if isinstance(v, Saved)}
        if saved_as is not None:
            Record.by_saved_name[saved_as] = cls


R = TypeVar("R", bound=Record)


class Rows(Generic[R]):
    """The type of a numpy array of records, as a kernel sees it. Never instantiated."""

    def __getitem__(self, row: int) -> R:
        raise NotImplementedError

    def __setitem__(self, row: int, record: R) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError


def new_rows(record: type[R], count: int) -> Rows[R]:
    """Make `count` zeroed records."""
    return cast(Rows[R], np.zeros(count, record.dtype))


def grown(rows: Rows[R], count: int) -> Rows[R]:
    """A longer copy. It goes by bytes, which numpy copies many times faster than records."""
    old = np.asarray(rows)
    new = np.zeros(count, old.dtype)
    new.view(np.uint8)[: old.nbytes] = old.view(np.uint8)
    return cast(Rows[R], new)


def linked(rows: Rows[Any], first: int) -> Iterator[int]:
    """The rows of a list that runs through each record's `next`, and ends with a negative one."""
    while first >= 0:
        row, first = first, rows[first].next
        yield row


def scratch(record: type[R]) -> R:
    """A record on a kernel's stack. It starts with any values, and must not be returned."""
    return new_rows(record, 1)[0]
