"""What the bodies touch: each other, and walls."""

import numpy as np

from ecs_movement._crowd.crowd import Body
from ecs_movement._kernels.records import IntGrid, Ints, Points
from ecs_movement._navigation.travellers import Transit
from ecs_movement._spatial.pairs import touching_pairs
from ecs_movement._units.columns import Collider, WallContact
from ecs_movement._units.world import synced_store


def contacts() -> IntGrid:
    """A (k, 2) array of the bodies that touch, each pair once, ascending.

    Bodies that meet touch when their gap is at most 2% of their two radii. Raises ValueError for
    over 20 million pairs.
    """
    store = synced_store()
    pairs = touching_pairs(store, Body)
    if Transit not in store.tables:
        return pairs
    in_links = store.identities.array["entity"][store.table(Transit).array["unseen"]]
    return pairs[~np.isin(pairs, in_links).any(axis=1)]


def wall_contacts() -> tuple[Ints, Points, Ints]:
    """The bodies that a wall stopped in the last tick, ascending: `(entities, normals, obstacles)`.

    Each normal is a unit vector out of the first wall that the body met. Its obstacle is that
    wall's entity, or 0 for the level's own.
    """
    store = synced_store()
    contacts, entities = store.table(WallContact).array, store.identities.array["entity"]
    touching = (contacts["normal_x"] != 0.0) | (contacts["normal_y"] != 0.0)
    rows = np.flatnonzero(touching & (store.table(Collider).array["radius"] > 0.0))
    rows = rows[np.argsort(entities[rows], kind="stable")]
    normals = np.column_stack([contacts["normal_x"][rows], contacts["normal_y"][rows]])
    return entities[rows], normals, contacts["owner"][rows]
