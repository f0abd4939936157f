import math

import esper
import numpy as np
import pytest
from pytest import approx
from support import DT, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = pytest.mark.usefixtures("movement_world")

# From OMPL 2.0.1, for a radius of 50: target, final heading in degrees, length.
SHORTEST = [
    ((400, 300), None, 502.282),
    ((-200, 0), None, 381.577),
    ((0, 100), None, 157.080),
    ((0, 50), None, 273.521),
    ((0, 90), None, 208.856),
    ((50, 50), 90, 78.540),
    ((200, 200), 90, 290.672),
    ((300, 0), 180, 473.906),
    ((0, 0), 180, 366.519),
    ((-100, 0), 0, 414.159),
]


def arrival_times(units, seconds, dt=DT, each_tick=None):
    times = dict.fromkeys(units, math.inf)
    for tick in range(1, round(seconds / dt) + 1):
        if each_tick:
            each_tick()
        esper.process(dt)
        times.update(dict.fromkeys(em.events(em.ARRIVED).tolist(), tick * dt))
    return np.array(list(times.values()))


@pytest.mark.parametrize(("target", "degrees", "length"), SHORTEST)
@pytest.mark.heavy
def test_shortest_paths_however_the_scene_is_placed(target, degrees, length):
    rng, units, ends = np.random.default_rng(0), [], []
    for shift in (0, 1, 1e3, 1e6):
        for mirror in (1, -1) * 4:
            turn, start = rng.uniform(-3, 3), complex(*rng.uniform(-shift, shift, 2))
            end = start + complex(target[0], mirror * target[1]) * np.exp(1j * turn)
            heading = None if degrees is None else turn + mirror * math.radians(degrees)
            order = em.MoveTarget(end.real, end.imag, heading=heading)
            units.append(spawn(order, mover="turning", at=(start.real, start.imag), heading=turn))
            ends.append([end.real, end.imag])
    assert [100 * em.eta(unit) for unit in units] == approx([length] * len(units), abs=1e-3)
    assert arrival_times(units, 6) == approx(length / 100 + DT / 2, abs=DT / 2)
    assert em.positions(units).tolist() == ends


@pytest.mark.parametrize("rate", [5, 240])
def test_the_frame_rate_changes_nothing(rate):
    unit = spawn(em.MoveTarget(-200, 100), mover="turning")
    run(1, dt=1 / rate)
    assert where(unit) == approx((45.465, 70.807), abs=1e-3)


def awkward_poses(count):
    """Goals anywhere, on the turning circles, and just off them."""
    rng = np.random.default_rng(2)
    for number in range(count):
        angle, side = rng.uniform(0.01, math.tau - 0.01), rng.choice([-1, 1])
        reach = 50 + [0, 0, 1e-2, -1e-2, 1, -1][number % 6]
        on_circle = reach * math.sin(angle), side * (50 - reach * math.cos(angle))
        if number % 3 == 2:
            yield (*rng.uniform(-250, 250, 2), rng.uniform(-3, 3))
        else:
            yield (*on_circle, side * angle if number % 4 < 2 else rng.uniform(-3, 3))


@pytest.fixture
def ompl_length():
    space = pytest.importorskip("ompl.base").DubinsStateSpace(50.0)
    start, goal = space.allocState(), space.allocState()
    start.setXY(0, 0)
    start.setYaw(0)

    def length(x, y, heading):
        goal.setXY(x, y)
        goal.setYaw(math.remainder(heading, math.tau))
        return space.distance(start, goal)

    return length


@pytest.mark.heavy
def test_pose_paths_are_as_long_as_ompl_says(ompl_length):
    poses = list(awkward_poses(4000))
    units = [spawn(em.MoveTarget(x, y, heading=h), mover="turning") for x, y, h in poses]
    lengths = np.array([ompl_length(*pose) for pose in poses])
    assert 100 * np.array([em.eta(unit) for unit in units]) == approx(lengths, abs=1e-6)
    assert arrival_times(units, 9) == approx(lengths / 100 + DT / 2, abs=DT / 2 + 1e-8)
    turns = em.headings(units) - [pose[2] for pose in poses]
    assert np.cos(turns) == approx(1)


def test_point_paths_are_the_shortest_over_every_final_heading(ompl_length):
    for x, y in np.random.default_rng(3).uniform(-120, 120, (40, 2)):
        unit = spawn(em.MoveTarget(x, y), mover="turning")
        sampled = min(ompl_length(x, y, h) for h in np.linspace(0, math.tau, 2000))
        assert sampled - 0.5 < 100 * em.eta(unit) < sampled + 1e-6


@pytest.mark.parametrize("posed", [True, False])
@pytest.mark.heavy
def test_repeating_the_order_every_tick_never_adds_a_loop(posed):
    orders = {}
    for x, y, heading in awkward_poses(120):
        order = em.MoveTarget(x, y, heading=heading if posed else None)
        orders[spawn(order, mover="turning")] = order
    expected = np.array([em.eta(unit) for unit in orders])

    def repeat():
        for unit, order in orders.items():
            if esper.has_component(unit, em.MoveTarget):
                em.move(unit, (order.x, order.y), heading=order.heading)

    assert arrival_times(orders, 8, 0.05, repeat) == approx(expected + 0.025, abs=0.025 + 1e-8)


@pytest.mark.heavy
def test_no_turn_is_tighter_than_the_radius():
    for x, y, heading in awkward_poses(60):
        spawn(em.MoveTarget(x, y, heading=heading), mover="turning", acceleration=90, braking=60)
    trip = record(12)
    turned = np.abs(np.diff(np.unwrap(trip.headings, axis=0), axis=0))
    assert (turned <= trip.speeds * DT / 50 * 1.001 + 1e-9).all()
    assert not esper.get_component(em.MoveTarget)


def test_a_radius_that_the_circle_cuts_needs_no_swing_out():
    unit = spawn(em.MoveTarget(0, 90, radius=15), mover="turning")
    assert em.eta(unit) < math.pi / 2
    run(2)
    assert math.dist(where(unit), (0, 90)) == approx(15)


def test_a_pose_ignores_the_radius():
    unit = spawn(em.MoveTarget(200, 200, radius=80, heading=1.0), mover="turning")
    run(4)
    assert (*where(unit), facing(unit)) == approx((200, 200, 1.0))


@pytest.mark.parametrize("dt", [DT, 0.4])
@pytest.mark.parametrize("clockwise", [False, True])
@pytest.mark.parametrize(("radius", "flown"), [(None, 50), (80, 80)])
@pytest.mark.parametrize("pattern", ["circle", "eight"])
def test_loiters_pass_through_the_target_each_lap(pattern, radius, flown, clockwise, dt):
    loiter = em.Loiter(pattern, radius=radius, clockwise=clockwise)
    unit = spawn(em.MoveTarget(100, 0), loiter, mover="turning")
    passed, arrived = listen(em.PASSED), listen(em.ARRIVED)
    trip = record(20, dt=dt)

    laps, angle = np.divmod((trip.times - 1) * 100 / flown, math.tau)
    side = (-1 if clockwise else 1) * ((-1) ** laps if pattern == "eight" else 1)
    expected = np.column_stack([100 + flown * np.sin(angle), side * flown * (1 - np.cos(angle))])
    assert trip.path(unit)[laps >= 0] == approx(expected[laps >= 0], abs=1e-6)
    assert (len(passed), arrived) == (laps[-1] + 1, [])


@pytest.mark.parametrize("clockwise", [False, True])
@pytest.mark.parametrize(("radius", "flown"), [(20, 50), (130, 130)])
@pytest.mark.heavy
def test_an_orbit_is_joined_on_a_tangent_from_anywhere(radius, flown, clockwise):
    order = em.MoveTarget(0, 0)
    for at in [(0, 0), *np.random.default_rng(4).uniform(-250, 250, (60, 2))]:
        spawn(order, em.Loiter("orbit", radius=radius, clockwise=clockwise), mover="turning", at=at)
    trip = record(12)
    turned = np.diff(np.unwrap(trip.headings, axis=0), axis=0)
    assert np.abs(turned).max() <= 100 * DT / 50 + 1e-9
    assert np.linalg.norm(trip.positions[-120:], axis=2) == approx(flown, abs=1e-6)
    assert turned[-120:] == approx((-1 if clockwise else 1) * 100 * DT / flown)


@pytest.mark.heavy
def test_an_orbit_keeps_up_with_a_moving_target():
    ship = spawn(em.Drive(20, 0), at=(300, 0))
    plane = spawn(em.MoveTarget.following(ship), em.Loiter("orbit", radius=120), mover="turning")
    trip = record(30)
    gaps = np.linalg.norm(trip.path(plane) - trip.path(ship), axis=1)[600:]
    assert gaps == approx(120, abs=12)


def test_an_attacker_flies_on_until_its_tangent_is_long_enough():
    unit = spawn(em.MoveTarget(100, 0), em.AttackRun(150), mover="turning")
    passed = listen(em.PASSED)
    # Out 150, round the circle until it faces the target, and 150 back.
    cycle = (300 + 50 * (math.pi + 2 * math.atan(50 / 150))) / 100
    assert record(2.5).path(unit)[-1] == approx([250, 0])
    run(3 * cycle - 1.5 + 1e-6)
    assert where(unit) == approx((100, 0), abs=1e-3)
    assert len(passed) == 4


@pytest.mark.parametrize("ending", [em.MoveTarget, em.AttackRun])
def test_the_attack_radius_eases_in_and_out(ending):
    radius, attack = em.TurnRadius(50), em.AttackRun(100, turn_radius=30, blend_time=2)
    unit = spawn(em.MoveTarget(900, 0), attack, em.Loiter("orbit"), radius)
    seen = []
    for second in range(6):
        if second == 3:
            esper.remove_component(unit, ending)
        run(1)
        seen.append(radius.current)
    assert seen == approx([40, 30, 30, 40, 50, 50])
    assert radius.value == 50


@pytest.mark.heavy
def test_a_swarm_keeps_striking_a_moving_target():
    prey = spawn(em.Wander(5), speed=35)
    order, rng = em.MoveTarget.following(prey), np.random.default_rng(5)
    attackers = [
        spawn(order, em.AttackRun(120, turn_radius=35), mover="turning", at=at)
        for at in rng.uniform(-300, 300, (40, 2))
    ]
    misses = {unit: [] for unit in attackers}
    em.subscribe(
        em.PASSED, lambda e: misses[e.entity].append(math.dist(where(e.entity), where(prey)))
    )
    run(40)
    assert min(map(len, misses.values())) >= 6
    assert np.percentile(np.concatenate(list(misses.values())), 95) < 5


@pytest.mark.parametrize("pattern", [em.Loiter(), em.Loiter("orbit"), em.AttackRun(0)])
@pytest.mark.heavy
def test_a_huge_tick_does_not_hang_a_pattern(pattern):
    unit = spawn(em.MoveTarget(0, 0), pattern, mover="turning")
    esper.process(1e9)
    assert math.hypot(*where(unit)) < 101


@pytest.mark.parametrize("goal", [(-30, 30), (0, 150), (-900, 300)])
def test_the_current_radius_is_the_one_flown_after_an_attack(goal):
    limit = em.TurnRadius(100)
    unit = spawn(limit, em.MoveTarget(300, 0), em.AttackRun(50, turn_radius=20))
    run(2)
    assert limit.current == 20
    em.move(unit, np.add(where(unit), goal))
    for _ in range(5):  # All on the first arc.
        before = facing(unit)
        run(DT)
        assert limit.current == approx(100 * DT / abs(facing(unit) - before))
