"""Events that the game has not had yet survive a save."""

import io

import esper
import numpy as np
import pytest
from save_support import forge, load, saved
from support import DT, listen, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")

KINDS = em.ARRIVED, em.WAYPOINT, em.FAILED, em.LEADER_LOST


def save_at_the_first_event():
    """One tick in which much happens. Returns the save, the hash then, and the later events."""
    spawn(em.MoveTarget(1, 0))
    spawn(em.MoveTarget(0, 1, radius=0.5, heading=2))
    spawn(em.Route([(0.5, 0), (1, 0), (900, 0)]))
    spawn(em.Route([(0.5, 0), (1, 0)]))
    spawn(em.MoveTarget.following(spawn(at=(1, 0))))
    lost = spawn(at=(70, 80))
    spawn(em.MoveTarget.following(lost))
    leader = spawn(em.Drive(5, 0))
    em.create_formation([spawn(), spawn()], leader=leader)
    esper.delete_entity(lost)
    esper.delete_entity(leader)
    saves = []
    stop = em.subscribe(em.ARRIVED, lambda _: (saves.extend([saved(), em.state_hash()]), stop()))
    heard = play()
    return *saves, heard[1:]


def play():
    """Each arrival gets a new order, so it matters when it is told."""
    heard = []
    for kind in KINDS:
        em.subscribe(kind, lambda e, kind=kind: heard.append((kind, repr(e), e.order.__class__)))
    em.subscribe(em.ARRIVED, lambda e: e.entity > 1 and em.move(e.entity, (0, 900)))
    esper.process(DT)
    return heard


def test_the_rest_of_a_ticks_events_come_after_the_load_and_the_game_goes_on_alike():
    data, hash_then, later = save_at_the_first_event()
    assert len(later) == 8
    run(1)
    expected = em.state_hash()
    with fresh_world():
        em.load(io.BytesIO(data), keep_ids=True)
        assert (em.state_hash(), saved()) == (hash_then, data)
        assert list(em.events(em.ARRIVED)) == [1]
        assert play() == later
        assert list(em.events(em.ARRIVED)) == [2, 4, 6]
        run(1 - DT)
        assert em.state_hash() == expected


def test_loaded_events_name_the_new_ids_and_the_live_order():
    data, hash_then, _ = save_at_the_first_event()
    with fresh_world():
        strangers = [esper.create_entity() for _ in range(30)]
        ids = load(data)
        assert em.state_hash() == hash_then
        arrived, passed, failed, lost = map(listen, KINDS)
        esper.process(0)
        assert [event.entity for event in arrived] == [ids[2], ids[4], ids[6]]
        assert arrived[2].order.entity == ids[5]
        assert passed[0].order is esper.component_for_entity(ids[3], em.Route)
        assert (failed[0].order.x, failed[0].order.y) == (70, 80)
        for gone in (failed[0].order.entity, lost[0].leader):
            assert gone not in strangers and not esper.entity_exists(gone)


def test_a_leader_lost_between_ticks_is_reported_after_the_load():
    leader = spawn(em.MoveTarget(500, 0))
    em.create_formation([spawn(), spawn()], leader=leader)
    esper.delete_entity(leader)
    data = saved()
    esper.clear_database()
    load(data)
    lost = listen(em.LEADER_LOST)
    run(1)
    assert [event.order for event in lost] == [em.MoveTarget(500, 0)]
    assert esper.has_component(lost[0].entity, em.Formation)


def test_a_game_that_polls_before_each_tick_misses_nothing():
    unit = spawn(em.MoveTarget(1, 0))
    run(DT)
    data, heard = saved(), listen(em.ARRIVED)
    copy = load(data)[unit]
    assert list(em.events(em.ARRIVED)) == [unit, copy]
    run(DT)
    assert len(em.events(em.ARRIVED)) == len(heard) == 0


@pytest.mark.heavy
def test_forged_events_are_refused_whole_or_delivered():
    data, rng, refusals = save_at_the_first_event()[0], np.random.default_rng(0), 0
    for _ in range(300):
        with fresh_world():
            try:
                load(forge(data, rng))
            except ValueError:
                refusals += 1
                assert len(em.units()) == 0
            else:
                play()
    assert 0 < refusals < 300
