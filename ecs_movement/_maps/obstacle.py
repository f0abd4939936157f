"""Obstacle: an entity that blocks the cells under it."""

from collections.abc import Collection
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, positive
from ecs_movement._kernels.arithmetic import lengths
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import IntGrid, Ints, Points, Rows
from ecs_movement._maps.edits import Box
from ecs_movement._maps.grid import GridMap
from ecs_movement._movers.abilities import is_placed
from ecs_movement._movers.polylines import Polyline, Polylines
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import Identity
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import Collider, Unit
from ecs_movement._units.pose import Heading, Position
from ecs_movement._walls.obstacle_geometry import PlacedShape
from ecs_movement._walls.outlines import fill_polygon

_MOST_CORNERS = 1000
_BUCKET = 16  # Cells a side, in the index of obstacles.


def _corners(label: str, value: Any) -> Polyline:
    points = any_points(label, value)
    if not 3 <= len(points) <= _MOST_CORNERS:
        raise ValueError(f"{label} must have from 3 to {_MOST_CORNERS:,} points, not {len(points)}")
    return tuple((x, y) for x, y in points.tolist())


class Obstacle(Component):
    """A polygon at the entity's Position and Heading, which blocks every cell that it overlaps.

    Obstacles may overlap each other and walls, and leave `GridMap.blocked` as it is. One instance
    may be given to many entities.
    """

    __slots__ = ("_points", "_radius")
    _fields = ("points",)

    def __init__(self, points: ArrayLike) -> None:
        super().__init__()
        self.points = points  # type: ignore[assignment]

    @classmethod
    def rectangle(cls, width: float, height: float) -> Self:
        """Centred on the Position, with its width along the Heading."""
        x = 0.5 * positive("Obstacle.rectangle width", width)
        y = 0.5 * positive("Obstacle.rectangle height", height)
        return cls([(-x, -y), (x, -y), (x, y), (-x, y)])

    @classmethod
    def circle(cls, radius: float) -> Self:
        """Centred on the Position."""
        obstacle = cls.rectangle(1.0, 1.0)
        obstacle._points, obstacle._radius = (), positive("Obstacle.circle radius", radius)
        return obstacle

    @property
    def points(self) -> Polyline:
        """The corners, x forward and y left. A circle has none."""
        return self._points

    @points.setter
    def points(self, value: Polyline) -> None:
        self._points: Polyline = _corners("Obstacle.points", value)
        self._radius = 0.0
        self._publish()

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it blocks nothing"

    def _arguments(self) -> dict[str, Any]:
        return {"radius": self._radius} if self._radius else super()._arguments()

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        return (
            cls.circle(arguments["radius"]) if arguments.get("radius") else cls(arguments["points"])
        )

    def __repr__(self) -> str:
        return super().__repr__().replace("(", ".circle(" if self._radius else "(", 1)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        return super()._export(instances) | {"radius": [each._radius for each in instances]}

    def _write(self, store: Store, row: int) -> None:
        store.feature(Obstacles).members.add(row)
        store.table(PlacedShape).fields.fresh[row] = False
        store.table(Collider).fields.is_obstacle[row] = True

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Obstacles).leave(row)
        store.table(Collider).fields.is_obstacle[row] = False


class Footprint(NamedTuple):
    box: Box
    cells: bytes  # One for each in the box.


class Obstacles(Feature):
    """Keeps the outlines, and the cells under them, in step with the entities."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()
        self.outlines = store.table(PlacedShape)
        self._pool = store.feature(Polylines)
        self._pool.holders.append(self.outlines)
        self.adopt(None)

    def adopt(self, grid: GridMap | None) -> None:
        self.grid = grid
        # For each cell, the oldest obstacle on it. Pages cost nothing until they are written.
        self.owners: IntGrid = np.zeros((0, 0) if grid is None else grid.blocked.shape, np.int64)
        self.repainted: list[Box] = []  # For the WorldMap to take.
        self._footprints: dict[int, Footprint] = {}  # By entity.
        self._by_block: dict[tuple[int, int], set[int]] = {}
        self._before_tick: dict[int, Footprint | None] = {}  # Of those that have changed since.
        self.outlines.array["fresh"] = False

    def leave(self, row: int) -> None:
        self.members.discard(row)
        self.outlines.array[row] = 0
        self._set_footprint(self.store.entity_at(row), None)

    def catch_up(self) -> None:
        store = self.store
        if self.members:
            tables = (
                store.table(Unit).rows,
                store.identities.rows,
                self.outlines.rows,
                store.scratch_rows,
            )
            count = _list_moved(self.members.rows, KIND_BITS[Heading], *tables)
            for row in store.scratch_rows[:count].tolist():
                self._place(row)

    @property
    def have_changed(self) -> bool:
        return bool(self._before_tick)

    def changes(self) -> list[Box]:
        """Since the last tick began, whenever `catch_up` was called in between."""
        boxes = []
        for entity, old in self._before_tick.items():
            if (new := self._footprints.get(entity)) != old:
                boxes += [each.box._replace(gain=int(each is old)) for each in (old, new) if each]
        return boxes

    def begin_tick(self) -> None:
        self._before_tick.clear()

    def _place(self, row: int) -> None:
        store, outline, obstacle = self.store, self.outlines.fields, self.store.held[row][Obstacle]
        footprint, outline.count[row] = None, 0
        if Position in store.held[row]:
            pose = outline.x[row], outline.y[row], outline.cosine[row], outline.sine[row]
            points, radius = outline_at(obstacle, *pose), obstacle._radius
            self._pool.add(self.outlines, np.array([row]), np.array([len(points)]), points)
            outline.radius[row] = radius
            outline.extent[row] = radius or float(lengths(np.array(obstacle.points)).max())
            footprint = None if self.grid is None else footprint_of(self.grid, points, radius)
        self._set_footprint(store.entity_at(row), footprint)

    def _set_footprint(self, entity: int, new: Footprint | None) -> None:
        old = self._footprints.get(entity)
        if old == new:
            return
        self._before_tick.setdefault(entity, old)
        if old:
            del self._footprints[entity]
            for block in _blocks_under(old.box):
                self._by_block[block].discard(entity)
            self.owners[old.box.cells] = 0
            for other in set().union(*map(self._by_block.__getitem__, _blocks_under(old.box))):
                self._paint(other)
            self.repainted.append(old.box)
        if new:
            self._footprints[entity] = new
            for block in _blocks_under(new.box):
                self._by_block.setdefault(block, set()).add(entity)
            self._paint(entity)
            self.repainted.append(new.box)

    def _paint(self, entity: int) -> None:
        box, cells = self._footprints[entity]
        owners = self.owners[box.cells]
        covered = np.frombuffer(cells, np.bool_).reshape(owners.shape)
        owners[covered & ((owners == 0) | (owners > entity))] = entity


def _blocks_under(box: Box) -> list[tuple[int, int]]:
    rows = range(box.bottom // _BUCKET, box.top // _BUCKET + 1)
    columns = range(box.left // _BUCKET, box.right // _BUCKET + 1)
    return [(row, column) for row in rows for column in columns]


def outline_at(obstacle: Obstacle, x: float, y: float, cosine: float, sine: float) -> Points:
    """Its corners in the world, or a circle's centre."""
    shape = np.array(obstacle.points or [(0.0, 0.0)])
    points: Points = shape * cosine + shape[:, ::-1] * (-sine, sine) + (x, y)
    return points


def footprint_of(grid: GridMap, points: Points, radius: float) -> Footprint | None:
    points, radius = (points - grid.origin) / grid.cell_size, radius / grid.cell_size
    size = grid.blocked.shape[::-1]
    left, bottom = np.clip(np.floor(points.min(axis=0) - radius), 0, size).astype(int).tolist()
    right, top = np.clip(np.ceil(points.max(axis=0) + radius), 0, size).astype(int).tolist()
    cells = np.zeros((top - bottom, right - left), np.bool_)
    if radius:
        dx, dy = (
            np.maximum(abs(np.arange(low, high) + 0.5 - centre) - 0.5, 0.0)
            for low, high, centre in ((left, right, points[0, 0]), (bottom, top, points[0, 1]))
        )
        cells = np.square(dx) + np.square(dy)[:, None] < radius * radius * (1.0 - 1e-9)
    elif cells.size:
        fill_polygon(cells, points - (left, bottom))
    return Footprint(Box(bottom, top, left, right), cells.tobytes()) if cells.any() else None


@kernel
def _list_moved(
    rows: Ints,
    heading_bit: int,
    units: Rows[Unit],
    identities: Rows[Identity],
    outlines: Rows[PlacedShape],
    moved: Ints,
) -> int:
    count = 0
    for row in rows:
        unit, outline, turns = units[row], outlines[row], identities[row].kinds & heading_bit != 0
        pose = unit.x, unit.y, unit.heading_x if turns else 1.0, unit.heading_y if turns else 0.0
        known = outline.fresh and is_placed(unit) == (outline.count > 0)
        if not known or pose != (outline.x, outline.y, outline.cosine, outline.sine):
            outline.x, outline.y, outline.cosine, outline.sine = pose
            outline.fresh, moved[count], count = True, row, count + 1
    return count
