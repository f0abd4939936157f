"""Telling the game what happened."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

import esper
import numpy as np

from ecs_movement._checks import one_of
from ecs_movement._errors import refusal
from ecs_movement._kernels.records import Ints
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.throttle import Throttle
from ecs_movement._units.world import World, current_world

ARRIVED = "ecs_movement.arrived"
PASSED = "ecs_movement.passed"
WAYPOINT = "ecs_movement.waypoint"
FAILED = "ecs_movement.failed"
LEADER_LOST = "ecs_movement.leader_lost"
ENTERED = "ecs_movement.entered"
EXITED = "ecs_movement.exited"
CROSSED = "ecs_movement.crossed"

EVENTS = ARRIVED, PASSED, WAYPOINT, FAILED, LEADER_LOST, ENTERED, EXITED, CROSSED
event_name = one_of(*EVENTS)


@dataclass(frozen=True, slots=True)
class Event:
    """What a handler is given. A field that does not apply to the event is None."""

    entity: int
    order: MoveTarget | Route | Drive | Throttle | None
    """The order, with its last values. Only LEADER_LOST can have a Drive or a Throttle."""
    index: int | None = None
    """WAYPOINT: the point that was passed. FAILED, on a Route: the one that was not reached."""
    reason: str | None = None
    """FAILED: "target_lost", "unreachable" or "blocked"."""
    leader: int | None = None
    """LEADER_LOST: the deleted leader."""
    zone: int | None = None
    """ENTERED and EXITED: the entity that has the Zone."""
    link: int | None = None
    """CROSSED: the entity that has the Link."""


def _set_fields(event: Event, values: list[object]) -> None:
    """The pickles of earlier releases have fewer."""
    for name, value in zip_longest(Event.__slots__, values):
        object.__setattr__(event, name, value)


Event.__setstate__ = _set_fields  # type: ignore[attr-defined]


def subscribe(event: str, handler: Callable[[Event], object]) -> Callable[[], None]:
    """Call `handler` for each such event in the current world. Returns a function that undoes it.

    Handlers are held strongly, called in the order of subscription, and survive `clear_database`.
    """
    event = event_name("subscribe event", event)
    if not callable(handler):
        raise TypeError(refusal("subscribe handler", "callable", handler))
    handlers, key = current_world().subscribers.setdefault(event, {}), object()
    handlers[key] = handler

    def unsubscribe() -> None:
        handlers.pop(key, None)

    return unsubscribe


def events(event: str) -> Ints:
    """The entity of each such event in the last tick, or the last `FixedStep.advance`."""
    event = event_name("events event", event)
    batches = [entities_with(event) for entities_with in current_world().event_log]
    return np.concatenate([np.empty(0, np.int64), *batches])


def is_heard(world: World, event: str) -> bool:
    return bool(world.subscribers.get(event) or esper.event_registry.get(event))


def listing(news: list[tuple[int, str]]) -> Callable[[str], Ints]:
    """An entry of the log, for these entities and their events."""
    return lambda event: np.array([entity for entity, name in news if name == event], np.int64)


def deliver(world: World) -> None:
    """Call the handlers. If any raises, all the others still run, and the first error is raised.

    If one switches the world, the rest of the news waits for this world's next tick.
    """
    errors: list[BaseException] = []
    news = world.news
    if world.before_handlers and world.is_current():
        world.store.sync()
        world.before_handlers()
    while news and world.is_current():
        name, event, heard = first = news[0]
        subscribers = world.subscribers.get(name, {})
        # esper's weak references are called here, as its own dispatch trips over dead ones.
        for key in [*subscribers, *world.registry.get(name, ())]:
            if not world.is_current():
                break
            handler = key() if callable(key) else subscribers.get(key)
            if handler is not None and key not in heard and esper.entity_exists(event.entity):
                try:
                    # As one step, or an interrupt between the two would lose the event.
                    heard += [key]; handler(event)  # noqa: E702  # fmt: skip
                except BaseException as error:
                    if key not in heard:  # An interrupt came first. The next tick delivers it.
                        raise
                    errors.append(error)
        else:
            if news and news[0] is first:  # Unless a handler ran a tick, which delivered it.
                news.popleft()
    if errors:
        errors.sort(key=lambda error: isinstance(error, Exception))  # SystemExit and the like win.
        if len(errors) > 1:
            errors[0].add_note(f"{len(errors) - 1} more handler calls failed: {errors[1]!r}, ...")
        raise errors[0]
