import math

import esper
import numpy as np
import pytest
from map_support import divided, travel
from save_support import load, saved
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")

POSTS = [(100, 0), (200, 0), (300, 0)]


@pytest.mark.parametrize("dt", [DT, 0.3])
@pytest.mark.parametrize("mover", MOVERS)
def test_a_guard_brakes_for_each_post_and_stands_there(mover, dt):
    guard = spawn(em.Route(POSTS, wait=1.25), mover=mover, acceleration=100, braking=100)
    assert em.eta(guard) == pytest.approx(3 * 2 + 2 * 1.25)
    passed = listen(em.WAYPOINT)
    run(2.1, dt=dt)
    assert [each.index for each in passed] == [0] and where(guard) == (100, 0)
    assert em.eta(guard) == pytest.approx(8.5 - 2.1, abs=1e-6)
    run(0.9, dt=dt)
    assert where(guard) == (100, 0)
    run(1.25, dt=dt)
    assert where(guard) == pytest.approx((150, 0), abs=1e-4)
    assert run_until(em.ARRIVED, guard, dt=dt) == pytest.approx(4.25, abs=dt + 1e-6)


@pytest.mark.parametrize("inertia", [False, True])
def test_it_brakes_ahead_for_a_wait_past_a_point_with_none(inertia):
    guard = spawn(
        em.Route([(190, 0), (200, 0), (0, 0)], wait=[0, 2, 0], repeat="bounce"),
        braking=50,
        inertia=inertia,
    )
    xs = record(4.5).path(guard)[:, 0]
    assert xs.max() == xs[-1] == 200 and np.diff(xs, 2)[1:].min() >= -50 * DT * DT - 1e-9


def test_one_long_tick_covers_several_waits():
    guard = spawn(em.Route(POSTS, wait=[1, 0.5, 2], repeat="loop"))
    esper.process(1 + 1 + 1 + 0.5 + 1 + 2 + 0.5)
    assert where(guard) == pytest.approx((250, 0))


def test_an_aircraft_flies_on():
    plane = spawn(em.Route(POSTS, wait=5), mover="turning", minimum=50)
    assert run_until(em.ARRIVED, plane) == pytest.approx(3, abs=DT)


def test_a_wait_outlasts_a_save_and_a_queued_point_but_not_a_new_order():
    guard = spawn(em.Route(POSTS, wait=[2, 0, 0]))
    run(1.5)
    em.move(guard, (400, 0), queue=True)
    data = saved()
    assert run_until(em.ARRIVED, guard) == pytest.approx(1.5 + 3, abs=DT)
    with fresh_world():
        guard = load(data)[guard]
        assert em.eta(guard) == pytest.approx(4.5)
        run(1)
        assert where(guard) == (100, 0)
        esper.add_component(guard, em.Route(POSTS[1:]))
        assert run_until(em.ARRIVED, guard) == pytest.approx(2, abs=DT)


@pytest.mark.heavy
def test_a_formation_and_bodies_on_a_map_wait_too():
    divided(doors=range(14, 20))
    members = [spawn(em.Body(5), at=(60, y)) for y in (50, 70, 90)]
    anchor = em.create_formation(members, em.Line(20))
    esper.add_component(anchor, em.Route([(100, 150), (300, 100)], wait=4, repeat="loop"))
    run_until(em.WAYPOINT, anchor)
    run(2)
    assert not np.diff(record(1.8, members).positions, axis=0).any()
    assert em.planned_path(anchor)[:, 1].max() > 280
    assert run_until(em.WAYPOINT, anchor) > 3


def test_bad_waits_change_nothing():
    route = em.Route(POSTS, wait=[1, 2, 3])
    for name, value in (
        ("wait", [1, 2]),
        ("wait", -1),
        ("wait", [1, math.nan, 1]),
        ("points", POSTS[:2]),
    ):
        with pytest.raises(ValueError, match=f"Route.{name}"):
            setattr(route, name, value)
    assert route == em.Route(POSTS, wait=np.arange(1, 4))


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
def test_an_archer_goes_round_a_wall_until_it_can_see(mover):
    divided(doors=range(14, 20))
    prey = spawn(at=(260, 100))
    blind = spawn(em.Body(6), em.MoveTarget.following(prey, radius=250), mover=mover, at=(150, 60))
    assert len(travel(blind)[0]) == 2
    archer = spawn(
        em.Body(6),
        em.MoveTarget.following(prey, radius=250, sight=True),
        mover=mover,
        at=(150, 100),
    )
    assert travel(archer)[1] == "arrived"
    assert not em.raycast(where(archer), where(prey)).hit[0]
    assert 170 < math.dist(where(archer), where(prey)) <= 250


def test_with_no_map_everything_is_in_sight():
    archer = spawn(em.MoveTarget.following(spawn(at=(100, 0)), radius=60, sight=True))
    run_until(em.ARRIVED, archer)
    assert where(archer) == pytest.approx((40, 0))
