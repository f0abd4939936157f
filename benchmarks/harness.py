"""Timing, shared by all the benchmarks. Each module has a `measure()` that yields Results."""

import gc
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

DT = 1 / 60
CPU_TIME = "BENCHMARK_CPU_TIME"  # A variable, which `run.py --cpu-time` sets.
HEADER = "| Work | Ours | Beside | Ratio | Aim |\n| --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Result:
    """One line of the table. `ours` and `peer` are in `unit`s, and less is better for both."""

    work: str
    ours: float
    peer_name: str
    peer: float
    at_least: float | None = None  # The aim: we are this many times better than the peer,
    at_most: float | None = None  # or cost no more than this many times as much.
    unit: str = "s"

    def line(self) -> str:
        if self.at_least is not None:
            ratio, aim = self.peer / self.ours, f"at least {self.at_least:g}x"
            verdict, met = f"{ratio:.3g}x faster", ratio >= self.at_least
        else:
            ratio = self.ours / self.peer
            aim = "none" if self.at_most is None else f"at most {self.at_most:g}x"
            verdict, met = f"{ratio:.3g}x as much", self.at_most is None or ratio <= self.at_most
        ours, peer = self._shown(self.ours), self._shown(self.peer)
        aim += "" if met else ": **missed**"
        return f"| {self.work} | {ours} | {self.peer_name}: {peer} | {verdict} | {aim} |"

    def _shown(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:.4g} {self.unit}".strip()
        scales = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")]
        scale, name = next((each for each in scales if value >= each[0]), (1e-9, "ns"))
        return f"{value / scale:.3g} {name}"


def cpu_time() -> float:
    if sys.platform != "emscripten":
        return time.process_time()
    import js

    used = js.process.cpuUsage()  # There, Python's own goes by the wall.
    return (used.user + used.system) / 1e6


clock = cpu_time if os.environ.get(CPU_TIME) else time.perf_counter


def seconds(work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


def race(*entrants: Callable[[], float], rounds: int = 15) -> list[float]:
    """The median of what each entrant returns. They take turns, so that noise hits all alike."""
    gc.collect()
    laps = [[entrant() for entrant in entrants] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*laps, strict=True)]


def report(results: Iterable[Result]) -> None:
    print(HEADER)
    for result in results:
        print(result.line(), flush=True)
