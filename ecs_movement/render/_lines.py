"""Smooth lines of a fixed width on screen, all in one call."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.records import Floats, Points
from ecs_movement.render._gl import QuadShader

_SEGMENT = np.dtype([("start", "f4", 2), ("end", "f4", 2), ("width", "f4"), ("color", "u1", 4)])

_SHADER = QuadShader(
    """
    in vec2 start;
    in vec2 end;
    in float width;
    in vec4 color;
    out float across;
    flat out float reach;
    flat out vec4 tint;

    void main() {
        vec2 along = in_pixels(end) - in_pixels(start);
        vec2 leftward = vec2(-along.y, along.x) / max(length(along), 1e-9);
        reach = 0.5 * width + 0.5;
        across = corner.y * reach;
        tint = color;
        gl_Position = on_screen(corner.x < 0.0 ? start : end);
        gl_Position.xy += gl_Position.w * 2.0 * across * leftward / viewport;
    }
    """,
    """
    in float across;
    flat in float reach;
    flat in vec4 tint;
    out vec4 fragment;

    void main() {
        fragment = vec4(tint.rgb, tint.a * clamp(reach - abs(across), 0.0, 1.0));
    }
    """,
    "2f 2f 1f 4f1",
    ["start", "end", "width", "color"],
)

Colors = NDArray[np.uint8]  # Of shape (n, 3).


class Lines:
    """Gathers segments, each with its own colour. Widths are in pixels."""

    def __init__(self) -> None:
        self._batches = [np.empty(0, _SEGMENT)]

    def add(
        self, starts: ArrayLike, ends: ArrayLike, colors: Colors, opacity: ArrayLike, width: float
    ) -> None:
        """Points are of shape (..., n, 2), for n colours. Segments with a NaN are left out."""
        batch = np.empty(np.shape(starts)[:-1], _SEGMENT)
        batch["start"], batch["end"], batch["width"] = starts, ends, width
        batch["color"][..., :3] = colors
        batch["color"][..., 3] = np.multiply(opacity, 255)
        self._batches.append(batch[~np.isnan(batch["start"][..., 0] + batch["end"][..., 0])])

    def add_circles(
        self, centres: Points, radii: Floats, colors: Colors, opacity: float, *, sides: int = 64
    ) -> None:
        angles = np.linspace(0.0, 2.0 * np.pi, sides + 1)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        points = centres + circle[:, None] * radii[:, None]
        self.add(points[:-1], points[1:], colors, opacity, 1.2)

    def draw(self, view: Affine | None) -> None:
        _SHADER.draw(np.concatenate(self._batches), view)
