"""A scene plays out alike wherever it is put, and whichever way round.

Bodies keep right when they meet, so only scenes with no meeting are mirrored.
"""

import cmath

import numpy as np
import pytest
from crowds import KINDS, block, body
from map_support import maze, use
from support import DT, MOVERS, listen, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, record

CELL = 20
TIES = 0.6 * CELL  # Grid paths tie, and rounding can put off a look ahead by a tick.


class Frame:
    """Mirrors a scene in the x axis, turns it by quarters, and then shifts it."""

    def __init__(self, shift=0j, quarters=0, mirrored=False):
        self.shift, self.quarters, self.mirrored = shift, quarters, mirrored

    def _turned(self, z):
        return (z.conjugate() if self.mirrored else z) * 1j**self.quarters

    def point(self, x, y):
        z = self._turned(complex(x, y)) + self.shift
        return z.real, z.imag

    def heading(self, angle):
        return cmath.phase(self._turned(cmath.rect(1, angle)))

    def cells(self, array):
        return np.rot90(array[::-1] if self.mirrored else array, -self.quarters)

    def set_map(self, blocked, cost=None):
        corners = self.point(0, 0), self.point(*np.multiply(blocked.shape[::-1], CELL))
        cost = None if cost is None else self.cells(cost)
        use(self.cells(blocked), CELL, origin=np.min(corners, axis=0), cost=cost)

    def undo(self, positions):
        z = (positions @ [1, 1j] - self.shift) / 1j**self.quarters
        return z.conjugate() if self.mirrored else z


SHIFTED = {"shifted": Frame(-12345.678 + 9876.5j)}
TURNED = SHIFTED | {"quarter": Frame(quarters=1), "half and shifted": Frame(77.7 - 31j, 2)}
ALL = TURNED | {"mirrored": Frame(mirrored=True), "transposed": Frame(5 + 3j, 1, True)}


def play(scene, frame, seconds, dt=DT):
    """The paths, put back in the scene's own frame, and who arrived."""
    with fresh_world():
        arrived, units = listen(em.ARRIVED), scene(frame)
        paths = frame.undo(record(seconds, units, dt=dt).positions)
        return paths, sorted(units.index(event.entity) for event in arrived)


def walked(paths):
    return abs(np.diff(paths, axis=0)).sum()


def assert_alike(scene, frames, seconds, dt=DT, tolerance=1e-4):
    expected, arrivals = play(scene, Frame(), seconds, dt)
    assert abs(expected[-1] - expected[0]).max() > 1
    for name, frame in frames.items():
        paths, arrived = play(scene, frame, seconds, dt)
        assert abs(paths - expected).max() < tolerance, name
        assert walked(paths) == pytest.approx(walked(expected), rel=0.02), name
        assert arrived == arrivals, name
    return arrivals


@pytest.mark.heavy
@pytest.mark.parametrize("kind", KINDS)
def test_bodies_that_cross_take_the_same_paths(kind):
    def scene(frame):
        starts = [(-200, 7), (190, -4), (12, 210), (-9, -185), (150, 140)]
        return [body(frame.point(x, y), frame.point(-x, -y), **KINDS[kind]) for x, y in starts]

    assert len(assert_alike(scene, TURNED, 7)) == 5


def test_overlapping_bodies_are_eased_apart_alike():
    def scene(frame):
        points = np.random.default_rng(0).uniform(-20, 20, (8, 2))
        return [body(frame.point(*point), weight=1 + n % 3) for n, point in enumerate(points)]

    assert_alike(scene, ALL, 0.3)


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
def test_a_pack_in_a_corner_comes_out_about_the_same(mover):
    """A crush magnifies rounding, so the bodies' own places differ."""

    def scene(frame):
        frame.set_map(np.zeros((20, 25), bool))
        starts, goal = block(49, 14, (100, 150)), frame.point(480, 385)
        return [body(frame.point(*start), goal, radius=5, mover=mover) for start in starts]

    centres = []
    for frame in Frame(), *TURNED.values():
        paths, arrived = play(scene, frame, 14, 2 * DT)
        assert arrived == list(range(49))
        assert (paths[-15:] == paths[-1]).all()
        centres.append(paths[-1].mean())
    assert abs(np.array(centres) - centres[0]).max() < 15


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
def test_the_way_through_a_maze_is_about_the_same(mover):
    def scene(frame):
        frame.set_map(maze(4, 3))
        order, at = em.MoveTarget(*frame.point(293, 286)), frame.point(47, 54)
        return [spawn(em.Body(7), order, mover=mover, at=at, heading=frame.heading(0.4))]

    assert assert_alike(scene, ALL, 15, tolerance=TIES) == [0]


@pytest.mark.heavy
def test_the_way_over_terrain_is_about_the_same():
    def scene(frame):
        random = np.random.default_rng(2)
        frame.set_map(np.zeros((12, 16), bool), random.uniform(1, 9, (12, 16)))
        return [body(frame.point(13, 27), frame.point(305, 212), radius=4)]

    assert assert_alike(scene, ALL, 6, tolerance=TIES) == [0]


def test_walls_stop_release_and_turn_back_bodies_alike():
    def scene(frame):
        blocked = np.zeros((12, 9), bool)
        blocked[:, 4] = True
        frame.set_map(blocked)
        drive = np.subtract(frame.point(80, 30), frame.point(0, 0))
        return [
            spawn(em.Body(5), em.Drive(*drive), at=frame.point(40, 15)),
            body(frame.point(94, 130), radius=5),
            body(frame.point(30, 190), frame.point(150, 215), radius=5),
        ]

    assert_alike(scene, ALL, 1, 3 * DT)
