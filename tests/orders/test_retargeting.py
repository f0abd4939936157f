"""`move` for many units has a quick way, which must do just what moving each by itself does."""

import esper
import numpy as np
import pytest
from support import MOVERS, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


def mixed_orders():
    shared, prey = em.MoveTarget(300, 0), spawn(em.Drive(0, 9))
    units = [spawn(), esper.create_entity("a stranger", em.Position(0, 0), em.Speed(9))]
    for mover in MOVERS:
        for order in (
            shared,
            em.MoveTarget(90, 400, heading=1, radius=4),
            em.MoveTarget.following(prey),
            em.Route([(50, 50), (900, 0)]),
            em.Drive(5, 5),
        ):
            units.append(spawn(order, em.Body(3), mover=mover, at=(0, 20 * len(units))))
    units.append(spawn(em.MoveTarget(5, 5), em.Loiter(), mover="turning"))
    units.append(spawn(em.AttackRun(50), mover="turning"))
    units += [spawn(em.Body(3), at=(-90, 9 * n)) for n in range(16)]
    em.create_formation(units[-8:], em.Line(9))
    em.stop(units[-12:-8], hold=True)
    run(0.25)
    return [*units, units[2], units[0]]


def test_it_is_as_moving_each_in_turn():
    hashes = []
    for together in (True, False):
        with fresh_world():
            units = mixed_orders()
            points = np.random.default_rng(0).uniform(-50, 50, (len(units), 2))
            if together:
                em.move(units, points, radius=2)
            else:
                for unit, point in zip(units, points, strict=True):
                    em.move(unit, point, radius=2)
            assert {each for each, _ in esper.get_component(em.MoveTarget)} == {*units}
            hashes.append(em.state_hash())
            run(0.5)
            hashes.append(em.state_hash())
    assert hashes[:2] == hashes[2:]


def test_each_unit_gets_a_new_order_and_the_old_one_is_let_go():
    units = [spawn(em.MoveTarget(500, n)) for n in range(8)]
    run(0.1)
    old = dict(esper.get_component(em.MoveTarget))
    em.move(units, (0, 30), radius=1)
    new = dict(esper.get_component(em.MoveTarget))
    assert all(order == em.MoveTarget(0, 30, radius=1) for order in new.values())
    assert old[units[3]] == em.MoveTarget(500, 3)
    old[units[3]].x, new[units[4]].x = 999, 40
    run(1)
    assert np.round(em.positions(units)[3:6, 0] / 40).tolist() == [0, 1, 0]


def test_adding_an_order_over_the_last_is_as_removing_that_one_first():
    def play(remove_first):
        random, hashes = np.random.default_rng(3), []
        with fresh_world():
            shared, prey = em.MoveTarget(300, 0), spawn(em.Drive(0, 9))
            units = [spawn(shared, mover=mover) for mover in MOVERS for _ in range(8)]
            orders = [
                lambda: em.MoveTarget(*random.uniform(-200, 200, 2)),
                lambda: em.MoveTarget(*random.uniform(-200, 200, 2), heading=1),
                lambda: em.MoveTarget.following(prey, stay=True),
                lambda: em.Route(random.uniform(-200, 200, (3, 2))),
                lambda: em.Drive(*random.uniform(-50, 50, 2)),
            ]
            for _ in range(40):
                for unit in random.choice(units, 12).tolist():
                    order = orders[random.integers(len(orders))]()
                    if remove_first and esper.has_component(unit, type(order)):
                        esper.remove_component(unit, type(order))
                    esper.add_component(unit, order)
                    if random.random() < 0.2:
                        esper.add_component(unit, em.Speed(random.uniform(50, 150)))
                run(0.1)
                hashes.append(em.state_hash())
        return hashes

    assert play(True) == play(False)
