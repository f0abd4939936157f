"""Kinds of terrain, and edits in play. Cells are 20 unless stated."""

import copy
import math

import esper
import numpy as np
import pytest
from crowds import block
from map_support import divided, length_of, travel, use
from save_support import check_next_tick_after_a_load, load, saved
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

LAND, WATER, ROAD = range(3)


def river():
    """Water in columns 8 to 11, with a ford of land in rows 17 to 19."""
    kinds = np.zeros((20, 20), int)
    kinds[:17, 8:12] = WATER
    return use(np.zeros((20, 20)), terrain=kinds)


def kinds_along(path):
    grid = em.get_map()
    return {int(grid.terrain[grid.cell_at(each)]) for each in path}


@pytest.mark.parametrize("mover", MOVERS)
def test_infantry_boats_and_amphibians_each_keep_to_their_own(mover):
    river()
    for table, start, ending, kinds in (
        ({LAND: 1}, (60, 60), "arrived", {LAND}),
        ({WATER: 1}, (200, 200), "unreachable", {WATER}),
        ({LAND: 1, WATER: 0.5}, (60, 60), "arrived", {LAND, WATER}),
        (None, (60, 60), "arrived", {LAND, WATER}),
    ):
        unit = spawn(em.Body(6, terrain=table), em.MoveTarget(340, 60), mover=mover, at=start)
        path, how = travel(unit)
        assert (how, kinds_along(path)) == (ending, kinds)
        esper.delete_entity(unit)


@pytest.mark.parametrize(("share", "seconds"), [(0.5, 2 + 1.6), (2, 2 + 0.4)])
def test_speed_and_eta_follow_the_ground(share, seconds):
    river()
    body, speed = em.Body(6, terrain={LAND: 1, WATER: share}), em.Speed(100)
    unit = spawn(body, speed, em.MoveTarget(340, 60), at=(60, 60))
    assert em.eta(unit) == pytest.approx(seconds, rel=0.02)
    run(1.2)
    assert speed.current == 100 * share and speed.value == 100
    assert em.eta(unit) == pytest.approx(seconds - 1.2, abs=0.06)
    body.terrain = None
    esper.process(DT)
    assert speed.current == 100


def test_paths_are_the_least_in_time():
    kinds = np.zeros((20, 40), int)
    kinds[8] = ROAD
    use(np.zeros((20, 40)), terrain=kinds)
    unit = spawn(em.Body(5, terrain={LAND: 1, ROAD: 2}), em.MoveTarget(770, 60), at=(30, 60))
    path, _ = travel(unit)
    snell = 740 / 200 + 2 * 100 * math.cos(math.asin(0.5)) / 100
    assert len(path) * DT == pytest.approx(snell, rel=0.04)


def test_water_stops_a_drive_and_a_push_but_not_a_ray():
    river()
    unit = spawn(em.Body(6, terrain={LAND: 1}), em.Drive(100, 0), at=(60, 60))
    run(2)
    em.push(unit, (50, 0))
    assert where(unit) == pytest.approx((154, 60)) and not em.raycast((60, 60), (340, 60)).hit[0]


def test_a_gate_opens_for_one_side():
    divided(doors=[5]).set_terrain(5, 10, 7)
    for table, ending in ({0: 1, 7: 1}, "arrived"), ({0: 1, 7: 0}, "unreachable"):
        assert (
            travel(spawn(em.Body(6, terrain=table), em.MoveTarget(340, 60), at=(60, 60)))[1]
            == ending
        )


def test_a_formation_goes_only_where_all_its_members_can():
    river()
    members = [
        spawn(em.Body(5, terrain={LAND: 1} if n == 2 else None), at=(60, 40 + 20 * n))
        for n in range(4)
    ]
    anchor, failed = em.create_formation(members, em.Box(16)), listen(em.FAILED)
    em.move(anchor, (340, 60))
    assert kinds_along(record(14, [anchor]).path(anchor)) == {LAND} and not failed
    assert em.positions(members)[:, 0].min() > 320
    esper.delete_entity(members[2])
    em.move(anchor, (60, 60))
    assert run_until(em.ARRIVED, anchor) < 4.5


def test_terrain_and_its_edits_carry_on_across_a_save():
    grid = river()
    tables = {LAND: 1}, {LAND: 1, WATER: 0.4}, {LAND: 0.7, WATER: 1, ROAD: 2}
    units = [
        spawn(em.Body(5, terrain=tables[n % 3]), at=at)
        for n, at in enumerate(block(12, 20, (70, 90)))
    ]
    em.move(units[:8], (340, 60))
    em.move(em.create_formation(units[8:]), (340, 200))
    for second in range(4):
        run(0.5)
        grid.set_terrain(slice(3, 6 + second), slice(8, 12), ROAD)
        grid.set_cost(slice(10, 14), 6 - second, 1 / (second + 2))
        data, before = saved(), em.state_hash()
        run(0.5)
        with fresh_world():
            load(data)
            assert em.state_hash() == before and np.array_equal(em.get_map().terrain, grid.terrain)
            run(0.5)
            resumed = em.state_hash()
        assert resumed == em.state_hash()


def test_a_group_uses_a_road_without_brawling():
    def march(road_cost):
        with fresh_world():
            cost = np.ones((40, 64))
            cost[20] = road_cost
            use(np.zeros((40, 64)), 16, cost=cost)
            units = [spawn(em.Body(6), at=at, speed=90) for at in block(42, 16, (100, 328))]
            arrived = listen(em.ARRIVED)
            em.move(units, (900, 328))
            ticks = 0
            while len(arrived) < 42:
                esper.process(DT)
                ticks += 1
            return ticks

    assert march(0.5) < 1.3 * march(1)


@pytest.mark.parametrize(
    ("rows", "columns", "count"),
    [
        (2, 3, 1),
        (slice(1, 3), slice(None), 10),
        ([0, 3, 3], np.array([1, 4, 4]), 2),
        ([1, 2], slice(0, 3), 6),
        (slice(2, 9), 1, 2),
        ([], [], 0),
        (*np.ix_([0, 2], [1, 3]), 4),
    ],
)
def test_edits_select_cells_as_numpy_does(rows, columns, count):
    grid, expected = em.GridMap(np.zeros((4, 5)), 1), np.zeros((4, 5), bool)
    expected[rows, columns] = True
    grid.set_blocked(rows, columns, True)
    grid.set_cost(rows, columns, 3)
    grid.set_terrain(rows, columns, 200)
    assert np.array_equal(grid.blocked, expected) and grid.edits == 3 * count
    assert np.array_equal(grid.cost, 1 + 2 * expected) and np.array_equal(
        copy.copy(grid).terrain, 200 * expected
    )


def test_bad_edits_and_tables_change_nothing():
    grid = em.GridMap(np.zeros((4, 5)), 1)
    for edit, arguments, words in (
        (grid.set_cost, (slice(0, 2), 1, [2, math.nan]), "positive and finite"),
        (grid.set_terrain, (0, 0, 256), "0 to 255"),
        (grid.set_terrain, (0, 0, 1.5), "0 to 255"),
        (grid.set_blocked, ([0, 9], [0, 0], True), "row must be from 0 to 3"),
        (grid.set_cost, ([0, 1], [0, 1, 2], 2), "do not match"),
    ):
        with pytest.raises(ValueError, match=words):
            edit(*arguments)
    assert (grid.edits, grid.cost, grid.terrain) == (0, None, None)
    for table in ({300: 1}, {0: -1}, {0: math.nan}, [1, 2]):
        with pytest.raises((TypeError, ValueError), match=r"Body\.terrain"):
            em.Body(1, terrain=table)
    body = em.Body(1, terrain={2: 1})
    assert copy.deepcopy(body) == body and repr(body).endswith("terrain={2: 1.0})")


@pytest.mark.parametrize("edit", ["cost", "cheaper", "wall"])
def test_nobody_stops_for_an_edit(edit):
    grid = divided(100, doors=range(80, 90), cell_size=16)
    units = [spawn(em.Body(3), at=at) for at in block(200, 30, (300, 500))]
    em.move(units, em.positions(units) + np.array([900, 0]))
    run(1)
    if edit == "wall":
        grid.set_blocked(slice(78, 83), slice(48, 53), True)
    else:
        grid.set_cost(60, 40, 5 if edit == "cost" else 0.5)
    assert record(0.5, units).speeds.min() > 0


def test_a_far_edit_changes_nothing_for_those_it_does_not_touch():
    def ways(edits):
        with fresh_world():
            grid = divided(300, doors=[100], cell_size=10)
            units = [spawn(em.Body(3), at=at) for at in block(40, 12, (1200, 300))]
            em.move(units, (1800, 300))
            for tick in range(60):
                if edits:
                    grid.set_blocked(290, 10, tick % 2)
                esper.process(DT)
            return em.positions(units)

    assert np.array_equal(ways(True), ways(False))


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("behaviour", [em.Wander, em.Flock])
def test_behaviours_turn_away_from_walls(behaviour, mover):
    use(np.zeros((25, 25)))
    turn = [em.TurnRadius(20)] * (mover == "turning")
    for n, at in enumerate(block(6, 50, (250, 250))):
        spawn(em.Body(6), behaviour(), *turn, mover=mover, at=at, heading=n)
    paths = record(40)
    to_wall = np.minimum(paths.positions, 500 - paths.positions).min(axis=2) - 6
    assert (to_wall < 1).mean() < 0.01 and paths.speeds.mean() > 70
    assert (abs(np.diff(np.unwrap(paths.headings, axis=0), axis=0)) > 1).mean() < 1e-3


@pytest.mark.parametrize("mover", MOVERS)
def test_prey_does_not_run_into_a_corner(mover):
    use(np.zeros((30, 30)))
    turn = [em.TurnRadius(20)] * (mover == "turning")
    hunter = spawn(at=(300, 300), speed=55)
    prey = spawn(em.Body(6), em.Flee(hunter), *turn, mover=mover, at=(200, 200), heading=-2.4)
    esper.add_component(hunter, em.MoveTarget.following(prey, stay=True))
    paths = record(40)
    assert np.hypot(*(paths.path(prey) - paths.path(hunter)).T).min() > 40
    assert length_of(paths.path(prey)) > 1500


def test_a_stranded_aircraft_loads_as_it_was_saved():
    use(np.zeros((9, 9), bool))
    spawn(em.Body(3, terrain={1: 1}), at=(50, 50), minimum=50)
    run(0.1)
    file, expected = saved(), em.state_hash()
    esper.clear_database()
    load(file)
    assert em.state_hash() == expected


@pytest.mark.parametrize("mover", MOVERS)
def test_an_archer_walks_along_the_shore_until_it_can_see_a_boat(mover):
    blocked, kinds = np.zeros((20, 30), bool), np.zeros((20, 30), int)
    blocked[6:14, 14], kinds[:, 15:] = True, 1
    use(blocked, 32, terrain=kinds)
    boat = esper.create_entity(em.Position(640, 320))
    chase = em.MoveTarget.following(boat, radius=300, sight=True)
    archer = spawn(em.Body(10, terrain={0: 1}), chase, mover=mover, at=(300, 320))
    assert run_until(em.ARRIVED, archer) < 4
    assert em.distances(where(archer), boat) <= 300.01
    assert not em.raycast(where(archer), where(boat)).hit[0]


def test_a_shoal_raised_under_a_fleets_anchor_just_before_a_save_is_taken_in_alike():
    em.set_map(em.GridMap(np.zeros((20, 20), bool), 20, terrain=np.ones((20, 20), int)))
    boats = [spawn(em.Body(5, terrain={1: 1}), at=(160, y)) for y in (150, 250)]
    anchor = em.create_formation(boats, em.Line(100))
    run(0.1)
    em.get_map().set_terrain(slice(9, 11), slice(7, 9), 0)
    em.push(anchor, (60, 0), duration=0.2)
    data = saved()
    run(0.5)
    expected = em.state_hash()
    esper.clear_database()
    load(data)
    run(0.5)
    assert em.state_hash() == expected


@pytest.mark.usefixtures("movement_world")
def test_a_leader_that_makes_for_its_members_ground_goes_through_no_wall():
    blocked, terrain = np.zeros((10, 20), bool), np.zeros((10, 20), int)
    blocked[:, 8], terrain[:, 12:] = True, 1
    em.set_map(em.GridMap(blocked, 20, terrain=terrain))
    leader = esper.create_entity(em.Position(100, 100), em.Speed(100), em.Body(5))
    boat = esper.create_entity(em.Position(300, 100), em.Speed(100), em.Body(5, terrain={1: 1}))
    em.create_formation([boat], leader=leader)
    em.move(leader, (350, 100))
    run_until(em.FAILED, leader, timeout=10)
    assert em.positions(leader)[0, 0] <= 155 + 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_barred_kinds_are_just_as_walls_through_any_edits_and_tables(seed):
    random = np.random.default_rng(seed)
    grid = use(random.random((40, 70)) < 0.01, terrain=np.zeros((40, 70), int))
    for _ in range(14):  # Enough tables for some to take the place of others.
        row, column, size = random.integers((0, 0, 1), (40, 70, 12))
        cells = slice(row, row + size), slice(column, column + size)
        grid.set_terrain(*cells, random.integers(6))
        grid.set_blocked(*random.integers(40, size=2))
        allowed, points = [0, *random.choice(5, 2) + 1], random.uniform(0, (1400, 800), (200, 2))
        body = em.Body(25, terrain=dict.fromkeys(allowed, 1))
        found = em.nearest_free(points, body=body), em.reachable(points[0], points, body=body)
        with fresh_world():
            use(grid.blocked | ~np.isin(grid.terrain, allowed))
            assert found[0] == pytest.approx(em.nearest_free(points, body=em.Body(25)))
            assert (found[1] == em.reachable(points[0], points, body=em.Body(25))).all()


def test_a_body_that_is_picked_up_from_slow_ground_loads_as_it_was_saved():
    river()
    body, carrier = em.Body(6, terrain={LAND: 0.5, WATER: 1}), spawn(em.Drive(0, 90), at=(60, 60))
    rider = spawn(body, em.Flee((120, 90)), em.MoveTarget(340, 60), at=(90, 60))
    run(0.2)
    esper.add_component(rider, em.Attached(carrier, (30, 0)))
    run(0.5)
    esper.add_component(carrier, em.Drive(-90, 0))
    run(3)
    check_next_tick_after_a_load()
