"""Every gap that fits, and none that does not. shapely is the judge."""

import esper
import numpy as np
import pytest
import shapely
from map_support import length_of, travel, use
from support import MOVERS, spawn
from villages import Village, crooked_lane, village
from wall_support import build, open_map

import ecs_movement as em
from ecs_movement.testing import fresh_world

pytestmark = pytest.mark.usefixtures("movement_world")

SIZES = [(32, 6), (32, 10), (32, 14), (16, 10), (16, 19), (64, 5), (128, 8), (None, 10)]


def judge_trips(level, cell_size, radius, seed, count=30):
    """Returns the ends and the paths of the trips that have 5% to spare."""
    rng, body, closed = np.random.default_rng(seed), em.Body(radius), cell_size is not None
    level.build(cell_size)
    starts, goals = level.points(rng, count, 1.05 * radius), level.points(rng, count, 1.05 * radius)
    paths = [em.find_path(*ends, body=body) for ends in zip(starts, goals, strict=True)]
    found = np.array([path is not None for path in paths])
    easy = level.joined(starts, goals, 1.05 * radius, closed)

    assert found[easy].all()
    assert (em.reachable(starts, goals, body=body) == found).all()
    for path in filter(lambda each: each is not None, paths):
        assert level.room(shapely.LineString(path), closed) >= radius - 1e-6
    return starts[easy], goals[easy], [path for path, each in zip(paths, easy, strict=True) if each]


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(32))
def test_every_trip_with_room_to_spare_is_found_among_shapes(seed):
    cell_size, radius = SIZES[seed % len(SIZES)]
    assert judge_trips(village(seed, count=40 + seed), cell_size, radius, seed)[2]


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(16))
def test_a_winding_lane_with_little_to_spare_is_found(seed):
    cell_size, radius = SIZES[seed % 7]
    starts, goals, _ = judge_trips(crooked_lane(seed, radius), cell_size, radius, seed)
    assert ((starts[:, 0] < 130) & (goals[:, 0] > 510)).any()


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(16))
def test_every_trip_with_room_to_spare_is_found_among_cells(seed):
    rng = np.random.default_rng(seed)
    radius = rng.uniform(8, 42)
    blocked = rng.random((32, 32)) < min(0.3, 0.4 * (10 / radius) ** 2)
    shapes = village(seed, count=8).pieces if seed % 2 else []
    assert judge_trips(Village(shapes, 640.0, blocked), 20, radius, seed)[2]


@pytest.mark.heavy
@pytest.mark.parametrize(("cell_size", "radius"), SIZES)
def test_paths_are_within_4_per_cent_of_the_shortest(cell_size, radius):
    level = village(radius, count=30)
    starts, goals, paths = judge_trips(level, cell_size, radius, radius)
    best = level.shortest(starts, goals, radius, cell_size is not None)
    assert 1 <= np.mean([length_of(path) for path in paths] / best) < 1.04


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("seed", range(8))
def test_units_make_those_trips_and_never_enter_a_wall(seed, mover):
    cell_size, radius = SIZES[seed]
    level = crooked_lane(seed, radius) if seed % 4 == 1 else village(seed, count=55)
    starts, goals, _ = judge_trips(level, cell_size, radius, seed, count=8)
    for start, goal in zip(starts, goals, strict=True):
        unit = spawn(em.Body(radius, mask=0), em.MoveTarget(*goal), at=start, mover=mover)
        path, outcome = travel(unit, seconds=120)
        assert outcome == "arrived"
        assert level.room(shapely.points(path), cell_size is not None).min() >= radius - 1e-6


def test_a_gap_between_obstacles_that_covers_no_whole_cell():
    open_map(20, 25)
    for x in (321 - 400, 383 + 400):
        build(em.Obstacle.rectangle(800, 64), (x, 320))
    assert travel(spawn(em.Body(8), em.MoveTarget(200, 550), at=(500, 100)))[1] == "arrived"


@pytest.mark.parametrize(("radius", "passes"), [(17, True), (20, True), (22, True), (23, False)])
def test_a_diagonal_gap_between_cells(radius, passes):
    blocked = np.zeros((30, 30), bool)
    blocked[:14, 14] = blocked[15:, 16] = True
    use(blocked, 32)
    start, goal, body = (200, 700), (800, 200), em.Body(radius)
    assert em.reachable(start, goal, body=body)[0] == passes
    assert (em.find_path(start, goal, body=body) is not None) == passes
    outcome = travel(spawn(body, em.MoveTarget(*goal), at=start), dt=1 / 20)[1]
    assert outcome == ("arrived" if passes else "unreachable")


@pytest.mark.heavy
@pytest.mark.parametrize("degrees", range(0, 180, 13))
def test_a_door_in_a_fence_at_any_angle(degrees):
    open_map()
    for side in (1, -1):
        build(em.Obstacle.line([(side * 10.5, 0), (side * 900, 0)]), (323, 311), degrees)
    across = 150 * np.array([-np.sin(np.radians(degrees + 40)), np.cos(np.radians(degrees + 40))])
    ends = np.add((323, 311), [across, -across])
    assert em.reachable(*ends, body=em.Body(10))[0]
    assert not em.reachable(*ends, body=em.Body(10.6))[0]


@pytest.mark.heavy
@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("width", [12, 16.5, 18, 19.9])
def test_no_sight_line_leads_into_a_gap_that_is_a_little_too_narrow(width, mover):
    """The way round runs right by the gap, beyond which the goal is in plain view."""
    open_map()
    build(em.Obstacle.line([(320, 0), (320, 300 - width / 2)]))
    build(em.Obstacle.circle(5), (320, 305 + width / 2))
    for y in range(270, 331, 15):
        unit = spawn(em.Body(10, mask=0), em.MoveTarget(335, 290), at=(305, y), mover=mover)
        path, outcome = travel(unit, seconds=9)
        assert outcome == "arrived" and path[:, 1].max() > 319 + width / 2


@pytest.mark.parametrize("seed", range(24))
def test_a_body_that_is_in_a_gap_with_nothing_to_spare_finds_its_way_out(seed):
    """A crowd can push one in there, though no path leads through."""
    rng = np.random.default_rng(seed)
    radius, angle, tree = rng.uniform(6, 20), rng.uniform(0, 2 * np.pi), rng.uniform(30, 120)
    across = np.array([np.cos(angle), np.sin(angle)])
    along, centre = across[::-1] * (-1, 1), rng.uniform(460, 500, 2)
    use(np.zeros((30, 30), bool), 32)
    for side, is_fence in (1, seed % 3 > 0), (-1, seed % 3 > 1):
        wall = em.Obstacle.line([-90 * along, 90 * along]) if is_fence else em.Obstacle.circle(tree)
        offset = side * (1.002 * radius + (0 if is_fence else tree))
        esper.create_entity(em.Position(*(centre + offset * across)), wall)
    goal = centre + 400 * across
    unit = esper.create_entity(em.Position(*centre), em.Speed(200), em.Body(radius))
    em.move(unit, goal)
    for _ in range(150):
        esper.process(1 / 30)
    assert em.positions([unit])[0] == pytest.approx(goal)


@pytest.mark.heavy
def test_a_gap_that_widens_slowly_beside_a_large_circle_is_found():
    rng = np.random.default_rng(0)
    for _ in range(600):
        radius, angle, pond = rng.uniform(4, 20), rng.uniform(0, 2 * np.pi), rng.uniform(130, 220)
        across = np.array([np.cos(angle), np.sin(angle)])
        along, centre = across[::-1] * (-1, 1), rng.uniform(496, 528, 2)
        with fresh_world():
            use(np.zeros((32, 32), bool), 32)
            for side in 1, -1:
                at = centre + side * (1.051 * radius + pond) * across
                esper.create_entity(em.Position(*at), em.Obstacle.circle(pond))
            for side in 1, -1:  # Out of sight, so that it has to search.
                goal = centre + side * 300 * along + 60 * across
                assert length_of(em.find_path(centre, goal, body=em.Body(radius))) < 330
