"""Real GL for the drawing tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

SIDE = 200
RED, GREEN, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 0)
_NO_GL = "no OpenGL (on Debian, install libegl1 libgl1-mesa-dri libglu1-mesa fontconfig)"

try:
    import arcade
except Exception as error:
    pytest.skip(f"{_NO_GL}: {error!r}", allow_module_level=True)

IS_ARCADE_4 = arcade.__version__.startswith("4.")


def _ask_for_true_colour():
    """pyglet 3.0.dev11 passes over arcade's wishes, and a headless window then has 16 bits."""
    from pyglet.graphics import api

    sizes = dict.fromkeys(("red_size", "green_size", "blue_size", "alpha_size"), 8)
    configs = [replace(each, **sizes) for each in api.get_default_configs()]
    api.get_default_configs = lambda: configs


@cache
def _open_window():
    if IS_ARCADE_4:
        _ask_for_true_colour()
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
