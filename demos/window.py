"""Shows a scene in an arcade window, and passes the mouse and the keys to it."""

import math
from dataclasses import replace

import arcade
import numpy as np
from arcade import key
from arcade.gl import Framebuffer
from pyglet.window.key import symbol_string

from ecs_movement.render import RenderSystem, draw_map

from .battlefield_art import BattlefieldArt
from .hud import Hud
from .palette import GRID, MUD, NIGHT, WALL, WHITE
from .playback import Playback
from .scene import RIPPLE_SECONDS, Button, Gesture, Point, Scene, polar
from .scenes import SCENES
from .scenes.rts import Rts

_BUTTONS: dict[int, Button] = {arcade.MOUSE_BUTTON_LEFT: "left", arcade.MOUSE_BUTTON_RIGHT: "right"}
_PAN_KEYS = {key.LEFT: (-1, 0), key.RIGHT: (1, 0), key.DOWN: (0, -1), key.UP: (0, 1)}
_SPEED_KEYS = {key.MINUS: 0.5, key.NUM_SUBTRACT: 0.5, key.EQUAL: 2, key.PLUS: 2, key.NUM_ADD: 2}
_PAN_SPEED = 700.0  # Pixels a second.
_LEAST_DRAG = 6.0  # Pixels. Less is a click by an unsteady hand.


def announce(notice: str) -> None:
    """Put up some words, ahead of a long wait."""
    window = arcade.get_window()
    window.dispatch_events()
    window.clear(NIGHT)
    arcade.Text(notice, *window.center, WHITE, 16, anchor_x="center").draw()
    window.flip()


def show(kind: type[Scene], start: float, seconds: float | None) -> None:
    """Run the open window until it is closed, or for so many seconds."""
    view = SceneView(Playback(kind), math.inf if seconds is None else seconds)
    view.playback.run(start)
    arcade.run(view)
    print(view.playback.summary())
    view.playback.close()


def _name_of(symbol: int) -> str:
    return symbol_string(symbol).removeprefix("NUM").lstrip("_")


class SceneView(arcade.View):
    def __init__(self, playback: Playback, seconds: float = math.inf) -> None:
        super().__init__()
        self.camera, self._hud_camera = arcade.Camera2D(), arcade.Camera2D()
        self._render = RenderSystem()
        self._seconds_left = seconds
        self._held_keys: set[int] = set()
        self._play(playback)

    def _play(self, playback: Playback) -> None:
        self.playback, self.scene = playback, playback.scene
        self._art = BattlefieldArt(self.scene) if isinstance(self.scene, Rts) else None
        self._speed, self._paused, self._overlaid = 1.0, False, True
        self._gesture: Gesture | None = None
        self._figures, self._figures_due = "", 0.0
        self.window.set_caption(f"ecs_movement: {self.scene.name}")
        self.on_resize(*self.window.size)

    def on_resize(self, width: int, height: int) -> None:
        if width < 1 or height < 1:  # Minimised.
            return
        self._hud = Hud(self.scene, width, height)
        self._hud_camera.match_window(position=True)
        self.camera.match_window()
        room = max(height - 2 * self._hud.bar_height, 1)
        self._fitting_zoom = min(width / self.scene.size[0], room / self.scene.size[1])
        self.camera.position, self.camera.zoom = (0, 0), self._fitting_zoom

    def on_update(self, delta_time: float) -> None:
        for held in self._held_keys:
            self._pan(*np.multiply(_PAN_KEYS[held], _PAN_SPEED * min(delta_time, 0.1)))
        before = self.scene.time
        if not self._paused:
            self.playback.advance(delta_time * self._speed)
        self._seconds_left -= self.scene.time - before
        if self._seconds_left <= 1e-9:
            self.window.close()

    # Drawing

    def on_draw(self) -> None:
        self.draw_to(self.window.ctx.screen)

    def draw_to(self, target: Framebuffer) -> None:
        alpha = self.playback.step.alpha
        target.clear(color=NIGHT)
        self.camera.render_target = self._hud_camera.render_target = target
        with self.camera.activate():
            if self._art:
                self._art.dress()
                self._art.draw_ground(alpha)
            else:
                self._draw_grid()
                draw_map(wall_color=WALL, cost_color=MUD)
            if self._overlaid:
                self.scene.overlay.draw(alpha)
            self._render.draw(alpha)
            if self._art:
                self._art.draw_units()
            self._draw_ripples()
            self._draw_gesture()
        if self.scene.time >= self._figures_due:
            self._figures, self._figures_due = self.playback.figures(), self.scene.time + 0.5
        pace = "paused" if self._paused else "" if self._speed == 1 else f"speed x{self._speed:g}"
        self._hud.show(self._figures, "     ".join(filter(None, (self.scene.status, pace))))
        with self._hud_camera.activate():
            self._hud.draw()

    def _draw_grid(self) -> None:
        (left, bottom), (right, top) = self._in_world(0, 0), self._in_world(*self.window.size)
        gap = 100 * 2 ** math.ceil(math.log2(0.55 / self.camera.zoom))
        xs = range(math.ceil(left / gap), math.ceil(right / gap))
        ys = range(math.ceil(bottom / gap), math.ceil(top / gap))
        ends = [(x * gap, y) for x in xs for y in (bottom, top)]
        ends += [(x, y * gap) for y in ys for x in (left, right)]
        arcade.draw_lines(ends, GRID, 1 / self.camera.zoom)

    def _draw_ripples(self) -> None:
        for ripple in self.scene.ripples:
            age = min((self.scene.time - ripple.born) / RIPPLE_SECONDS, 1.0)
            radius = ripple.radius * (0.2 + age) ** 0.5
            color = (*ripple.color, int(255 * (1 - age)))
            arcade.draw_circle_outline(*ripple.centre, radius, color, 2 / self.camera.zoom, 0, 32)

    def _draw_gesture(self) -> None:
        gesture, pixel = self._gesture, 1 / self.camera.zoom
        if gesture is None or gesture.heading is None:
            return
        mark = self.scene.drag_marks.get(gesture.button)
        if mark == "box":
            (left, right), (bottom, top) = map(sorted, zip(gesture.start, gesture.end, strict=True))
            arcade.draw_lrbt_rectangle_filled(left, right, bottom, top, (*WHITE, 24))
            arcade.draw_lrbt_rectangle_outline(left, right, bottom, top, WHITE, pixel)
        elif mark == "arrow":
            barbs = [polar(14 * pixel, gesture.heading + turn, gesture.end) for turn in (2.6, -2.6)]
            ends = [point for tail in (gesture.start, *barbs) for point in (tail, gesture.end)]
            arcade.draw_lines(ends, WHITE, 2 * pixel)

    # The mouse

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button in _BUTTONS:
            point = self._in_world(x, y)
            self._gesture = Gesture(point, point, _BUTTONS[button], bool(modifiers & key.MOD_SHIFT))
            self.scene.attend()
            self.scene.on_stroke(self._gesture)

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.scene.pointer = self._in_world(x, y)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, _mods: int) -> None:
        self.on_mouse_motion(x, y, dx, dy)
        if buttons & arcade.MOUSE_BUTTON_MIDDLE:
            self._pan(-dx, -dy)
        elif self._gesture is not None:
            point = self._in_world(x, y)
            self.scene.attend()
            self.scene.on_stroke(replace(self._gesture, start=self._gesture.end, end=point))
            self._gesture = replace(self._gesture, end=point)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if self._gesture is not None and self._gesture.button == _BUTTONS.get(button):
            gesture, self._gesture, end = self._gesture, None, self._in_world(x, y)
            dragged = math.dist(gesture.start, end) * self.camera.zoom >= _LEAST_DRAG
            self.scene.attend()
            self.scene.on_release(replace(gesture, end=end if dragged else gesture.start))

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        before, fitting = self._in_world(x, y), self._fitting_zoom
        self.camera.zoom = min(max(self.camera.zoom * 1.15**scroll_y, fitting / 4), fitting * 16)
        self._pan(*np.subtract(before, self._in_world(x, y)) * self.camera.zoom)

    def _in_world(self, x: float, y: float) -> Point:
        point = self.camera.unproject((x, y))
        return point.x, point.y

    def _pan(self, right: float, up: float) -> None:
        x, y = self.camera.position
        self.camera.position = float(x + right / self.camera.zoom), float(y + up / self.camera.zoom)

    # The keys

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol in _PAN_KEYS:
            self._held_keys.add(symbol)
        elif symbol in _SPEED_KEYS:
            self._speed = min(max(self._speed * _SPEED_KEYS[symbol], 1 / 8), 4.0)
        elif symbol in (key.TAB, key.BACKSPACE):
            self._switch(1 if symbol == key.TAB else -1)
        elif symbol == key.R:
            self._switch(0)
        elif symbol == key.SPACE:
            self._paused = not self._paused
        elif symbol == key.O:
            self._overlaid = not self._overlaid
        elif symbol == key.ESCAPE:
            self.window.close()
        else:
            self.scene.attend()
            self.scene.held_keys.add(_name_of(symbol))
            self.scene.on_key(_name_of(symbol))

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held_keys.discard(symbol)
        self.scene.held_keys.discard(_name_of(symbol))

    def _switch(self, steps: int) -> None:
        kinds = list(SCENES.values())
        self.playback.close()
        self._play(Playback(kinds[(kinds.index(type(self.scene)) + steps) % len(kinds)]))
