import math

import esper
import numpy as np
import pytest
from crowds import block, closest
from map_support import length_of, travel, use
from save_support import load, saved
from support import DT, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")

VEHICLES = ("seek", "turning")


def poses(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(0, 1, (count, 2)) * random.choice([5, 50, 200], (count, 1))
    exact = [
        (x, y, turn * math.pi / 2) for x in (-100, 0, 50) for y in (0, 100) for turn in range(4)
    ]
    return np.concatenate(
        [np.column_stack([points, random.uniform(-math.pi, math.pi, count)]), exact]
    )


@pytest.mark.heavy
def test_lengths_are_ompls_reeds_shepp_lengths():
    base = pytest.importorskip("ompl.base")
    space = base.ReedsSheppStateSpace(50)
    start, end = space.allocState(), space.allocState()
    start.setXY(0, 0)
    start.setYaw(0)
    for x, y, heading in poses(1500):
        end.setXY(x, y)
        end.setYaw(heading)
        unit = spawn(em.MoveTarget(x, y, heading=heading), mover="turning", reverse=100)
        assert 100 * em.eta(unit) == pytest.approx(space.distance(start, end), abs=1e-6)


@pytest.mark.heavy
@pytest.mark.parametrize("limits", [{}, {"acceleration": 80, "braking": 150}])
@pytest.mark.parametrize(("reverse", "dt"), [(100, DT), (40, 0.13)])
@pytest.mark.parametrize("has_heading", [False, True])
def test_it_parks_exactly_within_its_limits_when_its_preview_says(limits, reverse, dt, has_heading):
    goals = poses(60, seed=1)
    units, forward_only = (
        [
            spawn(
                em.MoveTarget(x, y, heading=angle if has_heading else None),
                mover="turning",
                reverse=top,
                **limits,
            )
            for x, y, angle in goals
        ]
        for top in (reverse, 0)
    )
    expected = np.array([em.eta(each) for each in units])
    assert (expected <= np.array([em.eta(each) for each in forward_only]) + 1e-6).all()
    took, speeds = np.zeros(len(units)), np.zeros(len(units))
    for tick in range(1, math.ceil(expected.max() / dt) + 2):
        headings = em.headings(units)
        esper.process(dt)
        took[np.isin(units, em.events(em.ARRIVED))] = tick * dt
        nose = np.exp(1j * em.headings(units))
        before, speeds = speeds, (em.velocities(units) @ [1, 1j] / nose).real
        assert -reverse - 1e-9 <= speeds.min() and speeds.max() <= 100 + 1e-9
        assert abs(speeds - before).max() <= limits.get("braking", math.inf) * dt + 1e-4
        assert abs(np.angle(nose / np.exp(1j * headings))).max() <= 100 * dt / 50 + 1e-7
    assert took == pytest.approx(expected + dt / 2, abs=dt / 2 + 1e-6)
    assert np.array_equal(em.positions(units), goals[:, :2])
    assert not has_heading or nose == pytest.approx(np.exp(1j * goals[:, 2]))


@pytest.mark.parametrize("mover", VEHICLES)
def test_it_backs_a_short_way_and_turns_for_a_long_one(mover):
    near, far = (spawn(em.MoveTarget(x, 0), mover=mover, reverse=50) for x in (-30, -900))
    speed = esper.component_for_entity(near, em.Speed)
    assert em.planned_path(near)[:, 1] == pytest.approx(0) and em.eta(near) == pytest.approx(0.6)
    run(0.3)
    assert speed.reversing and speed.current == 50 and where(near) == pytest.approx((-15, 0))
    run_until(em.ARRIVED, far)
    assert not speed.reversing and where(near) == (-30, 0) and facing(near) == pytest.approx(0)
    assert abs(facing(far)) > 2.8


@pytest.mark.parametrize("mover", VEHICLES)
def test_a_drive_backs_up_only_as_fast_as_the_gear_goes(mover):
    slow, fast = (spawn(em.Drive(vx, 0), mover=mover, reverse=50) for vx in (-40, -90))
    assert em.planned_path(slow)[-1] == pytest.approx((-80, 0), abs=1)
    run(3)
    assert where(slow) == pytest.approx((-120, 0)) and abs(facing(fast)) == pytest.approx(math.pi)


@pytest.mark.parametrize("mover", VEHICLES)
def test_it_passes_through_rest_when_the_order_changes(mover):
    unit = spawn(em.Drive(100, 0), mover=mover, reverse=80, acceleration=100, braking=100)
    run(2)
    em.move(unit, (140, 0))
    xs = record(4).path(unit)[:, 0]
    assert xs.max() == pytest.approx(200, abs=0.1) and where(unit) == (140, 0)
    assert abs(np.diff(xs, 2)).max() <= 100 * DT * DT + 1e-6


@pytest.mark.parametrize(
    "options",
    [{"mover": "linear"}, {"mover": "turning", "minimum": 50}, {"mover": "turning", "speed": 0}],
)
def test_where_it_cannot_apply_it_changes_nothing(options):
    units = [spawn(em.MoveTarget(-30, 5), reverse=top, **options) for top in (0, 70)]
    assert np.array_equal(*record(2, units).positions.swapaxes(0, 1))


@pytest.mark.heavy
@pytest.mark.parametrize("mover", VEHICLES)
def test_it_backs_out_of_a_lane_and_stops_short_of_a_body_behind(mover):
    blocked = np.ones((5, 20), bool)
    blocked[2] = False
    use(blocked, 32)
    unit = spawn(em.Body(12), em.MoveTarget(250, 80), mover=mover, at=(300, 80), reverse=60)
    path, ending = travel(unit)
    assert ending == "arrived" and length_of(path) == pytest.approx(50) and len(path) < 55
    esper.create_entity(em.Position(200, 80), em.Body(12))
    em.move(unit, (170, 80))
    assert closest(record(2)) > 23.9


@pytest.mark.heavy
@pytest.mark.parametrize("mover", VEHICLES)
def test_two_groups_get_through_a_door(mover):
    blocked = np.zeros((20, 30), bool)
    blocked[:9, 15] = blocked[11:, 15] = True
    use(blocked, 32)
    arrived = listen(em.ARRIVED)
    for x, goal in (300, 850), (700, 100):
        em.move(
            [spawn(em.Body(12), mover=mover, at=at, reverse=60) for at in block(12, 34, (x, 320))],
            (goal, 320),
        )
    run(60)
    assert len(arrived) == 24


def test_a_manoeuvre_carries_on_across_a_save():
    for x, y, heading in poses(4)[:6]:
        spawn(em.MoveTarget(x, y, heading=heading), mover="turning", reverse=60, braking=90)
    run(0.4)
    data = saved()
    run(1)
    with fresh_world():
        load(data)
        run(1)
        resumed = em.state_hash()
    assert resumed == em.state_hash()
