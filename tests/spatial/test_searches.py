"""Every query against brute force."""

import math

import esper
import numpy as np
import pytest
from map_support import clearance, use
from scipy.spatial.distance import cdist
from support import DT, spawn

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")


class Enemy:
    pass


class Elite:
    pass


LAYOUTS = {
    "even": lambda random, count: random.uniform(0, 500, (count, 2)),
    "lattice": lambda random, count: random.integers(0, 9, (count, 2)) * 50.0,
    "outliers": lambda random, count: (
        random.normal(250, 1, (count, 2)) ** random.integers(1, 4, (count, 1))
    ),
    "one point": lambda random, count: np.full((count, 2), 250.0),
}


@pytest.fixture(params=LAYOUTS)
def units(request):
    """Ids, and whether each is an Enemy."""
    random = np.random.default_rng(1)
    points, hostile = LAYOUTS[request.param](random, 150), random.random(150) < 0.6
    ids = [spawn(*[Enemy()] * bool(each), at=at) for at, each in zip(points, hostile, strict=True)]
    return np.array(ids), hostile


@pytest.mark.parametrize("radius", [math.inf, 50, 0])
def test_nearest_takes_the_lower_id_in_a_tie(units, radius):
    enemies = units[0][units[1]]
    asked = np.random.default_rng(2).integers(-4, 24, (60, 2)) * 25.0
    gaps = cdist(asked, em.positions(enemies))
    expected = np.where(gaps.min(axis=1) <= radius, enemies[gaps.argmin(axis=1)], 0)
    assert em.nearest(asked, radius, having=Enemy).tolist() == expected.tolist()


def test_neighbours(units):
    ids, hostile = units
    near = (cdist(*[em.positions(ids)] * 2) <= 50) & hostile & ~np.eye(len(ids), dtype=bool)
    near[1::2] = False
    asked = np.concatenate([ids[::2][::-1], ids[:1]])
    assert em.neighbours(asked, 50, having=Enemy).tolist() == ids[np.argwhere(near)].tolist()


def test_areas_with_a_filter_before_and_after_the_tree_is_planted(units):
    enemies = units[0][units[1]]
    points = em.positions(enemies)
    for x, y in np.random.default_rng(3).integers(0, 10, (20, 2)) * 50:
        inside = np.hypot(*(points - (x, y)).T) <= 100
        assert em.within((x, y), 100, having=Enemy).tolist() == enemies[inside].tolist()
        inside = ((points >= (x, 0)) & (points <= (x + 100, y))).all(axis=1)
        assert em.in_rect(x, 0, x + 100, y, having=Enemy).tolist() == enemies[inside].tolist()


def test_having_follows_every_kind_of_change():
    def found(having):
        listed = em.within((0, 0), 9, having=having).tolist()
        assert em.nearest((0, 0), having=having).tolist() == (listed[:1] or [0])
        return listed

    one, other, late = spawn(Enemy()), spawn(em.Body(1)), esper.create_entity(Enemy())
    assert found(Enemy) == [one] and found((Enemy, Elite)) == [] and found(()) == [one, other]
    esper.add_component(other, Enemy())
    esper.add_component(late, em.Position(0, 0))
    assert found(Enemy) == [one, other, late] and found((Enemy, em.Body)) == [other]
    esper.remove_component(other, Enemy)
    esper.delete_entity(one)
    assert found(Enemy) == [late]
    esper.delete_entity(late, immediate=True)
    spawn()  # It takes a freed row.
    assert found(Enemy) == [] == esper.get_component(Elite)
    esper.clear_database()
    assert found(Enemy) == [] and [spawn(Enemy())] == found(Enemy)


def test_a_hidden_anchor_is_never_found():
    members = [spawn(at=(x, 0)) for x in (-30, 40)]
    em.create_formation(members)
    assert em.nearest((0, 0)).tolist() == members[:1]
    assert em.neighbours(members[0], 100).tolist() == [members]


def test_contacts():
    random = np.random.default_rng(4)
    radii, (layers, masks) = random.uniform(2, 30, 200), random.integers(0, 4, (2, 200))
    flying, points = random.random(200) < 0.2, random.uniform(0, 400, (200, 2))
    ids = np.array(
        [
            spawn(em.Body(radii[n], layer=layers[n], mask=masks[n], flying=flying[n]), at=points[n])
            for n in range(200)
        ]
    )
    sees = masks[:, None] & layers != 0
    touch = cdist(points, points) <= 1.02 * (radii[:, None] + radii)
    expected = np.argwhere(np.triu(touch & sees & sees.T & (flying[:, None] == flying), 1))
    assert len(expected) > 30 and em.contacts().tolist() == ids[expected].tolist()


def test_a_chaser_that_has_caught_up_is_in_contact():
    prey = spawn(em.Body(10), at=(100, 0))
    chaser = spawn(em.Body(7), em.MoveTarget.following(prey))
    assert em.contacts().shape == (0, 2)
    run(2)
    assert em.contacts().tolist() == [[prey, chaser]]


@pytest.mark.parametrize("radius", [0, 4])
def test_rays_against_a_march_in_small_steps(radius):
    random = np.random.default_rng(5)
    grid = use(random.random((12, 12)) < 0.08, 32)
    centres, sizes = random.uniform(0, 384, (60, 2)), random.uniform(2, 9, 60)
    ids = np.array(
        [spawn(em.Body(r), Enemy(), at=at) for at, r in zip(centres, sizes, strict=True)]
    )
    spawn(em.Body(150), at=(192, 192))  # Not asked for.
    starts, ends = random.uniform(0, 384, (2, 80, 2))
    clear = clearance(grid, starts) > radius
    starts, ends = starts[clear], ends[clear]
    hits = em.raycast(starts, ends, radius=radius, having=Enemy)
    for start, end, hit, point, normal, entity in zip(starts, ends, *hits, strict=True):
        way = np.linspace(start, point, 300)
        gaps = cdist(way, centres) - sizes - radius
        gaps[:, gaps[0] < 0] = np.inf
        assert gaps.min() > -1e-9 and clearance(grid, way).min() > radius - 1e-6
        if not hit:
            assert (point == end).all() and entity == 0 and not normal.any()
        elif entity:
            assert point == pytest.approx(
                centres[ids == entity][0] + normal * (sizes[ids == entity] + radius)
            )
        else:
            assert clearance(grid, point + 0.01 * normal) == pytest.approx(radius + 0.01, abs=1e-6)
    assert (
        {0, 1} == set(hits.hit)
        and (hits.entities > 0).any()
        and (hits.entities[hits.hit] == 0).any()
    )


def test_a_ray_meets_only_walls_unless_asked_and_can_bounce():
    use(np.zeros((4, 4), bool), 25)
    spawn(em.Body(5), at=(70, 50))
    hits = em.raycast((50, 50), [(150, 50), (60, 50), (50, 50)])
    assert hits.hit.tolist() == [True, False, False] and hits.normals[0].tolist() == [-1, 0]
    assert hits.points == pytest.approx(np.array([(100, 50), (60, 50), (50, 50)]), abs=1e-7)
    assert not em.raycast(hits.points[0], (20, 60)).hit[0]
    assert em.raycast((-5, 50), (50, 50)).points.tolist() == [[-5, 50]]


def test_queries_in_an_empty_world():
    assert em.nearest(np.empty((0, 2))).shape == (0,) and em.nearest((1, 2)).tolist() == [0]
    assert em.neighbours([], 5).shape == em.contacts().shape == (0, 2)
    assert em.raycast((0, 0), (9, 9), having=em.Body).hit.tolist() == [False]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: em.nearest([(1, 2, 3)]), ValueError, r"shape \(2,\) or \(n, 2\)"),
        (lambda: em.nearest([(1, math.nan)]), ValueError, "finite"),
        (lambda: em.nearest((1, 2), math.nan), ValueError, "radius"),
        (lambda: em.nearest((1, 2), having=Enemy()), TypeError, "having must be a component type"),
        (lambda: em.within((1, 2), 3, having=[Enemy]), TypeError, "having"),
        (lambda: em.in_rect(0, 0, 1, 1, having=(Enemy, "elite")), TypeError, "having"),
        (lambda: em.neighbours([99], 1), ValueError, "entity 99 does not exist"),
        (lambda: em.positions(np.array([1, 99])), ValueError, "entity 99 does not exist"),
        (lambda: em.raycast([(0, 0)] * 2, [(1, 1)] * 3), ValueError, "2 starts but 3 ends"),
        (lambda: em.raycast((0, 0), (1, 1), radius=-1), ValueError, "radius"),
        (lambda: em.positions(1, alpha=2), ValueError, "alpha"),
    ],
)
def test_bad_input(call, error, message):
    spawn()
    before = em.state_hash()
    with pytest.raises(error, match=message):
        call()
    assert em.state_hash() == before


@pytest.mark.heavy
def test_many_pairs_are_given_and_absurdly_many_are_refused():
    ids = [esper.create_entity(em.Position(n, 0)) for n in range(5000)]
    assert len(em.neighbours(ids[:60], math.inf)) == 60 * 4999
    with pytest.raises(ValueError, match="over 20,000,000 pairs"):
        em.neighbours(ids, math.inf)


def test_alpha_blends_the_last_two_ticks():
    unit = spawn(em.MoveTarget(0, 500), em.Facing(-1, rate=6), mover="seek")
    straight = spawn(em.Drive(60, 0))
    esper.process(DT)
    assert em.positions(straight, alpha=0.25)[0] == pytest.approx((0.25, 0))  # The first call too.
    readers = em.positions, em.headings, em.facings
    before = [read(unit) for read in readers]
    esper.process(DT)
    for read, old in zip(readers, before, strict=True):
        assert read(unit, alpha=0.25) == pytest.approx(0.75 * old + 0.25 * read(unit), abs=1e-4)
        assert abs(read(unit) - old).max() > 0.04
    esper.component_for_entity(unit, em.Position).x = 900
    assert em.positions(unit, alpha=0)[0, 0] == 900


def test_units_lists_those_with_and_without_components():
    plain, foe, boss = spawn(), spawn(Enemy(), em.Body(3)), spawn(Enemy(), Elite())
    esper.create_entity(Enemy())  # It has no Position, so it is no unit.
    assert em.units().tolist() == [plain, foe, boss]
    assert em.units(having=Enemy, without=Elite).tolist() == [foe]
    assert em.units(without=(em.Body, Elite)).tolist() == [plain]
    assert em.units(having=em.Flock, without=Elite).tolist() == []
    with pytest.raises(TypeError, match="units without must be a component type"):
        em.units(without=Elite())


def test_a_ray_from_inside_a_body_hits_it_only_if_asked():
    near, far = spawn(em.Body(8), at=(-2, 0)), spawn(em.Body(8), at=(50, 0))
    assert em.raycast((0, 0), (90, 0), having=()).entities.tolist() == [far]
    hits = em.raycast(
        [(0, 0), (0, 0), (9, 0)], [(90, 0), (0, 0), (90, 0)], having=(), from_inside=True
    )
    assert hits.entities.tolist() == [near, near, far]
    assert hits.points[:, 0].tolist() == [0, 0, 42] and hits.normals[0].tolist() == [-1, 0]
