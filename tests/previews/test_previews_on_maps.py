"""`planned_path` and `eta` among walls, against what the unit then really does."""

import math

import esper
import numpy as np
import pytest
import shapely
from walled_trips import KINDS, TRIPS, body_of, long_wall

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def check_against_the_trip(unit, apart=12):
    before = em.state_hash()
    seconds, planned = em.eta(unit), em.planned_path(unit)
    assert em.state_hash() == before
    walked = record(0.5 * seconds, [unit])
    halfway, path = em.eta(unit), [*walked.path(unit)]
    while not len(em.events(em.ARRIVED)) and len(path) < 120 * seconds:
        esper.process(1 / 60)
        path.append(em.positions(unit)[0])
    assert (len(path) - 1) / 60 == pytest.approx(seconds, rel=0.05)
    assert 0.5 * seconds + halfway == pytest.approx((len(path) - 1) / 60, rel=0.05)
    assert shapely.LineString(planned).hausdorff_distance(shapely.LineString(path)) < apart


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("trip", TRIPS)
def test_a_lone_unit_does_what_its_preview_said_straight_after_the_order(trip, kind):
    check_against_the_trip(trip(kind))


@pytest.mark.parametrize("kind", ["on foot", "car"])
@pytest.mark.parametrize("body", [True, False])
def test_a_chase_round_a_wall(kind, body):
    long_wall()
    parts = em.Position(800, 100), em.Speed(40), em.Drive(0, 20), *[em.Body(10)] * body
    order = em.MoveTarget.following(esper.create_entity(*parts))
    run(0.1)  # The prey gets going.
    check_against_the_trip(body_of(kind, (100, 100), 10, 100, order))


@pytest.mark.parametrize("chase", [False, True])
@pytest.mark.parametrize(
    ("pattern", "passes"),
    [(em.Loiter(), 2), (em.Loiter("eight"), 3), (em.Loiter("orbit"), 1), (em.AttackRun(40), 2)],
)
def test_a_loiter_or_an_attack_goes_round_the_wall_and_through_one_figure(pattern, passes, chase):
    long_wall()
    order = em.MoveTarget(750, 250)
    if chase:
        order = em.MoveTarget.following(esper.create_entity(em.Position(750, 250)))
    car = body_of("car", (100, 100), 10, 100, order, pattern)
    planned, path = em.planned_path(car), [em.positions(car)[0]]
    assert em.eta(car) == math.inf
    while passes and len(path) < 3600:
        esper.process(1 / 60)
        path.append(em.positions(car)[0])
        passes -= len(em.events(em.PASSED))
    planned, path = shapely.LineString(planned), shapely.LineString(path)
    assert planned.hausdorff_distance(path) < 12
    assert planned.length == pytest.approx(path.length, rel=0.05)


def test_a_new_formation_goes_round_the_wall():
    long_wall()
    anchor = em.create_formation([body_of("on foot", (100, y), 10, 100) for y in (70, 100, 130)])
    em.move(anchor, (800, 100))
    assert em.planned_path(anchor)[:, 1].max() > 480
    assert em.eta(anchor) == pytest.approx(run_until(em.ARRIVED, anchor), rel=0.2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_goal_that_cannot_be_reached_is_never_reached(kind):
    grid = long_wall()
    units = [
        body_of(kind, (100, y), 10, 100, order)
        for y, order in [
            (100, em.MoveTarget(800, 100)),
            (200, em.Route([(200, 200), (800, 200), (100, 300)])),
            (400, em.MoveTarget.following(esper.create_entity(em.Position(800, 400)))),
        ]
    ]
    run(0.2)
    assert all(em.eta(unit) < 40 for unit in units)
    grid.set_blocked(slice(None), 14)
    for _ in range(2):
        assert [em.eta(unit) for unit in units] == [math.inf] * 3
        assert em.planned_path(units[0])[-1] == pytest.approx((438, 100), abs=3)
        run(0.2)


def test_a_sealed_goal_counts_if_its_radius_reaches_out_or_the_route_skips_it():
    long_wall().set_blocked(slice(None), 14)
    check_against_the_trip(
        body_of("on foot", (100, 100), 10, 100, em.MoveTarget(500, 100, radius=80))
    )
    esper.process(1 / 60)
    route = em.Route([(200, 500), (800, 500), (100, 300)], skip=True)
    check_against_the_trip(body_of("on foot", (100, 500), 10, 100, route))


def test_a_repeating_route_shows_one_lap_round_the_walls():
    long_wall()
    unit = body_of(
        "on foot", (100, 100), 10, 100, em.Route([(200, 100), (800, 100)], repeat="loop")
    )
    planned = em.planned_path(unit)
    assert em.eta(unit) == math.inf and planned[-1] == pytest.approx((200, 100), abs=2)
    assert np.count_nonzero(np.diff(planned[:, 0] > 464)) == 2
    assert not shapely.LineString(planned).intersects(shapely.box(448, 0, 480, 480))


def test_a_drive_slides_along_the_wall():
    long_wall()
    unit = body_of("on foot", (400, 100), 10, 150, em.Drive(100, 50))
    assert em.planned_path(unit)[-1] == pytest.approx((438, 200))


def test_asking_changes_nothing_that_follows():
    hashes = []
    for asks in (False, True):
        with fresh_world():
            units = [TRIPS[1](kind) for kind in KINDS]
            for _ in range(60):
                run(0.2)
                for unit in units * asks:
                    em.planned_path(unit)
            hashes.append(em.state_hash())
    assert hashes[0] == hashes[1]


@pytest.mark.parametrize("after", [0, 0.1, 3])
@pytest.mark.parametrize("led", [False, True])
@pytest.mark.parametrize("ground", ["no map", "plain", "slow at first", "slow later"])
def test_a_formation_counts_on_its_members_pace_and_not_on_a_pause(ground, led, after):
    kinds = np.zeros((20, 30), int)
    kinds[:, :15], kinds[:, 15:] = ground == "slow at first", ground == "slow later"
    if ground != "no map":
        em.set_map(em.GridMap(np.zeros((20, 30), bool), 32, terrain=kinds))
    body = em.Body(6, terrain={0: 1, 1: 0.5} if "slow" in ground else None)
    members = [
        esper.create_entity(em.Position(100, 165 + 23 * i), em.Speed(100), body) for i in range(4)
    ]
    leader = esper.create_entity(em.Position(130, 200), em.Speed(300)) if led else None
    anchor = em.create_formation(members, em.Line(30), leader=leader)
    em.move(anchor, (800, 200))
    if after:
        run(after)
    before, seconds = em.state_hash(), em.eta(anchor)
    assert em.state_hash() == before
    assert seconds == pytest.approx(run_until(em.ARRIVED, anchor), rel=0.1)
