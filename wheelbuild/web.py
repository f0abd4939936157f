"""python -m wheelbuild.web [GAME]: makes a game's folder into a static site, and serves it."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from wheelbuild.packing import ROOT, simulation_requirements
from wheelbuild.reuse import current_wheels
from wheelbuild.targets import TARGETS

# These three go together: a release of Pyodide has one Python, and takes one tag of wheel.
_PYODIDE, _PYTHON, _TARGET = "pyodide@314.0.8", "3.14", TARGETS["pyodide-wasm32"]
_RUNTIME = (
    *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"),
    *("python_stdlib.zip", "pyodide-lock.json"),
)
_LITTER = shutil.ignore_patterns(".*", "__pycache__")

EXAMPLE = ROOT / "demos" / "web"


def build_site(game: Path, site: Path) -> None:
    """Copy the game's files to `site`, and add game.zip, wheels.json, wheels/ and pyodide/."""
    with tempfile.TemporaryDirectory() as name:
        files = shutil.copytree(game, Path(name, "game"), ignore=_LITTER)
        shutil.copytree(files, site, dirs_exist_ok=True)
        shutil.make_archive(str(site / "game"), "zip", files)
    _add_pyodide(site / "pyodide")
    _add_wheels(site / "wheels", game / "requirements.txt")
    wheels = sorted(f"wheels/{wheel.name}" for wheel in (site / "wheels").iterdir())
    (site / "wheels.json").write_text(json.dumps(wheels))


def _add_pyodide(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        npm = [shutil.which("npm") or "npm", "install", "--prefix", name, "--ignore-scripts"]
        npm += ["--prefer-offline", "--loglevel=error", _PYODIDE]
        subprocess.run(npm, check=True, stdout=subprocess.DEVNULL)
        for file in _RUNTIME:
            shutil.copy(Path(name, "node_modules", "pyodide", file), folder)


def _add_wheels(folder: Path, games_requirements: Path) -> None:
    # Ours are named, since pip would judge the wheel's own list by this machine, and fetch arcade.
    wanted = simulation_requirements()
    if games_requirements.exists():
        wanted += ["--requirement", str(games_requirements)]
    if folder.exists():
        shutil.rmtree(folder)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    pip += ["--only-binary=:all:", "--python-version", _PYTHON, "--platform", _TARGET.tag]
    subprocess.run([*pip, "--dest", str(folder), *wanted], check=True)
    shutil.copy(current_wheels([_TARGET], ROOT / "dist")[0], folder)


class _Files(SimpleHTTPRequestHandler):
    # A browser runs these only if they are so labelled, and some systems label them otherwise.
    extensions_map = {".mjs": "text/javascript", ".wasm": "application/wasm"}  # noqa: RUF012

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # So that a reload shows the last build.
        super().end_headers()


def serve(site: Path, port: int) -> None:
    with ThreadingHTTPServer(("127.0.0.1", port), partial(_Files, directory=str(site))) as server:
        print(f"Open http://localhost:{server.server_port}/ to play. Ctrl-C stops.", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser("python -m wheelbuild.web", description="Build a web page.")
    parser.add_argument("game", nargs="?", type=Path, default=EXAMPLE, help="by default, demos/web")
    parser.add_argument("--out", type=Path, default=ROOT / "dist/web", help="by default, dist/web")
    parser.add_argument("--port", type=int, default=8000, help="by default 8000; 0 is any free one")
    parser.add_argument("--no-serve", action="store_true", help="only build")
    options = parser.parse_args()
    game, site = options.game.resolve(), options.out.resolve()
    if not (game / "index.html").is_file():
        parser.error(f"{game} has no index.html: start from a copy of {EXAMPLE}")
    if site.is_relative_to(game) or game.is_relative_to(site):
        parser.error("the game's folder and --out cannot lie one within the other")
    if not 0 <= options.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    if not shutil.which("npm"):
        parser.error("Pyodide is fetched with npm, which comes with Node.js: install that first")
    build_site(game, site)
    print(f"The site is in {site}.")
    if not options.no_serve:
        serve(site, options.port)


if __name__ == "__main__":
    main()
