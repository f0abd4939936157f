"""Spreads the building of graphs over ticks, so that a new width, cost or building is no hitch.

A query may have built a graph already, and a load builds them all again. Neither may change when a
unit gets its path. So the simulation keeps its own account of the blocks that each graph owes, and
a unit waits until those are paid for, whatever has really been built.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ecs_movement._maps.edits import Box
from ecs_movement._maps.frame import Frame
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._navigation.tuning import (
    BUILD_WORK_PER_TICK,
    MOST_BUILD_TICKS,
    MOST_DEBTS,
    PIECE_WORK,
)
from ecs_movement._search.building import blocks_near, cells_affected, lattice_shape
from ecs_movement._search.graph import EDGE_REACH, Graph
from ecs_movement._search.graphs import GraphKey, Graphs
from ecs_movement._walls.view import MapView, has_shapes

# A long build does less in its first tick, which allocates, and in its last, which searches.
_FIRST_SHARE, _LAST_SHARE = 0.25, 0.1


@dataclass
class Debt:
    blocks: NDArray[np.bool_]
    paid: float = 0.0  # How many of them.
    ticks: int = 0  # In which some was.

    @property
    def is_owed(self) -> bool:
        return bool(self.ticks or self.paid or np.count_nonzero(self.blocks))


class BuildBudget:
    def __init__(self, world_map: WorldMap) -> None:
        self.debts: dict[GraphKey, Debt] = {}  # A graph that is not here owes every block.
        self._map, self._graphs = world_map, world_map.store.feature(Graphs)
        self._left = 1.0  # Of this tick's.

    def begin_tick(self) -> None:
        self._left = 1.0

    def note_edits(self, frame: Frame, boxes: list[Box]) -> None:
        has_passages = has_shapes(self._map.view)
        for radius in {key.radius for key in self.debts}:
            shape = lattice_shape(frame, radius)
            cells = cells_affected(radius, has_passages or radius > 0.5) + EDGE_REACH
            touched = np.zeros(shape[:2], np.bool_)
            for box in boxes:
                touched[blocks_near(box, cells, shape).cells] = True
            for key, debt in self.debts.items():
                if key.radius == radius:
                    debt.paid = max(debt.paid - np.count_nonzero(touched & debt.blocks), 0.0)
                    debt.blocks |= touched

    def build_now(self, frame: Frame, key: GraphKey, view: MapView) -> Graph:
        self.debts.pop(key, None)
        self.debts[key] = Debt(np.zeros(lattice_shape(frame, key.radius)[:2], np.bool_))
        if len(self.debts) > MOST_DEBTS:
            del self.debts[next(iter(self.debts))]
        return self._graphs.build(key, view)

    def pay(self, frame: Frame, key: GraphKey, view: MapView) -> Graph | None:
        """The graph, if this tick can pay the rest of what it owes."""
        if (debt := self.debts.get(key)) and not debt.is_owed:
            self.debts[key] = self.debts.pop(key)  # The last used comes last.
            return self._graphs.build(key, view)
        debt = debt or Debt(np.ones(lattice_shape(frame, key.radius)[:2], np.bool_))
        owed = np.count_nonzero(debt.blocks) - debt.paid
        work = debt.blocks.size * (1.0 + (key.radius > 0.5)) + PIECE_WORK * self._map.piece_count
        rate = debt.blocks.size * max(BUILD_WORK_PER_TICK / work, 1.0 / (MOST_BUILD_TICKS - 2))
        afforded, self._left = self._left * rate, max(self._left - owed / rate, 0.0)
        is_paid = owed <= afforded * (_LAST_SHARE if debt.ticks else 1.0)
        # If edits come faster than they are paid for, a long tick beats waiting for ever.
        if is_paid or debt.ticks > 2 * MOST_BUILD_TICKS:
            return self.build_now(frame, key, view)
        if share := afforded * (1.0 if debt.ticks else _FIRST_SHARE):
            self.debts[key], debt.ticks = debt, debt.ticks + 1
            debt.paid += min(share, owed)
            self._graphs.build(key, view, share)
        return None
