"""What a combination of component types implies: its mover, its warnings and its stages."""

from functools import cache
from typing import NamedTuple

from ecs_movement._store.component import KIND_BITS
from ecs_movement._units.columns import CARRIED, GAME_MOVED, LINEAR, SEEK, TURNING, UNPLACED
from ecs_movement._units.stages import Stage

_MOVER_STAGES = {
    LINEAR: Stage.LinearMoveSystem,
    SEEK: Stage.SeekSystem,
    TURNING: Stage.TurningCircleSystem,
}


class Profile(NamedTuple):
    mover: int
    ordered: bool
    complaints: tuple[str, ...]  # Each ends the sentence "entity 7 ...".
    stages: dict[Stage, str]  # The stages that it needs, each with a component that needs it.


@cache
def profile_of(bits: int) -> Profile:
    kinds = [kind for kind, bit in KIND_BITS.items() if bits & bit]
    mover = _mover({kind.__name__ for kind in kinds})
    orders = [kind.__name__ for kind in kinds if kind._is_order]
    complaints = tuple(
        f"has {kind.__name__} but no {lack}" for kind in kinds if (lack := kind._lacks(kinds))
    )
    stages = {Stage(stage): kind.__name__ for kind in kinds for stage in kind._stages}
    if orders and mover in _MOVER_STAGES:
        stages[_MOVER_STAGES[mover]] = orders[0]
    return Profile(mover, bool(orders), complaints, stages)


def _mover(names: set[str]) -> int:
    if "Position" not in names:
        return UNPLACED
    if "Attached" in names:
        return CARRIED
    if "Speed" not in names:
        return GAME_MOVED
    if {"Heading", "TurnRadius"} <= names:
        return TURNING
    return SEEK if {"Heading", "TurnRate"} <= names else LINEAR
