"""Loiters and attack runs keep going, whatever body is in their way."""

import esper
import numpy as np
import pytest
from support import listen

import ecs_movement as em
from ecs_movement.testing import record, run_until

pytestmark = [pytest.mark.usefixtures("movement_world"), pytest.mark.heavy]

PATTERNS = {
    "attack": lambda: em.AttackRun(100),
    "circle": lambda: em.Loiter("circle"),
    "eight": lambda: em.Loiter("eight"),
    "orbit": lambda: em.Loiter("orbit"),
}
TARGETS = {
    "a post": lambda: [em.Body(20)],
    "wider than its turn": lambda: [em.Body(70)],
    "an idle friend": lambda: [em.Body(20), em.Speed(50)],
    "an idle enemy": lambda: [em.Body(20, team=1), em.Speed(50)],
    "a walking enemy": lambda: [em.Body(12, team=1), em.Speed(20), em.Drive(0, 20)],
}


def vehicle(target, pattern, **limits):
    parts = em.Position(0, 0), em.Heading(0), em.Speed(100, **limits), em.Body(8), em.TurnRadius(40)
    return esper.create_entity(*parts, em.MoveTarget.following(target), pattern)


@pytest.mark.parametrize("minimum", [0, 60])
@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_it_goes_round_its_target_without_stopping_or_shoving_it(pattern, kind, minimum):
    passed, target = listen(em.PASSED), esper.create_entity(em.Position(300, 0), *TARGETS[kind]())
    unit = vehicle(target, PATTERNS[pattern](), minimum=minimum)
    paths = record(25, [unit, target])
    own, theirs = paths.path(unit), paths.path(target)
    assert len(passed) >= 5
    assert np.linalg.norm(np.diff(own, axis=0), axis=1).min() * 60 > 20
    reach = 8 + esper.component_for_entity(target, em.Body).radius
    assert np.linalg.norm(own - theirs, axis=1).min() > 0.95 * reach
    assert np.abs(theirs[:, 0] - 300).max() < 4


@pytest.mark.parametrize("pattern", PATTERNS)
def test_it_gets_by_a_post_that_it_starts_against(pattern):
    esper.create_entity(em.Position(28, 0), em.Body(20))
    unit = vehicle(esper.create_entity(em.Position(300, 0)), PATTERNS[pattern]())
    assert run_until(em.PASSED, unit) < 8


@pytest.mark.parametrize("radius", [0, 60])
def test_an_attack_on_a_body_passes_at_its_radius_or_by_its_side(radius):
    target = esper.create_entity(em.Position(300, 0), em.Body(20))
    unit = vehicle(target, em.AttackRun(150))
    esper.add_component(unit, em.MoveTarget.following(target, radius=radius))
    for _ in range(4):
        run_until(em.PASSED, unit)
        distance = np.linalg.norm(em.positions(unit) - em.positions(target))
        assert distance == pytest.approx(max(radius, 28), abs=4)
