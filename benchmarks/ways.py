"""Distances along the way, and what many links cost."""

import math
from collections.abc import Iterator
from functools import partial

import esper
import numpy as np
from harness import Result, race, report, seconds
from maps import CELL, tick, walkers
from villages import buildings

import ecs_movement as em
from ecs_movement.testing import fresh_world

BODY = em.Body(5)


def town(side: int, count: int, seed: int = 2) -> np.ndarray:
    """Sets the map, and gives free places on it."""
    em.set_map(em.GridMap(blocked := buildings(side), CELL))
    return np.random.default_rng(seed).choice((np.argwhere(~blocked)[:, ::-1] + 0.5) * CELL, count)


def for_each(work, items) -> float:
    return seconds(lambda: list(map(work, items))) / len(items)


def nearest_job() -> Iterator[Result]:
    with fresh_world():
        pawns, jobs = np.split(town(256, 510), [10])
        lengths = partial(em.path_lengths, goals=jobs, body=BODY)

        def near_first(pawn):
            """As the manual does it."""
            near = lengths(pawn, limit=30 * CELL)
            return (near if np.isfinite(near).any() else lengths(pawn)).argmin()

        def one_by_one(pawn):
            return [em.find_path(pawn, job, body=BODY) for job in jobs]

        ways = near_first, lengths, one_by_one
        near, every, peer = race(*(partial(for_each, each, pawns) for each in ways), rounds=5)
    yield Result("The nearest of 500 jobs, on a 256 map", near, "`find_path` to each", peer, 89)
    yield Result("`path_lengths` to all of them", every, "`find_path` to each", peer, 1)


def creeps() -> Iterator[Result]:
    with fresh_world():
        *starts, base = town(256, 501)
        em.move(units := walkers(np.array(starts)), base)
        for _ in range(30):
            tick()
        ours, peer = race(
            lambda: seconds(lambda: em.remaining(units)),
            lambda: seconds(lambda: list(map(em.eta, units))),
        )
    yield Result("`remaining` of 500 creeps there", ours, "`eta` of each", peer, 5)


def linked_town(count: int, doors: bool) -> list[float]:
    """A link to every 250 cells. The time to take them in, of a long search, and of a tick."""
    with fresh_world():
        side = round(math.sqrt(250 * count))
        near, far, starts, goals = np.split(town(side, 2 * count + 200), [count, 2 * count, -100])
        if doors:
            far = em.nearest_free(near + np.array([3 * CELL, 0]), body=BODY)
        for at, to in zip(near.tolist(), far.tolist(), strict=True):
            esper.create_entity(em.Position(*at), em.Link(to))
        taking_in = seconds(lambda: em.reachable(starts, goals, body=BODY))
        trips = list(zip(starts, goals, strict=True))
        search = for_each(lambda ends: em.find_path(*ends, body=BODY), trips)
        em.move(walkers(starts), goals)
        return [taking_in, search, np.mean([seconds(tick) for _ in range(120)])]


def many_links() -> Iterator[Result]:
    for name, doors in ("doors", True), ("teleporters", False):
        laps = [[linked_town(count, doors) for count in (100, 1000)] for _ in range(3)]
        works = "taking them in", "`find_path` across them", "a tick of 100 walkers"
        for work, few, many in zip(works, *np.median(laps, axis=0), strict=True):
            yield Result(f"1,000 {name}: {work}", many, "100", few, at_most=12)


def measure() -> Iterator[Result]:
    for part in (nearest_job, creeps, many_links):
        yield from part()


if __name__ == "__main__":
    report(measure())
