"""python -m wheelbuild [--out FOLDER] [--if-changed] [TARGET ...]"""

import argparse
from pathlib import Path

from wheelbuild.packing import ROOT, build_native_wheels
from wheelbuild.reuse import current_wheels
from wheelbuild.targets import TARGETS


def main() -> None:
    parser = argparse.ArgumentParser("python -m wheelbuild", description="Build native wheels.")
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="by default, dist/")
    parser.add_argument("--if-changed", action="store_true", help="keep those that are up to date")
    options = parser.parse_args()
    if unknown := [name for name in options.targets if name not in TARGETS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(TARGETS)}")
    folder = options.out.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    chosen = options.targets or TARGETS
    build = current_wheels if options.if_changed else build_native_wheels
    build([target for name, target in TARGETS.items() if name in chosen], folder)


if __name__ == "__main__":
    main()
