"""The nearest place for a disc among other discs and walls, by trying ring after ring."""

import math

from ecs_movement._geometry.plane import TAU, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record, Rows
from ecs_movement._walls.queries import fits, is_map, nearest_wall, sees
from ecs_movement._walls.view import MapView

USUAL_REACH = 32.0  # In radii. A search that goes further has coarser rings.
_RINGS = 32  # The last two lie three times as far apart as the first.
_BENDS = 0.0, 0.25, -0.25, 0.5, -0.5, 1.0, -1.0  # To the side of a short way, in its lengths.

Circle = tuple[float, float, float]  # x, y and radius.


class Place(Record):
    x: float
    y: float
    radius: float  # 0 if it needs no room.
    joined: bool  # It is clear of walls, and on the origin's side of them.
    taken: bool  # Others must keep clear of it.


# Those from a first to an end.
PlaceSpan = tuple[Rows[Place], int, int]


@helper
def nearest_vacancy(
    view: MapView,
    others: PlaceSpan,
    origin: Circle,
    disc: Circle,
    room: float,
    way: float,
    reach: float,
) -> tuple[float, float]:
    """Where to move a disc, or NaNs if nowhere within `reach`. Each ring starts at bearing `way`.

    The place is on the origin's side of any wall. It is `room` times their two radii from the
    origin and from each place that is taken.
    """
    (x, y, radius), (from_x, from_y, clear) = disc, origin
    pitch, distance = 0.5 * max(radius, reach / _RINGS), 0.0
    sight = nearest_wall(view, from_x, from_y, radius, 0.0, 0.0)[0] if is_map(view) else 0.0
    for ring in range(1, _RINGS + 1):
        bearings = int(TAU * distance / max(pitch, radius)) + 8 if distance else 1
        for step in range(bearings if distance <= reach else 0):
            turn = (step + 1) // 2 * (1 if step % 2 else -1) * TAU / bearings
            sine, cosine = trig.sin_cos(way + turn)
            to_x, to_y = x + distance * cosine, y + distance * sine
            if is_map(view) and not fits(view, to_x, to_y, radius):
                continue
            if clear > 0.0 and length(to_x - from_x, to_y - from_y) < room * (radius + clear):
                continue
            if is_vacant(others, (to_x, to_y, radius), room) and (
                not is_map(view)
                or (sight > 0.0 and sees(view, from_x, from_y, to_x, to_y, sight))
                or adjoins(view, others, origin, (to_x, to_y, radius))
            ):
                return to_x, to_y
        distance += pitch * (1.0 + 2.0 * ring / _RINGS)
    return math.nan, math.nan


@inlined
def is_vacant(others: PlaceSpan, disc: Circle, room: float) -> bool:
    (places, first, end), (x, y, radius) = others, disc
    for index in range(first, end):
        other = places[index]
        meets = other.taken and radius > 0.0 and other.radius > 0.0
        if meets and length(other.x - x, other.y - y) < room * (radius + other.radius):
            return False
    return True


@helper
def adjoins(view: MapView, others: PlaceSpan, origin: Circle, disc: Circle) -> bool:
    """Whether the nearest joined place, or else the origin, has a short way to a disc that fits.

    That is a straight one, or one with a single bend, as round a tree.
    """
    (places, first, end), (x, y, _), (to_x, to_y, radius), least = others, origin, disc, math.inf
    for index in range(first, end):
        place = places[index]
        if place.joined and length(to_x - place.x, to_y - place.y) < least:
            least, x, y = length(to_x - place.x, to_y - place.y), place.x, place.y
    for bend in _BENDS:
        via_x, via_y = 0.5 * (x + to_x) - bend * (to_y - y), 0.5 * (y + to_y) + bend * (to_x - x)
        if sees(view, x, y, via_x, via_y, radius) and sees(view, via_x, via_y, to_x, to_y, radius):
            return True
    return False
