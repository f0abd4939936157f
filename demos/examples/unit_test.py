"""Testing movement, with no window: `pytest --pyargs ecs_movement_demos.examples.unit_test`."""

import math

import esper

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run_until


def test_one_system_alone() -> None:
    with fresh_world(systems=False):
        position = em.Position(0, 0)
        esper.create_entity(position, em.Speed(100), em.MoveTarget(300, 400))
        em.LinearMoveSystem().process(0.5)
        assert math.dist((position.x, position.y), (30, 40)) < 1e-9


def test_a_ship_comes_about(movement_world: str) -> None:  # The fixture comes with the library.
    pose = em.Position(0, 0), em.Heading(0)
    ship = esper.create_entity(*pose, em.Speed(100), em.TurnRadius(50), em.MoveTarget(-200, 0))
    assert 3.8 < run_until(em.ARRIVED, ship) < 3.9


def test_a_guard_keeps_its_pace_and_its_beat(movement_world: str) -> None:
    beat = em.Route([(0, 0), (100, 0), (100, 100), (0, 100)], repeat="loop")
    esper.create_entity(em.Position(0, 0), em.Speed(50), beat)
    paths = record(20)
    assert paths.speeds.max() < 50.001
    assert -0.001 < paths.positions.min() < paths.positions.max() < 100.001


if __name__ == "__main__":
    import pytest

    raise SystemExit(pytest.main([__file__]))
