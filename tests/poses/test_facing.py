import copy
import math

import esper
import numpy as np
import pytest
from save_support import load, saved
from support import DT, MOVERS, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.parametrize("dt", [DT, 0.25])
def test_it_turns_from_the_heading_the_short_way_at_its_rate(dt):
    facing = em.Facing(-2.5, rate=0.5)
    unit = spawn(facing, heading=2.5)
    assert facing.current == pytest.approx(2.5)
    run(1, dt=dt)
    assert facing.current == pytest.approx(3) == em.facings(unit)[0]
    run(2, dt=dt)
    assert facing.current == pytest.approx(-2.5) and em.headings(unit)[0] == pytest.approx(2.5)


@pytest.mark.parametrize("mover", MOVERS)
def test_it_never_affects_movement(mover):
    units = [
        spawn(em.MoveTarget(-80, 90), *extra, mover=mover, acceleration=90)
        for extra in ([], [em.Facing.towards((500, 0), rate=2)])
    ]
    paths = record(3, units)
    assert np.array_equal(*paths.positions.swapaxes(0, 1)) and np.array_equal(*paths.headings.T)
    assert em.facings(units)[0] == em.headings(units)[0]


def test_it_looks_at_where_its_target_is_after_the_tick_and_stays_when_that_goes():
    target = spawn(em.Drive(0, 100), at=(100, 0))
    facing = em.Facing.towards(target)
    unit = spawn(facing, em.Drive(50, 0))
    run(1)
    assert facing.current == facing.angle == pytest.approx(math.atan2(100, 50))
    esper.delete_entity(target)
    run(1)
    assert facing.current == pytest.approx(math.atan2(100, 50)) and where(unit)[0] > 99


def test_ahead_trails_a_heading_that_snaps():
    unit = spawn(em.Facing.ahead(rate=1), em.Drive(0, 100))
    run(1)
    assert em.facings(unit) == pytest.approx([1])
    run(1)
    assert em.facings(unit) == pytest.approx([math.pi / 2])


def test_a_replacement_carries_on_but_a_later_one_starts_afresh():
    unit = spawn(em.Facing(2))
    run(DT)
    esper.add_component(unit, em.Facing.towards((0, -9), rate=0))
    assert em.facings(unit) == pytest.approx([2])
    assert esper.remove_component(unit, em.Facing).current == pytest.approx(2)
    assert em.facings(unit) == [0]
    esper.add_component(unit, em.Facing(1, rate=1))
    assert em.facings(unit) == [0]


def test_writing_the_angle_or_the_target_changes_what_it_looks_at():
    facing = em.Facing.ahead()
    units = [esper.create_entity(em.Position(x, 0), facing) for x in (-5, 5)]
    facing.target = (0, 5)
    run(DT)
    assert em.facings(units) == pytest.approx([math.pi / 4, 3 * math.pi / 4])
    facing.angle = 1
    run(DT)
    assert em.facings(units) == pytest.approx([1, 1]) and facing == em.Facing(1)
    with pytest.raises(ValueError, match="use facings"):
        assert facing.current


def test_each_kind_is_copied_printed_and_saved():
    target = spawn(em.Drive(0, 100), at=(100, 0))
    kinds = em.Facing(3, rate=1), em.Facing.ahead(rate=1), em.Facing.towards((1, -2), rate=1)
    for facing in (*kinds, em.Facing.towards(target, rate=1)):
        assert copy.copy(facing) == facing == eval(f"em.{facing!r}")
        spawn(facing, em.Drive(-5, 5))
    run(0.3)
    data = saved()
    run(0.5)
    with fresh_world():
        load(data)
        run(0.5)
        resumed = em.state_hash()
    assert resumed == em.state_hash()


def test_bad_values():
    for make in (
        lambda: em.Facing(math.nan),
        lambda: em.Facing(rate=-1),
        lambda: em.Facing.towards(0),
    ):
        with pytest.raises(ValueError, match="Facing"):
            make()
    with pytest.raises(ValueError, match="has no Facing or Heading"):
        em.facings(esper.create_entity(em.Position(0, 0)))
