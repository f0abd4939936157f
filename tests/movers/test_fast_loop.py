"""The loop for plain ticks, in `cruise.py`, against the general one that it stands in for."""

import itertools

import esper
import numpy as np
import pytest
from pytest import approx
from support import DT, MOVERS, spawn

import ecs_movement as em
from ecs_movement._movers import movers
from ecs_movement.testing import fresh_world

LIMITS = [{}, {"acceleration": 300, "braking": 90}, {"braking": 500}, {"minimum": 40}]


def play(mover, dt):
    """Each tick's poses, velocities and events."""
    rng, log = np.random.default_rng(1), []

    def somewhere():
        return rng.uniform(-250, 250, 2)

    with fresh_world():
        prey = spawn(em.Drive(20, 10), at=somewhere())
        orders = [
            lambda: em.MoveTarget(*somewhere()),
            lambda: em.MoveTarget(*somewhere(), radius=30),
            lambda: em.MoveTarget(*somewhere(), heading=1),
            lambda: em.MoveTarget.following(prey, lead=True),
            lambda: em.MoveTarget.following(prey, radius=20, stay=True),
            lambda: em.Route([somewhere() for _ in range(3)], repeat="loop", radius=5),
            lambda: em.Drive(*somewhere() / 2),
        ]
        units = [
            spawn(order(), mover=mover, at=somewhere(), heading=rng.uniform(-3, 3), **limits)
            for order, limits, _ in itertools.product(orders, LIMITS, range(3))
        ]
        for _ in range(round(6 / dt)):
            esper.process(dt)
            facings = np.exp(1j * em.headings(units))
            state = [*em.positions(units).T, *em.velocities(units).T, facings.real, facings.imag]
            log.append((state, [em.events(name).tolist() for name in (em.ARRIVED, em.WAYPOINT)]))
    states, events = zip(*log, strict=True)
    return np.array(states), events


@pytest.mark.parametrize("dt", [pytest.param(DT, marks=pytest.mark.heavy), 0.25])
@pytest.mark.parametrize("mover", MOVERS)
def test_the_fast_loop_moves_units_as_the_general_one_would(mover, dt, monkeypatch):
    cruise, shares_left = movers.cruise_units, []

    def counted(start, stop, kind, dt, units, commands, remaining):
        any_remain = cruise(start, stop, kind, dt, units, commands, remaining)
        shares_left.append((kind, remaining[units["mover"] == kind].mean()))
        return any_remain

    def takes_none(start, stop, kind, dt, units, commands, remaining):
        remaining[:] = units["mover"] == kind
        return True

    monkeypatch.setattr(movers, "cruise_units", counted)
    fast, fast_events = play(mover, dt)
    own = max(shares_left)[0]  # The prey is linear, which is the lowest.
    assert np.mean([share for kind, share in shares_left if kind == own]) < 0.8

    monkeypatch.setattr(movers, "cruise_units", takes_none)
    general, general_events = play(mover, dt)
    assert fast_events == general_events
    assert np.abs(fast - general).max() == approx(0, abs=1e-6)


@pytest.mark.parametrize("count", [1, 7, 8, 9, 70])
def test_seekers_side_by_side_each_keep_to_their_own_limits(count):
    """Against the rule itself: turn by at most the rate, then step. Other movers lie between."""
    rng = np.random.default_rng(count)
    rates, speeds = rng.choice([0.5, 2, 30, 500], count), rng.uniform(10, 200, count)
    goals, angles = rng.uniform(5e3, 9e3, (count, 2)), rng.uniform(-3, 3, count)
    with fresh_world():
        seekers = []
        for rate, speed, goal, angle in zip(rates, speeds, goals, angles, strict=True):
            parts = em.Heading(angle), em.Speed(speed), em.TurnRate(rate), em.MoveTarget(*goal)
            seekers.append(esper.create_entity(em.Position(0, 0), *parts))
            if rng.random() < 0.3:
                spawn(em.MoveTarget(-900, 0))
        expected = np.zeros((count, 2))
        for _ in range(20):
            esper.process(DT)
            turns = np.angle(((goals - expected) @ [1, 1j]) * np.exp(-1j * angles))
            angles += turns.clip(-rates * DT, rates * DT)
            expected += DT * speeds[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        assert em.positions(seekers) == approx(expected, abs=1e-9)
