"""Draws the Tiled map, the view cones and the sprites, and passes on the keys."""

from itertools import pairwise

import arcade
import esper
from arcade.shape_list import Shape, ShapeElementList, create_triangles_filled_with_colors

import ecs_movement as em
from ecs_movement.render import SpriteLink

from ... import art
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
    "exit": "Get to the exit sign.",
}


class View(GameView[Stealth]):
    goal = "Steal the gem, and get out."
    controls = "W A S D or arrows: walk     keep out of the light     if seen, run round a corner"
    field = (36 * level.TILE, 19 * level.TILE)

    def new_game(self) -> Stealth:
        game = Stealth()
        self._tiles = arcade.Scene.from_tilemap(arcade.load_tilemap(level.FILE))
        self.render.y_sort = True
        self.sprites: arcade.SpriteList[arcade.BasicSprite] = arcade.SpriteList()
        lock = art.picture("tiles/lockYellow", level.TILE)
        looks = {
            "key": art.picture("items/keyYellow", 28),
            "door": art.stacked(2 * level.TILE, (lock, -16, 0), (lock, 16, 0)),
            "gem": art.picture("items/gemBlue", 26),
            "exit": art.picture("tiles/signExit", 30),
        }
        for name, entity in game.things.items():
            self._dress(entity, SpriteLink(art.sprite(art.texture(looks[name]))))
        for entity in em.units(having=Guard).tolist():
            self._dress(entity, art.Figure(art.person("robot/robot", 38)).link())
        thief = art.person("male_adventurer/maleAdventurer", 36)
        self._dress(game.thief, art.Figure(thief).link())
        return game

    def _dress(self, entity: int, link: SpriteLink) -> None:
        """From here on the sprite follows the entity, and leaves the list when that is deleted."""
        self.sprites.append(link.sprite)
        esper.add_component(entity, link)

    def on_update(self, delta_time: float) -> None:
        self.game.walk(self.walking_direction())
        super().on_update(delta_time)

    def draw_world(self, alpha: float) -> None:
        self._tiles.draw()
        self._draw_cones(alpha)
        art.animate(em.units(having=em.Body), self.game.time)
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
