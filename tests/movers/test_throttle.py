"""Throttle, against closed forms."""

import cmath
import math

import esper
import numpy as np
import pytest
from support import DT, facing, spawn, where
from wall_support import build

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")
rates = pytest.mark.parametrize("dt", [DT, 0.25, 2])


def velocity(unit):
    return complex(*em.velocities(unit)[0])


def ship(throttle, *extra, **options):
    options = {"speed": 500, "acceleration": 100, "inertia": True} | options
    return spawn(throttle, *extra, mover="seek", **options)


@rates
@pytest.mark.parametrize(("forward", "turn"), [(1, 0.5), (0.5, -1), (-1, 1)])
def test_a_car_follows_the_circle_that_its_wheel_sets(dt, forward, turn):
    car = spawn(em.Throttle(forward, turn), mover="turning", acceleration=100, reverse=40)
    run(2, dt=dt)
    speed = forward * (100 if forward > 0 else 40)
    angle = speed * (2 - abs(speed) / 200) * turn / 50
    assert complex(*where(car)) == pytest.approx(50j / turn * (1 - cmath.exp(1j * angle)))
    assert velocity(car) == pytest.approx(speed * cmath.exp(1j * angle))
    assert esper.component_for_entity(car, em.Speed).reversing == (forward < 0)


@rates
def test_a_tank_turns_on_the_spot_and_a_car_does_not(dt):
    tank, car = (spawn(em.Throttle(0, -0.25), mover=mover) for mover in ("seek", "turning"))
    runner = spawn(em.Throttle(1, 1 / 3), mover="seek")
    run(2, dt=dt)
    assert (where(tank), facing(tank)) == ((0, 0), pytest.approx(-1.5))
    assert (where(car), facing(car)) == ((0, 0), 0)
    assert complex(*where(runner)) == pytest.approx(100j * (1 - cmath.exp(2j)))


@rates
@pytest.mark.parametrize("mover", ["linear", "seek", "turning"])
def test_below_zero_it_brakes_and_then_reverses(dt, mover):
    unit = spawn(em.Throttle(-0.5), mover=mover, acceleration=50, braking=200)
    esper.component_for_entity(unit, em.Speed).current = 100
    run(2, dt=dt)
    assert where(unit) == pytest.approx((25 - 25 - 25, 0))  # Braking, gaining speed, and steady.
    assert (velocity(unit), facing(unit)) == (-50, 0)


def test_an_aircraft_keeps_its_minimum():
    plane = spawn(em.Throttle(-1), mover="turning", minimum=60, drag=3)
    run(1)
    assert where(plane) == pytest.approx((60, 0))


@rates
def test_a_ship_thrusts_along_its_heading_as_it_turns(dt):
    unit = ship(em.Throttle(0.5, 1 / 3))
    run(2, dt=dt)
    assert velocity(unit) == pytest.approx(50 * (cmath.exp(2j) - 1) / 1j)
    assert complex(*where(unit)) == pytest.approx(50 * (1 + 2j - cmath.exp(2j)), abs=2e-3)


@rates
@pytest.mark.parametrize("drag", [0, 0.7])
def test_a_ship_coasts_whichever_way_it_points(dt, drag):
    unit = ship(throttle := em.Throttle(1), drag=drag)
    run(2, dt=dt)
    throttle.forward, throttle.turn = 0, 0.5
    run(2, dt=dt)
    coasted = 200 * (1 - math.exp(-2 * drag)) / drag if drag else 400
    assert (*where(unit), facing(unit)) == pytest.approx((200 + coasted, 0, 3))
    assert velocity(unit) == pytest.approx(200 * math.exp(-2 * drag))


def test_a_car_with_drag_rolls_on_and_one_without_brakes():
    cars = [spawn(em.Throttle(), mover="turning", braking=100, drag=drag) for drag in (0, 0.5)]
    for car in cars:
        esper.component_for_entity(car, em.Speed).current = 100
    run(2)
    assert em.positions(cars)[:, 0] == pytest.approx([50, 200 * (1 - math.exp(-1))])


@rates
@pytest.mark.parametrize("gear", [1, -1])
def test_a_car_with_drag_rolls_down_to_the_speed_of_a_light_pedal(dt, gear):
    car = spawn(pedals := em.Throttle(gear), mover="turning", drag=0.5)
    run(2, dt=dt)
    pedals.forward = 0.2 * gear
    run(2, dt=dt)
    assert velocity(car) == pytest.approx(gear * 100 / math.e)
    run(2, dt=dt)
    assert velocity(car) == pytest.approx(gear * 20)


def test_a_new_speed_keeps_a_car_backing_up_and_a_ship_sliding():
    car = spawn(em.Throttle(-1), mover="turning", acceleration=100, braking=100)
    slider = ship(pedals := em.Throttle(1))
    run(1)
    pedals.forward, pedals.turn = 0, 1
    run(1)
    for each in car, slider:
        esper.component_for_entity(each, em.Speed).current *= 0.5
    run(0.1)
    assert (velocity(car), velocity(slider)) == pytest.approx((-60, 50))


def test_a_ship_keeps_to_its_top_speed_and_can_be_aimed_by_its_heading():
    unit = spawn(em.Throttle(1), acceleration=100, inertia=True)
    run(2)
    assert where(unit) == pytest.approx((150, 0), abs=0.01)
    esper.component_for_entity(unit, em.Heading).degrees = 180
    run(0.5)
    assert (velocity(unit), facing(unit)) == pytest.approx((50, math.pi))


def test_a_sliding_ship_brakes_along_its_way_before_its_next_order():
    unit = ship(throttle := em.Throttle(1), braking=100)
    run(1)
    throttle.forward, throttle.turn = 0, 0.5
    run(1)
    em.move(unit, (200, 300))
    expected = em.eta(unit)
    run(1)
    assert (*where(unit), facing(unit)) == pytest.approx((200, 0, 1.5))
    assert not esper.has_component(unit, em.Throttle)
    run(expected - 1.1)
    run_until(em.ARRIVED, unit, timeout=0.2)


@pytest.mark.parametrize("make", [ship, lambda order: spawn(order, mover="turning")])
def test_the_preview_is_what_happens(make):
    unit = make(em.Throttle(0.8, -0.6))
    run(1)
    path = em.planned_path(unit)
    run((len(path) - 1) * DT)
    assert where(unit) == pytest.approx(path[-1]) and em.eta(unit) == math.inf


@pytest.mark.heavy
@pytest.mark.parametrize("mover", ["linear", "seek", "turning"])
@pytest.mark.parametrize("forward", [1, -1])
def test_a_wall_or_a_post_stops_it_and_nothing_steers_it(mover, forward):
    build(em.Obstacle.rectangle(20, 200), (110 * forward, 0))
    esper.create_entity(em.Position(110 * forward, 500), em.Body(10))
    parts = em.Throttle(forward), em.Body(10), em.Wander()
    units = [spawn(*parts, mover=mover, at=(0, y), acceleration=300) for y in (0, 500)]
    run(4)
    assert em.positions(units) == pytest.approx(
        np.array([(90 * forward, y) for y in (0, 500)]), abs=0.5
    )
    assert em.headings(units).tolist() == [0, 0]


@pytest.mark.heavy
def test_a_ship_slides_along_a_wall_and_keeps_its_heading():
    build(em.Obstacle.rectangle(20, 4000), (110, 0))
    unit = ship(em.Throttle(1), em.Body(10), heading=math.pi / 4)
    run(3)
    assert (*where(unit), facing(unit)) == pytest.approx((90, 450 / 2**0.5, math.pi / 4), abs=0.05)


@pytest.mark.heavy
def test_its_body_avoids_others_again_under_its_next_order():
    esper.create_entity(em.Position(100, 0), em.Body(20))
    unit = spawn(em.Throttle(), em.Body(10))
    run(DT)
    em.move(unit, (200, 0))
    way = record(3, [unit]).positions[:, 0]
    assert where(unit) == pytest.approx((200, 0)) and np.hypot(*(way - (100, 0)).T).min() > 29.9


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: em.Throttle(1.01), "Throttle.forward must be from -1 to 1"),
        (lambda: em.Throttle(0, math.nan), "Throttle.turn"),
        (lambda: em.Speed(1, drag=-1), "Speed.drag"),
    ],
)
def test_bad_values_are_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()


@pytest.mark.parametrize("forward", [0.3, -0.3])
def test_a_thrusting_vehicle_turns_by_the_ground_that_it_covers(forward):
    limits = {"acceleration": 5000, "braking": 400, "inertia": True}
    unit = spawn(em.Throttle(forward, 1), em.TurnRadius(2), **limits)
    for _ in range(50):
        at, angle = where(unit), facing(unit)
        esper.process(1 / 240)
        turned = math.remainder(facing(unit) - angle, math.tau)
        assert turned == pytest.approx(math.dist(at, where(unit)) / 2)
