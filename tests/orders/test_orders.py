import itertools
import math

import esper
import numpy as np
import pytest
from pytest import approx
from save_support import load, saved
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")

ORDERS = {
    em.MoveTarget: lambda: em.MoveTarget(500, 0),
    em.Route: lambda: em.Route([(0, 500)]),
    em.Drive: lambda: em.Drive(-100, 0),
}


def orders_of(unit):
    return [kind for kind in ORDERS if esper.has_component(unit, kind)]


def reload():
    data = saved()
    esper.clear_database()
    load(data)


BETWEEN = {"a tick": lambda: run(1e-6), "a query": em.units, "a load": reload, "nothing": list}


def assert_obeys(unit, kind):
    run(1)
    assert orders_of(unit) == [kind]
    assert facing(unit) == approx(list(ORDERS).index(kind) * math.pi / 2, abs=0.01)


@pytest.mark.parametrize("between", BETWEEN)
@pytest.mark.parametrize("same_instances", [False, True])
def test_the_later_order_wins(between, same_instances):
    for kinds in itertools.product(ORDERS, repeat=3):
        esper.clear_database()
        unit, made = spawn(), {kind: make() for kind, make in ORDERS.items()}
        for kind in kinds:
            BETWEEN[between]()
            esper.add_component(unit, made[kind] if same_instances else ORDERS[kind]())
        if between == "a load":
            reload()
        assert_obeys(unit, kinds[-1])


def test_the_later_argument_wins():
    for kinds in itertools.product(ORDERS, repeat=3):
        assert_obeys(spawn(*(ORDERS[kind]() for kind in kinds)), kinds[-1])


def test_the_later_order_wins_though_both_were_made_before_the_world():
    for kinds in itertools.permutations(ORDERS, 2):
        orders = [ORDERS[kind]() for kind in kinds]
        esper.clear_database()
        assert_obeys(spawn(*orders), kinds[-1])


def test_an_order_that_is_taken_back_leaves_the_one_before():
    unit = spawn(*(make() for make in ORDERS.values()))
    esper.remove_component(unit, em.Drive)
    assert_obeys(unit, em.Route)


@pytest.mark.parametrize("count", [2, 9])
def test_move_takes_one_radius_each(count):
    units, radii = [spawn(em.MoveTarget(0, 50)) for _ in range(count)], np.arange(count)
    with pytest.raises(ValueError, match=r"move radius\[0\]"):
        em.move(units, (100, 0), radius=radii - 1)
    em.move(units, (100, 0), radius=radii)
    assert [esper.component_for_entity(u, em.MoveTarget).radius for u in units] == list(radii)
    run(2)
    assert em.positions(units)[:, 0] == approx(100 - radii)


def test_move_and_stop_act_at_once():
    unit = spawn(em.Drive(1, 0), em.Loiter(), em.AttackRun(5), mover="turning")
    em.move(unit, (100, 0))
    assert orders_of(unit) == [em.MoveTarget]
    assert not esper.get_component(em.Loiter) and not esper.get_component(em.AttackRun)
    run(0.5)
    arrived = listen(em.ARRIVED)
    em.stop(unit)
    assert orders_of(unit) == []
    run(1)
    assert (where(unit), arrived) == (approx((50, 0)), [])


def test_move_takes_one_point_or_one_each():
    units = np.array([spawn(), spawn()])
    em.move(units, [(10, 0), (0, 20)], heading=[1, 2])
    run(1)
    assert em.positions(units).tolist() == [[10, 0], [0, 20]]
    assert em.headings(units) == approx([1, 2])
    em.move(units, em.Position(5, 5))
    run(1)
    assert em.positions(units).tolist() == [[5, 5]] * 2
    em.move([], np.empty((0, 2)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda units: em.move([*units, 99], (1, 1)), "entity 99"),
        (lambda units: em.move(units, [(1, 1), (2, math.nan)]), r"targets\[1, 1\]"),
        (lambda units: em.move(units, [(1, 1)] * 3), r"\(3, 2\)"),
        (lambda units: em.move(units, [(1, 1), (2,)]), "equal length"),
        (lambda units: em.move(units, ("1", "2")), "numbers"),
        (lambda units: em.move(units, (1, 1), radius=-1), "radius"),
        (lambda units: em.move(units, (1, 1), heading=[1, 2, 3]), "heading"),
        (lambda units: em.move([units[0], 1.5], (1, 1)), "entity id"),
        (lambda units: em.stop([*units, 99]), "entity 99"),
        (lambda units: em.push([*units, 99], (1, 1)), "entity 99"),
        (lambda units: em.push(units, (1, 1), duration=-1), "duration"),
        (lambda units: em.push(units, (1, 2, 3)), "shape"),
        (lambda units: em.eta(99), "entity 99"),
        (lambda units: em.Route([]), "empty"),
        (lambda units: em.Route([1, 2]), "pair"),
        (lambda units: em.Route([(1, 2, 3)]), "pair"),
        (lambda units: em.Route(itertools.repeat((0, 0))), "over 100,000"),
    ],
)
def test_a_bad_call_changes_nothing(call, message):
    units = [spawn(em.Drive(1, 0)), spawn(em.MoveTarget(9, 9))]
    before = em.state_hash()
    with pytest.raises((ValueError, TypeError), match=message):
        call(units)
    assert em.state_hash() == before


def test_a_lag_spike_carries_over_waypoints():
    route, passed = em.Route([(10, 0), (10, 10), (50, 10)]), listen(em.WAYPOINT)
    unit = spawn(route)
    esper.process(0.5)
    assert where(unit) == approx((40, 10))
    assert ([event.index for event in passed], route.index) == ([0, 1], 2)
    run_until(em.ARRIVED)
    assert len(passed) == 2


@pytest.mark.parametrize("dt", [DT, 1.0, 8.5])
@pytest.mark.parametrize(
    ("repeat", "visits"), [("loop", [0, 1, 2, 3] * 2), ("bounce", [0, 1, 2, 3, 2, 1, 0, 1])]
)
def test_routes_loop_and_bounce(repeat, visits, dt):
    spawn(em.Route([(100, 0), (100, 100), (0, 100), (0, 0)], repeat=repeat))
    passed = listen(em.WAYPOINT)
    run(8.5, dt=dt)
    assert [event.index for event in passed] == visits


@pytest.mark.parametrize("mover", MOVERS)
def test_no_braking_for_a_point_that_is_only_passed(mover):
    limits = {"mover": mover, "acceleration": 80, "braking": 60}
    direct = spawn(em.MoveTarget(400, 0), **limits)
    routed = spawn(em.Route([(100, 0), (100, 0), (250, 0), (395, 0), (400, 0)]), **limits)
    trip = record(7)
    assert trip.path(routed) == approx(trip.path(direct), abs=1e-6)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("repeat", ["loop", "bounce"])
@pytest.mark.parametrize("points", [[(5, 0)], [(5, 0)] * 4, [(5, 0), (5 + 1e-6, 0)]])
@pytest.mark.heavy
def test_a_route_that_goes_nowhere_never_hangs(mover, repeat, points):
    unit = spawn(em.Route(points, repeat=repeat), mover=mover)
    run(3e6, dt=1e6)
    assert where(unit) == approx((5, 0), abs=1e-4)


def test_a_route_added_again_resumes():
    route = em.Route([(100, 0), (100, 100), (0, 100)], repeat="bounce")
    unit = spawn(route)
    run(3.5)
    em.stop(unit)
    run(1)
    assert route.index == 1
    esper.add_component(unit, route)
    run(1)
    assert where(unit) == approx((100, 50))


@pytest.mark.parametrize("end", ["cleared", "stopped and deleted", "stopped and resumed"])
def test_a_newcomer_does_not_take_over_the_place_of_the_first_on_a_route(end):
    route = em.Route([(100, 0), (100, 100), (0, 100)])
    first = spawn(route)
    run(2.5)
    if end == "cleared":
        esper.clear_database()
    else:
        em.stop(first)
        run(0.5)
        esper.delete_entity(first) if "deleted" in end else esper.add_component(first, route)
    assert em.planned_path(spawn(route)).tolist() == [[0, 0], [100, 0], [100, 100], [0, 100]]


@pytest.mark.parametrize("seconds", [1.5, 4])
def test_a_route_starts_afresh_after_its_unit_dies_or_finishes(seconds):
    route = em.Route([(100, 0), (100, 100), (200, 100)])
    first = spawn(route)
    run(seconds)
    if esper.has_component(first, em.Route):
        esper.delete_entity(first)
    run(DT)
    assert route.index > 0
    second = spawn(route)
    run(1)
    assert where(second) == approx((100, 0))


def test_a_shared_route_starts_each_unit_at_its_beginning():
    route, units = em.Route([(100, 0), (100, 100), (300, 100)]), []
    for _ in range(6):
        units.append(spawn(route))
        run(1.5)
    assert em.positions(units[-3:]) == approx(np.array([(300, 100), (200, 100), (100, 50)]))


@pytest.mark.heavy
def test_routes_stay_right_as_others_come_and_go():
    steady = spawn(em.Route([(1000, 0), (1000, 50)]))
    churning = spawn()
    for number in range(60):
        esper.add_component(churning, em.Route([(number, n) for n in range(number + 1)]))
        late = spawn(em.Route([(0, 30), (number, 30)]))
        run(0.2)
    run(1)
    assert (where(steady), where(late)) == ((1000, 50), (59, 30))


def test_queueing_appends_like_a_shift_click():
    unit, passed = spawn(), listen(em.WAYPOINT)
    em.move(unit, (100, 0), queue=True)
    em.move(unit, (100, 100), queue=True)
    run(1.5)
    em.move(unit, (0, 100), queue=True, radius=10, heading=2)
    assert run_until(em.ARRIVED) == approx(1.4, abs=DT)
    assert (*where(unit), facing(unit)) == approx((10, 100, 2))
    assert [event.index for event in passed] == [0, 1]


@pytest.mark.parametrize("mover", MOVERS)
def test_drive_is_held_to_the_units_limits(mover):
    drive = em.Drive(0, 500)
    unit = spawn(drive, mover=mover, acceleration=50, braking=100)
    trip = record(5)
    assert em.velocities(unit)[0] == approx([0, 100])
    assert np.diff(trip.speeds[:, 0]).max() <= 50 * DT * 1.01
    drive.vy, y = 0, where(unit)[1]
    run(2)
    assert where(unit)[1] == approx(y + 50)


@pytest.mark.parametrize("dt", [DT, 0.75])
def test_a_driven_unit_brakes_before_it_reverses(dt):
    speed = em.Speed(100, acceleration=50, braking=100)
    speed.current = 100
    unit = spawn(speed, em.Drive(-100, 0))
    run(3, dt=dt)
    assert where(unit) == approx((50 - 100, 0))


def test_a_push_keeps_the_order_and_the_heading():
    unit, statue = spawn(em.MoveTarget(100, 0), heading=1), spawn(speed=0, heading=2)
    em.push([unit, statue, statue], (0, 30))
    assert (where(unit), facing(unit), where(statue)) == ((0, 30), 1, (0, 60))
    em.push(statue, (50, 0), duration=0.5)
    em.push(statue, (0, 10), duration=1)
    run(0.25)
    assert where(statue) == approx((25, 62.5))
    run(2)
    assert (where(unit), where(statue), facing(statue)) == ((100, 0), approx((50, 70)), 2)


def test_a_push_ends_with_its_unit():
    unit = spawn()
    em.push(unit, (100, 0), duration=1)
    esper.delete_entity(unit)
    run(DT)
    heir = spawn()
    run(1)
    assert where(heir) == (0, 0)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("limits", [{}, {"acceleration": 70, "braking": 50}])
@pytest.mark.parametrize(
    "make",
    [
        lambda: em.MoveTarget(-20, 60),
        lambda: em.MoveTarget(300, -100, radius=20, heading=2),
        lambda: em.Route([(100, 0), (100, 200), (-50, 80)], radius=10),
    ],
)
def test_the_preview_is_what_happens(mover, limits, make):
    unit = spawn(make(), mover=mover, **limits)
    before = em.state_hash()
    path, seconds = em.planned_path(unit), em.eta(unit)
    assert em.state_hash() == before
    travelled = record(seconds - 2 * DT).path(unit)
    assert run_until(em.ARRIVED) <= 4 * DT
    assert (path[0], path[-1]) == (approx([0, 0]), approx(where(unit), abs=0.5))
    starts, spans = path[:-1], np.diff(path, axis=0)
    offsets = travelled[:, None] - starts
    shares = ((offsets * spans).sum(axis=2) / (spans**2).sum(axis=1)).clip(0, 1)
    assert np.linalg.norm(offsets - shares[..., None] * spans, axis=2).min(axis=1).max() < 2


def test_the_preview_of_orders_that_never_end():
    idle = spawn(at=(3, 4))
    assert (em.planned_path(idle).tolist(), em.eta(idle)) == ([[3, 4]], 0)
    lap = spawn(em.Route([(10, 0), (10, 10)], repeat="loop"))
    assert em.planned_path(lap).tolist() == [[0, 0], [10, 0], [10, 10], [10, 0]]
    endless = [
        lap,
        spawn(em.Drive(1, 0)),
        spawn(em.MoveTarget(9, 0), speed=0),
        spawn(em.MoveTarget(9, 0), em.Loiter(), mover="turning"),
        spawn(em.MoveTarget.following(idle, stay=True)),
    ]
    assert [em.eta(unit) for unit in endless] == [math.inf] * 5


def test_positions_serve_as_points():
    units, points = [spawn(), spawn()], [em.Position(30, 0), em.Position(0, 40)]
    em.move(units, points)
    patrol = spawn(em.Route(points))
    run(1)
    assert em.positions([*units, patrol]).tolist() == [[30, 0], [0, 40], [0, 40]]
    em.push(units, [points[1], (1, 1)])
    assert em.positions(units).tolist() == [[30, 40], [1, 41]]


def test_an_aircraft_on_a_lap_that_goes_nowhere_slows_no_faster_than_it_can_brake():
    speed = em.Speed(200, braking=30, minimum=100)
    speed.current = 200
    spawn(speed, em.Route([(10, 0)], repeat="loop"))
    speeds = [200]
    for _ in range(30):
        esper.process(DT)
        speeds.append(speed.current)
    assert -30 * DT - 1e-9 <= np.diff(speeds).min() < 0
