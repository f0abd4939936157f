"""The one GL technique in use: a quad for each record of an array, in a single call."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.affine import Affine

if TYPE_CHECKING:
    from arcade import ArcadeContext

# Arcade keeps the active camera's matrices in this block.
_VERTEX_PRELUDE = """#version 330
uniform WindowBlock { mat4 projection; mat4 view; } window;
uniform mat4 ground;  // The map's projection.
uniform vec2 viewport;
in vec2 corner;

mat4 to_clip() { return window.projection * window.view * ground; }
vec4 on_screen(vec2 point) { return to_clip() * vec4(point, 0.0, 1.0); }
vec2 in_pixels(vec2 point) {
    vec4 clip = on_screen(point);
    return 0.5 * viewport * clip.xy / clip.w;
}
"""


def current_context() -> "ArcadeContext":
    """Raises RuntimeError if there is no window."""
    import arcade

    return arcade.get_window().ctx


@dataclass(eq=False)
class QuadShader:
    """A program whose vertex stage gets `corner`, from (-1, -1) to (1, 1), and a record."""

    vertex: str
    fragment: str
    layout: str
    attributes: list[str]
    _context: "ArcadeContext | None" = None

    def upload(self, records: NDArray[Any]) -> None:
        self._build(records.itemsize)
        self._stream.write(records)

    def draw(self, records: NDArray[Any], view: Affine | None = None) -> None:
        if len(records):
            self.upload(records)
            self._stream.draw(view)

    def keep(self, records: NDArray[Any]) -> "Quads":
        """For records that are drawn in many frames."""
        self._build(records.itemsize)
        quads = Quads(self, records.itemsize, "static")
        quads.write(records)
        return quads

    def _build(self, record_size: int) -> None:
        context = current_context()
        if context is not self._context:
            self.program = context.program(
                vertex_shader=_VERTEX_PRELUDE + self.vertex,
                fragment_shader="#version 330\n" + self.fragment,
            )
            self._stream, self._context = Quads(self, record_size, "stream"), context


class Quads:
    """Records on the graphics card, and the program that draws them."""

    def __init__(self, shader: QuadShader, record_size: int, usage: str) -> None:
        from arcade.gl import BufferDescription

        context, self._program, self._count = current_context(), shader.program, 0
        corners = context.buffer(data=np.array([-1, -1, 1, -1, -1, 1, 1, 1], np.float32).tobytes())
        self._records = context.buffer(reserve=record_size, usage=usage)
        self._geometry = context.geometry(
            [
                BufferDescription(corners, "2f", ["corner"]),
                BufferDescription(self._records, shader.layout, shader.attributes, instanced=True),
            ],
            mode=context.TRIANGLE_STRIP,
        )

    def write(self, records: NDArray[Any]) -> None:
        # A fresh allocation, so that the driver need not wait for the last frame.
        self._records.orphan(max(records.nbytes, records.itemsize))
        self._records.write(records.view(np.uint8).data)
        self._count = len(records)

    def draw(self, view: Affine | None, **uniforms: Any) -> None:
        if not self._count:
            return
        context = current_context()
        a, b, c, d, e, f = view or Affine()
        uniforms["ground"] = [a, b, 0, 0, c, d, 0, 0, 0, 0, 1, 0, e, f, 0, 1]
        for name, value in {"viewport": list(context.viewport[2:]), **uniforms}.items():
            self._program.set_uniform_safe(name, value)
        games_blending, context.blend_func = context.blend_func, context.BLEND_DEFAULT
        with context.enabled(context.BLEND):
            self._geometry.render(self._program, vertices=4, instances=self._count)
        context.blend_func = games_blending
