"""A million units, and the time from start to first tick."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Result, race, report, seconds
from worlds import populate, ticker, worlds

import ecs_movement as em

PEAK_MEMORY = """
import resource, plain, worlds, ecs_movement as em
worlds.populate("warm", {library}, "seek", 1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
worlds.populate("measured", {library}, "seek", 1_000_000)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""

FIRST_TICK = """
import esper, ecs_movement as em
em.add_systems()
{more}
esper.create_entity(em.Position(0, 0), em.Speed(100), em.MoveTarget(50, 0))
esper.process(1 / 60)
"""


def python(program, **environment):
    options = {"cwd": Path(__file__).parent, "env": os.environ | environment}
    return subprocess.check_output([sys.executable, "-c", program], **options)


def measure():
    # First, as a child's peak starts from its parent's.
    ours, theirs = (float(python(PEAK_MEMORY.format(library=name))) for name in ("em", "plain"))
    yield Result(
        "1,000,000 units, peak memory", ours, "plain esper", theirs, at_most=2.5, unit="MiB"
    )

    with worlds(2) as (large, small):
        populate(large, em, "seek", 1_000_000)
        populate(small, em, "seek", 100_000)
        ours, tenth = race(ticker(large), ticker(small))
    yield Result("1,000,000 units, seek", ours, "100,000", tenth, at_most=15)

    for more, work in (("", "Start to first tick"), ("em.compile_all()", "With `compile_all`")):
        with tempfile.TemporaryDirectory() as cache:

            def start(more=more, cache=cache):
                return seconds(lambda: python(FIRST_TICK.format(more=more), NUMBA_CACHE_DIR=cache))

            yield Result(f"{work}, the very first run", start(), "allowed", 30, at_most=1)
            yield Result(f"{work}, later runs", race(start, rounds=3)[0], "allowed", 2, at_most=1)


if __name__ == "__main__":
    report(measure())
