"""What a kernel takes and returns, read from its annotations.

The JIT, the wheel's build and the wheel's calls into machine code all go by these layouts.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np

from ecs_movement._kernels.records import Rows

# wheelbuild/module.c has the same kinds, and reads a Layout's fields by position.
NONE, FLOAT, INT, BOOL, ARRAY, TUPLE = range(6)

_SCALARS = {None: NONE, float: FLOAT, int: INT, bool: BOOL}


class Layout(NamedTuple):
    kind: int
    name: str  # For error messages.
    element: Any = None  # An array's dtype, or a tuple's class.
    dimensions: int = 0
    parts: tuple["Layout", ...] = ()
    narrow_element: Any = None  # A dtype that an array may have instead. The call widens it.


def signature_of(function: Callable[..., Any]) -> tuple[Layout, Layout]:
    """The layout of all the arguments, as one tuple, and that of the result."""
    name, code, hints = name_of(function), function.__code__, function.__annotations__
    try:
        parts = [_layout(hints[each], each) for each in code.co_varnames[: code.co_argcount]]
        result = _layout(hints["return"], "result")
    except KeyError as error:
        raise TypeError(f"kernel {name} needs an annotation for {error}") from None
    except TypeError as error:
        raise TypeError(f"kernel {name}: {error}") from None
    if has_array(result):
        raise TypeError(f"kernel {name} cannot return an array: let it fill one of its arguments")
    return Layout(TUPLE, name, tuple, parts=tuple(parts)), result


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def has_array(layout: Layout) -> bool:
    return layout.kind == ARRAY or any(map(has_array, layout.parts))


def _array(name: str, element: np.dtype[Any], dimensions: int) -> Layout:
    """numpy's own indices serve as int64 everywhere, though in a browser they have 32 bits."""
    narrow = np.dtype(np.intp) if element == np.int64 else element
    return Layout(ARRAY, name, element, dimensions, narrow_element=narrow)


@cache
def _layout(hint: Any, name: str) -> Layout:
    origin, details = get_origin(hint), get_args(hint)
    if hint in _SCALARS:
        return Layout(_SCALARS[hint], name)
    if origin is Rows:
        return _array(name, details[0].dtype, 1)
    if origin is Annotated and len(details) == 3:
        return _array(name, np.dtype(details[1]), details[2])
    if origin is Annotated:
        return _layout(details[0], name)
    if origin is tuple:
        return Layout(TUPLE, name, tuple, parts=tuple(_layout(each, name) for each in details))
    if hasattr(hint, "_fields"):
        fields = (_layout(hint.__annotations__[each], f"{name}.{each}") for each in hint._fields)
        return Layout(TUPLE, name, hint, parts=tuple(fields))
    raise TypeError(f"{name} must be a number, an array or a tuple of those, not {hint!r}")
