"""One world's graphs. Bodies share one if the same gaps and the same ground suit them."""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import kernel
from ecs_movement._maps.edits import EditLog
from ecs_movement._maps.links import Traveller, turned_round
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._search.building import GraphBuilder
from ecs_movement._search.graph import Graph
from ecs_movement._search.jumps import NO_JUMPS, Jumps, jumps_for
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._walls.view import MapView, grid_radius, has_shapes

MOST_GRAPH_BYTES = 1 << 30  # Past this, the graph that was used longest ago is dropped.
_MOST_JUMP_TABLES = 64

# A graph is for a little more than a body's radius, which must leave some of the 5% that it is
# promised for the straight edges that stand for a curved way.
_RADIUS_STEP = 1.03
_DIAGONAL_SPARE = 1.04


@kernel
def search_radius(view: MapView, radius: float) -> float:
    """The radius, in cells, of the graph that serves a body."""
    radius, gap = grid_radius(view, radius) * (1.0 - 1e-10), math.inf
    # Half the narrowest gap that solid cells can leave it.
    for across in range(math.ceil(math.sqrt(2.0) * radius), math.ceil(2.0 * radius) + 1):
        up = math.ceil(math.sqrt(max(4.0 * radius * radius - across * across, 0.0)))
        gap = min(gap, 0.5 * length(float(across), float(up)))
    if not has_shapes(view):
        is_diagonal = 2.0 * gap != int(2.0 * gap)
        return gap / _DIAGONAL_SPARE if is_diagonal and radius <= gap / _DIAGONAL_SPARE else gap
    rounded = 0.5
    while rounded < radius:
        rounded *= _RADIUS_STEP
    while rounded / _RADIUS_STEP >= radius and radius <= 0.5:
        rounded /= _RADIUS_STEP
    return min(rounded, gap)


class GraphKey(NamedTuple):
    speeds: bytes  # A row of `WorldMap.speeds`.
    carries: bool  # It leaves out the obstacles that are carried.
    radius: float  # From `search_radius`.


def key_for(world_map: WorldMap, terrain_class: int, carries: bool, radius: float) -> GraphKey:
    return GraphKey(world_map.speeds[terrain_class].tobytes(), carries, radius)


class Graphs(Feature):
    """They follow from the map alone, so any may be built or dropped at any time."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._map = store.feature(WorldMap)
        self._log: EditLog | None = None
        self._builders: dict[GraphKey, GraphBuilder] = {}  # The last used comes last.
        self._jumps: dict[tuple[GraphKey, Traveller, bool], Jumps] = {}
        self._jumps_as_of = -1  # The map's revision.

    def build(self, key: GraphKey, view: MapView, blocks: float = math.inf) -> Graph:
        """Only with no limit on the blocks is the graph sure to be fit for use."""
        builders, frame = self._builders, self._map.frame
        assert frame is not None
        if self._log is not self._map.log:
            self._log = self._map.log
            builders.clear()
        builder = builders.pop(key, None)
        if builder is None:
            builder, self._jumps = GraphBuilder(frame, self._map.log, key.radius), {}
            size = builder.size + sum(each.size for each in builders.values())  # integers
            while builders and size > MOST_GRAPH_BYTES:
                size -= builders.pop(next(iter(builders))).size
        builders[key] = builder
        builder.build(view, blocks)
        return builder.graph

    def jumps(
        self, key: GraphKey, view: MapView, traveller: Traveller, backwards: bool = False
    ) -> Jumps:
        """On a graph that has just been built whole."""
        if not len(self._map.ways):
            return NO_JUMPS
        if self._jumps_as_of != self._map.revision or len(self._jumps) > _MOST_JUMP_TABLES:
            self._jumps, self._jumps_as_of = {}, self._map.revision
        if (asked := (key, traveller, backwards)) not in self._jumps:
            ways = turned_round(self._map.ways) if backwards else self._map.ways
            self._jumps[asked] = jumps_for(view, self._builders[key].graph, ways, traveller)
        return self._jumps[asked]
