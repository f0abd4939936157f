"""Linked sprites beside arcade's own habits: killing, lists, hit boxes, depth and projection."""

import math
import random

import esper
import numpy as np
import pytest
from pixels import BLACK, GREEN, RED, arcade, centre, lit, picture, window
from support import DT, spawn

import ecs_movement as em
from ecs_movement.render import Appearance, DebugOverlay, RenderSystem, SpriteLink, draw_map
from ecs_movement.testing import fresh_world

ISOMETRIC = em.Projection((1, -0.5), (1, 0.5), (0, 100))


def isometric(x, y):
    return pytest.approx((x + y, 100 + (y - x) / 2), abs=0.4)


def renderer(**options):
    window()
    em.add_systems()
    esper.add_processor(system := RenderSystem(**options))
    return system


def block(width=10, height=10, color=RED):
    return arcade.SpriteSolidColor(width, height, color=color)


@pytest.mark.parametrize("frames_before", [0, 1])
@pytest.mark.parametrize("listing", ["never", "before", "after"])
def test_a_killed_sprite_stays_unseen_until_it_is_listed_again(listing, frames_before):
    render, sprite, games = renderer(), block(), arcade.SpriteList()
    if listing == "before":
        games.append(sprite)
    spawn(link := SpriteLink(sprite), em.Drive(10, 0), at=(50, 50))
    if listing == "after":
        games.append(sprite)
    for _ in range(frames_before):
        assert picture(render.draw, games.draw).any()
    sprite.kill()
    for link.art_angle in (0, 1):
        esper.process(1)
        assert not picture(render.draw, games.draw).any() and not sprite.sprite_lists
    games.append(sprite)
    assert centre(picture(render.draw, games.draw)) == pytest.approx((70, 50), abs=0.3)


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("delete", [False, True])
def test_a_link_that_is_used_again_shows_its_sprite_unless_that_was_killed(delete, killed):
    render, link = renderer(), SpriteLink(block())
    unit = spawn(link, at=(50, 50))
    picture(render.draw)
    if killed:
        link.sprite.kill()
    esper.delete_entity(unit) if delete else esper.remove_component(unit, SpriteLink)
    esper.process(DT)
    assert not picture(render.draw).any() and not link.sprite.sprite_lists
    spawn(link, at=(90, 90))
    assert picture(render.draw).any() != killed


def test_a_new_link_shows_a_sprite_that_is_in_no_list():
    render, sprite = renderer(), block()
    unit = spawn(SpriteLink(sprite), at=(50, 50))
    for step in (picture, sprite.kill):
        picture(render.draw)
        step()
        esper.add_component(unit, SpriteLink(sprite))
        assert lit(picture(render.draw), 50, 50)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("immediate", [False, True])
def test_a_sprite_goes_with_an_entity_that_never_saw_a_tick(immediate, keep):
    renderer(), esper.process(DT)
    (bullets := arcade.SpriteList()).append(sprite := block())
    esper.delete_entity(spawn(SpriteLink(sprite, keep=keep)), immediate)
    esper.process(DT)
    assert len(bullets) == keep


@pytest.mark.parametrize("leaves", [True, False])
def test_a_sprite_is_drawn_in_each_world_that_links_it(leaves):
    sprite = block()
    with fresh_world() as street, fresh_world() as inn:
        for world, x in (street, 50), (inn, 80), (street, 110), (inn, 140):
            esper.switch_world(world)
            for hero, _ in esper.get_component(SpriteLink):
                esper.delete_entity(hero)
            render, hero = renderer(), spawn(SpriteLink(sprite), at=(x, 50))
            assert centre(picture(render.draw)) == pytest.approx((x, 50), abs=0.3)
            if leaves:
                esper.delete_entity(hero, immediate=True)


def test_a_handler_finds_the_sprite_on_its_unit():
    renderer()
    sprite, seen = block(), []
    spawn(SpriteLink(sprite), em.MoveTarget(50, 20))
    em.subscribe(em.ARRIVED, lambda event: seen.append(sprite.position))
    esper.process(1)
    assert seen == [(50, 20)]


def test_a_refused_link_leaves_the_sprite_alone():
    sprite = block()
    with pytest.raises(ValueError, match=r"SpriteLink\.offset"):
        SpriteLink(sprite, offset=(0, math.nan))
    assert not sprite.sprite_lists


def test_an_offset_is_on_the_screen_and_does_not_turn():
    render, link = renderer(), SpriteLink(block(), offset=(3, 20))
    spawn(link, em.Drive(0, 40), at=(50, 50))
    esper.process(1)
    assert link.sprite.position == (53, 110)
    assert centre(picture(lambda: render.draw(0.5))) == pytest.approx((53, 90), abs=0.3)
    link.offset = (0, 0)
    assert centre(picture(render.draw)) == pytest.approx((50, 90), abs=0.3)


@pytest.mark.parametrize("look", ["shape", "sprite", "listed"])
@pytest.mark.parametrize("projection", [None, em.Projection((1, 0), (0, -1), (0, 200))])
def test_y_sort_draws_the_unit_that_is_lower_on_the_screen_in_front(look, projection):
    render, games = renderer(y_sort=True, projection=projection), arcade.SpriteList()
    for color, y, speed, rise in ((RED, 90, 20, 25), (GREEN, 100, 0, -25)):
        sprite = block(80, 120, color)
        if look == "listed":
            games.append(sprite)
        # The sprites' centres are the other way round from their feet.
        shown = SpriteLink(sprite, offset=(0, rise), rotate=False)
        shown = Appearance("square", 80, color) if look == "shape" else shown
        spawn(shown, em.Drive(0, speed), at=(100, y))
    for front in (RED, GREEN)[:: -1 if projection else 1]:
        assert tuple(picture(render.draw, games.draw)[100, 100]) == front
        esper.process(1)


def test_y_sort_keeps_layers_apart():
    render = renderer(y_sort=True)
    spawn(Appearance("square", 80, GREEN, layer=1), at=(100, 110))
    spawn(Appearance("square", 80, RED), at=(100, 90))
    assert tuple(picture(render.draw)[100, 100]) == GREEN


def test_a_unit_walks_behind_scenery_in_its_list():
    renderer(y_sort=True)
    hero, tree, games = block(20, 40), block(40, 100, GREEN), arcade.SpriteList()
    tree.position = 100, 130  # Its foot is at 80.
    games.extend([hero, tree])
    spawn(SpriteLink(hero, offset=(0, 20), rotate=False), em.Drive(0, 10), at=(100, 65))
    for front in (RED, GREEN):
        esper.process(1)
        assert tuple(picture(games.draw)[100, 100]) == front
    tree.kill()
    assert list(games) == [hero] and tuple(picture(games.draw)[100, 160]) == BLACK


def test_sprites_are_placed_and_turned_through_the_projection():
    render, sprite = renderer(projection=ISOMETRIC), block()
    spawn(SpriteLink(sprite, offset=(0, 7)), em.Drive(40, 0), at=(20, 30))
    esper.process(1)
    assert (sprite.center_x, sprite.center_y - 7) == isometric(60, 30)
    assert sprite.angle == pytest.approx(math.degrees(math.atan(0.5)))
    x, y = centre(picture(lambda: render.draw(0.5)))
    assert (x, y - 7) == isometric(40, 30)
    render.projection = None
    render.process()
    assert (*sprite.position, sprite.angle) == (60, 37, 0)


def test_a_shape_points_through_the_projection_and_keeps_its_size():
    render = renderer(projection=ISOMETRIC)
    spawn(Appearance("triangle", 120), at=(50, 50), heading=math.pi / 2)
    behind = 100 - 40 / math.sqrt(5), 100 - 20 / math.sqrt(5)
    assert centre(picture(render.draw)) == pytest.approx(behind, abs=0.3)


@pytest.mark.parametrize("source", ["processor", "drawn", "map"])
def test_the_map_its_obstacles_and_the_overlay_follow_the_projection(source):
    window()
    blocked = np.zeros((5, 5), bool)
    blocked[3, 1] = True
    own = ISOMETRIC if source == "map" else em.Projection((2, 0), (0, 2))
    em.set_map(em.GridMap(blocked, 20, projection=own))
    if source == "processor":
        esper.add_processor(type("Mine", (RenderSystem,), {})(projection=ISOMETRIC))
    elif source == "drawn":
        RenderSystem(projection=ISOMETRIC).draw()
    esper.create_entity(em.Position(70, 30), em.Obstacle.circle(15))
    image = picture(lambda: draw_map(wall_color=RED, obstacle_color=GREEN))
    assert centre(image[..., :1]) == isometric(30, 70)
    assert centre(image[..., 1:2]) == isometric(70, 30)
    assert image[..., 1].sum() / 255 == pytest.approx(math.pi * 15**2, rel=0.02)
    unit = spawn(em.Body(8), at=(20, 20))
    overlay = DebugOverlay([unit], bodies=True, trails=False)
    assert centre(picture(overlay.draw)) == isometric(20, 20)


@pytest.mark.parametrize("bad", [{"y_sort": "yes"}, {"projection": "isometric"}])
def test_bad_options_are_refused(bad):
    ((name, value),) = bad.items()
    with pytest.raises(TypeError, match=f"RenderSystem.{name}"):
        RenderSystem(**bad)
    with pytest.raises(TypeError, match=f"RenderSystem.{name}"):
        setattr(RenderSystem(), name, value)


class Snapped(arcade.SpriteSolidColor):
    @arcade.SpriteSolidColor.position.setter
    def position(self, value):
        arcade.BasicSprite.position.fset(self, (round(value[0]), round(value[1])))


class Upright(arcade.hitbox.RotatableHitBox):
    angle = property(lambda self: 0, lambda self, angle: None)


def of_kind(kind, color):
    sprite = (Snapped if kind == "subclass" else arcade.SpriteSolidColor)(14, 6, color=color)
    if kind == "own box":
        sprite.hit_box = Upright(sprite.hit_box.points)
    elif kind == "basic":
        sprite = arcade.BasicSprite(sprite.texture, scale=0.2)
    return sprite


@pytest.mark.parametrize("seed", range(4))
def test_linked_sprites_match_twins_that_arcades_setters_move(seed):
    """Through changes of links and lists: poses, hit boxes, spatial hashes and pixels."""
    render, rng = renderer(), random.Random(seed)
    ours, theirs = ([arcade.SpriteList(n == 0, 16, capacity=1) for n in range(3)] for _ in "ab")
    pairs, linked = [], {}
    for _ in range(60):
        kind, color = rng.choice(["plain", "subclass", "own box", "basic"]), rng.randbytes(3)
        pairs.append([of_kind(kind, tuple(color)) for _ in "ab"])
    for _ in range(25):
        for _ in range(rng.choice([0, 1, 25])):
            n, which, action = rng.randrange(len(pairs)), rng.randrange(3), rng.random()
            if action < 0.35 and n in linked:
                esper.delete_entity(linked.pop(n), immediate=True)
            elif action < 0.35 and pairs[n][0].sprite_lists:
                link, at = SpriteLink(pairs[n][0], keep=True), (rng.uniform(50, 150), 100)
                order = em.MoveTarget(rng.uniform(0, 200), rng.uniform(0, 200))
                linked[n] = spawn(link, order, em.TurnRate(2), at=at)
            for sprite, lists in zip(pairs[n], (ours, theirs), strict=True):
                if action > 0.99:
                    lists[which].clear()
                elif action > 0.97:
                    lists[which].reverse()
                elif action > 0.35:
                    (lists[which].remove if sprite in lists[which] else lists[which].append)(sprite)
        esper.process(0.1)
        render.interpolate(0.5)
        render.process()
        for n, unit in linked.items():
            twin = pairs[n][1]
            twin.position = tuple(em.positions([unit])[0].tolist())
            if isinstance(twin, arcade.Sprite):
                twin.angle = -math.degrees(em.headings([unit])[0])
        for sprite, twin in pairs:
            assert sprite.position == twin.position
            boxes = (np.array(each.hit_box.get_adjusted_points()) for each in (sprite, twin))
            assert np.allclose(*boxes)
            if sprite in ours[0]:
                assert sprite in ours[0].spatial_hash.get_sprites_near_point(sprite.position)
        for mine, reference in zip(ours, theirs, strict=True):
            assert (picture(mine.draw) == picture(reference.draw)).all()
    assert len(linked) > 5
