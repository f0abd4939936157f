"""The horde survival, played with the keys and the mouse."""

import esper
import numpy as np
import pytest
from pixels import picture
from player import playing

import ecs_movement as em
from ecs_movement.render import SpriteLink
from ecs_movement_demos.games.game import where
from ecs_movement_demos.games.horde import gun, level
from ecs_movement_demos.games.horde.rules import DAWN, HEALTH, MOST_BARRELS, Gem, Zombie
from ecs_movement_demos.games.horde.view import View


@pytest.fixture
def player():
    with playing(View) as player:
        yield player


def test_a_hero_who_gathers_gems_and_keeps_clear_lives_until_dawn(player):
    game, most, weak_at = player.game, 0, 0
    while not game.outcome:
        here = np.array(where(game.hero))
        threats = em.positions(em.within(here, 60, having=Zombie))
        gem = int(em.nearest(here, 250, having=Gem)[0]) if game.barrels < MOST_BARRELS else 0
        goal = where(gem) if gem else level.CENTRE
        player.walk(here - threats.mean(axis=0) if len(threats) else goal - here, dead_zone=10)
        player.wait(0.1)
        most = max(most, game.zombies)
        weak_at = game.time if game.barrels < MOST_BARRELS else weak_at
    assert (game.outcome, game.barrels) == ("won", MOST_BARRELS)
    assert game.time == pytest.approx(DAWN, abs=0.1) and most > 1500 and game.kills > 500
    assert weak_at > 65
    player.view.on_draw()
    assert len(player.view.sprites) == 1 + game.zombies + len(em.units(having=Gem))
    places = em.positions(em.units(having=Zombie))
    assert len(places) == game.zombies and em.reachable(places, level.CENTRE).all()


def test_a_hero_who_fires_at_a_wall_is_eaten_and_can_try_again(player):
    player.walk((1, 1))
    player.wait(0.5)
    player.walk((0, 0))
    player.mouse_down(np.add(where(player.game.hero), (300, 200)))
    player.wait_until(lambda: player.game.outcome, 30)
    assert (player.game.outcome, player.game.health) == ("lost", 0)
    assert em.facings(player.game.hero)[0] == pytest.approx(np.arctan2(2, 3), abs=0.02)
    assert em.reachable(em.positions(em.units(having=gun.Bullet)), level.CENTRE).all()
    player.press("R")
    player.wait(0.1)
    player.view.on_draw()
    assert (player.game.outcome, player.game.health) == (None, HEALTH)
    hero = esper.component_for_entity(player.game.hero, SpriteLink).sprite
    assert hero in player.view.sprites and hero.center_x == level.CENTRE[0]


def test_the_gun_does_not_cover_her_face(player):
    def face(aim):
        esper.add_component(player.game.hero, em.Facing(aim))
        player.wait(0.1)
        player.view.camera.position, player.view.camera.zoom = np.add(level.CENTRE, (0, 22)), 4
        return picture(player.view.on_draw)[92:108, 92:108]

    assert (face(np.pi / 2) == face(-np.pi / 2)).all()


def test_no_bullet_passes_through_a_zombie_that_runs_at_it(movement_world):
    for lane in range(40):
        charge = em.Speed(115), em.Drive(-115, 0)
        esper.create_entity(em.Position(200 + lane, 50 * lane), em.Body(7), Zombie(), *charge)
        gun.fire((0, 50 * lane), 0, 1)
    struck = []
    for _ in range(15):
        struck += gun.strike(Zombie, 1 / 30).tolist()
        esper.process(1 / 30)
    assert sorted(struck) == em.units(having=Zombie).tolist() and not len(
        em.units(having=gun.Bullet)
    )
