"""Exact walls: what many shapes cost, and how good the ways among them are, by shapely."""

import math
import tracemalloc
from collections.abc import Iterator
from functools import partial

import esper
import numpy as np
import shapely
from harness import DT, Result, race, report, seconds
from villages import village

import ecs_movement as em
from ecs_movement.testing import fresh_world

SIZES = [(32, 6), (32, 10), (32, 14), (16, 10), (16, 19), (64, 5), (128, 8), (None, 10)]


def town(count: int):
    """As crowded as the villages, with cells of 32."""
    return village(0, 32.0 * round(math.sqrt(count / 45) * 20), count)


def first_answer(level, clock):
    """From entities that no tick has seen, until a body's way through them all is known."""
    with fresh_world():
        level.build(32)
        return clock(lambda: em.reachable((50, 50), (90, 90), body=em.Body(10)))


def megabytes(work) -> float:
    tracemalloc.start()
    work()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / 1e6


def many_shapes() -> Iterator[Result]:
    few, many = town(1000), town(10_000)
    for what, clock, unit in ("time", seconds, "s"), ("memory", megabytes, "MB"):
        small, large = race(*(partial(first_answer, each, clock) for each in (few, many)), rounds=3)
        yield Result(f"10,000 shapes: {what}", large, "1,000", small, at_most=12, unit=unit)
    with fresh_world():
        many.build(32)
        esper.process(DT)
        body, ends = em.Body(10), np.random.default_rng(0).uniform(0, many.side, (400, 2))
        starts, goals = np.split(em.nearest_free(ends, body=body), 2)
        joined = em.reachable(starts, goals, body=body)
        trips = zip(starts[joined], goals[joined], strict=True)
        took = np.median([seconds(partial(em.find_path, *each, body=body)) for each in trips])
        idle = race(lambda: seconds(lambda: esper.process(DT)))[0]
    yield Result("`find_path` across 10,000 shapes", took, "a tick there", idle)


def trips() -> Iterator[Result]:
    roomy, missed, false, ratios = 0, 0, 0, []
    for seed in range(96):
        (cell_size, radius), level = SIZES[seed % len(SIZES)], village(seed, count=30 + seed // 3)
        random, body, closed = np.random.default_rng(seed), em.Body(radius), cell_size is not None
        starts, goals = (level.points(random, 100, 1.05 * radius) for _ in range(2))
        with fresh_world():
            level.build(cell_size)
            paths = [em.find_path(*ends, body=body) for ends in zip(starts, goals, strict=True)]
        lines = np.array([None if each is None else shapely.LineString(each) for each in paths])
        found, easy = ~shapely.is_missing(lines), level.joined(starts, goals, 1.05 * radius, closed)
        roomy, missed = roomy + easy.sum(), missed + (easy & ~found).sum()
        false += (level.room(lines[found], closed) < radius - 1e-6).sum()
        if seed < 24:
            both = easy & found
            best = level.shortest(starts[both], goals[both], radius, closed)
            ratios += list(shapely.length(lines[both]) / best)
    yield Result("Trips with 5% to spare, missed", missed, "tried", roomy, at_most=0.01, unit="")
    yield Result("Paths that touch a wall", false, "tried", roomy, at_most=0, unit="")
    yield Result("Their length, on average", np.mean(ratios), "the shortest", 1, None, 1.04, "")


def measure() -> Iterator[Result]:
    for part in (many_shapes, trips):
        yield from part()


if __name__ == "__main__":
    report(measure())
