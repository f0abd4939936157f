import copy
import pickle

import numpy as np
import pytest
from save_support import load, saved

import ecs_movement as em

SLANTED = em.Projection((1, -0.5), (1, 0.5), origin=(7, 160))


def test_points_go_to_the_screen_and_back_in_the_shape_that_they_came():
    points = np.random.default_rng(0).uniform(-500, 500, (9, 2))
    on_screen = points @ [[1, -0.5], [1, 0.5]] + (7, 160)
    assert np.allclose(SLANTED.to_screen(points), on_screen)
    assert np.allclose(SLANTED.to_world(on_screen.tolist()), points)
    assert SLANTED.to_screen(em.Position(2, 4)).tolist() == [13, 161]
    assert SLANTED.to_world((13, 161)).tolist() == [2, 4]
    assert SLANTED.to_screen([]).shape == (0, 2)


def test_a_plain_map_is_drawn_as_it_lies():
    projection = em.GridMap([[0]], 32, origin=(5, 6)).projection
    assert projection.to_screen([(1, 2)]).tolist() == [[1, 2]]


def test_a_map_keeps_its_projection_in_copies_and_saves():
    grid = em.GridMap([[0]], 32, projection=SLANTED)
    em.set_map(grid)
    data = saved()
    em.set_map(None)
    load(data)
    for twin in em.get_map(), copy.deepcopy(grid), pickle.loads(pickle.dumps(grid)):
        assert twin.projection == SLANTED


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: em.Projection((1, 2), (2, 4)), ValueError, "parallel"),
        (lambda: em.Projection(origin=(0, np.nan)), ValueError, "origin y"),
        (lambda: SLANTED.to_world([1, 2, 3]), ValueError, "shape"),
        (lambda: em.GridMap([[0]], 32, projection="isometric"), TypeError, "a Projection"),
    ],
)
def test_bad_values_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()
