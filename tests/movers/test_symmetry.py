"""Results hold however a scene is placed, and at any frame rate."""

import cmath
import math

import esper
import numpy as np
import pytest
from pytest import approx
from support import MOVERS, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, record


class Frame:
    def __init__(self, shift=0j, turn=0.0, mirror=False):
        self.shift, self.spin, self.mirror = shift, cmath.exp(1j * turn), mirror

    def vector(self, x, y):
        placed = complex(x, -y if self.mirror else y) * self.spin
        return placed.real, placed.imag

    def point(self, x, y):
        return np.add(self.vector(x, y), (self.shift.real, self.shift.imag))

    def angle(self, angle):
        return math.atan2(*self.vector(math.cos(angle), math.sin(angle))[::-1])

    def undo(self, points):
        home = (points[..., 0] + 1j * points[..., 1] - self.shift) / self.spin
        return home.conj() if self.mirror else home


def lone_orders(frame, mover):
    def unit(*parts, **options):
        return spawn(*parts, mover=mover, at=frame.point(0, 0), heading=frame.angle(0), **options)

    unit(em.MoveTarget(*frame.point(10, 30)), acceleration=80, braking=60)
    unit(em.MoveTarget(*frame.point(-90, 40), radius=9, heading=frame.angle(1)))
    unit(em.Route([frame.point(90, 5), frame.point(40, 120), frame.point(-60, 9)], repeat="bounce"))
    unit(em.Drive(*frame.vector(-30, 50)), acceleration=40, braking=40)
    if mover == "turning":
        for pattern in ("circle", "eight", "orbit"):
            loiter = em.Loiter(pattern, radius=70, clockwise=frame.mirror)
            unit(em.MoveTarget(*frame.point(120, -50)), loiter)


def together(frame, mover):
    def unit(x, y, *parts, **options):
        return spawn(*parts, mover=mover, at=frame.point(x, y), heading=frame.angle(0.3), **options)

    prey = unit(200, 50, em.Drive(*frame.vector(5, 30)))
    unit(0, 0, em.MoveTarget.following(prey, lead=True, radius=5))
    unit(0, 9, em.MoveTarget.following(prey, stay=True, radius=30))
    unit(0, 0, em.MoveTarget(*frame.point(600, 0)), em.Flee(frame.point(300, 20)))
    for x, y in np.random.default_rng(0).uniform(0, 80, (6, 2)):
        unit(x, y, em.Flock())
    squad = [unit(x, y) for x, y in np.random.default_rng(1).uniform(0, 80, (5, 2))]
    em.move(em.create_formation(squad, em.Wedge(30)), frame.point(300, 250))


def play(scene, frame, mover, rate=60):
    with fresh_world():
        scene(frame, mover)
        return frame.undo(record(6, dt=1 / rate).positions[::rate])


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("scene", [lone_orders, together])
@pytest.mark.heavy
def test_shifting_rotating_and_mirroring_change_nothing(scene, mover):
    home = play(scene, Frame(), mover)
    for frame in (Frame(shift=3e5 - 7e4j), Frame(turn=2.1), Frame(40j, -0.7, mirror=True)):
        assert play(scene, frame, mover) == approx(home, abs=1e-4)


@pytest.mark.parametrize(
    ("mover", "rate", "tolerance"), [("linear", 2, 1e-5), ("turning", 2, 1e-5), ("seek", 60, 5)]
)
def test_a_lone_units_path_holds_across_frame_rates(mover, rate, tolerance):
    slow, fast = (play(lone_orders, Frame(), mover, each) for each in (rate, 240))
    assert slow == approx(fast, abs=tolerance)


def test_only_the_order_of_ids_matters():
    hashes = set()
    for gap in (0, 5):
        with fresh_world():
            for _ in range(3):
                for _ in range(gap):
                    esper.create_entity("not a unit")
                spawn(em.Wander(), em.Flock(), em.Body(5))
            record(1)
            hashes.add(em.state_hash())
    assert len(hashes) == 1
