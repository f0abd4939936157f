"""A driven body glides along walls, rests in nooks, and says what it really did."""

import esper
import numpy as np
import pytest
from map_support import use
from support import DT, spawn, where
from wall_support import build, open_map, player

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")


def steps_of(entity, ticks):
    """The velocity that it made in each tick, and the one that it reported."""
    made, reported = [], []
    for _ in range(ticks):
        before = where(entity)
        esper.process(DT)
        made.append(np.subtract(where(entity), before) / DT)
        reported.append(em.velocities(entity)[0])
    return np.array(made), np.array(reported)


@pytest.mark.parametrize("options", [{}, {"acceleration": 2000}])
@pytest.mark.parametrize("degrees", [10, 45, 70])
def test_it_glides_along_a_slant_at_the_projected_speed(degrees, options):
    open_map()
    wall = build(em.Obstacle.rectangle(900, 40), (320, 320), degrees)
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    normal = np.array([-along[1], along[0]])
    hero = player((320, 320) - 200 * along + 31 * normal, (150, 0), **options)
    run(1.0)
    for velocities in steps_of(hero, 30):
        assert velocities == pytest.approx(np.tile(150 * along[0] * along, (30, 1)), abs=1e-3)
    entities, normals, obstacles = em.wall_contacts()
    assert (entities.tolist(), obstacles.tolist()) == ([hero], [wall])
    assert normals[0] == pytest.approx(normal)


@pytest.mark.parametrize("degrees", [0, 17, 90])
def test_shapes_side_by_side_leave_no_seam(degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    normal = np.array([-along[1], along[0]])
    for place in range(12):
        build(em.Obstacle.rectangle(23, 30), 23 * place * along, degrees)
    hero = player(25 * normal, 100 * along - 100 * normal)
    made = steps_of(hero, 140)[0]
    assert made == pytest.approx(np.tile(100 * along, (140, 1)), abs=1e-3)


def test_it_glides_round_a_pillar():
    build(em.Obstacle.circle(40))
    hero = player((-60, 10), (100, 0))
    speeds = []
    while where(hero)[0] < -5:
        x, y = where(hero)
        made = steps_of(hero, 1)[0][0]
        if np.hypot(x, y) < 50.1:
            speeds.append(np.hypot(*made) / (100 * y / np.hypot(x, y)))
    assert len(speeds) > 20 and speeds == pytest.approx([1] * len(speeds), abs=0.05)


@pytest.mark.parametrize("options", [{}, {"acceleration": 600}])
@pytest.mark.parametrize("half_angle", [5, 20, 45, 70, 85])
def test_it_comes_to_rest_in_a_nook(half_angle, options):
    x, y = 300 * np.cos(np.radians(half_angle)), 300 * np.sin(np.radians(half_angle))
    build(em.Obstacle.line([(-x, y), (0, 0), (-x, -y)]), degrees=1)
    hero = player((-150, -2), (200, 0), **options)
    run(3.0)
    made, reported = steps_of(hero, 10)
    assert abs(made).max() < 1e-6 and abs(reported).max() < 1e-6
    assert np.hypot(*where(hero)) == pytest.approx(10 / np.sin(np.radians(half_angle)))


def test_it_comes_to_rest_between_a_wall_and_a_body():
    blocked = np.zeros((10, 10), bool)
    blocked[6] = True
    use(blocked, 32)
    esper.create_entity(em.Position(220, 165), em.Body(20))
    hero = player((100, 182), (200, 200))
    run(1.0)
    made, reported = steps_of(hero, 10)
    assert abs(made).max() < 1e-6 and abs(reported).max() < 1e-6
    assert [each.tolist() for each in em.wall_contacts()] == [[hero], [[0, -1]], [0]]


def test_it_reads_as_still_between_two_fixed_bodies():
    for y in (-22, 22):
        esper.create_entity(em.Position(100, y), em.Body(20))
    hero = player((0, 3), (100, 0))
    run(2.0)
    made, reported = steps_of(hero, 10)
    assert abs(made).max() < 1e-6 and abs(reported).max() < 1e-6


def test_a_contact_lasts_only_while_a_wall_stops_the_body():
    assert [len(each) for each in em.wall_contacts()] == [0, 0, 0]
    open_map()
    spawn(em.Body(10), at=(10, 300))
    heroes = [player((x, 12), (0, -100)) for x in (200, 100)]
    run(0.1)
    entities, normals, obstacles = em.wall_contacts()
    assert entities.tolist() == heroes and obstacles.tolist() == [0, 0]
    assert normals.tolist() == [[0, 1], [0, 1]]
    esper.add_component(heroes[0], em.Drive(0, 100))
    esper.process(DT)
    assert em.wall_contacts()[0].tolist() == heroes[1:]
    esper.delete_entity(heroes[1])
    assert len(em.wall_contacts()[0]) == 0
