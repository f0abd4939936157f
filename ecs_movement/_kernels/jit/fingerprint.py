"""A digest of all that goes into a kernel's machine code, and of nothing else.

It starts at the kernel's bytecode, and follows each global, default and closure to the helpers,
constants and record layouts that numba will freeze into it. It reads the objects in memory, so a
file that is edited while a program runs cannot mislead it. A kind of value that it does not know
is an error, since to pass over one would let stale code run.
"""

import hashlib
from enum import Enum
from functools import cache
from types import CodeType, EllipsisType, FunctionType, NoneType
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._kernels import lanes
from ecs_movement._kernels.jit.bytecode import read_code
from ecs_movement._kernels.jit.intrinsics import replaced
from ecs_movement._kernels.jit.own_source import JitDigests
from ecs_movement._kernels.layouts import name_of, signature_of
from ecs_movement._kernels.records import RecordType

_LITERALS = {NoneType, EllipsisType, bool, int, float, complex, str, bytes, slice, range}
# numba has its own code for their functions and classes, so the name and the release say it all.
_BUILT_INTO_NUMBA = {"builtins", "math", "_operator", "numpy", "numba"}


class _Summary(NamedTuple):
    """Of one function, without the insides of those that it calls."""

    digest: str
    callees: list[Any]  # Their dispatchers.
    uses_lanes: bool


class Fingerprints:
    """Reads each function once, as numba compiles each helper once."""

    def __init__(self) -> None:
        self._summaries: dict[Any, _Summary] = {}
        self._has_seen_a_change = False

    def of(self, kernel: Any, jit: JitDigests) -> str:
        """`kernel` is a dispatcher. Raises TypeError if it reaches a value of an unknown kind."""
        reached = self._reached_from(kernel)
        summaries = [self._summaries[each] for each in reached]
        parts = [jit.common, _Reader(kernel).describe(signature_of(kernel.py_func)[0])]
        parts += [f"{each.digest} {[reached[c] for c in each.callees]}" for each in summaries]
        if any(each.uses_lanes for each in summaries):
            parts.append(jit.lanes)
        return _digest(parts)

    def still_hold(self, kernel: Any) -> bool:
        """False once a program has rebound a global that was read, as a test's patch does.

        It stays False, because a helper that was compiled meanwhile keeps the patched value.
        """
        if any(self._summaries[each] != _summary(each) for each in self._reached_from(kernel)):
            self._has_seen_a_change = True
        return not self._has_seen_a_change

    def _reached_from(self, kernel: Any) -> dict[Any, int]:
        """The dispatchers, numbered in the order in which they are met."""
        reached: dict[Any, int] = {}
        pending = [kernel]
        while pending:
            if (each := pending.pop()) not in reached:
                reached[each] = len(reached)
                if each not in self._summaries:
                    self._summaries[each] = _summary(each)
                pending += self._summaries[each].callees
        return reached


def _summary(dispatcher: Any) -> _Summary:
    reader, function = _Reader(dispatcher), dispatcher.py_func
    inputs = (
        name_of(function),  # It names the machine code's symbol, and two must not clash.
        dispatcher.targetoptions,
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        tuple(cell.cell_contents for cell in function.__closure__ or ()),
    )
    return _Summary(_digest(list(map(reader.describe, inputs))), reader.callees, reader.uses_lanes)


class _Reader:
    """Turns the values that one function uses into text, and notes what it calls."""

    def __init__(self, dispatcher: Any) -> None:
        self.function: FunctionType = dispatcher.py_func
        self.callees: list[Any] = []
        self.uses_lanes = False

    def describe(self, value: Any) -> str:
        if type(value) in _LITERALS:
            return repr(value)
        if isinstance(value, Enum):
            return f"{self.describe(type(value))}({self.describe(value.value)})"
        if isinstance(value, tuple):
            return f"{self.describe(type(value))}({', '.join(map(self.describe, value))})"
        if isinstance(value, frozenset):  # Python makes one of `x in {1, 2}`.
            return repr(sorted(map(self.describe, value)))
        if isinstance(value, dict):
            return f"dict{self.describe(tuple(value.items()))}"
        if isinstance(value, np.dtype):
            return _layout_of(value)
        if isinstance(value, np.ndarray | np.generic):
            contents = hashlib.sha256(value.tobytes()).hexdigest()
            return f"array({_layout_of(value.dtype)}, {value.shape}, {value.strides}, {contents})"
        if isinstance(value, CodeType):
            steps, values = read_code(value, self.function)
            return f"code({steps}, {self.describe(tuple(values))})"
        if callable(value) and (text := self._describe_callable(value)):
            return text
        raise TypeError(
            f"{name_of(self.function)} uses {value!r}, whose changes the kernel cache cannot "
            "follow. Mark a function with @helper, and read from a module as `module.NAME`. "
            "Any other kind of value needs a case in _kernels/jit/fingerprint.py"
        )

    def _describe_callable(self, value: Any) -> str | None:
        if isinstance(value, RecordType):
            return f"record({_layout_of(value.dtype)})"  # type: ignore[attr-defined]
        if isinstance(value, FunctionType) and hasattr(value, "_dispatcher"):
            self.callees.append(value._dispatcher)
            return "helper"
        if isinstance(value, np.ufunc):
            return repr(value) if getattr(np, value.__name__, None) is value else None
        if not hasattr(value, "__qualname__"):
            return None
        name = name_of(value)
        if value in replaced:
            self.uses_lanes |= value.__module__ == lanes.__name__
            return name
        if isinstance(value, type) and issubclass(value, Enum):
            members = {key: member.value for key, member in value.__members__.items()}
            return f"{name}({issubclass(value, int)}, {self.describe(members)})"
        if isinstance(value, type) and issubclass(value, tuple) and value is not tuple:
            return name + self.describe(value._fields)  # type: ignore[attr-defined]
        return name if name.partition(".")[0] in _BUILT_INTO_NUMBA else None


@cache
def _layout_of(dtype: np.dtype[Any]) -> str:
    return f"{dtype.descr} {dtype.isalignedstruct}"  # The padding is listed, and so the offsets.


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()
