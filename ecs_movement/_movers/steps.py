"""Seek's two steps on plain numbers, for games that compose their own."""

import math
from collections.abc import Iterable

from ecs_movement._checks import finite, number_in, pair, wrapped_angle
from ecs_movement._kernels import trig
from ecs_movement._units.columns import ON_TARGET
from ecs_movement._units.pose import Position

Point = Iterable[float] | Position

_turn_limit = number_in(0.0, math.inf, "0 or more")


def turn_towards(heading: float, position: Point, target: Point, max_turn: float) -> float:
    """The heading after turning towards `target` the short way, by at most `max_turn` radians.

    A unit that is on its target keeps its heading.
    """
    heading = wrapped_angle("turn_towards heading", heading)
    x, y = pair("turn_towards position", position)
    target_x, target_y = pair("turn_towards target", target)
    max_turn = _turn_limit("turn_towards max_turn", max_turn)
    if trig.hypot(target_x - x, target_y - y) <= ON_TARGET:
        return heading
    bearing = trig.atan2(target_y - y, target_x - x)
    turn = math.remainder(bearing - heading, math.tau)
    if turn < 1e-12 - math.pi:
        turn = math.pi  # Dead astern is a tie, which goes left.
    turned = bearing if abs(turn) <= max_turn else heading + math.copysign(max_turn, turn)
    return wrapped_angle("turn_towards heading", turned)


def move_forward(position: Point, heading: float, distance: float) -> tuple[float, float]:
    """The point `distance` along `heading` from `position`."""
    x, y = pair("move_forward position", position)
    heading = finite("move_forward heading", heading)
    distance = finite("move_forward distance", distance)
    return x + distance * trig.cos(heading), y + distance * trig.sin(heading)
