"""The pictures of the `rts` scene. They are kept apart, since a scene must run with no arcade."""

import math

import arcade
import esper

import ecs_movement as em
from ecs_movement.render import SpriteLink

from . import art
from .art import Coat, picture, stacked, texture
from .battlefield import AIRCRAFT, BOATS, BRIDGE, INFANTRY, ROAD, TANKS, WATER
from .palette import PANEL, TEAL, WHITE
from .scenes.rts import Rts


class BattlefieldArt:
    def __init__(self, scene: Rts) -> None:
        self._scene, grid = scene, em.get_map()
        assert grid is not None and grid.cost is not None and grid.terrain is not None
        coats = [
            Coat("topdown_tanks/tileGrass1", 128, (150, 105, 120)),
            Coat("topdown_tanks/tileGrass2", 128, (135, 80, 85), grid.cost > 1),
            Coat("topdown_tanks/tileSand1", 128, (95, 92, 85), grid.terrain == ROAD),
            Coat("tiles/water", 128, (55, 105, 160), grid.terrain == WATER),
            Coat("tiles/grassCenter", 64, (130, 125, 125), grid.terrain == BRIDGE, is_raised=True),
            Coat("tiles/stoneCenter", 64, (175, 170, 165), grid.blocked, is_raised=True),
        ]
        self._ground = art.ground(grid, coats)
        self._land: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self._air: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self._looks = {  # And where each picture faces.
            INFANTRY: (texture(picture("alien/alienBlue_front", 8, (150, 205, 255))), None),
            TANKS: (texture(picture("topdown_tanks/tank_sand", 19, (255, 225, 130))), -math.pi / 2),
            AIRCRAFT: (
                texture(picture("space_shooter/playerShip3_orange", 32, (255, 185, 130))),
                math.pi / 2,
            ),
            BOATS: (texture(picture("space_shooter/playerShip1_green", 22, TEAL)), math.pi / 2),
        }
        crate = picture("tiles/boxCrate_double", 20)
        crates = [(crate, x, y) for x in (-20, 0, 20) for y in (-10, 10)]
        self._depot = texture(stacked(60, *crates))

    def draw_ground(self, alpha: float) -> None:
        arcade.draw_sprite(self._ground)
        # Beneath the selected units is a dark plate with a light rim. A bright one would wash out
        # their colours. All rims come first, so that a company has one round the whole of it.
        selected, troop_of = self._scene.selected, self._scene.troop_of
        places = {
            troop: em.positions([each for each in selected if troop_of[each] is troop], alpha=alpha)
            for troop in self._looks
        }
        for color, margin in (WHITE, 6), (PANEL, 2):
            for troop, points in places.items():
                arcade.draw_points(points.tolist(), color, troop.spacing + margin)

    def dress(self) -> None:
        """Units have no sprites at the start or after a load, nor has a new building."""
        for entity in em.units(without=SpriteLink).tolist():
            troop = self._scene.troop_of.get(entity)
            look, angle = self._looks[troop] if troop else (self._depot, None)
            sprite = art.sprite(look)
            (self._air if troop is AIRCRAFT else self._land).append(sprite)
            link = SpriteLink(sprite, art_angle=angle or 0.0, rotate=angle is not None)
            esper.add_component(entity, link)

    def draw_units(self) -> None:
        self._land.draw()
        self._air.draw()
