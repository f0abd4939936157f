"""The bars of text above and below a scene."""

from functools import cache

import arcade
from pyglet.graphics import Batch

from .palette import GREY, PANEL, WHITE, Color
from .scene import Scene

_COMMON_KEYS = (
    "Tab, Backspace: scenes     Space: pause     - +: speed     R: restart     O: overlay     "
    "wheel: zoom     arrows, middle drag: pan     Esc: quit"
)
_load_fonts = cache(arcade.resources.load_liberation_fonts)


class Hud:
    """Laid out for one scene at one window size."""

    def __init__(self, scene: Scene, width: int, height: int) -> None:
        _load_fonts()
        self._scale = scale = min(max(width / 1280, 0.7), 1.5)
        self.bar_height = 50 * scale
        self._width, self._height = width, height
        self._batch = Batch()
        self._texts: list[arcade.Text] = []

        left, right = 14 * scale, width - 14 * scale
        upper, lower = height - 22 * scale, height - 42 * scale
        title = self._text(scene.name, left, upper, WHITE, 15, bold=True)
        self._text(scene.caption(), title.right + 14 * scale, upper, WHITE, 12)
        for words, color in scene.legend.items():
            left = self._text(f"\N{BULLET} {words}", left, lower, color, 11).right + 16 * scale
        self._text(scene.controls, 14 * scale, 29 * scale, WHITE, 12)
        self._text(_COMMON_KEYS, 14 * scale, 10 * scale, GREY, 10.5)
        self._figures = self._text("", right, upper, WHITE, 12, anchor="right")
        self._status = self._text("", right, lower, GREY, 11, anchor="right")

    def show(self, figures: str, status: str) -> None:
        self._figures.text, self._status.text = figures, status

    def draw(self) -> None:
        for bottom in (0, self._height - self.bar_height):
            arcade.draw_lbwh_rectangle_filled(0, bottom, self._width, self.bar_height, PANEL)
        self._batch.draw()

    def _text(
        self,
        words: str,
        x: float,
        y: float,
        color: Color,
        size: float,
        *,
        bold: bool = False,
        anchor: str = "left",
    ) -> arcade.Text:
        text = arcade.Text(
            words,
            round(x),
            round(y),
            color,
            size * self._scale,
            font_name="Liberation Sans",
            bold=bold,
            anchor_x=anchor,
            batch=self._batch,
        )
        self._texts.append(text)
        return text
