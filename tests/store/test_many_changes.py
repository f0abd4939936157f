"""Changes that are taken in together give the game that they give one at a time."""

import inspect
import random
from functools import partial

import esper
import numpy as np
import pytest
from support import DT

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

# Read from the signature, so that a new option cannot be left out.
SPEED_OPTIONS = [
    {"acceleration": 200, name: True if option.default is False else 20}
    for name, option in inspect.signature(em.Speed).parameters.items()
    if option.kind is option.KEYWORD_ONLY
]


class Enemy:
    pass


def play(seed, after_each_call):
    rng, units, kept, seen = random.Random(seed), [], [], []
    pace, rate, rally = em.Speed(70, braking=50), em.TurnRate(1), em.MoveTarget(-60, 0)

    def point():
        return rng.uniform(-40, 40), rng.uniform(-40, 40)

    def launched():
        speed = em.Speed(90, acceleration=10)
        speed.current = 40
        return speed

    speeds = [lambda: pace, launched, *(partial(em.Speed, 90, **each) for each in SPEED_OPTIONS)]
    orders = [
        lambda: em.MoveTarget(*point()),
        lambda: em.MoveTarget(*point(), radius=rng.choice([0, 30])),
        lambda: em.MoveTarget(*point(), heading=rng.choice([None, 1.0])),
        lambda: rng.choice([rally, em.MoveTarget.following(prey)]),
        lambda: em.Route([point(), point()]),
        lambda: em.Throttle(rng.choice([0, -1, 1])),
    ]
    extras = [
        list,
        lambda: [rng.choice([rate, em.TurnRate(3)]), Enemy()],
        lambda: [em.TurnRadius(9), em.TurnRate(3)],
    ]
    prey = esper.create_entity(em.Position(300, 300))
    em.within((0, 0), 1, having=Enemy)
    for _ in range(12):
        extra, order, next_order = rng.choice(extras), rng.choice(orders), rng.choice(orders[:5])
        rng.shuffle(units)
        for unit in units[8:]:
            esper.add_component(unit, next_order())
            after_each_call()
        for unit in units[:7]:
            kept += [each for each in esper.components_for_entity(unit) if type(each) is not Enemy]
            esper.delete_entity(unit, immediate=seed % 2 == 0)
            after_each_call()
        del units[:7]
        for _ in range(9):
            parts = em.Position(*point()), em.Heading(rng.random()), rng.choice(speeds)(), *extra()
            units.append(esper.create_entity(*parts, order()))
            after_each_call()
        run(0.3, dt=0.1)
        em.stop(units[:8], hold=True)
        seen.append((em.state_hash(), repr(kept), em.within((0, 0), 1e4, having=Enemy).tolist()))
    return seen


@pytest.mark.parametrize("seed", range(8))
def test_they_give_the_same_game_as_one_at_a_time(seed):
    with fresh_world():
        singly = play(seed, em.units)
    with fresh_world():
        assert play(seed, lambda: None) == singly


@pytest.mark.usefixtures("movement_world")
@pytest.mark.parametrize("mistake", ["shared", "follows itself", "alias"])
def test_one_mistake_among_many_is_named_and_can_be_mended(mistake):
    places = [em.Position(n, 0) for n in range(10)]
    units = [esper.create_entity(each, em.Speed(600), em.MoveTarget(5, 5)) for each in places]
    wrong, alias, words = {
        "shared": (places[2], None, "share one Position"),
        "follows itself": (em.MoveTarget.following(units[7]), None, "cannot follow itself"),
        "alias": (3, em.Speed, "in place of a Speed"),
    }[mistake]
    right = esper.component_for_entity(units[7], alias or type(wrong))
    esper.add_component(units[7], wrong, alias)
    for _ in range(2):
        with pytest.raises(ValueError, match=words):
            esper.process(DT)
    esper.add_component(units[7], right)
    esper.process(DT)
    assert np.array_equal(em.positions(units), np.full((10, 2), 5))
