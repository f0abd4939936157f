"""Finding the way: paths, terrain cost, edits, and goals that cannot be reached."""

import math
import tracemalloc

import esper
import numpy as np
import pytest
from map_support import (
    centre,
    clearance,
    divided,
    drawn,
    grid_distances,
    length_of,
    maze,
    travel,
    use,
)
from support import DT, MOVERS, facing, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run

pytestmark = pytest.mark.usefixtures("movement_world")


def far_apart_cells(grid, random):
    free = np.argwhere(~grid.blocked)
    while True:
        start = free[random.integers(len(free))]
        distances = grid_distances(grid, *start)
        reached = np.argwhere(np.isfinite(distances))
        if len(reached) > len(free) / 3:
            goal = reached[random.integers(len(reached))]
            return centre(grid, *start), centre(grid, *goal), distances[tuple(goal)]


@pytest.mark.parametrize("seed", range(24))
def test_paths_are_short_and_keep_clear(seed):
    random = np.random.default_rng(seed)
    grid = use(random.random((24, 30)) < 0.1 + seed % 3 / 10, origin=(-333.3, 1e4))
    radius = (0.01, 4, 8, 10)[seed % 4]
    start, goal, shortest = far_apart_cells(grid, random)
    unit = spawn(em.Body(radius), em.MoveTarget(*goal), at=start, speed=200)
    path, ending = travel(unit)
    assert (ending, where(unit)) == ("arrived", goal)
    assert length_of(path) <= 1.005 * shortest
    assert (len(path) - 2) * DT * 200 <= 1.03 * shortest
    assert clearance(grid, path).min() >= radius - 1e-8


@pytest.mark.parametrize("seed", range(8))
def test_paths_over_terrain_are_cheap(seed):
    random = np.random.default_rng(seed)
    cost = np.kron(random.choice([0.5, 1, 3, 10, 40], (8, 8)), np.ones((3, 3)))
    grid = use(random.random((24, 24)) < 0.1, cost=cost)
    start, goal, cheapest = far_apart_cells(grid, random)
    path, ending = travel(spawn(em.Body(5), em.MoveTarget(*goal), at=start))
    fine = np.linspace(path[:-1], path[1:], 21)[1::2]
    prices = cost[(fine[..., 1] // 20).astype(int), (fine[..., 0] // 20).astype(int)].mean(axis=0)
    assert ending == "arrived"
    assert prices @ np.hypot(*np.diff(path, axis=0).T) <= 1.03 * cheapest


@pytest.mark.parametrize("mover", MOVERS)
def test_a_clear_way_is_the_same_as_with_no_map(mover):
    paths = []
    for has_map in False, True:
        with fresh_world():
            if has_map:
                divided(60)
            unit = spawn(em.Body(8), em.MoveTarget(420, 900), mover=mover, at=(200, 150))
            paths.append(travel(unit)[0])
    assert np.array_equal(*paths)


def test_the_way_round_a_wall_is_taut():
    divided(doors=range(15, 20))
    path, _ = travel(spawn(em.Body(0.01), em.MoveTarget(370, 50), at=(50, 50)))
    assert length_of(path) == pytest.approx(2 * math.hypot(150, 250) + 20, rel=0.005)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize(("width", "radius"), [(1, 8), (1, 16), (2, 24), (4, 10)])
@pytest.mark.parametrize(
    ("dt", "limits"),
    [
        pytest.param(DT, {}, marks=pytest.mark.heavy),
        (1 / 30, {"acceleration": 150, "braking": 150}),
        (0.4, {}),
    ],
)
def test_every_mover_gets_through_a_maze(mover, width, radius, dt, limits):
    grid = use(maze(4, width), 32)
    near = 32 + 16 * width
    far = 32 * len(grid.blocked) - near
    order = em.MoveTarget(far, far, heading=1.0)
    unit = spawn(em.Body(radius), order, mover=mover, at=(near, near), heading=3, **limits)
    path, ending = travel(unit, 30, dt)
    assert (ending, where(unit)) == ("arrived", (far, far))
    assert facing(unit) == pytest.approx(1.0)
    assert clearance(grid, path).min() >= radius - 1e-8
    assert np.hypot(*np.diff(path, axis=0).T).max() <= 100 * dt + 1e-6


def test_a_vehicle_backs_out_of_a_dead_end_within_its_turn_radius():
    use(np.zeros((3, 30)))
    unit = spawn(em.Body(8), em.MoveTarget(50, 30), mover="turning", at=(500, 30))
    arrived, paths = listen(em.ARRIVED), record(9)
    turned = abs(np.diff(np.unwrap(paths.headings[:, 0])))
    assert [event.entity for event in arrived] == [unit]
    assert turned.max() <= 100 * DT / 50 + 1e-9
    assert paths.speeds[:, 0].sum() * DT < 450 + 1.3 * math.pi * 50


@pytest.mark.parametrize(("radius", "door"), [(10, 1), (10.1, 6), (20, 6), (20.1, 13), (30, 13)])
def test_a_body_takes_the_nearest_door_that_it_fits(radius, door):
    grid = divided(doors=[1, 6, 7, 13, 14, 15])
    path, ending = travel(spawn(em.Body(radius), em.MoveTarget(360, 35), at=(40, 35)))
    assert ending == "arrived"
    assert door <= path[abs(path[:, 0] - 210).argmin(), 1] / 20 < door + 3
    assert clearance(grid, path).min() >= radius - 1e-8


def test_nothing_slips_between_diagonal_walls():
    use(np.eye(6))
    unit = spawn(em.Body(1e-9), em.MoveTarget(40, 80), at=(80, 40))
    path, ending = travel(unit)
    em.push(unit, (-40, 40))
    assert ending == "unreachable"
    assert (path[:, 0] >= path[:, 1]).all()
    assert where(unit)[0] > where(unit)[1]


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize(
    ("goal", "end"),
    [
        ((350, 133), (194, 133)),
        ((207, 77), (194, 77)),
        ((197, 300), (194, 300)),
        ((-1e9, 50), (6, 50)),
    ],
)
def test_an_unreachable_goal_fails_at_the_nearest_point(mover, goal, end):
    divided()
    unit = spawn(em.Body(6), em.MoveTarget(*goal), mover=mover, at=(90, 250))
    assert travel(unit, 15)[1] == "unreachable"
    assert where(unit) == pytest.approx(end, abs=0.25)
    assert not esper.has_component(unit, em.MoveTarget)


def test_a_goal_in_a_wall_is_reached_within_its_radius():
    divided()
    unit = spawn(em.Body(6), em.MoveTarget(215, 77, radius=22), at=(90, 250))
    assert travel(unit)[1] == "arrived"
    assert math.dist(where(unit), (215, 77)) <= 22 + 1e-9


def test_a_sealed_room_is_approached_from_the_nearest_side():
    drawn("""
        .......
        .####..
        .#..#..
        .####..
        .......""")
    unit = spawn(em.Body(5), em.MoveTarget(78, 50), at=(10, 50))
    assert travel(unit)[1] == "unreachable"
    assert where(unit) == pytest.approx((105, 50))


@pytest.mark.heavy
def test_a_crowd_sent_somewhere_unreachable_all_hear_so():
    divided()
    failed = listen(em.FAILED)
    units = [spawn(em.Body(5), at=(20 + 14 * (n % 6), 100 + 14 * (n // 6))) for n in range(60)]
    em.move(units, (300, 200))
    run(10)
    assert sorted((each.entity, each.reason) for each in failed) == [
        (unit, "unreachable") for unit in units
    ]


def test_edits_reach_units_under_way():
    grid = divided(doors=[2, 18])
    unit = spawn(em.Body(5), em.MoveTarget(350, 50), at=(50, 50))
    run(0.5)
    grid.set_blocked(2, 10, True)
    run(1)
    assert where(unit)[1] > 100
    grid.set_blocked(8, 10, False)
    path, ending = travel(unit)
    assert ending == "arrived"
    assert 160 < path[:, 1].max() < 180


@pytest.mark.heavy
def test_edits_leave_a_map_as_if_it_were_made_so():
    random, paths = np.random.default_rng(3), []
    grid = use(np.ones((300, 300)) * (random.random((300, 300)) < 0.002), 4)
    for row, column in [*np.argwhere(grid.blocked)[::2], *random.integers(20, 280, (150, 2))]:
        grid.set_blocked(row, column, not grid.blocked[row, column])
        esper.process(DT)
    for each in grid, em.GridMap(grid.blocked, 4):
        with fresh_world():
            em.set_map(each)
            paths.append(travel(spawn(em.Body(9), em.MoveTarget(1150, 1100), at=(30, 30)))[0])
    assert np.array_equal(*paths)


@pytest.mark.heavy
def test_a_door_that_never_rests_does_not_starve_a_long_search():
    grid = divided(600, doors=[598], cell_size=2)
    unit = spawn(em.Body(0.5), em.MoveTarget(700, 10), at=(500, 10), speed=2000)
    arrived = listen(em.ARRIVED)
    for tick in range(120):
        grid.set_blocked(100, 400, tick % 2)
        esper.process(DT)
    assert [event.entity for event in arrived] == [unit]


@pytest.mark.parametrize("dt", [pytest.param(DT, marks=pytest.mark.heavy), 2.5])
def test_a_route_goes_round_walls(dt):
    grid, passed = divided(doors=[18]), listen(em.WAYPOINT)
    route = em.Route([(150, 50), (250, 50), (250, 100), (150, 100)])
    path, ending = travel(spawn(em.Body(5), route, at=(100, 50)), dt=dt)
    assert (ending, [event.index for event in passed]) == ("arrived", [0, 1, 2])
    assert 1200 < 100 * dt * (len(path) - 1) < 1500 + 100 * dt
    assert clearance(grid, path).min() >= 5 - 1e-8


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
def test_prey_is_chased_through_a_maze(mover):
    use(maze(4, 3))
    prey = spawn(
        em.Body(5), em.Route([(290, 50), (290, 290)], repeat="bounce"), at=(290, 290), speed=30
    )
    hunter = spawn(em.Body(5), em.MoveTarget.following(prey), mover=mover, at=(50, 50))
    assert travel(hunter, 25)[1] == "arrived"
    assert math.dist(where(hunter), where(prey)) < 13


@pytest.mark.heavy
def test_an_escort_waits_at_a_wall_and_a_hunter_gives_up():
    grid, failed = divided(), listen(em.FAILED)
    prey = esper.create_entity(em.Position(300, 200))
    escort = spawn(em.Body(5), em.MoveTarget.following(prey, radius=20, stay=True), at=(50, 20))
    hunter = spawn(em.Body(5), em.MoveTarget.following(prey), at=(150, 200))
    run(4)
    assert [(event.entity, event.reason) for event in failed] == [(hunter, "unreachable")]
    grid.set_blocked(3, 10, False)
    run(5)
    assert math.dist(where(escort), (300, 200)) == pytest.approx(20)


def test_flyers_and_units_with_no_body_ignore_the_map():
    divided()
    for extra in [em.Body(5, flying=True)], []:
        path, ending = travel(spawn(*extra, em.MoveTarget(450, 50), at=(50, 50)))
        assert (ending, length_of(path)) == ("arrived", pytest.approx(400))


@pytest.mark.heavy
def test_a_formation_finds_its_way_through_a_door():
    grid = divided(30, doors=[24, 25, 26])
    members = [spawn(em.Body(5), at=(100 + 15 * (n % 3), 100 + 15 * (n // 3))) for n in range(9)]
    anchor = em.create_formation(members, em.Box(16))
    em.move(anchor, (500, 100))
    arrived, paths = listen(em.ARRIVED), record(20, members)
    assert [event.entity for event in arrived] == [anchor]
    assert em.positions(members).mean(axis=0) == pytest.approx((500, 100), abs=4)
    assert clearance(grid, paths.positions).min() >= 5 - 1e-8


def ticks_until_all_move(units):
    starts = em.positions(units)
    for tick in range(1, 1000):
        esper.process(DT)
        if (em.positions(units) != starts).any(axis=1).all():
            return tick
    return math.inf


@pytest.mark.heavy
def test_long_trips_set_off_at_once_alone_or_together():
    divided(700, doors=[698], cell_size=10)
    first = spawn(em.Body(2), em.MoveTarget(6000, 55), at=(55, 55))
    alone = ticks_until_all_move([first])
    others = [
        spawn(em.Body(2), em.MoveTarget(6000, 55), at=(75 + 9 * n, 300 + 9 * n)) for n in range(50)
    ]
    assert alone == 1
    assert ticks_until_all_move(others) < 15


@pytest.mark.heavy
def test_a_short_trip_does_not_wait_for_long_ones():
    grid = divided(700, doors=[698], cell_size=10)
    grid.set_blocked(300, 30, True)
    for n in range(20):
        spawn(em.Body(2), em.MoveTarget(6000, 55 + 50 * n), at=(55, 55 + 50 * n))
    esper.process(DT)
    assert ticks_until_all_move([spawn(em.Body(2), em.MoveTarget(350, 3005), at=(250, 3005))]) == 1


@pytest.mark.heavy
def test_the_fields_that_are_kept_have_a_memory_cap():
    divided(1024, doors=range(0, 1024, 128), cell_size=10)
    units = [
        spawn(em.Body(2), em.MoveTarget(5400, 600 + n // 2 * 20), at=(4800, 600 + 9 * n))
        for n in range(80)
    ]
    tracemalloc.start()
    try:
        assert ticks_until_all_move(units) < math.inf
        assert 16 << 20 < tracemalloc.get_traced_memory()[1] < 66 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("goal", [(290, 290), (500, 130)])
@pytest.mark.parametrize("start", [(50, 50), (17, 50)])
def test_planned_path_and_eta_go_round_walls_and_change_nothing(start, goal):
    grid = use(maze(4, 3))
    unit = spawn(em.Body(5), em.MoveTarget(*goal), at=start)
    for _ in range(2):
        before = em.state_hash()
        planned, seconds = em.planned_path(unit), em.eta(unit)
        assert em.state_hash() == before
        assert clearance(grid, planned[1:]).min() >= 5 - 1e-6
        run(0.5)
    path, ending = travel(unit)
    assert planned[-1] == pytest.approx(path[-1])
    taken = 0.5 + len(path) * DT if ending == "arrived" else math.inf
    assert seconds == pytest.approx(taken, rel=0.02)


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("seed", range(4))
def test_a_body_with_momentum_enters_gaps_that_it_only_just_fits(mover, seed):
    random = np.random.default_rng(seed)
    start, goal, _ = far_apart_cells(use(random.random((14, 14)) < 0.25), random)
    order = em.MoveTarget(*goal)
    unit = spawn(em.Body(10), order, mover=mover, at=start, acceleration=60, braking=100)
    assert travel(unit)[1] == "arrived"


@pytest.mark.heavy
def test_a_unit_that_cannot_turn_gives_up_at_a_wall():
    divided(doors=[18])
    order = em.MoveTarget(350, 50)
    unit = spawn(em.Body(5), em.TurnRate(0), order, at=(50, 50), minimum=50)
    path, ending = travel(unit, 30)
    assert ending == "blocked"
    assert len(path) * DT > 10


@pytest.mark.parametrize("mover", MOVERS)
def test_a_pair_in_formation_rounds_a_wall_at_a_low_frame_rate(mover):
    grid = divided(12, doors=range(7, 12))
    members = [spawn(em.Body(5), mover=mover, at=(x, 60), heading=1) for x in (50, 70)]
    anchor = em.create_formation(members, em.Line(30))
    em.move(anchor, (190, 60))
    paths = record(8, members, dt=0.1)
    assert em.positions(members).mean(axis=0) == pytest.approx((190, 60), abs=15)
    assert clearance(grid, paths.positions).min() >= 5 - 1e-8
