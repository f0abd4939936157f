"""The `ecs-movement-demo` command."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import ecs_movement as em

from .games import GAMES
from .playback import Playback
from .scene import Scene
from .scenes import DEFAULT, SCENES

COMPILING = "Compiling for this machine. It happens only once: please wait."

_SECONDS = 10.0  # Of a headless run or a recording.
_MOST_RECORDED_PIXELS = 1e9  # A GIF is held in memory until it is written.


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.list:
        for name, listed in SCENES.items():
            print(f"{name:<10} {listed.caption()}")
        for name, caption in GAMES.items():
            print(f"{name:<10} A game. {caption}")
        return 0
    if options.scene in GAMES:
        for flag in ("headless", "seconds", "start", "screenshot", "record", "fps"):
            if getattr(options, flag) != parser.get_default(flag):
                parser.error(f"--{flag} is for scenes, and {options.scene} is a game")
        try:
            return _play(options.scene, options.size)
        except KeyboardInterrupt:
            return 130
    kind = SCENES[options.scene]
    if options.seconds is None and (options.screenshot or options.record or options.headless):
        still = options.screenshot and not options.record
        options.seconds = kind.photo_time if still else _SECONDS
    width, height = options.size
    if options.record and options.seconds * options.fps * width * height > _MOST_RECORDED_PIXELS:
        parser.error("that recording is too large: lower --seconds, --fps or --size")
    try:
        return _run(kind, options)
    except KeyboardInterrupt:
        return 130


def _run(kind: type[Scene], options: argparse.Namespace) -> int:
    capturing = bool(options.screenshot or options.record)
    if capturing or not options.headless:
        problem = _open_window(options.size, hidden=capturing)
        if problem:
            print(problem, file=sys.stderr)
            return 1
    watching = not capturing and not options.headless
    _compile(in_window=watching)
    if watching:
        from .window import show

        show(kind, options.start, options.seconds)
        return 0
    with Playback(kind) as playback:
        playback.run(options.start)
        if capturing:
            from .capture import capture

            try:
                capture(playback, options.seconds, options.fps, options.screenshot, options.record)
            except OSError as error:
                print(f"Cannot write the picture: {error}", file=sys.stderr)
                return 1
        else:
            playback.run(options.seconds)
        print(playback.summary())
    return 0


def _play(name: str, size: tuple[int, int]) -> int:
    if problem := _open_window(size, hidden=False):
        print(problem.partition("\n")[0], file=sys.stderr)  # The rest is about flags for scenes.
        return 1
    import arcade

    _compile(in_window=True)
    arcade.get_window().set_caption(f"ecs_movement: {name}")
    view = import_module(f".games.{name}.view", __package__).View()
    arcade.run(view)
    print(f"{name}: {view.game.outcome or 'left'} after {view.game.time:.1f} s")
    view.game.close()
    return 0


def _compile(*, in_window: bool) -> None:
    if not em.is_compiled():
        print(COMPILING, file=sys.stderr)
        if in_window:
            from .window import announce

            announce(COMPILING)
        em.compile_all()


def _open_window(size: tuple[int, int], *, hidden: bool) -> str | None:
    """Returns what to tell the user, if it fails."""
    no_gl = "--list and --headless work without one."
    no_display = f"{no_gl} So do --screenshot FILE and --record FILE, given OpenGL through EGL."
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        if not hidden and not os.environ.get("ARCADE_HEADLESS"):
            return f"There is no display to open a window on.\n{no_display}"
        os.environ["ARCADE_HEADLESS"] = "True"  # Arcade reads it on import.
    try:
        with redirect_stdout(sys.stderr):  # arcade 4 prints notices, which are not our output.
            import arcade

            arcade.Window(
                *size, "ecs_movement", resizable=True, antialiasing=False, visible=not hidden
            )
    except Exception as error:  # Each platform and driver has its own.
        if "Display" in type(error).__name__:
            return f"The display cannot be opened: check DISPLAY, or unset it.\n{no_display}"
        return (
            f"Cannot get an OpenGL 3.3 window: {error}\n{no_gl} On Debian or Ubuntu, install "
            "libegl1 libgl1-mesa-dri libglu1-mesa fontconfig."
        )
    return None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ecs-movement-demo", description="Watch and play with the movement systems."
    )
    add, seconds = parser.add_argument, _number(0, 86_400)
    names = [*SCENES, *GAMES]
    add("scene", nargs="?", default=DEFAULT, choices=names, metavar="SCENE", help="see --list")
    add("--list", action="store_true", help="list the scenes and the games")
    add("--headless", action="store_true", help="run with no window, and print what happened")
    add("--seconds", type=seconds, metavar="S", help="stop after this much of the scene")
    add("--start", type=seconds, default=0.0, metavar="S", help="skip this much of it first")
    add("--screenshot", type=_new_file, metavar="PNG", help="save the last frame; opens no window")
    add("--record", type=_new_file, metavar="GIF", help="save an animation; opens no window")
    add("--fps", type=_number(1, 50), default=20.0, help="frames a second of --record (20)")
    add("--size", type=_size, default=(1280, 720), metavar="WxH", help="in pixels (1280x720)")
    return parser


def _number(low: int, high: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high:,}, not {text}")
        return float(text)

    return number


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.partition("x")
    if not all(side.isdecimal() and 200 <= int(side) <= 4096 for side in (width, height)):
        raise argparse.ArgumentTypeError(f"must be like 1280x720, each 200 to 4096, not {text}")
    return int(width), int(height)


def _new_file(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"must name a file in a folder that exists, not {text!r}")
    return path
