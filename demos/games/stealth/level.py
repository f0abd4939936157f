"""Reads the level from its Tiled file, with no window."""

from dataclasses import dataclass
from pathlib import Path

import pytiled_parser  # arcade's own reader, which it installs.
from pytiled_parser.tiled_object import Polyline

import ecs_movement as em

from ..game import Point

ASSETS = Path(__file__).parent / "assets"
FILE = ASSETS / "museum.tmx"
TILE = 32


@dataclass
class Level:
    grid: em.GridMap
    places: dict[str, Point]  # The named points: start, key, door, gem and exit.
    patrols: list[em.Route]


def load() -> Level:
    tiled = pytiled_parser.parse_map(FILE)
    top = tiled.map_size.height * TILE  # Tiled's y points down.
    level = Level(em.GridMap.from_tiled(FILE, "Walls"), {}, [])
    layers = [each for each in tiled.layers if isinstance(each, pytiled_parser.ObjectLayer)]
    for thing in (thing for layer in layers for thing in layer.tiled_objects):
        x, y = thing.coordinates.x, top - thing.coordinates.y
        if isinstance(thing, Polyline):
            points = [(x + point.x, y - point.y) for point in thing.points]
            wait = float(str(thing.properties["wait"]))
            if points[0] == points[-1]:
                level.patrols.append(em.Route(points[:-1], repeat="loop", wait=wait))
            else:
                level.patrols.append(em.Route(points, repeat="bounce", wait=wait))
        else:
            level.places[thing.name] = x, y
    return level
