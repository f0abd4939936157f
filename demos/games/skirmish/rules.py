"""Sets the game up, turns a click into orders, and says who has won."""

import esper

import ecs_movement as em

from ...palette import BLUE, ROSE
from ..game import Game, Point, discard
from . import combat, level, pieces
from .combat import Alert, Attack, Combat
from .economy import Economy, Job
from .opponent import Opponent
from .pieces import Blue, Building, Hall, Mine, Red, Side, Soldier, Worker


class Skirmish(Game):
    tick_rate = 30

    def __init__(self) -> None:
        super().__init__()
        self.grid = level.make_map()
        em.set_map(self.grid)
        self.player, self.computer = Side(Blue, Red, 1, BLUE), Side(Red, Blue, 2, ROSE)
        self.economy, self.combat = Economy(self), Combat(self, (self.player, self.computer))
        self._settle(self.player, level.HALL, level.MINE)
        self._settle(self.computer, level.opposite(level.HALL), level.opposite(level.MINE))
        self.opponent = Opponent(self, self.computer, self.economy)
        self.every(0.25, self._judge)

    def order(self, selected: list[int], point: Point, *, fighting: bool = False) -> None:
        """Each piece does what suits it, and what is at the point. `fighting` is attack-move."""
        target = pieces.piece_at(point)
        for entity in selected:
            if building := esper.try_component(entity, Building):
                building.rally = point
                continue
            discard(entity, Job, Alert, Attack)
            soldier = esper.has_component(entity, Soldier)
            enemy_tag = pieces.side_of(entity).enemy_tag
            if soldier and fighting:
                combat.attack_move(entity, point)
            elif soldier and target and esper.has_component(target, enemy_tag):
                combat.attack(entity, target)
            elif not soldier and target and _needs_work(target, enemy_tag):
                self.economy.employ(entity, target)
            else:
                em.move(entity, point)

    def _settle(self, side: Side, hall: Point, mine: Point) -> None:
        pieces.create_building(Hall, side, hall, finished=True)
        pieces.create_mine(mine)
        for offset in (-20, 0, 20):
            pieces.create_unit(Worker, side, (hall[0] + offset, (hall[1] + mine[1]) / 2))

    def _judge(self) -> None:
        if not len(em.units(having=(Building, self.player.tag))):
            self.end("lost")
        elif not len(em.units(having=(Building, self.computer.tag))):
            self.end("won")


def _needs_work(target: int, enemy_tag: type) -> bool:
    if building := esper.try_component(target, Building):
        return not building.finished and not esper.has_component(target, enemy_tag)
    return esper.has_component(target, Mine)
