"""A ship as in Asteroids: it thrusts the way that it points, and slides on as it turns."""

import math

import arcade
import esper
from arcade import key

import ecs_movement as em
from ecs_movement.render import RenderSystem, SpriteLink

SHIP = ":resources:images/space_shooter/playerShip1_orange.png"


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        em.add_systems()
        self.render, self.step = RenderSystem(), em.FixedStep(60)
        esper.add_processor(self.render)
        self.held: set[int] = set()
        self.position, self.throttle = em.Position(*self.center), em.Throttle()
        self.ship = esper.create_entity(
            self.position,
            em.Heading(math.pi / 2),
            em.Speed(500, acceleration=400, inertia=True, drag=0.4),
            em.TurnRate(4),
            self.throttle,
            SpriteLink(arcade.Sprite(SHIP, 0.5), art_angle=math.pi / 2),
        )

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self.held.add(symbol)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self.held.discard(symbol)

    def on_update(self, delta_time: float) -> None:
        self.throttle.forward = (key.UP in self.held) - (key.DOWN in self.held)
        self.throttle.turn = (key.LEFT in self.held) - (key.RIGHT in self.held)
        self.step.advance(delta_time)
        x, y = self.position.x, self.position.y
        if not (0 <= x <= self.width and 0 <= y <= self.height):
            # A written Position is a jump: it keeps the velocity, and leaves no streak.
            self.position.x, self.position.y = x % self.width, y % self.height

    def on_draw(self) -> None:
        self.clear()
        self.render.draw(self.step.alpha)


if __name__ == "__main__":
    arcade.Window(title="Up thrusts; left and right turn").run(Game())
