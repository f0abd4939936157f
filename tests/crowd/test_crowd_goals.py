"""How orders end in a crowd: packing, passing waypoints, being blocked, and with walls."""

import math

import esper
import numpy as np
import pytest
from crowds import KINDS, RADIUS, block, body, closest, is_still, ring
from scipy.spatial.distance import pdist
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")
GROUND = ["linear", "seek", "turning", "heavy"]


def entities_of(events):
    return sorted(event.entity for event in events)


@pytest.mark.heavy
@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("kind", GROUND)
def test_thirty_sent_to_one_point_each_arrive_once_and_are_then_still(kind, rate):
    arrived = listen(em.ARRIVED)
    bodies = [body(start, (300, 0), radius=5, **KINDS[kind]) for start in block(30, 15)]
    run(15, dt=1 / rate)
    assert entities_of(arrived) == bodies
    assert is_still()
    assert pdist(em.positions(bodies)).min() >= 9.95
    assert np.linalg.norm(em.positions(bodies) - (300, 0), axis=1).max() < 80


@pytest.mark.heavy
@pytest.mark.parametrize("starts", [block(200, 30, (-700, 0)), ring(200, 800)], ids=["side", "all"])
def test_two_hundred_pack_round_the_point_and_not_before_it(starts):
    arrived = listen(em.ARRIVED)
    bodies = [body(start, (0, 0)) for start in starts]
    run(25)
    assert entities_of(arrived) == bodies
    assert is_still()
    tightest = RADIUS * math.sqrt(200 / 0.9069)
    assert np.linalg.norm(em.positions(bodies), axis=1).max() < 1.7 * tightest
    assert np.linalg.norm(em.positions(bodies).mean(axis=0)) < 0.25 * tightest


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["linear", "seek", "heavy"])
def test_a_packed_crowd_takes_its_final_heading(kind):
    arrived = listen(em.ARRIVED)
    bodies = [body(start, **KINDS[kind]) for start in block(9, 30)]
    em.move(bodies, (300, 0), heading=2)
    headings = []
    em.subscribe(em.ARRIVED, lambda event: headings.append(facing(event.entity)))
    run(15)
    assert entities_of(arrived) == bodies
    assert headings == pytest.approx([2] * 9)
    assert is_still()


@pytest.mark.heavy
def test_a_crowd_fits_into_a_wide_radius():
    arrived = listen(em.ARRIVED)
    bodies = [body(start) for start in block(40, 30)]
    em.move(bodies, (500, 0), radius=120)
    run(15)
    assert entities_of(arrived) == bodies
    assert is_still()
    assert np.linalg.norm(em.positions(bodies) - (500, 0), axis=1).max() < 170


@pytest.mark.heavy
def test_aircraft_sent_to_one_point_all_arrive():
    arrived = listen(em.ARRIVED)
    planes = [body(start, (400, 0), flying=True, **KINDS["aircraft"]) for start in block(16, 40)]
    assert record(15).speeds.min() >= 69.9
    assert entities_of(arrived) == planes


def test_a_goal_under_a_building_is_reached_by_touching_it():
    esper.create_entity(em.Position(300, 0), em.Body(60))
    walker = body((0, 0), (310, 5))
    run_until(em.ARRIVED, timeout=5)
    assert 70 <= math.dist(where(walker), (300, 0)) < 82


def test_an_idle_body_on_the_goal_gives_it_up():
    body((200, 0))
    walker = body((0, 0), (200, 0))
    run_until(em.ARRIVED, timeout=4)
    assert where(walker) == (200, 0)


def test_a_body_that_has_left_is_no_longer_a_pack_and_can_go_back():
    walker = body((0, 0), (100, 0))
    run_until(em.ARRIVED)
    em.push(walker, (25, 0))
    em.move(walker, (100, 0))
    run_until(em.ARRIVED)
    assert where(walker) == (100, 0)


@pytest.mark.heavy
@pytest.mark.parametrize("kind", GROUND)
def test_a_crowd_flows_past_shared_waypoints(kind):
    arrived, passed = listen(em.ARRIVED), listen(em.WAYPOINT)
    route = em.Route([(400, 0), (400, 400), (0, 400)])
    bodies = [spawn(em.Body(RADIUS), route, at=start, **KINDS[kind]) for start in block(36, 28)]
    paths = record(24)  # One alone would take 12 s.
    assert entities_of(arrived) == bodies
    for entity in bodies:
        assert [event.index for event in passed if event.entity == entity] == [0, 1]
    for corner in route.points[:2]:
        assert np.linalg.norm(paths.positions - corner, axis=2).min(axis=0).max() < 150


def pen():
    for post in ring(16, 50):
        esper.create_entity(em.Position(*post), em.Body(RADIUS))


@pytest.mark.heavy
@pytest.mark.parametrize("kind", GROUND)
def test_a_body_in_a_pen_is_blocked_once(kind):
    failed = listen(em.FAILED)
    pen()
    prisoner = body((0, 0), (400, 0), **KINDS[kind])
    assert 5 < run_until(em.FAILED) < 15
    run(7)
    assert [(event.entity, event.reason) for event in failed] == [(prisoner, "blocked")]
    assert math.hypot(*where(prisoner)) < 35
    assert is_still()


@pytest.mark.heavy
def test_slow_bodies_wide_turns_and_faster_prey_are_not_blocked():
    failed = listen(em.FAILED)
    body((0, 0), (1000, 0), speed=0.05)
    body((20.3, 0), (1000, 0), speed=0.04)
    spawn(em.Body(RADIUS), em.TurnRadius(600), em.MoveTarget(-50, 900), at=(0, 900))
    prey = spawn(em.Body(RADIUS), em.Drive(150, 0), at=(100, -900))
    for start in block(9, 21, (0, -900)):
        spawn(em.Body(RADIUS), em.MoveTarget.following(prey), at=start)
    run(30, dt=1 / 30)
    assert not failed


@pytest.mark.heavy
def test_escorts_come_to_rest_round_a_leader_and_set_off_again():
    leader = body((300, 0))
    order = {"radius": 0, "stay": True}
    escorts = [
        spawn(em.Body(RADIUS), em.MoveTarget.following(leader, **order), at=start)
        for start in block(16, 30)
    ]
    run(15)
    assert is_still()
    em.move(leader, (900, 0))
    run(20)
    assert np.linalg.norm(em.positions(escorts) - where(leader), axis=1).max() < 100


@pytest.mark.heavy
@pytest.mark.parametrize("kind", GROUND)
def test_a_close_formation_of_bodies_arrives_in_shape(kind):
    members = [body(start, **KINDS[kind]) for start in block(25, 30)]
    anchor = em.create_formation(members, em.Box(26))
    em.move(anchor, (500, 300))
    run_until(em.ARRIVED, anchor, timeout=12)
    run(2)
    slots = [esper.component_for_entity(member, em.FormationSlot) for member in members]
    offsets = em.positions(members) - [(slot.x, slot.y) for slot in slots]
    assert np.linalg.norm(offsets, axis=1).max() <= 4
    assert is_still()


def test_avoidance_does_not_push_into_a_wall():
    blocked = np.zeros((20, 40), bool)
    blocked[:5] = True
    em.set_map(em.GridMap(blocked, 20, origin=(-400, -100)))
    east, west = body((-100, 10), (100, 10)), body((100, 10), (-100, 10))
    paths = record(5)
    assert (where(east), where(west)) == ((100, 10), (-100, 10))
    assert paths.positions[..., 1].min() >= 10 - 1e-6
    assert closest(paths) >= 19.9


@pytest.mark.heavy
def test_500_bodies_queue_through_a_door_four_bodies_wide():
    blocked = np.zeros((50, 100), bool)
    blocked[:23, 50] = blocked[27:, 50] = True  # From x = 0 to 20, open from y = -40 to 40.
    em.set_map(em.GridMap(blocked, 20, origin=(-1000, -500)))
    arrived, failed = listen(em.ARRIVED), listen(em.FAILED)
    bodies = [body(start, (600, 0)) for start in block(500, 26, (-400, 0))]
    x, y = record(90, dt=2 * DT).positions.T
    assert (entities_of(arrived), failed) == (bodies, [])
    assert x[:, -1].min() > 20
    from_wall = np.hypot(np.maximum(abs(x - 10) - 10, 0), np.maximum(40 - abs(y), 0))
    assert from_wall.min() >= RADIUS - 1e-6


@pytest.mark.heavy
def test_a_pack_does_not_grow_through_a_thin_wall():
    blocked = np.zeros((150, 200), bool)
    blocked[30:, 100] = True
    em.set_map(em.GridMap(blocked, 2, origin=(-200, -150)))
    arrived = listen(em.ARRIVED)
    bodies = [body(start, (8, 50), radius=5) for start in block(60, 13, (-100, 50))]
    run(25)
    assert entities_of(arrived) == bodies
    assert em.positions(bodies)[:, 0].min() > 2
    assert is_still()


@pytest.mark.heavy
def test_an_idle_body_in_a_corridor_goes_ahead_until_there_is_room():
    blocked = np.zeros((9, 40), bool)
    blocked[:4, 8:32] = blocked[5:, 8:32] = True
    em.set_map(em.GridMap(blocked, 24, origin=(-480, -108)))
    walker, _ = body((-400, 0), (400, 0)), body((0, 0))
    run_until(em.ARRIVED, walker, timeout=12)
    assert where(walker) == (400, 0)


@pytest.mark.heavy
@pytest.mark.parametrize("kind", GROUND)
@pytest.mark.parametrize(
    ("walled", "goal", "spread"),
    [(True, (560, 217), 150), (True, (805, 217), 190), (False, (830, 410), 150)],
    ids=["corridor", "dead end", "corner"],
)
def test_a_crowd_packs_promptly_between_walls_and_is_then_still(walled, goal, spread, kind):
    blocked = np.zeros((30, 60), bool)
    blocked[:13, 20:] = blocked[18:, 20:] = walled  # Seven bodies wide, from x = 280 on.
    em.set_map(em.GridMap(blocked, 14))
    arrived = listen(em.ARRIVED)
    bodies = [body(start, goal, radius=5, **KINDS[kind]) for start in block(64, 14, (150, 217))]
    run(20 if kind == "turning" else 14, dt=2 * DT)  # The walk alone takes up to 7 s.
    assert entities_of(arrived) == bodies
    assert is_still()
    assert pdist(em.positions(bodies)).min() >= 9.9
    distances = np.linalg.norm(em.positions(bodies) - goal, axis=1)
    assert distances.min() < 15
    assert distances.max() < spread + (30 if kind == "turning" else 0)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("goal", [(100, 70), (150, 130)], ids=["open", "corner"])
def test_a_few_pack_at_a_low_frame_rate(goal, mover):
    em.set_map(em.GridMap(np.zeros((7, 8), bool), 20))
    arrived = listen(em.ARRIVED)
    bodies = [body(start, goal, radius=5, mover=mover) for start in block(9, 13, (30, 50))]
    run(5, dt=0.1)
    assert entities_of(arrived) == bodies
    assert np.linalg.norm(em.positions(bodies) - goal, axis=1).max() < 60


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("size", [10, 100, 300])
def test_a_waypoint_under_a_body_of_any_size_is_passed(mover, size):
    esper.create_entity(em.Position(0, 0), em.Body(size))
    unit = spawn(em.Body(4), em.Route([(0, 0), (0, 700)]), mover=mover, at=(-600, 30))
    arrived = listen(em.ARRIVED)
    run(35)
    assert [event.entity for event in arrived] == [unit]
    assert where(unit) == pytest.approx((0, 700))


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("size", [10, 100, 300])
@pytest.mark.parametrize(("speed", "dt"), [(100, DT), (2000, 0.1)])
def test_an_aircraft_does_not_orbit_a_body_that_covers_its_goal(mover, size, speed, dt):
    esper.create_entity(em.Position(0, 0), em.Body(size, flying=True))
    parts = em.Body(4, flying=True), em.MoveTarget(0, 0)
    unit = spawn(*parts, mover=mover, at=(-900, 30), speed=speed, minimum=speed / 2)
    run_until(em.ARRIVED, unit, timeout=15, dt=dt)
    assert math.hypot(*where(unit)) < size + 60 + speed * (dt + 0.2 * (mover == "seek"))


@pytest.mark.parametrize("limits", [{"inertia": True, "acceleration": 20}, {"mover": "seek"}])
@pytest.mark.parametrize("bearing", [1.3, 1.57, -1.8])
@pytest.mark.parametrize(("radius", "offset"), [(12, (7, 26)), (12, (0, 0)), (3, (0, 0))])
def test_a_dodging_aircraft_comes_round_to_a_goal_inside_its_turn(limits, bearing, radius, offset):
    goal = 170 * np.array([math.cos(bearing), math.sin(bearing)])
    esper.create_entity(em.Position(*np.add(goal, offset)), em.Body(12, flying=True))
    turn = [em.TurnRate(0.3)] * ("mover" in limits)
    unit = spawn(em.Body(radius, flying=True), *turn, speed=55, minimum=50, **limits)
    em.move(unit, goal)
    run_until(em.ARRIVED, unit, timeout=60)
    assert math.dist(where(unit), goal) < 0.8 * 50 / 0.3  # Of the radius of its turn.


@pytest.mark.parametrize("mover", ["linear", "seek", "turning"])
@pytest.mark.parametrize("size", [10, 40])
def test_a_body_stops_on_the_near_side_of_one_that_stays_put_on_its_goal(mover, size):
    esper.create_entity(em.Position(200, 0), em.Body(size))
    unit = spawn(em.Body(10), em.MoveTarget(200, 0), mover=mover, at=(0, 0), speed=100)
    assert run_until(em.ARRIVED, unit) < 2.5
    assert math.dist(where(unit), (190 - size, 0)) < 5
