"""Processor instructions that Python has no way to ask for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from ecs_movement._store.prefetch import prefetch

_CACHE_LINE = 64


def _prefetch_instructions(_: Any, rows: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        size = context.get_abi_sizeof(context.get_data_type(rows.dtype))
        data = context.make_array(rows)(context, builder, arguments[0]).data
        first = builder.bitcast(builder.gep(data, [arguments[1]]), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        for offset in (*range(0, size, _CACHE_LINE), size - 1):
            builder.call(hint, [builder.gep(first, [word(offset)]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(rows, types.int64), generate


def register() -> None:
    hint = intrinsic(_prefetch_instructions)
    overload(prefetch, strict=False, jit_options={"_nrt": False, "forceinline": True})(
        lambda rows, row: lambda rows, row: hint(rows, row)
    )
