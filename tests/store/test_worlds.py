"""Staying in step with esper."""

import gc
import subprocess
import sys
import warnings
import weakref

import esper
import pytest
from pytest import approx
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, run, run_until

FIVE = (
    em.LinearMoveSystem,
    em.SeekSystem,
    em.TurningCircleSystem,
    em.FormationSystem,
    em.ArrivalSystem,
)


def test_each_mover_alone_moves_only_its_own_and_leaves_the_order():
    units = [spawn(em.MoveTarget(15, 0), mover=mover) for mover in MOVERS]
    for count, system in enumerate(FIVE[:3], 1):
        for _ in range(3):
            system().process(0.1)
        assert list(em.positions(units)[:, 0]) == [15] * count + [0] * (3 - count)
    assert len(esper.get_component(em.MoveTarget)) == 3


def test_arrival_alone_completes_an_order_whose_unit_is_there():
    there, _ = spawn(em.MoveTarget(3, 0, radius=3)), spawn(em.MoveTarget(4, 0, radius=3))
    arrived = listen(em.ARRIVED)
    em.ArrivalSystem().process(0.1)
    assert [event.entity for event in arrived] == [there]


def test_a_teleport_between_systems_takes_back_the_arrival():
    unit = spawn(em.MoveTarget(5, 0))
    em.LinearMoveSystem().process(0.1)
    esper.component_for_entity(unit, em.Position).x = 500
    em.ArrivalSystem().process(0.1)
    assert esper.has_component(unit, em.MoveTarget)


def test_the_named_systems_by_hand_serve_targets_and_patterns():
    for system in FIVE:
        esper.add_processor(system())
    prey = spawn(em.MoveTarget(50, 50))
    attacker = spawn(em.MoveTarget.following(prey), em.AttackRun(50), mover="turning")
    assert run_until(em.ARRIVED, prey) < 1
    assert run_until(em.PASSED, attacker) < 5


@pytest.mark.parametrize("component", [em.Drive(1, 0), em.Route([(1, 1)]), em.Wander()], ids=repr)
def test_a_component_whose_stage_is_missing_warns_once(component):
    esper.add_processor(em.LinearMoveSystem())
    spawn(component)
    with pytest.warns(em.MovementWarning, match=type(component).__name__) as caught:
        run(1)
        spawn(component, em.TurnRate(1), em.Loiter(), em.TurnRadius(1))
        esper.add_processor(em.TurningCircleSystem())
        run(1)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("parts", "lack"),
    [
        (list, "Speed"),
        (lambda: [em.Speed(1), em.TurnRadius(5)], "Heading"),
        (lambda: [em.Speed(1), em.Loiter()], "TurnRadius"),
    ],
)
def test_an_order_that_cannot_be_carried_out_warns_once(parts, lack):
    em.add_systems()
    unit = esper.create_entity(em.Position(0, 0), em.MoveTarget(50, 0), *parts())
    with pytest.warns(em.MovementWarning, match=f"entity {unit} .* no {lack}") as caught:
        run(0.1)
        esper.remove_component(unit, em.MoveTarget)
        run(0.1)
        esper.add_component(unit, em.MoveTarget(9, 9))
        run(0.1)
    assert len(caught) == 1


def test_a_unit_built_piece_by_piece_does_not_warn():
    em.add_systems()
    unit = esper.create_entity(em.Position(0, 0))
    em.move(unit, (1, 0))
    esper.add_component(unit, em.Speed(1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert run_until(em.ARRIVED) == approx(1)


def test_add_systems_acts_once_and_replaces_those_added_by_hand():
    esper.add_processor(em.LinearMoveSystem(), 5)
    esper.add_processor(em.LinearMoveSystem(), 7)
    em.add_systems()
    em.add_systems()
    unit = spawn(em.MoveTarget(1000, 0))
    esper.process(1, "for another processor", key=2)
    em.remove_systems()
    esper.process(1)
    assert where(unit) == (100, 0)


def test_a_games_processors_run_before_or_after_all_stages():
    seen = []

    class Watcher(esper.Processor):
        def process(self, dt):
            seen.append((where(unit)[0], esper.has_component(unit, em.MoveTarget)))

    esper.add_processor(Watcher(), 3)
    em.add_systems(3)
    esper.add_processor(Watcher(), 3)
    unit = spawn(em.MoveTarget(1, 0))
    esper.process(1)
    assert seen == [(0, True), (1, False)]


@pytest.mark.parametrize("dt", [-1, float("nan"), float("inf"), "1", None])
def test_a_bad_dt_moves_nothing(dt):
    em.add_systems()
    unit = spawn(em.MoveTarget(9, 0))
    with pytest.raises((ValueError, TypeError), match="dt"):
        esper.process(dt)
    esper.process(0)
    assert where(unit) == (0, 0)


def test_worlds_are_apart_but_may_share_a_speed():
    em.add_systems()
    speed = em.Speed(10)
    home_unit, heard_at_home = spawn(speed, em.MoveTarget(50, 0)), listen(em.ARRIVED)
    run(1)
    with fresh_world():
        away_unit = spawn(speed, em.MoveTarget(0, 30))
        run(1)
        speed.value = 20
        run(1)
        assert where(away_unit) == (0, 30)
    run(1)
    assert (where(home_unit)[0], speed.current) == approx((30, 20))
    assert heard_at_home == []


def test_a_deleted_worlds_name_can_return():
    home, heard = esper.current_world, []
    for x in (1, 2):
        esper.switch_world("level")
        em.add_systems()
        heard.append(listen(em.ARRIVED))
        spawn(em.MoveTarget(x, 0))
        run(0.1)
        assert len(em.within((0, 0), 10)) == 1
        esper.switch_world(home)
        esper.delete_world("level")
    assert [len(each) for each in heard] == [1, 1]


def test_a_deleted_world_is_let_go():
    with fresh_world():
        position = em.Position(0, 0)
        spawn(position)
        run(DT)
    watcher = weakref.ref(position)
    del position
    gc.collect()
    assert watcher() is None


def test_clear_database_restarts_ids_and_keeps_subscriptions():
    em.add_systems()
    arrived = listen(em.ARRIVED)
    first = spawn(em.MoveTarget(500, 0))
    run(1)
    esper.clear_database()
    assert spawn(em.MoveTarget(0, 10)) == first
    run(1)
    assert (where(first), len(arrived)) == ((0, 10), 1)


def test_an_entity_awaiting_deletion_is_gone_to_us():
    position = em.Position(0, 0)
    doomed = spawn(position, em.MoveTarget(1, 0))
    assert list(em.within((0, 0), 1)) == [doomed]
    esper.delete_entity(doomed)
    em.LinearMoveSystem().process(1)
    assert (position.x, len(em.within((0, 0), 5))) == (0, 0)


def test_growth_and_reuse_of_rows_keep_everyone_in_place():
    em.add_systems()
    alive = {}
    for wave in range(6):
        alive |= {spawn(at=(wave, n)): (wave, n) for n in range(70)}
        for entity in list(alive)[wave::3]:
            esper.delete_entity(entity, immediate=wave % 2 == 0)
            del alive[entity]
        run(DT)
        assert {entity: where(entity) for entity in alive} == alive


def run_program(text):
    return subprocess.run([sys.executable, "-c", text], capture_output=True, text=True)


@pytest.mark.parametrize("release", ["3.7", "3.9.1", "3.10"])
def test_an_untested_esper_is_refused_with_the_remedy(release):
    done = run_program(f"import esper; esper.version = {release!r}; import ecs_movement")
    assert f"ImportError: ecs_movement works with esper 3.8 or 3.9, not {release}" in done.stderr
    assert "pip install esper==3.9" in done.stderr


def test_worlds_run_without_arcade():
    program = """
import sys, esper
import ecs_movement as em
for name in "ab":
    esper.switch_world(name)
    em.add_systems()
    unit = esper.create_entity(em.Position(0, 0), em.Speed(60), em.MoveTarget(30, 40))
    for _ in range(60):
        esper.process(1 / 60)
    assert em.positions(unit).tolist() == [[30, 40]]
assert "arcade" not in sys.modules and "pyglet" not in sys.modules
"""
    done = run_program(program)
    assert (done.returncode, done.stderr) == (0, "")
