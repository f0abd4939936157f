"""Lets the renderer look at the units before a tick moves them."""

from collections.abc import Callable

from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store


class Observers(Feature):
    """Those outside the simulation, such as the renderer, who look before anything moves."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.callbacks: list[Callable[[float], None]] = []

    def notify(self, dt: float) -> None:
        for callback in self.callbacks:
            callback(dt)
