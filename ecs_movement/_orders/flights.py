"""Loiter and AttackRun, which turn a MoveTarget into a pattern that never ends."""

from collections.abc import Collection

from ecs_movement._checks import flag, non_negative, one_of, optional, positive
from ecs_movement._movers.limits import TurnRadius
from ecs_movement._movers.tables import APPROACHING, CIRCLE, EIGHT, ORBIT, Flight
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit

_PATTERNS = {"circle": CIRCLE, "eight": EIGHT, "orbit": ORBIT}


class _Pattern(Component):
    __slots__ = ()

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if TurnRadius in kinds else "TurnRadius, so it will simply arrive"


class Loiter(_Pattern):
    """With a MoveTarget and a TurnRadius: never stop.

    "circle" and "eight" pass through the target every lap, and "orbit" circles round it. Each lap
    sends PASSED. A `radius` of None, or under the turn radius, is the turn radius.
    """

    __slots__ = ("_clockwise", "_pattern", "_radius")
    _fields = ("pattern", "radius", "clockwise")

    pattern = Setting(one_of(*_PATTERNS))
    radius = Setting(optional(positive))
    clockwise = Setting(flag)

    def __init__(
        self, pattern: str = "circle", *, radius: float | None = None, clockwise: bool = False
    ) -> None:
        super().__init__()
        self.pattern, self.radius, self.clockwise = pattern, radius, clockwise

    def _write(self, store: Store, row: int) -> None:
        flights = store.table(Flight).fields
        sense = -1.0 if self.clockwise else 1.0
        if flights.sense[row] != sense and not flights.attacking[row]:
            flights.phase[row] = APPROACHING
        flights.loiter[row], flights.sense[row] = _PATTERNS[self.pattern], sense
        flights.loiter_radius[row] = self.radius or 0.0
        store.table(Unit).fields.patterned[row] = True

    def _detach(self, store: Store, row: int) -> None:
        flights = store.table(Flight).fields
        flights.loiter[row], flights.loiter_radius[row], flights.sense[row] = 0, 0.0, 0.0


class AttackRun(_Pattern):
    """With a MoveTarget and a TurnRadius: repeated passes, each of which sends PASSED.

    After a pass the unit flies straight on until its tangent back to the target is `min_tangent`
    long. Its turn radius eases to `turn_radius` over `blend_time` seconds, and back when the
    attack ends. It takes precedence over Loiter.
    """

    __slots__ = ("_blend_time", "_min_tangent", "_turn_radius")
    _fields = ("min_tangent", "turn_radius", "blend_time")

    min_tangent = Setting(non_negative)
    turn_radius = Setting(optional(positive))
    blend_time = Setting(non_negative)

    def __init__(
        self, min_tangent: float, *, turn_radius: float | None = None, blend_time: float = 1.0
    ) -> None:
        super().__init__()
        self.min_tangent, self.turn_radius, self.blend_time = min_tangent, turn_radius, blend_time

    def _write(self, store: Store, row: int) -> None:
        flights = store.table(Flight).fields
        flights.attacking[row], flights.min_tangent[row] = True, self.min_tangent
        flights.blend_time[row] = self.blend_time
        flights.tightens[row] = self.turn_radius is not None
        if self.turn_radius is not None:
            flights.attack_radius[row] = self.turn_radius
        store.table(Unit).fields.patterned[row] = True

    def _detach(self, store: Store, row: int) -> None:
        store.table(Flight).fields.attacking[row] = False
