"""SteeringSystem."""

import numpy as np

from ecs_movement._movers.tables import Flight
from ecs_movement._movers.wishes import write_wishes
from ecs_movement._orders.chase import Chase
from ecs_movement._spatial.index import NeighbourIndex
from ecs_movement._steering.blend import Behaviours, blend
from ecs_movement._steering.flee import Fleeing
from ecs_movement._steering.flock import Flocking, Mate, feel_flock, gather_mates
from ecs_movement._steering.wander import Wandering
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Position
from ecs_movement._store.records import Floats, Record, RowSet, new_rows
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store
from ecs_movement._store.system import System
from ecs_movement._store.threads import spread
from ecs_movement._store.world import World

_FLOCKERS_PER_THREAD = 1000
_RECORDS = (Fleeing, Wandering, Flocking)


class SteeringSystem(System):
    """Blends Flee, Wander and Flock into the velocity that each unit wants."""

    _stage = Stage.SteeringSystem

    def _run(self, world: World, dt: float) -> None:
        steering = world.store.features.get(Steering)
        if steering is not None and steering.members and dt > 0.0:
            steering.steer(dt)


class Steering(Feature):
    turn = 81

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()
        self.unresolved: set[int] = set()  # Rows whose threat's row is yet to be looked up.
        self.has_unseeded = False
        self.group_numbers: dict[int | str, int] = {}
        self.flock_type: type[Component] | None = None  # Its module imports this one.
        self.flock_radii: list[float] | None = None
        self._flockers = np.empty(0, np.int64)
        self._index = NeighbourIndex()
        self._mates = new_rows(Mate, 0)

    def join(self, row: int, record: type[Record]) -> None:
        self.store.table(record).cells.present[row] = True
        self.members.add(row)

    def leave(self, row: int, record: type[Record]) -> None:
        self.store.table(record).array[row] = 0
        if not any(self.store.table(each).cells.present[row] for each in _RECORDS):
            self.members.discard(row)

    def steer(self, dt: float) -> None:
        store, rows = self.store, self.members.rows
        flees, wanders, flocks = store.table(Fleeing), store.table(Wandering), store.table(Flocking)
        while self.unresolved:
            row = self.unresolved.pop()
            flees.cells.threat_row[row] = store.row_of.get(flees.cells.threat[row], 0)
        if self.has_unseeded:
            self._choose_streams()
        self._feel_flocks()
        write_wishes(store, rows, dt)
        blend(
            rows,
            dt,
            Behaviours(flees.rows, wanders.rows, flocks.rows, store.table(Chase).rows),
            store.units.rows,
            store.intents.rows,
            store.identities.rows,
            store.table(Flight).rows,
        )

    def _choose_streams(self) -> None:
        """Give each new wanderer with no seed a stream that no other has, in the order of ids."""
        self.has_unseeded = False
        wanders, rows = self.store.table(Wandering).array, self.members.rows
        streams = wanders["stream"][rows]
        new = rows[(streams == 0) & wanders["present"][rows]]
        new = new[np.argsort(self.store.identities.array["entity"][new], kind="stable")]
        wanders["stream"][new] = max(streams.max(), 0) + 1 + np.arange(len(new))

    def _feel_flocks(self) -> None:
        store, flocks = self.store, self.store.table(Flocking)
        rows = store.rows_with(Position, self.flock_type) if self.flock_type else self._flockers
        if not len(rows):
            return
        if self.flock_radii is None or rows is not self._flockers:
            self._flockers, self.flock_radii = rows, _cell_sizes(flocks.array["radius"][rows])
        if len(self._mates) < len(rows):
            self._mates = new_rows(Mate, 2 * len(rows))
        units, above = store.units.rows, 0.0
        for cell_size in self.flock_radii:
            grid = self._index.build(units, rows, cell_size)
            gather_mates(grid, units, flocks.rows, self._mates)
            arguments = above, grid, self._mates, units, flocks.rows
            spread(feel_flock, len(rows), _FLOCKERS_PER_THREAD, *arguments)
            above = cell_size


def _cell_sizes(radii: Floats) -> list[float]:
    """Ascending sizes such that each radius is at least half of the first one that holds it."""
    sizes: list[float] = []
    while len(radii):
        sizes.insert(0, float(radii.max()))
        radii = radii[radii < 0.5 * sizes[0]]
    return sizes
