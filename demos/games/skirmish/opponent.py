"""The computer's side. It pays the same prices, and gives the same orders, as the player."""

import esper

import ecs_movement as em

from ..game import Game, where
from . import combat, level
from .economy import Economy, Job
from .pieces import Barracks, Building, Hall, Mine, Side, Soldier, Worker

WORKERS = 4
FIRST_RAID, RAID_GROWTH = 4, 3  # Soldiers.
RAID_SECONDS = 50.0
SITE = level.opposite((310.0, 270.0))


class Raider:
    pass


class Opponent:
    def __init__(self, game: Game, side: Side, economy: Economy) -> None:
        self._side, self._economy = side, economy
        self._raid_size = FIRST_RAID
        game.every(1.0, self._spend)
        game.every(RAID_SECONDS, self._start_raid)
        game.every(1.0, self._direct_raiders)

    def _spend(self) -> None:
        workers, barracks = self._own(Worker), self._own(Barracks)
        if workers:
            self._build(workers[0], barracks)
        wanted = self._own(Hall) if len(workers) < WORKERS else []
        wanted += barracks if len(self._recruits()) < self._raid_size else []
        for entity in wanted:
            if not esper.component_for_entity(entity, Building).queue:
                self._economy.train(entity)
        for idle in self._own(Worker, without=Job):
            self._economy.employ(idle, int(em.nearest(where(idle), having=Mine)[0]))

    def _build(self, builder: int, barracks: list[int]) -> None:
        if not barracks:
            self._economy.build(builder, SITE)
            return
        finished = esper.component_for_entity(barracks[0], Building).finished
        if not finished and esper.try_component(builder, Job) != Job(barracks[0]):
            self._economy.employ(builder, barracks[0])  # The last builder was killed.

    def _start_raid(self) -> None:
        self._raid_size += RAID_GROWTH
        for soldier in self._recruits():
            esper.add_component(soldier, Raider())

    def _direct_raiders(self) -> None:
        for raider in self._own(Raider, without=(em.MoveTarget, combat.Attack)):
            if goal := int(em.nearest(where(raider), having=(Building, self._side.enemy_tag))[0]):
                combat.attack_move(raider, where(goal))

    def _recruits(self) -> list[int]:
        return self._own(Soldier, without=Raider)

    def _own(self, kind: type, without: type | tuple[type, ...] = ()) -> list[int]:
        return list(em.units(having=(self._side.tag, kind), without=without).tolist())
