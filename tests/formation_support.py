"""Shorthand for the formation tests."""

import esper
import numpy as np
import pytest
from support import DT, spawn

import ecs_movement as em


def squad(shape, count, *, at=(0, 0), body=None, options=None, **unit):
    """Units that already stand in their slots, facing +x, and their hidden anchor."""
    points = np.asarray(shape.offsets(count)) + at
    members = [spawn(*([em.Body(body)] if body else []), at=point, **unit) for point in points]
    return em.create_formation(members, shape, **options or {}), members


def formation_of(anchor):
    return esper.component_for_entity(anchor, em.Formation)


def slot_of(member):
    return esper.component_for_entity(member, em.FormationSlot)


def slots(members):
    return np.array([(slot_of(member).x, slot_of(member).y) for member in members])


def gaps(members):
    return np.hypot(*(em.positions(members) - slots(members)).T)


def worst_gap(members, seconds, dt=DT):
    """Run, and return the furthest that any member was from its slot."""
    worst = 0.0
    for _ in range(round(seconds / dt)):
        esper.process(dt)
        worst = max(worst, gaps(members).max())
    return worst


def teleport(entity, x, y):
    position = esper.component_for_entity(entity, em.Position)
    position.x, position.y = x, y


def nearest_pair(positions):
    """The least distance between two units in any sample of shape (samples, units, 2)."""
    first, second = np.triu_indices(positions.shape[1], 1)
    return np.linalg.norm(positions[:, first] - positions[:, second], axis=2).min()


def total_turn(track):
    """How far each recorded unit turned, left and right together."""
    return np.abs(np.diff(np.unwrap(track.headings, axis=0), axis=0)).sum(axis=0)


def heavy(*values):
    """One case of a test, which is too slow with the JIT off."""
    return pytest.param(*values, marks=pytest.mark.heavy)
