"""Route(skip=True)."""

import esper
import pytest
from support import listen, spawn, where
from wall_support import build, open_map

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]
WEST, EAST, BEYOND, IN_THE_WALL = (100, 100), (300, 100), (200, 550), (200, 400)


@pytest.fixture
def wall():
    open_map()
    return build(em.Obstacle.rectangle(700, 100), (320, 400))


def walker(points, **options):
    return spawn(em.Body(10), em.Route(points, skip=True, **options), at=(100, 50))


def test_points_that_are_cut_off_are_left_out_at_once(wall):
    passed, unit = listen(em.WAYPOINT), walker([WEST, BEYOND, IN_THE_WALL, EAST, (300, 50)])
    assert em.eta(unit) == pytest.approx(3, abs=0.2)
    assert record(3.3, [unit]).positions[..., 1].max() < 105
    assert [each.index for each in passed] == [0, 3]
    assert where(unit) == (300, 50)


@pytest.mark.parametrize(
    ("repeat", "shut", "opened"),
    [("loop", [0, 2, 0, 2], [0, 1, 2]), ("bounce", [0, 2, 0, 2], [0, 1, 2, 1])],
)
def test_a_point_is_tried_again_on_each_lap(wall, repeat, shut, opened):
    passed = listen(em.WAYPOINT)
    walker([WEST, BEYOND, EAST], repeat=repeat)
    run(7)
    assert [each.index for each in passed] == shut
    esper.delete_entity(wall)
    run(35)
    assert str(opened)[1:-1] in str([each.index for each in passed])


@pytest.mark.parametrize(
    ("points", "repeat"),
    [([WEST, BEYOND], None), ([BEYOND, IN_THE_WALL], "loop"), ([BEYOND] * 3, "bounce")],
)
def test_it_fails_at_its_last_point_or_when_no_point_is_left(wall, points, repeat):
    failed = listen(em.FAILED)
    run_until(em.FAILED, walker(points, repeat=repeat), timeout=10)
    assert [each.reason for each in failed] == ["unreachable"]


def test_a_point_that_a_body_shuts_off_is_left_out():
    open_map()
    for x, width in (80, 200), (440, 440):
        build(em.Obstacle.rectangle(width, 20), (x, 300))
    esper.create_entity(em.Position(200, 300), em.Body(18))  # In the only door.
    passed, unit = listen(em.WAYPOINT), walker([BEYOND, EAST])
    run_until(em.ARRIVED, unit, timeout=60)
    assert (where(unit), passed) == (EAST, [])


def test_a_queued_move_keeps_it(wall):
    unit = walker([BEYOND])
    em.move(unit, EAST, queue=True)
    run_until(em.ARRIVED, unit, timeout=3)


def test_all_the_points_under_a_building_are_left_out_at_once():
    build(em.Obstacle.rectangle(96, 96), (300, 5))
    unit = spawn(em.Body(10), em.Route([(x, 0) for x in range(4, 601, 4)], skip=True))
    assert (record(5, [unit], dt=0.05).speeds[1:] < 1).sum() <= 5  # Of 24 points.
