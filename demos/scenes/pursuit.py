import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, TEAL, WHITE
from ..scene import Gesture, Point, Scene, where

CIRCUIT = [(480, 170), (480, -170), (-480, 170), (-480, -170)]
FUEL = 8.0  # Seconds.


class Pursuit(Scene):
    """One missile chases the prey's tail; its twin aims at the intercept."""

    name = "pursuit"
    controls = "click: fire a pair from there     right click: send the prey there"
    legend = {"prey": WHITE, "plain chase": ROSE, "lead=True": GOLD, "escort, stay=True": TEAL}
    photo_time = 6.6

    def build(self) -> None:
        self.prey = esper.create_entity(
            em.Position(-420, -150),
            em.Heading(0.3),
            em.Speed(150, acceleration=200, braking=200),
            em.TurnRadius(90),
            Appearance("plane", 32, WHITE),
        )
        leader = self.prey
        for color in (TEAL, BLUE):
            leader = esper.create_entity(
                em.Position(where(leader)[0] - 50, -150),
                em.Heading(0),
                em.Speed(220, acceleration=400, braking=400),
                em.TurnRate(4),
                em.MoveTarget.following(leader, radius=44, stay=True),
                Appearance("arrow", 18, color),
            )
        self.burns_out_at: dict[int, float] = {}
        em.subscribe(em.ARRIVED, self._on_arrival)
        self.overlay = DebugOverlay(circles=False, paths=False, targets=False, trail_seconds=3)

    def update(self) -> None:
        for missile in [each for each, when in self.burns_out_at.items() if self.time > when]:
            self._spend(missile)

    def autoplay(self) -> None:
        if not any(esper.has_component(self.prey, kind) for kind in (em.Route, em.MoveTarget)):
            esper.add_component(self.prey, em.Route(CIRCUIT, repeat="loop", radius=60))
        if self.every(1.5):
            self._fire((0.0, -280.0 if where(self.prey)[1] > 0 else 280.0))

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "left":
            self._fire(gesture.end)
        else:
            em.move(self.prey, gesture.end)

    def _fire(self, at: Point) -> None:
        self.ripple(at)
        x, y = where(self.prey)
        for lead, color in ((False, ROSE), (True, GOLD)):
            missile = esper.create_entity(
                em.Position(*at),
                em.Heading(math.atan2(y - at[1], x - at[0])),
                em.Speed(215, minimum=215),
                em.TurnRate(3.5),
                em.MoveTarget.following(self.prey, radius=12, lead=lead),
                Appearance("triangle", 13, color),
            )
            self.burns_out_at[missile] = self.time + FUEL

    def _on_arrival(self, event: em.Event) -> None:
        if event.entity in self.burns_out_at:
            led = isinstance(event.order, em.MoveTarget) and event.order.lead
            self.ripple(where(event.entity), GOLD if led else ROSE, 36)
            self._spend(event.entity)

    def _spend(self, missile: int) -> None:
        del self.burns_out_at[missile]
        esper.delete_entity(missile)
