"""One game that uses every feature, and must come out the same on every platform.

    python tests/shipping/golden_replay.py            # compare with the recording
    python tests/shipping/golden_replay.py --record   # after a change to how units move

Its own numbers come from `random.random`, whose sequence Python guarantees, and plain arithmetic.
"""

import hashlib
import io
import random
import sys
import tempfile
from pathlib import Path

import esper
import numpy as np

import ecs_movement as em
from ecs_movement.testing import fresh_world

RECORDING = Path(__file__).with_name("golden_replay.txt")
SECONDS = 12
EVENTS = em.ARRIVED, em.PASSED, em.WAYPOINT, em.FAILED, em.LEADER_LOST
EVENTS += em.ENTERED, em.EXITED, em.CROSSED
MOVERS = "linear", "seek", "turning"
POND = """
<map orientation="orthogonal" width="4" height="4" tilewidth="32" tileheight="32"><objectgroup>
<object id="1" x="40" y="30" width="90" height="50" rotation="25"><ellipse/></object>
</objectgroup></map>"""


class Game:
    def __init__(self):
        self.random = random.Random(1).random
        self.told = hashlib.sha256()  # All that the game was told, which it might act on.
        self.heard = set()
        self.step = em.FixedStep(30)
        em.add_systems()
        for event in EVENTS:
            em.subscribe(event, lambda each: self.note(each.entity - self.scout))
        self.lay_out_map()
        self.scout = self.unit(em.Wander(seed=7), speed=40)
        self.travellers = []
        for mover in MOVERS:
            self.add_travellers(mover)
        self.add_aircraft()
        self.add_crowd()
        self.add_formations()
        self.add_fighters()
        self.add_village()

    def between(self, low, high):
        return low + (high - low) * self.random()

    def somewhere(self):
        """West of the wall."""
        return self.between(-350, -50), self.between(-350, 350)

    def unit(self, *parts, mover="linear", at=None, speed=100, **limits):
        turning = {"linear": [], "seek": [em.TurnRate(3)], "turning": [em.TurnRadius(30)]}[mover]
        pose = em.Position(*(at or self.somewhere())), em.Heading(self.between(-9, 9))
        return esper.create_entity(*pose, em.Speed(speed, **limits), *turning, *parts)

    def note(self, *values):
        for value in values:
            self.told.update(np.asarray(value, "<f8").tobytes())

    def lay_out_map(self):
        blocked = np.zeros((40, 40), bool)
        blocked[:, 20] = True
        blocked[18:21, 20] = blocked[33:, 20] = False
        cost = [[1 + 2 * (self.random() < 0.1) for _ in range(40)] for _ in range(40)]
        kinds = [[int(8 < row < 13) for _ in range(40)] for row in range(40)]
        em.set_map(em.GridMap(blocked, 20, origin=(-400, -400), cost=cost, terrain=kinds))
        self.fort = esper.create_entity(
            em.Position(-200, 150), em.Heading(0.4), em.Obstacle.rectangle(70, 40)
        )
        fence = em.Obstacle.line([(0, 0), (70, 25), (110, -30)], width=3)
        for shape in (fence, em.Obstacle.circle(17), em.Obstacle([(0, 0), (50, 9), (9, 40)])):
            esper.create_entity(em.Position(*self.somewhere()), em.Heading(self.random()), shape)

    def add_travellers(self, mover):
        patrol = em.Route([self.somewhere() for _ in range(3)], repeat="bounce", radius=2)
        orders = [
            [em.MoveTarget(*self.somewhere(), heading=2)],
            [em.MoveTarget(300, self.between(-300, 300)), em.Body(6)],
            [em.MoveTarget.following(self.scout, lead=True, stay=True)],
            [patrol],
            [em.Drive(30, -20), em.Flee(self.scout), em.Body(5)],
        ]
        for parts in orders:
            self.travellers.append(self.unit(*parts, mover=mover, acceleration=90, braking=120))
        for _ in range(5):
            at = self.between(100, 160), self.between(100, 160)
            self.unit(em.Flock("crows"), em.Wander(), em.Flee((130, 130)), mover=mover, at=at)

    def add_aircraft(self):
        for pattern in ("circle", "eight", "orbit"):
            self.unit(em.MoveTarget(-99, 0), em.Loiter(pattern), mover="turning", minimum=50)
        attack = em.MoveTarget.following(self.scout), em.AttackRun(80, turn_radius=25)
        self.unit(*attack, em.Body(6, flying=True), mover="turning")

    def add_crowd(self):
        crowd = [self.unit(em.Body(self.between(4, 8)), mover=MOVERS[n % 3]) for n in range(24)]
        crowd += [self.unit(em.Body(5, weight=2), at=(-60, 0)) for _ in range(4)]  # In a heap.
        em.move(crowd, (150, -100))
        em.stop(self.unit(em.Body(9), at=(50, 0)), hold=True)

    def add_formations(self):
        squad = [self.unit(em.Body(4), em.Rank(n % 2)) for n in range(9)]
        self.squad = em.create_formation(squad, em.Box(20))
        em.move(self.squad, (250, 100), heading=3)
        self.hero = self.unit(em.Route([(-300, 300), (-100, 100)], repeat="loop"), mover="seek")
        party = [self.unit(mover="seek", speed=130) for _ in range(4)]
        em.create_formation(party, leader=self.hero)
        shapes = em.Ring(40), em.Line(9), em.Column(9), em.Wedge(9), em.Custom([(5, 0), (0, 9)])
        for shape, mover in zip(shapes, MOVERS * 2, strict=False):
            count = 2 if isinstance(shape, em.Custom) else 5
            anchor = em.create_formation([self.unit(mover=mover) for _ in range(count)], shape)
            em.move(anchor, self.somewhere())
        # Each size takes another way of assigning slots. A block is full of ties.
        self.armies = []
        for count in (30, 90, 420):
            army = [self.unit(at=(n % 10 * 8, n // 10 * 8)) for n in range(count)]
            self.armies.append(em.create_formation(army, em.Box(7)))
            em.move(self.armies[-1], self.somewhere())

    def add_fighters(self):
        drift = {"acceleration": 90, "braking": 120, "inertia": True}
        rounds = em.Route([self.somewhere() for _ in range(3)], repeat="loop", wait=[0, 0.4, 0])
        ship = self.unit(rounds, em.Body(7, team=1), **drift)
        self.turret = self.unit(
            em.Attached(ship, (5, 2), angle=1), em.Facing.towards(self.scout, rate=2)
        )
        self.unit(em.MoveTarget.following(ship, radius=30, stay=True, sight=True), **drift)
        self.unit(em.Drive(60, 5), em.Body(8, avoid=False, layer=3, mask=1), at=(-99, 0))
        self.unit(em.MoveTarget.following(self.fort, radius=9), em.Body(5, terrain={0: 1, 1: 0.5}))
        self.unit(em.Wander(), em.Body(5, terrain={0: 0.8}))
        for mover in ("seek", "turning", "turning", "turning"):
            x, y = self.somewhere()
            parking = em.MoveTarget(x - 20, y + 15, heading=self.between(-3, 3))
            self.unit(parking, mover=mover, at=(x, y), speed=9, reverse=6, braking=20)

    def add_village(self):
        with tempfile.TemporaryDirectory() as folder:
            (level := Path(folder, "level.tmx")).write_text(POND)
            (pond,) = em.tiled_objects(level)
        esper.create_entity(em.Position(-300, -100), em.Zone(pond.points))
        esper.add_component(self.scout, em.Zone.circle(60))
        esper.create_entity(em.Position(-30, -370), em.Link((60, -370), duration=0.3, mask=4))
        self.unit(em.MoveTarget(200, -370), em.Body(5, layer=4), at=(-90, -370))
        self.unit(em.Wander(home=(250, 300), distance=50, pause=0.4), em.Body(5), at=(250, 300))
        self.unit(em.Throttle(0.8, 0.5), em.Body(6), mover="turning", acceleration=60)
        self.unit(em.Throttle(1, -0.2), mover="seek", acceleration=50, inertia=True, drag=0.7)
        curve = em.Route([(3 * n, n * n / 20) for n in range(60)])
        self.unit(curve, mover="turning", at=(0, 9))
        round_the_wall = em.Route([(-40, 250), (10, 250), (-90, 290)], repeat="loop", skip=True)
        self.unit(round_the_wall, em.Body(5), at=(-90, 250))

    def give_orders(self, second):
        if second == 1:
            for army in self.armies:
                esper.component_for_entity(army, em.Formation).shape = em.Ring(200)
        elif second == 2:
            em.push(self.travellers, (40, 25), duration=0.5)
            for army in self.armies:
                members = esper.component_for_entity(army, em.Formation).members
                self.note([esper.component_for_entity(n, em.FormationSlot).x for n in members])
                self.note(em.positions(members))
                em.disband(army)
                for member in members:
                    esper.delete_entity(member)
        elif second == 3:
            em.get_map().set_blocked(33, 20, True)
            self.unit(em.MoveTarget.following(self.hero), speed=1)
        elif second == 4:
            em.get_map().set_cost(slice(5, 30), 8, 0.5)
            esper.delete_entity(self.hero)
        elif second == 5:
            em.move(self.travellers[::5], self.somewhere(), heading=-1, queue=True)
        em.steer(self.travellers, (9, -30))
        position = esper.component_for_entity(self.scout, em.Position)
        heading = esper.component_for_entity(self.scout, em.Heading)
        heading.angle = em.turn_towards(heading.angle, position, (-200, 0), 0.3)
        position.x, position.y = em.move_forward(position, heading.angle, 2)

    def look_around(self):
        self.note(em.positions(self.travellers), em.velocities(self.travellers))
        self.note(em.headings(self.travellers))
        self.note(em.within((0, 0), 150) - self.scout, em.in_rect(0, 0, 300, 300) - self.scout)
        points = em.positions(self.travellers, alpha=0.5)
        self.note(
            em.facings(self.turret, alpha=0.3), em.nearest(points, having=em.Body) - self.scout
        )
        self.note(em.neighbours(self.travellers, 60) - self.scout, em.contacts() - self.scout)
        self.note(*em.raycast(points, (300, 0), radius=1, having=em.Body)[:3])
        places = em.nearest_free(points, body=em.Body(12))
        self.note(places, em.reachable(places, (300, 0)), em.find_path((-390, -390), (390, 390)))
        self.note(em.distances(points, self.scout), em.units(having=em.Body) - self.scout)
        self.note(em.can_place(em.Obstacle.circle(30), points[0]))
        self.note(
            em.path_lengths(places[0], places, body=em.Body(4)), em.remaining(self.travellers)
        )
        stopped, normals, _ = em.wall_contacts()
        self.note(stopped - self.scout, normals)
        for unit in self.travellers[:5] + self.travellers[-5:]:
            self.note(em.eta(unit) or 0, em.planned_path(unit))

    def play_second(self):
        for _ in range(4):
            self.step.advance(0.25)
            self.heard |= {event for event in EVENTS if len(em.events(event))}


def play():
    """A line for each second, with the state's hash. The last also covers what the game read."""
    lines, file = [], io.BytesIO()
    with fresh_world(systems=False):
        game = Game()
        for second in range(SECONDS):
            game.give_orders(second)
            game.play_second()
            game.look_around()
            lines.append(em.state_hash())
        assert game.heard == set(EVENTS), game.heard
        em.save(file)
    with fresh_world():
        file.seek(0)
        em.load(file)
        esper.process(0.1)
        game.told.update("".join([*lines, em.state_hash()]).encode())
    return [*lines, game.told.hexdigest()]


def main():
    lines = play()
    if sys.argv[1:] == ["--record"]:
        RECORDING.write_text("\n".join(lines) + "\n")
    for second, (line, recorded) in enumerate(
        zip(lines, RECORDING.read_text().split(), strict=True)
    ):
        if line != recorded:
            sys.exit(f"The replay differs from its recording, from line {second + 1} on.")
    print(lines[-1])


if __name__ == "__main__":
    main()
