import math

import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE
from ..scene import Gesture, Point, Scene, polar, where
from ..shapes import Arrowhead

SPACING = 19.0
TROOPS = ((48, "arrow", 14, BLUE), (36, "triangle", 11, GOLD), (12, "cross", 11, GREEN))
SHAPES: dict[str, em.Shape] = {
    "1": em.Box(SPACING, columns=12),
    "2": Arrowhead(SPACING),
    "3": em.Box(SPACING, columns=24),
    "4": em.Box(SPACING, columns=4),
    "5": em.Ring(190),
}
# A key for the shape, where to go, and the facing to end with.
DRILL = [
    ("1", (60, 60), 0.0),
    ("3", (380, 0), 0.0),
    ("3", (-40, 0), math.pi),
    ("2", (-380, -40), math.pi / 2),
    ("5", (-200, 20), 0.0),
    ("4", (300, -120), 0.0),
    ("1", (-380, 0), 0.0),
]


class Army(Scene):
    """A regiment wheels, turns about, changes shape and closes ranks."""

    name = "army"
    controls = (
        "click: march     drag: and face that way     right click: remove units     "
        "1 to 5: box, wedge, line, column, ring     A: add units"
    )
    legend = {"soldiers, rank 0": BLUE, "archers, rank 1": GOLD, "healers, rank 2": GREEN}
    drag_marks = {"left": "arrow"}
    photo_time = 18.9

    def build(self) -> None:
        troops = [
            self._recruit(rank, polar(self.random.uniform(0, 130), number, (-400, 0)))
            for rank, (count, *_) in enumerate(TROOPS)
            for number in range(count)
        ]
        self.anchor = em.create_formation(troops, SHAPES["1"])
        self.formation = esper.component_for_entity(self.anchor, em.Formation)
        self.drills, self.next_drill = 0, 1.0
        em.subscribe(em.ARRIVED, self._on_arrival)
        self.overlay = DebugOverlay(trail_seconds=1.2)

    def autoplay(self) -> None:
        if self.time >= self.next_drill:
            key, point, heading = DRILL[self.drills % len(DRILL)]
            self.on_key(key)
            em.move(self.anchor, point, heading=heading)
            self.drills, self.next_drill = self.drills + 1, math.inf
        if self.every(14.0, first=12.0) and self.formation.members:
            self._remove_near(where(self.random.choice(self.formation.members).item()))
        if self.every(14.0, first=19.0):
            self.on_key("A")

    def on_release(self, gesture: Gesture) -> None:
        if gesture.button == "left":
            self.ripple(gesture.start)
            em.move(self.anchor, gesture.start, heading=gesture.heading)
        else:
            self._remove_near(gesture.end)

    def on_key(self, key: str) -> None:
        if key in SHAPES:
            self.formation.shape = SHAPES[key]
        elif key == "A":
            for _ in range(8):
                recruit = self._recruit(0, (self.random.uniform(-80, 80), -330))
                esper.add_component(recruit, em.FormationSlot(self.anchor))

    def _on_arrival(self, event: em.Event) -> None:
        self.next_drill = self.time + 0.6

    def _remove_near(self, point: Point) -> None:
        self.ripple(point, ROSE, 32)
        for unit in em.within(point, 32).tolist():
            esper.delete_entity(unit)

    def _recruit(self, rank: int, at: Point) -> int:
        return esper.create_entity(
            em.Position(*at),
            em.Heading(0),
            em.Speed(self.random.uniform(110, 130), acceleration=500, braking=500),
            em.Rank(rank),
            Appearance(*TROOPS[rank][1:]),
        )
