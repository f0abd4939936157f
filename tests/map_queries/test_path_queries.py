"""find_path, reachable and nearest_free, against scipy and brute force."""

import math
from itertools import pairwise

import esper
import numpy as np
import pytest
from map_support import centre, clearance, divided, grid_distances, length_of, maze, use
from scipy import ndimage
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def along(path, spacing=2):
    return np.concatenate(
        [np.linspace(a, b, int(math.dist(a, b) / spacing) + 2) for a, b in pairwise(path)]
    )


def boxes(random, side):
    blocked = np.zeros((side, side), bool)
    for row, column, height, width in random.integers(
        1, (side, side, 14, 14), (side * side // 200, 4)
    ):
        blocked[row : row + height, column : column + width] = True
    return blocked


LEVELS = {
    "boxes": lambda random: boxes(random, 150),
    "noise": lambda random: random.random((97, 130)) < 0.3,
    "maze": lambda random: maze(25, 3),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("level", LEVELS)
def test_paths_are_clear_and_near_the_optimum(level, weighted):
    random = np.random.default_rng(1)
    blocked = LEVELS[level](random)
    cost = np.kron(random.choice([1, 1, 2, 5], (30, 30)), np.ones((5, 5)))[
        : len(blocked), : len(blocked[0])
    ]
    grid = use(blocked, origin=(7, -900), cost=cost if weighted else None)
    free = np.argwhere(~blocked)
    start, ratios = free[len(free) // 3], []
    distances = grid_distances(grid, *start)
    for goal in random.choice(free, 40):
        ends = centre(grid, *start), centre(grid, *goal)
        path, optimum = em.find_path(*ends), distances[tuple(goal)]
        assert (path is not None) == math.isfinite(optimum) == em.reachable(*ends)[0]
        if path is not None and optimum:
            points = along(path, 0.5)
            rows, columns = ((points - grid.origin) // 20).astype(int).T[::-1]
            assert (tuple(path[0]), tuple(path[-1])) == ends and not blocked[rows, columns].any()
            prices = cost[rows, columns][1:] if weighted else 1
            ratios.append((prices * np.hypot(*np.diff(points, axis=0).T)).sum() / optimum)
    assert len(ratios) > 20 and np.mean(ratios) < (1.02 if weighted else 0.98)
    assert max(ratios) < (1.12 if weighted else 1.05)


@pytest.mark.parametrize("radius", [9, 19, 29])
def test_a_bodys_path_keeps_its_radius_from_the_walls(radius):
    random = np.random.default_rng(2)
    grid, body, found = use(boxes(random, 90)), em.Body(radius), 0
    for start, goal in em.nearest_free(random.uniform(0, 1800, (12, 2)), body=body).reshape(
        -1, 2, 2
    ):
        if (path := em.find_path(start, goal, body=body)) is not None:
            assert clearance(grid, along(path, 6)).min() > radius - 1e-5
            found += 1
    assert found >= 4


@pytest.mark.parametrize("girth", [1, 3])
def test_reachable_keeps_up_with_edits(girth):
    random = np.random.default_rng(girth)
    grid, body = use(np.zeros((70, 50)), 1), em.Body(girth / 2)
    for _ in range(150):
        row, column = random.integers(0, (70, 50))
        height, width = random.permutation([random.integers(1, 30), random.integers(1, 3)])
        grid.set_blocked(
            slice(row, row + height), slice(column, column + width), random.random() < 0.7
        )
        parts, _ = ndimage.label(ndimage.binary_erosion(~grid.blocked, np.ones((girth, girth))))
        one, other = random.integers(0, (70, 50), (2, 60, 2))
        expected = (parts[tuple(one.T)] == parts[tuple(other.T)]) & (parts[tuple(one.T)] > 0)
        assert np.array_equal(
            em.reachable(one[:, ::-1] + 0.5, other[:, ::-1] + 0.5, body=body), expected
        )


@pytest.mark.parametrize("radius", [0, 7, 15])
def test_nearest_free_against_a_fine_lattice(radius):
    random = np.random.default_rng(3)
    grid = use(np.kron(random.random((5, 5)) < 0.4, np.ones((3, 3))))
    lattice = np.argwhere(np.ones((301, 301))).astype(float)
    lattice = lattice[clearance(grid, lattice) >= max(radius, 1e-9)]
    points = random.uniform(-40, 340, (60, 2))
    places = em.nearest_free(points, body=em.Body(radius) if radius else None)
    assert clearance(grid, places).min() >= radius - 1e-5
    for point, place in zip(points, places, strict=True):
        assert math.dist(point, place) <= np.hypot(*(lattice - point).T).min() + 1


def test_terrain_flying_and_no_map():
    assert (
        em.find_path((0, 0), (5, 5)).tolist() == [[0, 0], [5, 5]]
        and em.reachable((0, 0), (5, 5))[0]
    )
    divided(doors=[18]).set_terrain(18, 10, 1)
    ends = (50, 50), (350, 50)
    assert length_of(em.find_path(*ends)) == pytest.approx(
        math.hypot(150, 310) + 20 + math.hypot(130, 310), rel=0.01
    )
    assert (
        em.find_path(*ends, body=em.Body(5, terrain={0: 1}))
        is None
        is em.find_path((50, 50), (210, 50))
    )
    assert len(em.find_path(*ends, body=em.Body(500, flying=True))) == 2
    with pytest.raises(ValueError, match="no room"):
        em.nearest_free((9, 9), body=em.Body(500))
    with pytest.raises(TypeError, match="a Body or None"):
        em.reachable(*ends, body=5)


@pytest.mark.parametrize(
    ("goal", "wall"), [((1000, 1000), 50), ((15_000, 15_000), 9000)], ids=["sealed", "buried"]
)
def test_a_goal_that_cannot_be_reached_is_known_at_once(goal, wall):
    """No tick goes on searching the map: the unit makes straight for the nearest open place."""
    blocked = np.zeros((2048, 2048), bool)
    blocked[95:105, 95:105] = blocked[600:, 600:] = True
    blocked[97:103, 97:103] = False
    use(blocked, 10)
    unit = spawn(em.Body(4), em.MoveTarget(*goal), at=(700, 1000))
    failures = listen(em.FAILED)
    esper.process(DT)
    assert np.hypot(*em.velocities(unit)[0]) == pytest.approx(100)
    seconds = DT + run_until(em.FAILED, unit, timeout=200)
    assert [event.reason for event in failures] == ["unreachable"]
    assert math.dist(where(unit), goal) == pytest.approx(wall + 4, abs=0.01)
    assert seconds == pytest.approx(math.dist((700, 1000), where(unit)) / 100, abs=3 * DT)


def test_many_far_orders_set_off_soon_and_all_arrive():
    random = np.random.default_rng(4)
    grid, body = use(boxes(random, 200), 10), em.Body(3, mask=0)
    starts, goals = em.nearest_free(random.uniform(0, 2000, (600, 2)), body=body).reshape(2, -1, 2)
    joined = em.reachable(starts, goals, body=body)
    units = [spawn(body, at=at, speed=400) for at in starts[joined]]
    em.move(units, goals[joined])
    best = np.array(
        [
            length_of(em.find_path(*ends, body=body))
            for ends in zip(starts[joined], goals[joined], strict=True)
        ]
    )
    travelled = 0
    for tick in range(700):
        before = em.positions(units)
        esper.process(DT)
        travelled += np.hypot(*(em.positions(units) - before).T)
        assert tick < 30 or travelled.all()
    assert np.array_equal(em.positions(units), goals[joined]) and grid.edits == 0
    assert np.mean(travelled / best) < 1.04
