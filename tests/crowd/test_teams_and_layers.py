"""Who meets whom, who makes way, and a player's body."""

import esper
import numpy as np
import pytest
from crowds import block, closest
from map_support import travel, use
from support import MOVERS, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def lane(width=1):
    blocked = np.ones((5, 20), bool)
    blocked[2 : 2 + width] = False
    return use(blocked, 32)


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ((1, -1), (2, -1), True),
        ((1, 2), (2, 1), True),
        ((1, 1), (2, -1), False),
        ((1, -1), (0, -1), False),
        ((2**63, 2**63), (-1, -1), True),
    ],
)
def test_two_bodies_meet_only_if_each_mask_has_the_others_layer(one, other, meet):
    for (layer, mask), x in (one, -100), (other, 100):
        spawn(em.Body(10, layer=layer, mask=mask), em.MoveTarget(-x, 0), at=(x, 0))
    nearest = closest(record(4))
    assert nearest > 19.9 if meet else nearest < 1e-6


@pytest.mark.parametrize("mover", MOVERS)
def test_workers_pass_through_each_other_but_not_through_a_guard_or_a_wall(mover):
    blocked = np.zeros((20, 20), bool)
    blocked[:12, 10] = True
    use(blocked, 32)
    guard = spawn(em.Body(25, weight=np.inf), at=(200, 300))
    workers = [spawn(em.Body(10, layer=2, mask=1), mover=mover, at=(60, 200)) for _ in range(70)]
    em.move(workers, (500, 200))
    paths = record(14, workers).positions
    assert np.hypot(*(paths - where(guard)).T).min() > 34.5 and paths[..., 1].max() > 390
    assert em.positions(workers) == pytest.approx(np.tile((500, 200), (70, 1)), abs=5)


@pytest.mark.parametrize("mover", MOVERS)
def test_another_team_is_walked_round_and_never_shoved(mover):
    places = block(9, 24)
    enemies = [spawn(em.Body(10, team=1), at=at) for at in places]
    walkers = [spawn(em.Body(10, weight=50), mover=mover, at=at) for at in block(4, 30, (-200, 0))]
    em.move(walkers, (250, 0))
    run(15)
    assert np.array_equal(em.positions(enemies), places) and em.positions(walkers)[:, 0].min() > 200


@pytest.mark.parametrize(("team", "ending"), [(0, "arrived"), (1, "blocked")])
def test_only_its_own_team_clears_a_lane(team, ending):
    lane()
    idler = spawn(em.Body(12, team=team), at=(200, 80))
    assert travel(spawn(em.Body(12), em.MoveTarget(400, 80), at=(50, 80)), 15)[1] == ending
    assert (where(idler) == (200, 80)) == (team == 1)


def test_two_teams_under_way_share_a_dodge():
    units = [spawn(em.Body(10, team=x), em.MoveTarget(-x, 0), at=(x, 0)) for x in (-100, 100)]
    assert closest(record(4)) > 19.9 and em.positions(units).tolist() == [[100, 0], [-100, 0]]


@pytest.mark.parametrize("dt", [1 / 60, 0.2])
def test_a_player_keeps_its_line_until_it_touches_a_crate_and_slides_round(dt):
    esper.create_entity(em.Position(200, -12), em.Body(20))
    player = spawn(em.Body(10, avoid=False), em.Drive(300, 0), speed=300)
    path = record(3, dt=dt).path(player)
    assert not path[path[:, 0] < 200 - np.sqrt(30**2 - 12**2), 1].any()
    assert np.hypot(*(path - (200, -12)).T).min() > 30 - 1e-6 and path[-1, 0] > 400


@pytest.mark.parametrize("team", [0, 1])
@pytest.mark.parametrize("speeds", [(200, 200), (900, 900), (300, 1200)])
def test_two_players_head_on_stop_where_they_meet(speeds, team):
    one, other = speeds
    players = [
        spawn(em.Body(10, avoid=False), em.Drive(one, 0), speed=one),
        spawn(em.Body(10, avoid=False, team=team), em.Drive(-other, 0), speed=other, at=(517, 0)),
    ]
    run(2, dt=1 / 30)
    met = 497 * one / (one + other)
    assert em.positions(players)[:, 0] == pytest.approx([met, met + 20])
    assert em.velocities(players) == pytest.approx(np.zeros((2, 2)), abs=1e-6)


@pytest.mark.parametrize("mover", MOVERS)
def test_a_player_cannot_squeeze_between_two_enemies(mover):
    enemies = [spawn(em.Body(10, team=1), at=(100, y)) for y in (-19, 19)]
    player = spawn(em.Body(10, avoid=False), em.Drive(400, 0), mover=mover, speed=400)
    run(3)
    assert where(player) == pytest.approx((100 - np.sqrt(20**2 - 19**2), 0), abs=0.1)
    assert em.positions(enemies).tolist() == [[100, -19], [100, 19]]
    assert em.contacts().tolist() == [[each, player] for each in enemies]


def test_others_leave_a_player_its_way():
    player = spawn(em.Body(10, avoid=False), em.Drive(100, 0))
    spawn(em.Body(10), at=(150, 2))
    spawn(em.Body(10), em.MoveTarget(-100, 0), at=(500, 0))
    paths = record(5)
    assert closest(paths) > 19.5 and abs(paths.path(player)[:, 1]).max() < 1


@pytest.mark.parametrize("mover", MOVERS)
def test_a_player_with_an_order_still_finds_its_way_round_walls(mover):
    blocked = np.zeros((20, 20), bool)
    blocked[:12, 10] = True
    use(blocked, 32)
    player = spawn(em.Body(10, avoid=False), em.MoveTarget(500, 100), mover=mover, at=(300, 100))
    assert travel(player, 20)[1] == "arrived"


@pytest.mark.parametrize("bad", [{"layer": 1.5}, {"mask": 2**64}, {"team": "red"}, {"avoid": 0}])
def test_bad_values(bad):
    with pytest.raises((TypeError, ValueError), match=f"Body.{next(iter(bad))}"):
        em.Body(5, **bad)


@pytest.mark.parametrize("avoid", [False, True])
def test_a_horde_comes_to_rest_round_a_hero_and_does_not_shift_it(avoid):
    hero = spawn(em.Body(12, avoid=avoid, team=1), em.Drive(0, 0))
    chase = em.MoveTarget.following(hero, stay=True)
    horde = [spawn(em.Body(8), chase, at=at, speed=65) for at in block(100, 40, (250, 30))]
    run(11, dt=1 / 30)
    assert where(hero) == (0, 0) and not record(1, horde, dt=1 / 30).speeds.any()
