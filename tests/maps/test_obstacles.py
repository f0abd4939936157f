import copy
import itertools
import math

import esper
import numpy as np
import pytest
import shapely
from crowds import block
from map_support import travel, use
from save_support import load, saved
from shapely.affinity import rotate, translate
from support import DT, MOVERS, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

POINTS = np.random.default_rng(0).uniform(1, 599, (3000, 2))


@pytest.fixture(autouse=True)
def grid(movement_world):
    return use(np.zeros((30, 30)))


def build(obstacle, x=300, y=300, *extra):
    return esper.create_entity(em.Position(x, y), obstacle, *extra)


def covers_just(*shapes):
    """Whether the walls are these shapes of shapely's."""
    inside = shapely.contains_xy(shapely.union_all(shapes), *POINTS.T)
    return (em.reachable(POINTS, POINTS) != inside).all()


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=256)


def test_it_blocks_its_outline_while_it_exists(grid):
    heading = em.Heading(0)
    wall = build(em.Obstacle.rectangle(120, 40), 300, 300, heading)
    tower = build(em.Obstacle.circle(20), 340, 320)
    assert covers_just(shapely.box(240, 280, 360, 320), disc(340, 320, 20))
    heading.degrees = 90
    assert covers_just(shapely.box(280, 240, 320, 360), disc(340, 320, 20))
    esper.component_for_entity(wall, em.Position).x = 347
    esper.delete_entity(tower)
    assert covers_just(shapely.box(327, 240, 367, 360)) and not grid.blocked.any()
    esper.remove_component(wall, em.Obstacle)
    assert covers_just()


def test_one_placed_before_the_map_or_over_a_wall_leaves_the_level_as_it_was():
    building = build(em.Obstacle([(0, 0), (40, 0), (0, 40)]), 100, 100)
    blocked, wall = np.zeros((30, 30), bool), shapely.box(100, 100, 120, 120)
    blocked[5, 5] = True
    use(blocked)
    assert covers_just(wall, shapely.Polygon([(100, 100), (140, 100), (100, 140)]))
    hits = em.raycast([(130, 300), (130, 300)], [(130, 0), (130, 900)])
    assert hits.entities.tolist() == [building, 0] and hits.points[0] == pytest.approx((130, 110))
    esper.delete_entity(building)
    assert covers_just(wall)


def test_units_go_round_it_and_through_once_it_is_razed():
    unit = spawn(em.Body(6), em.MoveTarget(550, 300), at=(50, 300))
    run(0.3)
    building = build(em.Obstacle.rectangle(40, 400))
    assert record(1, [unit]).speeds.min() > 99 and abs(where(unit)[1] - 300) > 50
    esper.delete_entity(building)
    path, ending = travel(unit)
    assert ending == "arrived" and abs(path[:, 1] - 300).max() < 80


@pytest.mark.parametrize("how", ["obstacle", "block", "cell by cell"])
def test_a_unit_that_it_lands_on_comes_out_on_its_own_side_of_an_older_wall(grid, how):
    grid.set_blocked(slice(None), 10, True)
    unit = spawn(em.Body(6), at=(228, 300))
    esper.process(DT)
    if how == "obstacle":
        build(em.Obstacle.rectangle(100, 160), 270, 300)
    elif how == "block":
        grid.set_blocked(slice(11, 19), slice(11, 16))
    else:
        for row, column in itertools.product(range(11, 19), range(11, 16)):
            grid.set_blocked(row, column)
    assert em.nearest_free(where(unit))[0, 0] < 201
    data = saved()
    run(2)
    assert where(unit)[0] > 225 and abs(where(unit)[1] - 300) == pytest.approx(86, abs=0.1)
    with fresh_world():
        load(data)
        run(2)
        resumed = em.state_hash()
    assert resumed == em.state_hash()


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("start", [(50, 300), (500, 80), (330, 560)])
@pytest.mark.parametrize(("radius", "gap"), [(50, 50), (0, 6)])
def test_range_is_measured_from_the_outline(mover, start, radius, gap):
    building = build(em.Obstacle.rectangle(200, 40))
    order = em.MoveTarget.following(building, radius=radius, sight=True)
    unit = spawn(em.Body(6), order, mover=mover, at=start)
    assert travel(unit, 10)[1] == "arrived"
    beyond = np.maximum(abs(np.subtract(where(unit), 300)) - (100, 20), 0)
    assert math.hypot(*beyond) == pytest.approx(gap - 0.5, abs=0.7)


def test_with_no_range_it_is_reached_by_touching_it():
    unit = spawn(em.Body(6), em.MoveTarget.following(build(em.Obstacle.circle(22))), at=(50, 300))
    assert travel(unit, 5)[1] == "arrived" and where(unit)[0] == pytest.approx(272, abs=0.2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("mover", MOVERS)
def test_it_is_attacked_from_all_sides(mover, seed):
    """By more than three sides have room for. None gives up while there is a place in range."""
    building = build(em.Obstacle.rectangle(80, 80))
    arrived, failed = listen(em.ARRIVED), listen(em.FAILED)
    turn = [em.TurnRadius(12)] * (mover == "turning")
    for at in block(25, 16, (90 + seed, 300 + 2 * seed)):
        spawn(em.Body(6), em.MoveTarget.following(building, radius=10), *turn, mover=mover, at=at)
    em.subscribe(em.ARRIVED, lambda event: em.stop(event.entity, hold=True))
    run(40)
    places, outline = (
        em.positions([each.entity for each in arrived]),
        shapely.box(260, 260, 340, 340),
    )
    assert len(arrived) + len(failed) == 25
    assert shapely.distance(outline, shapely.points(places)).max() <= 10
    in_range = outline.buffer(10) - outline.buffer(6)
    free = outline.buffer(50) - outline.buffer(6) - shapely.MultiPoint(places).buffer(12 * 1.05)
    outside = max(shapely.get_parts(free), key=shapely.area)  # A nook behind the rank is no use.
    assert not failed or not outside.intersects(in_range)
    assert set(np.round(np.arctan2(*(places - 300).T) / (math.pi / 2)) % 4) == {0, 1, 2, 3}


def test_a_moving_one_is_not_stopped_by_its_own_outline():
    cart = spawn(em.Obstacle.rectangle(40, 40), em.Body(15), em.MoveTarget(500, 300), at=(100, 300))
    assert travel(cart, 5)[1] == "arrived" and covers_just(shapely.box(480, 280, 520, 320))


def test_queries_between_edits_change_no_result():
    def play(asks):
        with fresh_world():
            use(np.zeros((30, 30)))
            em.move([spawn(em.Body(6), at=at) for at in block(4, 20, (50, 300))], (550, 300))
            position = esper.component_for_entity(build(em.Obstacle.circle(50)), em.Position)
            for tick in range(40):
                for y in (100, 300 + tick):
                    position.y = y
                    if asks:
                        em.find_path((9, 9), (590, 300), body=em.Body(25, terrain={0: tick + 1}))
                esper.process(DT)
            return em.state_hash()

    assert play(True) == play(False)


def test_it_is_copied_printed_and_checked():
    for obstacle in em.Obstacle.circle(3), em.Obstacle.rectangle(2, 4):
        assert copy.deepcopy(obstacle) == obstacle == eval(f"em.{obstacle!r}")
    for make in (
        lambda: em.Obstacle([(0, 0), (1, 1)]),
        lambda: em.Obstacle.circle(0),
        lambda: em.Obstacle([(0, 0), (1, 1), (2, math.nan)]),
        lambda: em.Obstacle.rectangle(-1, 1),
    ):
        with pytest.raises(ValueError, match="Obstacle"):
            make()


@pytest.mark.parametrize("count", [12, 24])
def test_escorts_of_a_building_all_find_a_place_in_range(count):
    fort = build(em.Obstacle.rectangle(60, 60), 410, 310)
    siege = em.MoveTarget.following(fort, radius=60, stay=True)
    army = [spawn(em.Body(8), siege, at=at, speed=90) for at in block(count, 20, (100, 300))]
    run(12, dt=1 / 30)
    assert em.distances(em.positions(army), fort).max() < 60.01


def test_distances_are_to_outlines_and_centres():
    box = build(em.Obstacle.rectangle(100, 20), 300, 300, em.Heading(math.pi / 2))
    disc, unit = build(em.Obstacle.circle(30), 100, 300), spawn(at=(103, 4))
    assert em.distances((100, 0), [disc, unit]) == pytest.approx([270, 5])
    assert em.distances([(313, 354), (305, 340), (0, 300)], box) == pytest.approx([5, 0, 290])
    assert em.distances([(100, 0), (100, 310)], [unit, disc]).tolist() == [5, 0]
    assert em.distances((0, 0), []).shape == (0,)
    with pytest.raises(ValueError, match="2 points, but 3 entities"):
        em.distances([(0, 0), (1, 1)], [box, disc, unit])
    with pytest.raises(ValueError, match="entity 99 does not exist"):
        em.distances((0, 0), 99)


@pytest.mark.parametrize("shape", [em.Obstacle.rectangle(70, 30), em.Obstacle.circle(25)], ids=repr)
def test_can_place_says_whether_a_building_would_cover_anything(grid, shape):
    sites, footprints = np.random.default_rng(0).uniform(50, 550, (30, 3)), []
    for x, y, angle in sites:
        outline = shapely.Polygon(shape.points) if shape.points else disc(0, 0, 25)
        footprints.append(translate(rotate(outline, angle, (0, 0), use_radians=True), x, y))
    grid.set_blocked(slice(8, 14), slice(5, 25), True)
    build(em.Obstacle.circle(70), 300, 450)
    answers = [em.can_place(shape, (x, y), angle=angle) for x, y, angle in sites]
    walls = shapely.box(100, 160, 500, 280) | disc(300, 450, 70)
    assert answers == shapely.disjoint(footprints, walls).tolist()
    assert 5 < sum(answers) < 25
    assert em.can_place(shape, (35, 25)) and not em.can_place(shape, (24, 25))
    with pytest.raises(TypeError, match="an Obstacle"):
        em.can_place(em.Body(3), (0, 0))


@pytest.mark.parametrize("prey", ["building", "in sight"])
@pytest.mark.parametrize("head_start", [0, 0.1])
def test_the_preview_of_a_chase_round_a_wall_ends_where_the_unit_does(grid, prey, head_start):
    grid.set_blocked(slice(0, 22), 12)
    if prey == "building":
        chase = em.MoveTarget.following(build(em.Obstacle.rectangle(100, 60), 450, 200))
    else:
        chase = em.MoveTarget.following(spawn(at=(330, 100)), radius=400, sight=True)
    unit = spawn(em.Body(8), chase, at=(150, 100))
    run(head_start)
    before = em.state_hash()
    seconds, end = em.eta(unit), em.planned_path(unit)[-1]
    assert em.state_hash() == before
    assert run_until(em.ARRIVED, unit) == pytest.approx(seconds, abs=0.15)
    assert math.dist(end, where(unit)) < 15


@pytest.mark.parametrize("mover", MOVERS)
def test_a_unit_in_a_small_room_flees_to_its_distance_and_rests(mover):
    use(np.zeros((14, 14)), 32)
    unit = spawn(em.Body(10), em.Flee((150, 150), distance=250), mover=mover, at=(100, 100))
    run(10, dt=1 / 30)
    assert math.dist(where(unit), (150, 150)) >= 249.9 and not record(1, unit).speeds.any()


@pytest.mark.parametrize("on_map", [True, False])
def test_the_eta_of_a_chase_counts_to_the_outline_from_the_first(on_map):
    if not on_map:
        em.set_map(None)
    building = build(em.Obstacle.rectangle(200, 200), 400, 300)
    order = em.MoveTarget.following(building, radius=40)
    unit = esper.create_entity(em.Position(60, 300), em.Speed(100), order)
    before = em.state_hash()
    assert em.eta(unit) == pytest.approx((300 - 40 - 60) / 100, abs=0.02)
    assert em.state_hash() == before
