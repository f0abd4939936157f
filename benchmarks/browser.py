"""Ticks in Pyodide under Node, beside those of this machine's wheel on one thread.

Run it from an editable install with the `wheels` extra. It builds both wheels if dist/ lacks them.
"""

import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

from harness import Result, race, report

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent

# Each is code that fills the current world, how many ticks make a lap, and the most that we allow.
SCENES = {
    "100 bodies": ("crowd(100)", 21, 3),
    "1,000 bodies": ("crowd(1_000)", 5, 3),
    "10,000 bodies": ("crowd(10_000)", 3, 3),
    "rts, 2,000 units under way": ("Playback(Rts).__enter__().run(5)", 3, 3),
    "20 seeking units": ("populate('timed', em, 'seek', 20)", 101, None),
    "100,000 seeking units": ("populate('timed', em, 'seek', 100_000)", 5, None),
}

SERVER = """
import math, random, sys, esper, ecs_movement as em
from worlds import populate, ticker
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scenes.rts import Rts

def crowd(count):
    em.add_systems()
    side, far = math.isqrt(count), random.Random(1).uniform
    for n in range(count):
        start, goal = (n % side * 40, n // side * 40), (far(-5e4, 5e4), far(-5e4, 5e4))
        esper.create_entity(em.Position(*start), em.Speed(100), em.Body(10), em.MoveTarget(*goal))
    for _ in range(60):
        esper.process(1 / 60)

{scene}
lap = ticker(esper.current_world, {ticks})
for _ in sys.stdin:
    print(lap(), flush=True)
"""


@contextmanager
def ticking(python, program):
    """An entrant for `race`, whose world is in a process of its own."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*python, program], cwd=program.parent, **pipes) as server:

        def lap():
            print(file=server.stdin, flush=True)
            return float(server.stdout.readline())

        lap()
        yield lap


def measure():
    sys.path.insert(0, str(ROOT))
    from wheelbuild.reuse import current_wheels
    from wheelbuild.targets import TARGETS, this_platform
    from wheelbuild.web import EXAMPLE, build_site

    with tempfile.TemporaryDirectory() as name:
        installed, site, program = (Path(name, each) for each in ("installed", "site", "ticks.py"))
        targets = [TARGETS[this_platform()], TARGETS["pyodide-wasm32"]]
        with zipfile.ZipFile(current_wheels(targets, ROOT / "dist")[0]) as wheel:
            wheel.extractall(installed)
        build_site(EXAMPLE, site)
        native = ["env", f"PYTHONPATH={installed}:{HERE}", "NUMBA_NUM_THREADS=1", sys.executable]
        pyodide = ["env", f"PYTHONPATH={HERE}", "node", ROOT / "tests/web/python.mjs", site]
        for work, (scene, ticks, most) in SCENES.items():
            program.write_text(SERVER.format(scene=scene, ticks=ticks))
            with ticking(pyodide, program) as there, ticking(native, program) as here:
                ours, theirs = race(there, here, rounds=40)
            yield Result(f"In Pyodide: {work}", ours, "one native thread", theirs, at_most=most)


if __name__ == "__main__":
    report(measure())
