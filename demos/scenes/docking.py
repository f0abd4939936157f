import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE, VIOLET, WALL
from ..scene import Gesture, Scene, where

# x, y and heading.
BERTHS = [
    *((x, 150.0, math.pi / 2) for x in (-330.0, -110.0, 110.0, 330.0)),
    *((x, -150.0, -math.pi / 2) for x in (-220.0, 0.0, 220.0)),
    (-470.0, -30.0, math.pi),
    (470.0, -30.0, 0.0),
]
REVERSING = (GOLD, GREEN, VIOLET)
STAY = 1.0  # Seconds in a berth.


class Docking(Scene):
    """The quickest way to a point and a heading, with and without a reverse gear."""

    name = "docking"
    controls = "drag: set the gold ship's point and heading     click: just the point"
    legend = {"yours, with a reverse gear": GOLD, "forwards only": BLUE}
    drag_marks = {"left": "arrow", "right": "arrow"}
    photo_time = 6.2

    def build(self) -> None:
        for x, y, heading in BERTHS:
            berth = Appearance("triangle", 48, WALL)
            esper.create_entity(em.Position(x, y), em.Heading(heading), berth)
        self.berth_of: dict[int, int] = {}
        self.leaves_at: dict[int, float] = {}
        for berth_number, color in zip(
            (0, 2, 4, 6, 8), (GOLD, BLUE, GREEN, ROSE, VIOLET), strict=True
        ):
            x, y, heading = BERTHS[berth_number]
            ship = esper.create_entity(
                em.Position(x, y),
                em.Heading(heading),
                em.Speed(170, acceleration=160, braking=130, reverse=90 * (color in REVERSING)),
                em.TurnRadius(62),
                Appearance("arrow", 30, color),
            )
            self.berth_of[ship], self.leaves_at[ship] = berth_number, 0.3 * berth_number
        self.yours = min(self.berth_of)
        em.subscribe(em.ARRIVED, self._on_docked)
        self.overlay = DebugOverlay(self.berth_of, circles=False, trail_seconds=3)

    def update(self) -> None:
        for ship, when in self.leaves_at.items():
            if self.time >= when and (ship != self.yours or self.unattended):
                free = [each for each in range(len(BERTHS)) if each not in self.berth_of.values()]
                self.berth_of[ship] = int(self.random.choice(free))
                x, y, heading = BERTHS[self.berth_of[ship]]
                em.move(ship, (x, y), heading=heading)
                self.leaves_at[ship] = math.inf

    def on_release(self, gesture: Gesture) -> None:
        em.move(self.yours, gesture.start, heading=gesture.heading)
        self.leaves_at[self.yours] = math.inf

    def _on_docked(self, event: em.Event) -> None:
        self.ripple(where(event.entity), radius=36)
        self.leaves_at[event.entity] = self.time + STAY
