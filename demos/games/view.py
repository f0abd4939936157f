"""What the view of every game shares: a camera, two bars of text, restarting and quitting."""

from abc import ABC, abstractmethod
from functools import cache
from typing import ClassVar, Generic, TypeVar

import arcade
from arcade import key

from ecs_movement.render import RenderSystem

from ..palette import GOLD, GREY, NIGHT, PANEL, WHITE, Color
from .game import Game, Point

G = TypeVar("G", bound=Game)

_BAR = 30  # Pixels.
_WALK_KEYS = {
    (0, 1): {key.W, key.UP},
    (-1, 0): {key.A, key.LEFT},
    (0, -1): {key.S, key.DOWN},
    (1, 0): {key.D, key.RIGHT},
}
_load_fonts = cache(arcade.resources.load_liberation_fonts)


class GameView(arcade.View, ABC, Generic[G]):
    goal: ClassVar[str]
    controls: ClassVar[str]
    field: ClassVar[Point]  # How much of the world is in view.

    def __init__(self) -> None:
        super().__init__()
        _load_fonts()
        self.camera, self._text_camera = arcade.Camera2D(), arcade.Camera2D()
        self.render = RenderSystem()
        self.held_keys: set[int] = set()
        self.pointer: Point = (0, 0)  # In pixels.
        self.on_resize(*self.window.size)
        self.game = self.new_game()

    # What a game defines

    @abstractmethod
    def new_game(self) -> G: ...

    @abstractmethod
    def draw_world(self, alpha: float) -> None: ...

    @abstractmethod
    def status(self) -> str: ...

    # What a game can use

    def in_world(self, x: float, y: float) -> Point:
        point = self.camera.unproject((x, y))
        return point.x, point.y

    def in_view(self) -> Point:
        """The width and height of the world between the bars: `field`, or more on one axis."""
        return self.width / self.camera.zoom, (self.height - 2 * _BAR) / self.camera.zoom

    def walking_direction(self) -> Point:
        """By W, A, S and D, or the arrow keys. Each part is -1, 0 or 1."""
        ways = [way for way, keys in _WALK_KEYS.items() if keys & self.held_keys]
        return sum(x for x, _ in ways), sum(y for _, y in ways)

    # What arcade calls

    def on_update(self, delta_time: float) -> None:
        self.game.advance(delta_time)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self.held_keys.add(symbol)
        if symbol == key.R:
            self.game.close()
            self.game = self.new_game()
        elif symbol == key.ESCAPE:
            self.window.close()

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self.held_keys.discard(symbol)

    def on_deactivate(self) -> None:
        self.held_keys.clear()  # Their release will go to another window.

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.pointer = x, y

    def on_resize(self, width: int, height: int) -> None:
        if width < 1 or height <= 2 * _BAR:  # Minimised.
            return
        self._text_camera.match_window(position=True)
        self.camera.match_window()
        self.camera.position = self.field[0] / 2, self.field[1] / 2
        self.camera.zoom = min(width / self.field[0], (height - 2 * _BAR) / self.field[1])
        size = min(width / 100, 13)
        self._goal = _text(self.goal, 12, height - _BAR / 2, GOLD, 1.1 * size, "left")
        self._status = _text("", width - 12, height - _BAR / 2, WHITE, 1.1 * size, "right")
        self._banner = _text("", width / 2, height - 2.5 * _BAR, GOLD, 2.4 * size)
        controls = f"{self.controls}     R: restart     Esc: quit"
        self._controls = _text(controls, width / 2, _BAR / 2, GREY, 0.9 * size)

    def on_draw(self) -> None:
        self.clear(NIGHT)
        with self.camera.activate():
            self.draw_world(self.game.step.alpha)
        with self._text_camera.activate():
            self._status.text = self.status()
            self._draw_bar(self._status, _BAR)
            self._goal.draw()
            self._draw_bar(self._controls, _BAR)
            if self.game.outcome:
                self._banner.text = f"You {self.game.outcome}. Press R to play again."
                self._draw_bar(self._banner, 3 * _BAR)

    def _draw_bar(self, text: arcade.Text, height: float) -> None:
        arcade.draw_rect_filled(arcade.XYWH(self.center_x, text.y, self.width, height), PANEL)
        text.draw()


def _text(
    words: str, x: float, y: float, color: Color, size: float, anchor: str = "center"
) -> arcade.Text:
    return arcade.Text(
        words,
        round(x),
        round(y),
        color,
        size,
        font_name="Liberation Sans",
        anchor_x=anchor,
        anchor_y="center",
    )
