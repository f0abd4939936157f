"""Things to pickle, as expressions that any release can evaluate.

Run with an old release first on the path, it writes that release's file of tests/data/pickles:

    git archive 70b3a81 | tar -x -C ../old
    PYTHONPATH=../old python tests/saves/pickle_samples.py tests/data/pickles/70b3a81.pickle
"""

import pickle
import sys
from pathlib import Path

import esper
import numpy as np

import ecs_movement as em
from ecs_movement import render, testing

PUBLIC = [
    f"{label}.{name}"
    for label, module in {"em": em, "render": render, "testing": testing}.items()
    for name in module.__all__
    if callable(getattr(module, name))
]

IN_BOTH_RELEASES = [
    "em.Position(1, 2)",
    "em.Heading(0.3)",
    "em.Speed(5, acceleration=2, braking=3, minimum=1)",
    "em.TurnRate(2)",
    "em.TurnRadius(3)",
    "em.MoveTarget(1, 2, radius=3, heading=0.5)",
    "em.MoveTarget.following(9, radius=3, lead=True)",
    "em.Loiter('eight', radius=9, clockwise=True)",
    "em.AttackRun(4, turn_radius=3)",
    "em.Route([(1, 2), (3, 4)], repeat='loop')",
    "em.Drive(1, 2)",
    "em.Flee((1, 2))",
    "em.Wander(4)",
    "em.Flock('crows')",
    "em.Body(3, weight=2, flying=True)",
    "em.Formation(em.Box(5, 2))",
    "em.Formation(em.Line(5), elastic_range=4, assign='order')",
    "em.FormationSlot(3, 1)",
    "em.Rank(2)",
    "[em.Ring(1), em.Line(2), em.Column(3), em.Wedge(4), em.Custom([(1, 2), (3, 4)])]",
    "em.GridMap([[0, 1], [0, 0]], 8, origin=(1, 2), cost=[[1, 2], [3, 4]])",
    "em.Event(3, em.MoveTarget(1, 2), reason='blocked')",
    "em.MovementWarning('no Speed')",
    "step_under_way()",
    "added_system()",
    "render.Appearance('circle', 5, (1, 2, 3), layer=2)",
    "render.RenderSystem()",
    "testing.Trajectories(np.array([1]), np.zeros(1), np.ones((1, 1, 2)), np.ones((1, 1)))",
]

SINCE_70B3A81 = [
    "em.Speed(5, acceleration=2, inertia=True)",
    "em.Body(3, team=1, terrain={2: 0.5})",
    "em.Speed(5, reverse=2)",
    "em.Attached(4, (1, 2))",
    "[em.Facing(1, rate=2), em.Facing.ahead(rate=3), em.Facing.towards((1, 2))]",
    "[em.Obstacle([(0, 0), (4, 0), (0, 3)]), em.Obstacle.circle(5)]",
    "em.GridMap([[0, 1]], 8, terrain=[[2, 3]])",
    "em.Hits(np.array([True]), np.ones((1, 2)), np.zeros((1, 2)), np.array([7]))",
    "[em.Zone([(0, 0), (4, 0), (0, 3)]), em.Zone.circle(5, mask=2)]",
    "[em.Throttle(1, -0.5), em.Speed(5, drag=1), em.Route([(1, 2)], skip=True)]",
    "[em.Wander(home=3, pause=1), em.Wander(home=(1, 2), distance=9)]",
    "em.Link((3, 4), duration=2, one_way=True, mask=6)",
    "em.Projection((1, -0.5), (1, 0.5))",
    "em.TiledItem(1, 'door', '', 'Doors', Path('a.tmx'), '', {'to': 2}, (3, 4), np.ones((1, 2)))",
]


def step_under_way():
    step = em.FixedStep(10, 0.5)
    step.advance(0.025)
    return step


def added_system():
    with testing.fresh_world(systems=False):
        em.add_systems(7)
        return esper.get_processor(em.SeekSystem)


def make(expression):
    return eval(expression, {**globals(), "np": np})


if __name__ == "__main__":
    samples = PUBLIC + IN_BOTH_RELEASES + (SINCE_70B3A81 if hasattr(em, "Hits") else [])
    pickles = {each: pickle.dumps(make(each)) for each in samples}
    Path(sys.argv[1]).write_bytes(pickle.dumps(pickles))
