"""Draws trajectories with Pillow, which needs no display."""

import colorsys
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ecs_movement._kernels.records import Floats
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._units.world import synced_store
from ecs_movement.testing._plot_walls import paint_walls

_OVERSAMPLING = 2  # Pillow does not smooth lines, so draw large and shrink.
_MARGIN = 0.06


def plot_paths(
    times: Floats, positions: NDArray[np.float64], headings: NDArray[np.float64], size: int
) -> Image.Image:
    side = size * _OVERSAMPLING
    image = Image.new("RGB", (side, side), "white")
    pen = ImageDraw.Draw(image)
    known = positions[~np.isnan(positions[..., 0])]
    low, high = (known.min(axis=0), known.max(axis=0)) if len(known) else (np.zeros(2),) * 2
    span = max(float((high - low).max()), 1e-6) / (1 - 2 * _MARGIN)
    left, bottom = (low + high - span) / 2
    if world_map := world_map_of(synced_store()):
        paint_walls(image, world_map, np.array([left, bottom]), span)
    pixels = (positions - (left, bottom + span)) * (side / span, -side / span)

    on_second = np.diff(np.floor(times + 1e-9), prepend=0.0) > 0
    for unit in range(positions.shape[1]):
        alive = ~np.isnan(pixels[:, unit, 0])
        path = pixels[alive, unit]
        red, green, blue = colorsys.hsv_to_rgb((0.6 + unit * 0.618) % 1, 0.85, 0.75)
        colour = (int(255 * red), int(255 * green), int(255 * blue))
        pen.line(path.ravel().tolist(), colour, _OVERSAMPLING)
        pen.circle(path[0].tolist(), 4 * _OVERSAMPLING, None, colour, _OVERSAMPLING)
        for dot in path[on_second[alive]].tolist():
            pen.circle(dot, 1.8 * _OVERSAMPLING, colour)
        pen.polygon(_arrow(path[-1, 0], path[-1, 1], headings[alive, unit][-1]), colour)

    image = image.resize((size, size), Image.Resampling.LANCZOS)
    caption = f"x {low[0]:.5g} to {high[0]:.5g}, y {low[1]:.5g} to {high[1]:.5g}, {times[-1]:.4g} s"
    ImageDraw.Draw(image).text((6, size - 16), caption, "gray")
    return image


def _arrow(x: float, y: float, heading: float) -> list[tuple[float, float]]:
    reach = 6 * _OVERSAMPLING
    corners = (heading, heading + 2.5, heading - 2.5)
    return [(x + reach * math.cos(angle), y - reach * math.sin(angle)) for angle in corners]
