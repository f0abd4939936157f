"""What a player gets: the install, the start, a frozen game, and ticks beside the JIT's.

Run it from an editable install, which has the JIT. It installs the checkout in a second
environment, to have the wheel.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import Result, race, report, seconds

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent

# Each is code that fills the current world, and how many ticks make a lap.
SCENES = {
    "20 units, linear": ("populate(name, em, 'linear', 20)", 101),
    "20 units, seek": ("populate(name, em, 'seek', 20)", 101),
    "20 units, turning": ("populate(name, em, 'turning', 20)", 101),
    "100,000 units, linear": ("populate(name, em, 'linear', 100_000)", 6),
    "100,000 units, seek": ("populate(name, em, 'seek', 100_000)", 6),
    "100,000 units, turning": ("populate(name, em, 'turning', 100_000)", 6),
    "10,000 flocking units": ("populate_flock(name, 10_000)", 3),
    "rts, 2,000 units under way": ("Playback(Rts).__enter__().run(5)", 3),
}

SERVER = """
import sys, esper, plain, ecs_movement as em
from orders import populate_flock
from worlds import populate, ticker
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scenes.rts import Rts
name = "timed"
{scene}
lap = ticker(esper.current_world, {ticks})
for _ in sys.stdin:
    print(lap(), flush=True)
"""


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def megabytes(*paths):
    return sum(path.lstat().st_size for path in paths if not path.is_dir()) / 1e6


@contextmanager
def ticking(python, scene, ticks):
    """An entrant for `race`, whose world is in a process of its own."""
    command = [python, "-c", SERVER.format(scene=scene, ticks=ticks)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=HERE, **pipes) as server:

        def lap():
            print(file=server.stdin, flush=True)
            return float(server.stdout.readline())

        lap()
        yield lap


def ticks_beside_the_jit(python):
    for work, (scene, ticks) in SCENES.items():
        with ticking(python, scene, ticks) as wheel, ticking(sys.executable, scene, ticks) as jit:
            ours, theirs = race(wheel, jit, rounds=100)
            yield Result(f"From the wheel: {work}", ours, "the JIT", theirs, at_most=1)
            if work.startswith("20 "):
                with ticking(python, scene.replace(" em,", " plain,"), ticks) as plain:
                    ours, theirs = race(wheel, plain, rounds=100)
                yield Result(f"From the wheel: {work}", ours, "plain esper", theirs, at_most=2)


def start(kind, python, command, scratch):
    def timed(*command):
        return lambda: seconds(lambda: run(*command, cwd=scratch))

    entrants, peer = (timed(*command), timed(python, "-c", "import numpy, esper")), "numpy, esper"
    for which, rounds in (("the very first run", 1), ("later runs", 15)):
        ours, theirs = race(*entrants, rounds=rounds)
        work = f"Start to first tick with every feature, {kind}: {which}"
        yield Result(work, ours, f"`import {peer}`", theirs, at_most=3)


def measure():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        venv.create(scratch / "venv", with_pip=True)
        scripts = sysconfig.get_path("scripts", "venv", {"base": scratch / "venv"})
        python = Path(scripts, "python")
        pip = partial(run, python, "-m", "pip", "--quiet", cwd=scratch)

        def install():  # The two halves of `pip install .`, which would not keep the wheel.
            pip("wheel", "--no-cache-dir", "--no-deps", ROOT)
            pip("install", "--no-cache-dir", *scratch.glob("*.whl"))

        yield Result("`pip install .`", seconds(install), "allowed", 180, at_most=1)
        size = megabytes(*scratch.glob("*.whl"))
        yield Result("The wheel", size, "allowed", 5, at_most=1, unit="MB")
        shutil.copy(HERE / "first_tick.py", scratch)
        yield from start("installed", python, [python, "first_tick.py"], scratch)

        pip("install", "pyinstaller")
        freeze = partial(run, python, "-m", "PyInstaller", "--log-level", "ERROR", cwd=scratch)
        freeze("first_tick.py")
        yield from start("frozen", python, [scratch / "dist/first_tick/first_tick"], scratch)
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        (scratch / "game.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
        freeze("game.py")
        size = megabytes(*(scratch / "dist/game").rglob("*"))
        yield Result("The README's game, frozen", size, "allowed", 130, at_most=1, unit="MB")

        yield from ticks_beside_the_jit(python)


if __name__ == "__main__":
    report(measure())
