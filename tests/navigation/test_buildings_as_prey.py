"""Chasing a building: as a formation, by its Body, or for what rides on it."""

import math

import esper
import pytest
from support import listen

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def soldier(x, y, *parts, flying=False):
    body = em.Body(10, flying=flying)
    return esper.create_entity(em.Position(x, y), em.Heading(0), em.Speed(100), body, *parts)


def squad(*parts):
    members = [soldier(25 * (i % 3), 25 * (i // 3) - 12.5, *parts) for i in range(6)]
    return em.create_formation(members, em.Box(28))


def building(shape, *parts):
    return esper.create_entity(em.Position(300, 0), shape, *parts)


@pytest.mark.parametrize("radius", [0, 10])
@pytest.mark.parametrize("is_round", [True, False])
def test_a_formation_arrives_where_a_member_would_touch_it(is_round, radius):
    prey = building(em.Obstacle.circle(40) if is_round else em.Obstacle.rectangle(80, 80))
    esper.add_component(anchor := squad(), em.MoveTarget.following(prey, radius=radius))
    assert run_until(em.ARRIVED, anchor) < 6
    assert em.positions(anchor)[0] == pytest.approx((250, 0), abs=1)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("pattern", ["circle", "eight", "attack"])
def test_a_pattern_keeps_passing_it(pattern, together):
    passed, turn = listen(em.PASSED), em.TurnRadius(40)
    unit = squad(turn) if together else soldier(0, 0, turn)
    esper.add_component(unit, em.MoveTarget.following(building(em.Obstacle.circle(40))))
    esper.add_component(unit, em.AttackRun(200) if pattern == "attack" else em.Loiter(pattern))
    run(60)
    assert len(passed) >= 5


@pytest.mark.parametrize("radius", [36, 45])
def test_touching_a_body_that_sticks_out_of_it_counts(radius):
    prey = building(em.Obstacle.rectangle(64, 64), em.Body(radius))
    unit = soldier(0, 0, em.MoveTarget.following(prey))
    assert run_until(em.ARRIVED, unit) == pytest.approx((290 - radius) / 100, abs=0.05)


@pytest.mark.parametrize("flying", [False, True])
def test_a_turret_is_not_hidden_by_the_building_that_it_rides_on(flying):
    tower = building(em.Obstacle.rectangle(64, 64))
    turret = esper.create_entity(em.Position(300, 0), em.Attached(tower))
    unit = soldier(0, 0, em.MoveTarget.following(turret, radius=100, sight=True), flying=flying)
    assert run_until(em.ARRIVED, unit) == pytest.approx(2, abs=0.05)


def test_a_flyer_that_must_see_prey_inside_a_building_arrives_on_top_of_it():
    building(em.Obstacle.rectangle(64, 64))
    order = em.MoveTarget.following(esper.create_entity(em.Position(300, 0)), radius=99, sight=True)
    assert run_until(em.ARRIVED, soldier(0, 0, order, flying=True)) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("size", [(160, 64), (30, 240), (200, 200)])
def test_a_loiter_clears_its_corners_at_full_speed(size):
    passed, prey = listen(em.PASSED), building(em.Obstacle.rectangle(*size))
    unit = soldier(0, 0, em.TurnRadius(40), em.MoveTarget.following(prey), em.Loiter())
    run(10)
    lap = math.tau * (math.hypot(*size) / 2 + 20) / 100
    assert record(3 * lap, [unit]).speeds.min() > 99
    assert len(passed) >= 3
