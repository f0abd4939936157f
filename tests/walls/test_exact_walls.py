"""A wall blocks its own outline, for every question that can be asked of it."""

import copy
import pickle
from itertools import pairwise

import esper
import numpy as np
import pytest
import shapely
from map_support import travel, use
from save_support import load, saved
from support import DT, listen, spawn, where
from villages import Village, box, piece, village
from wall_support import build, open_map, player, sprite, square

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")

CELL_SIZES = [32, 10, 160, None]


@pytest.mark.heavy
@pytest.mark.parametrize("radius", [0, 7])
@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_a_ray_stops_where_it_first_touches(cell_size, radius):
    level, rng, closed = village(3), np.random.default_rng(1), cell_size is not None
    entities = level.build(cell_size)
    starts, ends = level.points(rng, 300, radius + 0.1), rng.uniform(-50, 700, (300, 2))
    hits = em.raycast(starts, ends, radius=radius)

    travelled = shapely.linestrings(np.stack([starts, hits.points], axis=1))
    assert level.room(travelled, closed).min() >= radius - 1e-6
    stops, normals = hits.points[hits.hit], hits.normals[hits.hit]
    assert len(stops) > 200 and (hits.points == ends)[~hits.hit].all()
    assert level.room(shapely.points(stops), closed) == pytest.approx(radius, abs=1e-4)
    for stop, normal, entity in zip(stops, normals, hits.entities[hits.hit], strict=True):
        if entity:
            wall = level.pieces[entities.index(entity)]
            back = wall.core.distance(shapely.Point(stop + 0.01 * normal)) - wall.radius
            assert back == pytest.approx(radius + 0.01, abs=1e-4)


@pytest.mark.heavy
@pytest.mark.parametrize("radius", [0, 9, 25])
@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_nearest_free_is_the_nearest(cell_size, radius):
    level, closed = village(4), cell_size is not None
    level.build(cell_size)
    points = np.random.default_rng(2).uniform(0, 640, (300, 2))
    found = em.nearest_free(points, body=em.Body(radius) if radius else None)
    assert level.room(shapely.points(found), closed).min() >= radius - 1e-6
    least = shapely.distance(shapely.points(points), level.free(radius + 1e-6, closed))
    assert np.hypot(*(found - points).T) == pytest.approx(least, abs=0.1)


@pytest.mark.heavy
@pytest.mark.parametrize("cell_size", CELL_SIZES)
def test_a_building_can_go_wherever_it_overlaps_nothing(cell_size):
    level, answers = village(5, count=15), []
    level.build(cell_size)
    for each in village(6, count=200).pieces:
        clear = level.room(each.core, cell_size is not None) > each.radius
        answers.append(em.can_place(each.obstacle, (each.x, each.y), angle=each.angle))
        assert answers[-1] == clear
    assert 20 < sum(answers) < 180


@pytest.mark.parametrize("has_map", [True, False])
def test_buildings_may_touch_but_not_overlap(has_map):
    if has_map:
        open_map()
    hut = em.Obstacle.rectangle(32, 32)
    build(hut, (300, 300))
    assert [em.can_place(hut, (300 + x, 300)) for x in (40, 32, 31.9, 0)] == [1, 1, 0, 0]
    assert not em.can_place(em.Obstacle.rectangle(200, 200), (300, 300))
    assert not em.can_place(em.Obstacle.circle(2), (300, 300))


def test_a_ray_passes_a_tree_in_the_same_cell():
    open_map()
    tree = build(em.Obstacle.circle(4), (320, 320))
    hits = em.raycast([(10, 350), (10, 320), (321, 321)], [(600, 350), (600, 320), (600, 320)])
    assert hits.entities.tolist() == [0, tree, tree]
    assert hits.points[1] == pytest.approx((316, 320))


def test_the_join_between_two_shapes_is_wall_too():
    for x in (3, 23):
        build(em.Obstacle.rectangle(20, 20), (x, 3))
    assert em.raycast([(13, 3), (13, 50)], [(13, 3), (13, -50)]).hit.all()


def test_a_range_is_measured_from_the_outline():
    open_map()
    hut = build(em.Obstacle.rectangle(34, 34), (336, 336))
    unit = spawn(em.Body(10), em.MoveTarget.following(hut, radius=12), at=(100, 330))
    assert travel(unit)[1] == "arrived"
    assert em.distances(where(unit), hut)[0] == pytest.approx(12, abs=0.2)


@pytest.mark.heavy
@pytest.mark.parametrize("count", [1, 8])
def test_a_tower_that_is_walled_in_is_soon_known_to_be_out_of_range(count):
    blocked = np.zeros((15, 20), bool)
    blocked[6:9, 11:14], blocked[7, 12] = True, False
    use(blocked, 32)
    tower, failed = build(em.Obstacle.rectangle(32, 32), (400, 240)), listen(em.FAILED)
    for place in range(count):
        spawn(em.Body(10), em.MoveTarget.following(tower, radius=20), at=(120, 160 + 22 * place))
    run(3.0 if count == 1 else 6.0)
    assert [event.reason for event in failed] == ["unreachable"] * count


def test_a_long_building_is_attacked_from_its_only_open_end():
    blocked = np.zeros((12, 20), bool)
    blocked[4:7, 3:15], blocked[5, 4:15] = True, False
    use(blocked, 32)
    hall = build(em.Obstacle.rectangle(352, 32), (304, 176))
    unit = spawn(em.Body(10), em.MoveTarget.following(hall, radius=15), at=(300, 60))
    assert travel(unit, dt=1 / 20)[1] == "arrived"


def test_an_obstacle_needs_no_map():
    wall = build(em.Obstacle.rectangle(40, 300), (1e6, -5e5))
    unit = spawn(em.Body(10), em.MoveTarget(1e6 + 200, -5e5), at=(1e6 - 200, -5e5))
    path, outcome = travel(unit, dt=1 / 20)
    assert outcome == "arrived" and em.get_map() is None
    assert em.distances(path, wall).min() >= 10 - 1e-6
    assert len(path) / 20 < 1.05 * (2 * np.hypot(180, 160) + 50) / 100

    esper.delete_entity(wall)
    em.move(unit, path[0])
    assert np.ptp(travel(unit, dt=1 / 20)[0][:, 1]) == 0


@pytest.mark.heavy
@pytest.mark.parametrize(("post", "radius", "apart"), [(1, 100, 0), (20, 10, 1e6), (900, 2, 5e3)])
def test_obstacles_of_any_size_and_spread_are_gone_round(post, radius, apart):
    build(em.Obstacle.circle(post), (apart, apart))
    wall, run_up = build(em.Obstacle.circle(post)), 3 * (post + radius)
    unit = spawn(em.Body(radius), em.MoveTarget(run_up, 0), at=(-run_up, 0), speed=run_up)
    path, outcome = travel(unit)
    assert outcome == "arrived" and len(path) * DT < 2.3
    assert em.distances(path, wall).min() >= radius - 1e-6


def test_without_bounds_the_outside_of_a_map_of_sprites_is_open():
    walls = [sprite(square(200, 200, 32, 320)), sprite([(300, 300), (400, 320), (330, 380)])]
    em.set_map(em.GridMap.from_sprites(walls, 32))
    idler, unit = spawn(em.Body(10), at=(0, 0)), spawn(em.Body(10), at=(-500, 350), speed=300)
    em.move(unit, (270, 350))
    assert travel(unit, dt=1 / 20)[1] == "arrived" and where(idler) == (0, 0)
    assert em.can_place(em.Obstacle.circle(30), (-900, 0))

    em.set_map(em.GridMap.from_sprites(walls, 32, bounds=(100, 200, 500, 520)))
    assert em.find_path((150, 350), (270, 350)) is None


def test_a_sprite_blocks_its_hit_box():
    arcade = pytest.importorskip("arcade")
    rock = arcade.Sprite(":resources:images/space_shooter/meteorGrey_big1.png", 1.5, 200, 190, 25)
    em.set_map(em.GridMap.from_sprites([rock], 32))
    points = np.random.default_rng(0).uniform(100, 300, (400, 2))
    assert is_wall(points).tolist() == [rock.collides_with_point(each) for each in points.tolist()]


@pytest.mark.heavy
def test_the_walls_of_arcades_own_astar_example_leave_a_way():
    """Its tiles are centred on the corners of its grid, so each touches four cells."""
    there = np.argwhere(np.random.default_rng(0).random((10, 15)) > 0.31) + 1
    walls = [sprite(square(192 * x - 32, 64 * y - 32, 64, 64)) for x, y in there]
    em.set_map(em.GridMap.from_sprites(walls, 64, bounds=(-128, -128, 35 * 64, 17 * 64)))
    path = shapely.LineString(em.find_path((256, 448), (320, 64), body=em.Body(24)))
    assert path.length == pytest.approx(np.hypot(64, 384), rel=0.01)
    unit = spawn(em.Body(24), em.MoveTarget(1820, 448), at=(256, 448), speed=400)
    assert travel(unit)[1] == "arrived"


def test_an_obstacle_too_far_off_an_open_map_is_refused_until_it_goes():
    em.set_map(em.GridMap.from_sprites([sprite(square(0, 0, 32, 32))], 32))
    far = build(em.Obstacle.circle(5), (1e7, 0))
    with pytest.raises(ValueError, match="span over 4,096 cells"):
        esper.process(DT)
    esper.component_for_entity(far, em.Position).x = 500
    assert em.raycast((100, 0), (600, 0)).entities[0] == far


@pytest.mark.heavy
@pytest.mark.parametrize("has_map", [True, False])
@pytest.mark.parametrize("attached", [True, False])
def test_an_obstacle_stops_everyone_but_the_body_that_carries_it(has_map, attached):
    if has_map:
        open_map()
    fence = build(em.Obstacle.line([(0, -320), (0, 100)]), (320, 320))
    carrier, hull = spawn(em.Body(10), at=(100, 100)), em.Obstacle.rectangle(90, 70)
    if attached:
        rider = esper.create_entity(em.Position(0, 0), em.Attached(carrier, (5, 0)), hull)
    else:
        esper.add_component(rider := carrier, hull)
    em.move(carrier, (550, 100))
    path, outcome = travel(carrier, seconds=12)
    assert outcome == "arrived" and em.distances(path, fence).min() >= 10 - 1e-6
    assert em.raycast((550, 300), (550, 100)).entities[0] == rider


@pytest.mark.parametrize("speed", [1e3, 1e6, 1e11])
@pytest.mark.parametrize("dt", [DT, 7.0])
def test_nothing_tunnels_through_a_line_or_a_join(speed, dt):
    corners = 100 * np.array([(1, 0), (0.3, 1), (-1, 0.5), (-0.6, -1), (1, 0)])
    for ends in pairwise(corners):
        build(em.Obstacle.line(ends))
    ways = np.vstack([corners, np.random.default_rng(0).normal(size=(6, 2))])
    ways *= speed / np.hypot(*ways.T)[:, None]
    players = [player((0, 0), way, radius=0.01) for way in ways]
    for each in players:
        esper.component_for_entity(each, em.Body).mask = 0
    for _ in range(10):
        esper.process(dt)
    assert shapely.contains_xy(shapely.Polygon(corners), *em.positions(players).T).all()
    assert em.raycast((0, 0), 2 * corners).hit.all()


@pytest.mark.parametrize(
    "points",
    [
        [(0, -50), (0, 50), (0, 50), (0, -50)],
        [(0, -50), (0, 0), (0, 50)],
        [(0, -50), (0, -50), (40, 0), (0, 50), (0, 50)],
        [(0, -50), (40, 50), (40, -50), (0, 50)],
        [(0, 0), (0, 0), (0, 0)],
    ],
    ids=["doubled back", "no area", "repeated points", "crossing edges", "one point"],
)
@pytest.mark.parametrize("make", [em.Obstacle, em.Obstacle.line])
def test_a_degenerate_shape_is_still_a_wall(make, points):
    wall = build(make(points))
    path = em.find_path((-100, 1), (150, 1), body=em.Body(10))
    assert shapely.LineString(path).distance(shapely.LineString(points)) >= 10 - 1e-6
    assert em.raycast((-100, 1), (150, 1), radius=10).entities[0] == wall


def test_a_line_behaves_like_any_other_component():
    fence = em.Obstacle.line([(0, 0), (50, 0)], width=4)
    assert repr(fence) == "Obstacle.line(points=((0.0, 0.0), (50.0, 0.0)), width=4.0)"
    assert copy.copy(fence) == pickle.loads(pickle.dumps(fence)) == fence
    assert fence != em.Obstacle.line(fence.points)
    entity = build(fence)
    fence.points = [(0, 0), (0, 50), (50, 50)]
    assert em.distances([(10, 40), (25, 0)], entity).tolist() == [8, 23]
    with pytest.raises(ValueError, match=r"Obstacle\.line width"):
        em.Obstacle.line(fence.points, width=-1)
    with pytest.raises(ValueError, match="from 2 to 10,000 points, not 1"):
        em.Obstacle.line([(0, 0)])


def level_of_sprites(seed):
    polygons = [each for each in village(seed).pieces if each.core.geom_type == "Polygon"]
    walls = [sprite(shapely.get_coordinates(each.core)[:-1]) for each in polygons]
    grid = em.GridMap.from_sprites(walls, 32, bounds=(0, 0, 640, 640))
    return grid, shapely.union_all([each.core for each in polygons])


def is_wall(points):
    return em.raycast(points, points).hit


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
def test_opening_cells_clears_whatever_of_the_level_is_in_them(seed):
    (grid, walls), rng = level_of_sprites(seed), np.random.default_rng(seed)
    em.set_map(grid)
    rows, columns = np.mgrid[:20, :20]
    cells = shapely.box(32 * columns, 32 * rows, 32 * columns + 32, 32 * rows + 32)
    assert (grid.blocked == (shapely.area(shapely.intersection(cells, walls)) > 1e-6)).all()

    for opened in rng.random((3, 20, 20)) < 0.15:
        grid.set_blocked(*np.nonzero(opened), False)
        walls = walls.difference(shapely.union_all(cells[opened]))
        assert not grid.blocked[opened].any()
        points = rng.uniform(0, 640, (3000, 2))
        assert (is_wall(points) == shapely.contains_xy(walls, *points.T)).all()
        level = Village([piece("circle", 0, 0, 0, 0.1)._replace(core=walls, radius=0)], 640.0)
        stops = em.raycast(level.points(rng, 200, 5.1), points[:200], radius=5)
        assert level.room(shapely.points(stops.points[stops.hit])) == pytest.approx(5, abs=1e-4)


@pytest.mark.parametrize("how", ["save", "pickle", "deepcopy"])
def test_the_exact_walls_are_kept(how):
    walls = [sprite(box(80, 30) @ [[0.8, 0.6], [-0.6, 0.8]] + 99), sprite(square(0, 0, 64, 32))]
    em.set_map(grid := em.GridMap.from_sprites(walls, 32))
    grid.set_blocked(3, 3, False)
    points = np.random.default_rng(0).uniform(-20, 180, (400, 2))
    before, data = is_wall(points), saved()
    with fresh_world():
        if how == "save":
            load(data)
        else:
            em.set_map(pickle.loads(pickle.dumps(grid)) if how == "pickle" else copy.deepcopy(grid))
        assert (is_wall(points) == before).all() and 20 < before.sum() < 100
        assert (em.get_map().blocked == grid.blocked).all()


@pytest.mark.heavy
def test_an_obstacle_with_too_much_in_it_is_refused_until_it_goes():
    open_map(8, 2000, 1)
    post = build(em.Obstacle.circle(1), (50, 4))
    zigzag = build(em.Obstacle.line([(2000 * (n % 2), 1 + n / 1e4) for n in range(10_000)]))
    for call in (lambda: esper.process(DT), lambda: em.nearest_free((9, 6))):
        with pytest.raises(ValueError, match="cross over 16,000,000 cells"):
            call()
    esper.delete_entity(zigzag)
    esper.process(DT)
    assert em.raycast([(9, 4), (9, 4)], [(99, 4), (9, 0.5)]).entities.tolist() == [post, 0]


@pytest.mark.heavy
def test_a_level_with_too_much_in_it_is_refused():
    zigzag = sprite([(4096 * (n % 2), n % 4096) for n in range(5000)])
    with pytest.raises(ValueError, match="cross over 16,000,000 cells"):
        em.GridMap.from_sprites([zigzag], 1)
