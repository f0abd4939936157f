"""Queries, rays, a game's own steering, riders and facings."""

from collections.abc import Iterator

import esper
import numpy as np
from harness import DT, Result, race, report, seconds
from scipy.spatial import cKDTree

import ecs_movement as em
from ecs_movement.testing import fresh_world


class Enemy:
    pass


def scatter(count, side, *extra, seed=0):
    points, speed = np.random.default_rng(seed).uniform(0, side, (count, 2)).tolist(), em.Speed(50)
    return [esper.create_entity(em.Position(*at), em.Heading(0), speed, *extra) for at in points]


def ticker(before=lambda: None):
    """Times ticks of the current world."""
    world = esper.current_world

    def tick():
        esper.switch_world(world)
        return seconds(lambda: (before(), esper.process(DT)))

    return tick


def targeting() -> Iterator[Result]:
    with fresh_world():
        enemies = scatter(4000, 3000, Enemy(), em.MoveTarget(1e6, 1e6))
        scatter(1000, 3000, seed=1)
        towers = np.random.default_rng(2).uniform(0, 3000, (300, 2))

        def after_a_tick(query):
            def lap():
                for _ in range(5):
                    esper.delete_entity(enemies.pop(0))
                enemies.extend(scatter(5, 3000, Enemy(), seed=enemies[-1]))
                esper.process(DT)
                return seconds(query)

            return lap

        ours, peer = race(
            after_a_tick(lambda: em.nearest(towers, having=Enemy)),
            after_a_tick(lambda: cKDTree(em.positions(enemies)).query(towers)),
            rounds=101,
        )
        yield Result("`nearest` for 300 among 4,000, with spawns", ours, "`cKDTree`", peer, 5)

        def calls(function, *arguments):
            def many():
                for _ in range(2000):
                    function(*arguments)

            return lambda: seconds(many) / 2000

        ours, peer = race(
            calls(em.within, (1500.0, 1500.0), 60.0),
            calls(esper.component_for_entity, enemies[0], Enemy),
        )
        yield Result("One `within`, among 5,000", ours, "`component_for_entity`", peer, at_most=40)


def rays() -> Iterator[Result]:
    import arcade

    random = np.random.default_rng(0)
    blocked, walls = random.random((64, 64)) < 0.05, arcade.SpriteList(True, lazy=True)
    for row, column in np.argwhere(blocked).tolist():
        walls.append(arcade.SpriteSolidColor(32, 32, 32 * column + 16, 32 * row + 16))
    starts = random.uniform(300, 1748, (1000, 2))
    ends = starts + random.uniform(-300, 300, (1000, 2))
    pairs = list(zip(map(tuple, starts.tolist()), map(tuple, ends.tolist()), strict=True))
    with fresh_world():
        em.set_map(em.GridMap(blocked, 32))
        ours, peer = race(
            lambda: seconds(lambda: em.raycast(starts, ends)),
            lambda: seconds(lambda: [arcade.has_line_of_sight(*pair, walls) for pair in pairs]),
            rounds=3,
        )
    yield Result("1,000 rays on a tile map", ours, "arcade's `has_line_of_sight`", peer, 100)


def alignment() -> Iterator[Result]:
    with fresh_world():
        scatter(1000, 1500, em.Flock(separation=0, cohesion=0))
        built_in = ticker()
        with fresh_world():
            flock = np.array(scatter(1000, 1500))

            def align():
                pairs = em.neighbours(flock, 100)
                asked, flows = np.searchsorted(flock, pairs[:, 0]), em.velocities(pairs[:, 1])
                sums = [np.bincount(asked, flow, len(flock)) for flow in flows.T]
                counts = np.bincount(asked, minlength=len(flock)).clip(1)
                em.steer(flock, np.column_stack(sums) / counts[:, None] + (5, 0))

            ours, peer = race(ticker(align), built_in, rounds=61)
    yield Result("1,000 align by `neighbours` and `steer`", ours, "`Flock`", peer, at_most=10)


def poses() -> Iterator[Result]:
    far = em.MoveTarget(1e6, 2e6)

    def riders():
        for parent in scatter(1000, 3000, far):
            scatter(9, 3000, em.Attached(parent, (5, 3), angle=1))

    builders = {
        "attached, nine to a mover": riders,
        "moving, and facing ahead": lambda: scatter(10_000, 3000, far, em.Facing.ahead(rate=3)),
        "moving, and facing a point": lambda: scatter(
            10_000, 3000, far, em.Facing.towards((0, 0), rate=3)
        ),
    }
    for name, build in builders.items():
        with fresh_world():
            scatter(10_000, 3000, far)
            plain = ticker()
            with fresh_world():
                build()
                ours, peer = race(ticker(), plain, rounds=201)
        yield Result(f"10,000 units, {name}", ours, "plain movers", peer, at_most=2)


def measure() -> Iterator[Result]:
    for part in (targeting, rays, alignment, poses):
        yield from part()


if __name__ == "__main__":
    report(measure())
