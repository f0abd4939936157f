"""Affine transforms of the plane. They are written out, as a matrix product differs by platform."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._kernels import trig
from ecs_movement._kernels.records import Points


class Affine(NamedTuple):
    """Takes (x, y) to (a x + c y + e, b x + d y + f), as in SVG."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    e: float = 0.0
    f: float = 0.0

    def of(self, points: Any) -> Points:
        """The last axis of `points` is x and y."""
        given = np.asarray(points, np.float64)
        moved: Points = given[..., :1] * self[:2] + given[..., 1:] * self[2:4] + self[4:]
        return moved

    def then(self, other: "Affine") -> "Affine":
        a, b, c, d, e, f = other
        x_axis, y_axis, (x, y) = (
            (a * x + c * y, b * x + d * y) for x, y in (self[:2], self[2:4], self[4:])
        )
        return Affine(*x_axis, *y_axis, x + e, y + f)

    def shifted(self, x: float, y: float) -> "Affine":
        return Affine(*self[:4], self.e + x, self.f + y)

    def scaled(self, x: float, y: float) -> "Affine":
        return self.then(Affine(x, 0.0, 0.0, y))

    def turned(self, degrees: float) -> "Affine":
        """About (0, 0), from the x axis towards the y axis."""
        if not degrees:
            return self
        sine, cosine = trig.sin(math.radians(degrees)), trig.cos(math.radians(degrees))
        return self.then(Affine(cosine, sine, -sine, cosine))

    @property
    def linear(self) -> "Affine":
        """Without the shift."""
        return Affine(*self[:4])

    @property
    def determinant(self) -> float:
        return self.a * self.d - self.b * self.c

    def inverse(self) -> "Affine":
        area = self.determinant
        undone = Affine(self.d / area, -self.b / area, -self.c / area, self.a / area)
        return Affine(e=-self.e, f=-self.f).then(undone)

    def stretches(self) -> tuple[float, float]:
        """The least and the most by which it multiplies a length: its singular values."""
        a, b, c, d = self[:4]
        turning = math.sqrt((a + d) * (a + d) + (b - c) * (b - c))
        mirroring = math.sqrt((a - d) * (a - d) + (b + c) * (b + c))
        return 0.5 * abs(turning - mirroring), 0.5 * (turning + mirroring)
