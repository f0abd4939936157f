"""Draws the Tiled map, the view cones and the sprites, and passes on the keys."""

from itertools import pairwise

import arcade
import esper
from arcade.shape_list import Shape, ShapeElementList, create_triangles_filled_with_colors

import ecs_movement as em
from ecs_movement.render import SpriteLink

from ...palette import GOLD, ORANGE, ROSE
from ..view import GameView
from . import level, vision
from .guards import Guard
from .rules import Stealth

_CONE_COLORS = {"patrol": (*GOLD, 50), "chase": (*ROSE, 100), "search": (*ORANGE, 80)}
_OBJECTIVES = {
    "key": "Find the key.",
    "door": "Unlock the vault.",
    "gem": "Take the gem.",
    "exit": "Get to the green exit.",
}


class View(GameView[Stealth]):
    goal = "Steal the gem, and get out."
    controls = "W A S D or arrows: walk     keep out of the light     if seen, run round a corner"
    field = (36 * level.TILE, 19 * level.TILE)

    def new_game(self) -> Stealth:
        game = Stealth()
        self._tiles = arcade.Scene.from_tilemap(arcade.load_tilemap(level.FILE))
        self.sprites: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        for name, entity in game.things.items():
            self._dress(entity, name)
        for entity in em.units(having=Guard).tolist():
            self._dress(entity, "guard")
        self._dress(game.thief, "thief")
        return game

    def _dress(self, entity: int, picture: str) -> None:
        """From here on the sprite follows the entity, and leaves the list when that is deleted."""
        sprite = arcade.Sprite(level.ASSETS / f"{picture}.png")
        self.sprites.append(sprite)
        esper.add_component(entity, SpriteLink(sprite))

    def on_update(self, delta_time: float) -> None:
        self.game.walk(self.walking_direction())
        super().on_update(delta_time)

    def draw_world(self, alpha: float) -> None:
        self._tiles.draw()
        self._draw_cones(alpha)
        self.render.interpolate(alpha)
        self.sprites.draw()

    def _draw_cones(self, alpha: float) -> None:
        guards = em.units(having=Guard)
        eyes, fans = em.positions(guards, alpha=alpha), vision.cones(guards, alpha)
        shapes: ShapeElementList[Shape] = ShapeElementList()
        for guard, eye, fan in zip(guards.tolist(), eyes, fans, strict=True):
            color = _CONE_COLORS[esper.component_for_entity(guard, Guard).state]
            # As triangles, since arcade is slow to cut up a polygon for itself.
            corners = [tuple(each) for pair in pairwise(fan) for each in (eye, *pair)]
            shapes.append(create_triangles_filled_with_colors(corners, [color] * len(corners)))
        shapes.draw()

    def status(self) -> str:
        return _OBJECTIVES[self.game.objective]
