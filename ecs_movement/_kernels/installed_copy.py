"""Lets a clone run after a plain `pip install .`.

A Python that starts in the clone imports the clone, not the installed copy. The clone has no
machine code, and that install brought no numba. So it uses the installed copy's machine code.
"""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_REMEDY = "In the clone, run `pip install .`, or `pip install -e .` to work on the library."


def folder_with_machine_code() -> str:
    """Raises ImportError unless a copy is installed that was built from this very source."""
    for entry in sys.path:
        copy = Path(entry, _PACKAGE.name)
        if any(copy.glob("_kernels/_native.*")):
            break
    else:
        raise ImportError(f"{_PACKAGE} has no machine code, and numba is not installed. {_REMEDY}")
    for installed in copy.rglob("*.py"):
        own = _PACKAGE / installed.relative_to(copy)
        if not own.is_file() or own.read_bytes() != installed.read_bytes():
            raise ImportError(f"{own} has changed since the library was installed. {_REMEDY}")
    return str(copy / "_kernels")
