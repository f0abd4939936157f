"""Saving and loading, beside creating the same units."""

import io

import esper
from harness import DT, Result, race, report, seconds
from worlds import populate, worlds

import ecs_movement as em

COUNT = 100_000


def measure():
    with worlds(1) as (name,):
        populate(name, em, "seek", COUNT)
        saved = io.BytesIO()
        em.save(saved)

        def create():
            with worlds(1) as (other,):
                return seconds(lambda: populate(other, em, "seek", COUNT))

        def save():
            esper.switch_world(name)
            return seconds(lambda: em.save(io.BytesIO()))

        def load():
            with worlds(1) as (other,):
                populate(other, em, "seek", 0)
                return seconds(lambda: (em.load(io.BytesIO(saved.getvalue())), esper.process(DT)))

        creating, saving, loading = race(create, save, load, rounds=3)
    yield Result("Saving 100,000 units", saving, "creating them", creating, at_most=2)
    yield Result("Loading 100,000 units", loading, "creating them", creating, at_most=2)


if __name__ == "__main__":
    report(measure())
