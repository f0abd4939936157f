"""Asks the processor for memory before it is needed.

The crowd visits bodies in order of position, so their rows come in an order that it cannot predict.
"""

from typing import Any

from ecs_movement._kernels.records import Floats, Rows

# How many items ahead of a loop to ask for.
AHEAD = 4  # For a body's rows, in a loop by position.
FAR_AHEAD = 300  # For an agent, which is first read as a neighbour, a row of cells before its turn.
NEXT = 12  # In a loop by row, over more tables than the processor's own prefetcher can track.


def prefetch(rows: Rows[Any] | Floats, row: int) -> None:
    """Start to bring a row into the cache. Only a hint: it changes no result, and cannot fault.

    Plain Python has nothing to do. `jit/intrinsics.py` has the instructions for kernels.
    """
