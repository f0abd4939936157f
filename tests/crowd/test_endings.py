"""Every order ends, promptly and for the true reason. Cells are 32, radii 10 and speeds 100."""

import math

import esper
import numpy as np
import pytest
from crowds import block, body, is_still
from formation_support import gaps
from map_support import length_of, use
from support import DT, listen, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def endings(units, seconds):
    """Run until each order has ended, and return how: "arrived", or the reason."""
    ended = {}
    em.subscribe(em.ARRIVED, lambda event: ended.setdefault(event.entity, "arrived"))
    em.subscribe(em.FAILED, lambda event: ended.setdefault(event.entity, event.reason))
    for _ in range(round(seconds / DT)):
        esper.process(DT)
        if ended.keys() >= set(units):
            return [ended[each] for each in units]
    raise AssertionError(f"{len(set(units) - ended.keys())} orders go on after {seconds} s")


def wall(*doors, columns=15):
    blocked = np.zeros((30, 40), bool)
    blocked[:, columns] = True
    for row in doors:
        blocked[row, columns] = False
    return use(blocked, 32)


def enemy(at, *route, speed=100):
    entity = esper.create_entity(em.Position(*at), em.Speed(speed), em.Body(10, team=1))
    if route:
        esper.add_component(entity, em.Route([at, *route], repeat="loop"))
    return entity


@pytest.mark.parametrize(("followers", "seconds"), [(1, 6), (4, 10)])
def test_a_leader_drives_its_followers_before_it_down_one_lane(followers, seconds):
    blocked = np.ones((3, 30), bool)
    blocked[1] = False
    use(blocked, 32)
    leader = body((750, 48), radius=12)
    members = [body((720 - 30 * n, 48), radius=12) for n in range(followers)]
    em.create_formation(members, em.Column(30), leader=leader)
    failed = listen(em.FAILED)
    em.move(leader, (250, 48))
    assert endings([leader], seconds) == ["arrived"]
    run(2)
    assert not failed and is_still() and math.dist(where(leader), (250, 48)) < 5


@pytest.mark.parametrize("goal", [(850, 440), (862, 425), (835, 470)])
def test_a_ring_that_stops_round_a_wall_comes_to_rest(goal):
    blocked = np.zeros((45, 70), bool)
    blocked[18:26, 44:46] = True
    use(blocked, 20)
    members = [body(at, radius=8) for at in em.Ring(70).offsets(12) + np.array([400, 440])]
    anchor = em.create_formation(members, em.Ring(70))
    em.move(anchor, goal)
    assert endings([anchor], 15) == ["arrived"]
    run(1)
    assert is_still() and gaps(members).max() <= 4 + 1e-6


class Echelon:
    def __init__(self, step):
        self.step = step

    def offsets(self, count):
        return [(-self.step * n, self.step * n) for n in range(count)]


@pytest.mark.parametrize("step", [0, 5, 15])
@pytest.mark.parametrize("has_map", [False, True])
def test_members_whose_slots_overlap_come_to_rest(step, has_map):
    if has_map:
        use(np.zeros((30, 40), bool), 32)
    members = [body(at, radius=12) for at in block(9, 30, (300, 400))]
    anchor = em.create_formation(members, Echelon(step))
    em.move(anchor, (800, 400))
    assert endings([anchor], 12) == ["arrived"]
    run(1)
    assert is_still() and gaps(members).max() <= 4 + 1e-6


@pytest.mark.parametrize("stride", [20, 150])
def test_a_corridor_that_an_enemy_paces_is_left_for_another(stride):
    wall(10, 15, columns=slice(12, 22))
    enemy((520, 336), (520 + stride, 336))
    walker = body((200, 336), (900, 336))
    assert endings([walker], 20) == ["arrived"]


def test_an_enemy_that_paces_the_only_corridor_blocks_it():
    wall(10, columns=slice(12, 22))
    enemy((520, 336), (540, 336))
    assert endings([body((200, 336), (900, 336))], 40) == ["blocked"]


def test_two_teams_that_plug_a_door_all_give_up_or_get_through():
    wall(15)
    units = []
    for team, start, goal in (0, 300, 900), (1, 700, 100):
        for at in block(20, 26, (start, 496)):
            parts = em.Speed(100), em.Body(10, team=team), em.MoveTarget(goal, 496)
            units.append(esper.create_entity(em.Position(*at), *parts))
    assert set(endings(units, 60)) <= {"arrived", "blocked"}


@pytest.mark.parametrize("way", [(700, 800), (1100, 200)])
def test_prey_that_patrols_behind_a_sealed_wall_is_unreachable(way):
    wall()
    chaser = body((200, 400))
    esper.add_component(chaser, em.MoveTarget.following(enemy((700, 200), way, speed=60)))
    assert endings([chaser], 40) == ["unreachable"]


@pytest.mark.parametrize(("doors", "ending"), [((15, 25), "arrived"), ((15,), "blocked")])
def test_a_threat_in_a_door_is_gone_round_or_blocks_the_way(doors, ending):
    wall(*doors)
    walker = body((200, 496), (900, 496))
    esper.add_component(walker, em.Flee((496, 496), distance=120))
    assert endings([walker], 20 if ending == "arrived" else 40) == [ending]


def test_a_detour_ends_when_its_cause_goes():
    wall(2, 28)
    plug, walker = enemy((496, 80)), body((300, 80), (700, 80))
    before = record(3.5).path(walker)
    assert where(walker)[1] > 120
    esper.delete_entity(plug)
    after = record(8).path(walker)
    assert where(walker) == (700, 80) and length_of(before) + length_of(after) < 900


def test_a_long_queue_is_waited_in():
    wall(15)
    units = [body(at, (1000, 496), speed=30) for at in block(80, 24, (300, 496))]
    assert set(endings(units, 150)) == {"arrived"}


@pytest.mark.parametrize("chase", [False, True])
def test_attackers_stay_in_range_once_they_have_arrived(chase):
    prey = esper.create_entity(em.Position(0, 0), em.Body(30))
    units, arrived = [body(at) for at in block(30, 26, (-350, 0))], listen(em.ARRIVED)
    for unit in units:
        order = (
            em.MoveTarget.following(prey, radius=80) if chase else em.MoveTarget(0, 0, radius=80)
        )
        esper.add_component(unit, order)
    assert set(endings(units, 12)) == {"arrived"} and len(arrived) == 30
    run(3)
    assert np.hypot(*em.positions(units).T).max() <= 80 + 1e-6 and is_still()
