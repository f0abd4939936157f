"""Drawing with arcade, which no other part of the library uses.

Arcade itself is imported only to draw or to link a sprite, so a server or a test can run the code
that gives units an Appearance.
"""

from ecs_movement._pickles import publish as _publish
from ecs_movement._units.world import watch_new_kinds as _watch_new_kinds
from ecs_movement.render._appearance import SHAPES, Appearance
from ecs_movement.render._map import draw_map
from ecs_movement.render._overlay import DebugOverlay
from ecs_movement.render._sprites import SpriteLink
from ecs_movement.render._system import RenderSystem

__all__ = ["SHAPES", "Appearance", "DebugOverlay", "RenderSystem", "SpriteLink", "draw_map"]

_publish(__name__)
_watch_new_kinds()
