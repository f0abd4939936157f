"""Draws a GridMap as one textured quad."""

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ecs_movement._navigation.grid import GridMap
from ecs_movement._navigation.navigator import get_map
from ecs_movement._store.checks import refusal
from ecs_movement.render._checks import color_tuple, with_alpha
from ecs_movement.render._gl import QuadShader, current_context

if TYPE_CHECKING:
    from arcade.gl import Texture2D

_WALL = 255  # In the texture. Open cells run from 0 for the cheapest to 254 for the dearest.
_QUAD = np.dtype([("origin", "f4", 2), ("size", "f4", 2), ("wall", "u1", 4), ("dear", "u1", 4)])

_SHADER = QuadShader(
    """
    in vec2 origin;
    in vec2 size;
    in vec4 wall;
    in vec4 dear;
    out vec2 place;
    flat out vec4 wall_tint;
    flat out vec4 dear_tint;

    void main() {
        place = 0.5 + 0.5 * corner;
        wall_tint = wall;
        dear_tint = dear;
        gl_Position = on_screen(origin + place * size);
    }
    """,
    """
    uniform sampler2D cells;
    in vec2 place;
    flat in vec4 wall_tint;
    flat in vec4 dear_tint;
    out vec4 fragment;

    void main() {
        float cell = round(255.0 * texture(cells, place).r);
        if (cell == 0.0) discard;
        fragment = cell == 255.0 ? wall_tint : vec4(dear_tint.rgb, dear_tint.a * cell / 254.0);
    }
    """,
    "2f 2f 4f1 4f1",
    ["origin", "size", "wall", "dear"],
)

# Each map's texture, and how many edits the map had when that was made.
_textures: "weakref.WeakKeyDictionary[GridMap, tuple[Texture2D, int]]" = weakref.WeakKeyDictionary()


def draw_map(
    grid: GridMap | None = None,
    *,
    wall_color: Sequence[int] = (90, 100, 125),
    cost_color: Sequence[int] = (70, 55, 35),
) -> None:
    """Draw a map, or the current world's if it has one, by the active camera.

    The cheapest ground is left clear, and dearer ground fades towards `cost_color`.
    """
    wall = with_alpha(color_tuple("draw_map wall_color", wall_color))
    dear = with_alpha(color_tuple("draw_map cost_color", cost_color))
    if not isinstance(grid, GridMap | None):
        raise TypeError(refusal("draw_map grid", "a GridMap", grid))
    grid = get_map() if grid is None else grid
    if grid is not None:
        _texture_of(grid).use(0)
        size = np.multiply(grid.blocked.shape[::-1], grid.cell_size)
        _SHADER.draw(np.array([(grid.origin, size, wall, dear)], _QUAD))


def _texture_of(grid: GridMap) -> "Texture2D":
    context = current_context()
    texture, edits = _textures.get(grid, (None, 0))
    if texture is None or texture.ctx is not context or edits != grid.edits:
        cells = np.zeros(grid.blocked.shape, np.uint8)
        if grid.cost is not None:
            extra = np.log(grid.cost) - np.log(grid.cost.min())
            cells[:] = np.rint((_WALL - 1) * extra / (extra.max() or 1.0))
        cells[grid.blocked] = _WALL
        texture = context.texture(
            (len(cells[0]), len(cells)),
            components=1,
            data=cells.tobytes(),
            filter=(context.NEAREST, context.NEAREST),
            wrap_x=context.CLAMP_TO_EDGE,
            wrap_y=context.CLAMP_TO_EDGE,
        )
        _textures[grid] = texture, grid.edits
    return texture
