"""A map, and the searches under way on it, survive a save."""

import io
import os

import esper
import numpy as np
import pytest
from map_support import divided, maze, travel, use
from save_support import forge
from support import DT, MOVERS, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


def saved():
    file = io.BytesIO()
    em.save(file)
    return file.getvalue()


def play(ticks):
    for tick in ticks:
        esper.process(DT)
        if tick % 5 == 1:
            grid = em.get_map()
            grid.set_blocked(100 + tick, 150, not grid.blocked[100 + tick, 150])
        yield em.state_hash()


@pytest.mark.heavy
@pytest.mark.parametrize("weighted", [False, True])
def test_a_save_continues_bit_for_bit_with_searches_half_done(weighted):
    random = np.random.default_rng(5)
    blocked = random.random((400, 400)) < 0.02
    blocked[:390, 200] = blocked[50, :51] = blocked[:51, 50] = True
    use(blocked, 10, origin=(3, -7), cost=random.uniform(1, 30, (400, 400)) if weighted else None)
    esper.delete_entity(spawn(), immediate=True)
    units = [
        spawn(em.Body((3, 8)[n % 2]), mover=MOVERS[n % 3], at=random.uniform(0, 1900, 2), speed=400)
        for n in range(24)
    ]
    em.move(units, np.resize([(3500, 200), (100, 100), (2005, 900), (900, 900)], (24, 2)))
    esper.add_component(units[0], em.MoveTarget.following(units[1]))
    hashes, saves = [], {}
    for tick, state in enumerate(play(range(45))):
        hashes.append(state)
        if tick in (0, 1, 2, 8, 27):
            saves[tick] = saved()
    for tick, data in saves.items():
        with fresh_world():
            em.load(io.BytesIO(data))
            assert [em.state_hash(), *play(range(tick + 1, tick + 16))] == hashes[tick : tick + 16]


@pytest.mark.heavy
def test_the_map_comes_back_and_a_save_without_one_leaves_it_alone():
    spawn(em.Body(5), em.MoveTarget(350, 50), at=(50, 50))
    without = saved()
    grid = divided(doors=[18])
    with_map = saved()
    with fresh_world():
        em.load(io.BytesIO(with_map))
        loaded = em.get_map()
        assert np.array_equal(loaded.blocked, grid.blocked)
        (unit,) = em.load(io.BytesIO(without)).values()
        assert em.get_map() is loaded
        path, ending = travel(unit)
        assert (ending, path[:, 1].max() > 360) == ("arrived", True)


def test_an_edit_just_before_a_save_is_taken_in_alike():
    divided().set_blocked(0, 0, True)
    data = saved()
    esper.process(DT)
    state = em.state_hash()
    with fresh_world():
        em.load(io.BytesIO(data))
        esper.process(DT)
        assert em.state_hash() == state


@pytest.mark.heavy
def test_a_forged_map_is_refused_or_runs():
    grid = use(maze(6, 6), cost=np.tri(43) + 1)
    for n, goal in enumerate([(800, 800), (800, 50), (-90, 400), (145, 300)]):
        spawn(em.Body((4, 15)[n % 2]), em.MoveTarget(*goal), mover=MOVERS[n % 3], at=(50, 40 * n))
    run(0.5)
    grid.set_blocked(3, 3, True)
    data, refused = saved(), 0
    rounds = int(os.environ.get("FUZZ_ROUNDS", 200))
    for seed in range(rounds):
        esper.clear_database()
        try:
            units = list(em.load(io.BytesIO(forge(data, np.random.default_rng(seed)))).values())
        except ValueError:
            refused += 1
            assert em.get_map() is None
        else:
            run(0.3, dt=0.1)
            assert np.isfinite(em.positions(units)).all(), seed
    assert 0.1 < refused / rounds < 0.9
