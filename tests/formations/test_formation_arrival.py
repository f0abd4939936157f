"""Every order to a formation ends, and in good time."""

import math

import esper
import numpy as np
import pytest
from formation_support import gaps, squad
from pytest import approx
from support import DT, listen, spawn

import ecs_movement as em
from ecs_movement.testing import run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.heavy
@pytest.mark.parametrize("mover", ["seek", "turning"])
@pytest.mark.parametrize("led", [False, True])
@pytest.mark.parametrize("shape", [None, em.Line(25), em.Box(25), em.Wedge(25)], ids=repr)
def test_vehicles_end_on_any_pose(shape, led, mover):
    rng, facings = np.random.default_rng(0), {}

    def vehicle(x, y):
        return spawn(*[em.TurnRadius(25)] * (mover == "turning"), mover=mover, at=(x, y))

    for _ in range(25):
        members = [vehicle(20 * (n % 3), 20 * (n // 3)) for n in range(6)]
        anchor = em.create_formation(members, shape, leader=vehicle(80, 10) if led else None)
        facings[anchor] = rng.uniform(-3, 3)
        em.move(anchor, rng.uniform(-700, 700, 2), heading=facings[anchor])
    arrived = listen(em.ARRIVED)
    run(60, dt=1 / 30)
    assert sorted(event.entity for event in arrived) == list(facings)
    assert em.headings(facings) == approx(list(facings.values()))
    for member, slot in esper.get_component(em.FormationSlot):
        assert math.dist(em.positions(member)[0], (slot.x, slot.y)) <= 4 + 1e-5


def test_a_leader_with_nobody_left_does_not_wait():
    hero, last = spawn(), spawn(at=(-20, 0))
    em.create_formation([last], leader=hero)
    run(DT)
    esper.delete_entity(last)
    em.move(hero, (-300, 0))
    assert run_until(em.ARRIVED) == approx(3, abs=2 * DT)


@pytest.mark.filterwarnings("ignore::ecs_movement.MovementWarning")
def test_members_stop_when_their_anchor_loses_its_position():
    members = [spawn(at=(0, y)) for y in (-300, 300)]
    anchor = em.create_formation(members, em.Line(20))
    run(0.5)
    esper.remove_component(anchor, em.Position)
    before = em.positions(members)
    run(1)
    assert em.positions(members) == approx(before)


@pytest.mark.heavy
@pytest.mark.parametrize("body", [None, 5])
def test_a_formation_does_not_wait_for_ever_for_a_member_that_a_threat_keeps_away(body):
    anchor, members = squad(em.Line(30), 3, body=body)
    esper.add_component(members[0], em.Flee((300, 30), distance=100))
    em.move(anchor, (300, 0))
    run_until(em.ARRIVED, anchor, timeout=15)
    assert gaps(members).max() > 30
