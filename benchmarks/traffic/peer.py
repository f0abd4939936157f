"""Plays a scene in RVO2. Each agent makes for the furthest waypoint in its sight."""

import numpy as np
import pyrvo
import shapely

import ecs_movement as em
from ecs_movement.testing import fresh_world
from traffic.scenes import SCENES, SPEED, Flow, Scene

HORIZONS = (0.5, 1.0, 2.0)  # Seconds. The quickest of these is reported.


def play_rvo2(name, seed=0, limit=60):
    return min((_play(name, seed, each, limit) for each in HORIZONS), key=lambda run: run.seconds)


def _play(name, seed, horizon, limit):
    with fresh_world():
        scene = Scene(seed)
        is_over, trail = SCENES[name](scene), [em.positions(scene.units)]
    radius = scene.radii[0]
    reach = 2 * radius + horizon * SPEED
    peer = pyrvo.RVOSimulator(scene.dt, reach, 10, horizon, 0.25, radius, SPEED)
    for start in trail[0].tolist():
        peer.add_agent(tuple(start))
    for outline in _outlines(scene.grid):
        peer.add_obstacle(outline)
    peer.process_obstacles()
    while not is_over(trail[-1]) and len(trail) <= limit / scene.dt:
        aims = [
            _aim(peer, tuple(at), [tuple(goal), *scene.waypoints[::-1]], radius)
            for at, goal in zip(trail[-1].tolist(), scene.goals, strict=True)
        ]
        ways = aims - trail[-1]
        wishes = ways * SPEED / np.maximum(np.hypot(*ways.T), SPEED * scene.dt)[:, None]
        wishes += scene.random.normal(0, 1e-3 * SPEED, wishes.shape)  # It breaks symmetry.
        for agent, wish in enumerate(wishes.tolist()):
            peer.set_agent_pref_velocity(agent, tuple(wish))
        peer.do_step()
        points = map(peer.get_agent_position, range(len(wishes)))
        trail.append(np.array([(point.x, point.y) for point in points]))
    return Flow(scene, np.array(trail))


def _aim(peer, at, aims, radius):
    return next((each for each in aims if peer.query_visibility(at, each, 0.9 * radius)), aims[-1])


def _outlines(grid):
    corners = np.argwhere(grid.blocked)[:, ::-1] * grid.cell_size + grid.origin
    walls = shapely.union_all(shapely.box(*corners.T, *(corners + grid.cell_size).T))
    for part in shapely.get_parts(shapely.orient_polygons(walls.simplify(0))):
        for ring in shapely.get_rings(part):
            yield list(ring.coords)[:-1]
