"""The quickest way for a car that can reverse (Reeds and Shepp, 1990).

Their shortest paths have at most five pieces: a first arc, a middle, and a last arc. Seen along
the heading at the end of the first arc, each kind of middle shifts the turning circle by a known
offset. That offset must be as long as the way from the first circle to the last, which fixes the
middle, and turning it onto that way fixes the two arcs. Every piece may be driven in either gear.

Lengths are in turn radii, and negative backwards. A side is 1 for left, -1 for right, and 0 for a
straight.
"""

import math
from typing import NamedTuple

from ecs_movement._geometry.dubins import path_to_pose
from ecs_movement._geometry.paths import (
    Path,
    anticlockwise,
    distance_to_disc,
    path_to_point,
    tangent_squared,
)
from ecs_movement._geometry.plane import TAU, in_frame, length, sine_and_versine
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined

PIECES = 5
_QUARTER = 0.5 * math.pi
_BACKING_ARCS = 12  # How many opening arcs, up to a quarter turn, a path to a point tries.
_GEAR_CHANGE = 1e-9  # In radii. Many paths tie, and the one with the fewest changes should win.

Five = tuple[float, float, float, float, float]


class Gearing(NamedTuple):
    """What a path's time depends on."""

    forwards: float  # Top speeds.
    backwards: float
    rise: float  # Seconds to gain a unit of speed,
    fall: float  # and to lose one.
    speed: float  # Now, with its sign.


class Manoeuvre(NamedTuple):
    seconds: float
    sides: Five
    runs: Five


@inlined
def _no_manoeuvre() -> Manoeuvre:
    return Manoeuvre(math.inf, (0.0, 0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0, 0.0))


@helper
def _time_for_run(gearing: Gearing, run: float, speed: float) -> float:
    """Seconds to cover `run` in one gear, starting at `speed` and ending at rest."""
    top = gearing.forwards if run > 0.0 else gearing.backwards
    rise = gearing.rise
    fall = gearing.fall
    speed, run = speed if run > 0.0 else -speed, abs(run)
    seconds = _GEAR_CHANGE / gearing.forwards if speed <= 0.0 else 0.0
    if rise + fall == 0.0:
        return seconds + run / top
    stopping = 0.5 * speed * speed * fall
    if speed < 0.0 or stopping > run * (1.0 + 1e-6):  # It must stop first, and make that up.
        seconds = seconds + abs(speed) * fall
        run = stopping + (run if speed < 0.0 else -run)
        speed = 0.0
    peak = max(
        min(top, math.sqrt((2.0 * run + speed * speed * rise) / (rise + fall))), speed, 1e-150
    )
    slopes = 0.5 * (peak * peak - speed * speed) * rise + 0.5 * peak * peak * fall
    return seconds + (peak - speed) * rise + peak * fall + max(run - slopes, 0.0) / peak


@helper
def _quicker(best: Manoeuvre, gearing: Gearing, sides: Five, runs: Five, slack: float) -> Manoeuvre:
    """`best`, or these pieces if they take less time. Any shorter than `slack` is dropped."""
    least = abs(runs[0]) + abs(runs[1]) + abs(runs[2]) + abs(runs[3]) + abs(runs[4])
    if least > best.seconds * max(gearing.forwards, gearing.backwards, abs(gearing.speed)):
        return best
    runs = (
        runs[0] * (abs(runs[0]) > slack),
        runs[1] * (abs(runs[1]) > slack),
        runs[2] * (abs(runs[2]) > slack),
        runs[3] * (abs(runs[3]) > slack),
        runs[4] * (abs(runs[4]) > slack),
    )
    seconds, run, speed = 0.0, 0.0, gearing.speed
    for piece in runs:
        if piece * run < 0.0:
            seconds, run, speed = seconds + _time_for_run(gearing, run, speed), 0.0, 0.0
        run += piece
    if run != 0.0:
        seconds += _time_for_run(gearing, run, speed)
    return Manoeuvre(seconds, sides, runs) if seconds < best.seconds else best


@inlined
def _arc(gearing: Gearing, side: float, turn: float) -> float:
    """The quicker way round a circle, for a turn of any size."""
    ahead = anticlockwise(side * turn, 0.0)
    return ahead if ahead * gearing.backwards <= (TAU - ahead) * gearing.forwards else ahead - TAU


@inlined
def _forwards(best: Manoeuvre, gearing: Gearing, path: Path, slack: float) -> Manoeuvre:
    sides = path.first_bend, path.second_bend, path.third_bend, 0.0, 0.0
    return _quicker(best, gearing, sides, (path.first, path.second, path.third, 0.0, 0.0), slack)


@helper
def manoeuvre_to_pose(
    gearing: Gearing,
    ahead: float,
    left: float,
    facing_ahead: float,
    facing_left: float,
    slack: float,
) -> Manoeuvre:
    facing, tiny = trig.atan2(facing_left, facing_ahead), slack / (1.0 + length(ahead, left))
    best = _forwards(
        _no_manoeuvre(),
        gearing,
        path_to_pose(ahead, left, facing_ahead, facing_left, 1.0, slack),
        tiny,
    )
    for first in (1.0, -1.0):
        for last in (first, -first):
            dx, dy = ahead - last * facing_left, left + last * facing_ahead - first
            apart = length(dx, dy)
            bearing = trig.atan2(dy, dx) if apart > slack else 0.0
            best = _with_straight(best, gearing, first, last, apart, bearing, facing, tiny)
            if first == last:
                best = _three_arcs(best, gearing, first, apart, bearing, facing, tiny)
            else:
                best = _four_arcs(best, gearing, first, apart, bearing, facing, tiny)
    return best


@helper
def _with_straight(
    best: Manoeuvre,
    gearing: Gearing,
    first: float,
    last: float,
    apart: float,
    bearing: float,
    facing: float,
    slack: float,
) -> Manoeuvre:
    """The straight may have a quarter turn, either way, before it and after it."""
    for before in (0.0, 1.0, -1.0):
        for after in (0.0, 1.0, -1.0):
            side_in, side_out = -first if before else first, -last if after else last
            across = side_out - side_in
            if apart < abs(across) - slack:
                continue
            tangent = math.sqrt(max(apart * apart - across * across, 0.0))
            for along in (tangent, -tangent):
                course = bearing - trig.atan2(across, along)
                runs = (
                    _arc(gearing, first, course - before * _QUARTER),
                    side_in * before * _QUARTER,
                    along + 2.0 * (first * before - side_out * after),
                    side_out * after * _QUARTER,
                    _arc(gearing, last, facing - course - after * _QUARTER),
                )
                best = _quicker(best, gearing, (first, side_in, 0.0, side_out, last), runs, slack)
    return best


@helper
def _three_arcs(
    best: Manoeuvre,
    gearing: Gearing,
    side: float,
    apart: float,
    bearing: float,
    facing: float,
    slack: float,
) -> Manoeuvre:
    if apart <= 4.0:
        for sense in (1.0, -1.0):
            middle = 2.0 * sense * trig.asin(0.25 * apart)
            course = bearing - 0.5 * middle - (math.pi if side * sense > 0.0 else 0.0)
            turn_in = _arc(gearing, side, course)
            turn_out = _arc(gearing, side, facing - course - middle)
            runs = turn_in, _arc(gearing, -side, middle), turn_out, 0.0, 0.0
            best = _quicker(best, gearing, (side, -side, side, 0.0, 0.0), runs, slack)
    return best


@helper
def _four_arcs(
    best: Manoeuvre,
    gearing: Gearing,
    side: float,
    apart: float,
    bearing: float,
    facing: float,
    slack: float,
) -> Manoeuvre:
    """The middle two are of one length. The second undoes the turn of the first, or doubles it."""
    for cosine, turns in (
        (1.25 - apart * apart / 16.0, 0.0),
        (0.5 + 0.25 * apart, 2.0),
        (0.5 - 0.25 * apart, 2.0),
    ):
        if abs(cosine) > 1.0:
            continue
        for sense in (1.0, -1.0):
            turn = sense * trig.acos(cosine)
            sine, (end_sine, end_cosine) = trig.sin(turn), trig.sin_cos(turns * turn)
            course = bearing - trig.atan2(
                side * (cosine - 1.0 - end_cosine), side * (end_sine - sine)
            )
            turn_in = _arc(gearing, side, course)
            turn_out = _arc(gearing, -side, facing - course - turns * turn)
            runs = turn_in, -side * turn, side * (turns - 1.0) * turn, turn_out, 0.0
            best = _quicker(best, gearing, (side, -side, side, -side, 0.0), runs, slack)
    return best


@helper
def manoeuvre_to_point(
    gearing: Gearing, ahead: float, left: float, reach: float, slack: float
) -> Manoeuvre:
    """The quickest way to within `reach` of a point: in one gear, or after an arc in the other."""
    best, tiny = _no_manoeuvre(), slack / (1.0 + length(ahead, left))
    in_front = ahead > 0.0 and tangent_squared(ahead, abs(left), 1.0) >= 0.0
    is_plain = in_front and gearing.speed >= 0.0 and gearing.backwards <= gearing.forwards
    for step in range(1 if is_plain else _BACKING_ARCS + 1):
        for gear in (1.0, -1.0):
            for side in (1.0, -1.0):
                if step == 0 and (side < 0.0 or (is_plain and gear < 0.0)):
                    continue
                run = -gear * step * _QUARTER / _BACKING_ARCS
                sine, versine = sine_and_versine(side * run)
                x, y = in_frame(ahead - side * sine, left - side * versine, 1.0 - versine, sine)
                path = path_to_point(gear * x, y, 1.0, 0.999 * reach, slack)
                rest = distance_to_disc(path, gear * x, y, reach) if reach > 0.0 else math.inf
                second = min(path.first, rest)
                runs = run, gear * second, gear * min(path.second, rest - second), 0.0, 0.0
                best = _quicker(
                    best, gearing, (side, path.first_bend, path.second_bend, 0.0, 0.0), runs, tiny
                )
    return best
