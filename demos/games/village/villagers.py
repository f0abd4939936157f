"""Each villager walks to the next place of a routine, strolls about there, and goes on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import esper

import ecs_movement as em

from ..game import Game, Point, discard, where

STAY = 9.0  # Seconds at each place.
_SPEED, _STROLLING = 70.0, 0.5  # The second is a share of the first.


@dataclass
class Villager:
    name: str
    look: str
    routine: Iterator[str]  # The names of places, for ever.


class Routines:
    def __init__(self, game: Game, places: dict[str, Point]) -> None:
        self._game, self._places = game, places
        em.subscribe(em.ARRIVED, self._linger)
        em.subscribe(em.FAILED, self._linger)

    def create(self, item: em.TiledItem) -> int:
        marks = item.properties
        villager = Villager(item.name, marks["look"], cycle(marks["routine"].split(",")))
        entity = esper.create_entity(
            em.Position(*item.position), em.Speed(_SPEED), em.Body(11), villager
        )
        self._go_on(entity)
        return entity

    def _go_on(self, entity: int) -> None:
        place = next(esper.component_for_entity(entity, Villager).routine)
        discard(entity, em.Wander)
        em.move(entity, self._places[place], radius=20)

    def _linger(self, event: em.Event) -> None:
        if esper.has_component(event.entity, Villager):
            habit = em.Wander(weight=_STROLLING, home=where(event.entity), distance=50, pause=2)
            esper.add_component(event.entity, habit)
            self._game.after(STAY, partial(self._go_on, event.entity))
