"""Formations of turning-circle bodies. Radii are 9, circles 22.5, and speeds 100."""

import math

import esper
import numpy as np
import pytest
from crowds import block
from formation_support import gaps
from map_support import use
from support import listen, spawn

import ecs_movement as em
from ecs_movement.testing import record, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]


def led_box(count, at=(0, 0)):
    """The leader and its followers, who have yet to form up."""
    *members, leader = (
        spawn(em.Body(9), em.TurnRadius(22.5), at=point, acceleration=200)
        for point in block(count, 23, at)
    )
    return em.create_formation(members, em.Box(27), leader=leader), members


def drive(leader, timeout):
    """The leader's track until the formation has ARRIVED, and its length."""
    arrived, failed, track = listen(em.ARRIVED), listen(em.FAILED), [em.positions(leader)[0]]
    while not arrived and len(track) < 60 * timeout:
        esper.process(1 / 60)
        track.append(em.positions(leader)[0])
    assert arrived and not failed
    return np.array(track), np.hypot(*np.diff(track, axis=0).T).sum()


def formed_up(count):
    leader, members = led_box(count)
    em.move(leader, (500, 0))
    run_until(em.ARRIVED, leader, timeout=20)
    return leader, members


@pytest.mark.parametrize("y", [220, 300, 480])
def test_a_leader_turns_for_a_door_and_does_not_drive_into_the_wall(y):
    blocked = np.zeros((30, 50), bool)
    blocked[:15, 20] = blocked[17:, 20] = True
    use(blocked, 24)
    leader, _ = led_box(20, (340, y))
    start = em.positions(leader)[0]
    em.move(leader, (1000, 384))
    track, length = drive(leader, 18)
    assert length < 1.1 * (math.dist(start, (480, 384)) + 520)
    assert (np.maximum.accumulate(track[:, 0]) - track[:, 0]).max() < 1


@pytest.mark.parametrize("offset", [(100, 150), (0, -200), (200, 120)])
def test_a_point_inside_the_shapes_own_circle_takes_no_loop(offset):
    leader, members = formed_up(20)
    em.move(leader, em.positions(leader)[0] + offset)
    assert drive(leader, 15)[1] < 0.5 * math.pi * math.hypot(*offset)
    assert gaps(members).max() <= 4.01


@pytest.mark.parametrize("heading", [0.5, 2, 3.5, 5])
@pytest.mark.parametrize("offset", [(150, 100), (-300, -500)])
def test_its_followers_do_not_turn_a_leader_off_its_pose(offset, heading):
    leader, _ = formed_up(12)
    em.move(leader, em.positions(leader)[0] + offset, heading=heading)
    assert drive(leader, 25)[1] < 2.5 * math.hypot(*offset)
    assert em.headings(leader)[0] % math.tau == pytest.approx(heading)


def test_no_follower_overtakes_its_leader_as_files_open_out():
    blocked = np.zeros((30, 60), bool)
    blocked[:15, 20] = blocked[17:, 20] = True
    use(blocked, 24)
    leader, members = led_box(20, (340, 360))
    em.move(leader, (1300, 384))
    ahead = record(14, [leader, *members]).positions[..., 0]
    assert (ahead[:, 1:].max(axis=1) < ahead[:, 0])[ahead[:, 0] > 520].all()


def test_fast_tanks_that_dodge_their_mates_do_not_circle_their_slots():
    starts = block(16, 15) + np.random.default_rng(0).uniform(-1, 1, (16, 2))
    tanks = [spawn(em.Body(6), mover="seek", at=at, speed=180) for at in starts]
    em.move(em.create_formation(tanks, em.Box(15.6)), (300, 200))
    em.move([spawn(em.Body(6), at=(0, 400 + 20 * n)) for n in range(3)], (300, 200))
    steps = np.diff(record(30, tanks).positions, axis=0)
    assert np.linalg.norm(steps, axis=2).sum(axis=0).max() < 2 * math.hypot(300, 200)
