"""Trigonometry and `exp` that give the same bits on every platform, in kernels and in Python.

The C library's differ in the last digit between systems, and even between processors, which is
enough to put a lockstep game out of sync. These use only operations that IEEE 754 defines exactly.
Each shrinks its argument to a short range, by Cody and Waite's method, and sums a Taylor series.
"""

import math

import numpy as np

from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, Points

# Constants in parts that add up to them. Each part but the last has 33 bits, so that its product
# with a whole number of 20 bits is exact.
_QUARTER_TURN = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
_LOG_2 = (0.6931471804855391, 7.440617110012397e-11)
_PART = 2.0**20
_LARGEST_ANGLE = _PART * _PART * _QUARTER_TURN[0]

# The nearest float to a constant, and what is left over.
_ATAN_OF_HALF = (0.4636476090008061, 2.2698777452961687e-17)
_EIGHTH_TURN = (math.pi / 4, 3.061616997868383e-17)

_ROUNDER = 1.5 * 2.0**52  # Floats of this size have no fractional digits.


@inlined
def _nearest_whole(x: float) -> float:
    return (x + _ROUNDER) - _ROUNDER


@inlined
def _reduced(angle: float) -> tuple[float, float, float]:
    """The nearest quarter turn, from -2 to 2, then the rest of the angle and its rounding error."""
    while abs(angle) > _LARGEST_ANGLE:  # Neighbouring floats are 0.01 degrees apart by now.
        angle -= _nearest_whole(angle / math.tau) * math.tau
    quarters = _nearest_whole(angle * (2.0 / math.pi))
    many = _nearest_whole(quarters / _PART) * _PART
    few = quarters - many
    first, second, third = _QUARTER_TURN
    exact, small = angle - many * first - few * first - many * second, few * second
    rough = exact - small
    error = exact - rough - small - quarters * third
    rest = rough + error
    return quarters - 4.0 * _nearest_whole(0.25 * quarters), rest, rough - rest + error


@kernel
def sin_cos(angle: float) -> tuple[float, float]:
    """The sine and the cosine, for little more than the price of one."""
    if angle == 0.0:
        return angle, 1.0
    quarters, x, error = _reduced(angle)
    z = x * x
    odd = 1 / 6227020800 + z * (-1 / 1307674368000 + z * (1 / 355687428096000))
    odd = -1 / 6 + z * (1 / 120 + z * (-1 / 5040 + z * (1 / 362880 + z * (z * odd - 1 / 39916800))))
    even = 1 / 479001600 + z * (-1 / 87178291200 + z * (1 / 20922789888000))
    even = 1 / 24 + z * (-1 / 720 + z * (1 / 40320 + z * (z * even - 1 / 3628800)))
    rough = 1.0 - 0.5 * z
    sine = x + (x * z * odd + error * rough)
    cosine = rough + (1.0 - rough - 0.5 * z + (z * z * even - x * error))
    if quarters == 0.0:
        return sine, cosine
    if abs(quarters) == 1.0:
        return quarters * cosine, -quarters * sine
    return -sine, -cosine


@kernel
def sin(angle: float) -> float:
    return sin_cos(angle)[0]


@kernel
def cos(angle: float) -> float:
    return sin_cos(angle)[1]


@inlined
def _first_octant(low: float, high: float) -> tuple[float, float]:
    """atan(low / high), for 0 <= low <= high, as a large part and a small one."""
    if low == high:  # Zeros and infinities too.
        return _EIGHTH_TURN if high > 0.0 else (0.0, 0.0)
    # Turn the vector back by a known angle, which leaves a slope of at most 1/4.
    if low <= 0.25 * high:
        known, slope = (0.0, 0.0), low / high
    elif low <= 0.75 * high:
        known, slope = _ATAN_OF_HALF, (low - 0.5 * high) / (high + 0.5 * low)
    else:
        known, slope = _EIGHTH_TURN, (low - high) / (high + low)
    z = slope * slope
    w = z * z
    minus = 1 / 3 + w * (1 / 7 + w * (1 / 11 + w * (1 / 15 + w * (1 / 19 + w * (1 / 23)))))
    plus = 1 / 5 + w * (1 / 9 + w * (1 / 13 + w * (1 / 17 + w * (1 / 21 + w * (1 / 25)))))
    large = known[0] + slope
    return large, known[0] - large + slope + (known[1] + slope * (w * plus - z * minus))


@kernel
def atan2(y: float, x: float) -> float:
    """The angle of (x, y), from -pi to pi. Signed zeros count, as in `math.atan2`."""
    steep, behind = abs(y) > abs(x), math.copysign(1.0, x) < 0.0
    low, high = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    large, small = _first_octant(low, high)
    eighths = 2.0 if steep else 4.0 if behind else 0.0
    sense = 1.0 if steep == behind else -1.0
    axis = eighths * _EIGHTH_TURN[0]
    rough = axis + sense * large
    error = axis - rough + sense * large + (eighths * _EIGHTH_TURN[1] + sense * small)
    return math.copysign(rough + error, y)


@kernel
def atan(slope: float) -> float:
    return atan2(slope, 1.0)


@kernel
def asin(sine: float) -> float:
    return atan2(sine, math.sqrt((1.0 - sine) * (1.0 + sine)))


@kernel
def acos(cosine: float) -> float:
    return atan2(math.sqrt((1.0 - cosine) * (1.0 + cosine)), cosine)


@kernel
def hypot(x: float, y: float) -> float:
    """It takes no care over overflow, which the limits on coordinates make needless."""
    return math.sqrt(x * x + y * y)


@kernel
def exp(x: float) -> float:
    if not abs(x) < 709.0:  # Near the ends of the floats' range, or NaN.
        return 0.0 if x < 0.0 else x * math.inf
    doublings = _nearest_whole(x * 1.4426950408889634)
    rest = x - doublings * _LOG_2[0] - doublings * _LOG_2[1]
    series = 1.0
    for term in range(13, 2, -1):
        series = 1.0 + series * (rest / term)
    power = 1.0 + (rest + 0.5 * rest * rest * series)
    count, factor = int(abs(doublings)), 2.0 if x > 0.0 else 0.5
    while count:
        if count & 1:
            power *= factor
        count >>= 1
        if count:
            factor *= factor
    return power


def angles_of(vectors: Points) -> Floats:
    """`atan2` for each (x, y) row."""
    angles = np.empty(len(vectors))
    _fill_angles(np.ascontiguousarray(vectors), angles)
    return angles


def directions_of(angles: Floats) -> Points:
    """A (cos, sin) row for each angle."""
    vectors = np.empty((len(angles), 2))
    _fill_directions(np.ascontiguousarray(angles), vectors)
    return vectors


@kernel
def _fill_angles(vectors: Points, angles: Floats) -> None:
    for row in range(len(angles)):
        angles[row] = atan2(vectors[row, 1], vectors[row, 0])


@kernel
def _fill_directions(angles: Floats, vectors: Points) -> None:
    for row in range(len(angles)):
        vectors[row, 1], vectors[row, 0] = sin_cos(angles[row])
