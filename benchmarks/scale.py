"""Ten times the units, the cells and the zones."""

import math
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import esper
import numpy as np
from harness import DT, Result, race, report, seconds
from maps import CELL, buildings, walkers
from worlds import populate, ticker, worlds

import ecs_movement as em
from ecs_movement.testing import fresh_world

PEAK_MEMORY = """
import resource, plain, scale, worlds, ecs_movement as em
worlds.populate("warm", em, "seek", 1), scale.crossing(40)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{}
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""
SIDES = 2024, 640


def peak(statement):
    command = [sys.executable, "-c", PEAK_MEMORY.format(statement)]
    return float(subprocess.check_output(command, cwd=Path(__file__).parent))


def crossing(side):
    """Seconds to set a map, and to send one body from corner to corner."""
    grid = em.GridMap(buildings(max(side, 48)), CELL)
    with fresh_world():
        em.move(walkers(np.full((1, 2), 8.0)), (side * CELL - 8,) * 2)
        return seconds(lambda: (em.set_map(grid), esper.process(DT)))


def among_zones(name, count):
    """As many walkers as zones, at one density. Returns the megabytes that they hold."""
    random, side = np.random.default_rng(1), 100 * math.sqrt(count)
    zones = em.Zone.circle(25), em.Zone.rectangle(60, 30)
    tracemalloc.start()
    populate(name, em, "linear", 0)
    for place, row in enumerate(random.uniform(0, side, (count, 6)).tolist()):
        esper.create_entity(em.Position(*row[:2]), zones[place % 2])
        esper.create_entity(em.Position(*row[2:4]), em.Speed(100), em.MoveTarget(*row[4:]))
    esper.process(DT)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / 1e6


def zones():
    with worlds(2) as (large, small):
        held, held_by_tenth = among_zones(large, 10_000), among_zones(small, 1_000)
        ours, tenth = race(ticker(large), ticker(small))
    work = "10,000 zones and as many units"
    yield Result(f"{work}, a tick", ours, "1,000", tenth, at_most=12)
    yield Result(f"{work}, memory", held, "1,000", held_by_tenth, at_most=12, unit="MB")


def measure():
    # First, as a child's peak starts from its parent's.
    ours, theirs, tenth = (
        peak(f"worlds.populate('measured', {library}, 'seek', {count})")
        for library, count in (("em", 10**6), ("plain", 10**6), ("em", 10**5))
    )
    large, small = (peak(f"scale.crossing({side})") for side in SIDES)
    work = "1,000,000 units, peak memory"
    yield Result(work, ours, "plain esper", theirs, at_most=2.5, unit="MiB")
    yield Result(work, ours, "100,000", tenth, at_most=12, unit="MiB")
    work = "A map of 2,024 cells a side"
    yield Result(f"{work}, peak memory", large, "640", small, at_most=12, unit="MiB")
    large, small = race(*(partial(crossing, side) for side in SIDES), rounds=5)
    yield Result(f"{work}, set and crossed", large, "640", small, at_most=12)

    with worlds(2) as (large, small):
        populate(large, em, "seek", 1_000_000)
        populate(small, em, "seek", 100_000)
        ours, tenth = race(ticker(large), ticker(small))
    yield Result("1,000,000 units, seek", ours, "100,000", tenth, at_most=12)
    yield from zones()


if __name__ == "__main__":
    report(measure())
