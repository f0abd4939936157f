"""Finds what the library keeps for the current esper world."""

from collections import deque
from collections.abc import Callable
from typing import Any

import esper

from ecs_movement._kernels.records import Ints
from ecs_movement._store.component import Component
from ecs_movement._store.esper_link import Link
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census

Notice = tuple[int, str, dict[str, Any]]  # An entity, an event, and its other fields.


class World:
    """One esper world, from when it was made or last cleared."""

    def __init__(self, subscribers: dict[str, dict[object, Callable[[Any], object]]]) -> None:
        self.registry = esper.event_registry  # Tells it from a later world of the same name.
        self.subscribers = subscribers
        self.store = Store(Link())
        self.census = self.store.feature(Census)
        self.is_current = self.store.link.is_current

        self.dt = 0.0
        self.stages_run = 0  # A bit for each stage of the tick under way, or the last one.
        self.stages_ever_run = 0
        self.unchecked_stages = False
        self.warned: set[object] = set()
        self.schedules: dict[bool, Any] = {}  # For ticks that take time, and for those that do not.
        self.steps: list[list[Callable[[float], None]]] = []  # This tick's, by stage.

        self.notices: list[Notice] = []  # For the end of this tick, or the next.
        # Events that are due: each one's name, the Event, and the handlers that have had it.
        self.news: deque[tuple[str, Any, list[object]]] = deque()
        self.before_handlers: Callable[[], None] | None = None
        self.unlisted: list[tuple[int, str]] = []  # Loaded as news, and not yet in the log.
        self.event_log: list[Callable[[str], Ints]] = []  # For each tick: who had an event?
        self.keep_event_log = False


_worlds: dict[str, World] = {}
latest: World | None = None


def current_world() -> World:
    world = latest
    return world if world is not None and world.is_current() else _find_world()


def synced_store() -> Store:
    """The current world's store, in step with esper."""
    store = current_world().store
    store.sync()
    return store


def _find_world() -> World:
    global latest
    forget_deleted_worlds()
    name = esper.current_world
    world = _worlds.get(name)
    if world is None or not world.is_current():
        subscribers = {}
        if world is not None:
            world.store.close()
            if world.registry is esper.event_registry:
                subscribers = world.subscribers
        world = _worlds[name] = World(subscribers)
    latest = world
    return world


def forget_deleted_worlds() -> None:
    global latest
    for name in _worlds.keys() - esper.list_worlds():
        _worlds.pop(name).store.close()
        latest = None


def watch_new_kinds() -> None:
    """For a package that defines components after worlds may already exist."""
    for world in _worlds.values():
        world.store.link.watch_new_kinds()


def sole_owner(component: Component, label: str, advice: str) -> tuple[Store, int] | None:
    """The store and row of the one entity that has a component, or None if none has.

    Raises ValueError if several have it.
    """
    synced_store()
    if component._others is not None:
        raise ValueError(f"{label} is ambiguous, as several entities share this one: {advice}")
    return None if component._store is None else (component._store, component._row)


def sharing_refusal(component: Component, store: Store, entity: int) -> str | None:
    """A `_refusal` for a component that only one entity can have."""
    if component._store is None:
        return None
    owner_store, row, kind = component._store, component._row, type(component)
    owner = owner_store.entity_at(row)
    if owner_store is not store:
        forget_deleted_worlds()
        if component._store is None:
            return None
    if owner_store.link.components(owner).get(kind) is not component:
        owner_store.release(row, [component])  # It has moved here, and its old row is not in step.
        return None
    where = "" if owner_store is store else " (in another world)"
    return f"entities {owner}{where} and {entity} share one {kind.__name__}: give each its own"
