"""The manual's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from pixels import arcade, picture, window
from support import DT, where

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def run_blocks(page):
    namespace = {"__name__": "__main__"}
    for block in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        exec(compile(block, str(page), "exec"), namespace)
    return namespace


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.stem
)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run_blocks(page)) > 2


def test_the_readme_game_goes_where_you_click(monkeypatch, capsys):
    screen, games = window(), []

    class SharedWindow:
        clear = staticmethod(screen.clear)

        def __init__(self, title): ...

        def run(self):
            games.append(self)

    monkeypatch.setattr(arcade, "Window", SharedWindow)
    ship = run_blocks(ROOT / "README.md")["ship"]
    games[0].on_mouse_press(60, 40, arcade.MOUSE_BUTTON_LEFT, 0)
    for _ in range(300):
        games[0].on_update(DT)
    assert (where(ship), capsys.readouterr().out) == ((60, 40), f"{ship} arrived\n")
    assert picture(games[0].on_draw)[60, 40].min() > 200


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.stem
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
