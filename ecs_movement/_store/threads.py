"""Spreads a kernel over the cores.

Kernels release the GIL, so plain threads do. numba's `prange` would need numba at run time, and
its default thread pools are unsafe after a fork or beside a game's own threads.
"""

import os
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any

from ecs_movement._store.checks import MovementWarning, refusal
from ecs_movement._store.records import Ints


def thread_count() -> int:
    wanted = os.environ.get("NUMBA_NUM_THREADS", "").strip()
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    if wanted:
        message = refusal("NUMBA_NUM_THREADS", "a whole number above 0", wanted)
        warnings.warn(f"{message}: using every core", MovementWarning, stacklevel=1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


_THREADS = thread_count()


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
    unclaimed, jobs = deque(others), []
    try:
        with suppress(RuntimeError):  # The pool closes when the main thread returns.
            for _ in others:
                jobs.append(_pool().submit(_work_through, unclaimed, kernel, arguments))
        kernel(*own, *arguments)
        _work_through(unclaimed, kernel, arguments)  # The other cores may be busy.
        for job in jobs:
            if not job.cancel():
                job.result()
    except BaseException:
        unclaimed.clear()
        wait(jobs)  # Ctrl-C must not leave a thread writing to the columns.
        raise


def spread_rows(kernel: Callable[..., None], rows: Ints, grain: int, *arguments: Any) -> None:
    """`spread`, for a `kernel(rows, *arguments)` that treats each row by itself."""
    if len(rows) < 2 * grain:
        kernel(rows, *arguments)
    else:
        spread(lambda start, stop: kernel(rows[start:stop], *arguments), len(rows), grain)


def _work_through(
    spans: deque[tuple[int, int]], kernel: Callable[..., None], arguments: tuple[Any, ...]
) -> None:
    while True:
        try:
            span = spans.popleft()
        except IndexError:
            return
        kernel(*span, *arguments)
