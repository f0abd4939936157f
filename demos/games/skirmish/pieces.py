"""The sides, and what stands on the map: its components, its figures and how it is made."""

from dataclasses import dataclass

import esper

import ecs_movement as em

from ...palette import Color
from ..game import Point

UNIT_RADIUS = 8.0
BUILDING_SIZE = 60.0  # Mines too.
OUTLINE = em.Obstacle.rectangle(BUILDING_SIZE, BUILDING_SIZE)


class Blue:
    pass


class Red:
    pass


@dataclass(eq=False)
class Side:
    """A component that all of a side's pieces share."""

    tag: type  # Queries filter by type, so each side has a type as well.
    enemy_tag: type
    team: int
    color: Color
    gold: int = 150


class Worker:
    pass


class Soldier:
    pass


class Hall:
    """Trains workers, and takes in their gold."""


class Barracks:
    """Trains soldiers."""


class Mine:
    pass


@dataclass
class Building:
    trains: type
    finished: bool
    queue: int = 0
    rally: Point | None = None


@dataclass
class Health:
    left: int
    full: int


COST: dict[type, int] = {Worker: 40, Soldier: 50, Barracks: 120}


def create_unit(kind: type, side: Side, at: Point) -> int:
    health = 30 if kind is Worker else 60
    return esper.create_entity(
        em.Position(*at),
        em.Heading(0),
        em.Speed(90),
        em.Body(UNIT_RADIUS, team=side.team),
        em.Facing.ahead(rate=12),
        Health(health, health),
        kind(),
        side,
        side.tag(),
    )


def create_building(kind: type, side: Side, at: Point, *, finished: bool) -> int:
    return esper.create_entity(
        em.Position(*at),
        OUTLINE,
        Building(Worker if kind is Hall else Soldier, finished),
        Health(500, 500),
        kind(),
        side,
        side.tag(),
    )


def create_mine(at: Point) -> int:
    return esper.create_entity(em.Position(*at), OUTLINE, Mine())


def side_of(entity: int) -> Side:
    return esper.component_for_entity(entity, Side)


def piece_at(point: Point) -> int:
    """The unit, building or mine under a point, or 0."""
    if unit := int(em.nearest(point, 1.5 * UNIT_RADIUS, having=em.Body)[0]):
        return unit
    building = int(em.nearest(point, having=em.Obstacle)[0])
    return building if building and em.distances(point, building)[0] == 0 else 0
