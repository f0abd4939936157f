"""When an order is given up does not depend on what else steers the unit."""

import esper
import numpy as np
import pytest
from map_support import travel, use
from pytest import approx
from support import jittered, spawn

import ecs_movement as em
from ecs_movement.testing import fresh_world, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def trip_by_a_wall(*parts, **options):
    """The seconds until the order ends, and how it does. The wall is from x = 320 to 352."""
    blocked = np.zeros((40, 64), bool)
    blocked[:30, 10] = True
    with fresh_world():
        use(blocked, 32)
        path, ending = travel(spawn(em.Body(12), *parts, speed=150, **options), 60, dt=1 / 60)
    return len(path) / 60, ending


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("behaviour", [em.Wander, em.Flock])
def test_a_unit_that_cannot_turn_from_a_wall_is_blocked_whatever_steers_it(behaviour, seed):
    at = jittered((300, 500), seed)
    plain = trip_by_a_wall(em.TurnRate(0), em.MoveTarget(100, 500), at=at)
    steered = trip_by_a_wall(em.TurnRate(0), em.MoveTarget(100, 500), behaviour(seed), at=at)
    assert (plain[1], steered[1]) == ("blocked", "blocked")
    assert steered[0] == approx(plain[0], abs=1)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("turn", "tolerance"),  # Where a vehicle touches the corner depends on the least nudge.
    [([], 0.01), ([em.TurnRate(3)], 0.01), ([em.TurnRadius(24)], 0.025)],
)
def test_a_faint_behaviour_is_not_taken_for_a_crowd(turn, tolerance, seed):
    at = jittered((100, 500), seed)
    plain = trip_by_a_wall(em.MoveTarget(500, 500), *turn, at=at)
    faint = trip_by_a_wall(em.MoveTarget(500, 500), em.Wander(weight=1e-6), *turn, at=at)
    assert (plain[1], faint[1]) == ("arrived", "arrived")
    assert faint[0] == approx(plain[0], rel=tolerance)


@pytest.mark.heavy
def test_an_aircraft_gets_no_extra_time_for_being_slow_to_speed_up():
    blocked = np.ones((5, 12), bool)
    blocked[2, 1:8] = False
    em.set_map(em.GridMap(blocked, 20))
    limits = em.Speed(2000, minimum=1000, acceleration=20)
    unit = esper.create_entity(em.Position(100, 50), limits, em.Body(4), em.MoveTarget(50, 500))
    assert run_until(em.FAILED, unit, timeout=300, dt=0.1) < 30
