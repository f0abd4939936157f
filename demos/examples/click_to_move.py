"""A ship that goes where you click."""

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay, RenderSystem


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        em.add_systems()
        self.render, self.overlay = RenderSystem(), DebugOverlay()
        esper.add_processor(self.render)
        self.ship = esper.create_entity(
            em.Position(200, 200),
            em.Heading(0),
            em.Speed(200),
            em.TurnRadius(60),
            Appearance("arrow", 28, arcade.color.SKY_BLUE),
        )

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        em.move(self.ship, (x, y), queue=bool(modifiers & arcade.key.MOD_SHIFT))

    def on_update(self, delta_time: float) -> None:
        esper.process(delta_time)

    def on_draw(self) -> None:
        self.clear()
        self.overlay.draw()
        self.render.draw()


if __name__ == "__main__":
    arcade.Window(title="Click to move; shift-click to queue").run(Game())
