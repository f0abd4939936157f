"""`path_lengths` and `remaining`."""

import math

import esper
import numpy as np
import pytest
from map_support import divided, length_of, maze, travel, use
from support import DT, spawn
from villages import village

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.mark.heavy
@pytest.mark.parametrize(("seed", "cell_size", "radius"), [(0, 32, 10), (3, 16, 6), (2, None, 8)])
def test_path_lengths_are_near_the_shortest_by_shapely(seed, cell_size, radius):
    level, body, closed = village(seed, count=30), em.Body(radius), cell_size is not None
    level.build(cell_size)
    start, *goals = level.points(np.random.default_rng(seed), 61, 1.05 * radius)
    starts, goals = np.tile(start, (60, 1)), np.array(goals)
    lengths = em.path_lengths(start, goals, body=body)
    assert (np.isfinite(lengths) == em.reachable(start, goals, body=body)).all()
    easy = level.joined(starts, goals, 1.05 * radius, closed)
    ratios = lengths[easy] / level.shortest(starts[easy], goals[easy], radius, closed)
    assert easy.sum() > 20 and ratios.min() > 0.999 and ratios.mean() < 1.04
    for limit in (0, 90, 250, 500):
        within = em.path_lengths(start, goals, body=body, limit=limit)
        assert (within == np.where(lengths <= limit, lengths, np.inf)).all()


def test_path_lengths_in_the_open_and_to_nowhere():
    goals = [(80, 90), (50, 50), (210, 50), (350, 50)]
    assert em.path_lengths((50, 50), goals, limit=200).tolist() == [50, 0, 160, math.inf]
    divided()
    assert em.path_lengths((50, 50), goals).tolist() == [50, 0, math.inf, math.inf]
    assert em.path_lengths((50, 50), goals, body=em.Body(5, flying=True))[3] == 300
    assert np.isinf(em.path_lengths((210, 50), goals)).all()
    assert em.path_lengths((50, 50), []).shape == (0,)


def test_path_lengths_measure_the_way_that_costs_choose():
    cost = np.ones((20, 20))
    cost[:15, 8:12] = 50
    use(np.zeros((20, 20), bool), cost=cost)
    round_the_marsh = 2 * math.hypot(110, 250) + 80
    for limit in (700, math.inf):
        way = em.path_lengths((50, 50), (350, 50), limit=limit)[0]
        assert way == pytest.approx(round_the_marsh, rel=0.05)


def test_bad_arguments_are_refused():
    for limit, error in (-1, ValueError), (math.nan, ValueError), ("far", TypeError):
        with pytest.raises(error, match="path_lengths limit"):
            em.path_lengths((0, 0), (1, 1), limit=limit)
    with pytest.raises(ValueError, match="path_lengths goals"):
        em.path_lengths((0, 0), [(1, 2, 3)])
    with pytest.raises(ValueError, match="remaining: entity 9 does not exist"):
        em.remaining([9])


def test_remaining_of_each_kind_of_order():
    prey = spawn(em.Body(10), at=(300, 400))
    lengths = {
        spawn(): 0,
        spawn(em.MoveTarget(30, 40)): 50,
        spawn(em.MoveTarget(30, 40, radius=20)): 30,
        spawn(em.MoveTarget(30, 40, radius=90)): 0,
        spawn(em.Route([(30, 40), (30, 140)], final_radius=5)): 145,
        spawn(em.MoveTarget.following(prey, radius=100)): 400,
        spawn(em.MoveTarget.following(prey, stay=True)): math.inf,
        spawn(em.Route([(30, 40), (30, 140)], repeat="loop")): math.inf,
        spawn(em.Drive(1, 0)): math.inf,
        spawn(em.Throttle(1)): math.inf,
        spawn(em.MoveTarget(500, 0), em.Loiter("circle"), mover="turning"): math.inf,
    }
    assert em.remaining(list(lengths)).tolist() == list(lengths.values())
    run(0.1)
    later = [max(each - 10, 0) for each in lengths.values()]
    assert em.remaining(list(lengths)) == pytest.approx(later)
    assert em.remaining([]).shape == (0,)


ORDERS = {
    "point": lambda: em.MoveTarget(290, 290),
    "range": lambda: em.MoveTarget(290, 290, radius=70),
    "range of a wall": lambda: em.MoveTarget(330, 290, radius=45),
    "route": lambda: em.Route([(50, 30), (290, 30), (30, 290)]),
    "skipping": lambda: em.Route([(50, 30), (900, 900), (290, 30)], skip=True),
    "prey": lambda: em.MoveTarget.following(spawn(em.Body(5), at=(290, 290))),
    "sight": lambda: em.MoveTarget.following(spawn(at=(290, 290)), radius=500, sight=True),
    "building": lambda: em.MoveTarget.following(
        esper.create_entity(em.Position(290, 290), em.Obstacle.rectangle(30, 30))
    ),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("has_link", [False, True])
def test_remaining_is_what_a_unit_then_walks(order, has_link):
    use(maze(4, 3))
    if has_link:
        esper.create_entity(em.Position(50, 50), em.Link((210, 210), duration=0.2))
    unit = spawn(em.Body(6), ORDERS[order](), at=(30, 30), speed=200)
    told, steps = [], []
    while (left := em.remaining(unit)[0]) > 0:
        before = em.positions(unit)
        esper.process(DT)
        told.append(left)
        steps.append(min(math.dist(before[0], em.positions(unit)[0]), 200 * DT))
        assert len(told) < 1000
    np.testing.assert_allclose(told, np.cumsum(steps[::-1])[::-1], rtol=0.03, atol=6)
    assert len(told) > 15


def test_remaining_follows_an_edit_at_once():
    grid, unit = divided(doors=[2, 19]), spawn(em.Body(8), em.MoveTarget(350, 150), at=(50, 150))
    run(0.2)
    grid.set_blocked(2, 10)
    longer = em.remaining(unit)[0]
    grid.set_blocked(19, 10)
    assert em.remaining(unit)[0] == math.inf
    grid.set_blocked(19, 10, False)
    assert longer == pytest.approx(length_of(travel(unit)[0]), rel=0.02)


def test_remaining_does_not_depend_on_what_was_asked_before():
    def play(every):
        with fresh_world():
            grid = use(maze(4, 3))
            creeps = [spawn(em.Body(6), ORDERS["point"](), at=(30 + 80 * n, 30)) for n in range(4)]
            for tick in range(60):
                esper.process(DT)
                grid.set_blocked(slice(4, 12), slice(4, 12), False) if tick == 30 else None
                em.remaining(creeps[::-1]) if tick % every == 0 else None
            return em.remaining(creeps).tolist()

    assert play(1) == play(1000)


def test_what_remains_ends_at_a_range_that_reaches_across_a_wall():
    divided(doors=[0, 1], cell_size=32)
    unit = spawn(em.Body(10), em.MoveTarget(400, 500, radius=100), at=(50, 500))
    for left in 250, 150, 50:
        assert em.remaining(unit) == pytest.approx([left])
        run(1)
