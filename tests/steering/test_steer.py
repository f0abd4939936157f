"""A game's own steering."""

import math

import esper
import numpy as np
import pytest
from formation_support import gaps, squad, teleport
from map_support import divided
from pytest import approx
from save_support import load, saved
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


def steered(units, velocity, seconds, **options):
    """Steer before every tick. Returns the positions, by tick and unit."""
    path = [em.positions(units)]
    for _ in range(round(seconds / DT)):
        em.steer(units, velocity, **options)
        esper.process(DT)
        path.append(em.positions(units))
    return np.array(path)


@pytest.mark.parametrize("limits", [{}, {"acceleration": 80, "braking": 120}, {"minimum": 60}])
@pytest.mark.parametrize("velocity", [(-30, 40), (0, -500)])
@pytest.mark.parametrize("mover", MOVERS)
def test_an_idle_unit_moves_as_under_a_drive(mover, velocity, limits):
    unit, driven = spawn(mover=mover, **limits), spawn(em.Drive(*velocity), mover=mover, **limits)
    steered(unit, velocity, 3)
    assert (*where(unit), facing(unit)) == approx((*where(driven), facing(driven)))
    assert math.hypot(*where(unit)) > 30


def test_it_lasts_one_tick():
    unit = spawn()
    em.steer(unit, (30, -40))
    run(1, dt=0.1)
    assert where(unit) == approx((3, -4))


def test_a_tick_of_no_time_uses_it_up():
    unit = spawn()
    em.steer(unit, (30, 0))
    esper.process(0)
    run(1)
    assert where(unit) == (0, 0)


def test_calls_add_up_by_their_weights():
    first, second, third = units = [spawn() for _ in range(3)]
    em.steer(units, [(10, 0), (0, 10), (5, 5)])
    em.steer([first, second], (0, 40), weight=0.5)
    em.steer([first, first], (1, 0), weight=2)
    em.steer(third, (90, 0), weight=0)
    em.steer([], np.empty((0, 2)))
    esper.process(1)
    assert em.positions(units) == approx(np.array([(14, 20), (0, 30), (5, 5)]))


def test_it_adds_to_the_other_behaviours():
    both, roaming = spawn(em.Wander(3, weight=0.5)), spawn(em.Wander(3, weight=0.5))
    em.steer(both, (10, 20))
    esper.process(0.5)
    assert np.subtract(where(both), where(roaming)) == approx((5, 10))


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("velocity", [(0, 60), (-1e6, 0), (-300, 300)])
def test_a_unit_with_an_order_is_swayed_and_still_arrives(mover, velocity):
    unit, arrived = spawn(em.MoveTarget(300, 0), mover=mover), listen(em.ARRIVED)
    path = [where(unit)]
    while not arrived and len(path) < 20 / DT:
        path.append(steered(unit, velocity, DT)[-1, 0])
    assert (len(arrived), where(unit)) == (1, approx((300, 0)))
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() <= 100 * DT + 1e-9
    assert np.max(path, axis=0)[1] > 30 if velocity[1] else len(path) > 5 / DT


def test_more_weight_sways_it_further():
    units = [spawn(em.MoveTarget(2000, 0)) for _ in range(3)]
    for unit, weight in zip(units, (0, 0.5, 1), strict=True):
        em.steer(unit, (0, 50), weight=weight)
    esper.process(DT)
    assert em.headings(units) == approx(np.arctan([0, 0.25, 0.5]))


def test_held_units_and_those_that_the_game_moves_ignore_it():
    units = [spawn(), spawn(speed=0), esper.create_entity(em.Position(0, 0))]
    em.stop(units[0], hold=True)
    assert not steered(units, (50, 0), 0.1).any()


def test_it_is_not_passed_on_to_the_next_unit_to_spawn():
    doomed = spawn()
    em.steer(doomed, (50, 0))
    esper.delete_entity(doomed, immediate=True)
    em.within((0, 0), 1)
    unit = spawn()
    run(DT)
    assert where(unit) == (0, 0)


def test_walls_and_bodies_still_stop_it():
    divided()
    unit, post = spawn(em.Body(5), at=(100, 50)), spawn(em.Body(20), at=(150, 50))
    em.stop(post, hold=True)
    path = steered(unit, (100, 0), 3)[:, 0]
    assert np.linalg.norm(path - (150, 50), axis=1).min() > 24
    assert 190 < path[:, 0].max() <= 195 + 1e-6


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda unit: em.steer([unit, 99], (1, 0))),
        (ValueError, lambda unit: em.steer([unit, esper.create_entity("no Position")], (1, 0))),
        (ValueError, lambda unit: em.steer([unit, unit], [(1, 0), (math.nan, 0)])),
        (ValueError, lambda unit: em.steer(unit, [(1, 0), (1, 0)])),
        (ValueError, lambda unit: em.steer(unit, (1, 0), weight=-1)),
        (ValueError, lambda unit: em.steer(unit, (1, 0), weight=math.inf)),
        (TypeError, lambda unit: em.steer(unit, "east")),
    ],
)
def test_bad_input_changes_nothing(error, call):
    unit = spawn()
    before = em.state_hash()
    with pytest.raises(error, match="steer"):
        call(unit)
    assert em.state_hash() == before
    run(DT)
    assert where(unit) == (0, 0)


def test_the_games_array_is_left_alone():
    velocities = np.array([[10.0, 0.0]])
    em.steer([spawn()], velocities, weight=3)
    assert velocities.tolist() == [[10, 0]]


def test_a_save_between_the_call_and_the_tick_keeps_it():
    unit = spawn()
    before = em.state_hash()
    em.steer(unit, (30, 40))
    data, then = saved(), em.state_hash()
    with fresh_world():
        copy = load(data)[unit]
        assert em.state_hash() == then != before
        run(1, dt=0.5)
        assert where(copy) == approx((15, 20))


@pytest.mark.parametrize("body", [None, 5])
def test_a_steered_anchor_takes_its_formation_along(body):
    anchor, members = squad(em.Line(30), 3, body=body)
    before = em.positions(members)
    steered(anchor, (50, 0), 2)
    assert em.positions(members) - before == approx(np.tile((100, 0), (3, 1)), abs=0.5)


def test_a_steered_member_keeps_its_slot_on_the_march():
    anchor, members = squad(em.Line(30), 3)
    em.move(anchor, (600, 0))
    path = steered(members[1], (0, 100), 2)[:, 0]
    assert path[-1] == approx((200, 0)) and not path[:, 1].any()


def test_a_steered_member_of_a_standing_formation_strays_only_by_its_elastic_range():
    _, members = squad(em.Line(30), 3, options={"elastic_range": 10})
    run(0.1)
    assert 10 < steered(members[1], (60, 0), 2)[..., 0].max() <= 10 + 2 * 60 * DT


def test_a_member_that_is_far_from_its_slot_is_swayed_on_the_way_there():
    _, members = squad(em.Line(30), 3)
    teleport(members[1], -400, 0)
    run(DT)
    assert steered(members[1], (0, 60), 3)[..., 1].max() > 30
    run(3)
    assert gaps(members).max() < 1e-6
