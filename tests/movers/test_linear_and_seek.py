import math

import esper
import numpy as np
import pytest
from pytest import approx
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.parametrize(("target", "seconds"), [((300, 400), 5), ((0, 250), 2.5), ((-100, 0), 1)])
def test_linear_keeps_to_the_line_at_one_speed(target, seconds):
    unit = spawn(em.MoveTarget(*target))
    trip = record(seconds)
    assert trip.path(unit) == approx(np.outer(trip.times / seconds, target))
    assert where(unit) == target
    assert list(em.events(em.ARRIVED)) == [unit]
    assert facing(unit) == approx(math.atan2(target[1], target[0]))


@pytest.mark.parametrize("mover", MOVERS)
def test_no_bouncing_across_the_target(mover):
    unit, arrived = spawn(em.MoveTarget(12, 0), mover=mover, speed=300), listen(em.ARRIVED)
    assert record(4 * DT).path(unit)[1:, 0] == approx([5, 10, 12, 12])
    assert len(arrived) == 1


@pytest.mark.parametrize("mover", MOVERS)
def test_a_unit_on_its_target_arrives_without_turning(mover):
    unit = spawn(em.MoveTarget(0, 0), mover=mover, heading=math.radians(30))
    assert run_until(em.ARRIVED) == DT
    assert facing(unit) == math.radians(30)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("rate", [1, 10, 60, 240])
def test_acceleration_and_braking_match_the_closed_form(mover, rate):
    unit = spawn(em.MoveTarget(400, 0), mover=mover, acceleration=100, braking=50)
    trip = record(6, dt=1 / rate)
    # A second to reach 100, 2.5 at that speed, and two to stop.
    t = np.minimum(trip.times, 5.5)
    expected = np.select([t < 1, t < 3.5], [50 * t**2, 100 * t - 50], 400 - 25 * (5.5 - t) ** 2)
    assert trip.path(unit)[:, 0] == approx(expected, abs=1e-6)
    assert where(unit) == (400, 0)


def test_a_short_trip_brakes_before_it_reaches_top_speed():
    spawn(em.MoveTarget(25, 0), acceleration=100, braking=100)
    assert record(1.5).speeds.max() == approx(50, abs=1)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("dt", [1e-3, DT, 0.7, 1e9])
def test_a_radius_is_noticed_within_any_tick(mover, dt):
    unit, arrived = spawn(em.MoveTarget(60, 0, radius=5), mover=mover), listen(em.ARRIVED)
    run(max(1, 3 * dt), dt=dt)
    assert where(unit) == approx((55, 0))
    assert len(arrived) == 1


def test_with_no_order_a_unit_brakes_along_its_heading():
    unit = spawn(heading=math.pi / 2, braking=50)
    esper.component_for_entity(unit, em.Speed).current = 100
    run(3)
    assert where(unit) == approx((0, 100))


@pytest.mark.parametrize("mover", MOVERS)
def test_an_aircraft_flies_on_through_its_target(mover):
    unit = spawn(em.MoveTarget(101, 0), mover=mover, minimum=40)
    arrived = listen(em.ARRIVED)
    run(2)
    assert where(unit) == approx((101 + 0.99 * 40, 0))
    assert len(arrived) == 1


def test_replacing_a_speed_keeps_the_momentum():
    unit = spawn(em.MoveTarget(1e4, 0))
    run(1)
    esper.add_component(unit, em.Speed(20, braking=40))
    run(1)
    assert em.velocities(unit)[0] == approx([60, 0])


def test_a_speed_that_returns_later_starts_from_rest():
    unit = spawn(em.Drive(100, 0), braking=1)
    run(1)
    em.stop(unit)
    speed = esper.remove_component(unit, em.Speed)
    run(DT)
    esper.add_component(unit, speed)
    run(1)
    assert where(unit) == approx((100, 0))


def test_speed_zero_keeps_the_order_waiting():
    unit = spawn(em.MoveTarget(10, 0), speed=0)
    run(1)
    esper.component_for_entity(unit, em.Speed).value = 10
    assert run_until(em.ARRIVED) == approx(1)


def test_a_teleported_unit_carries_on_from_there():
    unit = spawn(em.MoveTarget(0, 100))
    run(0.5)
    position = esper.component_for_entity(unit, em.Position)
    position.x, position.y = 50, 100
    assert run_until(em.ARRIVED) == approx(0.5)


def test_seek_turns_the_short_way():
    bearing = math.radians(10)
    target = em.MoveTarget(100 * math.cos(bearing), 100 * math.sin(bearing))
    spawn(target, em.TurnRate(math.pi / 2), heading=-bearing, speed=0)
    assert np.degrees(record(0.4, dt=0.1).headings[1:, 0]) == approx([-1, 8, 10, 10])


def test_seek_is_its_two_exported_steps():
    target, position, heading = (-3000, 700), (0, 0), -1.0
    unit = spawn(em.MoveTarget(*target), mover="seek", heading=heading)
    for _ in range(120):
        heading = em.turn_towards(heading, position, target, 3 * DT)
        position = em.move_forward(position, heading, 100 * DT)
        esper.process(DT)
        assert (*where(unit), facing(unit)) == approx((*position, heading))


def test_the_steps_on_plain_numbers():
    assert em.turn_towards(3.0, (0, 0), (-1, -0.5), 0.2) == approx(3.2 - math.tau)
    assert em.turn_towards(0.5, (1, 1), (1, 1), 1.0) == 0.5
    assert em.move_forward((1, 2), math.pi / 2, 3) == approx((1, 5))
    with pytest.raises(ValueError, match="max_turn"):
        em.turn_towards(0, (0, 0), (1, 1), -1)


def test_seek_does_not_orbit_a_close_target():
    spawn(em.MoveTarget(0, 50), em.TurnRate(1.2), speed=120)
    assert run_until(em.ARRIVED, timeout=6) == approx(math.pi / 1.2, abs=0.05)


@pytest.mark.parametrize("dt", [1 / 240, DT, 0.25, 0.9])
@pytest.mark.parametrize("limits", [{}, {"acceleration": 80, "braking": 60}, {"minimum": 70}])
@pytest.mark.heavy
def test_seek_always_arrives_within_its_limits(dt, limits):
    targets = np.random.default_rng(1).uniform(-80, 80, (150, 2))
    for number, target in enumerate(targets):
        spawn(em.MoveTarget(*target, radius=number % 3), em.TurnRate(1.5), **limits)
    arrived = listen(em.ARRIVED)
    trip = record(25, dt=dt)
    assert len(arrived) == len(targets)
    assert np.abs(np.diff(np.unwrap(trip.headings, axis=0), axis=0)).max() <= 1.5 * dt + 1e-9
    assert trip.speeds.max() <= 100 + 1e-6


@pytest.mark.parametrize(("mover", "seconds"), [("linear", 1), ("seek", 1 + 1.5 / 3)])
def test_other_movers_arrive_and_then_turn_on_the_spot(mover, seconds):
    unit = spawn(em.MoveTarget(100, 0, heading=1.5), mover=mover)
    assert em.eta(unit) == approx(seconds)
    assert run_until(em.ARRIVED) == approx(seconds, abs=1.01 * DT)
    assert (*where(unit), facing(unit)) == approx((100, 0, 1.5))


def test_a_unit_that_gains_a_turn_limit_in_the_middle_of_a_dodge_keeps_to_it():
    unit = spawn(em.Body(10), em.MoveTarget(200, 0))
    spawn(em.Body(10), em.MoveTarget(-100, 0), at=(100, 0), heading=math.pi)
    slip = 0
    for _ in range(60):
        esper.process(DT)
        slip = abs(math.atan2(*em.velocities(unit)[0, ::-1]) - facing(unit))
        if slip > 0.02:
            break
    before = facing(unit)
    esper.add_component(unit, em.TurnRate(0.1))
    esper.process(DT)
    assert slip > 0.02 and abs(facing(unit) - before) <= 0.1 * DT + 1e-9
