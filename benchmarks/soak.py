"""100,000 ticks of a world with every feature, in which units never stop coming and going."""

import os
import random
import statistics
from pathlib import Path

import esper
import numpy as np
from harness import DT, Result, report, seconds

import ecs_movement as em
from ecs_movement.testing import fresh_world

TICKS, POPULATION, SIDE = 100_000, 400, 1280


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def newcomer(rng, units):
    def anywhere():
        return rng.uniform(0, SIDE), rng.uniform(0, SIDE)

    def unit(*extra):
        limit = rng.choice([[], [em.TurnRate(4)], [em.TurnRadius(12)]])
        return esper.create_entity(
            em.Position(*anywhere()), em.Heading(), em.Speed(90), *limit, *extra
        )

    kind = rng.randrange(6) if units else 0
    if kind == 0:
        return unit(em.Body(4), em.MoveTarget(*anywhere()))
    if kind == 1:
        return unit(em.Route([anywhere() for _ in range(rng.randint(2, 6))], repeat="loop"))
    if kind == 2:
        return unit(em.MoveTarget.following(rng.choice(units), lead=True))
    if kind == 3:
        return unit(em.Flock(), em.Wander(), em.Flee(rng.choice(units)))
    if kind == 4:
        return unit(em.TurnRadius(40), em.MoveTarget(*anywhere()), em.AttackRun(80))
    recruit = unit()
    mates = rng.sample(units, min(3, len(units)))
    em.move(em.create_formation([recruit, *mates], em.Wedge(15), temporary=True), anywhere())
    return recruit


def measure():
    rng, units, times, memory = random.Random(1), [], [], []
    with fresh_world():
        em.compile_all()
        grid = em.GridMap(np.random.default_rng(1).random((64, 64)) < 0.08, SIDE / 64)
        em.set_map(grid)
        for tick in range(TICKS):
            while len(units) < POPULATION:
                units.append(newcomer(rng, units))
            esper.delete_entity(units.pop(rng.randrange(POPULATION)))
            if tick % 200 == 0:
                grid.set_blocked(rng.randrange(64), rng.randrange(64), rng.random() < 0.08)
            times.append(seconds(lambda: esper.process(DT)))
            if len(times) == TICKS // 10:
                memory.append((statistics.median(times), resident_mib()))
                times.clear()
    (early_time, early_memory), (late_time, late_memory) = memory[1], memory[-1]
    work, early = "The last tenth of a 100,000-tick soak", "the second tenth"
    yield Result(f"{work}: tick", late_time, early, early_time, at_most=1.2)
    yield Result(f"{work}: memory", late_memory, early, early_memory, at_most=1.05, unit="MiB")


if __name__ == "__main__":
    report(measure())
