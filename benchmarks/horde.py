"""A horde that chases a hero on a map, beside RVO2's `do_step` alone on the same positions."""

from collections.abc import Iterator

import esper
import numpy as np
from crowd import RADIUS, SPEED, Peer
from harness import DT, Result, race, report, seconds
from maps import buildings

import ecs_movement as em
from ecs_movement.testing import fresh_world

CELL = 32


def chasers(count=10_000, side=256):
    """They start all over the map, and have had five seconds to close in. Returns the hero too."""
    blocked, random = buildings(side), np.random.default_rng(1)
    em.set_map(em.GridMap(blocked, CELL))
    free = (np.argwhere(~blocked)[:, ::-1] + 0.5) * CELL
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


def measure() -> Iterator[Result]:
    with fresh_world():
        horde, hero = chasers()
        peer = Peer(em.positions(horde), em.positions(hero).repeat(len(horde), axis=0))

        def peer_step():
            for agent, at in enumerate(em.positions(horde).tolist()):
                peer.simulator.set_agent_position(agent, tuple(at))
            return peer.tick()

        def our_ticks():
            return np.mean([seconds(lambda: esper.process(DT)) for _ in range(5)])

        ours, theirs = race(our_ticks, peer_step, rounds=40)
    yield Result("10,000 chase a hero on a map", ours, "RVO2 `do_step`", theirs, at_least=6)


if __name__ == "__main__":
    report(measure())
