"""A world that uses every feature, for the tests of saves and replays."""

import math

import esper
import numpy as np
from support import MOVERS, spawn

import ecs_movement as em


def build_busy_world(crowd=12):
    rng = np.random.default_rng(0)
    blocked = np.zeros((40, 40), bool)
    blocked[:30, 20] = True
    em.set_map(em.GridMap(blocked, 20, origin=(-400, -400), cost=1 + (rng.random((40, 40)) < 0.1)))

    def somewhere():
        return rng.uniform((-350, -350), (-50, 350))

    scout = spawn(em.Wander(), speed=40)
    beacon = esper.create_entity(em.Position(90, 90))
    patrol = em.Route([(0, 0), (60, 10), (50, 80)], repeat="bounce", radius=2)
    goal, pace, flock = em.MoveTarget(200, -200), em.Speed(80, braking=200), em.Flock("crows")
    for mover in MOVERS:
        spawn(em.MoveTarget(300, 40, heading=2), mover=mover, acceleration=30, braking=20)
        spawn(em.MoveTarget.following(scout, lead=True, stay=True), mover=mover, at=somewhere())
        spawn(patrol, mover=mover, at=rng.uniform(0, 30, 2))
        spawn(em.Drive(30, -20), em.Flee(beacon), mover=mover, at=somewhere())
        for _ in range(4):
            spawn(flock, em.Wander(), em.Flee((9, 9)), mover=mover, at=rng.uniform(0, 90, 2))
    for pattern in ("circle", "eight", "orbit"):
        spawn(em.MoveTarget(30, 0), em.Loiter(pattern), mover="turning", minimum=50)
    spawn(em.MoveTarget.following(scout), em.AttackRun(80, turn_radius=25), mover="turning")
    for _ in range(crowd):
        spawn(goal, pace, em.Body(5), at=somewhere())
    squad = [spawn(em.Body(4), em.Rank(n % 2), at=somewhere()) for n in range(6)]
    em.move(em.create_formation(squad, em.Box(20)), (250, 100), heading=math.pi)
    hero = spawn(em.Route([(-300, 300), (-100, 100)], repeat="loop"), mover="seek")
    em.create_formation([spawn(mover="seek", speed=130) for _ in range(3)], leader=hero)
    em.push(scout, (50, 50), duration=3)
    em.stop(spawn(em.Body(9), at=(30, 250)), hold=True)
    rounds = em.Route([(-90, 0), (-50, 30)], repeat="loop", wait=0.5)
    ship = spawn(rounds, em.Body(6, team=1, layer=2), at=(-99, 0), braking=90, inertia=True)
    spawn(em.Attached(ship, (4, 0)), em.Facing.towards(scout, rate=1))
    esper.add_component(hero, em.Zone.rectangle(200, 90))
    spawn(em.Throttle(1, 0.4), mover="seek", acceleration=40, inertia=True, drag=1)
    spawn(em.Wander(home=scout, distance=30, pause=0.2))
    esper.create_entity(em.Position(-30, -340), em.Link((60, -340), duration=0.4, mask=4))
    spawn(em.Route([(90, -340), (-50, -340)], repeat="loop"), em.Body(5, layer=4), at=(-50, -340))
    fort = esper.create_entity(em.Position(-200, 200), em.Obstacle.circle(30))
    spawn(em.MoveTarget.following(fort), em.Body(5, terrain={0: 0.9}), at=(-300, 250))
    spawn(em.MoveTarget(-20, 30, heading=2), mover="turning", reverse=20)
