"""Processor instructions that Python has no way to ask for."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model, typeof_impl
from numba.np.arrayobj import getitem_arraynd_intp

from ecs_movement._kernels.prefetch import prefetch, prefetch_shared
from ecs_movement._kernels.records import RecordType, linked, scratch

_CACHE_LINE = 64


class Call(NamedTuple):
    """A call that numba is compiling, with its arguments' types and values."""

    context: Any
    builder: Any
    kinds: Sequence[Any]
    values: Sequence[Any]


Generator = Callable[[Call], Any]  # It emits code, and returns the result's value if there is one.

replaced: set[Any] = set()  # The functions whose Python bodies no kernel runs.


def instruction(
    function: Any, result_type: Callable[..., Any], *shapes: tuple[Any, ...]
) -> Callable[[Generator], Generator]:
    """In a kernel, replace each call of `function` by the code that the decorated one generates.

    `shapes` are the types of argument that it is for; by default any.
    """

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, kinds: tuple[Any, ...], _: Any) -> Any:
            result = result_type(*kinds)
            return result and signature(result, *kinds)

    def register(generate: Generator) -> Generator:
        def lower(context: Any, builder: Any, typed: Any, values: Any) -> Any:
            result = generate(Call(context, builder, typed.args, values))
            return context.get_dummy_value() if result is None else result

        replaced.add(function)
        infer_global(function, types.Function(Template))
        for shape in shapes or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *shape)(lower)
        return generate

    return register


def address_of(call: Call, place: int, index: Any, checked: bool = True) -> Any:
    """Of an item of the array that is one of the arguments. A negative index is out of bounds."""
    context, builder, kind = call.context, call.builder, call.kinds[place]
    array = context.make_array(kind)(context, builder, call.values[place])
    checked = checked and context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, kind, array, [index], boundscheck=checked)


def _prefetch(to_write: int, call: Call) -> None:
    builder, byte, word = call.builder, ir.IntType(8).as_pointer(), ir.IntType(32)
    size = call.context.get_abi_sizeof(call.context.get_data_type(call.kinds[0].dtype))
    row = call.context.cast(builder, call.values[1], call.kinds[1], types.int64)
    first = builder.bitcast(address_of(call, 0, row, checked=False), byte)
    kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
    for offset in {*range(0, size, _CACHE_LINE), size - 8 if size > 8 else 0}:
        builder.call(hint, [builder.gep(first, [word(offset)]), word(to_write), word(3), word(1)])


instruction(prefetch, lambda *_: types.none)(partial(_prefetch, 1))
instruction(prefetch_shared, lambda *_: types.none)(partial(_prefetch, 0))


@typeof_impl.register(RecordType)  # type: ignore[untyped-decorator]
def _type_of_record_class(record: Any, context: Any) -> Any:
    return typeof_impl(record.dtype, context)


@instruction(scratch, lambda record: record.dtype)
def _scratch(call: Call) -> Any:
    with call.builder.goto_entry_block():
        address = call.builder.alloca(call.context.get_data_type(call.kinds[0].dtype))
    address.align = 32
    return address


class _LinkedType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, table: Any) -> None:
        self.parts = types.Tuple([table, types.CPointer(types.int64)])  # And the row to come.
        super().__init__(f"Linked({table})", types.int64)


@register_model(_LinkedType)
class _LinkedModel(models.TupleModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LinkedType) -> None:
        super().__init__(manager, kind.parts)


@instruction(linked, lambda table, _: _LinkedType(table))
def _linked(call: Call) -> Any:
    first = call.context.cast(call.builder, call.values[1], call.kinds[1], types.int64)
    parts = call.values[0], cgutils.alloca_once_value(call.builder, first)
    return call.context.make_tuple(call.builder, _LinkedType(call.kinds[0]).parts, parts)


@lower_builtin("iternext", _LinkedType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_linked(context: Any, builder: Any, typed: Any, values: Any, result: Any) -> None:
    kinds, parts = typed.args[0].parts, cgutils.unpack_tuple(builder, values[0], 2)
    row, record = builder.load(parts[1]), kinds[0].dtype
    result.set_valid(goes_on := builder.icmp_signed(">=", row, row.type(0)))
    with builder.if_then(goes_on):
        address = address_of(Call(context, builder, kinds, parts), 0, row)
        after = context.get_getattr(record, "next")(context, builder, record, address, "next")
        builder.store(context.cast(builder, after, record.typeof("next"), types.int64), parts[1])
        result.yield_(row)


@lower_builtin(operator.getitem, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, typed: Any, values: Any) -> Any:
    """A kernel never counts a table's rows from the end, and allowing for it costs each lookup."""
    kind = typed.args[0]
    if context.enable_nrt or kind.ndim != 1 or not isinstance(kind.dtype, types.Record):
        return getitem_arraynd_intp(context, builder, typed, values)
    row = context.cast(builder, values[1], typed.args[1], types.int64)
    return address_of(Call(context, builder, typed.args, values), 0, row)
