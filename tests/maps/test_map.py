"""GridMap itself: its sources, its edits and its refusals."""

import copy
import math
import pickle

import esper
import numpy as np
import pytest
from map_support import divided, travel
from support import spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world


def test_a_map_reads_back_and_owns_its_arrays():
    blocked, cost = np.array([[0, 1, 0], [0, 0, 0]]), np.full((2, 3), 2.0)
    grid = em.GridMap(blocked, 8, origin=(-8, 100), cost=cost)
    blocked[0, 0], cost[0, 0] = 1, 9
    for each in grid, copy.deepcopy(grid), pickle.loads(pickle.dumps(grid)):
        assert each.blocked.tolist() == [[False, True, False], [False] * 3]
        assert (each.cell_size, each.origin, each.cost.max()) == (8, (-8, 100), 2)
    with pytest.raises(ValueError, match="read-only"):
        grid.blocked[0, 0] = True
    assert grid.cell_at((15.9, 100)) == (0, 2)
    assert grid.cell_at((-8.1, 100)) is grid.cell_at((0, 116)) is None


def test_only_real_changes_count_as_edits():
    grid = em.GridMap(np.zeros((2, 2)), 1)
    for value, edits in (False, 0), (True, 1), (1, 1), (np.False_, 2):
        grid.set_blocked(1, 0, value)
        assert (grid.edits, grid.blocked[1, 0]) == (edits, value)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"blocked": [0, 1]}, ValueError, "2D"),
        ({"blocked": np.zeros((2, 2, 2))}, ValueError, "2D"),
        ({"blocked": [[]]}, ValueError, "empty"),
        ({"blocked": [[0], [0, 1]]}, ValueError, "equal length"),
        ({"blocked": np.zeros((1, 4097))}, ValueError, "4,096"),
        ({"blocked": [["#"]]}, TypeError, "blocked"),
        ({"blocked": [[math.nan]]}, ValueError, "NaN"),
        ({"cell_size": 0}, ValueError, "cell_size"),
        ({"cell_size": "8"}, TypeError, "cell_size"),
        ({"origin": (0, math.inf)}, ValueError, "origin"),
        ({"origin": (1e11, 0)}, ValueError, "1e9 cells"),
        ({"cost": [[1, 1]]}, ValueError, "shape"),
        *[
            ({"cost": [[1, 1], [bad, 1]]}, ValueError, r"cost\[1, 0\] must be positive and finite")
            for bad in (0, -1, math.nan, math.inf)
        ],
    ],
)
def test_a_bad_map_is_refused(changes, error, words):
    with pytest.raises(error, match=words):
        em.GridMap(**{"blocked": np.zeros((2, 2)), "cell_size": 8} | changes)


def test_a_bad_edit_is_refused():
    grid = em.GridMap(np.zeros((2, 3)), 1)
    for row, column, words in (2, 0, "row .* 0 to 1"), (0, -1, "column .* 0 to 2"):
        with pytest.raises(ValueError, match=words):
            grid.set_blocked(row, column, True)
    for arguments in (0.5, 0, True), (0, 0, "no"):
        with pytest.raises(TypeError):
            grid.set_blocked(*arguments)
    with pytest.raises(TypeError, match="GridMap or None"):
        em.set_map(grid.blocked)
    assert grid.edits == 0


def test_a_map_belongs_to_its_world(movement_world):
    grid = divided()
    assert em.get_map() is grid
    with fresh_world():
        assert em.get_map() is None
    esper.clear_database()
    assert em.get_map() is None


def test_taking_the_map_away_frees_the_units(movement_world):
    divided()
    unit = spawn(em.Body(5), em.MoveTarget(350, 50), at=(50, 50))
    travel(unit, 1)
    em.set_map(None)
    assert travel(unit, 2.1)[1] == "arrived"


@pytest.fixture
def arcade():
    return pytest.importorskip("arcade")


def test_from_sprites_blocks_what_the_walls_overlap(arcade):
    walls = arcade.SpriteList(lazy=True)
    for width, height, x, y in (32, 32, -16, 16), (64, 32, 64, 80), (4, 4, 32, 10):
        walls.append(arcade.SpriteSolidColor(width, height, x, y))
    grid = em.GridMap.from_sprites(walls, 32)
    assert grid.origin == (-32, 0)
    assert grid.blocked.astype(int).tolist() == [[1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 1, 1]]
    grid = em.GridMap.from_sprites(walls, 32, bounds=(0, 0, 64, 128))
    assert np.argwhere(grid.blocked).tolist() == [[0, 0], [0, 1], [2, 1]]


def test_from_sprites_keeps_to_tiles_that_are_centred_on_the_grid_lines(arcade):
    walls = [arcade.SpriteSolidColor(32, 32, x, 0) for x in (0, 64)]
    grid = em.GridMap.from_sprites(walls, 32)
    assert (grid.origin, grid.blocked.tolist()) == ((-16, -16), [[True, False, True]])


def test_from_sprites_follows_a_turned_wall(arcade):
    wall = arcade.SpriteSolidColor(100, 2, 50, 50, angle=-45)
    blocked = em.GridMap.from_sprites([wall], 10, bounds=(0, 0, 100, 100)).blocked
    rows, columns = np.nonzero(blocked)
    assert blocked.diagonal()[1:9].all()
    assert abs(rows - columns).max() == 1


def test_from_sprites_refuses_bad_walls(arcade):
    with pytest.raises(ValueError, match="give it bounds"):
        em.GridMap.from_sprites([], 32)
    with pytest.raises(TypeError, match="sprite"):
        em.GridMap.from_sprites([(0, 0)], 32)
    with pytest.raises(ValueError, match="4,096"):
        em.GridMap.from_sprites([arcade.SpriteSolidColor(32, 32)], 1e-6)
    assert not em.GridMap.from_sprites([], 32, bounds=(0, 0, 64, 64)).blocked.any()
