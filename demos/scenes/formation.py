import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ORANGE, TEAL, Color
from ..scene import Gesture, Point, Scene, polar, where

TOUR = [(-120, 170), (-160, -160), (-480, -150), (-460, 150)]


class Rings(Scene):
    """A ring round a hidden anchor, and a guard round a hero. Each goes at its slowest's pace."""

    name = "formation"
    controls = "click: send the squad     right click: send the hero     K: knock them about"
    legend = {"squad": BLUE, "its slowest": TEAL, "hero": GOLD, "guard": ORANGE}
    photo_time = 8.0

    def build(self) -> None:
        squad = [self._soldier((-460, 0), 190, BLUE) for _ in range(3)]
        squad.append(self._soldier((-460, 0), 120, TEAL))
        guard = [self._soldier((460, 0), 190, ORANGE) for _ in range(8)]
        self.members = squad + guard
        self.squad = em.create_formation(squad, em.Ring(48))
        self.hero = esper.create_entity(
            em.Position(460, 0),
            em.Heading(math.pi),
            em.Speed(120, acceleration=240, braking=240),
            em.TurnRate(3),
            Appearance("arrow", 30, GOLD),
        )
        em.create_formation(guard, em.Ring(70), leader=self.hero)
        self.legs = 0
        em.subscribe(em.ARRIVED, lambda event: self.ripple(where(event.entity), radius=90))
        self.overlay = DebugOverlay(trail_seconds=2)

    def autoplay(self) -> None:
        if self.every(5.0, first=1.0):
            x, y = TOUR[self.legs % len(TOUR)]
            em.move([self.squad, self.hero], [(x, y), (-x, -y)])
            self.legs += 1
        if self.every(20.0, first=20.0):
            self.on_key("K")

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        em.move(self.squad if gesture.button == "left" else self.hero, gesture.end)

    def on_key(self, key: str) -> None:
        if key == "K":
            angles = self.random.uniform(0, math.tau, len(self.members))
            em.push(self.members, [polar(70, angle) for angle in angles], duration=0.2)

    def _soldier(self, near: Point, speed: float, color: Color) -> int:
        return esper.create_entity(
            em.Position(*self.random.normal(near, 60)),
            em.Heading(0),
            em.Speed(speed, acceleration=600, braking=600),
            Appearance("arrow", 20, color),
        )
