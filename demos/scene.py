"""What all scenes share. A scene needs no window, so tests and benchmarks run the same ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay

from .palette import WHITE, Color

Point = tuple[float, float]
Button = Literal["left", "right"]

RIPPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Gesture:
    """A click or a drag, in world units. A click ends where it starts."""

    start: Point
    end: Point
    button: Button = "left"
    shift: bool = False

    @property
    def heading(self) -> float | None:
        """The way of a drag, or None for a click."""
        (x, y), (end_x, end_y) = self.start, self.end
        return None if self.start == self.end else math.atan2(end_y - y, end_x - x)


@dataclass(frozen=True)
class Ripple:
    """A ring that spreads and fades, to mark a click or an event."""

    centre: Point
    radius: float
    color: Color
    born: float


class Scene(esper.Processor):
    """Fills the current world with units, then directs them as a game's own processor would.

    The first line of a subclass's docstring is its caption.
    """

    name: ClassVar[str]
    controls: ClassVar[str]
    legend: ClassVar[Mapping[str, Color]] = {}
    drag_marks: ClassVar[Mapping[Button, Literal["arrow", "box"]]] = {}
    size: ClassVar[Point] = (1280.0, 620.0)  # What must be in view, centred on the origin.
    patience: ClassVar[float] = 12.0  # Seconds after the last input until it plays itself again.
    photo_time: ClassVar[float] = 8.0  # When it looks its best.

    def __init__(self) -> None:
        self.random = np.random.default_rng(7)
        self.overlay = DebugOverlay()
        self.ripples: list[Ripple] = []
        self.status = ""
        self.held_keys: set[str] = set()  # By name, as for `on_key`.
        self.pointer: Point = (0.0, 0.0)
        self.time = 0.0
        self._last_time = -1e-9
        self._attended_until = 0.0
        self.build()

    @classmethod
    def caption(cls) -> str:
        return (cls.__doc__ or "").partition("\n")[0]

    # What a scene defines

    def build(self) -> None:
        raise NotImplementedError

    def visible_units(self) -> list[int]:
        return [each for each, _ in esper.get_component(Appearance) if esper.entity_exists(each)]

    def update(self) -> None:
        """Runs before every tick."""

    def autoplay(self) -> None:
        """Runs before every tick, unless someone is playing."""

    def on_release(self, gesture: Gesture) -> None:
        """A click, or the end of a drag."""

    def on_stroke(self, gesture: Gesture) -> None:
        """A press, or one small step of a drag."""

    def on_key(self, key: str) -> None:
        """A key that the window has no use for, by its name: "1", "X", "F5"."""

    # What a scene can use

    def process(self, dt: float, *args: Any, **kwargs: Any) -> None:
        self.update()
        if self.unattended:
            self.autoplay()
        self._last_time, self.time = self.time, self.time + dt
        while self.ripples and self.time - self.ripples[0].born > RIPPLE_SECONDS:
            del self.ripples[0]

    @property
    def unattended(self) -> bool:
        return self.time >= self._attended_until

    def attend(self) -> None:
        """Someone has taken the controls."""
        self._attended_until = self.time + self.patience

    def every(self, seconds: float, first: float = 0.0) -> bool:
        """True for one tick at `first`, and again after each period."""
        laps = (self.time - first) // seconds
        return laps >= 0 and laps > (self._last_time - first) // seconds

    def ripple(self, centre: Point, color: Color = WHITE, radius: float = 24.0) -> None:
        self.ripples.append(Ripple(centre, radius, color, self.time))

    def somewhere(self, margin: float = 80.0) -> Point:
        """A random point in view."""
        x, y = (0.5 * np.array(self.size) - margin) * self.random.uniform(-1, 1, 2)
        return float(x), float(y)


def where(entity: int) -> Point:
    position = esper.component_for_entity(entity, em.Position)
    return position.x, position.y


def polar(radius: float, angle: float, centre: Point = (0.0, 0.0)) -> Point:
    return centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)
