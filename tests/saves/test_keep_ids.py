import io

import esper
import pytest
from save_support import saved
from support import spawn, where

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")


@pytest.fixture
def data():
    """Entity 7 chases entity 4."""
    for _ in range(3):
        esper.create_entity()
    prey = spawn(at=(100, 0))
    esper.create_entity(), esper.create_entity()
    spawn(em.MoveTarget.following(prey))
    return saved()


def load(data):
    return em.load(io.BytesIO(data), keep_ids=True)


def test_ids_are_kept_and_later_ones_are_higher(data):
    before, heard = em.state_hash(), []
    esper.clear_database()
    em.subscribe(em.ARRIVED, heard.append)
    own = esper.create_entity("the game's")
    assert load(data) == {4: 4, 7: 7} and em.state_hash() == before
    home = esper.current_world
    esper.switch_world("default")
    esper.switch_world(home)
    assert esper.create_entity() > 7 and esper.components_for_entity(own) == ("the game's",)
    run(2)
    assert where(7) == (100, 0) and [each.entity for each in heard] == [7]


def test_a_quick_load_over_deleted_units_never_reuses_a_later_id(data):
    run(0.5)
    later = spawn()
    for entity in (4, 7, later):
        esper.delete_entity(entity)
    load(data)
    assert where(7) == (0, 0) and esper.create_entity() > later
    run(0.5)
    assert where(7) == pytest.approx((50, 0))
    esper.delete_entity(7)
    assert em.within((0, 0), 999).tolist() == [4]


def test_an_id_in_use_changes_nothing(data):
    esper.delete_entity(4, immediate=True)
    before = em.state_hash()
    with pytest.raises(ValueError, match="entity 7 already exists"):
        load(data)
    assert em.state_hash() == before and not esper.entity_exists(4)
