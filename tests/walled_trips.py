"""Trips among walls, and the kinds of unit that make them."""

import esper
import numpy as np

import ecs_movement as em

KINDS = {
    "on foot": lambda top: [em.Speed(top)],
    "heavy": lambda top: [em.Speed(top, acceleration=2 * top, braking=2 * top)],
    "tank": lambda top: [em.Speed(top), em.TurnRate(0.7)],
    "creature": lambda top: [em.Speed(top), em.TurnRate(6)],
    "car": lambda top: [em.Speed(top), em.TurnRadius(25)],
    "drifter": lambda top: [em.Speed(top, acceleration=top, braking=top, inertia=True)],
}


def body_of(kind, at, radius, top, *others):
    parts = em.Position(*at), em.Heading(0), em.Body(radius), *KINDS[kind](top), *others
    return esper.create_entity(*parts)


def long_wall():
    blocked = np.zeros((20, 30), bool)
    blocked[:15, 14] = True
    em.set_map(grid := em.GridMap(blocked, 32))
    return grid


def switchbacks():
    """Corridors one cell wide, from (8, 8) to (232, 232)."""
    blocked = np.zeros((15, 15), bool)
    for row in range(1, 15, 2):
        blocked[row] = np.arange(15) != row * 5 % 15
    em.set_map(grid := em.GridMap(blocked, 16))
    return grid


def round_a_wall(kind):
    long_wall()
    return body_of(kind, (100, 100), 10, 100, em.MoveTarget(800, 100))


def on_a_route(kind):
    long_wall()
    route = em.Route([(300, 200), (800, 100), (600, 500), (200, 100)], wait=[0, 0.7, 0, 0])
    return body_of(kind, (100, 100), 10, 200, route)


def through_a_maze(kind):
    switchbacks()
    return body_of(kind, (8, 8), 6, 150, em.MoveTarget(232, 232))


def through_a_town(kind):
    rng = np.random.default_rng(2)
    for x, y in np.ndindex(5, 4):
        at = em.Position(*(120 * np.array([x + 1, y]) + rng.uniform(-15, 15, 2)))
        esper.create_entity(at, em.Heading(rng.uniform(0, 3)), em.Obstacle.rectangle(80, 50))
    return body_of(kind, (0, 150), 8, 150, em.Route([(720, 200), (40, 60)]))


TRIPS = [round_a_wall, on_a_route, through_a_maze, through_a_town]
