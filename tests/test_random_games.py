"""Plays random games, and checks after every step what must always hold."""

import contextlib
import io
import math
import os
import warnings
from collections import defaultdict
from unittest import mock

import esper
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from random_game_judge import CELL, SIDE, History, Move, held, in_a_wall, living, must_end

import ecs_movement as em
from ecs_movement.testing import fresh_world, run

coordinates = st.integers(0, CELL * SIDE) | st.floats(-50, CELL * SIDE + 50)
points = st.tuples(coordinates, coordinates)
angles = st.sampled_from([0, math.pi / 2, math.pi]) | st.floats(-7, 7)
sizes = st.sampled_from([0.5, 4, 12, 40])
radii = st.sampled_from([0, 0, 3, 50])
rates = st.sampled_from([math.inf, math.inf, 20, 400])
bits = st.integers(0, 3)
shares = st.sampled_from([-1, 0, 1]) | st.floats(-1, 1)
picks = st.integers(0, 60)
ticks = st.sampled_from([0, 1e-9, 1 / 240, 1 / 60, 1 / 60, 0.1, 0.5, 3, 1e4])
shapes = st.sampled_from([em.Ring, em.Line, em.Column, em.Wedge, em.Box]).map(lambda kind: kind(25))


def spiral(start, spacing, bend):
    """A route that is dense for some units."""
    legs = spacing * np.exp(0.01j * bend * np.arange(12) ** 2)
    return (start + np.cumsum(legs).view(float).reshape(-1, 2)).tolist()


speeds = st.builds(
    lambda top, flying, **limits: em.Speed(top, minimum=top * flying / 2, **limits),
    st.sampled_from([0, 30, 100, 2000]),
    st.sampled_from([0, 0, 0, 1]),
    acceleration=rates,
    braking=rates,
    inertia=st.sampled_from([False, False, True]),
    reverse=st.sampled_from([0, 0, 25, 100]),
    drag=st.sampled_from([0, 0, 0.1]),
)
parts = st.one_of(
    speeds,
    st.builds(em.Heading, angles),
    st.builds(em.TurnRate, st.sampled_from([0, 1, 8])),
    st.builds(em.TurnRadius, sizes),
    st.builds(em.Body, sizes, weight=st.sampled_from([1, 5, math.inf]), flying=st.booleans()),
    st.builds(em.Body, sizes),
    st.builds(em.Body, sizes, layer=bits, mask=bits, team=st.integers(0, 1), avoid=st.booleans()),
    st.builds(em.Body, sizes, terrain=st.sampled_from([{0: 1}, {0: 0.5, 1: 1}, {1: 1}])),
    st.builds(em.Facing, angles, rate=rates),
    st.builds(em.Facing.towards, points),
    st.builds(em.Facing.ahead, rate=rates),
    st.builds(em.MoveTarget, coordinates, coordinates, radius=radii, heading=st.none() | angles),
    st.builds(
        em.Route,
        st.lists(points, min_size=1, max_size=4),
        repeat=st.sampled_from([None, "loop", "bounce"]),
        radius=radii,
        wait=st.sampled_from([0, 0, 0.3]),
        skip=st.booleans(),
    ),
    st.builds(
        em.Route,
        st.builds(spiral, points, sizes, angles),
        repeat=st.sampled_from([None, None, "loop", "bounce"]),
        radius=radii,
    ),
    st.builds(em.Drive, coordinates, coordinates),
    st.builds(em.Throttle, shares, shares),
    st.builds(em.Loiter, st.sampled_from(["circle", "eight", "orbit"]), radius=st.none() | sizes),
    st.builds(em.AttackRun, radii, turn_radius=st.none() | sizes),
    st.builds(em.Flee, points),
    st.builds(em.Wander),
    st.builds(em.Wander, home=st.none() | points | st.integers(1, 9), distance=sizes, pause=radii),
    st.builds(em.Flock),
    st.builds(em.Zone.circle, sizes, mask=bits),
    st.builds(em.Zone, st.lists(points, min_size=3, max_size=5)),
    st.builds(em.Rank, st.integers(0, 2)),
)
KINDS = [
    *(em.Position, em.Heading, em.Speed, em.TurnRate, em.TurnRadius, em.Body, em.MoveTarget),
    *(em.Route, em.Drive, em.Loiter, em.AttackRun, em.Flee, em.Wander, em.Flock, em.Rank),
    *(em.Formation, em.FormationSlot, em.Facing, em.Attached, em.Zone, em.Throttle),
]


class Game(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = contextlib.ExitStack()
        self.cleanup.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", em.MovementWarning)
        self.ended, self.worlds = [], []
        for _ in range(2):
            self.worlds.append(self.cleanup.enter_context(fresh_world()))
            em.subscribe(em.ARRIVED, self.ended.append)
            em.subscribe(em.FAILED, self.ended.append)
        self.histories = {world: defaultdict(History) for world in self.worlds}

    def teardown(self):
        self.cleanup.close()

    @property
    def history(self):
        return self.histories[esper.current_world]

    def pick(self, number):
        units = [each for each in living(em.Position) if not held(each, em.Obstacle)]
        units = units or [esper.create_entity(em.Position(9, 9), em.Speed(50))]
        return units[number % len(units)]

    @initialize(
        crowd=st.lists(
            st.tuples(points, speeds, st.lists(parts, max_size=4)), min_size=3, max_size=8
        ),
        walls=st.none() | picks,
    )
    def begin(self, crowd, walls):
        for at, speed, extra in crowd:
            self.spawn(at, speed, extra)
        self.set_map(walls)

    @rule(at=points, speed=speeds, extra=st.lists(parts, max_size=5))
    def spawn(self, at, speed, extra):
        esper.create_entity(em.Position(*at), em.Heading(), speed, *extra)

    @rule(who=picks, immediate=st.booleans())
    def delete(self, who, immediate):
        esper.delete_entity(self.pick(who), immediate)

    @rule(who=picks, part=parts)
    def add(self, who, part):
        self.history[self.pick(who)].turned |= isinstance(part, em.Heading)
        esper.add_component(self.pick(who), part)

    @rule(who=picks, which=picks)
    def remove(self, who, which):
        entity = self.pick(who)
        kinds = [kind for kind in KINDS if esper.has_component(entity, kind)]
        esper.remove_component(entity, kinds[which % len(kinds)])

    @rule(who=picks, other=picks)
    def share(self, who, other):
        for kind in (em.Speed, em.TurnRadius, em.Route):
            if (part := esper.try_component(self.pick(other), kind)) is not None:
                esper.add_component(self.pick(who), part)

    @rule(
        who=picks, field=st.sampled_from(["x", "y", "value", "radius", "angle"]), value=coordinates
    )
    def write(self, who, field, value):
        self.history[self.pick(who)].turned |= field == "angle"
        for part in esper.components_for_entity(self.pick(who)):
            with contextlib.suppress(AttributeError, ValueError, TypeError):
                setattr(part, field, value)

    @rule(who=st.lists(picks, max_size=4), to=points, queue=st.booleans(), radius=radii)
    def move(self, who, to, queue, radius):
        em.move([self.pick(each) for each in who], to, queue=queue, radius=radius)

    @rule(
        who=picks,
        prey=picks,
        radius=radii,
        lead=st.booleans(),
        stay=st.booleans(),
        sight=st.booleans(),
    )
    def follow(self, who, prey, **options):
        if self.pick(who) != self.pick(prey):
            esper.add_component(self.pick(who), em.MoveTarget.following(self.pick(prey), **options))

    @rule(who=picks, parent=picks, offset=st.tuples(radii, radii), angle=angles)
    def attach(self, who, parent, offset, angle):
        entity, above = self.pick(who), self.pick(parent)
        esper.add_component(entity, em.Attached(above, offset, angle=angle))
        try:
            em.state_hash()
        except ValueError as error:
            assert "cycle" in str(error)
            esper.remove_component(entity, em.Attached)

    @rule(who=picks, other=picks, rate=rates)
    def watch(self, who, other, rate):
        esper.add_component(self.pick(who), em.Facing.towards(self.pick(other), rate=rate))

    @rule(at=points, radius=radii)
    def ask(self, at, radius):
        before, bodies = em.state_hash(), em.within(at, math.inf, having=em.Body)
        assert set(bodies) <= set(living(em.Position, em.Body)) >= set(em.contacts().flat)
        gaps = np.square(em.positions(bodies) - at).sum(axis=1)
        assert em.nearest(at, having=em.Body)[0] == (bodies[gaps.argmin()] if len(bodies) else 0)
        assert np.isfinite(em.raycast(at, (160, 160), radius=radius, having=()).points).all()
        lengths = em.path_lengths(at, em.positions(bodies), body=em.Body(4))
        assert (
            np.isfinite(lengths) == em.reachable(at, em.positions(bodies), body=em.Body(4))
        ).all()
        assert (em.remaining(living(em.Position)) >= 0).all()
        assert np.isfinite(em.facings(living(em.Facing), alpha=0.5)).all()
        assert em.state_hash() == before

    @rule(who=picks, hold=st.booleans())
    def stop(self, who, hold):
        em.stop(self.pick(who), hold=hold)

    @rule(who=picks, by=points, duration=st.sampled_from([0, 0, 0.2]))
    def push(self, who, by, duration):
        entity = self.pick(who)
        was_stuck = in_a_wall(entity, by=1e-7)
        em.push(entity, np.subtract(by, 160), duration=duration)
        assert was_stuck or held(entity, em.Attached) or not in_a_wall(entity)
        if duration:
            self.history[entity].pushes.append((math.dist(by, (160, 160)) / duration, duration))

    @rule(
        who=st.lists(picks, max_size=4), to=points, weight=radii, dt=ticks, count=st.integers(0, 4)
    )
    def steer(self, who, to, weight, dt, count):
        for tick in range(count + 1):
            if tick:
                self.tick(dt)
            em.steer([self.pick(each) for each in who], np.subtract(to, 160), weight=weight or 1)

    @rule(
        who=st.lists(picks, min_size=1, max_size=5),
        shape=shapes,
        leader=st.none() | picks,
        to=points,
    )
    def form_up(self, who, shape, leader, to):
        members = sorted({self.pick(each) for each in who})
        leader = None if leader is None else self.pick(leader)
        before = em.state_hash()
        try:
            em.move(em.create_formation(members, shape, leader=leader), to)
        except ValueError:
            assert em.state_hash() == before

    @rule(which=picks, shape=st.none() | shapes)
    def reform_or_disband(self, which, shape):
        em.within((0, 0), 0)
        if anchors := living(em.Formation):
            anchor = anchors[which % len(anchors)]
            if shape is None:
                em.disband(anchor)
            else:
                esper.component_for_entity(anchor, em.Formation).shape = shape

    @rule(seed=st.none() | picks)
    def set_map(self, seed):
        blocked = np.random.default_rng(seed or 0).random((SIDE, SIDE)) < 0.15
        em.set_map(None if seed is None else em.GridMap(blocked, CELL))

    @rule(row=st.integers(0, SIDE - 1), column=st.integers(0, SIDE - 1), value=st.booleans())
    def edit_map(self, row, column, value):
        if em.get_map() is not None:
            em.get_map().set_blocked(row, column, value)

    @rule(row=picks, column=picks, size=st.integers(1, 5), kind=st.integers(0, 1), cost=sizes)
    def edit_ground(self, row, column, size, kind, cost):
        if grid := em.get_map():
            cells = slice(row % SIDE, row % SIDE + size), slice(column % SIDE, column % SIDE + size)
            grid.set_terrain(*cells, kind) if size % 2 else grid.set_cost(*cells, cost)

    @rule(at=points, size=sizes, round=st.booleans(), raze=st.booleans())
    def build(self, at, size, round, raze):
        for building in living(em.Obstacle)[:raze]:
            esper.delete_entity(building)
        shape = em.Obstacle.circle(size) if round else em.Obstacle.rectangle(size, 30)
        esper.create_entity(em.Position(*at), shape)

    @rule(
        at=points, to=points, duration=st.sampled_from([0, 0.4]), one_way=st.booleans(), mask=bits
    )
    def link(self, at, to, **options):
        for door in living(em.Link)[:-2]:
            esper.delete_entity(door)
        esper.create_entity(em.Position(*at), em.Link(to, **options))

    @rule()
    def switch_world(self):
        self.worlds.reverse()
        esper.switch_world(self.worlds[-1])

    @rule(dt=ticks)
    def save_and_load(self, dt):
        stream = io.BytesIO()
        em.save(stream)
        hashes = []
        for _ in range(2):
            hashes.append([em.state_hash()])
            for _ in range(3):
                esper.process(dt)
                hashes[-1].append(em.state_hash())
            esper.clear_database()
            ids = em.load(io.BytesIO(stream.getvalue()))
        self.histories[esper.current_world] = defaultdict(
            History, {ids[each]: history for each, history in self.history.items() if each in ids}
        )
        assert hashes[0] == hashes[1]

    @rule(dt=ticks, count=st.integers(1, 6))
    def play(self, dt, count):
        for _ in range(count):
            self.tick(dt)

    @rule(dt=ticks)
    def tick(self, dt):
        shown = set(em.within((0, 0), math.inf).tolist())  # The library refits hidden anchors.
        units = [each for each in living(em.Position, em.Speed) if each in shown]
        units = [each for each in units if not held(each, em.Attached)]
        moves = [Move(each, self.history[each], dt) for each in units]
        for entity in self.history.keys() - units:
            self.history[entity].pushed_in(dt)
        self.ended.clear()
        contacts = esper.get_processor(em.ContactSystem)

        def look_first(dt):
            for move in moves:
                move.look_before_contacts()
            em.ContactSystem.process(contacts, dt)

        with mock.patch.object(contacts, "process", look_first):
            esper.process(dt)

        ended = [event.entity for event in self.ended]
        assert len(ended) == len(set(ended))
        for entity in filter(esper.entity_exists, ended):
            assert not any(esper.has_component(entity, kind) for kind in (em.MoveTarget, em.Route))
        for move in moves:
            if esper.entity_exists(move.entity):
                move.check()

    @rule(dt=st.sampled_from([1 / 30, 0.1]))
    def play_until_the_orders_end(self, dt):
        em.within((0, 0), 0)
        waiting = list(filter(must_end, living(em.Position)))
        for _ in range(600):
            if waiting:
                self.tick(dt)
                run(1, dt=dt)
                for history in self.history.values():
                    history.pushed_in(1)
            waiting = [
                each
                for each in waiting
                if esper.entity_exists(each) and (held(each, em.MoveTarget) or held(each, em.Route))
            ]
        assert not [esper.components_for_entity(each) for each in waiting]

    @invariant()
    def the_store_agrees_with_esper(self):
        found = em.within((0, 0), math.inf).tolist()
        hidden = {each for each, part in esper.get_component(em.Formation) if part.hidden}
        units = living(em.Position)
        assert found == [each for each in units if each not in hidden]
        positions = [esper.component_for_entity(each, em.Position) for each in units]
        assert em.positions(units).tolist() == [[each.x, each.y] for each in positions]
        assert np.isfinite(em.positions(units)).all() and np.isfinite(em.velocities(units)).all()
        assert np.isfinite(em.headings(living(em.Heading))).all()
        for entity in living(em.Position, em.Attached):
            link = held(entity, em.Attached)
            turn = em.headings(link.parent)[0] if held(link.parent, em.Heading) else 0
            offset = (em.positions(entity)[0] - em.positions(link.parent)[0]) @ [1, 1j]
            assert offset == pytest.approx(complex(*link.offset) * np.exp(1j * turn), abs=1e-3)
        for entity in units:
            kinds = (em.MoveTarget, em.Route, em.Drive, em.Throttle)
            assert sum(esper.has_component(entity, kind) for kind in kinds) <= 1

    @rule(who=picks)
    def preview(self, who):
        entity = self.pick(who)
        before = em.state_hash()
        is_sane = np.isfinite(em.planned_path(entity)).all() and em.eta(entity) >= 0
        assert is_sane, esper.components_for_entity(entity)
        assert em.state_hash() == before


TestGame = pytest.mark.heavy(Game.TestCase)
TestGame.settings = settings(
    max_examples=int(os.environ.get("RANDOM_GAMES", 60)),
    stateful_step_count=40,
    derandomize="RANDOM_GAMES" not in os.environ,
    phases=[Phase.generate],  # Shrinking a game takes minutes.
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
