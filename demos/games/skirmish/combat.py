"""Attacks and attack-moves. One query finds who has an enemy near; only those cost any Python."""

from dataclasses import dataclass

import esper
import numpy as np

import ecs_movement as em

from ..game import Game, Point, discard, where
from .pieces import Health, Side, Soldier

SIGHT, RANGE = 170.0, 70.0
DAMAGE, RELOAD = 10, 0.7
THINKING_TIME = 0.15  # Seconds between looks round.


@dataclass
class Alert:
    """A soldier who picks its own targets, and goes on to `goal` when there are none."""

    goal: Point | None = None


@dataclass
class Attack:
    target: int


class Reloading:
    pass


def attack(soldier: int, target: int) -> None:
    esper.add_component(soldier, Attack(target))
    # A little inside its range, so that a target that moves is still in it for the shot.
    chase = em.MoveTarget.following(target, radius=RANGE - 10, stay=True, sight=True)
    esper.add_component(soldier, chase)


def attack_move(soldier: int, goal: Point) -> None:
    discard(soldier, Attack)
    esper.add_component(soldier, Alert(goal))
    em.move(soldier, goal)


class Combat:
    def __init__(self, game: Game, sides: tuple[Side, ...]) -> None:
        self._game, self._sides = game, sides
        self.shots: list[Point] = []  # Both ends of each of the latest, for the view to draw.
        game.every(THINKING_TIME, self._think)
        em.subscribe(em.ARRIVED, self._on_end_of_march)
        em.subscribe(em.FAILED, self._on_end_of_march)

    def _on_end_of_march(self, event: em.Event) -> None:
        unit = event.entity
        if esper.has_component(unit, Soldier) and not esper.has_component(unit, Attack):
            esper.add_component(unit, Alert())

    def _think(self) -> None:
        self.shots = []
        # Damage comes after all have fired, so that neither side gains by going first.
        victims = [
            order.target
            for soldier, order in esper.get_component(Attack)
            if self._fight(soldier, order.target)
        ]
        for victim in victims:
            _wound(victim)
        # New orders come after the deaths, or those who chased them would halt till the next look.
        for soldier, order in esper.get_component(Attack):
            if not esper.entity_exists(order.target):
                _carry_on(soldier)
        for side in self._sides:
            self._pick_targets(side)

    def _pick_targets(self, side: Side) -> None:
        soldiers = em.units(having=(Alert, side.tag))
        places = em.positions(soldiers)
        threats = em.nearest(places, SIGHT, having=(side.enemy_tag, Soldier))
        targets = np.where(threats, threats, em.nearest(places, SIGHT, having=side.enemy_tag))
        for soldier, target in np.column_stack([soldiers, targets])[targets != 0].tolist():
            if esper.try_component(soldier, Attack) != Attack(target):
                attack(soldier, target)

    def _fight(self, soldier: int, target: int) -> bool:
        """Returns whether the soldier fires."""
        here, there = where(soldier), where(target)
        if esper.has_component(soldier, Reloading) or em.distances(here, target)[0] > RANGE:
            return False
        line = em.raycast(here, there)
        if line.hit[0] and line.entities[0] != target:
            return False
        self.shots += [here, tuple(line.points[0])]
        esper.component_for_entity(soldier, em.Facing).target = target
        esper.add_component(soldier, Reloading())
        self._game.after(RELOAD, lambda: _reload(soldier))
        return True


def _carry_on(soldier: int) -> None:
    alert = esper.try_component(soldier, Alert)
    if alert and alert.goal:
        attack_move(soldier, alert.goal)
    else:
        esper.remove_component(soldier, Attack)
        esper.add_component(soldier, Alert())


def _reload(soldier: int) -> None:
    if esper.entity_exists(soldier):
        esper.remove_component(soldier, Reloading)
        esper.add_component(soldier, em.Facing.ahead(rate=12))


def _wound(victim: int) -> None:
    if not esper.entity_exists(victim):
        return
    health = esper.component_for_entity(victim, Health)
    health.left -= DAMAGE
    if health.left <= 0:
        esper.delete_entity(victim, immediate=True)
