"""Screenshots and recordings. They keep the scene's own time, however slowly frames are drawn."""

from pathlib import Path

import numpy as np
from PIL import Image

from . import palette
from .playback import Playback
from .window import SceneView

_OWN_COLORS = 48  # Taken from the first frame, for the map and the sprites.


def capture(
    playback: Playback, seconds: float, fps: float, screenshot: Path | None, record: Path | None
) -> None:
    """Play for `seconds`. It needs a window, which may be hidden."""
    view = SceneView(playback)
    if record is None:
        playback.run(seconds)
    else:
        _record(view, seconds, fps, record)
    if screenshot is not None:
        _frame(view).save(screenshot, "PNG", optimize=True)


def _frame(view: SceneView) -> Image.Image:
    # A hidden window's own pixels are undefined on some platforms, so draw off screen.
    window = view.window
    target = window.ctx.framebuffer(color_attachments=[window.ctx.texture(window.size)])
    view.draw_to(target)
    image = Image.frombytes("RGBA", window.size, target.read(components=4))
    window.ctx.gc()
    return image.convert("RGB").transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def _record(view: SceneView, seconds: float, fps: float, file: Path) -> None:
    delay = round(100 / fps) / 100  # A GIF counts in hundredths of a second.
    colors, frames = _gif_palette(_frame(view)), []
    for _ in range(max(round(seconds / delay), 1)):
        for _ in range(10):  # Each part is short enough for FixedStep to catch up on.
            view.playback.advance(min(delay, seconds) / 10)
        frames.append(_frame(view).quantize(palette=colors, dither=Image.Dither.NONE))
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=round(1000 * delay), loop=0
    )


def _gif_palette(first: Image.Image) -> Image.Image:
    """One small palette for all frames: nothing flickers, and what stays still costs nothing."""
    own = first.quantize(_OWN_COLORS, Image.Quantize.FASTOCTREE).getpalette() or []
    colors = [palette.NIGHT, palette.WALL, *np.reshape(own, (-1, 3))[:_OWN_COLORS].tolist()]
    for color in (*palette.RAINBOW, palette.WHITE, palette.GREY):
        colors += palette.gradient(4, (palette.NIGHT, color))[1:]
    image = Image.new("P", (1, 1))
    image.putpalette([part for color in colors for part in color])
    return image
