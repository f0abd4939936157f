"""Builds a graph a few blocks at a time, and keeps it in step with edits.

A block goes through stages, each of which reads what the one before did for its neighbours. So all
blocks finish one stage before any begins the next. What is built follows from the map alone.
"""

import math
from typing import Any

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Rows, grown, new_rows
from ecs_movement._maps.edits import RESCALED, Box, EditLog
from ecs_movement._maps.frame import OPEN_MARGIN, Frame
from ecs_movement._search.components import COLUMNS, label_components
from ecs_movement._search.graph import (
    BLOCK,
    COSTS,
    EDGE_REACH,
    EDGES,
    ENTRANCES,
    NODES,
    REGIONS,
    Block,
    Crossing,
    Edge,
    Entrance,
    Graph,
    GraphState,
    Node,
    Sweep,
)
from ecs_movement._search.hierarchy import link_block, pair_entrances
from ecs_movement._search.lattice import find_steps
from ecs_movement._search.passage_nodes import (
    ROOM_FOR_LATTICE,
    TRAIL,
    choose_edges,
    list_edges,
    needs_passages,
    place_nodes,
)
from ecs_movement._walls.passages import Passage
from ecs_movement._walls.view import MapView, has_shapes

# Block.stage
_NODES, _CHOICES, _EDGES, _LINKS, _TWINS, _DONE = range(6)
# The time that each takes, in tenths of a block: among cells, and with passages.
_EFFORTS, _EFFORTS_WITH_PASSAGES = (3, 0, 0, 7, 0), (4, 1, 1, 4, 0)
_MOST_MARGIN = 512  # Nodes round an open map, which bounds the bodies that can go round it.
# A prime. Rows of blocks are taken this far apart, so that each call gets a fair mix of the map,
# yet touches few fresh pages of memory.
_SHUFFLE = 7919


def cells_affected(radius: float, has_passages: bool) -> int:
    """How far from an edit a graph's steps and edges can change."""
    if not has_passages:
        return math.ceil(radius) + 2
    return math.ceil(3.0 * (radius + ROOM_FOR_LATTICE) + TRAIL) + 1 + 2 * EDGE_REACH


def lattice_shape(frame: Frame, radius: float) -> tuple[int, int, int]:
    """Its rows and columns of blocks, and its margin of nodes."""
    margin = 0
    if frame.is_open and radius + 3.0 > OPEN_MARGIN:
        margin = min(math.ceil(radius / BLOCK) * BLOCK, _MOST_MARGIN)
    rows, columns = (-(-(side + 2 * margin) // BLOCK) for side in (frame.height, frame.width))
    return rows, columns, margin


def blocks_near(box: Box, cells: int, shape: tuple[int, int, int]) -> Box:
    bottom, top, left, right, _ = box.grown(cells).shifted(shape[2], shape[2])
    blocks = Box(bottom // BLOCK, -(-top // BLOCK), left // BLOCK, -(-right // BLOCK))
    return blocks.within(shape[:2])


class GraphBuilder:
    """Owns a Graph's memory."""

    def __init__(self, frame: Frame, log: EditLog, radius: float) -> None:
        self.radius, self._log, self._log_read = radius, log, log.end
        rows, columns, margin = self._shape = lattice_shape(frame, radius)
        state, sweep, count = new_rows(GraphState, 1), new_rows(Sweep, 1), rows * columns
        np.asarray(sweep).view(np.float64)[:] = math.inf
        own, array = state[0], np.asarray(state)
        self._state = {name: array[name] for name in GraphState.dtype.names or ()}  # Quick to read.
        own.radius, own.girth = radius, max(math.ceil(2.0 * radius - 1e-10), 1)
        own.rows, own.columns, own.margin, own.used[:] = rows, columns, margin, 1
        height, width = rows * BLOCK, columns * BLOCK
        # Pages cost nothing until they are written, so the first pools are generous.
        self.graph = Graph(
            state,
            np.zeros((height, width), np.uint8),
            np.zeros((height, width), np.uint16),
            np.zeros((2 * height, width), np.int32),
            new_rows(Block, count),
            new_rows(Node, 1024),
            new_rows(Edge, 8192),
            np.zeros(4 * count, np.int64),
            new_rows(Entrance, 12 * count),
            np.zeros(100 * count, np.float32),
            sweep,
            np.zeros((0, 2), np.int64),
        )
        self._passages, self._is_built = new_rows(Passage, 64), False
        self._changed = 0, rows, 0, columns  # The blocks whose components are not known.
        self._make_scratch()

    @property
    def size(self) -> int:
        """In bytes, about."""
        graph = self.graph
        return sum(
            np.asarray(each).nbytes for each in graph if each is not graph.firsts
        )  # integers

    def build(self, view: MapView, blocks: float = math.inf) -> None:
        """Do about so many blocks' worth of what there is to do."""
        if self._log_read != self._log.end:
            self._take_in_edits(view)
        effort = int(min(10.0 * blocks, 2.0**62))
        while not self._is_built and effort > 0:
            effort, self._is_built = _build(
                view, self.graph, self._passages, self._crossings, effort
            )
            self._make_room()
            if self._is_built:
                label_components(self.graph, self._changed, self._sets)
                self._changed = self._shape[0], 0, self._shape[1], 0

    def _take_in_edits(self, view: MapView) -> None:
        stages = np.asarray(self.graph.blocks)["stage"].reshape(self._shape[:2])
        has_passages = has_shapes(view) or self.radius > 0.5 or self._state["used"][0, NODES] > 1
        cells = cells_affected(self.radius, has_passages)
        for box in self._log.since(self._log_read):
            # Entrances depend on the edges in the next block too.
            marks = [(_NODES, cells - 2 * EDGE_REACH * has_passages), (_CHOICES, cells)]
            marks.append((_LINKS, cells + (EDGE_REACH if has_passages else 1)))
            for stage, reach in [(_EDGES, self._shape[2])] if box.gain == RESCALED else marks:
                blocks = blocks_near(box, reach, self._shape)
                np.minimum(stages[blocks.cells], stage, out=stages[blocks.cells])
            bottom, top, left, right = self._changed  # The last mark is the widest.
            rows = min(bottom, blocks.bottom), max(top, blocks.top)
            self._changed = *rows, min(left, blocks.left), max(right, blocks.right)
        self._log_read, self._is_built = self._log.end, False

    def _make_room(self) -> None:
        graph, most_passages = self.graph, int(self._state["most_passages"][0])
        pools = {
            "nodes": NODES,
            "edges": EDGES,
            "roots": REGIONS,
            "entrances": ENTRANCES,
            "costs": COSTS,
        }
        for name, pool in pools.items():
            if (wanted := int(self._state["wanted"][0, pool])) > len(getattr(graph, name)):
                longer: Any = grown(getattr(graph, name), 2 * wanted)
                self.graph = self.graph._replace(**{name: longer})
                self._make_scratch()
        if most_passages > len(self._passages):
            self._passages = new_rows(Passage, 2 * most_passages)

    def _make_scratch(self) -> None:
        graph = self.graph
        self.graph = graph._replace(heap=np.zeros((4 * len(graph.entrances), 2), np.int64))
        self._sets = np.zeros((len(graph.roots), COLUMNS), np.int64)
        self._crossings = new_rows(Crossing, len(graph.edges) + BLOCK)


@kernel
def _build(
    view: MapView, graph: Graph, passages: Rows[Passage], crossings: Rows[Crossing], effort: int
) -> tuple[int, bool]:
    """Returns the effort that is left, and whether it has finished. It stops if a pool is full."""
    rows, columns = graph.state[0].rows, graph.state[0].columns
    efforts = _EFFORTS_WITH_PASSAGES if needs_passages(view, graph.state[0]) else _EFFORTS
    for stage in range(_DONE):
        row = column = 0
        for _ in range(rows * columns):
            index, column = row * columns + column, column + 1
            if column == columns:
                row, column = (row + _SHUFFLE) % rows, 0
            if graph.blocks[index].stage != stage:
                continue
            if effort <= 0:
                return effort, False
            done = True
            if stage == _NODES:
                find_steps(view, graph, index)
                done = place_nodes(view, graph, index, passages)
            elif stage == _CHOICES:
                choose_edges(view, graph, index)
            elif stage == _EDGES:
                done = list_edges(view, graph, index)
            elif stage == _LINKS:
                done = link_block(view, graph, index, crossings)
            else:
                pair_entrances(graph, index)
            if not done:
                return effort, False
            graph.blocks[index].stage = stage + 1
            effort -= efforts[stage]
    return effort, True
