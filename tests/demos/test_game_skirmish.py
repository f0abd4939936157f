"""The skirmish, played with the mouse and the keys."""

import esper
import numpy as np
import pytest
from pixels import arcade
from player import RIGHT, playing

import ecs_movement as em
from ecs_movement.render import SpriteLink
from ecs_movement_demos.games.game import where
from ecs_movement_demos.games.skirmish import level, pieces
from ecs_movement_demos.games.skirmish.economy import Laden
from ecs_movement_demos.games.skirmish.pieces import Barracks, Blue, Building, Red, Soldier, Worker
from ecs_movement_demos.games.skirmish.view import View

SITE = (310, 270)


@pytest.fixture
def player():
    with playing(View) as player:
        yield player


def select_workers(player):
    player.drag((100, 220), (300, 320))
    assert player.view.selected() == em.units(having=(Blue, Worker)).tolist()


def train(player, at):
    player.click(at)
    player.press("T")


def test_gathering_building_and_attacking_wins(player):
    game = player.game
    select_workers(player)
    player.click(level.MINE, RIGHT)
    player.press("B")
    player.click(SITE)
    assert game.player.gold == 30 and not em.reachable(SITE, level.MINE)[0]
    for _ in range(4):
        player.wait_until(lambda: game.player.gold >= 40, 15)
        train(player, level.HALL)
    player.click(SITE)
    player.click((350, 170), RIGHT)
    while len(em.units(having=(Blue, Soldier))) < 14:
        assert game.time < 150
        train(player, SITE)
        player.wait(1)
    assert len(em.units(having=(Red, Barracks))) == 1
    player.view.on_draw()

    while targets := em.units(having=(Red, Building)).tolist():  # It rebuilds while it can pay.
        assert game.time < 300
        place = where(targets[-1])
        player.drag((280, 0), (level.WIDTH, level.HEIGHT))
        player.press("A")
        player.click(place)
        player.wait_until(lambda: not esper.entity_exists(targets[-1]), 60)
    player.wait(0.5)
    assert game.outcome == "won" and em.reachable(place, (640, 30))[0]


def test_a_worker_shows_its_side_and_its_gold(player):
    def look(side):
        worker = em.units(having=(side, Worker))[0]
        player.view.on_draw()
        image = esper.component_for_entity(worker, SpriteLink).sprite.texture.image
        red, _, blue, alpha = np.asarray(image, float).T
        esper.add_component(worker, Laden())
        return np.average(red - blue, weights=alpha)

    blue, laden_blue, red, laden_red = map(look, (Blue, Blue, Red, Red))
    assert blue < laden_blue < 0 < red < laden_red


def test_doing_nothing_loses_and_one_can_try_again(player):
    player.wait_until(lambda: player.game.outcome, 150)
    assert player.game.outcome == "lost" and not len(em.units(having=(Blue, Building)))
    player.press("R")
    assert player.game.outcome is None and len(em.units(having=Blue)) == 4


@pytest.mark.parametrize("site", [level.HALL, (470, 300), (10, 10), (-500, 90)])
def test_nothing_is_built_on_a_building_a_rock_or_the_edge(player, site):
    select_workers(player)
    player.press("B")
    player.click(site)
    assert player.game.player.gold == 150 and not len(em.units(having=Barracks))
    assert "clear ground" in player.view.status()


def test_shift_adds_to_the_selection_and_the_enemy_cannot_be_selected(player):
    first, second, _ = em.units(having=(Blue, Worker)).tolist()
    player.click(where(first))
    player.click(where(second), modifiers=arcade.key.MOD_SHIFT)
    assert player.view.selected() == [first, second]
    player.drag((700, 0), (level.WIDTH, level.HEIGHT))
    assert player.view.selected() == []


@pytest.mark.parametrize("order", ["move", "attack-move", "attack"])
def test_only_a_plain_move_passes_an_enemy_by(player, order):
    soldier = pieces.create_unit(Soldier, player.game.player, (520, 200))
    enemy = pieces.create_unit(Worker, player.game.computer, (700, 230))
    esper.remove_component(enemy, Worker)  # So that the computer does not send it to work.
    player.click(where(soldier))
    if order == "attack-move":
        player.press("A")
        player.click((980, 160))
    else:
        player.click((980, 160) if order == "move" else where(enemy), RIGHT)
    player.wait(9)
    assert esper.entity_exists(enemy) == (order == "move")
    assert (where(soldier) == pytest.approx((980, 160), abs=1)) == (order != "attack")


def test_a_soldier_marches_on_with_no_halt_when_another_kills_its_target(player):
    game = player.game
    enemy = pieces.create_unit(Worker, game.computer, (700, 200))
    esper.remove_component(enemy, Worker)
    esper.component_for_entity(enemy, pieces.Health).left = 1
    near, far = (pieces.create_unit(Soldier, game.player, (x, 170)) for x in (600, 530))
    game.order([near, far], (980, 160), fighting=True)
    player.wait(0.2)
    for _ in range(game.tick_rate):
        player.wait(1 / game.tick_rate)
        assert np.hypot(*em.velocities(far)[0]) > 45
    assert not esper.entity_exists(enemy)
