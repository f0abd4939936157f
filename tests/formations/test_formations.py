"""Marching, turning, pace and arrival."""

import math

import esper
import numpy as np
import pytest
from formation_support import (
    formation_of,
    gaps,
    heavy,
    nearest_pair,
    slots,
    squad,
    teleport,
    total_turn,
    worst_gap,
)
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def speed_of(entity):
    return math.hypot(*em.velocities([entity])[0])


@pytest.mark.parametrize("dt", [1 / 10, heavy(1 / 60), heavy(1 / 240)])
@pytest.mark.parametrize("limits", [{}, {"acceleration": 150, "braking": 200}])
@pytest.mark.parametrize("mover", MOVERS)
def test_a_formation_holds_its_shape_and_arrives_once(mover, limits, dt):
    anchor, members = squad(em.Line(30), 5, mover=mover, **limits)
    arrivals = listen(em.ARRIVED)
    em.move(anchor, (400, 400))
    assert worst_gap(members, 10, dt) < 8
    assert [event.entity for event in arrivals] == [anchor]
    assert where(anchor) == pytest.approx((400, 400))
    assert gaps(members).max() < 1
    assert record(1, dt=dt).speeds.max() == 0


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
def test_no_member_breaks_its_limits(mover):
    anchor, members = squad(em.Wedge(30), 5, mover=mover, acceleration=80, braking=120)
    esper.add_component(anchor, em.Route([(300, 0), (300, 400), (-200, -100)]))
    teleport(members[1], -100, 90)
    track = record(25, members)
    changes = np.diff(track.speeds, axis=0) / DT
    assert track.speeds.max() <= 100 + 1e-6
    assert changes.max() <= 80.5
    turns = np.abs(np.diff(np.unwrap(track.headings, axis=0), axis=0))
    if mover != "linear":
        assert (turns <= (3 * DT if mover == "seek" else track.speeds * DT / 49.9) + 1e-9).all()
    speeds = [esper.component_for_entity(member, em.Speed) for member in members]
    assert speeds == [em.Speed(100, acceleration=80, braking=120)] * 5


def test_the_five_systems_added_by_hand_are_enough():
    with fresh_world(systems=False):
        movers = em.LinearMoveSystem, em.SeekSystem, em.TurningCircleSystem
        for kind in (*movers, em.FormationSystem, em.ArrivalSystem):
            esper.add_processor(kind())
        members = [spawn(at=(0, 30 * place), mover=each) for place, each in enumerate(MOVERS)]
        anchor = em.create_formation(members, em.Line(30))
        em.move(anchor, (0, 600))
        run_until(em.ARRIVED, anchor, timeout=15)
        assert gaps(members).max() <= 4


def test_formation_system_alone_places_and_turns_the_slots():
    with fresh_world(systems=False):
        hero = spawn(em.Formation(em.Ring(10)), at=(5, 5))
        members = [spawn(em.FormationSlot(hero, index)) for index in range(4)]
        em.FormationSystem().process(0.1)
        assert slots(members) == pytest.approx(np.array([(15, 5), (5, 15), (5, -5), (-5, 5)]))
        esper.add_component(hero, em.MoveTarget(5, 100))
        for _ in range(20):
            em.FormationSystem().process(0.1)
        assert slots(members)[0] == pytest.approx((5, 15))
        assert not em.positions(members).any()


def test_it_marches_smoothly_at_the_slowest_members_speed():
    members = [spawn(at=(0, 20 * place), speed=speed) for place, speed in enumerate((60, 90, 200))]
    anchor = em.create_formation(members, em.Line(20))
    em.move(anchor, (1000, 20))
    assert record(3, [anchor, *members]).speeds == pytest.approx(60)
    esper.component_for_entity(members[0], em.Speed).value = 150
    run(0.1)
    assert record(1, [anchor, *members]).speeds == pytest.approx(90)


def test_a_route_given_on_the_march_causes_no_stumble():
    anchor, members = squad(em.Line(20), 3)
    em.move(anchor, (500, 0))
    run(1)
    em.move(anchor, (900, 0), queue=True)
    assert record(1, members).speeds == pytest.approx(100)


def test_a_speed_that_the_game_gives_the_anchor_is_kept():
    anchor, members = squad(em.Line(20), 3)
    esper.component_for_entity(anchor, em.Speed).value = 30
    em.move(anchor, (1000, 0))
    esper.delete_entity(members[0])
    run(2)
    assert speed_of(anchor) == pytest.approx(30)


@pytest.mark.parametrize("mover", MOVERS)
def test_the_slowest_catches_up_and_the_pace_returns(mover):
    anchor, members = squad(em.Line(30), 3, mover=mover)
    teleport(members[0], -150, 30)
    em.move(anchor, (2000, 0))
    track = record(6, [anchor, *members])
    assert track.speeds.min() > 10  # Nobody stops to wait.
    assert gaps(members).max() < 0.01
    assert speed_of(anchor) >= 95


def test_without_wait_the_anchor_leaves_stragglers_but_arrives_with_them():
    anchor, members = squad(em.Line(30), 3, options={"wait": False})
    teleport(members[0], -150, 30)
    em.move(anchor, (300, 0))
    run(3)
    assert where(anchor) == pytest.approx((300, 0))
    assert run_until(em.ARRIVED, anchor) == pytest.approx(1.46, abs=0.05)


@pytest.mark.parametrize("excuse", ["speed 0", "own order", "hold", "cannot turn"])
def test_one_that_cannot_keep_up_does_not_hold_the_rest(excuse):
    anchor, members = squad(em.Line(30), 3)
    if excuse == "speed 0":
        esper.component_for_entity(members[0], em.Speed).value = 0
    elif excuse == "own order":
        esper.add_component(members[0], em.Drive(0, 50))
    elif excuse == "hold":
        em.stop(members[0], hold=True)
    else:
        esper.add_component(members[0], em.TurnRate(0))
        esper.add_component(members[0], em.Heading(math.pi))
    em.move(anchor, (800, 0))
    assert run_until(em.ARRIVED, anchor) < (11 if excuse == "cannot turn" else 8.1)


@pytest.mark.parametrize("mover", MOVERS)
def test_elastic_range_decides_only_when_a_member_starts_to_walk(mover):
    _, members = squad(em.Line(200), 2, mover=mover)
    run(0.1)
    teleport(members[0], 0, 103.9)
    teleport(members[1], 0, -104.1)
    run(6)
    assert em.positions(members) == pytest.approx(np.array([(0, 103.9), (0, -100)]))


def test_a_member_carries_out_its_own_order_and_returns():
    _, members = squad(em.Line(30), 2)
    em.move(members[0], (100, 15))
    assert run_until(em.ARRIVED, members[0]) == pytest.approx(1)
    run(1.1)
    assert where(members[0]) == pytest.approx((0, 15))
    assert facing(members[0]) == 0


@pytest.mark.parametrize("mover", MOVERS)
def test_an_about_turn_makes_nobody_cross(mover):
    anchor, members = squad(em.Line(40), 2, mover=mover)
    em.move(anchor, (-400, 0))
    track = record(10, members)
    assert (track.positions[:, 0, 1] > track.positions[:, 1, 1] + 30).all()
    if mover != "turning":  # Those swing out together, on half a circle each.
        assert (track.positions[:, 0, 1] > 0).all() and (track.positions[:, 1, 1] < 0).all()
    assert formation_of(anchor).members == members[::-1]
    assert where(anchor) == pytest.approx((-400, 0))


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("degrees", "assign", "wheels"),
    [(119, "nearest", True), (121, "nearest", False), (180, "order", True)],
)
def test_a_wheel_keeps_the_slots_and_the_outer_file_keeps_up(degrees, assign, wheels):
    anchor, members = squad(em.Line(30), 9, options={"assign": assign})
    em.move(anchor, em.move_forward((0, 0), math.radians(degrees), 500))
    assert worst_gap(members, 9) < 1
    assert formation_of(anchor).members == (members if wheels else members[::-1])


@pytest.mark.parametrize("mover", MOVERS)
def test_the_final_heading_sets_the_facing_before_arrived(mover):
    anchor, members = squad(em.Column(30), 3, mover=mover)
    em.move(anchor, (500, 0), heading=math.pi / 2)
    run_until(em.ARRIVED, anchor, timeout=20)
    expected = np.array([(500, 30), (500, 0), (500, -30)])
    assert slots(formation_of(anchor).members) == pytest.approx(expected)
    assert gaps(members).max() <= 4


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [em.Line(30), em.Box(30), em.Wedge(30), em.Column(25)], ids=repr)
@pytest.mark.parametrize("mover", ["seek", "turning"])
def test_vehicles_stop_in_shape_without_circling(mover, shape):
    anchor, members = squad(shape, 6, mover=mover)
    em.move(anchor, (300, 600))
    track = record(14, members)
    assert gaps(members).max() < 1
    assert total_turn(track).max() < 3.5
    assert nearest_pair(track.positions) > 20


@pytest.mark.heavy
@pytest.mark.parametrize("pattern", [em.Loiter("eight"), em.Loiter("orbit"), em.AttackRun(200)])
def test_aircraft_keep_their_shape_through_a_pattern(pattern):
    anchor, members = squad(em.Wedge(30), 5, mover="turning", minimum=60)
    passes = listen(em.PASSED)
    esper.add_component(anchor, em.MoveTarget(500, 300))
    esper.add_component(anchor, pattern)
    assert worst_gap(members, 45, 1 / 30) < 4
    assert len(passes) >= 1 and {event.entity for event in passes} == {anchor}


@pytest.mark.heavy
@pytest.mark.parametrize("minimum", [60, 100])
@pytest.mark.parametrize("mover", MOVERS)
def test_aircraft_form_up_arrive_and_fly_on_in_shape(mover, minimum):
    members = [spawn(at=(-40 * n, 25 * n), mover=mover, minimum=minimum) for n in range(4)]
    anchor, arrivals = em.create_formation(members, em.Wedge(30)), listen(em.ARRIVED)
    em.move(anchor, (900, 700))
    run(25)
    assert len(arrivals) == 1
    assert worst_gap(members, 2) <= 4
    assert record(1, members).speeds.min() >= 0.999 * minimum


def test_a_leader_is_held_to_the_pace_unless_driven():
    hero, members = spawn(speed=200), [spawn(at=(-20, 0), speed=50)]
    assert em.create_formation(members, em.Column(20), leader=hero) == hero
    em.move(hero, (1000, 0))
    run(1)
    assert where(hero) == pytest.approx((50, 0))
    esper.add_component(hero, em.Drive(200, 0))
    run(1)
    assert where(hero) == pytest.approx((250, 0))
    em.disband(hero)
    em.move(hero, (1000, 0))
    run(1)
    assert where(hero) == pytest.approx((450, 0))


def test_members_stop_with_a_driven_leader_and_do_not_overshoot():
    hero, member = spawn(drive := em.Drive(80, 0)), spawn(at=(-20, 0))
    em.create_formation([member], em.Column(20), leader=hero)
    run(1)
    drive.vx = 0
    assert record(1, [member]).path(member)[:, 0] == pytest.approx(60)


@pytest.mark.parametrize("has_heading", [True, False])
def test_the_facing_turns_smoothly_behind_a_leader_that_the_game_moves(has_heading):
    position, heading = em.Position(0, 0), em.Heading(0)
    hero, member = esper.create_entity(position, *[heading] * has_heading), spawn(at=(-40, 0))
    em.create_formation([member], em.Column(40), leader=hero)
    heading.degrees, places = 90, []
    for _ in range(180):
        position.y += 30 * DT
        esper.process(DT)
        places.append(slots([member])[0])
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() <= 100 * DT
    assert where(member) == pytest.approx((0, 50))


@pytest.mark.heavy
def test_platoons_march_and_arrive_as_a_company():
    platoons = [squad(em.Box(15), 4, at=(0, y), speed=90 + y / 8) for y in (80, 0, -80)]
    company = em.create_formation([anchor for anchor, _ in platoons], em.Line(80))
    everyone, arrivals = [each for _, members in platoons for each in members], listen(em.ARRIVED)
    em.move(company, (0, 500))
    assert worst_gap(everyone, 5) < 4
    assert 76 <= speed_of(company) <= 80
    teleport(everyone[0], -80, -400)
    run_until(em.ARRIVED, company)
    assert gaps(everyone).max() <= 4
    assert em.positions([anchor for anchor, _ in platoons])[:, 1] == pytest.approx(500, abs=4)
    assert len(arrivals) == 1


@pytest.mark.parametrize("mover", MOVERS)
def test_no_tick_is_too_short_or_too_long(mover):
    anchor, members = squad(em.Box(20), 5, mover=mover)
    em.move(anchor, (300, 400))
    before = em.positions(members)
    esper.process(0)
    assert (em.positions(members) == before).all()
    for dt in (1e-300, 1e-12, 1e9, 1e-12, 5, 5, 5):
        esper.process(dt)
    assert gaps(members).max() <= 4 and not esper.has_component(anchor, em.MoveTarget)
