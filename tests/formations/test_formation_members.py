"""Joining, leaving, lost leaders, bad input and saves."""

import io
import math

import esper
import numpy as np
import pytest
from formation_support import formation_of, gaps, slot_of, slots, squad, teleport
from save_support import load, saved
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


class Gives:
    def __init__(self, offsets):
        self.offsets = lambda count: offsets


@pytest.mark.parametrize("immediate", [False, True])
def test_one_death_does_not_dissolve_the_squad(immediate):
    members = [spawn(at=(0, 20 * place)) for place in range(5)]
    anchor, arrivals = em.create_formation(members, em.Ring(30)), listen(em.ARRIVED)
    em.move(anchor, (500, 0))
    run(1)
    esper.delete_entity(members[0], immediate)
    run(10)
    assert [event.entity for event in arrivals] == [anchor]
    assert np.hypot(*(em.positions(members[1:]) - (500, 0)).T) == pytest.approx(30)


def test_the_ranks_close_and_open_with_little_movement():
    anchor, members = squad(em.Line(20), 9)
    esper.remove_component(members.pop(4), em.FormationSlot)
    assert record(1, members).speeds.sum(axis=0) * DT == pytest.approx(10)
    spawn(em.FormationSlot(anchor), at=(-50, 200))
    assert record(3, members).speeds.sum(axis=0) * DT == pytest.approx(10)


def test_a_member_that_leaves_stops_and_remembers_its_slot():
    anchor, members = squad(em.Line(20), 2)
    em.move(anchor, (500, 0))
    run(1)
    slot = esper.remove_component(members[0], em.FormationSlot)
    run(1)
    assert where(members[0]) == pytest.approx((100, 10)) == (slot.x, slot.y)


def test_members_change_formation_and_drop_their_orders():
    first, (a, b, c) = squad(em.Line(20), 3)
    em.move(a, (99, 99))
    second = em.create_formation([a])
    assert not esper.has_component(a, em.MoveTarget)
    slot_of(b).formation = second
    assert formation_of(first).members == [c]
    assert sorted(formation_of(second).members) == [a, b]
    assert em.within((0, 0), 500).tolist() == [a, b, c]


def test_only_a_temporary_anchor_goes_with_its_last_member():
    lasting, (a,) = squad(em.Line(20), 1)
    temporary, (b,) = squad(em.Line(20), 1, options={"temporary": True})
    esper.delete_entity(a)
    esper.delete_entity(b)
    run(0.1)
    assert esper.entity_exists(lasting) and not esper.entity_exists(temporary)
    em.disband(temporary)
    run(0.1)


@pytest.mark.parametrize("end", [em.disband, esper.delete_entity])
def test_the_end_of_a_hidden_anchor_frees_its_members(end):
    (anchor, members), lost = squad(em.Line(20), 3), listen(em.LEADER_LOST)
    em.move(anchor, (500, 0))
    run(1)
    assert formation_of(anchor).hidden
    end(anchor)
    assert record(1, members).speeds.max() == 0
    assert not (esper.entity_exists(anchor) or esper.get_component(em.FormationSlot) or lost)


def test_a_replaced_formation_keeps_its_members():
    anchor, members = squad(em.Line(20), 3)
    esper.add_component(anchor, em.Formation(em.Column(20)))
    run(1)
    assert formation_of(anchor).hidden
    assert sorted(em.positions(members)[:, 0]) == pytest.approx([-20, 0, 20])


@pytest.mark.parametrize("immediate", [False, True])
@pytest.mark.parametrize("shape", [em.Ring(30), em.Wedge(20)], ids=repr)
def test_a_temporary_anchor_takes_over_from_a_deleted_leader(shape, immediate):
    hero, members = spawn(), [spawn(at=(-20, 10 * place)) for place in range(3)]
    em.create_formation(members, shape, leader=hero)
    lost, passed = listen(em.LEADER_LOST), listen(em.WAYPOINT)
    esper.add_component(hero, route := em.Route([(50, 0), (600, 0)]))
    run(4.5)
    esper.delete_entity(hero, immediate)
    assert record(0.5, members).speeds == pytest.approx(100)  # Nobody breaks step.
    (event,) = lost
    assert (event.leader, event.order) == (hero, route)
    assert formation_of(event.entity).hidden and slot_of(members[0]).formation == event.entity
    run_until(em.ARRIVED, event.entity, timeout=5)
    assert where(event.entity) == (600, 0) and len(passed) == 1
    for member in members:
        esper.delete_entity(member)
    run(0.1)
    assert not esper.entity_exists(event.entity)


def test_a_lost_platoon_leaders_heir_stays_in_the_company():
    hero, lost = spawn(), listen(em.LEADER_LOST)
    em.create_formation([spawn()], leader=hero)
    company = em.create_formation([hero])
    esper.delete_entity(hero)
    run(0.1)
    assert formation_of(company).members == [lost[0].entity]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a, m: em.create_formation([]), ValueError, "at least one"),
        (lambda a, m: em.create_formation(m + m[:1]), ValueError, "twice"),
        (lambda a, m: em.create_formation([*m, 999]), ValueError, "999"),
        (lambda a, m: em.create_formation(range(1, 10_002)), ValueError, "10,000"),
        (lambda a, m: em.create_formation(m, leader=m[0]), ValueError, "cycle"),
        (lambda a, m: em.create_formation([a], leader=m[0]), ValueError, "cycle"),
        (lambda a, m: em.create_formation(m, em.Custom([(0, 0)])), ValueError, "too few"),
        (lambda a, m: em.create_formation(m, Gives([(0, 0)])), ValueError, "too few"),
        (lambda a, m: em.create_formation(m, Gives([(0, math.nan)] * 3)), ValueError, "finite"),
        (lambda a, m: em.create_formation(m, Gives([1, 2, 3])), ValueError, "shape"),
        (lambda a, m: em.create_formation(m, em.Ring), TypeError, "a shape"),
        (lambda a, m: em.create_formation(m, assign="best"), ValueError, "assign"),
        (lambda a, m: em.create_formation(m, elastic=3), TypeError, "elastic"),
        (lambda a, m: setattr(formation_of(a), "shape", em.Custom([(0, 0)])), ValueError, "few"),
        (lambda a, m: setattr(slot_of(m[1]), "index", 0), ValueError, "both ask for slot 0"),
        (lambda a, m: setattr(slot_of(m[1]), "formation", m[0]), ValueError, "no Formation"),
        (lambda a, m: em.Line(0), ValueError, "Line.spacing"),
        (lambda a, m: em.Box(5, 0), ValueError, "Box.columns"),
        (lambda a, m: em.Custom([]), ValueError, "offsets"),
    ],
)
def test_bad_input_changes_nothing(call, error, words):
    anchor, members = squad(em.Line(20), 3)
    slot_of(members[0]).index = 0
    em.move(members[2], (50, 50))
    before = em.state_hash()
    with pytest.raises(error, match=words):
        call(anchor, members)
    assert em.state_hash() == before


@pytest.mark.parametrize("fault", ["cycle", "both ask", "no Formation", "too few", "share"])
def test_a_fault_made_through_esper_stops_each_tick_until_it_is_fixed(fault):
    anchor, members = squad(em.Custom([(0, 9), (0, -9)]), 2)
    slot_of(members[0]).index = 0
    em.move(anchor, (100, 0))
    culprit = anchor if fault == "cycle" else spawn()
    slot = {"both ask": em.FormationSlot(anchor, 0), "no Formation": em.FormationSlot(members[0])}
    slot["share"] = slot_of(members[1])
    esper.add_component(culprit, slot.get(fault, em.FormationSlot(anchor)))
    for _ in range(2):
        with pytest.raises(ValueError, match=fault):
            esper.process(DT)
    assert where(anchor) == (0, 0)
    esper.remove_component(culprit, em.FormationSlot)
    assert run_until(em.ARRIVED, anchor) == pytest.approx(1)


def test_joining_an_anchor_that_dies_in_the_same_frame_is_no_fault():
    anchor, _ = squad(em.Line(20), 1)
    late = spawn(em.FormationSlot(anchor))
    esper.delete_entity(anchor)
    run(0.1)
    assert not esper.has_component(late, em.FormationSlot)


def busy_world(mover):
    """Platoons of bodies bound through a door, a hero's party, and a game's own shape."""
    blocked = np.zeros((60, 90), bool)
    blocked[:28, 40], blocked[32:, 40] = True, True
    em.set_map(em.GridMap(blocked, 10, origin=(-200, -300)))
    platoons = [squad(em.Wedge(20), 5, at=(0, y), mover=mover, body=5) for y in (60, -60)]
    company = em.create_formation([anchor for anchor, _ in platoons], em.Line(120))
    em.move(company, (500, 0), heading=3)
    party = [spawn(em.Rank(-place), at=(0, 200), mover=mover) for place in range(3)]
    hero = em.create_formation(party, Gives([(9, 0), (0, 9), (-9, 0)]), leader=spawn(at=(0, 200)))
    em.move(hero, (-300, 220))
    return [hero, platoons[0][1][2]]


@pytest.mark.heavy
@pytest.mark.parametrize("ticks", [0, 25, 110, 260])
@pytest.mark.parametrize("mover", MOVERS)
def test_a_save_continues_bit_for_bit(mover, ticks):
    doomed, file = busy_world(mover), io.BytesIO()
    run(ticks * DT)
    for entity in doomed if ticks > 100 else ():
        esper.delete_entity(entity)
    em.save(file)
    saved = em.state_hash()
    run(2)
    expected = em.state_hash()
    with fresh_world():
        for filler in [spawn() for _ in range(7)][::2]:
            esper.delete_entity(filler)
        for filler, _ in esper.get_component(em.Position):
            esper.delete_entity(filler)
        em.load(io.BytesIO(file.getvalue()))
        assert em.state_hash() == saved
        run(2)
        assert em.state_hash() == expected


def hashes_before_and_after_a_load(dt):
    file, hashes = io.BytesIO(), ([], [])
    em.save(file)
    for each in hashes:
        for _ in range(3):
            esper.process(dt)
            each.append(em.state_hash())
        esper.clear_database()
        em.load(io.BytesIO(file.getvalue()))
    return hashes


@pytest.mark.parametrize("mover", MOVERS)
def test_a_tick_of_no_time_changes_nothing_before_or_after_a_load(mover):
    platoon, members = squad(em.Line(20), 2, mover=mover)
    company = em.create_formation([platoon, spawn(at=(0, 300))], em.Line(100))
    teleport(members[0], -300, 0)
    em.move(company, where(company))
    run(0.1)
    unchanged = [em.state_hash()] * 3
    assert hashes_before_and_after_a_load(0) == (unchanged, unchanged)


@pytest.mark.parametrize("ticks", [0, 1])
def test_a_save_continues_while_heirs_queue_for_their_slots(ticks):
    heroes = [spawn(at=(0, 100 * place)) for place in range(40)]
    for hero in heroes:
        em.create_formation([spawn(at=(-90, where(hero)[1]))], em.Line(20), leader=hero)
    em.move(heroes, em.positions(heroes) + np.array([500, 0]))
    run(0.1)
    for hero in heroes:
        esper.delete_entity(hero)
    run(ticks * DT)
    original, loaded = hashes_before_and_after_a_load(DT)
    assert original == loaded


def test_reading_slots_does_not_disturb_a_replay():
    def play(curious):
        with fresh_world():
            anchor, members = squad(em.Box(20), 6)
            esper.delete_entity(members.pop())
            if curious:
                assert len(slots(formation_of(anchor).members)) == 5
            teleport(members[0], -90, -90)
            run(3)
            assert gaps(members).max() < 1e-6
            return em.positions(members).tolist()

    assert play(True) == play(False)


def test_a_hidden_anchor_that_loses_its_formation_is_an_ordinary_entity():
    anchor, members = squad(em.Line(30), 2, at=(50, 0))
    run(DT)
    assert em.within((50, 0), 1).tolist() == []
    esper.remove_component(anchor, em.Formation)
    assert em.within((50, 0), 1).tolist() == em.in_rect(49, -1, 51, 1).tolist() == [anchor]
    assert not any(esper.has_component(member, em.FormationSlot) for member in members)
    em.move(anchor, (50, 100))
    assert run_until(em.ARRIVED, anchor) == pytest.approx(1)
    em.disband(anchor)
    assert esper.entity_exists(anchor)


def test_a_formation_that_loses_its_last_member_on_a_map_can_be_saved():
    em.set_map(em.GridMap(np.zeros((9, 9)), 20))
    anchor, members = squad(em.Line(30), 1, at=(90, 90), body=5)
    run(1, dt=0.25)
    esper.delete_entity(members[0])
    run(0.25, dt=0.25)
    assert list(load(saved())) == [anchor]


class Echelon:
    def offsets(self, count):
        return [(-15 * n, 15 * n) for n in range(count)]


@pytest.mark.parametrize("loads", [1, 2])
def test_a_games_own_shape_is_loaded_with_room_behind(loads):
    anchor, members = squad(Echelon(), 3)
    run(1)
    before = em.state_hash()
    for _ in range(loads):
        data = saved()
        esper.clear_database()
        load(data)
    assert em.state_hash() == before
    members += [spawn(em.FormationSlot(anchor), at=(-200, 0)) for _ in range(2)]
    run(4)
    places = em.positions(formation_of(anchor).members) - em.positions(anchor)
    behind = [(-30 - n * math.hypot(15, 15), 0) for n in (1, 2)]
    assert np.allclose(places, Echelon().offsets(3) + behind)
    formation_of(anchor).shape = Echelon()
    run(4)
    places = em.positions(formation_of(anchor).members) - em.positions(anchor)
    assert np.allclose(places, Echelon().offsets(5))


def test_a_temporary_anchor_that_loses_its_last_member_to_its_new_formation_leaves_no_trace():
    a, b, c = (spawn(at=(x, 0)) for x in (0, 30, 60))
    anchor = em.create_formation([b, c, em.create_formation([a], temporary=True), a])
    assert sorted(formation_of(anchor).members) == [a, b, c]
    data = saved()
    with fresh_world():
        load(data)
        spawn()
        twin = em.state_hash()
    spawn()  # It takes the row that is free.
    assert em.state_hash() == twin
