"""draw_map shows the exact walls: the pixels that real GL draws, against shapely."""

import sys
from types import SimpleNamespace

import esper
import numpy as np
import pytest
import shapely
from pixels import GREEN, RED, SIDE, arcade, picture, window
from villages import piece, village

import ecs_movement as em
from ecs_movement.render import draw_map

pytestmark = pytest.mark.usefixtures("movement_world")


def draw():
    draw_map(wall_color=GREEN, obstacle_color=RED)


def camera_at(x, y, zoom, angle=0):
    window()
    camera = arcade.Camera2D(position=(x, y), zoom=zoom)
    camera.angle = angle
    return camera


def assert_shows(cores, channel, camera):
    """All but the pixels on an outline are either full or empty. `cores` is (shape, radius)s."""
    shades = picture(draw, camera=camera)[..., channel]
    origin, across, up = (np.array(camera.unproject(p)[:2]) for p in ((0, 0), (SIDE, 0), (0, SIDE)))
    x, y = (np.indices(shades.shape)[..., None] + 0.5) / SIDE
    points = shapely.points(origin + x * (across - origin) + y * (up - origin))
    gaps = np.min([shapely.distance(points, core) - radius for core, radius in cores], axis=0)
    gaps *= camera.zoom
    inside = gaps < -0.55
    for core, _ in cores:
        inside |= shapely.contains(core.buffer(-0.05 / camera.zoom), points)
    assert inside.sum() > 100 and (gaps > 1.05).sum() > 100
    assert (shades[inside] == 255).all()
    assert (shades[gaps > 1.05] == 0).all()


def sprite(corners):
    return SimpleNamespace(hit_box=SimpleNamespace(get_adjusted_points=lambda: corners))


@pytest.mark.parametrize("cell_size", [32, None])
@pytest.mark.parametrize(("zoom", "angle"), [(0.3, 0), (1, 25)])
def test_obstacles_are_drawn_by_their_outlines_with_a_map_or_without(cell_size, zoom, angle):
    level = village(3, count=25)
    level.build(cell_size)
    assert_shows(level.cores(), 0, camera_at(320, 320, zoom, angle))


@pytest.mark.parametrize(
    ("kind", "size"),
    [("circle", 30), ("line", ([(0, 0), (9, 0)], 42)), ("polygon", [(30, 0), (0, 9), (0, -20)])],
)
def test_an_outline_is_sharp_from_very_near(kind, size):
    wall = piece(kind, 5, 7, 0, size)
    esper.create_entity(em.Position(5, 7), wall.obstacle)
    assert_shows([(wall.core, wall.radius)], 0, camera_at(35, 7, 500))


@pytest.mark.parametrize("corners", [5, 12, 40])
def test_a_polygon_that_crosses_itself_is_drawn_as_it_blocks(corners):
    points = np.random.default_rng(corners).uniform(0, SIDE, (corners, 2))
    esper.create_entity(em.Position(0, 0), em.Obstacle(points))
    even_odd = shapely.make_valid(shapely.Polygon(points))
    assert_shows([(even_odd, 0)], 0, camera_at(100, 100, 1))


def test_a_coast_of_many_corners_is_drawn_whole():
    angles = np.linspace(0, 2 * np.pi, 5000, endpoint=False)
    points = (
        np.column_stack([np.cos(angles), np.sin(angles)]) * (70 + 25 * np.sin(9 * angles))[:, None]
    )
    esper.create_entity(em.Position(0, 0), em.Obstacle(points))
    assert_shows([(shapely.Polygon(points).simplify(0.01), 0)], 0, camera_at(0, 0, 1))


@pytest.mark.parametrize("zoom", [0.01, 1, 300])
@pytest.mark.parametrize("make", [em.Obstacle.line, em.Obstacle])
def test_a_wall_with_no_width_is_a_pixel_wide_at_any_zoom(make, zoom):
    esper.create_entity(em.Position(0, 0), make(np.outer([-1, 0, 1], (150, 40)) / zoom))
    widths = picture(draw, camera=camera_at(0, 0, zoom))[..., 0].sum(axis=1) / 255
    assert widths.min() > 0.95 and widths.max() < 2


def test_a_levels_shapes_are_drawn_beside_its_solid_cells_and_follow_a_cut():
    ramp, block = [(20, 20), (190, 60), (60, 130)], [(120, 160), (160, 160), (160, 200), (120, 200)]
    grid = em.GridMap.from_sprites(map(sprite, (ramp, block)), 40, bounds=(0, 0, 200, 200))
    em.set_map(grid)
    walls = shapely.Polygon(ramp) | shapely.Polygon(block)
    assert_shows([(walls, 0)], 1, camera_at(100, 100, 1))
    grid.set_blocked(1, [1, 2], [False, True])
    walls = (walls - shapely.box(40, 40, 80, 80)) | shapely.box(80, 40, 120, 80)
    assert_shows([(walls, 0)], 1, camera_at(100, 100, 1))


def test_obstacles_are_drawn_as_they_are_after_each_change():
    place, heading, plank = em.Position(50, 50), em.Heading(0), em.Obstacle.rectangle(60, 10)
    tree = esper.create_entity(em.Position(150, 150), em.Obstacle.circle(20))
    esper.create_entity(place, heading, plank)
    esper.create_entity(em.Obstacle.circle(500), em.Position(0, 0))
    esper.remove_component(tree + 2, em.Position)
    camera, disc = camera_at(100, 100, 1), (shapely.Point(150, 150), 20)
    assert_shows([disc, (shapely.box(20, 45, 80, 55), 0)], 0, camera)
    place.x, heading.angle = 90, np.pi / 2
    assert_shows([disc, (shapely.box(85, 20, 95, 80), 0)], 0, camera)
    plank.points = [(0, 0), (40, 0), (40, 40), (0, 40)]
    assert_shows([disc, (shapely.box(50, 50, 90, 90), 0)], 0, camera)
    esper.delete_entity(tree)
    assert_shows([(shapely.box(50, 50, 90, 90), 0)], 0, camera)


def test_another_map_is_drawn_without_this_worlds_obstacles():
    esper.create_entity(em.Position(100, 100), em.Obstacle.circle(20))
    assert not picture(lambda: draw_map(em.GridMap([[0]], 200))).any()


@pytest.mark.heavy
def steps_of_a_frame(count):
    """How many lines of Python it takes to draw this many obstacles, when one has moved."""
    window()
    first, *_ = village(0, side=3000, count=count).build(None)
    position, steps = esper.component_for_entity(first, em.Position), []

    def frame():
        position.x += 1
        draw()

    def trace(*_):
        steps.append(1)
        return trace

    frame()
    frame()
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        frame()
    finally:
        sys.settrace(before)
    return len(steps)


def test_a_frame_takes_no_python_step_for_each_obstacle():
    few = steps_of_a_frame(100)
    esper.clear_database()
    assert steps_of_a_frame(1000) < few + 100
