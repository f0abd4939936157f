"""The events that a game has yet to hear of, by a handler or through `events`."""

from collections import Counter
from dataclasses import fields
from typing import Any

import numpy as np

from ecs_movement._checks import entity_id, flag, integer_in, one_of, optional
from ecs_movement._orders.arrival import REASONS
from ecs_movement._orders.events import EVENTS, Event, event_name, events, listing
from ecs_movement._orders.order import order_at
from ecs_movement._orders.route import MOST_POINTS, Route
from ecs_movement._store.component import ORDER_KINDS
from ecs_movement._store.feature import Arrays
from ecs_movement._units.world import World

# The last tick's `events`, and the ids of entities that are gone. Neither is part of the hash.
UNHASHED = "past/"
NOT_SAVED = -1  # The place of an entity that something refers to, but that is gone.

_REFERENCES = [
    f.name for f in fields(Event) if f.name not in ("entity", "order", "index", "reason")
]
_index = optional(integer_in(0, MOST_POINTS, "an index"))
_reason = one_of(None, *REASONS.values())


def capture_events(world: World, entities: list[int], values: dict[str, Any]) -> Arrays:
    """Adds the undelivered events to `values`, and returns the arrays that go with them."""
    if not (world.news or world.notices or world.event_log):
        return {}
    place_of = {entity: place for place, entity in enumerate(entities)}
    waiting = [(name, event, True) for name, event, heard in world.news if not heard]
    waiting += [(name, Event(entity, **rest), False) for entity, name, rest in world.notices]
    listed, gone = [], []

    def place(entity: int | None) -> int | None:
        if entity is not None and entity not in place_of:
            gone.append(entity)
        return None if entity is None else place_of.get(entity, NOT_SAVED)

    orders: dict[int, tuple[int, Any]] = {}  # By id, as many events may have the same.
    for name, event, overdue in waiting:
        if event.entity in place_of:
            order = event.order and orders.setdefault(id(event.order), (len(orders), event.order))
            entry = {key: place(getattr(event, key)) for key in ("entity", *_REFERENCES)}
            own = {"index": event.index, "reason": event.reason, "order": order and order[0]}
            listed.append(entry | own | {"name": name, "overdue": overdue})
    if listed:
        values["events"] = listed
        values["event_orders"] = [_described(each, world, place) for _, each in orders.values()]

    past = {"gone": gone}
    for name in EVENTS:  # Those that are still to be delivered will be listed then.
        logged = Counter(events(name).tolist())
        logged -= Counter(e.entity for kind, e, overdue in waiting if overdue and kind == name)
        past[name] = [place_of[each] for each in logged.elements() if each in place_of]
    return {UNHASHED + key: np.array(each, np.int64) for key, each in past.items() if each}


def _described(order: Any, world: World, place: Any) -> dict[str, Any]:
    if owners := [store.entity_at(row) for store, row in order._owners() if store is world.store]:
        return {"owner": place(min(owners))}
    own = {key: column[0] for key, column in order._export([order]).items()}
    own |= {key: place(own[key]) for key in order._references}
    if hasattr(order, "x"):  # Where it last saw its prey, which a unit's order leaves to its row.
        own |= {"x": order.x, "y": order.y}
    return {"kind": type(order).__name__, "values": own, "index": getattr(order, "_index", 0)}


class SavedEvents:
    """Takes its part out of a save of `count` units. Raises if that part is damaged."""

    def __init__(self, count: int, values: dict[str, Any], arrays: Arrays) -> None:
        self._events, self._orders = values.pop("events", []), values.pop("event_orders", [])
        self._place = integer_in(0, count - 1, "a unit's place")
        names = [name for name in (*EVENTS, "gone") if UNHASHED + name in arrays]
        past = {name: arrays.pop(UNHASHED + name).tolist() for name in names}
        self._gone = [entity_id("an event's entity", each) for each in past.pop("gone", [])]
        self._past = [(self._place(name, each), name) for name in past for each in past[name]]
        self._build(list(range(1, count + 1)), self._gone, None)  # A trial.

    def add_to(self, world: World, ids: list[int], nobody: int | None) -> None:
        """`nobody` stands for the entities that are gone. With None they keep their ids."""
        gone = self._gone if nobody is None else [nobody] * len(self._gone)
        for name, overdue, entity, rest in self._build(ids, gone, world):
            if overdue:
                world.news.append((name, Event(entity, **rest), []))
                world.unlisted.append((entity, name))
            else:
                world.notices.append((entity, name, rest))
        if self._past:
            world.event_log.append(listing([(ids[place], name) for place, name in self._past]))

    @property
    def names_the_gone(self) -> bool:
        return bool(self._gone)

    def _build(self, ids: list[int], gone: list[int], world: World | None) -> list[Any]:
        left = gone[::-1]

        def entity(place: Any) -> int | None:
            if place is None:
                return None
            return (
                left.pop() if place == NOT_SAVED else ids[self._place("an event's entity", place)]
            )

        references = [{key: entity(each.get(key)) for key in _REFERENCES} for each in self._events]
        orders = [self._order(each, entity, world) for each in self._orders]
        return [
            (
                event_name("an event", each["name"]),
                flag("an event's overdue", each["overdue"]),
                ids[self._place("an event's entity", each["entity"])],
                {
                    "order": None if each["order"] is None else orders[each["order"]],
                    "index": _index("an event's index", each["index"]),
                    "reason": _reason("an event's reason", each["reason"]),
                    **referred,
                },
            )
            for each, referred in zip(self._events, references, strict=True)
        ]

    def _order(self, described: dict[str, Any], entity: Any, world: World | None) -> Any:
        if "owner" in described:
            owner = entity(self._place("an order's owner", described["owner"]))
            return world and order_at(world.store, world.store.row_of[owner])
        kind = {each.__name__: each for each in ORDER_KINDS}[described["kind"]]
        own = described["values"]
        columns = {k: [entity(v) if k in kind._references else v] for k, v in own.items()}
        order: Any = kind._import(1, columns)[0]
        if isinstance(order, Route):
            order.index = min(described["index"], len(order.points) - 1)
        elif "x" in own:
            order._x, order._y = float(own["x"]), float(own["y"])
        return order
