import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREY, ROSE, Color
from ..scene import Gesture, Point, Scene

CELL = 16.0
ROWS, COLUMNS = 38, 80
RADIUS = 6.0
CAMPS = (-300.0, 120.0), (300.0, 120.0)
MINE, DEPOT = (-392.0, -200.0), (392.0, -200.0)
WORKING_RANGE = 34.0  # From a building's centre.


class Traffic(Scene):
    """Two armies take turns at a bridge, and workers share a mine and a ford."""

    name = "traffic"
    controls = "click: send the blue army     right click: post a guard, or dismiss one"
    legend = {"armies": BLUE, "workers": GREY, "with gold": GOLD}
    photo_time = 6.0

    def build(self) -> None:
        blocked = np.zeros((ROWS, COLUMNS), bool)
        blocked[:, 36:44] = True  # The river,
        blocked[25:28, 36:44] = blocked[6:8, 36:44] = False  # the bridge and the ford,
        blocked[5:8, 14:17] = blocked[5:8, 63:66] = True  # the mine and the depot.
        em.set_map(em.GridMap(blocked, CELL, origin=(-0.5 * CELL * COLUMNS, -0.5 * CELL * ROWS)))

        self.armies = [_army(CAMPS[0], BLUE, 0.0), _army(CAMPS[1], ROSE, math.pi)]
        self.marching: set[int] = set()
        self.crossings = 0
        self.guards: set[int] = set()
        self.workers = {
            _unit((x, y), GREY, "circle", 70.0)
            for x in (-260, -240, 240, 260)
            for y in range(-250, -150, 17)
        }
        em.move(sorted(self.workers), MINE, radius=WORKING_RANGE)
        em.subscribe(em.ARRIVED, self._on_done)
        em.subscribe(em.FAILED, self._on_done)
        self.overlay = DebugOverlay(
            self.armies[0][::12], paths=False, targets=False, trail_seconds=2
        )

    def autoplay(self) -> None:
        if not self.marching:
            self.crossings += 1
            for side, army in enumerate(self.armies):
                self._send(army, CAMPS[(side + self.crossings) % 2])

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        if gesture.button == "left":
            self._send(self.armies[0], gesture.end)
        elif dismissed := self.guards.intersection(em.within(gesture.end, 3 * RADIUS).tolist()):
            self.guards -= dismissed
            for guard in dismissed:
                esper.delete_entity(guard)
        else:
            look = Appearance("ring", 4 * RADIUS, GOLD)
            self.guards.add(
                esper.create_entity(em.Position(*gesture.end), em.Body(2 * RADIUS), look)
            )

    def _send(self, army: list[int], point: Point) -> None:
        em.move(army, point)
        self.marching.update(army)

    def _on_done(self, event: em.Event) -> None:
        self.marching.discard(event.entity)
        if event.entity in self.workers and isinstance(event.order, em.MoveTarget):
            loaded = event.order.x == MINE[0] and event.reason is None
            esper.component_for_entity(event.entity, Appearance).color = GOLD if loaded else GREY
            em.move(event.entity, DEPOT if loaded else MINE, radius=WORKING_RANGE)


def _army(camp: Point, color: Color, heading: float) -> list[int]:
    places = em.Box(2.5 * RADIUS).offsets(64) + camp
    return [_unit((x, y), color, "triangle", 90.0, heading) for x, y in places.tolist()]


def _unit(at: Point, color: Color, shape: str, speed: float, heading: float = 0.0) -> int:
    look = Appearance(shape, 2 * RADIUS, color)
    return esper.create_entity(
        em.Position(*at), em.Heading(heading), em.Speed(speed), em.Body(RADIUS), look
    )
