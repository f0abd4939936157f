"""Appearance: a plain shape, drawn straight from the columns."""

import sys
from collections.abc import Collection, Sequence
from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in, one_of, positive
from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Int32, Ints, Record, Rows
from ecs_movement._poses.blending import LastPose, Poses, pose_between
from ecs_movement._poses.facing import Facing, Gaze
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement.render._checks import color_tuple, with_alpha
from ecs_movement.render._projecting import project
from ecs_movement.render._shapes import OUTLINES

SHAPES = tuple(OUTLINES)

Float32 = Annotated[float, np.float32]
PackedColor = Annotated[int, np.uint32]  # Red, green, blue and alpha, in the order of memory.


class Look(Record):
    """Written by Appearance. A size of 0 means that the unit has none."""

    half_size: Float32
    outline: Float32
    color: PackedColor
    layer: Int32


class Instance(Record):
    """What the shape shader reads for one unit."""

    x: Float32
    y: Float32
    heading_x: Float32
    heading_y: Float32
    half_size: Float32
    outline: Float32
    color: PackedColor


class Appearance(Component):
    """A shape that RenderSystem draws at the unit's pose, with no sprite.

    `shape` is one of SHAPES, and `size` its length in world units. Higher layers are drawn on top,
    and within a layer, newer entities. One instance may be given to many entities.
    """

    __slots__ = ("_color", "_layer", "_shape", "_size")
    _fields = ("shape", "size", "color", "layer")
    _saved = False

    shape = Setting(one_of(*SHAPES))
    size = Setting(positive)
    color = Setting(color_tuple)
    layer = Setting(integer_in(-(2**31), 2**31 - 1, "a 32-bit integer"))

    def __init__(
        self,
        shape: str = "arrow",
        size: float = 12.0,
        color: Sequence[int] = (240, 240, 240),
        *,
        layer: int = 0,
    ) -> None:
        super().__init__()
        self.shape, self.size, self.layer = shape, size, layer
        self.color = color  # type: ignore[assignment]

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it is not drawn"

    def _write(self, store: Store, row: int) -> None:
        shapes = store.feature(Shapes)
        looks = shapes.looks.fields
        looks.half_size[row] = 0.5 * self.size
        looks.outline[row] = SHAPES.index(self.shape)
        looks.color[row] = int.from_bytes(bytes(with_alpha(self.color)), sys.byteorder)
        if looks.layer[row] != self.layer:
            looks.layer[row] = self.layer
            shapes.restack()

    def _detach(self, store: Store, row: int) -> None:
        store.table(Look).fields.half_size[row] = 0.0


class Shapes(Feature):
    """Packs the units that have an Appearance, from the bottom of the picture to the top."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.looks = store.table(Look)
        self._poses = store.feature(Poses)
        self._instances: NDArray[Any] = np.empty(0, Instance.dtype)
        self._stack = np.empty(0, np.int64)
        self._stacked_rows: Ints | None = None

    def restack(self) -> None:
        self._stacked_rows = None

    def pack(
        self, alpha: float, view: Affine | None = None, *, y_sort: bool = False
    ) -> NDArray[Any]:
        """The frame's instances. The array is reused by the next call."""
        rows = self.store.rows_with(Position, Appearance)
        if rows is not self._stacked_rows:
            layers = self.looks.array["layer"][rows]
            self._stack = rows[np.argsort(layers, kind="stable")] if layers.any() else rows
            self._stacked_rows = rows
            if len(rows) > len(self._instances):
                self._instances = np.empty(self.store.capacity, Instance.dtype)
        units, lasts = self.store.table(Unit).rows, self._poses.last.rows
        instances = cast(Rows[Instance], self._instances)
        _pack(
            self._stack,
            units,
            lasts,
            self._poses.gazes.rows,
            self.store.has_any(Facing),
            self.looks.rows,
            alpha,
            instances,
        )
        packed = self._instances[: len(rows)]
        if view is not None:
            project(view, *(packed[name] for name in ("x", "y", "heading_x", "heading_y")))
        if y_sort:
            return packed.take(np.lexsort((-packed["y"], self.looks.array["layer"][self._stack])))
        return packed


@kernel
def _pack(
    rows: Ints,
    units: Rows[Unit],
    lasts: Rows[LastPose],
    gazes: Rows[Gaze],
    facing: bool,
    looks: Rows[Look],
    alpha: float,
    instances: Rows[Instance],
) -> None:
    for place, row in enumerate(rows):
        look, drawn = looks[row], instances[place]
        pose = pose_between(lasts[row], units[row], gazes[row], facing, alpha)
        drawn.x, drawn.y, drawn.heading_x, drawn.heading_y = pose
        drawn.half_size, drawn.outline, drawn.color = look.half_size, look.outline, look.color
