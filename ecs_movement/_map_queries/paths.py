"""find_path, reachable and nearest_free. Each takes a Body for its size and terrain, or None.

With no walls, or for a flying body, every point is free and every way is straight.
"""

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, pair, point_pairs
from ecs_movement._crowd.crowd import Body
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Flags, Points
from ecs_movement._map_queries.path_search import PathQueries, move_to_nearest_free
from ecs_movement._maps.terrain import TerrainClasses, shares_of
from ecs_movement._maps.world_map import WorldMap, world_map_of
from ecs_movement._store.store import Store
from ecs_movement._units.world import synced_store


def find_path(start: ArrayLike, goal: ArrayLike, *, body: Body | None = None) -> Points | None:
    """The (n, 2) corners of a way from `start` to `goal`, both included. None is a point.

    It is None if the body does not fit at either end, or if there is no way.
    """
    ends = (*pair("find_path start", start), *pair("find_path goal", goal))
    store, world_map, terrain_class, radius = _map_for("find_path", body)
    if world_map is None:
        return np.reshape(ends, (2, 2))
    return store.feature(PathQueries).find_path(terrain_class, radius, ends)


def reachable(starts: ArrayLike, goals: ArrayLike, *, body: Body | None = None) -> Flags:
    """Whether `find_path` would find each way, with no search. Either may be one point for all."""
    origins, ends = point_pairs("reachable", ("starts", "goals"), starts, goals)
    store, world_map, terrain_class, radius = _map_for("reachable", body)
    return (
        np.ones(len(ends), np.bool_)
        if world_map is None
        else store.feature(PathQueries).are_joined(terrain_class, radius, origins, ends)
    )


def nearest_free(points: ArrayLike, *, body: Body | None = None) -> Points:
    """For each point, the nearest place where the body fits. A ValueError if there is none."""
    places = any_points("nearest_free points", points)
    _, world_map, terrain_class, radius = _map_for("nearest_free", body)
    if world_map is not None and not move_to_nearest_free(
        world_map.view_of(terrain_class), places, radius
    ):
        raise ValueError(f"nearest_free: the map has no room for {body or 'a point'} near enough")
    return places


def _map_for(label: str, body: Body | None) -> tuple[Store, WorldMap | None, int, float]:
    store = synced_store()
    if body is None:
        return store, world_map_of(store), 0, 0.0
    if not isinstance(body, Body):
        raise TypeError(refusal(f"{label} body", "a Body or None", body))
    if body.flying or world_map_of(store) is None:
        return store, None, 0, 0.0
    terrain_class = store.feature(TerrainClasses).number_of(shares_of(body.terrain))
    return store, world_map_of(store), terrain_class, body.radius
