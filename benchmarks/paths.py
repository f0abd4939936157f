"""find_path beside pyastar2d: python benchmarks/paths.py [FOLDER of Moving AI scenarios]"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyastar2d
from harness import Result, report, seconds
from traffic.levels import Level, read_moving_ai

import ecs_movement as em
from ecs_movement.testing import fresh_world


def scenarios(folder: Path):
    """Each map's name, its walls, and rows of start, goal and optimum. Points are (x, y) cells."""
    for file in sorted(folder.glob("*.map")):
        lines = Path(f"{file}.scen").read_text().splitlines()[1:]
        yield (
            file.stem,
            read_moving_ai(file)[::-1],
            np.array([line.split()[4:] for line in lines if line], float),
        )


def generated():
    from villages import buildings

    blocked, random = buildings(512), np.random.default_rng(0)
    level, trips = Level(blocked), []
    for start in random.choice(level.centres, 20):
        distances = level.distances(start)
        for goal in random.choice(np.flatnonzero(distances), 10):
            trips.append([*start - 0.5, *level.centres[goal] - 0.5, distances[goal]])
    yield "a generated 512 map", blocked, np.array(trips)


def measure(levels=None) -> Iterator[Result]:
    for name, blocked, trips in levels or generated():
        weights = np.where(blocked, np.inf, 1).astype(np.float32)
        ours, peer, ratios = 0.0, 0.0, []
        with fresh_world():
            em.set_map(em.GridMap(blocked, 1))
            em.find_path(trips[-1, :2] + 0.5, trips[-1, 2:4] + 0.5)
            for place, (x, y, to_x, to_y, optimum) in enumerate(trips.tolist()):
                ends = (x + 0.5, y + 0.5), (to_x + 0.5, to_y + 0.5)
                if place % (1 + len(trips) // 500) == 0:  # The peer is slow on large maps.
                    cells = (int(y), int(x)), (int(to_y), int(to_x))
                    ours += seconds(lambda ends=ends: em.find_path(*ends))
                    peer += seconds(
                        lambda w=weights, at=cells: pyastar2d.astar_path(
                            w, *at, allow_diagonal=True
                        )
                    )
                if optimum:
                    ratios.append(np.hypot(*np.diff(em.find_path(*ends), axis=0).T).sum() / optimum)
        yield Result(
            f"`find_path` on {name}", ours, "pyastar2d", peer, 10 if len(blocked) >= 512 else 1
        )
        yield Result(
            "Its length, on average", np.mean(ratios), "the optimum", 1, at_most=0.98, unit=""
        )
        yield Result("Its length, at worst", max(ratios), "the optimum", 1, at_most=1.05, unit="")


if __name__ == "__main__":
    report(measure(scenarios(Path(sys.argv[1])) if sys.argv[1:] else None))
