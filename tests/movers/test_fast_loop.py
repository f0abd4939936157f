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

    def counted(start, stop, kind, *rest):
        end = cruise(start, stop, kind, *rest)
        shares_left.append((kind, (end - start) / (stop - start)))
        return end

    def takes_none(start, stop, kind, dt, units, commands, rest, batches):
        rows = np.flatnonzero(units["mover"][start:stop] == kind) + start
        rest[start : start + len(rows)] = rows
        return start + len(rows)

    monkeypatch.setattr(movers, "cruise_units", counted)
    fast, fast_events = play(mover, dt)
    own = max(shares_left)[0]  # The prey is linear, which is the lowest.
    assert np.mean([share for kind, share in shares_left if kind == own]) < 0.8

    monkeypatch.setattr(movers, "cruise_units", takes_none)
    general, general_events = play(mover, dt)
    assert fast_events == general_events
    assert np.abs(fast - general).max() == approx(0, abs=1e-6)
