"""Every order ends, promptly and for the true reason. Cells are 32, radii 10 and speeds 100."""

import math
import warnings

import esper
import numpy as np
import pytest
from crowds import block, body, is_still
from formation_support import gaps
from map_support import length_of, use
from support import DT, listen, spawn, where
from traffic.scenes import count_reversals
from wall_support import build

import ecs_movement as em
from ecs_movement.testing import record, run, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def endings(units, seconds, dt=DT):
    """Run until each order has ended, and return how: "arrived", or the reason."""
    ended = {}
    em.subscribe(em.ARRIVED, lambda event: ended.setdefault(event.entity, "arrived"))
    em.subscribe(em.FAILED, lambda event: ended.setdefault(event.entity, event.reason))
    for _ in range(round(seconds / dt)):
        esper.process(dt)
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


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("gap", "ending"), [(1.05, "arrived"), (0.99, "blocked")])
def test_a_gap_between_fixed_bodies_is_found_if_it_has_a_twentieth_to_spare(gap, ending, seed):
    turn, bearing = np.random.default_rng(seed).uniform(0, math.tau, 2)
    edge = math.asin(20 * gap / 70)
    for angle in turn + np.linspace(edge, math.tau - edge, 17):
        esper.create_entity(em.Position(70 * math.cos(angle), 70 * math.sin(angle)), em.Body(10))
    walker = body((200 * math.cos(bearing), 200 * math.sin(bearing)), (0, 0))
    assert endings([walker], 15) == [ending]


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


def test_a_pack_that_is_told_to_chase_what_it_stands_round_catches_it_or_gives_up():
    prey = esper.create_entity(em.Position(0, 0), em.Body(10))
    units = [body(at, (0, 0)) for at in block(30, 26, (-350, 0))]
    assert set(endings(units, 15)) == {"arrived"}
    for unit in units:
        esper.add_component(unit, em.MoveTarget.following(prey))
    assert set(endings(units, 60)) == {"arrived", "blocked"}


def test_a_chaser_that_must_see_its_prey_does_not_stop_against_a_screen():
    screen = [(-2, -60), (2, -60), (2, 60), (-2, 60)]
    esper.create_entity(em.Position(0, 0), em.Obstacle(screen))
    prey = esper.create_entity(em.Position(5, 0), em.Body(30))
    chaser = body((-100, 0))
    esper.add_component(chaser, em.MoveTarget.following(prey, radius=50, sight=True))
    assert endings([chaser], 10) == ["arrived"] and where(chaser)[0] > 0


def hold_when_done():
    for event in em.ARRIVED, em.FAILED:
        em.subscribe(event, lambda event: em.stop(event.entity, hold=True))


@pytest.mark.parametrize("rate", [20, 60])
def test_with_no_map_those_that_find_no_way_round_stay_where_they_gave_up(rate):
    esper.create_entity(em.Position(0, 0), em.Body(25))
    units = [body(at, radius=12) for at in block(30, 29, (-350, 0))]
    em.move(units, (0, 0), radius=60)
    hold_when_done()
    run(20, dt=1 / rate)
    assert not esper.get_component(em.MoveTarget)
    assert is_still() and np.hypot(*em.positions(units).T).max() < 250


def test_chasers_give_up_promptly_when_one_that_holds_stands_on_their_prey():
    prey = esper.create_entity(em.Position(0, 0))
    units = [body(at) for at in block(30, 26, (-350, 0))]
    for unit in units:
        esper.add_component(unit, em.MoveTarget.following(prey))
    hold_when_done()
    assert sorted(endings(units, 25)) == ["arrived"] + ["blocked"] * 29


@pytest.mark.parametrize("shape", [em.Box(26), em.Line(26), em.Column(26)], ids=repr)
@pytest.mark.parametrize("mover", ["linear", "seek", "turning"])
def test_a_formation_catches_a_patrol_that_walks_through_its_ranks(shape, mover):
    wall(5, 6, 15, 25)
    prey = enemy((700, 300), (700, 700), speed=40)
    anchor = em.create_formation([body(at, mover=mover) for at in block(9, 26, (250, 480))], shape)
    esper.add_component(anchor, em.MoveTarget.following(prey))
    assert endings([anchor], 45) == ["arrived"]
    assert math.dist(where(anchor), where(prey)) < 200


@pytest.mark.parametrize("seed", range(3))
def test_members_that_turn_too_widely_to_dock_side_by_side_come_to_rest(seed):
    starts = block(16, 15, (0, 0)) + np.random.default_rng(seed).uniform(-1, 1, (16, 2))
    members = [body(at, radius=6, mover="seek", speed=180) for at in starts]
    anchor = em.create_formation(members, em.Box(15.6))
    em.move(anchor, (300, 200))
    em.move([body((0, 400 + 20 * n), radius=6, mover="turning") for n in range(3)], (300, 200))
    assert endings([anchor], 30) == ["arrived"]
    run(30)
    assert is_still() and np.hypot(*(em.positions(members) - (300, 200)).T).max() < 130


def test_members_that_are_walled_off_wait_quietly_until_a_door_opens():
    grid = wall()
    members = [body(at) for at in [*block(9, 26, (600, 480)), *block(7, 26, (300, 480))]]
    anchor = em.create_formation(members, em.Box(26))
    esper.component_for_entity(anchor, em.Position).x = 600
    em.move(anchor, (700, 480))
    run(45)
    assert is_still()
    grid.set_blocked(slice(14, 17), 15, False)
    run(15)
    assert gaps(members).max() <= 4 + 1e-6


@pytest.mark.parametrize("apart", [0, 13, 60])
def test_two_formations_that_are_sent_to_the_same_ground_come_to_rest(apart):
    anchors = []
    for start, y in ((0, 0), 0), ((-150, 250), apart):
        anchors.append(em.create_formation([body(at) for at in block(16, 26, start)], em.Box(26)))
        em.move(anchors[-1], (400, y), heading=0)
    failed = listen(em.FAILED)
    assert endings(anchors, 25) == ["arrived"] * 2
    run(3)
    assert not failed and is_still()
    assert np.hypot(*(em.positions(em.units(having=em.Body)) - (400, apart / 2)).T).max() < 160


def test_four_formations_that_each_wait_for_the_next_all_arrive():
    anchors = []
    for x, y in (1, 0), (0, 1), (-1, 0), (0, -1):
        way, right = np.array([x, y]), np.array([y, -x])
        members = [body(at) for at in block(9, 26, 45 * right - 250 * way)]
        anchors.append(em.create_formation(members, em.Box(26)))
        em.move(anchors[-1], 45 * right + 400 * way)
    assert endings(anchors, 25) == ["arrived"] * 4


@pytest.mark.parametrize("rate", [20, 60])
@pytest.mark.parametrize("start", [215, 240, 300])
def test_a_unit_keeps_to_the_one_nook_from_which_a_hidden_goal_is_in_range(rate, start):
    blocked = np.zeros((12, 12), bool)
    blocked[4, 4:6] = blocked[3, 4] = blocked[3, 6] = True
    use(blocked, 32)
    unit = body((start, 136), radius=6)
    em.move(unit, (171, 122), radius=31.6)
    assert run_until(em.ARRIVED, unit, dt=1 / rate) < (start - 200) / 100 + 0.1


def test_a_unit_that_is_turned_back_again_and_again_gives_up():
    """Each of two doors shuts as it sets off for it, which costs it nothing but the ground."""
    blocked = np.zeros((30, 9), bool)
    blocked[:, 4] = True
    grid, failed = use(blocked, 32), listen(em.FAILED)
    body((50, 250), (250, 250))
    for turn in range(200):
        grid.set_blocked(2, 4, turn % 2 == 1)
        grid.set_blocked(27, 4, turn % 2 == 0)
        run(0.4, dt=0.1)
    assert [each.reason for each in failed] == ["blocked"]


@pytest.mark.parametrize("leaving", ["walks", "dies"])
def test_a_member_returns_to_its_slot_once_the_body_on_it_has_gone(leaving):
    members = [body(at) for at in block(9, 26)]
    anchor, stranger = em.create_formation(members, em.Box(26)), body((326, 26))
    em.stop(stranger, hold=True)
    em.move(anchor, (300, 0))
    assert endings([anchor], 20) == ["arrived"]
    run(5)
    assert is_still() and gaps(members).max() > 15
    em.move(stranger, (500, 200)) if leaving == "walks" else esper.delete_entity(stranger)
    run(5)
    assert is_still() and gaps(members).max() <= 4 + 1e-6


@pytest.mark.parametrize("mover", ["linear", "seek"])
@pytest.mark.parametrize("seed", range(2))
def test_squads_whose_leaders_are_sent_to_one_point_come_to_rest(seed, mover):
    leaders, random = [], np.random.default_rng(seed)
    for y, shape in (-220, None), (0, em.Wedge(30)), (220, None):
        points = block(10, 26, (0, y)) + random.uniform(-2, 2, (10, 2))
        leader, *members = (body(at, mover=mover) for at in points)
        leaders.append(em.create_formation(members, shape, leader=leader))
    em.move(leaders, (600, 0))
    assert endings(leaders, 60) == ["arrived"] * 3
    run(30)
    assert is_still()


@pytest.mark.parametrize("nested", [False, True])
def test_a_formation_fails_if_none_of_its_members_gets_through(nested):
    wall(15)
    enemy((496, 496))
    anchor = em.create_formation([body(at) for at in block(6, 26, (200, 496))], em.Box(30))
    if nested:
        anchor = em.create_formation([anchor])
    em.move(anchor, (850, 496))
    assert endings([anchor], 60) == ["blocked"]


def test_a_column_that_is_longer_than_the_end_of_its_lane_allows_halts_in_file():
    blocked = np.ones((5, 30), bool)
    blocked[2] = False
    use(blocked, 32)
    members, failed = [body((30 + 24 * n, 80)) for n in range(14)], listen(em.FAILED)
    em.move(anchor := em.create_formation(members, em.Column(30)), (930, 80))
    assert endings([anchor], 15) == ["arrived"] and not failed


@pytest.mark.parametrize("seed", [0, 1, 2, 7])
@pytest.mark.parametrize(("count", "stay"), [(12, False), (12, True), (40, True)])
def test_attackers_of_a_building_come_to_rest_in_range_of_its_outline(count, stay, seed):
    building = esper.create_entity(em.Position(0, 0), em.Obstacle.rectangle(140, 60))
    points = block(count, 26, (-300, 40)) + np.random.default_rng(seed).uniform(-2, 2, (count, 2))
    units = [body(at) for at in points]
    for each in units:
        esper.add_component(each, em.MoveTarget.following(building, radius=15, stay=stay))
    run(40)
    gaps = np.hypot(*np.maximum(abs(em.positions(units)) - (70, 30), 0).T)
    assert is_still() and (gaps <= 15.01).sum() >= min(count, 18)


def test_a_queue_behind_an_enemy_in_a_lane_stands_quietly():
    wall(15, columns=slice(15, 19))
    enemy((540, 496))
    members = [body(at, radius=9) for at in block(12, 24, (200, 496))]
    em.move(em.create_formation(members, em.Box(27)), (900, 496))
    moves = np.diff(record(25, members, dt=1 / 144).positions, axis=0) * 144 / 100
    assert count_reversals(moves) < 2 * 12 * 25


def test_a_leader_drives_small_vehicles_out_of_a_dead_end_before_it():
    blocked = np.ones((40, 60), bool)
    blocked[20, :-1] = blocked[:, :25] = False
    use(blocked, 15)
    leader, *members = (
        spawn(em.Body(6), em.TurnRadius(15), at=(870 - 15 * n, 307.5), acceleration=200)
        for n in range(11)
    )
    em.move(em.create_formation(members, em.Column(18), leader=leader), (150, 307.5))
    assert endings([leader], 30) == ["arrived"]


def pets_of(hero, count, at):
    escort = em.MoveTarget.following(hero, radius=36, stay=True)
    return [spawn(em.Body(9), escort, at=point, speed=72) for point in block(count, 23, at)]


def test_pets_rest_by_their_hero_in_a_dead_end_and_let_it_out_again():
    for size, at in ((126, 340), (333, 190)), ((126, 340), (333, -190)), ((18, 160), (405, 0)):
        build(em.Obstacle.rectangle(*size), at)
    hero = body((72, 0), (378, 0), radius=9, speed=72)
    pets_of(hero, 6, (0, 0))
    run(25)
    assert is_still()
    em.move(hero, (0, 0))
    assert endings([hero], 8) == ["arrived"]


def test_pets_wait_behind_a_player_that_stops_in_a_door():
    for y in -458, 458:
        build(em.Obstacle.rectangle(18, 884), (279, y))
    pets = pets_of(spawn(em.Body(9, avoid=False), at=(280, 0)), 8, (200, 0))
    assert np.hypot(*(record(25, pets).positions - (280, 0)).T).max() < 120
    assert is_still()


@pytest.mark.parametrize("mover", ["linear", "seek"])
@pytest.mark.parametrize("buildings", [[(5, 8)], [(70, 0), (-30, 20)]], ids=["on it", "one by one"])
def test_a_formation_makes_room_for_a_building_and_comes_to_rest(buildings, mover):
    members = [body(at, radius=9, mover=mover) for at in block(16, 27)]
    em.create_formation(members, em.Box(27))
    for at in buildings:
        build(em.Obstacle.rectangle(72, 72), at)
        run(25)
    assert is_still() and max(gaps(members)) < 30


def test_members_that_a_gate_cuts_off_stand_once_they_have_failed():
    grid, failed = wall(15), listen(em.FAILED)
    members = [body(at) for at in block(12, 26, (300, 496))]
    em.move(em.create_formation(members, em.Box(27)), (800, 496))
    while (em.positions(members)[:, 0] > 530).sum() < 4:
        run(0.1)
    grid.set_blocked(15, 15, True)
    run(15)
    assert is_still() and len(failed) == (em.positions(members)[:, 0] < 480).sum() > 4
    grid.set_blocked(15, 15, False)
    run(25)
    assert max(gaps(members)) <= 4


def test_a_formation_does_not_wait_behind_one_whose_anchor_has_no_position():
    ahead, behind = (em.create_formation([body((x, 0))]) for x in (100, 0))
    em.move([ahead, behind], [(900, 0), (600, 0)])
    run(0.2)
    esper.remove_component(ahead, em.Position)
    with warnings.catch_warnings(action="ignore", category=em.MovementWarning):
        assert endings([behind], 15) == ["arrived"]


@pytest.mark.parametrize("seed", [23, 28, 41, 52, 55, 59, 87, 412, 628, 885])
def test_two_that_are_locked_across_a_bend_get_free_with_a_queue_behind_them(seed):
    """One is in the outer corner. The other is pressed between it and the inner one."""
    random, blocked = np.random.default_rng(seed), np.ones((14, 12), bool)
    blocked[:, :4] = blocked[1, 4:7] = blocked[1:13, 6] = False
    use(blocked, 32)
    outer = random.uniform(0.27, 0.36)
    inner = (1.4142 * (1 - outer) - outer) / 2 * random.uniform(1.0, 1.1)  # Too wide for the gap.
    first, corner = np.array([7 - outer, 1 + outer]), np.array([6.0, 2.0])
    apart, reach = np.linalg.norm(first - corner), (outer + inner) * random.uniform(0.96, 1)
    along = min((inner**2 - reach**2 + apart**2) / (2 * apart), inner)
    way = (first - corner) / apart
    second = corner + along * way + np.sqrt(inner**2 - along**2) * np.array([-way[1], way[0]])
    bodies = [(first, outer, -0.9), (second, inner, -2.2)]
    for place in range(4):
        radius = random.uniform(0.22 if place else 0.38, 0.45)
        x, ((last_x, last_y), last, _) = 6.5 + (-1) ** place * (0.499 - radius), bodies[-1]
        y = last_y + np.sqrt(max((radius + last) ** 2 - (x - last_x) ** 2, 0.1))
        bodies.append((np.array([x, y]), radius, -1.57))
    limit = [em.TurnRadius(20), em.TurnRate(3), em.TurnRadius(32)][seed % 3]
    goals, units = [(48, 40 + 50 * place) for place in range(6)], []
    for (at, radius, angle), goal in zip(bodies, goals, strict=True):
        parts = em.Position(*at * 32), em.Heading(angle), em.Speed(150), em.Body(radius * 32)
        units.append(esper.create_entity(*parts, limit, em.MoveTarget(*goal)))
    assert endings(units, 15, 1 / [30, 60, 144][seed // 3 % 3]) == ["arrived"] * 6
