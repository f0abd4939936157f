"""A world to test in, and ways to run it."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager

import esper

from ecs_movement._checks import entity_id, non_negative, optional, positive
from ecs_movement._orders.events import FAILED, Event, subscribe
from ecs_movement._orders.order import order_at
from ecs_movement._systems import add_systems
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import forget_deleted_worlds, synced_store

MOST_TICKS = 10_000_000
_MOST_LISTED = 12
_world_numbers = itertools.count(1)


@contextmanager
def fresh_world(*, systems: bool = True) -> Iterator[str]:
    """Switch to a new, empty esper world, and yield its name. On leaving, it is deleted.

    With `systems=False` it has no processors, for testing one system alone.
    """
    home, name = esper.current_world, f"ecs_movement.testing {next(_world_numbers)}"
    esper.switch_world(name)
    try:
        if systems:
            add_systems()
        yield name
    finally:
        esper.switch_world(home)
        if name in esper.list_worlds():
            esper.delete_world(name)
        forget_deleted_worlds()


def tick_lengths(seconds: float, dt: float) -> Iterator[float]:
    """Whole ticks of `dt`, then a shorter one if that is needed to make up `seconds`."""
    seconds, dt = non_negative("seconds", seconds), positive("dt", dt)
    if seconds / dt > MOST_TICKS:
        raise ValueError(f"{seconds} seconds at dt={dt} is over {MOST_TICKS:,} ticks")
    whole = math.floor(seconds / dt + 1e-9)
    rest = seconds - whole * dt
    return itertools.chain(itertools.repeat(dt, whole), [rest] if rest > 1e-9 * dt else [])


def run(seconds: float, *, dt: float = 1 / 60) -> None:
    """Call `esper.process` until exactly `seconds` have passed."""
    for tick in tick_lengths(seconds, dt):
        esper.process(tick)


def run_until(
    event: str, entity: int | None = None, *, timeout: float = 60.0, dt: float = 1 / 60
) -> float:
    """Run until `event` is sent, for `entity` or for anyone, and return the seconds that took.

    After `timeout` simulated seconds it raises AssertionError, saying where the units were.
    """
    __tracebackhide__ = True
    entity = optional(entity_id)("run_until entity", entity)
    ticks = tick_lengths(timeout, dt)
    heard: list[Event] = []
    failures: list[Event] = []
    undo = [subscribe(event, heard.append), subscribe(FAILED, failures.append)]
    try:
        for done, tick in enumerate(ticks):
            esper.process(tick)
            if any(entity in (None, each.entity) for each in heard):
                return done * dt + tick
            heard.clear()
    finally:
        for unsubscribe in undo:
            unsubscribe()
    name = event.rpartition(".")[2].upper()
    whom = "" if entity is None else f" for entity {entity}"
    lines = [f"no {name}{whom} in {timeout:g} s", *_whereabouts(entity)]
    lines += [f"entity {each.entity} FAILED: {each.reason}" for each in failures[:_MOST_LISTED]]
    raise AssertionError("\n  ".join(lines))


def _whereabouts(first: int | None) -> list[str]:
    store = synced_store()
    units = store.table(Unit).fields
    rows = sorted(store.rows_with(Position).tolist(), key=lambda row: store.entity_at(row) != first)
    lines = [
        f"entity {store.entity_at(row)} is at ({units.x[row]:.6g}, {units.y[row]:.6g}), "
        f"speed {units.speed[row]:.4g}, with {order_at(store, row) or 'no order'}"
        for row in rows[:_MOST_LISTED]
    ]
    if len(rows) > _MOST_LISTED:
        lines.append(f"and {len(rows) - _MOST_LISTED} more")
    return lines
