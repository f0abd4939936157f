"""Marching beside lone units, and slot assignment beside scipy's exact solver."""

import math
from collections.abc import Callable, Iterator

import esper
import numpy as np
from harness import DT, Result, race, report, seconds
from scipy.optimize import linear_sum_assignment

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

SPACING = 10.0


def measure() -> Iterator[Result]:
    yield marching()
    for count, spread in ((400, 1.0), (400, 5.0), (2_000, 1.0), (2_000, 5.0)):
        yield from assigning(count, spread)


def soldier(x: float, y: float) -> int:
    return esper.create_entity(em.Position(x, y), em.Heading(0), em.Speed(100))


def marching(formations: int = 10_000, size: int = 10) -> Result:
    """Both worlds hold the same units, bound for the same far points."""
    random = np.random.default_rng(1)
    centres = random.uniform(-1e4, 1e4, (formations, 2))
    bearings = random.uniform(-1, 1, formations)
    goals = centres + 1e6 * np.column_stack([np.cos(bearings), np.sin(bearings)])
    shape = em.Box(SPACING)

    def squads() -> list[list[int]]:
        return [[soldier(*point) for point in centre + shape.offsets(size)] for centre in centres]

    def ticks_of(world: str) -> Callable[[], float]:
        def tick() -> float:
            esper.switch_world(world)
            esper.process(DT)  # Brings this world back into the caches.
            return seconds(lambda: run(10 * DT)) / 10

        return tick

    with fresh_world() as alone:
        em.move(np.ravel(squads()), np.repeat(goals, size, axis=0))
        with fresh_world() as formed:
            em.move([em.create_formation(squad, shape) for squad in squads()], goals)
            run(2)
            ours, peer = race(ticks_of(formed), ticks_of(alone))
    work = f"{formations:,} marching formations of {size}"
    return Result(work, ours, f"{formations * size:,} lone units", peer, at_most=4)


def assigning(count: int, spread: float) -> Iterator[Result]:
    """Members lie scattered over `spread` times the width of the Box that they will form.

    Our time is that of a whole tick after the shape is written. scipy's is for the solve alone.
    """
    shape, half = em.Box(SPACING), 0.5 * spread * SPACING * math.sqrt(count)
    points = np.random.default_rng(count).uniform(-half, half, (count, 2))
    with fresh_world():
        members = [soldier(*point) for point in points]
        formation = esper.component_for_entity(em.create_formation(members, shape), em.Formation)

        def reassign() -> float:
            formation.shape = shape
            return seconds(lambda: esper.process(0))

        slots = points.mean(axis=0) + shape.offsets(count)
        costs = ((points[:, None] - slots) ** 2).sum(axis=2)
        rounds = 9 if count <= 400 else 3
        ours, peer = race(
            reassign, lambda: seconds(lambda: linear_sum_assignment(costs)), rounds=rounds
        )
        cost = float(((em.positions(formation.members) - slots) ** 2).sum())
    least = float(costs[linear_sum_assignment(costs)].sum())
    work = f"Assigning {count:,} members, scattered over {spread:g}x the width"
    if count <= 400:
        yield Result(work, ours, "scipy", peer, at_most=4)
    else:
        yield Result(work, ours, "scipy", peer, at_least=10)
    allowed = 1 + 1e-9 if count <= 400 else 1.1
    yield Result(f"{work}: total cost", cost, "the least", least, at_most=allowed, unit="")


if __name__ == "__main__":
    report(measure())
