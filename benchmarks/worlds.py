"""Populated worlds that can be timed in turn."""

import itertools
import random
import statistics
from contextlib import contextmanager

import esper
import plain
from harness import DT, seconds

import ecs_movement as em
from ecs_movement.testing import fresh_world

_names = itertools.count()


@contextmanager
def worlds(count):
    """Names for `count` worlds, which are deleted afterwards."""
    names = [f"benchmark {next(_names)}" for _ in range(count)]
    with fresh_world(systems=False):
        yield names
        esper.switch_world("default")
        for name in names:
            esper.delete_world(name)


def far_point(rng):
    return rng.uniform(-50_000, 50_000), rng.uniform(-50_000, 50_000)


def new_unit(library, mover, rng, order=None):
    """The same unit from `ecs_movement` or from `plain`."""
    parts = [library.Position(*far_point(rng)), library.Speed(100.0)]
    if mover != "linear":
        limit = library.TurnRate(2.0) if mover == "seek" else library.TurnRadius(50.0)
        parts += [library.Heading(rng.uniform(-3, 3)), limit]
    return esper.create_entity(*parts, order or library.MoveTarget(*far_point(rng)))


def populate(name, library, mover, count):
    """Make `name` the current world and fill it. Returns the units."""
    esper.switch_world(name)
    if library is em:
        em.add_systems()
    else:
        esper.add_processor(plain.SYSTEMS[mover]())
    rng = random.Random(1)
    units = [new_unit(library, mover, rng) for _ in range(count)]
    esper.process(DT)
    return units


def ticker(name, ticks=6):
    """An entrant for `race`: the median of a few ticks of one world."""

    def lap():
        esper.switch_world(name)
        return statistics.median(seconds(lambda: esper.process(DT)) for _ in range(ticks))

    return lap
