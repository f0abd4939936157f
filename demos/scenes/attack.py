import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import GOLD, ORANGE, ROSE, TEAL, VIOLET, gradient
from ..scene import Gesture, Scene, polar, where

COUNT = 12


class Attack(Scene):
    """Fighters make pass after pass at a moving target, on a tighter circle while they attack."""

    name = "attack"
    controls = "click: steer the carrier     right click: break off, or attack again"
    legend = {"carrier": TEAL, "fighters": ORANGE}
    photo_time = 11.0

    def build(self) -> None:
        self.carrier = esper.create_entity(
            em.Position(-120, 0),
            em.Heading(0),
            em.Speed(45, acceleration=40, braking=40),
            em.TurnRate(0.9),
            Appearance("triangle", 44, TEAL),
        )
        self.fighters = [
            esper.create_entity(
                em.Position(*polar(self.random.uniform(250, 650), place * math.tau / COUNT)),
                em.Heading(place * math.tau / COUNT + 2),
                em.Speed(self.random.uniform(170, 210), minimum=120),
                em.TurnRadius(110),
                em.MoveTarget.following(self.carrier, radius=10, lead=True),
                em.Loiter("orbit", radius=230),
                Appearance("plane", 22, color),
            )
            for place, color in enumerate(gradient(COUNT, (GOLD, ORANGE, ROSE, VIOLET)))
        ]
        self._toggle_attack()
        em.subscribe(em.PASSED, self._on_pass)
        self.overlay = DebugOverlay(circles=False, paths=False, targets=False, trail_seconds=2.2)

    def autoplay(self) -> None:
        if not esper.has_component(self.carrier, em.MoveTarget):
            side = -math.copysign(280, where(self.carrier)[0])
            em.move(self.carrier, (side, self.random.uniform(-60, 60)), radius=30)

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "left":
            self.ripple(gesture.end, TEAL)
            em.move(self.carrier, gesture.end)
        else:
            self._toggle_attack()

    def _toggle_attack(self) -> None:
        for fighter in self.fighters:
            if esper.has_component(fighter, em.AttackRun):
                esper.remove_component(fighter, em.AttackRun)  # Its Loiter takes over.
            else:
                run = em.AttackRun(self.random.uniform(110, 190), turn_radius=55)
                esper.add_component(fighter, run)

    def _on_pass(self, event: em.Event) -> None:
        if esper.has_component(event.entity, em.AttackRun):
            self.ripple(where(event.entity), GOLD, 30)
