"""The stealth level, played with the keys."""

import math

import esper
import numpy as np
import pytest
from player import playing

import ecs_movement as em
from ecs_movement.render import SpriteLink
from ecs_movement_demos.games.game import where
from ecs_movement_demos.games.stealth import vision
from ecs_movement_demos.games.stealth.guards import Guard
from ecs_movement_demos.games.stealth.view import View

# When to set off for each point, so as to pass behind every guard.
BURGLARY = {
    "key": [
        (54.3, 240, 80), (57.1, 336, 80), (58.0, 336, 176), (62.3, 544, 176),
        (66.6, 720, 176), (68.0, 720, 128), (68.5, 784, 128), (69.1, 784, 80),
        (74.2, 1072, 80),
    ],
    "door": [(76.4, 1072, 208), (77.5, 960, 208), (84.2, 960, 352)],
    "gem": [(97.2, 960, 528)],
    "exit": [
        (111.3, 960, 352), (112.7, 960, 272), (116.8, 544, 272), (122.4, 544, 176),
        (123.3, 336, 176), (124.9, 336, 80), (125.8, 240, 80), (126.7, 240, 176),
        (127.6, 48, 176),
    ],
}  # fmt: skip


@pytest.fixture
def player():
    with playing(View) as player:
        yield player


def walk_to(player, x, y):
    for _ in range(300):
        way = np.subtract((x, y), where(player.game.thief))
        player.walk(way, dead_zone=8)
        if player.game.outcome or np.abs(way).max() <= 8:
            return
        player.wait(1 / 60)
    raise AssertionError(f"stuck at {where(player.game.thief)}")


def put(entity, x, y):
    position = esper.component_for_entity(entity, em.Position)
    position.x, position.y = x, y


def corridor_guard():
    entity = int(em.units(having=Guard)[0])
    return entity, esper.component_for_entity(entity, Guard)


def test_a_careful_thief_wins_unseen(player):
    game = player.game
    for objective, steps in BURGLARY.items():
        assert (game.objective, game.outcome) == (objective, None)
        for start, x, y in steps:
            player.wait(start - game.time)
            walk_to(player, x, y)
    assert game.outcome == "won"
    assert {guard.saw_at for _, guard in esper.get_component(Guard)} == {-math.inf}
    player.view.on_draw()
    left = game.thief, game.things["exit"], *em.units(having=Guard).tolist()
    sprites = [esper.component_for_entity(each, SpriteLink).sprite for each in left]
    assert set(player.view.sprites) == set(sprites)
    assert sprites[0].center_x == pytest.approx(where(game.thief)[0])


def test_a_thief_who_follows_the_corridor_is_caught_and_can_try_again(player):
    for point in (144, 80), (144, 304), (600, 304):
        walk_to(player, *point)
    player.wait_until(lambda: player.game.outcome, 20)
    assert player.game.outcome == "lost"
    assert len(em.within(where(player.game.thief), 25, having=Guard))
    worlds = len(esper.list_worlds())
    player.press("R")
    assert (player.game.outcome, where(player.game.thief)) == (None, (80, 80))
    assert len(esper.list_worlds()) == worlds


def test_a_guard_sees_ahead_but_not_behind_or_through_walls(player):
    guard, _ = corridor_guard()
    assert where(guard) == (272, 304)
    points = (400, 304), (200, 304), (480, 304), (420, 400)  # Ahead, behind, too far, in a room.
    assert [guard in vision.watchers(at, Guard) for at in points] == [True, False, False, False]


def test_a_guard_chases_searches_and_returns_to_its_route(player):
    entity, guard = corridor_guard()
    put(player.game.thief, 440, 304)
    player.wait(0.1)
    assert guard.state == "chase"
    put(player.game.thief, 144, 400)  # Round a corner.
    player.wait_until(lambda: guard.state == "search", 1)
    put(player.game.thief, 80, 80)
    player.wait_until(lambda: guard.state == "patrol", 10)
    assert math.dist(where(entity), (144, 400)) < 20
    player.wait_until(lambda: math.dist(where(entity), (1072, 304)) < 2, 20)
    assert player.game.outcome is None


def test_the_vault_stays_shut_without_the_key(player):
    put(player.game.thief, 960, 300)
    player.walk((0, 1))
    player.wait(1)
    assert where(player.game.thief) == pytest.approx((960, 342), abs=0.1)
