"""The platforms that get machine code."""

import platform
import struct
import sys
import sysconfig
from typing import NamedTuple

# All that a kernel may take from the C library. IEEE 754 defines each result exactly.
C_LIBRARY = (
    *("memcpy", "memmove", "memset"),
    *("ceil", "floor", "fmod", "rint", "round", "sqrt", "trunc"),
)


class Processor(NamedTuple):
    """What LLVM may assume. `module.c` checks for a wide variant's features when it loads."""

    variant: str
    cpu: str
    features: str = ""
    effort: int = 3  # LLVM's level of optimisation.


class Target(NamedTuple):
    system: str  # As in `sys.platform`.
    tag: str  # The wheel's platform tag.
    llvm_triple: str
    zig_triple: str
    processors: tuple[Processor, ...]


# No variant has fused multiply-add, which rounds differently.
# Few machines still need the plain one, so it is not worth a longer install for everyone.
# The few with AVX2 that lack `prefetchw` pass over it.
_WIDE = Processor("wide", "x86-64", "+avx2,+bmi,+bmi2,+prfchw")
_X86 = Processor("plain", "x86-64", effort=1), _WIDE
_ARM = (Processor("plain", "generic", "+neon"),)
# Not relaxed SIMD, whose results depend on the processor under the browser.
_WASM = (Processor("plain", "generic", "+simd128,+nontrapping-fptoint,+bulk-memory"),)

TARGETS = {
    "linux-x86_64": Target(
        "linux", "manylinux_2_17_x86_64", "x86_64-unknown-linux-gnu", "x86_64-linux-gnu", _X86
    ),
    "linux-aarch64": Target(
        "linux", "manylinux_2_17_aarch64", "aarch64-unknown-linux-gnu", "aarch64-linux-gnu", _ARM
    ),
    "windows-x86_64": Target(
        "win32", "win_amd64", "x86_64-pc-windows-msvc", "x86_64-windows-gnu", _X86
    ),
    "macos-x86_64": Target(
        "darwin", "macosx_11_0_x86_64", "x86_64-apple-macosx11.0", "x86_64-macos.11.0", _X86
    ),
    "macos-aarch64": Target(
        "darwin", "macosx_11_0_arm64", "arm64-apple-macosx11.0", "aarch64-macos.11.0", _ARM
    ),
    # The tag is that of Pyodide 314 (PEP 783).
    "pyodide-wasm32": Target(
        "emscripten",
        "pyemscripten_2026_0_wasm32",
        "wasm32-unknown-emscripten",
        "wasm32-emscripten",
        _WASM,
    ),
}


def this_platform() -> str | None:
    """The target for this Python, or None if it cannot load any of them."""
    has_stable_abi = sys.implementation.name == "cpython" and not sysconfig.get_config_var(
        "Py_GIL_DISABLED"
    )
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    # Windows reports the processor, even to an x86-64 Python that it emulates.
    machine = sysconfig.get_platform() if system == "windows" else platform.machine()
    name = f"{system}-" + {"win-amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
    return name if has_stable_abi and struct.calcsize("P") == 8 and name in TARGETS else None
