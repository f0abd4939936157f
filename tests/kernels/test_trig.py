"""Our trigonometry against mpmath at 200 bits, in units of the last place."""

import itertools
import math
import random

import esper
import mpmath
import numpy as np
import pytest

import ecs_movement as em
from ecs_movement._kernels import trig

COUNT = 2000


def spread_over(low, high, seed=0):
    """Of either sign, with sizes spread evenly over the powers of ten."""
    rng = random.Random(seed)
    return [rng.choice((-1, 1)) * 10 ** rng.uniform(low, high) for _ in range(COUNT)]


def evenly(limit, seed=0):
    rng = random.Random(seed)
    return [rng.uniform(-limit, limit) for _ in range(COUNT)]


def worst_error(function, reference, *columns):
    worst = 0
    with mpmath.workprec(200):
        for arguments in zip(*columns, strict=True):
            exact = reference(*map(mpmath.mpf, arguments))
            error = abs(function(*arguments) - exact) / math.ulp(float(exact))
            assert mpmath.isfinite(error), arguments
            worst = max(worst, error)
    return worst


QUARTER_TURNS = [quarters * math.pi / 2 for quarters in range(-COUNT // 2, COUNT // 2)]
NEAR_ONE = [math.copysign(1 - abs(gap), gap) for gap in spread_over(-17, 0)]


@pytest.mark.parametrize(
    "angles",
    [evenly(7), spread_over(-300, 0), spread_over(0, 12), QUARTER_TURNS],
    ids=["usual", "tiny", "huge", "on the axes"],
)
def test_sine_and_cosine_are_within_one_place(angles):
    assert worst_error(lambda x: em.move_forward((0, 0), x, 1)[0], mpmath.cos, angles) < 1
    assert worst_error(lambda x: em.move_forward((0, 0), x, 1)[1], mpmath.sin, angles) < 1


@pytest.mark.parametrize(
    ("name", "places", "columns"),
    [
        ("atan2", 2, [evenly(1), evenly(1, seed=1)]),
        ("atan2", 2, [spread_over(-12, 12), spread_over(-12, 12, seed=1)]),
        ("atan", 2, [evenly(4) + spread_over(-30, 30)]),
        ("asin", 3, [evenly(1) + NEAR_ONE + spread_over(-30, 0)]),
        ("acos", 3, [evenly(1) + NEAR_ONE]),
        ("exp", 2, [evenly(700) + spread_over(-20, 1)]),
        ("hypot", 2, [spread_over(-3, 3), spread_over(-3, 3, seed=1)]),
    ],
)
def test_the_others_are_within_a_few_places(name, places, columns):
    assert worst_error(getattr(trig, name), getattr(mpmath, name), *columns) < places


def test_atan2_has_the_standard_values_on_the_axes_and_at_infinity():
    for y, x in itertools.product([0.0, -0.0, 1.0, -1.0, math.inf, -math.inf], repeat=2):
        assert trig.atan2(y, x).hex() == math.atan2(y, x).hex(), (y, x)


def test_extreme_arguments_give_sound_answers():
    for angle in spread_over(12, 308):
        assert math.hypot(*trig.sin_cos(angle)) == pytest.approx(1, abs=1e-15)
    for bad in (math.nan, math.inf, -math.inf):
        assert np.isnan(trig.sin_cos(bad)).all()
    assert np.isnan(
        [trig.atan2(math.nan, 1.0), trig.atan2(0.0, math.nan), trig.exp(math.nan)]
    ).all()
    assert [trig.exp(x) for x in (-math.inf, -1e12, 0.0, 1e12)] == [0, 0, 1, math.inf]


def test_headings_read_the_same_one_by_one_and_all_at_once(movement_world):
    parts = [em.Heading(angle) for angle in evenly(3)[:50]]
    order = em.Speed(10), em.TurnRate(1), em.MoveTarget(0, 99)
    units = [esper.create_entity(em.Position(0, 0), heading, *order) for heading in parts]
    esper.process(0.3)
    assert em.headings(units).tolist() == [heading.angle for heading in parts]
