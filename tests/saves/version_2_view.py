"""What a game can see of a loaded world, as `data/version_2.json` notes it."""

import version_1_view

import ecs_movement as em


def seen(entities):
    grid = em.get_map()
    return {
        "units": version_1_view.seen(entities),
        "facings": em.facings(entities).tolist(),
        "map": [grid.cell_size, *grid.origin],
        "layers": [layer.tolist() for layer in (grid.blocked, grid.cost, grid.terrain)],
    }
