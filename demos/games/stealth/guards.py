"""Guards patrol, chase what they see, search where they lost it, and go back to their route."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

import esper

import ecs_movement as em

from ..game import Game, Point, where
from . import vision

State = Literal["patrol", "chase", "search"]

SPEEDS: dict[State, float] = {"patrol": 60, "chase": 135, "search": 105}
TURN_RATE = 5.0  # Of the head, in radians a second.
MEMORY = 0.5  # Seconds for which a chase goes on out of sight, so a corner is not enough.
GLANCES, GLANCE_SECONDS = (1.4, -2.8, -1.7), 0.9  # The turns of a search, in radians.


@dataclass
class Guard:
    route: em.Route
    state: State = "patrol"
    saw_at: float = -math.inf


class Guards:
    def __init__(self, game: Game, routes: list[em.Route], thief: int) -> None:
        self._game, self._thief = game, thief
        self._chasers: set[int] = set()
        for route in routes:
            pose = em.Position(*route.points[0]), em.Heading(0)
            speed = em.Speed(SPEEDS["patrol"], acceleration=500)
            self._patrol(esper.create_entity(*pose, speed, em.Body(11), Guard(route)))
        em.subscribe(em.ARRIVED, self._on_end_of_order)
        em.subscribe(em.FAILED, self._on_end_of_order)

    def watch(self) -> None:
        here = where(self._thief)
        for entity in vision.watchers(here, Guard).tolist():
            self.alarm(entity)
        for entity in sorted(self._chasers):
            if self._game.time - _guard(entity).saw_at > MEMORY:
                self._search(entity, here)

    def alarm(self, entity: int) -> None:
        """This guard has noticed the thief."""
        _guard(entity).saw_at = self._game.time
        if entity not in self._chasers:
            self._enter(entity, "chase", em.Facing.towards(self._thief, rate=TURN_RATE))
            esper.add_component(entity, em.MoveTarget.following(self._thief))

    def _patrol(self, entity: int) -> None:
        self._enter(entity, "patrol", em.Facing.ahead(rate=TURN_RATE))
        esper.add_component(entity, _guard(entity).route)  # It resumes at the point it was due at.

    def _search(self, entity: int, place: Point) -> None:
        self._enter(entity, "search", em.Facing.ahead(rate=TURN_RATE))
        em.move(entity, place, radius=12)

    def _enter(self, entity: int, state: State, facing: em.Facing) -> None:
        _guard(entity).state = state
        esper.component_for_entity(entity, em.Speed).value = SPEEDS[state]
        esper.add_component(entity, facing)
        if state == "chase":
            self._chasers.add(entity)
        else:
            self._chasers.discard(entity)

    def _on_end_of_order(self, event: em.Event) -> None:
        guard = _guard(event.entity)
        if guard.state == "chase" and event.reason is None:
            self._game.end("lost")
        else:  # At the place to search, or as near as it could get.
            self._search_here(event.entity)

    def _search_here(self, entity: int) -> None:
        self._enter(entity, "search", em.Facing.ahead(rate=TURN_RATE))
        self._glance(entity, _guard(entity).saw_at, GLANCES)

    def _glance(self, entity: int, saw_at: float, turns: tuple[float, ...]) -> None:
        if _guard(entity).saw_at != saw_at:
            return  # It has seen the thief again since this search began.
        if not turns:
            self._patrol(entity)
            return
        angle = em.facings(entity)[0] + turns[0]
        esper.add_component(entity, em.Facing(angle, rate=TURN_RATE))
        self._game.after(GLANCE_SECONDS, partial(self._glance, entity, saw_at, turns[1:]))


def _guard(entity: int) -> Guard:
    return esper.component_for_entity(entity, Guard)
