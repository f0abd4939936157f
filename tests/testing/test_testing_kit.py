import esper
import numpy as np
import pytest
import shapely
from PIL import Image
from pytest import approx
from support import spawn, where
from villages import village

import ecs_movement as em
from ecs_movement.testing import fresh_world, record, run, run_until


def test_a_fresh_world_is_left_even_after_an_error():
    home, worlds = esper.current_world, esper.list_worlds()
    spawn()
    with pytest.raises(KeyError), fresh_world():
        assert not esper.get_component(em.Position)
        raise KeyError
    assert (esper.current_world, esper.list_worlds()) == (home, worlds)


def test_the_empty_world_has_no_systems(empty_world):
    unit = spawn(em.MoveTarget(9, 0))
    run(1)
    assert (esper.current_world, where(unit)) == (empty_world, (0, 0))


def test_run_lasts_exactly_as_long_as_asked(movement_world):
    unit = spawn(em.MoveTarget(900, 0))
    run(0.25, dt=0.1)
    assert where(unit) == approx((25, 0))
    with pytest.raises(ValueError, match="over 10,000,000 ticks"):
        run(1e9)


def test_a_timeout_says_where_the_units_were(movement_world):
    spawn(em.MoveTarget.following(404))
    unit = spawn(em.MoveTarget(900, 0))
    with pytest.raises(AssertionError) as caught:
        run_until(em.ARRIVED, unit, timeout=2)
    for part in (f"no ARRIVED for entity {unit} in 2 s", "(200, 0)", "x=900.0", "target_lost"):
        assert part in str(caught.value)


def test_a_recording_marks_deleted_units(movement_world):
    staying, leaving = spawn(em.Drive(0, 10)), spawn(em.MoveTarget(100, 0))
    em.subscribe(em.ARRIVED, lambda event: esper.delete_entity(event.entity))
    trip = record(1.5, dt=0.5)
    assert trip.times == approx([0, 0.5, 1, 1.5])
    assert trip.path(staying)[:, 1] == approx([0, 5, 10, 15])
    assert trip.path(leaving)[:, 0] == approx([0, 50, np.nan, np.nan], nan_ok=True)


def test_a_plot_shows_the_path_and_the_map_with_y_up(movement_world, tmp_path):
    blocked = np.zeros((4, 4), bool)
    blocked[3, 0] = True
    em.set_map(em.GridMap(blocked, 25))
    spawn(em.MoveTarget(100, 100))
    record(2).plot(tmp_path / "trip.png", size=200)
    pixels = np.asarray(Image.open(tmp_path / "trip.png"), int)
    coloured = np.argwhere(np.ptp(pixels, axis=2) > 30)
    assert len(coloured) > 150 and np.abs(coloured.sum(axis=1) - 199).max() < 12
    assert (pixels[30, 30, 0], pixels[170, 170, 0]) == (211, 255)


@pytest.mark.parametrize("cell_size", [32, None])
def test_a_plot_shows_walls_by_their_outlines(movement_world, tmp_path, cell_size):
    level = village(3, count=25)
    level.build(cell_size)
    marks = [esper.create_entity(em.Position(at, at)) for at in (56, 584)]  # It shows 20 to 620.
    record(0, marks).plot(tmp_path / "walls.png", size=300)
    shades = np.asarray(Image.open(tmp_path / "walls.png"), int)[::-1, :, 0].T[30:-30, 30:-30]
    points = shapely.points(np.moveaxis(np.indices(shades.shape), 0, -1) * 2 + 81)
    room = level.room(points, closed=False)
    walls = shapely.union_all([core.buffer(radius) for core, radius in level.cores()])
    inside = shapely.contains(walls.buffer(-3), points)
    assert inside.sum() > 1000 and (shades[inside] < 225).all()
    assert (shades[room > 3] > 245).all()
    assert (shades[room < 0.5] < 250).all()  # Fences with no width too.
