"""The hero, the waves, the gems, and how the game ends."""

from functools import partial

import esper
import numpy as np

import ecs_movement as em

from ..game import Game, Point, where
from . import gun, level

DAWN = 90.0  # Seconds to survive.
# The second that each starts, and its size. Those of the first minute pay for 8 barrels at most.
WAVES = {0: 40, 10: 70, 24: 110, 38: 160, 52: 220, 66: 300, 80: 2000}
SPAWNS_A_TICK = 12  # A whole wave at once would be a stall, and a crush at the gates.
HERO_SPEED, HEALTH = 190.0, 100.0
BITE = 25.0  # Health a second, for each zombie that touches the hero.
RELOAD, AIM_RANGE = 0.12, 420.0
KILLS_A_GEM, GEM_REACH, MOST_BARRELS = 15, 60.0, 9


class Zombie:
    pass


class Runner:
    """A quick zombie."""


class Gem:
    """Gems heal a little, and buy barrels for the gun: each costs one more than the last."""


# All of one kind share these, which makes them cheap to create.
_WALKER = em.Speed(65), em.Body(8)
_RUNNER = em.Speed(115), em.Body(7), Runner()
_GEM_SPEED = em.Speed(500, acceleration=900)


class Horde(Game):
    tick_rate = 30  # The view blends between ticks, so thousands of bodies cost half as much.

    def __init__(self) -> None:
        super().__init__()
        self.grid = level.make_map()
        em.set_map(self.grid)
        self._drive, self._aim = em.Drive(0, 0), em.Facing(rate=16)
        self.hero = esper.create_entity(
            em.Position(*level.CENTRE),
            em.Speed(HERO_SPEED, acceleration=1600, braking=1600),
            em.Body(12, avoid=False, team=1),  # Zombies neither make way for it nor shove it.
            self._drive,
            self._aim,
        )
        self.aim_point: Point | None = None  # With none, the hero aims at the nearest zombie.
        self.health, self.barrels, self.kills, self.zombies = HEALTH, 1, 0, 0
        self.gems_wanted = 1  # For the next barrel.
        self._to_spawn, self._loaded_at = 0, 0.0
        self._random = np.random.default_rng(1)
        for start, size in WAVES.items():
            self.after(start, partial(self._start_wave, size))
        self.after(DAWN, partial(self.end, "won"))
        em.subscribe(em.ARRIVED, self._on_arrival)

    def walk(self, direction: Point) -> None:
        # The hero's Speed caps the Drive, so a diagonal is no faster.
        self._drive.vx, self._drive.vy = HERO_SPEED * direction[0], HERO_SPEED * direction[1]

    def update(self, dt: float) -> None:
        self._spawn()
        self._shoot()
        for zombie in gun.strike(Zombie, dt).tolist():
            self._kill(zombie)
        self._attract_gems()
        # Only zombies and the hero have bodies, so each of the hero's contacts is a bite.
        self.health = max(self.health - BITE * dt * int((em.contacts() == self.hero).sum()), 0)
        if self.health == 0:
            self.end("lost")

    def _start_wave(self, size: int) -> None:
        self._to_spawn += size

    def _spawn(self) -> None:
        count = min(self._to_spawn, SPAWNS_A_TICK)
        gates = level.GATES[np.linalg.norm(level.GATES - where(self.hero), axis=1) > AIM_RANGE]
        scatter = level.GATE_SIZE * self._random.uniform(-0.5, 0.5, (count, 2))
        for x, y in self._random.choice(gates, count) + scatter:
            kind = _RUNNER if self._random.random() < 0.15 else _WALKER
            chase = em.MoveTarget.following(self.hero, stay=True)
            esper.create_entity(em.Position(x, y), em.Heading(0), chase, Zombie(), *kind)
        self._to_spawn -= count
        self.zombies += count

    def _shoot(self) -> None:
        target = self.aim_point or self._nearest_in_sight()
        if target is None:
            return
        self._aim.target = target
        if self.time >= self._loaded_at:
            self._loaded_at = self.time + RELOAD
            gun.fire(where(self.hero), self._aim.current, self.barrels)

    def _nearest_in_sight(self) -> Point | None:
        here = where(self.hero)
        places = em.positions(em.within(here, AIM_RANGE, having=Zombie))
        places = places[~em.raycast(here, places).hit]
        if not len(places):
            return None
        x, y = places[np.linalg.norm(places - here, axis=1).argmin()]
        return x, y

    def _kill(self, zombie: int) -> None:
        self.kills += 1
        self.zombies -= 1
        if self.kills % KILLS_A_GEM == 0:
            esper.create_entity(em.Position(*where(zombie)), Gem(), _GEM_SPEED)
        esper.delete_entity(zombie)

    def _attract_gems(self) -> None:
        for gem in em.within(where(self.hero), GEM_REACH, having=Gem).tolist():
            if not esper.has_component(gem, em.MoveTarget):
                esper.add_component(gem, em.MoveTarget.following(self.hero))

    def _on_arrival(self, event: em.Event) -> None:
        if esper.has_component(event.entity, Gem):
            esper.delete_entity(event.entity)
            self.gems_wanted -= 1
            if self.gems_wanted == 0 and self.barrels < MOST_BARRELS:
                self.barrels = self.gems_wanted = self.barrels + 1
            self.health = min(self.health + 1, HEALTH)
