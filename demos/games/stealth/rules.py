"""The thief, the key, the door, the gem and the exit."""

import math

import esper

import ecs_movement as em

from ..game import Game, Point, where
from . import level
from .guards import Guards

SPEED = 150.0
REACH = 24.0


class Stealth(Game):
    def __init__(self) -> None:
        super().__init__()
        plan = level.load()
        em.set_map(plan.grid)
        self._drive = em.Drive(0, 0)
        self.thief = esper.create_entity(
            em.Position(*plan.places.pop("start")),
            em.Heading(0),
            em.Speed(SPEED, acceleration=1400, braking=1400),
            em.Body(10, avoid=False, team=1),
            em.Facing.ahead(rate=14),
            self._drive,
        )
        self.things = {
            name: esper.create_entity(em.Position(*place)) for name, place in plan.places.items()
        }
        # As an Obstacle, the door stops bodies and lines of sight until it is deleted.
        esper.add_component(self.things["door"], em.Obstacle.rectangle(2 * level.TILE, level.TILE))
        self._guards = Guards(self, plan.patrols, self.thief)

    @property
    def objective(self) -> str:
        """The name of what to go to next."""
        return next(name for name in ("key", "door", "gem", "exit") if name in self.things)

    def walk(self, direction: Point) -> None:
        self._drive.vx, self._drive.vy = SPEED * direction[0], SPEED * direction[1]

    def update(self, dt: float) -> None:
        self._guards.watch()
        touching = em.contacts()
        for pair in touching[(touching == self.thief).any(axis=1)].tolist():
            self._guards.alarm(sum(pair) - self.thief)  # The other of the two.

        name = self.objective
        reach = REACH + level.TILE * (name == "door")
        if math.dist(where(self.thief), where(self.things[name])) <= reach:
            if name == "exit":
                self.end("won")
            else:
                esper.delete_entity(self.things.pop(name))
