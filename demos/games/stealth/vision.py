"""View cones: who can see a point, and the outline of what each guard sees."""

import math

import numpy as np
from numpy.typing import NDArray

import ecs_movement as em

from ..game import Ids, Point

RANGE = 190.0
HALF_ANGLE = math.radians(35)
_RAYS = 25


def watchers(point: Point, kind: type) -> Ids:
    """The units of this kind who have the point in their cone, with no wall between."""
    near = em.within(point, RANGE, having=kind)
    eyes = em.positions(near)
    dx, dy = (point - eyes).T
    in_cone = np.cos(np.arctan2(dy, dx) - em.facings(near)) >= math.cos(HALF_ANGLE)
    return np.compress(in_cone & ~em.raycast(eyes, point).hit, near)


def cones(units: Ids, alpha: float) -> NDArray[np.float64]:
    """For each unit, where a fan of rays across its cone ends, by [unit, ray, axis]."""
    angles = em.facings(units, alpha=alpha)[:, None] + np.linspace(-HALF_ANGLE, HALF_ANGLE, _RAYS)
    eyes = np.repeat(em.positions(units, alpha=alpha), _RAYS, axis=0)
    ends = eyes + RANGE * np.column_stack([np.cos(angles).ravel(), np.sin(angles).ravel()])
    return em.raycast(eyes, ends).points.reshape(len(units), _RAYS, 2)
