import cmath
import math

import esper
import numpy as np
import pytest
from map_support import use
from save_support import load, saved
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.parametrize("mover", MOVERS)
def test_a_chain_rides_with_no_lag_whatever_the_order_of_ids(mover):
    barrel, turret = spawn(), spawn(em.Body(8))
    use(np.zeros((9, 9), bool), 50, origin=(-200, -200))
    ship = spawn(em.Body(20), em.Route([(90, 90), (-400, 0)]), mover=mover)
    esper.add_component(barrel, em.Attached(turret, (4, 0), angle=-2))
    esper.add_component(turret, em.Attached(ship, (10, 5), angle=0.5))
    em.push(ship, (0, -40), duration=1)
    paths = record(6, [ship, turret, barrel])
    points, turns = paths.positions @ [1, 1j], np.exp(1j * paths.headings)
    assert points[:, 1] == pytest.approx(points[:, 0] + turns[:, 0] * (10 + 5j))
    assert points[:, 2] == pytest.approx(points[:, 1] + turns[:, 1] * 4)
    assert turns[:, 2] == pytest.approx(turns[:, 0] * cmath.exp(-1.5j))
    assert where(ship)[0] == pytest.approx(-180, abs=0.5)


def test_a_rider_ignores_orders_and_pushes_until_its_parent_goes():
    ship, arrived = spawn(em.Drive(100, 0)), listen(em.ARRIVED)
    fighter = spawn(
        em.Attached(ship, (0, 10)), em.MoveTarget(50, 10, radius=5), em.Wander(), braking=50
    )
    em.push(fighter, (0, 99))
    run(1)
    assert where(fighter) == pytest.approx((100, 10)) and not arrived
    assert em.velocities(fighter)[0] == pytest.approx((100, 0))
    esper.delete_entity(ship)
    assert em.velocities(fighter)[0] == pytest.approx((100, 0))
    assert not esper.has_component(fighter, em.Attached)
    run_until(em.ARRIVED, fighter)


def test_riders_follow_a_parent_that_the_game_moves_between_ticks():
    position, heading = em.Position(0, 0), em.Heading(0)
    rider = spawn(em.Attached(esper.create_entity(position, heading), (10, 0)))
    run(DT)
    position.x, heading.angle = 500, math.pi / 2
    assert em.positions(rider)[0] == pytest.approx((500, 10))
    assert em.within((500, 10), 1).tolist() == [rider]


def test_on_a_parent_with_no_heading_the_offset_does_not_turn():
    walker = esper.create_entity(em.Position(0, 0), em.Speed(10), em.Drive(0, 10))
    bar = spawn(em.Attached(walker, (3, 7)))
    run(1)
    assert where(bar) == pytest.approx((3, 17))


def test_a_riders_body_is_avoided_by_strangers_but_not_by_its_family():
    post = spawn(em.Body(10))
    em.stop(post, hold=True)
    shield = spawn(em.Body(30), em.Attached(post, (0, 25)))
    walker = spawn(em.Body(10), em.MoveTarget(200, 45), at=(-200, 45))
    path = record(6).path(walker)
    assert where(post) == (0, 0) and where(shield) == (0, 25) and where(walker) == (200, 45)
    assert np.hypot(*(path - (0, 25)).T).min() > 39.9 and not len(em.contacts())


@pytest.mark.parametrize("length", [1, 2, 4])
def test_a_cycle_is_refused(length):
    chain = [spawn()]
    for _ in range(length - 1):
        chain.append(spawn(em.Attached(chain[-1], (1, 0))))
    link = em.Attached(spawn())
    esper.add_component(chain[0], link)
    before = em.state_hash()
    with pytest.raises(ValueError, match="cycle"):
        link.parent = chain[-1]
    assert em.state_hash() == before
    esper.add_component(chain[0], em.Attached(chain[-1]))
    with pytest.raises(ValueError, match="cycle"):
        esper.process(DT)
    esper.remove_component(chain[0], em.Attached)
    esper.process(DT)
    assert where(chain[-1]) == (length - 1, 0)


def test_a_save_keeps_the_chain():
    turret = spawn()
    esper.add_component(turret, em.Attached(spawn(em.Wander(1), mover="seek"), (9, 2), angle=1))
    spawn(em.Attached(turret, (3, 0)))
    spawn(em.MoveTarget.following(turret, lead=True, stay=True), at=(200, 0))
    run(0.5)
    data = saved()
    run(1)
    with fresh_world():
        spawn(at=(9, 9))
        esper.delete_entity(1, immediate=True)
        load(data)
        run(1)
        resumed = em.state_hash()
    assert resumed == em.state_hash()


def test_a_rider_follows_at_once_when_its_parent_loses_its_heading():
    parent = spawn(heading=math.pi / 2)
    rider = spawn(em.Attached(parent, (10, 0)))
    assert em.positions(rider)[0] == pytest.approx((0, 10))
    esper.remove_component(parent, em.Heading)
    assert em.positions(rider)[0] == pytest.approx((10, 0))


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("hull", ["parent", "rider"])
def test_a_chaser_catches_its_prey_on_touching_any_body_of_its_chain(hull, mover):
    ship = spawn(em.Body(30 if hull == "parent" else 5), at=(300, 0))
    rider = spawn(em.Attached(ship), em.Body(30 if hull == "rider" else 5))
    chase = em.MoveTarget.following(rider if hull == "parent" else ship)
    chaser = spawn(em.Body(10), chase, mover=mover)
    assert run_until(em.ARRIVED, chaser) == pytest.approx(2.6, abs=0.1)
    assert where(ship) == (300, 0)


@pytest.mark.heavy
def test_bodies_at_rest_are_eased_apart_when_their_chain_parts():
    carrier = spawn(em.Body(12))
    mount = spawn(em.Attached(carrier))
    rider = spawn(em.Body(12), em.Attached(mount, (5, 0)))
    run(0.5)
    esper.remove_component(mount, em.Attached)
    run(0.5)
    assert math.dist(where(carrier), where(rider)) == pytest.approx(24, abs=0.1)


def test_looking_at_a_pushed_parents_rider_in_mid_tick_changes_nothing():
    def play(looks):
        with fresh_world():
            walker, parent = spawn(em.Body(12), em.MoveTarget(300, 0), at=(-30, 1)), spawn()
            rider = esper.create_entity(em.Position(0, 0), em.Body(12), em.Attached(parent))
            em.push(parent, (-20, 60), duration=0.3)
            if looks:
                system = esper.get_processor(em.OrderSystem)
                system.process = lambda dt: (type(system).process(system, dt), em.positions(rider))
            run(0.5)
            return where(walker), em.state_hash()

    assert play(True) == play(False)


@pytest.mark.parametrize("chases", [False, True])
def test_the_order_that_a_rider_ignores_has_no_path_or_end(chases):
    parent, prey = spawn(), spawn(em.Drive(5, 0), at=(-200, 0))
    order = em.MoveTarget.following(prey) if chases else em.MoveTarget(100, 50)
    rider = spawn(em.Attached(parent, (3, 0)), order)
    run(0.1)
    assert em.planned_path(rider).tolist() == [[3, 0]]
    assert em.eta(rider) == math.inf


@pytest.mark.parametrize("dt", [DT, 1e-9])
def test_a_parent_whose_heading_snaps_round_does_not_fling_what_it_lets_go(dt):
    parent = spawn(em.Drive(100, 0))
    rider = spawn(em.Attached(parent, (0, 50), angle=math.pi / 2), braking=100)
    run(0.1)
    esper.add_component(parent, em.Drive(-100, 0))
    esper.process(dt)
    esper.remove_component(rider, em.Attached)
    start = where(rider)
    run(2)
    assert math.dist(start, where(rider)) <= 100**2 / (2 * 100) + 1e-6
