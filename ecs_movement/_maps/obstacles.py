"""Keeps the shapes of a world's obstacles in step with their entities."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows
from ecs_movement._movers.abilities import is_carried, is_placed, is_self_propelled
from ecs_movement._movers.polylines import Polyline, Polylines, Vertex
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import Identity
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import Collider, ContactFilter, Unit
from ecs_movement._units.pose import Heading
from ecs_movement._walls.outlines import Bounds
from ecs_movement._walls.shapes import PlacedShape, Shapes, measure_shape

Four = Annotated[NDArray[np.float64], (np.float64, 4)]


class Standing(Record):
    """How an obstacle stood as the last tick began. A query may have moved its shape on since."""

    pose: Four
    bounds: Four
    stood: bool
    reshaped: bool  # Since then,
    unmeasured: bool  # and since its PlacedShape was worked out.


class _Tables(NamedTuple):
    units: Rows[Unit]
    identities: Rows[Identity]
    colliders: Rows[Collider]
    filters: Rows[ContactFilter]
    shapes: Rows[PlacedShape]
    standings: Rows[Standing]


class Obstacles(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()
        self.table, self._standings = store.table(PlacedShape), store.table(Standing)
        self.undrawn: list[Bounds] = []  # Where the walls have changed, for the WorldMap to take.
        self.have_changed = False  # Perhaps, since the last tick began.
        self._pool = store.feature(Polylines)
        self._pool.holders.append(self.table)
        self._gone: list[Bounds] = []  # Since the last tick began.
        self._order: Ints | None = None
        self._chained = False
        self._boxes = np.empty((0, 5))

    def shape(self, row: int, ends: Polyline, radius: float, filled: bool) -> None:
        start, shapes, standings = self._pool.share(ends, ()), self.table.fields, self._standings
        shapes.start[row], shapes.count[row] = start, len(ends)
        shapes.radius[row], shapes.filled[row] = radius, filled
        standings.fields.reshaped[row] = standings.fields.unmeasured[row] = True
        self.members.add(row)
        self._order = None

    def leave(self, row: int) -> None:
        shape, standing = self.table.rows[row], self._standings.rows[row]
        if shape.stands:
            self.undrawn.append((shape.left, shape.bottom, shape.right, shape.top))
        if standing.stood:
            self._gone.append(tuple(standing.bounds.tolist()))
        self.members.discard(row)
        self.table.bytes[row] = self._standings.bytes[row] = 0
        self._order, self.have_changed = None, True

    def shapes(self) -> tuple[Shapes, Ints]:
        """And the rows that have one, by entity."""
        if self._order is None:
            rows = self.members.rows
            self._order = rows[
                np.argsort(self.store.identities.array["entity"][rows], kind="stable")
            ]
        return Shapes(self.table.rows, self._pool.vertices.rows), self._order

    def extent(self) -> tuple[Points, int]:
        """The bounds of each that stands, and how many edges they have. A circle counts as four."""
        columns, rows = self.table.array, self.members.rows
        rows = rows[columns["stands"][rows]]
        bounds = np.column_stack(
            [columns[side][rows] for side in ("left", "bottom", "right", "top")]
        )
        return bounds, int(total(np.maximum(columns["count"][rows] // 2, 4)))

    def catch_up(self) -> None:
        store, count, chained = self.store, 0, False
        if self.members:
            inputs = self.members.rows, KIND_BITS[Heading], self._tables(), self._pool.vertices.rows
            count, chained = _place(*inputs, self._room_for_boxes())
        if count:
            self.undrawn += map(tuple, self._boxes[:count, :4].tolist())
            self.have_changed = True
        if chained or self._chained:
            self._chained, colliders = chained, store.table(Collider).array[: store.row_count]
            chains = store.table(ContactFilter).array["family"][: store.row_count]
            chains = np.where(chains, chains, store.identities.array["entity"][: store.row_count])
            colliders["chain"] = chains * np.isin(
                chains, self.table.array["chain"][self.members.rows]
            )

    def changes(self, *, begin_tick: bool) -> Points:
        """Since the last tick began: a row of Bounds, and then 1 where a wall may have gone."""
        if not self.have_changed:
            return np.empty((0, 5))
        boxes = self._room_for_boxes()
        count = _list_changes(self.members.rows, begin_tick, self._tables(), boxes)
        gone = np.array([(*each, 1.0) for each in self._gone]).reshape(-1, 5)
        if begin_tick:
            self._gone, self.have_changed = [], False
        return np.concatenate([gone, boxes[:count]])

    def _room_for_boxes(self) -> Points:
        if len(self._boxes) < 2 * len(self.members):
            self._boxes = np.empty((4 * len(self.members), 5))
        return self._boxes

    def _tables(self) -> _Tables:
        records = Unit, Identity, Collider, ContactFilter, PlacedShape, Standing
        return _Tables._make(self.store.rows_of(records))


@inlined
def _note(boxes: Points, count: int, bounds: Bounds, gain: float) -> int:
    boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = bounds
    boxes[count, 4] = gain
    return count + 1


@inlined
def _bounds_of(shape: PlacedShape) -> Bounds:
    return shape.left, shape.bottom, shape.right, shape.top


@kernel
def _place(
    rows: Ints, heading_bit: int, tables: _Tables, vertices: Rows[Vertex], boxes: Points
) -> tuple[int, bool]:
    """Returns how many boxes have changed, and whether any may share a chain with a Body."""
    count, chained = 0, False
    for row in rows:
        unit, shape, standing = tables.units[row], tables.shapes[row], tables.standings[row]
        entity, turns = (
            tables.identities[row].entity,
            tables.identities[row].kinds & heading_bit != 0,
        )
        pose = unit.x, unit.y, unit.heading_x if turns else 1.0, unit.heading_y if turns else 0.0
        chain = tables.filters[row].family or entity * (tables.colliders[row].radius > 0.0)
        moves = chain != 0 and (is_carried(unit) or is_self_propelled(unit))
        chained |= chain != 0
        if chain != shape.chain or moves != shape.moves:
            standing.unmeasured = standing.reshaped = True
        same = pose == (shape.x, shape.y, shape.cosine, shape.sine)
        if same and shape.stands == is_placed(unit) and not standing.unmeasured:
            continue
        if shape.stands:
            count = _note(boxes, count, _bounds_of(shape), 1.0)
        shape.x, shape.y, shape.cosine, shape.sine = pose
        shape.owner, shape.chain, shape.moves, shape.stands = entity, chain, moves, is_placed(unit)
        standing.unmeasured = False
        measure_shape(shape, vertices)
        if shape.stands:
            count = _note(boxes, count, _bounds_of(shape), 0.0)
    return count, chained


@kernel
def _list_changes(rows: Ints, begin_tick: bool, tables: _Tables, boxes: Points) -> int:
    count = 0
    for row in rows:
        shape, standing = tables.shapes[row], tables.standings[row]
        pose, was = standing.pose, standing.bounds
        same = (shape.x, shape.y, shape.cosine, shape.sine) == (pose[0], pose[1], pose[2], pose[3])
        if same and shape.stands == standing.stood and not standing.reshaped:
            continue
        if standing.stood:
            count = _note(boxes, count, (was[0], was[1], was[2], was[3]), 1.0)
        if shape.stands:
            count = _note(boxes, count, _bounds_of(shape), 0.0)
        if begin_tick:
            pose[0], pose[1], pose[2], pose[3] = shape.x, shape.y, shape.cosine, shape.sine
            was[0], was[1], was[2], was[3] = _bounds_of(shape)
            standing.stood, standing.reshaped = shape.stands, False
    return count
