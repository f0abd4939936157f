"""The crowd's mathematics against slow references, and its replays."""

import io
import math

import esper
import numpy as np
import pytest
from crowds import KINDS, block, body
from save_support import check_next_tick_after_a_load
from scipy.optimize import minimize
from support import DT, spawn

import ecs_movement as em
from ecs_movement._crowd import crowd
from ecs_movement._kernels import threads
from ecs_movement.testing import fresh_world, record, run

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.heavy
def test_every_overlap_is_found_among_bodies_of_all_sizes():
    """Each body is put on the edge of one other, in a pair far from the rest."""
    random = np.random.default_rng(0)
    radii = 10 ** random.uniform(-2, 3, (400, 2))
    bodies = []
    for (one, other), centre in zip(radii, block(400, 1e4), strict=True):
        angle = random.uniform(0, math.tau)
        edge = centre + 0.99 * (one + other) * np.array([math.cos(angle), math.sin(angle)])
        bodies += [body(centre, radius=one, speed=1e4), body(edge, radius=other, speed=1e4)]
    esper.process(DT)
    pairs = em.positions(bodies).reshape(-1, 2, 2)
    distances = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1)
    assert distances / radii.sum(axis=1) == pytest.approx(1, abs=0.003)


def test_with_no_safe_velocity_a_body_takes_the_least_unsafe():
    """Carts close in from three sides, each at the same gap, and so each as urgent."""
    angles, speeds = np.array([0.2, 2.4, 4.3]), np.array([30.0, 50.0, 20.0])
    inwards = -np.column_stack([np.cos(angles), np.sin(angles)])
    carts = [
        em.Position(*(-20.1 - speed * DT) * way) for way, speed in zip(inwards, speeds, strict=True)
    ]
    for cart in carts:
        esper.create_entity(cart, em.Body(10))
    esper.process(DT)
    for cart, way in zip(carts, inwards, strict=True):
        cart.x, cart.y = -20.1 * way
    victim = spawn(em.Body(10), em.Drive(5, 0))
    esper.process(DT)

    def spare(point):  # The velocity, then the allowance for closing on each cart.
        return inwards @ point[:2] - speeds + point[2]

    best = minimize(lambda point: point[2], [0, 0, 99], constraints={"type": "ineq", "fun": spare})
    assert best.x[2] > 10
    assert em.velocities(victim).ravel() == pytest.approx(best.x[:2], abs=1e-4)


def melee(count):
    """Every kind of body, half of them bound for one point."""
    random = np.random.default_rng(count)
    kinds = list(KINDS.values())
    for index, start in enumerate(random.permutation(block(count, 24))):
        goal = [None, (0, 0), (0, 0), random.uniform(-300, 300, 2)][index % 4]
        size = {"radius": random.choice([4, 10, 11]), "weight": random.choice([1, 4])}
        body(start, goal, flying=index % 7 == 0, **size, **kinds[index % 5])


@pytest.mark.heavy
def test_any_thread_count_gives_the_same_bits(monkeypatch):
    hashes = set()
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "_THREADS", count)
        threads._pool.cache_clear()
        with fresh_world():
            walls = np.random.default_rng(0).random((60, 60)) < 0.02
            em.set_map(em.GridMap(walls, 40, origin=(-1200, -1200)))
            melee(9000)
            run(10 * DT)
            hashes.add(em.state_hash())
    threads._pool.cache_clear()
    assert len(hashes) == 1


@pytest.mark.heavy
@pytest.mark.parametrize("seconds", [0, 0.5, 3, 7])
def test_a_saved_crowd_continues_bit_for_bit_in_other_rows(seconds):
    melee(150)
    run(seconds)
    file = io.BytesIO()
    em.save(file)
    expected, expected_hash = record(2).positions, em.state_hash()
    with fresh_world():
        decoys = [body((index, 0)) for index in range(40)]
        run(DT)
        for decoy in decoys:
            esper.delete_entity(decoy, immediate=True)
        file.seek(0)
        em.load(file)
        assert np.array_equal(record(2).positions, expected)
        assert em.state_hash() == expected_hash


def test_too_many_bodies_stop_every_tick_until_some_go(monkeypatch):
    monkeypatch.setattr(crowd, "MOST_BODIES", 3)
    bodies = [body((50 * index, 0), (50 * index, 900)) for index in range(4)]
    for _ in range(2):
        with pytest.raises(ValueError, match="at most 3 bodies"):
            esper.process(DT)
    assert not em.positions(bodies)[:, 1].any()
    esper.delete_entity(bodies.pop(0))
    esper.process(DT)
    assert em.positions(bodies)[:, 1].all()


def test_an_idle_body_follows_nobody_after_a_load():
    """The walker has the first row only in the loaded world."""
    decoy, walker, _ = body((0, 500)), body((0, 0)), body((0, 200))
    run(DT)
    esper.delete_entity(decoy, immediate=True)
    em.move(walker, (300, 0))
    check_next_tick_after_a_load()
