import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, Color
from ..scene import Gesture, Point, Scene, polar, where

STAR = [polar(215, math.pi / 2 + 2 * corner * math.tau / 5, (-370, -15)) for corner in range(5)]
ZIGZAG = [(-40 + 120 * corner, 240 if corner % 2 else 130) for corner in range(6)]
ERRAND = [(60, -200), (260, -10), (380, -220), (540, -40), (120, 10)]


class Patrol(Scene):
    """Routes that loop, bounce, or grow as points are queued."""

    name = "patrol"
    controls = "click: add a waypoint     right click: stop, and forget the route"
    photo_time = 11.5
    legend = {"loop": BLUE, "bounce": ROSE, "yours": GOLD}

    def build(self) -> None:
        for corner in range(5):
            route = em.Route(STAR[corner:] + STAR[:corner], repeat="loop")
            _guard(STAR[corner - 1], "plane", BLUE, em.Speed(150), em.TurnRadius(36), route)
        for corner in (0, 2):
            route = em.Route(ZIGZAG, repeat="bounce")
            route.index = corner + 1
            _guard(ZIGZAG[corner], "diamond", ROSE, em.Speed(120), route)
        speed = em.Speed(170, acceleration=300, braking=300)
        self.scout = _guard((0, -60), "arrow", GOLD, speed, em.TurnRate(4))
        em.subscribe(em.WAYPOINT, self._on_waypoint)
        self.overlay = DebugOverlay(circles=False, trail_seconds=1.2)

    def autoplay(self) -> None:
        if not any(esper.has_component(self.scout, kind) for kind in (em.Route, em.MoveTarget)):
            for point in ERRAND:
                em.move(self.scout, point + self.random.uniform(-40, 40, 2), queue=True)

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "left":
            self.ripple(gesture.end, GOLD)
            em.move(self.scout, gesture.end, queue=True)
        else:
            em.stop(self.scout)

    def _on_waypoint(self, event: em.Event) -> None:
        red, green, blue = esper.component_for_entity(event.entity, Appearance).color
        self.ripple(where(event.entity), (red, green, blue))


def _guard(at: Point, shape: str, color: Color, *components: object) -> int:
    return esper.create_entity(
        em.Position(*at), em.Heading(0), Appearance(shape, 22, color), *components
    )
