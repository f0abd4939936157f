"""Flock: separation, alignment and cohesion (Reynolds, 1987).

A neighbour's say fades to nothing at the radius, so nobody twitches as it comes and goes.
"""

import math

from ecs_movement._spatial.index import Grid, is_in_cell, places_in
from ecs_movement._store import trig
from ecs_movement._store.columns import ON_TARGET, Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Record, Rows, saved

_PERSONAL_SPACE = 0.45  # Of the radius.
_MOST_PER_CELL = 48  # From a fuller cell a unit takes an even sample, so a pile stays cheap.
_GOLDEN_ANGLE = 2.399963229728653


class Flocking(Record, saved_as="flock"):
    group: int
    radius: float
    separation: float
    alignment: float
    cohesion: float
    weight: float
    present: bool

    urge_x: float  # This tick's, as a share of top speed.
    urge_y: float
    drift_x: float = saved(-10.0, 10.0)  # The urge, smoothed, for a unit with an order.
    drift_y: float = saved(-10.0, 10.0)


class Mate(Record):
    """What a neighbour shows, in the index's order."""

    vx: float
    vy: float
    group: int


@kernel
def gather_mates(grid: Grid, units: Rows[Unit], flocks: Rows[Flocking], mates: Rows[Mate]) -> None:
    for place in range(grid.count):
        row, mate = grid.entries[place].row, mates[place]
        mate.vx, mate.vy, mate.group = units[row].vx, units[row].vy, flocks[row].group


@kernel
def feel_flock(
    start: int,
    stop: int,
    above: float,
    grid: Grid,
    mates: Rows[Mate],
    units: Rows[Unit],
    flocks: Rows[Flocking],
) -> None:
    """Write the urge of the units whose radius is over `above`, and fits the grid's cells."""
    for place in range(start, stop):
        row = grid.entries[place].row
        if above < flocks[row].radius <= grid.cell_size:
            _feel(place, grid, mates, flocks[row], max(units[row].top_speed, ON_TARGET))


@inlined
def _feel(place: int, grid: Grid, mates: Rows[Mate], flock: Flocking, top_speed: float) -> None:
    own, radius, group = grid.entries[place], flock.radius, flock.group
    per_radius_squared, space = 1.0 / (radius * radius), _PERSONAL_SPACE * radius
    total = centre_x = centre_y = flow_x = flow_y = apart_x = apart_y = 0.0
    for cell_y in range(own.cell_y - 1, own.cell_y + 2):
        for cell_x in range(own.cell_x - 1, own.cell_x + 2):
            other, stop = places_in(grid, cell_x, cell_y)
            stride = 1
            if stop - other > _MOST_PER_CELL:
                stride = (stop - other) // _MOST_PER_CELL + 1
                other += place % stride
            other -= stride
            while (other := other + stride) < stop:
                entry, mate = grid.entries[other], mates[other]
                dx, dy = entry.x - own.x, entry.y - own.y
                squared = dx * dx + dy * dy
                counts = (
                    (mate.group == group) & (other != place) & is_in_cell(entry, cell_x, cell_y)
                )
                say = max(1.0 - squared * per_radius_squared, 0.0) * counts
                total += say
                centre_x, centre_y = centre_x + say * dx, centre_y + say * dy
                flow_x, flow_y = flow_x + say * mate.vx, flow_y + say * mate.vy
                if counts & (squared < space * space):
                    push_x, push_y = _repulsion(dx, dy, squared, space, place)
                    apart_x, apart_y = apart_x + push_x, apart_y + push_y

    share = 1.0 / max(total, 1.0)
    match, gather = 2.2 * flock.alignment * share / top_speed, 2.4 * flock.cohesion * share / radius
    own_flow_x, own_flow_y = total * mates[place].vx, total * mates[place].vy
    part = 1.6 * flock.separation
    flock.urge_x = flock.weight * (
        part * apart_x + match * (flow_x - own_flow_x) + gather * centre_x
    )
    flock.urge_y = flock.weight * (
        part * apart_y + match * (flow_y - own_flow_y) + gather * centre_y
    )


@inlined
def _repulsion(
    dx: float, dy: float, squared: float, space: float, place: int
) -> tuple[float, float]:
    if squared <= ON_TARGET * ON_TARGET:  # On one point, each takes a way of its own.
        return trig.cos(place * _GOLDEN_ANGLE), trig.sin(place * _GOLDEN_ANGLE)
    strength = 1.0 / math.sqrt(squared) - 1.0 / space
    return -dx * strength, -dy * strength
