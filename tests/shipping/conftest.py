"""An editable install has the JIT, and any other has machine code. Each has tests of its own."""

from importlib.util import find_spec

IS_WHEEL = find_spec("ecs_movement._kernels._native") is not None

collect_ignore = ["test_jit.py", "test_wheelbuild.py"] if IS_WHEEL else ["test_wheel.py"]
