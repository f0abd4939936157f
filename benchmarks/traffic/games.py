"""Plays one game of the traffic suite, and judges it."""

import math
from dataclasses import dataclass, field

import esper
import numpy as np
from scipy.spatial.distance import pdist

import ecs_movement as em
from ecs_movement.testing import fresh_world
from traffic.levels import GENERATED, Level, generate, read_moving_ai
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
    trail: list = field(default_factory=list)  # Positions in cells, ten times a second.

    @property
    def faults(self):
        orders = len(self.failed) + len(self.unfinished) + len(self.false_arrivals)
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
        self.radii, self.goals, self.anchor = {}, {}, None

    def __str__(self):
        notes = ["momentum"] * int(self.momentum) + ["mixed"] * int(self.mixed)
        notes += ["metres"] * (self.cell == 1)
        return " ".join(
            [self.situation, str(self.seed), self.kind, self.mover, f"{self.rate} Hz", *notes]
        )

    def spawn(self, points):
        units, cell, random = [], self.cell, self.random
        limits = {"acceleration": 2 * SPEED * cell, "braking": 3 * SPEED * cell}
        turning = {"seek": em.TurnRate(3), "turning": em.TurnRadius(TURN_RADIUS * cell)}
        for point in points:
            radius = random.uniform(0.22, 0.45) if self.mixed else RADIUS
            unit = esper.create_entity(
                em.Position(*(point + random.uniform(-0.04, 0.04, 2)) * cell),
                em.Heading(random.uniform(-math.pi, math.pi)),
                em.Speed(SPEED * cell, **(limits if self.momentum else {})),
                em.Body(radius * cell),
                *([turning[self.mover]] if self.mover in turning else []),
            )
            self.radii[unit] = radius
            units.append(unit)
        return units

    def send(self, units, goals):
        goals = np.broadcast_to(goals, (len(units), 2))
        em.move(units, goals * self.cell)
        self.goals |= dict(zip(units, map(tuple, goals), strict=True))

    def play(self):
        with fresh_world():
            self.level.build(self.cell)
            SITUATIONS[self.situation](self, *self.level.two_ends(self.random))
            return _Referee(self).watch()


def opposing(game, west, east, count=30):
    for start, goal in (west, east), (east, west):
        game.send(game.spawn(game.level.round(start, count)), goal)


def through_idle(game, west, east):
    """The idle ones stand half way along the shortest path."""
    from_west, from_east = game.level.distances(west), game.level.distances(east)
    middle = game.level.centres[np.argmin(from_west + from_east + 0.1 * abs(from_west - from_east))]
    game.spawn(game.level.round(middle, 30))
    game.send(game.spawn(game.level.round(west, 10)), east)


def scattered(game, west, east):
    starts, goals = (game.random.choice(game.level.centres, 60, replace=False) for _ in range(2))
    game.send(game.spawn(starts), goals)


def one_point(game, west, east):
    game.send(game.spawn(game.level.round(west, 250)), east)


def formation(game, west, east):
    members = game.spawn(game.level.round(west, 25))
    shape = game.random.choice([em.Box, em.Box, em.Wedge, em.Line])(1.25 * game.cell)
    game.anchor = em.create_formation(members, shape)
    em.move(game.anchor, east * game.cell)
    game.goals = dict.fromkeys(members)


def real_level(game, west, east):
    opposing(game, west, east, 24)


def village(game, west, east):
    """One of the other situations, among turned houses, round trees and thin fences."""
    SITUATIONS[game.kind](game, west, east)


IN_VILLAGES = ("opposing", "through_idle", "scattered", "one_point", "formation")
SITUATIONS = {
    each.__name__: each
    for each in (opposing, through_idle, scattered, one_point, formation, real_level, village)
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
        while self.pending and outcome.seconds < TIME_LIMIT:
            esper.process(dt)
            before, points = points, em.positions(self.units) / game.cell
            faced, headings = headings, em.headings(self.units)
            turns = abs((headings - faced + math.pi) % math.tau - math.pi)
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
        outcome.unfinished = sorted(self.pending)
        return outcome

    def _failed(self, event):
        lost = self.pending if event.entity == self.game.anchor else {event.entity} & self.pending
        self.outcome.failed += sorted(lost)
        self.pending = self.pending - lost

    def _arrived(self, event):
        whole = event.entity == self.game.anchor
        for unit in sorted(self.pending) if whole else [event.entity]:
            self.pending.discard(unit)
            if not (self._is_in_slot(unit) if whole else self._is_in_pack(unit)):
                self.outcome.false_arrivals.append(unit)

    def _is_in_slot(self, unit):
        slot = esper.component_for_entity(unit, em.FormationSlot)
        allowed = esper.component_for_entity(self.game.anchor, em.Formation).elastic_range
        return math.dist(em.positions(unit)[0], (slot.x, slot.y)) <= allowed + 1e-5

    def _is_in_pack(self, unit):
        """A lone unit must stand over its goal; many, on the nearest ground that holds them."""
        game, goal = self.game, self.game.goals[unit]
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
