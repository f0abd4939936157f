import math

import esper
import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import pdist
from support import DT, MOVERS, listen, spawn, where
from traffic.scenes import count_reversals

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def scatter(count, behaviour, *extra, side=200, **options):
    rng = np.random.default_rng(count)
    return [
        spawn(behaviour, *extra, at=rng.uniform(0, side, 2), heading=rng.uniform(-3, 3), **options)
        for _ in range(count)
    ]


def agreement(units):
    return abs(np.exp(1j * em.headings(units)).mean())


@pytest.mark.parametrize("mover", MOVERS)
def test_flee_goes_out_to_its_distance_and_rests(mover):
    near = spawn(em.Flee((30, 0), distance=120), mover=mover)
    far = spawn(em.Flee((500, 0), distance=120), mover=mover)
    run(6)
    assert math.dist(where(near), (30, 0)) == approx(120, abs=0.1)
    assert (where(far), em.velocities(near)[0]) == ((0, 0), approx([0, 0], abs=0.1))


def test_flee_keeps_smoothly_ahead_of_a_chaser_until_it_is_deleted():
    chaser = spawn(em.Drive(50, 0), at=(-200, 0))
    runner = spawn(em.Flee(chaser))
    assert record(4, [runner]).speeds[-120:] == approx(50)
    esper.delete_entity(chaser)
    assert record(1, [runner]).speeds == approx(0)


def test_flee_with_lead_starts_sooner():
    chaser = spawn(em.Drive(100, 0), at=(-400, 0))
    plain, wary = spawn(em.Flee(chaser)), spawn(em.Flee(chaser, lead=True))
    run(2)
    assert where(plain)[0] == 0 < where(wary)[0]


@pytest.mark.parametrize("mover", MOVERS)
def test_an_order_skirts_a_threat_dead_ahead(mover):
    unit = spawn(em.Flee((400, 0)), em.MoveTarget(800, 0), mover=mover)
    path = record(12).path(unit)
    assert np.linalg.norm(path - (400, 0), axis=1).min() > 100
    assert where(unit) == (800, 0)


def test_a_unit_cannot_flee_from_itself():
    unit = spawn()
    esper.add_component(unit, em.Flee(unit))
    with pytest.raises(ValueError, match="flee from itself"):
        esper.process(DT)


@pytest.mark.parametrize(("mover", "tolerance"), [("linear", 1e-3), ("seek", 1), ("turning", 10)])
def test_wander_is_the_same_at_any_frame_rate(mover, tolerance):
    ends = []
    for rate in (20, 240):
        with fresh_world():
            unit = spawn(em.Wander(7, turn=0.6), mover=mover)
            run(10, dt=1 / rate)
            ends.append(where(unit))
    assert math.dist(*ends) < tolerance
    assert math.hypot(*ends[0]) > 100


def test_wanderers_differ_unless_they_share_a_seed():
    shared = em.Wander()
    units = [spawn(each) for each in (em.Wander(1), em.Wander(1), em.Wander(2), shared, shared)]
    trip = record(5)
    assert where(units[0]) == where(units[1])
    assert pdist(em.positions(units[1:])).min() > 1
    assert np.abs(np.diff(np.unwrap(trip.headings, axis=0), axis=0)).max() < 5 * DT


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.heavy
def test_a_flock_lines_up_and_keeps_apart(mover):
    units = scatter(30, em.Flock(), *[em.TurnRadius(20)] * (mover == "turning"), mover=mover)
    assert agreement(units) < 0.4
    run(12)
    assert agreement(units) > 0.95
    assert 15 < pdist(em.positions(units)).min() < 60
    turns = np.diff(np.unwrap(record(2).headings, axis=0), axis=0)
    assert np.abs(turns).max() < 0.01


@pytest.mark.parametrize("radius", [0, 100])
@pytest.mark.parametrize("pace", [0, 50])
@pytest.mark.heavy
def test_a_flock_round_a_leader_does_not_collapse(radius, pace):
    escort = em.MoveTarget.following(spawn(em.Drive(pace, 0)), stay=True, radius=radius)
    units = scatter(60, em.Flock(radius=50), escort)
    run(20)
    assert pdist(em.positions(units)).min() > 3
    assert math.dist(em.positions(units).mean(axis=0), (escort.x, escort.y)) < radius + 70
    assert np.abs(np.diff(record(1, units).speeds, axis=0)).max() < 3


@pytest.mark.heavy
def test_groups_and_far_units_do_not_affect_a_flock():
    ends = []
    for company in (False, True):
        with fresh_world():
            units = scatter(12, em.Flock("crows"))
            if company:
                scatter(13, em.Flock("gulls", radius=500))
                spawn(em.Flock("crows"), at=(1e9, -1e9))
            run(3)
            ends.append(em.positions(units))
    assert ends[0] == approx(ends[1])


@pytest.mark.heavy
def test_a_pile_on_one_point_spreads_out():
    flock = em.Flock()
    units = [spawn(flock) for _ in range(300)]
    run(4)
    assert np.median(pdist(em.positions(units))) > 60


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.heavy
def test_all_behaviours_blend_within_limits_and_still_arrive(mover):
    extra = em.Wander(), em.Flee((400, 300), distance=100), em.MoveTarget(900, 500)
    units, arrived = scatter(25, em.Flock(), *extra, mover=mover), listen(em.ARRIVED)
    trip = record(25)
    assert sorted(event.entity for event in arrived) == units
    assert trip.speeds.max() <= 100 + 1e-6
    turns = np.abs(np.diff(np.unwrap(trip.headings, axis=0), axis=0))
    assert turns.max() <= {"linear": math.pi, "seek": 3 * DT, "turning": 2 * DT}[mover] + 1e-9


def test_weight_zero_and_hold_switch_steering_off():
    unit = spawn(em.Wander(weight=0), em.Flock(weight=0), em.MoveTarget(300, 400))
    held = spawn(em.Wander(), em.Flee((1, 0)))
    em.stop(held, hold=True)
    assert run_until(em.ARRIVED, unit) == approx(5)
    assert where(held) == (0, 0)


@pytest.mark.parametrize("keeps_a_component", [False, True])
def test_a_threat_whose_position_comes_back_is_fled_from_again(keeps_a_component):
    threat = esper.create_entity(em.Position(-500, 0), "wolf", *[em.Heading()] * keeps_a_component)
    unit = spawn(em.Flee(threat, distance=100))
    run(DT)
    esper.remove_component(threat, em.Position)
    run(DT)
    spawn(at=(0, 10))
    run(DT)
    esper.add_component(threat, em.Position(-30, 0))
    run(1)
    assert where(unit) == approx((70, 0))


@pytest.mark.heavy
@pytest.mark.parametrize("limits", [{"inertia": True, "braking": 20}, {"mover": "seek"}], ids=str)
@pytest.mark.parametrize("goal", [(200, 60), (-40, 90), (30, -300)])
def test_a_wandering_aircraft_that_turns_wide_still_hits_its_target(limits, goal):
    slow_turn = [em.TurnRate(0.15)] if "mover" in limits else []
    plane = spawn(em.Wander(), em.MoveTarget(*goal, radius=3), *slow_turn, minimum=50, **limits)
    assert run_until(em.ARRIVED, plane, timeout=200, dt=0.1) < 120


@pytest.mark.parametrize("count", [1, 10])
def test_a_speed_too_small_to_compute_with_counts_as_none(count):
    parts = em.Speed(2e-309), em.Flee((134, 140)), em.MoveTarget(0, 253)
    units = [esper.create_entity(em.Position(200, 100), *parts) for _ in range(count)]
    esper.process(1 / 60)
    assert em.positions(units).tolist() == [[200, 100]] * count


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_a_body_that_a_threat_keeps_from_a_door_does_not_shake(rate):
    blocked = np.zeros((20, 30), bool)
    blocked[:, 14:22] = True
    blocked[10] = False
    em.set_map(em.GridMap(blocked, 32))
    parts = em.Body(12), em.Flee((480, 336), distance=180), em.MoveTarget(900, 336)
    spawn(*parts, at=(100, 300), speed=150)
    steps = np.diff(record(10, dt=1 / rate).positions, axis=0) * rate / 150
    assert count_reversals(steps) < 10


@pytest.mark.parametrize("goal", [(200, 250), (100, 600), (-300, -300)])
def test_a_steered_vehicle_that_is_quicker_backwards_brakes_to_change_gear(goal):
    speed = em.Speed(30, acceleration=20, braking=20, reverse=100)
    wander = em.Wander(seed=0, home=(200, 0), distance=12, pause=0)
    vehicle = esper.create_entity(
        em.Position(0, 0), em.Heading(0), speed, em.TurnRadius(40), wander
    )
    record(3, dt=0.1)
    em.move(vehicle, goal, radius=50)
    record(40, dt=0.1)
    assert not esper.has_component(vehicle, em.MoveTarget)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [20, 144])
def test_a_tank_that_flocks_keeps_its_pace_among_walls_at_any_tick_rate(rate):
    blocked = np.zeros((14, 14), bool)
    blocked[4:6, 4:6] = blocked[9, 3:10] = True
    em.set_map(em.GridMap(blocked, 32))
    spawn(em.Body(10), em.Wander(0), em.Flock(), mover="seek", at=(250, 60))
    assert record(30, dt=1 / rate).speeds.mean() > 75
