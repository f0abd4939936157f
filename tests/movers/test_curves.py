"""Dense routes are followed as curves, and sparse ones still point by point."""

import io
import math

import esper
import numpy as np
import pytest

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")

UNITS = {
    "car": lambda: (em.Speed(300), em.TurnRadius(60)),
    "body": lambda: (em.Speed(300), em.TurnRadius(60), em.Body(8)),
    "reversing": lambda: (em.Speed(300, reverse=100, acceleration=3000), em.TurnRadius(60)),
    "tank": lambda: (em.Speed(300), em.TurnRate(5)),
    "missile": lambda: (em.Speed(300, minimum=300), em.TurnRate(5)),
    "probe": lambda: (em.Speed(300, acceleration=2000, braking=2000, inertia=True),),
}


def clover(count):
    angles = np.linspace(0, math.tau, count, endpoint=False)
    radii = 330 + 70 * np.cos(3 * angles)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def gaps(points, to):
    return np.linalg.norm(np.asarray(points)[:, None] - to, axis=2).min(axis=1)


def spawn(kind, route, at=(410, 0), heading=math.pi / 2):
    passed = []
    em.subscribe(em.WAYPOINT, lambda event: passed.append(event.index))
    return esper.create_entity(em.Position(*at), em.Heading(heading), *UNITS[kind](), route), passed


@pytest.mark.parametrize("kind", UNITS)
@pytest.mark.parametrize(("count", "dt"), [(200, 1 / 60), (200, 0.5), (50, 1 / 30), (28, 1 / 30)])
def test_a_unit_a_little_off_a_curve_follows_it(kind, count, dt):
    points = clover(count)
    unit, passed = spawn(kind, em.Route(points, repeat="loop"))
    run(1, dt=dt)
    path = record(3, dt=dt).path(unit)
    spacing = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1).mean()
    assert passed == list(range(len(passed)))
    assert len(passed) * spacing == pytest.approx(1200, rel=0.1)
    assert gaps(path[::3], clover(3000)).max() < 8


@pytest.mark.parametrize("kind", UNITS)
def test_a_curve_that_ends_does_so_on_its_point_when_eta_says(kind):
    points = clover(200)[:70]
    unit, passed = spawn(kind, em.Route(points))
    promised, planned = em.eta(unit), em.planned_path(unit)
    assert run_until(em.ARRIVED, unit) == pytest.approx(promised, abs=0.04)
    assert promised < 1.15 * np.linalg.norm(np.diff(points, axis=0), axis=1).sum() / 300
    assert passed == list(range(69)) and gaps(planned, clover(3000)).max() < 11
    assert math.dist(em.positions(unit)[0], points[-1]) <= (5 if kind == "missile" else 0)


def test_a_final_heading_along_the_curve_takes_no_loop():
    points = [(x, 0) for x in range(0, 601, 10)]
    unit, _ = spawn("car", em.Route(points, heading=0), at=(0, 15), heading=0.3)
    assert run_until(em.ARRIVED, unit) < 2.1
    assert em.positions(unit).tolist() == [[600, 0]] and em.headings(unit)[0] == 0


def test_a_unit_stops_on_a_point_of_a_curve_where_it_waits():
    points, waits = clover(200), np.zeros(200)
    waits[40] = 1
    unit, passed = spawn("car", em.Route(points, wait=waits))
    run(2.2)
    assert passed[-1] == 40 and em.positions(unit).tolist() == [points[40].tolist()]


@pytest.mark.parametrize("kind", ["car", "tank", "missile"])
def test_a_bounce_turns_about_and_goes_back_along_the_curve(kind):
    _, passed = spawn(kind, em.Route(clover(200)[:60], repeat="bounce"))
    run(7)
    assert passed[:125] == [*range(60), *range(58, 0, -1), *range(7)]


@pytest.mark.parametrize("kind", ["car", "missile"])
def test_a_hairpin_too_tight_to_follow_is_still_got_round(kind):
    bend = [(300 + 10 * math.sin(a), 10 - 10 * math.cos(a)) for a in np.linspace(0, math.pi, 8)]
    points = [(x, 0) for x in range(0, 300, 5)] + bend + [(x, 20) for x in range(295, -300, -5)]
    unit, passed = spawn(kind, em.Route(points), at=(0, 5), heading=0)
    assert run_until(em.ARRIVED, unit) < 4.5
    assert passed == list(range(len(points) - 1))


def test_a_curve_is_joined_at_its_start_from_far_off():
    _, passed = spawn("car", em.Route(clover(200)), at=(400, 700), heading=-math.pi / 2)
    run(1.5)
    assert not passed


def test_sparse_points_are_each_touched():
    points = [(100, 0), (130, 70), (40, 90), (40, 200), (200, 210), (330, 250), (400, 100)]
    unit, _ = spawn("car", em.Route(points), at=(0, 0), heading=0)
    path = record(em.eta(unit), dt=1 / 300).path(unit)
    assert gaps(points, path).max() <= 0.5


def test_a_car_keeps_to_a_curved_road_between_walls():
    cells = np.stack(np.meshgrid(*[np.arange(-472, 480, 16)] * 2), axis=2).reshape(-1, 2)
    em.set_map(em.GridMap(gaps(cells, clover(400)).reshape(60, 60) > 36, 16, origin=(-480, -480)))
    _, passed = spawn("body", em.Route(clover(200), repeat="loop"))
    run(5)
    assert len(passed) > 120


def test_a_save_on_a_curve_carries_on_the_same():
    spawn("car", em.Route(clover(200), repeat="loop"))
    run(0.5)
    em.save(file := io.BytesIO())
    hashes = [em.state_hash(), run(0.5), em.state_hash()]
    with fresh_world():
        em.load(io.BytesIO(file.getvalue()))
        assert hashes == [em.state_hash(), run(0.5), em.state_hash()]


@pytest.mark.parametrize("kind", UNITS)
@pytest.mark.heavy
def test_any_scribble_comes_to_an_end(kind):
    rng, ended = np.random.default_rng(1), []
    em.subscribe(em.ARRIVED, ended.append)
    for number in range(30):
        turns = np.cumsum(rng.normal(0, rng.choice([0.1, 0.5, 1.5]), 25))
        legs = np.exp(1j * turns) * rng.choice([0, 3, 15, 50]) * rng.uniform(0.5, 1.5, 25)
        at = np.array([5000.0 * number, 0])
        points = at + np.cumsum(legs).view(float).reshape(-1, 2)
        route = em.Route(points, radius=rng.choice([0, 0, 8]), heading=rng.choice([None, 1.0]))
        spawn(kind, route, at + rng.uniform(-100, 100, 2), rng.uniform(-3, 3))
    run(60, dt=0.1)
    assert len(ended) == 30


@pytest.mark.parametrize("dt", [1 / 60, 0.5])
def test_a_loop_far_smaller_than_its_turn_never_stops_a_seeker_dead(dt):
    legs = 0.5 * np.exp(0.01j * math.pi * np.arange(12) ** 2)
    route = em.Route(np.cumsum(legs).view(float).reshape(-1, 2), repeat="loop")
    speed = em.Speed(100, braking=20)
    esper.create_entity(em.Position(-55, 0), em.Heading(0), speed, em.TurnRate(8), route)
    speeds = [run(dt, dt=dt) or speed.current for _ in range(round(2 / dt))]
    assert speeds[0] == 100 and np.diff(speeds).min() >= -20 * dt - 1e-9


@pytest.mark.heavy
@pytest.mark.parametrize("dt", [0.5, 3])
@pytest.mark.parametrize("repeat", ["bounce", "loop"])
def test_a_seeker_keeps_to_its_turn_rate_round_the_ends_of_a_curve(repeat, dt):
    rng, rate = np.random.default_rng(0), 2 / dt
    for _ in range(200):
        legs = rng.choice([0.5, 4, 40]) * np.exp(0.01j * rng.uniform(-7, 7) * np.arange(12) ** 2)
        route = em.Route(np.cumsum(legs).view(float).reshape(-1, 2), repeat=repeat)
        pose = em.Position(*rng.uniform(-50, 50, 2)), em.Heading(rng.uniform(-3, 3))
        speed = em.Speed(rng.choice([30, 100, 2000]), braking=rng.choice([20, 400, math.inf]))
        esper.create_entity(*pose, speed, em.TurnRate(rate), route)
    turns = np.diff(np.unwrap(record(30 * dt, dt=dt).headings, axis=0), axis=0)
    assert abs(turns).max() <= rate * dt + 1e-9


@pytest.mark.parametrize("kind", ["car", "body", "tank", "missile"])
@pytest.mark.parametrize(("radius", "gap"), [(63, 54), (72, 54), (72, 66), (96, 66), (96, 84)])
def test_an_arc_that_it_can_drive_takes_no_loops_though_its_points_are_sparse(kind, radius, gap):
    angles = 2 * math.asin(gap / 2 / radius) * np.arange(1, 7)
    points = radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)])
    unit, passed = spawn(kind, em.Route(points), at=(0, 0), heading=0)
    seconds = radius * angles[-1] / 300
    path = record(seconds + 0.05, dt=1 / 240).path(unit)
    assert not esper.has_component(unit, em.Route) and passed == list(range(5))
    assert gaps(points, path).max() < 3
