"""RenderSystem."""

from typing import Any

import esper

from ecs_movement._checks import fraction
from ecs_movement._store.store import Store
from ecs_movement._units.world import synced_store
from ecs_movement.render._appearance import Appearance, Shapes
from ecs_movement.render._shapes import SHAPE_SHADER
from ecs_movement.render._sprites import SpriteLink, Sprites, remove_orphaned_sprites


class RenderSystem(esper.Processor):
    """Draws the current world's units. Add it after the systems, and call `draw` in `on_draw`.

    It keeps no state, so one instance can serve any world.
    """

    def process(self, dt: float = 0.0, *args: Any, **kwargs: Any) -> None:
        """Give linked sprites their true pose, for collision checks. It needs no window."""
        store = _store_in_step()
        if store.has_any(SpriteLink):
            store.feature(Sprites).place()

    def interpolate(self, alpha: float) -> None:
        """Make the game's own lists draw their linked sprites `alpha` through the last tick.

        `draw` does this too, so call it only if those lists are drawn before `draw`. The sprites'
        own attributes and hit boxes keep the true pose.
        """
        alpha, store = fraction("RenderSystem.interpolate alpha", alpha), _store_in_step()
        if store.has_any(SpriteLink):
            store.feature(Sprites).blend(alpha)

    def draw(self, alpha: float = 1.0) -> None:
        """Draw each Appearance, then the linked sprites that are in no list, by the active camera.

        `alpha` is how far through the last tick to show them: pass `FixedStep.alpha`. Raises
        RuntimeError if there is something to draw and no window.
        """
        alpha, store = fraction("RenderSystem.draw alpha", alpha), _store_in_step()
        if store.has_any(Appearance):
            SHAPE_SHADER.draw(store.feature(Shapes).pack(alpha))
        if store.has_any(SpriteLink):
            sprites = store.feature(Sprites)
            unlisted = sprites.adopt_unlisted()
            sprites.blend(alpha)
            unlisted.draw()


def _store_in_step() -> Store:
    store = synced_store()
    remove_orphaned_sprites(store)
    return store
