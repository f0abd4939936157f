"""Flock: the boids' rules of separation, alignment and cohesion (Reynolds, 1987).

A neighbour's influence fades to nothing at the radius, so nobody twitches as it comes and goes.
"""

import math
from typing import Any

from ecs_movement._checks import integer_in, non_negative, positive
from ecs_movement._geometry.plane import capped, in_frame
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.prefetch import AHEAD, prefetch
from ecs_movement._kernels.records import Floats, Ints, Record, Rows, new_rows, saved
from ecs_movement._kernels.threads import spread
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._spatial.index import Grid, NeighbourIndex, cell_of, places_in
from ecs_movement._steering.blend import (
    MOST_URGE,
    REACTION_TIME,
    Behaviour,
    BehaviourComponent,
    Sum,
    add_drift,
    can_be_steered,
    drift_limit,
)
from ecs_movement._store.component import Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import ON_TARGET, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.tiers import Tiers

_PERSONAL_SPACE = 0.45  # Of the radius.
_MOST_PER_CELL = 48  # From a fuller cell a unit takes an even sample, so a pile stays cheap.
_GOLDEN_ANGLE = 2.399963229728653
_FLOCKERS_PER_THREAD = 400
_COPIES_PER_THREAD = 4_000


class Flocking(Record, saved_as="flock"):
    group: int
    radius: float
    separation: float
    alignment: float
    cohesion: float
    weight: float

    urge_x: float  # This tick's, as a share of top speed.
    urge_y: float
    drift_x: float = saved(-10.0, 10.0)  # The urge, smoothed, for a unit with an order.
    drift_y: float = saved(-10.0, 10.0)


class Boid(Record):
    """A copy of what a flock's rules read, in the index's order."""

    x: float
    y: float
    cell_x: int
    cell_y: int
    vx: float
    vy: float
    group: int
    row: int


class Flocks(Behaviour):
    record = Flocking

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.group_numbers: dict[int | str, int] = {}
        self.cell_sizes: list[float] | None = None
        self._indexed = self.members.rows
        self._index = NeighbourIndex()
        self._boids = new_rows(Boid, 0)

    def add(self, dt: float) -> None:
        if len(self.store.feature(Tiers).due(self.members.rows)):
            self._find_urges()
            self.run(_flock, dt)

    def _find_urges(self) -> None:
        store, flocks = self.store, self.store.table(Flocking)
        rows = store.rows_with(Position, Flock)
        if self.cell_sizes is None or rows is not self._indexed:
            self._indexed, self.cell_sizes = rows, _cell_sizes(flocks.array["radius"][rows])
        if len(self._boids) < len(rows):
            self._boids = new_rows(Boid, 2 * len(rows))
        units, above = store.table(Unit).rows, 0.0
        for cell_size in self.cell_sizes:
            grid = self._index.build(units, rows, cell_size)
            spread(
                _gather, len(rows), _COPIES_PER_THREAD, rows, grid, units, flocks.rows, self._boids
            )
            arguments = above, grid, self._boids, units, flocks.rows
            spread(_write_urges, len(rows), _FLOCKERS_PER_THREAD, *arguments)
            above = cell_size


def _cell_sizes(radii: Floats) -> list[float]:
    """Ascending sizes such that each radius is at least half of the first one that holds it."""
    sizes: list[float] = []
    while len(radii):
        sizes.insert(0, float(radii.max()))
        radii = radii[radii < 0.5 * sizes[0]]
    return sizes


def _group_name(label: str, value: Any) -> int | str:
    if isinstance(value, str):
        return str.__str__(value)  # The plain text, even of a StrEnum.
    return integer_in(-(2**63), 2**63 - 1, "an integer or a string")(label, value)


class Flock(BehaviourComponent):
    """Move with the others of the same `group` within `radius` (Reynolds, 1987).

    `separation` keeps them apart, `alignment` matches their velocities and `cohesion` draws them
    together. With no order the flock cruises; with one it travels as a flock.
    """

    __slots__ = ("_alignment", "_cohesion", "_group", "_radius", "_separation", "_weight")
    _fields = ("group", "radius", "separation", "alignment", "cohesion", "weight")
    _behaviour = Flocks

    group = Setting(_group_name)
    radius = Setting(positive)
    separation = Setting(non_negative)
    alignment = Setting(non_negative)
    cohesion = Setting(non_negative)
    weight = Setting(non_negative)

    def __init__(
        self,
        group: int | str = 0,
        *,
        radius: float = 100.0,
        separation: float = 1.0,
        alignment: float = 1.0,
        cohesion: float = 1.0,
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.group, self.radius, self.weight = group, radius, weight
        self.separation, self.alignment, self.cohesion = separation, alignment, cohesion

    def _write(self, store: Store, row: int) -> None:
        fields, flocks = store.table(Flocking).fields, store.feature(Flocks)
        fields.group[row] = flocks.group_numbers.setdefault(self.group, len(flocks.group_numbers))
        if fields.radius[row] != self.radius:
            flocks.cell_sizes = None
        fields.radius[row], fields.weight[row] = self.radius, self.weight
        fields.separation[row], fields.alignment[row] = self.separation, self.alignment
        fields.cohesion[row] = self.cohesion


@kernel
def _flock(
    rows: Ints, dt: float, units: Rows[Unit], sums: Rows[Sum], flocks: Rows[Flocking]
) -> None:
    reaction = 1.0 - trig.exp(-dt / REACTION_TIME)
    for row in rows:
        unit, own, flock = units[row], sums[row], flocks[row]
        if not (can_be_steered(unit) and flock.weight > 0.0):
            continue
        if own.has_course:
            urge_x, urge_y = capped(flock.urge_x, flock.urge_y, drift_limit(own))
            flock.drift_x += (urge_x - flock.drift_x) * reaction
            flock.drift_y += (urge_y - flock.drift_y) * reaction
            add_drift(unit, own, flock.drift_x, flock.drift_y)
        else:
            own.base_x, own.base_y = _cruise(unit, flock)
            own.has_course = own.eased = True


@inlined
def _cruise(unit: Unit, flock: Flocking) -> tuple[float, float]:
    """The velocity that a unit with no order tends to. It keeps going, so that it never spins."""
    x, y, speed = unit.heading_x, unit.heading_y, cruise_speed(unit)
    urge_x, urge_y = capped(flock.urge_x, flock.urge_y, MOST_URGE)
    ahead, left = in_frame(urge_x, urge_y, x, y)
    ahead = min(max(0.9 + ahead, 0.4), 1.2)
    return (ahead * x - left * y) * speed, (ahead * y + left * x) * speed


@kernel
def _gather(
    start: int,
    stop: int,
    rows: Ints,
    grid: Grid,
    units: Rows[Unit],
    flocks: Rows[Flocking],
    boids: Rows[Boid],
) -> None:
    for member in range(start, stop):
        prefetch(boids, grid.places[min(member + 4 * AHEAD, stop - 1)])
        row, boid = rows[member], boids[grid.places[member]]
        unit = units[row]
        boid.x, boid.y, boid.vx, boid.vy = unit.x, unit.y, unit.vx, unit.vy
        boid.cell_x, boid.cell_y = cell_of(unit.x, grid.cell_size), cell_of(unit.y, grid.cell_size)
        boid.group, boid.row = flocks[row].group, row


@kernel
def _write_urges(
    start: int,
    stop: int,
    above: float,
    grid: Grid,
    boids: Rows[Boid],
    units: Rows[Unit],
    flocks: Rows[Flocking],
) -> None:
    """Write the urge of the units whose radius is over `above`, and fits the grid's cells."""
    for place in range(start, stop):
        soon = boids[min(place + AHEAD, stop - 1)].row
        prefetch(units, soon)
        prefetch(flocks, soon)
        row = boids[place].row
        if above < flocks[row].radius <= grid.cell_size:
            _write_urge(place, grid, boids, flocks[row], max(units[row].top_speed, ON_TARGET))


@inlined
def _write_urge(
    place: int, grid: Grid, boids: Rows[Boid], flock: Flocking, top_speed: float
) -> None:
    own, radius, group = boids[place], flock.radius, flock.group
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
                boid = boids[other]
                dx, dy = boid.x - own.x, boid.y - own.y
                squared = dx * dx + dy * dy
                counts = (boid.group == group) & (other != place)
                counts &= (boid.cell_x == cell_x) & (boid.cell_y == cell_y)
                weight = max(1.0 - squared * per_radius_squared, 0.0) * counts
                total += weight
                centre_x, centre_y = centre_x + weight * dx, centre_y + weight * dy
                flow_x, flow_y = flow_x + weight * boid.vx, flow_y + weight * boid.vy
                if counts & (squared < space * space):
                    push_x, push_y = _repulsion(dx, dy, squared, space, place)
                    apart_x, apart_y = apart_x + push_x, apart_y + push_y

    share = 1.0 / max(total, 1.0)
    match, gather = 2.2 * flock.alignment * share / top_speed, 2.4 * flock.cohesion * share / radius
    own_flow_x, own_flow_y = total * own.vx, total * own.vy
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
