"""Among walls, a long tick takes a unit as far as many short ones."""

import esper
import numpy as np
import pytest
from map_support import clearance
from walled_trips import TRIPS, body_of, on_a_route, switchbacks, through_a_maze

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def seconds_for(trip, kind, dt):
    with fresh_world():
        unit, seconds = trip(kind), 0.0
        while not em.velocities(unit).any() and not len(em.events(em.ARRIVED)):
            esper.process(seconds := dt)  # A new graph takes a few ticks, whatever their length.
        return seconds + run_until(em.ARRIVED, unit, dt=dt)


@pytest.mark.parametrize("kind", ["on foot", "heavy", "creature", "drifter"])
@pytest.mark.parametrize("trip", TRIPS)
def test_a_trip_takes_as_long_at_any_rate(trip, kind):
    usual = seconds_for(trip, kind, 1 / 60)
    for dt in (0.1, 0.5, 3):
        assert 0.95 * usual <= seconds_for(trip, kind, dt) <= 1.05 * usual + dt


@pytest.mark.parametrize("dt", [0.1, 1])
def test_it_keeps_to_its_speed_and_out_of_walls(dt):
    unit = through_a_maze("on foot")
    trip = record(8, dt=dt)
    assert trip.speeds.max() <= 150 + 1e-6 and trip.path(unit)[-1].tolist() == [232, 232]
    assert clearance(em.get_map(), trip.path(unit)).min() >= 6 - 1e-6


def test_one_tick_can_hold_a_whole_route_and_its_events():
    unit, passed = on_a_route("on foot"), []
    em.subscribe(em.WAYPOINT, lambda event: passed.append(event.index))
    esper.process(60)
    assert passed == [0, 1, 2] and list(em.events(em.ARRIVED)) == [unit]
    assert em.positions(unit).tolist() == [[200, 100]]


@pytest.mark.parametrize("dt", [0.1, 0.5, 2])
def test_nobody_jumps_a_body_that_stands_round_a_corner(dt):
    unit = through_a_maze("on foot")
    esper.create_entity(em.Position(66, 40), em.Body(7))
    run(8, dt=dt)
    x, y = em.positions(unit)[0]
    assert y < 48 and x > 66


@pytest.mark.parametrize("led", [False, True])
def test_a_formation_keeps_together_and_out_of_walls(led):
    grid = switchbacks()
    units = [body_of("on foot", (x, 8), 5, 150) for x in (10, 25, 40)]
    leader = units[2] if led else None
    anchor = em.create_formation(units[: 3 - led], em.Column(14), leader=leader)
    em.move(anchor, (232, 232))
    ended = []
    em.subscribe(em.ARRIVED, ended.append)
    positions = record(12, units, dt=0.1).positions
    assert len(ended) == 1 and clearance(grid, positions.reshape(-1, 2)).min() >= 5 - 1e-6
    assert np.ptp(positions[-1], axis=0).max() < 40


@pytest.mark.parametrize("dt", [0.1, 1, 3])
def test_zones_see_the_way_that_it_took_round_the_corners(dt):
    through_a_maze("on foot")
    on_the_way, aside = [(88, 24), (8, 56), (168, 88)], [(130, 40), (40, 24)]
    zones = [esper.create_entity(em.Position(*at), em.Zone.circle(7)) for at in on_the_way + aside]
    seen = []
    em.subscribe(em.ENTERED, lambda event: seen.append(event.zone))
    em.subscribe(em.EXITED, lambda event: seen.append(-event.zone))
    run(6, dt=dt)
    esper.process(0)
    assert seen == [sign * zone for zone in zones[:3] for sign in (1, -1)]
