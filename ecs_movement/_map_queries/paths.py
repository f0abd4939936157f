"""Questions about the way. Each takes a Body for its size, terrain and layer, or None.

With no walls, or for a flying body, every point is free and every way is straight.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import LARGEST, any_points, number_in, pair, point_pairs
from ecs_movement._crowd.crowd import Body
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Flags, Floats, Points
from ecs_movement._map_queries.path_lengths import find_lengths
from ecs_movement._map_queries.path_search import (
    Asker,
    PathQueries,
    find_joined,
    find_one_way,
    move_to_nearest_free,
)
from ecs_movement._maps.links import ANYONE
from ecs_movement._maps.terrain import TerrainClasses, shares_of
from ecs_movement._maps.world_map import WorldMap, world_map_of
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._units.world import synced_store

_limit = number_in(0.0, LARGEST, "from 0 to 1e12, or inf", or_infinite=True)
_POINT = Asker()


@uninterrupted
def find_path(start: ArrayLike, goal: ArrayLike, *, body: Body | None = None) -> Points | None:
    """The (n, 2) corners of a way from `start` to `goal`, both included. None is a point.

    It is None if the body does not fit at either end, or if there is no way. Where the way takes a
    Link, its two ends follow each other.
    """
    ends = (*pair("find_path start", start), *pair("find_path goal", goal))
    world_map, asker = _map_for("find_path", body)
    if world_map is None:
        return np.reshape(ends, (2, 2))
    queries = world_map.store.feature(PathQueries)
    count = queries.run(find_one_way, asker, ends, asker.radius)
    return queries.points[:count, :2].copy() if count > 0 else None


@uninterrupted
def path_lengths(
    start: ArrayLike, goals: ArrayLike, *, body: Body | None = None, limit: float = math.inf
) -> Floats:
    """The length of the way to each goal, from one search. Crossing a Link adds nothing.

    It is inf where `find_path` finds none, or where it is over `limit`, which also bounds the work.
    """
    origin, ends = pair("path_lengths start", start), any_points("path_lengths goals", goals)
    limit = _limit("path_lengths limit", limit)
    world_map, asker = _map_for("path_lengths", body)
    dx, dy = (ends - origin).T
    lengths: Floats = np.sqrt(dx * dx + dy * dy)
    if world_map is None:
        return np.where(lengths <= limit, lengths, math.inf)
    inputs = origin, ends, asker.radius, limit, lengths
    world_map.store.feature(PathQueries).run(find_lengths, asker, *inputs, backwards=True)
    return lengths


@uninterrupted
def reachable(starts: ArrayLike, goals: ArrayLike, *, body: Body | None = None) -> Flags:
    """Whether `find_path` would find each way, with no search. Either may be one point for all."""
    origins, ends = point_pairs("reachable", ("starts", "goals"), starts, goals)
    world_map, asker = _map_for("reachable", body)
    joined = np.ones(len(ends), np.bool_)
    if world_map is not None:
        queries = world_map.store.feature(PathQueries)
        queries.run(find_joined, asker, origins, ends, asker.radius, joined)
    return joined


@uninterrupted
def nearest_free(points: ArrayLike, *, body: Body | None = None) -> Points:
    """For each point, the nearest place where the body fits. A ValueError if there is none."""
    places = any_points("nearest_free points", points)
    world_map, asker = _map_for("nearest_free", body)
    if world_map is not None and not move_to_nearest_free(
        world_map.view_of(asker.terrain_class), places, asker.radius
    ):
        raise ValueError(f"nearest_free: the map has no room for {body or 'a point'} near enough")
    return places


def _map_for(label: str, body: Body | None) -> tuple[WorldMap | None, Asker]:
    store = synced_store()
    if body is None:
        return world_map_of(store), _POINT
    if not isinstance(body, Body):
        raise TypeError(refusal(f"{label} body", "a Body or None", body))
    if body.flying or (world_map := world_map_of(store)) is None:
        return None, _POINT
    terrain_class = store.feature(TerrainClasses).number_of(shares_of(body.terrain))
    world_map.catch_up_with_classes()
    traveller = world_map.links.traveller(body.layer) if world_map.links else ANYONE
    return world_map, Asker(terrain_class, False, body.radius, traveller)
