"""An interrupt that the game catches leaves the world whole, wherever it strikes."""

import itertools
import math
import os
import signal
import sys
import threading
from pathlib import Path

import esper
import numpy as np
import pytest
from support import DT, listen, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

PACKAGE = str(Path(em.__file__).parent)
STRIDE = int(os.environ.get("INTERRUPT_STRIDE", 29))  # Lines between two trials.


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A process that a shell starts in the background inherits a SIGINT that is ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def strike(line, action, blow):
    """Call `blow` before that many lines of the library have run. Returns whether it came to it."""
    lines = itertools.count()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line" and next(lines) == line:
            sys.settrace(None)
            blow()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    assert next(lines) <= line, "the interrupt was lost"
    return False


def throw():
    raise KeyboardInterrupt


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def changing_world():
    """Between two ticks: spawns past the tables' room, deletions, and new orders."""
    pace, patrol = em.Speed(90), em.Route([(0, 300), (50, 300)], repeat="loop")
    old = [spawn(pace, em.MoveTarget(n, 500), at=(n, 400)) for n in range(4)]
    old += [spawn(patrol), spawn(em.MoveTarget.following(old[0]), em.Body(3), at=(0, 90))]
    squad = [spawn(at=(x, -90)) for x in (0, 20, 40)]
    anchor = em.create_formation(squad, em.Line(20))
    alike = [spawn(em.MoveTarget(0, 900), at=(n, 700)) for n in range(12)]
    for _ in range(41):
        esper.create_entity(em.Position(-900, 0))
    run(DT)
    for deleted, ordered in zip(alike[:6], alike[6:], strict=True):  # These go in batches.
        esper.delete_entity(deleted)
        esper.add_component(ordered, em.MoveTarget(300, 700))
        spawn(pace, em.MoveTarget(0, -900), mover="seek", at=(ordered, -700))
    esper.delete_entity(old[0])
    esper.delete_entity(squad[0], immediate=True)
    esper.add_component(old[1], em.MoveTarget(9, 9))
    esper.add_component(old[2], em.Drive(5, 5))
    esper.add_component(old[4], em.MoveTarget(40, 0))
    esper.remove_component(old[5], em.Body)
    new = spawn(patrol, pace, em.Body(4), em.Wander(1), mover="seek", at=(50, 50))
    spawn(em.MoveTarget.following(new), em.Flock(), mover="turning")
    spawn(em.Attached(new, (3, 0)), em.Facing.towards(old[1]))
    spawn(em.FormationSlot(anchor))
    esper.create_entity(em.Position(7, 7))


def future():
    run(0.2, dt=0.05)
    state = em.state_hash(), em.units().tolist()
    esper.clear_database()
    assert len(em.units()) == 0
    return state


@pytest.mark.heavy
def test_an_exception_at_any_line_of_taking_in_changes_loses_nothing():
    with fresh_world():
        changing_world()
        em.positions([])
        expected = future()
    for line in itertools.count(0, STRIDE):
        with fresh_world():
            changing_world()
            struck = strike(line, lambda: em.positions([]), throw)
            assert future() == expected, line
        if not struck:
            break
    assert line > 1000


def eventful_world():
    blocked = np.zeros((8, 8), bool)
    blocked[:6, 4] = True
    em.set_map(em.GridMap(blocked, 32))
    spawn(em.Body(8), em.Drive(900, 0), at=(118, 50), speed=3000)
    spawn(em.Body(8), em.MoveTarget(200, 100), at=(50, 100))
    spawn(em.Route([(1, 0), (2, 0)]))
    spawn(em.MoveTarget(1, 0), minimum=100)
    return listen(em.ARRIVED), listen(em.WAYPOINT)


@pytest.mark.heavy
def test_ctrl_c_at_any_line_of_a_tick_waits_until_the_world_is_whole():
    futures = []
    for ticks in (0, 1):
        with fresh_world():
            eventful_world()
            run(ticks * DT)
            futures.append(future())
    for line in itertools.count(0, STRIDE):
        with fresh_world():
            heard = eventful_world()
            struck = strike(line, lambda: esper.process(DT), press_ctrl_c)
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
            state, counts = future(), [len(each) for each in heard]
            assert state in futures and counts == [2, 1], line
        if not struck:
            break
    assert line > 1000


@pytest.mark.usefixtures("movement_world")
def test_a_games_handlers_can_be_interrupted_and_a_second_ctrl_c_is_not_held():
    class Endless:
        def offsets(self, count):
            for press in (1, 2):
                presses.append(press)
                press_ctrl_c()
            presses.append("not stopped")

    presses = []
    with pytest.raises(KeyboardInterrupt):
        em.create_formation([spawn()], Endless())
    spawn(em.MoveTarget(1, 0))
    em.subscribe(em.ARRIVED, lambda _: (press_ctrl_c(), presses.append("not stopped")))
    with pytest.raises(KeyboardInterrupt):
        esper.process(DT)
    assert presses == [1, 2]


@pytest.mark.usefixtures("movement_world")
def test_another_thread_can_tick():
    unit = spawn(em.MoveTarget(50, 0))
    thread = threading.Thread(target=run, args=(1,))
    thread.start()
    thread.join()
    assert em.positions(unit).tolist() == [[50, 0]]


def ask_about_the_map(grid, walker):
    boat, ends = em.Body(20, terrain={1: 1}), ((50, 100), (200, 100))
    em.set_map(grid)
    grid.set_blocked(slice(0, 6), 4)
    grid.set_terrain(slice(5, 8), slice(None), 1)
    grid.set_cost(7, 4, 0.5)
    return [
        np.asarray(answer).tolist()
        for answer in (
            em.raycast(*ends).points,
            em.find_path(*ends, body=em.Body(8)),
            em.reachable((40, 224), (220, 224), body=boat),
            em.path_lengths(ends[0], ends, body=em.Body(17)),
            em.nearest_free(ends, body=boat),
            em.can_place(em.Obstacle.circle(9), ends[0]),
            em.remaining(walker),
        )
    ]


@pytest.mark.heavy
def test_ctrl_c_at_any_line_of_a_maps_edits_and_queries_leaves_it_true():
    def after_ctrl_c(line):
        with fresh_world():
            grid = em.GridMap(np.zeros((8, 8), bool), 32)
            walker = spawn(em.Body(8), em.MoveTarget(200, 100), at=(50, 100))
            esper.create_entity(em.Position(200, 150), em.Obstacle.circle(12))
            struck = strike(line, lambda: ask_about_the_map(grid, walker), press_ctrl_c)
            return struck, (ask_about_the_map(grid, walker), future())

    expected = after_ctrl_c(math.inf)[1]
    for line in itertools.count(0, 2 * STRIDE + 1):
        struck, outcome = after_ctrl_c(line)
        assert outcome == expected, line
        if not struck:
            break
    assert line > 1000
