"""The showcase scene: its whole tick beside RVO2's avoidance alone, and its worst tick."""

import statistics
from collections.abc import Iterator

import esper
import numpy as np
import pyrvo
from harness import DT, Result, race, report, seconds

import ecs_movement as em
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scene import Gesture
from ecs_movement_demos.scenes.rts import Rts

NEIGHBOURS, HORIZON = 10, 0.75  # As in the crowd benchmark.


def tick() -> float:
    return seconds(lambda: esper.process(DT))


def beside_rvo2() -> Result:
    """Both go on from the same state: RVO2's agents are put back on our units before each step."""
    with Playback(Rts) as playback:
        playback.run(10)
        troops = playback.scene.troop_of
        peer = pyrvo.RVOSimulator()
        peer.set_time_step(DT)
        for troop in troops.values():
            reach = 2 * troop.radius + HORIZON * troop.speed
            peer.add_agent((0, 0), reach, NEIGHBOURS, HORIZON, HORIZON, troop.radius, troop.speed)
        # RVO2 has no layers, so its aircraft are set aside, where they meet only each other.
        aloft = np.array([(0, 5000 * troop.flying) for troop in troops.values()])

        def peer_step() -> float:
            points = em.positions(troops) + aloft
            states = zip(points.tolist(), em.velocities(troops).tolist(), strict=True)
            for agent, (position, velocity) in enumerate(states):
                peer.set_agent_position(agent, position)
                peer.set_agent_velocity(agent, velocity)
                peer.set_agent_pref_velocity(agent, velocity)
            return seconds(peer.do_step)

        ours, theirs = race(tick, peer_step, rounds=200)
    return Result("A tick of rts, 2,000 units", ours, "RVO2 `do_step`", theirs, at_least=2.5)


def order_everyone() -> list[float]:
    """The time to give the order, then that of each tick for five seconds."""
    with Playback(Rts) as playback:
        playback.run(2)
        playback.scene.attend()
        playback.scene.on_key("A")
        esper.process(DT)
        click = Gesture((900, 0), (900, 0), "right")
        return [seconds(lambda: playback.scene.on_release(click)), *(tick() for _ in range(300))]


def measure() -> Iterator[Result]:
    yield beside_rvo2()
    # Runs are identical, so the least of each tick's times is its cost without the machine's noise.
    order, *ticks = np.min([order_everyone() for _ in range(3)], axis=0).tolist()
    median = statistics.median(ticks)
    yield Result("Its worst tick, all ordered at once", max(ticks), "median", median, at_most=5)
    yield Result("The scene's own code for that order", order, "median tick", median)


if __name__ == "__main__":
    report(measure())
