"""Obstacle: an entity that is a wall."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, non_negative, positive
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._movers.polylines import Polyline
from ecs_movement._store.component import Component
from ecs_movement._store.store import Store
from ecs_movement._units.pose import Position
from ecs_movement._walls.outlines import Outline

_MOST_CORNERS = 10_000


def checked_corners(label: str, value: Any, least: int) -> Polyline:
    points = any_points(label, value)
    if not least <= len(points) <= _MOST_CORNERS:
        wanted = f"from {least} to {_MOST_CORNERS:,} points"
        raise ValueError(f"{label} must have {wanted}, not {len(points)}")
    return tuple((x, y) for x, y in points.tolist())


class Obstacle(Component):
    """A wall in the shape of a polygon, at the entity's Position and Heading. It needs no map.

    Obstacles may overlap each other and walls, and leave `GridMap.blocked` as it is. One instance
    may be given to many entities.
    """

    __slots__ = ("_ends", "_points", "_radius", "_width")
    _fields = ("points",)
    _is_scenery = True
    _ends: Polyline  # Of its edges, as in an Outline.
    _radius: float  # Only a circle has one,
    _width: float | None  # and only a line has this.

    def __init__(self, points: ArrayLike) -> None:
        super().__init__()
        self._width = None
        self.points = points  # type: ignore[assignment]

    @classmethod
    def rectangle(cls, width: float, height: float) -> Self:
        """Centred on the Position, with its width along the Heading."""
        x = 0.5 * positive("Obstacle.rectangle width", width)
        y = 0.5 * positive("Obstacle.rectangle height", height)
        return cls([(-x, -y), (x, -y), (x, y), (-x, y)])

    @classmethod
    def circle(cls, radius: float) -> Self:
        """Centred on the Position."""
        obstacle = cls.rectangle(1.0, 1.0)
        obstacle._points, obstacle._radius = (), positive("Obstacle.circle radius", radius)
        obstacle._ends = (0.0, 0.0), (0.0, 0.0)
        return obstacle

    @classmethod
    def line(cls, points: ArrayLike, *, width: float = 0.0) -> Self:
        """An open chain of walls, with round ends. With no width it still stops everything."""
        obstacle = cls.rectangle(1.0, 1.0)
        obstacle._width = non_negative("Obstacle.line width", width)
        obstacle.points = points  # type: ignore[assignment]
        return obstacle

    @property
    def points(self) -> Polyline:
        """The corners, x forward and y left. A circle has none."""
        return self._points

    @points.setter
    def points(self, value: Polyline) -> None:
        points = checked_corners("Obstacle.points", value, 3 if self._width is None else 2)
        chain = (*points, points[0]) if self._width is None else points
        self._points: Polyline = points
        self._ends, self._radius = tuple(end for edge in pairwise(chain) for end in edge), 0.0
        self._publish()

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it blocks nothing"

    def _arguments(self) -> dict[str, Any]:
        if self._radius:
            return {"radius": self._radius}
        return super()._arguments() | ({} if self._width is None else {"width": self._width})

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        if arguments.get("radius"):
            return cls.circle(arguments["radius"])
        if arguments.get("width") is None:
            return cls(arguments["points"])
        return cls.line(arguments["points"], width=arguments["width"])

    def __repr__(self) -> str:
        maker = ".circle" if self._radius else "" if self._width is None else ".line"
        return super().__repr__().replace("(", f"{maker}(", 1)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        radii, widths = [each._radius for each in instances], [each._width for each in instances]
        return super()._export(instances) | {"radius": radii, "width": widths}

    @property
    def _thickness(self) -> float:
        """The radius of its edges."""
        return self._radius or 0.5 * (self._width or 0.0)

    @property
    def _is_filled(self) -> bool:
        return not self._radius and self._width is None

    def _write(self, store: Store, row: int) -> None:
        store.feature(Obstacles).shape(row, self._ends, self._thickness, self._is_filled)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Obstacles).leave(row)


def outline_at(obstacle: Obstacle, x: float, y: float, cosine: float, sine: float) -> Outline:
    ends = np.array(obstacle._ends)
    ends = ends * cosine + ends[:, ::-1] * (-sine, sine) + (x, y)
    return Outline(ends, obstacle._thickness, obstacle._is_filled)
