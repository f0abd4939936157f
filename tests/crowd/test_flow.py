"""How promptly and smoothly crowds get through the small scenes in `benchmarks`."""

import esper
import numpy as np
import pytest
from crowds import block, body
from map_support import use
from scipy.stats import spearmanr
from traffic.scenes import play

import ecs_movement as em
from ecs_movement.testing import record

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(
    ("scene", "seconds", "stops", "reversals"),
    [
        ("corner", 17, 1, 0.05),
        ("hairpin", 18, 4.5, 0.15),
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
    runs = [play(scene, seed, limit=30) for seed in range(2)]
    means = np.mean([(run.seconds, run.stops, run.reversals) for run in runs], axis=0)
    assert (means <= (seconds, stops, reversals)).all()
    assert runs[0].overlap < 0.1


def test_slow_bodies_form_no_arch_across_a_door():
    """Their times are those of the usual speed, in proportion."""
    assert max(play("door", seed, speed=50).seconds for seed in range(2)) <= 2 * 21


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
