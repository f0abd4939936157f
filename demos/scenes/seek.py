import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, TEAL, gradient
from ..scene import Gesture, Point, Scene, polar

COUNT = 12
TOUR = [(380, 130), (-120, -150), (-420, 120), (40, 140), (400, -130), (-380, -120)]


class Seek(Scene):
    """Units turn at a limited rate, and slow down rather than orbit a close target."""

    name = "seek"
    controls = "click: send them there"
    legend = {"slow to turn": BLUE, "quick to turn": ROSE}
    photo_time = 7.6

    def build(self) -> None:
        colors = gradient(COUNT, (BLUE, TEAL, GOLD, ROSE))
        self.units = [
            esper.create_entity(
                em.Position(-480, 36 * place - 200),
                em.Heading(0),
                em.Speed(250, acceleration=400, braking=400),
                em.TurnRate(rate),
                Appearance("arrow", 22, colors[place]),
            )
            for place, rate in enumerate(np.geomspace(1.3, 6.0, COUNT))
        ]
        self.legs = 0
        self.overlay = DebugOverlay(paths=False, trail_seconds=2.5)

    def autoplay(self) -> None:
        if self.every(4.6):
            self._send(TOUR[self.legs % len(TOUR)])
            self.legs += 1

    def on_release(self, gesture: Gesture) -> None:
        self._send(gesture.end)

    def _send(self, centre: Point) -> None:
        self.ripple(centre)
        angles = np.linspace(0, 2 * np.pi, COUNT, endpoint=False)
        em.move(self.units, [polar(56, angle, centre) for angle in angles])
