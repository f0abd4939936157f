import math

import esper
import numpy as np
import pytest
from pytest import approx
from support import spawn

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")


def test_arrays_are_copies_in_the_order_asked():
    first, second = spawn(em.Drive(0, 50), at=(1, 2)), spawn(at=(3, 4), heading=-math.pi)
    run(1)
    em.positions([first, second])[:] = 0
    assert em.positions([second, first, second]) == approx(np.array([(3, 4), (1, 52), (3, 4)]))
    assert em.headings([second, first]) == approx([math.pi, math.pi / 2])
    assert em.velocities(iter([first])).tolist() == [[0, 50]]
    assert em.positions([]).shape == (0, 2)


def test_asking_about_what_is_not_there_names_the_entity():
    bare, dead = esper.create_entity(em.Position(0, 0)), spawn()
    esper.delete_entity(dead)
    with pytest.raises(ValueError, match=f"entity {bare} has no Heading"):
        em.headings([bare])
    with pytest.raises(ValueError, match=f"entity {dead} does not exist"):
        em.positions([bare, dead])
    with pytest.raises(ValueError, match="radius"):
        em.within((0, 0), -1)


def test_searches_agree_with_brute_force_as_things_change():
    rng = np.random.default_rng(0)
    points = [*rng.integers(-200, 200, (400, 2)), *[(7, 7)] * 100, (1e9, 0), (-1e12, 1e12)]
    units = [spawn(em.Drive(3, 0), at=point) for point in points]
    changes = [
        lambda: run(1, dt=1),
        lambda: setattr(esper.component_for_entity(units[0], em.Position), "x", 5),
        lambda: em.push(units[:50], (20, 0)),
        lambda: esper.delete_entity(units.pop(3)),
        lambda: units.append(spawn()),
    ]
    for change in changes:
        change()
        ids, at = np.array(units), em.positions(units)
        for radius in [*rng.integers(0, 60, 40), 1e10, math.inf]:  # Enough to build the index.
            centre, corner = rng.integers(-200, 200, 2), rng.integers(-200, 200, 2)
            inside = ((at - centre) ** 2).sum(axis=1) <= radius**2
            assert list(em.within(centre, radius)) == list(ids[inside])
            low, high = np.minimum(centre, corner), np.maximum(centre, corner)
            inside = ((low <= at) & (at <= high)).all(axis=1)
            assert list(em.in_rect(*centre, *corner)) == list(ids[inside])


def test_a_position_unpacks_as_a_pair():
    position = esper.component_for_entity(spawn(em.Drive(0, 50), at=(1, 2)), em.Position)
    run(1)
    x, y = position
    assert (x, y) == (position[0], position[-1]) == approx((1, 52))
    assert np.array([position, position]).tolist() == [[x, y], [x, y]]


def test_each_point_may_have_its_own_radius():
    rng = np.random.default_rng(0)
    places, points = rng.uniform(0, 300, (2, 40, 2))
    units, radii = np.array([spawn(em.Body(3), at=at) for at in places]), rng.uniform(0, 50, 40)
    radii[0] = math.inf
    gaps = np.linalg.norm(points[:, None] - places, axis=2)
    nearest = np.where(gaps.min(axis=1) <= radii, units[gaps.argmin(axis=1)], 0)
    assert em.nearest(points, radii).tolist() == nearest.tolist()

    near = np.linalg.norm(places[:, None] - places, axis=2) <= radii[:, None]
    pairs = units[np.argwhere(near & ~np.eye(40, dtype=bool))].tolist()
    assert em.neighbours(units[::-1], radii[::-1]).tolist() == pairs
    assert em.neighbours([*units, *units], [*radii / 2, *radii]).tolist() == pairs

    hits = em.raycast((-99, 0), points[1:], radius=radii[1:], having=em.Body)
    for end, radius, stop in zip(points[1:], radii[1:], hits.points, strict=True):
        assert (em.raycast((-99, 0), end, radius=radius, having=em.Body).points == stop).all()


@pytest.mark.parametrize("radii", [[1], [1, -1], [math.nan, 1], [[1, 2]], ["1", "2"], "12"])
def test_bad_radii_are_refused(radii):
    with pytest.raises((ValueError, TypeError), match="nearest radius"):
        em.nearest([(0, 0), (1, 1)], radii)
