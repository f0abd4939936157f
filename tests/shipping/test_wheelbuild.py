"""The build, on a few kernels of its own. `test_wheel.py` has the real wheel."""

import importlib.util
import os
import threading
import time
from importlib import metadata

import numpy as np
import pytest
from probe_kernels import Bill, Item, Shelf, Shop, add_to, complain, sell, visit, wave
from programs import HERE, python

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.layouts import signature_of
from ecs_movement._kernels.records import Floats

pytestmark = pytest.mark.heavy


def build(folder, *names):
    pytest.importorskip("ziglang")
    settings = {"NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0", "NUMBA_CPU_NAME": "generic"}
    return python("probe_kernels.py", folder, *names, PYTHONPATH=str(HERE.parents[1]), **settings)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    assert build(folder, "sell", "complain", "visit", "add_to") == ""
    spec = importlib.util.spec_from_file_location("_native", folder / os.listdir(folder)[0])
    return importlib.util.module_from_spec(spec)


@pytest.fixture(scope="module")
def native(module):
    def bound(function):
        arguments, result = signature_of(function.__wrapped__)
        arguments = arguments._replace(name=f"__main__.{function.__name__}")
        return module.bind(arguments, result, True, np.ndarray)

    return bound


def shop(**changes):
    items = np.array([(2, 1.5), (-1, 10.0)], Item.dtype)
    return Shop(Shelf(items, 1), (1, 2), False)._replace(**changes)


def test_nested_arguments_and_results_cross_over(native):
    takings = np.zeros((2, 3))
    bill = native(sell)(shop(), takings)
    assert (type(bill), bill, bill.details[1] is True) == (Bill, (-8, (3, True)), True)
    assert takings.tolist() == [[0, 0, 0], [0, 0, -8]]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((shop(),), "takes 2 arguments, not 1"),
        ((shop(), np.zeros(6)), "takings"),
        ((shop(), np.zeros((2, 3), np.float32)), "takings"),
        ((shop(), np.zeros((3, 2)).T), "takings"),
        ((shop(), np.frombuffer(bytes(48)).reshape(2, 3)), "takings"),
        ((shop(), [[0.0] * 3] * 2), "takings"),
        ((shop(place=(1,)), np.zeros((2, 3))), "shop.place"),
        ((shop(place=(1, 0.5)), np.zeros((2, 3))), "shop.place"),
        ((shop(shelf=Shelf(np.zeros(2), 1.0)), np.zeros((2, 3))), "shop.shelf.items"),
        ((shop(shelf=shop().shelf._replace(discount="1")), np.zeros((2, 3))), "shelf.discount"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused_by_name(native, arguments, named):
    with pytest.raises(TypeError, match=f"sell.*{named}"):
        native(sell)(*arguments)


@pytest.fixture(scope="module")
def narrow_add_to(module):
    """Bound as it is where numpy's default integers have 32 bits."""
    arguments, result = signature_of(add_to.__wrapped__)
    parts = tuple(part._replace(narrow_element=np.dtype(np.int32)) for part in arguments.parts)
    arguments = arguments._replace(name="__main__.add_to", parts=parts)
    return module.bind(arguments, result, True, np.ndarray)


def test_narrow_integers_are_widened_for_a_call_and_written_back(narrow_add_to):
    amounts, totals = np.array([-5, 2**31 - 1, 0], np.int32), np.array([1, -1, 7], np.int32)
    assert narrow_add_to(amounts, totals) == 2**31 + 1
    assert (amounts.tolist(), totals.tolist()) == ([-5, 2**31 - 1, 0], [-4, 2**31 - 2, 7])
    assert narrow_add_to(np.array([2**40]), np.zeros(1, np.int64)) == 2**40


def test_what_narrow_integers_would_get_wrong_is_refused(narrow_add_to, native):
    shared = np.ones(3, np.int32)
    for arguments in (np.array([2**40]), np.zeros(1, np.int32)), (shared[:2], shared[1:]):
        with pytest.raises(TypeError, match=r"add_to wrote .* np.int64"):
            narrow_add_to(*arguments)
    with pytest.raises(TypeError, match="totals does not fit"):
        narrow_add_to(shared, np.ones(3, np.int16))
    with pytest.raises(TypeError, match="amounts does not fit"):
        native(add_to)(shared, np.ones(3, np.int64))


def test_an_exception_in_a_kernel_is_not_lost(native):
    assert native(complain)(np.zeros(0)) is None
    with pytest.raises(RuntimeError, match="complain raised an exception"):
        native(complain)(np.zeros(1))


def test_a_kernel_that_the_wheel_lacks_is_named(native):
    with pytest.raises(ImportError, match="wave was not built"):
        native(wave)


def test_a_kernel_that_calls_the_c_librarys_maths_fails_the_build(tmp_path):
    assert "wave: it calls atan2, llvm.sin.f64" in build(tmp_path, "wave")


def test_annotations_that_cannot_be_built_are_refused_at_the_definition():
    def unannotated(count) -> None: ...
    def wordy(name: str) -> None: ...
    def generous(values: Floats) -> Floats: ...

    faults = {unannotated: "for 'count'", wordy: "name must be", generous: "return an array"}
    for function, fault in faults.items():
        with pytest.raises(TypeError, match=fault):
            kernel(function)


def test_an_editable_install_depends_on_numba():
    (installed,) = (
        each for each in metadata.distributions(name="ecs-movement") if each.read_text("WHEEL")
    )
    assert [each for each in installed.requires if each.startswith("numba") and ";" not in each]


def test_threads_take_each_item_once_whether_they_are_awake_asleep_or_missing(module, native):
    for number in (1, 2, 4):
        threading.Thread(target=module.serve, args=(number,), daemon=True).start()
    shared, random = native(visit), np.random.default_rng(0)

    def play(rounds, wrong):
        for count, threads, piece in rounds:
            visits, prices = np.zeros(count, np.int64), np.arange(count) * 7919.0 % 1009
            dearest = module.share(shared, threads, piece, 0, count, visits, prices)
            if (visits != 1).any() or dearest != prices.max():
                wrong.append((count, threads, piece))
            if piece % 16 == 0:
                time.sleep(0.001)

    wrong, plans = [], random.integers(1, (40_000, 7, 300), (2, 500, 3)).tolist()
    rival = threading.Thread(target=play, args=(plans[0], wrong))
    rival.start()
    play(plans[1], wrong)
    rival.join()
    assert wrong == []
    with pytest.raises(RuntimeError, match="visit raised"):
        module.share(shared, 3, 1, 0, 3, np.zeros(3, np.int64), np.array([1.0, 1.0, -1.0]))


@pytest.mark.parametrize(
    ("target", "start"),
    [("windows-x86_64", b"MZ"), ("linux-aarch64", b"\x7fELF"), ("pyodide-wasm32", b"\0asm")],
)
def test_the_module_links_for_other_platforms(tmp_path, monkeypatch, target, start):
    monkeypatch.setenv("PROBE_TARGET", target)
    assert build(tmp_path, "visit") == ""
    assert next(tmp_path.iterdir()).read_bytes().startswith(start)


def test_a_result_that_webassembly_would_misplace_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBE_TARGET", "pyodide-wasm32")
    assert "mixed: a helper returns an array" in build(tmp_path, "mixed")
