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
    """Start to bring a row into this core's cache, and out of any other's, ready to be written.

    Threads share out some loops by row and others by position, so rows keep changing hands. To read
    one first and then write it would take two trips, which is slow between distant cores.

    It is only a hint: it changes no result, and cannot fault.
    Plain Python has nothing to do. `jit/intrinsics.py` has the instructions for kernels.
    """


def prefetch_shared(rows: Rows[Any] | Floats, row: int) -> None:
    """`prefetch`, for a row that is only read, so that other cores keep their copies."""
