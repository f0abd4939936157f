"""A behaviour of your own: a processor steers, and the mover keeps to the limits."""

import math
from dataclasses import dataclass

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay, RenderSystem


@dataclass
class Moth:
    distance: float  # How far from the lamp it likes to circle.


class MothSystem(esper.Processor):
    lamp = (640.0, 360.0)

    def process(self, dt: float) -> None:
        for entity, (moth, position) in esper.get_components(Moth, em.Position):
            dx, dy = self.lamp[0] - position.x, self.lamp[1] - position.y
            too_far = math.hypot(dx, dy) - moth.distance
            # Side-on to the lamp at the right distance, and leaning in or out otherwise.
            angle = math.atan2(dy, dx) + math.pi / 2 - math.atan(too_far / 40)
            em.steer(entity, (200 * math.cos(angle), 200 * math.sin(angle)))


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        self.behaviour, self.render = MothSystem(), RenderSystem()
        esper.add_processor(self.behaviour, priority=1)  # Decide first, then move.
        em.add_systems()
        esper.add_processor(self.render)
        self.overlay = DebugOverlay(paths=False, trail_seconds=1)
        self.moths = [
            esper.create_entity(
                Moth(distance),
                em.Position(distance, 100),
                em.Heading(0),
                em.Speed(200),
                em.TurnRate(5),
                Appearance(size=16),
            )
            for distance in range(60, 200, 15)
        ]

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.behaviour.lamp = (x, y)

    def on_update(self, delta_time: float) -> None:
        esper.process(delta_time)

    def on_draw(self) -> None:
        self.clear()
        self.overlay.draw()
        self.render.draw()


if __name__ == "__main__":
    arcade.Window(title="The mouse is the lamp").run(Game())
