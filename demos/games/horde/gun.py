"""Bullets. They have no Body: each is a ray along its coming step, so it jumps over nothing."""

import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance

from ...palette import GOLD
from ..game import Ids, Point

SPEED = 800.0
SPREAD = 0.11  # Radians between the bullets of one shot.

_LOOK = Appearance("diamond", 10, GOLD)


class Bullet:
    pass


def fire(muzzle: Point, angle: float, count: int) -> None:
    for bearing in angle + SPREAD * (np.arange(count) - (count - 1) / 2):
        speed = em.Speed(SPEED)
        drive = em.Drive(SPEED * math.cos(bearing), SPEED * math.sin(bearing))
        esper.create_entity(
            em.Position(*muzzle), em.Heading(bearing), speed, drive, Bullet(), _LOOK
        )


def strike(targets: type, dt: float) -> Ids:
    """Delete the bullets that hit a wall or a target in this tick, and return those targets."""
    bullets = em.units(having=Bullet)
    places, headings = em.positions(bullets), em.headings(bullets)
    steps = SPEED * dt * np.column_stack([np.cos(headings), np.sin(headings)])
    hits = em.raycast(places, places + steps, radius=2, having=targets, from_inside=True)
    # A target stops only the first bullet that hits it, and a wall stops them all.
    struck, firsts = np.unique(hits.entities, return_index=True)
    spent = hits.hit & (hits.entities == 0)
    spent[firsts[struck != 0]] = True
    for bullet in bullets[spent].tolist():
        esper.delete_entity(bullet)
    return np.compress(struck != 0, struck)
