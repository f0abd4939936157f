"""Reads the level from its Tiled file, with no window."""

from dataclasses import dataclass
from pathlib import Path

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
    level = Level(em.GridMap.from_tiled(FILE, "Walls"), {}, [])
    for item in em.tiled_objects(FILE):
        if "wait" not in item.properties:
            level.places[item.name] = item.position
            continue
        points, wait = item.points.tolist(), item.properties["wait"]
        if points[0] == points[-1]:
            level.patrols.append(em.Route(points[:-1], repeat="loop", wait=wait))
        else:
            level.patrols.append(em.Route(points, repeat="bounce", wait=wait))
    return level
