import itertools
import math

import esper
import numpy as np
import pytest
from pytest import approx
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def crossing_prey(speed=60):
    launched = em.Speed(speed)
    launched.current = speed
    return spawn(launched, em.Drive(0, speed), at=(400, 0), heading=math.pi / 2)


@pytest.mark.parametrize(("lead", "seconds"), [(True, 400 / 80), (False, 400 * 100 / 80**2)])
def test_pursuit_takes_as_long_as_the_closed_form(lead, seconds):
    hunter = spawn(em.MoveTarget.following(crossing_prey(), lead=lead))
    assert em.eta(hunter) == approx(seconds, abs=0.05)
    assert run_until(em.ARRIVED) == approx(seconds, abs=0.05)


def test_with_no_intercept_it_aims_at_the_prey_itself():
    hunter = spawn(em.MoveTarget.following(crossing_prey(300), lead=True))
    esper.process(DT)
    assert (facing(hunter), em.eta(hunter)) == (0, math.inf)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("lead", [False, True])
@pytest.mark.parametrize("radius", [0, 12])
@pytest.mark.parametrize("limits", [{}, {"acceleration": 90, "braking": 90}, {"minimum": 100}])
@pytest.mark.heavy
def test_every_mover_catches_prey_that_turns(mover, lead, radius, limits):
    rng, gaps = np.random.default_rng(0), []
    prey = spawn(em.Wander(2), speed=45)
    order = em.MoveTarget.following(prey, radius=radius, lead=lead)
    for at in rng.uniform(-300, 300, (20, 2)):
        spawn(order, mover=mover, at=at, heading=rng.uniform(-3, 3), **limits)
    em.subscribe(em.ARRIVED, lambda event: gaps.append(math.dist(where(event.entity), where(prey))))
    run(16)
    assert len(gaps) == 20
    assert max(gaps) <= radius + 150 * DT


def test_a_crossing_within_one_tick_counts():
    speed = em.Speed(1000)
    speed.current = 1000
    bullet = spawn(speed, em.Drive(1000, 0), at=(-500, 3))
    spawn(em.MoveTarget.following(bullet, radius=5), speed=0)
    assert run_until(em.ARRIVED, dt=1) == 1


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("limits", [{}, {"acceleration": 150, "braking": 150}])
def test_an_escort_keeps_pace_without_stuttering(mover, limits):
    prey, arrived = spawn(em.Drive(60, 0), at=(150, 0)), listen(em.ARRIVED)
    escort = spawn(em.MoveTarget.following(prey, radius=40, stay=True), mover=mover, **limits)
    trip = record(10, [escort])
    assert trip.speeds[-120:] == approx(60, abs=0.5)
    assert (where(prey)[0] - where(escort)[0], arrived) == (approx(40, abs=0.1), [])


def test_the_games_own_units_are_measured_and_led():
    position = em.Position(400, 0)
    prey = esper.create_entity(position)
    esper.process(DT)
    hunter, arrived = spawn(em.MoveTarget.following(prey, lead=True)), listen(em.ARRIVED)
    for _ in range(302):
        position.y += 60 * DT
        esper.process(DT)
    assert em.velocities(prey)[0] == approx([0, 60])
    assert (where(hunter), len(arrived)) == (approx((400, 300), abs=1.01), 1)


@pytest.mark.parametrize("immediate", [False, True])
def test_deleted_prey_fails_the_order_once(immediate):
    prey, failed = crossing_prey(), listen(em.FAILED)
    order = em.MoveTarget.following(prey)
    hunter = spawn(order, em.AttackRun(50), mover="turning")
    run(1)
    assert (order.x, order.y) == where(prey)
    esper.delete_entity(prey, immediate)
    spawn(at=(-900, 0))
    run(1)
    assert [(event.entity, event.reason) for event in failed] == [(hunter, "target_lost")]
    assert (order.x, order.y) == approx((400, 60))
    assert not esper.has_component(hunter, em.MoveTarget)


def test_the_prey_can_be_changed_or_made_a_point():
    order = em.MoveTarget.following(spawn(at=(900, 0)))
    hunter = spawn(order)
    run(0.1)
    order.entity = spawn(at=(10, 50))
    run(0.2)
    order.y = 30
    assert order == em.MoveTarget(10, 30)
    run(1)
    assert where(hunter) == approx((10, 30))


def test_a_unit_cannot_follow_itself():
    unit = spawn()
    esper.add_component(unit, em.MoveTarget.following(unit))
    with pytest.raises(ValueError, match=f"entity {unit} cannot follow itself"):
        esper.process(DT)
    em.move(unit, (50, 0))
    run(DT)
    with pytest.raises(ValueError, match="follow itself"):
        esper.component_for_entity(unit, em.MoveTarget).entity = unit
    assert run_until(em.ARRIVED) < 0.5


@pytest.mark.heavy
@pytest.mark.parametrize("radius", [None, 10])
@pytest.mark.parametrize("braking", [60, 500])
@pytest.mark.parametrize("mover", MOVERS)
def test_a_chaser_that_brakes_still_catches_prey_that_runs_straight_away(mover, braking, radius):
    body = [em.Body(radius)] if radius else []
    prey = spawn(em.Drive(60, 0), *body, at=(100, 0))
    chaser = spawn(em.MoveTarget.following(prey), *body, mover=mover, speed=135, braking=braking)
    assert run_until(em.ARRIVED, chaser) < 2.5


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("limits", [{}, {"minimum": 100}, {"braking": 90, "inertia": True}])
@pytest.mark.parametrize("lead", [False, True])
@pytest.mark.parametrize("landing", [400, 1000])
def test_writing_a_position_is_a_jump_that_nobody_on_the_line_catches(mover, limits, lead, landing):
    places = em.Position(0, 0), em.Position(0, 0)
    puppet, _ = esper.create_entity(places[0]), esper.create_entity(places[1], em.Speed(100))
    rider = esper.create_entity(em.Position(0, 0), em.Attached(puppet))
    for prey, radius in itertools.product(range(puppet, rider + 1), (0, 20)):
        order = em.MoveTarget.following(prey, lead=lead, radius=radius)
        spawn(order, mover=mover, at=(500, 0), heading=math.pi, **limits)
    arrived = listen(em.ARRIVED)
    run(2 * DT)
    places[0].x = places[1].x = landing
    run(0.5)
    assert not arrived
    run(12)
    assert len(arrived) == 6


def test_a_body_that_jumps_touches_nothing_on_the_line():
    position = em.Position(0, 0)
    esper.create_entity(position, em.Body(10))
    others = [spawn(em.Body(10), at=(x, 3)) for x in range(30, 1000, 47)]
    run(2 * DT)
    before, position.x = em.positions(others), 1000
    run(0.5)
    assert em.positions(others).tolist() == before.tolist()


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("lead", [False, True])
@pytest.mark.parametrize("velocity", [(0, 60), (-90, 0), (-60, 30)])
def test_a_missile_still_hits_a_unit_that_the_game_moves_smoothly(mover, lead, velocity):
    position, arrived = em.Position(400, 0), listen(em.ARRIVED)
    order = em.MoveTarget.following(esper.create_entity(position), lead=lead)
    missile = spawn(order, mover=mover, minimum=100)
    for _ in range(400):
        position.x, position.y = np.multiply(velocity, DT) + position
        esper.process(DT)
        if arrived:
            break
    assert arrived and math.dist(where(missile), position) < 200 * DT


def test_a_vehicle_does_not_catch_prey_that_was_coming_at_it_and_turned_away():
    prey = spawn(em.Drive(0, 1000), at=(0, -750), speed=1000)
    run(0.5, dt=0.5)
    chaser = spawn(em.MoveTarget.following(prey, lead=True), mover="turning", speed=30)
    esper.add_component(prey, em.Drive(200, 0))
    esper.process(0.5)
    assert esper.has_component(chaser, em.MoveTarget)


def test_the_preview_of_a_chase_ends_once_quicker_prey_has_gone_by():
    prey = spawn(em.Drive(-2000, 0), at=(700, 0), speed=2000)
    chaser = spawn(em.MoveTarget.following(prey), at=(0, 3), speed=30)
    esper.process(DT)
    assert em.eta(chaser) == math.inf
    assert abs(em.planned_path(chaser)).max() < 3 * 30
