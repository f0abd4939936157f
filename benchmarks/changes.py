"""What it costs a tick to take in spawns, deletions and new orders."""

import random
from functools import partial

import esper
import plain
from harness import DT, Result, race, report, seconds
from worlds import far_point, new_unit, populate, worlds

import ecs_movement as em

EACH, AIM = 100, 2.5e-6


class Changing:
    """A world of seekers. Each method makes `EACH` changes."""

    def __init__(self, name, library, count):
        self.name, self.library, self.rng = name, library, random.Random(2)
        self.units = populate(name, library, "seek", count)

    def spawn(self):
        self.units += [new_unit(self.library, "seek", self.rng) for _ in range(EACH)]

    def delete(self):
        for _ in range(EACH):
            place = self.rng.randrange(len(self.units))
            esper.delete_entity(self.units[place])
            self.units[place] = self.units[-1]
            self.units.pop()

    def order(self):
        for unit in self.rng.sample(self.units, EACH):
            esper.add_component(unit, self.library.MoveTarget(*far_point(self.rng)))

    def time_after(self, changes, work):
        esper.switch_world(self.name)
        work()
        for change in changes:
            change(self)
        return seconds(work)


def tick():
    esper.process(DT)


def measure():
    spawn, delete, order = every = Changing.spawn, Changing.delete, Changing.order
    for count in 2_000, 100_000:
        with worlds(2) as names:
            ours, theirs = Changing(names[0], em, count), Changing(names[1], plain, count)
            laps = [
                partial(ours.time_after, each, tick) for each in ([], [spawn], [delete], [order])
            ]
            bare = partial(theirs.time_after, [delete, spawn], esper.clear_dead_entities)
            quiet, *each, mixed, bare = race(
                *laps, partial(ours.time_after, every, tick), bare, rounds=60
            )
        work, cost = f"Among {count:,} units, taking in", (mixed - quiet) / (3 * EACH)
        yield Result(f"{work} each of 300 mixed changes", cost, "allowed", AIM, at_most=1)
        for name, busy in zip(("a spawn", "a deletion", "an order"), each, strict=True):
            yield Result(
                f"{work} {name}", (busy - quiet) / EACH, "plain esper's deletion", bare / EACH
            )


if __name__ == "__main__":
    report(measure())
