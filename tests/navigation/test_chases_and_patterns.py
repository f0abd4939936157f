"""Chases, loiters and attack runs of ground bodies, among walls."""

import esper
import numpy as np
import pytest
from map_support import travel
from support import DT, MOVERS, listen, spawn
from traffic.scenes import count_reversals
from wall_support import build, open_map

import ecs_movement as em
from ecs_movement.testing import record

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def car(*order, at=(0, 0)):
    return spawn(em.TurnRadius(30), em.Body(10), *order, at=at, speed=120)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("beat", [20, 60, 150])
def test_a_chaser_that_leads_gets_round_a_wall_to_prey_that_paces(beat, mover):
    build(em.Obstacle.rectangle(40, 200), (300, 0))
    pacing = em.Route([(600, beat / 2), (600, -beat / 2)], repeat="loop")
    prey = spawn(em.Body(10), pacing, at=(600, 0), speed=70)
    chaser = spawn(em.Body(10), em.MoveTarget.following(prey, lead=True), mover=mover, speed=120)
    assert travel(chaser, 10)[1] == "arrived"


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("rate", [20, 144])
def test_an_obstacle_that_moves_is_caught_from_behind(rate, mover):
    wagon = spawn(em.Obstacle.rectangle(80, 40), em.Drive(50, 0), at=(200, 30), speed=50)
    chaser = spawn(em.Body(10), em.MoveTarget.following(wagon), mover=mover, speed=120)
    path, ending = travel(chaser, 3, 1 / rate)
    assert ending == "arrived" and em.distances(path[-1], wagon)[0] <= 10.2 + 50 / rate + 1e-6
    assert count_reversals(np.diff(path, axis=0)[:, None] * rate / 120) == 0


@pytest.mark.parametrize("in_the_way", ["body", "building", "wall"])
def test_an_attack_run_turns_aside_for_what_is_in_its_way(in_the_way):
    open_map()
    target = em.MoveTarget(570, 320)
    if in_the_way != "wall":
        solid = em.Body(20) if in_the_way == "body" else em.Obstacle.rectangle(60, 60)
        prey = esper.create_entity(em.Position(350, 320), solid)
        target = em.MoveTarget.following(prey, radius=60)
    attacker, passes = car(target, em.AttackRun(100), at=(100, 320)), listen(em.PASSED)
    assert record(30, [attacker]).speeds.mean() > 100 and len(passes) >= 7


def test_an_orbit_goes_round_a_point_that_is_in_a_wall():
    build(em.Obstacle.circle(30), (300, 0))
    boat = car(em.MoveTarget(300, 0), em.Loiter("orbit", radius=120))
    path = record(20, [boat]).path(boat)[round(5 / DT) :]
    assert np.hypot(*(path - (300, 0)).T) == pytest.approx(120)
    assert np.ptp(path, axis=0) == pytest.approx([240, 240], abs=0.1)
