"""Bodies are visited by place, so their rows come in no order that a processor can foresee."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, overload

from ecs_movement._store.records import Rows

AHEAD = 4  # How many places ahead to ask for a row.

_CACHE_LINE = 64


def prefetch(rows: Rows[Any], row: int) -> None:
    """Start to bring a row into the cache. Only a hint: it changes no result, and cannot fault."""


def _instructions(_: Any, rows: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte, word, size = ir.IntType(8).as_pointer(), ir.IntType(32), rows.dtype.size
        data = context.make_array(rows)(context, builder, arguments[0]).data
        first = builder.bitcast(builder.gep(data, [arguments[1]]), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        for offset in (*range(0, size, _CACHE_LINE), size - 1):
            builder.call(hint, [builder.gep(first, [word(offset)]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(rows, types.int64), generate


# The empty function above is what runs with the JIT off. Kernels get the instructions.
_hint = intrinsic(_instructions)
overload(prefetch, strict=False, jit_options={"_nrt": False, "forceinline": True})(
    lambda rows, row: lambda rows, row: _hint(rows, row)
)
