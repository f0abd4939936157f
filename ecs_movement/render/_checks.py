"""Checks on what a game passes to the renderer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ecs_movement._checks import integer_in
from ecs_movement._errors import refusal

Color = tuple[int, ...]

_channel = integer_in(0, 255, "a whole number from 0 to 255")


def color_tuple(label: str, value: Any) -> Color:
    """Red, green, blue and perhaps alpha, as arcade's own colours are."""
    wanted = "(red, green, blue) or (red, green, blue, alpha)"
    if isinstance(value, str) or not isinstance(value, Sequence | np.ndarray):
        raise TypeError(refusal(label, wanted, value))
    if len(value) not in (3, 4):
        raise ValueError(refusal(label, wanted, value))
    return tuple(_channel(f"each part of {label}", part) for part in value)


def with_alpha(color: Color) -> Color:
    return (*color, 255)[:4]
