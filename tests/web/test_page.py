"""The example's page, in headless Chromium."""

import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
QUIET += ["--disable-component-update", "--no-first-run"]


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def soldiers(canvas):
    """The centre of each blue spot, in the page's pixels."""
    pixels = np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB"))
    blue = (pixels == ImageColor.getrgb("skyblue")).all(axis=2)
    spots, count = ndimage.label(blue)
    return np.array(ndimage.center_of_mass(blue, spots, range(1, count + 1)))[:, ::-1]


@pytest.mark.parametrize("width", [600, 900])
def test_the_squad_marches_through_the_gap_to_a_click(address, browser, width):
    page, errors, fetched = browser.new_page(viewport={"width": width, "height": 560}), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)
    canvas, status = page.locator("#screen"), page.locator("#status")
    expect(status).not_to_have_text("Loading...", timeout=120_000)
    expect(status).to_have_text("Click to move.")

    box = canvas.bounding_box()
    goal = np.array([0.8 * box["width"], 0.25 * box["height"]])
    assert soldiers(canvas)[:, 0].max() < 0.3 * box["width"]
    page.mouse.click(box["x"] + goal[0], box["y"] + goal[1])
    expect(status).to_have_text("Arrived.", timeout=120_000)
    page.screenshot(path=os.environ.get("SCREENSHOT"))

    spots = soldiers(canvas)
    assert len(spots) == 25 and spots.mean(axis=0) == pytest.approx(goal, abs=4)
    assert errors == []
    assert [url for url in fetched if not url.startswith(address)] == []
