"""Prints the whole table, or the named parts of it."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness import CPU_TIME, HEADER

PARTS = (
    *("movers", "changes", "scale", "orders", "queries", "formations", "crowd", "horde", "maps"),
    *("walls", "ways", "paths", "rts", "frames", "drawing", "saves", "soak", "shipping", "browser"),
)
# What a game feels most. A name after the dot is a function to call in place of `measure`.
SUMMARY = ("drawing", "horde", "crowd.tick_times", "rts", "movers.seeking", "changes", "frames")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"summary, or any of: {' '.join(PARTS)}")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine: one thread")
    options = parser.parse_args()
    if unknown := set(options.parts) - {"summary", *PARTS, *SUMMARY}:
        parser.error(f"{min(unknown)} is not a part")
    if options.cpu_time:
        os.environ |= {CPU_TIME: "1", "NUMBA_NUM_THREADS": "1"}
    print(HEADER, flush=True)
    for name in options.parts or PARTS:
        for part in SUMMARY if name == "summary" else [name]:
            module, _, function = part.partition(".")
            # A process each, so that none inherits another's heap.
            program = f"import {module}\nfor result in {module}.{function or 'measure'}():"
            command = [sys.executable, "-u", "-c", f"{program} print(result.line())"]
            subprocess.run(command, cwd=Path(__file__).parent, check=True)
