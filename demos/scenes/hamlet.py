import math

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, ROSE, TEAL
from ..scene import Gesture, Point, Scene

# The centre, the size and the angle in degrees.
HOUSES = (
    ((-330, 150), (130, 76), 24),
    ((-205, 215), (84, 62), 24),
    ((-310, -30), (96, 110), -17),
    ((-265, -200), (150, 64), 38),
    ((-110, 60), (110, 70), -52),
    ((40, 190), (140, 72), -12),
    ((20, -150), (92, 92), 45),
    ((175, 30), (74, 140), 20),
    ((330, -170), (136, 70), -28),
    ((345, 175), (100, 80), 57),
)
BARN = (-150, -130), ((0, 0), (96, 0), (96, 30), (30, 30), (30, 90), (0, 90)), -65
# The centre and the radius.
TREES = (
    ((-420, 40), 24),
    ((-412, -135), 30),
    ((-200, 110), 17),
    ((-205, -50), 21),
    ((-85, 205), 26),
    ((15, 20), 34),
    ((75, 80), 13),
    ((140, -215), 28),
    ((195, -130), 18),
    ((200, 215), 31),
    ((285, 35), 22),
    ((345, 55), 15),
    ((335, -15), 19),
    ((410, 10), 27),
    ((445, -90), 16),
)
# The points and the width.
FENCES = (
    (((-385, 195), (-440, 250), (-400, 305)), 0),
    (((-335, -265), (-390, -305)), 0),
    (((-30, -60), (-70, -10)), 0),
    (((60, -55), (135, -95)), 5),
    (((30, -235), (-30, -275), (10, -305)), 0),
    (((110, 230), (140, 275), (120, 305)), 5),
    (((225, -65), (300, -105)), 0),
    (((215, 125), (280, 140)), 0),
    (((405, 205), (470, 305)), 0),
    (((375, -245), (420, -305)), 0),
)
EACH_SIDE = 560.0  # How far east and west of the middle the trips end.


class Hamlet(Scene):
    """Walls block just what they cover, so each body takes the gaps that it fits."""

    name = "hamlet"
    controls = "click: send everyone there"
    legend = {"on foot": TEAL, "riders": GOLD, "carts": ROSE, "giants": BLUE}
    size = (1280.0, 700.0)
    photo_time = 8.0

    def build(self) -> None:
        # There is no map: Obstacles are enough.
        for centre, size, degrees in HOUSES:
            _wall(em.Obstacle.rectangle(*size), centre, degrees)
        _wall(em.Obstacle(BARN[1]), BARN[0], BARN[2])
        for centre, radius in TREES:
            _wall(em.Obstacle.circle(radius), centre)
        for points, width in FENCES:
            _wall(em.Obstacle.line(points, width=width))

        kinds: list[tuple[object, ...]] = [
            *[(em.Body(5), em.Speed(95), Appearance("circle", 10, TEAL))] * 14,
            *[(em.Body(9), em.Speed(120), em.TurnRate(5), Appearance("arrow", 18, GOLD))] * 6,
            *[(em.Body(13), em.Speed(90), em.TurnRadius(22), Appearance("square", 18, ROSE))] * 4,
            *[(em.Body(22), em.Speed(80), Appearance("circle", 44, BLUE))] * 2,
        ]
        self.units = [
            esper.create_entity(em.Position(*place), em.Heading(0), *kind)
            for place, kind in zip(self._line_up(-EACH_SIDE, len(kinds)), kinds, strict=True)
        ]
        self.walking: set[int] = set()
        self.side = -EACH_SIDE
        for event in (em.ARRIVED, em.FAILED):
            em.subscribe(event, lambda done: self.walking.discard(done.entity))
        self.overlay = DebugOverlay(
            self.units, circles=False, paths=False, targets=False, bodies=True, trail_seconds=8
        )

    def autoplay(self) -> None:
        if not self.walking:
            self.side = -self.side
            em.move(self.units, self._line_up(self.side, len(self.units)))
            self.walking = set(self.units)

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        em.move(self.units, gesture.end)
        self.walking = set(self.units)

    def _line_up(self, x: float, count: int) -> list[Point]:
        """Two columns, in a new order each time."""
        ys = np.linspace(-280, 280, count)
        return [(x + 50 * (n % 2 - 0.5), ys[n]) for n in self.random.permutation(count).tolist()]


def _wall(obstacle: em.Obstacle, centre: Point = (0, 0), degrees: float = 0) -> None:
    esper.create_entity(em.Position(*centre), em.Heading(math.radians(degrees)), obstacle)
