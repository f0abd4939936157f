"""A hidden anchor is given the Speed and the turn limit that its members can follow."""

import esper

from ecs_movement._checks import LARGEST
from ecs_movement._formations.group_limits import find_limits_now
from ecs_movement._formations.tables import Anchor, formation_tables
from ecs_movement._movers.limits import Speed, TurnRadius, TurnRate
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Heading, Position


def new_anchor(x: float, y: float, angle: float, speed: float = 0.0) -> int:
    """An entity that `fit_anchor` has yet to fit. It is already moving at `speed`."""
    limit = Speed(0.0)
    limit._current, limit._launch = speed, True
    x, y = (min(max(value, -LARGEST), LARGEST) for value in (x, y))
    return esper.create_entity(Position(x, y), Heading(angle), limit)


def fit_anchor(store: Store, row: int) -> None:
    """Whatever the game has set on the anchor stays. The store needs a sync afterwards."""
    turn = find_limits_now(formation_tables(store), row)
    anchor, entity, held = store.table(Anchor).rows[row], store.entity_at(row), store.held[row]
    if not store.table(Unit).fields.hidden[row] or anchor.slowest == 0.0:
        return
    speed = held.get(Speed)
    if speed is not None and speed.value == anchor.fitted_speed:
        if speed._others is not None:
            esper.add_component(entity, speed := Speed(0.0))
        speed.minimum = 0.0
        speed.value = anchor.fitted_speed = anchor.slowest
        speed.minimum = anchor.minimum
        speed.acceleration, speed.braking = anchor.acceleration, anchor.braking
        speed.inertia = bool(anchor.inertia)
    radius, rate = held.get(TurnRadius), held.get(TurnRate)
    present = radius.value if radius else -rate.value if rate else 0.0
    if present == anchor.fitted_turn != turn:
        for limit in filter(None, (radius, rate)):
            esper.remove_component(entity, type(limit))
        if turn:
            esper.add_component(entity, TurnRadius(turn) if turn > 0.0 else TurnRate(-turn))
        anchor.fitted_turn = turn
