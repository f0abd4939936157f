"""The showcase, played as a person would."""

import math

import esper
import numpy as np
import pytest
from pixels import picture, window
from test_demo_scenes import gesture

import ecs_movement as em
from ecs_movement_demos.battlefield import AIRCRAFT, BOATS, BRIDGE, INFANTRY, TANKS, WATER, deploy
from ecs_movement_demos.playback import Playback
from ecs_movement_demos.scenes.rts import Rts
from ecs_movement_demos.window import SceneView


@pytest.fixture
def game():
    with Playback(Rts) as playback:
        playback.scene.attend()
        yield playback


def click_on_a_company(scene, troop, near):
    """Selects it, and clears the field of everyone else."""
    units = [unit for unit, kind in scene.troop_of.items() if kind is troop]
    points = em.positions(units)
    gesture(scene, tuple(points[np.hypot(*(points - near).T).argmin()]))
    for other in scene.troop_of.keys() - scene.selected:
        esper.delete_entity(other)
    return sorted(scene.selected)


def test_two_thousand_units_start_clear_of_the_walls(game):
    grid = em.get_map()
    points = em.positions([unit for unit, kind in game.scene.troop_of.items() if not kind.flying])
    assert game.unit_count == 2000
    assert not any(grid.blocked[grid.cell_at(point)] for point in points)


def test_a_box_selects_and_only_the_selection_moves(game):
    units = np.array(list(game.scene.troop_of))
    on_foot = np.array([not kind.flying for kind in game.scene.troop_of.values()])
    before = em.positions(units)
    inside = (np.abs(before - (-1040, 450)) <= (200, 100)).all(axis=1)
    gesture(game.scene, (-840, 550), (-1240, 350))
    assert inside.any() and game.scene.selected == set(units[inside])
    gesture(game.scene, (-1000, 0), button="right")
    game.run(1.5)
    moved = np.hypot(*(em.positions(units) - before).T) > 5
    assert moved[inside].mean() > 0.9 and not moved[on_foot & (before[:, 0] > 700)].any()


def test_strays_that_are_far_apart_do_not_wait_for_each_other(game):
    gesture(game.scene, (-1100, -300), (-500, 300))
    gesture(game.scene, (700, 0), button="right")
    for _, (formation, _) in esper.get_components(em.Formation, em.MoveTarget):
        places = em.positions(formation.members)
        assert np.linalg.norm(places - places[0], axis=1).max() <= 300


def test_a_selected_unit_is_marked_and_keeps_its_looks(game):
    window()
    view, tank = (
        SceneView(game),
        max(game.scene.troop_of, key=lambda u: game.scene.troop_of[u] is TANKS),
    )
    view.camera.position, view.camera.zoom = em.positions(tank)[0].tolist(), 2
    before = picture(view.on_draw)
    gesture(game.scene, view.camera.position)
    changed = (picture(view.on_draw) != before).any(axis=2)
    assert not changed[92:108, 92:108].any() and changed[75:125, 75:125].mean() > 0.2


def test_selected_infantry_are_still_blue_from_afar(game):
    window()
    view, company = SceneView(game), click_on_a_company(game.scene, INFANTRY, (-1150, 0))
    view.camera.position, view.camera.zoom = em.positions(company).mean(axis=0).tolist(), 0.5
    red, green, blue = picture(view.on_draw)[90:110, 90:110, :3].mean(axis=(0, 1))
    assert blue > 1.2 * green > 1.2 * red


@pytest.mark.parametrize("click", [(-400, 0), (400, 200), (0, 230)], ids=["ridge", "rock", "river"])
def test_no_goal_is_on_a_rock_or_in_the_river(game, click):
    gesture(game.scene, (-1250, 600), (-600, -600))
    gesture(game.scene, click, button="right")
    grid, orders = em.get_map(), esper.get_components(em.Formation, em.MoveTarget)
    assert len(orders) > 10
    for _, (formation, target) in orders:
        cell, troop = grid.cell_at((target.x, target.y)), game.scene.troop_of[formation.members[0]]
        assert not grid.blocked[cell] and (troop.flying or grid.terrain[cell] != WATER)


def test_a_company_takes_queued_orders_a_facing_and_a_shape(game):
    company = click_on_a_company(game.scene, INFANTRY, (-1100, 300))
    assert len(company) == 64
    game.scene.on_key("2")
    gesture(game.scene, (-1000, 0), button="right")
    gesture(game.scene, (-800, -200), (-800, -100), "right", shift=True)
    game.run(25)
    points = em.positions(company)
    assert points.mean(axis=0) == pytest.approx((-800, -200), abs=5)
    assert np.ptp(points, axis=0) == pytest.approx((15 * 12, 3 * 12), abs=9)
    assert (game.events["WAYPOINT"], game.events["ARRIVED"]) == (1, 1)


def test_aircraft_circle_where_they_are_sent(game):
    flight = click_on_a_company(game.scene, AIRCRAFT, (900, 0))
    gesture(game.scene, (0, 0), button="right")
    game.run(30)
    assert np.hypot(*em.positions(flight).T).max() < 500


def test_a_quick_load_replays_exactly(game):
    game.scene.on_key("A")
    gesture(game.scene, (0, 300), button="right")
    game.run(0.5)
    game.scene.on_key("F5")
    game.run(0.5)
    first = em.state_hash()
    game.scene.on_key("F9")
    assert em.state_hash() != first and game.unit_count == 2000
    game.run(0.5)
    assert em.state_hash() == first


@pytest.mark.parametrize("click", [(900, 70), (800, -300), (1250, 600), (0, 0)])
def test_companies_are_deployed_on_clear_ground_without_overlapping(game, click):
    centres = np.random.default_rng(2).uniform(-500, 500, (30, 2))
    points, grid = deploy(centres, (110, 130), click, math.pi, INFANTRY), em.get_map()
    apart = (np.abs(points[:, None] - points) >= np.array([110, 130]) - 1e-6).any(axis=2)
    assert (apart | np.eye(30, dtype=bool)).all() and np.hypot(*(points - click).T).max() < 1100
    for corner in (-35, -35), (-35, 35), (35, -35), (35, 35):
        cells = tuple(np.transpose([grid.cell_at(each + corner) for each in points]))
        assert not grid.blocked[cells].any() and WATER not in grid.terrain[cells]
    assert (np.diff(points[np.argsort(centres[:, 0]), 0]) > -1e-6).all()  # Nobody overtakes.


def test_with_room_to_spare_the_companies_are_centred_on_the_click(game):
    em.set_map(em.GridMap(np.zeros((100, 100)), 32, origin=(-1600, -1600)))
    centres = np.random.default_rng(2).uniform(-500, 500, (30, 2))
    points = deploy(centres, (110, 130), (200, -100), math.pi, INFANTRY)
    assert points.mean(axis=0) == pytest.approx((200, -100), abs=65)


def test_boats_keep_to_the_river(game):
    boats = click_on_a_company(game.scene, BOATS, (0, 0))
    gesture(game.scene, (600, 400), button="right")
    game.run(15)
    grid, points = em.get_map(), em.positions(boats)
    assert {grid.terrain[grid.cell_at(each)] for each in points} <= {WATER, BRIDGE}
    assert points[:, 1].min() > 250


def test_the_player_can_build_and_raze(game):
    game.scene.pointer = spot = (-700, 0)
    for key, free in ("B", False), ("X", True):
        game.scene.on_key(key)
        assert em.reachable((-800, 0), spot).tolist() == [free]
