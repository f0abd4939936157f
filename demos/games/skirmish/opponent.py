"""The computer's side. It pays the same prices, and gives the same orders, as the player."""

import esper

import ecs_movement as em

from ..game import all_with, where
from . import combat, level
from .economy import Economy, Job
from .pieces import Barracks, Building, Hall, Mine, Side, Soldier, Worker

WORKERS = 4
FIRST_RAID = 5  # Soldiers. Each raid is larger than the last.
SITES = [level.opposite((x, 270.0)) for x in (310.0, 210.0)]


class Raider:
    pass


class Opponent:
    def __init__(self, side: Side, economy: Economy) -> None:
        self._side, self._economy = side, economy
        self._raid_size = FIRST_RAID

    def think(self) -> None:
        self._spend()
        self._raid()

    def _spend(self) -> None:
        workers, barracks = self._own(Worker), self._own(Barracks)
        if workers and not barracks:
            any(self._economy.build(workers[0], site) for site in SITES)
        for entity in (self._own(Hall) if len(workers) < WORKERS else []) + barracks:
            if not esper.component_for_entity(entity, Building).queue:
                self._economy.train(entity)
        for idle in sorted(set(workers) - set(self._own(Job))):
            self._economy.employ(idle, int(em.nearest(where(idle), having=Mine)[0]))

    def _raid(self) -> None:
        recruits = sorted(set(self._own(Soldier)) - set(self._own(Raider)))
        if len(recruits) >= self._raid_size:
            self._raid_size += 2
            for soldier in recruits:
                esper.add_component(soldier, Raider())
        ordered = {*self._own(Raider, em.MoveTarget), *self._own(Raider, combat.Attack)}
        for raider in sorted(set(self._own(Raider)) - ordered):
            if goal := int(em.nearest(where(raider), having=(Building, self._side.enemy_tag))[0]):
                combat.attack_move(raider, where(goal))

    def _own(self, *kinds: type) -> list[int]:
        return list(all_with(self._side.tag, *kinds).tolist())
