"""An isometric level from Tiled. Units move in a square world, which is drawn on a slant."""

from pathlib import Path

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import DebugOverlay, RenderSystem, SpriteLink, draw_map

LEVEL = Path(__file__).with_suffix(".tmx")
HERO = ":resources:images/animated_characters/female_adventurer/femaleAdventurer_idle.png"
CACTUS = ":resources:images/tiles/cactus.png"


class Game(arcade.View):
    def __init__(self) -> None:
        super().__init__()
        em.add_systems()
        grid = em.GridMap.from_tiled(LEVEL, ["Water", "Cacti"])
        em.set_map(grid)
        self.projection = grid.projection
        self.render = RenderSystem(y_sort=True, projection=grid.projection)
        esper.add_processor(self.render)
        for cactus in em.tiled_objects(LEVEL, "Cacti"):
            esper.create_entity(em.Position(*cactus.position), standing(CACTUS, 0.7))
        (start,) = em.tiled_objects(LEVEL, "Start")
        self.hero = esper.create_entity(
            em.Position(*start.position), em.Speed(160), em.Body(12), standing(HERO, 0.6)
        )
        self.overlay = DebugOverlay([self.hero], trails=False)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        em.move(self.hero, self.projection.to_world((x, y)))

    def on_update(self, delta_time: float) -> None:
        esper.process(delta_time)

    def on_draw(self) -> None:
        self.clear()
        draw_map(wall_color=(60, 130, 190), terrain_colors={0: (190, 160, 105)})
        self.overlay.draw()
        self.render.draw()


def standing(picture: str, scale: float) -> SpriteLink:
    sprite = arcade.Sprite(picture, scale)
    return SpriteLink(sprite, rotate=False, offset=(0, sprite.height / 2))


if __name__ == "__main__":
    arcade.Window(title="Click to walk").run(Game())
