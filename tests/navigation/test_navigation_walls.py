"""Nothing crosses a wall, and what starts in one walks out."""

import esper
import numpy as np
import pytest
from map_support import clearance, divided, drawn, travel, use
from support import DT, MOVERS, facing, jittered, listen, spawn, where

import ecs_movement as em
from ecs_movement.testing import record, run

pytestmark = pytest.mark.usefixtures("movement_world")


def test_avoidance_does_not_push_into_a_wall():
    use(np.zeros((10, 20)), origin=(-200, 0))
    arrived = listen(em.ARRIVED)
    for x in -100, 100:
        spawn(em.Body(10), em.MoveTarget(-x, 10), at=(x, 10))
    assert record(5).positions[..., 1].min() >= 10 - 1e-9
    assert len(arrived) == 2


@pytest.mark.parametrize("dt", [DT, 0.5, 1e6])
def test_a_driven_body_slides_along_a_wall(dt):
    divided()
    unit = spawn(em.Body(5), em.Drive(80, 60), at=(155, 50))
    run(max(dt, 2), dt=dt)
    assert where(unit) == pytest.approx((195, 170 if dt < 2 else 395))
    if dt < 2:
        assert em.velocities([unit])[0] == pytest.approx((0, 60))


def test_a_wall_takes_the_momentum_that_runs_into_it():
    divided()
    unit = spawn(em.Body(5), em.Drive(100, 0), at=(100, 50), acceleration=100, braking=100)
    run(3)
    esper.add_component(unit, em.Drive(-100, 0))
    run(0.5)
    assert where(unit) == pytest.approx((195 - 12.5, 50))


@pytest.mark.parametrize("duration", [0, 0.3])
def test_a_push_stops_at_a_wall(duration):
    divided()
    walker = spawn(em.Body(5), at=(100, 50))
    flyer = spawn(em.Body(5, flying=True), at=(100, 50))
    crate = esper.create_entity(em.Position(100, 150), em.Body(10))
    em.push([walker, flyer, crate], (1e6, 0), duration=duration)
    run(0.5)
    assert em.positions([walker, flyer, crate])[:, 0] == pytest.approx([195, 1e6 + 100, 190])


def test_writing_a_position_teleports_through_walls():
    divided()
    unit = spawn(em.Body(5), em.MoveTarget(350, 50), at=(50, 50))
    run(0.5)
    esper.component_for_entity(unit, em.Position).x = 300
    assert travel(unit, 0.6)[1] == "arrived"


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize(("start", "end"), [(204, 195), (216, 225), (198, 195), (-40, 5)])
def test_a_body_in_a_wall_walks_out_by_the_nearest_side(mover, start, end):
    divided()
    unit = spawn(em.Body(5), mover=mover, at=(start, 133))
    assert record(1).speeds.max() <= 100 + 1e-9
    assert where(unit) == pytest.approx((end, 133))


def test_a_wall_built_on_a_unit_does_not_end_its_order():
    grid = use(np.zeros((10, 20)))
    unit = spawn(em.Body(5), em.MoveTarget(350, 105), at=(50, 105))
    run(0.55)
    grid.set_blocked(5, 5, True)
    assert travel(unit, 4)[1] == "arrived"


@pytest.mark.parametrize("picture", ["###. #.#. ###.", "###. ###. ####"])
def test_a_body_with_no_room_anywhere_fails_where_it_is(picture):
    drawn(picture)
    unit = spawn(em.Body(15), em.MoveTarget(70, 30), at=(30, 30))
    assert (travel(unit)[1], where(unit)) == ("unreachable", (30, 30))


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(6))
def test_no_order_shove_or_tick_length_crosses_a_wall(seed):
    random = np.random.default_rng(seed)
    blocked = random.random((20, 20)) < 0.08
    blocked[np.arange(20), np.arange(20)] = True  # Sealed only by the corners of its cells.
    grid = use(blocked)
    radii = random.choice([0.5, 4, 9, 13], 40)
    points = random.uniform(0, 400, (2000, 2))
    points = points[clearance(grid, points) > 13][:40]
    units = [
        spawn(em.Body(radius), mover=MOVERS[n % 3], at=point, acceleration=(np.inf, 200)[n % 2])
        for n, (radius, point) in enumerate(zip(radii, points, strict=True))
    ]
    seen = []
    for _ in range(300):
        unit, point = units[random.integers(40)], random.uniform(-50, 450, 2)
        orders = em.MoveTarget(*point), em.Drive(*point - 200), em.Route([point, point[::-1]])
        esper.add_component(unit, orders[random.integers(3)])
        em.push(
            units[random.integers(40)], random.normal(0, 200, 2), duration=random.choice([0, 1])
        )
        esper.process(random.choice([0, DT, DT, DT, 0.2, 30]))
        seen.append(em.positions(units))
    seen = np.array(seen)
    assert (clearance(grid, seen).reshape(-1, 40) >= radii - 1e-7).all()
    assert ((seen[..., 0] > seen[..., 1]) == (points[:, 0] > points[:, 1])).all()


@pytest.mark.heavy
def test_a_crowd_gets_through_a_door():
    grid, arrived = divided(30, doors=[14, 15]), listen(em.ARRIVED)
    units = [spawn(em.Body(5), at=(100 + 12 * (n % 10), 100 + 12 * (n // 10))) for n in range(120)]
    em.move(units, (500, 150))
    paths = record(25, dt=1 / 30)
    assert sorted(event.entity for event in arrived) == units
    assert em.positions(units)[:, 0].min() > 320
    assert clearance(grid, paths.positions).min() >= 5 - 1e-8


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
def test_a_vehicle_that_backs_away_from_a_wall_passes_through_rest(seed):
    divided(cell_size=32)
    at = jittered((290, 300), seed)
    limits = {"speed": 150, "acceleration": 20, "braking": 20}
    unit = spawn(em.Body(12), em.MoveTarget(100, 300), mover="turning", at=at, **limits)
    arrived, forwards, touching = listen(em.ARRIVED), [0], []
    while not arrived and len(forwards) < 60 / DT:
        esper.process(DT)
        forwards.append(em.velocities(unit)[0] @ (np.cos(facing(unit)), np.sin(facing(unit))))
        touching.append(where(unit)[0] > 308 - 1e-6)
    assert arrived and min(forwards) < -5
    changes = np.abs(np.diff(forwards))
    stopped_by_the_wall = touching & (np.abs(forwards[1:]) < forwards[:-1]) & (changes < 2.5)
    assert changes[~stopped_by_the_wall].max() <= 20 * DT + 1e-6


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(3))
def test_a_vehicle_with_room_sweeps_round_a_corner_without_backing_up(seed):
    blocked = np.zeros((40, 64), bool)
    blocked[:30, 10] = True
    use(blocked, 32)
    at = jittered((100, 500), seed)
    spawn(em.Body(12), em.MoveTarget(500, 500), mover="turning", speed=150, at=at)
    trip = record(7)
    steps = np.diff(trip.positions[:, 0] @ [1, 1j])
    assert (steps / np.exp(1j * trip.headings[1:, 0])).real.min() > 0


@pytest.mark.parametrize("angle", [1.4, 1.5, 1.6])
def test_an_aircraft_with_inertia_turns_out_of_a_gap_that_is_too_narrow(angle):
    blocked = np.zeros((12, 12), bool)
    blocked[5, 4] = blocked[6, 6:] = True
    em.set_map(em.GridMap(blocked, 20))
    speed = em.Speed(100, acceleration=20, braking=20, minimum=50, inertia=True)
    parts = em.Position(112, 90), em.Heading(angle), speed, em.Body(12)
    unit = esper.create_entity(*parts, em.MoveTarget(150, 40, radius=20))
    arrived = listen(em.ARRIVED)
    run(20, dt=0.1)
    assert [event.entity for event in arrived] == [unit]


@pytest.mark.parametrize("radius", [0, 0.25])
@pytest.mark.parametrize("start", [(62, 50), (100, 90), (150, 55)])
@pytest.mark.parametrize("turn", [np.pi, 2.5])
def test_an_aircraft_arrives_though_it_then_flies_on_into_a_wall(start, radius, turn):
    blocked = np.zeros((10, 10), bool)
    blocked[:, 2] = blocked[3, 3] = True
    em.set_map(em.GridMap(blocked, 20))
    parts = em.Position(*start), em.Heading(0), em.Speed(900, minimum=900), em.Body(2)
    target = em.MoveTarget(63, 57, radius=radius, heading=turn)
    unit, arrived = esper.create_entity(*parts, target), listen(em.ARRIVED)
    run(0.3, dt=1 / 30)
    assert [event.entity for event in arrived] == [unit]
