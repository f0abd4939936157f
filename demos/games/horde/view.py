"""The keys, the mouse, and a camera that follows the hero."""

import math

import arcade
import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import SpriteLink

from ... import art
from ...art import Coat, Figure
from ...palette import GREEN, ROSE, WHITE
from ..game import Point
from ..view import GameView
from .rules import DAWN, HEALTH, MOST_BARRELS, Gem, Horde, Runner, Zombie

_ANIMATED_A_FRAME = 150  # Zombies take turns, as each costs some Python.


class View(GameView[Horde]):
    goal = "Stay alive until dawn."
    controls = (
        "W A S D: walk     the gun aims itself     hold a mouse button: aim     gems: more bullets"
    )
    field = (1200, 630)

    def new_game(self) -> Horde:
        game = Horde()
        self._aiming, self._frames, self.render.y_sort = False, 0, True
        earth = Coat("topdown_tanks/tileSand1", 64, (100, 100, 135))
        walls = Coat(
            "tiles/brickGrey",
            32,
            (170, 170, 200),
            game.grid.blocked,
            is_raised=True,
            is_square=True,
        )
        self._ground = art.ground(game.grid, [earth, walls])
        self._gem = art.texture(art.picture("items/gemBlue", 18))
        self._gun = art.texture(art.picture("topdown_tanks/tankSand_barrel2_outline", 7))
        self.sprites: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self._stand(game.hero, Figure(art.person("female_adventurer/femaleAdventurer", 44)))
        return game

    def _stand(self, entity: int, figure: Figure) -> None:
        self.sprites.append(figure)
        esper.add_component(entity, figure.link())

    def _dress(self) -> None:
        for zombie in em.units(having=Zombie, without=SpriteLink).tolist():
            tint = (255, 235, 60) if esper.has_component(zombie, Runner) else art.PLAIN
            self._stand(zombie, Figure(art.person("zombie/zombie", 30, tint)))
        for gem in em.units(having=Gem, without=SpriteLink).tolist():
            self.sprites.append(sprite := art.sprite(self._gem))
            esper.add_component(gem, SpriteLink(sprite))
        zombies, self._frames = em.units(having=Zombie), self._frames + 1
        turns = len(zombies) // _ANIMATED_A_FRAME + 1
        due = zombies[zombies % turns == self._frames % turns]
        art.animate(np.append(due, self.game.hero), self.game.time)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self.pointer, self._aiming = (x, y), True

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._aiming = False

    def on_update(self, delta_time: float) -> None:
        self.game.walk(self.walking_direction())
        self.game.aim_point = self.in_world(*self.pointer) if self._aiming else None
        super().on_update(delta_time)
        # By the blended position, or the hero would shake against the camera.
        x, y = em.positions(self.game.hero, alpha=self.game.step.alpha)[0].tolist()
        self.camera.position = x, y

    def draw_world(self, alpha: float) -> None:
        arcade.draw_sprite(self._ground)
        self._dress()
        here, aim = em.positions(self.game.hero, alpha=alpha)[0], em.facings(self.game.hero)[0]
        arcade.draw_circle_filled(here[0], here[1], 16, (*WHITE, 70), num_segments=24)
        self.render.draw(alpha)  # The bullets, which are plain shapes.
        if math.sin(aim) > 0.5:  # Pointed up the screen, the gun would cover her face.
            self._draw_gun(here, aim)
            self.sprites.draw()
        else:
            self.sprites.draw()
            self._draw_gun(here, aim)
        x, y = np.add(here, (-20, 44))
        arcade.draw_lbwh_rectangle_filled(x, y, 40, 5, ROSE)
        arcade.draw_lbwh_rectangle_filled(x, y, 40 * self.game.health / HEALTH, 5, GREEN)

    def _draw_gun(self, here: Point, aim: float) -> None:
        x, y = np.add(here, (16 * math.cos(aim), 4 + 16 * math.sin(aim)))
        arcade.draw_texture_rect(self._gun, arcade.XYWH(x, y, 7, 20), angle=90 - math.degrees(aim))

    def status(self) -> str:
        game = self.game
        more = f" (gems for the next: {game.gems_wanted})" * (game.barrels < MOST_BARRELS)
        return (
            f"{max(math.ceil(DAWN - game.time), 0)} s to go     health {math.ceil(game.health)}"
            f"     barrels {game.barrels}{more}"
            f"     zombies {game.zombies:,}     kills {game.kills:,}"
        )
