"""Kernels read arrays in C order. Whatever layout a game passes or provokes, they must get that."""

import esper
import numpy as np
import pytest
from support import spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

LAYOUTS = {
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
}


def play(laid_out):
    random, told = np.random.default_rng(0), []

    def points(count=6):
        return laid_out(random.uniform(10, 130, (count, 2)))

    cells, radii = np.indices((12, 14)).sum(axis=0), laid_out(np.arange(1.0, 7.0))
    cost, terrain = laid_out(1.0 + cells % 2), laid_out((cells % 3).astype(np.uint8))
    em.set_map(em.GridMap(laid_out(cells == 20), 20, cost=cost, terrain=terrain))
    esper.create_entity(em.Position(150, 20), em.Obstacle(laid_out(points(3) / 5)))
    esper.create_entity(em.Position(0, 0), em.Zone(points(4)))
    spawn(em.Route(points(), wait=radii))
    units = laid_out(np.array([spawn(em.Body(3), at=at) for at in points()]))
    em.move(em.create_formation([spawn(), spawn(), spawn()], em.Custom(points(3))), (90, 90))
    em.move(units, points(), radius=radii)
    em.push(units, points(), duration=1)
    em.steer(units, points())
    run(0.1)
    told += em.positions(units), em.distances(points(), units), em.nearest(points(), radii)
    told += em.neighbours(units, radii), em.raycast(points(), points(), radius=radii).points
    told += em.reachable(points(), points()), em.nearest_free(points()), em.remaining(units)
    told += [em.path_lengths((10, 10), points())]
    return em.state_hash(), [each.tolist() for each in told]


@pytest.mark.heavy
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_a_games_arrays_changes_nothing(layout):
    with fresh_world():
        expected = play(np.ascontiguousarray)
    with fresh_world():
        assert play(LAYOUTS[layout]) == expected


@pytest.mark.usefixtures("movement_world")
def test_each_of_several_edits_in_one_tick_turns_its_own_unit_aside():
    em.set_map(grid := em.GridMap(np.zeros((30, 20), bool), 20))
    rows = np.array([4, 14, 24])
    units = [spawn(em.Body(5), em.MoveTarget(370, y), at=(30, y)) for y in 20 * rows + 10]
    run(0.1)
    esper.create_entity(em.Position(210, 90), em.Obstacle.rectangle(20, 60))
    for row in rows[1:].tolist():
        grid.set_blocked(slice(row - 1, row + 2), 10)
    run(1)
    assert (abs(em.positions(units)[:, 1] - (20 * rows + 10)) > 10).all()
