"""Draws a map's cells as one textured quad, and then the shapes of its walls and obstacles."""

import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._checks import integer_in
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Points
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.world_map import WorldMap, world_map_of
from ecs_movement._navigation.navigator import get_map
from ecs_movement._units.world import synced_store
from ecs_movement._walls.outlines import Outlines
from ecs_movement._walls.view import KINDS
from ecs_movement.render._checks import Color, color_tuple, with_alpha
from ecs_movement.render._gl import QuadShader, current_context
from ecs_movement.render._outlines import Drawing
from ecs_movement.render._projecting import view_of

if TYPE_CHECKING:
    from arcade.gl import Texture2D

_kind = integer_in(0, KINDS - 1, "a whole number from 0 to 255")
_QUAD = np.dtype([("origin", "f4", 2), ("size", "f4", 2)])

# For kinds 1, 2, 3 and so on, round and round.
_TERRAIN_COLORS = (
    (30, 62, 105),
    (72, 66, 56),
    (36, 72, 48),
    (92, 72, 44),
    (70, 48, 84),
    (36, 78, 82),
)

_SHADER = QuadShader(
    """
    in vec2 origin;
    in vec2 size;
    out vec2 place;

    void main() {
        place = 0.5 + 0.5 * corner;
        gl_Position = on_screen(origin + place * size);
    }
    """,
    """
    uniform sampler2D cells;
    in vec2 place;
    out vec4 fragment;

    void main() {
        fragment = texture(cells, place);
        if (fragment.a == 0.0) discard;
    }
    """,
    "2f 2f",
    ["origin", "size"],
)


class _Palette(NamedTuple):
    wall: Color
    dear: Color
    kinds: tuple[Color, ...]


# Each map's texture, and all that it was made from.
_textures: "weakref.WeakKeyDictionary[GridMap, tuple[Texture2D, object]]" = (
    weakref.WeakKeyDictionary()
)
_level_drawings: "weakref.WeakKeyDictionary[GridMap, Drawing]" = weakref.WeakKeyDictionary()
# With the revision of the world's walls that each shows.
_obstacle_drawings: "weakref.WeakKeyDictionary[WorldMap, tuple[Drawing, int]]" = (
    weakref.WeakKeyDictionary()
)


def draw_map(
    grid: GridMap | None = None,
    *,
    wall_color: Sequence[int] = (90, 100, 125),
    cost_color: Sequence[int] = (70, 55, 35),
    obstacle_color: Sequence[int] = (150, 120, 90),
    terrain_colors: Mapping[int, Sequence[int]] | None = None,
) -> None:
    """Draw a map, or the current world's map and Obstacles, by the active camera.

    `terrain_colors` is {kind: colour}. Kind 0 is left clear, and the rest have usual colours.
    Dearer ground fades towards `cost_color`. The projection is that of the world's RenderSystem
    or, if it has none, the map's own.
    """
    given = {"wall_color": wall_color, "cost_color": cost_color, "obstacle_color": obstacle_color}
    wall, dear, obstacle = (with_alpha(color_tuple(f"draw_map {k}", v)) for k, v in given.items())
    palette = _Palette(wall, dear, _kind_colors(terrain_colors))
    if not isinstance(grid, GridMap | None):
        raise TypeError(refusal("draw_map grid", "a GridMap", grid))
    grid = get_map() if grid is None else grid
    view = view_of(synced_store(), grid)
    if grid is not None:
        _texture_of(grid, palette).use(0)
        size = np.multiply(grid.blocked.shape[::-1], grid.cell_size)
        _SHADER.draw(np.array([(grid.origin, size)], _QUAD), view)
        if len(grid._outlines.counts):
            _level_drawing(grid).draw(wall, view)
    world_map = world_map_of(synced_store()) if grid is get_map() else None
    if world_map is not None and world_map.obstacles.members:
        _obstacle_drawing(world_map).draw(obstacle, view)


_USUAL_KINDS = (
    (0, 0, 0, 0),
    *(with_alpha(_TERRAIN_COLORS[n % len(_TERRAIN_COLORS)]) for n in range(KINDS - 1)),
)


def _kind_colors(chosen: Any) -> tuple[Color, ...]:
    if not isinstance(chosen, Mapping | None):
        raise TypeError(refusal("draw_map terrain_colors", "a dict of {kind: colour}", chosen))
    colors = list(_USUAL_KINDS)
    for kind, color in (chosen or {}).items():
        colors[_kind("each kind in draw_map terrain_colors", kind)] = with_alpha(
            color_tuple("draw_map terrain_colors", color)
        )
    return tuple(colors)


def _texture_of(grid: GridMap, palette: _Palette) -> "Texture2D":
    context, inputs = current_context(), (grid.edits, palette)
    texture, made_from = _textures.get(grid, (None, None))
    if texture is None or texture.ctx is not context or made_from != inputs:
        cells = _ground_colors(grid, palette)
        texture = context.texture(
            (len(cells[0]), len(cells)),
            components=4,
            data=cells.tobytes(),
            filter=(context.NEAREST, context.NEAREST),
            wrap_x=context.CLAMP_TO_EDGE,
            wrap_y=context.CLAMP_TO_EDGE,
        )
        _textures[grid] = texture, inputs
    return texture


def _ground_colors(grid: GridMap, palette: _Palette) -> NDArray[np.uint8]:
    kinds = np.zeros(grid.blocked.shape, np.uint8) if grid.terrain is None else grid.terrain
    cells: NDArray[np.uint8] = np.array(palette.kinds, np.uint8)[kinds]
    if grid.cost is not None and (dearer := grid.cost > grid.cost.min()).any():
        extra = np.log(grid.cost[dearer]) - np.log(grid.cost.min())
        over = (extra / extra.max() * palette.dear[3] / 255)[:, None]
        under = cells[dearer][:, 3:] / 255 * (1.0 - over)
        mixed = (over * palette.dear[:3] + under * cells[dearer][:, :3]) / np.maximum(
            over + under, 1e-9
        )
        cells[dearer] = np.rint(np.column_stack([mixed, 255 * (over + under)]))
    cells[grid._solid] = palette.wall
    return cells


def _level_drawing(grid: GridMap) -> Drawing:
    drawing = _level_drawings.get(grid)
    if not (
        drawing and drawing.context is current_context() and drawing.outlines is grid._outlines
    ):
        drawing = _level_drawings[grid] = Drawing(grid._outlines)
    return drawing


def _obstacle_drawing(world_map: WorldMap) -> Drawing:
    drawing, revision = _obstacle_drawings.get(world_map, (None, None))
    if drawing and drawing.context is not current_context():
        drawing = None
    if drawing is None or revision != world_map.revision:
        outlines, poses = _standing_obstacles(world_map)
        if drawing is None or not all(map(np.array_equal, outlines, drawing.outlines)):
            drawing = Drawing(outlines)
        drawing.place(poses)
        _obstacle_drawings[world_map] = drawing, world_map.revision
    return drawing


def _standing_obstacles(world_map: WorldMap) -> tuple[Outlines, Points]:
    """Each in its own frame, and its pose."""
    tables, rows = world_map.obstacles.shapes()
    shapes, vertices = map(np.asarray, tables)
    rows = rows[shapes["stands"][rows]]
    counts = shapes["count"][rows]
    places = np.repeat(shapes["start"][rows] + counts - np.cumsum(counts), counts)
    places += np.arange(len(places))
    ends = np.column_stack([vertices["x"][places], vertices["y"][places]])
    poses = np.column_stack([shapes[name][rows] for name in ("x", "y", "cosine", "sine")])
    return Outlines(ends, counts, shapes["radius"][rows], shapes["filled"][rows]), poses
