import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE, TEAL, VIOLET, WHITE, gradient
from ..scene import Gesture, Scene, polar

SHADES = 20
EACH_SHADE = 500


class Swarm(Scene):
    """Thirty thousand units chase three lures, and are drawn in one call."""

    name = "swarm"
    controls = "click or drag: lead the lures"

    def build(self) -> None:
        self.lures = []
        for stops in ((BLUE, TEAL), (ROSE, GOLD), (VIOLET, GREEN)):
            lure = esper.create_entity(
                em.Position(0, 0),
                em.Speed(600, acceleration=900, braking=900),
                Appearance("ring", 18, WHITE, layer=1),
            )
            self.lures.append(lure)
            # One instance of a setting can serve any number of units.
            chase = em.MoveTarget.following(lure, stay=True)
            for color, agility in zip(
                gradient(SHADES, stops), np.linspace(1.5, 4, SHADES), strict=True
            ):
                look = Appearance("triangle", 4, (*color, 170))
                for speed in self.random.uniform(130, 260, EACH_SHADE).tolist():
                    esper.create_entity(
                        em.Position(*self.somewhere(0)),
                        em.Heading(self.random.uniform(0, math.tau)),
                        em.Speed(speed, minimum=speed),
                        em.TurnRate(agility),
                        chase,
                        look,
                    )
        self.overlay = DebugOverlay(self.lures, paths=False, targets=False)

    def autoplay(self) -> None:
        phases = 0.3 * self.time + np.arange(3) * math.tau / 3
        em.move(self.lures, np.column_stack([430 * np.sin(phases), 150 * np.sin(2 * phases)]))

    def on_stroke(self, gesture: Gesture) -> None:
        em.move(self.lures, [polar(40, third * math.tau / 3, gesture.end) for third in range(3)])
