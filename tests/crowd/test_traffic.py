"""Doors, corridors, docks and buildings. Cells are 32, radii 12 and speeds 150, unless stated."""

import math
import os

import esper
import numpy as np
import pytest
from crowds import block, closest, is_still
from formation_support import gaps, total_turn
from map_support import length_of, travel, use
from save_support import load, saved
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

SLOWNESS = {"linear": 1, "seek": 1.5, "turning": 2}
EAST, WEST = (1850, 640), (200, 640)


@pytest.fixture(params=MOVERS)
def mover(request):
    return request.param


@pytest.fixture(params=range(int(os.environ.get("TRAFFIC_SEEDS", 1))))
def troop(request, mover):
    """Makes bodies at these points, give or take a little."""
    random = np.random.default_rng(request.param)

    def make(points, *, radius=12, speed=150, heading=0.0, jitter=2, **body):
        turning = [em.TurnRadius(2 * radius)] if mover == "turning" else []
        return [
            spawn(
                em.Body(radius, **body), *turning, mover=mover, at=at, speed=speed, heading=heading
            )
            for at in np.reshape(points, (-1, 2))
            + random.uniform(-jitter, jitter, (len(points), 2))
        ]

    return make


def wall(columns, open_rows):
    blocked = np.zeros((40, 64), bool)
    blocked[:, columns] = True
    blocked[open_rows, columns] = False
    return use(blocked, 32)


def post(at, radius=12):
    entity = spawn(em.Body(radius), at=at)
    em.stop(entity, hold=True)
    return entity


def finish(units, seconds, dt=DT):
    """Run until each has arrived, and return where that was. None may fail."""
    places, failed = {}, listen(em.FAILED)
    em.subscribe(em.ARRIVED, lambda event: places.setdefault(event.entity, where(event.entity)))
    for _ in range(round(seconds / dt)):
        esper.process(dt)
        assert not failed
        if places.keys() >= set(units):
            return np.array([places[each] for each in units])
    raise AssertionError(f"{len(set(units) - places.keys())} are under way after {seconds} s")


def flips(paths):
    """Turns of over 90 degrees in one tick, for each unit and second."""
    turns = abs(np.diff(np.unwrap(paths.headings, axis=0), axis=0))
    return (turns > math.pi / 2).mean() / DT


def test_a_pack_behind_a_door_lets_everyone_in(troop, mover):
    wall(24, slice(19, 21))
    units = troop(block(100, 30, (450, 640)))
    em.move(units, (896, 640))
    places = finish(units, 40 * SLOWNESS[mover])
    assert places[:, 0].min() > 800
    assert np.hypot(*(places - (896, 640)).T).max() < 230
    run(2)
    assert is_still() and em.positions(units)[:, 0].min() > 800


@pytest.mark.parametrize(
    ("columns", "rows", "count", "seconds"),
    [
        (slice(28, 40), slice(19, 21), 5, 20),
        (slice(18, 46), slice(19, 21), 30, 60),
        (slice(28, 40), 19, 10, 40),
        (slice(29, 35), 19, 1, 16),
        (32, slice(19, 21), 100, 75),
    ],
    ids=["corridor", "long corridor", "one lane", "one each", "door"],
)
def test_opposing_groups_get_past_each_other(troop, mover, columns, rows, count, seconds):
    wall(columns, rows)
    eastward = troop(block(count, 30, (400, 640)))
    westward = troop(block(count, 30, (1648, 640)), heading=math.pi)
    em.move(eastward, EAST)
    em.move(westward, WEST)
    places = finish(eastward + westward, seconds * SLOWNESS[mover])
    goals = np.repeat([EAST, WEST], count, axis=0)
    assert np.hypot(*(places - goals).T).max() < 24 + 17 * math.sqrt(count)


@pytest.mark.parametrize("count", [4, 8])
def test_idle_bodies_clear_a_corridor(troop, mover, count):
    wall(slice(28, 40), slice(19, 21))
    troop([(1000 + 30 * (n // 2), 624 + 32 * (n % 2)) for n in range(count)])
    walker = troop([(600, 640)])
    em.move(walker, (1500, 640))
    assert finish(walker, 14 * SLOWNESS[mover]).tolist() == [[1500, 640]]


@pytest.mark.parametrize("heading", [0, 1.5, 3])
def test_idle_bodies_clear_a_door_whichever_way_they_face(troop, heading):
    wall(32, slice(19, 22))
    troop([(x, y) for x in (1025, 1055) for y in (624, 656, 688)], heading=heading)
    walker = troop([(800, 656)])
    em.move(walker, (1300, 656))
    assert finish(walker, 12).tolist() == [[1300, 656]]


@pytest.mark.parametrize("way", [1, -1])
def test_a_held_body_by_a_wall_is_passed_on_its_open_side(troop, mover, way):
    use(np.zeros((40, 64), bool), 32)
    held = post((1000, 30), 16)
    walker = troop([(1000 - 300 * way, 13)], radius=10, heading=0 if way > 0 else math.pi)
    em.move(walker, (1000 + 300 * way, 12))
    finish(walker, 7 * SLOWNESS[mover])
    assert where(held) == (1000, 30)


@pytest.mark.parametrize(("other_door", "count"), [(22, 1), (16, 1), (3, 20)])
def test_a_plugged_door_is_left_for_another(troop, mover, other_door, count):
    wall(32, [19, other_door])
    post((1040, 624))
    units = troop(block(count, 30, (800, 624)))
    em.move(units, (1300, 624))
    finish(units, (8 if count == 1 else 30) * SLOWNESS[mover])


def test_with_its_only_door_plugged_a_group_is_blocked_within_seconds(troop):
    wall(32, 19)
    post((1040, 624))
    units, failed = troop(block(9, 30, (900, 624))), listen(em.FAILED)
    em.move(units, (1300, 624))
    run(15)
    assert sorted((each.entity, each.reason) for each in failed) == [(u, "blocked") for u in units]


def test_a_way_is_found_out_of_a_pocket_of_bodies_with_no_map(troop, mover):
    for angle in np.linspace(-2, 2, 20):
        post((100 * math.cos(angle), 100 * math.sin(angle)))
    walker = troop([(0, 0)])
    em.move(walker, (300, 0))
    assert finish(walker, 9 * SLOWNESS[mover]).tolist() == [[300, 0]]


def shuttle(units, ends, seconds, radius=0):
    """How often each unit reaches the first of two points, going back and forth."""
    trips = dict.fromkeys(units, 0)

    def turn_back(event):
        delivered = (event.order.x, event.order.y) == ends[0]
        trips[event.entity] += delivered
        em.move(event.entity, ends[delivered], radius=radius)

    em.subscribe(em.ARRIVED, turn_back)
    failed = listen(em.FAILED)
    em.move(units, ends[0], radius=radius)
    run(seconds)
    assert not failed
    return list(trips.values())


def test_harvesters_take_turns_at_a_dock_in_a_notch(troop):
    def trips(count):
        with fresh_world():
            blocked = np.zeros((40, 64), bool)
            blocked[:, 32:] = True
            blocked[19, 32] = False
            use(blocked, 32)
            return shuttle(troop(block(count, 40, (600, 624))), [(1040, 624), (500, 624)], 120)

    assert min(trips(6)) >= trips(1)[0] / 2


def two_buildings():
    blocked = np.zeros((40, 64), bool)
    blocked[19:22, 18:21] = blocked[19:22, 44:47] = True
    use(blocked, 16)
    return (312, 328), (728, 328)


def test_more_workers_never_deliver_less(troop):
    def deliveries(count):
        with fresh_world():
            ends, workers = two_buildings(), troop(block(count, 16, (520, 328)), radius=6, speed=70)
            return sum(shuttle(workers, ends, 120, radius=32))

    few, some, many = map(deliveries, (10, 20, 40))
    assert few <= some <= many


def test_attackers_spread_round_all_sides_of_a_building(troop, mover):
    _, building = two_buildings()
    units = troop(block(24, 16, (520, 328)), radius=6, speed=70)
    em.subscribe(em.ARRIVED, lambda event: em.stop(event.entity, hold=True))
    em.move(units, building, radius=33)
    offsets = finish(units, 25 * SLOWNESS[mover]) - building
    distances = np.hypot(*offsets.T)
    in_range = offsets[distances <= 33 + 1e-6]
    assert len(in_range) >= 8 and distances.max() < 70
    assert set(np.round(np.arctan2(*in_range.T) / (math.pi / 2)) % 4) == {0, 1, 2, 3}


def test_a_goal_with_a_radius_is_reached_on_this_side_of_a_cliff(troop):
    wall(10, slice(38, 40))
    (walker,) = troop([(100, 500)], radius=10, heading=-1, jitter=0)
    em.move(walker, (400, 100), radius=120)
    path, ending = travel(walker)
    assert ending == "arrived" and math.dist(path[-1], (400, 100)) <= 120 + 1e-6
    assert length_of(path) == pytest.approx(383, abs=8)


def test_a_line_gets_round_a_corner_whole(troop):
    wall(slice(29, 35), slice(24, 27))
    members = troop(em.Line(36).offsets(16) + np.array([300, 980]))
    anchor = em.create_formation(members, em.Line(36))
    em.move(anchor, (1700, 430))
    finish([anchor], 50)
    assert gaps(members).max() <= 4 + 1e-6


@pytest.mark.parametrize("body", [0, 12])
@pytest.mark.parametrize("start", [(200, 300), (100, 100), (300, 500), (500, 300)])
def test_ships_stop_in_shape_with_no_loops(body, start):
    ships = [
        spawn(em.TurnRadius(40), *([em.Body(body)] if body else []), at=at, speed=120)
        for at in em.Wedge(35).offsets(7) + np.array(start)
    ]
    anchor = em.create_formation(ships, em.Wedge(35))
    esper.add_component(anchor, em.Route([(700, 300), (700, 700), (200, 700)]))
    while where(anchor) != (200, 700):
        assert esper.has_component(anchor, em.Route)
        esper.process(DT)
    assert total_turn(record(10, ships)).max() < math.pi
    assert not esper.has_component(anchor, em.Route) and gaps(ships).max() <= 4 + 1e-6


def test_a_heavy_chaser_blocks_its_prey(troop):
    wall(slice(28, 40), 19)
    (prey,) = troop([(950, 624)])
    (chaser,) = troop([(1150, 624)], weight=100, heading=math.pi)
    esper.add_component(prey, em.Drive(150, 0))
    esper.add_component(chaser, em.MoveTarget.following(prey, stay=True))
    run(2)
    met = where(prey)[0]
    assert closest(record(8)) > 22
    assert where(prey)[0] < min(where(chaser)[0], met + 12)


def test_headings_are_steady_in_a_queue(troop):
    wall(24, slice(19, 21))
    units = troop(block(100, 30, (550, 640)))
    em.move(units, (896, 640))
    assert flips(record(12)) < 0.05


def test_headings_are_steady_round_a_standing_hero(troop):
    (hero,) = troop([(0, 0)])
    for escort in troop(block(200, 30, (-400, 0))):
        esper.add_component(escort, em.MoveTarget.following(hero, stay=True))
    assert flips(record(15)) < 0.05


def test_an_order_given_every_tick_is_as_one_given_once(troop):
    starts, ways = block(30, 30) + np.random.default_rng(0).uniform(-2, 2, (30, 2)), []
    for repeats in (False, True):
        with fresh_world():
            units, way, arrived = troop(starts, jitter=0), [], listen(em.ARRIVED)
            for tick in range(20 * 60):
                if repeats or not tick:
                    em.move(units, (500, 0))
                esper.process(DT)
                way.append(em.positions(units))
            assert {each.entity for each in arrived} == set(units)
            assert np.hypot(*(way[-1] - (500, 0)).T).max() < 24 + 18 * math.sqrt(30)
            assert np.array_equal(way[-1], way[-5 * 60])
            ways.append(way)
    assert np.array_equal(*ways)


def test_a_queue_overlaps_little_at_ten_ticks_a_second(troop):
    wall(24, slice(19, 21))
    em.move(troop(block(40, 30, (550, 640))), (1400, 640))
    assert closest(record(25, dt=0.1)) > 0.8 * 24


def test_a_waypoint_by_a_wall_is_passed_as_near_as_may_be(troop):
    use(np.zeros((40, 64), bool), 32)
    (walker,) = troop([(100, 200)], radius=11)
    passed, failed = listen(em.WAYPOINT), listen(em.FAILED)
    esper.add_component(walker, em.Route([(300, 5), (300, 300), (100, 200)], repeat="loop"))
    path = record(20).path(walker)
    assert not failed and [each.index for each in passed][:4] == [0, 1, 2, 0]
    assert np.hypot(*(path - (300, 11)).T).min() < 3


def test_opposing_groups_keep_right_where_there_is_room(troop):
    wall(slice(18, 46), slice(18, 22))
    eastward = troop(block(20, 30, (400, 640)))
    westward = troop(block(20, 30, (1648, 640)), heading=math.pi)
    em.move(eastward, EAST)
    em.move(westward, WEST)
    points = record(12, eastward + westward).positions
    meeting = abs(points[..., 0] - 1024) < 150
    east, west = (points[:, half, 1][meeting[:, half]] for half in (slice(20), slice(20, 40)))
    assert east.mean() < 630 and west.mean() > 650


def test_a_goal_with_a_radius_is_reached_round_a_row_of_posts(troop):
    for y in range(-96, 97, 24):
        post((190, y))
    walker = troop([(0, 0)])
    em.move(walker, (300, 0), radius=80)
    assert math.dist(finish(walker, 10)[0], (300, 0)) <= 80 + 1e-6


def test_a_jam_and_a_way_round_a_post_carry_on_across_a_save(troop):
    wall(slice(30, 34), [19, 26])
    post((1024, 624))
    em.move(troop(block(12, 30, (850, 640))), EAST)
    em.move(troop(block(12, 30, (1200, 640)), heading=math.pi), WEST)
    for _ in range(6):
        run(1)
        data = saved()
        run(0.5)
        with fresh_world():
            load(data)
            run(0.5)
            resumed = em.state_hash()
        assert resumed == em.state_hash()


def test_a_member_that_is_shut_in_fails_alone_and_stays_a_member(troop):
    blocked = np.zeros((40, 64), bool)
    blocked[10:15, 10:15] = True
    blocked[11:14, 11:14] = False
    use(blocked, 32)
    *free, prisoner = members = troop([*block(8, 36, (600, 400)), (400, 400)])
    anchor, failed, arrived = em.create_formation(members), listen(em.FAILED), listen(em.ARRIVED)
    em.move(anchor, (1200, 400))
    run(60)
    assert [(each.entity, each.reason) for each in failed] == [(prisoner, "unreachable")]
    assert [each.entity for each in arrived] == [anchor] and failed[0].order is arrived[0].order
    assert esper.has_component(prisoner, em.FormationSlot) and gaps(free).max() <= 4 + 1e-6


def test_a_member_whose_slot_is_in_a_wall_takes_the_nearest_place(troop):
    blocked = np.zeros((40, 64), bool)
    blocked[22, 31] = True
    use(blocked, 32)
    offsets = em.Line(80).offsets(5)
    members = troop(offsets + np.array([600, 640]))
    anchor = em.create_formation(members, em.Line(80))
    em.move(anchor, (1008, 640))
    finish([anchor], 20)
    members = esper.component_for_entity(anchor, em.Formation).members  # In slot order.
    misses = np.hypot(*(em.positions(members) - offsets - (1008, 640)).T)
    assert gaps(members).max() <= 4 + 1e-6
    assert np.sort(misses)[-2] < 10 and 28 <= misses.max() < 50


def test_a_formation_in_metres_keeps_its_shape():
    offsets = em.Box(1).offsets(9)
    members = [spawn(em.Body(0.3), at=at, speed=2) for at in offsets]
    anchor = em.create_formation(members, em.Box(1))
    assert esper.component_for_entity(anchor, em.Formation).elastic_range == 0.5
    run(0.1)
    em.push(members[0], (2, 0))
    run(3)
    assert np.allclose(em.positions(members), offsets, atol=1e-6)
