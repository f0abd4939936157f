import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, RAINBOW, gradient
from ..scene import Gesture, Point, Scene

COUNT = 180


def _figures() -> list[np.typing.NDArray[np.complex128]]:
    """Closed curves about the origin, as complex numbers."""
    angle = np.linspace(0, 2 * np.pi, COUNT, endpoint=False)
    ring = np.exp(1j * angle)
    return [
        220 * ring,
        (150 + 80 * np.cos(5 * angle)) * ring * 1j,
        300 * np.cos(angle) + 150j * np.sin(2 * angle),
        (20 + 35 * angle) * ring**3,
        140 * ring**2 + 95 * ring**-3,
    ]


class Linear(Scene):
    """Straight lines that speed up, brake, and end exactly on the target."""

    name = "linear"
    controls = "click: draw the next figure there"
    photo_time = 5.0

    def build(self) -> None:
        speed = em.Speed(520, acceleration=700, braking=450)
        self.dots = [
            esper.create_entity(
                em.Position(*self.somewhere()), speed, Appearance("circle", 9, color)
            )
            for color in gradient(COUNT, (*RAINBOW, BLUE))
        ]
        self.figures, self.drawn = _figures(), 0
        self.overlay = DebugOverlay(paths=False, targets=False, trail_seconds=0.5)

    def autoplay(self) -> None:
        if self.every(3.4):
            self._draw_figure((300.0 * (-1) ** self.drawn, 0.0))

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        self._draw_figure(gesture.end)

    def _draw_figure(self, centre: Point) -> None:
        points = complex(*centre) + self.figures[self.drawn % len(self.figures)]
        em.move(self.dots, np.column_stack([points.real, points.imag]))
        self.drawn += 1
