"""A quick part of the traffic suite in `benchmarks`, whose judge owes nothing to the library."""

import numpy as np
import pytest
from traffic.games import Game

pytestmark = pytest.mark.heavy

# The seed chooses the mover and the kind of level. These give each situation all three movers.
GAMES = [
    *[("opposing", seed) for seed in (0, 4, 8, 9)],
    *[("through_idle", seed) for seed in (2, 3, 7)],
    ("through_idle", 320610),  # Idle bodies of mixed sizes are driven round the bend of a lane.
    *[("through_idle", seed) for seed in (700184, 701468, 702295, 703928)],  # They wedge there.
    *[("through_idle", seed) for seed in (600752, 601820, 805076)],  # One is in its outer corner.
    *[("scattered", seed) for seed in (1, 5, 6)],
    ("scattered", 120127),  # Two that go the same way wedge in the bend of a lane.
    *[("scattered", seed) for seed in (2200100, 2400008)],  # Two lock across a bend.
    ("scattered", 1000027),  # Tanks come to wait across a lane.
    ("formation", 1700012),  # Stragglers are far behind, round several bends.
    ("formation", 1000016),  # One backs out of a bend, and those behind it must too.
    ("scattered", 900119),  # A vehicle backs up by a corner that it takes in a lane.
    *[("formation", seed) for seed in (0, 7, 11)],
    ("formation", 70004),  # A member ends with its nose to a wall.
    ("formation", 70045),  # A slot comes to rest just round a corner.
    ("formation", 80029),  # It stops in files that have bunched up in a door.
    ("formation", 130145),  # A slot comes to rest touching a wall.
    ("formation", 310049),  # Vehicles take long to dock among trees.
    ("formation", 500077),  # Tanks whose slots have moved out of a wall need room to turn.
    ("formation", 500203),  # Tanks halt in files, and need room to turn.
    ("formation", 700157),  # It re-forms while most of its vehicles still queue among trees.
    ("formation", 1100066),  # A vehicle's roll up to its slot would end in a wall.
    ("opposing", 100157),  # A vehicle loses sight of its aim, half way along a long leg.
    ("opposing", 400022),  # Vehicles come to wait across a lane.
    ("opposing", 2100065),  # Two that are wedged both claim the turn.
    ("one_point", 0),
    ("one_point", 100021),  # A door is narrow for the large bodies, but not for the small.
    ("one_point", 100098),  # Two wedge in a bend, while the back of the queue mills about.
    *[("village", seed) for seed in (0, 4, 8)],
    ("village", 800005),  # A pack spreads into a sharp nook.
    ("village", 800109),  # One is pushed into a gap that it only just fits.
]


@pytest.mark.parametrize(("situation", "seed"), GAMES)
def test_every_order_ends_in_a_true_arrival(situation, seed):
    game = Game(situation, seed)
    outcome = game.play()
    assert outcome.orders >= 10
    assert outcome.failed == outcome.unfinished == outcome.false_arrivals == []
    assert outcome.broken_limits == outcome.in_walls == 0
    assert outcome.flips < 0.05 * outcome.unit_seconds
    if game.rate >= 30:
        assert np.median(outcome.overlaps) < 0.05 and max(outcome.overlaps) < 0.2


@pytest.mark.parametrize("situation", ["enemies", "patrols", "leaders", "threat", "costly_ground"])
@pytest.mark.parametrize("seed", [2, 3, 7])
def test_every_order_ends_whatever_is_in_its_way(situation, seed):
    outcome = Game(situation, seed).play()
    assert outcome.orders and outcome.faults == 0 and outcome.seconds < 180


def test_bodies_that_come_round_a_queue_do_not_wedge_its_door():
    outcome = Game("one_point", 800041).play()
    assert outcome.faults == 0 and outcome.seconds < 200


def test_a_member_that_goes_round_its_leader_is_not_swapped_back():
    assert Game("leaders", 1000070).play().faults == 0


def test_bodies_that_shy_from_a_threat_to_both_walls_of_a_lane_do_not_overlap():
    assert np.percentile(Game("threat", 400218).play().overlaps, 95) < 0.1


def test_the_judge_sees_a_body_in_a_villages_wall_and_one_that_jumps_a_fence():
    level = Game("village", 0).level
    assert level.count_in_walls(np.array([level.centres] * 2), np.array(0.45)) == 0
    fence = next(each.core for each in level.village.pieces if len(each.obstacle.points) == 3)
    start, end = np.array(fence.coords[:2]) / 32
    middle, aside = (start + end) / 2, (end - start)[::-1] * (0.1, -0.1)
    assert level.count_in_walls(np.array([[middle + aside]] * 2), np.array([1.0])) >= 2
    assert level.count_in_walls(np.array([[middle + aside], [middle - aside]]), np.array([0.01]))


@pytest.mark.parametrize("seed", [900197, 1000022, 1000193, 1000535, 1100120, 1100153])
def test_vehicles_and_their_leader_come_to_rest_without_circling_or_standing_off(seed):
    game = Game("leaders", seed)
    outcome = game.play()
    assert game.mover == "turning" and outcome.faults == 0
    assert outcome.seconds < 2 * game.lone_seconds() + 10


def test_a_body_that_is_pushed_along_a_wall_in_a_long_tick_keeps_within_its_speed():
    assert Game("enemies", 900072).play().broken_limits == 0
