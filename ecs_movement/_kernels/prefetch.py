"""Asks for memory early. Bodies go by place, so a processor cannot foresee their rows."""

from typing import Any

from ecs_movement._kernels.records import Floats, Rows

AHEAD = 4  # How many places ahead to ask for a row,
FAR_AHEAD = 300  # and for an agent, which a neighbour in the next row of cells reads first.
NEXT = 12  # Rows ahead, in a pass that goes by row through more tables than a processor follows.


def prefetch(rows: Rows[Any] | Floats, row: int) -> None:
    """Start to bring a row into the cache. Only a hint: it changes no result, and cannot fault.

    Plain Python has nothing to do. `jit/intrinsics.py` has the instructions for kernels.
    """
