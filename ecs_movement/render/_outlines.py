"""Draws shapes of walls exactly at any zoom, from data that stays on the graphics card.

A polygon is cut into level bands, each a quad. A pixel in one counts the band's edges to its
right, which is the even-odd rule, and needs no triangulation. Then each edge of every shape is a
quad that draws a smooth capsule. Shapes are kept in their own frames, so moving one is cheap.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.affine import Affine
from ecs_movement._kernels.records import Ints, Points
from ecs_movement._walls.outlines import Outlines
from ecs_movement.render._checks import Color
from ecs_movement.render._gl import QuadShader, current_context

if TYPE_CHECKING:
    from arcade.gl import Texture2D

_TABLE_WIDTH = 4096  # Of a texture that holds a list.
_BAND = np.dtype([("box", "f4", 4), ("listed", "i4", 2), ("shape", "i4")])
_EDGE = np.dtype([("ends", "f4", 4), ("radius", "f4"), ("shape", "i4")])

_LOOK_UP = """
    vec4 row_of(sampler2D table, int index) {
        int width = textureSize(table, 0).x;
        return texelFetch(table, ivec2(index % width, index / width), 0);
    }
"""
_PLACE = """
    uniform sampler2D poses;
    in int shape;

    vec2 turned(vec2 point) {
        vec4 pose = row_of(poses, shape);
        return point.x * pose.zw + point.y * vec2(-pose.w, pose.z);
    }
    vec4 placed(vec2 point) { return on_screen(row_of(poses, shape).xy + turned(point)); }
"""

_INSIDES = QuadShader(
    _LOOK_UP
    + _PLACE
    + """
    in vec4 box;
    in ivec2 listed;
    out vec2 place;
    flat out vec2 heights;
    flat out ivec2 range;

    void main() {
        place = vec2(corner.x < 0.0 ? box.x : box.z, corner.y < 0.0 ? box.y : box.w);
        heights = box.yw;
        range = listed;
        gl_Position = placed(place);
    }
    """,
    _LOOK_UP
    + """
    uniform sampler2D edges;
    uniform vec4 color;
    in vec2 place;
    flat in vec2 heights;
    flat in ivec2 range;
    out vec4 fragment;

    void main() {
        // With multisampling, a pixel's centre can lie outside its band.
        float y = clamp(place.y, heights.x, heights.y);
        bool inside = false;
        for (int index = range.x; index < range.y; index++) {
            vec4 edge = row_of(edges, index);
            if ((edge.y > y) != (edge.w > y)) {
                float x = mix(edge.x, edge.z, (y - edge.y) / (edge.w - edge.y));
                inside = inside != (x > place.x);
            }
        }
        if (!inside) discard;
        fragment = color;
    }
    """,
    "4f 2i 1i",
    ["box", "listed", "shape"],
)

_EDGES = QuadShader(
    _LOOK_UP
    + _PLACE
    + """
    in vec4 ends;
    in float radius;
    out vec2 place;  // This and the next are in pixels, along the edge and across it.
    flat out vec2 half_size;

    void main() {
        float size = distance(ends.xy, ends.zw);
        vec2 along = size > 0.0 ? (ends.zw - ends.xy) / size : vec2(1.0, 0.0);
        // A projection is not alike in all directions. This is the scale across the edge.
        mat2 to_pixels = mat2(0.5 * viewport.x, 0.0, 0.0, 0.5 * viewport.y) * mat2(to_clip());
        float zoom = abs(determinant(to_pixels)) / length(to_pixels * turned(along));
        half_size = vec2(0.5 * size * zoom, max(radius * zoom, 0.5));
        vec2 beyond = corner * (half_size.y + 1.0);
        place = beyond + vec2(corner.x * half_size.x, 0.0);
        vec2 end = corner.x < 0.0 ? ends.xy : ends.zw;
        gl_Position = placed(end + (beyond.x * along + beyond.y * vec2(-along.y, along.x)) / zoom);
    }
    """,
    """
    uniform vec4 color;
    in vec2 place;
    flat in vec2 half_size;
    out vec4 fragment;

    void main() {
        float gap = length(vec2(max(abs(place.x) - half_size.x, 0.0), place.y)) - half_size.y;
        if (gap >= 0.5) discard;
        fragment = vec4(color.rgb, color.a * min(0.5 - gap, 1.0));
    }
    """,
    "4f 1f 1i",
    ["ends", "radius", "shape"],
)


class Drawing:
    """Some shapes, in the current context. They stand as they are given until `place` is called."""

    def __init__(self, outlines: Outlines) -> None:
        self.outlines, self.context = outlines, current_context()
        shapes = np.arange(len(outlines.counts))
        edges = np.empty(len(outlines.ends) // 2, _EDGE)
        edges["ends"], edges["shape"] = (
            outlines.ends.reshape(-1, 4),
            shapes.repeat(outlines.counts // 2),
        )
        edges["radius"] = outlines.radii[edges["shape"]]
        bands, listed = _bands(outlines.picked(outlines.filled), shapes[outlines.filled])
        self._insides, self._edges = _INSIDES.keep(bands), _EDGES.keep(edges)
        self._listed = _table(listed)
        self._poses = _table(np.tile([0.0, 0.0, 1.0, 0.0], (len(shapes), 1)))

    def place(self, poses: Points) -> None:
        """A row for each shape: x, y, and the cosine and sine of its angle."""
        # In place, because arcade frees an old texture only when the game next flips its window.
        self._poses.write(_texels(poses).tobytes())

    def draw(self, color: Color, view: Affine | None) -> None:
        self._listed.use(1)
        self._poses.use(0)
        tint = [part / 255 for part in color]
        self._insides.draw(view, color=tint, poses=0, edges=1)
        self._edges.draw(view, color=tint, poses=0)


def _bands(polygons: Outlines, shapes: Ints) -> tuple[NDArray[np.void], Points]:
    """The bands, and a list of the edges in each, one band after another."""
    edges, bounds = polygons.ends.reshape(-1, 4), polygons.bounds()
    owners = np.arange(len(bounds)).repeat(polygons.counts // 2)
    bottoms, heights = bounds[:, 1], bounds[:, 3] - bounds[:, 1]
    spans = np.sort(edges[:, 1::2], axis=1) - bottoms[owners, None]
    spans /= np.where(heights > 0.0, heights, 1.0)[owners, None]
    # As many bands as leave the usual edge in two of them.
    crossings = np.bincount(owners, spans[:, 1] - spans[:, 0], len(bounds))
    counts = np.ceil(polygons.counts // 2 / np.maximum(crossings, 2.0)).astype(np.int64)
    # The margin keeps an edge in the bands that it only touches, whatever the rounding.
    reach = np.floor(spans * counts[owners, None] + (-0.01, 0.01)).astype(np.int64)
    first, last = reach.clip(0, counts[owners, None] - 1).T
    edge, step = _each_step(last - first + 1)
    band_of = ((np.cumsum(counts) - counts)[owners] + first)[edge] + step

    owner, level = _each_step(counts)
    bands = np.empty(len(owner), _BAND)
    bands["shape"], bands["box"] = shapes[owner], bounds[owner]
    shares = (level[:, None] + (0, 1)) / counts[owner, None]
    bands["box"][:, 1::2] = bottoms[owner, None] + heights[owner, None] * shares
    sizes = np.bincount(band_of, minlength=len(bands))
    bands["listed"] = np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)])
    return bands, edges[edge[np.argsort(band_of)]]


def _each_step(counts: Ints) -> tuple[Ints, Ints]:
    """Every pair of an index and a number below that index's count."""
    indices = np.arange(len(counts)).repeat(counts)
    return indices, np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]


def _texels(rows: Points) -> NDArray[np.float32]:
    width = min(len(rows) + 1, _TABLE_WIDTH)
    texels = np.zeros((len(rows) // width + 1, width, 4), np.float32)
    texels.reshape(-1, 4)[: len(rows)] = rows
    return texels


def _table(rows: Points) -> "Texture2D":
    context, texels = current_context(), _texels(rows)
    return context.texture(
        (len(texels[0]), len(texels)),
        components=4,
        dtype="f4",
        data=texels.tobytes(),
        filter=(context.NEAREST, context.NEAREST),
    )
