"""Shorthand for the crowd tests."""

import math

import esper
import numpy as np
from scipy.spatial.distance import pdist
from support import spawn

import ecs_movement as em
from ecs_movement.testing import record

RADIUS = 10
KINDS = {
    "linear": {},
    "seek": {"mover": "seek"},
    "turning": {"mover": "turning"},
    "heavy": {"acceleration": 150, "braking": 200},
    "aircraft": {"mover": "turning", "minimum": 70},
}


def body(at, to=None, *, radius=RADIUS, weight=1, flying=False, **options):
    """A body that faces its goal, if it has one."""
    entity = spawn(
        em.Body(radius, weight=weight, flying=flying),
        at=at,
        heading=0 if to is None else math.atan2(to[1] - at[1], to[0] - at[0]),
        **options,
    )
    if to is not None:
        esper.add_component(entity, em.MoveTarget(*to))
    return entity


def ring(count, radius):
    angles = np.arange(count) * math.tau / count
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def block(count, spacing, centre=(0, 0)):
    side = math.ceil(math.sqrt(count))
    return (np.column_stack(np.divmod(np.arange(count), side)) - (side - 1) / 2) * spacing + centre


def closest(paths, every=1):
    """The least distance that there ever was between two centres."""
    return min(pdist(sample).min() for sample in paths.positions[::every])


def sideways_slip(paths):
    """The most that any unit moved across its heading in one tick."""
    facings = np.exp(1j * paths.headings)
    chords = facings[1:] + facings[:-1]
    return abs((np.diff(paths.positions @ [1, 1j], axis=0) * abs(chords) / chords).imag).max()


def is_still():
    paths = record(0.5)
    return not np.diff(paths.positions, axis=0).any() and not np.diff(paths.headings, axis=0).any()
