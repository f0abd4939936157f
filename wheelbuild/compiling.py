"""Compiles every kernel for some targets, with a process for each core."""

import gc
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby, repeat
from typing import NamedTuple

from wheelbuild.targets import Target

# numba optimises for no processor in particular, and leaves vector code to `machine_code.py`.
_NUMBA_SETTINGS = {"NUMBA_CPU_NAME": "generic", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_OPT": "1"}


class CompiledKernel(NamedTuple):
    name: str
    words: int
    objects: dict[tuple[Target, str], bytes]  # For each target and variant.


def symbol_of(name: str, variant: str) -> str:
    return f"{name.replace('.', '__')}__{variant}"


def compile_kernels(targets: list[Target]) -> list[CompiledKernel]:
    """NUMBA_NUM_THREADS caps the processes. numba's other variables have no say in a wheel."""
    for variable in [name for name in os.environ if name.startswith("NUMBA_")]:
        if variable != "NUMBA_NUM_THREADS":
            del os.environ[variable]
    os.environ.update(_NUMBA_SETTINGS)
    # Only now, since numba reads its variables on import.
    from ecs_movement._kernels.threads import thread_count
    from wheelbuild.entry_points import all_kernels

    # The kernels of one subpackage share their helpers, which a process compiles only once.
    groups = [list(names) for _, names in groupby(all_kernels(), lambda name: name.split(".")[1])]
    groups.sort(key=len, reverse=True)
    processes = min(thread_count(), len(groups))
    # The rest go one at a time, so that all the processes finish together.
    groups[processes:] = [[name] for group in sorted(groups[processes:]) for name in group]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        compiled = pool.map(_compile_group, groups, repeat(targets))
        return [kernel for group in compiled for kernel in group]


def _compile_group(names: list[str], targets: list[Target]) -> list[CompiledKernel]:
    gc.set_threshold(200_000)  # numba makes millions of objects, and keeps most.
    return [compile_kernel(name, targets) for name in names]


def compile_kernel(name: str, targets: list[Target]) -> CompiledKernel:
    from wheelbuild.entry_points import ENTRY_NAME, all_kernels, entry_point_ir
    from wheelbuild.machine_code import object_file

    ir, words = entry_point_ir(all_kernels()[name])
    try:
        objects = {
            (target, processor.variant): object_file(
                ir, ENTRY_NAME, symbol_of(name, processor.variant), target, processor
            )
            for target in targets
            for processor in target.processors
        }
    except ValueError as error:
        raise ValueError(f"kernel {name}: {error}") from None
    return CompiledKernel(name, words, objects)
