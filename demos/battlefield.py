"""The map and the troops of the `rts` scene."""

import math
from dataclasses import dataclass

import esper
import numpy as np
from numpy.typing import NDArray

import ecs_movement as em
from ecs_movement.render import Appearance

from .palette import Color
from .scene import Point

WIDTH, HEIGHT = 2560.0, 1240.0
_CELL = 10.0

# Ridges, as strokes of (x, y, x, y, half width). The gaps between them are the passes.
_RIDGES = [
    (-640, 0, -130, 15, 34),
    (130, -15, 640, 0, 34),
    (-390, 10, -400, 110, 30),
    (-410, 310, -400, 350, 38),
    (-380, 570, -360, 640, 40),
    (400, 0, 420, 210, 34),
    (420, 440, 390, 640, 40),
]
_MARSHES = [(0, 0, 0, 0, 110), (-1230, 600, -1280, 480, 130), (20, 640, 120, 620, 80)]


@dataclass(frozen=True)
class Troop:
    name: str
    shape: str
    size: float
    radius: float
    spacing: float
    company: int  # How many form up together.
    speed: float

    @property
    def flying(self) -> bool:
        return self.shape == "plane"

    def look(self, color: Color) -> Appearance:
        return Appearance(self.shape, self.size, color, layer=int(self.flying))

    def spawn(self, at: Point, heading: float, look: Appearance) -> int:
        unit = esper.create_entity(
            em.Position(*at),
            em.Heading(heading),
            em.Speed(self.speed, acceleration=300, braking=400, minimum=60 * self.flying),
            em.Body(self.radius, weight=self.radius**2, flying=self.flying),
            look,
        )
        if self.flying:
            esper.add_component(unit, em.TurnRadius(50))
        elif self.shape == "tank":
            esper.add_component(unit, em.TurnRate(3))
        return unit


TANKS = Troop("tanks", "tank", size=22, radius=9, spacing=27, company=9, speed=85)
INFANTRY = Troop("infantry", "circle", size=8, radius=4, spacing=12, company=64, speed=85)
AIRCRAFT = Troop("aircraft", "plane", size=28, radius=9, spacing=32, company=5, speed=200)
TROOPS = (TANKS, INFANTRY, AIRCRAFT)  # From the front of an army to its back.


def make_map() -> em.GridMap:
    """The same from both ends: every feature has a twin opposite."""
    x, y = np.meshgrid(*(np.arange(_CELL - side, side, 2 * _CELL) / 2 for side in (WIDTH, HEIGHT)))
    cells = x + 1j * y
    ragged = cells + 7 * (np.sin(y / 23) + 1j * np.sin(x / 29))
    blocked, marsh = (_covered(ragged, strokes) for strokes in (_RIDGES, _MARSHES))
    blocked[[0, -1]] = blocked[:, [0, -1]] = True
    return em.GridMap(blocked, _CELL, origin=(-WIDTH / 2, -HEIGHT / 2), cost=1.0 + 2.0 * marsh)


def _covered(
    cells: NDArray[np.complex128], strokes: list[tuple[int, int, int, int, int]]
) -> NDArray[np.bool_]:
    covered = np.zeros(cells.shape, bool)
    for x, y, end_x, end_y, reach in strokes:
        start, along = complex(x, y), complex(end_x - x, end_y - y) or 1.0
        nearest = start + along * ((cells - start) / along).real.clip(0, 1)
        covered |= np.abs(cells - nearest) < reach
    return covered | covered[::-1, ::-1]


def deploy(
    centres: NDArray[np.float64], sizes: NDArray[np.float64], goal: Point, heading: float
) -> NDArray[np.float64]:
    """A point for each company, in ranks round `goal`, chosen so that few need to cross.

    `centres` are where the companies are, and `sizes` the depth and width of each.
    """
    facing = complex(math.cos(heading), math.sin(heading))
    now = (centres[:, 0] + 1j * centres[:, 1]) / facing  # Ahead is real, and left imaginary.
    depths, widths = sizes.T
    by_depth = np.argsort(-now.real, kind="stable")
    frontage = max(1.2 * math.sqrt((depths * widths).sum()), widths.max())
    ranks = (np.cumsum(widths[by_depth]) - 0.5 * widths[by_depth]) // frontage
    places, back = np.zeros(len(centres), complex), 0.0
    for number in np.unique(ranks):
        rank = by_depth[ranks == number]
        rank = rank[np.argsort(now.imag[rank], kind="stable")]
        left = np.cumsum(widths[rank]) - 0.5 * (widths[rank] + widths[rank].sum())
        places[rank] = 1j * left - back - 0.5 * depths[rank].max()
        back += depths[rank].max()
    places = complex(*goal) + (places + 0.5 * back) * facing
    return np.column_stack([places.real, places.imag])
