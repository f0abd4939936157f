import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import GOLD, GREY, ROSE, WHITE
from ..scene import Gesture, Point, Scene, polar, where

CELL = 20.0
ROWS, COLUMNS = 30, 62
KEYS = {"W": (0, 1), "A": (-1, 0), "S": (0, -1), "D": (1, 0)}
GATES = [(x, y) for x in (-580.0, 580.0) for y in (-260.0, 260.0)]
HORDE = 120
HERO_SPEED, BULLET_SPEED = 190.0, 900.0
RELOAD = 0.09  # Seconds.


class Zombie:
    pass


class Target:
    """Whatever stops a bullet."""


class Arena(Scene):
    """A twin-stick hero, who walks one way and aims another, against a horde."""

    name = "arena"
    controls = "W A S D: walk     mouse: aim     click or drag: fire"
    legend = {"hero": GOLD, "horde": ROSE, "crates": GREY}
    photo_time = 9.0

    def build(self) -> None:
        blocked = np.zeros((ROWS, COLUMNS), bool)
        blocked[[0, -1]] = blocked[:, [0, -1]] = True
        blocked[7:9, 12:24] = blocked[21:23, 38:50] = blocked[11:19, 30:32] = True
        em.set_map(em.GridMap(blocked, CELL, origin=(-0.5 * CELL * COLUMNS, -0.5 * CELL * ROWS)))
        for at in (-330, 110), (-290, 130), (300, -120), (340, -90), (-60, -215):
            esper.create_entity(
                em.Position(*at), em.Body(18), Target(), Appearance("circle", 36, GREY)
            )

        self.drive, self.aim = em.Drive(0, 0), em.Facing(rate=14)
        self.hero = esper.create_entity(
            em.Position(-150, 0),
            em.Speed(HERO_SPEED, acceleration=1500, braking=1500),
            em.Body(12, avoid=False, team=1),
            self.drive,
            self.aim,
            Appearance("tank", 34, GOLD, layer=1),
        )
        self.bullets: list[int] = []
        self.loaded_at, self.kills, self.bites = 0.0, 0, 0
        self.overlay = DebugOverlay([self.hero], paths=False, trail_seconds=2)

    def update(self) -> None:
        if self.held_keys & KEYS.keys():
            self.attend()
        if not self.unattended:
            pressed = [KEYS[name] for name in self.held_keys & KEYS.keys()]
            self._walk(*np.sum([(0, 0), *pressed], axis=0))
            self.aim.target = self.pointer
        if self.every(0.1) and len(esper.get_component(Zombie)) < HORDE:
            self._raise_zombie()
        self._strike()
        if self.every(0.5):
            touching = em.contacts()
            others = touching[(touching == self.hero).any(axis=1)].sum(axis=1) - self.hero
            self.bites += sum(esper.has_component(int(each), Zombie) for each in others)
        self.status = f"{self.kills} down, {self.bites} bites"

    def autoplay(self) -> None:
        x, y = polar(1.0, 0.45 * self.time + 3.0)
        self._walk(*np.subtract((430 * x, 200 * y), where(self.hero)) / 60)
        if foe := int(em.nearest(where(self.hero), 260, having=Zombie)[0]):
            self.aim.target = foe
            if self.every(0.16) and not em.raycast(where(self.hero), where(foe)).hit[0]:
                self._fire()

    def on_stroke(self, gesture: Gesture) -> None:
        self.pointer = gesture.end
        if self.time >= self.loaded_at:
            self._fire()

    def _walk(self, x: float, y: float) -> None:
        self.drive.vx, self.drive.vy = HERO_SPEED * x, HERO_SPEED * y

    def _raise_zombie(self) -> None:
        gate: Point = GATES[self.random.integers(len(GATES))]
        esper.create_entity(
            em.Position(*gate),
            em.Heading(0),
            em.Speed(self.random.uniform(55, 85)),
            em.Body(8),
            em.MoveTarget.following(self.hero, stay=True),
            Zombie(),
            Target(),
            Appearance("triangle", 17, ROSE),
        )

    def _fire(self) -> None:
        speed, self.loaded_at = em.Speed(BULLET_SPEED, minimum=BULLET_SPEED), self.time + RELOAD
        pose = em.Position(*where(self.hero)), em.Heading(self.aim.current)
        self.bullets.append(esper.create_entity(*pose, speed, Appearance("diamond", 8, WHITE)))

    def _strike(self) -> None:
        """Look along each bullet's coming step, so that none can jump over anything."""
        starts = em.positions(self.bullets)
        hits = em.raycast(
            starts,
            starts + em.velocities(self.bullets) / 60,
            radius=2,
            having=Target,
            from_inside=True,
        )
        for index in np.flatnonzero(hits.hit)[::-1]:
            esper.delete_entity(self.bullets.pop(index))
            victim, (x, y) = int(hits.entities[index]), hits.points[index]
            killed = esper.entity_exists(victim) and esper.has_component(victim, Zombie)
            self.ripple((x, y), ROSE if killed else GREY, 14)
            if killed:
                esper.delete_entity(victim)
                self.kills += 1
