"""Zone: an area that reports who comes and goes."""

from collections.abc import Collection
from typing import Any, Self

from numpy.typing import ArrayLike

from ecs_movement._checks import bit_set, positive, signed
from ecs_movement._maps.obstacle import checked_corners
from ecs_movement._movers.polylines import Polyline, Polylines
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.store import Store
from ecs_movement._units.pose import Position
from ecs_movement._units.stages import Stage
from ecs_movement._zones.crossings import Area
from ecs_movement._zones.visits import Visits


class Zone(Component):
    """An area in the shape of a polygon, at the entity's Position and Heading.

    A unit whose centre comes in gets ENTERED, and then EXITED, if its `Body.layer` has a bit of
    `mask`. A unit with no Body is layer 1. One instance may be given to many entities.
    """

    __slots__ = ("_mask", "_points", "_radius")
    _fields = ("points", "mask")
    _rarely_set = (("mask", -1),)
    _stages = (Stage.ArrivalSystem,)
    _is_scenery = True
    _radius: float  # Only a circle has one.

    mask = Setting(bit_set)

    def __init__(self, points: ArrayLike, *, mask: int = -1) -> None:
        super().__init__()
        self.points, self.mask = points, mask  # type: ignore[assignment]

    @classmethod
    def rectangle(cls, width: float, height: float, *, mask: int = -1) -> Self:
        """Centred on the Position, with its width along the Heading."""
        x = 0.5 * positive("Zone.rectangle width", width)
        y = 0.5 * positive("Zone.rectangle height", height)
        return cls([(-x, -y), (x, -y), (x, y), (-x, y)], mask=mask)

    @classmethod
    def circle(cls, radius: float, *, mask: int = -1) -> Self:
        """Centred on the Position."""
        zone = cls.rectangle(1.0, 1.0, mask=mask)
        zone._points, zone._radius = (), positive("Zone.circle radius", radius)
        return zone

    @property
    def points(self) -> Polyline:
        """The corners, x forward and y left. A circle has none."""
        return self._points

    @points.setter
    def points(self, value: Polyline) -> None:
        self._points: Polyline = checked_corners("Zone.points", value, 3)
        self._radius = 0.0
        self._publish()

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so nothing can enter it"

    def _arguments(self) -> dict[str, Any]:
        return {"radius": self._radius, "mask": self.mask} if self._radius else super()._arguments()

    @classmethod
    def _build(cls, **arguments: Any) -> Self:
        if arguments.get("radius"):
            return cls.circle(arguments["radius"], mask=arguments["mask"])
        return cls(arguments["points"], mask=arguments["mask"])

    def __repr__(self) -> str:
        return super().__repr__().replace("(", ".circle(" if self._radius else "(", 1)

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        return super()._export(instances) | {"radius": [each._radius for each in instances]}

    def _write(self, store: Store, row: int) -> None:
        store.feature(Visits).add(row)
        xs, ys = zip(*self._points or [(-self._radius,) * 2, (self._radius,) * 2], strict=True)
        start = store.feature(Polylines).share(self._points, ()) if self._points else 0
        box = min(xs), min(ys), max(xs), max(ys)
        store.table(Area).array[row] = (
            start,
            len(self._points),
            self._radius,
            *box,
            signed(self.mask),
        )

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Visits).discard(row)
