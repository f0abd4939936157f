"""The shapes of an Appearance, as signed distances, which stay smooth at any zoom."""

from ecs_movement.render._gl import QuadShader

# Each is the distance from `p` to a shape that faces +x and spans -1 to 1, negative inside. All
# are symmetric about the x axis, so `p.y` is never negative.
OUTLINES = {
    "arrow": "max(edge(p, 1.0, 0.0, -1.0, 0.75), edge(p, -1.0, 0.75, -0.5, 0.0))",
    "triangle": "max(edge(p, 1.0, 0.0, -1.0, 0.8), -1.0 - p.x)",
    "circle": "length(p) - 1.0",
    "ring": "abs(length(p) - 0.9) - 0.1",
    "square": "box(p, 0.0, 0.0, 1.0, 1.0)",
    "diamond": "edge(abs(p), 1.0, 0.0, 0.0, 1.0)",
    "cross": "min(box(p, 0.0, 0.0, 1.0, 0.16), box(p, 0.0, 0.0, 0.16, 1.0))",
    "tank": """min(min(box(p, -0.2, 0.55, 0.8, 0.18), box(p, -0.25, 0.0, 0.45, 0.29)),
                   box(p, 0.5, 0.0, 0.5, 0.09))""",
    "plane": """min(min(length(vec2(max(abs(p.x) - 0.86, 0.0), p.y)) - 0.14,
                        max(edge(p, 0.55, 0.0, -0.4, 1.0), edge(p, -0.4, 1.0, -0.2, 0.0))),
                    max(edge(p, -0.55, 0.0, -1.0, 0.45), -1.0 - p.x))""",
}

_VERTEX = """
in vec2 position;
in vec2 heading;
in float half_size;
in float shape;
in vec4 color;
out vec2 local;
flat out float pixel;
flat out int outline;
flat out vec4 tint;

void main() {
    // Measured at the origin, where rounding is least. A shape never shrinks out of sight.
    float zoom = length(in_pixels(vec2(1024.0, 0.0)) - in_pixels(vec2(0.0))) / 1024.0;
    float reach = max(half_size, 0.75 / zoom);
    pixel = 1.0 / (zoom * reach);
    local = corner * (1.0 + pixel);
    outline = int(shape);
    tint = color;
    vec2 leftward = vec2(-heading.y, heading.x);
    gl_Position = on_screen(position + reach * (local.x * heading + local.y * leftward));
}
"""

_CASES = "\n".join(
    f"if (outline == {number}) return {distance};"
    for number, distance in enumerate(OUTLINES.values())
)

_FRAGMENT = f"""
in vec2 local;
flat in float pixel;
flat in int outline;
flat in vec4 tint;
out vec4 fragment;

// How far `p` is to the right of the line from one point to another.
float edge(vec2 p, float x0, float y0, float x1, float y1) {{
    return dot(p - vec2(x0, y0), normalize(vec2(y1 - y0, x0 - x1)));
}}

float box(vec2 p, float x, float y, float half_length, float half_width) {{
    return max(abs(p.x - x) - half_length, abs(p.y - y) - half_width);
}}

float outside(vec2 p) {{
    {_CASES}
    return 1.0;
}}

void main() {{
    float cover = clamp(0.5 - outside(vec2(local.x, abs(local.y))) / pixel, 0.0, 1.0);
    if (cover == 0.0) discard;
    fragment = vec4(tint.rgb, tint.a * cover);
}}
"""

SHAPE_SHADER = QuadShader(
    _VERTEX, _FRAGMENT, "2f 2f 1f 1f 4f1", ["position", "heading", "half_size", "shape", "color"]
)
