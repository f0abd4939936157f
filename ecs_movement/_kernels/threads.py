"""Spreads a kernel over the cores.

Kernels release the GIL, so plain threads do. numba's `prange` would need numba at run time, and
its default thread pools are unsafe after a fork or beside a game's own threads. A wheel hands out
the work in machine code (`wheelbuild/workers.h`), and a checkout through Python.
"""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from ecs_movement._errors import MovementWarning, refusal
from ecs_movement._kernels.compiled import machine_code
from ecs_movement._kernels.records import Ints

Result = TypeVar("Result", None, bool, int, float)

_LEAST_GRAINS = 2 if machine_code else 10  # A hand-over through Python takes far longer.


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


@cache
def _start_worker(number: int) -> None:
    starter = threading.get_native_id()

    def serve() -> None:
        # Under gevent it is no real thread, and must not block.
        if threading.get_native_id() != starter:
            machine_code.serve(number)

    with suppress(RuntimeError):  # None can start once Python has begun to shut down.
        threading.Thread(target=serve, name="ecs_movement", daemon=True).start()


def _forget_threads() -> None:
    _pool.cache_clear()
    _start_worker.cache_clear()
    if machine_code:
        machine_code.forget_workers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def spread(kernel: Callable[..., Result], count: int, grain: int, *arguments: Any) -> Result:
    """Call `kernel(start, stop, *arguments)` over `range(count)`, and return the greatest result.

    `grain` is how many items are worth a thread: about 30 microseconds of work. No item may read
    what another writes, so that the thread count changes nothing. No result may be negative.
    """
    if count < _LEAST_GRAINS * grain or _THREADS == 1:
        return kernel(0, count, *arguments)
    if machine_code:
        return _share_natively(kernel, count, grain, 0, count, *arguments)
    result: Result = _share(lambda start, stop: kernel(start, stop, *arguments), count, grain)
    return result


def spread_rows(kernel: Callable[..., Result], rows: Ints, grain: int, *arguments: Any) -> Result:
    """`spread`, for a `kernel(rows, *arguments)` that treats each row by itself."""
    if len(rows) < _LEAST_GRAINS * grain or _THREADS == 1:
        return kernel(rows, *arguments)
    if machine_code:
        return _share_natively(kernel, len(rows), grain, rows, *arguments)
    result: Result = _share(
        lambda start, stop: kernel(rows[start:stop], *arguments), len(rows), grain
    )
    return result


def _share_natively(
    kernel: Callable[..., Result], count: int, grain: int, *arguments: Any
) -> Result:
    threads = min(_THREADS, count // grain, machine_code.MOST_THREADS)
    for number in range(1, threads):
        _start_worker(number)
    result: Result = machine_code.share(kernel, threads, grain // 4 + 1, *arguments)
    return result


def _share(work: Callable[[int, int], Any], count: int, grain: int) -> Any:
    parts = min(_THREADS, 2 * count // (_LEAST_GRAINS * grain))
    own, *others = pairwise(count * part // parts for part in range(parts + 1))
    unclaimed, jobs, results = deque(others), [], []

    def work_through() -> None:
        while span := _claim(unclaimed):
            results.append(work(*span))

    try:
        with suppress(RuntimeError):  # The pool closes when the main thread returns.
            for _ in others:
                jobs.append(_pool().submit(work_through))
        results.append(work(*own))
        work_through()  # The other cores may be busy.
        for job in jobs:
            if not job.cancel():
                job.result()
    except BaseException:
        unclaimed.clear()
        wait(jobs)  # Ctrl-C must not leave a thread writing to the columns.
        raise
    return None if results[0] is None else max(results)


def _claim(spans: deque[tuple[int, int]]) -> tuple[int, int] | None:
    try:
        return spans.popleft()
    except IndexError:
        return None
