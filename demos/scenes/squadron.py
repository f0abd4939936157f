import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE, Color
from ..scene import Gesture, Point, Scene, where

CIRCUIT = [(420, 270), (420, -270), (-420, -270), (-420, 270)]


class Squadron(Scene):
    """Aircraft and tanks hold formation within their turning circles."""

    name = "squadron"
    controls = (
        "click: the wing circles there     right click or drag: send the tanks     "
        "X: lose the wing's leader"
    )
    legend = {"wing, on a route": BLUE, "leader": GOLD, "raiders, attacking": ROSE, "tanks": GREEN}
    drag_marks = {"right": "arrow"}
    size = (1600.0, 775.0)
    photo_time = 8.0

    def build(self) -> None:
        wing = [
            _plane((-440 - 30 * (n // 2), 270 + (-1) ** n * 30 * (1 + n // 2)), BLUE)
            for n in range(4)
        ]
        self.wing = em.create_formation(wing, em.Wedge(28), leader=_plane((-410, 270), GOLD))
        tanks = [
            esper.create_entity(
                em.Position(-200 + 36 * (n // 3), -200 + 36 * (n % 3)),
                em.Heading(0),
                em.Speed(60, acceleration=90, braking=120),
                em.TurnRate(2),
                Appearance("tank", 24, GREEN, layer=-1),
            )
            for n in range(6)
        ]
        self.tanks = em.create_formation(tanks, em.Box(36, columns=3))
        raiders = em.create_formation([_plane((400, 26 * n), ROSE) for n in range(3)], em.Wedge(26))
        esper.add_component(raiders, em.MoveTarget.following(self.tanks, radius=12))
        esper.add_component(raiders, em.AttackRun(140))
        em.subscribe(em.PASSED, self._on_pass)
        em.subscribe(em.LEADER_LOST, self._on_leader_lost)
        self.overlay = DebugOverlay(circles=False, paths=False, trail_seconds=2.5)

    def autoplay(self) -> None:
        if not esper.has_component(self.wing, em.Route):
            em.stop(self.wing)
            esper.add_component(self.wing, em.Route(CIRCUIT, repeat="loop", radius=70))
        if self.every(12.0):
            side = -math.copysign(200, where(self.tanks)[0])
            em.move(self.tanks, (side, self.random.uniform(-90, 90)))

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.start)
        if gesture.button == "left":
            em.move(self.wing, gesture.start)
            esper.add_component(self.wing, em.Loiter("orbit"))
        else:
            em.move(self.tanks, gesture.start, heading=gesture.heading)

    def on_key(self, key: str) -> None:
        if key == "X" and esper.has_component(self.wing, Appearance):
            self.ripple(where(self.wing), GOLD, 50)
            esper.delete_entity(self.wing)

    def _on_pass(self, event: em.Event) -> None:
        if event.entity != self.wing:
            self.ripple(where(self.tanks), ROSE, 70)

    def _on_leader_lost(self, event: em.Event) -> None:
        self.wing = event.entity


def _plane(at: Point, color: Color) -> int:
    return esper.create_entity(
        em.Position(*at),
        em.Heading(0),
        em.Speed(190, acceleration=200, braking=200, minimum=60),
        em.TurnRadius(45),
        Appearance("plane", 22, color),
    )
