"""An editable install has the JIT, and any other has machine code. Each has tests of its own."""

from importlib.util import find_spec

IS_WHEEL = find_spec("ecs_movement._kernels._native") is not None

_NEED_THE_JIT = ["test_jit.py", "test_kernel_cache.py", "test_wheelbuild.py"]
collect_ignore = _NEED_THE_JIT if IS_WHEEL else ["test_wheel.py"]
