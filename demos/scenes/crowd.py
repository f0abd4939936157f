import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, RAINBOW, ROSE, TEAL, Color, gradient
from ..scene import Gesture, Point, Scene, polar

RADIUS = 5.5
ON_CIRCLE = 130
CIRCLE_CENTRE, CIRCLE_RADIUS = (-320.0, 0.0), 285.0
CROSSING, STREAM_REACH, STREAM_WIDTH = (320.0, 0.0), 290.0, 150.0


class Crowd(Scene):
    """Bodies go round each other: a swap across a circle, and two streams that cross."""

    name = "crowd"
    controls = "click: gather the circle there     right click: a blast"
    legend = {"eastward": TEAL, "northward": GOLD}
    photo_time = 6.0

    def build(self) -> None:
        angles = np.linspace(0, math.tau, ON_CIRCLE, endpoint=False)
        self.places = np.array([polar(CIRCLE_RADIUS, angle, CIRCLE_CENTRE) for angle in angles])
        colors = gradient(ON_CIRCLE, (*RAINBOW, BLUE))
        self.circle = [_walker(at, color) for at, color in zip(self.places, colors, strict=True)]
        self.walking: set[int] = set()
        self.streams: set[int] = set()
        em.subscribe(em.ARRIVED, self._on_done)
        em.subscribe(em.FAILED, self._on_done)
        self.overlay = DebugOverlay(self.circle, paths=False, targets=False, trail_seconds=2)

    def update(self) -> None:
        if self.every(0.4):
            for heading, color in ((0.0, TEAL), (math.pi / 2, GOLD)):
                for lane in np.linspace(-0.5, 0.5, 5) + self.random.uniform(-0.06, 0.06, 5):
                    middle = polar(STREAM_WIDTH * lane, heading + math.pi / 2, CROSSING)
                    start = polar(self.random.uniform(0, 12) - STREAM_REACH, heading, middle)
                    walker = _walker(start, color)
                    self.streams.add(walker)
                    goal = em.MoveTarget(*polar(STREAM_REACH + 40, heading, middle), radius=50)
                    esper.add_component(walker, goal)

    def autoplay(self) -> None:
        if not self.walking:
            self.places = np.roll(self.places, ON_CIRCLE // 2, axis=0)
            em.move(self.circle, self.places)
            self.walking = set(self.circle)

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "left":
            self.ripple(gesture.end)
            em.move(self.circle, gesture.end)
            self.walking = set(self.circle)
        else:
            self.ripple(gesture.end, ROSE, 110)
            hit = em.within(gesture.end, 110)
            away = em.positions(hit) - gesture.end
            distances = np.linalg.norm(away, axis=1, keepdims=True).clip(1e-6)
            em.push(hit, away * 0.8 * (110 / distances - 1), duration=0.25)

    def _on_done(self, event: em.Event) -> None:
        self.walking.discard(event.entity)
        if event.entity in self.streams:
            self.streams.remove(event.entity)
            esper.delete_entity(event.entity)


def _walker(at: Point, color: Color) -> int:
    return esper.create_entity(
        em.Position(*at), em.Speed(70), em.Body(RADIUS), Appearance("circle", 2 * RADIUS, color)
    )
