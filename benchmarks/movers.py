"""The three movers beside plain esper and Yuka: large and small."""

import random
import timeit
from functools import partial

import esper
import numpy as np
import plain
from harness import DT, Result, race, report, seconds
from worlds import far_point, populate, ticker, worlds
from yuka import yuka_tick

import ecs_movement as em

MANY = 100_000


def beside_plain(mover, count, ticks):
    with worlds(2) as (ours, theirs):
        populate(ours, em, mover, count)
        populate(theirs, plain, mover, count)
        return race(ticker(ours, ticks), ticker(theirs, ticks))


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


def seeking():
    ours, theirs = beside_plain("seek", MANY, 6)
    yield Result("100,000 units, seek", ours, "plain esper", theirs, at_least=120)
    return ours


def measure():
    ours = yield from seeking()
    yield Result("100,000 units, seek", ours, "Yuka", yuka_tick("seek", MANY, 100_000), at_least=60)
    for mover in ("linear", "turning"):
        ours, theirs = beside_plain(mover, MANY, 6)
        yield Result(f"100,000 units, {mover}", ours, "plain esper", theirs, at_least=30)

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
