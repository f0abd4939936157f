"""Adding movement to a game that has its own sprites, lists, camera and collision checks."""

import math
import random

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import RenderSystem, SpriteLink


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        # The game as it was.
        self.ship = arcade.Sprite(":resources:images/space_shooter/playerShip1_blue.png", 0.5)
        self.ships: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self.ships.append(self.ship)
        self.coins: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList(use_spatial_hash=True)
        for _ in range(20):
            x, y = random.uniform(-500, 500), random.uniform(-300, 300)
            self.coins.append(arcade.Sprite(":resources:images/items/coinGold.png", 0.3, x, y))
        self.camera = arcade.Camera2D(position=(0, 0))

        # What is new. The ship's picture faces up, which is a quarter turn.
        em.add_systems()
        esper.add_processor(RenderSystem())
        self.unit = esper.create_entity(
            em.Position(*self.ship.position),
            em.Heading(0),
            em.Speed(260, acceleration=500, braking=500),
            em.TurnRate(4),
            SpriteLink(self.ship, art_angle=math.pi / 2),
        )

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        em.move(self.unit, self.camera.unproject((x, y)).xy)

    def on_update(self, delta_time: float) -> None:
        esper.process(delta_time)
        for coin in arcade.check_for_collision_with_list(self.ship, self.coins):
            coin.kill()
        self.camera.position = self.camera.position.lerp(self.ship.position, min(delta_time, 1))

    def on_draw(self) -> None:
        self.clear()
        with self.camera.activate():
            self.coins.draw()
            self.ships.draw()


if __name__ == "__main__":
    arcade.Window(title="Click to collect the coins").run(Game())
