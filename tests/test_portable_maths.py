"""The simulation calls no maths whose result depends on the platform or on a library's version."""

import ast
from pathlib import Path

import pytest

import ecs_movement as em

PACKAGE = Path(em.__file__).parent
NOT_SIMULATION = ("render", "testing")

# What IEEE 754 defines exactly, or Python builds from such operations in a fixed order.
EXACT_MATH = (
    "ceil copysign degrees fabs floor fmod gcd inf isclose isfinite isinf isnan isqrt nan "
    "nextafter pi prod radians remainder sqrt tau trunc ulp"
)
INEXACT_NUMPY = (
    "acos acosh angle arccos arccosh arcsin arcsinh arctan arctan2 arctanh asin asinh atan atan2 "
    "atanh average cbrt convolve corrcoef correlate cos cosh cov einsum exp exp2 expm1 fft "
    "float_power geomspace hypot inner interp linalg log log10 log1p log2 logaddexp logspace "
    "matmul matvec nanmean nansum polyfit pow power prod random sin sinc sinh tan tanh tensordot "
    "trapezoid vdot vecdot vecmat"
)
ORDER_UNKNOWN = ("argpartition", "dot", "mean", "std", "sum", "var")


def is_exact_power(node):
    """A power of two, or a whole number, written out."""
    base, exponent = ast.unparse(node.left), ast.unparse(node.right)
    whole = exponent.lstrip("-").isdigit()
    return whole and (base in ("2", "2.0") or (base.isdigit() and exponent.isdigit()))


def advice_on(node):
    match node:
        case ast.Attribute(ast.Name("math"), name) if name not in EXACT_MATH.split():
            return "use _kernels/trig.py"
        case ast.Attribute(ast.Name("np"), name) if name in INEXACT_NUMPY.split():
            return "use _kernels/trig.py or _kernels/arithmetic.py"
        case ast.ImportFrom("math" | "numpy" | "cmath" | "random" | "statistics"):
            return "import math or numpy whole, so that each use can be checked"
        case ast.alias("cmath" | "random" | "statistics" | "scipy"):
            return "it differs between releases"
        case ast.BinOp(op=ast.Pow()) if not is_exact_power(node):
            return "use squared() in a kernel, np.square() on an array, or multiply"
        case ast.AugAssign(op=ast.Pow() | ast.MatMult()) | ast.BinOp(op=ast.MatMult()):
            return "multiply it out"
        case ast.Call(ast.Name("pow" | "complex")) | ast.Constant(complex()):
            return "multiply it out"
        case ast.Call(ast.Name("sum")):
            return "use total(), or end the line with '# integers'"
        case ast.Call(ast.Attribute(attr=name)) if name in ORDER_UNKNOWN:
            return "use total() or mean(), or end the line with '# integers'"
        case ast.Call(ast.Attribute(attr="argsort")) if "kind='stable'" not in ast.unparse(node):
            return 'pass kind="stable"'
    return None


def faults_in(source):
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if (advice := advice_on(node)) and not lines[node.end_lineno - 1].endswith("# integers"):
            yield f"{node.lineno}: {ast.unparse(node)}: {advice}"


def test_the_simulation_uses_portable_maths_only():
    faults = [
        f"{path.relative_to(PACKAGE)}:{fault}"
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in NOT_SIMULATION
        for fault in faults_in(path.read_text(encoding="utf-8"))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "line",
    [
        "math.sin(x)",
        "from math import sin",
        "import random",
        "np.arctan2(y, x)",
        "np.linalg.norm(x)",
        "x ** 2",
        "10.0 ** -3",
        "a @ b",
        "sum(xs)",
        "xs.mean(axis=0)",
        "np.argsort(xs)",
    ],
)
def test_the_check_sees_each_kind_of_fault(line):
    assert len(list(faults_in(line))) == 1
