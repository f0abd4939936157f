"""What must hold of any unit in a random game, judged through public names."""

import math

import esper
import numpy as np
import pytest

import ecs_movement as em

CELL, SIDE = 20, 16
CENTRES = (np.argwhere(np.ones((SIDE, SIDE)))[:, ::-1] + 0.5) * CELL


def living(*kinds):
    return sorted(each for each, _ in esper.get_components(*kinds) if esper.entity_exists(each))


def in_a_wall(entity, by=1e-3):
    """Whether any part of its body is. Such a unit is let off while it walks out."""
    grid, body, buildings = em.get_map(), held(entity, em.Body), living(em.Position, em.Obstacle)
    if body is None or body.flying or not (grid or buildings):
        return False
    x, y = held(entity, em.Position)
    nearest = em.distances((x, y), buildings).min() if buildings else math.inf
    if grid:
        blocked = grid.blocked
        if body.terrain is not None:
            kinds = 0 if grid.terrain is None else grid.terrain
            blocked = blocked | np.all([kinds != kind for kind in body.terrain], axis=0)
        beyond = (np.abs(CENTRES[blocked.ravel()] - (x, y)) - CELL / 2).clip(0)
        to_edge = min(x, y, CELL * SIDE - x, CELL * SIDE - y)
        nearest = min(nearest, np.hypot(*beyond.T).min(initial=to_edge))
    return nearest < body.radius - by


def has_walls():
    return bool(em.get_map() or living(em.Obstacle, em.Position) or living(em.Link))


def slides(entity):
    """Whether it meets other bodies as it does walls."""
    body = held(entity, em.Body)
    return bool(body and (not body.avoid or held(entity, em.Throttle)))


def held(entity, kind):
    return esper.try_component(entity, kind)


def turn_limit(entity):
    """The TurnRadius or TurnRate that applies, if any."""
    return held(entity, em.Heading) and (held(entity, em.TurnRadius) or held(entity, em.TurnRate))


def speed_of(entity):
    try:
        return held(entity, em.Speed).current
    except ValueError:  # It is shared.
        return math.hypot(*em.velocities(entity)[0])


class History:
    """What the game has done to a unit that its components no longer show."""

    def __init__(self):
        self.pushes = []  # Each is a speed, and the seconds left.
        self.tightest_attack = math.inf
        self.turned = False  # Writing a Heading redirects momentum.

    def pushed_in(self, dt):
        """The furthest that timed pushes take it in the coming tick."""
        distance = sum(speed * min(dt, left) for speed, left in self.pushes)
        self.pushes = [(speed, left - dt) for speed, left in self.pushes if left > dt]
        return distance


class Move:
    """One unit's tick. It is made before the tick, and checked after it."""

    def __init__(self, entity, history, dt):
        self.entity, self.dt, self.pushed = entity, dt, history.pushed_in(dt)
        self.limits, self.turn = held(entity, em.Speed), turn_limit(entity)
        self.start, self.speed = em.positions(entity)[0], speed_of(entity)
        self.facing = em.headings(entity)[0] if self.turn else 0
        self.order = held(entity, em.MoveTarget) or held(entity, em.Route)
        self.was_in_a_wall = in_a_wall(entity, by=1e-7)
        self.meets_things = has_walls() and (held(entity, em.Body) or held(entity, em.Formation))
        self.meets_things = self.meets_things or slides(entity)
        if attack := held(entity, em.AttackRun):
            history.tightest_attack = min(history.tightest_attack, attack.turn_radius or math.inf)
        self.tightest_attack = history.tightest_attack
        self.velocity, self.turned = em.velocities(entity)[0], history.turned
        history.turned &= dt == 0
        self.reach = max(self.limits.value, self.limits.reverse, self.speed) * dt * 1.001 + 1e-5

    def __repr__(self):
        return f"{vars(self)}, to {esper.components_for_entity(self.entity)}"

    def check(self):
        entity, limits, dt = self.entity, self.limits, self.dt
        end, speed = em.positions(entity)[0], speed_of(entity)
        moved, crossed = math.dist(self.start, end), entity in em.events(em.CROSSED)
        if not self.was_in_a_wall:
            assert not in_a_wall(entity)
            assert crossed or moved <= self.reach + self.pushed
        if dt:
            assert math.hypot(*em.velocities(entity)[0]) == pytest.approx(speed, abs=1e-6)
        assert speed - max(self.speed, limits.minimum) <= (dt and limits.acceleration * dt) + 1e-6
        self.check_braking(speed)
        free = not (self.turn or self.turned or self.meets_things or self.landed or limits.minimum)
        if limits.inertia and free:
            change = math.dist(self.velocity, em.velocities(entity)[0])
            assert change <= (dt and max(limits.acceleration, limits.braking) * dt) + 1e-3
        if self.turn:
            self.check_turn(math.inf if crossed else moved)

    def check_turn(self, moved):
        turned = abs(math.remainder(em.headings(self.entity)[0] - self.facing, math.tau)) - 1e-7
        if isinstance(self.turn, em.TurnRate):
            assert turned <= self.turn.value * self.dt
            return
        radius = min(self.turn.value, self.tightest_attack)
        assert turned <= self.reach / radius
        # Bodies, and anchors among walls, may shunt to and fro. The rest go round their circle.
        shunts = (
            self.limits.reverse
            or held(self.entity, em.Body)
            or (has_walls() and held(self.entity, em.Formation))
        )
        if self.reach < radius and not (shunts or self.pushed):
            assert turned <= 1.05 * moved / radius

    def look_before_contacts(self):
        """Contacts and walls come next, and then slots may be swapped."""
        self.landed = self.is_on_its_goal(em.positions(self.entity)[0])
        self.speed_before_walls = speed_of(self.entity)

    def is_on_its_goal(self, at):
        order, slot, slack = self.order, held(self.entity, em.FormationSlot), 1e-6
        if isinstance(order, em.Route) and order.wait:  # It stops at each point.
            reach = max(order.radius, order.final_radius) + self.reach
            return any(math.dist(at, point) <= reach for point in order.points)
        if isinstance(order, em.Route) and order.repeat:  # Its whole lap may go nowhere.
            return all(math.dist(at, point) <= order.radius + slack for point in order.points)
        if isinstance(order, em.Route):
            return math.dist(at, order.points[-1]) <= order.final_radius + slack
        if order and order.entity:  # It catches up with its prey within the tick, or touches it.
            pair = filter(esper.entity_exists, (self.entity, order.entity))
            bodies = filter(None, (held(each, em.Body) for each in pair))
            slack += self.reach + 1.02 * sum(body.radius for body in bodies)
            if esper.entity_exists(order.entity):  # Its goal is where that prey was about to be.
                slack += top_speed(order.entity) * self.dt
        if order:
            return math.dist(at, (order.x, order.y)) <= order.radius + slack
        if slot:  # A vehicle parks beside it.
            slack += held(slot.formation, em.Formation).elastic_range
        return slot and math.dist(at, (slot.x, slot.y)) <= slack

    def check_braking(self, speed):
        """Only a wall, or a goal that was too near to brake for, stops a unit dead."""
        walled_early = has_walls() and held(self.entity, em.Formation)  # Anchors move first.
        if not (self.landed or walled_early):
            thrusts = self.limits.inertia and held(self.entity, em.Throttle)  # Perhaps backwards.
            rate = self.limits.braking + (self.limits.acceleration if thrusts else 0)
            most = (self.dt and rate * self.dt) + 1e-6
            assert self.speed - self.speed_before_walls <= most, repr(self)
            near_a_wall = self.was_in_a_wall or in_a_wall(self.entity, by=-self.reach)
            near_a_wall |= slides(self.entity)  # Or a crate.
            assert self.speed - speed <= most or near_a_wall
            # Among walls its tick may have been played again, in short steps.
            assert speed == pytest.approx(self.speed_before_walls, rel=1e-12) or self.meets_things


def must_end(entity):
    """Whether it has a fixed goal and the means to get there, with no threat to keep it away."""
    order, turn = held(entity, em.MoveTarget) or held(entity, em.Route), turn_limit(entity)
    if order is None or getattr(order, "entity", None) or getattr(order, "repeat", None):
        return False
    patterned = held(entity, em.Loiter) or held(entity, em.AttackRun)
    if patterned and isinstance(order, em.MoveTarget) and isinstance(turn, em.TurnRadius):
        return False
    able = (
        top_speed(entity) > 0 and not held(entity, em.Attached) and not (turn and turn.value < 0.1)
    )
    return able and not held(entity, em.Flee) and is_within_minutes(entity)


def top_speed(entity):
    return getattr(held(entity, em.Speed), "value", 0)


def is_within_minutes(entity):
    """Whether it, and any members that it waits for, can cross to any goal in the time allowed."""
    far = held(entity, em.Position) and abs(em.positions(entity)).max() > 1000
    # A chase of distant prey can leave a goal out there.
    target, route = held(entity, em.MoveTarget), held(entity, em.Route)
    goals = [(target.x, target.y)] if target and not target.entity else getattr(route, "points", [])
    far = far or np.abs(goals).max(initial=0) > 1000
    members = getattr(held(entity, em.Formation), "members", ())
    speed = held(entity, em.Speed)
    drifts = speed and speed.inertia and speed.minimum > 20 * min(speed.acceleration, speed.braking)
    if speed and held(entity, em.Position):  # It may still have the momentum of an earlier Speed.
        pace = min([speed.value, *filter(None, map(top_speed, members))])
        drifts = drifts or speed_of(entity) ** 2 > 200 * pace * speed.braking
    turn = turn_limit(entity)  # An anchor takes the circle of its quickest aircraft.
    is_wide = (
        isinstance(turn, em.TurnRadius) and math.tau * turn.value > 100 * top_speed(entity) > 0
    )
    slow = drifts or is_wide or 0 < top_speed(entity) < 10
    return not (far or slow) and all(map(is_within_minutes, members))
