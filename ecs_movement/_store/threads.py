"""Spreads a kernel over the cores.

Kernels release the GIL, so plain threads do. numba's `prange` would double the compile time, and
its default thread pools are unsafe after a fork or beside a game's own threads.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any

import numba

_THREADS: int = numba.config.NUMBA_NUM_THREADS


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_THREADS - 1, thread_name_prefix="ecs_movement")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(kernel: Callable[..., None], count: int, grain: int, *arguments: Any) -> None:
    """Call `kernel(start, stop, *arguments)` over `range(count)`, `grain` or more to a thread.

    No item may read what another writes: then the result is the same for any thread count.
    """
    if count < 2 * grain or _THREADS == 1:
        kernel(0, count, *arguments)
        return
    parts = min(_THREADS, count // grain)
    own, *others = pairwise(count * part // parts for part in range(parts + 1))
    jobs = [_pool().submit(kernel, *span, *arguments) for span in others]
    try:
        kernel(*own, *arguments)
        for job, span in zip(jobs, others, strict=True):
            if job.cancel():  # It has yet to start: its core is busy with something else.
                kernel(*span, *arguments)
            else:
                job.result()
    except BaseException:
        wait(jobs)  # Ctrl-C must not leave a thread writing to the columns.
        raise
