"""A car that has only a way to go must still get away from what is at its nose."""

import math

import esper
import numpy as np
import pytest

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

BARRIERS = {
    "an enemy": lambda: [em.Body(10, team=1), em.Speed(100)],
    "a post": lambda: [em.Body(10)],
    "a tree": lambda: [em.Obstacle.circle(10)],
}


def car(*parts, at=(0, 0), heading=0):
    pose = em.Position(*at), em.Heading(heading)
    return esper.create_entity(*pose, em.Speed(100), em.TurnRadius(40), em.Body(10), *parts)


@pytest.mark.parametrize("gap", [0, 10])
@pytest.mark.parametrize("way", [(-1, 0), (0, 1)])
@pytest.mark.parametrize("barrier", BARRIERS)
def test_it_drives_away(barrier, way, gap):
    esper.create_entity(em.Position(20 + gap, 0), *BARRIERS[barrier]())
    unit = car(em.Drive(100 * way[0], 100 * way[1]))
    run(6)
    assert em.positions(unit)[0] @ way > 300


@pytest.mark.parametrize("barrier", BARRIERS)
def test_it_flees(barrier):
    esper.create_entity(em.Position(30, 0), *BARRIERS[barrier]())
    unit = car(em.Flee((30, 0)))
    run(6)
    assert math.dist(em.positions(unit)[0], (30, 0)) > 100


def test_it_never_stops_strolling_among_trees():
    units = []
    for seed in range(8):
        for x in -120, 0, 120:
            for y in -60, 60:
                esper.create_entity(em.Position(x + 600 * seed, y), em.Obstacle.circle(20))
        units.append(car(em.Wander(seed, home=(600 * seed, 0)), at=(600 * seed, 0)))
    run(170, dt=1 / 30)
    steps = np.diff(record(10, units, dt=1 / 30).positions, axis=0)
    assert np.linalg.norm(steps, axis=2).sum(axis=0).min() > 300


def test_it_strolls_round_a_home_that_hides_every_spot():
    barn = esper.create_entity(em.Position(0, 0), em.Obstacle.rectangle(64, 64))
    unit = car(em.Wander(1, home=barn, distance=100), at=(42, 0), heading=math.pi)
    path = record(15, [unit]).path(unit)
    assert path[:, 0].min() < -42 and np.linalg.norm(path, axis=1).max() < 100


@pytest.mark.parametrize("pause", [0, 0.5])
@pytest.mark.parametrize("distance", [60, 80, 85, 100])
def test_it_strolls_on_ground_that_is_tight_for_its_turn(distance, pause):
    unit = car(em.Wander(1, home=(0, 0), distance=distance, pause=pause))
    path = record(30, [unit]).path(unit)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() > 1000
    assert np.linalg.norm(path, axis=1).max() < 1.05 * max(distance, 80)


@pytest.mark.parametrize("seed", range(4))
def test_a_stroll_leaves_a_wall_at_its_nose(seed):
    esper.create_entity(em.Position(30, 0), em.Obstacle.rectangle(40, 4000))
    unit = car(em.Wander(seed, pause=0.5))
    assert np.linalg.norm(record(6, [unit]).path(unit), axis=1).max() > 30
