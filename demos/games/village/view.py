"""Draws the room that the player is in, with lower things in front, and passes on the keys."""

import math

import arcade
import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import SpriteLink

from ... import art
from ...palette import GOLD, NIGHT, PANEL, WHITE
from ..view import GameView
from .rules import SUNSET, Frog, Village
from .villagers import Villager


class View(GameView[Village]):
    goal = "Take a letter to every villager before sunset."
    controls = "W A S D or arrows: walk     walk up to a door, a mat or a ladder to go through"
    field = (1066, 550)

    def new_game(self) -> Village:
        game = Village()
        self.render.y_sort = True
        self._floors: dict[str, list[arcade.SpriteList[arcade.Sprite]]] = {}
        self.standing: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        for room in game.rooms.values():
            corner = arcade.Vec2(*room.points.min(axis=0).tolist())
            tiles = arcade.load_tilemap(room.map, offset=corner, hit_box_algorithm=art.NO_HIT_BOX)
            layers = tiles.sprite_lists
            self._floors[room.name] = [layers["Ground"], layers["Flat"]]
            self.standing.extend(layers["Standing"])
        self._names: dict[int, arcade.Text] = {}
        for entity, villager in esper.get_component(Villager):
            self._dress(entity, art.person(villager.look, 48))
            self._names[entity] = arcade.Text(
                villager.name, 0, 0, WHITE, 10, font_name="Liberation Sans", anchor_x="center"
            )
        self._dress(game.player, art.person("female_adventurer/femaleAdventurer", 48))
        self._dress(game.pet, art.animal("mouse", 26))
        for frog in em.units(having=Frog).tolist():
            self._dress(frog, art.animal("frog", 18))
        return game

    def _dress(self, entity: int, poses: art.Poses) -> None:
        self.standing.append(figure := art.Figure(poses))
        esper.add_component(entity, figure.link())

    def on_update(self, delta_time: float) -> None:
        self.game.walk(self.walking_direction())
        super().on_update(delta_time)
        # The camera follows her as far as the edges of the room.
        corners = self.game.room.points
        slack = np.maximum(np.ptp(corners, axis=0) - self.in_view(), 0) / 2
        middle, here = (
            corners.mean(axis=0),
            em.positions(self.game.player, alpha=self.game.step.alpha),
        )
        x, y = np.clip(here[0], middle - slack, middle + slack).tolist()
        self.camera.position = x, y

    def draw_world(self, alpha: float) -> None:
        game = self.game
        art.animate(em.units(having=SpriteLink), game.time)
        for layer in self._floors[game.room.name]:
            layer.draw()
        self.render.interpolate(alpha)
        self.standing.draw()
        for villager, (x, y) in zip(
            game.awaiting, em.positions(game.awaiting, alpha=alpha), strict=True
        ):
            name = self._names[villager]
            name.position = x, y + 52
            arcade.draw_rect_filled(arcade.XYWH(x, y + 57, 40, 16), (*PANEL, 200))
            arcade.draw_triangle_filled(x - 5, y + 49, x + 5, y + 49, x, y + 43, GOLD)
            name.draw()
        # A broad frame hides the rooms next door.
        (width, height), broad = np.ptp(game.room.points, axis=0), 2000
        frame = arcade.XYWH(*game.room.position, width + broad, height + broad)
        arcade.draw_rect_outline(frame, NIGHT, broad)

    def status(self) -> str:
        game = self.game
        letters, left = f"letters {len(game.awaiting)}", max(math.ceil(SUNSET - game.time), 0)
        return "     ".join(filter(None, [game.room.name, game.hint, letters, f"{left} s to go"]))
