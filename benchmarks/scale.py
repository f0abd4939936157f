"""A million units."""

import subprocess
import sys
from pathlib import Path

from harness import Result, race, report
from worlds import populate, ticker, worlds

import ecs_movement as em

PEAK_MEMORY = """
import resource, plain, worlds, ecs_movement as em
worlds.populate("warm", {library}, "seek", 1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
worlds.populate("measured", {library}, "seek", 1_000_000)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""


def python(program):
    return subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent)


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


if __name__ == "__main__":
    report(measure())
