"""Forming up, marching and arriving."""

import esper
import numpy as np
import pytest
from support import listen, spawn

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")


def test_one_death_does_not_dissolve_the_squad():
    members = [spawn(at=(0, 20 * place)) for place in range(5)]
    anchor, arrivals = em.create_formation(members, em.Ring(30)), listen(em.ARRIVED)
    em.move(anchor, (500, 0))
    run(1)
    esper.delete_entity(members[0])
    run(10)
    assert [event.entity for event in arrivals] == [anchor]
    assert np.hypot(*(em.positions(members[1:]) - (500, 0)).T) == pytest.approx(30)
    em.disband(anchor)
    assert not esper.entity_exists(anchor)
    assert not esper.get_component(em.FormationSlot)
