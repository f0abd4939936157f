"""Routes and flocks."""

import math
import random

import esper
from harness import DT, Result, race, report
from worlds import new_unit, populate, ticker, worlds
from yuka import yuka_tick

import ecs_movement as em

FLOCK_RADIUS = 60
AREA_EACH = 40**2  # About seven neighbours.


def populate_flock(name, count, area_each=AREA_EACH):
    populate(name, em, "linear", 0)
    rng, side, flock = random.Random(1), math.sqrt(count * area_each), em.Flock(radius=FLOCK_RADIUS)
    for _ in range(count):
        position = em.Position(rng.uniform(0, side), rng.uniform(0, side))
        esper.create_entity(position, em.Heading(rng.uniform(-3, 3)), em.Speed(100), flock)
    esper.process(DT)


def populate_routes(name, mover, count):
    """Patrols with legs of a few seconds, so that hundreds of waypoints pass on every tick."""
    populate(name, em, mover, 0)
    rng = random.Random(1)
    for _ in range(count):
        position = esper.component_for_entity(unit := new_unit(em, mover, rng), em.Position)
        around = [(rng.uniform(-500, 500), rng.uniform(-500, 500)) for _ in range(4)]
        points = [(position.x + x, position.y + y) for x, y in around]
        esper.add_component(unit, em.Route(points, repeat="loop"))
    esper.process(DT)


def measure():
    with worlds(2) as (small, large):
        populate_flock(small, 10_000)
        populate_flock(large, 100_000)
        ours, tenfold = race(ticker(small, 3), ticker(large, 3), rounds=8)
    yuka = yuka_tick("flock", 10_000, math.sqrt(10_000 * AREA_EACH), FLOCK_RADIUS)
    yield Result("10,000 flocking units", ours, "Yuka", yuka, at_least=10)
    yield Result("100,000 flocking, at that density", tenfold, "10,000", ours, at_most=12)

    with worlds(3) as (even, outlier, pile):
        for name in (even, outlier):
            populate_flock(name, 10_000)
        esper.create_entity(em.Position(1e9, 1e9), em.Speed(100), em.Flock(radius=FLOCK_RADIUS))
        populate_flock(pile, 10_000, area_each=0)
        ours, stretched, piled = race(
            *(ticker(each, 1) for each in (even, outlier, pile)), rounds=5
        )
    yield Result("10,000 flocking, with one at 1e9", stretched, "without it", ours)
    yield Result("10,000 flocking, from one point", piled, "spread out", ours)

    for mover in ("linear", "seek", "turning"):
        with worlds(2) as (routes, targets):
            populate_routes(routes, mover, 100_000)
            populate(targets, em, mover, 100_000)
            ours, plain = race(ticker(routes, 20), ticker(targets, 20))
        yield Result(f"100,000 units on routes, {mover}", ours, "plain targets", plain, at_most=2)


if __name__ == "__main__":
    report(measure())
