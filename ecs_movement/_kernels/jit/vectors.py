"""The instructions for `_kernels/lanes.py`. Lanes are an array of LLVM's vectors, of four each.

An edit here recompiles only the kernels that use lanes, so nothing here may apply to any other.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, models, register_model

from ecs_movement._kernels import lanes
from ecs_movement._kernels.jit.intrinsics import Call, address_of, instruction

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Lanes({element}, {width})")


class RowLanesType(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any, width: int) -> None:
        self.record, self.width = record, width
        super().__init__(f"RowLanes({record}, {width})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(kind.element).get_value_type(), 4)
        super().__init__(manager, kind, ir.ArrayType(vector, kind.width // 4))


@register_model(RowLanesType)
class _RowLanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: RowLanesType) -> None:
        pointer = manager.lookup(kind.record).get_value_type()
        super().__init__(manager, kind, ir.ArrayType(pointer, kind.width))


def _element(*kinds: Any) -> Any:
    """The type of number that holds them all."""
    elements = [getattr(kind, "element", kind) for kind in kinds]
    if any(isinstance(element, types.Float) for element in elements):
        return types.float64
    return types.boolean if all(isinstance(e, types.Boolean) for e in elements) else types.int64


def _width(*kinds: Any) -> int:
    return max(kind.width if isinstance(kind, LanesType) else 0 for kind in kinds)


def _type(element: Any, width: int) -> Any:
    return LanesType(element, width) if width else element


def _vector(builder: Any, numbers: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(numbers[0].type, 4), ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INT32(lane))
    return vector


def _parts(call: Call, place: int, element: Any, width: int) -> list[Any]:
    """An argument as vectors. With no width, it is one plain number."""
    kind, value = call.kinds[place], call.values[place]
    if isinstance(kind, LanesType):
        if kind != LanesType(element, width):
            raise TypeError(f"{kind} cannot be mixed with {LanesType(element, width)}")
        return list(cgutils.unpack_tuple(call.builder, value))
    value = call.context.cast(call.builder, value, kind, element)
    return [_vector(call.builder, [value] * 4)] * (width // 4) if width else [value]


def _joined(builder: Any, parts: list[Any]) -> Any:
    is_vector = isinstance(parts[0].type, ir.VectorType)
    return cgutils.pack_array(builder, parts) if is_vector else parts[0]


def _llvm_function(name: str, builder: Any, *values: Any) -> Any:
    kind = values[0].type
    name = f"llvm.{name}.{'v4f64' if isinstance(kind, ir.VectorType) else 'f64'}"
    signature = ir.FunctionType(kind, [kind] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _compare(symbol: str, builder: Any, a: Any, b: Any) -> Any:
    if isinstance(getattr(a.type, "element", a.type), ir.IntType):
        return builder.icmp_signed(symbol, a, b)
    return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, a, b)


def _extreme(symbol: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(symbol, builder, b, a), b, a)


def _whole_part(builder: Any, vector: Any) -> Any:
    """By way of integers, as x86 without AVX has no instruction to round."""
    return builder.sitofp(builder.fptosi(vector, ir.VectorType(_INT32, 4)), vector.type)


def _by_lane(function: Any, emit: Callable[..., Any], count: int = 2, result: Any = None) -> None:
    """`emit` takes the builder and a vector for each argument."""
    is_ours = function.__module__ == lanes.__name__  # Python's own keep their plain meaning.

    def result_type(*kinds: Any) -> Any:
        width = _width(*kinds)
        return _type(result or _element(*kinds), width) if width or is_ours else None

    def generate(call: Call) -> Any:
        element, width = _element(*call.kinds), _width(*call.kinds)
        parts = zip(*(_parts(call, place, element, width) for place in range(count)), strict=True)
        return _joined(call.builder, [emit(call.builder, *each) for each in parts])

    mixed = [(LanesType, kind) for kind in (types.Number, types.Boolean) if count == 2]
    shapes = [] if is_ours else [(LanesType,) * count, *mixed, *(each[::-1] for each in mixed)]
    instruction(function, result_type, *shapes)(generate)


for _name, _method in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _by_lane(getattr(operator, _name), getattr(ir.IRBuilder, _method))
for _name, _sign in (
    ("lt", "<"),
    ("le", "<="),
    ("gt", ">"),
    ("ge", ">="),
    ("eq", "=="),
    ("ne", "!="),
):
    _by_lane(getattr(operator, _name), partial(_compare, _sign), 2, types.boolean)
_by_lane(operator.and_, ir.IRBuilder.and_)
_by_lane(operator.or_, ir.IRBuilder.or_)
_by_lane(operator.invert, ir.IRBuilder.not_, 1)
_by_lane(operator.neg, ir.IRBuilder.fneg, 1)
_by_lane(abs, partial(_llvm_function, "fabs"), 1)
_by_lane(lanes.root, partial(_llvm_function, "sqrt"), 1)
_by_lane(lanes.with_sign, partial(_llvm_function, "copysign"))
_by_lane(lanes.lesser, partial(_extreme, "<"))
_by_lane(lanes.greater, partial(_extreme, ">"))
_by_lane(lanes.whole_part, _whole_part, 1)


@instruction(lanes.where, lambda *kinds: _type(_element(*kinds[1:]), _width(*kinds)))
def _where(call: Call) -> Any:
    element, width = _element(*call.kinds[1:]), _width(*call.kinds)
    choices = (_parts(call, place, element, width) for place in (1, 2))
    parts = zip(_parts(call, 0, types.boolean, width), *choices, strict=True)
    return _joined(call.builder, [call.builder.select(*each) for each in parts])


@instruction(lanes.lanes, lambda *kinds: LanesType(_element(*kinds), len(kinds)))
def _lanes(call: Call) -> Any:
    element, places = _element(*call.kinds), range(len(call.kinds))
    numbers = [_parts(call, place, element, 0)[0] for place in places]
    return _joined(
        call.builder, [_vector(call.builder, numbers[at : at + 4]) for at in places[::4]]
    )


@instruction(lanes.lane_numbers, lambda like: LanesType(types.int64, like.width))
def _lane_numbers(call: Call) -> Any:
    numbers = [_INT64(lane) for lane in range(call.kinds[0].width)]
    return _lanes(call._replace(kinds=[types.int64] * len(numbers), values=numbers))


@instruction(
    operator.getitem,
    lambda kind, _: kind.element if _width(kind) else None,
    (LanesType, types.Integer),
)
def _lane(call: Call) -> Any:
    builder, (value, lane) = call.builder, call.values
    first, *others = cgutils.unpack_tuple(builder, value)
    for number, part in enumerate(others, 1):
        first = builder.select(builder.icmp_signed(">=", lane, lane.type(4 * number)), part, first)
    return builder.extract_element(first, builder.and_(lane, lane.type(3)))


def _extreme_lane(symbol: str, call: Call) -> Any:
    builder, better = call.builder, partial(_extreme, symbol, call.builder)
    best = reduce(better, cgutils.unpack_tuple(builder, call.values[0]))
    for order in (2, 3, 0, 1), (1, 0, 3, 2):
        best = better(best, builder.shuffle_vector(best, best, ir.VectorType(_INT32, 4)(order)))
    return builder.extract_element(best, _INT32(0))


instruction(lanes.least_of, lambda _: types.float64)(partial(_extreme_lane, "<"))
instruction(lanes.most_of, lambda _: types.float64)(partial(_extreme_lane, ">"))


@instruction(lanes.bits_of, lambda _: types.int64)
def _bits_of(call: Call) -> Any:
    builder, bits = call.builder, _INT64(0)
    for number, part in enumerate(cgutils.unpack_tuple(builder, call.values[0])):
        four = builder.zext(builder.bitcast(part, ir.IntType(4)), _INT64)
        bits = builder.or_(bits, builder.shl(four, _INT64(4 * number)))
    return bits


@instruction(lanes.lowest_bit, lambda _: types.int64)
def _lowest_bit(call: Call) -> Any:
    return call.builder.cttz(call.values[0], cgutils.true_bit)


def _vector_addresses(call: Call, grouped: bool) -> list[Any]:
    """In the column that is the first argument: of the group that is the second, or of all."""
    builder, groups = call.builder, [_INT64(each) for each in range(call.kinds[0].nitems // 4)]
    pointer = ir.VectorType(ir.DoubleType(), 4).as_pointer()
    return [
        builder.bitcast(address_of(call, 0, builder.mul(group, _INT64(4))), pointer)
        for group in (call.values[1:2] if grouped else groups)
    ]


def _load(grouped: bool, call: Call) -> Any:
    addresses = _vector_addresses(call, grouped)
    return _joined(call.builder, [call.builder.load(each, align=8) for each in addresses])


def _put(grouped: bool, call: Call) -> None:
    addresses = _vector_addresses(call, grouped)
    parts = _parts(call, -1, types.float64, 4 * len(addresses))
    for part, address in zip(parts, addresses, strict=True):
        call.builder.store(part, address, align=8)


instruction(lanes.load, lambda column: LanesType(types.float64, column.nitems))(
    partial(_load, False)
)
instruction(lanes.load_four, lambda *_: LanesType(types.float64, 4))(partial(_load, True))
instruction(lanes.put, lambda *_: types.none)(partial(_put, False))
instruction(lanes.put_four, lambda *_: types.none)(partial(_put, True))


def _row_count(rows: Any) -> int:
    return len(rows) if isinstance(rows, types.BaseTuple) else int(rows.nitems)


@instruction(lanes.RowLanes, lambda table, rows: RowLanesType(table.dtype, _row_count(rows)))
def _row_lanes(call: Call) -> Any:
    builder, kind = call.builder, call.kinds[1]
    if isinstance(kind, types.BaseTuple):
        rows = cgutils.unpack_tuple(builder, call.values[1])
    else:
        rows = [builder.load(address_of(call, 1, _INT64(lane))) for lane in range(kind.nitems)]
    return cgutils.pack_array(builder, [address_of(call, 0, row) for row in rows])


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RowLanesType

    def generic_resolve(self, kind: RowLanesType, field: str) -> LanesType:
        return LanesType(_element(kind.record.typeof(field)), kind.width)


@lower_getattr_generic(RowLanesType)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, kind: RowLanesType, value: Any, field: str) -> Any:
    read, records = context.get_getattr(kind.record, field), cgutils.unpack_tuple(builder, value)
    values = [read(context, builder, kind.record, record, field) for record in records]
    return _lanes(Call(context, builder, [kind.record.typeof(field)] * kind.width, values))
