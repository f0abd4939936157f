"""Links the kernels and `module.c` into an extension module, with the tools in `ziglang`.

The module names no library but, on Windows, those that every Python there has loaded. So it needs
no SDK or start-up code, and asks for no particular version of a C library.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from wheelbuild.compiling import CompiledKernel, symbol_of
from wheelbuild.targets import C_LIBRARY, Target

_MODULE = Path(__file__).with_name("module.c")


def link(kernels: list[CompiledKernel], target: Target, folder: Path) -> None:
    """Write `_native`, under the platform's name for it, to `folder`."""
    output = folder.resolve() / ("_native.pyd" if target.system == "win32" else "_native.abi3.so")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "kernels.h").write_text(_table(kernels, target))
        flags = "-O2 -fPIC -ffreestanding -nostdinc -fno-stack-protector -g0 -I. -c -o module.o"
        if target.system == "emscripten":
            flags += " -mcpu=generic"  # By default it has extended constants, which Node 20 lacks.
        _zig(scratch, "cc", "-target", target.zig_triple, *flags.split(), str(_MODULE))
        objects = ["module.o"]
        for kernel in kernels:
            for processor in target.processors:
                objects.append(f"{len(objects)}.o")
                (scratch / objects[-1]).write_bytes(kernel.objects[target, processor.variant])

        if target.system == "linux":
            # A trial link, with stand-ins for what may be missing. LLVM adds calls of its own as it
            # emits code, and one that Windows would lack should fail every build.
            given = [f"--defsym={each}=PyInit__native" for each in (*_python_names(), *C_LIBRARY)]
            _zig(scratch, "ld.lld", "-shared", "-z", "defs", *given, "-o", "trial", *objects)
            flags = "-shared -s -z noexecstack"
            _zig(scratch, "ld.lld", *flags.split(), "-o", output.name, *objects)
        elif target.system == "win32":
            flags = f"/dll /noentry /nodefaultlib /noimplib /Brepro /out:{output.name}"
            flags += (
                " /alternatename:___chkstk_ms=__chkstk /include:__chkstk"  # MinGW's name for it.
            )
            _zig(scratch, "lld-link", *flags.split(), *objects, *_import_libraries(scratch))
        elif target.system == "emscripten":
            # What Emscripten calls a side module. Pyodide supplies the names that are listed.
            (scratch / "given").write_text("\n".join([*_python_names(), *C_LIBRARY]))
            flags = "-shared --experimental-pic -Bsymbolic --strip-all --no-export-dynamic"
            flags += " --export=PyInit__native --unresolved-symbols=report-all"
            flags += " --allow-undefined-file=given --fatal-warnings"
            _zig(scratch, "wasm-ld", *flags.split(), "-o", output.name, *objects)
        else:
            flags = "-dynamic -fallow-shlib-undefined -fno-compiler-rt -fstrip -target"
            flags += f" {target.zig_triple} -femit-bin={output.name}"
            _zig(scratch, "build-lib", *flags.split(), *objects)
        output.write_bytes((scratch / output.name).read_bytes())


def _table(kernels: list[CompiledKernel], target: Target) -> str:
    declarations, rows = [], []
    for kernel in kernels:
        # With one variant, it serves as the wide one too.
        entries = ", ".join(symbol_of(kernel.name, target.processors[n].variant) for n in (0, -1))
        declarations.append(f"Entry {entries};")
        rows.append(f'{{{{"{kernel.name}", call, METH_FASTCALL, 0}}, {entries}}},')
    words = f"enum {{ MOST_WORDS = {max(kernel.words for kernel in kernels)} }};"
    return "\n".join([words, *declarations, "static Kernel kernels[] = {", *rows, "{0}};\n"])


def _python_names() -> list[str]:
    return re.findall(r"^PYTHON .*?(Py\w+)", _MODULE.read_text(), re.MULTILINE)


def _import_libraries(scratch: Path) -> list[str]:
    """Windows must be told which DLL has each function."""
    exports = {
        "python3": _python_names(),
        "ucrtbase": C_LIBRARY,
        "ntdll": ["__chkstk"],  # LLVM calls it to grow the stack by more than a page.
    }
    for dll, names in exports.items():
        (scratch / f"{dll}.def").write_text("\n".join([f"LIBRARY {dll}.dll", "EXPORTS", *names]))
        _zig(scratch, "dlltool", "-m", "i386:x86-64", "-d", f"{dll}.def", "-l", f"{dll}.lib")
    return [f"{dll}.lib" for dll in exports]


def _zig(scratch: Path, *arguments: str) -> None:
    caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(scratch / "cache"))
    command = [sys.executable, "-m", "ziglang", *arguments]
    subprocess.run(command, cwd=scratch, env=os.environ | caches, check=True)
