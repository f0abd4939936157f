"""The library inside other programs: pytest, a game's threads, and Windows' file system."""

import os
import stat

import esper
import pytest
from programs import python

import ecs_movement as em


def run_pytest(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return python("-m", "pytest", "-q", cwd=folder, NUMBA_CACHE_DIR=str(folder / "cold"))


def test_an_unrelated_pytest_run_imports_nothing_of_weight(tmp_path):
    test = """
import sys

def test_it():
    assert "pytest_ecs_movement" in sys.modules
    assert not {"ecs_movement", "esper", "numba", "numpy", "PIL"} & set(sys.modules)
"""
    assert "1 passed" in run_pytest(tmp_path, test_other=test)


@pytest.mark.parametrize("first", ["", "import ecs_movement"], ids=["alone", "after the import"])
def test_a_games_conftest_can_switch_the_jit_off(tmp_path, first):
    conftest = f"{first}\nimport os\nos.environ['NUMBA_DISABLE_JIT'] = '1'"
    test = """
import esper, ecs_movement as em

def test_it(movement_world):
    unit = esper.create_entity(em.Position(0, 0), em.Speed(5), em.MoveTarget(30, 40), em.Body(1))
    esper.process(10)
    assert em.positions(unit).tolist() == [[30, 40]]
"""
    assert "1 passed" in run_pytest(tmp_path, conftest=conftest, test_game=test)


def test_with_the_jit_off_a_debugger_sees_the_kernels():
    program = """
import sys, ecs_movement as em
seen = set()
sys.setprofile(lambda frame, event, _: event == "call" and seen.add(frame.f_code.co_name))
em.Heading(1)
print("sin_cos" in seen, "numba" in sys.modules, em.is_compiled())
"""
    assert python("-c", program, NUMBA_DISABLE_JIT="1") == "True False True"


BIG_WORLD = """
import threading, esper, ecs_movement as em

def play():
    em.add_systems()
    order = em.Speed(10), em.MoveTarget(100, 0)
    units = [esper.create_entity(em.Position(0, 0), *order) for _ in range(60_000)]
    esper.process(1)
    esper.process(1)
    print(set(em.positions(units)[:, 0].tolist()))
"""


@pytest.mark.heavy
def test_a_thread_can_tick_a_large_world_after_the_main_thread_returns():
    later = "threading.Thread(target=lambda: (threading.main_thread().join(), play())).start()"
    assert python("-c", BIG_WORLD + later, NUMBA_NUM_THREADS="2") == "{20.0}"


@pytest.mark.heavy
@pytest.mark.parametrize("count", ["1", "2"])
def test_the_variable_sets_how_many_threads_work(count):
    program = BIG_WORLD + "play(); print(threading.active_count())"
    assert python("-c", program, NUMBA_NUM_THREADS=count).split() == ["{20.0}", count]


@pytest.mark.heavy
@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_the_child_of_a_fork_starts_threads_of_its_own():
    fork = """
import os, warnings
warnings.simplefilter("ignore", DeprecationWarning)
play()
print(end="", flush=True)
if os.fork():
    os.wait()
else:
    play()
    print(threading.active_count())
"""
    said = python("-c", BIG_WORLD + fork, NUMBA_NUM_THREADS="2")
    assert said.split() == ["{20.0}", "{20.0}", "2"]


def test_a_bad_thread_count_is_named_in_a_warning():
    program = """
import warnings
with warnings.catch_warnings(record=True) as heard:
    import ecs_movement
print(heard[0].message)
"""
    said = python("-c", program, NUMBA_NUM_THREADS="many", NUMBA_DISABLE_JIT="1")
    assert said.startswith("NUMBA_NUM_THREADS must be a whole number above 0, not 'many'")


@pytest.fixture
def windows_rules(monkeypatch):
    """There, a read-only file can be neither replaced nor deleted. Wine is less strict."""

    def guarded(function, place):
        def call(*paths):
            if not os.stat(paths[place]).st_mode & stat.S_IWRITE:
                raise PermissionError(paths[place])
            function(*paths)

        return call

    monkeypatch.setattr(os, "replace", guarded(os.replace, 1))
    monkeypatch.setattr(os, "unlink", guarded(os.unlink, 0))


def test_saving_over_a_read_only_file_on_windows_fails_and_leaves_no_litter(
    tmp_path, windows_rules
):
    file = tmp_path / "game.sav"
    file.write_bytes(b"precious")
    file.chmod(stat.S_IREAD)
    esper.create_entity(em.Position(1, 2))
    with pytest.raises(PermissionError):
        em.save(file)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], b"precious")
