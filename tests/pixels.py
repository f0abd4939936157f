"""Real GL for the drawing tests. Import this before arcade, which reads the environment once."""

import os
import sys
from functools import cache

import numpy as np
import pytest

if sys.platform == "linux":
    os.environ["ARCADE_HEADLESS"] = "True"

SIDE = 200
RED, GREEN, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 0)
_NO_GL = "no OpenGL (on Debian, install libegl1 libgl1-mesa-dri libglu1-mesa fontconfig)"

try:
    import arcade
except Exception as error:
    pytest.skip(f"{_NO_GL}: {error!r}", allow_module_level=True)


@cache
def _open_window():
    try:
        return arcade.Window(SIDE, SIDE, visible=False, antialiasing=False)
    except Exception as error:
        return error


def window():
    """The one window of the test run. Skips the test if there can be none."""
    opened = _open_window()
    if isinstance(opened, Exception):
        pytest.skip(f"{_NO_GL}: {opened!r}")
    return opened


def picture(*draws, camera=None):
    """What these calls draw on black, as RGB at [x, y], with y up."""
    screen = window()
    screen.clear(color=BLACK)
    with (camera or screen.default_camera).activate():
        for draw in draws:
            draw()
    image = arcade.get_image(0, 0, SIDE, SIDE).convert("RGB")
    return np.asarray(image)[::-1].transpose(1, 0, 2).astype(int)


def centre(image):
    """The centre of all that is lit."""
    weights = image.max(axis=2)
    assert weights.any(), "nothing was drawn"
    return tuple((np.indices(weights.shape) * weights).sum(axis=(1, 2)) / weights.sum() + 0.5)


def lit(image, x, y):
    """Whether anything was drawn within a pixel or so of a point."""
    return bool(image[round(x) - 2 : round(x) + 2, round(y) - 2 : round(y) + 2].max() > 20)
