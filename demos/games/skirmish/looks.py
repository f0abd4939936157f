"""What the ground and each piece look like. The rules know nothing of it."""

import math
from functools import cache

import arcade
import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import SpriteLink

from ... import art
from ...art import Coat, picture, stacked
from ...palette import Color
from .economy import Laden
from .pieces import BUILDING_SIZE, Barracks, Building, Hall, Mine, Side, Soldier, Worker

_KINDS = Worker, Soldier, Hall, Barracks, Mine


def ground(grid: em.GridMap) -> arcade.Sprite:
    sand = Coat("topdown_tanks/tileSand1", 64, (225, 215, 195))
    row, column = np.indices(grid.blocked.shape)
    patches = np.sin(column / 4 + 2 * np.sin(row / 5)) + np.sin(row / 3 + column / 9) > 0.6
    grass = Coat("topdown_tanks/tileGrass1", 64, (255, 225, 190), patches | patches[::-1, ::-1])
    rocks = Coat(
        "tiles/brickGrey", 20, (190, 185, 180), grid.blocked, is_raised=True, is_square=True
    )
    return art.ground(grid, [sand, grass, rocks])


def dress(sprites: "arcade.SpriteList[arcade.Sprite]") -> None:
    """Give each new piece a sprite, and show which workers carry gold and which sites are built."""
    for kind in _KINDS:
        for entity in em.units(having=kind, without=SpriteLink).tolist():
            sprites.append(sprite := art.sprite(_look_of(entity, kind)))
            esper.add_component(entity, SpriteLink(sprite, art_angle=-math.pi / 2))
    for entity, (_, link) in esper.get_components(Worker, SpriteLink):
        link.sprite.texture = _look_of(entity, Worker)
    for _, (building, link) in esper.get_components(Building, SpriteLink):
        link.sprite.alpha = 255 if building.finished else 110


def _look_of(entity: int, kind: type) -> arcade.Texture:
    if side := esper.try_component(entity, Side):
        name = side.tag.__name__.lower()
        return _look(kind, name, side.color, esper.has_component(entity, Laden))
    return _mine()


@cache
def _look(kind: type, side: str, color: Color, is_laden: bool) -> arcade.Texture:
    tank = f"topdown_tanks/tank_{side}"
    if kind is Soldier:
        parts = [(picture(tank, 18), 0, -1)]
    elif kind is Worker:
        parts = [(picture(f"topdown_tanks/tankBody_{side}", 16), 0, 0)]
        parts += [(picture("items/gold_1", 9), 0, 1)] * is_laden
    elif kind is Hall:
        walls, keep = (
            picture("tiles/brickGrey", BUILDING_SIZE, color),
            picture("tiles/brickGrey", 38),
        )
        parts = [(walls, 0, 0), (keep, 0, 0), (picture("items/star", 26), 0, 0)]
    else:
        walls, yard = (
            picture("tiles/brickGrey", BUILDING_SIZE, color),
            picture("tiles/boxCrate", 46),
        )
        parts = [(walls, 0, 0), (yard, 0, 0), (picture("topdown_tanks/tank_dark", 28), 0, 0)]
    return art.texture(stacked(BUILDING_SIZE if kind in (Hall, Barracks) else 26, *parts))


@cache
def _mine() -> arcade.Texture:
    parts = [(picture("tiles/dirtCenter_rounded", BUILDING_SIZE, (150, 135, 120)), 0, 0)]
    places = (-13, 13), (11, 15), (0, 1), (-14, -12), (14, -8), (2, -17)
    parts += [(picture("items/gold_1", 19), x, y) for x, y in places]
    return art.texture(stacked(BUILDING_SIZE, *parts))
