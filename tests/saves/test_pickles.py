"""Pickles name public paths only, and those that earlier releases wrote still load."""

import copy
import inspect
import io
import pickle
import pickletools
import subprocess
import sys
import typing
from pathlib import Path

import esper
import numpy as np
import pytest
from pickle_samples import IN_BOTH_RELEASES, PUBLIC, SINCE_70B3A81, make

import ecs_movement as em
from ecs_movement import _pickles, render, testing

SAMPLES = IN_BOTH_RELEASES + SINCE_70B3A81
FILES = sorted((Path(__file__).parents[1] / "data" / "pickles").iterdir())
OLD = {path.stem: pickle.loads(path.read_bytes()) for path in FILES}


def view(thing):
    """All that a game can see of it, in a form that compares."""
    match thing:
        case em.GridMap():
            seen = thing.blocked, thing.cell_size, thing.origin, thing.cost, thing.terrain
        case em.FixedStep():
            seen = thing.rate, thing.max_catch_up, thing.alpha
        case testing.Trajectories():
            seen = thing.entities, thing.times, thing.positions, thing.headings
        case em.Hits():
            seen = thing
        case esper.Processor():
            seen = [thing.priority]
        case Warning():
            seen = thing.args
        case _:
            return thing
    return type(thing), [np.asarray(each).tolist() for each in seen]


class Recorder(pickle.Unpickler):
    """Notes each class and function that a pickle names."""

    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.paths = set()
        self.load()

    def find_class(self, module, name):
        self.paths.add((module, name))
        return super().find_class(module, name)


@pytest.mark.parametrize("expression", SAMPLES)
def test_copies_and_pickles_equal_the_original(expression):
    thing = make(expression)
    protocols = range(pickle.HIGHEST_PROTOCOL + 1)
    twins = [pickle.loads(pickle.dumps(thing, each)) for each in protocols]
    for twin in copy.copy(thing), copy.deepcopy(thing), *twins:
        assert twin is not thing and view(twin) == view(thing)


def test_a_pickle_names_nothing_private():
    for expression in PUBLIC + SAMPLES:
        data = pickle.dumps(make(expression), 4)
        words = [word for _, word, _ in pickletools.genops(data) if isinstance(word, str)]
        # How numpy and Python 3.13's pathlib name their own classes is up to them.
        paths = [path for path in Recorder(data).paths if path[0].startswith(("numpy", "pathlib"))]
        private = [word for word in words if word.startswith("_") or "._" in word]
        assert set(private) <= {word for path in paths for word in path}, expression


def test_every_public_class_has_a_sample():
    sampled = {name for each in SAMPLES for _, name in Recorder(pickle.dumps(make(each))).paths}
    classes = [kind for kind in map(make, PUBLIC) if inspect.isclass(kind)]
    lacking = {kind for kind in classes if kind.__name__ not in sampled}
    # A protocol, and two that hold arcade's objects or a world's. One system stands for them all.
    assert {kind for kind in lacking if not issubclass(kind, esper.Processor)} == {
        em.Shape,
        render.SpriteLink,
        render.DebugOverlay,
    }


@pytest.mark.parametrize("release", ["74c4302", "70b3a81"])
def test_an_earlier_releases_pickles_load(release):
    assert set(IN_BOTH_RELEASES) < OLD[release].keys()
    for expression, data in OLD[release].items():
        assert view(pickle.loads(data)) == view(make(expression)), expression


def test_the_table_of_old_paths_holds_just_what_those_releases_wrote():
    pickles = [data for release in OLD.values() for data in release.values()]
    written = {path for data in pickles for path in Recorder(data).paths}
    assert {path for path in written if path[0].startswith("ecs_movement")} == {
        (f"ecs_movement.{module}", name)
        for module, names in _pickles._OLD_PATHS.items()
        for name in names.split()
    }


@pytest.mark.parametrize("expression", ["em.Body(3, weight=2, flying=True)", "render.Appearance"])
def test_an_old_pickle_loads_in_a_program_that_has_not_imported_the_library(expression):
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    data = OLD["74c4302"][expression]
    done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True)
    assert (done.stdout.decode().strip(), done.stderr) == (str(make(expression)), b"")


def test_an_unset_elastic_range_stays_unset():
    """Left unset, it is half the gap between slots, if that is under 4."""
    expression = "em.Formation(em.Box(5, 2))"
    for data in pickle.dumps(make(expression)), OLD["70b3a81"][expression]:
        anchor = esper.create_entity(em.Position(0, 0), formation := pickle.loads(data))
        for index in range(2):
            esper.create_entity(em.Position(0, 0), em.Speed(1), em.FormationSlot(anchor, index))
        assert formation.elastic_range == 2.5


class Named(em.Custom):
    def __init__(self, name):
        super().__init__([(1, 2)])
        self.name = name


def test_a_games_own_shape_keeps_its_attributes():
    twin = pickle.loads(pickle.dumps(Named("scout")))
    assert (type(twin), twin.name, twin.offsets(1).tolist()) == (Named, "scout", [[1, 2]])


def test_tools_still_find_source_and_annotations():
    assert "def move(" in inspect.getsource(em.move)
    assert "def following(" in inspect.getsource(em.MoveTarget.following)
    assert typing.get_type_hints(em.Event)["index"] == int | None
