"""Bodies are visited by place, so their rows come in no order that a processor can foresee."""

from typing import Any

from ecs_movement._store.records import Rows

AHEAD = 4  # How many places ahead to ask for a row.


def prefetch(rows: Rows[Any], row: int) -> None:
    """Start to bring a row into the cache. Only a hint: it changes no result, and cannot fault.

    Plain Python has nothing to do. `jit/intrinsics.py` has the instructions for kernels.
    """
