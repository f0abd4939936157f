import math

import esper
import numpy as np
import pytest
from crowds import block
from formation_support import gaps
from map_support import travel, use
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = pytest.mark.usefixtures("movement_world")

THRUST = 100


def ship(*extra, moving=0, **options):
    limits = {"speed": 200, "acceleration": THRUST, "braking": THRUST} | options
    entity = spawn(*extra, inertia=True, **limits)
    esper.component_for_entity(entity, em.Speed).current = moving
    return entity


def fly(units, seconds, dt=DT, *, until=None, thrust=THRUST):
    """Run, holding each unit to its thrust. Returns the seconds taken, and the way."""
    velocities, way = em.velocities(units), [em.positions(units)]
    for tick in range(round(seconds / dt)):
        esper.process(dt)
        before, velocities = velocities, em.velocities(units)
        assert np.hypot(*(velocities - before).T).max() <= thrust * dt + 1e-4
        way.append(em.positions(units))
        if until in em.events(em.ARRIVED):
            return (tick + 1) * dt, np.array(way)
    assert until is None, "it never arrived"
    return seconds, np.array(way)


@pytest.mark.parametrize(("goal", "seconds"), [(-200, 2 + 4), (100, 2 + 2), (600, 2 + 2)])
def test_along_a_line_it_takes_the_least_time_and_may_overshoot(goal, seconds):
    unit = ship(em.MoveTarget(goal, 0), moving=200)
    assert em.eta(unit) == pytest.approx(seconds, abs=0.01)
    took, way = fly(unit, 10, until=unit)
    assert took == pytest.approx(seconds, abs=0.03) and where(unit) == (goal, 0)
    assert way[:, 0, 0].max() == pytest.approx(max(goal, 200), abs=0.1)


@pytest.mark.heavy
@pytest.mark.parametrize("dt", [1 / 144, 0.1, 0.7])
def test_from_any_state_it_ends_at_rest_on_its_target_no_later_than_by_stopping_first(dt):
    random = np.random.default_rng(0)
    for _ in range(40):
        rise, fall = random.choice([30, 100, 400], 2)
        goal, speed = random.normal(0, random.choice([2, 100, 500]), 2), random.uniform(0, 200)
        radius = random.choice([0, 0, 15])
        unit = ship(
            em.MoveTarget(*goal, radius=radius), moving=speed, acceleration=rise, braking=fall
        )
        resting = spawn(
            em.MoveTarget(*goal),
            at=(speed**2 / 2 / fall, 0),
            speed=200,
            acceleration=rise,
            braking=fall,
        )
        slowest = speed / fall + em.eta(resting)
        took, _ = fly(unit, 60, dt, until=unit, thrust=max(rise, fall))
        assert math.dist(where(unit), goal) <= radius + 1e-8 and not em.velocities(unit).any()
        assert took <= 1.02 * slowest + 2 * dt
        esper.clear_database()


def test_it_drifts_wide_as_its_preview_shows():
    unit = ship(em.MoveTarget(0, 600), moving=200)
    run(DT)
    planned, expected = em.planned_path(unit), em.eta(unit)
    took, way = fly(unit, 10, until=unit)
    assert took == pytest.approx(expected, abs=DT)
    assert (
        way[:, 0, 0].max() == pytest.approx(planned[:, 0].max(), abs=0.01)
        and planned[:, 0].max() > 200
    )


@pytest.mark.parametrize("radius", [0, 30])
def test_it_slows_for_corners_but_not_on_the_straight(radius):
    points = [(500, 0), (1000, 0), (1000, 600), (0, 600), (300, 600)]
    unit, passed = ship(em.Route(points, radius=radius)), listen(em.WAYPOINT)
    expected = em.eta(unit)
    took, way = fly(unit, 40, until=unit)
    way, speeds = way[:, 0], np.hypot(*np.diff(way[:, 0], axis=0).T) / DT
    assert [each.index for each in passed] == [0, 1, 2, 3] and took == pytest.approx(
        expected, rel=0.02
    )
    assert max(np.hypot(*(way - point).T).min() for point in points) < radius + 2
    assert (
        speeds[np.argmax(way[:, 0] > 500)] == pytest.approx(200) and 1000 < way[:, 0].max() < 1150
    )


@pytest.mark.heavy
@pytest.mark.parametrize("radius", [0, 20])
@pytest.mark.parametrize("circling", [False, True])
@pytest.mark.parametrize("start", [(-400, 0), (400, 30), (0, -300)])
def test_it_catches_prey(start, circling, radius):
    prey = (
        spawn(em.MoveTarget(0, 0), em.Loiter(radius=150), mover="turning", speed=80)
        if circling
        else spawn(em.Drive(90, 0))
    )
    unit = ship(em.MoveTarget.following(prey, radius=radius), at=start, moving=200)
    fly(unit, 15, until=unit)
    assert math.dist(where(unit), where(prey)) < radius + 2


def test_an_escort_settles_at_its_distance():
    prey = spawn(em.Drive(60, 60))
    unit = ship(em.MoveTarget.following(prey, radius=50, stay=True), at=(-300, 100))
    fly(unit, 12)
    assert em.velocities(unit)[0] == pytest.approx((60, 60), abs=0.1)
    assert 30 < math.dist(where(unit), where(prey)) <= 50


@pytest.mark.parametrize("goal", [(-300, 0), (20, 40), (500, 500)])
def test_an_aircraft_curves_round_and_keeps_its_minimum(goal):
    unit = ship(em.MoveTarget(*goal), moving=150, minimum=80)
    _, way = fly(unit, 30, until=unit)
    assert (
        np.hypot(*np.diff(way[:, 0], axis=0).T).min() > 79.9 * DT
        and math.dist(where(unit), goal) < 4
    )


@pytest.mark.heavy
def test_fleets_cross_without_touching():
    fleets = [[ship(em.Body(10), at=at) for at in block(9, 40, (x, 0))] for x in (-500, 500)]
    for fleet, shift in zip(fleets, (1000, -1000), strict=True):
        em.move(fleet, em.positions(fleet) + np.array([shift, 0]))
    arrived = listen(em.ARRIVED)
    _, way = fly(fleets[0] + fleets[1], 30)
    assert (
        len(arrived) == 18
        and min(np.hypot(*(way[:, a] - way[:, b]).T).min() for a in range(18) for b in range(a))
        > 18
    )


@pytest.mark.heavy
def test_a_formation_turns_within_its_thrust_and_ends_in_shape():
    members = [ship(at=at) for at in em.Wedge(30).offsets(5)]
    anchor = em.create_formation(members, em.Wedge(30))
    em.move(anchor, (2000, 0))
    fly(members, 4)
    em.move(anchor, (300, 600))
    _, way = fly(members, 30, until=anchor)
    assert gaps(members).max() <= 4 + 1e-6
    assert np.hypot(*(way - way.mean(axis=1, keepdims=True)).T).max() < 120


@pytest.mark.heavy
def test_it_finds_its_way_round_walls():
    blocked = np.zeros((20, 20), bool)
    blocked[:12, 10] = True
    use(blocked, 32)
    assert travel(ship(em.Body(10), em.MoveTarget(500, 100), at=(100, 100)), 30)[1] == "arrived"


def test_a_launched_fighter_keeps_its_carriers_velocity():
    fighter = ship(em.Attached(spawn(em.Drive(80, 0)), (0, 10), angle=2))
    run(1)
    esper.remove_component(fighter, em.Attached)
    assert em.velocities(fighter)[0] == pytest.approx((80, 0))


@pytest.mark.parametrize("mover", ["seek", "turning"])
def test_a_unit_with_a_turn_limit_is_as_without(mover):
    units = [
        spawn(em.Route([(-90, 50), (99, 0)]), mover=mover, acceleration=50, inertia=on)
        for on in (False, True)
    ]
    assert np.array_equal(*record(6, units).positions.swapaxes(0, 1))
    assert where(units[1])[0] > -90


def test_a_unit_that_loses_its_inertia_no_longer_slows_for_the_next_corner():
    limits = {"acceleration": 400, "braking": 100}
    route = em.Route([(100, 0), (0, 5), (300, 300)])
    unit = esper.create_entity(em.Position(0, 0), em.Speed(100, inertia=True, **limits), route)
    run(0.3)
    esper.add_component(unit, speed := em.Speed(100, **limits))
    run(0.75)
    assert speed.current == 100


@pytest.mark.parametrize("count", [2, 3, 4])
def test_escorts_of_each_other_come_to_rest(count):
    limits = {"speed": 144, "acceleration": 432, "braking": 432, "inertia": True}
    ships = [spawn(at=(400 * (n % 2), 25 * n), **limits) for n in range(count)]
    for ship, prey in zip(ships, ships[1:] + ships[:1], strict=True):
        esper.component_for_entity(ship, em.Speed).current = 100
        esper.add_component(ship, em.MoveTarget.following(prey, radius=22, stay=True))
    run(15)
    assert abs(em.velocities(ships)).max() < 0.1
