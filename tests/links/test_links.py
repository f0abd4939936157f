"""Doors, stairs and teleporters. Unless stated: cells of 20, radius 8, speed 100."""

import io
import math

import esper
import numpy as np
import pytest
from formation_support import gaps, nearest_pair, squad
from map_support import clearance, divided, travel, use
from save_support import saved
from support import DT, MOVERS, jittered, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import fresh_world, run, run_until

pytestmark = pytest.mark.usefixtures("movement_world")

NEAR, FAR = (150, 300), (260, 100)  # To each side of the wall of `divided`.


def link(at=NEAR, to=FAR, **options):
    return esper.create_entity(em.Position(*at), em.Link(to, **options))


def walker(at=(50, 300), to=(350, 100), body=None, **options):
    return spawn(body or em.Body(8), em.MoveTarget(*to), at=at, **options)


@pytest.mark.parametrize("duration", [0, 1.5])
def test_a_unit_walks_to_a_door_and_on_from_its_other_side(duration):
    divided()
    door, unit, crossed = link(duration=duration), walker(), listen(em.CROSSED)
    assert em.planned_path(unit).tolist() == [[50, 300], [*NEAR], [*FAR], [350, 100]]
    for _ in range(int(1.9 + duration)):
        left = em.eta(unit)
        run(1)
        assert em.eta(unit) == pytest.approx(left - 1, abs=0.05)
    path, ending = travel(unit)
    assert ending == "arrived"
    assert len(path) * DT + int(1.9 + duration) == pytest.approx(1.9 + duration, abs=0.06)
    assert [(each.entity, each.link) for each in crossed] == [(unit, door)]
    assert (crossed[0].order.x, crossed[0].order.y) == (350, 100)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("options", [{}, {"acceleration": 80, "braking": 80}])
@pytest.mark.parametrize("duration", [0, 1])
def test_every_mover_gets_through_and_back(mover, options, duration):
    grid, _, crossed = divided(), link(duration=duration), listen(em.CROSSED)
    unit = walker((60, 200), mover=mover, **options)
    path, ending = travel(unit, 15)
    em.move(unit, (50, 60))
    assert (ending, travel(unit, 25)[1], len(crossed)) == ("arrived", "arrived", 2)
    assert clearance(grid, path).min() > 8 - 1e-6


@pytest.mark.parametrize("has_map", [True, False])
@pytest.mark.parametrize(("duration", "speed", "taken"), [(2, 100, 1), (9, 100, 0), (9, 50, 1)])
def test_with_the_goal_in_sight_it_is_taken_only_if_quicker(has_map, duration, speed, taken):
    if has_map:
        use(np.zeros((20, 50), bool))
    link((100, 130), (850, 130), duration=duration)
    unit, crossed = walker((100, 100), (900, 130), speed=speed), listen(em.CROSSED)
    seconds = 80 / speed + duration if taken else math.hypot(800, 30) / speed
    assert em.eta(unit) == pytest.approx(seconds, abs=0.06)
    assert run_until(em.ARRIVED, unit) == pytest.approx(seconds, abs=0.06)
    assert len(crossed) == taken


def test_a_unit_in_a_link_is_in_no_contact():
    divided()
    link(duration=10)
    units = [walker(), walker((50, 260))]
    run(3)
    assert math.dist(*em.positions(units)) < 16 and not len(em.contacts())


def test_one_way_and_masks_hold_for_units_and_queries_alike():
    divided()
    link(one_way=True, mask=0b110)
    for layer, start, goal, passes in [
        (2, (50, 300), (350, 100), True),
        (5, (50, 260), (350, 140), True),
        (1, (50, 220), (350, 180), False),
        (2, (350, 300), (50, 100), False),
    ]:
        body = em.Body(8, layer=layer)
        assert em.reachable(start, goal, body=body)[0] == passes
        assert (em.find_path(start, goal, body=body) is not None) == passes
        assert np.isfinite(em.path_lengths(start, goal, body=body)[0]) == passes
        assert travel(walker(start, goal, body))[1] == ("arrived" if passes else "unreachable")


def test_driven_flying_and_bodiless_units_pass_it_by():
    divided()
    link()
    spawn(em.Body(8), em.Drive(100, 0), at=(50, 300))
    walker((50, 300), body=em.Body(8, flying=True))
    spawn(em.MoveTarget(350, 100), at=NEAR)
    crossed = listen(em.CROSSED)
    run(4)
    assert not crossed


def test_a_door_in_the_middle_of_a_wall_tile_works_but_a_buried_one_does_not():
    grid = divided(40)
    grid.set_blocked(slice(None), slice(20, 30))
    door = link((410, 300), (590, 100))
    path, ending = travel(walker((50, 300), (750, 100)))
    assert ending == "arrived" and clearance(grid, path).min() > 8 - 1e-6
    esper.component_for_entity(door, em.Link).to = (500, 100)
    assert not em.reachable((50, 300), (750, 100), body=em.Body(8))[0]


@pytest.mark.parametrize("outside", [-90, 290])
def test_a_door_right_on_a_thin_wall_opens_on_either_side(outside):
    outline = em.Obstacle.line([(0, 0), (200, 0), (200, 200), (0, 200), (0, 0)])
    for x in (0, 900):
        esper.create_entity(em.Position(x, 0), outline)
    link((0 if outside < 0 else 200, 100), (1000, 0))
    for start in (outside, 100), (100, 100):
        assert em.path_lengths(start, (1000, 100), body=em.Body(8))[0] < 200
    assert travel(walker((outside, 100), (1000, 100)), 2.5)[1] == "arrived"


@pytest.mark.parametrize("change", ["delete", "mask", "move", "wall"])
@pytest.mark.parametrize("seconds", [0.5, 1.5])  # On the way to it; inside it.
def test_a_unit_finds_another_way_when_its_link_goes(change, seconds):
    grid, door, other = divided(), link(duration=1), link((30, 30), (370, 370), duration=1)
    unit, crossed = walker(), listen(em.CROSSED)
    run(seconds)
    if change == "delete":
        esper.delete_entity(door)
    elif change == "mask":
        esper.component_for_entity(door, em.Link).mask = 2
    elif change == "move":
        esper.component_for_entity(door, em.Position).x = 350
    else:
        grid.set_blocked(slice(2, 8), slice(11, 16))
    assert travel(unit)[1] == "arrived"
    assert [each.link for each in crossed] == [other]


def test_a_new_link_is_taken_by_those_under_way():
    divided(doors=[19])
    unit = walker((50, 100))
    run(0.3)
    link((50, 160), (350, 140))
    assert run_until(em.ARRIVED, unit) < 1


def test_a_unit_that_is_called_back_from_inside_is_solid_again():
    divided()
    link(duration=5)
    unit, crossed = walker(), listen(em.CROSSED)
    run(2)
    em.stop(unit, hold=True)
    passer = walker((150, 380), (150, 220))
    path, ending = travel(passer)
    assert ending == "arrived" and np.hypot(*(path - where(unit)).T).min() > 15
    assert not crossed


def test_a_pet_follows_through_doors_and_a_route_goes_through_them():
    divided()
    link()
    hero = spawn(em.Body(8), em.Route([(350, 300), (50, 50), (350, 50)]), at=(90, 300))
    pet = spawn(em.Body(6), em.MoveTarget.following(hero, radius=30, stay=True), at=(40, 300))
    crossed = listen(em.CROSSED)
    run_until(em.ARRIVED, hero)
    run(3)
    assert sum(each.entity == hero for each in crossed) == 3
    assert math.dist(where(hero), where(pet)) <= 30.001


def test_a_crossing_is_a_jump_for_zones():
    divided()
    link()
    between = esper.create_entity(em.Position(205, 200), em.Zone.circle(40))
    porch = esper.create_entity(em.Position(*FAR), em.Zone.circle(10))
    entered = listen(em.ENTERED)
    travel(walker())
    assert [each.zone for each in entered] == [porch] != [between]


@pytest.mark.heavy
@pytest.mark.parametrize("duration", [0, 2])
@pytest.mark.parametrize("both_ways", [False, True])
def test_a_crowd_passes_without_piling_up(duration, both_ways):
    divided(50)
    link((400, 500), (600, 500), duration=duration)
    places = [jittered((100 + 22 * (n // 10), 400 + 22 * (n % 10)), n) for n in range(60)]
    units = [walker(at, (850, 700)) for at in places]
    if both_ways:
        units += [walker((1000 - x, y), (150, 700)) for x, y in places]
    arrived, crossed, nearest = listen(em.ARRIVED), listen(em.CROSSED), math.inf
    for _ in range(45 * 60):
        esper.process(DT)
        for unit in em.events(em.CROSSED):
            others = em.positions([each for each in units if each != unit])
            if not (duration and both_ways):  # Those inside stand at the end, and take no room.
                nearest = min(nearest, np.hypot(*(others - where(unit)).T).min())
        if len(arrived) == len(units):
            break
    assert len(arrived) == len(crossed) == len(units)
    assert nearest > 15.9 and nearest_pair(em.positions(units)[None]) > 14.5


def test_a_body_that_stands_on_the_far_end_does_not_shut_it():
    divided()
    link()
    spawn(em.Body(30, weight=math.inf), at=FAR)
    assert travel(walker(), 4)[1] == "arrived"


@pytest.mark.heavy
@pytest.mark.parametrize("duration", [0, 1])
@pytest.mark.parametrize("has_leader", [False, True])
def test_a_formation_goes_through_and_forms_up_again(duration, has_leader):
    divided(50)
    link((480, 500), (540, 300), duration=duration)
    options = {"leader": spawn(em.Body(8), at=(250, 500))} if has_leader else {}
    shape = em.Wedge(26) if has_leader else em.Box(26, columns=4)
    anchor, members = squad(shape, 12, at=(250, 500), body=8, options=options)
    em.move(anchor, (850, 300))
    failed, crossed = listen(em.FAILED), listen(em.CROSSED)
    assert run_until(em.ARRIVED, anchor) < 16
    assert not failed and gaps(members).max() < 5
    assert sorted(each.entity for each in crossed) == sorted([anchor, *members])


def test_a_formation_takes_only_a_link_that_all_its_members_may():
    divided(30)
    link((200, 300), (400, 300), mask=2)
    everyone = link((200, 100), (400, 100), mask=3)
    members = [spawn(em.Body(8, layer=1 + n), at=(100, 300 + 30 * n)) for n in range(2)]
    anchor, crossed = em.create_formation(members, em.Column(30)), listen(em.CROSSED)
    em.move(anchor, (500, 300))
    run_until(em.ARRIVED, anchor)
    assert [each.link for each in crossed if each.entity == anchor] == [everyone]


@pytest.mark.heavy
def test_a_game_saved_at_any_moment_goes_on_the_same():
    def play(saves):
        with fresh_world():
            divided(30)
            doors = [
                link((200, 300), (400, 300), duration=0.5),
                link((200, 80), (400, 500), mask=2),
            ]
            for n in range(8):
                walker((100, 200 + 20 * n), (500, 400), em.Body(8, layer=1 + n % 2))
            hashes, crossings = [], 0
            for tick in range(260):
                if tick == 99:
                    esper.component_for_entity(doors[0], em.Link).to = (400, 250)
                if saves and tick % 9 == 0:
                    em.remaining(em.within((0, 0), math.inf))
                    data = saved()
                    esper.clear_database()
                    em.load(io.BytesIO(data), keep_ids=True)
                esper.process(DT)
                hashes.append(em.state_hash())
                crossings += len(em.events(em.CROSSED))
            assert crossings == 8
            return hashes

    assert play(saves=True) == play(saves=False)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("to", (1, math.nan), ValueError),
        ("to", 7, TypeError),
        ("duration", -1, ValueError),
        ("duration", math.inf, ValueError),
        ("one_way", "yes", TypeError),
        ("mask", 1.5, TypeError),
    ],
)
def test_bad_values_are_refused(name, value, error):
    door = em.Link((1, 2))
    with pytest.raises(error, match=f"Link.{name}"):
        em.Link(**{"to": (1, 2), name: value})
    with pytest.raises(error, match=f"Link.{name}"):
        setattr(door, name, value)
    assert door == em.Link((1, 2))


@pytest.mark.parametrize("seconds", [0, 0.5, 1.5])
def test_a_game_saved_as_its_last_link_goes_is_the_same_as_its_twin(seconds):
    divided()
    door = link(duration=2, mask=2)
    walker(body=em.Body(8, layer=2))
    run(seconds)
    em.state_hash()
    esper.delete_entity(door)
    data = saved()
    run(1)
    expected = em.state_hash()
    with fresh_world():
        em.load(io.BytesIO(data))
        run(1)
        assert em.state_hash() == expected


@pytest.mark.heavy
@pytest.mark.parametrize("x", [90, 120])
def test_a_way_round_bodies_leads_back_to_the_link(x):
    divided()
    link()
    for y in range(260, 360, 20):
        esper.create_entity(em.Position(x, y), em.Body(10))
    assert travel(walker(), 8)[1] == "arrived"


@pytest.mark.parametrize("has_map", [True, False])
def test_a_vehicle_does_not_lap_a_link_that_saves_less_than_its_turn(has_map):
    if has_map:
        use(np.zeros((80, 80), bool), origin=(-800, -800))
    link((0, 0), (64, 0), one_way=True)
    parts = em.Body(40), em.TurnRadius(200), em.MoveTarget(169, 292)
    unit, crossed = spawn(*parts, at=(20, -4), heading=math.pi, minimum=50), listen(em.CROSSED)
    run_until(em.ARRIVED, unit, timeout=30)
    assert len(crossed) < 2
