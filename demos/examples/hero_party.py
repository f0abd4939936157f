"""A party that keeps formation behind a hero, whom the arrow keys drive."""

import arcade
import esper
from arcade import key

import ecs_movement as em
from ecs_movement.render import Appearance, RenderSystem

KEYS = {key.LEFT: (-1, 0), key.RIGHT: (1, 0), key.DOWN: (0, -1), key.UP: (0, 1)}


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        em.add_systems()
        self.render, self.step = RenderSystem(), em.FixedStep(60)
        esper.add_processor(self.render)
        self.held: set[int] = set()
        self.drive = em.Drive(0, 0)
        self.hero = esper.create_entity(
            em.Position(400, 360),
            em.Heading(0),
            em.Speed(180, acceleration=900, braking=900),
            self.drive,
            Appearance("arrow", 28, arcade.color.GOLD),
        )
        # A leader under Drive never waits, so the party needs speed to spare.
        self.party = [
            esper.create_entity(
                em.Position(300, 300 + 40 * place),
                em.Heading(0),
                em.Speed(260),
                Appearance(size=20),
            )
            for place in range(5)
        ]
        em.create_formation(self.party, em.Wedge(36), leader=self.hero)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self.held.add(symbol)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self.held.discard(symbol)

    def on_update(self, delta_time: float) -> None:
        # Speed caps the velocity, so diagonals are no faster.
        pressed = [KEYS[symbol] for symbol in self.held & KEYS.keys()]
        self.drive.vx = 180 * sum(x for x, _ in pressed)
        self.drive.vy = 180 * sum(y for _, y in pressed)
        self.step.advance(delta_time)

    def on_draw(self) -> None:
        self.clear()
        self.render.draw(self.step.alpha)


if __name__ == "__main__":
    arcade.Window(title="Arrow keys move the hero").run(Game())
