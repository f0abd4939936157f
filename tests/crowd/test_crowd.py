"""Bodies among bodies: avoiding, easing apart and making way."""

import math

import esper
import numpy as np
import pytest
from crowds import KINDS, RADIUS, block, body, closest, is_still, ring, sideways_slip
from support import DT, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")


def test_a_head_on_pair_keeps_right_and_never_touches():
    arrived = listen(em.ARRIVED)
    east, west = body((-100, 0), (100, 0)), body((100, 0), (-100, 0))
    paths = record(4)
    assert len(arrived) == 2
    assert (where(east), where(west)) == ((100, 0), (-100, 0))
    assert closest(paths) >= 19.9
    assert paths.path(east)[:, 1].max() <= 0 <= paths.path(west)[:, 1].min()


@pytest.mark.parametrize("angle", [0.3, math.pi / 2, 2.0, -2.5])
def test_a_symmetric_meeting_goes_the_same_way_however_it_is_rotated(angle):
    def swap(start):
        with fresh_world():
            body((start.real, start.imag), (-start.real, -start.imag))
            body((-start.real, -start.imag), (start.real, start.imag))
            return record(3).positions @ [1, 1j] / start

    assert swap(100 * np.exp(1j * angle)) == pytest.approx(swap(100 + 0j), abs=1e-6)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [15, 60, 240])
@pytest.mark.parametrize("kind", KINDS)
def test_every_mover_swaps_across_a_circle_within_its_limits(kind, rate):
    arrived = listen(em.ARRIVED)
    bodies = [body(start, -start, **KINDS[kind]) for start in ring(8, 300)]
    paths = record(9, dt=1 / rate)
    assert sorted(event.entity for event in arrived) == bodies
    assert closest(paths) >= 19.5
    assert paths.speeds.max() <= 100 + 1e-6
    if kind == "aircraft":
        assert paths.speeds.min() >= 69.9
    if KINDS[kind].get("mover") == "turning":
        # An arc and then a straight, in one step, leave the chord this far off the mean heading.
        assert sideways_slip(paths) <= (100 / rate) ** 2 / (8 * 50) * 1.01


@pytest.mark.heavy
def test_250_bodies_swap_across_a_circle_with_little_overlap():
    arrived = listen(em.ARRIVED)
    for start in ring(250, 1200):
        body(start, -start)
    assert closest(record(36, dt=DT), every=3) > 0.95 * 2 * RADIUS
    assert len(arrived) == 250


ORDERS = {
    "point": lambda: [em.MoveTarget(30, 60)],
    "pose": lambda: [em.MoveTarget(200, 60, heading=2)],
    "route": lambda: [em.Route([(80, 0), (80, 90), (0, 0)], repeat="loop")],
    "drive": lambda: [em.Drive(-30, 40)],
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_body_with_a_clear_way_moves_exactly_as_a_unit_without_one(kind, order):
    solid = spawn(em.Body(RADIUS), *ORDERS[order](), **KINDS[kind])
    ghost = spawn(*ORDERS[order](), **KINDS[kind])
    paths = record(6)
    assert np.array_equal(paths.path(solid), paths.path(ghost))


def test_flying_bodies_meet_only_each_other():
    walker, bird = body((-100, 0), (100, 0)), body((100, 0), (-100, 0), flying=True)
    body((-100, 500), (100, 500), flying=True)
    body((100, 500), (-100, 500), flying=True)
    paths = record(3)
    assert not paths.path(walker)[:, 1].any() and not paths.path(bird)[:, 1].any()
    assert np.linalg.norm(paths.positions[:, 2] - paths.positions[:, 3], axis=1).min() >= 19.9


def test_a_goal_just_short_of_another_body_is_reached_in_a_straight_line():
    walker, bystander = body((0, 0), (200, 0)), body((221, 0))
    assert run_until(em.ARRIVED) == pytest.approx(2, abs=DT)
    assert (where(walker), where(bystander)) == ((200, 0), (221, 0))


@pytest.mark.parametrize("kind", ["linear", "seek", "turning", "heavy"])
def test_two_bodies_on_one_point_part_within_a_second_and_within_their_speed(kind):
    body((5, 5), speed=30, **KINDS[kind])
    body((5, 5), speed=30, **KINDS[kind])
    paths = record(1)
    assert math.dist(*paths.positions[-1]) >= 19.95
    assert paths.speeds.max() <= 30 + 1e-9
    assert is_still()


def test_contacts_work_alone_and_move_the_lighter_body_further():
    with fresh_world(systems=False):
        light, heavy = body((0, 0)), body((16, 0), weight=3)
        em.ContactSystem().process(0.1)
        assert where(light) == pytest.approx((-3, 0), abs=0.05)
        assert where(heavy) == pytest.approx((17, 0), abs=0.05)
        assert em.within((-3, 0), 0.1).tolist() == [light]


def test_nothing_moves_when_dt_is_zero_and_a_huge_dt_leaves_no_nan():
    bodies = [body((0, 0)), body((1, 0)), body((-50, 0), (50, 0)), body((50, 0), (-50, 0))]
    before = em.positions(bodies)
    esper.process(0)
    assert np.array_equal(em.positions(bodies), before)
    for dt in (1e-300, 1e9, 1e-9, 1e9):
        esper.process(dt)
        assert np.isfinite(em.positions(bodies)).all()


def test_the_heavier_of_two_yields_less():
    light, heavy = body((-200, 0), (200, 0)), body((200, 0), (-200, 0), weight=9)
    paths = record(5)
    assert abs(paths.path(light)[:, 1]).max() > 2 * abs(paths.path(heavy)[:, 1]).max()
    assert closest(paths) >= 19.9


@pytest.mark.parametrize("kind", ["linear", "seek", "heavy"])
def test_an_idle_body_steps_aside_and_stops(kind):
    walker, idler = body((-200, 0), (200, 0)), body((0, 0), **KINDS[kind])
    paths = record(5)
    assert where(walker) == (200, 0)
    assert 5 < abs(where(idler)[1]) < 40
    assert closest(paths) >= 19.9
    assert is_still()


def held():
    entity = body((0, 0))
    em.stop(entity, hold=True)
    return entity


@pytest.mark.parametrize(
    "obstacle",
    [
        held,
        lambda: body((0, 0), weight=math.inf),
        lambda: body((0, 0), (0, 50), speed=0),
        lambda: esper.create_entity(em.Position(0, 0), em.Body(RADIUS)),
    ],
)
def test_a_body_that_does_not_make_way_is_walked_round(obstacle):
    failed, fixed = listen(em.FAILED), obstacle()
    walker, intruder = body((-200, 0), (200, 0), weight=50), body((0, 5))
    run(1)
    assert math.dist(where(intruder), (0, 0)) >= 19.95
    assert closest(record(7, [walker, fixed])) >= 19.9
    assert (where(walker), where(fixed), failed) == ((200, 0), (0, 0), [])


def test_bodies_get_out_of_the_way_of_one_that_the_game_moves():
    cart = em.Position(-200, 0)
    esper.create_entity(cart, em.Body(30))
    bodies = [body((0, 3)), body((200, -2), (-200, -2))]
    for tick in range(1, 300):
        cart.x = x = -200 + 80 * tick * DT
        esper.process(DT)
        assert (cart.x, cart.y) == (x, 0)
        assert np.linalg.norm(em.positions(bodies) - (x, 0), axis=1).min() >= 39
    assert where(bodies[1]) == (-200, -2)


@pytest.mark.heavy
def test_a_driven_body_gets_through_an_idle_crowd():
    hero = spawn(em.Body(RADIUS), em.Drive(100, 0), at=(-150, 0))
    for point in block(100, 22):
        body(point)
    assert closest(record(7)) >= 19
    assert where(hero)[0] > 200


def test_a_chaser_is_not_put_off_touching_its_prey():
    prey = spawn(em.Body(RADIUS), em.Drive(50, 0), at=(120, 0))
    chaser = spawn(em.Body(RADIUS), em.MoveTarget.following(prey))
    assert run_until(em.ARRIVED, chaser) == pytest.approx(2, abs=2 * DT)
    assert where(prey)[1] == where(chaser)[1] == 0


@pytest.mark.heavy
@pytest.mark.parametrize("pattern", [em.Loiter("orbit", radius=120), em.AttackRun(150)])
def test_aircraft_that_share_a_pattern_keep_apart_and_keep_passing(pattern):
    passed = listen(em.PASSED)
    planes = [body(start, (0, 0), flying=True, **KINDS["aircraft"]) for start in ring(4, 300)]
    for plane in planes:
        esper.add_component(plane, pattern)
    paths = record(25)
    assert closest(paths) >= 18
    assert paths.speeds.min() >= 69.9
    assert {event.entity for event in passed} == set(planes)


@pytest.mark.heavy
def test_one_huge_body_among_many_small_ones_is_not_missed():
    esper.create_entity(em.Position(0, 0), em.Body(500))
    body((1e9, 1e9), (0, 0))
    small = [body(start, -start, radius=1) for start in ring(300, 520)]
    assert np.linalg.norm(record(2, small).positions, axis=2).min() >= 500.9


@pytest.mark.heavy
def test_a_heap_of_10_000_on_one_point_spreads_out_within_its_speed():
    speed, solid = em.Speed(100), em.Body(1)
    for _ in range(10_000):
        esper.create_entity(em.Position(0, 0), speed, solid)
    paths = record(0.25)
    assert paths.speeds.max() <= 100 + 1e-9
    assert np.median(np.linalg.norm(paths.positions[-1], axis=1)) > 1
    assert len(np.unique(paths.positions[-1], axis=0)) == 10_000


def test_changing_or_removing_a_body_shows_in_the_next_tick():
    one, other = body((0, 0)), body((30, 0))
    esper.component_for_entity(one, em.Body).radius = 40
    run(1)
    assert math.dist(where(one), where(other)) == pytest.approx(50, abs=0.2)
    esper.remove_component(one, em.Body)
    em.move(other, where(one))
    run_until(em.ARRIVED)
    assert where(one) == where(other)


@pytest.mark.parametrize(
    "arguments", [{"radius": 0}, {"radius": math.inf}, {"weight": 0}, {"weight": math.nan}]
)
def test_a_bad_body_is_refused_by_name(arguments):
    with pytest.raises(ValueError, match=f"Body.{next(iter(arguments))}"):
        em.Body(**{"radius": 1, **arguments})


def test_a_small_heap_on_one_point_comes_apart():
    bodies = [body((0, 0), radius=1) for _ in range(60)]
    run(2 * DT)
    assert len(np.unique(em.positions(bodies), axis=0)) == 60
    assert np.linalg.norm(em.positions(bodies), axis=1).max() <= 200 * DT + 1e-9
