"""Gathering, building and training. Events and timers drive it all: nothing runs each tick."""

from dataclasses import dataclass
from functools import partial

import esper

import ecs_movement as em

from ..game import Game, Point, discard, where
from . import combat, level, pieces
from .pieces import COST, Barracks, Building, Hall, Mine, Side, Soldier, side_of

LOAD = 10  # Gold a trip.
REACH = 14.0  # From a building's outline to the worker's centre.
DIG_SECONDS, BUILD_SECONDS, TRAIN_SECONDS = 0.8, 5.0, 3.5


@dataclass
class Job:
    place: int  # A mine, or a building that is not finished.


class Laden:
    """A worker who carries gold."""


class Economy:
    def __init__(self, game: Game) -> None:
        self._game = game
        em.subscribe(em.ARRIVED, self._on_arrival)
        em.subscribe(em.FAILED, self._on_failure)

    # Workers

    def employ(self, worker: int, place: int) -> None:
        esper.add_component(worker, Job(place))
        self._set_off(worker)

    def build(self, worker: int, point: Point) -> bool:
        """Lay out barracks for the worker to finish, if there is the gold and the room."""
        side, site = side_of(worker), level.snap(point)
        if not (em.can_place(pieces.OUTLINE, site) and _pay(side, Barracks)):
            return False
        self.employ(worker, pieces.create_building(Barracks, side, site, finished=False))
        return True

    def _set_off(self, worker: int) -> None:
        goal = esper.component_for_entity(worker, Job).place
        if esper.has_component(worker, Laden) and esper.has_component(goal, Mine):
            goal = int(em.nearest(where(worker), having=(Hall, side_of(worker).tag))[0])
        if esper.entity_exists(goal):
            esper.add_component(worker, em.MoveTarget.following(goal, radius=REACH))
        else:
            discard(worker, Job)

    def _on_arrival(self, event: em.Event) -> None:
        worker, job = event.entity, esper.try_component(event.entity, Job)
        if job is None:
            return
        digging = esper.has_component(job.place, Mine)
        if digging and esper.has_component(worker, Laden):
            side_of(worker).gold += LOAD
            esper.remove_component(worker, Laden)
            self._set_off(worker)
        else:
            seconds = DIG_SECONDS if digging else BUILD_SECONDS
            self._game.after(seconds, partial(self._finish, worker, job))

    def _on_failure(self, event: em.Event) -> None:
        if not esper.has_component(event.entity, Job):
            return
        if event.reason == "blocked":  # By other units, who may have gone by now.
            self._set_off(event.entity)
        else:
            discard(event.entity, Job)

    def _finish(self, worker: int, job: Job) -> None:
        if not esper.entity_exists(worker) or esper.try_component(worker, Job) is not job:
            return  # Killed, or given another order.
        if not esper.entity_exists(job.place):
            discard(worker, Job)
        elif building := esper.try_component(job.place, Building):
            building.finished = True
            self._go_mining(worker)
        else:
            esper.add_component(worker, Laden())
            self._set_off(worker)

    def _go_mining(self, worker: int) -> None:
        self.employ(worker, int(em.nearest(where(worker), having=Mine)[0]))

    # Buildings

    def train(self, entity: int) -> bool:
        """Queue one unit, if the building is finished and there is the gold."""
        building = esper.component_for_entity(entity, Building)
        if not (building.finished and _pay(side_of(entity), building.trains)):
            return False
        building.queue += 1
        if building.queue == 1:
            self._game.after(TRAIN_SECONDS, partial(self._turn_out, entity))
        return True

    def _turn_out(self, entity: int) -> None:
        if not esper.entity_exists(entity):
            return
        building, (x, y) = esper.component_for_entity(entity, Building), where(entity)
        door = x, y - pieces.BUILDING_SIZE / 2
        x, y = em.nearest_free(door, body=em.Body(pieces.UNIT_RADIUS))[0]
        unit = pieces.create_unit(building.trains, side_of(entity), (x, y))
        if building.trains is Soldier:
            combat.attack_move(unit, building.rally or (x, y - 30))
        elif building.rally:
            em.move(unit, building.rally)
        else:
            self._go_mining(unit)
        building.queue -= 1
        if building.queue:
            self._game.after(TRAIN_SECONDS, partial(self._turn_out, entity))


def _pay(side: Side, kind: type) -> bool:
    if side.gold < COST[kind]:
        return False
    side.gold -= COST[kind]
    return True
