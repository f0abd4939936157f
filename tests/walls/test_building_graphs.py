"""Graphs are built over several ticks, and follow from the map alone."""

import io

import esper
import numpy as np
import pytest
from map_support import travel, use
from save_support import load, saved
from scipy.ndimage import label
from support import DT, spawn, where
from villages import village
from wall_support import build

import ecs_movement as em
from ecs_movement.testing import fresh_world

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def large_level(has_map):
    level = village(1, side=6400.0, count=900)
    entities = level.build(16 if has_map else None)
    starts = level.points(np.random.default_rng(1), 6, 15)
    units = [spawn(em.Body(6 + n % 2 * 8), at=at) for n, at in enumerate(starts)]
    em.move(units, starts[::-1])
    return entities, units


@pytest.mark.parametrize("has_map", [True, False])
def test_queries_and_saves_change_nothing_while_graphs_are_being_built(has_map):
    def play(meddles):
        with fresh_world():
            entities, units = large_level(has_map)
            starts, hashes, waited = em.positions(units), [], 0
            for tick in range(100):
                if tick == 70:
                    build(em.Obstacle.circle(60), (-900, 3000))
                    esper.delete_entity(entities[0], immediate=True)
                if meddles and tick % 7 == 0:
                    em.reachable(starts, starts[0], body=em.Body(14))
                    data = saved()
                    esper.clear_database()
                    em.load(io.BytesIO(data), keep_ids=True)
                esper.process(DT)
                waited += (em.positions(units) == starts).all(axis=1).any()
                hashes.append(em.state_hash())
            assert 3 < waited < 80
            return hashes

    assert play(meddles=False) == play(meddles=True)


@pytest.mark.parametrize("seed", range(4))
def test_a_map_that_was_edited_answers_as_a_fresh_one_does(seed):
    level, rng, bodies = village(seed, 1600.0, 200), np.random.default_rng(seed), (7, 23)
    entities = level.build(20)
    grid, ends = em.get_map(), rng.uniform(0, 1600, (60, 2, 2))

    def answers():
        paths = [em.find_path(*each, body=em.Body(size)) for size in bodies for each in ends]
        return [None if path is None else path.tolist() for path in paths]

    for _ in range(25):
        em.push(entities[rng.integers(len(entities))], rng.uniform(-80, 80, 2))
        esper.delete_entity(entities.pop(rng.integers(len(entities))))
        grid.set_blocked(*rng.integers(0, 80, 2))
        if seed % 2:
            grid.set_cost(*rng.integers(0, 80, 2), rng.uniform(0.5, 4))
        for size in bodies:
            em.reachable(*ends[0], body=em.Body(size))
    edited, data = answers(), saved()
    assert sum(path is not None for path in edited) > 20
    with fresh_world():
        load(data)
        assert answers() == edited


def test_units_get_paths_though_every_cost_changes_in_every_tick():
    blocked = np.zeros((400, 400), bool)
    blocked[:20, 10] = True
    grid = use(blocked, 32)
    unit = spawn(em.Body(10), em.MoveTarget(500, 100), at=(100, 100))
    for tick in range(90):
        grid.set_cost(399, 399, 1 / (tick + 2))
        esper.process(DT)
    assert where(unit) != (100, 100)


def test_there_is_no_limit_on_tables_of_terrain():
    kinds = np.zeros((12, 12), int)
    kinds[:9, 6] = 1
    use(np.zeros((12, 12), bool), 32, terrain=kinds)
    tables = [{0: 1, 1: 1, 2 + n: 1} for n in range(150)] + [{0: 1}]
    units = [spawn(em.Body(5, mask=0, terrain=each), at=(60, 60)) for each in tables]
    em.move(units[100], (330, 60))
    assert travel(units[100])[0][:, 1].max() == 60
    em.move(em.create_formation(units[-2:], em.Column(12)), (330, 60))
    assert travel(units[-2], seconds=8)[0][:, 1].max() > 9 * 32


@pytest.mark.parametrize("share", [0.0, 0.02, 0.35])
def test_parts_join_and_split_as_cells_are_edited(share):
    """Small walled yards come and go, in and across a long wall. scipy labels the parts."""
    rng = np.random.default_rng(0)
    grid, body = use(rng.random((150, 150)) < share, 1), em.Body(0.4)
    grid.set_blocked(slice(None), 75)
    for step in range(120):
        row, column = rng.integers(0, 140), 72 if step % 3 == 0 else rng.integers(0, 140)
        grid.set_blocked(slice(row, row + 7), slice(column, column + 7), bool(step % 2))
        grid.set_blocked(slice(row + 1, row + 6), slice(column + 1, column + 6), step % 5 == 0)
        if step % 12 == 0:
            grid.set_blocked(slice(None), 75)
            continue
        parts, cells = label(~grid.blocked)[0], rng.integers(0, 150, (2, 200, 2))
        cells[0, :100] = row + 3, column + 3
        one, other = parts[cells[..., 0], cells[..., 1]]
        joined = em.reachable(*(cells[..., ::-1] + 0.5), body=body)
        assert (joined == ((one == other) & (one > 0))).all()
