"""Which projection a world is drawn through, so that the map, the overlay and the units agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.affine import Affine
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.projection import Projection
from ecs_movement._store.esper_link import processors
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store

_FLAT = Projection()


class Projecting:
    """What the rest of the renderer needs to know of a RenderSystem."""

    projection: Projection | None = None


class Viewer(Feature):
    system: Projecting | None = None  # The last to run here. It need not be one of esper's.


def renderer_of(store: Store) -> Projecting | None:
    added = (each for each in processors() if isinstance(each, Projecting))
    return next(added, None) or store.feature(Viewer).system


def view_of(store: Store, grid: GridMap | None) -> Affine | None:
    """The projection of the world's RenderSystem or, if it has none, the map's."""
    source = renderer_of(store) or grid
    return None if source is None else affine_of(source.projection)


def affine_of(projection: Projection | None) -> Affine | None:
    """None where the screen is the world."""
    return None if projection is None or projection == _FLAT else projection._affine


def project(view: Affine, *pose: NDArray[Any]) -> None:
    """Take the x and y of points, then those of unit vectors, to the screen, in place."""
    x, y, along_x, along_y = pose
    a, b, c, d, e, f = view
    x[:], y[:] = a * x + c * y + e, b * x + d * y + f
    seen_x, seen_y = a * along_x + c * along_y, b * along_x + d * along_y
    length = np.sqrt(seen_x * seen_x + seen_y * seen_y)
    along_x[:], along_y[:] = seen_x / length, seen_y / length
