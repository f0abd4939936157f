"""Projection: where the world is on the screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import SMALLEST, number_array, pair
from ecs_movement._geometry.affine import Affine


@dataclass(frozen=True)
class Projection:
    """Takes points of the world to the screen, and back. By default the two are the same.

    `x_axis` and `y_axis` are the steps on the screen for one unit along each axis of the world, and
    `origin` is where its (0, 0) is. The usual isometric view is `Projection((1, -0.5), (1, 0.5))`.

    Raises ValueError if the axes are parallel.
    """

    x_axis: tuple[float, float] = (1.0, 0.0)
    y_axis: tuple[float, float] = (0.0, 1.0)
    origin: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        for name in "x_axis", "y_axis", "origin":
            object.__setattr__(self, name, pair(f"Projection.{name}", getattr(self, name)))
        least, most = self._affine.stretches()
        if least <= SMALLEST * max(most, 1.0):
            raise ValueError(
                f"Projection's axes must not be parallel, as {self.x_axis} and {self.y_axis} are"
            )

    @property
    def _affine(self) -> Affine:
        return Affine(*self.x_axis, *self.y_axis, *self.origin)

    def to_screen(self, points: Any) -> NDArray[np.float64]:
        """One point or many, as a new array of the same shape."""
        return self._affine.of(_points("Projection.to_screen points", points))

    def to_world(self, points: Any) -> NDArray[np.float64]:
        """The reverse of `to_screen`: for a click, say."""
        return self._affine.inverse().of(_points("Projection.to_world points", points))


def _points(label: str, value: Any) -> Any:
    array = number_array(label, pair(label, value) if hasattr(value, "y") else value)
    if array.shape[-1:] != (2,) and array.shape != (0,):
        raise ValueError(f"{label} must have shape (2,) or (n, 2), not {array.shape}")
    return array if array.size else array.reshape(0, 2)
