"""The demo's colours."""

from collections.abc import Sequence

import numpy as np

Color = tuple[int, int, int]

NIGHT = (13, 17, 28)
PANEL = (22, 28, 44)
GRID = (22, 28, 43)
WALL = (58, 70, 100)
MUD = (34, 38, 36)
GREY = (140, 152, 178)
WHITE = (236, 240, 248)
BLUE = (84, 168, 255)
TEAL = (64, 224, 200)
GREEN = (150, 224, 96)
GOLD = (255, 204, 84)
ORANGE = (255, 144, 72)
ROSE = (255, 100, 130)
VIOLET = (180, 136, 255)

RAINBOW = (BLUE, TEAL, GREEN, GOLD, ORANGE, ROSE, VIOLET)


def gradient(count: int, stops: Sequence[Color] = RAINBOW) -> list[Color]:
    """`count` colours, spread evenly through the stops."""
    places = np.linspace(0, len(stops) - 1, count)
    parts = [np.interp(places, range(len(stops)), part) for part in zip(*stops, strict=True)]
    return [(int(red), int(green), int(blue)) for red, green, blue in zip(*parts, strict=True)]
