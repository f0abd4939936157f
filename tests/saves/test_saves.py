import io
import os
import struct
import subprocess
import sys
from pathlib import Path

import esper
import numpy as np
import pytest
from busy_world import build_busy_world
from save_support import check_next_tick_after_a_load, forge, load, saved
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


def future(ids, seconds=2):
    """Every tick's events, by place among `ids`, and the final hash."""
    place, log = {entity: number for number, entity in enumerate(sorted(ids))}, []
    for _ in range(round(seconds / DT)):
        esper.process(DT)
        kinds = (em.ARRIVED, em.PASSED, em.WAYPOINT, em.FAILED)
        log.append([[place[entity] for entity in em.events(kind)] for kind in kinds])
    return log, em.positions(sorted(ids)).tobytes(), em.state_hash()


@pytest.mark.parametrize(
    "seconds", [DT, *(pytest.param(s, marks=pytest.mark.heavy) for s in (0, 1.3, 4, 9))]
)
def test_a_loaded_world_continues_bit_for_bit(seconds):
    build_busy_world()
    run(seconds)
    data, then = saved(), em.state_hash()
    expected = future([entity for entity, _ in esper.get_component(em.Position)])
    with fresh_world():
        # Other ids, and rows in another order.
        litter = [spawn() for _ in range(90)]
        run(DT)
        keeper = spawn()
        run(DT)
        for entity in litter[::2] + litter[1::2] + [keeper]:
            esper.delete_entity(entity)
        ids = load(data)
        assert em.state_hash() == then != expected[-1]
        assert future(ids.values()) == expected


def test_load_adds_to_the_world_and_keeps_sharing_and_references():
    speed, prey = em.Speed(50), spawn(at=(100, 0), heading=0.3)
    hunters = [spawn(speed, em.MoveTarget.following(prey)) for _ in range(2)]
    esper.add_component(prey, "the game's own")
    ids = load(saved())
    assert sorted(ids) == [prey, *hunters] and min(ids.values()) > hunters[-1]
    first, second = (esper.component_for_entity(ids[each], em.Speed) for each in hunters)
    assert first is second and first is not speed and first == speed
    assert esper.component_for_entity(ids[hunters[0]], em.MoveTarget).entity == ids[prey]
    assert esper.component_for_entity(ids[prey], em.Heading) == em.Heading(0.3)
    assert not esper.has_component(ids[prey], str)


def test_a_loaded_order_gives_way_to_a_new_one():
    unit = spawn(em.Drive(0, 50))
    run(1)
    copy = load(saved())[unit]
    esper.add_component(copy, em.MoveTarget(10, 50))
    run(1)
    assert where(copy) == (10, 50)


def test_prey_that_was_deleted_is_still_lost_after_loading():
    prey = spawn(at=(100, 0))
    hunter = spawn(em.MoveTarget.following(prey))
    esper.delete_entity(prey)
    data = saved()
    with fresh_world():
        spawn(), spawn()
        ids, failed = load(data), listen(em.FAILED)
        run(DT)
        assert [(each.entity, each.reason) for each in failed] == [(ids[hunter], "target_lost")]


@pytest.mark.parametrize("cause", ["a lost formation", "a lost map"])
def test_a_loaded_world_agrees_with_one_that_once_used_other_features(cause):
    unit = spawn(em.Flee((60, 10)), em.MoveTarget(400, 0), at=(0, 0))
    if cause == "a lost map":
        em.set_map(em.GridMap([[False]], 10))
        em.set_map(None)
    else:
        straggler = spawn(at=(0, 900))
        anchor = em.create_formation([straggler, spawn(at=(0, 400))], em.Line(10))
        esper.remove_component(unit, em.Flee)
        run(3 * DT)
        em.disband(anchor)
    data = saved()
    run(3 * DT)
    expected = em.state_hash()
    with fresh_world():
        load(data)
        run(3 * DT)
        assert em.state_hash() == expected


def test_an_anchor_whose_last_body_has_just_gone_continues_bit_for_bit():
    em.set_map(em.GridMap(np.zeros((16, 16), bool), 20))
    leader = spawn(mover="turning", at=(12, 100), heading=3)  # It must back off the map's edge.
    member = spawn(em.Body(9), at=(90, 90))
    em.move(em.create_formation([member], em.Line(25), leader=leader), (200, 30))
    run(0.5)
    esper.remove_component(member, em.Body)
    check_next_tick_after_a_load()


def test_a_drive_that_replaced_a_route_loads_with_the_same_hash():
    unit = spawn(em.Route([(10, 0), (500, 0)]))
    run(0.5)
    esper.add_component(unit, em.Drive(0, 50))
    data, then = saved(), em.state_hash()
    with fresh_world():
        load(data)
        assert em.state_hash() == then


@pytest.mark.heavy
def test_a_leader_that_dodges_its_own_members_continues_bit_for_bit():
    hero = spawn(em.Body(8), em.MoveTarget(400, 0))
    members = [spawn(em.Body(8), at=(40, y)) for y in (-30, -5, 20, 45)]
    em.create_formation(members, em.Line(20), leader=hero)
    for _ in range(90):
        check_next_tick_after_a_load()


def test_the_hash_sees_a_last_bit():
    position = em.Position(1, 0)
    spawn(position)
    before = em.state_hash()
    position.x = np.nextafter(1, 2)
    assert em.state_hash() != before


def test_two_saves_can_share_a_stream_with_the_games_own_data():
    stream = io.BytesIO()
    em.save(stream)
    spawn()
    em.save(stream)
    stream.write(b"score")
    stream.seek(0)
    assert (len(em.load(stream)), len(em.load(stream)), stream.read()) == (0, 1, b"score")


def test_saving_to_a_path_is_atomic(tmp_path, monkeypatch):
    path = tmp_path / "game.sav"
    unit = spawn(at=(1, 2))
    em.save(str(path))
    spawn()

    def disk_full(descriptor):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="disk full"):
        em.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert list(em.load(path)) == [unit]


def test_only_paths_and_binary_files_are_taken():
    for wrong in (io.StringIO(), b"bytes", 3):
        with pytest.raises(TypeError, match="binary"):
            em.load(wrong)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not an ecs_movement save"),
        (lambda data: b"PK\x03\x04" + data, "not an ecs_movement save"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + b"\0", "past its end"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data[:8] + struct.pack("<I", 4) + data[12:], "version 4, newer"),
        (lambda data: data[:20] + struct.pack("<Q", 2**30) + data[28:], "size limit"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(tmp_path, spoil, message):
    unit = spawn(em.MoveTarget(9, 9))
    (tmp_path / "bad").write_bytes(spoil(saved()))
    before = em.state_hash()
    with pytest.raises(ValueError, match=message):
        em.load(tmp_path / "bad")
    assert (em.state_hash(), esper.create_entity()) == (before, unit + 1)


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore::ecs_movement.MovementWarning")
def test_a_forged_save_is_refused_whole_or_runs():
    build_busy_world(crowd=4)
    run(1)
    data, outcomes = saved(), []
    for seed in range(int(os.environ.get("FUZZ_ROUNDS", 250))):
        esper.clear_database()
        empty = em.state_hash()
        try:
            ids = load(forge(data, np.random.default_rng(seed)))
        except ValueError:
            assert (em.state_hash(), list(esper.get_entities())) == (empty, []), seed
            outcomes.append("refused")
        else:
            run(0.3, dt=0.1)
            alive = [entity for entity in ids.values() if esper.entity_exists(entity)]
            assert np.isfinite(em.positions(alive)).all(), seed
            outcomes.append("ran")
    assert min(outcomes.count("refused"), outcomes.count("ran")) > len(outcomes) / 10


@pytest.mark.heavy
def test_replays_agree_for_any_thread_count_and_hash_seed():
    program = """
import esper, numpy as np, ecs_movement as em
from busy_world import build_busy_world
em.add_systems()
build_busy_world()
rng, flock = np.random.default_rng(0), em.Flock()
body, target = em.Body(4, flying=True), em.MoveTarget(0, 0)
for number, point in enumerate(rng.uniform(500, 2000, (8000, 2))):
    esper.create_entity(em.Position(*point), em.Speed(90), target, (flock, body)[number % 2])
speed = em.Speed(70)
for x, y in rng.uniform(-1e4, 1e4, (50_000, 2)).tolist():
    esper.create_entity(em.Position(x, y), speed, target)
for _ in range(10):
    esper.process(1 / 30)
print(em.state_hash())
"""
    hashes = {
        subprocess.check_output(
            [sys.executable, "-c", program],
            cwd=Path(__file__).parents[1],
            env=os.environ | {"NUMBA_NUM_THREADS": number, "PYTHONHASHSEED": number},
        )
        for number in "13"
    }
    assert len(hashes) == 1 and len(hashes.pop().strip()) == 64
