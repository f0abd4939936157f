"""RenderSystem."""

from typing import Any

import esper

from ecs_movement._checks import flag, fraction
from ecs_movement._errors import refusal
from ecs_movement._geometry.affine import Affine
from ecs_movement._maps.projection import Projection
from ecs_movement._store.store import Store
from ecs_movement._units.world import synced_store
from ecs_movement.render._appearance import Appearance, Shapes
from ecs_movement.render._projecting import Projecting, Viewer, affine_of
from ecs_movement.render._shapes import SHAPE_SHADER
from ecs_movement.render._sprites import SpriteLink, Sprites, remove_orphaned_sprites


class RenderSystem(esper.Processor, Projecting):
    """Draws the current world's units. Add it after the systems, and call `draw` in `on_draw`.

    `y_sort` draws lower units in front, and so reorders each list that holds a linked sprite.
    `projection` takes the world to the screen: pass `grid.projection` for an isometric level. Both
    are attributes too. It keeps no state of a world's, so one instance can serve any.
    """

    y_sort: bool = False

    def __init__(self, *, y_sort: bool = False, projection: Projection | None = None) -> None:
        self.y_sort, self.projection = y_sort, projection

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "y_sort":
            value = flag("RenderSystem.y_sort", value)
        elif name == "projection" and not isinstance(value, Projection | None):
            raise TypeError(refusal("RenderSystem.projection", "a Projection or None", value))
        super().__setattr__(name, value)

    def process(self, dt: float = 0.0, *args: Any, **kwargs: Any) -> None:
        """Give linked sprites their true pose, for collision checks. It needs no window."""
        store = self._store_in_step()
        if store.has_any(SpriteLink):
            store.feature(Sprites).place(self._view, y_sort=self.y_sort)

    def interpolate(self, alpha: float) -> None:
        """Make the game's own lists draw their linked sprites `alpha` through the last tick.

        `draw` does this too, so call it only if those lists are drawn before `draw`. The sprites'
        own attributes and hit boxes keep the true pose.
        """
        alpha, store = fraction("RenderSystem.interpolate alpha", alpha), self._store_in_step()
        if store.has_any(SpriteLink):
            store.feature(Sprites).blend(alpha, self._view, y_sort=self.y_sort)

    def draw(self, alpha: float = 1.0) -> None:
        """Draw each Appearance, then the sprites linked with no list, by the active camera.

        `alpha` is how far through the last tick to show them: pass `FixedStep.alpha`. Raises
        RuntimeError if there is something to draw and no window.
        """
        alpha, store = fraction("RenderSystem.draw alpha", alpha), self._store_in_step()
        if store.has_any(Appearance):
            SHAPE_SHADER.draw(store.feature(Shapes).pack(alpha, self._view, y_sort=self.y_sort))
        if store.has_any(SpriteLink):
            sprites = store.feature(Sprites)
            sprites.blend(alpha, self._view, y_sort=self.y_sort)
            sprites.lists.own.draw()

    @property
    def _view(self) -> Affine | None:
        return affine_of(self.projection)

    def _store_in_step(self) -> Store:
        store = synced_store()
        remove_orphaned_sprites()
        store.feature(Viewer).system = self
        return store
