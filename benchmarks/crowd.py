"""Crowds beside RVO2, with the same radius, speed, neighbour count, range and horizon."""

import math
from collections.abc import Iterator

import esper
import numpy as np
import pyrvo
from harness import DT, Result, race, report, seconds
from scipy.spatial import KDTree

import ecs_movement as em
from ecs_movement.testing import fresh_world

RADIUS, SPEED, NEIGHBOURS, HORIZON, RANGE = 10.0, 100.0, 10, 0.75, 180.0


class Ours:
    def __init__(self, starts, goals):
        self.world, speed, body = esper.current_world, em.Speed(SPEED), em.Body(RADIUS)
        self.bodies = [
            esper.create_entity(em.Position(*start), speed, body, em.MoveTarget(*goal))
            for start, goal in zip(starts.tolist(), goals.tolist(), strict=True)
        ]

    def tick(self):
        esper.switch_world(self.world)
        return seconds(lambda: esper.process(DT))

    def positions(self):
        return em.positions(self.bodies)


class Peer:
    """Only `do_step` is timed. Wishes get the slight noise that RVO2 needs to break symmetry."""

    def __init__(self, starts, goals, horizon=HORIZON):
        self.simulator = pyrvo.RVOSimulator(DT, RANGE, NEIGHBOURS, horizon, horizon, RADIUS, SPEED)
        self.goals, self.random = goals, np.random.default_rng(0)
        for start in starts.tolist():
            self.simulator.add_agent(tuple(start))

    def tick(self):
        ways = self.goals - self.positions()
        distances = np.linalg.norm(ways, axis=1, keepdims=True)
        wishes = ways * SPEED / np.maximum(distances, SPEED * DT)
        wishes += self.random.normal(0, 1e-3 * SPEED, wishes.shape) * (distances > RADIUS)
        for agent, wish in enumerate(wishes.tolist()):
            self.simulator.set_agent_pref_velocity(agent, tuple(wish))
        return seconds(self.simulator.do_step)

    def positions(self):
        points = map(self.simulator.get_agent_position, range(len(self.goals)))
        return np.array([(point.x, point.y) for point in points])


def square(count, spacing):
    side = math.ceil(math.sqrt(count))
    return (np.column_stack(np.divmod(np.arange(count), side)) - (side - 1) / 2) * spacing


def milling(count, spacing):
    """Bodies in no order, each bound for somewhere far off in a direction of its own."""
    random = np.random.default_rng(1)
    slack = (spacing - 2 * RADIUS) / 2
    starts = random.permutation(square(count, spacing)) + random.uniform(-slack, slack, (count, 2))
    angles = random.uniform(0, math.tau, count)
    return starts, starts + 5000 * np.column_stack([np.cos(angles), np.sin(angles)])


def warmed(crowd):
    for _ in range(60):
        crowd.tick()
    return crowd.tick


def worst_overlap(positions):
    return 100 * max(1 - KDTree(positions).query(positions, 2)[0][:, 1].min() / (2 * RADIUS), 0)


def swap(crowd, goals, limit=120):
    """Seconds until each has been within a radius of its goal, and the worst overlap in %."""
    there, worst = np.zeros(len(goals), bool), 0.0
    for tick in range(round(limit / DT)):
        crowd.tick()
        positions = crowd.positions()
        worst = max(worst, worst_overlap(positions))
        there |= np.linalg.norm(positions - goals, axis=1) <= RADIUS
        if there.all():
            return (tick + 1) * DT, worst
    return limit, worst


def last_movement(crowd, limit=40):
    last, before = 0.0, crowd.positions()
    for tick in range(round(limit / DT)):
        crowd.tick()
        after = crowd.positions()
        last, before = (tick + 1) * DT if (after != before).any() else last, after
    return last


def tick_times() -> Iterator[Result]:
    for name, spacing, aim in (("", 4 * RADIUS, 10), (" in a crush", 2.5 * RADIUS, 3)):
        with fresh_world():
            scene = milling(10_000, spacing)
            ours, peer = race(warmed(Ours(*scene)), warmed(Peer(*scene)), rounds=45)
        yield Result(f"10,000 bodies{name}", ours, "RVO2 `do_step`", peer, at_least=aim)
    for movers, work, aim in (0, "10,000 bodies at rest", 0.1), (10, "The same, but for 10", None):
        with fresh_world():
            busy = warmed(Ours(*milling(10_000, 4 * RADIUS)))
            with fresh_world():
                em.stop((crowd := Ours(*milling(10_000, 4 * RADIUS))).bodies[movers:])
                resting, busy = race(warmed(crowd), busy, rounds=45)
        yield Result(work, resting, "under way", busy, at_most=aim)
    with fresh_world():
        few = warmed(Ours(*milling(10_000, 4 * RADIUS)))
        with fresh_world():
            many, few = race(warmed(Ours(*milling(100_000, 4 * RADIUS))), few)
    yield Result("100,000 bodies", many, "10,000 at that density", few, at_most=12)


def circle_swap() -> Iterator[Result]:
    angles = np.arange(250) * math.tau / 250
    starts = 120 * RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    with fresh_world():
        time, overlap = swap(Ours(starts, -starts), -starts)
    # RVO2 gets whichever horizon suits it best.
    peer = min(swap(Peer(starts, -starts, horizon), -starts) for horizon in (HORIZON, 2.0))
    work = "250 bodies swap across a circle"
    yield Result(f"{work}: done after", time, "RVO2", peer[0], at_most=1, unit="game s")
    yield Result(f"{work}: worst overlap", overlap, "RVO2", peer[1], unit="%")
    yield Result(f"{work}: worst overlap", overlap, "the limit", 5, at_most=1, unit="%")


def packing() -> Iterator[Result]:
    starts, goals = square(200, 3 * RADIUS), np.tile([70 * RADIUS, 0], (200, 1))
    with fresh_world():
        ours = last_movement(Ours(starts, goals))
    work, peer = "200 bodies to one point: last movement", last_movement(Peer(starts, goals))
    yield Result(work, ours, "RVO2, watched for 40", peer, unit="game s")
    yield Result(work, ours, "the limit", 25, at_most=1, unit="game s")


def measure() -> Iterator[Result]:
    for part in (tick_times, circle_swap, packing):
        yield from part()


if __name__ == "__main__":
    report(measure())
