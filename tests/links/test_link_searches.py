"""Searches through many links, against scipy's Dijkstra over the links' ends."""

from itertools import pairwise

import esper
import numpy as np
import pytest
from map_support import use
from scipy.sparse.csgraph import dijkstra
from support import DT, listen, spawn
from villages import buildings

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def rooms(seed, across, pitch, count):
    """Sealed, empty rooms and random links. Gives 30 points, and the least way between each two."""
    random, side = np.random.default_rng(seed), across * pitch + 1
    use((np.indices((side, side)) % pitch == 0).any(axis=0))
    room = random.integers(0, across, (30 + 2 * count, 2))
    points = 20 * (room * pitch + random.uniform(2, pitch - 1, room.shape))
    ways = np.linalg.norm(points[:, None] - points, axis=2) * (room[:, None] == room).all(axis=2)
    for near in range(30, len(points), 2):
        one_way = bool(random.integers(2))
        esper.create_entity(em.Position(*points[near]), em.Link(points[near + 1], one_way=one_way))
        ways[near, near + 1] = 1e-6
        ways[near + 1, near] = ways[near + 1, near] if one_way else 1e-6
    return points[:30], dijkstra(ways)[:30, :30]


LEVELS = [(0, 3, 12, 9), (1, 4, 40, 20), (2, 1, 300, 12), (3, 3, 130, 14), (4, 6, 20, 70)]


def is_near_the_least(lengths, least):
    return ((lengths >= least - 1e-3) & (lengths <= 1.12 * least + 60)).all()


@pytest.mark.parametrize("level", LEVELS)
def test_queries_find_the_least_way(level):
    (points, least), body = rooms(*level), em.Body(8)
    doors = {(*at, *door.to) for _, (at, door) in esper.get_components(em.Position, em.Link)}
    for start, wanted in zip(points[:8], least, strict=False):
        assert (em.reachable(start, points, body=body) == np.isfinite(wanted)).all()
        assert is_near_the_least(em.path_lengths(start, points, body=body), wanted)
        lengths = np.full(len(points), np.inf)
        for place, goal in enumerate(points):
            if (path := em.find_path(start, goal, body=body)) is not None:
                legs = pairwise(path)
                walked = [b - a for a, b in legs if not {(*a, *b), (*b, *a)} & doors]
                lengths[place] = np.linalg.norm(walked, axis=1).sum()
        assert is_near_the_least(lengths, wanted)


@pytest.mark.parametrize("level", LEVELS)
def test_units_take_the_least_way(level):
    points, least = rooms(*level)
    least = least[np.arange(30), np.arange(30)[::-1]]
    units = [spawn(em.Body(8, mask=0), at=at, speed=600) for at in points]
    em.move(units, points[::-1])
    assert is_near_the_least(em.remaining(units), least)
    arrived, failed, walked = listen(em.ARRIVED), listen(em.FAILED), np.zeros(30)
    for _ in range(3000):
        before = em.positions(units)
        esper.process(DT)
        walked += np.minimum(np.hypot(*(em.positions(units) - before).T), 600 * DT)
        if len(arrived + failed) == 30:
            break
    joined = np.isfinite(least)
    assert {each.entity for each in arrived} == set(np.array(units)[joined])
    assert [each.reason for each in failed] == ["unreachable"] * (30 - len(arrived))
    assert is_near_the_least(walked[joined], least[joined])


def test_nobody_goes_round_and_round_through_links_that_barely_help():
    """Here the exact search and the hierarchy each send some units to the other's end of a link."""
    use(blocked := buildings(158), 16)
    places = np.random.default_rng(2).choice((np.argwhere(~blocked)[:, ::-1] + 0.5) * 16, 300)
    ends, starts, goals = np.split(places, 3)
    shifts = np.random.default_rng(0).uniform(-48, 48, (100, 2))
    for at, to in zip(ends, em.nearest_free(ends + shifts, body=em.Body(5)), strict=True):
        esper.create_entity(em.Position(*at), em.Link(to))
    em.move([spawn(em.Body(5, mask=0), at=at, speed=400) for at in starts], goals)
    arrived = listen(em.ARRIVED)
    run(10)
    assert len(arrived) == 100
