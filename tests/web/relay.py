"""One platform's part in an exchange of saves: python relay.py write|resume FOLDER"""

import sys
from pathlib import Path

import esper

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

sys.path.append(str(Path(__file__).parents[1] / "shipping"))
from golden_replay import SECONDS, Game


def write(folder):
    """Saves the golden replay after each second."""
    with fresh_world(systems=False):
        game = Game()
        for second in range(SECONDS):
            game.give_orders(second)
            game.play_second()
            em.save(folder / f"{second:02}.sav")


def resume(folder):
    """For each save, its units, then its hash on loading and half a second later."""
    for file in sorted(folder.glob("*.sav")):
        with fresh_world():
            em.load(file)
            loaded = em.state_hash()
            run(0.5)
            print(len(esper.get_component(em.Position)), loaded, em.state_hash())


if __name__ == "__main__":
    {"write": write, "resume": resume}[sys.argv[1]](Path(sys.argv[2]))
