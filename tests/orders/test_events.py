import dataclasses
import gc

import esper
import pytest
from pytest import approx
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


def arrivals(count):
    return [spawn(em.MoveTarget(1, 0)) for _ in range(count)]


def test_an_event_is_frozen_and_carries_the_order():
    order, heard = em.MoveTarget(1, 0), listen(em.ARRIVED)
    unit = spawn(order)
    run(DT)
    assert (heard[0].entity, heard[0].order) == (unit, order)
    with pytest.raises(dataclasses.FrozenInstanceError):
        heard[0].entity = 0


@pytest.mark.parametrize("same_instance", [False, True])
def test_an_order_given_in_a_handler_is_kept(same_instance):
    unit, heard = spawn(em.MoveTarget(10, 0)), listen(em.ARRIVED)

    def go_on(event):
        if len(heard) == 1:
            event.order.x = 20
            esper.add_component(unit, event.order if same_instance else em.MoveTarget(20, 0))

    em.subscribe(em.ARRIVED, go_on)
    run(1)
    assert (where(unit), len(heard)) == ((20, 0), 2)


def test_events_come_by_id_after_every_order_is_removed():
    for unit in arrivals(3):  # Freed rows go to later ids, in another order.
        run(DT)
        esper.delete_entity(unit)
    units, calls = arrivals(2), []
    units.insert(0, esper.create_entity())
    units += arrivals(2)
    run(0)
    for part in (em.Position(0, 0), em.Speed(100), em.MoveTarget(1, 0)):
        esper.add_component(units[0], part)
    for name in "ab":
        em.subscribe(
            em.ARRIVED,
            lambda e, name=name: calls.append((e.entity, name, esper.get_component(em.MoveTarget))),
        )
    run(DT)
    assert calls == [(unit, name, []) for unit in sorted(units) for name in "ab"]
    assert list(em.events(em.ARRIVED)) == sorted(units)
    run(DT)
    assert len(em.events(em.ARRIVED)) == 0


def test_events_for_an_entity_deleted_meanwhile_are_dropped():
    units, heard = arrivals(3), listen(em.ARRIVED)
    em.subscribe(em.ARRIVED, lambda e: e.entity == units[0] and esper.delete_entity(units[1]))
    run(DT)
    assert [event.entity for event in heard] == [units[0], units[2]]


def test_clearing_the_world_drops_the_rest():
    _, heard = arrivals(3), listen(em.ARRIVED)
    em.subscribe(em.ARRIVED, lambda _: (esper.clear_database(), [spawn() for _ in range(3)]))
    run(DT)
    assert len(heard) == 1


def test_switching_the_world_keeps_the_rest_for_its_return(movement_world):
    with fresh_world() as other:
        arrivals(3)
        esper.switch_world(movement_world)
        units, heard = arrivals(3), listen(em.ARRIVED)
        em.subscribe(em.ARRIVED, lambda e: e.entity == units[0] and esper.switch_world(other))
        heard_later = listen(em.ARRIVED)
        run(2 * DT)
    assert (len(heard), len(heard_later)) == (1, 0)
    run(DT)
    assert [e.entity for e in heard] == [e.entity for e in heard_later] == units


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, SystemExit])
def test_a_handler_that_raises_loses_no_other_event(error):
    units = arrivals(5)

    def fail(event):
        if event.entity == units[1]:
            raise error

    em.subscribe(em.ARRIVED, fail)
    heard = listen(em.ARRIVED)
    with pytest.raises(error):
        esper.process(DT)
    assert [event.entity for event in heard] == units
    run(1)
    assert len(heard) == 5


@pytest.mark.parametrize("adds_them_again", [False, True])
def test_a_handler_that_removes_the_systems_skips_none_of_the_games_own(adds_them_again):
    ran = []
    for number in range(3):
        kind = type("Later", (esper.Processor,), {"process": lambda _, dt, n=number: ran.append(n)})
        esper.add_processor(kind(), priority=-1 - number)
    em.subscribe(em.ARRIVED, lambda _: (em.remove_systems(), adds_them_again and em.add_systems()))
    arrivals(1)
    runner = spawn(em.MoveTarget(100, 0))
    run(2 * DT)
    assert ran == [0, 1, 2, 0, 1, 2]
    assert where(runner)[0] == approx(100 * DT * (1 + adds_them_again))


def test_unsubscribing_is_safe_at_any_time():
    heard = []
    stop_first = em.subscribe(em.ARRIVED, lambda _: (stop_first(), stop_second(), heard.append(1)))
    stop_second = em.subscribe(em.ARRIVED, lambda _: heard.append(2))
    arrivals(2)
    run(DT)
    with fresh_world():
        stop_first()
    assert heard == [1]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_espers_own_handlers_work_and_a_dead_one_does_no_harm():
    heard = []

    def living(event):
        heard.append(event.entity)

    def dying(event): ...

    esper.set_handler(em.ARRIVED, living)
    esper.set_handler(em.ARRIVED, dying)
    with fresh_world():
        del dying
        gc.collect()
    units = arrivals(1)
    run(DT)
    assert heard == units


def test_unknown_events_and_handlers_are_refused():
    with pytest.raises(ValueError, match="'arrived'"):
        em.subscribe("arrived", print)
    with pytest.raises(TypeError, match="callable"):
        em.subscribe(em.ARRIVED, None)


def test_fixed_step_runs_whole_ticks_and_gathers_their_events():
    step = em.FixedStep(rate=100)
    near, far = spawn(em.MoveTarget(1, 0)), spawn(em.MoveTarget(3, 0))
    runner = spawn(em.MoveTarget(1e4, 0))
    assert step.advance(0.045) == 4
    assert (step.alpha, where(runner)[0]) == approx((0.5, 4))
    assert list(em.events(em.ARRIVED)) == [near, far]
    assert step.advance(0.001) == 0
    assert len(em.events(em.ARRIVED)) == 0
    assert step.advance(60) == 25
    with pytest.raises(ValueError, match="dt"):
        step.advance(-1)


@pytest.mark.parametrize("frames", [30, 60, 144])
def test_fixed_step_loses_no_tick_to_rounding(frames):
    step = em.FixedStep()
    assert sum(step.advance(1 / frames) for _ in range(10 * frames)) == 600


@pytest.mark.parametrize(("speed", "ticks"), [(8, 480), (0.25, 15), (0, 0)])
def test_fixed_step_speed_multiplies_the_ticks(speed, ticks):
    step, runner = em.FixedStep(speed=speed), spawn(em.Drive(60, 0))
    assert sum(step.advance(1 / 20) for _ in range(20)) == ticks
    assert where(runner)[0] == approx(ticks)


def test_fixed_step_catches_up_in_real_time_and_pauses_at_once():
    step = em.FixedStep(speed=4)
    assert step.advance(60) == 4 * 15
    with pytest.raises(ValueError, match=r"FixedStep\.speed"):
        step.speed = -1
    arrivals(1)
    em.subscribe(em.ARRIVED, lambda _: setattr(step, "speed", 0))
    assert step.advance(0.1) == 1
    step.speed = 1
    assert step.advance(DT) == 1
