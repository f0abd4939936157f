"""The worst frame beside the median: after a mass order, a building, and a feature's first use.

A frame is the game's call, and a tick. Runs are identical, so the least of each frame's times is
its cost without the machine's noise.
"""

import json
import subprocess
import sys
from pathlib import Path

import esper
import numpy as np
from harness import DT, Result, report, seconds
from maps import CELL, buildings, walkers

import ecs_movement as em

SIDE, RUNS = 256, 3
CORNER = (SIDE - 4) * CELL, (SIDE - 4) * CELL


def newcomer(*parts):
    return esper.create_entity(em.Position(60, 60), em.Heading(0), em.Speed(100), *parts)


FIRST_USES = {
    "`Route`": lambda units: newcomer(em.Route([(90, 60), (60, 90)], repeat="loop")),
    "a chase": lambda units: newcomer(em.Body(5), em.MoveTarget.following(units[0])),
    "steering": lambda units: newcomer(em.Flock(), em.Wander(), em.Flee(units[0])),
    "a vehicle": lambda units: newcomer(em.TurnRadius(20), em.Body(5), em.MoveTarget(*CORNER)),
    "a wider body": lambda units: newcomer(em.Body(20), em.MoveTarget(*CORNER)),
    "a rider": lambda units: newcomer(em.Attached(units[0]), em.Facing.towards(units[1])),
    "a formation": lambda units: em.move(em.create_formation(units[:25], em.Box(14)), CORNER),
    "`Zone`": lambda units: esper.create_entity(em.Position(900, 900), em.Zone.circle(200)),
    "`nearest`": lambda units: em.nearest(em.positions(units[:100]), having=em.Body),
    "`raycast`": lambda units: em.raycast((60, 60), CORNER, having=em.Body),
    "`find_path`": lambda units: em.find_path((60, 60), CORNER),
    "`eta`": lambda units: em.eta(units[30]),
    "`push`": lambda units: em.push(units[:9], (9, 0), duration=0.2),
}


def frames(call, count):
    first = seconds(lambda: (call(), esper.process(DT)))
    return [first, *(seconds(lambda: esper.process(DT)) for _ in range(count - 1))]


def play(count):
    """The frames after each event, in a process that has used nothing yet."""
    em.compile_all()
    em.add_systems()
    blocked = buildings(SIDE)
    em.set_map(em.GridMap(blocked, CELL))
    free = (np.argwhere(~blocked)[:, ::-1] + 0.5) * CELL
    units = walkers(np.random.default_rng(1).choice(free, count, replace=False))
    frames(list, 30)
    in_the_way = em.Position(*np.subtract(CORNER, 8 * CELL)), em.Obstacle.rectangle(64, 64)
    times = {
        "all are sent to one point": frames(lambda: em.move(units, CORNER), 60),
        "a building goes up in their way": frames(lambda: esper.create_entity(*in_the_way), 60),
    }
    if count < 10_000:
        times |= {name: frames(lambda use=use: use(units), 20) for name, use in FIRST_USES.items()}
    return times


def measure():
    for count in 1_000, 10_000:
        program = f"import json, frames; print(json.dumps(frames.play({count})))"
        command, here = [sys.executable, "-c", program], Path(__file__).parent
        runs = [json.loads(subprocess.check_output(command, cwd=here)) for _ in range(RUNS)]
        for event in runs[0]:
            times = np.min([each[event] for each in runs], axis=0)
            event = f"the first use of {event}" if event in FIRST_USES else event
            work = f"{count:,} bodies on a map, the worst frame after {event}"
            yield Result(work, times.max(), "the median", np.median(times))


if __name__ == "__main__":
    report(measure())
