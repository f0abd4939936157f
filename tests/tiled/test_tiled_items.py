"""Walls picked by their marks, a level's objects, and several maps as one."""

import json
import pickle

import numpy as np
import pytest
from tiled_support import FLIP_X, group, marked, objects, save, shape, tiles, tileset, write

import ecs_movement as em

from_tiled = em.GridMap.from_tiled
FLOOR = np.ones((8, 8), int)


def cells(flags):
    """(Row from the top, column) of each."""
    return set(map(tuple, np.argwhere(flags[::-1]).tolist()))


def ground(placed):
    gids = FLOOR.astype(np.int64)  # A flipped tile's does not fit a browser's default.
    for place, gid in placed.items():
        gids[place] = gid
    return tiles("Ground", gids)


def marked_sheet():
    """Grass, a rock with a collision shape, water by its class, and a hedge by its property."""
    rock = {"id": 1, "objectgroup": objects("", shape(0, 0, 32, 32))}
    hedge = {"id": 3, "properties": marked(solid=True, height=2)}
    return tileset(tiles=[rock, {"id": 2, "type": "Water"}, hedge])


@pytest.fixture
def meadow(level):
    things = [
        shape(0, 224, 32, 32, name="wall"),
        shape(64, 224, 32, 32, name="player"),
        shape(128, 256, 32, 32, gid=2),
        shape(192, 256, 32, 32, gid=4, properties=marked(solid=False)),
    ]
    ponds = objects("Ponds", shape(224, 96, 32, 32), **{"class": "Water"})
    fences = group("Farm", tiles("Fences", {(4, 4): 1}), properties=marked(solid=True))
    placed = {(0, 1): 2, (0, 2): 2 | FLIP_X, (1, 1): 3, (2, 1): 4, (2, 6): 4}
    return level(ground(placed), objects("Things", *things), ponds, fences, sets=[marked_sheet()])


@pytest.mark.parametrize(
    ("layer", "where", "expected"),
    [
        (None, None, {(0, 1), (0, 2), (7, 4)}),
        (None, lambda item: item.name == "wall", {(7, 0)}),
        (None, lambda item: item.type == "Water", {(1, 1), (3, 7)}),
        ("Ground", lambda item: item.type == "Water", {(1, 1)}),
        (None, lambda item: item.properties.get("solid"), {(2, 1), (2, 6), (4, 4)}),
        ("Ground", lambda item: (item.tileset, item.id) == ("sheet", 3), {(2, 1), (2, 6)}),
        ("Ground", lambda item: item.id == 3 and item.position == (208, 176), {(2, 6)}),
        (None, lambda item: item.layer == "Fences", {(4, 4)}),
    ],
)
def test_walls_are_picked_by_their_marks(meadow, layer, where, expected):
    assert cells(from_tiled(meadow, layer, where=where).blocked) == expected


def test_terrain_by_a_function_goes_in_the_order_of_the_file(meadow):
    def kind_of(item):
        return {"Water": 5, "": None if item.layer == "Things" else 1}[item.type]

    terrain = from_tiled(meadow, [], terrain=kind_of).terrain
    assert cells(terrain == 5) == {(1, 1), (3, 7)}
    assert np.count_nonzero(terrain == 1) == 62
    with pytest.raises(ValueError, match=r"terrain function returns .* 0 to 255"):
        from_tiled(meadow, terrain=lambda item: 256)


def test_a_function_is_asked_once_for_all_the_copies_of_a_tile(file):
    asked = []
    from_tiled(file(ground({(3, 3): 2})), where=lambda item: asked.append(item.id))
    assert asked == [0, 1]


def test_a_level_with_no_room_names_the_likely_cause(file):
    path = file(
        ground({(0, 1): 2}), objects("Area", shape(-5, -5, 270, 270)), sets=[marked_sheet()]
    )
    with pytest.raises(ValueError, match=r"'Ground' seems to hold the floor. Name no layer"):
        from_tiled(path, "Ground")
    with pytest.raises(ValueError, match="`where` picks the floor's tiles too"):
        from_tiled(path, where=lambda item: item.tileset)
    with pytest.raises(ValueError, match="a shape covers it"):
        from_tiled(path, "Area")


def test_thin_walls_in_every_cell_leave_room(file):
    path = file(ground({}), sets=[tileset([shape(0, 0, 32, 4)])])
    assert from_tiled(path, "Ground").blocked.all()


def test_a_missing_tileset_matters_only_to_its_own_tiles(tmp_path):
    things = objects("Things", shape(0, 0, 32, 32, name="wall"))
    path = save(tmp_path, ground({}), things, external="tsx")
    (tmp_path / "sets" / "0.tsx").unlink()
    assert cells(from_tiled(path, "Things").blocked) == {(0, 0)}
    assert cells(from_tiled(path, where=lambda item: item.name == "wall").blocked) == {(0, 0)}
    assert [item.name for item in em.tiled_objects(path)] == ["wall"]
    for options in {}, {"where": lambda item: item.properties.get("solid")}:
        with pytest.raises(FileNotFoundError, match=r"0\.tsx"):
            from_tiled(path, **options)


def test_scenery_with_parallax_is_left_out_unless_it_is_named(file):
    path = file(tiles("Hills", {(0, 0): 2}, parallaxx=0.5), sets=[marked_sheet()])
    assert not from_tiled(path).blocked.any()


@pytest.mark.parametrize(
    ("thing", "position", "points"),
    [
        (shape(10, 16, point=True), (20, 240), [(20, 240)]),
        (shape(10, 16, 40, 20), (40, 230), [(20, 240), (60, 240), (60, 220), (20, 220)]),
        (shape(10, 16, 40, 20, rotation=90), (10, 220), [(20, 240), (20, 200), (0, 200), (0, 240)]),
        (
            shape(10, 16, polyline=[(0, 0), (8, 0), (8, 6)]),
            (24, 237),
            [(20, 240), (28, 240), (28, 234)],
        ),
        (shape(10, 56, 64, 40, gid=1), (52, 220), [(20, 240), (84, 240), (84, 200), (20, 200)]),
    ],
)
def test_objects_are_in_world_units(level, thing, position, points):
    (item,) = em.tiled_objects(level(objects("Things", thing, offset=(10, 0))))
    assert item.position == pytest.approx(position)
    assert np.allclose(item.points, points)


def test_an_ellipse_has_points_on_its_curve(file):
    (item,) = em.tiled_objects(file(objects("Ponds", shape(0, 0, 100, 60, ellipse=True))))
    assert item.position == (50, 226)
    assert np.hypot(*((item.points - item.position) / (50, 30)).T) == pytest.approx(1, abs=0.004)


def test_objects_follow_a_tile_maps_scaling_and_offset(load, file):
    path = file(objects("Things", shape(10, 16, point=True)), objects("Others", shape(0, 0)))
    (item,) = em.tiled_objects(load(path, scaling=2, offset=(5, 7)), "Things")
    assert (item.position, item.map) == ((25, 487), path)


def test_colours_and_files_are_the_text_that_tiled_wrote(level):
    own = {"tint": ("color", "#80ff0000"), "song": ("file", "music/inn.ogg")}
    marks = [{"name": name, "type": kind, "value": text} for name, (kind, text) in own.items()]
    source = level(objects("Things", shape(0, 0, properties=marks[:1]), properties=marks[1:]))
    assert em.tiled_objects(source)[0].properties == {"tint": "#80ff0000", "song": "music/inn.ogg"}


def test_json_may_write_whole_numbers_with_a_point(tmp_path):
    path = save(tmp_path, tiles("Walls", {(2, 5): 1}), form="json")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert cells(from_tiled(path, "Walls").blocked) == {(2, 5)}


def test_json_from_before_tiled_1_2_has_its_marks(tmp_path):
    sheet = tileset(tiles={"1": {"type": "Rock"}}, tileproperties={"2": {"solid": True}})
    laid = tiles("Ground", {(0, 0): 1, (0, 1): 2, (0, 2): 3})
    path = save(tmp_path, laid, form="json", sets=[sheet])
    grid = from_tiled(path, where=lambda item: item.type or item.properties.get("solid"))
    assert cells(grid.blocked) == {(0, 1), (0, 2)}


def test_marks_come_from_the_object_its_template_its_tile_and_its_layers(file, tmp_path):
    write(tmp_path / "set.tsx", "tileset", marked_sheet())
    chest = {"gid": 4, "name": "chest", "type": "Loot", "properties": marked(gold=1, height=3)}
    template = {"tileset": {"firstgid": 1, "source": "set.tsx"}, "object": chest}
    write(tmp_path / "chest.tx", "template", template)
    own = {"gold": 9, "odds": 0.5, "note": "two\nlines", "lock": {"open": False, "keys": 2}}
    thing = {"template": "chest.tx", "x": 0, "y": 32, "properties": marked(**own)}
    inner = objects("Chests", thing, properties=marked(solid=False, floor=1))
    path = file(group("Cellar", inner, properties=marked(floor=-1, dark=True)))
    (item,) = em.tiled_objects(path, "Cellar")
    assert (item.id, item.name, item.type, item.layer) == (1, "chest", "Loot", "Chests")
    assert item.properties == own | {"height": 3, "solid": True, "floor": 1, "dark": True}
    assert type(item) is em.TiledItem
    assert pickle.loads(pickle.dumps(item)) == item


@pytest.fixture
def rooms(tmp_path):
    start = objects("Things", shape(16, 16, point=True))
    hall = save(tmp_path, tiles("Walls", {(0, 0): 1}), start, width=3, height=2, name="room_0_0")
    return hall, save(tmp_path, start, width=2, height=1, name="room_2_1", form="json")


@pytest.mark.parametrize("form", ["maps", "patterns", "dict"])
def test_several_maps_lie_side_by_side(rooms, tmp_path, form):
    world = tmp_path / "all.world"
    places = zip(rooms, (-64, 64), (-32, 32), strict=True)
    listed = {
        "maps": [{"fileName": path.name, "x": x, "y": y} for path, x, y in places],
        "patterns": [{"regexp": r"room_(\d+)_(\d+)\.", "multiplierX": 64, "multiplierY": 64}],
    }
    world.write_text(json.dumps({"type": "world", form: listed.get(form)}))
    source = {rooms[0]: (0, 32), str(rooms[1]): (128, 0)} if form == "dict" else world
    grid = from_tiled(source, "Walls")
    assert (grid.blocked.shape, grid.origin) == ((3, 6), (0, 0))
    assert cells(~grid.blocked) == {(0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 4), (2, 5)}
    found = [(item.map, item.position) for item in em.tiled_objects(source)]
    assert found == [(rooms[0], (16, 80)), (rooms[1], (144, 16))]


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ('{"maps": []}', ValueError, "has no maps"),
        ('{"maps": [{"x": 0}]}', ValueError, "is damaged.*'fileName' is missing"),
        ('{"patterns": [{"regexp": "("}]}', ValueError, "is damaged.*not valid"),
        ('{"patterns": [{"regexp": "room"}]}', ValueError, "is damaged"),
        ('{"maps": [{"fileName": "gone.tmx"}]}', FileNotFoundError, "gone.tmx"),
    ],
)
def test_a_bad_world_is_refused(rooms, tmp_path, text, error, words):
    (tmp_path / "all.world").write_text(text)
    with pytest.raises(error, match=words):
        from_tiled(tmp_path / "all.world")
