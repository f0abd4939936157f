"""find_path, reachable and nearest_free. Each takes a Body for its size and terrain, or None.

With no map, or for a flying body, every point is free and every way is straight.
"""

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, pair, point_pairs
from ecs_movement._crowd.crowd import Body
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Flags, Points
from ecs_movement._navigation.atlas import Atlas
from ecs_movement._navigation.grounds import Grounds, shares_of
from ecs_movement._navigation.navigator import atlas_of
from ecs_movement._navigation.path_queries import PathQueries, are_joined, move_to_nearest_free
from ecs_movement._store.store import Store
from ecs_movement._store.world import synced_store


def find_path(start: ArrayLike, goal: ArrayLike, *, body: Body | None = None) -> Points | None:
    """The (n, 2) corners of a way from `start` to `goal`, both included. None is a point.

    It is None if the body does not fit at either end, or if there is no way.
    """
    ends = (*pair("find_path start", start), *pair("find_path goal", goal))
    store, atlas, ground, radius = _map_for("find_path", body)
    if atlas is None:
        return np.reshape(ends, (2, 2))
    return store.feature(PathQueries).find_path(atlas, ground, radius, ends)


def reachable(starts: ArrayLike, goals: ArrayLike, *, body: Body | None = None) -> Flags:
    """Whether `find_path` would find each way, with no search. Either may be one point for all."""
    origins, ends = point_pairs("reachable", ("starts", "goals"), starts, goals)
    _, atlas, ground, radius = _map_for("reachable", body)
    return (
        np.ones(len(ends), np.bool_)
        if atlas is None
        else are_joined(atlas, ground, radius, origins, ends)
    )


def nearest_free(points: ArrayLike, *, body: Body | None = None) -> Points:
    """For each point, the nearest place where the body fits. A ValueError if there is none."""
    places = any_points("nearest_free points", points)
    _, atlas, ground, radius = _map_for("nearest_free", body)
    if atlas is not None and not move_to_nearest_free(atlas.terrain(ground), places, radius):
        raise ValueError(f"nearest_free: the map has no room for {body or 'a point'} near enough")
    return places


def _map_for(label: str, body: Body | None) -> tuple[Store, Atlas | None, int, float]:
    store = synced_store()
    if body is None:
        return store, atlas_of(store), 0, 0.0
    if not isinstance(body, Body):
        raise TypeError(refusal(f"{label} body", "a Body or None", body))
    if body.flying or store.walls is None:
        return store, None, 0, 0.0
    ground = store.feature(Grounds).number_of(shares_of(body.terrain))
    return store, atlas_of(store), ground, body.radius
