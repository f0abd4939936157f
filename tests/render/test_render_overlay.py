"""DebugOverlay and draw_map, judged by the pixels that real GL draws."""

import gc
import math
import weakref

import esper
import numpy as np
import pytest
from pixels import BLACK, GREEN, RED, arcade, centre, lit, picture, window
from support import spawn

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay, draw_map
from ecs_movement.testing import fresh_world, record, run

pytestmark = pytest.mark.usefixtures("movement_world")
PARTS = ("circles", "paths", "targets", "slots", "trails", "bodies")


def only(part, entities=None, **options):
    return DebugOverlay(entities, **{each: each == part for each in PARTS}, **options)


def lit_points(image):
    return np.argwhere(image.max(axis=2) > 10) + 0.5


def test_the_turning_circles_lie_on_each_side():
    spawn(em.TurnRadius(40), at=(100, 100), heading=math.pi / 2)
    spawn(mover="seek", at=(100, 30))
    points = lit_points(picture(only("circles").draw))
    to_centre = np.minimum(np.hypot(*(points - (60, 100)).T), np.hypot(*(points - (140, 100)).T))
    assert np.abs(to_centre - 40).max() < 1.5
    assert np.ptp(points, axis=0) == pytest.approx((160, 80), abs=2)


def test_the_circles_tighten_in_an_attack():
    attack = em.AttackRun(50, turn_radius=20, blend_time=1), em.MoveTarget(1000, 100)
    spawn(em.TurnRadius(40), *attack, at=(50, 100))
    run(0.5)
    assert np.ptp(lit_points(picture(only("circles").draw))[:, 0]) == pytest.approx(60, abs=2)


def test_the_path_drawn_is_the_one_then_followed():
    unit = spawn(em.TurnRadius(30), em.MoveTarget(60, 140, heading=0), at=(120, 40))
    image = picture(only("paths").draw)
    followed = record(5, dt=1 / 120).path(unit)
    assert all(lit(image, *point) for point in followed)
    strays = np.linalg.norm(lit_points(image)[:, None] - followed, axis=2).min(axis=1)
    assert strays.max() < 2


def test_a_target_shows_its_radius_in_the_units_colour():
    spawn(em.MoveTarget(120, 80, radius=30), Appearance(color=RED))
    image = picture(only("targets").draw)
    assert centre(image) == pytest.approx((120, 80), abs=0.3)
    assert lit(image, 120, 80) and lit(image, 150, 80) and not lit(image, 135, 80)
    assert not image[..., 1:].any()


def test_slots_are_marked_and_tied_to_their_members():
    leader = spawn(at=(100, 100))
    em.create_formation([spawn(at=(20, 160))], em.Custom([(50, 60)]), leader=leader)
    image = picture(only("slots").draw)
    assert lit(image, 150, 165) and lit(image, 150, 155) and lit(image, 80, 160)
    assert not image[:, :150].any()


def test_bodies_are_outlined():
    spawn(em.Body(25), at=(70, 90))
    assert np.hypot(*(lit_points(picture(only("bodies").draw)) - (70, 90)).T) == pytest.approx(
        25, abs=1.5
    )


@pytest.mark.parametrize("dt", [1 / 10, 1 / 60, 1 / 240])
def test_a_trail_is_as_long_in_time_at_any_frame_rate(dt):
    overlay = only("trails", trail_seconds=1)
    spawn(em.MoveTarget(1000, 100), at=(-20, 100))
    run(2, dt=dt)
    for _ in range(100):
        esper.process(0)
    xs = lit_points(picture(overlay.draw))[:, 0]
    assert xs.max() == pytest.approx(180, abs=1)
    assert xs.min() == pytest.approx(85, abs=11)


def test_a_teleport_leaves_no_streak_but_a_unit_that_the_game_moves_has_a_trail():
    overlay = only("trails")
    unit, dragged = spawn(em.MoveTarget(1000, 20), at=(20, 20)), em.Position(20, 180)
    esper.create_entity(dragged)
    run(0.5)
    esper.component_for_entity(unit, em.Position).y = 120
    assert not picture(overlay.draw)[:, :150].any()
    for _ in range(30):
        dragged.x += 2
        esper.process(1 / 60)
    image = picture(overlay.draw)
    assert lit(image, 100, 117) and lit(image, 60, 180) and not image[:, :100].any()


def test_lines_follow_the_camera_and_keep_their_width():
    window()
    spawn(em.MoveTarget(1100, 505), at=(900, 505))
    widths = []
    for zoom in (1, 10):
        image = picture(only("paths").draw, camera=arcade.Camera2D(position=(1000, 500), zoom=zoom))
        assert centre(image) == pytest.approx((100, 100 + 5 * zoom), abs=0.3)
        widths.append(image[100].sum())
    assert widths[0] == pytest.approx(widths[1], rel=0.1)


def test_it_shows_the_entities_asked_for_up_to_its_limit():
    units = [spawn(em.MoveTarget(x, 100)) for x in (40, 80, 120, 160)]
    overlay = only("targets", units[:0:-1], limit=2)

    def marked():
        image = picture(overlay.draw)
        return [x for x in (40, 80, 120, 160) if lit(image, x, 100)]

    assert marked() == [80, 120]
    esper.delete_entity(units[1])
    assert marked() == [120, 160]
    overlay.entities = None
    assert marked() == [40, 120]
    overlay.entities = []
    assert marked() == []


def test_each_world_has_its_own_trails():
    overlay = only("trails")
    spawn(em.MoveTarget(180, 40), at=(20, 40))
    run(1)
    before = picture(overlay.draw)
    with fresh_world():
        assert not picture(DebugOverlay(bodies=True).draw, overlay.draw).any()
        spawn(em.MoveTarget(180, 160), at=(20, 160))
        run(1)
        assert centre(picture(overlay.draw))[1] == pytest.approx(160)
    assert before.any() and (picture(overlay.draw) == before).all()


def test_an_overlay_changes_nothing_and_is_not_kept_alive():
    def play(watch):
        with fresh_world():
            overlay = DebugOverlay()
            anchor = em.create_formation([spawn(at=(20 * n, n), mover="seek") for n in range(4)])
            em.move(anchor, (-100, 150))
            for _ in range(10):
                if watch:
                    picture(overlay.draw)
                run(0.1)
            reference, overlay = weakref.ref(overlay), None
            gc.collect(1)
            assert reference() is None
            run(0.1)
            return em.state_hash()

    assert play(watch=True) == play(watch=False)


@pytest.mark.parametrize(
    "bad", [{"entities": "all"}, {"paths": "no"}, {"limit": 0}, {"trail_seconds": -1}]
)
def test_bad_values_are_refused(bad):
    with pytest.raises((TypeError, ValueError), match=f"DebugOverlay.{next(iter(bad))}"):
        DebugOverlay(**bad)


def test_a_map_is_drawn_where_its_cells_are_and_follows_edits():
    window()
    blocked = np.random.default_rng(1).random((5, 7)) < 0.4
    grid = em.GridMap(blocked, 10, origin=(1000, -50))
    camera = arcade.Camera2D(position=(1050, 0), zoom=2)
    assert not picture(draw_map, camera=camera).any()
    em.set_map(grid)
    for _ in range(2):
        expected = np.zeros((200, 200), bool)
        expected[:140, :100] = np.kron(blocked.T, np.ones((20, 20)))
        assert (picture(draw_map, camera=camera).any(axis=2) == expected).all()
        blocked[4, 1] ^= True
        grid.set_blocked(4, 1, blocked[4, 1])


def test_dearer_ground_is_drawn_stronger():
    grid = em.GridMap([[0, 0, 0, 1]], 50, cost=[[2, 4, 8, 2]])
    image = picture(lambda: draw_map(grid, wall_color=RED, cost_color=GREEN))
    assert image[25::50, 25] == pytest.approx(np.array([BLACK, (0, 128, 0), GREEN, RED]), abs=1)
    with pytest.raises(TypeError, match="a GridMap"):
        draw_map([[0, 1]])


def test_terrain_and_obstacles_are_drawn_for_as_long_as_they_are_there():
    em.set_map(grid := em.GridMap([[0, 0, 0, 0]], 50, terrain=[[0, 7, 0, 0]]))
    hut = esper.create_entity(em.Position(125, 25), em.Obstacle.rectangle(50, 50))

    def cells():
        image = picture(lambda: draw_map(terrain_colors={7: GREEN}, obstacle_color=RED))
        return image[25::50, 25]

    assert cells() == pytest.approx(np.array([BLACK, GREEN, RED, BLACK]), abs=1)
    esper.delete_entity(hut)
    grid.set_terrain(0, 3, 7)
    assert cells() == pytest.approx(np.array([BLACK, GREEN, BLACK, GREEN]), abs=1)


def test_many_units_take_turns_to_plan_but_show_only_what_is_ahead():
    routes = [em.Route([(20, 5 + 3 * n), (100, 5 + 3 * n), (190, 5 + 3 * n)]) for n in range(60)]
    units = [spawn(route, at=(5, 5 + 3 * n)) for n, route in enumerate(routes)]
    overlay = only("paths")
    picture(overlay.draw)
    run(1.2)
    assert lit_points(picture(overlay.draw))[:, 0].min() == pytest.approx(125, abs=2)
    em.move(units, em.positions(units) + np.array([20, 0]))
    assert lit_points(picture(overlay.draw))[:, 0].max() == pytest.approx(145, abs=2)
