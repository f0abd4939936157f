"""Saves from another release. Earlier code wrote the files in `data`: never rewrite them."""

import json
from pathlib import Path

import esper
import numpy as np
import pytest
import version_2_view
from busy_world import build_busy_world
from pytest import approx
from save_support import load, opened, saved, sealed
from support import DT, where
from version_1_view import play, seen

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

pytestmark = pytest.mark.usefixtures("movement_world")

DATA = Path(__file__).parents[1] / "data"
FEATURES = [
    *("crowd", "files", "formations", "grid", "patterns"),
    *("pursuit", "pushes", "routes", "steering", "targets"),
]


def open_version_1(feature):
    """The loaded entities, and what the release noted when it loaded the same file."""
    path = DATA / "version_1" / feature
    entities = list(em.load(path.with_suffix(".sav")).values())
    return entities, json.loads(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("feature", FEATURES)
def test_a_version_1_save_opens_with_all_that_a_game_could_see(feature):
    entities, noted = open_version_1(feature)
    assert json.loads(json.dumps(seen(entities))) == noted["seen"]


@pytest.mark.heavy
@pytest.mark.parametrize("feature", FEATURES)
def test_the_orders_in_a_version_1_save_carry_on_to_their_ends(feature):
    entities, noted = open_version_1(feature)
    assert play(entities) == noted["endings"]


def test_a_version_1_save_still_opens_whole():
    expected = json.loads((DATA / "version_1.json").read_text())
    ids = em.load(DATA / "version_1.sav")
    assert list(ids) == [unit["id"] for unit in expected]
    for unit in expected:
        entity = ids[unit["id"]]
        names = sorted(type(each).__name__ for each in esper.components_for_entity(entity))
        assert (names, list(where(entity))) == (unit["components"], unit["position"])
    assert em.get_map().blocked.sum() == 30

    # Bodies find their paths and their way past each other afresh, as version 1's were cache.
    bodies = [entity for entity, _ in esper.get_component(em.Body)]
    paced = [slot.formation for _, (slot, _) in esper.get_components(em.FormationSlot, em.Body)]
    run(0.25)
    for unit in expected:
        entity, start, end = ids[unit["id"]], unit["position"], unit["quarter_second_later"]
        if entity in paced:  # It goes the same way, as fast as its bodies now let it.
            went, had = (complex(*each) - complex(*start) for each in (where(entity), end))
            assert went / had == approx(abs(went / had), abs=0.01) and abs(went) >= 0.9 * abs(had)
        elif entity not in bodies:
            assert where(entity) == approx(end, abs=3)


@pytest.mark.heavy
def test_the_bodies_in_that_save_all_arrive():
    em.load(DATA / "version_1.sav")
    travellers = [entity for entity, _ in esper.get_components(em.Body, em.MoveTarget)]
    assert play(travellers) == ["arrived"] * 12


def from_another_release(data):
    """The same save, with a cache of which this release knows neither the key nor the names."""
    manifest, body = opened(data)
    manifest["values"]["cache"] = ["another release"]
    cached = [array for array in manifest["arrays"] if array[0].startswith("cache/")]
    assert cached
    for array in cached:
        array[0] += "_renamed"
    return sealed(manifest, body)


@pytest.mark.heavy
@pytest.mark.parametrize("feature", ["crowd", "files", "formations", "grid"])
def test_a_save_whose_cache_is_from_another_release_opens_and_carries_on(feature):
    entities, _ = open_version_1(feature)
    run(10 * DT)
    data, view = saved(), seen(entities)
    endings = play(entities)
    with fresh_world():
        entities = list(load(from_another_release(data)).values())
        assert seen(entities) == view
        assert play(entities) == endings and "arrived" in endings


@pytest.mark.heavy
def test_nothing_that_a_game_can_see_is_in_the_cache():
    build_busy_world()
    run(2)
    data = saved()
    views = []
    for each in (data, from_another_release(data)):
        with fresh_world():
            views.append((seen(load(each).values()), em.get_map().cost.tolist()))
    assert views[0] == views[1]


@pytest.mark.parametrize("cache", ["as written", "dropped"])
def test_a_version_2_save_opens_with_all_that_a_game_could_see(cache):
    data = (DATA / "version_2.sav").read_bytes()
    entities = list(load(data if cache == "as written" else from_another_release(data)).values())
    noted = json.loads((DATA / "version_2.json").read_text())
    assert json.loads(json.dumps(version_2_view.seen(entities))) == noted["seen"]


@pytest.mark.heavy
def test_the_orders_in_a_version_2_save_carry_on_to_their_ends():
    entities = list(load(from_another_release((DATA / "version_2.sav").read_bytes())).values())
    noted = json.loads((DATA / "version_2.json").read_text())
    endings = play(entities, 60)
    assert {endings[place] for place in noted["arrive"]} == {"arrived"}


def test_a_version_2_map_keeps_its_cells_and_its_obstacles_block_their_outlines():
    entities = list(em.load(DATA / "version_2_walls.sav").values())
    noted = json.loads((DATA / "version_2_walls.json").read_text())
    assert json.loads(json.dumps(seen(entities))) == noted["seen"]
    assert np.argwhere(em.get_map().blocked).tolist() == noted["blocked"]
    # A tree's bark, a cell that a sprite's corner touched, and the edge of a map that was closed.
    hits = em.raycast([(170, 290), (100, 200), (50, 290)], [(170, 200), (100, 0), (50, 900)])
    assert hits.points == approx(np.array([(170, 242), (100, 140), (50, 300)]))


@pytest.mark.heavy
def test_the_orders_among_those_walls_carry_on_to_their_ends():
    entities = list(em.load(DATA / "version_2_walls.sav").values())
    assert play(entities) == [None] * 4 + ["arrived"] * 4
