import copy
import math
import pickle

import esper
import numpy as np
import pytest
from pytest import approx
from support import DT, spawn, where

import ecs_movement as em
from ecs_movement.testing import run

pytestmark = pytest.mark.usefixtures("movement_world")

SAMPLES = [
    lambda: em.Position(1, np.float32(2)),
    lambda: em.Heading(0.3),
    lambda: em.Speed(5, acceleration=2, braking=3, minimum=1),
    lambda: em.TurnRate(2),
    lambda: em.TurnRadius(2),
    lambda: em.MoveTarget(1, 2, radius=3, heading=0.5),
    lambda: em.MoveTarget.following(99, radius=3, lead=True),
    lambda: em.Loiter("eight", radius=9, clockwise=True),
    lambda: em.AttackRun(4, turn_radius=3),
    lambda: em.Route(np.eye(2), repeat="loop"),
    lambda: em.Drive(1, 2),
    lambda: em.Flee((1, 2)),
    lambda: em.Wander(4),
    lambda: em.Flock("crows"),
    lambda: em.Body(3, weight=math.inf),
]


@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.parametrize("make", SAMPLES)
def test_they_print_compare_copy_and_pickle_by_their_fields(make, attached):
    component = make()
    if attached:
        em.stop(spawn())
        spawn(component)
        em.within((0, 0), 1)
    twins = [make(), copy.copy(component), copy.deepcopy(component)]
    twins += [pickle.loads(pickle.dumps(component))]
    twins += [eval(repr(component), {**vars(em), "inf": math.inf})]
    assert all(twin == component and twin is not component for twin in twins)
    assert component != object()
    with pytest.raises(AttributeError):
        component.misspelt = 1
    with pytest.raises(TypeError, match="exact type"):
        type("Mine", (type(component),), {})


def test_values_read_back_as_python_floats():
    position, speed = em.Position(np.int64(1), 2), em.Speed(3)
    assert repr(position) == "Position(x=1.0, y=2.0)"
    spawn(position, speed, em.MoveTarget(9, 9))
    run(DT)
    assert {type(each) for each in (position.x, speed.value, speed.current)} == {float}
    assert position != em.Position(1, 2)


@pytest.mark.parametrize(("given", "read"), [(-math.pi, math.pi), (7, 7 - math.tau), (0.1, 0.1)])
def test_angles_read_back_in_range(given, read):
    heading = em.Heading(given)
    spawn(heading)
    run(DT)
    assert heading.angle == read
    heading.degrees = 270
    assert heading.degrees == approx(-90)


@pytest.mark.parametrize(
    ("make", "field", "value", "error"),
    [
        (SAMPLES[0], "x", math.nan, ValueError),
        (SAMPLES[0], "y", 2e12, ValueError),
        (SAMPLES[0], "x", "3", TypeError),
        (SAMPLES[0], "x", 10**400, ValueError),
        (SAMPLES[1], "angle", math.inf, ValueError),
        (SAMPLES[2], "value", -1, ValueError),
        (SAMPLES[2], "value", 0.5, ValueError),
        (SAMPLES[2], "minimum", 6, ValueError),
        (SAMPLES[2], "braking", 0, ValueError),
        (SAMPLES[3], "value", None, TypeError),
        (SAMPLES[4], "value", 0, ValueError),
        (SAMPLES[5], "radius", -1, ValueError),
        (SAMPLES[5], "x", True, TypeError),
        (SAMPLES[6], "entity", 1.5, TypeError),
        (SAMPLES[7], "pattern", "square", ValueError),
        (SAMPLES[7], "clockwise", "yes", TypeError),
        (SAMPLES[8], "blend_time", -1, ValueError),
        (SAMPLES[9], "repeat", "twice", ValueError),
        (SAMPLES[10], "vx", math.inf, ValueError),
        (SAMPLES[11], "distance", 0, ValueError),
        (SAMPLES[13], "group", 1.5, TypeError),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(make, field, value, error):
    component = make()
    with pytest.raises(error, match=f"{type(component).__name__}.{field}") as caught:
        setattr(component, field, value)
    assert repr(value)[:12] in str(caught.value)
    assert component == make()
    with pytest.raises(error):
        component.__replace__(**{field: value})


@pytest.mark.parametrize("how", ["remove", "replace", "delete", "delete now", "clear"])
def test_a_component_that_leaves_keeps_its_values_and_aliases_nobody(how):
    position, speed = em.Position(0, 0), em.Speed(60)
    unit = esper.create_entity(position, speed, em.MoveTarget(100, 0))
    run(1)
    {
        "remove": lambda: [esper.remove_component(unit, k) for k in (em.MoveTarget, em.Position)],
        "replace": lambda: esper.add_component(unit, em.Position(-7, -7)),
        "delete": lambda: esper.delete_entity(unit),
        "delete now": lambda: esper.delete_entity(unit, immediate=True),
        "clear": esper.clear_database,
    }[how]()
    newcomers = [spawn(at=(5, 5))]
    run(DT)
    newcomers.append(spawn(at=(5, 5)))
    run(DT)
    assert (position.x, position.y) == approx((60, 0))
    position.x, speed.value = 999, 1
    assert em.positions(newcomers).tolist() == [[5, 5]] * 2


def test_a_position_can_move_to_another_entity():
    position = em.Position(3, 4)
    first, second = esper.create_entity(), esper.create_entity(position)
    run(DT)
    esper.add_component(first, esper.remove_component(second, em.Position))
    run(DT)
    assert list(em.within((3, 4), 0)) == [first]


def test_a_write_reaches_all_who_share_an_instance():
    speed, target = em.Speed(10), em.MoveTarget(100, 0)
    units = [esper.create_entity(em.Position(x, 0), speed, target) for x in (0, 99, 50)]
    run(1)
    speed.value, target.x = 20, -100
    run(1)
    assert em.positions(units)[:, 0] == approx([-10, 100, 40])
    with pytest.raises(ValueError, match="velocities"):
        speed.current  # noqa: B018
    esper.delete_entity(units[0])
    esper.delete_entity(units[1])
    assert speed.current == 20


@pytest.mark.parametrize("shared", [em.Position(0, 0), em.Heading(0)], ids=repr)
def test_a_shared_pose_stops_every_tick_until_it_is_fixed(shared):
    bystander = spawn(em.MoveTarget(100, 0))
    first, second = spawn(shared), spawn(shared)
    for _ in range(2):
        with pytest.raises(ValueError, match=f"entities {first} and {second} share"):
            esper.process(DT)
    assert where(bystander) == (0, 0)
    esper.add_component(first, copy.copy(shared))
    run(1)
    assert where(bystander) == (100, 0)


def test_setting_the_current_speed_launches_a_missile():
    speed = em.Speed(200, acceleration=10)
    speed.current = 150
    missile = spawn(speed, em.MoveTarget(1e4, 0))
    run(1)
    assert (where(missile)[0], speed.current) == approx((155, 160))


def test_changing_components_changes_the_mover():
    unit = spawn(em.MoveTarget(0, 1e4), em.TurnRate(0.5), em.TurnRadius(400))
    angles = []
    for kind in (em.TurnRadius, em.TurnRate, em.MoveTarget):
        run(1)
        angles.append(em.headings(unit)[0])
        esper.remove_component(unit, kind)
    assert angles == approx([0.25, 0.75, math.pi / 2], abs=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64, np.longdouble, np.array])
@pytest.mark.parametrize("value", [math.inf, -math.inf, math.nan])
def test_what_is_not_finite_is_refused_in_any_of_numpys_types(kind, value):
    unit, value = spawn(), kind(value)
    for write in (
        lambda: em.Position(value, 0),
        lambda: setattr(em.Position(0, 0), "y", value),
        lambda: em.Speed(value),
        lambda: em.Heading(value),
        lambda: em.MoveTarget(0, value),
        lambda: em.Route([(0, value)]),
        lambda: em.move(unit, np.full(2, value)),
        lambda: esper.process(value),
    ):
        with pytest.raises(ValueError, match="must be"):
            write()


def test_an_array_of_no_dimensions_is_a_number():
    three = np.array(3.0)
    assert em.Position(three, np.array(4)) == em.Position(3, 4)
    assert em.Speed(three, braking=three) == em.Speed(3, braking=3)
    assert em.Wander(np.array(3), turn=three) == em.Wander(3, turn=3)
    unit = spawn()
    em.move(np.array(unit), (three, three), radius=np.array(0), heading=three)
    esper.process(three)
    assert where(unit) == (3, 3)
    assert em.positions([np.array(unit)]).tolist() == [[3, 3]]


def test_a_unit_that_the_game_moved_is_at_rest_once_it_has_a_speed(movement_world):
    unit = esper.create_entity(position := em.Position(0, 0))
    for position.x in 0, 5:
        esper.process(0.1)
    assert em.velocities(unit).tolist() == [[50, 0]]
    esper.add_component(unit, speed := em.Speed(100, braking=20))
    assert speed.current == 0 and not em.velocities(unit).any()
