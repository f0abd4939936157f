"""The movers as a game would write them in plain esper: slotted dataclasses, one loop each."""

import math
from dataclasses import dataclass

import esper


@dataclass(slots=True)
class Position:
    x: float
    y: float


@dataclass(slots=True)
class Heading:
    angle: float


@dataclass(slots=True)
class Speed:
    value: float


@dataclass(slots=True)
class TurnRate:
    value: float


@dataclass(slots=True)
class TurnRadius:
    value: float


@dataclass(slots=True)
class MoveTarget:
    x: float
    y: float


class Linear(esper.Processor):
    def process(self, dt):
        for entity, (position, speed, target) in esper.get_components(Position, Speed, MoveTarget):
            dx, dy = target.x - position.x, target.y - position.y
            distance, step = math.hypot(dx, dy), speed.value * dt
            if distance <= step:
                position.x, position.y = target.x, target.y
                esper.remove_component(entity, MoveTarget)
            else:
                position.x += dx * step / distance
                position.y += dy * step / distance


class Seek(esper.Processor):
    def process(self, dt):
        units = esper.get_components(Position, Heading, Speed, TurnRate, MoveTarget)
        for entity, (position, heading, speed, rate, target) in units:
            dx, dy = target.x - position.x, target.y - position.y
            step, most = speed.value * dt, rate.value * dt
            if math.hypot(dx, dy) <= step:
                position.x, position.y = target.x, target.y
                esper.remove_component(entity, MoveTarget)
                continue
            turn = math.remainder(math.atan2(dy, dx) - heading.angle, math.tau)
            angle = heading.angle = heading.angle + max(-most, min(most, turn))
            position.x += step * math.cos(angle)
            position.y += step * math.sin(angle)


class Turning(esper.Processor):
    """The near circle and its tangent. It flies straight on while the target is inside it."""

    def process(self, dt):
        units = esper.get_components(Position, Heading, Speed, TurnRadius, MoveTarget)
        for entity, (position, heading, speed, circle, target) in units:
            dx, dy = target.x - position.x, target.y - position.y
            step, radius = speed.value * dt, circle.value
            if math.hypot(dx, dy) <= step:
                position.x, position.y = target.x, target.y
                esper.remove_component(entity, MoveTarget)
                continue
            cos, sin = math.cos(heading.angle), math.sin(heading.angle)
            ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
            aside = abs(left)
            squared = ahead * ahead + aside * (aside - 2 * radius)
            if squared >= 0 and (aside > 1e-6 or ahead < 0):
                arc = math.atan2(aside - radius, ahead) + math.atan2(radius, math.sqrt(squared))
                turn, side = min(arc % math.tau, step / radius), math.copysign(1.0, left)
                heading.angle += side * turn
                old_cos, old_sin = cos, sin
                cos, sin = math.cos(heading.angle), math.sin(heading.angle)
                position.x += side * radius * (sin - old_sin)
                position.y -= side * radius * (cos - old_cos)
                step -= turn * radius
            position.x += step * cos
            position.y += step * sin


SYSTEMS = {"linear": Linear, "seek": Seek, "turning": Turning}
