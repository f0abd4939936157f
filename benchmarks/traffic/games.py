"""Plays one game of the traffic suite, and judges it."""

import math
from dataclasses import dataclass, field

import esper
import numpy as np
from scipy.spatial.distance import pdist

import ecs_movement as em
from ecs_movement.testing import fresh_world, run_until
from traffic.levels import GENERATED, Level, generate, read_moving_ai
from traffic.scenes import count_reversals, count_stops
from traffic.village_level import VillageLevel

MOVERS = ("linear", "seek", "turning")
RATES = (10, 20, 30, 30, 60, 60, 144)
RADIUS, SPEED, TURN_RADIUS = 12 / 32, 150 / 32, 24 / 32  # In cells.
TIME_LIMIT = 300  # Seconds, after which an order counts as never ending.
LOOSEST = 0.45  # The share of the ground that the loosest pack covers.


@dataclass
class Outcome:
    game: "Game"
    orders: int = 0
    failed: list = field(default_factory=list)
    unfinished: list = field(default_factory=list)
    false_arrivals: list = field(default_factory=list)
    seconds: float = 0.0
    overlaps: list = field(default_factory=list)  # The worst of each tick, in the two radii.
    flips: int = 0  # Turns of over 90 degrees in one tick.
    unit_seconds: float = 0.0  # Under way.
    broken_limits: int = 0  # Ticks in which a unit went too fast, or turned too fast.
    in_walls: int = 0
    slowness: float = 0.0  # Its time over a lone unit's.
    stops: int = 0
    reversals: int = 0
    trail: list = field(default_factory=list)  # Positions in cells, ten times a second.

    @property
    def faults(self):
        orders = (
            len(self.failed) * (self.game.situation not in CONTESTED)
            + len(self.unfinished)
            + len(self.false_arrivals)
        )
        return orders + self.broken_limits + self.in_walls


class Game:
    """All of it follows from the situation and the seed. `level` is a Moving AI file, if any."""

    def __init__(self, situation, seed, level=None):
        self.situation, self.seed = situation, seed
        random = self.random = np.random.default_rng([seed, list(SITUATIONS).index(situation)])
        if situation == "village":
            self.kind = IN_VILLAGES[seed // 3 % len(IN_VILLAGES)]
            self.level = VillageLevel(random)
        else:
            self.kind = level.stem if level else list(GENERATED)[seed // 3 % len(GENERATED)]
            self.level = Level(read_moving_ai(level) if level else generate(self.kind, random))
        self.mover = "turning" if level else MOVERS[seed % 3]
        self.momentum, self.mixed, in_metres = random.random(3) < (0.5, 0.5, 0.25)
        in_metres &= situation != "village"
        self.cell, self.rate = 1.0 if in_metres else 32.0, int(random.choice(RATES))
        self.radii, self.goals, self.anchor, self.cost = {}, {}, None, None
        self._trips = []  # Each start and goal.

    def __str__(self):
        notes = ["momentum"] * int(self.momentum) + ["mixed"] * int(self.mixed)
        notes += ["metres"] * (self.cell == 1)
        return " ".join(
            [self.situation, str(self.seed), self.kind, self.mover, f"{self.rate} Hz", *notes]
        )

    def spawn(self, points, team=0, pace=1.0):
        units, cell, random = [], self.cell, self.random
        limits = {"acceleration": 2 * SPEED * cell, "braking": 3 * SPEED * cell}
        turning = {"seek": em.TurnRate(3), "turning": em.TurnRadius(TURN_RADIUS * cell)}
        for point in points:
            radius = random.uniform(0.22, 0.45) if self.mixed else RADIUS
            unit = esper.create_entity(
                em.Position(*(point + random.uniform(-0.04, 0.04, 2)) * cell),
                em.Heading(random.uniform(-math.pi, math.pi)),
                em.Speed(pace * SPEED * cell, **(limits if self.momentum else {})),
                em.Body(radius * cell, team=team),
                *([turning[self.mover]] if self.mover in turning else []),
            )
            self.radii[unit] = radius
            units.append(unit)
        return units

    def send(self, units, goals):
        goals = np.broadcast_to(goals, (len(units), 2))
        em.move(units, goals * self.cell)
        self.goals |= dict(zip(units, map(tuple, goals), strict=True))
        self._trips += zip(em.positions(units) / self.cell, goals, strict=True)

    def play(self):
        with fresh_world():
            self.level.build(self.cell)
            SITUATIONS[self.situation](self, *self.level.two_ends(self.random))
            return _Referee(self).watch()

    def lone_seconds(self):
        """After `play`: how long its longest trip takes a unit that has the level to itself."""
        rulers = {goal: self.level.ruler(goal) for goal in {tuple(goal) for _, goal in self._trips}}
        start, goal = max(self._trips, key=lambda trip: rulers[tuple(trip[1])](trip[0]))
        with fresh_world():
            self.level.build(self.cell)
            if self.cost is not None:
                em.set_map(em.GridMap(self.level.blocked, self.cell, cost=self.cost))
            radii = dict(self.radii)
            [unit], self.radii = self.spawn([start]), radii
            em.move(unit, goal * self.cell)
            return run_until(em.ARRIVED, unit, timeout=TIME_LIMIT, dt=1 / self.rate)

    def lead(self, members, goal, leader=None):
        shape = self.random.choice([em.Box, em.Box, em.Wedge, em.Line])(1.25 * self.cell)
        self.anchor = em.create_formation(members, shape, leader=leader)
        em.move(self.anchor, goal * self.cell)
        self.goals = dict.fromkeys(members)
        self._trips.append((em.positions(members)[0] / self.cell, goal))

    def midway(self, one, other):
        """A point half way along the shortest path."""
        from_one, from_other = self.level.distances(one), self.level.distances(other)
        return self.level.centres[
            np.argmin(from_one + from_other + 0.1 * abs(from_one - from_other))
        ]


def opposing(game, west, east, count=30):
    for start, goal in (west, east), (east, west):
        game.send(game.spawn(game.level.round(start, count)), goal)


def through_idle(game, west, east):
    """The idle ones stand half way along the shortest path."""
    game.spawn(game.level.round(game.midway(west, east), 30))
    game.send(game.spawn(game.level.round(west, 10)), east)


def scattered(game, west, east):
    starts, goals = (game.random.choice(game.level.centres, 60, replace=False) for _ in range(2))
    game.send(game.spawn(starts), goals)


def one_point(game, west, east):
    game.send(game.spawn(game.level.round(west, 250)), east)


def formation(game, west, east):
    game.lead(game.spawn(game.level.round(west, 25)), east)


def real_level(game, west, east):
    opposing(game, west, east, 24)


def village(game, west, east):
    """One of the other situations, among turned houses, round trees and thin fences."""
    SITUATIONS[game.kind](game, west, east)


def enemies(game, west, east):
    """Two teams, neither of which makes way for the other."""
    for team, (start, goal) in enumerate([(west, east), (east, west)]):
        game.send(game.spawn(game.level.round(start, 10), team), goal)


def patrols(game, west, east):
    """Slow enemies pace up and down the way. Some go past them, and two chase one."""
    *walkers, one, other = game.spawn(game.level.round(west, 8))
    game.send(walkers, east)
    beat = game.level.round(game.midway(west, east), int(game.random.integers(4, 60)))
    for start in game.random.choice(beat, 2, replace=False):
        [enemy] = game.spawn([start], team=1, pace=0.4)
        points = game.random.choice(beat, 2, replace=False) * game.cell
        esper.add_component(enemy, em.Route(points, repeat="loop"))
    for chaser in one, other:
        esper.add_component(chaser, em.MoveTarget.following(enemy, radius=1.5 * game.cell))
        game.goals[chaser] = None


def leaders(game, west, east):
    """A leader with a body starts anywhere among its followers."""
    units = game.spawn(game.level.round(west, int(game.random.integers(2, 13))))
    leader = units.pop(game.random.integers(len(units)))
    game.lead(units, east, leader)


def threat(game, west, east):
    """Walkers flee from a point on their way."""
    walkers, point = game.spawn(game.level.round(west, 8)), game.midway(west, east)
    game.send(walkers, east)
    distance = game.random.uniform(2, 6) * game.cell
    for each in walkers:
        esper.add_component(each, em.Flee(point * game.cell, distance=distance))


def costly_ground(game, west, east):
    game.cost = np.ones(game.level.blocked.shape)
    for row, column, size, cost in game.random.integers((0, 12, 3, 2), (36, 48, 12, 9), (8, 4)):
        game.cost[row : row + size, column : column + size] = cost
    em.set_map(em.GridMap(game.level.blocked, game.cell, cost=game.cost))
    opposing(game, west, east, 8)


CONTESTED = ("enemies", "patrols", "threat")  # An order may rightly fail, but it must end.
IN_VILLAGES = ("opposing", "through_idle", "scattered", "one_point", "formation")
SITUATIONS = {
    each.__name__: each
    for each in (
        *(opposing, through_idle, scattered, one_point, formation, real_level, village),
        *(enemies, patrols, leaders, threat, costly_ground),
    )
}


class _Referee:
    def __init__(self, game):
        self.game, self.outcome = game, Outcome(game, len(game.goals))
        self.units, self.radii = np.array(list(game.radii)), np.array(list(game.radii.values()))
        self.pending, self._packs = set(game.goals), {}
        em.subscribe(em.ARRIVED, self._arrived)
        em.subscribe(em.FAILED, self._failed)

    def watch(self):
        game, outcome, dt = self.game, self.outcome, 1 / self.game.rate
        first, second = np.triu_indices(len(self.units), 1)
        reaches = self.radii[first] + self.radii[second]
        fastest_turn = {"linear": math.inf, "seek": 3, "turning": SPEED / TURN_RADIUS}[game.mover]
        points, headings = em.positions(self.units) / game.cell, em.headings(self.units)
        moves = []
        while self.pending and outcome.seconds < TIME_LIMIT:
            esper.process(dt)
            before, points = points, em.positions(self.units) / game.cell
            faced, headings = headings, em.headings(self.units)
            turns = abs((headings - faced + math.pi) % math.tau - math.pi)
            moves.append((points - before) / (SPEED * dt))
            steps = np.hypot(*(points - before).T)
            outcome.broken_limits += (
                max(steps.max() / SPEED, turns.max() / fastest_turn) > dt * 1.001
            )
            outcome.flips += (turns > math.pi / 2).sum() * (outcome.seconds > 0)
            outcome.overlaps.append(max(1 - (pdist(points) / reaches).min(), 0))
            outcome.unit_seconds += len(self.pending) * dt
            outcome.seconds += dt
            if outcome.seconds >= len(outcome.trail) / 10:
                outcome.trail.append(points)
        outcome.in_walls = game.level.count_in_walls(np.array(outcome.trail), self.radii)
        outcome.stops, outcome.reversals = count_stops(moves), count_reversals(np.array(moves))
        outcome.unfinished = sorted(self.pending)
        return outcome

    def _failed(self, event):
        lost = self.pending if event.entity == self.game.anchor else {event.entity} & self.pending
        self.outcome.failed += sorted(lost)
        self.pending = self.pending - lost

    def _arrived(self, event):
        whole = event.entity == self.game.anchor
        for unit in sorted(self.pending) if whole else {event.entity} & self.pending:
            self.pending.discard(unit)
            if not (self._is_in_slot(unit) if whole else self._is_in_pack(unit)):
                self.outcome.false_arrivals.append(unit)

    def _is_in_slot(self, unit):
        slot = esper.component_for_entity(unit, em.FormationSlot)
        allowed = esper.component_for_entity(self.game.anchor, em.Formation).elastic_range
        if self.game.situation == "leaders":  # The leader may stand between it and its slot.
            allowed += (
                2 * math.dist(em.positions(self.game.anchor)[0], (slot.x, slot.y))
                + len(self.units) * self.game.cell
            )
        return math.dist(em.positions(unit)[0], (slot.x, slot.y)) <= allowed + 1e-5

    def _is_in_pack(self, unit):
        """A lone unit must stand over its goal; many, on the nearest ground that holds them."""
        game, goal = self.game, self.game.goals[unit]
        if goal is None:  # A chaser.
            return True
        point = em.positions(unit)[0] / game.cell
        pack = [each for each, other in game.goals.items() if other == goal]
        if len(pack) == 1:
            return math.dist(point, goal) <= game.radii[unit]
        if goal not in self._packs:
            cells = sum(math.pi * game.radii[each] ** 2 for each in pack) / LOOSEST
            rim = np.sort(game.level.distances(goal))[math.ceil(cells)] + 1
            self._packs[goal] = game.level.ruler(goal), rim
        distance_to, rim = self._packs[goal]
        return distance_to(point) <= rim
