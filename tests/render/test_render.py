"""Appearance and SpriteLink, judged by the pixels that real GL draws."""

import copy
import math
import os
import pickle
import subprocess
import sys

import esper
import numpy as np
import pytest
from pixels import BLACK, GREEN, IS_ARCADE_4, RED, arcade, centre, lit, picture, window
from support import DT, spawn, where

import ecs_movement as em
from ecs_movement.render import SHAPES, Appearance, RenderSystem, SpriteLink
from ecs_movement.testing import fresh_world, run


@pytest.fixture
def render():
    em.add_systems()
    system = RenderSystem()
    esper.add_processor(system)
    return system


def near(*point):
    return pytest.approx(point, abs=0.3)


def block(width=10, height=10):
    return arcade.SpriteSolidColor(width, height, color=RED)


def listed(*sprites, **options):
    sprite_list = arcade.SpriteList(**options)
    sprite_list.extend(sprites)
    return sprite_list


@pytest.fixture(params=["shape", "sprite"])
def look(request):
    """Makes a red square of side 10, in each of the two ways."""
    shape = request.param == "shape"
    return lambda: Appearance("square", 10, RED) if shape else SpriteLink(block())


def test_a_unit_is_drawn_at_its_position_and_size(render, look):
    spawn(look(), at=(60, 130))
    image = picture(render.draw)
    assert centre(image) == near(60, 130)
    assert (image == RED).all(axis=2).sum() == 100


def test_drawing_follows_the_camera(render, look):
    window()
    spawn(look(), at=(1020, -490))
    camera = arcade.Camera2D(position=(1000, -500), zoom=3)
    image = picture(render.draw, camera=camera)
    assert centre(image) == near(160, 130)
    assert image[..., 0].sum() / 255 == pytest.approx(900, rel=0.02)


@pytest.mark.parametrize("alpha", [0, 0.25, 1])
def test_alpha_blends_the_last_two_ticks(render, look, alpha):
    spawn(look(), em.MoveTarget(1000, 100), at=(20, 100))
    esper.process(0.4)
    esper.process(0.4)
    assert centre(picture(lambda: render.draw(alpha))) == near(60 + 40 * alpha, 100)


def test_a_spawn_or_a_teleport_does_not_streak(render, look):
    esper.delete_entity(spawn(look(), at=(10, 10)))
    esper.process(DT)
    unit = spawn(look(), em.MoveTarget(1000, 150), at=(50, 150))
    assert centre(picture(lambda: render.draw(0.5))) == near(50, 150)
    esper.process(0.2)
    esper.component_for_entity(unit, em.Position).x = 150
    assert centre(picture(lambda: render.draw(0.5))) == near(150, 150)
    esper.process(0.2)
    assert centre(picture(lambda: render.draw(0.5))) == near(160, 150)


def test_a_teleport_in_a_handler_does_not_streak(render, look):
    unit = spawn(look(), em.MoveTarget(30, 20), at=(20, 20))
    em.subscribe(em.ARRIVED, lambda event: esper.add_component(unit, em.Position(170, 170)))
    esper.process(0.5)
    assert centre(picture(lambda: render.draw(0.5))) == near(170, 170)


def test_writing_the_heading_leaves_the_position_blended(render, look):
    unit = spawn(look(), em.MoveTarget(1000, 100), at=(20, 100))
    esper.process(0.4)
    esper.component_for_entity(unit, em.Heading).angle = math.pi
    assert centre(picture(lambda: render.draw(0.5))) == near(40, 100)


def test_a_save_leaves_the_looks_out(render, look, tmp_path):
    unit = spawn(look(), at=(50, 60))
    em.save(tmp_path / "save")
    esper.clear_database()
    unit = em.load(tmp_path / "save")[unit]
    assert not picture(render.draw).any()
    esper.add_component(unit, look())
    assert centre(picture(lambda: render.draw(0.5))) == near(50, 60)


def test_a_push_is_blended_like_any_motion(render, look):
    unit = spawn(look(), at=(20, 100))
    em.push(unit, (100, 0), duration=1)
    esper.process(0.4)
    assert centre(picture(lambda: render.draw(0.5))) == near((20 + where(unit)[0]) / 2, 100)


@pytest.mark.parametrize("half_turn", [2, 50])
def test_headings_blend_the_short_way(render, half_turn):
    start, rate = math.radians(180 - half_turn), em.TurnRate(math.radians(2 * half_turn))
    order = em.MoveTarget(100, -1e6)
    spawn(Appearance("triangle", 160), order, rate, at=(100, 100), heading=start, speed=0)
    esper.process(1)
    x, y = centre(picture(lambda: render.draw(0.5)))
    assert (x, y) == near(100 + 80 / 3, 100)  # It points west, so its centroid lies east.


@pytest.mark.parametrize("degrees", [0, 90, 215])
def test_a_shape_points_along_its_heading(render, degrees):
    angle = math.radians(degrees)
    spawn(Appearance("triangle", 120), at=(100, 100), heading=angle)
    behind = 100 - 20 * math.cos(angle), 100 - 20 * math.sin(angle)
    assert centre(picture(render.draw)) == near(*behind)


def test_every_shape_is_distinct_and_as_long_as_its_size(render):
    appearance = Appearance(size=100)
    spawn(appearance, at=(100, 100))
    seen = set()
    for appearance.shape in SHAPES:
        image = picture(render.draw).max(axis=2) > 60
        xs, ys = np.nonzero(image)
        assert (xs.min(), xs.max()) == pytest.approx((50, 149), abs=2)
        assert 49 <= ys.min() <= ys.max() <= 150
        seen.add(image.tobytes())
    assert len(seen) == len(SHAPES)


def test_a_far_off_unit_stays_visible(render):
    window()
    spawn(Appearance("circle", 1))
    assert lit(picture(render.draw, camera=arcade.Camera2D(position=(0, 0), zoom=0.01)), 100, 100)


def test_one_appearance_serves_many_and_a_write_reaches_all(render):
    shared = Appearance("circle", 6, RED)
    points = [(10 + 12 * column, 10 + 12 * row) for column in range(15) for row in range(15)]
    units = [spawn(shared, at=point) for point in points]
    assert all(tuple(picture(render.draw)[point]) == RED for point in points[::40])
    shared.color = (0, 255, 0, 128)
    esper.delete_entity(units[0])
    esper.remove_component(units[1], Appearance)
    image = picture(render.draw)
    assert [tuple(image[point]) for point in points] == [BLACK] * 2 + [(0, 128, 0)] * 223


def test_higher_layers_then_newer_entities_are_on_top(render):
    doomed, older = spawn(), Appearance("square", 20, RED)
    spawn(older, at=(100, 100))
    esper.process(DT)
    esper.delete_entity(doomed)
    esper.process(DT)
    spawn(Appearance("square", 20, GREEN), at=(100, 100))  # It takes the earlier row.
    assert tuple(picture(render.draw)[100, 100]) == GREEN
    older.layer = 1
    assert tuple(picture(render.draw)[100, 100]) == RED


def test_each_world_draws_its_own_units(render, look):
    spawn(look(), at=(40, 40))
    assert centre(picture(render.draw)) == near(40, 40)
    with fresh_world():
        assert not picture(render.draw).any()
        spawn(look(), at=(160, 160))
        assert centre(picture(render.draw)) == near(160, 160)
    assert centre(picture(render.draw)) == near(40, 40)
    esper.clear_database()
    assert not picture(render.draw).any()


def test_drawing_leaves_the_games_blending_alone(render):
    context = window().ctx
    spawn(Appearance())
    context.blend_func = context.BLEND_ADDITIVE
    picture(render.draw)
    left, context.blend_func = context.blend_func, context.BLEND_DEFAULT
    assert left == context.BLEND_ADDITIVE
    assert not context.is_enabled(context.BLEND)


@pytest.mark.parametrize(("art_angle", "sprite_angle"), [(0, -90), (math.pi / 2, 0)])
def test_sprites_turn_the_right_way(render, art_angle, sprite_angle):
    sprite = block()
    spawn(SpriteLink(sprite, art_angle=art_angle), heading=math.pi / 2)
    esper.process(DT)
    assert sprite.angle == pytest.approx(sprite_angle)


def test_a_long_sprite_lies_along_its_heading(render):
    spawn(SpriteLink(block(100, 6)), at=(100, 100), heading=math.pi / 4)
    image = picture(render.draw)
    assert lit(image, 130, 130) and not lit(image, 130, 70)


def test_sprites_that_cannot_turn_only_move(render):
    upright, basic = block(), arcade.BasicSprite(block().texture)
    upright.angle = 30
    esper.create_entity(em.Position(0, 0), em.Speed(10), em.MoveTarget(0, 5), SpriteLink(upright))
    spawn(SpriteLink(basic), em.MoveTarget(0, 7))
    run(1)
    render.interpolate(0.5)
    assert (upright.position, upright.angle, basic.position) == ((0, 5), 30, (0, 7))


def test_a_sprite_shows_the_facing_unless_it_is_not_to_rotate(render):
    aiming, upright = block(), block()
    spawn(SpriteLink(aiming), em.Facing(math.pi / 2), em.Drive(-50, 0))
    spawn(link := SpriteLink(upright, rotate=False), em.Drive(0, 50))
    run(1)
    assert (aiming.angle, upright.angle, upright.center_y) == pytest.approx((-90, 0, 50))
    link.rotate = True
    render.process()
    assert upright.angle == pytest.approx(-90)


def test_a_shape_is_drawn_along_its_facing(render):
    spawn(Appearance("triangle", 80, RED), em.Facing(math.pi / 2), at=(100, 100))
    esper.process(DT)
    image = picture(render.draw)
    assert lit(image, 100, 130) and not lit(image, 130, 100)


def test_the_sprites_of_idle_units_are_not_written_unless_the_game_moved_them(render):
    writes = []

    class Watched(arcade.SpriteSolidColor):
        def update_spatial_hash(self):
            writes.append(self)

    sprites = [Watched(4, 4) for _ in range(600)]
    for n, sprite in enumerate(sprites):
        spawn(SpriteLink(sprite), at=(n, 1))
    esper.process(DT)
    writes.clear()
    run(0.1)
    assert not writes
    sprites[5].position, sprites[590].angle = (9, 9), 45
    run(0.1)
    assert (sprites[5].position, sprites[590].angle) == ((5, 1), 0)


def test_blending_is_for_drawing_alone(render):
    window()
    sprite = block()
    games = listed(sprite, use_spatial_hash=True)
    spawn(SpriteLink(sprite), em.MoveTarget(140, 100), at=(40, 100))
    esper.process(1)
    assert not picture(lambda: render.draw(0.5)).any()  # The game's list draws it.
    assert centre(picture(games.draw)) == near(90, 100)
    assert centre(picture(lambda: render.interpolate(0.25), games.draw)) == near(65, 100)
    assert sprite.position == (140, 100)
    assert arcade.get_sprites_at_point((140, 100), games) == [sprite]
    esper.process(1)  # The unit has stopped, which arcade takes as nothing to update.
    assert centre(picture(games.draw)) == near(140, 100)


def test_a_sprite_is_drawn_for_the_game_only_until_the_game_lists_it(render):
    sprite = block()
    spawn(SpriteLink(sprite), at=(100, 100))
    assert picture(render.draw).any()
    games = listed(sprite)
    assert not picture(render.draw).any()
    games.remove(sprite)
    assert not picture(render.draw).any()


def test_changing_the_sprite_drops_the_old_one(render):
    link = SpriteLink(block(40, 40))
    spawn(link, at=(100, 100))
    picture(render.draw)
    link.sprite = block()
    assert picture(render.draw).any(axis=2).sum() == 100


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("delete", ["later", "now", "clear"])
def test_deleting_the_entity_removes_the_sprite_unless_kept(render, keep, delete):
    games = listed(block())
    unit = spawn(SpriteLink(games[0], keep=keep))
    esper.process(DT)
    if delete == "clear":
        esper.clear_database()
    else:
        esper.delete_entity(unit, immediate=delete == "now")
    esper.process(DT)
    assert len(games) == keep


def test_removing_the_link_hands_the_sprite_back(render):
    games = listed(block())
    unit = spawn(SpriteLink(games[0]), em.MoveTarget(500, 0))
    esper.process(1)
    esper.remove_component(unit, SpriteLink)
    esper.process(1)
    assert games[0].position == (100, 0)


@pytest.mark.parametrize("end", [esper.delete_entity, lambda unit: esper.clear_database()])
def test_a_sprite_that_is_used_again_stays_in_its_list(render, end):
    games = listed(block())
    unit = spawn(SpriteLink(games[0]))
    esper.process(DT)
    end(unit)
    spawn(SpriteLink(games[0]), at=(7, 8))
    esper.process(DT)
    assert games[0].position == (7, 8)


def test_a_shared_link_is_refused(render):
    link = SpriteLink(block())
    spawn(link), spawn(link)
    with pytest.raises(ValueError, match="entities 1 and 2 share one SpriteLink"):
        esper.process(DT)


def test_a_look_with_no_position_warns(render, look):
    esper.create_entity(look())
    with pytest.warns(em.MovementWarning, match="entity 1 has .* but no Position"):
        esper.process(DT)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Appearance("blob"), ValueError, "Appearance.shape must be one of 'arrow'"),
        (lambda: Appearance(size=0), ValueError, "Appearance.size"),
        (lambda: Appearance(color="red"), TypeError, "Appearance.color"),
        (lambda: Appearance(color=(1, 2)), ValueError, "Appearance.color"),
        (lambda: Appearance(color=(0, 0, 256)), ValueError, "Appearance.color"),
        (lambda: Appearance(color=(0.5, 0.5, 0.5)), TypeError, "Appearance.color"),
        (lambda: SpriteLink("ship.png"), TypeError, "SpriteLink.sprite"),
        (lambda: SpriteLink(block(), art_angle=math.nan), ValueError, "SpriteLink.art_angle"),
        (lambda: RenderSystem().draw(1.5), ValueError, "alpha"),
        (lambda: RenderSystem().interpolate(math.nan), ValueError, "alpha"),
    ],
)
def test_bad_values_are_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_an_appearance_behaves_like_a_dataclass():
    appearance = Appearance("ring", 3, arcade.color.RED, layer=2)
    assert repr(appearance) == "Appearance(shape='ring', size=3.0, color=(255, 0, 0, 255), layer=2)"
    assert pickle.loads(pickle.dumps(appearance)) == copy.copy(appearance) == appearance


def test_simulating_needs_no_display_and_the_renderer_can_come_late():
    script = """
import contextlib, sys, esper, ecs_movement as em
em.add_systems()
unit = esper.create_entity(em.Position(0, 0), em.Speed(60), em.MoveTarget(500, 0))
for _ in range(60):
    esper.process(1 / 60)
assert "arcade" not in sys.modules and "pyglet" not in sys.modules

with contextlib.redirect_stdout(sys.stderr):  # arcade 4 prints notices.
    import arcade
from ecs_movement.render import RenderSystem, SpriteLink
sprite = arcade.SpriteSolidColor(4, 4)
esper.add_component(unit, SpriteLink(sprite))
esper.add_processor(RenderSystem())
esper.process(1)
print(round(sprite.center_x))
"""
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "ARCADE_HEADLESS")}
    if IS_ARCADE_4:  # Without this, it cannot even be imported where there is no display.
        bare["ARCADE_HEADLESS"] = "True"
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True)
    assert done.stdout == "120\n", done.stderr
