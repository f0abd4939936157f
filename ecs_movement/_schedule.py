"""Shares the tick's phases out among the systems, for the features that one world uses."""

from collections.abc import Callable
from functools import partial

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._formations.marching import Marching
from ecs_movement._links.crossings import Crossings
from ecs_movement._maps.links import Links
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._movers.movers import Movers
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._orders.arrival import Arrivals
from ecs_movement._solo.long_ticks import LongTicks
from ecs_movement._store.store import Store
from ecs_movement._tick import TICK, Who
from ecs_movement._units.stages import Stage
from ecs_movement._units.tiers import Tiers

Steps = list[Callable[[float], None]]


class Schedule:
    """The steps that each stage runs. `timed` is False for a tick of no time, which has fewer.

    A phase with no system of its own is unowned, and the next stage runs it. If that stage's system
    is missing, a later one runs those steps from `unowned`.
    """

    def __init__(self, store: Store, timed: bool) -> None:
        for kind in (Movers, Arrivals):
            store.feature(kind)
        if Obstacles in store.features:  # They are walls, with a map or without.
            store.feature(Navigator)
        if Links in store.features:
            store.feature(Crossings)
        if Navigator in store.features and Crowd in store.features:
            store.feature(LongTicks)
        self.feature_count = len(store.features)
        self.by_stage: list[Steps] = [[] for _ in Stage]  # Including its unowned steps.
        self.unowned: list[Steps] = [[] for _ in Stage]
        self._store = store
        self._tier_steps: list[tuple[Stage | None, Callable[[float], None]]] = []

        pending: Steps = []
        for phase in TICK:
            steps: Steps = [
                partial(method, store.features[kind])
                for kind, method in phase.steps
                if kind in store.features and (timed or phase.timeless)
            ]
            if phase.who is not Who.ONCE:
                if steps and not self._tier_steps and Marching in store.features:
                    pending.append(self._move_anchors)
                self._tier_steps += [(phase.system, step) for step in steps]
            if phase.system is None:
                pending += [] if phase.who is Who.ANCHORS else steps
            else:
                self.unowned[phase.system] += pending
                self.by_stage[phase.system] += pending + steps
                pending = []

    def _move_anchors(self, dt: float) -> None:
        """Run the tiered steps for each tier of anchors, before any other unit moves."""
        tiers, marching = self._store.feature(Tiers), self._store.feature(Marching)
        try:
            for tier, anchors in marching.tiers():
                tiers.anchors = anchors
                tiers.begin(tier)
                for stage, step in self._tier_steps:
                    if stage is None or marching.stages >> stage & 1:
                        step(dt)
        finally:
            tiers.begin(0)
