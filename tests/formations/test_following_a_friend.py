"""A formation that follows a body must not push it along in front."""

import math

import esper
import numpy as np
import pytest

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def soldier(x, y, *parts):
    return esper.create_entity(em.Position(x, y), em.Heading(0), em.Speed(100), em.Body(10), *parts)


@pytest.mark.parametrize("shape", [em.Box(28), em.Line(28), em.Ring(50)], ids=repr)
@pytest.mark.parametrize("turn", [list, lambda: [em.TurnRate(2.5)]], ids=["on foot", "tanks"])
@pytest.mark.parametrize("stay", [False, True])
def test_a_formation_settles_by_an_idle_friend_and_leaves_it_be(shape, stay, turn):
    members = [soldier(25 * (i % 3), 25 * (i // 3), *turn()) for i in range(6)]
    friend = soldier(300, 12)
    order = em.MoveTarget.following(friend, stay=stay)
    esper.add_component(em.create_formation(members, shape), order)
    run(25)
    assert math.dist(em.positions(friend)[0], (300, 12)) < 1
    assert np.abs(np.diff(record(2, members).positions, axis=0)).max() < 0.01
