"""`_tick.py` tells the truth about the tick, and the manual tells the truth about `_tick.py`."""

import re
from collections import defaultdict
from pathlib import Path

import esper
import pytest
from busy_world import build_busy_world
from support import DT, MOVERS, spawn

import ecs_movement as em
from ecs_movement import _schedule
from ecs_movement._kernels.records import Record
from ecs_movement._store import identity
from ecs_movement._tick import TICK
from ecs_movement._units import columns
from ecs_movement.testing import run

SHARED = [
    each
    for each in (vars(identity) | vars(columns)).values()
    if isinstance(each, type) and issubclass(each, Record) and each is not Record
]
FIELDS = {f"{table.__name__}.{field}" for table in SHARED for field in table.dtype.names}


def declared(phase):
    names = phase.writes.split()
    return {field for field in FIELDS if field in names or field.partition(".")[0] in names}


def snapshot(store):
    return {table: store.table(table).array.copy() for table in SHARED}


def changed(before, after):
    return {
        f"{table.__name__}.{field}"
        for table in SHARED
        for field in table.dtype.names
        if before[table][field].tobytes() != after[table][field].tobytes()
    }


def add_rare_cases():
    """What the busy world lacks: nested formations, lost prey, dead ends and vehicles at walls."""
    platoons = [
        em.create_formation([spawn(em.Body(4), mover=mover, at=(x, y)) for x in (-300, -280)])
        for mover, y in zip(MOVERS, (-300, -250, -200), strict=True)
    ]
    em.move(em.create_formation(platoons[:2], em.Line(60)), (-350, -350))
    em.move(platoons[2], (-380, -200))
    planes = [spawn(mover="turning", minimum=100, at=(200, y)) for y in (0, 90, 200)]
    em.move(em.create_formation(planes, em.Wedge(20)), (300, 300))
    for mover in MOVERS:
        spawn(em.Body(6), em.MoveTarget(10, -330), mover=mover, at=(-20, -330), acceleration=90)
        spawn(em.Body(6), em.MoveTarget(-90, -60), mover=mover, at=(-8, -60))
    spawn(em.Body(6), em.MoveTarget(20, -250), at=(-20, -250), speed=150)
    spawn(em.Body(6), em.Drive(50, 10), at=(-20, -150))
    spawn(em.Body(6), em.Route([(-3, 20), (-60, 20)], repeat="loop"), at=(-40, 20))
    prey = spawn(em.Drive(0, 10), at=(300, 300))
    spawn(em.MoveTarget.following(prey), at=(330, 300))
    spawn(em.MoveTarget.following(9999))
    waders = [spawn(em.Body(4, terrain={0: 0.5}), at=(x, 380)) for x in (300, 320)]
    em.move(em.create_formation(waders), (200, 380))
    em.stop([spawn(em.Body(10), at=(340, y)) for y in range(-200, -80, 20)], hold=True)
    spawn(em.Body(6), em.MoveTarget(390, -150), at=(300, -150))


@pytest.mark.heavy
def test_each_phase_writes_only_the_shared_fields_that_it_declares(monkeypatch):
    written, last = defaultdict(set), []

    def watched(phase, step):
        def run_step(feature, dt):
            before = snapshot(feature.store)
            if last:
                written["between phases"] |= changed(last.pop(), before)
            step(feature, dt)
            last.append(snapshot(feature.store))
            written[phase.name] |= changed(before, last[0])

        return run_step

    phases = [
        phase._replace(steps=[(kind, watched(phase, step)) for kind, step in phase.steps])
        for phase in TICK
    ]
    monkeypatch.setattr(_schedule, "TICK", phases)
    em.add_systems()
    build_busy_world()
    add_rare_cases()
    puppet, steered = em.Position(200, 200), spawn(at=(250, -250))
    esper.create_entity(puppet, em.Body(5))
    for tick in range(200):
        puppet.x += 1
        em.steer(steered, (0, tick))
        last.clear()
        esper.process(3 * DT)

    assert written.pop("between phases") == set()
    beyond = {phase.name: written[phase.name] - declared(phase) for phase in TICK}
    assert {name: fields for name, fields in beyond.items() if fields} == {}
    silent = [phase.name for phase in TICK if phase.writes and not written[phase.name]]
    assert silent == ["observe"]  # That takes a renderer.


def test_phases_declare_only_fields_that_exist():
    names = {name for phase in TICK for name in phase.writes.split()}
    assert names - FIELDS - {table.__name__ for table in SHARED} == set()


@pytest.mark.parametrize(
    ("velocity", "writer"), [("wanted", "want"), ("steered", "steer"), ("safe", "avoid")]
)
def test_each_velocity_has_one_writer(velocity, writer):
    fields = {f"Velocities.{velocity}_{axis}" for axis in "xy"}
    assert [phase.name for phase in TICK if fields & declared(phase)] == [writer]


def test_the_manual_lists_the_same_phases():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text()
    section = page.partition("## A tick")[2].partition("\n## ")[0]
    drawn = re.findall(r"^\| ([a-z][a-z' -]*?) \| (?:`(\w+System)` )?\| (\w*) ?\|", section, re.M)
    who = {"ONCE": "", "EACH_TIER": "each", "ANCHORS": "anchors"}
    assert drawn == [
        (phase.name, "" if phase.system is None else phase.system.name, who[phase.who.name])
        for phase in TICK
    ]


@pytest.mark.heavy
@pytest.mark.parametrize("dt", [5e-324, 1e-300, 1e-100, 1e-15, 1e-9, 1e-7])
def test_next_to_nothing_moves_in_a_tiny_tick(dt):
    em.add_systems()
    build_busy_world()
    add_rare_cases()
    for _ in range(4):
        run(0.5)
        units = em.units()
        before = em.positions(units)
        for _ in range(3):
            esper.process(dt)
        assert abs(em.positions(units) - before).max() <= 1e3 * dt
        assert abs(em.velocities(units)).max() <= 200
