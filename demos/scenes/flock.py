import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, TEAL
from ..scene import Gesture, Scene, polar

EACH_GROUP = 300
BOUNDS = (560, 240)


class Flocks(Scene):
    """Three flocks keep to their own kind, wander, and scatter before a hawk."""

    name = "flock"
    controls = "click or drag: fly the hawk"
    legend = {"hawk": ROSE}
    photo_time = 14.0

    def build(self) -> None:
        self.lure = em.Position(0, 0)
        hawk = esper.create_entity(
            em.Position(0, -280),
            em.Heading(math.pi / 2),
            em.Speed(180, minimum=140),
            em.TurnRate(2.2),
            em.MoveTarget.following(esper.create_entity(self.lure), stay=True),
            Appearance("plane", 30, ROSE, layer=1),
        )
        speed, turn = em.Speed(110, acceleration=250, minimum=40), em.TurnRate(5)
        fear, whim = em.Flee(hawk, distance=100, lead=True), em.Wander(weight=0.3)
        self.birds = np.array(
            [
                esper.create_entity(
                    em.Position(*self.random.normal(polar(200, group * math.tau / 3), 55)),
                    em.Heading(group * math.tau / 3 + 2),
                    *(speed, turn, fear, whim),
                    em.Flock(group, radius=48),
                    Appearance("arrow", 10, color),
                )
                for group, color in enumerate((BLUE, TEAL, GOLD))
                for _ in range(EACH_GROUP)
            ]
        )
        self.overlay = DebugOverlay(hawk, paths=False, targets=False, trail_seconds=1.5)

    def update(self) -> None:
        # Birds that stray are called back a little way, and their flock turns with them.
        if self.every(0.25):
            points = em.positions(self.birds)
            strays = (np.abs(points) > BOUNDS).any(axis=1)
            homes = points[strays] + 1.5 * em.velocities(self.birds[strays])
            em.move(self.birds[strays], 0.4 * homes.clip(np.negative(BOUNDS), BOUNDS), radius=150)

    def autoplay(self) -> None:
        if self.every(3.0):
            self.lure.x, self.lure.y = 0.7 * em.positions(self.random.choice(self.birds))[0]

    def on_stroke(self, gesture: Gesture) -> None:
        self.lure.x, self.lure.y = gesture.end
