"""Setting a map and editing it, and the ticks after a burst of orders."""

import statistics
from collections.abc import Iterator
from functools import partial

import esper
import numpy as np
import tcod.path
from harness import DT, Result, race, report, seconds
from villages import buildings

import ecs_movement as em
from ecs_movement.testing import fresh_world

CELL = 16
tick = partial(esper.process, DT)


def walkers(points):
    speed, body = em.Speed(100), em.Body(5)
    return [esper.create_entity(em.Position(*at), speed, body) for at in points.tolist()]


def tcod_field(blocked: np.ndarray) -> float:
    cost, distance = (~blocked).astype(np.int8), tcod.path.maxarray(blocked.shape, np.int32)
    distance[-1, -1] = 0
    return seconds(lambda: tcod.path.dijkstra2d(distance, cost, 29, 41, out=distance))


def setting() -> Iterator[Result]:
    blocked, random = buildings(1024), np.random.default_rng(3)

    def set_map():
        return seconds(partial(em.set_map, em.GridMap(blocked, CELL)))

    def build():
        """Until the map can answer for it."""
        at = em.Position(*random.integers(9, 1000, 2) * CELL)
        building = em.Obstacle.rectangle(4 * CELL, 4 * CELL)
        return seconds(
            lambda: (esper.create_entity(at, building), tick(), em.reachable((8, 8), (99, 8)))
        )

    with fresh_world():
        ours, peer = race(set_map, partial(tcod_field, blocked), rounds=7)
        yield Result("`set_map`, 1,024 cells a side", ours, "tcod's `dijkstra2d`", peer, at_most=3)
        placing = race(build, rounds=41)[0]
        yield Result("Placing a 4 x 4 building there", placing, "`set_map`", ours, at_most=0.01)


CHANGES = {
    "a new width": lambda grid: em.Body(1.3 * CELL),
    "a new table of terrain": lambda grid: em.Body(5, terrain={0: 1, 1: 0.5}),
    "a new least cost": lambda grid: grid.set_cost(500, 500, 0.5),
    "the first building": lambda grid: esper.create_entity(
        em.Position(800, 60), em.Heading(0.5), em.Obstacle.rectangle(4 * CELL, 2 * CELL)
    ),
}


def hitch(change) -> list[float]:
    """The time that `set_map` takes, and then each tick after a change to a 1,024 map."""
    kinds = np.indices((1024, 1024))[0] // 50 % 2
    grid = em.GridMap(buildings(1024), CELL, cost=1.0 + kinds.T, terrain=kinds)
    with fresh_world():
        whole = seconds(partial(em.set_map, grid))
        em.move(walkers(np.array([(40.0, 200.0)])), (9000, 60))
        tick()
        made = change(grid)
        body, start = made if isinstance(made, em.Body) else em.Body(5), (60, 60)
        unit = esper.create_entity(em.Position(*start), em.Speed(100), body)
        em.move(unit, (1020 * CELL, 1020 * CELL))
        ticks = [seconds(tick) for _ in range(45)]
        assert em.distances(start, unit) > 5
    return [whole, *ticks]


def hitches() -> Iterator[Result]:
    for name, change in CHANGES.items():
        whole, *ticks = np.median([hitch(change) for _ in range(5)], axis=0)
        yield Result(f"The worst tick after {name}", max(ticks), "`set_map`", whole, at_most=0.1)


def burst(side: int, count: int) -> list[float]:
    """The ticks from separate far orders until every unit has set off, and 40 more."""
    blocked, random = buildings(side), np.random.default_rng(2)
    free = (np.argwhere(~blocked)[:, ::-1] + 0.5) * CELL
    starts, goals = free[random.choice(len(free), (2, 4 * count), replace=False)]
    far = np.flatnonzero(np.hypot(*(goals - starts).T) > 0.5 * side * CELL)[:count]
    with fresh_world():
        em.set_map(em.GridMap(blocked, CELL))
        units, ticks = walkers(starts[far]), []
        tick()
        em.move(units, goals[far])
        while (em.positions(units) == starts[far]).all(axis=1).any():
            ticks.append(seconds(tick))
        return ticks + [seconds(tick) for _ in range(40)]


def bursts() -> Iterator[Result]:
    for side, count in (256, 2000), (1024, 500):
        # Each run does the same work on the same tick, so a median by tick leaves out the noise.
        runs = [burst(side, count) for _ in range(5)]
        ticks = [statistics.median(each) for each in zip(*runs, strict=True)]
        work, later = f"{count:,} far orders on a {side:,} map", statistics.median(ticks[-40:])
        yield Result(
            f"{work}: ticks until all move", len(ticks) - 40, "allowed", 30, at_most=1, unit=""
        )
        yield Result(f"{work}: the worst tick", max(ticks), "the later median", later, at_most=3)


def previews() -> Iterator[Result]:
    blocked, random = buildings(256), np.random.default_rng(2)
    starts, goals = random.choice((np.argwhere(~blocked)[:, ::-1] + 0.5) * CELL, (2, 200))
    with fresh_world():
        em.set_map(em.GridMap(blocked, CELL))
        em.move(units := walkers(starts), goals)
        for _ in range(30):
            tick()
        ours, peer = race(lambda: seconds(lambda: list(map(em.eta, units))), lambda: seconds(tick))
    yield Result("`eta` of 200 units on a 256 map", ours, "their tick", peer)


def measure() -> Iterator[Result]:
    for part in (setting, hitches, bursts, previews):
        yield from part()


if __name__ == "__main__":
    report(measure())
