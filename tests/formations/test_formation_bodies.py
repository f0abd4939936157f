"""Formations of bodies, in the open and among walls."""

import esper
import numpy as np
import pytest
from formation_support import formation_of, gaps, nearest_pair, slots, squad, teleport, total_turn
from save_support import check_next_tick_after_a_load
from scipy.spatial.distance import pdist
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def wall_with_door(door):
    """A map 1,000 by 600, with a wall at x = 500."""
    blocked = np.zeros((60, 100), bool)
    blocked[:, 50:52] = True
    blocked[door, 50:52] = False
    em.set_map(em.GridMap(blocked, 10))
    return blocked


def in_wall(blocked, points):
    columns, rows = (points // 10).astype(int).T
    return blocked[rows, columns].any()


@pytest.mark.heavy
@pytest.mark.parametrize("goal", [(400, 0), (0, 400), (-400, 50)])
def test_bodies_march_wheel_turn_about_and_come_to_rest(goal):
    anchor, members = squad(em.Box(15), 23, body=5)
    em.move(anchor, goal)
    track = record(7, members)
    assert not esper.has_component(anchor, em.MoveTarget)
    assert nearest_pair(track.positions) > 9.5
    assert total_turn(track).max() < 8
    assert gaps(members).max() <= 4 and record(1).speeds.max() == 0


@pytest.mark.heavy
def test_bodies_change_shape_on_the_march():
    anchor, members = squad(em.Box(12), 64, body=4, acceleration=300, braking=400)
    formation_of(anchor).shape = em.Box(12, 16)
    em.move(anchor, (600, 0))
    assert run_until(em.ARRIVED, anchor) < 9
    assert gaps(members).max() <= 4


@pytest.mark.heavy
def test_nobody_waits_for_ever_for_a_slot_that_is_taken():
    anchor, members = squad(em.Line(60), 3, body=5)
    esper.create_entity(em.Position(300, 60), em.Body(20))
    em.move(anchor, (300, 0))
    run_until(em.ARRIVED, anchor, timeout=25)
    run(2)
    assert gaps(members)[0] >= 24 and record(1).speeds.max() == 0


@pytest.mark.heavy
@pytest.mark.parametrize("door", [slice(28, 32), slice(48, 51)])
@pytest.mark.parametrize("mover", ["linear", "seek"])
def test_a_formation_narrows_for_a_gap_and_re_forms_beyond_it(mover, door):
    blocked = wall_with_door(door)
    anchor, members = squad(em.Line(20), 10, at=(150, 300), body=5, mover=mover)
    arrivals, widths = listen(em.ARRIVED), []
    em.move(anchor, (850, 300), heading=0)
    for _ in range(20 * 30):
        esper.process(2 * DT)
        assert not in_wall(blocked, slots(members))
        if abs(where(anchor)[0] - 510) < 10:
            widths.append(np.ptp(em.positions(members)[:, 1]))
    assert max(widths) < 100 and len(arrivals) == 1
    expected = em.Line(20).offsets(10) + np.array([850, 300])
    assert em.positions(formation_of(anchor).members) == pytest.approx(expected, abs=4)


@pytest.mark.heavy
def test_arrived_waits_for_a_long_column_to_re_form():
    wall_with_door(slice(28, 32))
    anchor, members = squad(em.Box(15), 64, at=(300, 300), body=5)
    em.move(anchor, (700, 300))
    run_until(em.ARRIVED, anchor, timeout=20)
    assert np.abs(em.positions(members) - (700, 300)).max() <= 52.5 + 4


def test_a_member_held_up_at_a_pass_goes_on_when_it_clears():
    wall_with_door(slice(29, 31))
    anchor, (_, last) = squad(em.Line(20), 2, at=(800, 300), body=5)
    blocker = esper.create_entity(em.Position(510, 300), em.Body(10))
    teleport(last, 470, 300)
    run(8, dt=0.1)
    assert where(last)[0] < 500
    esper.delete_entity(blocker)
    run(5, dt=0.1)
    assert gaps(formation_of(anchor).members).max() <= 4


@pytest.mark.heavy
def test_a_party_with_no_room_stands_in_file_until_the_walls_go():
    blocked = np.ones((9, 60), bool)
    blocked[3:5] = False
    em.set_map(em.GridMap(blocked, 10))
    hero = spawn(em.Body(5), at=(200, 40))
    members = [spawn(em.Body(5), at=(180 - 20 * place, 40)) for place in range(4)]
    em.create_formation(members, em.Ring(40), leader=hero)
    em.move(hero, (400, 40))
    assert run_until(em.ARRIVED, hero) < 4
    assert not in_wall(blocked, slots(members)) and gaps(members).max() <= 4
    em.set_map(None)
    run(4)
    assert np.hypot(*(em.positions(members) - where(hero)).T) == pytest.approx(40, abs=4)


@pytest.mark.parametrize(
    "shape", [em.Column(25), em.Line(25), em.Wedge(25), em.Ring(25), em.Custom([(0, 0), (0, 25)])]
)
@pytest.mark.parametrize("size", [40, 100])
def test_slots_inside_a_large_leader_move_out_and_its_order_ends(shape, size):
    leader = spawn(em.Body(size))
    members = [spawn(em.Body(8), at=(-size - 20, 30 * each)) for each in range(2)]
    em.move(em.create_formation(members, shape, leader=leader), (300, 200))
    run_until(em.ARRIVED, leader, timeout=15)
    assert where(leader) == pytest.approx((300, 200))
    distances = np.linalg.norm(em.positions(members) - (300, 200), axis=1)
    assert size + 8 <= distances.min() < 1.2 * (size + 8)


@pytest.mark.parametrize("body", [{"flying": True}, {"mask": 2}, {"layer": 0}])
def test_slots_stay_under_a_leader_that_the_members_do_not_meet(body):
    leader, member = spawn(em.Body(40, **body)), spawn(em.Body(8), at=(-60, 0))
    em.create_formation([member], em.Column(25), leader=leader)
    run(2)
    assert where(member) == pytest.approx((-25, 0))


@pytest.mark.parametrize("mover", ["linear", "seek", "turning"])
@pytest.mark.parametrize("shape", [em.Box(25), em.Line(25), em.Wedge(15), em.Ring(15)])
@pytest.mark.parametrize("radii", [[14] * 9, [5, 40]])
def test_a_shape_too_tight_for_its_bodies_grows_and_its_order_ends(mover, shape, radii):
    members = [
        spawn(em.Body(radius), mover=mover, at=(70 * (each % 3), 70 * (each // 3)))
        for each, radius in enumerate(radii)
    ]
    anchor = em.create_formation(members, shape)
    em.move(anchor, (600, 300))
    run_until(em.ARRIVED, anchor, timeout=60, dt=1 / 30)
    needed = radii[0] + radii[1]
    assert needed <= pdist(slots(members)).min() < 1.2 * needed


def test_a_shape_whose_bodies_just_touch_keeps_its_spacing():
    members = [spawn(em.Body(10), at=(0, 30 * each)) for each in range(3)]
    em.create_formation(members, em.Line(20))
    run(0.1)
    assert pdist(slots(members)).min() == pytest.approx(20)


@pytest.mark.parametrize("side", [-1, 1])
def test_an_aircraft_turns_towards_the_follower_at_its_side(side):
    """A slow member keeps the formation from wheeling, so the other stays in the leader's way."""
    leader = spawn(em.Body(4), speed=2000, minimum=1000)
    slots = [(0, 45 * side), (-60, 0)]
    wingman = spawn(em.Body(40), at=slots[0], speed=2000, minimum=1000)
    em.create_formation([wingman, spawn(at=slots[1], speed=30)], em.Custom(slots), leader=leader)
    run(0.5, dt=1 / 30)
    straight = np.hypot(*np.subtract(where(leader), (900, 400 * side))) / 1000
    em.move(leader, (900, 400 * side))
    assert run_until(em.ARRIVED, leader, timeout=5, dt=1 / 30) < straight + 0.1


@pytest.mark.heavy
def test_ships_with_one_speed_do_not_slip_back_into_a_wall_for_a_straggler():
    blocked = np.zeros((40, 60), bool)
    blocked[10:30, 19] = True
    em.set_map(em.GridMap(blocked, 10))
    anchor, (_, last) = squad(em.Line(20), 2, at=(204, 200), body=4, speed=30, minimum=30)
    teleport(last, 20, 200)
    em.move(anchor, (504, 200))
    assert run_until(em.ARRIVED, anchor, dt=0.1) == pytest.approx(10, abs=0.2)


@pytest.mark.heavy
def test_slots_move_out_of_a_wall_alike_after_a_load():
    wall_with_door(slice(0, 2))
    squad(em.Box(25), 9, at=(450, 300), body=8)
    run(DT)
    em.get_map().set_blocked(slice(20, 40), slice(47, 50), True)
    run(10 * DT)
    for _ in range(4):
        check_next_tick_after_a_load()


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [em.Line, em.Column, em.Wedge])
@pytest.mark.parametrize("momentum", [{}, {"acceleration": 200, "braking": 300}])
def test_a_company_has_not_arrived_while_its_soldiers_still_walk(shape, momentum):
    for side in 1, -1:
        esper.create_entity(em.Position(315, 914 * side), em.Obstacle.rectangle(18, 1800))
    platoons = [squad(em.Box(27), 6, at=(0, y), body=9, **momentum) for y in (-117, 0, 117)]
    company = em.create_formation([anchor for anchor, _ in platoons], shape(126))
    em.move(company, (560, 180))
    run_until(em.ARRIVED, company, timeout=40)
    assert max(gaps(soldiers).max() for _, soldiers in platoons) <= 4 + 1e-6
