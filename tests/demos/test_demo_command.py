"""The `ecs-movement-demo` command, from its flags to a real window."""

import os
import re
import subprocess
import sys
import time

import esper
import numpy as np
import pytest
from PIL import Image, ImageGrab, ImageSequence
from pixels import arcade, window

import ecs_movement as em
from ecs_movement_demos.cli import COMPILING, main
from ecs_movement_demos.games import GAMES
from ecs_movement_demos.palette import GOLD
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scenes import SCENES

COMMAND = [sys.executable, "-m", "ecs_movement_demos"]
NO_DISPLAY = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "ARCADE_HEADLESS")}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


def demo(*arguments, command=COMMAND):
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=NO_DISPLAY,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_list_names_every_scene_and_game(capsys):
    assert main(["--list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [*SCENES, *GAMES]


def test_headless_says_what_happened_and_never_imports_arcade():
    done = demo(
        "linear", "--headless", "--seconds", 3.3, command=[sys.executable, "-v", *COMMAND[1:]]
    )
    assert re.fullmatch(r"linear: 3.3 s, 180 units, [\d.]+ ms a tick; 180 ARRIVED\n", done.stdout)
    assert "import 'esper'" in done.stderr and "import 'arcade'" not in done.stderr


@pytest.mark.parametrize("compiled", [False, True])
def test_a_first_run_says_that_it_is_compiling(compiled, monkeypatch, capsys):
    monkeypatch.setattr(em, "is_compiled", lambda: compiled)
    monkeypatch.setattr(em, "compile_all", lambda: print("compiled", file=sys.stderr))
    main(["seek", "--headless", "--seconds", "0"])
    assert capsys.readouterr().err == ("" if compiled else f"{COMPILING}\ncompiled\n")


@on_linux
def test_with_no_display_it_names_the_flags_that_work():
    done = demo()
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert all(word in done.stderr for word in ("no display", "--headless", "--screenshot"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nonesuch", "turning"),
        ("--seconds -1", "from 0 to"),
        ("--seconds nan", "from 0 to"),
        ("--size 10x10", "like 1280x720"),
        ("--size big", "like 1280x720"),
        ("--screenshot no/such/folder.png", "a folder that exists"),
        ("--record long.gif --seconds 9999", "too large"),
        ("horde --headless", "horde is a game"),
    ],
)
def test_bad_flags_are_refused(arguments, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert words in capsys.readouterr().err


def test_a_screenshot_and_a_recording_need_no_display(tmp_path):
    window()
    png, gif = tmp_path / "still.png", tmp_path / "film.gif"
    flags = (
        f"turning --start 2 --seconds 1 --fps 5 --size 640x360 --screenshot {png} --record {gif}"
    )
    done = demo(*flags.split())
    assert done.stdout.startswith("turning: 3.0 s"), done.stderr
    with Image.open(png) as still, Image.open(gif) as film:
        assert (still.format, still.size, film.size) == ("PNG", (640, 360), (640, 360))
        assert len(where_is(GOLD, still))
        frames = [(each.info["duration"], each.tobytes()) for each in ImageSequence.Iterator(film)]
    assert len(set(frames)) == 5 and {duration for duration, _ in frames} == {200}


def test_tab_draws_every_scene_in_turn_and_leaves_no_world_behind():
    window()
    from ecs_movement_demos.window import SceneView

    worlds, view, seen = esper.list_worlds(), SceneView(Playback(SCENES["seek"])), []
    for _ in SCENES:
        view.on_key_press(arcade.key.TAB, 0)
        view.on_update(0.1)
        view.on_draw()
        seen.append(view.scene.name)
    view.playback.close()
    assert sorted(seen) == sorted(SCENES) and esper.list_worlds() == worlds


@pytest.mark.parametrize("name", GAMES)
def test_a_game_starts_by_its_name(name, monkeypatch, capsys):
    screen, worlds = window(), esper.list_worlds()

    def run(view):
        view.on_update(0.1)
        view.on_draw()

    monkeypatch.setattr(arcade, "Window", lambda *size, **options: screen)
    monkeypatch.setattr(arcade, "run", run)
    assert main([name]) == 0 and esper.list_worlds() == worlds
    assert capsys.readouterr().out == f"{name}: left after 0.1 s\n"


def where_is(color, image):
    """The (x, y) of each pixel of just this colour, between the bars of text."""
    matches = (np.asarray(image.convert("RGB")) == color).all(axis=2)
    matches[:40] = matches[-40:] = False
    return np.argwhere(matches)[:, ::-1]


def test_real_clicks_and_keys_in_a_real_window(display):
    window()
    env = NO_DISPLAY | {"DISPLAY": display}

    def xdotool(words):
        command = ["xdotool", *words.split()]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60).stdout

    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert game.poll() is None, game.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.2)

    def gold_ship_is_at(x, y):
        pixels = where_is(GOLD, ImageGrab.grab(xdisplay=display))
        return len(pixels) and np.abs(pixels.mean(axis=0) - (x, y)).max() < 3

    command = [*COMMAND, "patrol", "--size", "800x500"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, **pipes) as game:
        try:
            wait_for(lambda: xdotool("search --name patrol"))
            xdotool("search --name patrol windowfocus mousemove 400 250 key Tab")
            wait_for(lambda: xdotool("search --name docking"))
            xdotool("mousemove 330 240 mousedown 1 mousemove 330 150 mouseup 1")
            wait_for(lambda: gold_ship_is_at(330, 240))
            xdotool("key Escape")
            out, errors = game.communicate(timeout=60)
        finally:
            game.kill()
    assert game.returncode == 0 and out.startswith("docking:"), errors
