"""Polygons that stand for ellipses, with few corners.

A chord strays from a curve by its length squared times the curvature, over 8. So corners are
spaced by the root of the curvature, and each is set outside by as much as its chords cut inside.
"""

import math

import numpy as np

from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import lengths
from ecs_movement._kernels.records import Points

_SAMPLES = 128  # Of the curvature, along a quarter.
_MOST_CHORDS = 1024  # In a quarter. Enough for a radius of 600,000 pixels.
# The corners on the axes stay on the curve, so that it still meets whatever it was drawn against.
# A chord from one of those must be shorter by this share.
_END_SHORTFALL = 0.15


def rounded_box(half_size: Points, radii: Points, error: float) -> Points:
    """The corners of a rectangle about (0, 0) whose own corners are quarters of an ellipse."""
    arc = _quarter(radii, error) + (half_size - radii)
    return np.concatenate([arc, arc[::-1] * (-1, 1), -arc, arc[::-1] * (1, -1)])


def _quarter(radii: Points, error: float) -> Points:
    """From the x axis to the y axis."""
    (a, b), step = radii, 0.5 * math.pi / _SAMPLES
    speeds = lengths(trig.directions_of((np.arange(_SAMPLES) + 0.5) * step) * (b, a))
    chords = step * np.sqrt(a * b / (16.0 * error * speeds))  # How many each sample needs.
    so_far = np.cumsum(chords)
    count = min(math.ceil(so_far[-1] + 2.0 * _END_SHORTFALL), _MOST_CHORDS)
    marks = (np.arange(1, count) - _END_SHORTFALL) * so_far[-1] / (count - 2.0 * _END_SHORTFALL)
    samples = np.searchsorted(so_far, marks)
    turns = trig.directions_of((samples + 1 - (so_far[samples] - marks) / chords[samples]) * step)
    outward = turns * (b, a)
    corners = turns * radii + outward * (error / lengths(outward))[:, None]
    return np.vstack([(a, 0.0), np.minimum(corners, radii), (0.0, b)])
