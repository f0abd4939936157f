"""Runs one scene, in an esper world of its own."""

import itertools
import statistics
import time
from collections import Counter, deque
from typing import Self

import esper

import ecs_movement as em

from .scene import Scene

_EVENTS = ("ARRIVED", "WAYPOINT", "PASSED", "FAILED", "LEADER_LOST")
_numbers = itertools.count(1)


class Playback:
    """Switches to a new world and builds the scene there. `close` deletes the world."""

    def __init__(self, kind: type[Scene]) -> None:
        self._home, self._world = esper.current_world, f"demo {next(_numbers)}"
        esper.switch_world(self._world)
        em.add_systems()
        self.scene = kind()
        esper.add_processor(self.scene, priority=1)
        self.step = em.FixedStep(60, max_catch_up=0.1)
        self.events: Counter[str] = Counter()
        self._tick_times: deque[float] = deque(maxlen=120)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        esper.switch_world(self._home)
        esper.delete_world(self._world)

    def advance(self, dt: float) -> None:
        """One frame."""
        start = time.perf_counter()
        ticks = self.step.advance(dt)
        if ticks:
            self._tick_times.append((time.perf_counter() - start) / ticks)
            self.events.update({name: len(em.events(getattr(em, name))) for name in _EVENTS})

    def run(self, seconds: float) -> None:
        """As fast as it goes."""
        for _ in range(round(seconds * self.step.rate)):
            self.advance(1 / self.step.rate)

    @property
    def unit_count(self) -> int:
        return len(self.scene.visible_units())

    def figures(self) -> str:
        tick = 1000 * statistics.median(self._tick_times or [0.0])
        return f"{self.unit_count:,} units, {tick:.2f} ms a tick"

    def summary(self) -> str:
        happened = ", ".join(f"{count:,} {name}" for name, count in self.events.items() if count)
        played = f"{self.scene.name}: {self.scene.time:.1f} s"
        return f"{played}, {self.figures()}; {happened or 'no events'}"
