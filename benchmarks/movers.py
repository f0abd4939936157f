"""The three movers beside plain esper and Yuka: large, small, and under churn."""

import random
import statistics
import timeit
from functools import partial

import esper
import numpy as np
import plain
from harness import DT, Result, race, report, seconds
from worlds import far_point, new_unit, populate, ticker, worlds
from yuka import yuka_tick

import ecs_movement as em

MANY = 100_000


def beside_plain(mover, count, ticks):
    with worlds(2) as (ours, theirs):
        populate(ours, em, mover, count)
        populate(theirs, plain, mover, count)
        return race(ticker(ours, ticks), ticker(theirs, ticks))


def churn(library):
    """Median seconds of a quiet tick, of a tick after the changes, and of making the changes."""
    with worlds(1) as (name,):
        units, rng = populate(name, library, "seek", MANY), random.Random(2)
        making = []

        def change():
            for place in rng.sample(range(MANY), 100):
                esper.add_component(units[place - 1], library.MoveTarget(*far_point(rng)))
                esper.delete_entity(units[place])
                units[place] = new_unit(library, "seek", rng)

        def busy():
            making.append(seconds(change))
            return seconds(lambda: esper.process(DT))

        def lap():
            return statistics.median(busy() for _ in range(6))

        return *race(ticker(name), lap, rounds=15 if library is em else 2), statistics.median(
            making
        )


def creation(library):
    with worlds(1) as (name,):
        populate(name, library, "seek", 0)

        def create():
            for _ in range(10_000):
                parts = library.Position(1.0, 2.0), library.Heading(0.5), library.Speed(100.0)
                esper.create_entity(*parts, library.TurnRate(2.0), library.MoveTarget(9e3, 9e3))

        calls, first_tick = seconds(create), seconds(lambda: esper.process(DT))
        return calls, calls + first_tick - seconds(lambda: esper.process(DT))


def reordering():
    """Seconds a unit: to move 10,000 that have orders, and to swap plain esper's component."""
    with worlds(2) as names:
        laps = []
        for name, library in zip(names, (em, plain), strict=True):
            units, rng = populate(name, library, "seek", 10_000), random.Random(2)
            points = np.array([far_point(rng) for _ in units])

            def by_hand(units=units, points=points):
                for unit, (x, y) in zip(units, points.tolist(), strict=True):
                    esper.add_component(unit, plain.MoveTarget(x, y))

            work = partial(em.move, units, points) if library is em else by_hand
            laps.append(lambda name=name, work=work: esper.switch_world(name) or seconds(work))
        return [lap / 10_000 for lap in race(*laps)]


def reading():
    with worlds(1) as (name,):
        ours = esper.component_for_entity(populate(name, em, "seek", 1)[0], em.Position)
        timers = [
            timeit.Timer("for position in positions: position.x", globals={"positions": [p] * 1000})
            for p in (ours, plain.Position(1.0, 2.0))
        ]
        return race(*(lambda timer=timer: timer.timeit(100) / 1e5 for timer in timers))


def measure():
    for mover, aim in (("seek", 30), ("linear", 30), ("turning", 30)):
        ours, theirs = beside_plain(mover, MANY, 6)
        yield Result(f"100,000 units, {mover}", ours, "plain esper", theirs, at_least=aim)
        if mover == "seek":
            yuka = yuka_tick("seek", MANY, 100_000)
            yield Result("100,000 units, seek", ours, "Yuka", yuka, at_least=60)

    quiet, busy, making = churn(em)
    work = "The seek tick after 100 spawns, deletes and orders"
    yield Result(work, busy, "a quiet tick", quiet)
    yield Result(work, busy, "plain esper", churn(plain)[1], at_least=150)
    yield Result(
        "That tick, with the calls that made the changes", busy + making, "a quiet tick", quiet
    )

    ours, theirs = reordering()
    yield Result("`move` of 10,000 that have orders, each", ours, "plain esper", theirs, at_most=1)

    for mover in plain.SYSTEMS:
        ours, theirs = beside_plain(mover, 20, 101)
        yield Result(f"20 units, {mover}", ours, "plain esper", theirs, at_most=2)

    for part, work in enumerate(("Creating a unit", "The same, with its share of the next tick")):
        laps = (lambda lib=lib, part=part: creation(lib)[part] / 10_000 for lib in (em, plain))
        ours, theirs = race(*laps, rounds=7)
        yield Result(work, ours, "dataclasses", theirs, at_most=3)
    ours, theirs = reading()
    yield Result("Reading `position.x` in a loop", ours, "a dataclass", theirs, at_most=5)


if __name__ == "__main__":
    report(measure())
