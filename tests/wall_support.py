"""Shorthand for the tests of exact walls. Unless stated: cells of 32, radius 10, speed 100."""

from types import SimpleNamespace

import esper
import numpy as np
from support import spawn

import ecs_movement as em


def open_map(rows=20, columns=20, cell_size=32):
    em.set_map(grid := em.GridMap(np.zeros((rows, columns), bool), cell_size))
    return grid


def build(obstacle, at=(0, 0), degrees=0.0):
    return esper.create_entity(em.Position(*at), em.Heading(np.radians(degrees)), obstacle)


def player(at, velocity, radius=10, **options):
    speed = float(np.hypot(*velocity))
    return spawn(em.Body(radius, avoid=False), em.Drive(*velocity), at=at, speed=speed, **options)


def sprite(points):
    """All of an arcade sprite that `from_sprites` reads."""
    return SimpleNamespace(hit_box=SimpleNamespace(get_adjusted_points=lambda: np.array(points)))


def square(left, bottom, width, height):
    right, top = left + width, bottom + height
    return [(left, bottom), (right, bottom), (right, top), (left, top)]
