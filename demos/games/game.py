"""What the rules of every game share: a world, a clock, timers and an outcome."""

import heapq
import itertools
from collections.abc import Callable
from typing import ClassVar, Literal

import esper
import numpy as np
from numpy.typing import NDArray

import ecs_movement as em

Point = tuple[float, float]
Ids = NDArray[np.int64]

_serial = itertools.count(1)


class Game(esper.Processor):
    """Switches to a new esper world, for a subclass to fill. `close` deletes that world."""

    tick_rate: ClassVar[int] = 60

    def __init__(self) -> None:
        self._home, self._world = esper.current_world, f"game {next(_serial)}"
        esper.switch_world(self._world)
        em.add_systems()
        esper.add_processor(self, priority=1)  # The rules decide, and then the units move.
        self.step = em.FixedStep(self.tick_rate, max_catch_up=0.1)
        self.time = 0.0
        self.outcome: Literal["won", "lost"] | None = None
        self._timers: list[tuple[float, int, Callable[[], None]]] = []

    def close(self) -> None:
        esper.switch_world(self._home)
        esper.delete_world(self._world)

    def advance(self, seconds: float) -> None:
        """Play one frame. A game that is over stands still."""
        if self.outcome is None:
            self.step.advance(seconds)

    def end(self, outcome: Literal["won", "lost"]) -> None:
        """The first outcome stands, as a frame may still have ticks to run."""
        self.outcome = self.outcome or outcome

    def process(self, dt: float) -> None:
        self.time += dt
        while self._timers and self._timers[0][0] <= self.time:
            heapq.heappop(self._timers)[2]()
        self.update(dt)

    def update(self, dt: float) -> None:
        """Runs before every tick."""

    def after(self, seconds: float, action: Callable[[], None]) -> None:
        # The serial number breaks ties, as functions cannot be compared.
        heapq.heappush(self._timers, (self.time + seconds, next(_serial), action))

    def every(self, seconds: float, action: Callable[[], None]) -> None:
        def repeat() -> None:
            action()
            self.after(seconds, repeat)

        self.after(seconds, repeat)


def where(entity: int) -> Point:
    position = esper.component_for_entity(entity, em.Position)
    return position.x, position.y


def discard(entity: int, *kinds: type) -> None:
    """Remove those of these components that the entity has."""
    for kind in kinds:
        if esper.has_component(entity, kind):
            esper.remove_component(entity, kind)
