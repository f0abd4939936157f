"""Plays one of the demo's games through the handlers that arcade calls."""

from contextlib import contextmanager

import numpy as np
from pixels import arcade, window

LEFT, RIGHT = arcade.MOUSE_BUTTON_LEFT, arcade.MOUSE_BUTTON_RIGHT
WALK_KEYS = {"D": (1, 0), "A": (-1, 0), "W": (0, 1), "S": (0, -1)}


@contextmanager
def playing(view_type):
    window()
    player = Player(view_type())
    try:
        yield player
    finally:
        player.game.close()


class Player:
    """Points are in the world. They reach the game as pixels, by its camera."""

    def __init__(self, view):
        self.view, self._held = view, set()

    @property
    def game(self):
        return self.view.game

    def wait(self, seconds):
        for _ in range(round(seconds * self.game.tick_rate)):
            self.view.on_update(1 / self.game.tick_rate)

    def wait_until(self, condition, timeout):
        for _ in range(round(timeout * 10)):
            if condition():
                return
            self.wait(0.1)
        raise AssertionError(f"not after {timeout} s: {self.game.outcome}, {self.view.status()}")

    def press(self, name):
        self.view.on_key_press(getattr(arcade.key, name), 0)
        self.view.on_key_release(getattr(arcade.key, name), 0)

    def walk(self, direction, dead_zone=0.0):
        """Hold the keys that lead this way, and let go of the others."""
        wanted = {name for name, way in WALK_KEYS.items() if np.dot(way, direction) > dead_zone}
        for name in wanted ^ self._held:
            handler = self.view.on_key_press if name in wanted else self.view.on_key_release
            handler(getattr(arcade.key, name), 0)
        self._held = wanted

    def mouse_down(self, point, button=LEFT, modifiers=0):
        self.view.on_mouse_press(*self.view.camera.project(point), button, modifiers)

    def mouse_up(self, point, button=LEFT, modifiers=0):
        self.view.on_mouse_release(*self.view.camera.project(point), button, modifiers)

    def click(self, point, button=LEFT, modifiers=0):
        self.mouse_down(point, button, modifiers)
        self.mouse_up(point, button, modifiers)

    def drag(self, start, end):
        self.mouse_down(start)
        self.mouse_up(end)
