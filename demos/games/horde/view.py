"""The keys, the mouse, and a camera that follows the hero."""

import math

import arcade

import ecs_movement as em
from ecs_movement.render import draw_map

from ...palette import GREEN, GRID, ROSE, WALL
from ..view import GameView
from . import level
from .rules import DAWN, HEALTH, Horde


class View(GameView[Horde]):
    controls = (
        "W A S D: walk     the gun aims itself     hold a mouse button: aim     gems: more bullets"
    )
    field = (1400, 740)

    def new_game(self) -> Horde:
        self._aiming = False
        return Horde()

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
        arcade.draw_lbwh_rectangle_filled(0, 0, level.WIDTH, level.HEIGHT, GRID)
        draw_map(wall_color=WALL)
        self.render.draw(alpha)
        x, y = em.positions(self.game.hero, alpha=alpha)[0] + (-20, 24)
        arcade.draw_lbwh_rectangle_filled(x, y, 40, 5, ROSE)
        arcade.draw_lbwh_rectangle_filled(x, y, 40 * self.game.health / HEALTH, 5, GREEN)

    def status(self) -> str:
        game = self.game
        return (
            f"Survive {max(math.ceil(DAWN - game.time), 0)} s     health {math.ceil(game.health)}"
            f"     barrels {game.barrels}     zombies {game.zombies:,}     kills {game.kills:,}"
        )
