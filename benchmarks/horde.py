"""A horde that chases a hero on a map, beside RVO2's `do_step` alone on the same positions."""

from collections.abc import Iterator

import esper
import numpy as np
from crowd import RADIUS, SPEED, Peer
from harness import DT, Result, race, report, seconds
from villages import buildings, plots

import ecs_movement as em
from ecs_movement.testing import fresh_world

CELL = 32


def as_shapes(side):
    """The same buildings as Obstacles, each turned its own way."""
    em.set_map(em.GridMap(np.zeros((side, side), bool), CELL))
    for number, (row, column, height, width) in enumerate(plots(side)):
        at = em.Position((column + width / 2) * CELL, (row + height / 2) * CELL)
        esper.create_entity(
            at, em.Heading(number), em.Obstacle.rectangle(width * CELL, height * CELL)
        )


def chasers(count=10_000, side=256, shapes=False):
    """They start all over the map, and have had five seconds to close in. Returns the hero too."""
    blocked, random = buildings(side), np.random.default_rng(1)
    as_shapes(side) if shapes else em.set_map(em.GridMap(blocked, CELL))
    free = (np.argwhere(~blocked | shapes)[:, ::-1] + 0.5) * CELL
    free = free[em.reachable(free, free, body=em.Body(RADIUS))]
    corners = side * CELL * np.array([(0.4, 0.4), (0.6, 0.4), (0.6, 0.6), (0.4, 0.6)])
    speed, body = em.Speed(SPEED), em.Body(RADIUS)
    lap = em.nearest_free(corners, body=body)
    hero = esper.create_entity(
        em.Position(*lap[-1]), em.Speed(1.5 * SPEED), em.Body(RADIUS, weight=50)
    )
    esper.add_component(hero, em.Route(lap, repeat="loop", radius=2 * RADIUS))
    chase = em.MoveTarget.following(hero, stay=True)
    horde = [
        esper.create_entity(em.Position(*at), speed, body, chase)
        for at in free[random.choice(len(free), count, replace=False)].tolist()
    ]
    for _ in range(300):
        esper.process(DT)
    return horde, hero


def ticks(world=None) -> float:
    if world:
        esper.switch_world(world)
    return np.mean([seconds(lambda: esper.process(DT)) for _ in range(5)])


def among_shapes() -> Result:
    with fresh_world() as cells:
        chasers()
        with fresh_world() as shapes:
            chasers(shapes=True)
            ours, peer = race(lambda: ticks(shapes), lambda: ticks(cells), rounds=40)
    return Result("The same among turned shapes", ours, "among cells", peer, at_most=1.3)


def measure() -> Iterator[Result]:
    with fresh_world():
        horde, hero = chasers()
        peer = Peer(em.positions(horde), em.positions(hero).repeat(len(horde), axis=0))

        def peer_step():
            for agent, at in enumerate(em.positions(horde).tolist()):
                peer.simulator.set_agent_position(agent, tuple(at))
            return peer.tick()

        ours, theirs = race(ticks, peer_step, rounds=40)
    yield Result("10,000 chase a hero on a map", ours, "RVO2 `do_step`", theirs, at_least=6)
    yield among_shapes()


if __name__ == "__main__":
    report(measure())
