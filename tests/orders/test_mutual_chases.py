"""Two vehicles that chase each other must meet, and not circle for good."""

import math

import esper
import numpy as np
import pytest
from support import listen

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

MOMENTUM = {"acceleration": 150, "braking": 150}


def duels(turn, limits, *, bodies=False, radius=0):
    """Far apart, in 40 poses. The first five are abreast and face opposite ways."""
    random, units = np.random.default_rng(0), []
    for number in range(40):
        headings, gap = random.uniform(-math.pi, math.pi, 2), random.uniform(30, 300)
        if number < 5:
            headings, gap = (math.pi / 2, -math.pi / 2), 40 + 20 * number
        pair = [
            esper.create_entity(em.Position(x, 1e4 * number), em.Heading(heading), turn)
            for x, heading in zip((0, gap), headings, strict=True)
        ]
        for team, unit in enumerate(pair):
            esper.add_component(unit, em.Speed(100, **limits))
            esper.add_component(unit, em.MoveTarget.following(pair[1 - team], radius=radius))
            if bodies:
                esper.add_component(unit, em.Body(10, team=team))
        units += pair
    return units


@pytest.mark.parametrize("bodies", [False, True])
@pytest.mark.parametrize("limits", [{}, MOMENTUM], ids=["no momentum", "momentum"])
@pytest.mark.parametrize("turn", [lambda: em.TurnRate(2.5), lambda: em.TurnRadius(40)])
def test_ground_vehicles_meet_within_seconds(turn, limits, bodies):
    arrived, units = listen(em.ARRIVED), duels(turn(), limits, bodies=bodies)
    run(12)
    assert sorted(event.entity for event in arrived) == units


@pytest.mark.parametrize("reach", [{"bodies": True}, {"radius": 20}], ids=["bodies", "a radius"])
def test_aircraft_meet_in_the_end(reach):
    arrived, units = listen(em.ARRIVED), duels(em.TurnRadius(40), {"minimum": 70}, **reach)
    run(60)
    assert sorted(event.entity for event in arrived) == units


@pytest.mark.parametrize("escort", [0, 1])
@pytest.mark.parametrize("radius", [0, 60])
def test_a_car_catches_its_own_escort(escort, radius):
    arrived, units = listen(em.ARRIVED), duels(em.TurnRadius(40), {})
    for unit, prey in zip(units[escort::2], units[1 - escort :: 2], strict=True):
        esper.add_component(unit, em.MoveTarget.following(prey, radius=radius, stay=True))
    run(15)
    assert sorted(event.entity for event in arrived) == units[1 - escort :: 2]


@pytest.mark.parametrize("bodies", [False, True])
@pytest.mark.parametrize("turn", [lambda: em.TurnRate(2.5), lambda: em.TurnRadius(40)])
def test_waiting_is_not_taken_for_a_catch(turn, bodies):
    gaps, units = [], duels(turn(), {}, bodies=bodies)
    em.subscribe(
        em.ARRIVED,
        lambda event: gaps.append(math.dist(*em.positions([event.entity, event.order.entity]))),
    )
    run(12)
    assert len(gaps) == len(units)
    assert max(gaps) < 21 * bodies + 2 * 100 / 60
