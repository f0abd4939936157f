"""The village, played with the keys."""

import math

import esper
import numpy as np
import pytest
from player import playing
from support import listen

import ecs_movement as em
from ecs_movement_demos.games.game import where
from ecs_movement_demos.games.village.rules import SUNSET, WORLD
from ecs_movement_demos.games.village.view import View
from ecs_movement_demos.games.village.villagers import Villager

ITEMS = em.tiled_objects(WORLD, "Places")
PLACES = {item.name: item.position for item in ITEMS}


@pytest.fixture
def player():
    with playing(View) as player:
        yield player


def step_towards(player, goal):
    path = em.find_path(where(player.game.player), goal, body=em.Body(11))
    way = next((each for each in path - path[0] if np.hypot(*each) > 4), np.zeros(2))
    player.walk(way, dead_zone=0.38 * np.hypot(*way))  # The nearest of eight directions.
    player.wait(0.05)


def test_a_player_who_follows_the_hints_wins(player):
    game, rooms = player.game, set()
    named = {villager.name: entity for entity, villager in esper.get_component(Villager)}
    player.wait(0.3)
    while not game.outcome:
        step_towards(player, where(named[game.hint.split()[0]]))
        rooms.add(game.room.name)
    assert game.outcome == "won" and len(rooms) > 1
    assert "letters 0" in player.view.status()


def test_the_pet_follows_through_every_door(player):
    game = player.game
    for place, room in ("stores", "In the cellar"), ("kitchen", "In the cottage"):
        while math.dist(where(game.player), PLACES[place]) > 50:
            assert not game.outcome
            step_towards(player, PLACES[place])
        player.walk((0, 0))
        player.wait(2)
        player.view.on_draw()
        assert game.room.name == room and player.view.camera.position == game.room.position
        assert math.dist(where(game.pet), where(game.player)) < 60


def test_villagers_keep_their_routines_until_sunset(player):
    failed, arrived = listen(em.FAILED), []
    em.subscribe(em.ARRIVED, lambda event: arrived.append((event.entity, where(event.entity))))
    player.wait(SUNSET + 0.1)
    assert (player.game.outcome, failed) == ("lost", [])
    routines = {item.name: item.properties.get("routine") for item in ITEMS}
    for entity, villager in esper.get_component(Villager):
        stops = [place for who, place in arrived if who == entity]
        assert len(stops) >= 4
        for stop, name in zip(stops, 9 * routines[villager.name].split(","), strict=False):
            assert math.dist(stop, PLACES[name]) < 50


def test_the_player_slides_along_a_slanted_fence(player):
    esper.add_component(player.game.player, em.Position(620, 262))
    player.walk((-1, 0))
    player.wait(1)
    x, y = where(player.game.player)
    # The garden's east fence runs from (560, 192) to (530, 322), and is 7 thick.
    assert y > 275 and ((x - 560) * 130 + (y - 192) * 30) / math.hypot(130, 30) == pytest.approx(
        11 + 3.5, abs=0.3
    )
