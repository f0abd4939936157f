"""Prints the whole table, or the named parts of it: python benchmarks/run.py [PART ...]"""

import subprocess
import sys
from pathlib import Path

from harness import HEADER

PARTS = (
    *("movers", "scale", "orders", "queries", "formations", "crowd", "horde"),
    *("maps", "walls", "paths", "rts", "drawing", "saves", "soak", "shipping", "browser"),
)

if __name__ == "__main__":
    chosen = sys.argv[1:] or PARTS
    if not set(chosen) <= set(PARTS):
        raise SystemExit(f"The parts are: {' '.join(PARTS)}")
    print(HEADER, flush=True)
    for part in chosen:
        # A process each, so that none inherits another's heap.
        program = f"import {part}\nfor result in {part}.measure(): print(result.line(), flush=True)"
        subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, check=True)
