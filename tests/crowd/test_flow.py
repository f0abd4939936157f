"""How promptly and smoothly crowds get through the small scenes in `benchmarks`."""

import esper
import numpy as np
import pytest
from crowds import block, body
from map_support import use
from scipy.stats import spearmanr
from support import listen
from traffic.scenes import count_reversals, play

import ecs_movement as em
from ecs_movement.testing import fresh_world, record

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    ("scene", "seconds", "stops", "reversals"),
    [
        ("corner", 16.5, 1, 0.05),
        ("hairpin", 15, 3, 0.1),
        ("crossing", 13, 0.5, 0.05),
        ("door", 21, 8, 0.2),
        ("two_doors", 15.5, 8, 0.3),
        ("two_way_door", 19, 20, 0.6),
        ("counterflow", 19, 12, 0.3),
        ("formation_door", 7.5, 3, 0.2),
        ("merging_formations", 20, 8, 0.2),
        ("about_turn", 8, 1, 0.05),
        ("surround", 8, 8, 0.6),
        ("soft_corner", 13, 2, 0.05),
    ],
)
def test_a_scene_is_prompt_and_smooth(scene, seconds, stops, reversals):
    seeds = 12 if scene == "door" else 2  # Its stops vary by more than the bound leaves.
    runs = [play(scene, seed, limit=30) for seed in range(seeds)]
    means = np.mean([(run.seconds, run.stops, run.reversals) for run in runs], axis=0)
    assert (means <= (seconds, stops, reversals)).all()
    assert runs[0].overlap < 0.1


def test_slow_bodies_form_no_arch_across_a_door():
    """Their times are those of the usual speed, in proportion."""
    assert max(play("door", seed, speed=50).seconds for seed in range(2)) <= 2 * 21


def test_fast_bodies_queue_nearly_as_closely_and_overlap_no_more():
    runs = [play("door", seed, speed=300) for seed in range(3)]
    assert np.mean([run.seconds for run in runs]) < 1.3 * 21 / 3
    assert max(run.overlap for run in runs) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_wall_puts_no_body_back_into_its_neighbour_in_a_long_tick(seed):
    assert play("hairpin", seed, rate=20).overlap < 0.08


def test_nobody_cuts_across_a_pack_that_goes_round_the_end_of_a_wall():
    """The wall ends at (800, 500). The ranks that start furthest from it pass it furthest off."""
    trail = play("hairpin").trail
    level = (trail[..., 1] > 500).argmax(axis=0)
    across = trail[level, np.arange(trail.shape[1]), 0]
    assert spearmanr(-trail[0, :, 1], across).statistic > 0.85


def test_nobody_turns_back_in_the_door_that_it_left_the_queue_for():
    for seed in range(3):
        x, y = play("two_doors", seed).trail.T
        lost = np.maximum.accumulate(x, axis=1) - x
        assert lost[(y > 700) & (x + lost > 795) & (x < 900)].max() < 2


def test_a_pack_keeps_its_files_round_a_corner():
    trail = play("corner").trail
    turned = (trail[..., 1] > 300).argmax(axis=0)
    across = trail[turned, np.arange(trail.shape[1]), 0]
    assert spearmanr(-trail[0, :, 1], across).statistic > 0.8 and np.ptp(across) > 70


def test_nobody_in_a_formation_walks_back_from_a_door():
    ahead = play("formation_door").trail[..., 0]
    assert (np.maximum.accumulate(ahead) - ahead).max() < 5


@pytest.mark.usefixtures("movement_world")
@pytest.mark.parametrize("width", [2, 3])
def test_a_formation_keeps_its_order_round_a_bend_and_opens_out(width):
    blocked = np.zeros((50, 50), bool)
    blocked[:30, 14:] = blocked[22:30] = True
    blocked[10 : 10 + width, 14:26] = blocked[10:30, 26 - width : 26] = False
    use(blocked, 32)
    starts = block(25, 30, (250, 350))
    members = [body(at, radius=12) for at in starts]
    anchor = em.create_formation(members, em.Box(30))
    em.move(anchor, (800, 1400))
    trail = record(30, members).positions
    assert not esper.has_component(anchor, em.MoveTarget)
    entered, left = (trail[..., 0] > 500).argmax(axis=0), (trail[..., 1] > 900).argmax(axis=0)
    assert spearmanr(entered, left).statistic > 0.9
    assert np.hypot(*(trail[-1] - (800, 1400)).T).max() < 60 * 2**0.5 + 4.1


def lane(length):
    """Cells are 32. The lane is one cell wide, from x = 640 at y = 496."""
    blocked = np.zeros((30, 50), bool)
    blocked[:, 20 : 20 + length] = True
    blocked[15] = False
    use(blocked, 32)


def trail_until_done(units, rate, limit=120):
    trail, failed = [em.positions(units)], listen(em.FAILED)
    while esper.get_component(em.MoveTarget) and len(trail) < limit * rate:
        esper.process(1 / rate)
        trail.append(em.positions(units))
    assert not failed
    return np.array(trail)


@pytest.mark.parametrize("seed", range(3))
def test_vehicles_that_meet_at_a_door_are_no_slower_in_short_ticks(seed):
    def seconds(rate):
        with fresh_world():
            lane(1)
            ends, random = ((450, 496), (860, 496)), np.random.default_rng(seed)
            units = [
                body(at, to, radius=12, speed=150, mover="turning")
                for start, to in (ends, ends[::-1])
                for at in block(25, 30, start) + random.uniform(-2, 2, (25, 2))
            ]
            return len(trail_until_done(units, rate)) / rate

    assert seconds(144) < 1.3 * seconds(60)


@pytest.mark.usefixtures("movement_world")
def test_vehicles_in_a_queue_do_not_shake_to_and_fro():
    lane(1)
    starts = block(49, 30, (480, 490))
    units = [body(at, (1400, 500), radius=12, speed=150, mover="turning") for at in starts]
    moves = np.diff(trail_until_done(units, 60), axis=0) * 60 / 150
    assert count_reversals(moves) < 0.2 * len(units) * len(moves) / 60


def test_bodies_with_goals_of_their_own_use_one_lane_in_batches():
    def seconds(order):
        with fresh_world():
            lane(16)
            west, east = block(9, 60, (300, 496)), block(9, 60, (1400, 496))
            trips = np.array([*zip(west, east, strict=True), *zip(east, west, strict=True)])
            units = [body(at, to, radius=12, speed=150) for at, to in trips[order]]
            return len(trail_until_done(units, 60)) / 60

    side_by_side = np.arange(18)
    assert seconds(side_by_side.reshape(2, 9).T.ravel()) < 1.15 * seconds(side_by_side)


@pytest.mark.usefixtures("movement_world")
def test_a_patrol_that_a_neighbour_hinders_still_walks_its_short_beat():
    walker = body((0, 0), radius=12, speed=60)
    esper.add_component(walker, em.Route([(0, 0), (0, 30)], repeat="loop"))
    body((22, 15), radius=12, speed=0)
    passed = listen(em.WAYPOINT)
    record(10)
    assert 5 < len(passed) < 10 / (15 / 60)  # No leg is cut to under half its length.


@pytest.mark.usefixtures("movement_world")
def test_a_pack_whose_goal_is_at_the_end_of_a_nook_goes_on_growing_out_of_it():
    rows = ["......#####", ".......####", "........###", "........###", "####.....##"]
    rows += ["#####...###", "########..#", "########...", "##########.", "###########"]
    blocked = np.zeros((30, 30), bool)
    blocked[:, 29:] = blocked[:10] = True
    blocked[:10, 18:29] = np.array([list(row) for row in reversed(rows)]) == "#"
    blocked[4, 26] = False
    use(blocked, 20)
    units = [body(at, (570, 30), radius=9) for at in block(49, 22, (300, 400))]
    assert len(trail_until_done(units, 60)) < 25 * 60


@pytest.mark.usefixtures("movement_world")
def test_a_body_that_is_stopped_midway_along_a_leg_that_it_walks_back_on_turns_there():
    lane(16)
    walker = body((760, 496), radius=12)
    esper.add_component(walker, em.Route([(830, 496), (740, 496)]))
    body((815, 496), radius=12, speed=0)
    arrived = listen(em.ARRIVED)
    record(10)
    assert len(arrived) == 1
