"""Small scenes that each show one thing about how a crowd flows.

Each takes a Scene, sets it up, and returns a test of the positions that says when it is over.
Unless they say otherwise, cells are 20, radii 9 and speeds 100.
"""

import math
from dataclasses import dataclass

import esper
import numpy as np
from scipy.spatial.distance import pdist

import ecs_movement as em
from ecs_movement.testing import fresh_world

SPEED = 100.0


class Scene:
    def __init__(self, seed, rate=60, speed=SPEED):
        self.random, self.dt, self.speed = np.random.default_rng(seed), 1 / rate, speed
        self.units, self.radii, self.goals, self.grid = [], [], [], None
        self.waypoints = []  # For a peer that finds no paths.

    def use(self, blocked, cell=20, **options):
        self.grid = em.GridMap(blocked, cell, **options)
        em.set_map(self.grid)

    def spawn(self, points, goals=None, *parts, radius=9, heading=0.0, speed=None, **body):
        points = np.reshape(points, (-1, 2)) + self.random.uniform(-1, 1, (len(points), 2))
        units = [
            esper.create_entity(
                em.Position(*point),
                em.Heading(heading),
                em.Speed(self.speed, **(speed or {})),
                em.Body(radius, **body),
                *parts,
            )
            for point in points
        ]
        self.units += units
        self.radii += [radius] * len(units)
        if goals is not None:
            self.goals += np.broadcast_to(goals, points.shape).tolist()
            em.move(units, goals)
        return units


def block(columns, rows, centre, spacing=24):
    points = np.column_stack(np.divmod(np.arange(columns * rows), rows))
    return (points - points.mean(axis=0)) * spacing + centre


def corner(scene):
    """100 go along a corridor 6 cells wide, round a right angle, and on."""
    blocked = np.ones((70, 60), bool)
    blocked[2:8, :52] = blocked[2:, 46:52] = False
    scene.use(blocked)
    scene.spawn(block(20, 5, (480 - 228, 100), 22), (980, 1380))
    scene.waypoints = [(980, 100)]
    return lambda at: (at[:, 1] > 600).all()


def hairpin(scene):
    """100 go round the end of a wall."""
    blocked = np.zeros((50, 60), bool)
    blocked[25, :40] = True
    scene.use(blocked)
    scene.spawn(block(10, 10, (450, 350)), (180, 680))
    scene.waypoints = [(850, 470), (850, 550)]
    return lambda at: ((at[:, 1] > 520) & (at[:, 0] < 400)).all()


def crossing(scene):
    """Two streams of 80 cross at a right angle."""
    scene.use(np.zeros((160, 160), bool), origin=(-1500, -1500))
    east, north = block(16, 5, (-630, 0)), block(5, 16, (0, -630))
    scene.spawn(east, np.add(east, (2000, 0)))
    scene.spawn(north, np.add(north, (0, 2000)), heading=math.pi / 2)
    return lambda at: np.mean(np.append(at[:80, 0], at[80:, 1]) > 300) >= 0.9


def crossing_to_points(scene):
    """The same, with one goal for each stream."""
    is_over = crossing(scene)
    scene.goals = [(1200, 0)] * 80 + [(0, 1200)] * 80
    em.move(scene.units, scene.goals)
    return is_over


def _wall(scene, *doors):
    blocked = np.zeros((60, 80), bool)
    blocked[:, 40] = True
    for door in doors:
        blocked[door, 40] = False
    scene.use(blocked)


def door(scene):
    """150 go through a door of 2 cells."""
    _wall(scene, slice(29, 31))
    scene.spawn(block(10, 15, (580, 600)), (1300, 600))
    return lambda at: (at[:, 0] > 820).all()


def two_doors(scene):
    """The same, with another door 200 along the wall."""
    _wall(scene, slice(29, 31), slice(39, 41))
    scene.spawn(block(10, 15, (580, 600)), (1300, 600))
    return lambda at: (at[:, 0] > 820).all()


def two_way_door(scene):
    """60 against 60, at a door of 4 cells."""
    _wall(scene, slice(28, 32))
    scene.spawn(block(6, 10, (580, 600)), (1400, 600))
    scene.spawn(block(6, 10, (1040, 600)), (220, 600), heading=math.pi)
    return lambda at: (at[:60, 0] > 820).all() and (at[60:, 0] < 800).all()


def counterflow(scene):
    """60 against 60, in a corridor 6 cells wide."""
    blocked = np.zeros((60, 80), bool)
    blocked[:27, 25:55] = blocked[33:, 25:55] = True
    scene.use(blocked)
    scene.spawn(block(12, 5, (330, 600)), (1450, 600))
    scene.spawn(block(12, 5, (1270, 600)), (150, 600), heading=math.pi)
    return lambda at: (at[:60, 0] > 1100).all() and (at[60:, 0] < 500).all()


def formation_door(scene):
    """A box of 24 marches through a door of 2 cells."""
    _wall(scene, slice(29, 31))
    members = scene.spawn(block(6, 4, (600, 600), 26))
    em.move(em.create_formation(members, em.Box(26, columns=4)), (1400, 600))
    return lambda at: (at[:, 0] > 820).all()


def merging_formations(scene):
    """Three boxes of 25 set off side by side, and share a road with room for one."""
    blocked = np.zeros((60, 100), bool)
    blocked[:26, 40:65] = blocked[34:, 40:65] = True
    scene.use(blocked)
    for x, y in (450, 600), (470, 430), (480, 780):
        members = scene.spawn(block(5, 5, (x, y), 26))
        em.move(em.create_formation(members, em.Box(26)), (1700, y))
    return lambda at: not esper.get_component(em.MoveTarget)


def about_turn(scene):
    """100 packed vehicles are sent back the way that they face away from."""
    starts = block(10, 10, (0, 0), 21)
    scene.spawn(starts, (-1000, 0), em.TurnRadius(30), speed={"acceleration": 150})
    return lambda at: (at[:, 0] < starts[:, 0] - 200).all()


def surround(scene):
    """40 close round a large body, until 36 are in range."""
    prey = esper.create_entity(em.Position(0, 0), em.Body(30))
    for unit in scene.spawn(block(5, 8, (-350, 0))):
        esper.add_component(unit, em.MoveTarget.following(prey, radius=80, stay=True))
    return lambda at: (np.hypot(*at.T) <= 80.01).sum() >= 36


def soft_corner(scene):
    """Six go round dear ground."""
    cost = np.ones((24, 30))
    cost[:16, 12:18] = 5
    scene.use(np.zeros((24, 30), bool), 32, cost=cost)
    scene.spawn(block(2, 3, (150, 100), 26), (820, 150), radius=10)
    return lambda at: (np.hypot(*(at - (820, 150)).T) < 50).all()


SCENES = {
    each.__name__: each
    for each in (
        *(
            corner,
            hairpin,
            crossing,
            crossing_to_points,
            door,
            two_doors,
            two_way_door,
            counterflow,
        ),
        *(formation_door, merging_formations, about_turn, surround, soft_corner),
    )
}


@dataclass
class Flow:
    scene: Scene
    trail: np.ndarray  # By tick, then by body.

    @property
    def seconds(self):
        return (len(self.trail) - 1) * self.scene.dt

    @property
    def stops(self):
        """For each body."""
        return count_stops(self._steps) / len(self.scene.units)

    @property
    def reversals(self):
        """For each body and second."""
        return count_reversals(self._steps) / len(self.scene.units) / self.seconds

    @property
    def overlap(self):
        radii = np.array(self.scene.radii)
        reaches = np.add.outer(radii, radii)[np.triu_indices(len(radii), 1)]
        return max(1 - min((pdist(at) / reaches).min() for at in self.trail[::3]), 0)

    @property
    def _steps(self):
        return np.diff(self.trail, axis=0) / (self.scene.speed * self.scene.dt)


def count_stops(steps):
    """Falls from over half speed to under a fifth. Steps are by tick, and 1 is full speed."""
    speeds, fast, stops = np.linalg.norm(steps, axis=-1), False, 0
    for speed in speeds:
        stops += np.sum(fast & (speed < 0.2))
        fast = (fast | (speed > 0.5)) & (speed >= 0.2)
    return int(stops)


def count_reversals(steps):
    """Steps against the one before, both over a tenth of full speed."""
    brisk = np.linalg.norm(steps, axis=-1) > 0.1
    return int((((steps[1:] * steps[:-1]).sum(axis=-1) < 0) & brisk[1:] & brisk[:-1]).sum())


def play(name, seed=0, rate=60, limit=60, speed=SPEED):
    with fresh_world():
        scene = Scene(seed, rate, speed)
        is_over, trail = SCENES[name](scene), [em.positions(scene.units)]
        while not is_over(trail[-1]) and len(trail) <= limit * rate:
            esper.process(scene.dt)
            trail.append(em.positions(scene.units))
        return Flow(scene, np.array(trail))


def across_level(level, seed):
    """How long 60 take to cross a Level and gather at one point, over a lone unit's time."""
    start, goal = level.two_ends(np.random.default_rng(seed))
    times = []
    for count in 60, 1:
        with fresh_world():
            scene = Scene(seed)
            scene.use(level.blocked)
            scene.spawn(20 * level.round(start, count), 20 * goal)
            for tick in range(1, 300 * 60):
                esper.process(scene.dt)
                if not esper.get_component(em.MoveTarget):
                    times.append(tick)
                    break
    return times[0] / times[1]
