"""Each example is run as a program, and then played."""

import math
import pkgutil
import runpy
import subprocess
import sys
from importlib import import_module

import esper
import numpy as np
import pytest
from pixels import arcade, picture, window
from support import DT, where

import ecs_movement as em
from ecs_movement.render import SpriteLink
from ecs_movement_demos import examples

GAMES = ["click_to_move", "custom_behaviour", "existing_sprites", "hero_party"]
GAMES += ["isometric_level", "thrusting_ship", "tower_defence"]


def start(name):
    window()
    return import_module(f"{examples.__name__}.{name}").Game()


def play(game, seconds):
    for _ in range(round(seconds / DT)):
        game.on_update(DT)
    game.on_draw()


def click(game, x, y, modifiers=0):
    game.on_mouse_press(x, y, arcade.MOUSE_BUTTON_LEFT, modifiers)


def test_no_example_is_left_out():
    assert [each.name for each in pkgutil.iter_modules(examples.__path__)] == [
        *GAMES,
        "unit_test",
        "with_pygame",
    ]


@pytest.mark.parametrize("name", GAMES)
def test_an_example_runs_as_a_program(name, monkeypatch):
    shown = []
    monkeypatch.setattr(window(), "run", shown.append)
    monkeypatch.setattr(arcade, "Window", lambda title: window())
    runpy.run_path(f"{examples.__path__[0]}/{name}.py", run_name="__main__")
    (game,) = shown
    play(game, DT)
    units, whole_game = em.units(having=em.Speed), arcade.Camera2D(position=(640, 360), zoom=0.15)
    starts, first_picture = em.positions(units), picture(game.on_draw, camera=whole_game)
    click(game, 150, 120)
    for symbol in arcade.key.LEFT, arcade.key.UP:
        game.on_key_press(symbol, 0)
    play(game, 1.5)
    assert (np.hypot(*(em.positions(units) - starts).T) > 20).all() and len(units)
    assert (picture(game.on_draw, camera=whole_game) != first_picture).any()


def test_click_to_move():
    game = start("click_to_move")
    click(game, 500, 400)
    click(game, 100, 120, arcade.key.MOD_SHIFT)
    play(game, 6)
    assert where(game.ship) == pytest.approx((100, 120))
    assert picture(game.on_draw)[100, 120].tolist() == list(arcade.color.SKY_BLUE.rgb)


def test_existing_sprites():
    game = start("existing_sprites")
    coin = game.coins[0]
    coin.position = (90, 70)
    click(game, 190, 170)
    play(game, 3)
    assert game.ship.position == pytest.approx((90, 70), abs=1e-3)
    assert coin not in game.coins


def test_hero_party():
    game = start("hero_party")
    game.on_key_press(arcade.key.UP, 0)
    play(game, 4)
    game.on_key_release(arcade.key.UP, 0)
    play(game, 2)
    x, y = where(game.hero)
    assert (x, y) == pytest.approx((400, 360 + 4 * 180), abs=20)
    behind = (x, y) - em.positions(game.party)
    assert (behind[:, 1] > 20).all() and np.abs(behind).max() < 150


def test_isometric_level():
    game = start("isometric_level")
    click(game, 900, 250)  # Over the canal.
    play(game, 6)
    sprite = esper.component_for_entity(game.hero, SpriteLink).sprite
    assert (sprite.center_x, sprite.center_y - sprite.height / 2) == pytest.approx((900, 250))


def test_thrusting_ship():
    game = start("thrusting_ship")
    game.on_key_press(arcade.key.UP, 0)
    play(game, 1)
    game.on_key_release(arcade.key.UP, 0)
    game.on_key_press(arcade.key.LEFT, 0)
    play(game, 0.5)
    assert em.headings(game.ship)[0] == pytest.approx(math.pi / 2 + 2 - math.tau)
    assert em.velocities(game.ship)[0] == pytest.approx((0, 400 * math.exp(-0.2)))
    travelled = 200 + 1000 * (1 - math.exp(-0.2))
    assert where(game.ship) == pytest.approx((100, (100 + travelled) % 200))


@pytest.mark.parametrize("towers", [0, 3])
def test_tower_defence(towers):
    game = start("tower_defence")
    for _ in range(towers):
        click(game, 300, 480)
    play(game, 20)
    assert (game.stopped > 20, game.leaked > 5) == (towers > 0, towers == 0)


def test_custom_behaviour():
    game = start("custom_behaviour")
    game.on_mouse_motion(300, 300, 0, 0)
    play(game, 8)
    for moth, liked in zip(game.moths, range(60, 200, 15), strict=True):
        assert math.dist(where(moth), (300, 300)) == pytest.approx(liked, abs=5)


def test_unit_test(tmp_path):
    command = [sys.executable, "-m", f"{examples.__name__}.unit_test"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout


def test_with_pygame():
    """In a process of its own, as SDL and pyglet should not share one."""
    program = f"""
import os, runpy, pygame
os.environ["SDL_VIDEODRIVER"] = "dummy"
frames = []
class Clock:
    def tick(self, rate):
        frames.append(rate)
        if len(frames) == 1:
            pygame.event.post(pygame.event.Event(pygame.MOUSEMOTION, pos=(600, 9000)))
            pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(600, 300)))
        if len(frames) == 400:
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        return 20
pygame.time.Clock = Clock
game = runpy.run_path({examples.__path__[0] + "/with_pygame.py"!r}, run_name="__main__")["game"]
import ecs_movement as em
x, y = em.positions(game.ships).round().astype(int)[em.positions(game.ships)[:, 1].argmax()]
offsets = em.positions(game.ships) - (600, 300)
assert abs(offsets.mean(axis=0)).max() < 24 and abs(offsets).max() < 96  # One ship wide, and four.
assert game.screen.get_at((x - 6, y)) == pygame.Color("skyblue")
assert game.screen.get_at((x, y + 15)) == pygame.Color("white")
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=250
    )
    assert done.returncode == 0, done.stderr
