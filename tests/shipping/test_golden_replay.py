"""If units are meant to move differently now, record it again: see golden_replay.py."""

import re
import sys

import golden_replay
import pytest
from programs import HERE, python

import ecs_movement as em

RECORDED = golden_replay.RECORDING.read_text().split()


@pytest.mark.heavy
def test_the_replay_is_as_recorded():
    assert golden_replay.play() == RECORDED


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="only glibc has these variants")
def test_it_is_the_same_without_the_c_librarys_fused_multiply_add():
    masked = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2", "PYTHONHASHSEED": "5"}
    assert python("golden_replay.py", **masked) == RECORDED[-1]


def test_the_replay_uses_every_public_name():
    used = re.findall(r"\bem\.(\w+)", (HERE / "golden_replay.py").read_text())
    moves_nothing = ["Event", "Hits", "MovementWarning", "Shape", "compile_all", "is_compiled"]
    moves_nothing += ["Projection", "TiledItem", "remove_systems"]
    unused = set(em.__all__) - {*used, *moves_nothing}
    assert [name for name in sorted(unused) if not name.endswith("System")] == []
