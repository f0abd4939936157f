"""Wander with a home and pauses."""

import math

import esper
import numpy as np
import pytest
from save_support import load, saved
from support import DT, MOVERS, spawn, where
from wall_support import build

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def from_home(track, home):
    return np.linalg.norm(track.positions - home, axis=2)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("options", [{}, {"acceleration": 80, "braking": 60, "inertia": True}])
def test_it_covers_its_range_and_never_leaves_it(mover, options):
    habit = em.Wander(home=(30, 40), distance=250, pause=0.5)
    units = [spawn(habit, mover=mover, at=(30, 40), **options) for _ in range(10)]
    track = record(60, units, dt=1 / 30)
    assert 150 < from_home(track, (30, 40)).max() <= 250
    for way in track.positions.transpose(1, 0, 2) - (30, 40):
        assert len(set(map(tuple, way > 0))) == 4


@pytest.mark.parametrize("home", [(0, 0), None])
@pytest.mark.parametrize("dt", [DT, 0.1])
def test_it_rests_for_about_its_pause(home, dt):
    unit = spawn(em.Wander(home=home, pause=2))
    is_still = ~np.diff(record(120, [unit], dt=dt).positions[:, 0], axis=0).any(axis=1)
    rests = np.diff(np.flatnonzero(np.diff(is_still)))[::2] * dt
    assert len(rests) > 20 and 0.9 < rests.min() < rests.max() < 3.2
    assert rests.mean() == pytest.approx(2, abs=0.25)


def test_it_keeps_up_with_an_entity_and_stays_where_that_was_last():
    cart = spawn(em.Drive(30, 0), at=(500, 0))
    dog = spawn(em.Wander(home=cart, distance=60, pause=1))
    run(10)
    track = record(20, [dog, cart])
    assert from_home(track, track.positions[:, 1:]).max() < 62
    last = where(cart)
    esper.delete_entity(cart)
    assert from_home(record(20, [dog]), last).max() < 62


def test_among_walls_it_picks_spots_that_it_can_walk_to():
    build(em.Obstacle.line([(-90, -50), (90, -50), (90, 50), (-90, 50), (-90, -50)]))
    build(em.Obstacle.rectangle(30, 30), degrees=20)
    unit, way = spawn(em.Wander(home=(0, 0), pause=0.3), em.Body(10), at=(50, 0)), []
    for _ in range(60 * 30):
        esper.process(1 / 30)
        way.append(where(unit))
        assert not len(em.wall_contacts()[0])
    assert (np.ptp(way, axis=0) > (120, 50)).all()


def test_an_order_comes_first_and_then_it_goes_home():
    unit = spawn(em.Wander(home=(0, 0), distance=50, pause=9), em.MoveTarget(400, 0))
    run_until(em.ARRIVED, unit, timeout=6)
    run(5)
    assert math.hypot(*where(unit)) <= 50


def test_a_flock_stays_near_its_home():
    habits = em.Flock(), em.Wander(home=(0, 0), distance=200, pause=1)
    sheep = [spawn(*habits, at=(9 * n, n), speed=50) for n in range(12)]
    assert from_home(record(60, sheep, dt=1 / 30), (0, 0)).max() < 230


def test_a_save_carries_on_the_same_stroll():
    well = esper.create_entity(em.Position(0, 0))
    unit = spawn(em.Wander(home=well, pause=0.4))
    run(3)
    data = saved()
    run(8)
    expected = where(unit)
    esper.clear_database()
    spawn()
    ids = load(data)
    run(8)
    assert where(ids[unit]) == expected


@pytest.mark.parametrize("bad", [{"home": (0, math.nan)}, {"distance": 0}, {"pause": -1}])
def test_bad_values_are_refused(bad):
    with pytest.raises(ValueError, match=f"Wander.{next(iter(bad))}"):
        em.Wander(**bad)


@pytest.mark.parametrize("limit", [em.TurnRate(3), em.TurnRadius(30)], ids=["tank", "car"])
def test_a_vehicle_strolls_on_ground_that_is_small_beside_its_turns(limit):
    wander = em.Wander(1, home=(0, 0), distance=100, pause=0.5)
    spawn(limit, wander, speed=120, acceleration=200, braking=200)
    track = record(20)
    assert track.speeds.sum() * DT > 400 and from_home(track, (0, 0)).max() <= 100


@pytest.mark.parametrize("threat", [10, 100, 140])
def test_it_stands_calmly_clear_of_a_threat_by_its_home(threat):
    hen = spawn(em.Flee((threat, 0)), em.Wander(1, home=(0, 0), distance=60, pause=1))
    path = record(20).path(hen)
    steps = np.diff(path, axis=0)
    assert ((steps[1:] * steps[:-1]).sum(axis=1) < 0).sum() <= 2
    assert np.hypot(*(path[300:] - (threat, 0)).T).min() > 140
