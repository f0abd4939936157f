import esper

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from ..palette import BLUE, GOLD, GREEN, ROSE, TEAL, VIOLET, Color
from ..scene import Gesture, Point, Scene


class Turning(Scene):
    """The shortest way for a unit with a turning circle, and three ways to loiter."""

    name = "turning"
    controls = "click: send the ships there     right click: move the loiters there"
    legend = {"ships": BLUE, "circle": GOLD, "eight": ROSE, "orbit": VIOLET}
    photo_time = 9.0

    def build(self) -> None:
        self.ships = [
            _vehicle((-500, y), "arrow", radius, color)
            for y, radius, color in ((150, 40, GREEN), (0, 60, TEAL), (-150, 85, BLUE))
        ]
        self.planes = []
        for loiter, point, color in (
            (em.Loiter("circle", radius=55), (250, 110), GOLD),
            (em.Loiter("eight", radius=60), (470, 0), ROSE),
            (em.Loiter("orbit", radius=85), (240, -170), VIOLET),
        ):
            plane = _vehicle((0, point[1] / 2), "plane", 40, color)
            esper.add_component(plane, loiter)
            esper.add_component(plane, em.MoveTarget(*point))
            self.planes.append(plane)
        self.overlay = DebugOverlay(trail_seconds=4)

    def autoplay(self) -> None:
        for ship in self.ships:
            if not esper.has_component(ship, em.MoveTarget):
                em.move(ship, self.random.uniform((-470, -150), (0, 150)))

    def on_release(self, gesture: Gesture) -> None:
        self.ripple(gesture.end)
        for unit in self.ships if gesture.button == "left" else self.planes:
            esper.add_component(unit, em.MoveTarget(*gesture.end))


def _vehicle(at: Point, shape: str, radius: float, color: Color) -> int:
    return esper.create_entity(
        em.Position(*at),
        em.Heading(0),
        em.Speed(130),
        em.TurnRadius(radius),
        Appearance(shape, 26, color),
    )
