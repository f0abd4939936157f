"""Flow fields beside tcod's, and the longest frame after a burst of orders on a large map."""

import statistics
from collections.abc import Iterator
from functools import partial

import esper
import numpy as np
import tcod.path
from harness import DT, Result, race, report, seconds

import ecs_movement as em
from ecs_movement.testing import fresh_world

SIDE, CELL = 1024, 16


def buildings() -> np.ndarray:
    """Blocks of up to 24 cells a side, over about a fifth of the map."""
    random, blocked = np.random.default_rng(1), np.zeros((SIDE, SIDE), bool)
    for row, column in random.integers(8, SIDE - 32, (1400, 2)):
        blocked[row : row + random.integers(2, 25), column : column + random.integers(2, 25)] = True
    return blocked


def our_field(blocked: np.ndarray) -> float:
    """Every tick until the order fails. A sealed-in unit makes the search cover the whole map."""
    with fresh_world():
        em.set_map(em.GridMap(blocked, CELL))
        goal = em.MoveTarget(*[(SIDE - 0.5) * CELL] * 2)
        esper.create_entity(em.Position(CELL / 2, CELL / 2), em.Speed(1e3), em.Body(5), goal)
        total = 0.0
        while not len(em.events(em.FAILED)):
            total += seconds(partial(esper.process, DT))
        return total


def tcod_field(blocked: np.ndarray) -> float:
    cost, distance = (~blocked).astype(np.int8), tcod.path.maxarray(blocked.shape, np.int32)
    distance[-1, -1] = 0
    return seconds(lambda: tcod.path.dijkstra2d(distance, cost, 29, 41, out=distance))


def burst(blocked: np.ndarray) -> list[float]:
    """The ticks from 500 different orders until every unit has set off."""
    random, free = np.random.default_rng(2), np.argwhere(~blocked)[:, ::-1]
    starts, goals = (free[random.choice(len(free), (2, 500), replace=False)] + 0.5) * CELL
    with fresh_world():
        em.set_map(em.GridMap(blocked, CELL))
        units = [esper.create_entity(em.Position(*at), em.Speed(100), em.Body(5)) for at in starts]
        esper.process(DT)
        em.move(units, goals)
        ticks = []
        while (em.positions(units) == starts).all(axis=1).any():
            ticks.append(seconds(partial(esper.process, DT)))
        return ticks


def measure() -> Iterator[Result]:
    for name, blocked in ("open", np.zeros((SIDE, SIDE), bool)), ("with walls", buildings()):
        blocked[1, :2] = blocked[:2, 1] = True
        ours, peer = race(partial(our_field, blocked), partial(tcod_field, blocked), rounds=7)
        yield Result(f"One flow field, 1,024 x 1,024, {name}", ours, "tcod", peer, at_least=2)

    # Each run does the same work on the same tick, so a median by tick leaves out the noise.
    runs = [burst(buildings()) for _ in range(3)]
    ticks = [statistics.median(each) for each in zip(*runs, strict=True)]
    work = "500 different orders on that map"
    yield Result(f"{work}: the worst tick", max(ticks), "a frame at 60 Hz", DT, at_most=0.5)
    yield Result(f"{work}: ticks until all are moving", len(ticks), "orders", 500, unit="")


if __name__ == "__main__":
    report(measure())
