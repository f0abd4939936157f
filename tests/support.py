"""Shorthand shared by the tests. Unless stated: start (0, 0), heading 0, speed 100."""

import esper
import numpy as np

import ecs_movement as em

DT = 1 / 60
MOVERS = ("linear", "seek", "turning")


def spawn(*extra, mover="linear", at=(0, 0), heading=0.0, speed=100, **speed_options):
    """A unit. Seek turns at 3 radians a second and turning on a radius of 50, unless in `extra`."""
    limit = {"linear": [], "seek": [em.TurnRate(3)], "turning": [em.TurnRadius(50)]}[mover]
    pose = em.Position(*at), em.Heading(heading)
    return esper.create_entity(*pose, em.Speed(speed, **speed_options), *limit, *extra)


def where(entity):
    position = esper.component_for_entity(entity, em.Position)
    return position.x, position.y


def facing(entity):
    return esper.component_for_entity(entity, em.Heading).angle


def listen(event):
    """A list that fills with this event."""
    heard = []
    em.subscribe(event, heard.append)
    return heard


def jittered(point, seed):
    return np.random.default_rng(seed).uniform(-3, 3, 2) + point
