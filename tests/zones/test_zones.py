import math

import esper
import numpy as np
import pytest
import shapely
from save_support import load, saved
from support import DT, spawn

import ecs_movement as em
from ecs_movement.testing import run

IN, OUT = "in", "out"


@pytest.fixture
def news(movement_world):
    """Fills with (unit, IN or OUT, zone)."""
    heard = []
    for event, word in (em.ENTERED, IN), (em.EXITED, OUT):
        em.subscribe(event, lambda each, word=word: heard.append((each.entity, word, each.zone)))
    return heard


def zone(shape, at=(0, 0), *extra):
    return esper.create_entity(em.Position(*at), shape, *extra)


def taken(news, dt=DT):
    news.clear()
    esper.process(dt)
    return list(news)


def test_a_unit_enters_and_exits_as_its_centre_crosses(news):
    shop, unit = zone(em.Zone.circle(20), (70.5, 0)), spawn(em.Body(10), em.Drive(60, 0))
    heard = {tick: each for tick in range(1, 120) for each in taken(news)}
    assert heard == {51: (unit, IN, shop), 91: (unit, OUT, shop)}


def test_one_long_tick_reports_every_visit_in_order(news):
    horseshoe = [(0, -9), (1, -9), (1, 8), (9, 8), (9, -9), (10, -9), (10, 9), (0, 9)]
    far, near = (zone(em.Zone.rectangle(0.2, 9), (x, 0)) for x in (50.3, 50.1))
    bend, home = zone(em.Zone(horseshoe), (10, 0)), zone(em.Zone.circle(1), (100, 0))
    unit = spawn(em.MoveTarget(100, 0))
    em.subscribe(em.ARRIVED, lambda event: news.append("arrived"))
    visits = [(unit, word, each) for each in (bend, bend, near, far) for word in (IN, OUT)]
    assert taken(news, 2) == [*visits, (unit, IN, home), "arrived"]
    assert em.events(em.EXITED).tolist() == [unit] * 4


def test_a_fast_zone_passes_over_a_unit_that_stands(news):
    statue = esper.create_entity(em.Position(50, 3))
    wave = spawn(em.Zone.circle(5), em.Drive(100, 0))
    assert taken(news, 1) == [(statue, IN, wave), (statue, OUT, wave)]


def test_a_jump_is_seen_only_where_it_lands(news):
    zone(em.Zone.circle(20), (100, 0))
    start, end, unit = zone(em.Zone.circle(9)), zone(em.Zone.circle(9), (200, 0)), spawn()
    rider = esper.create_entity(em.Position(500, 0), em.Attached(unit, (1, 0)))
    assert taken(news, 0) == [(unit, IN, start), (rider, IN, start)]
    esper.component_for_entity(unit, em.Position).x = 200
    moves = (OUT, start), (IN, end)
    assert taken(news) == [(who, *move) for who in (unit, rider) for move in moves]


def test_masks_and_scenery(news):
    plain, ghost = spawn(), spawn(em.Body(1, layer=2**63, mask=0), at=(3, 0))
    zone(em.Obstacle.circle(1), (0, 5))
    people, ghosts = zone(em.Zone.circle(9, mask=1)), zone(shape := em.Zone.circle(9, mask=2**63))
    assert taken(news) == [(plain, IN, people), (ghost, IN, ghosts)]
    shape.mask = 1
    assert taken(news) == [(plain, IN, ghosts), (ghost, OUT, ghosts)]


def test_visits_end_with_their_zone_though_its_row_is_reused(news):
    first, stays, goes = zone(em.Zone.circle(9)), spawn(), spawn()
    run(DT)
    esper.add_component(first, em.Zone.circle(8))
    assert taken(news) == []
    for entity in first, goes:
        esper.delete_entity(entity, immediate=True)
    em.within((0, 0), 1)
    second, comes = zone(em.Zone.circle(9)), spawn()
    assert taken(news) == [(stays, OUT, first), (stays, IN, second), (comes, IN, second)]
    esper.remove_component(second, em.Zone)
    assert taken(news) == [(stays, OUT, second), (comes, OUT, second)]


def test_a_save_keeps_who_is_inside(news):
    room, unit = zone(em.Zone.rectangle(20, 20)), spawn(em.Drive(100, 0))
    run(DT)
    data, before = saved(), em.state_hash()
    esper.clear_database()
    ids = load(data)
    assert em.state_hash() == before
    assert taken(news, 1) == [(ids[unit], OUT, ids[room])]


@pytest.mark.heavy
def test_many_zones_agree_with_shapely(news):
    rng, figures, expected = np.random.default_rng(0), {}, []
    for _ in range(70):
        turns, angle = np.sort(rng.uniform(0, math.tau, 6)), rng.uniform(-3, 3)
        corners, at = rng.uniform(5, 80, 6) * np.exp(1j * turns), rng.uniform(0, 600, 2)
        entity = zone(em.Zone(corners.view(float).reshape(-1, 2)), at, em.Heading(angle))
        placed = (corners * np.exp(1j * angle)).view(float).reshape(-1, 2) + at
        figures[entity] = shapely.Polygon(placed)
    units = [
        spawn(em.Drive(*rng.uniform(-70, 70, 2)), at=rng.uniform(0, 600, 2)) for _ in range(80)
    ]
    starts = em.positions(units)
    run(4, dt=0.5)
    for unit, ends in zip(units, np.stack([starts, em.positions(units)], 1), strict=True):
        way, (start, _), changes = shapely.LineString(ends), ends, []
        for entity, figure in figures.items():
            crossings = shapely.get_coordinates(way.intersection(figure.boundary))
            places = [0.0] * figure.contains(shapely.Point(start))
            places += sorted(math.dist(start, each) for each in crossings)
            changes += [(at, entity, (IN, OUT)[n % 2]) for n, at in enumerate(places)]
        expected += [(unit, word, entity) for _, entity, word in sorted(changes)]
    assert len(expected) > 200
    assert sorted(news, key=lambda each: each[0]) == expected


def test_neighbours_share_a_unit_on_their_edge_with_no_gap_and_no_overlap(news):
    for x, y in (-5, -5), (5, -5), (-5, 5), (5, 5):
        zone(em.Zone.rectangle(10, 10), (x, y))
    spawn(em.Route([(0, 0), (0, 8), (8, 0), (-4, 0), (4, 0)]), at=(-8, -8), speed=60)
    run(1)
    assert len(news) > 4
    assert [word for _, word, _ in news] == [IN, OUT] * (len(news) // 2) + [IN]


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: em.Zone([(0, 0), (1, 1)]), ValueError, "Zone.points must have from 3"),
        (lambda: em.Zone.circle(0), ValueError, "Zone.circle radius"),
        (lambda: em.Zone.rectangle(1, math.nan), ValueError, "Zone.rectangle height"),
        (lambda: em.Zone.circle(1, mask="all"), TypeError, "Zone.mask"),
    ],
)
def test_bad_values_are_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()
