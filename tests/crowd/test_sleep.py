"""Bodies at rest are left out of the tick. Nothing that should wake them may go unnoticed."""

import esper
import numpy as np
import pytest
from crowds import block, body, closest, ring
from save_support import load, saved
from scipy.spatial.distance import pdist
from support import DT, listen, where

import ecs_movement as em
from ecs_movement._crowd import crowd
from ecs_movement.testing import fresh_world, record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def camp():
    sleepers = [body(at) for at in block(400, 45)]
    run(0.2)
    return sleepers


def grow(one, other):
    esper.component_for_entity(one, em.Body).radius = 40


def teleport(one, other):
    position = esper.component_for_entity(one, em.Position)
    position.x, position.y = np.add(where(other), (3, 4))


def shove(one, other):
    em.push(one, np.subtract(where(other), where(one)) * 0.9)


def spawn_on_top(one, other):
    body(np.add(where(other), (3, 4)))


@pytest.mark.parametrize("disturb", [grow, teleport, shove, spawn_on_top])
def test_a_sleeper_is_eased_out_of_a_new_overlap(disturb):
    one, other = camp()[210:212]
    before = where(other)
    disturb(one, other)
    run(2)
    assert where(other) != before and pdist(em.positions(em.units())).min() > 19.9


def test_bodies_that_could_not_move_part_once_they_can():
    pair = [body((x, 0), speed=0) for x in (0, 5)]
    run(1)
    esper.component_for_entity(pair[0], em.Speed).value = 50
    run(1)
    assert where(pair[0])[0] == pytest.approx(-15, abs=0.1)


def walk_through_the_camp():
    camp()
    walker, cart = body((-600, 3), (600, 3)), em.Position(20, -600)
    esper.create_entity(cart, em.Body(15))
    for _ in range(900):
        cart.y += 1
        esper.process(DT)
    assert where(walker) == (600, 3)
    return em.positions(em.units())


def test_sleepers_make_way_as_if_they_were_awake(monkeypatch):
    listed, taking_part = crowd.list_awake, []
    monkeypatch.setattr(
        crowd, "list_awake", lambda *given: taking_part.append(listed(*given)) or taking_part[-1]
    )
    asleep = walk_through_the_camp()
    assert 0 in taking_part and 0 < np.median(taking_part) < 300
    monkeypatch.setattr(crowd, "list_awake", lambda *_: -1)
    with fresh_world():
        assert asleep == pytest.approx(walk_through_the_camp(), abs=1e-6)


def test_sleepers_far_from_a_stuck_body_sleep_on(monkeypatch):
    camp()
    for at in ring(8, 25) + np.array([5000, 0]):
        esper.create_entity(em.Position(*at), em.Body(10))
    stuck, failed = body((5000, 0), (5500, 0)), listen(em.FAILED)
    listed, taking_part = crowd.list_awake, []
    monkeypatch.setattr(
        crowd, "list_awake", lambda *given: taking_part.append(listed(*given)) or taking_part[-1]
    )
    run(7)
    assert [(event.entity, event.reason) for event in failed] == [(stuck, "blocked")]
    assert min(taking_part) >= 0 and max(taking_part) < 50


def test_a_latecomer_stops_at_the_rim_of_a_sleeping_pack():
    em.move([body(at, radius=5, speed=30) for at in block(500, 12)], (0, 0))
    run(20)
    arrived, late = listen(em.ARRIVED), body((-400, 0), (0, 0), radius=5, speed=30)
    paths = record(14)
    assert [event.entity for event in arrived] == [late] and closest(paths, 60) > 9.5
    assert 110 < np.hypot(*where(late)) < 160


def test_sleep_carries_across_a_save():
    camp()
    body((-600, 3), (600, 3))
    run(3)
    file = saved()
    run(3)
    expected = em.state_hash()
    with fresh_world():
        load(file)
        run(3)
        assert em.state_hash() == expected
