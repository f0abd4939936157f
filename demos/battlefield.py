"""The map and the troops of the `rts` scene."""

import math
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np
from numpy.typing import NDArray

import ecs_movement as em

from .scene import Point

WIDTH, HEIGHT = 2560.0, 1240.0
_CELL = 10.0

LAND, WATER, ROAD, BRIDGE = range(4)
_ON_FOOT = {LAND: 1.0, ROAD: 1.25, BRIDGE: 1.25}
_AFLOAT = {WATER: 1.0, BRIDGE: 1.0}  # Boats pass under the bridges, on a layer of their own.

# Ridges, as strokes of (x, y, x, y, half width). The gaps between them are the passes.
_RIDGES = [
    (-620, 0, -130, 12, 30),
    (-400, 0, -404, 56, 26),
    (-420, 196, -400, 246, 32),
    (-440, 390, -410, 426, 32),
    (-400, 612, -330, 640, 34),
    (400, 0, 410, 40, 26),
    (400, 196, 424, 226, 30),
    (430, 384, 400, 410, 30),
    (400, 590, 440, 640, 40),
]
_MARSHES = [(-1270, 620, -1290, 500, 130), (1170, 650, 1290, 600, 110)]


def _ring_road(x: float, y: float, corner: float) -> NDArray[np.float64]:
    """A clockwise lap of the map, through the passes."""
    top = np.array([(-x, y - corner), (corner - x, y), (0, y), (x - corner, y), (x, y - corner)])
    return np.concatenate([top, -top])


ROADS = [_ring_road(790, 135, 90), _ring_road(970, 315, 190), _ring_road(1150, 500, 290)]
RIVER = np.array([(0.0, -540.0), (0.0, 540.0)])
SKYWAY = np.array([(950, 0), (620, 380), (-620, -380), (-950, 0), (-620, 380), (620, -380)], float)


@dataclass(frozen=True)
class Troop:
    name: str
    radius: float
    spacing: float
    company: int  # How many form up together.
    speed: float
    flying: bool = False
    floats: bool = False

    def body(self) -> em.Body:
        return em.Body(
            self.radius,
            weight=self.radius**2,
            flying=self.flying,
            layer=1 << self.floats,
            mask=1 << self.floats,
            terrain=_AFLOAT if self.floats else _ON_FOOT,
        )

    def spawn(self, at: Point, heading: float) -> int:
        unit = esper.create_entity(
            em.Position(*at),
            em.Heading(heading),
            em.Speed(self.speed, acceleration=300, braking=400, minimum=60 * self.flying),
            self.body(),
        )
        if self.flying:
            esper.add_component(unit, em.TurnRadius(50))
        elif self is not INFANTRY:
            esper.add_component(unit, em.TurnRate(3))
        return unit


TANKS = Troop("tanks", radius=9, spacing=27, company=9, speed=85)
INFANTRY = Troop("infantry", radius=4, spacing=12, company=64, speed=85)
AIRCRAFT = Troop("aircraft", radius=9, spacing=32, company=5, speed=200, flying=True)
BOATS = Troop("boats", radius=9, spacing=32, company=5, speed=80, floats=True)
TROOPS = (TANKS, INFANTRY, AIRCRAFT, BOATS)  # From the front of an army to its back.


def make_map() -> em.GridMap:
    """The same from both ends: every feature has a twin opposite."""
    x, y = np.meshgrid(*(np.arange(_CELL - side, side, 2 * _CELL) / 2 for side in (WIDTH, HEIGHT)))
    cells = x + 1j * y
    ragged = cells + 7 * (np.sin(y / 23) + 1j * np.sin(x / 29))
    blocked, marsh = (_covered(ragged, strokes) for strokes in (_RIDGES, _MARSHES))
    blocked[[0, -1]] = blocked[:, [0, -1]] = True
    legs = [(each @ (1, 1j), np.roll(each, 1, axis=0) @ (1, 1j)) for each in ROADS]
    to_road = np.min([_gap(cells[..., None], *ends).min(axis=-1) for ends in legs], axis=0)
    river = np.abs(x - 12 * np.sin(y / 70)) < 62
    terrain = np.where(river, np.where(to_road < 52, BRIDGE, WATER), ROAD * (to_road < 28))
    origin = -WIDTH / 2, -HEIGHT / 2
    return em.GridMap(blocked, _CELL, origin=origin, cost=1.0 + 2.0 * marsh, terrain=terrain)


def _covered(
    cells: NDArray[np.complex128], strokes: list[tuple[int, int, int, int, int]]
) -> NDArray[np.bool_]:
    covered = np.zeros(cells.shape, bool)
    for x, y, end_x, end_y, reach in strokes:
        covered |= _gap(cells, complex(x, y), complex(end_x, end_y)) < reach
    return covered | covered[::-1, ::-1]


def along(road: NDArray[np.float64], count: int) -> list[tuple[Point, float]]:
    """Points and headings spread evenly round a road, clear of its passes."""
    corners = np.append(road, road[:1], axis=0) @ (1, 1j)
    distances = np.append(0, np.abs(np.diff(corners)).cumsum())
    points = np.interp(np.arange(0, distances[-1], 5.0), distances, corners)
    headings = np.angle(np.roll(points, -1) - points)
    clear = np.flatnonzero(np.abs(np.abs(points.real) - 415) > 75)
    chosen = clear[np.linspace(0, len(clear), count, endpoint=False).astype(int)]
    return [((points[each].real, points[each].imag), headings[each]) for each in chosen]


def nearest_leg(road: NDArray[np.float64], point: Point) -> tuple[float, int]:
    """How far a road is from a point, and the index of the next corner from there."""
    ends = road @ (1, 1j)
    gaps = _gap(complex(*point), np.roll(ends, 1), ends)
    return gaps.min(), int(gaps.argmin())


def gaps_ahead(points: NDArray[np.float64], headings: NDArray[np.float64]) -> Any:
    """From each point to the nearest other that lies in its way, or inf."""
    places = points @ (1, 1j)
    seen = (places - places[:, None]) * np.exp(-1j * headings[:, None])  # Ahead is real.
    in_the_way = (seen.real > 0) & (np.abs(seen.imag) < 100)
    return np.where(in_the_way, np.abs(seen), np.inf).min(axis=1, initial=np.inf)


def _gap(point: Any, start: Any, end: Any) -> Any:
    """From a point to a segment, all as complex numbers or arrays of them."""
    return np.abs(point - start - (end - start) * ((point - start) / (end - start)).real.clip(0, 1))


def deploy(
    centres: NDArray[np.float64], size: Point, goal: Point, heading: float, troop: Troop
) -> NDArray[np.float64]:
    """A point for each company, in ranks on the clear ground nearest to `goal`.

    `centres` are where the companies are, and `size` is the depth and width that each needs.
    """
    facing, count = complex(math.cos(heading), math.sin(heading)), len(centres)
    steps = np.arange(1 - count, count)
    ahead, left = (each.ravel() for each in np.meshgrid(steps * size[0], steps * size[1]))
    places = complex(*goal) + (ahead + 1j * left) * facing
    points = np.column_stack([places.real, places.imag])

    is_off_map = (2 * abs(points) > (WIDTH, HEIGHT)).any(axis=1)
    nearest = np.lexsort((np.maximum(1.2 * abs(ahead), abs(left)), is_off_map))[: 3 * count]
    company = em.Body(0.4 * max(size), terrain=None if troop.flying else troop.body().terrain)
    is_cramped = (em.nearest_free(points[nearest], body=company) != points[nearest]).any(axis=1)
    chosen = nearest[np.argsort(is_cramped, kind="stable")[:count]]
    chosen = chosen[np.lexsort((left[chosen], ahead[chosen]))]

    # Those in front take the front rank, and those on the left its left, so that few must cross.
    now = (centres[:, 0] + 1j * centres[:, 1]) / facing
    by_depth = np.argsort(now.real, kind="stable")
    companies = by_depth[np.lexsort((now.imag[by_depth], ahead[chosen]))]
    return points[chosen][np.argsort(companies)]
