"""Shapes, and who gets which slot."""

import copy
import math
import pickle

import esper
import numpy as np
import pytest
from formation_support import formation_of, gaps, heavy, slot_of, slots, squad, teleport
from scipy.optimize import linear_sum_assignment
from support import facing, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = pytest.mark.usefixtures("movement_world")
SHAPES = [em.Ring(30), em.Line(10), em.Column(10), em.Wedge(10), em.Box(10), em.Box(10, 3)]


def scattered(count, width, seed=0):
    points = np.random.default_rng(seed).uniform(-width / 2, width / 2, (count, 2))
    return [spawn(at=point) for point in points]


def cost_and_least(members, barred=0):
    costs = ((em.positions(members)[:, None] - slots(members)) ** 2).sum(axis=2)
    return np.trace(costs), costs[linear_sum_assignment(costs + barred)].sum()


@pytest.mark.parametrize(
    ("shape", "behind_leader"),
    [
        (em.Ring(10), [(10, 0), (0, 10), (0, -10), (-10, 0)]),
        (em.Ring(10), [(10, 0)]),
        (em.Line(10), [(-10, 10), (-10, 0), (-10, -10)]),
        (em.Column(10), [(-10, 0), (-20, 0)]),
        (em.Wedge(10), [(-10, 0), (-20, 10), (-20, -10), (-30, 20)]),
        (em.Box(10), [(-10, 10), (-10, 0), (-10, -10), (-20, 5), (-20, -5)]),
        (em.Box(10, 2), [(-10, 5), (-10, -5), (-20, 0)]),
        (em.Custom([(3, 4), (5, 6), (7, 8)]), [(3, 4), (5, 6)]),
    ],
)
def test_where_the_slots_lie_round_a_leader(shape, behind_leader):
    members = [spawn() for _ in behind_leader]
    em.create_formation(members, shape, leader=spawn(heading=math.pi / 2), assign="order")
    assert slots(members) == pytest.approx(np.array([(-y, x) for x, y in behind_leader]))


@pytest.mark.parametrize("count", [1, 2, 7, 16])
@pytest.mark.parametrize("shape", SHAPES, ids=repr)
def test_shapes_are_centred_and_run_front_to_back_and_left_to_right(shape, count):
    offsets = shape.offsets(count)
    assert offsets.mean(axis=0) == pytest.approx((0, 0), abs=1e-9)
    rounded = [tuple(point) for point in offsets.round(6).tolist()]
    assert rounded == sorted(set(rounded), reverse=True) and len(rounded) == count


def test_the_first_facing():
    members = [spawn(at=(0, 10), heading=1), spawn(at=(0, -10), heading=2)]
    assert facing(em.create_formation(members)) == pytest.approx(math.pi / 2)
    assert facing(em.create_formation(members[::-1])) == pytest.approx(-math.pi / 2)
    assert facing(em.create_formation(members, em.Line(5))) == pytest.approx(1.5)
    assert facing(em.create_formation([spawn(heading=1.5), *members])) == pytest.approx(1.5)


def test_the_default_ring_has_room_for_the_bodies():
    members = [spawn(em.Body(15), at=(40 * place, 0)) for place in range(12)]
    em.create_formation(members)
    places = slots(members)
    assert np.sort(np.hypot(*(places - places[0]).T))[1] >= 30


def test_forming_up_makes_no_needless_swap():
    members = [spawn(at=(0, 0)), spawn(at=(10, 0))]
    em.create_formation(members, em.Custom([(19, 0), (9, 0)]), leader=spawn())
    run(1)
    assert em.positions(members) == pytest.approx(np.array([(9, 0), (19, 0)]))


@pytest.mark.parametrize("count", [2, 30, 60, heavy(400)])
@pytest.mark.parametrize("shape", SHAPES[:5], ids=repr)
def test_assignment_is_exact_up_to_400(shape, count):
    members = scattered(count, 300, seed=count)
    em.create_formation(members, shape)
    cost, least = cost_and_least(members)
    assert cost == pytest.approx(least, rel=1e-12)


@pytest.mark.parametrize("count", [9, heavy(100)])
@pytest.mark.parametrize("start", [em.Column(10), em.Box(10), em.Ring(30)], ids=repr)
def test_assignment_is_exact_where_many_choices_tie(start, count):
    members = [spawn(at=point) for point in start.offsets(count)]
    anchor = em.create_formation(members, em.Line(10), leader=spawn())
    cost, least = cost_and_least(members)
    assert cost == pytest.approx(least, rel=1e-12)
    assert sorted(formation_of(anchor).members) == members


@pytest.mark.heavy
@pytest.mark.parametrize("width", [280, 1000])
def test_a_large_assignment_is_near_the_least(width):
    members = scattered(800, width)
    em.create_formation(members, em.Box(10))
    cost, least = cost_and_least(members)
    assert cost <= 1.1 * least
    assert len({slot_of(member).current for member in members}) == 800


@pytest.mark.heavy
@pytest.mark.parametrize("stray", [(0, 0), (-1e6, 3e5)])
def test_one_far_slot_or_member_does_not_scramble_the_rest(stray):
    members = [*scattered(420, 300), spawn(at=stray)]
    em.create_formation(members, em.Custom([*em.Box(10).offsets(420), (1e9, 0)]), leader=spawn())
    near = np.abs(np.hstack([em.positions(members), slots(members)])).max(axis=1) < 1e3
    cost, least = cost_and_least(np.array(members)[near].tolist())
    assert cost <= 1.1 * least
    assert len({slot_of(member).current for member in members}) == 421


@pytest.mark.heavy
def test_a_far_member_takes_the_far_slot():
    members = [*scattered(420, 300), spawn(at=(1e6, 1e6))]
    em.create_formation(members, em.Custom([*em.Box(10).offsets(420), (1e6, 0)]), leader=spawn())
    assert slot_of(members[-1]).current == 420


def test_in_a_large_formation_members_in_their_slots_keep_them():
    anchor, members = squad(em.Box(10), 625)
    jitter = np.random.default_rng(1).uniform(-1, 1, (625, 2))
    for member, point in zip(members, em.positions(members) + jitter, strict=True):
        teleport(member, *point)
    teleport(members[0], -900, -900)
    formation_of(anchor).shape = em.Box(10)
    assert formation_of(anchor).members == members


@pytest.mark.parametrize(
    ("count", "width"), [(11, 0), (90, 0), (450, 0), (11, 200), heavy(90, 200), heavy(450, 200)]
)
def test_lower_ranks_stand_in_front(count, width):
    members, ranks = scattered(count, width), np.arange(count) % 3
    for member, rank in zip(members, ranks, strict=True):
        esper.add_component(member, em.Rank(int(rank)))
    em.create_formation(members, em.Box(10))
    ahead = slots(members)[:, 0]
    bands = [(ahead[ranks == rank].min(), ahead[ranks == rank].max()) for rank in range(3)]
    assert bands[0][0] >= bands[1][1] and bands[1][0] >= bands[2][1]
    if count <= 400:
        back, front = np.array(bands)[ranks].T[:, :, None]
        cost, least = cost_and_least(members, 1e9 * ((ahead < back) | (ahead > front)))
        assert cost == pytest.approx(least)


def test_writing_a_rank_re_forms():
    anchor, members = squad(em.Column(10), 3)
    esper.add_component(members[0], rank := em.Rank(1))
    assert formation_of(anchor).members[-1] == members[0]
    rank.value = -1
    assert formation_of(anchor).members[0] == members[0]


def test_a_given_index_is_kept_through_deaths_and_an_about_turn():
    anchor, members = squad(em.Line(20), 5)
    slot_of(members[0]).index = 4
    em.move(anchor, (-200, 0))
    esper.delete_entity(members[1])
    run(5)
    assert slot_of(members[0]).current == 4 and slot_of(members[2]).index is None
    assert where(members[0]) == pytest.approx((-200, 40))


def test_order_is_kept_as_members_come_and_go():
    a, b, c, d = scattered(4, 100)
    anchor = em.create_formation([c, a, b], em.Column(10), assign="order")
    esper.add_component(d, em.FormationSlot(anchor))
    esper.delete_entity(a)
    run(0.1)
    assert formation_of(anchor).members == [c, b, d]


def test_a_games_own_shape_re_forms_on_the_march_and_is_asked_only_on_a_change():
    class Echelon:
        calls = 0

        def offsets(self, count):
            self.calls += 1
            return [(-20 * place, 20 * place) for place in range(count)]

    anchor, members = squad(em.Line(20), 3)
    em.move(anchor, (2000, 0))
    run(1)
    formation_of(anchor).shape = shape = Echelon()
    run(0.1)
    calls, track = shape.calls, record(4, members)
    assert track.speeds.min() > 0 and shape.calls == calls
    offsets = em.positions(formation_of(anchor).members) - where(anchor)
    assert offsets == pytest.approx(np.array(shape.offsets(3)), abs=1e-6)


def test_an_army_that_turns_about_at_once_is_served_in_a_few_ticks():
    squads = [squad(em.Line(10), 4, at=(0, 100 * place)) for place in range(60)]
    em.move([anchor for anchor, _ in squads], [(-100, 100 * place) for place in range(60)])
    run(0.2)
    for anchor, members in squads:
        assert formation_of(anchor).members == members[::-1]
        assert gaps(members).max() < 1e-6


@pytest.mark.parametrize(
    "component",
    [
        em.Formation(em.Box(5, 2), elastic_range=1, assign="order", wait=False),
        em.Formation(em.Custom([(1, 2)])),
        em.FormationSlot(3, 1),
        em.Rank(2),
    ],
    ids=repr,
)
def test_components_behave_like_dataclasses(component):
    assert copy.copy(component) == pickle.loads(pickle.dumps(component)) == component
    assert eval(repr(component), vars(em)) == component
